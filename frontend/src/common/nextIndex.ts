/** Where a key moves the selection in a ring of items, or undefined if it is not a key for moving. */
export function nextIndex(key: string, current: number, count: number, axis: 'horizontal' | 'vertical') {
  const [back, forward] = axis === 'horizontal' ? ['ArrowLeft', 'ArrowRight'] : ['ArrowUp', 'ArrowDown'];
  if (key === forward) return (current + 1) % count;
  if (key === back) return (Math.max(current, 0) + count - 1) % count;
  if (key === 'Home') return 0;
  if (key === 'End') return count - 1;
  return undefined;
}
