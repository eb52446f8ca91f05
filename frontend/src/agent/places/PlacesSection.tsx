import { ForgetPlace, ListPlaces } from '@wails/go/app/PlacesService';
import type { custody } from '@wails/go/models';
import { Folder, Server } from 'lucide-react';
import { useCallback, useState } from 'react';
import { moment } from '../../common/format';
import { asSentence } from '../../common/errors';
import { useLive } from '../../common/useLive';
import { Badge, Button, ErrorNotice, LongList, Menu, Path, Row, Untrusted } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { SetupSection } from '../setup/SetupSection';
import { isOnAHost, TransferDialog, type Direction } from './TransferDialog';

export function PlacesSection({ path, readOnly, hasHolders }: { path: string; readOnly: boolean; hasHolders: boolean }) {
  const { data: places = [], error } = useLive(useCallback(() => ListPlaces(path), [path]));
  const [transfer, setTransfer] = useState<{ direction: Direction; place?: string }>();
  const [forgetting, setForgetting] = useState<string>();
  const actions = (
    <>
      <Button size="small" onClick={() => setTransfer({ direction: 'Push' })}>
        Push to…
      </Button>
      <Button size="small" disabled={readOnly} onClick={() => setTransfer({ direction: 'Pull' })}>
        Pull from…
      </Button>
    </>
  );
  const unused = places.length === 0;
  const description = unused
    ? 'None. Push it to a server or a folder.'
    : 'Push sends your changes. Pull fetches its mail and memory.';
  return (
    <SetupSection title="Places" description={description} unused={unused} action={actions}>
      <ErrorNotice error={error} />
      <LongList items={places} keyOf={({ place }) => place}>
        {(known) => {
          const { place, behind } = known;
          return (
            <Row icon={isOnAHost(place) ? Server : Folder} title={<Path path={place} />} description={<About place={known} />}>
              <Standing place={known} />
              <Button
                size="small"
                variant={behind ? 'primary' : undefined}
                aria-label={`Push to ${place}`}
                onClick={() => setTransfer({ direction: 'Push', place })}
              >
                Push
              </Button>
              <Button
                size="small"
                aria-label={`Pull from ${place}`}
                disabled={readOnly}
                onClick={() => setTransfer({ direction: 'Pull', place })}
              >
                Pull
              </Button>
              <Menu label={`More for ${place}`} items={[{ label: 'Forget this place…', onSelect: () => setForgetting(place) }]} />
            </Row>
          );
        }}
      </LongList>
      {!hasHolders && places.some(({ place }) => isOnAHost(place)) && (
        <p className="muted small">For a server to run it without your phrase, add the server as a holder, above, and push again.</p>
      )}
      {transfer && <TransferDialog path={path} {...transfer} onClose={() => setTransfer(undefined)} />}
      {forgetting && (
        <ChangeDialog
          danger
          title="Forget this place?"
          description={<Untrusted text={`The copy at ${forgetting} stays, with its secrets. Only this list changes.`} />}
          submitLabel="Forget"
          change={() => ForgetPlace(path, forgetting)}
          done="Place forgotten"
          onClose={() => setForgetting(undefined)}
        />
      )}
    </SetupSection>
  );
}

function Standing({ place: { behind, old_key } }: { place: custody.Place }) {
  if (!behind) return <Badge tone="success">Up to date</Badge>;
  return <Badge tone={old_key ? 'danger' : 'warning'}>Behind</Badge>;
}

function About({ place: { reached_at, old_key, problem } }: { place: custody.Place }) {
  return (
    <>
      Last reached {moment(reached_at)}
      {old_key && <div>It still has the old data key, which opens for whoever you have shut out since.</div>}
      {problem && (
        <div>
          <strong>The last try failed.</strong> <Untrusted text={asSentence(problem)} multiline />
        </div>
      )}
    </>
  );
}
