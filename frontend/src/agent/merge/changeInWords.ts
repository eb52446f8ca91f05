import type { copies } from '@wails/go/models';
import { modeName } from '../permissions/modes';

const modeInLine = /(^mode: |, |; )(read_only|default|approve_edits|auto)(?= in | stays$)/g;

/** The backend writes a mode as the command line takes it, and the window has its own names for them. */
export const changeInWords = ({ subject, text }: copies.Difference) =>
  subject === 'mode' ? text.replace(modeInLine, (_, before: string, mode: string) => `${before}“${modeName(mode)}”`) : text;
