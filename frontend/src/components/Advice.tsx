import { use } from 'react';
import { advise, Whereabouts, type Advised } from '../common/cures';
import { Untrusted } from './Untrusted';

/** A failure's hint and cure, with a link to where the cure is. */
export function Advice({ on }: { on: Advised }) {
  const here = use(Whereabouts);
  const { text, destination } = advise(on, here);
  const { go } = here;
  return (
    <>
      {text && <Untrusted text={text} multiline />}
      {destination && go && ' '}
      {destination && go && (
        <button type="button" className="link" onClick={() => go(destination)}>
          Go to {destination.label}
        </button>
      )}
    </>
  );
}
