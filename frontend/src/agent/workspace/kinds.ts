export const kinds = [
  { value: 'sandboxed', label: 'Sandboxed', description: 'A folder of yours. Commands reach nothing else.' },
  { value: 'managed', label: 'Managed', description: 'A new folder that Keyward makes, also sandboxed.' },
  { value: 'native', label: 'Native', description: 'A folder of yours, with no sandbox.' },
  { value: 'client', label: 'Client', description: 'For a daemon elsewhere: the folder that your relay offers.' },
];

export const isOwnFolder = (kind: string) => kind === 'sandboxed' || kind === 'native';
export const isConfined = (kind: string) => kind === 'sandboxed' || kind === 'managed';
