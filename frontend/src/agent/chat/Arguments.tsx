import { Fragment } from 'react';
import { count } from '../../common/format';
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

const longestBrief = 120;
const telling = ['method', 'url', 'path', 'recipient', 'address', 'source', 'mode'];
const rank = (name: string) => (telling.includes(name) ? telling.indexOf(name) : telling.length);

/** What a long call is about, and then how long it is. It gives nothing for a call that is seen at a glance. */
export function ArgumentsInBrief({ text }: { text: string }) {
  if (text.length < 400 && text.split(/\n|\\n/).length < 9) return null;
  const values = (namedValues(text) ?? []).map(([name, value]) => ({ name, value: written(value) }));
  const brief = values
    .filter(({ name, value }) => telling.includes(name) || (value.length <= longestBrief && !value.includes('\n')))
    .sort((one, other) => rank(one.name) - rank(other.name));
  const lines = values.reduce((sum, { value }) => sum + value.split('\n').length, 0) || text.split('\n').length;
  return (
    <div className="small" aria-label="In brief">
      {brief.slice(0, 3).map(({ name, value }) => (
        <p key={name} className="truncate">
          <span className="muted">
            <Untrusted text={name} />{' '}
          </span>
          <code>
            <Untrusted text={value.slice(0, 300)} />
          </code>
        </p>
      ))}
      <p className="muted">{count(lines, 'line')} in all, shown whole below.</p>
    </div>
  );
}
