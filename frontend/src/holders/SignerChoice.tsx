import { Checkbox, Notice } from '../components';

interface SignerChoiceProps {
  /** Set if the holder could sign as more than one agent. */
  several?: boolean;
  newDid: boolean;
  onChange: (newDid: boolean) => void;
}

/** What removing a holder that could sign leaves undone, and the way to finish it. */
export function SignerChoice({ several, newDid, onChange }: SignerChoiceProps) {
  return (
    <>
      <Notice tone="warning" title="It has had the signing key">
        If it kept that, it can go on signing as the agent and decrypting mail to it, until the agent has a new DID.
      </Notice>
      <Checkbox
        label={several ? 'Also give those agents new DIDs' : 'Also give the agent a new DID'}
        description="Other agents must then learn the new one, and stop trusting the old."
        checked={newDid}
        onChange={onChange}
      />
    </>
  );
}
