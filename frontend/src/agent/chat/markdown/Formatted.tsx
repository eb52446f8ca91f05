import type { Element, ElementContent, Root } from 'hast';
import { memo } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { CopyButton, escapeInvisible } from '../../../components';
import { Link } from './Link';
import './Markdown.css';

/** Runs on the parsed tree, since the source can also write a direction override as `&#x202E;`. */
function spellOutInvisible() {
  return function visit(parent: Root | Element) {
    for (const node of parent.children) {
      if (node.type === 'element') visit(node);
      else if ('value' in node) node.value = escapeInvisible(node.value, true);
    }
  };
}

const textOf = (node: ElementContent): string => (node.type === 'element' ? node.children.map(textOf).join('') : node.value);

// Below the screen's own headings, and without their ids, which an answer must not be able to claim.
const heading: Components['h1'] = ({ children }) => <h4 dir="auto">{children}</h4>;

const components: Components = {
  h1: heading,
  h2: heading,
  h3: heading,
  p: ({ children }) => <p dir="auto">{children}</p>,
  ul: ({ children }) => <ul dir="auto">{children}</ul>,
  ol: ({ children, start }) => (
    <ol dir="auto" start={start}>
      {children}
    </ol>
  ),
  a: ({ href, children }) => <Link address={href}>{children}</Link>,
  img: ({ src, alt }) => <Link address={src}>{escapeInvisible(alt ? `Image: ${alt}` : 'Image')}</Link>,
  input: ({ checked }) => (checked ? '☑' : '☐'),
  table: ({ children }) => (
    <div className="markdown-table" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
  pre: ({ node, children }) => (
    <div className="markdown-code">
      <pre className="text-block" tabIndex={0}>
        {children}
      </pre>
      {/* Without the last line's end, at which a terminal would run it. */}
      <CopyButton label="Copy the code" copy={node ? textOf(node).trimEnd() : ''} />
    </div>
  ),
};

export default memo(function Formatted({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown
        components={components}
        remarkPlugins={[[remarkGfm, { singleTilde: false }]]}
        rehypePlugins={[spellOutInvisible]}
      >
        {text}
      </ReactMarkdown>
    </div>
  );
});
