import { useEffect, useState, type ComponentType } from 'react';

// Long enough for the first paint, and shorter than anyone takes to click.
const pause = 500;

/**
 * A component whose code stays out of the first paint, and is fetched soon after it.
 * React's own lazy would hold the component back for longer than the loading takes.
 */
export function loadedLater<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  let loaded: ComponentType<Props> | undefined;
  const fetchCode = async () => (loaded ??= await load());
  // A failure shows when the component is needed.
  setTimeout(() => void fetchCode().catch(() => undefined), pause);

  return function Later(props: Props) {
    const [{ Content, failure }, setResult] = useState<{ Content?: ComponentType<Props>; failure?: Error }>({ Content: loaded });
    useEffect(() => {
      if (Content) return;
      fetchCode().then(
        (fetched) => setResult({ Content: fetched }),
        (cause: unknown) => setResult({ failure: new Error('a part of the page did not load', { cause }) }),
      );
    }, [Content]);
    if (failure) throw failure;
    return Content && <Content {...props} />;
  };
}
