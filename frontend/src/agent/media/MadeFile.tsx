import { ShowFile } from '@wails/go/app/MediaService';
import { ExportFile } from '@wails/go/app/SetupService';
import { useCallback, useEffect, useRef, useState } from 'react';
import { asSentence } from '../../common/errors';
import { fileName } from '../../common/format';
import { useAction } from '../../common/useAction';
import { useAsync } from '../../common/useAsync';
import { Button, escapeInvisible, Untrusted, useToast } from '../../components';
import { ResultImage } from '../chat/ResultImage';
import './Media.css';
import { Player } from './Player';

/** One of the agent's files in the chat. It is read once it comes into sight, since a conversation may hold many. */
export function MadeFile({ path, file }: { path: string; file: string }) {
  const frame = useRef<HTMLElement>(null);
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && setSeen(true));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  const { data: shown, error } = useAsync(useCallback(async () => (seen ? ShowFile(path, file) : null), [seen, path, file]));

  const toast = useToast();
  const save = useAction(async () => {
    const target = await ExportFile(path, file);
    if (target) toast.success(`Saved as ${fileName(target)}`, 'That copy is not encrypted.');
  }, toast.error);

  return (
    <figure ref={frame} className="made-file">
      {shown?.kind === 'picture' && <ResultImage source={`data:${shown.type};base64,${shown.content}`} alt="The picture that it made" />}
      {shown?.kind === 'sound' && <Player type={shown.type} base64={shown.content} />}
      {shown?.kind === 'text' && (
        <blockquote tabIndex={0}>
          <Untrusted text={shown.content} multiline />
        </blockquote>
      )}
      {shown?.kind === '' && <p className="muted small">Keyward does not show this kind of file.</p>}
      <figcaption className="muted small">
        <Untrusted text={error ? asSentence(error.message) : file} />
        {!error && (
          <Button size="small" variant="ghost" aria-label={escapeInvisible(`Save ${file}…`)} onClick={() => save.run()}>
            Save…
          </Button>
        )}
      </figcaption>
    </figure>
  );
}
