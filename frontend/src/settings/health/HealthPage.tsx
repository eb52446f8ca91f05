import type { fleet } from '@wails/go/models';
import { ShieldCheck } from 'lucide-react';
import { asSentence } from '../../common/errors';
import { Badge, Button, CopyButton, EmptyState, Inline, LongList, Path, Row, Section, Untrusted } from '../../components';
import { useWorkspace } from '../../frame/workspace';
import { CopyChecklist } from '../../reports/Outcome';
import { DismissSecrets, ExposedRow } from './Exposed';

export function HealthPage() {
  const { overview, show } = useWorkspace();
  if (overview.health.length === 0) {
    return (
      <EmptyState icon={ShieldCheck} title="Nothing needs attention">
        Keyward looks for secrets to change, readable keys, share passwords left on, duplicates and stray backups. To test your phrase, run
        the recovery drill.
      </EmptyState>
    );
  }
  const listed = new Set(overview.agents.map(({ path }) => path));
  const row = ({ path, name, detail }: fleet.Affected) => (
    <Row
      title={<Untrusted text={name} />}
      description={detail ? <Untrusted text={asSentence(detail)} /> : <Path path={path} />}
    >
      {listed.has(path) ? (
        <Button size="small" onClick={() => show({ screen: 'agent', path })}>
          Open
        </Button>
      ) : (
        <CopyButton label="Copy its path" copy={path} />
      )}
    </Row>
  );
  function action(kind: string, files: fleet.Affected[]) {
    if (kind === 'other_daemons') return <Button onClick={() => show({ screen: 'settings', page: 'daemons' })}>See daemons</Button>;
    return (
      kind === 'exposed' && (
        <Inline>
          <CopyChecklist secrets={files} />
          {files.length > 1 && <DismissSecrets label="Dismiss all…" files={files} />}
        </Inline>
      )
    );
  }
  return overview.health.map(({ kind, title, advice, files }) => (
    <Section
      key={kind}
      title={
        <>
          {title} <Badge tone={kind === 'plain_keys' || kind === 'exposed' ? 'danger' : 'neutral'}>{files.length.toLocaleString('en')}</Badge>
        </>
      }
      description={advice}
      action={action(kind, files)}
    >
      {kind === 'exposed' ? (
        <LongList items={files} keyOf={({ path, secret }) => JSON.stringify([path, secret])}>
          {(file) => <ExposedRow file={file} listed={listed.has(file.path)} />}
        </LongList>
      ) : (
        <LongList items={files} first={4}>
          {row}
        </LongList>
      )}
    </Section>
  ));
}
