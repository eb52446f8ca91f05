import { SetSwitch } from '@wails/go/app/SecurityService';
import type { agent } from '@wails/go/models';
import { Eye, EyeOff } from 'lucide-react';
import { useState } from 'react';
import { day } from '../../common/format';
import { Badge, Button, Card, DialogButton, Did, Inline, LongList, Row, Section, Untrusted, type Tone } from '../../components';
import { WideningDialog } from '../security/Guards';
import { useChange } from '../useChange';
import { AddCertificateDialog, IssueCertificateDialog } from './CertificateDialogs';

const validities: Record<string, { label: string; tone: Tone }> = {
  valid: { label: 'Valid', tone: 'success' },
  expired: { label: 'Expired', tone: 'warning' },
  former_identity: { label: 'About a former identity', tone: 'neutral' },
  other_subject: { label: 'About another agent', tone: 'warning' },
  bad_signature: { label: 'Bad signature', tone: 'danger' },
};

// A map, because the role is the file's own text and could be "constructor".
const ownRoles = new Map([
  ['owner', 'Owner'],
  ['operator', 'Operator'],
  ['clone', 'Claimed from an earlier identity'],
]);

const issuers: Record<string, string> = { you: 'you', this_computer: 'this computer' };

function Certificate({ certificate }: { certificate: agent.Certificate }) {
  const { role, scope, issuer, issued_by, issued_at, expires_at } = certificate;
  const validity = validities[certificate.validity];
  const signer = certificate.validity === 'bad_signature' ? undefined : issuers[issued_by];
  const facts = [
    signer ? `Signed by ${signer} on ${day(issued_at)}` : `Dated ${day(issued_at)}`,
    expires_at && `until ${day(expires_at)}`,
    role !== 'clone' && scope,
  ];
  return (
    <Row
      title={<Untrusted text={ownRoles.get(role) ?? role} />}
      description={<Untrusted text={facts.filter(Boolean).join(' · ')} />}
    >
      {!signer && <Did did={issuer} label="issuer’s DID" />}
      <Badge tone={validity?.tone}>{validity?.label}</Badge>
    </Row>
  );
}

function Publishing({ path, setting }: { path: string; setting: agent.Switch }) {
  const change = useChange();
  const [asking, setAsking] = useState(false);
  const { on } = setting;
  return (
    <Card>
      <Row
        icon={on ? Eye : EyeOff}
        title={on ? 'Published on its card' : 'Kept off its card'}
        description={
          on ? 'Any agent that finds it can see them, and that you own it.' : 'Other agents do not see them when they look it up.'
        }
      >
        <Button
          size="small"
          busy={change.busy}
          onClick={() => (on ? change.run(SetSwitch, path, setting.path, false) : setAsking(true))}
        >
          {on ? 'Stop publishing' : 'Publish…'}
        </Button>
      </Row>
      {asking && <WideningDialog path={path} guard={setting} onClose={() => setAsking(false)} />}
    </Card>
  );
}

interface CertificatesProps {
  path: string;
  certificates: agent.Certificate[];
  switches: agent.Switch[];
}

export function Certificates({ path, certificates, switches }: CertificatesProps) {
  const publishing = switches.find((setting) => setting.path === 'card.publish_attestations');
  return (
    <Section
      title="Certificates"
      description="Signed statements about this agent."
      action={
        <Inline>
          <DialogButton label="Issue…">
            {(close) => <IssueCertificateDialog path={path} onClose={close} />}
          </DialogButton>
          <DialogButton label="Add…">{(close) => <AddCertificateDialog path={path} onClose={close} />}</DialogButton>
        </Inline>
      }
    >
      <LongList items={certificates}>{(certificate) => <Certificate certificate={certificate} />}</LongList>
      {publishing && <Publishing path={path} setting={publishing} />}
    </Section>
  );
}
