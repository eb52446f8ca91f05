import { ReceivingFor, StartReceiving, StopReceiving } from '@wails/go/app/ReceivingService';
import type { profile } from '@wails/go/models';
import { useCallback, useEffect, type ReactNode } from 'react';
import { asSentence, inSentences } from '../../common/errors';
import { sameArguments, useAction } from '../../common/useAction';
import { useLive } from '../../common/useLive';
import { Card, CopyButton, DialogButton, ErrorNotice, Notice, Row, Stack, Switch, Untrusted } from '../../components';
import { ListenerDialog } from './ListenerDialog';

const label = 'Receive while Keyward is open';

/** What comes below it waits for it, so that no button moves from under the pointer. */
export function Receiving({ path, children }: { path: string; children: ReactNode }) {
  const { data: state, error, reload } = useLive(useCallback(() => ReceivingFor(path), [path]));
  const toggle = useAction(
    (on: boolean, listener: profile.Listener) => (on ? StartReceiving(listener) : StopReceiving()),
    undefined,
    sameArguments,
  );

  // The listener takes a moment to notice a new or newly accepted agent.
  useEffect(() => {
    if (!state?.on || state.card) return;
    const timer = setTimeout(reload, 1000);
    return () => clearTimeout(timer);
  }, [state, reload]);

  if (!state) return error ? children : null;
  const reach = state.outward ? 'Other computers can reach them.' : 'Only this computer can reach them.';
  const listener = (
    <Stack gap={2}>
      <Card>
        <Row title={label} description={`For all your agents. ${state.card ? reach : 'Messages are only stored: no agent is run.'}`}>
          <DialogButton label="Address…" variant="ghost">
            {(close) => <ListenerDialog onStarted={toggle.clearError} onClose={close} />}
          </DialogButton>
          <Switch label={label} hideLabel checked={state.on} onChange={(on) => toggle.run(on, state.listener)} />
        </Row>
        {state.card && (
          <Row
            title="Its card address"
            description={
              <>
                <span className="mono card-address">{state.card}</span>
                {state.outward && state.card.includes('//127.0.0.1:') && ' For another computer, put in this one’s name or address.'}
              </>
            }
          >
            <CopyButton label="Copy the card address" copy={state.card} />
          </Row>
        )}
      </Card>
      {state.synced && (
        <Notice tone="warning" title="It is in a synced folder">
          <Untrusted text={`${asSentence(state.synced.message)} ${state.synced.hint}`} />
        </Notice>
      )}
      <ErrorNotice error={toggle.error ?? (state.problem ? inSentences(state.problem) : undefined)} />
    </Stack>
  );
  return (
    <>
      {listener}
      {children}
    </>
  );
}
