/** How a call reaches Trodden: through the pipes of a process of our own, or over HTTP. */

import { spawn, type ChildProcessByStdio } from "node:child_process";
import type { Socket } from "node:net";

import { program } from "./program.js";
import type { Fault } from "./types.js";

/** `kind` is a word such as `invalid`, `not_found`, `conflict`, `forbidden`, `busy` or `unavailable`. */
export class TroddenError extends Error {
  override readonly name = "TroddenError";
  readonly kind: Fault["kind"];
  readonly hint: string | undefined;

  constructor({ kind, error, hint }: Fault, options?: ErrorOptions) {
    super(hint ? `${error}; ${hint}` : error, options);
    this.kind = kind;
    this.hint = hint ?? undefined;
  }
}

export interface Transport {
  call(operation: string, fields: object): Promise<unknown>;
  close(): Promise<void>;
}

function unavailable(error: string, hint: string, cause?: unknown): TroddenError {
  return new TroddenError({ kind: "unavailable", error, hint }, { cause });
}

interface Reply {
  id: number;
  output?: unknown;
  fault?: Fault;
}

/** The process ends when its input closes, so it never outlives this one. */
export class Pipe implements Transport {
  readonly #process: ChildProcessByStdio<Socket, Socket, null>;
  /** Gives the error for each call that can get no reply. */
  readonly #ended: Promise<TroddenError>;
  readonly #waiting = new Map<number, (reply: Reply | TroddenError) => void>();
  #calls = 0;

  constructor(flags: readonly string[], variables: Record<string, string>) {
    const path = program();
    const child = spawn(path, ["serve", "--pipe", ...flags], { env: { ...process.env, ...variables }, stdio: ["pipe", "pipe", "inherit"] });
    this.#process = child as ChildProcessByStdio<Socket, Socket, null>;
    this.#ended = new Promise((end) => {
      child.on("error", (cause) => end(unavailable(`the program \`${path}\` can't be started`, "put `trodden` on your PATH, or set TRODDEN_PROGRAM", cause)));
      child.on("close", () => end(unavailable("the process of this memory has ended", "unless it was closed, its standard error says why")));
    });
    void this.#ended.then((error) => this.#waiting.forEach((settle) => settle(error)));
    // A write fails only if the process has ended, which `#ended` reports.
    child.stdin.on("error", () => {});
    // Not readline: newer versions of it also end a line at U+2028, which a JSON string may hold.
    let unfinished = "";
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      const lines = (unfinished + text).split("\n");
      unfinished = lines.pop() ?? "";
      lines.map((line) => JSON.parse(line) as Reply).forEach((reply) => this.#waiting.get(reply.id)?.(reply));
    });
    this.#holdNodeWhileBusy();
  }

  /** An idle memory doesn't keep a script from ending. */
  #holdNodeWhileBusy(): void {
    const isBusy = this.#waiting.size > 0 || !this.#process.stdin.writable;
    for (const handle of [this.#process, this.#process.stdout]) handle[isBusy ? "ref" : "unref"]();
  }

  async call(operation: string, fields: object): Promise<unknown> {
    if (!this.#process.stdin.writable) throw await this.#ended;
    const id = this.#calls++;
    this.#process.stdin.write(`${id} ${operation} ${JSON.stringify(fields)}\n`);
    const reply = await new Promise<Reply | TroddenError>((settle) => {
      this.#waiting.set(id, settle);
      this.#holdNodeWhileBusy();
    });
    this.#waiting.delete(id);
    this.#holdNodeWhileBusy();
    if (reply instanceof TroddenError) throw reply;
    if (reply.fault) throw new TroddenError(reply.fault);
    return reply.output;
  }

  async close(): Promise<void> {
    this.#process.stdin.end();
    this.#holdNodeWhileBusy();
    await this.#ended;
  }
}

export class Http implements Transport {
  readonly #url: string;
  readonly #headers: Record<string, string>;

  constructor(url: string, token?: string) {
    this.#url = url.replace(/\/+$/, "");
    this.#headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  }

  async call(operation: string, fields: object): Promise<unknown> {
    // A redirect would carry the request to another server.
    const request: RequestInit = { method: "POST", headers: this.#headers, body: JSON.stringify(fields), redirect: "manual" };
    const response = await fetch(`${this.#url}/v1/${operation}`, request).catch((cause: unknown) => {
      throw unavailable("the server can't be reached", "after `run` or `call`, ask again with the same key", cause);
    });
    const body = (await response.json().catch(() => undefined)) as Partial<Fault> | undefined;
    if (response.ok && body) return body;
    if (body?.kind && body.error) throw new TroddenError(body as Fault);
    throw unavailable(`the server answered ${response.status}, and not as Trodden does`, "check that the address is Trodden's");
  }

  /** There is nothing to close: `fetch` keeps its own connections. */
  async close(): Promise<void> {}
}
