import { AuthorizeFile, DeauthorizeFile, ReadAgentFile } from '@wails/go/app/SecurityService';
import type { adf } from '@wails/go/models';
import { useCallback } from 'react';
import type { AppError } from '../../common/errors';
import { useAsync } from '../../common/useAsync';
import {
  Badge,
  Button,
  DialogButton,
  ErrorNotice,
  LongList,
  Notice,
  Row,
  Section,
  TextBlock,
  Untrusted,
} from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { useChange } from '../useChange';

export function AuthorizedFiles({ path, files }: { path: string; files: { data?: adf.FileInfo[]; error?: AppError } }) {
  const change = useChange();
  return (
    <Section title="Authorized files" description="Code in an authorized file may use restricted tools without asking.">
      <ErrorNotice error={files.error} />
      {files.data?.length === 0 && <p className="muted">This agent has no files.</p>}
      <LongList items={files.data ?? []} first={5} keyOf={(file) => file.path}>
        {(file) => (
          <Row title={<Untrusted text={file.path} />}>
            {file.authorized ? (
              <>
                <Badge tone="warning">Authorized</Badge>
                <Button size="small" onClick={() => change.run(DeauthorizeFile, path, file.path)}>
                  Withdraw
                </Button>
              </>
            ) : (
              <DialogButton label="Read and authorize…">
                {(close) => <AuthorizeDialog path={path} file={file.path} onClose={close} />}
              </DialogButton>
            )}
          </Row>
        )}
      </LongList>
    </Section>
  );
}

function AuthorizeDialog({ path, file, onClose }: { path: string; file: string; onClose: () => void }) {
  const { data, error } = useAsync(useCallback(() => ReadAgentFile(path, file), [path, file]));
  return (
    <ChangeDialog
      size="large"
      title={<Untrusted text={`Authorize ${file}?`} />}
      description="You approve exactly this text. If it changes, Keyward asks again."
      submitLabel="Authorize"
      ready={data !== undefined}
      change={() => AuthorizeFile(path, file, data?.digest ?? '')}
      done="File authorized"
      onClose={onClose}
    >
      {data && <TextBlock label="Code" text={data.text} />}
      {data?.appended && (
        <>
          <Notice tone="warning" title="Unverified text follows it">
            Another program appended this as plain text. It is not authorized with the rest, and does not run.
          </Notice>
          <TextBlock label="Appended text" text={data.appended} />
        </>
      )}
      <ErrorNotice error={error} />
    </ChangeDialog>
  );
}
