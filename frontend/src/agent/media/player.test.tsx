import { fireEvent, screen } from '@testing-library/react';
import { afterEach, expect, test, vi } from 'vitest';
import { renderScreen } from '../../testKit';
import { Player } from './Player';

afterEach(() => vi.restoreAllMocks());

test.each(['audio/mpeg', 'audio/wav'])('where %s has no decoder, nothing is loaded and saving is suggested', (missing) => {
  const asked = vi.spyOn(HTMLMediaElement.prototype, 'canPlayType').mockImplementation((type) => (type === missing ? '' : 'maybe'));
  const played = vi.spyOn(HTMLMediaElement.prototype, 'play');
  renderScreen(<Player type="audio/mpeg" base64="AAAA" />);
  expect(asked).not.toHaveBeenCalled();
  fireEvent.click(screen.getByLabelText('Play'));
  expect(played).not.toHaveBeenCalled();
  expect(screen.getByText(/Save it/)).toBeTruthy();
});
