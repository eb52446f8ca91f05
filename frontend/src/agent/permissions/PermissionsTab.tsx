import { RunOverview, SetCaps, SetMode } from '@wails/go/app/PermissionsService';
import type { agent, app } from '@wails/go/models';
import { useCallback, useState } from 'react';
import { count } from '../../common/format';
import { useLive } from '../../common/useLive';
import {
  Card,
  DialogButton,
  ErrorNotice,
  LongList,
  RadioCards,
  Row,
  Section,
  TextField,
  Untrusted,
} from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { MediaSection } from '../media/MediaSection';
import { ScreenSection } from '../screen/ScreenSection';
import { useChange } from '../useChange';
import { VoiceSection } from '../voice/VoiceSection';
import { WorkspaceSection } from '../workspace/WorkspaceSection';
import { Grants } from './Grants';
import { modes } from './modes';
import { RefusedHosts } from './RefusedHosts';

const capped = (tokens: number) => (tokens === 0 ? 'No cap' : count(tokens, 'token'));
const used = (tokens: number | undefined, when: string) =>
  tokens === undefined ? 'The count cannot be read' : `${count(tokens, 'token')} used ${when}`;

export function PermissionsTab({ view: { details, secrets } }: { view: app.AgentView }) {
  const { path } = details;
  const { data: overview, error } = useLive(useCallback(() => RunOverview(path), [path]));
  const change = useChange();
  if (!overview) return <ErrorNotice error={error} />;
  const { permissions } = overview;
  const changeCaps = (
    <DialogButton label="Change caps…">
      {(close) => <CapsDialog path={path} permissions={permissions} onClose={close} />}
    </DialogButton>
  );
  return (
    <>
      <RefusedHosts path={path} secrets={secrets} />
      <Section title="When it asks you" description="A change holds at once, even in the middle of an answer.">
        <RadioCards
          paired
          label="Mode"
          options={modes}
          value={permissions.mode}
          onChange={(mode) => change.run(SetMode, path, mode)}
        />
      </Section>
      <WorkspaceSection path={path} />
      <ScreenSection path={path} />
      <MediaSection path={path} ownProviders={overview.own_providers} />
      <VoiceSection path={path} did={details.did} />
      <Grants path={path} grants={permissions.grants} secrets={secrets} />
      <Section title="Spending" description="Providers charge by the token, which is about four letters." action={changeCaps}>
        <Card>
          <Row title="For one answer" description={used(overview.tokens?.run, overview.running ? 'so far' : 'by the last one')}>
            {capped(permissions.run_tokens)}
          </Row>
          <Row title="For one day" description={used(overview.tokens?.today, 'today')}>
            {capped(permissions.day_tokens)}
          </Row>
        </Card>
      </Section>
      <Listed
        title="Programs that it will ask to start"
        description="These MCP servers would run on this computer, in the sandbox if that works here."
        items={overview.unapproved_commands}
      />
      <OtherFeatures items={overview.not_run} />
    </>
  );
}

/** Nearly every agent from ADF Studio has some, and none needs attention, so they are folded away. */
function OtherFeatures({ items }: { items: string[] }) {
  if (items.length === 0) return null;
  return (
    <details>
      <summary>Features that only ADF Studio runs</summary>
      <p className="muted small">There is nothing to do. They stay in the file, and the agent works here without them.</p>
      <ul className="muted small">
        {items.map((item, index) => (
          <li key={index}>
            <Untrusted text={item} />
          </li>
        ))}
      </ul>
    </details>
  );
}

function Listed({ items, ...section }: { title: string; description: string; items: string[] }) {
  if (items.length === 0) return null;
  return (
    <Section {...section}>
      <LongList items={items} first={12}>
        {(item) => (
          <div className="row event">
            <Untrusted text={item} />
          </div>
        )}
      </LongList>
    </Section>
  );
}

/** Empty is no cap. Separators count only between groups of three, so that 1,5 is not read as 15. */
function readCap(typed: string): number | undefined {
  return /^(\d{0,12}|\d{1,3}([, ]\d{3}){1,3})$/.test(typed.trim()) ? Number(typed.replace(/[, ]/g, '')) : undefined;
}

function CapsDialog(props: { path: string; permissions: agent.Permissions; onClose: () => void }) {
  const { path, permissions, onClose } = props;
  const [run, setRun] = useState(String(permissions.run_tokens || ''));
  const [day, setDay] = useState(String(permissions.day_tokens || ''));
  const field = (label: string, value: string, onChange: (value: string) => void) => (
    <TextField
      {...{ label, value, onChange }}
      inputMode="numeric"
      placeholder="No cap"
      error={readCap(value) === undefined && 'Write a whole number, such as 200,000.'}
    />
  );
  return (
    <ChangeDialog
      size="small"
      title="Cap its spending"
      description="It stops before a step that could go over. Leave a field empty for no cap."
      submitLabel="Save"
      ready={readCap(run) !== undefined && readCap(day) !== undefined}
      change={() => SetCaps(path, readCap(run) ?? 0, readCap(day) ?? 0)}
      done="Caps saved"
      onClose={onClose}
    >
      {field('Tokens for one answer', run, setRun)}
      {field('Tokens for one day', day, setDay)}
    </ChangeDialog>
  );
}
