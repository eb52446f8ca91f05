import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { classes } from '../common/classes';
import { Heading } from './Heading';
import './Layout.css';

interface GroupProps {
  /** A step on the spacing scale: 4, 8, 12, 16, 24 or 32 pixels. */
  gap?: 1 | 2 | 3 | 4 | 5 | 6;
  className?: string;
  children: ReactNode;
}

export function Stack({ gap = 4, className, children }: GroupProps) {
  return (
    <div className={classes('stack', className)} style={{ gap: `var(--space-${gap})` }}>
      {children}
    </div>
  );
}

export function Inline({ gap = 2, className, children }: GroupProps) {
  return (
    <div className={classes('inline', className)} style={{ gap: `var(--space-${gap})` }}>
      {children}
    </div>
  );
}

interface SectionProps {
  title: ReactNode;
  description?: ReactNode;
  action?: ReactNode;
  children: ReactNode;
}

export function Section({ title, description, action, children }: SectionProps) {
  return (
    <section className="section">
      <header>
        <div>
          <Heading>{title}</Heading>
          {description && <p>{description}</p>}
        </div>
        {action}
      </header>
      {children}
    </section>
  );
}

/** Holds Rows, or, when `padded`, anything else. */
export function Card({ padded, children }: { padded?: boolean; children: ReactNode }) {
  return <div className={classes('card', padded && 'card-padded')}>{children}</div>;
}

interface RowProps {
  icon?: LucideIcon;
  title: ReactNode;
  description?: ReactNode;
  /** A value or controls, at the right. */
  children?: ReactNode;
}

export function Row({ icon: Icon, title, description, children }: RowProps) {
  return (
    <div className="row">
      {Icon && (
        <span className="row-icon">
          <Icon size={16} />
        </span>
      )}
      <div className="row-text">
        <div className="row-title">{title}</div>
        {description && <div className="muted small">{description}</div>}
      </div>
      {children && <div className="row-end">{children}</div>}
    </div>
  );
}
