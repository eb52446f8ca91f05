import { SetMessageLevel, SetSwitch } from '@wails/go/app/SecurityService';
import type { agent } from '@wails/go/models';
import { useState } from 'react';
import { Card, RadioCards, Section, Switch } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { useChange } from '../useChange';

const levels = [
  { value: '0', label: 'Plain', description: 'Nothing proves who wrote a message.' },
  { value: '1', label: 'Signed', description: 'Recipients can check that it came from this agent.' },
  { value: '2', label: 'Signed and encrypted', description: 'Only the recipient can read it.' },
];

export function MessageLevel({ path, level }: { path: string; level: number }) {
  const change = useChange();
  return (
    <Section title="Messages that it sends">
      <RadioCards
        label="Message level"
        options={levels}
        value={String(level)}
        onChange={(value) => change.run(SetMessageLevel, path, Number(value))}
      />
    </Section>
  );
}

export function Guards({ path, switches }: { path: string; switches: agent.Switch[] }) {
  const change = useChange();
  const [widening, setWidening] = useState<agent.Switch>();
  return (
    <Section title="Guards" description="Keyward asks before you loosen one.">
      <Card>
        {switches.map((guard) => (
          <Switch
            key={guard.path}
            label={guard.title}
            description={guard.description}
            checked={guard.on}
            onChange={(on) =>
              on === guard.widens ? setWidening(guard) : change.run(SetSwitch, path, guard.path, on)
            }
          />
        ))}
      </Card>
      {widening && <WideningDialog path={path} guard={widening} onClose={() => setWidening(undefined)} />}
    </Section>
  );
}

/** Asks before a switch is turned the way that lets the agent do more. */
export function WideningDialog({ path, guard, onClose }: { path: string; guard: agent.Switch; onClose: () => void }) {
  return (
    <ChangeDialog
      size="small"
      title={`Turn ${guard.widens ? 'on' : 'off'} “${guard.title}”?`}
      description={guard.widens ? guard.description : `You give up this protection: ${guard.description}`}
      submitLabel={guard.widens ? 'Turn on' : 'Turn off'}
      change={() => SetSwitch(path, guard.path, guard.widens)}
      done="Saved"
      onClose={onClose}
    />
  );
}
