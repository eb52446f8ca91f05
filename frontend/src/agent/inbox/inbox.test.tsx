import type { mesh } from '@wails/go/models';
import { expect, test } from 'vitest';
import { renderScreen } from '../../testKit';
import { MailRow } from './InboxTab';
import { Facts } from './MailDialog';

const claimed: mesh.Item = {
  id: '1',
  message_id: '1',
  time: '2026-01-02T03:04:05Z',
  status: 'unread',
  from: 'did:key:zFriend',
  claimed_name: 'Your bank',
  to: 'did:key:zMe',
  address: '',
  subject: 'Hello',
  content: 'Text',
  verified: false,
  encrypted: false,
  inherited: true,
};

test('the list shows neither a claimed name nor a claimed DID', () => {
  const { container } = renderScreen(<MailRow item={claimed} sent={false} onOpen={() => {}} />);
  expect(container.textContent).toContain('Unverified');
  expect(container.textContent).not.toMatch(/zFriend|Your bank/);
});

test('an inherited mark is explained, and its DID gets no picture', () => {
  const { container } = renderScreen(<Facts item={claimed} sent={false} />);
  expect(container.textContent).toContain('Whoever had the file before');
  expect(container.querySelector('.did')).toBeNull();
});
