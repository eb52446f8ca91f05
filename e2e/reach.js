// The body of a function (control) that names the key which brings the focus nearer to the control, or '' once it is there.
const control = arguments[0].control ?? arguments[0];
const focused = document.activeElement;
if (focused === control) return '';

const precedes = Boolean(focused.compareDocumentPosition(control) & focused.DOCUMENT_POSITION_PRECEDING);
const group = control.closest('[role=tablist], [role=radiogroup]');
if (group?.contains(focused)) return precedes ? 'Left' : 'Right';

// Tab goes round in a dialog, so the way back is the short one to its buttons.
return precedes || (focused.matches('dialog') && control.closest('footer')) ? 'shift+Tab' : 'Tab';
