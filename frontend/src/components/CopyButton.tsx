import { CopySecretText, CopyText } from '@wails/go/app/ClipboardService';
import { Check, Copy } from 'lucide-react';
import { useEffect, useState } from 'react';
import { copyInTurn } from '../common/clipboard';
import { useAction } from '../common/useAction';
import { IconButton } from './Button';
import { useToast } from './Toasts';

interface CopyButtonProps {
  label: string;
  /** The text, or a bound method that copies it without the page ever seeing it. */
  copy: string | (() => Promise<unknown>);
  /** A secret is cleared from the clipboard after 30 seconds, and a toast says so. */
  secret?: boolean;
}

export function CopyButton({ label, copy, secret }: CopyButtonProps) {
  const toast = useToast();
  const [copied, setCopied] = useState(false);
  const action = useAction(async () => {
    await copyInTurn(typeof copy === 'function' ? copy : () => (secret ? CopySecretText : CopyText)(copy));
    setCopied(true);
    if (secret) toast.success('Copied', 'Keyward will clear it from the clipboard in 30 seconds.');
  }, toast.error);

  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);

  return (
    <IconButton
      size="small"
      icon={copied ? Check : Copy}
      label={copied ? 'Copied' : label}
      busy={action.busy}
      onClick={() => action.run()}
    />
  );
}
