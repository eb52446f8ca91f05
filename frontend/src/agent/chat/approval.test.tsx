import { fireEvent, screen } from '@testing-library/react';
import { AnswerQuestion } from '@wails/go/app/App';
import { expect, test, vi } from 'vitest';
import { renderScreen } from '../../testKit';
import { Approval } from './Approval';

vi.mock('@wails/go/app/App');

const question = { id: 'q', tool: 'fs_write', caller: 'model', arguments: '', reasons: [], may_grant: false, expires: '' };

test('an approval shows all of the arguments, and offers only the answers that the gate takes', () => {
  renderScreen(<Approval path="/a.adf" question={{ ...question, arguments: `${'x'.repeat(50_000)}\u202eend` }} />);
  expect(screen.getByLabelText('Arguments').textContent).toBe(`${'x'.repeat(50_000)}\\u{202E}end`);
  expect(screen.getAllByRole('button').map((button) => button.textContent)).toEqual(['Deny', 'Allow once']);
  expect(document.activeElement?.textContent).toBe('Deny');
});

test('the second half of a double click approves nothing', () => {
  renderScreen(<Approval path="/a.adf" question={{ ...question, tool: 'start_mcp_server', may_grant: true }} />);
  fireEvent.click(screen.getByText('Always allow this command'), { detail: 2 });
  expect(AnswerQuestion).not.toHaveBeenCalled();
  fireEvent.click(screen.getByText('Always allow this command'), { detail: 1 });
  expect(AnswerQuestion).toHaveBeenCalledWith('/a.adf', 'q', 'always');
});
