import { useClipboardReports } from './common/useClipboardReports';
import { EmptyState, Logo } from './components';

export function App() {
  useClipboardReports();
  return (
    <EmptyState picture={<Logo size={64} />} title="Keyward">
      Keeps the keys in your agent files safe.
    </EmptyState>
  );
}
