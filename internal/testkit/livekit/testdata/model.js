// A scripted realtime model on this computer. Once it hears a sound, it takes that for "Note milk.", calls a tool, and answers with a tone.
import { once } from 'node:events';
import { WebSocketServer } from 'ws';

export const rate = 24000;
export const tone = (seconds) => Int16Array.from({ length: rate * seconds }, (_, at) => 10000 * Math.sin((2 * Math.PI * 440 * at) / rate));
export const isLoud = (samples) => samples.some((sample) => sample > 2000);

const write = { mode: 'write', path: 'note.md', content: 'milk' };
const answer = { id: 'answer', type: 'message', role: 'assistant', content: [] };

function converse(socket) {
  const send = (type, fields) => socket.send(JSON.stringify({ type, ...fields }));
  const respond = (item, metadata) => {
    const response = { id: `to-${item.id}`, metadata, status: 'completed', output: [item] };
    const place = { response_id: response.id, item_id: item.id };
    send('response.created', { response });
    send('response.output_item.added', { ...place, item });
    if (item.type === 'message') {
      send('response.content_part.added', { ...place, part: { type: 'audio' } });
      send('response.output_audio_transcript.delta', { ...place, delta: 'Noted.' });
      send('response.output_audio.delta', { ...place, delta: Buffer.from(tone(2).buffer).toString('base64') });
    }
    send('conversation.item.added', { item, previous_item_id: null });
    send('response.output_item.done', { ...place, item });
    send('response.done', { response: { ...response, usage: { total_tokens: 60, input_tokens: 50, output_tokens: 10 } } });
  };
  let heard = false;
  socket.on('message', (data) => {
    const event = JSON.parse(data);
    if (event.type === 'conversation.item.create') send('conversation.item.added', event);
    if (event.type === 'response.create') respond(answer, event.response?.metadata);
    if (event.type !== 'input_audio_buffer.append' || heard) return;
    heard = isLoud(new Int16Array(Uint8Array.from(Buffer.from(event.audio, 'base64')).buffer));
    if (!heard) return;
    send('conversation.item.added', { item: { id: 'words', type: 'message', role: 'user', content: [] }, previous_item_id: null });
    send('conversation.item.input_audio_transcription.completed', { item_id: 'words', transcript: 'Note milk.' });
    respond({ id: 'use', type: 'function_call', call_id: 'call', name: 'fs_write', arguments: JSON.stringify(write) });
  });
}

/** Gives its base URL. */
export async function startModel() {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', converse);
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}/v1`;
}
