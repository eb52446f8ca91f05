import { Fragment } from 'react';
import { TextBlock, Untrusted } from '../../components';

const mostNamed = 40;

/** Undefined unless they can be written back exactly: parsing would hide a repeated name, or round a long number. */
function namedValues(text: string): [string, unknown][] | undefined {
  try {
    const parsed: unknown = JSON.parse(text);
    if (typeof parsed !== 'object' || parsed === null || Array.isArray(parsed)) return undefined;
    const exact = text === JSON.stringify(parsed) || text === JSON.stringify(parsed, null, 2);
    return exact ? Object.entries(parsed) : undefined;
  } catch {
    return undefined;
  }
}

/** Text keeps its quotes where it would otherwise pass for something else, or its ends could not be seen. */
function written(value: unknown): string {
  if (typeof value !== 'string') return JSON.stringify(value, null, 2);
  const padded = !value.includes('\n') && value !== value.trim();
  return padded || /^(\s*|true|false|null|-?[\d.]+)$/.test(value) ? JSON.stringify(value) : value;
}

/** A tool call's arguments. Each has a box of its own, so that no value can pose as another argument. */
export function Arguments({ text }: { text: string }) {
  const named = namedValues(text);
  if (!named || named.length > mostNamed) return <TextBlock label="Arguments" text={text} />;
  if (named.length === 0) return <p className="muted small">No arguments</p>;
  return (
    <dl className="facts arguments" aria-label="Arguments">
      {named.map(([name, value]) => (
        <Fragment key={name}>
          <dt>
            <Untrusted text={name} />
          </dt>
          <dd>
            <TextBlock label={name} text={written(value)} />
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}
