import { CopySecret, DeleteSecret, RevealSecret, SetCodeAccess } from '@wails/go/app/SecretsService';
import type { agent } from '@wails/go/models';
import { Eye, EyeOff, Pencil, Replace, StickyNote, TextCursorInput, Trash2 } from 'lucide-react';
import { memo, useEffect, useState } from 'react';
import { useAction } from '../../common/useAction';
import {
  Badge,
  CopyButton,
  IconButton,
  Menu,
  Row,
  Switch,
  Untrusted,
  escapeInvisible,
  useToast,
  type Tone,
} from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { useChange } from '../useChange';
import { Known, NoteDialog, RenameDialog } from './Notes';
import { ReplaceEverywhereDialog } from './ReplaceEverywhereDialog';
import { SecretDialog } from './SecretDialog';

const revealedForMs = 20_000;

const troubles: Record<string, { label: string; tone: Tone }> = {
  plain: { label: 'Not protected', tone: 'danger' },
  locked: { label: 'Needs its password', tone: 'warning' },
  damaged: { label: 'Damaged', tone: 'danger' },
};

interface SecretRowProps {
  path: string;
  secret: agent.Secret;
  known?: agent.SecretDetails;
}

export const SecretRow = memo(function SecretRow({ path, secret, known }: SecretRowProps) {
  const { name, state } = secret;
  const [value, setValue] = useState<string>();
  const [dialog, setDialog] = useState<'replace' | 'everywhere' | 'rename' | 'note' | 'delete'>();
  const toast = useToast();
  const warn = (warning: string) => warning !== '' && toast.warning('Not recorded', warning);
  const reveal = useAction(async () => {
    const revealed = await RevealSecret(path, name);
    setValue(revealed.value);
    warn(revealed.warning);
  }, toast.error);
  const change = useChange();

  useEffect(() => {
    if (value === undefined) return;
    const timer = setTimeout(() => setValue(undefined), revealedForMs);
    return () => clearTimeout(timer);
  }, [value]);

  const opener = (which: typeof dialog) => () => {
    setValue(undefined);
    setDialog(which);
  };
  const close = () => setDialog(undefined);
  const label = escapeInvisible(name);
  const trouble = troubles[state];
  const hidden = value === undefined;
  return (
    <Row
      title={<Untrusted text={name} />}
      description={
        <>
          <code className={hidden ? undefined : 'secret-value'}>
            {hidden ? '••••••••••••' : <Untrusted text={value} multiline />}
          </code>
          {known && <Known {...known} />}
        </>
      }
    >
      {trouble && <Badge tone={trouble.tone}>{trouble.label}</Badge>}
      {known?.expiry === 'expired' && <Badge tone="danger">Expired</Badge>}
      {known?.expiry === 'soon' && <Badge tone="warning">Expires soon</Badge>}
      {state !== 'locked' && state !== 'damaged' && (
        <>
          <div className="code-access muted small">
            {secret.never_for_code ? 'Never for code' : 'Code can read'}
            {!secret.never_for_code && (
              <Switch
                label={`Let the agent’s code read ${label}`}
                hideLabel
                checked={secret.code_access}
                onChange={(allowed) => change.run(SetCodeAccess, path, name, allowed)}
              />
            )}
          </div>
          <IconButton
            size="small"
            icon={hidden ? Eye : EyeOff}
            label={`${hidden ? 'Reveal' : 'Hide'} ${label}`}
            busy={reveal.busy}
            onClick={() => (hidden ? reveal.run() : setValue(undefined))}
          />
          <CopyButton label={`Copy ${label}`} secret copy={() => CopySecret(path, name).then(warn)} />
        </>
      )}
      {state !== 'locked' && (
        <Menu
          label={`More for ${label}`}
          items={[
            { label: 'Replace…', icon: Pencil, onSelect: opener('replace') },
            { label: 'Replace in every agent…', icon: Replace, onSelect: opener('everywhere') },
            { label: 'Rename…', icon: TextCursorInput, onSelect: opener('rename') },
            { label: 'Note and expiry…', icon: StickyNote, disabled: !known, onSelect: opener('note') },
            { label: 'Delete…', icon: Trash2, danger: true, onSelect: opener('delete') },
          ]}
        />
      )}
      {dialog === 'replace' && <SecretDialog path={path} replacing={name} onClose={close} />}
      {dialog === 'everywhere' && <ReplaceEverywhereDialog path={path} name={name} onClose={close} />}
      {dialog === 'rename' && <RenameDialog path={path} name={name} onClose={close} />}
      {dialog === 'note' && known && <NoteDialog path={path} known={known} onClose={close} />}
      {dialog === 'delete' && (
        <ChangeDialog
          size="small"
          title={<Untrusted text={`Delete ${name}?`} />}
          description="It is erased from this file for good. It goes on working at its provider until you revoke it there."
          submitLabel="Delete"
          danger
          change={() => DeleteSecret(path, name)}
          done="Secret deleted"
          onClose={close}
        />
      )}
    </Row>
  );
});
