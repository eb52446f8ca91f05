// Runs the example's conversation on LiveKit's library, with no room, against a scripted realtime model on this computer.
import { once } from 'node:events';
import { initializeLogger } from '@livekit/agents';
import { WebSocketServer } from 'ws';
import { Control, nextSession } from './control.js';
import { agentFor, sessionFor } from './conversation.js';

const write = { mode: 'write', path: 'note.md', content: 'milk' };
const answers = [
  { id: 'first', type: 'function_call', call_id: 'call', name: 'fs_write', arguments: JSON.stringify(write) },
  { id: 'second', type: 'message', role: 'assistant', content: [] },
];

const model = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', (socket) => {
  const send = (type, fields) => socket.send(JSON.stringify({ type, ...fields }));
  socket.on('message', (data) => {
    const event = JSON.parse(data);
    if (event.type === 'conversation.item.create') send('conversation.item.added', event);
    if (event.type !== 'response.create') return;
    const item = answers.shift();
    const response = { id: `to-${item.id}`, metadata: event.response?.metadata, status: 'completed', output: [item] };
    send('response.created', { response });
    send('response.output_item.added', { response_id: response.id, item });
    if (item.type === 'message') {
      send('response.content_part.added', { response_id: response.id, item_id: item.id, part: { type: 'text' } });
      send('response.output_text.delta', { response_id: response.id, item_id: item.id, delta: 'Noted.' });
    }
    send('conversation.item.added', { item, previous_item_id: null });
    send('response.output_item.done', { response_id: response.id, item });
    send('response.done', { response: { ...response, usage: { total_tokens: 60, input_tokens: 50, output_tokens: 10 } } });
  });
});
await once(model, 'listening');
Object.assign(process.env, { OPENAI_BASE_URL: `http://127.0.0.1:${model.address().port}/v1`, OPENAI_API_KEY: 'none' });
initializeLogger({ pretty: false, level: 'silent' });

const daemon = { url: process.argv[2], agent: 'scout', workerKey: process.env.KEYWARD_WORKER_KEY };
const control = await Control.open(daemon, await nextSession(daemon));
const session = sessionFor(control);
await session.start({ agent: agentFor(control, await control.hello()) });
await session.generateReply({ userInput: 'Note milk.' }).waitForPlayout();
await control.hello();
console.log('waiting');
console.log(await control.ended);
await session.close();
process.exit();
