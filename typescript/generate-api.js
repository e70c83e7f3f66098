// Writes src/api.ts from the OpenAPI document that the program serves, so the types can't drift from the operations.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import openapi, { astToString } from "openapi-typescript";

const folder = await mkdtemp(join(tmpdir(), "trodden-api-"));
const flags = ["--json", "--port", "0", "--embeddings", "off", "--store", join(folder, "memory.db")];
const server = spawn(process.env.TRODDEN_PROGRAM || "trodden", ["serve", ...flags], { stdio: ["ignore", "pipe", "inherit"] });
const ended = once(server, "close");
try {
  const [line] = await Promise.race([once(server.stdout, "data"), ended]);
  const types = await openapi(new URL("/openapi.json", JSON.parse(line).url), { defaultNonNullable: false });
  await writeFile(new URL("src/api.ts", import.meta.url), astToString(types));
} finally {
  server.kill();
  await ended.finally(() => rm(folder, { recursive: true }));
}
