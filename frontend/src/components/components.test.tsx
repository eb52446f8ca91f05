import { fireEvent, render, screen } from '@testing-library/react';
import user from '@testing-library/user-event';
import { useState } from 'react';
import { expect, test, vi } from 'vitest';
import { Dialog, FormDialog, Menu, PasswordField, Tabs, Untrusted, VirtualList } from '.';

const focusedText = () => document.activeElement?.textContent;

test.each([
  ['photo\u202egpj.exe', false, 'photo\\u{202E}gpj.exe'],
  ['a\u200bb\u001b[2J\n', false, 'a\\u{200B}b\\u{001B}[2J\\u{000A}'],
  ['one\r\n\ttwo\u{e0041}', true, 'one\n\ttwo\\u{E0041}'],
  ['a\u200db 👍\u200d x\u200c', false, 'a\\u{200D}b 👍\\u{200D} x\\u{200C}'],
  ['نامه\u200c\u200cها نامه\u200c', false, 'نامه\\u{200C}\\u{200C}ها نامه\\u{200C}'],
  ['<b>José 代理</b>', false, '<b>José 代理</b>'],
])('untrusted text hides nothing: %j', (text, multiline, shown) => {
  expect(render(<Untrusted text={text} multiline={multiline} />).container.textContent).toBe(shown);
});

test.each(['👩🏽\u200d💻', '👨\u200d👩\u200d👧', '🏳️\u200d🌈', 'می\u200cخواهم '.repeat(300), 'क्\u200dष', 'അവന്\u200d'])(
  'a joiner that is part of the writing stays: %#',
  (text) => expect(render(<Untrusted text={text} />).container.textContent).toBe(text),
);

test('a flood of controls is escaped without an element for each', () => {
  const { container } = render(<Untrusted text={'\u202e'.repeat(5000)} />);
  expect(container.textContent).toBe('\\u{202E}'.repeat(5000));
  expect(container.querySelectorAll('mark')).toHaveLength(0);
});

test('a password is kept exactly as typed, and hidden until asked for', async () => {
  function Form() {
    const [value, setValue] = useState('');
    return <PasswordField label="Password" value={value} onChange={setValue} />;
  }
  render(<Form />);
  const input = screen.getByLabelText<HTMLInputElement>('Password');
  await user.type(input, ' two words ');
  expect([input.value, input.type, input.getAttribute('spellcheck')]).toEqual([' two words ', 'password', 'false']);
  await user.click(screen.getByLabelText('Show password'));
  expect(input.type).toBe('text');
});

test('a dangerous confirmation starts on Cancel, keeps the focus, and stays open on failure', async () => {
  const onClose = vi.fn();
  const refuse = () =>
    Promise.reject(new Error('{"kind":"failed","code":"in_use","message":"the file is in use","hint":""}'));
  render(
    <FormDialog danger title="Delete?" submitLabel="Delete" onSubmit={refuse} onClose={onClose}>
      It cannot be undone.
    </FormDialog>,
  );
  expect(focusedText()).toBe('Cancel');
  await user.tab({ shift: true });
  expect(focusedText()).toBe('Delete');
  await user.keyboard('{Enter}');
  expect((await screen.findByRole('alert')).textContent).toBe('The file is in use.');
  expect(onClose).not.toHaveBeenCalled();
  await user.keyboard('{Escape}');
  expect(onClose).toHaveBeenCalledOnce();
});

test('Escape closes neither a busy dialog nor the one behind it', async () => {
  const onClose = vi.fn();
  render(
    <Dialog title="Outer" onClose={onClose}>
      <Dialog title="Inner" busy onClose={onClose} />
    </Dialog>,
  );
  screen.getByRole('dialog', { name: 'Inner' }).focus();
  await user.keyboard('{Escape}');
  expect(onClose).not.toHaveBeenCalled();
});

test('arrow keys move through tabs and wrap', async () => {
  const onChange = vi.fn();
  const tabs = ['a', 'b', 'c'].map((value) => ({ value, label: value }));
  render(
    <Tabs label="Agent" tabs={tabs} value="a" onChange={onChange}>
      content
    </Tabs>,
  );
  await user.keyboard('{Tab}{ArrowLeft}');
  expect(onChange).toHaveBeenCalledExactlyOnceWith('c');
});

test('a menu works by keyboard, skips disabled items and gives the focus back', async () => {
  const chosen: string[] = [];
  const items = ['a', 'b', 'c'].map((label) => ({
    label,
    disabled: label === 'b',
    onSelect: () => chosen.push(label),
  }));
  render(<Menu label="More" items={items} />);
  await user.keyboard('{Tab}{Enter}{ArrowDown}{Enter}');
  expect(chosen).toEqual(['c']);
  expect(document.activeElement).toBe(screen.getByLabelText('More'));
});

test('a list of 10,000 renders only what is in view, and reaches its end', async () => {
  const onSelect = vi.fn();
  const items = Array.from({ length: 10_000 }, (_, index) => `agent ${index}`);
  render(
    <VirtualList label="Agents" items={items} rowHeight={40} keyOf={String} renderRow={String} onSelect={onSelect} />,
  );
  fireEvent.scroll(screen.getByRole('listbox'), { target: { scrollTop: 5000 * 40 } });
  const shown = screen.getAllByRole('option').map((row) => row.textContent);
  expect(shown).toContain('agent 5000');
  expect(shown.length).toBeLessThan(50);
  await user.keyboard('{Tab}{End}');
  expect(onSelect).toHaveBeenCalledExactlyOnceWith('agent 9999');
});
