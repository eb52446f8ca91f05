import type { ComponentType } from 'react';
import { BackupPage } from './backup/BackupPage';
import { ChecklistPage } from './checklist/ChecklistPage';
import { DaemonsPage } from './daemons/DaemonsPage';
import { DrillPage } from './drill/DrillPage';
import { FoldersPage } from './folders/FoldersPage';
import { HealthPage } from './health/HealthPage';
import { IdentityPage } from './identity/IdentityPage';
import { ProvidersPage } from './providers/ProvidersPage';
import { PublishersPage } from './publishers/PublishersPage';

export const settingsPages: { value: string; label: string; Content: ComponentType }[] = [
  { value: 'identity', label: 'Identity', Content: IdentityPage },
  { value: 'folders', label: 'Folders', Content: FoldersPage },
  { value: 'backup', label: 'Backup', Content: BackupPage },
  { value: 'providers', label: 'Providers', Content: ProvidersPage },
  { value: 'daemons', label: 'Daemons', Content: DaemonsPage },
  { value: 'publishers', label: 'Publishers', Content: PublishersPage },
  { value: 'drill', label: 'Drill', Content: DrillPage },
  { value: 'health', label: 'Health', Content: HealthPage },
  { value: 'checklist', label: 'Checklist', Content: ChecklistPage },
];
