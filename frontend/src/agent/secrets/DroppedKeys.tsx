import { Plus } from 'lucide-react';
import { useState } from 'react';
import { fileName } from '../../common/format';
import { Button, escapeInvisible, LongList, MessageDialog, Path, Row, Untrusted } from '../../components';
import { NewAgentDialog } from '../../frame/NewAgentDialog';
import { useWorkspace } from '../../frame/workspace';
import { ImportDialog } from './ImportDialog';

/** A .env file that was dropped on the window, or chosen on its first screen. It is for the agent on screen, or one that is asked for. */
export function DroppedKeys({ source, onScreen, onClose }: { source: string; onScreen?: string; onClose: () => void }) {
  const { overview, showAgent } = useWorkspace();
  const agents = overview.agents.filter(({ needs_review }) => !needs_review);
  const [chosen, setChosen] = useState<{ path: string; name: string }>();
  const [making, setMaking] = useState(agents.length === 0);
  const target = chosen ?? agents.find(({ path }) => path === onScreen);

  function choose(path: string, name: string) {
    showAgent(path, 'secrets');
    setChosen({ path, name });
  }

  if (target) return <ImportDialog path={target.path} agentName={target.name} source={source} onClose={onClose} />;
  if (making) {
    const reason = `The keys in ${fileName(source)} go into an agent: one file, sealed to your phrase. It need never chat.`;
    return <NewAgentDialog reason={<Untrusted text={reason} />} onCreated={choose} onClose={onClose} />;
  }
  return (
    <MessageDialog
      title={<Untrusted text={`Which agent gets the keys in ${fileName(source)}?`} />}
      description="You see what would change first."
      closeLabel="Cancel"
      onClose={onClose}
    >
      <LongList items={agents} keyOf={({ path }) => path}>
        {({ path, name }) => (
          <Row title={<Untrusted text={name} />} description={<Path path={path} />}>
            <Button size="small" aria-label={escapeInvisible(`Choose ${name}`)} onClick={() => choose(path, name)}>
              Choose
            </Button>
          </Row>
        )}
      </LongList>
      <div>
        <Button size="small" icon={Plus} onClick={() => setMaking(true)}>
          New agent
        </Button>
      </div>
    </MessageDialog>
  );
}
