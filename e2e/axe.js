// The body of a function that lists each accessibility rule that the page breaks, one line a node. axe must be loaded.
// Colours are judged as they stay, and not in the middle of a fade.
const fading = document.getAnimations().filter((animation) => animation.effect.getComputedTiming().endTime !== Infinity);
const oneLine = (text) => text.replace(/\s+/g, ' ');

return Promise.allSettled(fading.map((animation) => animation.finished))
  .then(() => window.axe.run(document, { resultTypes: ['violations'] }))
  .then(({ violations }) =>
    violations.flatMap(({ id, nodes }) => nodes.map((node) => oneLine(`${id} | ${node.html.slice(0, 200)} | ${node.failureSummary}`))),
  );
