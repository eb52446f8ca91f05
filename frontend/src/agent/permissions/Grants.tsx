import { Allow, Withdraw } from '@wails/go/app/PermissionsService';
import type { agent } from '@wails/go/models';
import { Globe, KeyRound, Radio, SquareTerminal, Wrench, type LucideIcon } from 'lucide-react';
import { useState } from 'react';
import { Button, DialogButton, escapeInvisible, LongList, Row, TextField, Untrusted } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { SetupSection } from '../setup/SetupSection';
import { useChange } from '../useChange';
import { HostDialog } from './HostDialog';

const kinds: Record<string, { icon: LucideIcon; meaning: string }> = {
  tool: { icon: Wrench, meaning: 'It uses this tool unasked for the rest of the conversation.' },
  command: { icon: SquareTerminal, meaning: 'This command starts unasked.' },
  listener: { icon: Radio, meaning: 'It can find and write to the agents at this listener.' },
  connection: { icon: Globe, meaning: 'Programs run with it can reach this host, and send it no secret.' },
  host: { icon: KeyRound, meaning: 'This host may be sent the secret ' },
};

const subject = ({ value, path = '', methods }: agent.Grant) => value + path + (methods ? ` (${methods.replaceAll(',', ', ')})` : '');

export function Grants({ path, grants, secrets }: { path: string; grants: agent.Grant[]; secrets: agent.Secret[] }) {
  const change = useChange();
  const unused = grants.length === 0;
  const description = unused ? 'Nothing yet.' : 'It is not asked about again until you withdraw it.';
  const add = (
    <>
      <DialogButton label="Tie a secret to a host…" disabled={secrets.length === 0}>
        {(close) => <HostDialog path={path} secrets={secrets} onClose={close} />}
      </DialogButton>
      <DialogButton label="Name a listener…">{(close) => <ListenerDialog path={path} onClose={close} />}</DialogButton>
    </>
  );
  return (
    <SetupSection title="What you have allowed" description={description} unused={unused} action={add}>
      <LongList items={grants} first={20} keyOf={(grant) => JSON.stringify(grant)}>
        {(grant) => (
          <Row
            icon={kinds[grant.kind]?.icon}
            title={<Untrusted text={subject(grant)} />}
            description={
              <>
                {kinds[grant.kind]?.meaning}
                <Untrusted text={grant.secret} />
              </>
            }
          >
            <Button
              size="small"
              aria-label={escapeInvisible(`Withdraw ${subject(grant)} ${grant.secret}`)}
              onClick={() => change.run(Withdraw, path, grant)}
            >
              Withdraw
            </Button>
          </Row>
        )}
      </LongList>
    </SetupSection>
  );
}

function ListenerDialog({ path, onClose }: { path: string; onClose: () => void }) {
  const [address, setAddress] = useState('');
  return (
    <ChangeDialog
      title="Name a listener"
      description="It is where a computer takes messages for its agents. This one can then find and write to them, even on your network."
      submitLabel="Allow"
      ready={address.trim() !== ''}
      change={() => Allow(path, { kind: 'listener', value: address, secret: '' })}
      done="Listener named"
      onClose={onClose}
    >
      <TextField label="Address" value={address} onChange={setAddress} placeholder="office:7295" />
    </ChangeDialog>
  );
}
