// Seven tools of pgAdmin. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const ROLES = "Login/Group Roles";

const named = (scope, role, name) => scope.getByRole(role, { name, exact: true });
const dialog = (page) => page.locator(".dock-fbox .dock-panel");
const fill = ({ page, type }, name, text) => type(named(dialog(page), "textbox", name), text);
const tab = ({ page, click }, name) => click(named(dialog(page), "tab", name));
const has = (...row) => `grep -qF '${JSON.stringify(row)}'`;

async function signIn({ page, app, click, type }) {
  await type(page.locator("[name=email]"), app.user);
  await type(page.locator("[type=password]"), app.password);
  await click(named(page, "button", "Login"));
}

/** Opens the tree along `path`, and selects its last node. The tree draws only the rows in sight. */
async function select({ page, click, pause }, ...path) {
  const node = (name) => page.locator(".file-entry").filter({ has: page.locator(".file-name").getByText(name, { exact: true }) });
  await click(node("Servers").locator(".directory-toggle"));
  await node(ROLES).waitFor();
  await pause(1000);
  for (const [place, name] of path.entries()) {
    for (let turns = 0; turns < 10 && !(await node(name).count()); turns++) {
      await page.mouse.wheel(0, 240);
      await pause();
    }
    if (place === path.length - 1) return click(node(name));
    await click(node(name).locator(".directory-toggle"));
    await node(name).locator(".directory-toggle.open:not(.loading)").waitFor();
    await pause(1500);
  }
}

async function objectMenu({ page, click }, ...labels) {
  await click(named(page, "button", "Object"));
  for (const label of labels) await click(page.locator(`[role=menuitem][data-label="${label}"]:visible`));
}

async function form(hands, path, ...labels) {
  await select(hands, ...path);
  await objectMenu(hands, ...labels);
  await dialog(hands.page).getByRole("textbox").first().waitFor();
  await hands.pause(1500);
}

async function chooseOwner({ page, click, type }, owner) {
  await type(dialog(page).getByRole("combobox").first(), owner);
  await click(named(page, "option", owner));
}

async function save({ page, click, pause }) {
  await click(named(dialog(page), "button", "Save"));
  await pause(1500);
}

await teach("pgadmin", signIn, [
  {
    tool: "create_login_role", set: { name: "lkrause", comment: "Lena Krause, finance" },
    proof: has("role", "lkrause", "login", "true"),
    async steps(hands, { name, comment }) {
      await form(hands, [ROLES], "Create", "Login/Group Role...");
      await fill(hands, "Name", name);
      await fill(hands, "Comments", comment);
      await tab(hands, "Privileges");
      await hands.click(named(hands.page, "switch", "Can login?"));
      await save(hands);
    },
  },
  {
    tool: "create_database", set: { name: "tickets", owner: "gkim" },
    proof: has("database", "tickets", "owner", "gkim"),
    async steps(hands, { name, owner }) {
      await form(hands, ["Databases"], "Create", "Database...");
      await fill(hands, "Database", name);
      await chooseOwner(hands, owner);
      await save(hands);
    },
  },
  {
    tool: "describe_shop_table", set: { schema: "sales", table: "invoices", comment: "Kept for ten years" },
    proof: has("table", "sales.invoices", "comment", "Kept for ten years"),
    async steps(hands, { schema, table, comment }) {
      await form(hands, ["Databases", "shop", "Schemas", schema, "Tables", table], "Properties...");
      await fill(hands, "Comment", comment);
      await save(hands);
    },
  },
  {
    tool: "set_database_owner", set: { database: "crm", owner: "ccosta" },
    proof: has("database", "crm", "owner", "ccosta"),
    async steps(hands, { database, owner }) {
      await form(hands, ["Databases", database], "Properties...");
      await chooseOwner(hands, owner);
      await save(hands);
    },
  },
  {
    tool: "set_can_login", set: { role: "erossi", can_login: false },
    proof: has("role", "erossi", "login", "false"),
    async steps(hands, { role, can_login }) {
      await form(hands, [ROLES, role], "Properties...");
      await tab(hands, "Privileges");
      const toggle = named(hands.page, "switch", "Can login?");
      if ((await toggle.isChecked()) !== can_login) await hands.click(toggle);
      await save(hands);
    },
  },
  {
    tool: "drop_role", set: { role: "bcarter" },
    proof: `! grep -qF '"bcarter"'`,
    async steps(hands, { role }) {
      await select(hands, ROLES, role);
      await objectMenu(hands, "Drop");
      await hands.click(hands.page.locator("[role=dialog] button", { hasText: "Drop" }));
    },
  },
  {
    tool: "get_connection_limit", set: { role: "fhaddad" }, answer: "25",
    proof: has("role", "fhaddad", "connection limit", "25"),
    async steps(hands, { role }) {
      await form(hands, [ROLES, role], "Properties...");
      await tab(hands, "Definition");
      return named(dialog(hands.page), "textbox", "Connection limit").inputValue();
    },
  },
]);
