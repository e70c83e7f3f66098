// Packs the npm packages: one for each given program, and the client, which depends on whichever fits the machine.
// usage: node pack.js FOLDER linux-x64=PROGRAM [darwin-arm64=PROGRAM ...], after `npm run build`

import { execSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));
const client = JSON.parse(readFileSync(join(here, "package.json"), "utf8"));
const [destination, ...programs] = process.argv.slice(2);

function pack(manifest, fill) {
  const folder = mkdtempSync(join(tmpdir(), "trodden-pack-"));
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  cpSync(join(here, "../LICENSE"), join(folder, "LICENSE"));
  fill(folder);
  const name = execSync("npm pack --silent", { cwd: folder, encoding: "utf8" }).trim();
  cpSync(join(folder, name), join(destination, name));
  rmSync(folder, { recursive: true });
  console.log(join(destination, name));
}

mkdirSync(destination, { recursive: true });
const optionalDependencies = {};
for (const given of programs) {
  const [, os, cpu, program] = /^(\w+)-(\w+)=(.+)$/.exec(given);
  const [name, file] = [`trodden-${os}-${cpu}`, os === "win32" ? "trodden.exe" : "trodden"];
  optionalDependencies[name] = client.version;
  pack({ name, version: client.version, description: `Trodden's program for ${os} on ${cpu}.`, license: client.license, os: [os], cpu: [cpu] }, (folder) => {
    cpSync(resolve(program), join(folder, file));
    chmodSync(join(folder, file), 0o755);
  });
}
pack({ ...client, optionalDependencies, scripts: undefined, devDependencies: undefined }, (folder) => cpSync(join(here, "dist"), join(folder, "dist"), { recursive: true }));
