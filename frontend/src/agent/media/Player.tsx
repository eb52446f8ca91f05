import { Pause, Play } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { IconButton } from '../../components';

const clock = (seconds: number) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;

/** Only one recording sounds at a time. */
let sounding: HTMLAudioElement | undefined;

/** No decoder sees the bytes until Play is pressed: the file may be a stranger's, and starting GStreamer takes time and memory. */
export function Player({ type, base64 }: { type: string; base64: string }) {
  const audio = useRef<HTMLAudioElement>(undefined);
  const [now, setNow] = useState({ playing: false, at: 0, length: 0 });
  const [failed, setFailed] = useState(false);

  useEffect(
    () => () => {
      audio.current?.pause();
      if (audio.current) URL.revokeObjectURL(audio.current.src);
      audio.current = undefined;
    },
    [base64],
  );

  function open() {
    const opened = new Audio();
    // Without GStreamer's "good" plug-ins, loading any sound kills WebKitGTK's page. WAV is in that set, and so tells of it.
    if (!opened.canPlayType(type) || !opened.canPlayType('audio/wav')) return undefined;
    for (const event of ['play', 'pause', 'ended', 'timeupdate', 'durationchange']) {
      opened.addEventListener(event, () => {
        const length = Number.isFinite(opened.duration) ? opened.duration : 0;
        setNow({ playing: !opened.paused && !opened.ended, at: opened.currentTime, length });
      });
    }
    opened.addEventListener('error', () => setFailed(true));
    opened.src = URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], { type }));
    return opened;
  }

  function toggle() {
    const sound = (audio.current ??= open());
    if (!sound) setFailed(true);
    else if (now.playing) sound.pause();
    else play(sound);
  }

  function play(sound: HTMLAudioElement) {
    if (sounding !== sound) sounding?.pause();
    sounding = sound;
    sound.play().catch((thrown: unknown) => {
      // A pause that comes before it has begun is no failure.
      if (!(thrown instanceof DOMException && thrown.name === 'AbortError')) setFailed(true);
    });
  }

  function seek(seconds: number) {
    if (audio.current) audio.current.currentTime = seconds;
    setNow({ ...now, at: seconds });
  }

  if (failed) {
    return (
      <p className="player small" role="status">
        This computer cannot play it here. Save it, and open it in another program.
      </p>
    );
  }
  return (
    <div className="player">
      <IconButton label={now.playing ? 'Pause' : 'Play'} icon={now.playing ? Pause : Play} onClick={toggle} />
      <input
        type="range"
        aria-label="Position"
        aria-valuetext={clock(now.at)}
        max={now.length}
        step="any"
        value={now.at}
        disabled={now.length === 0}
        onChange={(event) => seek(event.target.valueAsNumber)}
      />
      <span className="muted small">{now.length > 0 ? `${clock(now.at)} / ${clock(now.length)}` : clock(0)}</span>
    </div>
  );
}
