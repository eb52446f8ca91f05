import type { app } from '@wails/go/models';
import { Card, Did, Row, Untrusted } from '../../components';
import { MergeChosen } from '../merge/MergeButtons';
import { PlacesSection } from '../places/PlacesSection';
import { SetupSection } from '../setup/SetupSection';
import { Certificates } from './Certificates';
import { Envelopes } from './Envelopes';
import { Holders } from './Holders';
import { Provenance } from './Provenance';
import { SharePassword } from './SharePassword';

export function IdentityTab({ view: { details, attestations, security } }: { view: app.AgentView }) {
  return (
    <>
      {details.description && (
        <p className="muted">
          <Untrusted text={details.description} multiline />
        </p>
      )}
      <Card>
        <Row title="Agent DID" description="Its public identifier, by which other agents know it.">
          <Did did={details.did} label="agent DID" />
        </Row>
      </Card>
      <Envelopes details={details} />
      {!details.local_lock && !details.credentials_locked && <SharePassword details={details} />}
      <Holders details={details} />
      <PlacesSection path={details.path} readOnly={details.read_only} hasHolders={details.holders.length > 0} />
      <SetupSection unused title="Copies" description="Bring in the work of another copy." action={<MergeChosen path={details.path} />} />
      <Certificates path={details.path} certificates={attestations.certificates} switches={security.switches} />
      <Provenance steps={attestations.provenance} />
    </>
  );
}
