import { Allow, DismissRefusal, Refusals } from '@wails/go/app/PermissionsService';
import type { agent } from '@wails/go/models';
import { Ban, X } from 'lucide-react';
import { useCallback, useEffect, useRef, useState } from 'react';
import { moment } from '../../common/format';
import { useLive } from '../../common/useLive';
import { Button, ErrorNotice, IconButton, LongList, Row, Section, Untrusted } from '../../components';
import { useChange } from '../useChange';
import { HostDialog } from './HostDialog';

export function RefusedHosts({ path, secrets }: { path: string; secrets: agent.Secret[] }) {
  const { data, error, reload } = useLive(useCallback(() => Refusals(path), [path]));
  const [tying, setTying] = useState<string>();
  const change = useChange();
  const list = useRef<HTMLDivElement>(null);
  // Another process records them, and leaves the agent's file as it is.
  // A new one must not slip under a pointer that is about to allow another.
  useEffect(() => {
    const timer = setInterval(() => {
      if (!document.hidden && !list.current?.matches(':hover')) reload();
    }, 2000);
    return () => clearInterval(timer);
  }, [reload]);
  return (
    <>
      {(error ?? data?.[0]) && (
        <Section
          title="Refused hosts"
          description="Programs run with this agent tried to reach these. One that you allow gets no secret, and can be reached at once."
        >
          <ErrorNotice error={error} />
          <div ref={list}>
            <LongList items={data ?? []} first={5} keyOf={({ origin }) => origin}>
              {({ origin, program, time }) => (
                <Row icon={Ban} title={<Untrusted text={origin} />} description={<Untrusted text={`${program}, ${moment(time)}`} />}>
                  <Button
                    size="small"
                    aria-label={`Allow ${origin}`}
                    onClick={() => change.run(Allow, path, { kind: 'connection', value: origin, secret: '' })}
                  >
                    Allow
                  </Button>
                  <Button
                    size="small"
                    aria-label={`Tie a secret to ${origin}`}
                    disabled={secrets.length === 0}
                    onClick={() => setTying(origin)}
                  >
                    Tie a secret…
                  </Button>
                  <IconButton icon={X} label={`Dismiss ${origin}`} onClick={() => change.run(DismissRefusal, path, origin)} />
                </Row>
              )}
            </LongList>
          </div>
        </Section>
      )}
      {tying && <HostDialog path={path} secrets={secrets} origin={tying} onClose={() => setTying(undefined)} />}
    </>
  );
}
