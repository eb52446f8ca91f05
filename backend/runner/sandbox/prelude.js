// Gives the script adf, console and timers. The value is the function with
// which Go starts the script, and then moves its timers on.
(() => {
  "use strict";
  const { bridge, Buffer: Bytes } = globalThis;
  delete globalThis.bridge;
  const { parse, stringify } = JSON;
  const { now } = Date;

  async function call(name, argument) {
    const reply = parse(bridge("call", name, stringify(argument) ?? "{}"));
    if (Object.hasOwn(reply, "code")) throw Object.assign(new Error(reply.message), { code: reply.code });
    if (name === "sys_fetch" && reply.value?._body_encoding === "base64") {
      reply.value.body = new Bytes(Uint8Array.fromBase64(reply.value.body).buffer);
    }
    return reply.value;
  }

  // Awaiting, printing or returning adf itself must not call the host.
  const probes = ["then", "toJSON", "toString", "valueOf"];
  globalThis.adf = new Proxy({}, {
    get: (target, name) =>
      typeof name === "symbol" || probes.includes(name) ? target[name] : (argument) => call(name, argument),
  });

  function describe(value) {
    try {
      if (value instanceof Error) return value.code ? `${value} (${value.code})` : `${value}`;
      if (typeof value !== "object" || value instanceof RegExp) return String(value);
      return stringify(value instanceof Map || value instanceof Set ? [...value] : value) ?? "undefined";
    } catch {
      return "[a value that cannot be shown]";
    }
  }

  const print = (...values) => void bridge("print", values.map(describe).join(" "));
  globalThis.console = { log: print, info: print, warn: print, error: print, debug: print };

  const fail = (error) => bridge("throw", error === "" ? '""' : describe(error));

  const timers = new Map();
  let lastTimer = 0;
  const scheduler = (repeats) => (callback, delay, ...args) => {
    if (typeof callback !== "function") throw new TypeError("a timer needs a function");
    delay = Math.min(Math.max(Math.ceil(delay) || 0, 0), 2 ** 30);
    timers.set(++lastTimer, { id: lastTimer, due: now() + delay, delay, repeats, callback, args });
    return lastTimer;
  };
  globalThis.setTimeout = scheduler(false);
  globalThis.setInterval = scheduler(true);
  globalThis.clearTimeout = globalThis.clearInterval = (id) => void timers.delete(id);
  globalThis.queueMicrotask = (callback) => void Promise.resolve().then(() => callback()).catch(fail);

  // Fires a timer that is due. Gives the milliseconds to wait before the next
  // step, or undefined when there are no timers.
  function fireTimer() {
    let first;
    for (const timer of timers.values()) {
      if (!first || timer.due < first.due) first = timer;
    }
    if (!first) return undefined;
    const wait = first.due - now();
    if (wait > 0) return wait | 0;

    if (first.repeats) first.due = now() + Math.max(first.delay, 1);
    else timers.delete(first.id);
    try {
      first.callback.apply(undefined, first.args);
    } catch (error) {
      fail(error);
    }
    return 0;
  }

  async function start(body, givesFunction, argument) {
    try {
      let value = await body();
      if (givesFunction) {
        if (typeof value !== "function") return bridge("missing");
        value = await value(argument === "" ? undefined : parse(argument));
      }
      bridge("return", stringify(value) ?? "");
    } catch (error) {
      fail(error);
    }
  }

  return (...script) => (script.length > 0 ? void start(...script) : fireTimer());
})();
