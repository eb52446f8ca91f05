import { RecoveryWords, SuggestWords } from '@wails/go/app/RestoreService';
import { useCallback, useRef, type KeyboardEvent } from 'react';
import { count } from '../common/format';
import { useAsync } from '../common/useAsync';
import { Button, TextArea } from '../components';
import { complete, completions, wordCount } from './completion';
import './PhraseField.css';

function useSuggestions(typed: string): string[] {
  const { data = [] } = useAsync(useCallback(() => SuggestWords(typed), [typed]));
  return data;
}

export function PhraseField({ value, onChange }: { value: string; onChange: (value: string) => void }) {
  const ref = useRef<HTMLTextAreaElement>(null);
  const offered = completions(value, useAsync(RecoveryWords).data ?? []);
  // A word that is still being typed is not yet a mistake.
  const near = useSuggestions(offered.length > 0 ? complete(value, '') : value);

  function take(word: string) {
    onChange(complete(value, word));
    ref.current?.focus();
  }

  function handleKey(event: KeyboardEvent) {
    const [first] = offered;
    if (event.key !== 'Tab' || event.shiftKey || first === undefined) return;
    event.preventDefault();
    take(first);
  }

  return (
    <TextArea
      data-secret
      ref={ref}
      label="Recovery phrase"
      mono
      rows={3}
      value={value}
      onChange={onChange}
      onKeyDown={handleKey}
      hint={
        near.length > 0
          ? `A word is not on the list. Did you mean ${near.join(' or ')}?`
          : 'Type or paste the words in any layout, with or without numbers. Tab finishes a word.'
      }
      below={
        <div className="phrase-help">
          {offered.map((word) => (
            <Button key={word} size="small" tabIndex={-1} onClick={() => take(word)}>
              {word}
            </Button>
          ))}
          <span className="muted small">{count(wordCount(value), 'word')}</span>
        </div>
      }
    />
  );
}
