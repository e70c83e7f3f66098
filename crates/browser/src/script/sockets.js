// The protocol can't pause a socket's message, so this runs in the page's own world and holds each until the gate has
// seen it. A message that is never judged is never sent.
(() => {
  const ask = globalThis.troddenSends;
  if (!ask || !globalThis.WebSocket) return;
  delete globalThis.troddenSends;
  const { send, close } = WebSocket.prototype;
  const waiting = new Map();
  let [last, isGated] = [0, true];

  const textOf = (data) => (typeof data === "string" ? data : data instanceof Blob ? "" : new TextDecoder().decode(data));
  WebSocket.prototype.send = function (data) {
    if (!isGated || this.readyState !== WebSocket.OPEN) return send.call(this, data);
    const copy = typeof data === "object" ? structuredClone(data) : String(data);
    waiting.set(++last, { socket: this, copy });
    ask(JSON.stringify({ id: last, url: this.url, text: textOf(copy).toWellFormed() }));
  };
  WebSocket.prototype.close = function (...given) {
    const latest = [...waiting.values()].findLast(({ socket }) => socket === this);
    if (latest) latest.then = () => close.apply(this, given);
    else close.apply(this, given);
  };

  function release(id, isSent) {
    const held = waiting.get(id);
    waiting.delete(id);
    if (held && isSent) send.call(held.socket, held.copy);
    held?.then?.();
  }
  Object.defineProperty(globalThis, Symbol.for("trodden"), { value: { release, leave: () => void (isGated = false) } });
})();
