import { ChooseFolder } from '@wails/go/app/ChoosersService';
import { CreateAgent, NewAgentFolder } from '@wails/go/app/FrameService';
import { Folder } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useAction } from '../common/useAction';
import { useAsync } from '../common/useAsync';
import { Button, Card, ErrorNotice, FormDialog, Path, Row, TextField } from '../components';

interface NewAgentDialogProps {
  /** Why one is needed, if the person did not ask for it. */
  reason?: ReactNode;
  onCreated: (path: string, name: string) => void;
  onClose: () => void;
}

export function NewAgentDialog({ reason, onCreated, onClose }: NewAgentDialogProps) {
  const [name, setName] = useState('');
  const [chosen, setChosen] = useState('');
  const suggested = useAsync(NewAgentFolder);
  const folder = chosen || (suggested.data ?? '');
  const choose = useAction(async () => setChosen((await ChooseFolder()) || chosen));

  return (
    <FormDialog
      title="New agent"
      description={reason ?? 'It is one file, with an identity of its own, sealed to your phrase.'}
      submitLabel="Create"
      ready={name.trim() !== '' && folder !== ''}
      onSubmit={async () => onCreated(await CreateAgent(folder, name.trim()), name.trim())}
      onClose={onClose}
    >
      <TextField label="Name" value={name} onChange={setName} />
      <Card>
        <Row icon={Folder} title="Saved in" description={<Path path={folder} />}>
          <Button size="small" busy={choose.busy} onClick={() => choose.run()}>
            Change…
          </Button>
        </Row>
      </Card>
      <ErrorNotice error={choose.error ?? suggested.error} />
    </FormDialog>
  );
}
