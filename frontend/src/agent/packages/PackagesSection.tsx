import { ChoosePackage, ListPackages } from '@wails/go/app/PackagesService';
import type { app, pack } from '@wails/go/models';
import { Package, Plus } from 'lucide-react';
import { useCallback, useState } from 'react';
import { count, day } from '../../common/format';
import { useAction } from '../../common/useAction';
import { useLive } from '../../common/useLive';
import { Badge, Button, ErrorNotice, LongList, Row, Untrusted, useToast } from '../../components';
import { SetupSection } from '../setup/SetupSection';
import { InstallDialog } from './InstallDialog';
import { RemoveDialog } from './RemoveDialog';

export function PackagesSection({ view: { details } }: { view: app.AgentView }) {
  const { path, read_only } = details;
  const { data: packages, error } = useLive(useCallback(() => ListPackages(path), [path]));
  const [file, setFile] = useState('');
  const [removing, setRemoving] = useState<string>();
  const choose = useAction(async () => setFile(await ChoosePackage()), useToast().error);
  const install = (
    <Button size="small" icon={Plus} disabled={read_only} onClick={() => choose.run()}>
      Install a package…
    </Button>
  );
  const unused = !packages?.length;
  const description = unused
    ? 'None. A .pfp file adds signed skills and code.'
    : 'Signed skills, prompts and code. To update one, install its new file.';
  return (
    <SetupSection title="Packages" description={description} unused={unused} action={install}>
      <ErrorNotice error={error} />
      <LongList items={packages ?? []} first={50} keyOf={(installed) => installed.package}>
        {(installed) => (
          <Row
            icon={Package}
            title={<Untrusted text={`${installed.package} ${installed.version.slice(0, 100)}`} />}
            description={<About installed={installed} />}
          >
            {!installed.damaged && <TrustBadge trust={installed.trust} />}
            <Button
              size="small"
              aria-label={`Remove ${installed.package}`}
              disabled={read_only}
              onClick={() => setRemoving(installed.package)}
            >
              Remove…
            </Button>
          </Row>
        )}
      </LongList>
      {file !== '' && <InstallDialog path={path} file={file} onClose={() => setFile('')} />}
      {removing !== undefined && <RemoveDialog path={path} name={removing} onClose={() => setRemoving(undefined)} />}
    </SetupSection>
  );
}

function About({ installed: { damaged, files, folder, installed_at } }: { installed: pack.Installed }) {
  if (damaged) return 'Its record is damaged. Installing it again mends that.';
  return <Untrusted text={`${count(Object.keys(files).length, 'file')} in ${folder}, since ${day(installed_at)}`} />;
}

function TrustBadge({ trust }: { trust: string }) {
  if (trust === 'pinned') return <Badge tone="success">Pinned key</Badge>;
  return trust === 'other_key' ? <Badge tone="danger">Not the pinned key</Badge> : <Badge>Key not pinned here</Badge>;
}
