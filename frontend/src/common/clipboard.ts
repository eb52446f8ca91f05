import { CopyText } from '@wails/go/app/ClipboardService';
import { newQueue } from './queue';

/** Every copy goes through this. A secret can be slow to open, and must not land on top of what was copied after it. */
export const copyInTurn = newQueue();

export const copyText = (text: string) => copyInTurn(() => CopyText(text));
