import { AnswerQuestion } from '@wails/go/app/ChatService';
import type { gate } from '@wails/go/models';
import { useEffect, useRef, type MouseEvent } from 'react';
import { timeOfDay } from '../../common/format';
import { useAction } from '../../common/useAction';
import { Button, Heading, Inline, TextBlock, Untrusted, useToast } from '../../components';
import { Diff, DiffInBrief } from '../workspace/Diff';
import { Arguments, ArgumentsInBrief } from './Arguments';

export function Approval({ path, question }: { path: string; question: gate.Question }) {
  const answer = useAction((choice: string) => AnswerQuestion(path, question.id, choice), useToast().error);
  // The second half of a double click could land on the next question.
  const answerWith = (choice: string) => (event: MouseEvent) => event.detail < 2 && answer.run(choice);

  const deny = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    // Someone in a field may be about to type, even if it is empty, and a space would press the button.
    const typing = document.activeElement?.matches('input, textarea, [contenteditable], dialog, dialog *');
    if (!typing) deny.current?.focus({ preventScroll: true });
  }, []);

  const command = question.tool === 'start_mcp_server';
  const sample = question.voice_sample;
  const always = command ? 'Always allow this command' : 'Allow for this conversation';
  return (
    <section className="approval" aria-label="Approval">
      <div className="approval-question" role="alert">
        <Heading>
          {command ? (
            'It asks to start a program'
          ) : sample ? (
            <>
              May you use the voice in <Untrusted text={sample.name} />?
            </>
          ) : (
            <>
              {question.caller === 'model' ? 'It asks to use ' : 'Its code asks to use '}
              <code>
                <Untrusted text={question.tool} />
              </code>
            </>
          )}
        </Heading>
        {question.diff ? <DiffInBrief diff={question.diff} /> : !command && <ArgumentsInBrief text={question.arguments} />}
      </div>
      {command && <TextBlock label="Command" text={question.arguments} />}
      {question.diff ? <Diff diff={question.diff} /> : !command && <Arguments text={question.arguments} />}
      <ul className={question.in_person ? 'small' : 'muted small'}>
        {question.reasons.map((reason, index) => (
          <li key={index}>
            <Untrusted text={reason} />
          </li>
        ))}
        {question.scope && (
          <li>
            Allowing it for this conversation covers only{' '}
            <code>
              <Untrusted text={`${question.tool} ${question.scope}`} />
            </code>
            .
          </li>
        )}
        {sample && question.may_grant && <li>“Always” covers only this very recording and host, until you withdraw it.</li>}
        <li>With no answer by {timeOfDay(question.expires)}, it is denied.</li>
      </ul>
      <Inline>
        <Button ref={deny} size="small" variant="primary" onClick={answerWith('deny')}>
          Deny
        </Button>
        <Button size="small" onClick={answerWith('once')}>
          {sample ? 'I may use it, this once' : 'Allow once'}
        </Button>
        {question.may_grant && (
          <Button size="small" onClick={answerWith('always')}>
            {sample ? 'I may use it, always' : always}
          </Button>
        )}
      </Inline>
    </section>
  );
}
