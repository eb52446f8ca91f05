import type { setup } from '@wails/go/models';
import { useState } from 'react';
import { FormDialog, Untrusted } from '../../components';

/** Makes a change, and first puts any concerns that it has to the owner. `agree` gives nothing if they say no. Render `question`. */
export function useAgreement(submitLabel: string) {
  const [asked, setAsked] = useState<{ concerns: string[]; answer: (yes: boolean) => void }>();

  async function agree(attempt: (agreed: string[]) => Promise<setup.Outcome>): Promise<setup.Outcome | undefined> {
    let outcome = await attempt([]);
    while (outcome.concerns.length > 0) {
      const { concerns } = outcome;
      const yes = await new Promise<boolean>((answer) => setAsked({ concerns, answer }));
      setAsked(undefined);
      if (!yes) return undefined;
      outcome = await attempt(concerns);
    }
    return outcome;
  }

  const question = asked && (
    <FormDialog
      danger
      title={`${submitLabel}?`}
      submitLabel={submitLabel}
      onSubmit={() => asked.answer(true)}
      onClose={() => asked.answer(false)}
    >
      {asked.concerns.map((concern) => (
        <p key={concern}>
          <Untrusted text={concern} />
        </p>
      ))}
    </FormDialog>
  );
  return { agree, question };
}
