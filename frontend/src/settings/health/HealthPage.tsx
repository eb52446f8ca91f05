import type { fleet } from '@wails/go/models';
import { ShieldCheck } from 'lucide-react';
import { asSentence } from '../../common/errors';
import { Badge, Button, CopyButton, EmptyState, LongList, Path, Row, Section, Untrusted } from '../../components';
import { useWorkspace } from '../../frame/workspace';

export function HealthPage() {
  const { overview, show } = useWorkspace();
  if (overview.health.length === 0) {
    return (
      <EmptyState icon={ShieldCheck} title="Nothing needs attention">
        Keyward looks for readable keys, share passwords left on, duplicates and stray backups. To test your phrase, run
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
  return overview.health.map(({ kind, title, advice, files }) => (
    <Section
      key={kind}
      title={
        <>
          {title} <Badge tone={kind === 'plain_keys' ? 'danger' : 'neutral'}>{files.length.toLocaleString('en')}</Badge>
        </>
      }
      description={advice}
      action={kind === 'other_daemons' && <Button onClick={() => show({ screen: 'settings', page: 'daemons' })}>See daemons</Button>}
    >
      <LongList items={files} first={4}>
        {row}
      </LongList>
    </Section>
  ));
}
