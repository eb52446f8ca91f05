import { AgentActivity } from '@wails/go/app/AgentService';
import type { app } from '@wails/go/models';
import { History } from 'lucide-react';
import { useCallback } from 'react';
import { moment } from '../../common/format';
import { useLive } from '../../common/useLive';
import { Badge, EmptyState, ErrorNotice, LongList, Section, Untrusted } from '../../components';
import { SealMark } from '../private/SealMark';

export function ActivityTab({ view }: { view: app.AgentView }) {
  const { path } = view.details;
  const events = useLive(useCallback(() => AgentActivity(path), [path]));
  if (events.data?.length === 0) {
    return (
      <EmptyState icon={History} title="Nothing has happened yet">
        Add or reveal a secret, and it is noted here.
      </EmptyState>
    );
  }
  return (
    <Section title="Activity" description="The agent’s own log, and your uses of its secrets on this computer.">
      <ErrorNotice error={events.error} />
      <LongList items={events.data ?? []} first={50}>
        {({ time, level, message, seal }) => (
          <div className="row event">
            <div className="row-text">
              <Untrusted text={message} />
            </div>
            <SealMark seal={seal} />
            {level === 'error' && <Badge tone="danger">Error</Badge>}
            {level === 'warn' && <Badge tone="warning">Warning</Badge>}
            <time className="muted small" dateTime={time}>
              {moment(time)}
            </time>
          </div>
        )}
      </LongList>
    </Section>
  );
}
