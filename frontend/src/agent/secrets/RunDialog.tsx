import { useState } from 'react';
import { oneProgram, shellWord } from '../../common/shellWord';
import { Card, CommandRow, MessageDialog, TextField } from '../../components';
import { SandboxProblem } from '../workspace/WorkspaceDialog';

const example = 'npm test';

export function RunLink({ path }: { path: string }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <br />
      <button type="button" className="link" onClick={() => setOpen(true)}>
        Run a program with them…
      </button>
      {open && <RunDialog path={path} onClose={() => setOpen(false)} />}
    </>
  );
}

/** Programs are started from a terminal, so this only writes the line for it. */
function RunDialog({ path, onClose }: { path: string; onClose: () => void }) {
  const [program, setProgram] = useState('');
  const typed = program.trim() || example;
  const run = path.startsWith('/') ? oneProgram(typed) : typed; // Windows has neither sh nor the sandbox
  const command = (...flags: string[]) => ['keyward exec', shellWord(path), '--all', ...flags, '--', run].join(' ');
  return (
    <MessageDialog
      size="large"
      title="Run a program with these secrets"
      description="Paste one of these lines into a terminal, in your project’s folder."
      onClose={onClose}
    >
      <TextField label="Your command" mono autoFocus placeholder={example} value={program} onChange={setProgram} />
      <Card>
        <CommandRow title="A program that you trust" command={command()}>
          It gets each secret as a variable, as it did from a .env file.
        </CommandRow>
        <CommandRow title="Any other, in the sandbox" command={command('--sandbox .')} copyLabel="Copy the sandboxed command">
          It sees only that folder, and gets placeholders. The real key goes only to the host that it is tied to. For a value that it must
          read itself, add <code>--expose NAME</code>.
        </CommandRow>
      </Card>
      <SandboxProblem title="The sandbox does not work here" />
    </MessageDialog>
  );
}
