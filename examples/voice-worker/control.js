// A voice worker's side of Keyward's control channel. It needs no package, and knows nothing of LiveKit.

/**
 * @typedef {{ url: string, agent: string, workerKey: string, gatewayKey?: string }} Daemon
 * @typedef {{ session_id: string, room: string, url: string, token: string, control_token: string }} Ticket
 * @typedef {{ name: string, description: string, parameters: object }} Tool
 * @typedef {{ instructions: string, tools: Tool[], video: boolean, ends: string }} Brief
 * @typedef {{ resolve: (frame: never) => void, reject: (error: Error) => void }} Answer
 */

/** @param {Daemon} daemon @param {string} token */
const headers = ({ gatewayKey }, token) => ({
  Authorization: `Bearer ${token}`,
  ...(gatewayKey && { 'X-Keyward-Gateway-Key': gatewayKey }),
});

/** @param {Daemon} daemon @param {string} path */
const addressOf = ({ url }, path) => url.replace(/\/+$/, '') + path;

/**
 * Waits until a session begins for the agent.
 * @param {Daemon} daemon
 * @returns {Promise<Ticket>}
 */
export async function nextSession(daemon) {
  const address = addressOf(daemon, `/voice/bootstrap/${encodeURIComponent(daemon.agent)}`);
  for (;;) {
    const response = await fetch(address, { method: 'POST', headers: headers(daemon, daemon.workerKey), redirect: 'error' });
    if (response.status === 200) return /** @type {Promise<Ticket>} */ (response.json());
    if (response.status !== 204) throw new Error(`Keyward answered ${response.status}: ${(await response.text()).trim()}`);
  }
}

/** One session's channel. It opens once: if it is lost, the session is over. */
export class Control {
  #socket;
  #lastId = 0;
  /** @type {Map<number, Answer>} */
  #waiting = new Map();

  /** @param {Daemon} daemon @param {Ticket} ticket */
  static async open(daemon, ticket) {
    const address = addressOf(daemon, `/voice/worker/${ticket.session_id}`).replace(/^http/, 'ws');
    const socket = new WebSocket(address, { headers: headers(daemon, ticket.control_token) });
    const control = new Control(socket);
    await new Promise((resolve, reject) => {
      socket.addEventListener('open', resolve);
      socket.addEventListener('error', () => reject(new Error('Keyward refused the control channel')));
    });
    return control;
  }

  /** @param {WebSocket} socket */
  constructor(socket) {
    this.#socket = socket;
    /** @type {Promise<string>} Gives the reason, once the session is over. */
    this.ended = new Promise((resolve) => {
      /** @param {string} reason */
      const end = (reason) => {
        for (const { reject } of this.#waiting.values()) reject(new Error(`the session is over: ${reason}`));
        this.#waiting.clear();
        socket.close();
        resolve(reason);
      };
      socket.addEventListener('close', () => end('lost'));
      socket.addEventListener('message', ({ data }) => {
        const frame = JSON.parse(data);
        if (frame.type === 'shutdown') return end(frame.reason);
        const waiting = this.#waiting.get(frame.id);
        this.#waiting.delete(frame.id);
        if (frame.type !== 'error') waiting?.resolve(/** @type {never} */ (frame));
        else if (waiting) waiting.reject(new Error(frame.message));
        else console.error(`Keyward dropped a frame: ${frame.message}`);
      });
    });
  }

  /** @returns {Promise<Brief>} */
  hello() {
    return this.#ask({ type: 'hello' });
  }

  /**
   * May wait minutes for the owner's approval.
   * @param {string} name @param {unknown} args
   * @returns {Promise<{ text: string, failed: boolean }>}
   */
  call(name, args) {
    return this.#ask({ type: 'tool_call', name, arguments: args });
  }

  /** @param {'user' | 'assistant'} role @param {string} text */
  transcript(role, text) {
    this.#send({ type: 'transcript', role, text });
  }

  /** @param {number} tokens Those used since the last report. */
  usage(tokens) {
    this.#send({ type: 'usage', tokens });
  }

  bye() {
    this.#send({ type: 'bye' });
  }

  /** @param {object} frame */
  #send(frame) {
    const open = this.#socket.readyState === WebSocket.OPEN;
    if (open) this.#socket.send(JSON.stringify(frame));
    return open;
  }

  /** @param {object} frame @returns {Promise<never>} */
  #ask(frame) {
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      if (this.#send({ ...frame, id })) this.#waiting.set(id, { resolve, reject });
      else reject(new Error('the session is over'));
    });
  }
}
