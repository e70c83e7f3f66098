// The ways of sending that the protocol can't pause. This runs in the own world of each page and worker. It holds a
// socket's message until the gate has seen it, so one that is never judged is never sent, and it takes the other ways
// away. Pages must do without those anyway, since some browsers lack them.
(isLasting) => {
  const ask = globalThis.troddenSends;
  if (!ask) return;
  delete globalThis.troddenSends;
  const waiting = new Map();
  let [last, isGated, queue] = [0, true, Promise.resolve()];

  /** Resolves to whether a message may be sent. Messages keep their order, although a Blob takes time to read. */
  function judged(url, data) {
    const text = typeof data === "string" ? data : new Blob([data]).text();
    const verdict = async () => {
      const held = { id: ++last, url, text: (await text).toWellFormed() };
      return !isGated || new Promise((resolve) => (waiting.set(held.id, resolve), ask(JSON.stringify(held))));
    };
    return (queue = queue.then(verdict).catch(() => false));
  }
  const copyOf = (data) => (data instanceof Blob || data instanceof ArrayBuffer || ArrayBuffer.isView(data) ? structuredClone(data) : String(data));

  function hold(Channel, open, addressOf) {
    if (!Channel) return;
    const { send, close } = Channel.prototype;
    Channel.prototype.send = function (data) {
      if (this.readyState !== open) return send.call(this, data);
      const copy = copyOf(data);
      judged(addressOf(this), copy).then((isSent) => isSent && send.call(this, copy));
    };
    Channel.prototype.close = function (...given) {
      queue.then(() => close.apply(this, given));
    };
  }
  hold(globalThis.WebSocket, 1, (socket) => socket.url);
  hold(globalThis.RTCDataChannel, "open", (channel) => `rtc://peer/${channel.label}`);

  if (globalThis.WebSocketStream) {
    const { get } = Object.getOwnPropertyDescriptor(WebSocketStream.prototype, "opened");
    const gated = new WeakMap();
    const behindGate = (url, writer) =>
      new WritableStream({
        write: (data, _, copy = copyOf(data)) => judged(url, copy).then((isSent) => isSent && writer.write(copy)),
        close: () => writer.close(),
        abort: (reason) => writer.abort(reason),
      });
    Object.defineProperty(WebSocketStream.prototype, "opened", {
      get() {
        if (!gated.has(this)) gated.set(this, get.call(this).then((own) => ({ ...own, writable: behindGate(this.url, own.writable.getWriter()) })));
        return gated.get(this);
      },
    });
  }

  delete globalThis.WebTransport;
  delete globalThis.fetchLater;
  if (globalThis.document) {
    const dropRules = () => document.querySelectorAll("script[type=speculationrules]").forEach((rules) => rules.remove());
    new MutationObserver(dropRules).observe(document, { subtree: true, childList: true });
  }
  // These workers would outlive the gate in a browser or a profile that outlives the task.
  if (isLasting && globalThis.Navigator) {
    delete globalThis.SharedWorker;
    delete Navigator.prototype.serviceWorker;
  }

  const release = (id, isSent) => (waiting.get(id)?.(isSent), void waiting.delete(id));
  Object.defineProperty(globalThis, Symbol.for("trodden"), { value: { release, leave: () => void (isGated = false) } });
}
