import { SetPrivateWorkspace } from '@wails/go/app/PrivateService';
import type { agent, fleet } from '@wails/go/models';
import { Eye, Files, KeyRound, ScrollText, Vault } from 'lucide-react';
import { Card, DialogButton, Inline, Row, Section } from '../../components';
import { ConversionDialog } from './ConversionDialog';
import { LostPassphraseDialog, TurnOffDialog } from './EndDialogs';
import { MakePrivateDialog } from './MakePrivateDialog';
import { RelayRows } from './RelayRows';
import { EscrowDialog, PassphraseDialog, WrapDialog } from './WrapDialogs';

interface PrivacyProps {
  path: string;
  privacy: agent.Privacy;
}

export function PrivacySection({ path, privacy, daemons }: PrivacyProps & { daemons: fleet.Daemon[] }) {
  if (privacy.state === 'off') {
    return (
      <Section title="Privacy">
        <Card>
          <Row icon={Eye} title="Not private" description="Anyone who gets the file can read its conversation and memory.">
            <DialogButton label="Make it private…">{(close) => <MakePrivateDialog path={path} onClose={close} />}</DialogButton>
          </Row>
        </Card>
      </Section>
    );
  }
  const ends = (
    <Inline className="privacy-ends">
      <DialogButton label="I lost the passphrase…" variant="ghost">
        {(close) => <LostPassphraseDialog path={path} privacy={privacy} onClose={close} />}
      </DialogButton>
      <DialogButton label="Turn off…">{(close) => <TurnOffDialog path={path} onClose={close} />}</DialogButton>
    </Inline>
  );
  return (
    <Section title="Privacy" description="Its conversation, messages and log are encrypted." action={ends}>
      {!privacy.inherited && (
        <Card>
          <WorkspaceRow path={path} privacy={privacy} />
          <Row icon={KeyRound} title="Passphrase" description="It always opens the agent.">
            <DialogButton label="Change passphrase…">
              {(close) => <PassphraseDialog path={path} privacy={privacy} onClose={close} />}
            </DialogButton>
          </Row>
          <EscrowRow path={path} privacy={privacy} />
          <PhraseRow path={path} privacy={privacy} />
          <RelayRows path={path} privacy={privacy} trusted={daemons} />
        </Card>
      )}
    </Section>
  );
}

// Each button below is keyed by the state that it changes, so that its dialog never turns into the opposite one.

function WorkspaceRow({ path, privacy: { workspace } }: PrivacyProps) {
  const verb = workspace ? 'Decrypt' : 'Encrypt';
  return (
    <Row icon={Files} title="Files and memory" description={workspace ? 'Encrypted too.' : 'Readable by anyone who gets the file.'}>
      <DialogButton key={verb} label={`${verb} files…`}>
        {(close) => (
          <ConversionDialog
            title={`${verb} its files and memory?`}
            description={workspace ? 'Anyone who gets the file can then read them.' : 'Their names stay readable.'}
            submitLabel={verb}
            change={(authority) => SetPrivateWorkspace(path, authority, !workspace)}
            done={`Files ${verb.toLowerCase()}ed`}
            onClose={close}
          />
        )}
      </DialogButton>
    </Row>
  );
}

function EscrowRow({ path, privacy }: PrivacyProps) {
  return (
    <Row
      icon={Vault}
      title="Escrow passphrase"
      description={privacy.escrow ? 'It opens the agent too.' : 'None. It is a second way in, for a safe or a colleague.'}
    >
      {privacy.escrow && (
        <DialogButton label="Remove escrow…">
          {(close) => (
            <WrapDialog
              path={path}
              title="Remove the escrow passphrase?"
              submitLabel="Remove"
              done="Escrow passphrase removed"
              request={{ remove_escrow: true }}
              losesAWay
              onClose={close}
            />
          )}
        </DialogButton>
      )}
      <DialogButton key={String(privacy.escrow)} label={privacy.escrow ? 'Replace escrow…' : 'Add escrow…'}>
        {(close) => <EscrowDialog path={path} privacy={privacy} onClose={close} />}
      </DialogButton>
    </Row>
  );
}

function PhraseRow({ path, privacy: { phrase } }: PrivacyProps) {
  const removal = {
    title: 'Stop your recovery phrase from opening it?',
    description: 'If you then lose its passphrases, its content is gone for good.',
    submitLabel: 'Remove',
    done: 'Your phrase no longer opens it',
    request: { remove_phrase: true },
  };
  const addition = {
    title: 'Let your recovery phrase open it?',
    description: 'The phrase is also kept on this computer, so the agent is then only as safe as your key store.',
    submitLabel: 'Add',
    done: 'Your phrase opens it now',
    request: { add_phrase: true },
  };
  return (
    <Row icon={ScrollText} title="Your recovery phrase" description={phrase ? 'It opens the agent too.' : 'It does not open the agent.'}>
      <DialogButton key={String(phrase)} label={phrase ? 'Remove phrase…' : 'Add phrase…'}>
        {(close) => <WrapDialog path={path} {...(phrase ? removal : addition)} losesAWay={phrase} onClose={close} />}
      </DialogButton>
    </Row>
  );
}
