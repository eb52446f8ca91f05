import { NoteActivity } from '@wails/go/app/FrameService';
import { useEffect } from 'react';

const inputs = ['keydown', 'pointerdown', 'wheel'];
const quietMs = 5000;

/** Puts off the idle lock of private agents, for a person's input and for nothing that a script does. */
export function useActivity() {
  useEffect(() => {
    let last = 0;
    function note({ isTrusted }: Event) {
      if (!isTrusted || Math.abs(Date.now() - last) < quietMs) return;
      last = Date.now();
      NoteActivity().catch(() => undefined); // at worst the lock comes early
    }
    for (const input of inputs) window.addEventListener(input, note, { capture: true, passive: true });
    return () => {
      for (const input of inputs) window.removeEventListener(input, note, { capture: true });
    };
  }, []);
}
