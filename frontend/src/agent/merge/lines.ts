export interface ShownLine {
  text: string;
  differs: boolean;
}

const context = 2;

function around(own: string[], other: string[]): ShownLine[] {
  const others = new Set(other);
  const lacking = own.map((line) => !others.has(line));
  // Where one text only lacks lines, or has them in another order, the place to look is where the two part.
  const parting = own.findIndex((line, index) => line !== other[index]);
  const marked = (index: number) => (lacking[index] ?? false) || index === (parting < 0 ? own.length - 1 : parting);
  const shown: ShownLine[] = [];
  let skipping = false;
  own.forEach((text, index) => {
    const near = Array.from({ length: 2 * context + 1 }, (_, step) => index + step - context).some(marked);
    if (near) shown.push({ text, differs: lacking[index] ?? false });
    else if (!skipping) shown.push({ text: '…', differs: false });
    skipping = !near;
  });
  return shown;
}

/** The lines of each text that the other lacks, with a few around them. */
export function differingLines(ours: string, theirs: string) {
  const split = (text: string) => text.replace(/\r?\n$/, '').split(/\r?\n/);
  return { ours: around(split(ours), split(theirs)), theirs: around(split(theirs), split(ours)) };
}
