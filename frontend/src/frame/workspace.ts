import type { app, profile } from '@wails/go/models';
import { createContext, use } from 'react';

/** What stands beside the sidebar. */
export type View = { screen: 'home' } | { screen: 'agent'; path: string } | { screen: 'settings'; page: string };

export interface Arrival {
  path: string;
  /** Claims it even if it could be accepted. */
  claim?: boolean;
  samplePassword?: string;
}

/** The little that all screens share. */
export interface Workspace {
  identity: profile.Summary;
  overview: app.Overview;
  show: (view: View) => void;
  showAgent: (path: string, tab: string) => void;
  review: (arrival: Arrival) => void;
  writeDown: () => void;
  sweep: () => void;
}

export const WorkspaceContext = createContext<Workspace | undefined>(undefined);

export function useWorkspace(): Workspace {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error('useWorkspace needs a Frame');
  return workspace;
}
