import MarkdownIt, { type Token } from 'markdown-it';

export interface Branch {
  token: Token;
  children: Branch[];
}

// This parser's time grows only as the text does, even for one written to stall it.
const parser = new MarkdownIt({ linkify: true, breaks: true });
// Or every notes.md and run.sh would be a link.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

const longest = 200_000;
const mostPieces = 20_000;
const deepest = 40;

/** Undefined for a text that would take the page too long to lay out. */
export function treeOf(text: string): Branch[] | undefined {
  if (text.length > longest) return undefined;
  const tokens = parser.parse(text, {}).flatMap((token) => (token.type === 'inline' ? (token.children ?? []) : [token]));
  if (tokens.length > mostPieces) return undefined;
  const root: Branch[] = [];
  const open = [root];
  for (const token of tokens) {
    if (token.nesting < 0) {
      open.pop();
      continue;
    }
    const branch: Branch = { token, children: [] };
    open.at(-1)?.push(branch);
    if (token.nesting > 0 && open.push(branch.children) > deepest) return undefined;
  }
  return root;
}
