// The body of a function (kind, name) that returns the control a person would
// pick by that name, or null. An open menu or dialog hides all that is behind it.
const [kind, name] = arguments;

const selectors = {
  control: 'button, a[href], summary, label, [role=button], [role=tab], [role=option], [role=menuitem]',
  field: 'input, textarea, select, [role=switch]',
};
const tidy = (text) => (text ?? '').replace(/\s+/g, ' ').trim();
const namesOf = (node) =>
  [node, ...(node.labels ?? [])]
    .flatMap((source) => [source.getAttribute('aria-label'), source.innerText, ...source.innerText.split('\n')])
    .map(tidy);
const usable = (node) => node.getClientRects().length > 0 && !(node.control ?? node).matches(':disabled, [aria-disabled=true]');

const scope = document.querySelector('[role=menu]') ?? [...document.querySelectorAll('dialog[open]')].at(-1) ?? document;
return [...scope.querySelectorAll(selectors[kind])].find((node) => usable(node) && namesOf(node).includes(name)) ?? null;
