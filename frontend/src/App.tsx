import { CheckLaunch } from '@wails/go/app/LaunchService';
import { useState } from 'react';
import { useAsync } from './common/useAsync';
import { useClipboardReports } from './common/useClipboardReports';
import { useEvent } from './common/useEvent';
import { useShield } from './common/useShield';
import { UserFolder } from './components';
import { Frame } from './frame/Frame';
import { Starting, Trouble } from './launch/Trouble';
import { Unlock } from './launch/Unlock';
import { Welcome } from './launch/Welcome';
import { ReportProvider } from './reports/Reports';

export function App() {
  useClipboardReports();
  useShield();
  const launch = useAsync(CheckLaunch);
  const [justCreated, setJustCreated] = useState(false);

  // The command line may put the keys under a master password while the window is open.
  useEvent('changed', () => {
    if (!launch.data?.identity || launch.data.needs_password) return;
    CheckLaunch().then(
      ({ needs_password }) => needs_password && launch.reload(),
      () => undefined, // the screen that needs a key shows the failure
    );
  });

  if (launch.error) return <Trouble error={launch.error} retrying={launch.loading} onRetry={launch.reload} />;
  if (!launch.data) return <Starting />;
  if (launch.data.needs_password) return <Unlock onUnlocked={launch.reload} />;
  const { identity, studio_found, user_folder } = launch.data;
  return (
    <UserFolder value={user_folder}>
      {identity ? (
        <ReportProvider>
          <Frame identityAtStart={identity} offerPhrase={justCreated} />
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
