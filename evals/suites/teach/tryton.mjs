// Seven tools of Tryton. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const named = (scope, role, name) => scope.getByRole(role, { name, exact: true });
const tab = (page) => page.locator("#tabcontent > .tab-pane.active");
const field = (page, name) => tab(page).locator(`[name=${name}]:visible`).first();
const toolbar = ({ page, click }, name) => click(named(tab(page).getByRole("toolbar").first(), "button", name));
const has = (...row) => `grep -qF '${JSON.stringify(row)}'`;

async function signIn({ page, app, click, type }) {
  await type(named(page, "textbox", "User name"), app.user);
  await click(named(page, "button", "Login"));
  await type(page.locator("[type=password]:visible"), app.password);
  await click(named(page, "button", "OK"));
}

/** The menu has a folder and, in it, a list of the same name. */
async function list({ page, click, pause }, name) {
  for (const place of [0, 1]) await click(page.locator("#menu").getByText(name, { exact: true }).nth(place));
  await tab(page).locator("tbody tr").first().waitFor();
  await pause();
}

async function select(hands, listName, name) {
  const { page, click, type, pause } = hands;
  await list(hands, listName);
  await type(named(tab(page), "combobox", "Search"), name);
  await page.keyboard.press("Enter");
  await pause(1500);
  await click(named(tab(page), "cell", name));
}

async function form(hands, button) {
  await toolbar(hands, button);
  await field(hands.page, "name").waitFor();
  await hands.pause(1000);
}

async function open(hands, listName, name) {
  await select(hands, listName, name);
  await form(hands, "Switch");
}

/** A number's box is swapped for another when it is entered. */
async function fill({ page, click, pause }, name, text) {
  await click(field(page, name));
  await page.keyboard.press("Control+A");
  await page.keyboard.type(String(text), { delay: 15 });
  await pause();
}

async function save(hands) {
  await toolbar(hands, "Save");
  await hands.pause(1000);
}

await teach("tryton", signIn, [
  {
    tool: "create_party", set: { name: "Krause Interiors", code: "P2001", city: "Bremen" },
    proof: has("party", "P2001", "address city", "Bremen"),
    async steps(hands, { name, code, city }) {
      await list(hands, "Parties");
      await form(hands, "New");
      for (const [key, value] of Object.entries({ name, code, city })) await fill(hands, key, value);
      await save(hands);
    },
  },
  {
    tool: "create_product", set: { name: "Maple Wardrobe", code: "A401", unit: "Unit", list_price: 640 },
    proof: has("product", "A401", "list price", "640.00"),
    async steps(hands, { name, code, unit, list_price }) {
      await list(hands, "Products");
      await form(hands, "New");
      for (const [key, value] of Object.entries({ name, code, default_uom: unit })) await fill(hands, key, value);
      await hands.click(named(tab(hands.page).locator(".dropdown-menu:visible"), "link", unit));
      await fill(hands, "list_price", list_price);
      await save(hands);
    },
  },
  {
    tool: "set_list_price", set: { product: "Oak Chair", list_price: 149 },
    proof: has("product", "A219", "list price", "149.00"),
    async steps(hands, { product, list_price }) {
      await open(hands, "Products", product);
      await fill(hands, "list_price", list_price);
      await save(hands);
    },
  },
  {
    tool: "set_product_type", set: { product: "Steel Cabinet", type: "Assets" },
    proof: has("product", "A234", "type", "assets"),
    async steps(hands, { product, type }) {
      await open(hands, "Products", product);
      await field(hands.page, "type").focus();
      await field(hands.page, "type").selectOption({ label: type });
      await hands.pause();
      await save(hands);
    },
  },
  {
    tool: "set_consumable", set: { product: "Birch Stool", consumable: true },
    proof: has("product", "A215", "consumable", "true"),
    async steps(hands, { product, consumable }) {
      await open(hands, "Products", product);
      const box = field(hands.page, "consumable");
      if ((await box.isChecked()) !== consumable) await hands.click(box);
      await save(hands);
    },
  },
  {
    tool: "delete_party", set: { name: "David Walsh" },
    proof: `! grep -qF '"David Walsh"'`,
    async steps(hands, { name }) {
      await select(hands, "Parties", name);
      await toolbar(hands, "Parties");
      await hands.click(named(hands.page, "menuitem", "Delete"));
      await hands.click(hands.page.getByRole("dialog").getByRole("button", { name: /^(OK|Yes)$/ }));
    },
  },
  {
    tool: "get_party_city", set: { name: "Bruno Berger" }, answer: "Oslo",
    proof: has("party", "P1018", "address city", "Oslo"),
    async steps(hands, { name }) {
      await open(hands, "Parties", name);
      return field(hands.page, "city").inputValue();
    },
  },
]);
