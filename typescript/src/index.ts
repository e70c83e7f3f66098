/**
 * A workflow memory for web agents.
 *
 * `Memory` starts the `trodden` program or calls a server. `trodden/ai` hands an app's tools to the Vercel AI SDK.
 */

export { Memory, type ProcessOptions, type ServerOptions } from "./memory.js";
export { TroddenError } from "./transport.js";
export type { CallOptions, Input, Output, Place, Result, Tool } from "./types.js";
