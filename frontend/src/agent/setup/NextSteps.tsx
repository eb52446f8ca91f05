import { RunOverview } from '@wails/go/app/PermissionsService';
import type { app } from '@wails/go/models';
import { Check, Cpu, FolderOpen, MessageSquare, Pencil } from 'lucide-react';
import { useCallback, useState } from 'react';
import { useIdleFocus } from '../../common/focus';
import { useLive } from '../../common/useLive';
import { Button, Card, DialogButton, Row, Section } from '../../components';
import { useWorkspace } from '../../frame/workspace';
import { ModelDialog } from '../chat/Model';

/** The way from a new agent to its first answer. It is for an agent without a model, and stays until the tab is left. */
export function NextSteps({ view, onWrite }: { view: app.AgentView; onWrite: () => void }) {
  const { path, instructions, read_only } = view.details;
  const { showAgent } = useWorkspace();
  const { data: overview } = useLive(useCallback(() => RunOverview(path), [path]));
  const [atFirst] = useState(instructions);
  const [wanted, setWanted] = useState(false);
  if (overview?.provider === '' && !wanted) setWanted(true);
  const firstStep = useIdleFocus<HTMLButtonElement>(wanted);
  if (!overview || !wanted || read_only) return null;

  const written = instructions !== atFirst;
  const ready = overview.problem === '';
  const variant = (isNext: boolean) => (isNext ? 'primary' : 'secondary');
  return (
    <Section title="Next steps">
      <Card>
        <Row icon={written ? Check : Pencil} title="Say what it is for" description="A few plain sentences will do.">
          <Button ref={firstStep} size="small" variant={variant(!written && !ready)} onClick={onWrite}>
            Write instructions…
          </Button>
        </Row>
        <Row icon={ready ? Check : Cpu} title="Give it a model" description="From a provider that you have a key for, or on this computer.">
          <DialogButton label="Choose a model…" variant={variant(written && !ready)}>
            {(close) => <ModelDialog path={path} overview={overview} onClose={close} />}
          </DialogButton>
        </Row>
        <Row icon={FolderOpen} title="Give it a folder, if it needs one" description="Such as a checkout to work on, in a sandbox.">
          <Button size="small" onClick={() => showAgent(path, 'permissions')}>
            Go to Permissions
          </Button>
        </Row>
        <Row icon={MessageSquare} title="Talk to it" description="Files, tools and the rest below can come later.">
          <Button size="small" variant={variant(ready)} onClick={() => showAgent(path, 'chat')}>
            Start a chat
          </Button>
        </Row>
      </Card>
    </Section>
  );
}
