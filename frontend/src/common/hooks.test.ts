import { act, renderHook, waitFor } from '@testing-library/react';
import { afterEach, expect, test, vi } from 'vitest';
import { sameArguments, useAction } from './useAction';
import { preload } from './preload';
import { useAsync } from './useAsync';

afterEach(() => void vi.useRealTimers());

test('useAsync shows neither old nor late data for a new subject', async () => {
  let finishSecond: (value: string) => void = () => undefined;
  const { result, rerender } = renderHook((load: () => Promise<string>) => useAsync(load), {
    initialProps: () => Promise.resolve('first'),
  });
  await waitFor(() => expect(result.current.data).toBe('first'));

  rerender(() => new Promise((resolve) => (finishSecond = resolve)));
  expect(result.current).toMatchObject({ data: undefined, loading: true });

  rerender(() => Promise.resolve('third'));
  await waitFor(() => expect(result.current.data).toBe('third'));
  await act(() => Promise.resolve().then(() => finishSecond('second')));
  expect(result.current).toMatchObject({ data: 'third', loading: false });
});

test('useAction runs once for a double click, and keeps the error', async () => {
  const action = vi.fn(() => Promise.reject(new Error('{"kind":"refused","code":"","message":"no","hint":""}')));
  const { result } = renderHook(() => useAction(action));
  act(() => {
    result.current.run();
    result.current.run();
  });
  await waitFor(() => expect(result.current).toMatchObject({ busy: false, error: { kind: 'refused' } }));
  expect(action).toHaveBeenCalledOnce();
});

test('a preloaded answer is there at the first render, and a reload asks afresh', async () => {
  let calls = 0;
  const load = () => Promise.resolve(++calls);
  await preload(load);
  const { result } = renderHook(() => useAsync(load));
  expect(result.current.data).toBe(1);
  act(() => result.current.reload());
  await waitFor(() => expect(result.current.data).toBe(2));
});

test('a quick change of another control waits its turn, also behind a failure', async () => {
  const steps: string[] = [];
  async function withdraw({ host }: { host: string }) {
    steps.push(`begin ${host}`);
    await new Promise((resume) => setTimeout(resume));
    steps.push(`end ${host}`);
    if (host === 'a') throw new Error('no');
  }
  const { result } = renderHook(() => useAction(withdraw, undefined, sameArguments));
  act(() => {
    for (const host of ['a', 'b', 'b', 'a']) result.current.run({ host });
  });
  await waitFor(() => expect(result.current.busy).toBe(false));
  expect(steps).toEqual(['begin a', 'end a', 'begin b', 'end b', 'begin a', 'end a']);
});

test('a stream of reloads lets a slow answer through, and is followed by one more', async () => {
  vi.useFakeTimers();
  const finishers: ((value: string) => void)[] = [];
  const load = () => new Promise<string>((resolve) => finishers.push(resolve));
  const finish = (value: string) => act(() => Promise.resolve().then(() => finishers.shift()?.(value)));
  const { result } = renderHook(() => useAsync(load));
  for (let count = 0; count < 3; count++) act(() => result.current.reload());

  await finish('first');
  expect(result.current).toMatchObject({ data: 'first', loading: true });
  await finish('second');
  expect(result.current).toMatchObject({ data: 'second', loading: false });
  expect(finishers).toEqual([]);
});

test('a load that hangs gives way to a reload', async () => {
  vi.useFakeTimers();
  const load = vi.fn<() => Promise<string>>().mockReturnValueOnce(new Promise(() => undefined)).mockResolvedValue('fresh');
  const { result } = renderHook(() => useAsync(load));
  act(() => result.current.reload());
  await act(() => vi.runAllTimersAsync());
  expect(result.current).toMatchObject({ data: 'fresh', loading: false });
});
