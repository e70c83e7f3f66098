// Seven tools of Unleash. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const named = (scope, role, name) => scope.getByRole(role, { name, exact: true });
const link = ({ page, click }, name) => click(named(page, "link", name).first());
const button = ({ page, click }, name) => click(named(page, "button", name).first());
const fill = ({ page, type }, name, text) => type(named(page, "textbox", name), text);
const has = (...row) => `grep -qF '${JSON.stringify(row)}'`;

async function signIn(hands) {
  await fill(hands, "Username or email", hands.app.user);
  await fill(hands, "Password", hands.app.password);
  await button(hands, "Sign in");
}

async function project(hands) {
  await link(hands, "Projects");
  await hands.click(hands.page.getByRole("main").locator('a[href="/projects/default"]').filter({ hasText: "Default" }).first());
}

async function openFlag(hands, flag) {
  await project(hands);
  await hands.type(hands.page.getByRole("textbox", { name: "Search and Filter" }), flag);
  await hands.page.waitForURL((url) => url.searchParams.get("query") === flag);
  await hands.pause(1000);
  await hands.click(named(hands.page.getByRole("table"), "link", flag));
}

async function flagSettings(hands, flag) {
  await openFlag(hands, flag);
  await hands.click(named(hands.page, "tab", "Settings"));
}

async function users(hands) {
  await link(hands, "Admin settings");
  await button(hands, "User config");
  await link(hands, "Users");
}

async function chooseRole({ page, click }, role) {
  await click(named(page, "combobox", "Role"));
  await click(page.getByRole("option", { name: new RegExp(`^${role} `) }));
}

await teach("unleash", signIn, [
  {
    tool: "create_flag", set: { name: "gift-cards", description: "Sells gift cards in the shop", type: "Experiment" },
    proof: has("flag", "gift-cards", "type", "experiment"),
    async steps(hands, { name, description, type }) {
      await project(hands);
      await button(hands, "New feature flag");
      await fill(hands, "feature flag name", name);
      await fill(hands, "Description (optional)", description);
      await button(hands, "Release");
      await hands.click(hands.page.locator(".MuiPopover-root").getByText(type, { exact: true }));
      await button(hands, "Create feature flag");
    },
  },
  {
    tool: "add_user", set: { name: "Lena Krause", email: "lena.krause@example.com", role: "Editor" },
    proof: has("user", "lena.krause@example.com", "role", "Editor"),
    async steps(hands, { name, email, role }) {
      await users(hands);
      await button(hands, "Add new user");
      await fill(hands, "Full name", name);
      await fill(hands, "Email", email);
      await chooseRole(hands, role);
      await button(hands, "Create user");
    },
  },
  {
    tool: "describe_flag", set: { flag: "search-dark-mode", description: "Dark colours on the results page" },
    proof: has("flag", "search-dark-mode", "description", "Dark colours on the results page"),
    async steps(hands, { flag, description }) {
      await flagSettings(hands, flag);
      await button(hands, "Edit");
      await hands.page.getByRole("combobox").waitFor();
      await hands.pause();
      await fill(hands, "Description", description);
      await button(hands, "Save");
    },
  },
  {
    tool: "set_role", set: { name: "Hugo Silva", role: "Editor" },
    proof: has("user", "hugo.silva@example.com", "role", "Editor"),
    async steps(hands, { name, role }) {
      const { page, click, type, pause } = hands;
      await users(hands);
      await type(page.getByRole("main").getByRole("textbox", { name: "Search" }), name);
      await pause();
      await click(named(page.getByRole("row").filter({ has: named(page, "img", name) }), "button", "User actions"));
      await click(named(page, "menuitem", "Edit user"));
      await pause();
      await chooseRole(hands, role);
      await click(page.getByRole("main").locator("[type=submit]"));
    },
  },
  {
    tool: "switch_in_production", set: { flag: "reports-smart-hints", enabled: true },
    proof: has("flag", "reports-smart-hints", "enabled in", "production"),
    async steps(hands, { flag, enabled }) {
      await openFlag(hands, flag);
      await named(hands.page, "heading", "Flag details").waitFor();
      await hands.click(named(hands.page, "checkbox", "production"));
      await hands.click(hands.page.getByRole("dialog").getByRole("button", { name: enabled ? "Enable" : "Disable" }));
    },
  },
  {
    tool: "archive_flag", set: { flag: "inbox-dark-mode" },
    proof: has("flag", "inbox-dark-mode", "archived", "true"),
    async steps(hands, { flag }) {
      await openFlag(hands, flag);
      await button(hands, "Archive feature flag");
      await hands.click(hands.page.getByRole("dialog").getByRole("button", { name: "Archive" }));
    },
  },
  {
    tool: "get_flag_type", set: { flag: "mobile-rate-limit" }, answer: "operational",
    proof: has("flag", "mobile-rate-limit", "type", "operational"),
    async steps(hands, { flag }) {
      await flagSettings(hands, flag);
      return hands.page.locator("p", { hasText: /^Type:/ }).locator("strong").innerText();
    },
  },
]);
