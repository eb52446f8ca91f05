import { FindStudio } from '@wails/go/app/FoldersService';
import type { fleet } from '@wails/go/models';
import { count, grouped } from '../common/format';
import { useAsync } from '../common/useAsync';
import { Card, Did, Notice, Row } from '../components';

export function Preview({ preview }: { preview: fleet.ImportPreview }) {
  const { owner_did, replaces, known, opens } = preview;
  const studioOwner = useAsync(FindStudio).data?.owner_did;
  return (
    <>
      <Card>
        <Row
          title="This phrase belongs to"
          description={studioOwner === owner_did && 'The identity that ADF Studio uses'}
        >
          <Did did={owner_did} label="new DID" />
        </Row>
        {replaces && (
          <Row title="It replaces">
            <Did did={replaces} label="current DID" />
          </Row>
        )}
        {known > 0 && <Row title="It opens today">{`${grouped(opens)} of ${count(known, 'agent')}`}</Row>}
      </Card>
      {known > 0 && opens === 0 && (
        <Notice tone="warning" title="It opens none of the agents here">
          If you expected it to, check each word against your paper. A mistyped phrase can still be valid.
        </Notice>
      )}
      {studioOwner && studioOwner !== owner_did && (
        <Notice tone="warning" title="ADF Studio uses another identity">
          The agents that you made there will look like a stranger’s.
        </Notice>
      )}
      {replaces && (
        <p className="muted">
          Your agents will be sealed again, so that this phrase alone recovers them. The current phrase is kept until
          you delete it.
        </p>
      )}
    </>
  );
}
