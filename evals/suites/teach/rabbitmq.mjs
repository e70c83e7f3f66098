// Seven task types of RabbitMQ's console, once each. See lessons.mjs for the command line.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { teach } from "./lessons.mjs";

// A proof is SQL, and the broker has no database. So each lesson ends by copying `/records` to one, which the app's line is made to name.
const folder = mkdtempSync(`${tmpdir()}/rabbitmq-lessons-`);
process.on("exit", () => rmSync(folder, { recursive: true }));
writeFileSync(`${folder}/app.json`, JSON.stringify({ ...JSON.parse(readFileSync(process.argv[2], "utf8")), database: `${folder}/records.sqlite3` }));
process.argv[2] = `${folder}/app.json`;

const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

async function copyRecords(app) {
  const records = await (await fetch(new URL("/records", app.url), { headers: { "X-API-Key": app.api_key } })).text();
  const columns = "value ->> 'name' as name, value ->> 'is' as state, value ->> 'messages' as messages";
  execFileSync("sqlite3", [app.database], { input: `drop table if exists records; create table records as select ${columns} from json_each(${quoted(records)});` });
}

const copying = (lesson) => ({
  ...lesson,
  async steps(hands) {
    await lesson.steps(hands);
    await hands.pause();
    await copyRecords(hands.app);
  },
});

const link = ({ page, click }, name) => click(page.getByRole("link", { name, exact: true }).first());
const button = ({ page, click }, name) => click(page.getByRole("button", { name, exact: true }));
const form = ({ page }, name) => page.locator("form").filter({ has: page.getByRole("button", { name, exact: true }) });

/** Picks from the browser's own list by keyboard, so that the events are a person's. */
async function choose({ page, click, pause }, list, text) {
  await click(list);
  await page.keyboard.type(text, { delay: 15 });
  await page.keyboard.press("Enter");
  await pause();
}

async function signIn(hands) {
  await hands.type(hands.page.locator("[name=username]"), hands.app.user);
  await hands.type(hands.page.locator("[name=password]"), hands.app.password);
  await button(hands, "Login");
}

/** The console remembers which sections are open, so a second click would fold one. */
async function unfold({ page, click }, name) {
  const heading = page.getByRole("heading", { name, level: 2 });
  if (!(await heading.locator("xpath=following-sibling::div[1]").isVisible())) await click(heading);
}

/** Fills the form of a button from the top down, and sends it. */
async function send(hands, name, values) {
  for (const [field, value] of Object.entries(values)) {
    const control = form(hands, name).locator(`[name=${field}]:visible`);
    if (await control.evaluate((element) => element.tagName === "SELECT")) await choose(hands, control, value);
    else await hands.type(control, value);
  }
  await button(hands, name);
}

async function findQueue(hands, queue) {
  await link(hands, "Queues and Streams");
  await hands.type(hands.page.locator("#queues-name"), queue);
  await hands.page.keyboard.press("Enter");
  await hands.pause(1000);
}

async function openQueue(hands, vhost, queue, section) {
  await findQueue(hands, queue);
  const row = hands.page.getByRole("row").filter({ has: hands.page.getByRole("cell", { name: vhost, exact: true }) });
  await hands.click(row.getByRole("link", { name: queue, exact: true }));
  await unfold(hands, section);
}

const record = (name, condition) => `select count(*) from records where name = '${name}' and ${condition}`;

const create = (task, vhost, queue, type) => ({
  tool: "create_queue", set: { vhost, queue, type },
  task, proof: record(`queue ${vhost} ${queue}`, `state = lower('${type}')`),
  async steps(hands) {
    await link(hands, "Queues and Streams");
    await unfold(hands, "Add a new queue");
    await send(hands, "Add queue", { queuetype: type, vhost, name: queue });
  },
});

const purge = (task, vhost, queue) => ({
  tool: "purge_queue", set: { vhost, queue },
  task, proof: record(`queue ${vhost} ${queue}`, "messages = 0"),
  async steps(hands) {
    await openQueue(hands, vhost, queue, "Purge");
    await button(hands, "Purge Messages");
  },
});

const remove = (task, vhost, queue) => ({
  tool: "delete_queue", set: { vhost, queue },
  task, proof: `select count(*) = 0 from records where name = 'queue ${vhost} ${queue}'`,
  async steps(hands) {
    await openQueue(hands, vhost, queue, "Delete");
    await button(hands, "Delete Queue");
  },
});

const bind = (task, vhost, queue, exchange, key) => ({
  tool: "bind_queue", set: { vhost, queue, exchange, routing_key: key },
  task, proof: record(`binding ${vhost} ${exchange} ${queue}`, `state = 'key=${key}'`),
  async steps(hands) {
    await openQueue(hands, vhost, queue, "Bindings");
    await send(hands, "Bind", { source: exchange, routing_key: key });
  },
});

const grant = (task, user, vhost) => ({
  tool: "grant_access", set: { user, vhost },
  task, proof: record(`permission ${vhost} ${user}`, "state = 'configure=.* read=.* write=.*'"),
  async steps(hands) {
    await link(hands, "Admin");
    await link(hands, user);
    await send(hands, "Set permission", { vhost });
  },
});

const limit = (task, vhost, name, pattern, length) => ({
  tool: "add_length_policy", set: { vhost, name, pattern, max_length: length },
  task, proof: record(`policy ${vhost} ${name}`, `state = '${pattern} queues 0 max-length=${length}'`),
  async steps(hands) {
    await link(hands, "Admin");
    await link(hands, "Policies");
    await unfold(hands, "Add / update a policy");
    const definition = { definition_1_mfkey: "max-length", definition_1_mfvalue: length, definition_1_mftype: "Number" };
    await send(hands, "Add / update policy", { vhost, name, pattern, "apply-to": "Queues", ...definition });
  },
});

const count = (task, vhost, queue, answer) => ({
  tool: "count_ready", set: { vhost, queue },
  task, answer, proof: record(`queue ${vhost} ${queue}`, `messages = ${answer}`),
  steps: (hands) => findQueue(hands, queue),
});

await teach("rabbitmq", signIn, [
  create('Create a quorum queue "loyalty.events" in the virtual host production', "production", "loyalty.events", "Quorum"),
  purge('Purge the queue "billing.dead" in the virtual host production', "production", "billing.dead"),
  remove('Delete the queue "labels.legacy" in the virtual host warehouse', "warehouse", "labels.legacy"),
  bind('Bind the queue "billing.audit" in the virtual host production to the exchange "shop" with the routing key "invoice.paid"', "production", "billing.audit", "shop", "invoice.paid"),
  grant('Give the user "bob" full permissions on the virtual host staging', "bob", "staging"),
  limit('Add a policy "cap-audit" in the virtual host production that limits queues matching "audit$" to a max-length of 50000', "production", "cap-audit", "audit$", "50000"),
  count('How many messages are ready in the queue "email.dead" in the virtual host production?', "production", "email.dead", "23"),
].map(copying));
