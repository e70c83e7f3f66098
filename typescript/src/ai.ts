/** An app's tools for the Vercel AI SDK. */

import { jsonSchema, tool as aiTool, type JSONSchema7, type ToolSet } from "ai";

import { newKey, readyTools, type Memory } from "./memory.js";
import type { Place, Schema, Tool } from "./types.js";

const ON_UNKNOWN = "If the status is `unknown`, tell the user, and don't do the task another way.";

/**
 * The ready tools of an app, for `tools` of `generateText`, `streamText` or an agent. With `search`, only those that are
 * nearest to its words. The model chooses a tool and its arguments, and never the address.
 */
export async function aiTools(memory: Memory, { app, search, ...place }: Place & { app: string; search?: string }): Promise<ToolSet> {
  // A call keeps its key until it has a result, so a model that tries again after a lost reply writes nothing twice.
  const keys = new Map<string, string>();

  async function call(tool: Tool, values: Record<string, unknown>): Promise<object> {
    const request = JSON.stringify([tool.name, values], Object.keys(values).sort());
    const key = keys.get(request) ?? newKey();
    keys.set(request, key);
    const result = await memory.call({ ...place, app, tool: tool.name, arguments: values, key, by_model: true });
    keys.delete(request);
    const fields = (tool.result as Schema).properties ?? {};
    return Object.fromEntries(Object.entries(result).filter(([name]) => name in fields));
  }

  const described = (tool: Tool) =>
    aiTool({
      description: tool.writes ? `${tool.description}\n${ON_UNKNOWN}` : tool.description,
      inputSchema: jsonSchema<Record<string, unknown>>(tool.parameters as JSONSchema7),
      // A strict schema has no optional parameters, so the model would have to make up their values.
      strict: false,
      execute: (values) => call(tool, values),
    });
  return Object.fromEntries((await readyTools(memory, app, search)).map((tool) => [tool.name, described(tool)]));
}
