// Calls the functions that trodden-functions wrote, at the address that is the argument.

import assert from "node:assert/strict";

import { Memory } from "trodden";

import { tools } from "./tools.js";

const desk = tools(new Memory(), { url: process.argv[2] });
// @ts-expect-error: the list has no such option.
await assert.rejects(desk.list({ from: "Search is slow", assignee: "nobody" }), /"carol"/);
// @ts-expect-error: a parameter is missing.
await assert.rejects(desk.list({ assignee: "carol" }), /from/);
assert.equal((await desk.list({ from: "Search is slow", assignee: "carol" })).status, "done");
assert.equal((await desk["who-has"]({ ticket: "Search is slow" })).answer, "carol");
