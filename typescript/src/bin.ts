#!/usr/bin/env node
/** The command `trodden-functions`. */

import { parseArgs } from "node:util";

import { moduleOf } from "./functions.js";
import { Memory, readyTools } from "./memory.js";

const USAGE = `usage: trodden-functions APP [--store STORE] [--tenant NAME] [--server URL] > tools.ts

Prints a module with a typed function for each ready tool of an app. A server's token is read from TRODDEN_TOKEN.`;

try {
  const text = { type: "string" } as const;
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { store: text, tenant: text, server: text, help: { type: "boolean" } } });
  const [app, ...more] = positionals;
  if (values.help) {
    console.log(USAGE);
  } else if (app === undefined || more.length > 0) {
    console.error(USAGE);
    process.exitCode = 2;
  } else {
    const { store, tenant, server: url } = values;
    const memory = new Memory({ store, tenant, ...(url && { url, token: process.env.TRODDEN_TOKEN }) });
    process.stdout.write(moduleOf(await readyTools(memory, app).finally(() => memory.close())));
  }
} catch (error) {
  console.error(`error: ${(error as Error).message}`);
  process.exitCode = 1;
}
