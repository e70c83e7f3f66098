// Seven tools of a CRM in Keystone. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const named = (scope, role, name) => scope.getByRole(role, { name, exact: true });
const button = ({ page, click }, name) => click(named(page, "button", name));
const fill = ({ page, type }, name, text) => type(named(page, "textbox", name), String(text));
const list = ({ page, click }, name) => click(named(page.getByRole("navigation"), "link", name));
const has = (...row) => `grep -qF '${JSON.stringify(row)}'`;

async function signIn(hands) {
  await fill(hands, "Email", hands.app.user);
  await fill(hands, "Password", hands.app.password);
  await button(hands, "Sign in");
}

async function open(hands, listName, name) {
  const { page, click, type, pause } = hands;
  await list(hands, listName);
  await type(page.getByRole("searchbox"), name);
  await page.waitForURL((url) => url.searchParams.get("search") === name);
  await pause(1000);
  await click(named(page, "rowheader", name));
  await named(page, "button", "Save").waitFor();
}

async function chooseCompany({ page, click, type, pause }, company) {
  await type(named(page, "combobox", "Company"), company);
  await pause(1000);
  await click(named(page, "option", company));
}

await teach("keystone", signIn, [
  {
    tool: "add_contact", set: { name: "Lena Krause", email: "lena.krause@mail.test", company: "Northwind" },
    proof: has("contact", "lena.krause@mail.test", "company", "Northwind"),
    async steps(hands, { name, email, company }) {
      await list(hands, "Contacts");
      await button(hands, "New Contact");
      await fill(hands, "Name", name);
      await fill(hands, "Email", email);
      await chooseCompany(hands, company);
      await button(hands, "Create");
    },
  },
  {
    tool: "create_deal", set: { name: "Warehouse scanners", company: "Delta Freight", amount: 840 },
    proof: has("deal", "Warehouse scanners", "amount", "840"),
    async steps(hands, { name, company, amount }) {
      await list(hands, "Deals");
      await button(hands, "New Deal");
      await fill(hands, "Name", name);
      await chooseCompany(hands, company);
      await fill(hands, "Amount", amount);
      await button(hands, "Create");
    },
  },
  {
    tool: "set_job_title", set: { name: "Bruno Novak", job_title: "Head of Sales" },
    proof: has("contact", "bruno.novak@mail.test", "job title", "Head of Sales"),
    async steps(hands, { name, job_title }) {
      await open(hands, "Contacts", name);
      await fill(hands, "Job Title", job_title);
      await button(hands, "Save");
    },
  },
  {
    tool: "set_deal_stage", set: { deal: "Fjord Energy renewal", stage: "Negotiation" },
    proof: has("deal", "Fjord Energy renewal", "stage", "negotiation"),
    async steps(hands, { deal, stage }) {
      await open(hands, "Deals", deal);
      await hands.click(hands.page.getByRole("button", { name: /Stage$/ }));
      await hands.click(named(hands.page, "option", stage));
      await button(hands, "Save");
    },
  },
  {
    tool: "set_newsletter", set: { name: "Carla Ito", newsletter: true },
    proof: has("contact", "carla.ito@mail.test", "newsletter", "true"),
    async steps(hands, { name, newsletter }) {
      await open(hands, "Contacts", name);
      const box = named(hands.page, "checkbox", "Newsletter");
      if ((await box.isChecked()) !== newsletter) await hands.click(box);
      await button(hands, "Save");
    },
  },
  {
    tool: "delete_contact", set: { name: "David Walsh" },
    proof: `! grep -qF '"david.walsh@mail.test"'`,
    async steps(hands, { name }) {
      await open(hands, "Contacts", name);
      await button(hands, "Delete");
      await button(hands, "Yes, delete");
    },
  },
  {
    tool: "get_phone", set: { name: "Emma Costa" }, answer: "555-0134",
    proof: has("contact", "emma.costa@mail.test", "phone", "555-0134"),
    async steps(hands, { name }) {
      await open(hands, "Contacts", name);
      return named(hands.page, "textbox", "Phone").inputValue();
    },
  },
]);
