import { InstallPackage, PreviewPackage, ReadPackageEntry } from '@wails/go/app/PackagesService';
import type { pack } from '@wails/go/models';
import { useCallback } from 'react';
import { useAsync } from '../../common/useAsync';
import { Card, Checkbox, ErrorNotice, Names, Notice, Section, Spinner, Stack, Untrusted } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { ChangeList } from './ChangeList';
import { editedAmong, useConsent } from './consent';
import { LostEdits } from './LostEdits';

export function InstallDialog({ path, file, onClose }: { path: string; file: string; onClose: () => void }) {
  const { data: preview, error, reload } = useAsync(useCallback(() => PreviewPackage(path, file), [path, file]));
  const { consent, tick } = useConsent(preview?.token);
  const digest = preview?.digest ?? '';
  const readEntry = useCallback((entry: string) => ReadPackageEntry(file, digest, entry), [file, digest]);
  const edited = editedAmong(preview?.changes ?? []);
  const ready =
    preview !== undefined &&
    (preview.trust !== 'other_key' || consent.new_signer) &&
    (preview.downgrade_from === '' || consent.downgrade) &&
    (edited.length === 0 || consent.overwrite_edits);

  async function install() {
    try {
      return await InstallPackage(path, file, consent);
    } catch (thrown) {
      reload(); // the usual reason is that the preview is out of date
      throw thrown;
    }
  }

  return (
    <ChangeDialog
      size="large"
      title={preview ? <Untrusted text={`Install ${preview.package} ${preview.version}?`} /> : 'Install a package'}
      description={preview?.installed_version && <Untrusted text={`The agent has version ${preview.installed_version}.`} />}
      submitLabel="Install"
      ready={ready}
      change={install}
      done="Package installed"
      onClose={onClose}
    >
      {!preview && !error && <Spinner label="Checking the signature" />}
      <ErrorNotice error={error} />
      {preview && (
        <>
          <Signer preview={preview} />
          {preview.trust === 'other_key' && (
            <Notice tone="danger" title="This is not the key that signed it before">
              <Stack gap={2}>
                <p>
                  It may be a forgery. The pinned key is <code className="publisher-key">{preview.pinned_key}</code>
                </p>
                <Checkbox label="The publisher confirmed the new key: pin it instead" {...tick('new_signer')} />
              </Stack>
            </Notice>
          )}
          {preview.downgrade_from !== '' && (
            <Notice tone="warning" title={<Untrusted text={`This is not known to be newer than ${preview.downgrade_from}`} />}>
              <Stack gap={2}>
                <p>That version was installed before. An older one may bring back a flaw.</p>
                <Checkbox label="Install this version anyway" {...tick('downgrade')} />
              </Stack>
            </Notice>
          )}
          <LostEdits files={edited} label="Overwrite these files" {...tick('overwrite_edits')} />
          <Section title="Files" description="None is authorized, so their code cannot use restricted tools without asking.">
            <ChangeList name={preview.package} changes={preview.changes} readEntry={readEntry} />
          </Section>
          <LeftOut preview={preview} />
        </>
      )}
    </ChangeDialog>
  );
}

const pinning: Record<string, string> = {
  pinned: 'It is the key that you pinned for this package.',
  unpinned: 'New to you. Compare it with the key that the publisher gives. Installing pins it: you are warned if an update has another.',
};

function Signer({ preview: { key, developer, description, trust } }: { preview: pack.Preview }) {
  return (
    <Card padded>
      <dl className="facts">
        <dt>Signed by</dt>
        <dd>
          <code className="publisher-key">{key}</code>
          <p className="muted small">{pinning[trust]}</p>
        </dd>
        {developer && (
          <>
            <dt>Calls itself</dt>
            <dd>
              “<Untrusted text={developer.slice(0, 200)} />” <span className="muted small">(anyone can use any name)</span>
            </dd>
          </>
        )}
        {description && (
          <>
            <dt>Says it is</dt>
            <dd>
              <Untrusted text={description.slice(0, 300)} />
            </dd>
          </>
        )}
      </dl>
    </Card>
  );
}

function LeftOut({ preview: { objects, entries, dependencies } }: { preview: pack.Preview }) {
  const unusable = objects.filter((object) => object.unusable !== '');
  const unused = entries.filter(({ used }) => !used).map(({ path }) => path);
  return (
    <>
      {unusable.length + unused.length > 0 && (
        <Section title="Left out" description="Keyward cannot use these parts of the package.">
          {unusable.map(({ id, unusable: why }, index) => (
            <p key={index} className="small">
              <Untrusted text={`${id}: ${why}`} />
            </p>
          ))}
          <Names names={unused} />
        </Section>
      )}
      {dependencies.length > 0 && (
        <Section title="It asks for other packages" description="Keyward does not fetch them.">
          <Names names={dependencies} />
        </Section>
      )}
    </>
  );
}
