// The small utilities of the web and of Node, which QuickJS lacks. None reaches the host.
(() => {
  "use strict";
  const named = (name, message) => Object.assign(new Error(message), { name });

  function fromCharCodes(codes) {
    const pieces = [];
    for (let i = 0; i < codes.length; i += 8192) {
      pieces.push(String.fromCharCode.apply(null, codes.subarray(i, i + 8192)));
    }
    return pieces.join("");
  }

  function toCharCodes(text) {
    const codes = new Uint8Array(text.length);
    for (let i = 0; i < codes.length; i++) codes[i] = text.charCodeAt(i);
    return codes;
  }

  globalThis.btoa = (value) => {
    const text = String(value);
    if (/[\u0100-\uffff]/.test(text)) throw named("InvalidCharacterError", "btoa takes only Latin-1 characters");
    return toCharCodes(text).toBase64();
  };

  globalThis.atob = (value) => {
    try {
      return fromCharCodes(Uint8Array.fromBase64(String(value)));
    } catch (error) {
      throw error instanceof SyntaxError ? named("InvalidCharacterError", "atob takes only base64") : error;
    }
  };

  globalThis.TextEncoder = class TextEncoder {
    encoding = "utf-8";
    encode(value = "") {
      return toCharCodes(unescape(encodeURIComponent(String(value).toWellFormed())));
    }
  };

  // One character of UTF-8, or as much of a broken one as becomes one U+FFFD.
  const sequence = new RegExp([
    /[\xc2-\xdf][\x80-\xbf]/,
    /(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]?/,
    /(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf]{0,2}/,
    /[\x80-\xff]/,
  ].map((length) => length.source).join("|"), "g");

  globalThis.TextDecoder = class TextDecoder {
    encoding = "utf-8";
    constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
      if (!/^utf-?8$/i.test(label)) throw new RangeError("only UTF-8 can be decoded");
      Object.assign(this, { fatal, ignoreBOM });
    }
    decode(input = new Uint8Array()) {
      const bytes = ArrayBuffer.isView(input)
        ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength)
        : new Uint8Array(input);
      const text = fromCharCodes(bytes).replace(sequence, (character) => {
        try {
          return decodeURIComponent(escape(character));
        } catch {
          if (this.fatal) throw new TypeError("the data is not valid UTF-8");
          return "\ufffd";
        }
      });
      return !this.ignoreBOM && text[0] === "\ufeff" ? text.slice(1) : text;
    }
  };

  // Node skips what is not of the encoding's alphabet, where the engine would refuse it.
  function fromAnyBase64(text) {
    const digits = text.replace(/=.*|[^\w+/-]/gs, "").replaceAll("-", "+").replaceAll("_", "/");
    return Uint8Array.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
  }
  const { TextEncoder, TextDecoder } = globalThis;
  const utf8 = [(text) => new TextEncoder().encode(text), (bytes) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes)];
  const latin1 = [toCharCodes, fromCharCodes];
  const encodings = new Map(Object.entries({
    utf8, "utf-8": utf8, latin1, binary: latin1,
    ascii: [toCharCodes, (bytes) => fromCharCodes(bytes.map((byte) => byte & 127))],
    base64: [fromAnyBase64, (bytes) => bytes.toBase64()],
    base64url: [fromAnyBase64, (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true })],
    hex: [(text) => Uint8Array.fromHex(/^(?:[\da-f]{2})*/i.exec(text)[0]), (bytes) => bytes.toHex()],
  }));
  function encodingOf(name = "utf8") {
    const [read, write] = encodings.get(String(name).toLowerCase()) ?? [];
    if (!read) throw new TypeError(`Unknown encoding: ${name}`);
    return { read, write };
  }

  // The part of Node's Buffer that turns bytes into text and back.
  globalThis.Buffer = class Buffer extends Uint8Array {
    static from(value, ...rest) {
      if (typeof value === "string") return new Buffer(encodingOf(rest[0]).read(value).buffer);
      if (value instanceof ArrayBuffer) return new Buffer(value, ...rest);
      if (typeof value !== "object" || value === null) throw new TypeError("a Buffer is made of text, bytes or a list of numbers");
      return new Buffer(value.type === "Buffer" ? value.data : value);
    }
    static alloc(size, byte = 0) {
      if (typeof byte !== "number") throw new TypeError("a Buffer can be filled only with a number");
      return new Buffer(size).fill(byte);
    }
    static concat(parts, length = parts.reduce((sum, part) => sum + part.length, 0)) {
      const whole = new Buffer(length);
      let at = 0;
      for (const part of parts) {
        const fitting = part.subarray(0, length - at);
        whole.set(fitting, at);
        at += fitting.length;
      }
      return whole;
    }
    static byteLength = (value, encoding) => (typeof value === "string" ? Buffer.from(value, encoding) : value).byteLength;
    static isBuffer = (value) => value instanceof Buffer;
    equals(other) {
      return this.length === other.length && this.every((byte, i) => byte === other[i]);
    }
    slice(start, end) {
      return this.subarray(start, end);
    }
    toString(encoding, start = 0, end = this.length) {
      return encodingOf(encoding).write(this.subarray(Math.max(start, 0), Math.max(end, 0)));
    }
    toJSON() {
      return { type: "Buffer", data: [...this] };
    }
  };

  function clone(value, copies) {
    if (typeof value === "function" || typeof value === "symbol") {
      throw named("DataCloneError", `a ${typeof value} cannot be cloned`);
    }
    if (typeof value !== "object" || value === null) return value;
    if (copies.has(value)) return copies.get(value);
    const keep = (copy) => (copies.set(value, copy), copy);

    if (value instanceof Date || value instanceof RegExp) return keep(new value.constructor(value));
    if (value instanceof Error) return keep(named(value.name, value.message));
    if (value instanceof ArrayBuffer) return keep(value.slice(0));
    if (ArrayBuffer.isView(value)) {
      return keep(new value.constructor(clone(value.buffer, copies), value.byteOffset, value.length ?? value.byteLength));
    }
    if (value instanceof Map) {
      const map = keep(new Map());
      for (const [key, item] of value) map.set(clone(key, copies), clone(item, copies));
      return map;
    }
    if (value instanceof Set) {
      const set = keep(new Set());
      for (const item of value) set.add(clone(item, copies));
      return set;
    }
    const copy = keep(Array.isArray(value) ? new Array(value.length) : {});
    for (const key of Object.keys(value)) {
      // Assigning would treat a key named __proto__ as the prototype.
      Object.defineProperty(copy, key, { value: clone(value[key], copies), writable: true, enumerable: true, configurable: true });
    }
    return copy;
  }
  globalThis.structuredClone = (value) => clone(value, new Map());
})();
