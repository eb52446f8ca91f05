import { Ellipsis, type LucideIcon } from 'lucide-react';
import { useEffect, useLayoutEffect, useRef, useState, type KeyboardEvent, type RefObject } from 'react';
import { classes } from '../common/classes';
import { nextIndex } from '../common/nextIndex';
import { IconButton } from './Button';
import './Menu.css';

export interface MenuItem {
  label: string;
  onSelect: () => void;
  icon?: LucideIcon;
  danger?: boolean;
  disabled?: boolean;
}

export function Menu({ label, items, icon = Ellipsis }: { label: string; items: MenuItem[]; icon?: LucideIcon }) {
  const [open, setOpen] = useState(false);
  const trigger = useRef<HTMLButtonElement>(null);

  function close() {
    setOpen(false);
    trigger.current?.focus();
  }

  return (
    <>
      <IconButton
        ref={trigger}
        size="small"
        icon={icon}
        label={label}
        aria-haspopup="menu"
        aria-expanded={open}
        onClick={() => setOpen(true)}
      />
      {open && <Popup label={label} items={items} trigger={trigger} onClose={close} />}
    </>
  );
}

interface PopupProps {
  label: string;
  items: MenuItem[];
  trigger: RefObject<HTMLElement | null>;
  onClose: () => void;
}

const margin = 4;
const enabledItems = (menu: HTMLElement) => [...menu.querySelectorAll<HTMLElement>('button:not(:disabled)')];

function Popup({ label, items, trigger, onClose }: PopupProps) {
  const ref = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const menu = ref.current;
    const anchor = trigger.current?.getBoundingClientRect();
    if (!menu || !anchor) return;
    const fitsBelow = anchor.bottom + menu.offsetHeight + 2 * margin <= window.innerHeight;
    menu.style.top = `${fitsBelow ? anchor.bottom + margin : anchor.top - menu.offsetHeight - margin}px`;
    menu.style.left = `${Math.max(margin, anchor.right - menu.offsetWidth)}px`;
    (enabledItems(menu)[0] ?? menu).focus();
  }, [trigger]);

  useEffect(() => {
    window.addEventListener('resize', onClose);
    return () => window.removeEventListener('resize', onClose);
  }, [onClose]);

  function handleKey(event: KeyboardEvent<HTMLElement>) {
    event.stopPropagation();
    if (event.key === 'Escape' || event.key === 'Tab') {
      event.preventDefault();
      onClose();
      return;
    }
    const buttons = enabledItems(event.currentTarget);
    const current = buttons.findIndex((button) => button === document.activeElement);
    const next = buttons[nextIndex(event.key, current, buttons.length, 'vertical') ?? -1];
    if (!next) return;
    event.preventDefault();
    next.focus();
  }

  return (
    <div className="menu-layer" onClick={onClose} onWheel={onClose}>
      <div ref={ref} className="menu" role="menu" aria-label={label} tabIndex={-1} onKeyDown={handleKey}>
        {items.map(({ icon: Icon, ...item }) => (
          <button
            key={item.label}
            type="button"
            role="menuitem"
            className={classes(item.danger && 'menu-danger')}
            disabled={item.disabled}
            onPointerMove={(event) => event.currentTarget.focus()}
            onClick={(event) => {
              event.stopPropagation();
              onClose();
              item.onSelect();
            }}
          >
            {Icon && <Icon size={15} />}
            {item.label}
          </button>
        ))}
      </div>
    </div>
  );
}
