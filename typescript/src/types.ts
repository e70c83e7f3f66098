/** Short names for the types that are generated from the OpenAPI document. */

import type { components, operations } from "./api.js";

export type Operation = keyof operations;
/** The fields of an operation, such as `Input<"recall">`. */
export type Input<Name extends Operation> = operations[Name]["requestBody"]["content"]["application/json"];
export type Output<Name extends Operation> = operations[Name]["responses"][200]["content"]["application/json"];

export type Fault = components["schemas"]["Fault"];
export type Result = components["schemas"]["Result"];
export type Tool = components["schemas"]["Tool"];

/** What a call takes beside its tool and its arguments. */
export type CallOptions = Omit<Input<"call">, "app" | "tool" | "arguments">;
/** Where and as whom tools are called, and the server's check that verifies each result. */
export type Place = Pick<CallOptions, "url" | "username" | "check">;

/** As much of JSON Schema as a tool's `parameters` and `result` use. */
export interface Schema {
  type: string;
  description?: string;
  enum?: string[];
  format?: string;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}
