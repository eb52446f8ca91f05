// Starts the example worker, calls the agent through a real LiveKit server, and prints what happens.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';
import * as rtc from '@livekit/rtc-node';
import { isLoud, rate, startModel, tone } from './model.js';

setTimeout(() => process.exit(1), 180_000);
const control = process.argv[2];
const token = readFileSync(`${process.env.KEYWARD_HOME}/daemon-token`, 'utf8').trim();
const api = async (method, path) =>
  (await fetch(`${control}/agents/scout${path}`, { method, headers: { Authorization: `Bearer ${token}` } })).json();
const outcome = (attempt) => attempt.then(() => 'allowed', () => 'refused');

const model = { OPENAI_BASE_URL: await startModel(), OPENAI_API_KEY: 'none' };
const env = { ...process.env, ...model, KEYWARD_CONTROL: control, KEYWARD_AGENT: 'scout' };
const worker = spawn('node', [...process.execArgv, `${import.meta.dirname}/worker.js`], { env, stdio: ['ignore', 'pipe', 'inherit'] });
process.on('exit', () => worker.kill());
const lines = createInterface(worker.stdout)[Symbol.asyncIterator]();
async function workerSays(start) {
  for (;;) {
    const { value: line } = await lines.next();
    if (line.startsWith(start)) return line;
    console.error(line);
  }
}
await workerSays('Waiting');
while ((await outcome(fetch('http://127.0.0.1:7880'))) === 'refused') await pause(100);

const ticket = await api('POST', '/voice');
const room = new rtc.Room();
const subscribed = once(room, rtc.RoomEvent.TrackSubscribed);
await room.connect(ticket.url, ticket.token);
const publish = (track, source) => room.localParticipant.publishTrack(track, new rtc.TrackPublishOptions({ source }));
const microphone = new rtc.AudioSource(rate, 1);
await publish(rtc.LocalAudioTrack.createAudioTrack('microphone', microphone), rtc.TrackSource.SOURCE_MICROPHONE);
await workerSays('In the room');
const speaking = setInterval(() => microphone.captureFrame(new rtc.AudioFrame(tone(0.2), rate, 1, rate * 0.2)), 200);

const [track, , speaker] = await subscribed;
for await (const frame of new rtc.AudioStream(track)) if (isLoud(frame.data)) break;
clearInterval(speaking);
console.log(`> heard ${speaker.name}, of the kind ${rtc.ParticipantKind[speaker.kind]}`);
while (!JSON.stringify(await api('GET', '/chat')).includes('Noted.')) await pause(100);

const camera = rtc.LocalVideoTrack.createVideoTrack('camera', new rtc.VideoSource(320, 240));
console.log(`> a camera is ${await outcome(publish(camera, rtc.TrackSource.SOURCE_CAMERA))}`);

const disconnected = once(room, rtc.RoomEvent.Disconnected);
await api('POST', `/voice/${ticket.session_id}/stop`);
console.log(`> disconnected: ${rtc.DisconnectReason[(await disconnected)[0]]}`);
console.log(`> ${await workerSays('The session ended')}`);
console.log(`> joining again is ${await outcome(new rtc.Room().connect(ticket.url, ticket.token))}`);

await api('POST', '/voice');
await workerSays('In the room');
console.log('> the worker takes the next session');
process.exit();
