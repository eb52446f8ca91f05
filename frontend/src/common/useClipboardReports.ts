import { useToast } from '../components';
import { useEvent } from './useEvent';

/** Says what became of a copied secret. Call it once, near the root. */
export function useClipboardReports() {
  const toast = useToast();
  useEvent('clipboard', (outcome) => {
    if (outcome === 'cleared') toast.info('Clipboard cleared');
    if (outcome === 'unconfirmed') {
      toast.warning('The secret may still be on the clipboard', 'Copy something else to replace it.');
    }
  });
}
