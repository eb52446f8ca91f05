import { X } from 'lucide-react';
import { createContext, use, useLayoutEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import { advise } from '../common/cures';
import type { AppError } from '../common/errors';
import { IconButton } from './Button';
import { toneIcons, type Tone } from './tone';
import { Untrusted } from './Untrusted';
import './Toasts.css';

interface Toast {
  tone: Tone;
  message: string;
  detail?: string;
}

type Show = (message: string, detail?: string) => void;

/** Good news goes away by itself; warnings and errors stay until they are dismissed. */
interface Toaster {
  info: Show;
  success: Show;
  warning: Show;
  error: (error: AppError) => void;
}

const lifetimeMs = 4000;
const mostAtOnce = 4;
// A bare "Saved" gives way to the next toast, so that quick work piles up none.
const isPassing = ({ tone, detail }: Toast) => (tone === 'success' || tone === 'info') && !detail;
const ToastContext = createContext<Toaster | undefined>(undefined);

export function useToast(): Toaster {
  const toaster = use(ToastContext);
  if (!toaster) throw new Error('useToast needs a ToastProvider');
  return toaster;
}

export function ToastProvider({ children }: { children: ReactNode }) {
  const [toasts, setToasts] = useState<Toast[]>([]);
  const region = useRef<HTMLDivElement>(null);

  const toaster = useMemo<Toaster>(() => {
    const show = (tone: Tone) => (message: string, detail?: string) => {
      const toast = { tone, message, detail };
      setToasts((shown) =>
        [...shown.filter((other) => other.message !== message && !isPassing(other)), toast].slice(-mostAtOnce),
      );
      if (tone === 'info' || tone === 'success')
        setTimeout(() => setToasts(without(toast)), detail ? 2 * lifetimeMs : lifetimeMs);
    };
    return {
      info: show('info'),
      success: show('success'),
      warning: show('warning'),
      error: (error) => show('danger')(error.message, advise(error).text),
    };
  }, []);

  // Only a popover shown after a modal dialog is drawn above it.
  const newest = toasts.at(-1);
  useLayoutEffect(() => {
    const element = region.current;
    if (!element?.showPopover || !newest) return;
    element.popover = 'manual';
    element.showPopover();
    return () => {
      element.popover = null;
    };
  }, [newest]);

  return (
    <ToastContext value={toaster}>
      {children}
      <div ref={region} className="toasts" role="status">
        {toasts.map((toast) => (
          <ToastView key={toast.message} toast={toast} onDismiss={() => setToasts(without(toast))} />
        ))}
      </div>
    </ToastContext>
  );
}

const without = (toast: Toast) => (shown: Toast[]) => shown.filter((other) => other !== toast);

function ToastView({ toast, onDismiss }: { toast: Toast; onDismiss: () => void }) {
  const Icon = toneIcons[toast.tone];
  return (
    <div className={`toast tone-${toast.tone}`}>
      <Icon size={17} />
      <div className="toast-text">
        <Untrusted text={toast.message} />
        {toast.detail && (
          <p className="muted small">
            <Untrusted text={toast.detail} multiline />
          </p>
        )}
      </div>
      <IconButton size="small" icon={X} label="Dismiss" onClick={onDismiss} />
    </div>
  );
}
