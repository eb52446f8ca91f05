/** Go runs calls side by side. One that is sent through a queue starts at once, or when the one before has ended in any way. */
export function newQueue() {
  let unfinished: Promise<void> | undefined;
  return <T>(call: () => T | Promise<T>): Promise<T> => {
    const answer = unfinished ? unfinished.then(call) : new Promise<T>((resolve) => resolve(call()));
    const end = Promise.allSettled([answer]).then(() => {
      if (unfinished === end) unfinished = undefined;
    });
    unfinished = end;
    return answer;
  };
}
