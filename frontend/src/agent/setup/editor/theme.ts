import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const control = {
  padding: '3px 8px',
  border: '1px solid var(--border-strong)',
  borderRadius: '5px',
  background: 'var(--field)',
  color: 'var(--text)',
  font: 'inherit',
};

// The page's variables reach into the shadow root, so one theme serves light and dark.
export const theme = [
  EditorView.theme({
    '&': { height: '100%', color: 'var(--text)' },
    '&.cm-focused': { outline: 'none' },
    '.cm-scroller': { fontFamily: 'var(--font-mono)', fontSize: '13px', lineHeight: '1.6' },
    '.cm-scroller::-webkit-scrollbar': { width: '10px', height: '10px' },
    '.cm-scroller::-webkit-scrollbar-thumb': {
      minHeight: '36px',
      border: '2px solid transparent',
      borderRadius: '5px',
      background: 'var(--border-strong) padding-box',
    },
    '.cm-content': { padding: '10px 0', caretColor: 'var(--text)' },
    '.cm-line': { padding: '0 12px' },
    '.cm-gutters': { border: 'none', background: 'var(--page)', color: 'var(--text-faint)' },
    '.cm-specialChar': { background: 'var(--warning-soft)', color: 'var(--warning)' },
    '.cm-panels': { borderColor: 'var(--border)', background: 'var(--page)', color: 'var(--text)' },
    '.cm-panel.cm-search [name=close]': { color: 'var(--text-muted)' },
    '.cm-textfield': control,
    '.cm-button': control,
    '.cm-button:active': { background: 'var(--pressed)' },
    '.cm-searchMatch': { background: 'var(--warning-soft)' },
    '.cm-searchMatch-selected': { outline: '1px solid var(--warning)' },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.link, tags.url], color: 'var(--accent)' },
      { tag: tags.heading, color: 'var(--accent)', fontWeight: '600' },
      { tag: [tags.string, tags.regexp, tags.monospace], color: 'var(--success)' },
      { tag: [tags.number, tags.bool, tags.null, tags.typeName], color: 'var(--warning)' },
      { tag: [tags.comment, tags.quote], color: 'var(--text-muted)' },
      { tag: tags.strong, fontWeight: '600' },
      { tag: tags.emphasis, fontStyle: 'italic' },
    ]),
  ),
];
