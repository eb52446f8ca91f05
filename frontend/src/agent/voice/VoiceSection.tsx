import { ReadVoice, StopVoice, SwitchVoiceOff, VoiceSessions } from '@wails/go/app/VoiceService';
import type { voice } from '@wails/go/models';
import { Mic } from 'lucide-react';
import { useCallback, useEffect } from 'react';
import { timeOfDay } from '../../common/format';
import { useAction } from '../../common/useAction';
import { useLive } from '../../common/useLive';
import { Button, Card, DialogButton, ErrorNotice, Notice, Row, Untrusted, useToast } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { LoadingSection, SetupSection } from '../setup/SetupSection';
import { lengthOf } from './length';
import { VoiceDialog } from './VoiceDialog';

export function VoiceSection({ path, did }: { path: string; did: string }) {
  const { data: status, error } = useLive(useCallback(() => ReadVoice(path), [path]));
  if (!status) return <LoadingSection title="Voice" error={error} />;
  const on = status.url !== '';
  const actions = (
    <>
      {on && <DialogButton label="Switch voice off…">{(close) => <OffDialog path={path} onClose={close} />}</DialogButton>}
      <DialogButton label={on ? 'Change voice…' : 'Set up voice…'}>
        {(close) => <VoiceDialog path={path} status={status} onClose={close} />}
      </DialogButton>
    </>
  );
  const description = on ? 'A caller talks with it through LiveKit.' : 'Off. With LiveKit, people can talk with it.';
  return (
    <SetupSection title="Voice" description={description} unused={!on} action={actions}>
      {on && !status.has_secret && <Notice tone="warning">The API secret is missing. Add it with “Change voice…”.</Notice>}
      {on && (
        <Card>
          <Row title={<Untrusted text={status.url} />} description={limitsOf(status)} />
          <Row title="Its worker" description="Your program that speaks for it. Give that the secret livekit:workerKey, from Secrets." />
          <Sessions did={did} />
        </Card>
      )}
    </SetupSection>
  );
}

const limitsOf = (status: voice.Status) =>
  `${status.video ? 'Microphone, camera and screen' : 'Microphone only'}, for up to ${lengthOf(status.max_seconds)}`;

/** A daemon holds them, and tells the window nothing, so it asks. */
function Sessions({ did }: { did: string }) {
  const { data: sessions, error, reload } = useLive(useCallback(() => VoiceSessions(did), [did]));
  useEffect(() => {
    const timer = setInterval(reload, 1000);
    return () => clearInterval(timer);
  }, [reload]);
  const stop = useAction(StopVoice, useToast().error);
  if (!sessions) return <ErrorNotice error={error} />;
  if (sessions.length === 0) {
    return <Row title="No live session" description="Those that a daemon holds on this computer show here." />;
  }
  return sessions.map(({ session_id: id, connected, began, ends }) => (
    <Row
      key={id}
      icon={Mic}
      title={connected ? 'Live session' : 'Session waiting for its worker'}
      description={`Began at ${timeOfDay(began)}, and ends by ${timeOfDay(ends)}`}
    >
      <Button size="small" variant="danger" busy={stop.busy} onClick={() => stop.run(id)}>
        Stop
      </Button>
    </Row>
  ));
}

function OffDialog({ path, onClose }: { path: string; onClose: () => void }) {
  return (
    <ChangeDialog
      size="small"
      danger
      title="Switch voice off?"
      description="A live session ends, and its worker’s key is deleted. The API secret stays in Secrets."
      submitLabel="Switch off"
      change={() => SwitchVoiceOff(path)}
      done="Voice is off"
      onClose={onClose}
    />
  );
}
