import { DismissMissing } from '@wails/go/app/HealthService';
import type { fleet } from '@wails/go/models';
import { DialogButton, escapeInvisible, FormDialog, LongList, Path, Row, Untrusted } from '../components';

/** Agents and folders that could not be got at. With onDismissed, those that are gone can be dismissed. */
export function OutOfReach({ files, onDismissed }: { files: fleet.Unchecked[]; onDismissed?: () => void }) {
  async function dismiss(path: string, close: () => void) {
    await DismissMissing(path);
    close();
    onDismissed?.();
  }
  return (
    <LongList items={files} keyOf={({ path, name }) => JSON.stringify([path, name])}>
      {({ path, name, reason, gone }) => (
        <Row
          title={<Untrusted text={name} />}
          description={
            <>
              <Path path={path} /> · <Untrusted text={reason} />
            </>
          }
        >
          {gone && onDismissed && (
            <DialogButton label="Dismiss…" aria-label={`Dismiss ${escapeInvisible(name)}`}>
              {(close) => (
                <FormDialog
                  title={<Untrusted text={`Stop waiting for ${name}?`} />}
                  description="If it is only on a drive that is unplugged, bring it back instead: your phrase may not open it."
                  submitLabel="It is gone for good"
                  danger
                  onSubmit={() => dismiss(path, close)}
                  onClose={close}
                />
              )}
            </DialogButton>
          )}
        </Row>
      )}
    </LongList>
  );
}
