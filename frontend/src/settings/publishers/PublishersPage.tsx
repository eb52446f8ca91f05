import { ListPins } from '@wails/go/app/PackagesService';
import { Pin } from 'lucide-react';
import { day } from '../../common/format';
import { useLive } from '../../common/useLive';
import { Card, CopyButton, EmptyState, ErrorNotice, LongList, Row, Section, Untrusted } from '../../components';

export function PublishersPage() {
  const { data: pins, error } = useLive(ListPins);
  return (
    <Section
      title="Pinned publishers"
      description={
        'The key that signed each package when you first installed it. ' +
        'A version under another key needs your confirmation, even after the package was removed.'
      }
    >
      <ErrorNotice error={error} />
      <LongList items={pins ?? []} first={50} keyOf={(pin) => pin.package}>
        {({ package: name, key, developer, version, pinned_at }) => (
          <Row
            icon={Pin}
            title={<Untrusted text={name} />}
            description={
              <>
                <code className="publisher-key">{key}</code>
                <p>
                  {developer && <Untrusted text={`Calls itself “${developer}”. `} />}
                  Pinned on {day(pinned_at)}; last installed <Untrusted text={version} />.
                </p>
              </>
            }
          >
            <CopyButton label={`Copy the key of ${name}`} copy={key} />
          </Row>
        )}
      </LongList>
      {pins?.length === 0 && (
        <Card>
          <EmptyState icon={Pin} title="No publisher is pinned">
            Install a package in an agent’s Setup tab, and its signer’s key is kept here.
          </EmptyState>
        </Card>
      )}
    </Section>
  );
}
