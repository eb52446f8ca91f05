// URL and URLSearchParams. Go splits an address, in url.go.
(() => {
  "use strict";
  const { bridge, TextDecoder } = globalThis;

  const escapeAll = (text, marks) => text.toWellFormed().replace(marks, (mark) =>
    encodeURIComponent(mark).replace(/[!'()~]/, (kept) => `%${kept.charCodeAt(0).toString(16).toUpperCase()}`));
  const escapeField = (text) => escapeAll(text, /[^\w*. -]/gu).replaceAll(" ", "+");
  const unescapeField = (text) => text.replaceAll("+", " ").replace(/(?:%[\da-f]{2})+/gi, (run) =>
    new TextDecoder("utf-8", { ignoreBOM: true }).decode(Uint8Array.fromHex(run.replaceAll("%", ""))));

  const pairsOf = (query) => query.split("&").filter(Boolean).map((field) => {
    const [name, ...value] = field.split("=");
    return [unescapeField(name), unescapeField(value.join("="))];
  });

  /** Makes a list of parameters stand for a URL's query. */
  let tie;

  class URLSearchParams {
    #query = "";
    #read = () => this.#query;
    #write = (query) => (this.#query = query);
    static {
      tie = (params, read, write) => ([params.#read, params.#write] = [read, write]);
    }
    constructor(from = "") {
      if (typeof from !== "object" || from === null) this.#query = String(from).replace(/^\?/, "");
      else this.#pairs = from[Symbol.iterator] ? [...from] : Object.entries(from);
    }
    get #pairs() { return pairsOf(this.#read()); }
    set #pairs(pairs) { this.#write(URLSearchParams.#join(pairs)); }
    static #join(pairs) { return pairs.map(([name, value]) => `${escapeField(String(name))}=${escapeField(String(value))}`).join("&"); }

    get size() { return this.#pairs.length; }
    getAll(name) { return this.#pairs.filter(([key]) => key === String(name)).map(([, value]) => value); }
    get(name) { return this.getAll(name)[0] ?? null; }
    has(name, value) { return this.getAll(name).some((found) => value === undefined || found === String(value)); }
    append(name, value) { this.#pairs = [...this.#pairs, [name, value]]; }
    delete(name, value) {
      this.#pairs = this.#pairs.filter(([key, found]) => key !== String(name) || (value !== undefined && found !== String(value)));
    }
    set(name, value) {
      const first = this.#pairs.findIndex(([key]) => key === String(name));
      const others = this.#pairs.filter(([key]) => key !== String(name));
      this.#pairs = others.toSpliced(first < 0 ? others.length : first, 0, [name, value]);
    }
    sort() { this.#pairs = this.#pairs.sort(([a], [b]) => (a > b) - (a < b)); }
    forEach(visit) { for (const [name, value] of this) visit(value, name, this); }
    entries() { return this.#pairs.values(); }
    keys() { return this.#pairs.map(([name]) => name).values(); }
    values() { return this.#pairs.map(([, value]) => value).values(); }
    [Symbol.iterator]() { return this.entries(); }
    toString() { return URLSearchParams.#join(this.#pairs); }
  }

  const escapeQuery = (query) => escapeAll(query, /[^!$-&(-;=?-~]/gu);
  const marked = (mark, text) => text && mark + text;

  function split(address, base) {
    const parts = JSON.parse(bridge("url", String(address), base === undefined ? "" : String(base)));
    if (!parts) throw new TypeError("Invalid URL");
    return { ...parts, query: escapeQuery(parts.query) };
  }

  function join({ protocol, username, password, hostname, port, pathname, query, fragment }) {
    const user = username + marked(":", password);
    const slashes = hostname || protocol === "file:" ? "//" : "";
    return protocol + slashes + (user && `${user}@`) + hostname + marked(":", port) + pathname + marked("?", query) + marked("#", fragment);
  }

  class URL {
    #parts;
    #params = new URLSearchParams();
    constructor(address, base) {
      this.#parts = split(address, base);
      tie(this.#params, () => this.#parts.query, (query) => (this.#parts.query = query));
    }
    static canParse(address, base) {
      try {
        return Boolean(split(address, base));
      } catch {
        return false;
      }
    }
    #change(parts) { this.href = join({ ...this.#parts, ...parts }); }
    #escaped(text) { return escapeAll(String(text), /[^\w.~%-]/gu); }

    get href() { return join(this.#parts); }
    set href(address) { this.#parts = split(address); }
    get origin() { return /^(http|ws)s?:$/.test(this.protocol) ? `${this.protocol}//${this.host}` : "null"; }
    get protocol() { return this.#parts.protocol; }
    set protocol(scheme) { this.#change({ protocol: `${String(scheme).split(":")[0]}:` }); }
    get username() { return this.#parts.username; }
    set username(name) { this.#change({ username: this.#escaped(name) }); }
    get password() { return this.#parts.password; }
    set password(word) { this.#change({ password: this.#escaped(word) }); }
    get host() { return this.hostname + marked(":", this.port); }
    set host(host) {
      const { hostname, port } = split(`x://${host}`);
      this.#change({ hostname, port: port || this.port });
    }
    get hostname() { return this.#parts.hostname; }
    set hostname(name) { this.#change({ hostname: split(`x://${name}`).hostname }); }
    get port() { return this.#parts.port; }
    set port(port) { this.#change({ port: /^\d*/.exec(port)[0] }); }
    get pathname() { return this.#parts.pathname; }
    set pathname(path) { this.#change({ pathname: escapeAll(String(path), /[?#]/g).replace(/^\/?/, "/") }); }
    get search() { return marked("?", this.#parts.query); }
    set search(query) { this.#parts.query = escapeQuery(String(query).replace(/^\?/, "")); }
    get searchParams() { return this.#params; }
    get hash() { return marked("#", this.#parts.fragment); }
    set hash(fragment) { this.#change({ fragment: String(fragment).replace(/^#/, "") }); }
    toString() { return this.href; }
    toJSON() { return this.href; }
  }

  Object.assign(globalThis, { URL, URLSearchParams });
})();
