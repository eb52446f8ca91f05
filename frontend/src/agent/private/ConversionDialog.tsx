import type { app, custody } from '@wails/go/models';
import { useState, type ComponentProps } from 'react';
import { parseError } from '../../common/errors';
import { Checkbox, FormDialog, JobProgress, Notice, PasswordField, Untrusted } from '../../components';
import { useReport } from '../../reports/Reports';

interface ConversionDialogProps extends Omit<ComponentProps<typeof FormDialog>, 'onSubmit' | 'progress'> {
  /** Null asks for no way in. */
  passphraseLabel?: string | null;
  passphraseHint?: string;
  change: (authority: app.Authority) => Promise<custody.Report>;
  done: string;
}

export const ConversionProgress = () => <JobProgress job="private" label="Converting" />;

/** A change to a private agent. It asks for a way in, and asks again before content that does not open is lost. */
export function ConversionDialog(props: ConversionDialogProps) {
  const { passphraseLabel = 'Current passphrase', passphraseHint, change, done, ready = true, children, ...dialog } = props;
  const tell = useReport();
  const [passphrase, setPassphrase] = useState('');
  const [unopened, setUnopened] = useState<string>();
  const [drop, setDrop] = useState(false);

  async function submit() {
    try {
      const report = await change({ passphrase, drop_unopened: drop });
      dialog.onClose();
      tell(done, report);
    } catch (thrown) {
      const { code, message } = parseError(thrown);
      if (code !== 'unopened_content' || drop) throw thrown;
      setUnopened(message);
    }
  }

  return (
    <FormDialog
      {...dialog}
      ready={ready && (passphraseLabel === null || passphrase !== '') && (unopened === undefined || drop)}
      progress={<ConversionProgress />}
      onSubmit={submit}
    >
      {passphraseLabel !== null && (
        <PasswordField label={passphraseLabel} hint={passphraseHint} value={passphrase} onChange={setPassphrase} />
      )}
      {children}
      {unopened !== undefined && (
        <>
          <Notice tone="warning" title="Some of its content does not decrypt">
            <Untrusted text={unopened} /> Nothing has been changed. A backup may still have it.
          </Notice>
          <Checkbox label="Go on, and lose that content for good" checked={drop} onChange={setDrop} autoFocus />
        </>
      )}
    </FormDialog>
  );
}
