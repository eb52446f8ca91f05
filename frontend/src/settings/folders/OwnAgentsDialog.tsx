import { ReviewedCode } from '@wails/go/app/ArrivalService';
import { AcceptOwnAgents, ReviewOwnAgents } from '@wails/go/app/FoldersService';
import type { fleet } from '@wails/go/models';
import { useCallback, useState } from 'react';
import { Findings } from '../../arrival/Findings';
import { count, toggled } from '../../common/format';
import { useAsync } from '../../common/useAsync';
import {
  Badge,
  Checkbox,
  DialogButton,
  ErrorNotice,
  FormDialog,
  JobProgress,
  LongList,
  MessageDialog,
  Notice,
  Path,
  Untrusted,
} from '../../components';
import { OutcomeDialog } from '../../reports/Outcome';

const highRisks = (agent: fleet.OwnAgent) => agent.findings.filter(({ severity }) => severity === 'high').length;

export function OwnAgentsDialog({ onClose }: { onClose: () => void }) {
  const review = useAsync(ReviewOwnAgents);
  const [spared, setSpared] = useState<string[]>([]);
  const [keepKeys, setKeepKeys] = useState(false);
  const [outcome, setOutcome] = useState<fleet.Outcome>();
  const agents = [...(review.data ?? [])].sort((a, b) => highRisks(b) - highRisks(a));
  const chosen = agents.filter(({ path }) => !spared.includes(path));
  const costly = chosen.filter(({ new_key_costs }) => new_key_costs.length > 0).length;
  const tokens = Object.fromEntries(chosen.map(({ path, review_token }) => [path, review_token]));

  if (outcome) return <OutcomeDialog title="Agents accepted" outcome={outcome} onClose={onClose} />;
  return (
    <FormDialog
      size="large"
      title="Accept your own agents"
      description="Each bears your valid signature. Those that can do the most come first."
      submitLabel={chosen.length > 0 ? `Accept ${count(chosen.length, 'agent')}` : 'Accept'}
      ready={chosen.length > 0}
      progress={<JobProgress job="accept" label="Accepting" />}
      onSubmit={async () => setOutcome(await AcceptOwnAgents(tokens, keepKeys))}
      onClose={onClose}
    >
      {review.loading && <JobProgress job="review" label="Reading your agents" />}
      <ErrorNotice error={review.error} />
      {review.data?.length === 0 && (
        <Notice>The agents that are waiting each need a look of their own. Choose them in the list.</Notice>
      )}
      <LongList items={agents} first={4} keyOf={({ path }) => path}>
        {(agent) => (
          <OwnAgent
            agent={agent}
            checked={!spared.includes(agent.path)}
            onChange={(on) => setSpared(toggled(spared, agent.path, !on))}
          />
        )}
      </LongList>
      {costly > 0 && (
        <Checkbox
          label="Keep the current key where others depend on it"
          description={`Otherwise a share password or someone else’s access stops working for ${count(costly, 'agent')}.`}
          checked={keepKeys}
          onChange={setKeepKeys}
        />
      )}
    </FormDialog>
  );
}

function OwnAgent({
  agent,
  ...tick
}: {
  agent: fleet.OwnAgent;
  checked: boolean;
  onChange: (checked: boolean) => void;
}) {
  const { path, name, findings, review_token } = agent;
  const readCode = useCallback((file: string) => ReviewedCode(path, review_token, file), [path, review_token]);
  const high = highRisks(agent);
  return (
    <div className="row">
      <div className="row-text">
        <Checkbox
          label={<Untrusted text={name} />}
          description={findings[0] && <Untrusted text={findings[0].text} />}
          {...tick}
        />
      </div>
      {high > 0 && <Badge tone="danger">{count(high, 'high risk')}</Badge>}
      <DialogButton label="Details" variant="ghost">
        {(close) => (
          <MessageDialog
            size="large"
            title={<Untrusted text={name} />}
            description={<Path path={path} />}
            closeLabel="Close"
            onClose={close}
          >
            <Findings findings={findings} readCode={readCode} />
          </MessageDialog>
        )}
      </DialogButton>
    </div>
  );
}
