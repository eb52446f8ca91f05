import type { app } from '@wails/go/models';
import type { ComponentType } from 'react';
import { ActivityTab } from './activity/ActivityTab';
import { ChatTab } from './chat/ChatTab';
import { IdentityTab } from './identity/IdentityTab';
import { InboxTab } from './inbox/InboxTab';
import { PermissionsTab } from './permissions/PermissionsTab';
import { SecretsTab } from './secrets/SecretsTab';
import { SecurityTab } from './security/SecurityTab';
import { SetupTab } from './setup/SetupTab';

interface AgentTab {
  value: string;
  label: string;
  Content: ComponentType<{ view: app.AgentView }>;
  count?: (view: app.AgentView) => number;
  /** The heading that stands in for it while a private agent is locked. */
  whileLocked?: string;
}

export const agentTabs: AgentTab[] = [
  { value: 'identity', label: 'Identity', Content: IdentityTab },
  { value: 'setup', label: 'Setup', Content: SetupTab },
  { value: 'chat', label: 'Chat', Content: ChatTab, whileLocked: 'The conversation is locked' },
  { value: 'inbox', label: 'Inbox', Content: InboxTab, whileLocked: 'Its messages are locked' },
  { value: 'secrets', label: 'Secrets', Content: SecretsTab, count: (view) => view.secrets.length },
  { value: 'permissions', label: 'Permissions', Content: PermissionsTab },
  { value: 'security', label: 'Security', Content: SecurityTab },
  { value: 'activity', label: 'Activity', Content: ActivityTab, whileLocked: 'Its activity is locked' },
];
