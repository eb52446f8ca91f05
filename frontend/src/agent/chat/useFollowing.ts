import { useCallback, useLayoutEffect, useRef, useState } from 'react';

const nearEnd = 40;

/** Keeps a scroller at its end while its content grows, until the reader scrolls up. */
export function useFollowing() {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const stuck = useRef(true);
  const [following, setFollowing] = useState(true);

  const follow = useCallback(() => {
    stuck.current = true;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, []);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || !content.current) return;
    let top = box.scrollTop;
    // Only a move upward lets go: the end also recedes when content grows before a scroll is reported.
    const judge = () => {
      const left = box.scrollHeight - box.scrollTop - box.clientHeight;
      if (box.scrollTop < top && left > 1) stuck.current = false;
      else if (left <= 1 || (box.scrollTop > top && left < nearEnd)) stuck.current = true;
      top = box.scrollTop;
      setFollowing(stuck.current || left < nearEnd);
    };
    const sizes = new ResizeObserver(() => {
      judge();
      if (stuck.current) follow();
      top = box.scrollTop;
    });
    // A step that the reader opens must not be pushed out of sight by what it holds.
    const letGo = () => (stuck.current = false);
    box.addEventListener('toggle', letGo, true);
    sizes.observe(box);
    sizes.observe(content.current);
    box.addEventListener('scroll', judge);
    return () => {
      sizes.disconnect();
      box.removeEventListener('toggle', letGo, true);
      box.removeEventListener('scroll', judge);
    };
  }, [follow]);

  return { scroller, content, following, follow };
}
