// Seven tools of Cacti. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const has = (...row) => `grep -qF '${JSON.stringify(row)}'`;
const row = ({ page }, name) => page.locator("tr[id^=line]").filter({ has: page.getByRole("link", { name, exact: true }) });

/** Pages are fetched by script. */
async function go({ page, click, pause }, locator) {
  await click(locator);
  await page.locator(".pace-active").waitFor({ state: "hidden" });
  await pause(300);
}

const submit = (hands, name) => go(hands, hands.page.locator("#main").getByRole("button", { name, exact: true }).last());

async function signIn({ page, app, type, click }) {
  await type(page.locator("#login_username"), app.user);
  await type(page.locator("#login_password"), app.password);
  await click(page.getByRole("button", { name: "Login" }));
}

async function menu(hands, group, item) {
  const menus = hands.page.locator("#menu");
  await hands.click(menus.getByRole("link", { name: group }));
  await go(hands, menus.getByRole("menuitem", { name: item, exact: true }));
}

async function choose({ page, click }, id, name) {
  await click(page.locator(`#${id}-button`));
  await click(page.locator(`#${id}-menu`).getByRole("option", { name, exact: true }));
}

async function device(hands, name) {
  await menu(hands, "Management", "Devices");
  await hands.type(hands.page.locator("#filter"), name);
  await go(hands, hands.page.getByRole("button", { name: "Go", exact: true }).first());
  return row(hands, name);
}

const edit = (hands, found) => go(hands, found.getByRole("link").first());

await teach("cacti", signIn, [
  {
    tool: "add_device", set: { description: "lis-camera-1", hostname: "127.2.8.1", site: "Lisbon" },
    proof: has("device", "lis-camera-1", "site", "Lisbon"),
    async steps(hands, { description, hostname, site }) {
      await menu(hands, "Create", "New Device");
      await hands.type(hands.page.locator("#description"), description);
      await hands.type(hands.page.locator("#hostname"), hostname);
      await choose(hands, "site_id", site);
      await submit(hands, "Create");
    },
  },
  {
    tool: "add_user", set: { username: "lkrause", full_name: "Lena Krause", email: "lena.krause@acme.test", new_password: "Start-4711-lk" },
    proof: has("user", "lkrause", "enabled", "on"),
    async steps(hands, { username, full_name, email, new_password }) {
      const { page } = hands;
      await menu(hands, "Configuration", "Users");
      await go(hands, page.locator('#main a[href*="action=user_edit"]:not([href*="id="])').first());
      const values = { username, full_name, email_address: email, password: new_password, password_confirm: new_password };
      for (const [id, value] of Object.entries(values)) await hands.type(page.locator(`#${id}`), value);
      await hands.click(page.locator("#row_enabled .checkboxSwitch"));
      await submit(hands, "Create");
    },
  },
  {
    tool: "set_notes", set: { device: "ber-db-3", notes: "Disks are replaced in March." },
    proof: has("device", "ber-db-3", "notes", "Disks are replaced in March."),
    async steps(hands, { device: name, notes }) {
      await edit(hands, await device(hands, name));
      await hands.type(hands.page.locator("#notes"), notes);
      await submit(hands, "Save");
    },
  },
  {
    tool: "set_site", set: { device: "lis-ap-3", site: "Lisbon Annex" },
    proof: has("device", "lis-ap-3", "site", "Lisbon Annex"),
    async steps(hands, { device: name, site }) {
      await edit(hands, await device(hands, name));
      await choose(hands, "site_id", site);
      await submit(hands, "Save");
    },
  },
  {
    tool: "set_user_enabled", set: { username: "sreyes", enabled: false },
    proof: `! ${has("user", "sreyes", "enabled", "on")}`,
    async steps(hands, { username, enabled }) {
      const { page } = hands;
      await menu(hands, "Configuration", "Users");
      await edit(hands, row(hands, username));
      if ((await page.locator("#enabled").isChecked()) !== enabled) await hands.click(page.locator("#row_enabled .checkboxSwitch"));
      await submit(hands, "Save");
    },
  },
  {
    tool: "delete_device", set: { device: "ber-web-3" },
    proof: `! grep -qF '"ber-web-3"'`,
    async steps(hands, { device: name }) {
      await hands.click((await device(hands, name)).locator("td.checkbox"));
      await choose(hands, "drp_action", "Delete");
      await submit(hands, "Go");
      await submit(hands, "Continue");
    },
  },
  {
    tool: "get_hostname", set: { device: "core-router" }, answer: "127.9.0.1",
    proof: has("device", "core-router", "hostname", "127.9.0.1"),
    steps: async (hands, { device: name }) => (await device(hands, name)).getByRole("cell").nth(1).innerText(),
  },
]);
