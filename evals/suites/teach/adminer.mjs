// Seven task types of Adminer, twice each. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const named = ({ page }, name) => page.locator(`#content [name="${name}"]`);
const link = ({ page, click }, name) => click(page.locator("#content").getByRole("link", { name, exact: true }).first());
const button = ({ page, click }, name) => click(page.locator("#content").getByRole("button", { name, exact: true }).last());
const rows = ({ page, click }, table) => click(page.locator(`#tables a[href$="&select=${table}"]`));
const structure = ({ page, click }, table) => click(page.locator(`#tables a[href$="&table=${table}"]`));

/** Picks from the browser's own list by keyboard, so that the events are a person's. */
async function choose({ page, click, pause }, list, text) {
  await click(list);
  await page.keyboard.type(text, { delay: 15 });
  await page.keyboard.press("Enter");
  await pause(300);
}

async function signIn(hands) {
  await hands.type(named(hands, "auth[username]"), hands.app.user);
  await hands.type(named(hands, "auth[password]"), hands.app.password);
  await button(hands, "Login");
  await link(hands, "shop");
}

async function find(hands, table, column, value) {
  await rows(hands, table);
  await link(hands, "Search");
  await choose(hands, named(hands, "where[0][col]"), column);
  await hands.type(named(hands, "where[0][val]"), value);
  await button(hands, "Select");
}

async function save(hands, values) {
  for (const [column, value] of Object.entries(values)) await hands.type(named(hands, `fields[${column}]`), value);
  await button(hands, "Save");
}

const fact = (...row) => `select count(*) from facts where (kind, record, field, value) = ('${row.join("', '")}')`;

const customer = (task, name, email, city) => ({
  tool: "add_customer", set: { name, email, city },
  task, proof: fact("customers", email, "city", city),
  async steps(hands) {
    await rows(hands, "customers");
    await link(hands, "New item");
    await save(hands, { email, name, city });
  },
});

const price = (task, name, sku, price) => ({
  tool: "set_price", set: { product: name, price },
  task, proof: fact("products", sku, "price", price),
  async steps(hands) {
    await find(hands, "products", "name", name);
    await link(hands, "edit");
    await save(hands, { price });
  },
});

const status = (task, number, status) => ({
  tool: "set_order_status", set: { order: number, status },
  task, proof: fact("orders", number, "status", status),
  async steps(hands) {
    await find(hands, "orders", "number", number);
    await link(hands, "edit");
    await save(hands, { status });
  },
});

const coupon = (task, code) => ({
  tool: "delete_coupon", set: { code },
  task, proof: `select count(*) = 0 from facts where kind = 'coupons' and record = '${code}'`,
  async steps(hands) {
    await find(hands, "coupons", "code", code);
    await hands.click(named(hands, "check[]"));
    await button(hands, "Delete");
  },
});

const column = (task, table, name, type) => ({
  tool: "add_column", set: { table, column: name, type },
  task, proof: fact("column", table, name, type),
  async steps(hands) {
    await structure(hands, table);
    await link(hands, "Alter table");
    await button(hands, "+");
    const added = await hands.page.locator('#edit-fields [name$="[field]"]').last().getAttribute("name");
    await hands.type(named(hands, added), name);
    await choose(hands, named(hands, added.replace("[field]", "[type]")), type);
    await hands.click(named(hands, added.replace("[field]", "[null]")));
    await button(hands, "Save");
  },
});

const index = (task, table, name, type) => ({
  tool: "add_index", set: { table, column: name, type },
  task, proof: fact("index", table, name, type === "UNIQUE" ? "unique" : "plain"),
  async steps(hands) {
    await structure(hands, table);
    await link(hands, "Alter indexes");
    const added = await hands.page.locator('select[name$="[type]"]').last().getAttribute("name");
    await choose(hands, named(hands, added), type);
    await choose(hands, named(hands, added.replace("[type]", "[columns][1]")), name);
    await button(hands, "Save");
  },
});

const stock = (task, name, sku, answer) => ({
  tool: "get_stock", set: { product: name },
  task, answer, proof: fact("products", sku, "stock", answer), steps: (hands) => find(hands, "products", "name", name),
});

await teach("adminer", signIn, [
  customer("Add the customer Maya Lindqvist from Uppsala with the email maya.lindqvist@example.test", "Maya Lindqvist", "maya.lindqvist@example.test", "Uppsala"),
  customer("Insert a new customer: name Tomas Novak, email t.novak@example.test, city Brno", "Tomas Novak", "t.novak@example.test", "Brno"),
  price('Set the price of the product "Stapler Mini" to 11.95', "Stapler Mini", "P-1032", "11.95"),
  price('Change the price of "Wall Clock XL" to 64.00', "Wall Clock XL", "P-1154", "64.00"),
  status("Set the status of order SO-1013 to shipped", "SO-1013", "shipped"),
  status("Mark order SO-924 as cancelled", "SO-924", "cancelled"),
  coupon("Delete the coupon SUMMER15", "SUMMER15"),
  coupon("Remove the coupon with the code RETURN25", "RETURN25"),
  column("Add a nullable column website of type text to the table suppliers", "suppliers", "website", "text"),
  column("Give the coupons table a new nullable integer column called max_uses", "coupons", "max_uses", "integer"),
  index("Add an index on the column placed_on of the table orders", "orders", "placed_on", "INDEX"),
  index("Create a unique index on name in the suppliers table", "suppliers", "name", "UNIQUE"),
  stock('How many of the product "Footrest Pro" are in stock?', "Footrest Pro", "P-1061", "549"),
  stock('What is the stock of "Label Maker XL"?', "Label Maker XL", "P-1134", "513"),
]);
