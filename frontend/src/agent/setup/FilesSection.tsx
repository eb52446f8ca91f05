import { AgentFiles } from '@wails/go/app/SecurityService';
import { AddFiles, ChooseSources, ExportFile } from '@wails/go/app/SetupService';
import type { adf, app } from '@wails/go/models';
import { Download, Pencil, Plus, Search, Shield, Trash2 } from 'lucide-react';
import { useCallback, useState } from 'react';
import { count, fileName } from '../../common/format';
import { searchFor } from '../../common/search';
import { useAction } from '../../common/useAction';
import { useLive } from '../../common/useLive';
import {
  Badge,
  Button,
  ErrorNotice,
  escapeInvisible,
  LongList,
  Menu,
  MessageDialog,
  Names,
  Spinner,
  TextField,
  Untrusted,
  useToast,
} from '../../components';
import { useReport } from '../../reports/Reports';
import { NewFileDialog, ProtectDialog, RemoveFileDialog, RenameDialog } from './FileDialogs';
import { SetupSection } from './SetupSection';
import { useAgreement } from './useAgreement';

const first = 8;
const dialogs = { rename: RenameDialog, protect: ProtectDialog, remove: RemoveFileDialog };

export function FilesSection({ view, onEdit }: { view: app.AgentView; onEdit: (file: string) => void }) {
  const { path, read_only } = view.details;
  const toast = useToast();
  const tell = useReport();
  const { data: files = [], error } = useLive(useCallback(() => AgentFiles(path), [path]));
  const { agree, question } = useAgreement('Add anyway');
  const [query, setQuery] = useState('');
  const [naming, setNaming] = useState(false);
  const [leftOut, setLeftOut] = useState<string[]>([]);
  const [chosen, setChosen] = useState<{ dialog: keyof typeof dialogs; file: adf.FileInfo }>();

  const add = useAction(async (folder: boolean) => {
    const sources = await ChooseSources(folder);
    if (sources.length === 0) return;
    let added: app.Added | undefined;
    const outcome = await agree(async (agreed) => (added = await AddFiles(path, sources, agreed)).outcome);
    if (!outcome || !added) return;
    tell(`Added ${count(added.files, 'file')}`, outcome.report);
    setLeftOut(added.left_out);
  }, toast.error);
  const save = useAction(async (file: string) => {
    const target = await ExportFile(path, file);
    if (target) toast.success(`Saved as ${fileName(target)}`, view.privacy.workspace ? 'That copy is not encrypted.' : '');
  }, toast.error);

  const actions = (
    <>
      {add.busy && <Spinner label="Adding" />}
      <Button size="small" variant="ghost" disabled={read_only} onClick={() => add.run(true)}>
        Add a folder…
      </Button>
      <Button size="small" variant="ghost" disabled={read_only} onClick={() => add.run(false)}>
        Add files…
      </Button>
      <Button size="small" icon={Plus} disabled={read_only} onClick={() => setNaming(true)}>
        New file…
      </Button>
    </>
  );
  const menuOf = (file: adf.FileInfo) => [
    { label: 'Save to disk…', icon: Download, onSelect: () => save.run(file.path) },
    { label: 'Rename…', icon: Pencil, disabled: read_only, onSelect: () => setChosen({ dialog: 'rename', file }) },
    { label: 'Protection…', icon: Shield, disabled: read_only, onSelect: () => setChosen({ dialog: 'protect', file }) },
    { label: 'Remove…', icon: Trash2, danger: true, disabled: read_only, onSelect: () => setChosen({ dialog: 'remove', file }) },
  ];
  const matches = searchFor(query);
  const matching = files.filter((file) => matches(file.path));
  const Chosen = chosen && dialogs[chosen.dialog];
  const unused = files.length === 0;
  return (
    <SetupSection title="Files" description={unused ? 'None.' : 'Its memory, notes and code.'} unused={unused} action={actions}>
      <ErrorNotice error={error} />
      {(files.length > first || query !== '') && (
        <TextField label="Find a file" hideLabel placeholder="Find a file" icon={Search} value={query} onChange={setQuery} />
      )}
      <LongList items={matching} first={first} keyOf={(file) => file.path}>
        {(file) => (
          <div className="row setup-file">
            <button
              type="button"
              className="link truncate"
              aria-label={`Edit ${escapeInvisible(file.path)}`}
              onClick={() => onEdit(file.path)}
            >
              <Untrusted text={file.path} />
            </button>
            {file.authorized && <Badge tone="warning">Authorized</Badge>}
            {file.protection === 'read_only' && <Badge>Read-only</Badge>}
            <span className="muted small">{sizeOf(file.size)}</span>
            <Menu label={`More for ${escapeInvisible(file.path)}`} items={menuOf(file)} />
          </div>
        )}
      </LongList>
      {!unused && matching.length === 0 && <p className="muted">No file has that in its name.</p>}
      {naming && <NewFileDialog path={path} onNamed={onEdit} onClose={() => setNaming(false)} />}
      {Chosen && <Chosen path={path} file={chosen.file} onClose={() => setChosen(undefined)} />}
      {leftOut.length > 0 && (
        <MessageDialog
          title="These were left out"
          description="A folder brings no hidden files, keys, agents, links or node_modules. To add one anyway, choose it as a file."
          onClose={() => setLeftOut([])}
        >
          <Names names={leftOut.map(fileName)} />
        </MessageDialog>
      )}
      {question}
    </SetupSection>
  );
}

function sizeOf(bytes: number): string {
  if (bytes >= 1 << 20) return `${(bytes / (1 << 20)).toFixed(1)} MiB`;
  return bytes >= 1 << 10 ? `${Math.round(bytes / (1 << 10))} KiB` : `${bytes} B`;
}
