import { DismissSecrets as dismissSecrets } from '@wails/go/app/HealthService';
import type { fleet } from '@wails/go/models';
import { count } from '../../common/format';
import { Button, DialogButton, escapeInvisible, FormDialog, Path, Row, Untrusted } from '../../components';
import { useWorkspace } from '../../frame/workspace';

// No secret can have this name.
const signingKey = 'crypto:signing-key';

/** One secret to change. `listed` says whether its agent can be opened. */
export function ExposedRow({ file, listed }: { file: fleet.Affected; listed: boolean }) {
  const { show } = useWorkspace();
  const { path, name, detail, secret = '' } = file;
  return (
    <Row
      title={secret === signingKey ? 'Its signing key' : <Untrusted text={secret} />}
      description={
        <>
          <Untrusted text={name} />
          {path !== '' && (
            <>
              {' · '}
              <Path path={path} />
            </>
          )}
          <div>{detail}</div>
        </>
      }
    >
      {listed && (
        <Button size="small" onClick={() => show({ screen: 'agent', path })}>
          Open
        </Button>
      )}
      {path === '' && secret.startsWith('provider:') && (
        <Button size="small" onClick={() => show({ screen: 'settings', page: 'providers' })}>
          Open
        </Button>
      )}
      <DismissSecrets label="Dismiss…" name={escapeInvisible(`Dismiss ${secret} of ${name}`)} files={[file]} />
    </Row>
  );
}

export function DismissSecrets({ label, name, files }: { label: string; name?: string; files: fleet.Affected[] }) {
  async function dismiss(close: () => void) {
    await dismissSecrets(files.map(({ path, name, detail, secret = '' }) => ({ path, name, secret, reason: detail })));
    close();
  }
  return (
    <DialogButton label={label} aria-label={name}>
      {(close) => (
        <FormDialog
          title={`Take ${count(files.length, 'secret')} off the list?`}
          description="No value changes. Whoever has kept one can use it until you revoke it at its provider."
          submitLabel="Dismiss"
          danger
          onSubmit={() => dismiss(close)}
          onClose={close}
        />
      )}
    </DialogButton>
  );
}
