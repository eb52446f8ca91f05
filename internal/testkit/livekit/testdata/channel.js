// Uses the example's control channel as a worker would, and prints what it gets.
import { Control, nextSession } from './control.js';

const daemon = { url: process.argv[2], agent: 'scout', workerKey: process.env.KEYWARD_WORKER_KEY };
const refusal = (attempt) => attempt.then(() => 'it worked', (error) => error.message);

console.log(await refusal(nextSession({ ...daemon, workerKey: 'another key' })));
const ticket = await nextSession(daemon);
const control = await Control.open(daemon, ticket);
console.log(await refusal(Control.open(daemon, ticket)));
console.log((await control.hello()).tools.some(({ name }) => name === 'fs_write'));
console.log(await refusal(control.call('fs_write', 'no object')));
control.transcript('user', 'Note milk.');
control.usage(120);
console.log((await control.call('fs_write', { mode: 'write', path: 'note.md', content: 'milk' })).failed);
control.transcript('assistant', 'Noted.');
await control.hello();
console.log('waiting');
console.log(await control.ended);
console.log(await refusal(control.call('fs_read', { path: 'note.md' })));
