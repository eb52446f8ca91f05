import { use, useEffect, useRef, type ReactNode } from 'react';
import type { AppError } from '../common/errors';
import { needsPassphrase, PrivateLock } from '../common/privateLock';
import { Advice } from './Advice';
import { Button } from './Button';
import { toneIcons, type Tone } from './tone';
import { Untrusted } from './Untrusted';
import './Notice.css';

interface NoticeProps {
  tone?: Tone;
  title?: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

export function Notice({ tone = 'info', title, action, children }: NoticeProps) {
  const Icon = toneIcons[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === 'danger' ? 'alert' : 'note'}>
      <Icon size={17} />
      <div className="notice-text">
        {title && <div className="notice-title">{title}</div>}
        {children}
      </div>
      {action}
    </div>
  );
}

/** Renders nothing without an error. A message may quote a file, so it is treated as untrusted. */
export function ErrorNotice({ error, action }: { error: AppError | undefined; action?: ReactNode }) {
  const lock = use(PrivateLock);
  const ref = useRef<HTMLDivElement>(null);
  // At the end of a long dialog it would appear out of sight.
  useEffect(() => {
    ref.current?.scrollIntoView({ block: 'nearest' });
  }, [error?.message]);
  if (!error) return null;
  if (lock && needsPassphrase(error)) {
    const unlock = (
      <Button size="small" onClick={lock.askToUnlock}>
        Unlock…
      </Button>
    );
    return (
      <Notice title="This needs the agent to be unlocked" action={unlock}>
        It is private, and its content is encrypted.
      </Notice>
    );
  }
  // Whoever pressed Stop got what they asked for.
  const tone = error.code === 'stopped' ? 'info' : 'danger';
  return (
    <div ref={ref} className="error-notice">
      <Notice tone={tone} title={<Untrusted text={error.message} />} action={action}>
        <Advice on={error} />
      </Notice>
    </div>
  );
}
