import { RevealPhrase } from '@wails/go/app/PhraseService';
import { PrintPage } from '@wails/go/app/ChoosersService';
import { Eye, EyeOff, Printer } from 'lucide-react';
import { useState } from 'react';
import { createPortal } from 'react-dom';
import { day } from '../common/format';
import { useAction } from '../common/useAction';
import { Button, DidPicture, ErrorNotice, Inline } from '../components';

function WordGrid({ words }: { words?: string[] }) {
  return (
    <ol
      className={words ? 'words' : 'words words-hidden'}
      aria-label="Recovery phrase"
      aria-hidden={!words}
      translate="no"
    >
      {(words ?? Array<string>(12).fill('••••••')).map((word, index) => (
        <li key={index}>{word}</li>
      ))}
    </ol>
  );
}

/** The words are in the page only while they are shown. */
export function Words({ ownerDid, onSeen }: { ownerDid: string; onSeen: () => void }) {
  const [shown, setShown] = useState<{ words: string[]; at: string }>();
  const reveal = useAction(async () => {
    setShown({ words: await RevealPhrase(), at: new Date().toISOString() });
    onSeen();
  });
  return (
    <>
      <WordGrid words={shown?.words} />
      <Inline>
        <Button
          icon={shown ? EyeOff : Eye}
          autoFocus
          busy={reveal.busy}
          onClick={() => (shown ? setShown(undefined) : reveal.run())}
        >
          {shown ? 'Hide words' : 'Show words'}
        </Button>
        <Button icon={Printer} disabled={!shown} onClick={() => void PrintPage()}>
          Print a recovery sheet…
        </Button>
      </Inline>
      <ErrorNotice error={reveal.error} />
      {shown && createPortal(<RecoverySheet ownerDid={ownerDid} {...shown} />, document.body)}
    </>
  );
}

function RecoverySheet({ words, ownerDid, at }: { words: string[]; ownerDid: string; at: string }) {
  return (
    <article className="recovery-sheet">
      <h1>Keyward recovery sheet</h1>
      <p>
        Printed on {day(at)}. Whoever has these words can open all your agents. Keep this sheet as you would a passport.
      </p>
      <WordGrid words={words} />
      <h2>The identity that they restore</h2>
      <Inline>
        <DidPicture did={ownerDid} size={32} />
        <code>{ownerDid}</code>
      </Inline>
      <h2>To recover</h2>
      <p>
        Install Keyward, choose “I have a phrase” and type the words. Check that it shows the identity above, then open
        your agent files. The words are no copy of those files, so back them up too. An agent with a local lock needs
        its own password.
      </p>
    </article>
  );
}
