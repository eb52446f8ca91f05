import { UnusedSecrets } from '@wails/go/app/HealthService';
import type { fleet } from '@wails/go/models';
import { ShieldCheck } from 'lucide-react';
import { grouped } from '../../common/format';
import { asSentence } from '../../common/errors';
import { useLive } from '../../common/useLive';
import { Badge, Button, CopyButton, EmptyState, ErrorNotice, Inline, LongList, Path, Row, Section, Untrusted } from '../../components';
import { useWorkspace } from '../../frame/workspace';
import { CopyChecklist } from '../../reports/Outcome';
import { AllSecrets } from './AllSecrets';
import { DismissSecrets, ExposedRow } from './Exposed';
import { LastBackup } from './LastBackup';

export function HealthPage() {
  const unused = useLive(UnusedSecrets);
  return (
    <>
      <ErrorNotice error={unused.error} />
      <LastBackup />
      <Concerns unused={unused.data} />
      <AllSecrets />
    </>
  );
}

function Concerns({ unused }: { unused: fleet.Concern[] | undefined }) {
  const { overview, show, showAgent } = useWorkspace();
  const concerns = [...overview.health, ...(unused ?? [])];
  if (concerns.length === 0) {
    if (!unused) return null;
    return (
      <EmptyState icon={ShieldCheck} title="Nothing needs attention">
        Keyward looks for secrets to change, expiring and unused secrets, readable keys, share passwords left on, duplicates and stray
        copies. To test your phrase, run the drill.
      </EmptyState>
    );
  }
  const listed = new Set(overview.agents.map(({ path }) => path));
  const row = ({ path, name, detail, secret }: fleet.Affected) => (
    <Row
      title={<Untrusted text={secret ?? name} />}
      description={
        <>
          {secret && <Untrusted text={`${name} · `} />}
          {detail ? <Untrusted text={asSentence(detail)} /> : <Path path={path} />}
        </>
      }
    >
      {listed.has(path) ? (
        <Button size="small" onClick={() => (secret ? showAgent(path, 'secrets') : show({ screen: 'agent', path }))}>
          Open
        </Button>
      ) : (
        <CopyButton label="Copy its path" copy={path} />
      )}
    </Row>
  );
  function action(kind: string, files: fleet.Affected[]) {
    if (kind === 'other_daemons') {
      return (
        <Button size="small" onClick={() => show({ screen: 'settings', page: 'daemons' })}>
          See daemons
        </Button>
      );
    }
    return (
      kind === 'exposed' && (
        <Inline>
          <CopyChecklist secrets={files} />
          {files.length > 1 && <DismissSecrets label="Dismiss all…" files={files} />}
        </Inline>
      )
    );
  }
  // LastBackup shows that one.
  return concerns.filter(({ kind }) => kind !== 'backup_due').map(({ kind, title, advice, files }) => (
    <Section
      key={kind}
      title={
        <>
          {title}{' '}
          <Badge tone={kind === 'plain_keys' || kind === 'exposed' ? 'danger' : 'neutral'}>{grouped(files.length)}</Badge>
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
