import { act, fireEvent, screen } from '@testing-library/react';
import { RevealSecret } from '@wails/go/app/SecretsService';
import { expect, onTestFinished, test, vi } from 'vitest';
import { renderScreen } from '../../testKit';
import { SecretRow } from './SecretRow';

vi.mock('@wails/go/app/SecretsService');

test('a revealed secret hides again', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  vi.mocked(RevealSecret).mockResolvedValue({ value: 'sk-CANARY', warning: '' });
  renderScreen(
    <SecretRow path="/a.adf" secret={{ name: 'key', state: 'sealed', code_access: false, never_for_code: false }} />,
  );
  expect(RevealSecret).not.toHaveBeenCalled();

  fireEvent.click(screen.getByLabelText('Reveal key'));
  await act(() => vi.advanceTimersByTimeAsync(0));
  expect(document.body.textContent).toContain('sk-CANARY');
  await act(() => vi.advanceTimersByTimeAsync(20_000));
  expect(document.body.textContent).not.toContain('sk-CANARY');
});
