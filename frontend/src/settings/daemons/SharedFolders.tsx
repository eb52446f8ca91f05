import { ChooseFolder } from '@wails/go/app/ChoosersService';
import { ListSharedFolders, ReadRelay, ShareFolder, StopSharing } from '@wails/go/app/RelayService';
import type { app } from '@wails/go/models';
import { FolderOpen, FolderSync } from 'lucide-react';
import { useState } from 'react';
import { asSentence, inSentences } from '../../common/errors';
import { useAction } from '../../common/useAction';
import { useLive } from '../../common/useLive';
import {
  Badge,
  Button,
  Card,
  Checkbox,
  DialogButton,
  ErrorNotice,
  FormDialog,
  IconButton,
  Notice,
  Path,
  Row,
  Section,
  TextField,
  Untrusted,
  useGatewayKey,
} from '../../components';
import { stillTrying } from './stillTrying';

export function SharedFolders() {
  const { data: folders, error } = useLive(ListSharedFolders);
  const { data: relay } = useLive(ReadRelay);
  const lastAddress = folders?.at(-1)?.address ?? relay?.address ?? '';
  return (
    <Section
      title="Shared folders"
      description="An agent on a daemon can work in a folder of this computer, while Keyward is open."
      action={<DialogButton label="Share a folder…">{(close) => <ShareDialog lastAddress={lastAddress} onClose={close} />}</DialogButton>}
    >
      <ErrorNotice error={error} />
      {folders?.map((folder) => (
        <SharedFolder key={folder.id} folder={folder} />
      ))}
    </Section>
  );
}

function SharedFolder({ folder: { id, address, share, status, warnings, failure } }: { folder: app.SharedFolder }) {
  const stop = useAction(() => StopSharing(id));
  const refusal = status.shares?.[0]?.problem ?? '';
  const shell = share.shell ? 'a shell in the sandbox' : 'no shell';
  const screen = share.screen ? ', and a virtual screen' : '';
  const limits = `It can ${share.read_only ? 'only read' : 'read and change'} the files, and has ${shell}${screen}.`;
  const state = status.connected ? (refusal === '' ? limits : asSentence(refusal)) : stillTrying(status.problem);
  return (
    <>
      <Card>
        <Row
          icon={FolderSync}
          title={<Path path={share.folder} />}
          description={<Untrusted text={`For ${share.agent} at ${address}. ${failure ? '' : state}`} />}
        >
          {status.connected && (refusal === '' ? <Badge tone="success">Shared</Badge> : <Badge tone="warning">Waiting</Badge>)}
          {!status.connected && status.problem !== '' && <Badge tone="warning">Not reached</Badge>}
          <Button size="small" busy={stop.busy} onClick={() => stop.run()}>
            {failure ? 'Remove' : 'Stop sharing'}
          </Button>
        </Row>
      </Card>
      {failure && <ErrorNotice error={inSentences(failure)} />}
      {[...new Set(warnings)].map((warning) => (
        <Notice key={warning} tone="warning">
          <Untrusted text={warning} />
        </Notice>
      ))}
    </>
  );
}

function ShareDialog({ lastAddress, onClose }: { lastAddress: string; onClose: () => void }) {
  const [address, setAddress] = useState(lastAddress);
  const [agent, setAgent] = useState('');
  const [folder, setFolder] = useState('');
  const [readOnly, setReadOnly] = useState(false);
  const [shell, setShell] = useState(false);
  const [screen, setScreen] = useState(false);
  const gateway = useGatewayKey(address);
  const choose = useAction(async () => setFolder((await ChooseFolder()) || folder));
  return (
    <FormDialog
      size="large"
      title="Share a folder with an agent"
      description="The agent needs a client workspace, which you give it in its Permissions tab."
      submitLabel="Share"
      ready={[address, agent, folder].every((typed) => typed.trim() !== '') && gateway.ready}
      onSubmit={() => ShareFolder(address, gateway.key, { agent, folder, read_only: readOnly, shell, screen }).then(onClose)}
      onClose={onClose}
    >
      <TextField label="Daemon’s address" placeholder="host:7295" value={address} onChange={setAddress} />
      <TextField label="Agent" placeholder="Its handle there, or its DID" value={agent} onChange={setAgent} />
      <TextField
        label="Folder"
        placeholder="~/my-project"
        value={folder}
        onChange={setFolder}
        trailing={<IconButton label="Choose a folder" icon={FolderOpen} onClick={() => choose.run()} />}
      />
      <ErrorNotice error={choose.error} />
      <Checkbox label="Read-only" checked={readOnly} onChange={setReadOnly} />
      <Checkbox
        label="Let it run commands"
        description="They run here in the sandbox, with this folder, no secret and no network."
        checked={shell}
        onChange={setShell}
      />
      <Checkbox
        label="Let it use a virtual screen"
        description="It runs here in the sandbox, and shows nothing of your desktop. Grant it in the agent’s Permissions tab too."
        checked={screen}
        onChange={setScreen}
      />
      {gateway.field}
    </FormDialog>
  );
}
