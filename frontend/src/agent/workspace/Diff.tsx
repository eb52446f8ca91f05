import { count } from '../../common/format';
import { Untrusted } from '../../components';
import './Workspace.css';

// Past this many, it is shown without colour, so that a huge change cannot fill the page with elements.
const mostRuns = 2000;

/** Neighbouring lines of one kind, as one piece. The two lines that name the file are not changes. */
function runsOf(diff: string) {
  const runs: { kind: string; text: string }[] = [];
  let begun = false;
  for (const line of diff.replace(/\n$/, '').split('\n')) {
    begun ||= line.startsWith('@@');
    const kind = begun ? line.charAt(0) : '@';
    const last = runs.at(-1);
    if (last?.kind === kind) last.text += `${line}\n`;
    else runs.push({ kind, text: `${line}\n` });
  }
  return runs.length > mostRuns ? [{ kind: '', text: diff }] : runs;
}

/** A unified diff, whole and as text. */
export function Diff({ diff }: { diff: string }) {
  return (
    <div className="text-block diff mono" role="group" aria-label="The change" tabIndex={0}>
      {runsOf(diff).map(({ kind, text }, index) => (
        <div key={index} data-kind={kind}>
          <Untrusted text={text} multiline />
        </div>
      ))}
    </div>
  );
}

/** Which file a diff is of, and then how long it is. */
export function DiffInBrief({ diff }: { diff: string }) {
  const [, name = '', ...lines] = diff.split('\n');
  const marked = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return (
    <p className="small truncate">
      <code>
        <Untrusted text={name.replace('+++ b/', '')} />
      </code>
      <span className="muted">{` · ${count(marked('+'), 'line')} added, ${marked('-')} removed`}</span>
    </p>
  );
}
