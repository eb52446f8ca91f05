import { ReadRelay } from '@wails/go/app/RelayService';
import type { agent, fleet } from '@wails/go/models';
import { Server } from 'lucide-react';
import { useLive } from '../../common/useLive';
import { DialogButton, ErrorNotice, Notice, RepeatedPasswordFields, Row, Untrusted, useRepeatedPassword } from '../../components';
import { WrapDialog } from './WrapDialogs';

/** A row for each daemon that is trusted or bound. */
export function RelayRows({ path, privacy, trusted }: { path: string; privacy: agent.Privacy; trusted: fleet.Daemon[] }) {
  const { data: relay } = useLive(ReadRelay);
  const bound = privacy.relays;
  const revoked = bound.filter((key) => !trusted.some((daemon) => daemon.key === key));
  const daemons = [
    ...trusted.map(({ key, name, fingerprint }) => ({ key, name: name || fingerprint })),
    ...revoked.map((key) => ({ key, name: 'A daemon that is no longer trusted' })),
  ];
  return daemons.map(({ key, name }) => {
    const isBound = bound.includes(key);
    const toAnother = isBound && relay !== undefined && privacy.relay_keys[key] !== relay.key && !revoked.includes(key);
    let state = isBound ? 'Your key relay unlocks it there, while it is connected.' : 'It stays locked on this daemon.';
    if (toAnother) state = 'It is bound to another computer’s relay, or to this one’s before its reset.';
    return (
      <Row
        key={key}
        icon={Server}
        title={<Untrusted text={name} />}
        description={revoked.includes(key) ? 'Your key relay refuses it.' : state}
      >
        {toAnother && (
          <DialogButton label="Bind again…">
            {(close) => <BindDialog path={path} daemonKey={key} name={name} onClose={close} />}
          </DialogButton>
        )}
        <DialogButton key={String(isBound)} label={isBound ? 'Unbind…' : 'Bind to this daemon…'}>
          {(close) =>
            isBound ? (
              <WrapDialog
                path={path}
                title="Stop unlocking it on this daemon?"
                description="Bring the file to the daemon afterwards. The copy that it has now is still bound."
                submitLabel="Unbind"
                done="Unbound"
                request={{ unbind_relay: key }}
                losesAWay
                onClose={close}
              />
            ) : (
              <BindDialog path={path} daemonKey={key} name={name} onClose={close} />
            )
          }
        </DialogButton>
      </Row>
    );
  });
}

function BindDialog({ path, daemonKey, name, onClose }: { path: string; daemonKey: string; name: string; onClose: () => void }) {
  const { data: relay, error } = useLive(ReadRelay);
  const passphrase = useRepeatedPassword();
  const needsKey = relay?.has_key === false;
  return (
    <WrapDialog
      size="large"
      title={<Untrusted text={`Let ${name} run this agent?`} />}
      description={
        'The key relay lends the daemon this agent’s key, for as long as Keyward is connected to it. ' +
        'Afterwards, bring the file there, and connect in Settings, under Daemons.'
      }
      passphraseHint="The one that unlocks this agent."
      submitLabel="Bind"
      done="Bound to the daemon"
      request={{ bind_relay: daemonKey, relay_passphrase: needsKey ? passphrase.value : '' }}
      ready={relay !== undefined && (!needsKey || passphrase.ready)}
      {...{ path, onClose }}
    >
      <ErrorNotice error={error} />
      {needsKey && (
        <>
          <Notice>The key relay has one passphrase of its own, for all your agents. You type it each time you connect.</Notice>
          <RepeatedPasswordFields label="New relay passphrase" password={passphrase} />
        </>
      )}
    </WrapDialog>
  );
}
