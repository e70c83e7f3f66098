// Seven task types of JupyterHub, once each. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const link = ({ page, click }, name) => click(page.getByRole("link", { name, exact: true }).first());
const button = ({ page, click }, name) => click(page.getByRole("button", { name, exact: true }).last());

/** Picks from the browser's own list by keyboard, so that the events are a person's. */
async function choose({ page, click, pause }, list, text) {
  await click(list);
  await page.keyboard.type(text, { delay: 15 });
  await page.keyboard.press("Enter");
  await pause();
}

async function signIn(hands) {
  await hands.type(hands.page.getByLabel("Username:"), hands.app.user);
  await hands.type(hands.page.getByLabel("Password:"), hands.app.password);
  await button(hands, "Sign in");
}

async function inRow(hands, user, name) {
  await link(hands, "Admin");
  await hands.type(hands.page.getByRole("textbox", { name: "user-search" }), user);
  await hands.pause(1000); // the search waits for the typing to end
  const row = hands.page.getByRole("row").filter({ has: hands.page.getByText(user, { exact: true }) });
  await hands.click(row.getByRole("button", { name, exact: true }));
}

async function groups(hands) {
  await link(hands, "Admin");
  await button(hands, "Manage Groups");
}

const members = (group) => `user_group_map join groups g on g.id = group_id join users u on u.id = user_id where g.name = '${group}'`;

const add = (task, user) => ({
  tool: "add_user", set: { user },
  task, proof: `select count(*) from users where name = '${user}'`,
  async steps(hands) {
    await link(hands, "Admin");
    await button(hands, "Add Users");
    await hands.type(hands.page.getByPlaceholder("usernames separated by line"), user);
    await button(hands, "Add Users");
  },
});

const promote = (task, user) => ({
  tool: "make_admin", set: { user },
  task, proof: `select admin from users where name = '${user}'`,
  async steps(hands) {
    await inRow(hands, user, "Edit User");
    await hands.click(hands.page.getByRole("checkbox"));
    await button(hands, "Apply");
  },
});

const remove = (task, user) => ({
  tool: "delete_user", set: { user },
  task, proof: `select count(*) = 0 from users where name = '${user}'`,
  async steps(hands) {
    await inRow(hands, user, "Edit User");
    await button(hands, "Delete user");
  },
});

const join = (task, user, group) => ({
  tool: "add_to_group", set: { user, group },
  task, proof: `select count(*) from ${members(group)} and u.name = '${user}'`,
  async steps(hands) {
    await groups(hands);
    await link(hands, group);
    await hands.type(hands.page.getByPlaceholder("Add by username"), user);
    await button(hands, "Add user");
    await button(hands, "Apply");
  },
});

const stop = (task, user) => ({
  tool: "stop_server", set: { user },
  task, proof: `select count(server_id) = 0 from spawners join users u on u.id = user_id where u.name = '${user}'`,
  async steps(hands) {
    await inRow(hands, user, "Stop Server");
    await hands.page.getByRole("button", { name: "Start Server" }).waitFor();
  },
});

const token = (task, note, expires) => ({
  tool: "request_token", set: { note, expires },
  task, proof: `select count(expires_at) from api_tokens where note = '${note}'`,
  async steps(hands) {
    await link(hands, "Token");
    await hands.type(hands.page.getByRole("textbox", { name: "Note" }), note);
    await choose(hands, hands.page.getByLabel("Token expires in"), expires);
    await button(hands, "Request new API token");
  },
});

const count = (task, group, answer) => ({
  tool: "count_members", set: { group },
  task, answer, proof: `select count(*) = ${answer} from ${members(group)}`,
  steps: groups,
});

await teach("jupyterhub", signIn, [
  add('Add the user "nora.keller"', "nora.keller"),
  promote('Make the user "chloe.berg" an admin', "chloe.berg"),
  remove('Delete the user "hiro.jones"', "hiro.jones"),
  join('Add the user "amara.costa" to the group "astro-lab"', "amara.costa", "astro-lab"),
  stop('Stop the server of the user "bruno.adams"', "bruno.adams"),
  token('Request an API token with the note "grade export" that expires in 1 Day', "grade export", "1 Day"),
  count('How many users are in the group "econ-200"?', "econ-200", "16"),
]);
