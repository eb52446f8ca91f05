const forSh = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** A full path as one word: for PowerShell if it is a Windows path, and otherwise for sh. */
export function shellWord(path: string): string {
  if (path.startsWith('/')) return /^[\w./-]+$/.test(path) ? path : forSh(path);
  // PowerShell takes curly quotes for straight ones.
  return /^[\w.:\\-]+$/.test(path) ? path : `'${path.replace(/['‘’‚‛]/g, '$&$&')}'`;
}

/** What was typed, as one program. The terminal's own shell would run the second half of `a && b` outside the sandbox. */
export function oneProgram(typed: string): string {
  return /^[\w./-]+( [\w ./:@,=+-]*)?$/.test(typed) ? typed : `sh -c ${forSh(typed)}`;
}
