import { createContext, use } from 'react';
import { Untrusted } from './Untrusted';

export const UserFolder = createContext('');

export function Path({ path }: { path: string }) {
  const home = use(UserFolder);
  return <Untrusted text={home !== '' && path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path} />;
}
