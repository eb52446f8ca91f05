import type { ReactNode } from 'react';
import { classes } from '../../common/classes';
import './Setup.css';

interface SetupSectionProps {
  title: string;
  /** What it is for, in a sentence that fits one line. */
  description: ReactNode;
  /** True while the agent has none of it: the section is then one line. */
  unused?: boolean;
  action?: ReactNode;
  /** Rendered either way, so that an open dialog outlives the first item's arrival. */
  children?: ReactNode;
}

export function SetupSection({ title, description, unused, action, children }: SetupSectionProps) {
  return (
    <section className={classes('section', 'setup-section', unused && 'setup-unused')} aria-label={title}>
      <header>
        <div>
          <h3>{title}</h3>
          <p>{description}</p>
        </div>
        {action && <div className="setup-actions">{action}</div>}
      </header>
      {children}
    </section>
  );
}
