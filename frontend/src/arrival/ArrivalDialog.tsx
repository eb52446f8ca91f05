import { AcceptFile, ClaimFile, InspectFile } from '@wails/go/app/ArrivalService';
import { ChooseCopyPath } from '@wails/go/app/ChoosersService';
import type { claim } from '@wails/go/models';
import { useCallback, useState, type MouseEvent } from 'react';
import { openLock } from '../agent/selection';
import { useAction } from '../common/useAction';
import { useLive } from '../common/useLive';
import { Button, Dialog, ErrorNotice, MessageDialog, Notice, Path, Untrusted } from '../components';
import { AgentPicture } from '../frame/Status';
import type { Arrival } from '../frame/workspace';
import { useReport } from '../reports/Reports';
import './Arrival.css';
import { decide, noChoices } from './decision';
import { DecisionStep } from './DecisionStep';
import { ReviewStep } from './ReviewStep';

interface ArrivalDialogProps {
  arrival: Arrival;
  onOpened: (path: string) => void;
  onClose: () => void;
}

export function ArrivalDialog(props: ArrivalDialogProps) {
  const { path } = props.arrival;
  const live = useLive(useCallback(() => InspectFile(path, ''), [path]));
  // An approval changes the file itself, and news of that can come before its answer.
  const [held, hold] = useState<claim.Inspection>();
  const file = held ?? live.data;
  const [firstToken, setFirstToken] = useState<string>();
  if (file && firstToken === undefined) setFirstToken(file.review_token);

  if (live.error && !held) {
    return (
      <MessageDialog title="This file cannot be reviewed" closeLabel="Close" onClose={props.onClose}>
        <ErrorNotice error={live.error} />
      </MessageDialog>
    );
  }
  // The key starts the review afresh, so that no answer carries over to a state that was not seen.
  return file && <Steps key={file.review_token} file={file} changed={file.review_token !== firstToken} onHold={hold} {...props} />;
}

/** The second click of a double click on Continue lands on the button that takes its place. */
function ignoreDoubleClick(event: MouseEvent) {
  if (event.detail > 1) event.preventDefault();
}

function Steps({
  file,
  changed,
  arrival,
  onOpened,
  onClose,
  onHold,
}: ArrivalDialogProps & { file: claim.Inspection; changed: boolean; onHold: (file?: claim.Inspection) => void }) {
  const tell = useReport();
  const [step, setStep] = useState<1 | 2>(1);
  const [choices, setChoices] = useState(noChoices);
  const { claims, ready, label, answers } = decide(file, choices, arrival.claim);

  const approve = useAction(async () => {
    const copy_to = file.read_only ? await ChooseCopyPath(file.name) : '';
    if (file.read_only && copy_to === '') return;
    onHold(file);
    const result = await (claims ? ClaimFile : AcceptFile)(file.path, { ...answers, copy_to }).catch((thrown: unknown) => {
      onHold(undefined);
      throw thrown;
    });
    onClose();
    onOpened(result.path);
    tell(claims ? 'The agent is now yours' : 'Agent accepted', result);
    // This spares typing the lock password twice. If it fails, the agent's screen asks.
    if (answers.lock_password !== '') await openLock(result.path, answers.lock_password);
  });

  function back() {
    approve.clearError();
    setStep(1);
  }

  const asksForPassword = step === 2 && (file.takes_share_password || file.needs_lock_password);
  return (
    <Dialog
      key={step}
      size="large"
      title={
        <div className="arrival-title">
          <AgentPicture did={file.did} size={40} />
          <div>
            <div className="truncate">
              <Untrusted text={file.name} />
            </div>
            <p className="small truncate">
              <Path path={file.path} />
            </p>
          </div>
          <span className="muted small">Step {step} of 2</span>
        </div>
      }
      busy={approve.busy}
      onEdit={approve.clearError}
      onClose={onClose}
      onSubmit={step === 2 && ready ? approve.run : undefined}
      footer={
        <>
          {step === 1 ? (
            <span className="footer-start muted small">Looking changes nothing in the file.</span>
          ) : (
            <Button variant="ghost" className="footer-start" disabled={approve.busy} onClick={back}>
              Back
            </Button>
          )}
          <Button autoFocus={!asksForPassword} disabled={approve.busy} onClick={onClose}>
            Reject
          </Button>
          {step === 1 ? (
            <Button variant="primary" onClick={() => setStep(2)}>
              Continue
            </Button>
          ) : (
            <Button type="submit" variant="primary" disabled={!ready} busy={approve.busy} onClick={ignoreDoubleClick}>
              {label}
            </Button>
          )}
        </>
      }
    >
      {step === 1 && changed && (
        <Notice tone="warning" title="The file changed while you were looking">
          Nothing was done. This is what it holds now.
        </Notice>
      )}
      {step === 1 ? (
        <ReviewStep file={file} />
      ) : (
        <DecisionStep
          file={file}
          claims={claims}
          samplePassword={arrival.samplePassword}
          choices={choices}
          onChange={setChoices}
        />
      )}
      <ErrorNotice error={approve.error} />
    </Dialog>
  );
}
