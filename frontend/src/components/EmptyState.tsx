import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import './EmptyState.css';

interface EmptyStateProps {
  icon?: LucideIcon;
  /** In place of an icon. */
  picture?: ReactNode;
  title: string;
  /** Set where no heading stands above it. */
  titlesScreen?: boolean;
  actions?: ReactNode;
  /** What to do next. */
  children: ReactNode;
}

export function EmptyState({ icon: Icon, picture, title, titlesScreen, actions, children }: EmptyStateProps) {
  const Title = titlesScreen ? 'h1' : 'h2';
  return (
    <div className="empty-state">
      {picture}
      {Icon && (
        <span className="empty-state-icon">
          <Icon size={24} strokeWidth={1.8} />
        </span>
      )}
      <Title>{title}</Title>
      <p>{children}</p>
      {actions && <div className="empty-state-actions">{actions}</div>}
    </div>
  );
}
