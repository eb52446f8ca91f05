import { ChoosePEM, ReceivingFor, StartReceiving } from '@wails/go/app/ReceivingService';
import type { profile } from '@wails/go/models';
import { useState } from 'react';
import { useAction } from '../../common/useAction';
import { useAsync } from '../../common/useAsync';
import { Button, Checkbox, ErrorNotice, FormDialog, MessageDialog, SelectField, TextField } from '../../components';
import { useWorkspace } from '../../frame/workspace';
import './Inbox.css';

/** What stands between the listener and other computers. */
export type Guard = 'tls' | 'gateway';

interface ListenerProps {
  /** Starts out ticked. */
  suggested?: Guard;
  onStarted?: () => void;
  onClose: () => void;
}

const readListener = async () => (await ReceivingFor('')).listener;

export function ListenerDialog(props: ListenerProps) {
  const { data: saved, error } = useAsync(readListener);
  if (error) {
    return (
      <MessageDialog title="Where to receive" onClose={props.onClose}>
        <ErrorNotice error={error} />
      </MessageDialog>
    );
  }
  return saved && <ListenerForm saved={saved} {...props} />;
}

const noTLS = { tlsCert: '', tlsKey: '', trustedProxy: '', publicUrl: '' };
const noGateway = { gatewayAgent: '', gatewaySecret: '' };

function ListenerForm({ saved, suggested, onStarted, onClose }: ListenerProps & { saved: profile.Listener }) {
  const [listener, setListener] = useState(saved);
  const [tls, setTLS] = useState(suggested === 'tls' || saved.tlsCert + saved.trustedProxy + saved.publicUrl !== '');
  const [gateway, setGateway] = useState(suggested === 'gateway' || saved.gatewayAgent !== '');
  const field = (name: keyof profile.Listener) => ({
    value: listener[name],
    onChange: (value: string) => setListener((before) => ({ ...before, [name]: value })),
  });
  const given = (name: keyof profile.Listener) => listener[name].trim() !== '';
  const tlsReady = given('tlsCert') === given('tlsKey') && (given('tlsCert') || given('trustedProxy'));

  async function start() {
    await StartReceiving({ ...listener, ...(!tls && noTLS), ...(!gateway && noGateway) });
    onStarted?.();
    onClose();
  }

  return (
    <FormDialog
      size="large"
      title="Where to receive"
      description="Each agent’s visibility, under Security, still decides who can write to it."
      submitLabel="Receive here"
      ready={given('address') && (!tls || tlsReady) && (!gateway || (given('gatewayAgent') && given('gatewaySecret')))}
      onSubmit={start}
      onClose={onClose}
    >
      <TextField
        label="Address and port"
        mono
        hint="127.0.0.1:7295 is for this computer only. 0.0.0.0:7295 lets other computers in."
        {...field('address')}
      />
      <Checkbox
        label="Encrypt connections with TLS"
        description="Give a certificate and its key, or the address of a proxy in front that has them."
        checked={tls}
        onChange={setTLS}
      />
      {tls && (
        <div className="listener-fields">
          <FileField label="Certificate file" {...field('tlsCert')} />
          <FileField label="Certificate’s key file" {...field('tlsKey')} />
          <TextField label="Proxy’s address" mono placeholder="Such as 127.0.0.2" {...field('trustedProxy')} />
          <TextField label="Public URL" mono placeholder="https://agents.example.net" {...field('publicUrl')} />
        </div>
      )}
      <Checkbox
        label="Ask every caller for a gateway key"
        description="The key is a secret in one of your agents. Give it to those who may write."
        checked={gateway}
        onChange={setGateway}
      />
      {gateway && (
        <div className="listener-fields">
          <AgentField {...field('gatewayAgent')} />
          <TextField label="Name of the secret" mono {...field('gatewaySecret')} />
        </div>
      )}
    </FormDialog>
  );
}

interface FieldProps {
  value: string;
  onChange: (value: string) => void;
}

function FileField({ label, value, onChange }: FieldProps & { label: string }) {
  const choose = useAction(async () => onChange((await ChoosePEM(label)) || value));
  const button = (
    <Button size="small" variant="ghost" aria-label={`Choose the ${label.toLowerCase()}`} onClick={() => choose.run()}>
      Choose…
    </Button>
  );
  return <TextField mono placeholder="In PEM form" trailing={button} error={choose.error?.message} {...{ label, value, onChange }} />;
}

function AgentField({ value, onChange }: FieldProps) {
  const paths = useWorkspace().overview.agents.flatMap((agent) => (agent.needs_review ? [] : agent.path));
  return (
    <SelectField
      label="Agent that holds it"
      value={value}
      onChange={onChange}
      options={[...new Set(['', ...paths, value])].map((path) => [path, path.split(/[\\/]/).slice(-2).join('/') || 'Choose one'])}
    />
  );
}
