/** A full path as one word: for PowerShell if it is a Windows path, and otherwise for sh. */
export function shellWord(path: string): string {
  if (path.startsWith('/')) return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`;
  // PowerShell takes curly quotes for straight ones.
  return /^[\w.:\\-]+$/.test(path) ? path : `'${path.replace(/['‘’‚‛]/g, '$&$&')}'`;
}
