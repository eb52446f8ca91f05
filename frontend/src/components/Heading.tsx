import { createContext, use, type ComponentProps } from 'react';

/** Set by a dialog, whose title is a level below a screen's. */
export const InDialog = createContext(false);

/** The heading of a part of a screen or dialog. It looks the same in both. */
export function Heading(props: Omit<ComponentProps<'h2'>, 'className'>) {
  const Tag = use(InDialog) ? 'h3' : 'h2';
  return <Tag className="heading" {...props} />;
}
