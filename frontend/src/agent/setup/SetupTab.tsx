import { BeginEditing } from '@wails/go/app/SetupService';
import type { app } from '@wails/go/models';
import { use, useEffect, useEffectEvent, useRef, useState } from 'react';
import { PrivateLock } from '../../common/privateLock';
import { useAction } from '../../common/useAction';
import { useToast } from '../../components';
import { ServersSection } from '../mcp/ServersSection';
import { PackagesSection } from '../packages/PackagesSection';
import { TimersSection } from '../timers/TimersSection';
import type { Edit, EditorDialog, EditorRequest } from './editor/EditorDialog';
import { instructions } from './editor/kinds';
import { UnsavedNotices } from './editor/Unsaved';
import { inOrder } from './editor/useKeptDraft';
import { FilesSection } from './FilesSection';
import { FiltersSection } from './FiltersSection';
import { InstructionsSection } from './InstructionsSection';
import { NextSteps } from './NextSteps';
import { ToolsSection } from './ToolsSection';

export function SetupTab({ view }: { view: app.AgentView }) {
  const { path, did } = view.details;
  const [editing, setEditing] = useState<{ Editor: typeof EditorDialog; request: EditorRequest }>();
  const locked = use(PrivateLock)?.locked;
  const waiting = useRef<Parameters<Edit>>(undefined);
  const edit = useAction(async (...[file, request]: Parameters<Edit>) => {
    waiting.current = locked ? [file, request] : undefined;
    // The editor is larger than all the rest of the page, so it loads at its first use.
    const [opened, editor] = await Promise.all([inOrder(() => BeginEditing(path, file)), import('./editor/EditorDialog')]);
    setEditing({ Editor: editor.EditorDialog, request: { ...request, opened } });
    waiting.current = undefined;
  }, useToast().error);

  // What needed the passphrase opens once that is given.
  const resume = useEffectEvent(() => waiting.current && edit.run(...waiting.current));
  useEffect(() => {
    if (!locked) resume();
  }, [locked]);

  return (
    <>
      {editing && <editing.Editor view={view} {...editing.request} onClose={() => setEditing(undefined)} />}
      {!editing && <UnsavedNotices did={did} onEdit={edit.run} />}
      <NextSteps view={view} onWrite={() => edit.run(instructions)} />
      <InstructionsSection details={view.details} onEdit={() => edit.run(instructions)} />
      <FilesSection view={view} onEdit={edit.run} />
      <ToolsSection view={view} />
      <ServersSection view={view} />
      <TimersSection view={view} />
      <FiltersSection view={view} onEdit={edit.run} />
      <PackagesSection view={view} />
    </>
  );
}
