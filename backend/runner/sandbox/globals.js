// The web's small utilities, which QuickJS lacks. None reaches the host.
(() => {
  "use strict";
  const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const named = (name, message) => Object.assign(new Error(message), { name });

  function fromCharCodes(codes) {
    const pieces = [];
    for (let i = 0; i < codes.length; i += 8192) {
      pieces.push(String.fromCharCode.apply(null, codes.subarray(i, i + 8192)));
    }
    return pieces.join("");
  }

  globalThis.btoa = (value) => {
    const text = String(value);
    if (/[^\0-\xff]/.test(text)) throw named("InvalidCharacterError", "btoa takes only Latin-1 characters");
    const codes = new Uint8Array(Math.ceil(text.length / 3) * 4).fill(61);
    for (let i = 0, at = 0; i < text.length; i += 3) {
      const group = (text.charCodeAt(i) << 16) | (text.charCodeAt(i + 1) << 8) | text.charCodeAt(i + 2);
      for (let k = 0; k < 4 && k <= text.length - i; k++) {
        codes[at++] = alphabet.charCodeAt((group >> (18 - 6 * k)) & 63);
      }
    }
    return fromCharCodes(codes);
  };

  globalThis.atob = (value) => {
    let text = String(value).replace(/[\t\n\f\r ]/g, "");
    if (text.length % 4 === 0) text = text.replace(/==?$/, "");
    if (text.length % 4 === 1 || /[^A-Za-z0-9+/]/.test(text)) throw named("InvalidCharacterError", "atob takes only base64");
    const codes = new Uint8Array(Math.floor((text.length * 3) / 4));
    for (let i = 0, at = 0, bits = 0, held = 0; i < text.length; i++) {
      bits = (bits << 6) | alphabet.indexOf(text[i]);
      if ((held += 6) >= 8) codes[at++] = bits >> (held -= 8);
    }
    return fromCharCodes(codes);
  };

  globalThis.TextEncoder = class TextEncoder {
    encoding = "utf-8";
    encode(value = "") {
      const binary = unescape(encodeURIComponent(String(value).toWellFormed()));
      const bytes = new Uint8Array(binary.length);
      for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
      return bytes;
    }
  };

  // One character of UTF-8, or as much of a broken one as becomes one U+FFFD.
  const sequence =
    /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]?|(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf]{0,2}|[\x80-\xff]/g;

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
