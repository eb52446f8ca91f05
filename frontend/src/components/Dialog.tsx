import { use, useId, useLayoutEffect, useRef, type KeyboardEvent, type ReactNode } from 'react';
import { createPortal } from 'react-dom';
import { Whereabouts } from '../common/cures';
import { rescueFocus, useScrollStop } from '../common/focus';
import './Dialog.css';
import { InDialog } from './Heading';

interface DialogProps {
  title: ReactNode;
  description?: ReactNode;
  /** Called for Escape. A click outside does nothing, so that it cannot discard what was typed. */
  onClose: () => void;
  /** Called by the footer's `type="submit"` button, which Enter in a field also presses. */
  onSubmit?: () => void;
  /** Called when any field is edited. */
  onEdit?: () => void;
  /** Holds the dialog open while work that cannot be cancelled is running. */
  busy?: boolean;
  size?: 'small' | 'medium' | 'large';
  footer?: ReactNode;
  children?: ReactNode;
}

const tabStops = ':is(button, input, textarea, select, summary, a[href], [tabindex]):not(:disabled, [tabindex="-1"])';

function wrapFocus(event: KeyboardEvent<HTMLDialogElement>) {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>(tabStops)];
  const [edge, opposite] = event.shiftKey ? [stops[0], stops.at(-1)] : [stops.at(-1), stops[0]];
  if (event.target === edge || event.target === event.currentTarget) {
    event.preventDefault();
    opposite?.focus();
  }
}

/** Open for as long as it is rendered, so whatever it holds is dropped when it closes. */
export function Dialog(props: DialogProps) {
  const { title, description, onClose, onSubmit, onEdit, busy, size = 'medium', footer, children } = props;
  const ref = useRef<HTMLDialogElement>(null);
  const body = useRef<HTMLDivElement>(null);
  const bodyStop = useScrollStop(body);
  const id = useId();
  const { tab, page } = use(Whereabouts);

  useLayoutEffect(() => {
    const dialog = ref.current;
    if (!dialog) return;
    dialog.showModal();
    const first =
      dialog.querySelector<HTMLElement>('[data-autofocus]') ?? dialog.querySelector<HTMLElement>('.field-input');
    (first ?? dialog).focus();
    return () => {
      dialog.close();
      // The button that opened it may be going in this same render.
      queueMicrotask(rescueFocus);
    };
  }, []);

  // A step that removes the focused button would leave the keyboard outside the dialog.
  useLayoutEffect(() => {
    if (document.activeElement === document.body) ref.current?.focus();
  });

  function handleKey(event: KeyboardEvent<HTMLDialogElement>) {
    // React passes events up through portals, to the dialog that opened this one.
    event.stopPropagation();
    if (event.key === 'Tab') wrapFocus(event);
    if (event.key === 'Escape' && !event.nativeEvent.isComposing) {
      event.preventDefault();
      if (!busy) onClose();
    }
  }

  return createPortal(
    <dialog
      ref={ref}
      className={`dialog dialog-${size}`}
      tabIndex={-1}
      aria-labelledby={`${id}-title`}
      aria-describedby={description ? `${id}-description` : undefined}
      onKeyDown={handleKey}
      onCancel={(event) => {
        event.preventDefault();
        event.stopPropagation();
        if (!busy) onClose();
      }}
    >
      <form
        noValidate
        onChange={onEdit}
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          if (!busy) onSubmit?.();
        }}
      >
        <header className="dialog-header">
          <h2 id={`${id}-title`}>{title}</h2>
          {description && <p id={`${id}-description`}>{description}</p>}
        </header>
        <div ref={body} className="dialog-body" tabIndex={bodyStop}>
          <InDialog value>
            <Whereabouts value={{ tab, page }}>{children}</Whereabouts>
          </InDialog>
        </div>
        {footer && <footer className="dialog-footer">{footer}</footer>}
      </form>
    </dialog>,
    document.body,
  );
}
