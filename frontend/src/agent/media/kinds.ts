import { AudioLines, Captions, Image, type LucideIcon } from 'lucide-react';

export interface Kind {
  id: string;
  /** What the agent then does. */
  title: string;
  icon: LucideIcon;
  sends: string;
}

export const kinds = [
  { id: 'image', title: 'Make images', icon: Image, sends: 'The provider gets its descriptions, and any picture that it starts from.' },
  { id: 'speech', title: 'Speak texts', icon: AudioLines, sends: 'The provider gets each text.' },
  { id: 'transcription', title: 'Transcribe recordings', icon: Captions, sends: 'The provider gets each recording, whole.' },
] as const satisfies Kind[];
