import { AddCertificate, IssueCertificate } from '@wails/go/app/CertificatesService';
import type { agent } from '@wails/go/models';
import { useState } from 'react';
import { Card, Did, DocumentDialog, DocumentField, FormDialog, Row, TextField, Untrusted } from '../../components';
import { ChangeDialog } from '../ChangeDialog';

interface Props {
  path: string;
  onClose: () => void;
}

export function IssueCertificateDialog({ path, onClose }: Props) {
  const [statement, setStatement] = useState<agent.PeerStatement>({ subject: '', role: '', scope: '', expires: '' });
  const [document, setDocument] = useState('');
  const bind = (key: keyof agent.PeerStatement) => ({
    value: statement[key],
    onChange: (value: string) => setStatement({ ...statement, [key]: value }),
  });
  const subject = statement.subject.trim();
  if (document !== '') {
    return (
      <DocumentDialog
        title="Certificate signed"
        description="Keyward does not keep it. Give it to the other agent’s owner, who adds it there."
        document={document}
        suggestedName="certificate.json"
        onClose={onClose}
      >
        <Card>
          <Row title={<Untrusted text={statement.role} />} description={<Untrusted text={statement.scope} />}>
            <Did did={subject} />
          </Row>
        </Card>
      </DocumentDialog>
    );
  }
  return (
    <FormDialog
      title="Issue a certificate"
      description="This agent signs a statement about another agent."
      submitLabel="Sign"
      ready={subject !== '' && statement.role.trim() !== ''}
      onSubmit={async () => setDocument(await IssueCertificate(path, { ...statement, subject }))}
      onClose={onClose}
    >
      <TextField label="The other agent’s DID" mono placeholder="did:key:…" {...bind('subject')} />
      <TextField label="Role" placeholder="member, reviewer, …" {...bind('role')} />
      <TextField label="Scope (optional)" placeholder="What the role applies to" {...bind('scope')} />
      <TextField label="Expires (optional)" placeholder="YYYY-MM-DD" {...bind('expires')} />
    </FormDialog>
  );
}

export function AddCertificateDialog({ path, onClose }: Props) {
  const [document, setDocument] = useState('');
  return (
    <ChangeDialog
      title="Add a certificate"
      description="It must be about this agent. Keyward checks its signature first."
      submitLabel="Add"
      ready={document.trim() !== ''}
      change={() => AddCertificate(path, document)}
      done="Certificate added"
      onClose={onClose}
    >
      <DocumentField label="Certificate" value={document} onChange={setDocument} />
    </ChangeDialog>
  );
}
