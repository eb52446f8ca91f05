import { ForgetPhrase, ReachAgents, UnreachedAgents } from '@wails/go/app/IdentityService';
import type { fleet, profile } from '@wails/go/models';
import { useState } from 'react';
import { count, day } from '../../common/format';
import { useAction } from '../../common/useAction';
import { useAsync } from '../../common/useAsync';
import {
  Badge,
  Button,
  Checkbox,
  DialogButton,
  Did,
  ErrorNotice,
  FormDialog,
  JobProgress,
  LongList,
  Notice,
  Row,
  Section,
} from '../../components';
import { OutcomeDialog } from '../../reports/Outcome';
import { OutOfReach } from '../../reports/OutOfReach';

export function FormerPhrases({ formers }: { formers: profile.FormerSummary[] }) {
  const unreached = useAsync(UnreachedAgents);
  const [handover, setHandover] = useState<fleet.Handover>();
  const reach = useAction(async () => {
    setHandover(await ReachAgents());
    unreached.reload();
  });
  return (
    <>
      <Section title="Replaced phrases" description="Each is kept until you delete it, to open agents that were away.">
        <LongList items={formers} keyOf={({ did }) => did}>
          {({ did, replaced_at, leaked, phrase_kept }) => (
            <Row
              title={<Did did={did} />}
              description={`Replaced on ${day(replaced_at)}${leaked ? ', as it may have leaked' : ''}`}
            >
              {phrase_kept ? (
                <DialogButton label="Delete…">{(close) => <ForgetDialog did={did} onClose={close} />}</DialogButton>
              ) : (
                <Badge>Deleted</Badge>
              )}
            </Row>
          )}
        </LongList>
      </Section>
      {unreached.data && unreached.data.length > 0 && (
        <Section
          title="Not reached yet"
          description="Your current phrase does not recover these."
          action={
            <Button size="small" busy={reach.busy} onClick={() => reach.run()}>
              Try again
            </Button>
          }
        >
          {reach.busy && <JobProgress job="handover" label="Sealing your agents" />}
          <OutOfReach files={unreached.data} onDismissed={unreached.reload} />
        </Section>
      )}
      <ErrorNotice error={reach.error ?? unreached.error} />
      {handover && (
        <OutcomeDialog title="Tried every agent" outcome={handover} onClose={() => setHandover(undefined)} />
      )}
    </>
  );
}

function ForgetDialog({ did, onClose }: { did: string; onClose: () => void }) {
  const unreached = useAsync(UnreachedAgents);
  const [despite, setDespite] = useState(false);
  const dependants = unreached.data?.filter(({ owner_did }) => owner_did === did);
  async function forget() {
    await ForgetPhrase(did, despite);
    onClose();
  }
  return (
    <FormDialog
      title="Delete this replaced phrase?"
      description="Files that are still sealed to it, such as those in old backups, will open only if you have it on paper."
      submitLabel="Delete phrase"
      danger
      ready={dependants?.length === 0 || despite}
      onSubmit={forget}
      onClose={onClose}
    >
      {unreached.loading && <JobProgress job="unreached" label="Checking your agents" />}
      <ErrorNotice error={unreached.error} />
      {dependants?.length === 0 && <Notice tone="success">No agent that Keyward knows of still needs it.</Notice>}
      {dependants && dependants.length > 0 && (
        <>
          <Notice tone="warning" title={`It is still needed for ${count(dependants.length, 'agent')}`} />
          <OutOfReach files={dependants} />
          <Checkbox label="Delete it anyway" checked={despite} onChange={setDespite} />
        </>
      )}
    </FormDialog>
  );
}
