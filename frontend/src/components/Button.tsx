import type { LucideIcon } from 'lucide-react';
import type { ComponentProps } from 'react';
import { classes } from '../common/classes';
import { Spinner } from './Progress';
import './Button.css';

interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'primary' | 'secondary' | 'ghost' | 'danger';
  size?: 'small' | 'medium' | 'large';
  icon?: LucideIcon;
  /** Ignores clicks and shows a spinner, but keeps the focus, which `disabled` would lose. */
  busy?: boolean;
  autoFocus?: boolean;
}

export function Button(props: ButtonProps) {
  const { variant = 'secondary', size = 'medium', icon: Icon, busy, className, children, onClick, ...rest } = props;
  return (
    <button
      type="button"
      className={classes('button', `button-${variant}`, `button-${size}`, className)}
      aria-disabled={busy}
      data-autofocus={rest.autoFocus || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      <span className="button-content">
        {Icon && <Icon size={size === 'small' ? 14 : 16} />}
        {children}
      </span>
      {busy && <Spinner />}
    </button>
  );
}

interface IconButtonProps extends Omit<ButtonProps, 'children'> {
  icon: LucideIcon;
  label: string;
}

export function IconButton({ label, className, ...rest }: IconButtonProps) {
  return (
    <Button variant="ghost" className={classes('icon-button', className)} aria-label={label} title={label} {...rest} />
  );
}
