import { ForgetSample, ReadMedia, SwitchMediaOff } from '@wails/go/app/MediaService';
import type { runner } from '@wails/go/models';
import { UserCheck } from 'lucide-react';
import { useCallback } from 'react';
import { asSentence } from '../../common/errors';
import { useLive } from '../../common/useLive';
import { Badge, Button, Card, DialogButton, escapeInvisible, Row, Untrusted } from '../../components';
import { LoadingSection, SetupSection } from '../setup/SetupSection';
import { useChange } from '../useChange';
import { kinds } from './kinds';
import { MediaDialog } from './MediaDialog';

function describe({ problem, model, origin, voice, voice_samples: samples }: runner.MediaGrant) {
  if (problem) return asSentence(problem);
  return [`${model} at ${origin}`, voice && `voice ${voice}`, samples && 'may ask to send voice samples'].filter(Boolean).join(' · ');
}

export function MediaSection({ path, ownProviders }: { path: string; ownProviders: string[] }) {
  const { data: status, error } = useLive(useCallback(() => ReadMedia(path), [path]));
  const change = useChange();
  if (!status) return <LoadingSection title="Media" error={error} />;
  const grantOf = (id: string) => status.grants.find((grant) => grant.kind === id);
  const left = kinds.filter(({ id }) => !grantOf(id));
  const on = left.length < kinds.length;
  const add = (
    <DialogButton label="Allow media…" disabled={left.length === 0}>
      {(close) => <MediaDialog path={path} ownProviders={ownProviders} offered={left} onClose={close} />}
    </DialogButton>
  );
  const description = on ? 'What it makes goes into its files and the chat.' : 'None. It could make images, speak and transcribe.';
  return (
    <SetupSection title="Media" description={description} unused={!on} action={add}>
      {on && (
        <Card>
          {kinds.map((kind) => {
            const grant = grantOf(kind.id);
            if (!grant) return null;
            const switchOff = () => change.run(SwitchMediaOff, path, kind.id);
            return (
              <Row key={kind.id} icon={kind.icon} title={kind.title} description={<Untrusted text={describe(grant)} />}>
                {grant.problem && <Badge tone="warning">Cannot be used</Badge>}
                <DialogButton label="Change…" aria-label={`Change ${kind.id}…`}>
                  {(close) => <MediaDialog path={path} ownProviders={ownProviders} offered={[kind]} grant={grant} onClose={close} />}
                </DialogButton>
                <Button size="small" aria-label={`Withdraw ${kind.id}`} onClick={switchOff}>
                  Withdraw
                </Button>
              </Row>
            );
          })}
          {status.voice_samples.map(({ sha256, name }) => (
            <Row
              key={sha256}
              icon={UserCheck}
              title={<Untrusted text={name} />}
              description="You said that you may use the voice in this recording. A changed one asks again."
            >
              <Button
                size="small"
                aria-label={escapeInvisible(`Withdraw ${name}`)}
                onClick={() => change.run(ForgetSample, path, sha256)}
              >
                Withdraw
              </Button>
            </Row>
          ))}
        </Card>
      )}
    </SetupSection>
  );
}
