import { SetModel } from '@wails/go/app/PermissionsService';
import type { runner } from '@wails/go/models';
import { asSentence } from '../../common/errors';
import { Advice, DialogButton, Notice, Untrusted } from '../../components';
import { ChangeDialog } from '../ChangeDialog';
import { useModelChoice } from './useModelChoice';

interface ModelProps {
  path: string;
  overview: runner.Overview;
}

/** Says why the agent cannot run, if it cannot. */
export function ModelProblem({ path, overview }: ModelProps) {
  if (!overview.problem) return null;
  const choose = (
    <DialogButton label="Choose a model…">
      {(close) => <ModelDialog path={path} overview={overview} onClose={close} />}
    </DialogButton>
  );
  return (
    <Notice tone="warning" title={<Untrusted text={asSentence(overview.problem)} />} action={choose}>
      <Advice on={overview} />
    </Notice>
  );
}

export function ModelDialog({ path, overview, onClose }: ModelProps & { onClose: () => void }) {
  const choice = useModelChoice(path, overview.own_providers, overview);
  return (
    <ChangeDialog
      title="Choose a model"
      description="The provider gets the conversation, and whatever the agent reads."
      submitLabel="Save"
      ready={choice.ready}
      change={() => SetModel(path, choice.provider, choice.model)}
      done="Model chosen"
      onClose={onClose}
    >
      {choice.fields}
    </ChangeDialog>
  );
}
