// The operations, through a process of its own and through the server whose address is the argument.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Memory, TroddenError } from "trodden";

const url = process.argv[2];
const page = { url: "http://shop.test/", tree: '- textbox "Customer" [ref=a]\n- button "Search" [ref=b]' };

function search(name: string) {
  const steps = [{ page, action: "fill", ref: "a", value: name }, { page, action: "click", ref: "b" }];
  return { task: `Find the orders of ${name}`, steps, final_page: { url: "http://shop.test/orders", tree: `- heading ${name}` } };
}

for (const [way, options] of [["its own process", {}], ["a server", { url }]] as const) {
  test(`a memory learns, suggests and forgets through ${way}`, async () => {
    await using memory = new Memory(options);
    const learned = await memory.learn(search("Ada Lovelace"));
    assert.match((await memory.recall({ task: "Find the orders of Alan Turing", app: page.url })).text, /customer = "Alan Turing"/);
    assert.equal((await memory.next({ task: "Find the orders of Alan Turing", page })).value, "Alan Turing");
    assert.equal((await memory.report({ run: learned.id, success: true, evidence: "person" })).evidence, "person");
    const [workflow] = await memory.list();
    assert.equal((await memory.show({ workflow: workflow.id })).runs[0].id, learned.id);
    assert.equal((await memory.forget({ run: learned.id })).workflows, 1);
    assert.deepEqual(await memory.unresolved(), []);
    await assert.rejects(memory.show({ workflow: workflow.id }), (error) => error instanceof TroddenError && error.kind === "not_found" && !!error.hint);
  });
}

test("every operation of the server is a method", async () => {
  const { paths } = (await (await fetch(`${url}/openapi.json`)).json()) as { paths: object };
  assert.deepEqual(Object.keys(paths).filter((path) => !(path.replace("/v1/", "") in Memory.prototype)), []);
});

test("calls side by side get their own replies whole, and close waits for them", async () => {
  const memory = new Memory({ tenant: "acme", secrets: { CODE: "zq-81-unusual" } });
  const tasks = Array.from({ length: 20 }, (_, number) => `Find ${"ä".repeat(900)}\u2028${number}`);
  const learned = await Promise.all(tasks.map((task) => memory.learn({ task, steps: [], answer: "zq-81-unusual \ud83d" })));
  const reports = Promise.all(learned.map(({ id }) => memory.report({ run: id, success: true, evidence: "check" })));
  await memory.close();
  assert.deepEqual((await reports).map(({ task }) => task), tasks);
  await assert.rejects(memory.list(), /has ended/);
});

test("a memory that is never closed lets the script end", async () => {
  new Memory({ tenant: "idle" });
  assert.deepEqual(await new Memory({ tenant: "idle" }).list(), []);
});

test("what can't be reached is an error that names the cure", async () => {
  await assert.rejects(new Memory({ store: "." }).list(), /standard error says why/);
  await assert.rejects(new Memory({ url: `${url}/elsewhere` }).list(), TroddenError);
  assert.throws(() => new Memory({ url, tenant: "acme" }), /the token names the tenant/);
  process.env.TRODDEN_PROGRAM = "./missing";
  await assert.rejects(new Memory().list(), /set TRODDEN_PROGRAM/);
});
