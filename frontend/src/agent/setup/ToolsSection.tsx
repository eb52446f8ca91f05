import { ListTools, SetTool } from '@wails/go/app/SetupService';
import type { app, setup } from '@wails/go/models';
import { SlidersHorizontal } from 'lucide-react';
import { useCallback } from 'react';
import { sameArguments, useAction } from '../../common/useAction';
import { useLive } from '../../common/useLive';
import {
  Badge,
  Card,
  DialogButton,
  ErrorNotice,
  escapeInvisible,
  LongList,
  MessageDialog,
  Row,
  Section,
  Switch,
  Untrusted,
} from '../../components';
import { saysSomething, useReport } from '../../reports/Reports';
import { SetupSection } from './SetupSection';

const groupsOf = (tools: setup.Tool[]) =>
  [...new Set(tools.map(({ group }) => group))].map((group) => ({ group, members: tools.filter((tool) => tool.group === group) }));

const wordsFor = ({ does, name, restricted }: setup.Tool) => `${does || name}${restricted ? ' (asks each time)' : ''}`;

export function ToolsSection({ view }: { view: app.AgentView }) {
  const { path, read_only } = view.details;
  const { data: tools, error } = useLive(useCallback(() => ListTools(path), [path]));
  const on = tools?.filter(({ enabled, runs }) => enabled && runs) ?? [];
  const choose = (
    <DialogButton label="Choose tools…" icon={SlidersHorizontal} disabled={!tools}>
      {(close) => <ToolsDialog path={path} tools={tools ?? []} readOnly={read_only} onClose={close} />}
    </DialogButton>
  );
  const unused = on.length === 0;
  return (
    <SetupSection
      title="Tools"
      description={unused ? 'None. It can only answer.' : 'What it can do besides answer.'}
      unused={unused}
      action={choose}
    >
      <ErrorNotice error={error} />
      {!unused && (
        <Card padded>
          <dl className="facts">
            {groupsOf(on).map(({ group, members }) => [
              <dt key="group">
                <Untrusted text={group} />
              </dt>,
              <dd key="tools">
                <Untrusted text={members.slice(0, 20).map(wordsFor).join(' · ') + (members.length > 20 ? ' …' : '')} />
              </dd>,
            ])}
          </dl>
        </Card>
      )}
    </SetupSection>
  );
}

function ToolsDialog({ path, tools, readOnly, onClose }: { path: string; tools: setup.Tool[]; readOnly: boolean; onClose: () => void }) {
  const tell = useReport();
  const change = useAction(async (name: string, wanted: setup.ToolChange) => {
    const { report } = await SetTool(path, name, wanted);
    if (saysSomething(report)) tell('Saved', report);
  }, undefined, sameArguments);
  const list = (members: setup.Tool[]) => (
    <LongList items={members} first={50} keyOf={({ name }) => name}>
      {(tool) => <ToolRow tool={tool} disabled={readOnly} onChange={(wanted) => change.run(tool.name, wanted)} />}
    </LongList>
  );
  const elsewhere = tools.filter(({ runs }) => !runs);
  return (
    <MessageDialog
      size="large"
      title="Tools"
      description="A change counts at once. A restricted tool asks you at each call, whatever the mode in Permissions."
      onClose={onClose}
    >
      {groupsOf(tools.filter(({ runs }) => runs)).map(({ group, members }) => (
        <Section key={group} title={<Untrusted text={group} />}>
          {list(members)}
        </Section>
      ))}
      <details>
        <summary>Tools that Keyward does not run ({elsewhere.filter(({ enabled }) => enabled).length} of {elsewhere.length} on)</summary>
        <p className="muted small setup-aside">They count only when another program, such as ADF Studio, runs this agent.</p>
        {list(elsewhere)}
      </details>
      <ErrorNotice error={change.error} />
    </MessageDialog>
  );
}

function ToolRow({ tool, disabled, onChange }: { tool: setup.Tool; disabled: boolean; onChange: (wanted: setup.ToolChange) => void }) {
  const name = escapeInvisible(tool.name);
  return (
    <Row title={<Untrusted text={tool.does || tool.name} />} description={tool.does && <code>{name}</code>}>
      {tool.code_only && <Badge>Only its code</Badge>}
      {tool.enabled && (
        <label className="code-access muted small" aria-label={`Restrict ${name}`}>
          <input
            type="checkbox"
            className="checkbox"
            aria-label={`Restrict ${name}`}
            checked={tool.restricted}
            disabled={disabled}
            onChange={(event) => onChange({ restricted: event.target.checked })}
          />
          Restricted
        </label>
      )}
      <Switch
        label={escapeInvisible(tool.does) || name}
        hideLabel
        checked={tool.enabled}
        disabled={disabled}
        onChange={(enabled) => onChange({ enabled })}
      />
    </Row>
  );
}
