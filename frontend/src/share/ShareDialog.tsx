import { ChooseCopyPath } from '@wails/go/app/ChoosersService';
import { PlanShare, ShareCopy } from '@wails/go/app/SharingService';
import type { agent, app } from '@wails/go/models';
import { FileCheck, KeyRound } from 'lucide-react';
import { useState } from 'react';
import { Card, CopyButton, FormDialog, JobProgress, MessageDialog, Path, Row, useNewPassword } from '../components';
import { ChoicesStep } from './ChoicesStep';
import { PlanStep } from './PlanStep';
import { shareRequest, type ShareChoices } from './request';
import './Share.css';

interface Planned {
  did: string;
  request: app.ShareRequest;
  plan: agent.SharePlan;
  agreed: boolean;
}

export function ShareDialog({ view, onClose }: { view: app.AgentView; onClose: () => void }) {
  const { path, name, did } = view.details;
  const secrets = view.secrets
    .filter(({ state }) => state === 'sealed' || state === 'plain')
    .map((secret) => secret.name);
  const [chosen, setChoices] = useState<ShareChoices>();
  // Until something is chosen this follows the agent, whose first secret may still be on its way to the screen.
  const choices: ShareChoices = chosen ?? {
    method: secrets.length > 0 ? 'password' : 'none',
    card: '',
    leftOut: [],
    noHistory: false,
    withPrivate: false,
  };
  const password = useNewPassword();
  const [planned, setPlanned] = useState<Planned>();
  const [savedAt, setSavedAt] = useState('');
  const [writing, setWriting] = useState(false);

  if (!planned) {
    const request = shareRequest(choices, password.allowed ? password.value : '', secrets);
    return (
      <FormDialog
        key="choices"
        size="large"
        title="Share a copy"
        description="Keyward writes a new file under new keys. Yours stays as it is."
        submitLabel="Continue"
        ready={request !== undefined}
        onSubmit={async () => request && setPlanned({ did, request, plan: await PlanShare(path, request), agreed: false })}
        progress={<JobProgress job="share" label="Searching for keys" unit="rows" />}
        onClose={onClose}
      >
        <ChoicesStep secrets={secrets} privacy={view.privacy} choices={choices} password={password} onChange={setChoices} />
      </FormDialog>
    );
  }

  const { did: plannedFor, request, plan, agreed } = planned;
  if (savedAt !== '') return <Saved path={savedAt} password={request.password} onClose={onClose} />;

  async function save() {
    const target = await ChooseCopyPath(`${name} (shared)`);
    if (target === '') return;
    setWriting(true);
    try {
      setSavedAt(await ShareCopy(path, plannedFor, target, request));
    } finally {
      setWriting(false);
    }
  }

  return (
    <FormDialog
      key="plan"
      size="large"
      title="What the copy gives away"
      submitLabel="Save the copy…"
      ready={plan.leaks.length === 0 || agreed}
      onSubmit={save}
      progress={writing && <JobProgress job="share" label="Writing the copy" />}
      onBack={() => setPlanned(undefined)}
      onClose={onClose}
    >
      <PlanStep plan={plan} withPrivate={request.with_private} agreed={agreed} onAgree={(on) => setPlanned({ ...planned, agreed: on })} />
    </FormDialog>
  );
}

function Saved({ path, password, onClose }: { path: string; password: string; onClose: () => void }) {
  return (
    <MessageDialog
      title="The copy is ready to send"
      description="The recipient opens it, reviews it and claims it."
      onClose={onClose}
    >
      <Card>
        <Row icon={FileCheck} title="Send this file" description={<Path path={path} />}>
          <CopyButton label="Copy its path" copy={path} />
        </Row>
        {password !== '' && (
          <Row
            icon={KeyRound}
            title="Send the password another way"
            description="Keyward does not keep it, so copy it now."
          >
            <CopyButton label="Copy the password" secret copy={password} />
          </Row>
        )}
      </Card>
    </MessageDialog>
  );
}
