// Seven tools of Postfixadmin, in German. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const has = (...row) => `grep -qF '${JSON.stringify(row)}'`;
const field = ({ page }, name) => page.locator(`[name="value[${name}]"]`);
const link = ({ page, click }, name) => click(page.getByRole("link", { name, exact: true }).first());
const save = ({ page, click }) => click(page.locator("#edit_form [type=submit]"));
const row = ({ page }, table, text) => page.locator(`${table} tr`).filter({ has: page.getByRole("cell", { name: text, exact: true }) });

async function signIn({ page, app, type, click }) {
  await type(page.locator("#fUsername"), app.user);
  await type(page.locator("#fPassword"), app.password);
  await click(page.getByRole("button", { name: "Login" }));
}

async function choose(hands, name, label) {
  await field(hands, name).selectOption({ label });
  await hands.pause(300);
}

/** The row of the mailbox with this address or name. */
async function mailbox(hands, text) {
  await hands.click(hands.page.locator(".dropdown-toggle", { hasText: "Virtual Liste" }));
  await hands.click(hands.page.locator(".dropdown.open .dropdown-menu").getByRole("link", { name: "Virtual Liste" }));
  await hands.type(hands.page.locator('[name="search[_]"]'), text);
  await hands.page.keyboard.press("Enter");
  await hands.pause();
  return row(hands, "#mailbox_table", text);
}

const edit = (hands, found) => hands.click(found.getByRole("link", { name: "bearbeiten" }));

await teach("postfixadmin", signIn, [
  {
    tool: "add_mailbox", set: { username: "lena.krause", domain: "nordlicht.test", new_password: "Start-4711-lk", name: "Lena Krause", quota: "1500" },
    proof: has("mailbox", "lena.krause@nordlicht.test", "quota", "1500"),
    async steps(hands, { username, domain, new_password, name, quota }) {
      await link(hands, "Mailbox hinzufügen");
      await hands.type(field(hands, "local_part"), username);
      await choose(hands, "domain", domain);
      for (const [key, value] of Object.entries({ password: new_password, password2: new_password, name, quota })) await hands.type(field(hands, key), value);
      await save(hands);
    },
  },
  {
    tool: "add_alias", set: { alias: "rechnung", domain: "shop.acme.test", target: "ute.schulze@acme.test" },
    proof: has("alias", "rechnung@shop.acme.test", "goto", "ute.schulze@acme.test"),
    async steps(hands, { alias, domain, target }) {
      await link(hands, "Alias hinzufügen");
      await hands.type(field(hands, "localpart"), alias);
      await choose(hands, "domain", domain);
      await hands.type(field(hands, "goto"), target);
      await save(hands);
    },
  },
  {
    tool: "set_quota", set: { address: "bernd.bauer@acme.test", quota: "3000" },
    proof: has("mailbox", "bernd.bauer@acme.test", "quota", "3000"),
    async steps(hands, { address, quota }) {
      await edit(hands, await mailbox(hands, address));
      await hands.type(field(hands, "quota"), quota);
      await save(hands);
    },
  },
  {
    tool: "set_transport", set: { domain: "nordlicht.test", transport: "relay" },
    proof: has("domain", "nordlicht.test", "transport", "relay"),
    async steps(hands, { domain, transport }) {
      await link(hands, "Überblick");
      await edit(hands, row(hands, "#admin_table", domain));
      await choose(hands, "transport", transport);
      await save(hands);
    },
  },
  {
    tool: "set_mailbox_active", set: { address: "clara.bauer@acme.test", active: false },
    proof: has("mailbox", "clara.bauer@acme.test", "active", "0"),
    async steps(hands, { address, active }) {
      await edit(hands, await mailbox(hands, address));
      if ((await field(hands, "active").isChecked()) !== active) await hands.click(field(hands, "active"));
      await save(hands);
    },
  },
  {
    tool: "delete_mailbox", set: { name: "Bernd Weiß" },
    proof: `! grep -qF '"bernd.weiss@acme.test"'`,
    steps: async (hands, { name }) => hands.click((await mailbox(hands, name)).getByRole("button", { name: "löschen" })),
  },
  {
    tool: "get_address", set: { name: "Finja Petersen" }, answer: "finja.petersen@nordlicht.test",
    proof: has("mailbox", "finja.petersen@nordlicht.test", "name", "Finja Petersen"),
    steps: async (hands, { name }) => (await (await mailbox(hands, name)).getByRole("cell").nth(1).innerText()).trim(),
  },
]);
