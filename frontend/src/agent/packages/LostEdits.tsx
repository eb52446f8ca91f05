import type { ComponentProps } from 'react';
import { Checkbox, Names, Notice, Stack } from '../../components';

/** Asks before edited files are lost. Renders nothing if there are none. */
export function LostEdits({ files, ...agreement }: { files: string[] } & ComponentProps<typeof Checkbox>) {
  if (files.length === 0) return null;
  return (
    <Notice tone="warning" title="Files that were edited or protected would be lost">
      <Stack gap={2}>
        <Names names={files} />
        <Checkbox {...agreement} />
      </Stack>
    </Notice>
  );
}
