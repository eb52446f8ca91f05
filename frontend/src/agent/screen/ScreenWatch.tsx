import { EndScreen, ScreenRuns, WatchScreen } from '@wails/go/app/ScreenService';
import { useCallback, useEffect, useState } from 'react';
import { useLive } from '../../common/useLive';
import { Button } from '../../components';
import './ScreenWatch.css';

const pauseMs = 500;

/** One line while the agent has a virtual screen running, which opens into a live view. */
export function ScreenWatch({ path }: { path: string }) {
  const { data: runs, reload } = useLive(useCallback(() => ScreenRuns(path), [path]));
  const [watching, setWatching] = useState(false);
  if (!runs) return null;
  return (
    <section className="screen-watch" aria-label="Virtual screen">
      <div className="chat-line">
        <p className="muted small truncate">Its virtual screen is running.</p>
        <Button variant="ghost" size="small" onClick={() => setWatching(!watching)}>
          {watching ? 'Hide the screen' : 'Watch the screen'}
        </Button>
        <Button variant="ghost" size="small" onClick={() => void EndScreen(path)}>
          End its programs
        </Button>
      </div>
      {watching && <LiveView path={path} onEnded={reload} />}
    </section>
  );
}

function LiveView({ path, onEnded }: { path: string; onEnded: () => void }) {
  const [picture, setPicture] = useState('');
  useEffect(() => {
    let shown = true;
    let timer: ReturnType<typeof setTimeout> | undefined;
    async function look() {
      const next = await WatchScreen(path);
      if (!shown) return;
      if (next) setPicture(next);
      else onEnded();
      timer = setTimeout(() => void look(), pauseMs);
    }
    void look();
    return () => {
      shown = false;
      clearTimeout(timer);
    };
  }, [path, onEnded]);
  return picture && <img src={picture} alt="The virtual screen, live" />;
}
