import { createElement, Fragment, useMemo, type ReactNode } from 'react';
import { CopyButton, escapeInvisible, Heading } from '../../../components';
import { Link } from './Link';
import './Markdown.css';
import { treeOf, type Branch } from './tree';

const bareTags = new Set(['li', 'blockquote', 'strong', 'em', 's', 'thead', 'tbody', 'tr']);

// After parsing, since the source can also write a direction override as `&#x202E;`.
const shown = (text: string) => escapeInvisible(text, true);

const draw = (branches: Branch[]) => branches.map((branch, index) => <Fragment key={index}>{drawOne(branch)}</Fragment>);

/** Only the elements named here can reach the page, and none takes an attribute's text from the answer. */
function drawOne({ token, children }: Branch): ReactNode {
  const inside = draw(children);
  const attribute = (name: string) => String(token.attrGet(name) ?? '');
  switch (token.type) {
    case 'paragraph_open':
      return token.hidden ? inside : <p dir="auto">{inside}</p>;
    case 'heading_open':
      return <Heading dir="auto">{inside}</Heading>;
    case 'bullet_list_open':
      return <ul dir="auto">{inside}</ul>;
    case 'ordered_list_open':
      return createElement('ol', { dir: 'auto', start: Number(attribute('start') || 1) }, inside);
    case 'table_open':
      return (
        <div className="markdown-table" tabIndex={0}>
          <table>{inside}</table>
        </div>
      );
    case 'th_open':
    case 'td_open':
      return createElement(token.tag, { className: attribute('style').endsWith('right') ? 'markdown-right' : undefined }, inside);
    case 'link_open':
      return <Link address={attribute('href')}>{inside}</Link>;
    case 'image':
      return <Link address={attribute('src')}>{shown(token.content ? `Image: ${token.content}` : 'Image')}</Link>;
    case 'code_inline':
      return <code>{shown(token.content)}</code>;
    case 'fence':
    case 'code_block':
      // Without the last line's end, at which a terminal would run what is pasted.
      return <Code text={shown(token.content).trimEnd()} />;
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    default:
      return bareTags.has(token.tag) ? createElement(token.tag, null, inside) : shown(token.content);
  }
}

function Code({ text }: { text: string }) {
  return (
    <div className="markdown-code">
      <pre className="text-block">{text}</pre>
      <CopyButton label="Copy the code" copy={text} />
    </div>
  );
}

export default function Formatted({ text, plain }: { text: string; plain: ReactNode }) {
  const formatted = useMemo(() => {
    const tree = treeOf(text);
    return tree && <div className="markdown">{draw(tree)}</div>;
  }, [text]);
  return formatted ?? plain;
}
