/** A call made before the first render, so that the window opens with its content. */
interface Preloaded<T> {
  answer: Promise<T>;
  /** Set once the answer has come. */
  data?: T;
}

const calls = new Map<unknown, Preloaded<unknown>>();

export function preload<T>(load: () => Promise<T>): Promise<T> {
  const call: Preloaded<T> = { answer: load().then((data) => (call.data = data)) };
  calls.set(load, call);
  return call.answer;
}

export const preloaded = <T>(load: () => Promise<T>) => calls.get(load) as Preloaded<T> | undefined;

/** The preloaded answer the first time, and a fresh one after that. */
export function answerOf<T>(load: () => Promise<T>): Promise<T> {
  const early = preloaded(load);
  calls.delete(load);
  return early?.answer ?? load();
}
