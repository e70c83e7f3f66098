// Four kinds of work in the Django helpdesk, twice each, and four more as typed lessons only.
// See lessons.mjs for the command line.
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
  async steps(hands, values) {
    await link(hands, "Tickets");
    await link(hands, values.title);
    await change(hands, values);
    await save(hands);
  },
});
const assign = (task, title, login) => ({
  tool: "assign_ticket", set: { title, assignee: login },
  ...edit(task, title, owned(login), ({ page }, { assignee }) => page.getByLabel("Assignee").selectOption({ label: assignee })),
});
const prioritize = (task, title, label) => ({
  tool: "set_priority", set: { title, priority: label },
  ...edit(task, title, `priority = lower('${label}')`, ({ page }, { priority }) => page.getByLabel("Priority").selectOption({ label: priority })),
});
const create = (task, title, project) => ({
  tool: "create_ticket", set: { title, project },
  task, proof: ticket(title, "1"),
  async steps(hands, { title, project }) {
    await link(hands, "Tickets");
    await hands.click(hands.page.locator(".object-tools .addlink"));
    await hands.type(hands.page.getByLabel("Title"), title);
    await hands.page.getByLabel("Project").selectOption({ label: project });
    await save(hands);
  },
});
const owner = (task, title, answer) => ({
  tool: "get_assignee", set: { title },
  task, answer, proof: ticket(title, owned(answer)), steps: (hands) => link(hands, "Tickets"),
});
const close = (titles) => ({
  tool: "close_tickets", set: { titles },
  proof: `select count(*) = ${titles.length} from helpdesk_ticket where status = 'closed' and title in ('${titles.join("', '")}')`,
  async steps(hands) {
    await link(hands, "Tickets");
    for (const title of titles) await hands.click(hands.page.getByRole("row", { name: title }).getByRole("checkbox"));
    await hands.page.getByLabel("Action").selectOption({ label: "Close selected tickets" });
    await hands.click(hands.page.getByRole("button", { name: "Go" }));
  },
});
const remove = (title) => ({
  tool: "delete_ticket", set: { title },
  proof: `select count(*) = 0 from helpdesk_ticket where title = '${title}'`,
  async steps(hands) {
    for (const name of ["Tickets", title]) await link(hands, name);
    await hands.click(hands.page.locator(".submit-row .deletelink"));
    await hands.click(hands.page.getByRole("button", { name: "Yes, I'm sure" }));
  },
});
const list = (project, status, titles) => ({
  tool: "list_tickets", set: { project, status }, answer: JSON.stringify(titles),
  proof: `select count(*) = ${titles.length} from helpdesk_ticket
    where status = lower('${status}') and project_id = (select id from helpdesk_project where name = '${project}')`,
  async steps(hands) {
    for (const name of ["Tickets", project, status]) await link(hands, name);
  },
});
const createProject = (name) => ({
  tool: "create_project", set: { name },
  proof: `select count(*) from helpdesk_project where name = '${name}'`,
  async steps(hands) {
    await link(hands, "Projects");
    await hands.click(hands.page.locator(".object-tools .addlink"));
    await hands.type(hands.page.getByLabel("Name"), name);
    await save(hands);
  },
});

await teach("django-old", signIn, [
  create('File a ticket titled "Printer is on fire" in the website project', "Printer is on fire", "website"),
  create('File a ticket titled "Receipts are blank" in the billing project', "Receipts are blank", "billing"),
  assign('Assign the ticket "Printer is on fire" to alice', "Printer is on fire", "alice"),
  assign('Assign the ticket "Receipts are blank" to bob', "Receipts are blank", "bob"),
  prioritize('Set the priority of the ticket "Printer is on fire" to High', "Printer is on fire", "High"),
  prioritize('Set the priority of the ticket "Receipts are blank" to Low', "Receipts are blank", "Low"),
  owner('Who is assigned to the ticket "Invoice total is wrong"?', "Invoice total is wrong", "carol"),
  owner('Who is assigned to the ticket "Login page is cut off"?', "Login page is cut off", "alice"),
  close(["Search is slow", "Export invoices as CSV"]),
  remove("Footer links are broken"),
  list("mobile", "Open", ["Login page is cut off", "Add dark mode", "App crashes on startup"]),
  createProject("intranet"),
]);
