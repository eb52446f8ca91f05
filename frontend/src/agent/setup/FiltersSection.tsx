import { AddFilter, ListFilters, ReadDocument, RemoveFilter } from '@wails/go/app/SetupService';
import type { app, setup } from '@wails/go/models';
import { Funnel, Plus } from 'lucide-react';
import { useCallback, useState } from 'react';
import { useAction } from '../../common/useAction';
import { useLive } from '../../common/useLive';
import {
  Badge,
  Button,
  DialogButton,
  ErrorNotice,
  escapeInvisible,
  FormDialog,
  LongList,
  RadioCards,
  Row,
  TextField,
  Untrusted,
  useToast,
} from '../../components';
import { useReport } from '../../reports/Reports';
import { BuildDialog } from './BuildDialog';
import type { Edit } from './editor/EditorDialog';
import { SetupSection } from './SetupSection';
import { useAgreement } from './useAgreement';

const points = [
  { value: 'inbox', label: 'Messages that arrive', data: 'the message' },
  { value: 'outbox', label: 'Messages that it sends', data: '{ message, transport, agent }' },
  { value: 'fetch', label: 'Its web requests', data: '{ url, method, headers, body }' },
];
const pointOf = (point: string) => points.find(({ value }) => value === point);

const starterFor = (point: string, name: string) => `// data is ${pointOf(point)?.data ?? ''}.
// Return nothing to let it pass, { data } to change it,
// or { reject: { code: 403, reason: 'Why not' } } to stop it.
export function ${name}({ data }) {
}
`;

export function FiltersSection({ view, onEdit }: { view: app.AgentView; onEdit: Edit }) {
  const { path, read_only } = view.details;
  const tell = useReport();
  const { data: filters = [], error } = useLive(useCallback(() => ListFilters(path), [path]));
  const { agree, question } = useAgreement('Add anyway');
  async function add(point: string, lambda: string) {
    const outcome = await agree((agreed) => AddFilter(path, point, lambda, agreed));
    if (outcome) tell('Filter added', outcome.report);
    return outcome !== undefined;
  }
  const addWritten = useAction(add, useToast().error);

  /** A file that does not exist is written first. */
  async function choose(point: string, typed: string, name: string) {
    const { path: file, version } = await ReadDocument(path, typed);
    if (version !== '') return add(point, `${file}:${name}`);
    onEdit(file, { starter: starterFor(point, name), onSaved: () => addWritten.run(point, `${file}:${name}`) });
    return true;
  }

  const action = (
    <DialogButton label="Add a filter…" icon={Plus} disabled={read_only}>
      {(close) => <FilterDialog onChoose={choose} onClose={close} />}
    </DialogButton>
  );
  const unused = filters.length === 0;
  const description = unused
    ? 'None. A filter checks messages and requests.'
    : 'Code that messages and web requests pass through, in this order.';
  return (
    <SetupSection title="Filters" description={description} unused={unused} action={action}>
      <ErrorNotice error={error} />
      <LongList items={filters} first={20}>
        {(filter) => <FilterRow path={path} filter={filter} readOnly={read_only} onEdit={() => onEdit(filter.file)} />}
      </LongList>
      {question}
    </SetupSection>
  );
}

function FilterRow({ path, filter, readOnly, onEdit }: { path: string; filter: setup.Filter; readOnly: boolean; onEdit: () => void }) {
  const name = escapeInvisible(filter.lambda);
  return (
    <Row
      icon={Funnel}
      title={pointOf(filter.point)?.label}
      description={<Untrusted text={`${filter.lambda}${filter.problem && ` · ${filter.problem}`}`} />}
    >
      {filter.problem && <Badge tone="danger">Nothing passes</Badge>}
      {filter.file && (
        <Button size="small" aria-label={`Edit ${name}`} onClick={onEdit}>
          Edit…
        </Button>
      )}
      <DialogButton label="Remove…" aria-label={`Remove ${name}`} disabled={readOnly}>
        {(close) => (
          <BuildDialog
            size="small"
            danger
            title="Remove this filter?"
            description="What it stopped will pass. Its file stays."
            submitLabel="Remove"
            change={() => RemoveFilter(path, filter.point, filter.lambda)}
            done="Filter removed"
            onClose={close}
          />
        )}
      </DialogButton>
    </Row>
  );
}

interface FilterDialogProps {
  /** Gives false if the dialog should stay. */
  onChoose: (point: string, file: string, name: string) => Promise<boolean>;
  onClose: () => void;
}

function FilterDialog({ onChoose, onClose }: FilterDialogProps) {
  const [point, setPoint] = useState('inbox');
  const [typed, setTyped] = useState<string>();
  const [name, setName] = useState('main');
  const file = typed ?? `filters/${point}.js`;
  return (
    <FormDialog
      title="Add a filter"
      description="A function that may change what passes through it, or stop it."
      submitLabel="Continue"
      ready={file.trim() !== '' && name.trim() !== ''}
      onSubmit={async () => (await onChoose(point, file, name.trim())) && onClose()}
      onClose={onClose}
    >
      <RadioCards label="What it filters" options={points} value={point} onChange={setPoint} />
      <TextField
        label="File"
        mono
        value={file}
        onChange={setTyped}
        hint="One of the agent’s files. If it has none of that name, you write it next."
      />
      <TextField label="Function" mono value={name} onChange={setName} />
    </FormDialog>
  );
}
