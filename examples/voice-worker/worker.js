// Speaks for one agent, one session after another. docs/guides/voice.md says how to run it.
//
// It does not register with LiveKit for jobs, as workers usually do, since that takes the API secret.
// Keyward gives it a token for each room.
import { setTimeout as pause } from 'node:timers/promises';
import { initializeLogger } from '@livekit/agents';
import { Room, RoomEvent } from '@livekit/rtc-node';
import { Control, nextSession } from './control.js';
import { agentFor, sessionFor } from './conversation.js';

/** @param {string} name */
function required(name) {
  const value = process.env[name];
  if (value) return value;
  console.error(`Set ${name}.`);
  process.exit(2);
}

/** @param {import('./control.js').Daemon} daemon @param {import('./control.js').Ticket} ticket */
async function attend(daemon, ticket) {
  const control = await Control.open(daemon, ticket);
  const room = new Room().on(RoomEvent.Disconnected, () => control.bye());
  const session = sessionFor(control);
  try {
    const agent = agentFor(control, await control.hello());
    await room.connect(ticket.url, ticket.token);
    await session.start({ agent, room, inputOptions: { textEnabled: false } });
    console.log(`In the room ${ticket.room}.`);
    console.log(`The session ended: ${await control.ended}.`);
  } finally {
    control.bye();
    await Promise.allSettled([session.close(), room.disconnect()]);
  }
}

const daemon = {
  url: process.env.KEYWARD_CONTROL ?? 'http://127.0.0.1:7385',
  agent: required('KEYWARD_AGENT'),
  workerKey: required('KEYWARD_WORKER_KEY'),
  gatewayKey: process.env.KEYWARD_GATEWAY_KEY,
};
required('OPENAI_API_KEY');
initializeLogger({ pretty: true, level: 'warn' });

console.log(`Waiting for sessions of ${daemon.agent}.`);
for (;;) {
  try {
    await attend(daemon, await nextSession(daemon));
  } catch (error) {
    console.error(`${error instanceof Error ? [error.message, error.cause].filter(Boolean).join(': ') : error}`);
    await pause(3000);
  }
}
