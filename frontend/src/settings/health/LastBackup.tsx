import { BackupStatus } from '@wails/go/app/BackupService';
import { useLive } from '../../common/useLive';
import { Button, ErrorNotice, Notice, Untrusted } from '../../components';
import { useWorkspace } from '../../frame/workspace';

export function LastBackup() {
  const { show } = useWorkspace();
  const { data, error } = useLive(BackupStatus);
  if (!data) return <ErrorNotice error={error} />;
  const { trouble, age } = data.status;
  const go = (
    <Button size="small" onClick={() => show({ screen: 'settings', page: 'backup' })}>
      {age ? 'See backups' : 'Make one'}
    </Button>
  );
  return (
    <Notice tone={trouble ? 'warning' : age ? 'success' : 'info'} title={<Untrusted text={trouble || data.summary} />} action={go}>
      {trouble && data.summary}
    </Notice>
  );
}
