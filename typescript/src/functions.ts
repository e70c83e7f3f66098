/** Writes the source of a module with a typed function for each tool. An app's words stand only in strings and comments. */

import type { Schema, Tool } from "./types.js";

const literal = (text: string): string => JSON.stringify(text);
const comment = (text: string): string => `/** ${text.replace(/\s+/g, " ").replaceAll("*/", "*\\/")} */`;

function typeOf(schema: Schema): string {
  if (schema.items) return `ReadonlyArray<${typeOf(schema.items)}>`;
  if (schema.enum) return schema.enum.map(literal).join(" | ");
  if (schema.format === "date") return "`${number}-${number}-${number}`";
  return schema.type === "number" ? "number" : "string";
}

function method(tool: Tool): string {
  const { properties = {}, required = [] } = tool.parameters as Schema;
  const fields = Object.entries(properties).map(
    ([name, schema]) => `
        ${comment(schema.description ?? name)}
        ${literal(name)}${required.includes(name) ? "" : "?"}: ${typeOf(schema)};`,
  );
  const values = fields.length > 0 ? `{${fields.join("")}\n      }` : "Record<string, never>";
  return `
    ${comment(tool.description)}
    ${literal(tool.name)}: (
      values: ${values}${required.length > 0 ? "" : " = {}"},
      options: CallOptions = {},
    ): Promise<Result> =>
      memory.call({ ...place, ...options, app: ${literal(tool.app)}, tool: ${literal(tool.name)}, arguments: values }),`;
}

export function moduleOf(tools: Tool[]): string {
  return `// Written by trodden-functions. Run it again when the app's tools have changed.

import type { CallOptions, Memory, Place, Result } from "trodden";

export function tools(memory: Memory, place: Place = {}) {
  return {${tools.map(method).join("")}
  };
}
`;
}
