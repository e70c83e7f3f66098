// Seven tools of Postorius. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const has = (...row) => `grep -qF '${JSON.stringify(row)}'`;
const field = ({ page }, name) => page.locator(`[name=${name}]`);
const link = ({ page, click }, name) => click(page.getByRole("link", { name, exact: true }));
const button = ({ page, click }, name) => click(page.getByRole("button", { name, exact: true }).last());

async function signIn(hands) {
  await hands.type(field(hands, "login"), hands.app.user);
  await hands.type(field(hands, "password"), hands.app.password);
  await button(hands, "Sign In");
}

/** Opens a list from the index, which has no search, and follows its menu. */
async function open(hands, list, menu, item) {
  const { page, click } = hands;
  await page.getByRole("table").waitFor();
  while (!(await page.getByRole("link", { name: list, exact: true }).count())) await click(page.locator(".page-item:not(.disabled)").getByText("Next"));
  await link(hands, list);
  if (item) await button(hands, menu);
  await link(hands, item ?? menu);
}

async function member(hands, list, email) {
  await open(hands, list, "Users", "Members");
  await hands.type(field(hands, "q"), email);
  await button(hands, "Search");
  return hands.page.locator(`tr:has([name=choices][value="${email}"])`);
}

await teach("postorius", signIn, [
  {
    tool: "create_list", set: { name: "outreach", domain: "lists.acme.test", owner: "dana.novak@acme.test", description: "Talks and school visits" },
    proof: has("list", "outreach.lists.acme.test", "description", "Talks and school visits"),
    async steps(hands, { name, domain, owner, description }) {
      await link(hands, "Create New List");
      await hands.type(field(hands, "listname"), name);
      await field(hands, "mail_host").selectOption({ label: domain });
      await hands.type(field(hands, "list_owner"), owner);
      await hands.type(field(hands, "description"), description);
      await button(hands, "Create list");
    },
  },
  {
    tool: "subscribe", set: { list: "Books", email: "lena.krause@acme.test" },
    proof: has("member", "books.acme.test lena.krause@acme.test", "subscribed", "1"),
    async steps(hands, { list, email }) {
      await open(hands, list, "Mass operations", "Mass subscribe");
      await hands.type(field(hands, "emails"), email);
      await hands.click(field(hands, "pre_verified"));
      await button(hands, "Subscribe users");
    },
  },
  {
    tool: "set_description", set: { list: "Compliance", description: "Audits and policies" },
    proof: has("list", "compliance.acme.test", "description", "Audits and policies"),
    async steps(hands, { list, description }) {
      await open(hands, list, "Settings");
      await hands.type(field(hands, "description"), description);
      await button(hands, "Save changes");
    },
  },
  {
    tool: "set_moderation", set: { list: "Announce", email: "dana.baker@acme.test", action: "Hold for moderation" },
    proof: has("member", "announce.acme.test dana.baker@acme.test", "action", "0"),
    async steps(hands, { list, email, action }) {
      await hands.click((await member(hands, list, email)).getByRole("link"));
      await field(hands, "moderation_action").selectOption({ label: action });
      await button(hands, "Save changes");
    },
  },
  {
    tool: "set_advertised", set: { list: "Contributors", advertised: "No" },
    proof: has("list", "contributors.lists.acme.test", "advertised", "0"),
    async steps(hands, { list, advertised }) {
      await open(hands, list, "Settings");
      await hands.click(field(hands, "advertised").and(hands.page.getByRole("radio", { name: advertised })));
      await button(hands, "Save changes");
    },
  },
  {
    tool: "unsubscribe", set: { list: "Announce", email: "carlos.novak@acme.test" },
    proof: `! grep -qF '"member","announce.acme.test carlos.novak@acme.test"'`,
    async steps(hands, { list, email }) {
      await hands.click((await member(hands, list, email)).getByRole("checkbox"));
      await button(hands, "Remove Selected");
    },
  },
  {
    tool: "get_delivery_mode", set: { list: "Announce", email: "priya.okafor@acme.test" }, answer: "Regular",
    proof: has("member", "announce.acme.test priya.okafor@acme.test", "subscribed", "1"),
    steps: async (hands, { list, email }) => (await member(hands, list, email)).getByRole("cell").nth(2).innerText(),
  },
]);
