import type { ReactNode } from 'react';
import './Screen.css';

interface ScreenProps {
  picture?: ReactNode;
  title: ReactNode;
  subtitle?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** What stands beside the sidebar: a heading, and below it tabs or a message. */
export function Screen({ picture, title, subtitle, actions, children }: ScreenProps) {
  return (
    <div className="screen">
      <header className="screen-header">
        {picture}
        <div className="screen-title">
          <h1 className="truncate">{title}</h1>
          {subtitle && <div className="muted small">{subtitle}</div>}
        </div>
        {actions}
      </header>
      {children}
    </div>
  );
}
