import type { agent } from '@wails/go/models';
import { Pencil } from 'lucide-react';
import { Button, Card, Untrusted } from '../../components';
import { SetupSection } from './SetupSection';

export function InstructionsSection({ details, onEdit }: { details: agent.Details; onEdit: () => void }) {
  const text = details.instructions.trim();
  const edit = (
    <Button size="small" icon={Pencil} aria-label="Edit the instructions" onClick={onEdit}>
      Edit…
    </Button>
  );
  return (
    <SetupSection
      title="Instructions"
      description={text ? 'What it is for, and how to go about it.' : 'None. Say what it is for.'}
      unused={!text}
      action={edit}
    >
      {text && (
        <Card padded>
          <div className="setup-excerpt">
            <Untrusted text={text.slice(0, 1000)} multiline />
          </div>
        </Card>
      )}
    </SetupSection>
  );
}
