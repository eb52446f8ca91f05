import { useState } from 'react';
import { fileName } from '../../common/format';
import { Button, escapeInvisible, LongList, MessageDialog, Path, Row, Untrusted } from '../../components';
import { useWorkspace } from '../../frame/workspace';
import { ImportDialog } from './ImportDialog';

/** A .env file that was dropped on the window. It is for the agent on screen, or else for one that is asked for. */
export function DroppedKeys({ source, onScreen, onClose }: { source: string; onScreen?: string; onClose: () => void }) {
  const { overview, showAgent } = useWorkspace();
  const [chosen, setChosen] = useState(onScreen);
  const agents = overview.agents.filter(({ needs_review }) => !needs_review);
  const target = agents.find(({ path }) => path === chosen);

  function choose(path: string) {
    showAgent(path, 'secrets');
    setChosen(path);
  }

  if (target) return <ImportDialog path={target.path} agentName={target.name} source={source} onClose={onClose} />;
  return (
    <MessageDialog
      title={<Untrusted text={`Which agent gets the keys in ${fileName(source)}?`} />}
      description={agents.length > 0 ? 'You see what would change first.' : 'Keys are kept in an agent. Make one, and drop the file again.'}
      closeLabel="Cancel"
      onClose={onClose}
    >
      <LongList items={agents} keyOf={({ path }) => path}>
        {({ path, name }) => (
          <Row title={<Untrusted text={name} />} description={<Path path={path} />}>
            <Button size="small" aria-label={escapeInvisible(`Choose ${name}`)} onClick={() => choose(path)}>
              Choose
            </Button>
          </Row>
        )}
      </LongList>
    </MessageDialog>
  );
}
