/** The operations, as methods. */

import { randomUUID } from "node:crypto";

import { Http, Pipe, TroddenError, type Transport } from "./transport.js";
import type { Input, Operation, Output, Result, Tool } from "./types.js";

/** For a process of this memory's own. */
export interface ProcessOptions {
  /** A file, or the address of a PostgreSQL database. */
  store?: string;
  tenant?: string;
  /** By name, such as `PASSWORD`. */
  secrets?: Record<string, string>;
  /** Any more flags of `trodden serve`. */
  flags?: readonly string[];
}

/** For a server that is running. Its token names the tenant. */
export interface ServerOptions {
  url: string;
  token?: string;
}

export function newKey(): string {
  return `trodden-auto-${randomUUID().replaceAll("-", "")}`;
}

function connect({ url, token, store, tenant, secrets, flags }: ProcessOptions & Partial<ServerOptions>): Transport {
  if (url && (store || tenant || secrets || flags)) {
    throw new TypeError("a server has its own store, secrets and flags, and the token names the tenant");
  } else if (url) {
    return new Http(url, token);
  } else if (token) {
    throw new TypeError("a token is for a server, so give its `url` too");
  }
  // Other users can read a process's arguments, and a store's address may hold a password.
  const variables = Object.fromEntries(Object.entries(secrets ?? {}).map(([name, value]) => [`TRODDEN_SECRET_${name}`, value]));
  return new Pipe([...(flags ?? []), ...(tenant === undefined ? [] : [`--tenant=${tenant}`])], { ...variables, ...(store && { TRODDEN_STORE: store }) });
}

/** One tenant's memory. Calls may run side by side. A failure rejects with a `TroddenError`. */
export class Memory {
  readonly #transport: Transport;

  constructor(options: ProcessOptions | ServerOptions = {}) {
    this.#transport = connect(options);
  }

  #send<Name extends Operation>(operation: Name, fields: Input<Name>): Promise<Output<Name>> {
    return this.#transport.call(operation, fields) as Promise<Output<Name>>;
  }

  /** Learns one run in the run format. */
  learn(run: Input<"learn">): Promise<Output<"learn">> {
    return this.#send("learn", run);
  }

  /** The workflows and lessons for a task, as text for a prompt. */
  recall(fields: Input<"recall">): Promise<Output<"recall">> {
    return this.#send("recall", fields);
  }

  /** The next step on a page, after the steps so far. */
  next(fields: Input<"next">): Promise<Output<"next">> {
    return this.#send("next", fields);
  }

  /** Says how a stored run really ended. */
  report(fields: Input<"report">): Promise<Output<"report">> {
    return this.#send("report", fields);
  }

  async list(fields: Input<"list"> = {}): Promise<Output<"list">["workflows"]> {
    return (await this.#send("list", fields)).workflows;
  }

  show(fields: Input<"show">): Promise<Output<"show">> {
    return this.#send("show", fields);
  }

  /** Erases a run, a workflow or an app, with all that was derived from it. */
  forget(fields: Input<"forget">): Promise<Output<"forget">> {
    return this.#send("forget", fields);
  }

  /** Does a task from memory in a browser. Give a `key` if you may ever send the request again. */
  run(fields: Omit<Input<"run">, "key"> & { key?: string }): Promise<Result> {
    return this.#send("run", { ...fields, key: fields.key ?? newKey() });
  }

  /** The learned tasks as typed functions; with `search`, the ready ones that are nearest to those words. */
  async tools(fields: Input<"tools"> = {}): Promise<Tool[]> {
    return (await this.#send("tools", fields)).tools;
  }

  /** Calls a tool in a browser. Give a `key` if you may ever send the request again. */
  call(fields: Input<"call">): Promise<Result> {
    return this.#send("call", { ...fields, key: fields.key ?? newKey() });
  }

  /** Leaves a call in the store for a server to make, and returns at once. */
  start(fields: Input<"start">): Promise<Output<"start">> {
    return this.#send("start", { ...fields, key: fields.key ?? newKey() });
  }

  /** How a started call stands. */
  job(fields: Input<"job">): Promise<Output<"job">> {
    return this.#send("job", fields);
  }

  /** The audit trail, newest first. */
  async calls(fields: Input<"calls"> = {}): Promise<Output<"calls">["calls"]> {
    return (await this.#send("calls", fields)).calls;
  }

  /** Gives a tool, or one of its parameters, another name. Former names keep working. */
  rename(fields: Input<"rename">): Promise<Tool> {
    return this.#send("rename", fields);
  }

  /** A tool's file, and where its last call stopped. */
  program(fields: Input<"program">): Promise<Output<"program">> {
    return this.#send("program", fields);
  }

  /** Puts a new version of a tool's file, which is kept only if it passes a rehearsal. */
  revise(fields: Input<"revise">): Promise<Output<"revise">> {
    return this.#send("revise", fields);
  }

  /** Calls a tool up to its first write, and sends nothing. */
  rehearse(fields: Input<"rehearse">): Promise<Result> {
    return this.#send("rehearse", fields);
  }

  /** Opens a session in which you do a tool's task on another app, with its write held. */
  adapt(fields: Input<"adapt">): Promise<Output<"adapt">> {
    return this.#send("adapt", fields);
  }

  /** The writes whose outcome is unknown. */
  async unresolved(): Promise<Output<"unresolved">["writes"]> {
    return (await this.#send("unresolved", {})).writes;
  }

  resolve(fields: Input<"resolve">): Promise<Output<"resolve">> {
    return this.#send("resolve", fields);
  }

  /** Opens a browser whose steps you choose. */
  open(fields: Input<"open">): Promise<Output<"open">> {
    return this.#send("open", fields);
  }

  look(fields: Input<"look">): Promise<Output<"look">> {
    return this.#send("look", fields);
  }

  act(fields: Input<"act">): Promise<Output<"act">> {
    return this.#send("act", fields);
  }

  /** Ends a session and stores its run. */
  finish(fields: Input<"finish">): Promise<Result> {
    return this.#send("finish", fields);
  }

  /** Waits for the calls under way, and ends the process. */
  close(): Promise<void> {
    return this.#transport.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** An app's ready tools. It is an error if there are none, since a model would then make up its answer. */
export async function readyTools(memory: Memory, app: string, search?: string): Promise<Tool[]> {
  const tools = (await memory.tools({ app, search })).filter((tool) => tool.ready);
  if (tools.length > 0) return tools;
  throw new TroddenError({ kind: "not_found", error: `the app ${JSON.stringify(app)} has no ready tool`, hint: "`trodden tools` lists each app's tools and their problems" });
}
