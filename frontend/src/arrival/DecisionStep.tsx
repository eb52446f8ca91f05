import type { claim } from '@wails/go/models';
import { count } from '../common/format';
import { Checkbox, CopyButton, Names, Notice, PasswordField, Untrusted } from '../components';
import type { Choices } from './decision';

interface DecisionStepProps {
  file: claim.Inspection;
  claims: boolean;
  samplePassword?: string;
  choices: Choices;
  onChange: (choices: Choices) => void;
}

export function DecisionStep({ file, claims, samplePassword, choices, onChange }: DecisionStepProps) {
  const bind = (key: 'skipPassword' | 'keepDid' | 'keepKey' | 'keepAutostart' | 'keepAuthorized') => ({
    checked: choices[key],
    onChange: (on: boolean) => onChange({ ...choices, [key]: on }),
  });
  return (
    <>
      <p className="muted">
        {claims
          ? 'Claiming makes this file yours. The agent gets a new identity and new keys, and keeps its memory and files.'
          : 'Accepting approves what you just saw. The agent keeps its identity, and asks again if its reach grows.'}
      </p>
      {file.leaked_phrase && (
        <Notice tone="warning" title="Go on only if you know where this copy has been">
          Whoever has the old phrase could have made it.
        </Notice>
      )}
      {file.read_only && (
        <Notice title="This file is read-only">It stays as it is. You choose where your own copy goes.</Notice>
      )}
      {file.will_drop.length > 0 && (
        <Notice tone="warning" title="These secrets will be set aside">
          No key of yours opens them. If this agent is yours, import your phrase instead.
          <Names names={file.will_drop} />
        </Notice>
      )}
      {samplePassword && (
        <Notice
          title="The sample’s password"
          action={<CopyButton label="Copy the sample’s password" copy={samplePassword} />}
        >
          <code className="sample-password">{samplePassword}</code>
          <p>A real sender would tell you this apart from the file.</p>
        </Notice>
      )}
      {file.needs_lock_password && (
        <PasswordField
          label="Lock password"
          autoFocus
          hint="The file has a local lock."
          value={choices.lockPassword}
          onChange={(lockPassword) => onChange({ ...choices, lockPassword })}
        />
      )}
      {file.takes_share_password && (
        <>
          <PasswordField
            label="Share password"
            autoFocus={!file.needs_lock_password}
            disabled={choices.skipPassword}
            hint={`It opens the ${file.secrets.length === 1 ? 'secret' : count(file.secrets.length, 'secret')} that came with the agent.`}
            value={choices.sharePassword}
            onChange={(sharePassword) => onChange({ ...choices, sharePassword })}
          />
          <Checkbox
            label="Skip the password for now"
            description="Its secrets cannot be used until you enter it."
            {...bind('skipPassword')}
          />
        </>
      )}
      {file.may_keep_did && (
        <Checkbox
          label="This is mine, keep its DID"
          description="Only if you made it yourself. Whoever wrote this file may have a copy of its signing key."
          {...bind('keepDid')}
        />
      )}
      {!claims && file.new_key_costs.length > 0 && (
        <Checkbox
          label="Keep its current key"
          description={
            <Untrusted text={`Otherwise it gets a new one, which is safer. ${file.new_key_costs.join(' ')}`} />
          }
          {...bind('keepKey')}
        />
      )}
      {claims && file.autostart && (
        <Checkbox
          label="Let it start by itself"
          description="Its previous owner allowed this."
          {...bind('keepAutostart')}
        />
      )}
      {claims && file.authorized_files.length > 0 && (
        <Checkbox
          label="Keep its code authorized"
          description={
            <>
              These files could then use restricted tools without asking.
              <Names names={file.authorized_files} />
            </>
          }
          {...bind('keepAuthorized')}
        />
      )}
    </>
  );
}
