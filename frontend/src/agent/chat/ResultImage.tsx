import { useState } from 'react';
import './ResultImage.css';

/** The picture in a tool's result: small, until it is clicked. */
export function ResultImage({ source, alt = 'What the agent saw' }: { source: string; alt?: string }) {
  const [large, setLarge] = useState(false);
  return (
    <button type="button" className="result-image" aria-pressed={large} title="Change its size" onClick={() => setLarge(!large)}>
      <img src={source} alt={alt} />
    </button>
  );
}
