import { Fragment, type ReactNode } from 'react';
import { CopyButton } from './CopyButton';
import { Row } from './Layout';
import { Untrusted } from './Untrusted';

interface CommandRowProps {
  title: string;
  command: string;
  copyLabel?: string;
  /** What it does. */
  children?: ReactNode;
}

/** A line to paste into a terminal. */
export function CommandRow({ title, command, copyLabel = 'Copy the command', children }: CommandRowProps) {
  const description = (
    <>
      {children}
      <code className="command">
        {command.split(' ').map((word, index) => (
          <Fragment key={index}>
            <Untrusted text={word} />{' '}
          </Fragment>
        ))}
      </code>
    </>
  );
  return (
    <Row title={title} description={description}>
      <CopyButton label={copyLabel} copy={command} />
    </Row>
  );
}
