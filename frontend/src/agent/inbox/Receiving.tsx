import { ReceivingFor, StartReceiving, StopReceiving } from '@wails/go/app/ReceivingService';
import { useCallback, useEffect, useState } from 'react';
import { inSentences } from '../../common/errors';
import { useAction } from '../../common/useAction';
import { useLive } from '../../common/useLive';
import { Card, CopyButton, DialogButton, ErrorNotice, FormDialog, Row, Stack, Switch, TextField } from '../../components';

const label = 'Receive while Keyward is open';

export function Receiving({ path }: { path: string }) {
  const { data: state, reload } = useLive(useCallback(() => ReceivingFor(path), [path]));
  const toggle = useAction((on: boolean, listen: string) => (on ? StartReceiving(listen) : StopReceiving()));

  // The listener takes a moment to notice a new or newly accepted agent.
  useEffect(() => {
    if (!state?.on || state.card) return;
    const timer = setTimeout(reload, 1000);
    return () => clearTimeout(timer);
  }, [state, reload]);

  if (!state) return null;
  const reach = state.outward ? 'Other computers can reach them.' : 'Only this computer can reach them.';
  return (
    <Stack gap={2}>
      <Card>
        <Row title={label} description={`For all your agents. ${state.card ? reach : 'Messages are only stored: no agent is run.'}`}>
          <DialogButton label="Address…" variant="ghost">
            {(close) => <AddressDialog now={state.listen} onStarted={toggle.clearError} onClose={close} />}
          </DialogButton>
          <Switch label={label} hideLabel checked={state.on} onChange={(on) => toggle.run(on, state.listen)} />
        </Row>
        {state.card && (
          <Row
            title="Its card address"
            description={
              <>
                <span className="mono card-address">{state.card}</span>
                {state.outward && ' For another computer, put in this one’s name or address.'}
              </>
            }
          >
            <CopyButton label="Copy the card address" copy={state.card} />
          </Row>
        )}
      </Card>
      <ErrorNotice error={toggle.error ?? (state.problem ? inSentences(state.problem) : undefined)} />
    </Stack>
  );
}

function AddressDialog({ now, onStarted, onClose }: { now: string; onStarted: () => void; onClose: () => void }) {
  const [listen, setListen] = useState(now);
  async function start() {
    await StartReceiving(listen);
    onStarted();
    onClose();
  }
  return (
    <FormDialog
      title="Where to receive"
      description="Each agent’s visibility, under Security, still decides who can write to it."
      submitLabel="Receive here"
      ready={listen.trim() !== ''}
      onSubmit={start}
      onClose={onClose}
    >
      <TextField
        label="Address and port"
        mono
        value={listen}
        onChange={setListen}
        hint="127.0.0.1:7295 is for this computer only. 0.0.0.0:7295 lets other computers in."
      />
    </FormDialog>
  );
}
