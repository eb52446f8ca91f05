import { CheckLaunch } from '@wails/go/app/LaunchService';
import { useState } from 'react';
import { useAsync } from './common/useAsync';
import { useClipboardReports } from './common/useClipboardReports';
import { UserFolder } from './components';
import { Frame } from './frame/Frame';
import { Starting, Trouble } from './launch/Trouble';
import { Welcome } from './launch/Welcome';
import { ReportProvider } from './reports/Reports';

export function App() {
  useClipboardReports();
  const launch = useAsync(CheckLaunch);
  const [justCreated, setJustCreated] = useState(false);

  if (launch.error) return <Trouble error={launch.error} retrying={launch.loading} onRetry={launch.reload} />;
  if (!launch.data) return <Starting />;
  const { identity, studio_found, user_folder } = launch.data;
  return (
    <UserFolder value={user_folder}>
      {identity ? (
        <ReportProvider>
          <Frame identityAtStart={identity} offerBackup={justCreated} />
        </ReportProvider>
      ) : (
        <Welcome
          studioFound={studio_found}
          onReady={(created) => {
            setJustCreated(created);
            launch.reload();
          }}
        />
      )}
    </UserFolder>
  );
}
