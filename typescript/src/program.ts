/** Where the program `trodden` is. */

import { createRequire } from "node:module";

/** TRODDEN_PROGRAM, or else the one in this platform's package, or else the one on the PATH. */
export function program(): string {
  if (process.env.TRODDEN_PROGRAM) return process.env.TRODDEN_PROGRAM;
  const file = process.platform === "win32" ? "trodden.exe" : "trodden";
  try {
    return createRequire(import.meta.url).resolve(`trodden-${process.platform}-${process.arch}/${file}`);
  } catch {
    return "trodden";
  }
}
