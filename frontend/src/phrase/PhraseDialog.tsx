import { PhraseQuestions, ConfirmPhrase } from '@wails/go/app/PhraseService';
import { EyeOff, KeyRound, PenLine } from 'lucide-react';
import { useState } from 'react';
import { Card, FormDialog, Row, TextField, useToast } from '../components';
import './Phrase.css';
import { Words } from './Words';

interface Leaving {
  leaveLabel: string;
  onClose: () => void;
}

export function PhraseDialog({
  ownerDid,
  writtenDown,
  onClose,
}: {
  ownerDid: string;
  writtenDown?: boolean;
  onClose: () => void;
}) {
  const leaveLabel = writtenDown ? 'Close' : 'Later';
  const [warned, setWarned] = useState(false);
  const [seen, setSeen] = useState(false);
  const [positions, setPositions] = useState<number[]>();

  if (positions)
    return (
      <Check positions={positions} onBack={() => setPositions(undefined)} leaveLabel={leaveLabel} onClose={onClose} />
    );
  if (!warned) return <Warning onNext={() => setWarned(true)} leaveLabel={leaveLabel} onClose={onClose} />;
  return (
    <FormDialog
      title="Write these words down"
      description="Keep them in order. Next, Keyward asks for three of them."
      submitLabel="I wrote them down"
      cancelLabel={leaveLabel}
      ready={seen}
      onSubmit={async () => setPositions(await PhraseQuestions())}
      onClose={onClose}
    >
      <Words ownerDid={ownerDid} onSeen={() => setSeen(true)} />
    </FormDialog>
  );
}

function Warning({ onNext, leaveLabel, onClose }: Leaving & { onNext: () => void }) {
  return (
    <FormDialog
      title="Write down your recovery phrase"
      description="Your recovery phrase, or seed, is the words from which your identity is made."
      submitLabel="Continue"
      cancelLabel={leaveLabel}
      onSubmit={onNext}
      onClose={onClose}
    >
      <Card>
        <Row
          icon={KeyRound}
          title="It is the only way back"
          description="If you lose this computer and the words, nobody can recover your keys."
        />
        <Row
          icon={EyeOff}
          title="Whoever has it can open your agents"
          description="Make sure that nobody sees your screen, and never send it to anyone."
        />
        <Row
          icon={PenLine}
          title="Paper is best"
          description="Photos and notes get copied to places that you do not control."
        />
      </Card>
    </FormDialog>
  );
}

function Check({ positions, onBack, leaveLabel, onClose }: Leaving & { positions: number[]; onBack: () => void }) {
  const toast = useToast();
  const [answers, setAnswers] = useState<Record<number, string>>({});
  async function confirm() {
    await ConfirmPhrase(answers);
    toast.success('Your phrase is written down');
    onClose();
  }
  return (
    <FormDialog
      title="Check your copy"
      description="Type these words from your paper."
      submitLabel="Finish"
      cancelLabel={leaveLabel}
      ready={positions.every((position) => answers[position]?.trim())}
      onSubmit={confirm}
      onBack={onBack}
      onClose={onClose}
    >
      <div className="word-checks">
        {positions.map((position) => (
          <TextField
            key={position}
            label={`Word ${position}`}
            mono
            value={answers[position] ?? ''}
            onChange={(word) => setAnswers({ ...answers, [position]: word })}
          />
        ))}
      </div>
    </FormDialog>
  );
}
