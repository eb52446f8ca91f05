import { screen, waitFor } from '@testing-library/react';
import user from '@testing-library/user-event';
import { CopyText } from '@wails/go/app/ClipboardService';
import { OpenLink } from '@wails/go/app/LinksService';
import { expect, test, vi } from 'vitest';
import { renderScreen } from '../../../testKit';
import { Markdown } from './Markdown';

vi.mock('@wails/go/app/ClipboardService');
vi.mock('@wails/go/app/LinksService');

async function formatted(text: string) {
  renderScreen(<Markdown text={text} />);
  return waitFor(
    () => {
      const found = document.querySelector('.markdown');
      if (!found) throw new Error('still plain');
      return found;
    },
    { timeout: 25_000 },
  );
}

test('an answer is formatted, and its code is copied without the line end that would run it', async () => {
  const answer = await formatted('# Plan\n\n- **one**\n- `two`\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```sh\nls *.adf\n```');
  const texts = (selector: string) => [...answer.querySelectorAll(selector)].map((node) => node.textContent);
  expect([texts('h2'), texts('li strong'), texts('li code'), texts('td')]).toEqual([['Plan'], ['one'], ['two'], ['1', '2']]);
  await user.click(screen.getByLabelText('Copy the code'));
  expect(CopyText).toHaveBeenCalledWith('ls *.adf');
});

test('HTML stays text, no image loads, and only a web address is a link', async () => {
  const html = '<img src="https://example.net/a" onerror="alert(1)"><script>alert(1)</script>';
  const links = '![chart](https://example.net/b?k=1) [x](javascript:alert(1)) [y](file:///etc) [z](/here) run.sh';
  const answer = await formatted(`${html}\n\n${links}`);
  expect(answer.textContent).toContain(html);
  expect(answer.querySelectorAll('img, script, [href], [src]')).toHaveLength(0);
  expect([...answer.querySelectorAll('a')].map((link) => link.textContent)).toEqual(['https://example.net/a', 'Image: chart']);
});

test('a direction override shows, however it is written', async () => {
  const answer = await formatted('a\u202eb &#x202E; `c\u202e` <i \u202e>');
  expect(answer.textContent).toBe('a\\u{202E}b \\u{202E} c\\u{202E} <i \\u{202E}>');
});

test('a link shows where it really leads, and opens only when the reader agrees', async () => {
  vi.mocked(OpenLink).mockResolvedValue();
  await formatted('[https://example.net](https://example.net@\u0435xample.org/a)');
  await user.click(screen.getByText('https://example.net'));
  expect(screen.getByRole('dialog').querySelector('strong')?.textContent).toBe('xn--xample-2of.org');
  await user.click(screen.getByText('Cancel'));
  expect(OpenLink).not.toHaveBeenCalled();

  screen.getByText('https://example.net').focus();
  await user.keyboard('{Enter}');
  await user.click(screen.getByText('Open in browser'));
  expect(OpenLink).toHaveBeenCalledWith('https://example.net@xn--xample-2of.org/a');
});

test.each([
  ['deep', `${'- '.repeat(100)}a`],
  ['wide', `${'|a'.repeat(3000)}\n${'|-'.repeat(3000)}\n${'a\n'.repeat(100)}`],
  ['long', 'a'.repeat(200_001)],
])('a text too %s to lay out is shown as it came', async (_, hostile) => {
  await formatted('*loaded*');
  expect(renderScreen(<Markdown text={hostile} />).container.querySelector('.untrusted')?.textContent).toBe(hostile);
});
