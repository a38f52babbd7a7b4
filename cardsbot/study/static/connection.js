// The socket. It reconnects by itself, and the server then sends the whole page again.

const LONGEST_RETRY = 4000;

/** A secret that is kept in a storage, so that only this browser can carry on a visit. */
function secret(storageName) {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const fresh = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  try {
    const storage = window[storageName];
    const name = `cardsbot ${location.pathname}`;
    if (!storage.getItem(name)) storage.setItem(name, fresh);
    return storage.getItem(name);
  } catch {
    return fresh; // Storage is blocked. The visit survives a dropped connection, but no reload.
  }
}

export class Connection {
  #hello = {
    type: "hello",
    key: secret("localStorage"),
    tab: secret("sessionStorage"),
    query: location.search,
  };
  #awaited = new Map();
  #count = 0;
  #retry = 250;
  #socket;

  /** `onMessage` is given each message, and `onLost` is called whenever the socket closes. */
  constructor(onMessage, onLost) {
    this.onMessage = onMessage;
    this.onLost = onLost;
    this.stopped = false;
    this.#open();
  }

  #open() {
    const address = new URL("socket", location.href);
    address.protocol = address.protocol.replace("http", "ws");
    const socket = new WebSocket(address);
    this.#socket = socket;
    socket.onopen = () => socket.send(JSON.stringify(this.#hello));
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      this.#retry = 250;
      this.onMessage(message);
      this.#awaited.get(message.ack)?.(message);
      this.#awaited.delete(message.ack);
    };
    socket.onclose = () => this.#lose();
  }

  #lose() {
    this.#socket.onclose = null;
    this.#socket.onmessage = null;
    this.#socket.close();
    for (const answer of this.#awaited.values()) answer({ lost: true });
    this.#awaited.clear();
    if (this.stopped) return;
    this.onLost();
    setTimeout(() => this.#open(), this.#retry * (1 + Math.random()));
    this.#retry = Math.min(2 * this.#retry, LONGEST_RETRY);
  }

  /** Send a message that needs no answer. Returns whether the socket was open. */
  tell(type, fields = {}) {
    const open = this.#socket.readyState === WebSocket.OPEN;
    if (open) this.#socket.send(JSON.stringify({ type, ...fields }));
    return open;
  }

  /** Send a message, and resolve to its answer, or to `{lost: true}`. */
  ask(type, fields = {}) {
    this.#count += 1;
    const n = this.#count;
    if (!this.tell(type, { ...fields, n })) return Promise.resolve({ lost: true });
    // A phone that changes network leaves a socket that looks open and is dead.
    setTimeout(() => this.#awaited.has(n) && this.#lose(), 10_000);
    return new Promise((resolve) => this.#awaited.set(n, resolve));
  }
}
