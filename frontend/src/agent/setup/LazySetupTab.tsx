import type { app } from '@wails/go/models';
import { useAsync } from '../../common/useAsync';
import { ErrorNotice } from '../../components';

const load = () => import('./SetupTab');

/** Keeps the tab's code out of the first paint. Suspense would hold the tab back for longer than the loading takes. */
export function LazySetupTab({ view }: { view: app.AgentView }) {
  const { data, error } = useAsync(load);
  return data ? <data.SetupTab view={view} /> : <ErrorNotice error={error} />;
}
