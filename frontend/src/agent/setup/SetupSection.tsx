import type { ReactNode } from 'react';
import { classes } from '../../common/classes';
import type { AppError } from '../../common/errors';
import { ErrorNotice, Heading } from '../../components';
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
          <Heading>{title}</Heading>
          <p>{description}</p>
        </div>
        {action && <div className="setup-actions">{action}</div>}
      </header>
      {children}
    </section>
  );
}

/** Holds a section's line while it loads, so that what is below does not move under the pointer. */
export function LoadingSection({ title, error }: { title: string; error: AppError | undefined }) {
  return (
    <SetupSection unused title={title} description="">
      <ErrorNotice error={error} />
    </SetupSection>
  );
}
