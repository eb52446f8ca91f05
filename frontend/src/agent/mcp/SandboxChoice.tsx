import { SandboxProblem } from '@wails/go/app/ServersService';
import type { mcpsetup } from '@wails/go/models';
import { useState } from 'react';
import { useAsync } from '../../common/useAsync';
import { Checkbox, Notice } from '../../components';

/** Ticked at first if `usual`, unless the sandbox does not work here. A program that `had` one keeps it even then. */
export function useSandboxChoice(usual: boolean, had = false) {
  const { data: problem = '' } = useAsync(SandboxProblem);
  const [chosen, choose] = useState<boolean>();
  return { on: chosen ?? (had || (usual && problem === '')), choose, problem };
}

export const onlyWhere = (on: boolean): mcpsetup.Confinement => ({
  sandbox: on ? 'on' : 'off',
  allow: { hosts: [], folders: [], reads: [], exposed: [] },
  ties: [],
  withdraw: false,
  exact: false,
});

export function SandboxChoice({ choice, label }: { choice: ReturnType<typeof useSandboxChoice>; label?: string }) {
  return (
    <>
      <Checkbox
        label={label ?? 'Run it in the sandbox'}
        description={choice.problem || 'A program there gets only the hosts and folders that you allow, and placeholders for its keys.'}
        checked={choice.on}
        disabled={choice.problem !== '' && !choice.on}
        onChange={choice.choose}
      />
      {!choice.on && <Notice tone="warning">In no sandbox, a program can do whatever you can, and reads its keys.</Notice>}
    </>
  );
}
