import { Badge, type Tone } from '../../components';

const marks: Record<string, { label: string; tone: Tone; meaning: string }> = {
  while_locked: {
    label: 'Added while locked',
    tone: 'neutral',
    meaning: 'It was stored without the passphrase, as anyone with the file could do.',
  },
  unverified: {
    label: 'Unverified entry',
    tone: 'warning',
    meaning: 'It was put into the file as plain text, by anyone who could write to it. The model does not get it.',
  },
  altered: {
    label: 'Altered',
    tone: 'danger',
    meaning: 'It was changed or moved, and does not decrypt. The model does not get it.',
  },
};

export const sealMeaning = (seal: string | undefined) => marks[seal ?? '']?.meaning;

/** Says that something in a private agent is not as its key left it. Renders nothing for what is. */
export function SealMark({ seal }: { seal: string | undefined }) {
  const mark = marks[seal ?? ''];
  if (!mark) return null;
  return (
    <span className="seal-mark" title={mark.meaning}>
      <Badge tone={mark.tone}>{mark.label}</Badge>
    </span>
  );
}
