import { ShieldWindow } from '@wails/go/app/ScreenService';
import { useEffect } from 'react';

/** A dialog, a revealed secret, the recovery phrase, and a field for a password or a phrase. */
const ownersOnly = 'dialog[open], .secret-value, .words:not(.words-hidden), [data-secret]';

/** Keeps every agent from the real screen while the page shows a secret or a question. */
export function useShield() {
  useEffect(() => {
    let up: boolean | undefined;
    let sent = Promise.resolve();
    function check() {
      const wanted = document.querySelector(ownersOnly) !== null;
      if (wanted === up) return;
      up = wanted;
      // Go takes each call on a thread of its own, so the next waits for this one.
      sent = sent.then(() => ShieldWindow(wanted)).catch(() => undefined);
    }
    const observer = new MutationObserver(check);
    observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ['open', 'class'] });
    check();
    return () => observer.disconnect();
  }, []);
}
