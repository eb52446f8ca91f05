export const modes = [
  { value: 'read_only', label: 'Read only', description: 'It can look at its own data. Everything else is refused.' },
  { value: 'default', label: 'Ask first', description: 'It asks before anything but looking at its own data.' },
  {
    value: 'approve_edits',
    label: 'Ask before changes',
    description: 'It runs code and fetches pages unasked, and asks before it changes or sends anything.',
  },
  {
    value: 'auto',
    label: 'Automatic',
    description: 'It asks only for restricted tools, protected files and wider reach.',
  },
];

/** The gate treats a mode that it does not know as read only. */
export const modeName = (mode: string) => modes.find(({ value }) => value === mode)?.label ?? 'Read only';
