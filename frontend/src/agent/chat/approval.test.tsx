import { fireEvent, screen } from '@testing-library/react';
import { AnswerQuestion } from '@wails/go/app/ChatService';
import { expect, test, vi } from 'vitest';
import { renderScreen } from '../../testKit';
import { Approval } from './Approval';

vi.mock('@wails/go/app/ChatService');

const question = { id: 'q', tool: 'fs_write', caller: 'model', arguments: '', reasons: [], may_grant: false, expires: '' };

test('an approval shows all of the arguments, and offers only the answers that the gate takes', () => {
  renderScreen(<Approval path="/a.adf" question={{ ...question, arguments: `${'x'.repeat(50_000)}\u202eend` }} />);
  expect(screen.getByLabelText('Arguments').textContent).toBe(`${'x'.repeat(50_000)}\\u{202E}end`);
  expect(screen.getAllByRole('button').map((button) => button.textContent)).toEqual(['Deny', 'Allow once']);
  expect(document.activeElement?.textContent).toBe('Deny');
});

function shownFor(text: string) {
  renderScreen(<Approval path="/a.adf" question={{ ...question, arguments: text }} />);
  return [...document.querySelectorAll('dt, pre')].map((node) => node.textContent);
}

test('arguments are shown by name, and text cannot pass for another kind of value', () => {
  const text = JSON.stringify({ code: 'one\ntwo\u202e', force: 'false', count: 2, path: 'a ' }, null, 2);
  expect(shownFor(text)).toEqual(['code', 'one\ntwo\\u{202E}', 'force', '"false"', 'count', '2', 'path', '"a "']);
});

test.each(['{"path":"a","path":"b"}', '{"id":12345678901234567891}', '["a"]'])('%s is shown as it came', (text) => {
  expect(shownFor(text)).toEqual([text]);
});

test('the second half of a double click approves nothing', () => {
  renderScreen(<Approval path="/a.adf" question={{ ...question, tool: 'start_mcp_server', may_grant: true }} />);
  fireEvent.click(screen.getByText('Always allow this command'), { detail: 2 });
  expect(AnswerQuestion).not.toHaveBeenCalled();
  fireEvent.click(screen.getByText('Always allow this command'), { detail: 1 });
  expect(AnswerQuestion).toHaveBeenCalledWith('/a.adf', 'q', 'always');
});

test('a question leaves the keyboard in a field, even an empty one', () => {
  renderScreen(<textarea aria-label="Message" />);
  screen.getByLabelText('Message').focus();
  renderScreen(<Approval path="/a.adf" question={question} />);
  expect(document.activeElement).toBe(screen.getByLabelText('Message'));
});

test('a long question says first what it is about, wherever the model put that', () => {
  const text = JSON.stringify({ content: 'line\n'.repeat(999), a: 1, b: 2, c: 3, path: 'notes.md' });
  renderScreen(<Approval path="/a.adf" question={{ ...question, arguments: text }} />);
  const said = [...screen.getByRole('alert').querySelectorAll('h2, p')].map((node) => node.textContent);
  expect(said).toEqual(['It asks to use fs_write', 'path notes.md', 'a 1', 'b 2', '1,004 lines in all, shown whole below.']);
});
