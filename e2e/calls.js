// The body of a function (jitter) that stands between the page and Go. Go runs each call in its own goroutine, so on a busy
// computer they start and end in any order. A jitter, in milliseconds, makes that happen all the time.
const [jitter] = arguments;
const sleep = (milliseconds) => new Promise((resume) => window.setTimeout(resume, milliseconds));
const pause = () => sleep(jitter * Math.random() ** 3);

// A call that takes longer is a job or a question, which a person does not sit out.
const longestWait = 2000;
const unanswered = new Set();

function watched(answer) {
  const over = Promise.race([Promise.allSettled([answer]), sleep(longestWait)]).then(() => unanswered.delete(over));
  unanswered.add(over);
  return answer;
}

for (const service of Object.values(window.go.app)) {
  for (const [name, call] of Object.entries(service)) {
    const shaken = (given) => pause().then(() => call(...given));
    service[name] = (...given) => (jitter > 0 ? shaken(given).finally(pause) : watched(call(...given)));
  }
}

// A person acts on a screen that has caught up with their last step. With a jitter, the tests wait for nothing.
window.settled = async () => {
  const deadline = Date.now() + longestWait;
  await sleep(0);
  while (unanswered.size > 0 && Date.now() < deadline) {
    await Promise.all(unanswered);
    await sleep(10); // for the render, which may make more calls
  }
};
