import { Screen, Stack, Tabs } from '../components';
import { useWorkspace } from '../frame/workspace';
import { settingsPages } from './pages';

export function SettingsScreen({ page }: { page: string }) {
  const { show } = useWorkspace();
  const Content = settingsPages.find(({ value }) => value === page)?.Content;
  return (
    <Screen title="Settings">
      <Tabs
        label="Settings"
        tabs={settingsPages}
        value={page}
        onChange={(value) => show({ screen: 'settings', page: value })}
      >
        <Stack gap={5}>{Content && <Content />}</Stack>
      </Tabs>
    </Screen>
  );
}
