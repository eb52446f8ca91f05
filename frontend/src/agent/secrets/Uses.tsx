import { SecretUses } from '@wails/go/app/SecretsService';
import type { profile } from '@wails/go/models';
import { useCallback, useMemo } from 'react';
import { grouped, moment } from '../../common/format';
import { useLive } from '../../common/useLive';
import { Badge, ErrorNotice, LongList, Row, Section, Untrusted } from '../../components';

const wording: Record<string, (destination: string) => string> = {
  reveal: () => 'Shown to you, or copied',
  exec: (program) => `Given to the program ${program}`,
  share: (file) => `Sealed into ${file}`,
  provider: (origin) => `Sent to its model at ${origin}`,
  fetch: (origin) => `Sent to ${origin}`,
  mcp: (server) => `Given to the MCP server ${server}`,
  code: () => 'Read by its code',
  gateway: () => 'Read by this computer’s gateway',
  export: (place) => `Exported in the clear to ${place}`,
  proxy: (origin) => `Added to a program’s request to ${origin}`,
  voice: (party) => `Used for a voice session, with ${party}`,
};

interface Repeated extends profile.SecretUse {
  times: number;
}

/** A conversation sends its key at every step, so uses of one kind become one row, at the place of the newest. */
function gathered(newestFirst: profile.SecretUse[]): Repeated[] {
  const rows = new Map<string, Repeated>();
  for (const use of newestFirst) {
    const kind = JSON.stringify([use.name, use.purpose, use.destination]);
    const row = rows.get(kind) ?? { ...use, times: 0 };
    rows.set(kind, { ...row, times: row.times + (use.times ?? 1) });
  }
  return [...rows.values()];
}

export function Uses({ path, wanted }: { path: string; wanted: (name: string) => boolean }) {
  const { data, error } = useLive(useCallback(() => SecretUses(path), [path]));
  const rows = useMemo(() => gathered(data ?? []), [data]).filter(({ name }) => wanted(name));
  if (rows.length === 0 && !error) return null;
  return (
    <Section title="Uses" description="Where these secrets have gone from this computer, and when that last happened.">
      <ErrorNotice error={error} />
      <LongList items={rows}>
        {({ name, purpose, destination, time, times }) => (
          <Row
            title={<Untrusted text={name} />}
            description={<Untrusted text={wording[purpose]?.(destination) ?? `Sent to ${destination}`} />}
          >
            {times > 1 && <Badge>{`${grouped(times)} times`}</Badge>}
            <time className="muted small" dateTime={time}>
              {moment(time)}
            </time>
          </Row>
        )}
      </LongList>
    </Section>
  );
}
