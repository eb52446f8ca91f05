import { ReviewedCode } from '@wails/go/app/ArrivalService';
import type { claim } from '@wails/go/models';
import { CircleHelp, TriangleAlert, UserRound, UserRoundCheck } from 'lucide-react';
import { useCallback } from 'react';
import { Card, Did, Names, Notice, Row, Section, Stack, TextBlock, Untrusted } from '../components';
import { Findings } from './Findings';

// The owner's signature is on the agent's identity alone, so it must not read as a verdict on the rest.
const signed = 'Your signature proves whose it is, not what it does.';

function whose(file: claim.Inspection) {
  if (file.leaked_phrase) {
    const description = 'Its signature no longer shows that you wrote it.';
    return { icon: TriangleAlert, title: 'Yours under a phrase that leaked', description };
  }
  if (!file.needs_claim && file.changes.length > 0) {
    return {
      icon: TriangleAlert,
      title: 'This is not what you approved',
      description: 'The agent is yours, but its file has changed. Read what is different.',
    };
  }
  switch (file.scenario) {
    case 'mine':
      return { icon: UserRoundCheck, title: 'This agent is yours', description: signed };
    case 'recognized':
      return { icon: UserRoundCheck, title: 'Yours, from another computer or app', description: signed };
    case 'unclaimed':
      return { icon: CircleHelp, title: 'Nobody owns this agent', description: 'Treat it as a stranger’s.' };
    default:
      return file.owner_verified
        ? {
            icon: UserRound,
            title: 'Someone else’s agent',
            description: 'Ask the sender if this identifier is theirs.',
          }
        : { icon: CircleHelp, title: 'Its owner is not proven', description: 'No valid signature says whose it is.' };
  }
}

export function ReviewStep({ file }: { file: claim.Inspection }) {
  const { path, review_token } = file;
  const readCode = useCallback((name: string) => ReviewedCode(path, review_token, name), [path, review_token]);
  return (
    <>
      <Card>
        <Row {...whose(file)}>
          {file.owner_did && file.owner_verified && <Did did={file.owner_did} label="owner DID" />}
        </Row>
      </Card>
      {file.notes.length > 0 && (
        <Notice tone="warning">
          {file.notes.map((note) => (
            <p key={note}>{note}</p>
          ))}
        </Notice>
      )}
      {file.changes.length > 0 && (
        <Section title="Changed since you approved it">
          <Findings findings={file.changes} readCode={readCode} />
        </Section>
      )}
      <Section title="What it can do">
        <Findings findings={file.findings} readCode={readCode} />
      </Section>
      {file.instructions_changed && <Notice>Its instructions have changed too. You can read them below.</Notice>}
      <details open={file.instructions_changed}>
        <summary>Description, instructions and secrets</summary>
        <Stack>
          {file.description && (
            <Section title="What it says of itself">
              <Untrusted text={file.description} multiline />
            </Section>
          )}
          <Section title="Instructions">
            {file.instructions ? (
              <TextBlock label="Instructions" text={file.instructions} />
            ) : (
              <p className="muted">It has none.</p>
            )}
          </Section>
          <Section title="Secrets">
            {file.secrets.length > 0 ? <Names names={file.secrets} /> : <p className="muted">It has none.</p>}
          </Section>
          {file.did && (
            <Section title="Its identity">
              <Did did={file.did} label="agent DID" />
            </Section>
          )}
        </Stack>
      </details>
    </>
  );
}
