import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { javascript } from '@codemirror/lang-javascript';
import { json } from '@codemirror/lang-json';
import { markdown } from '@codemirror/lang-markdown';
import { bracketMatching, indentOnInput } from '@codemirror/language';
import { openSearchPanel, search, searchKeymap } from '@codemirror/search';
import { EditorState, type Extension } from '@codemirror/state';
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view';
import { useEffect, useEffectEvent, useImperativeHandle, useRef, type Ref } from 'react';
import { isCode } from './kinds';
import { theme } from './theme';

export interface EditorHandle {
  find: () => void;
}

interface CodeEditorProps {
  label: string;
  /** Its ending chooses the language. */
  fileName: string;
  /** Read once. Give a new key to start from another text. */
  initial: string;
  /** The first key then replaces that text. */
  selected?: boolean;
  onChange: (text: string) => void;
  ref?: Ref<EditorHandle>;
}

function languageOf(fileName: string): Extension {
  if (isCode(fileName)) return [javascript({ typescript: /ts$/i.test(fileName) }), lineNumbers(), bracketMatching(), indentOnInput()];
  if (/\.json$/i.test(fileName)) return [json(), lineNumbers(), bracketMatching()];
  return /\.(md|markdown)$/i.test(fileName) ? markdown({ pasteURLAsLink: false, completeHTMLTags: false }) : [];
}

// What could hide in a text or reorder it. Emoji and Persian need the two joiners.
const invisible = /(?![\u200c\u200d])[\p{Cf}\u3164\uffa0\u115f]|\u1160/u;

/** Tab is not bound, so it always moves on. */
export function CodeEditor({ label, fileName, initial, selected, onChange, ref }: CodeEditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  useImperativeHandle(ref, () => ({ find: () => view.current && openSearchPanel(view.current) }), []);

  const changed = useEffectEvent(onChange);
  const create = useEffectEvent((root: ShadowRoot) => {
    const extensions = [
      // A carriage return that is left in the text is shown and kept, rather than taken for a line's end.
      EditorState.lineSeparator.of('\n'),
      EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r\n?/g, '\n')),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': label }),
      EditorView.updateListener.of((update) => update.docChanged && changed(update.state.doc.toString())),
      highlightSpecialChars({ addSpecialChars: invisible }),
      history(),
      search({ top: true }),
      languageOf(fileName),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      theme,
    ];
    const selection = { anchor: 0, head: selected ? initial.length : 0 };
    return new EditorView({ doc: initial, selection, extensions, parent: root, root });
  });

  useEffect(() => {
    if (!host.current) return;
    // In a shadow root CodeMirror adopts its style sheets. Anywhere else it writes a style element, which the page's policy forbids.
    const editor = create(host.current.shadowRoot ?? host.current.attachShadow({ mode: 'open' }));
    view.current = editor;
    editor.focus();
    return () => editor.destroy();
  }, []);

  // An Escape that has closed the search must not close the dialog too.
  return <div ref={host} className="code-editor" onKeyDown={(event) => event.defaultPrevented && event.stopPropagation()} />;
}
