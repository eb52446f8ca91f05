import { ChooseFolder } from '@wails/go/app/ChoosersService';
import { CreateAgent, NewAgentFolder } from '@wails/go/app/FrameService';
import { Folder } from 'lucide-react';
import { useState } from 'react';
import { useAction } from '../common/useAction';
import { useAsync } from '../common/useAsync';
import { Button, Card, ErrorNotice, FormDialog, Path, Row, TextField } from '../components';
import { useWorkspace } from './workspace';

export function NewAgentDialog({ onClose }: { onClose: () => void }) {
  const { showAgent } = useWorkspace();
  const [name, setName] = useState('');
  const [chosen, setChosen] = useState('');
  const suggested = useAsync(NewAgentFolder);
  const folder = chosen || (suggested.data ?? '');
  const choose = useAction(async () => setChosen((await ChooseFolder()) || chosen));

  async function create() {
    showAgent(await CreateAgent(folder, name.trim()), 'setup');
    onClose();
  }

  return (
    <FormDialog
      title="New agent"
      description="It is one file, with an identity of its own, sealed to your phrase."
      submitLabel="Create"
      ready={name.trim() !== '' && folder !== ''}
      onSubmit={create}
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
