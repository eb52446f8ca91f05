import { WaitingAgents } from '@wails/go/app/ChatService';
import { CornerDownRight, FolderOpen, Hand, HeartPulse, Plus, Search, Settings, TriangleAlert } from 'lucide-react';
import { useEffect, useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { count, fileName } from '../common/format';
import { useLive } from '../common/useLive';
import { Badge, escapeInvisible, IconButton, Logo, TextField, Untrusted, VirtualList } from '../components';
import { arrange, byName, placesOfNamesakes, type Line } from './lineage';
import { AgentPicture, StatusLine } from './Status';
import { useWorkspace, type View } from './workspace';

const deepestIndent = 4;

function AgentName({ name, place }: { name: string; place?: string }) {
  // A copy's file starts with the name again, which would push what differs out of sight.
  const shortened = place?.startsWith(name) && place !== `${name}.adf` ? `…${place.slice(name.length)}` : place;
  return (
    <span className="agent-name" title={place && escapeInvisible(`${name}, in ${place}`)}>
      <span className="truncate">
        <Untrusted text={name} />
      </span>{' '}
      {shortened && (
        <span className="truncate agent-name-place">
          <Untrusted text={shortened} />
        </span>
      )}
    </span>
  );
}

function AgentLine({ agent, place, depth }: Line) {
  return (
    <>
      {depth > 0 && (
        <CornerDownRight
          size={14}
          className="agent-branch"
          style={{ marginLeft: (Math.min(depth, deepestIndent) - 1) * 14 }}
        />
      )}
      <AgentPicture did={agent.did} size={28} />
      <div className="agent-line">
        <AgentName name={agent.name} place={place} />
        <StatusLine agent={agent} />
      </div>
    </>
  );
}

interface SidebarProps {
  view: View;
  progress: ReactNode;
  onNew: () => void;
  onOpen: () => void;
  onChat: (path: string) => void;
}

export function Sidebar({ view, progress, onNew, onOpen, onChat }: SidebarProps) {
  const { identity, overview, show, writeDown } = useWorkspace();
  const waiting = useLive(WaitingAgents).data ?? [];
  const [search, setSearch] = useState('');
  const sorted = useMemo(() => byName(overview.agents), [overview.agents]);
  const lines = useMemo(() => arrange(sorted, search), [sorted, search]);
  const shortNameOf = (path: string) =>
    placesOfNamesakes(overview.agents).get(path) ?? overview.agents.find((agent) => agent.path === path)?.name ?? fileName(path);
  const select = ({ agent }: Line) => show({ screen: 'agent', path: agent.path });

  const searchField = useRef<HTMLInputElement>(null);
  useEffect(() => {
    function focusSearch(event: globalThis.KeyboardEvent) {
      if (event.key !== 'f' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      searchField.current?.focus();
      searchField.current?.select();
    }
    window.addEventListener('keydown', focusSearch);
    return () => window.removeEventListener('keydown', focusSearch);
  }, []);

  function handleSearchKey(event: KeyboardEvent) {
    if (event.key === 'Escape') setSearch('');
    if (event.key === 'Enter' && lines[0]) select(lines[0]);
  }

  return (
    <nav className="sidebar" aria-label="Agents and settings">
      <header>
        <Logo size={22} />
        <strong>Keyward</strong>
        <IconButton size="small" icon={FolderOpen} label="Open a file" onClick={onOpen} />
        <IconButton size="small" icon={Plus} label="New agent" onClick={onNew} />
      </header>
      <TextField
        ref={searchField}
        label="Search"
        hideLabel
        icon={Search}
        placeholder={overview.agents.length > 1 ? `Search ${count(overview.agents.length, 'agent')}` : 'Search'}
        value={search}
        onChange={setSearch}
        onKeyDown={handleSearchKey}
      />
      <div className="sidebar-list">
        {lines.length > 0 ? (
          <VirtualList
            label="Agents"
            items={lines}
            rowHeight={48}
            keyOf={({ agent }) => agent.path}
            renderRow={(line) => <AgentLine {...line} />}
            selectedKey={view.screen === 'agent' ? view.path : undefined}
            onSelect={select}
          />
        ) : (
          <p className="muted small">
            {search ? 'No agent has that name. Try a part of it.' : 'Your agents will be listed here.'}
          </p>
        )}
      </div>
      <footer>
        {progress}
        {waiting.map((path) => (
          <button key={path} type="button" className="sidebar-link tone-warning" onClick={() => onChat(path)}>
            <Hand size={16} />
            <span className="truncate">
              Waiting for you: <Untrusted text={shortNameOf(path)} />
            </span>
          </button>
        ))}
        {!identity.backed_up && (
          <button type="button" className="sidebar-link tone-warning" onClick={writeDown}>
            <TriangleAlert size={16} /> Phrase not written down
          </button>
        )}
        {identity.key_store_warning && (
          <button
            type="button"
            className="sidebar-link tone-warning"
            onClick={() => show({ screen: 'settings', page: 'identity' })}
          >
            <TriangleAlert size={16} /> Phrase not encrypted
          </button>
        )}
        {overview.health.length > 0 && (
          <button type="button" className="sidebar-link" onClick={() => show({ screen: 'settings', page: 'health' })}>
            <HeartPulse size={16} /> <span>Needs attention</span> <Badge>{overview.health.length}</Badge>
          </button>
        )}
        <button
          type="button"
          className="sidebar-link"
          aria-current={view.screen === 'settings'}
          onClick={() => show({ screen: 'settings', page: 'identity' })}
        >
          <Settings size={16} /> Settings
        </button>
      </footer>
    </nav>
  );
}
