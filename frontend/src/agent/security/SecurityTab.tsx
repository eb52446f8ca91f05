import { ListDaemons } from '@wails/go/app/DaemonsService';
import { AgentFiles, ReadAgentFile, WipeAgent } from '@wails/go/app/SecurityService';
import type { app } from '@wails/go/models';
import { useCallback } from 'react';
import { Findings } from '../../arrival/Findings';
import { useLive } from '../../common/useLive';
import { Button, Card, DialogButton, ErrorNotice, Row, Section } from '../../components';
import { useWorkspace } from '../../frame/workspace';
import { PrivacySection } from '../private/PrivacySection';
import { Audience } from './Audience';
import { AuthorizedFiles } from './AuthorizedFiles';
import { Guards, MessageLevel } from './Guards';
import { Lock } from './Lock';
import { RekeyDialog } from './RekeyDialog';
import { WipeDialog } from './WipeDialog';

export function SecurityTab({ view: { details, security, audience, privacy } }: { view: app.AgentView }) {
  const { path } = details;
  const { review } = useWorkspace();
  const readCode = useCallback(async (file: string) => (await ReadAgentFile(path, file)).text, [path]);
  const files = useLive(useCallback(() => AgentFiles(path), [path]));
  const daemons = useLive(ListDaemons);
  // A list that came late would move the buttons below it from under the pointer.
  if ([files, daemons].some(({ data, error }) => !data && !error)) return null;
  return (
    <>
      <PrivacySection path={path} privacy={privacy} daemons={daemons.data ?? []} />
      <ErrorNotice error={daemons.error} />
      <Section title="What it can do">
        <Findings findings={details.findings} readCode={readCode} />
      </Section>
      <MessageLevel path={path} level={security.message_level} />
      <Audience path={path} audience={audience} />
      <Guards path={path} switches={security.switches} />
      <AuthorizedFiles path={path} files={files} />
      <Lock details={details} />
      <Section title="Start afresh">
        <Card>
          <Row title="Re-key" description="A new signing key and DID. Its secrets stay.">
            <DialogButton label="Re-key…">{(close) => <RekeyDialog path={path} onClose={close} />}</DialogButton>
          </Row>
          <Row title="Claim" description="Review it as a stranger’s agent, and give it all new keys.">
            <Button size="small" onClick={() => review({ path, claim: true })}>
              Claim…
            </Button>
          </Row>
          <Row title="Wipe" description="Erase its signing key and every secret.">
            <DialogButton label="Wipe…">
              {(close) => <WipeDialog wipe={() => WipeAgent(path)} onClose={close} />}
            </DialogButton>
          </Row>
        </Card>
      </Section>
    </>
  );
}
