import { CancelJob } from '@wails/go/app/JobsService';
import { SignIn, TestServer } from '@wails/go/app/ServersService';
import { useCallback, useState } from 'react';
import { count } from '../../common/format';
import { useAction } from '../../common/useAction';
import { useAsync } from '../../common/useAsync';
import { useEvent } from '../../common/useEvent';
import {
  Button,
  CopyButton,
  Dialog,
  ErrorNotice,
  JobProgress,
  MessageDialog,
  Names,
  Notice,
  TextBlock,
  TextField,
  Untrusted,
  useToast,
} from '../../components';
import { nameOf, type ServerDialogProps } from './ServerDialogs';

const job = 'mcp';

const stopping = (close: () => void) => () => {
  void CancelJob(job);
  close();
};

type TestDialogProps = ServerDialogProps & Record<'onSignIn' | 'onSandbox', () => void>;

export function TestDialog({ path, server, onClose, onSignIn, onSandbox }: TestDialogProps) {
  const { name } = server;
  const doing = server.url === '' ? 'Starting it. A first start may download it' : 'Connecting';
  const { data: tested, error, loading } = useAsync(useCallback(() => TestServer(path, name), [path, name]));
  const signIn = error?.code === 'sign_in_needed' && (
    <Button size="small" onClick={onSignIn}>
      Sign in…
    </Button>
  );
  const sandbox = (
    <Button size="small" onClick={onSandbox}>
      Sandbox…
    </Button>
  );
  return (
    <MessageDialog title={`Test ${nameOf(server)}`} closeLabel={loading ? 'Stop' : 'Done'} onClose={stopping(onClose)}>
      {loading && <JobProgress job={job} stoppable={false} label={doing} />}
      <ErrorNotice error={error} action={server.sandbox ? sandbox : signIn} />
      {tested && (
        <>
          <Notice tone="success" title={`It works, and has ${count(tested.tools.length, 'tool')}`} />
          {tested.hindrance && (
            <Notice tone="warning" title="It may lack access" action={sandbox}>
              <Untrusted text={tested.hindrance.text} />
            </Notice>
          )}
          <Names names={tested.tools.map((tool) => tool.replace(`mcp_${name}_`, ''))} />
          {tested.log !== '' && (
            <details>
              <summary>Its log</summary>
              <TextBlock label="Log" text={tested.log} />
            </details>
          )}
        </>
      )}
    </MessageDialog>
  );
}

export function SignInDialog({ path, server, onClose }: ServerDialogProps) {
  const toast = useToast();
  const [clientId, setClientId] = useState('');
  const [page, setPage] = useState('');
  useEvent('mcp-sign-in', setPage);
  const signIn = useAction(async () => {
    setPage('');
    await SignIn(path, server.name, clientId.trim());
    onClose();
    toast.success('Signed in');
  });
  const close = stopping(onClose);
  const footer = (
    <>
      <Button onClick={close}>Cancel</Button>
      <Button type="submit" variant="primary" autoFocus busy={signIn.busy}>
        Open the browser
      </Button>
    </>
  );
  return (
    <Dialog
      title={`Sign in to ${nameOf(server)}`}
      description="You sign in with your browser. The tokens are sealed in the agent, and go only to this server."
      footer={footer}
      onSubmit={() => signIn.run()}
      onClose={close}
    >
      <TextBlock label="Address" text={server.url} />
      {signIn.busy && page !== '' && (
        <Notice title="Waiting for you to sign in" action={<CopyButton label="Copy the page’s address" copy={page} />}>
          If no browser opened, copy the page’s address into one.
        </Notice>
      )}
      {!signIn.busy && (
        <details>
          <summary>I have registered an OAuth client with it</summary>
          <TextField mono label="Client id" value={clientId} onChange={setClientId} />
        </details>
      )}
      <ErrorNotice error={signIn.error} />
    </Dialog>
  );
}
