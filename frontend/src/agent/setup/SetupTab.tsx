import type { app } from '@wails/go/models';
import { PackagesSection } from '../packages/PackagesSection';

export function SetupTab({ view }: { view: app.AgentView }) {
  return (
    <>
      <PackagesSection view={view} />
    </>
  );
}
