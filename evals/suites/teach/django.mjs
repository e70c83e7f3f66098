// Four kinds of work in the Django helpdesk, twice each, for `evals/speed`. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

async function signIn({ page, app, type, click }) {
  await type(page.getByLabel("Username"), app.user);
  await type(page.getByLabel("Password"), app.password);
  await click(page.getByRole("button", { name: "Log in" }));
}

const link = ({ page, click }, name) => click(page.getByRole("link", { name, exact: true }).first());
const save = ({ page, click }) => click(page.getByRole("button", { name: "Save", exact: true }));
const ticket = (title, condition) => `select count(*) from helpdesk_ticket t where title = '${title}' and ${condition}`;
const owned = (login) => `assignee_id = (select id from auth_user where username = '${login}')`;

const edit = (task, title, condition, change) => ({
  task, proof: ticket(title, condition),
  async steps(hands) {
    await link(hands, "Tickets");
    await link(hands, title);
    await change(hands);
    await save(hands);
  },
});
const assign = (task, title, login) => edit(task, title, owned(login), ({ page }) => page.getByLabel("Assignee").selectOption({ label: login }));
const prioritize = (task, title, label) =>
  edit(task, title, `priority = lower('${label}')`, ({ page }) => page.getByLabel("Priority").selectOption({ label }));
const create = (task, title, project) => ({
  task, proof: ticket(title, "1"),
  async steps(hands) {
    await link(hands, "Tickets");
    await hands.click(hands.page.locator(".object-tools .addlink"));
    await hands.type(hands.page.getByLabel("Title"), title);
    await hands.page.getByLabel("Project").selectOption({ label: project });
    await save(hands);
  },
});
const owner = (task, title, answer) => ({ task, answer, proof: ticket(title, owned(answer)), steps: (hands) => link(hands, "Tickets") });

await teach("django-old", signIn, [
  create('File a ticket titled "Printer is on fire" in the website project', "Printer is on fire", "website"),
  create('File a ticket titled "Receipts are blank" in the billing project', "Receipts are blank", "billing"),
  assign('Assign the ticket "Printer is on fire" to alice', "Printer is on fire", "alice"),
  assign('Assign the ticket "Receipts are blank" to bob', "Receipts are blank", "bob"),
  prioritize('Set the priority of the ticket "Printer is on fire" to High', "Printer is on fire", "High"),
  prioritize('Set the priority of the ticket "Receipts are blank" to Low', "Receipts are blank", "Low"),
  owner('Who is assigned to the ticket "Invoice total is wrong"?', "Invoice total is wrong", "carol"),
  owner('Who is assigned to the ticket "Login page is cut off"?', "Login page is cut off", "alice"),
]);
