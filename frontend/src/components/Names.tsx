import { useState } from 'react';
import { Untrusted } from './Untrusted';
import './Names.css';

const first = 12;

/** Names of secrets or files, as chips. */
export function Names({ names }: { names: readonly string[] }) {
  const [all, setAll] = useState(false);
  return (
    <div className="names">
      {(all ? names : names.slice(0, first)).map((name, index) => (
        <code key={index}>
          <Untrusted text={name} />
        </code>
      ))}
      {!all && names.length > first && (
        <button type="button" className="link small" onClick={() => setAll(true)}>
          and {names.length - first} more
        </button>
      )}
    </div>
  );
}

/** Code or instructions, in a box that scrolls. */
export function TextBlock({ text, label }: { text: string; label: string }) {
  return (
    <pre className="text-block" tabIndex={0} aria-label={label}>
      <Untrusted text={text} multiline />
    </pre>
  );
}
