import { useEffect, useRef, useState, type RefObject } from 'react';

/** The id of an empty element at the top of the screen, where the focus waits when its control has gone. */
export const screenStart = 'screen-start';

export const isFocusIdle = () => document.activeElement === document.body || document.activeElement?.id === screenStart;

export const focusScreen = () => document.getElementById(screenStart)?.focus();

/** Without this, Tab could leave the page after the focused button has gone. */
export function rescueFocus() {
  if (document.activeElement === document.body) focusScreen();
}

/** The element takes the keyboard when `wanted`, unless the person has put it elsewhere. */
export function useIdleFocus<Target extends HTMLElement>(wanted: boolean) {
  const ref = useRef<Target>(null);
  useEffect(() => {
    if (wanted && isFocusIdle()) ref.current?.focus();
  }, [wanted]);
  return ref;
}

/** The tabIndex of a box that may scroll. While it does, Tab stops there so that the arrows can move it. */
export function useScrollStop(ref: RefObject<HTMLElement | null>): 0 | undefined {
  const [scrolls, setScrolls] = useState(false);
  useEffect(() => {
    const box = ref.current;
    if (!box) return;
    const observer = new ResizeObserver(() => setScrolls(box.scrollHeight > box.clientHeight));
    observer.observe(box);
    return () => observer.disconnect();
  }, [ref]);
  return scrolls ? 0 : undefined;
}
