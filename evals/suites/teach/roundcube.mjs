// Seven task types of Roundcube, twice each. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const section = ({ page, click }, name) => click(page.locator("#taskmenu").getByText(name, { exact: true }));
const tool = ({ page, click }, name) => click(page.locator("#layout-content > .header").getByText(name, { exact: true }));
const pane = ({ page }) => page.frameLocator("#layout-content iframe");
const field = (hands, name) => pane(hands).locator(`[name="${name}"]`).first();
const save = (hands) => hands.click(pane(hands).getByRole("button", { name: "Save" }));

async function signIn({ page, app, type, click }) {
  await type(page.locator("#rcmloginuser"), app.user);
  await type(page.locator("#rcmloginpwd"), app.password);
  await click(page.getByRole("button", { name: "Login" }));
}

async function settings(hands, name) {
  await section(hands, "Settings");
  await hands.click(hands.page.locator("#settings-menu").getByText(name, { exact: true }));
}

async function search({ page, type, pause }, text) {
  await type(page.locator('#layout-list [name="_q"]'), text);
  await page.keyboard.press("Enter");
  await pause(1000);
}

async function openContact(hands, name) {
  await section(hands, "Contacts");
  await search(hands, name);
  await hands.click(hands.page.locator("#contacts-table").getByText(name, { exact: true }));
  await hands.pause();
}

const fact = (...row) => `select count(*) from facts where (kind, record, field, value) = ('${row.join("', '")}')`;

const contact = (task, first, last, email) => ({
  tool: "add_contact", set: { first_name: first, last_name: last, email },
  task, proof: fact("contact", email, "name", `${first} ${last}`),
  async steps(hands) {
    await section(hands, "Contacts");
    await tool(hands, "Create");
    await hands.type(field(hands, "_firstname"), first);
    await hands.type(field(hands, "_surname"), last);
    await hands.type(pane(hands).locator('input[name^="_email"]').first(), email);
    await save(hands);
  },
});

const member = (task, name, email, group) => ({
  tool: "add_to_group", set: { contact: name, group },
  task, proof: fact("group", group, "member", email),
  async steps(hands) {
    await openContact(hands, name);
    await hands.click(pane(hands).getByRole("tab", { name: "Groups" }));
    await hands.click(pane(hands).getByText(group, { exact: true }));
  },
});

const move = (task, subject, folder) => ({
  tool: "move_message", set: { subject, folder: folder.split("/").pop() },
  task, proof: fact("message", subject, "folder", folder),
  async steps(hands) {
    await search(hands, subject);
    await hands.click(hands.page.locator("#messagelist").getByText(subject, { exact: true }));
    await tool(hands, "More");
    await hands.click(hands.page.getByText("Move to..."));
    await hands.click(hands.page.locator("#folder-selector").getByText(folder.split("/").pop(), { exact: true }));
  },
});

const folder = (task, name, parent) => ({
  tool: "create_folder", set: { name, parent },
  task, proof: fact("folder", `${parent}/${name}`, "exists", "yes"),
  async steps(hands) {
    await settings(hands, "Folders");
    await tool(hands, "Create");
    await hands.type(field(hands, "_name"), name);
    await hands.click(field(hands, "_parent"));
    await hands.click(pane(hands).locator(".select-menu").getByText(parent, { exact: true }));
    await save(hands);
  },
});

const response = (task, name, text) => ({
  tool: "create_response", set: { name, text },
  task, proof: fact("response", name, "text", text),
  async steps(hands) {
    await settings(hands, "Responses");
    await tool(hands, "Create");
    await hands.type(field(hands, "_name"), name);
    await hands.type(field(hands, "_text"), text);
    await save(hands);
  },
});

const signature = (task, email, text) => ({
  tool: "set_signature", set: { identity: email, signature: text },
  task, proof: fact("identity", email, "signature", text),
  async steps(hands) {
    await settings(hands, "Identities");
    await hands.click(hands.page.locator("#identities-table").getByText(`<${email}>`));
    await hands.type(field(hands, "_signature"), text);
    await save(hands);
  },
});

const phone = (task, name, email, answer) => ({
  tool: "get_phone", set: { contact: name },
  task, answer, proof: fact("contact", email, "tel", answer), steps: (hands) => openContact(hands, name),
});

await teach("roundcube", signIn, [
  contact("Add the contact Maya Lindqvist with the email maya.lindqvist@fjordline.test", "Maya", "Lindqvist", "maya.lindqvist@fjordline.test"),
  contact("Create a new contact: first name Tomas, last name Novak, email t.novak@moravia.test", "Tomas", "Novak", "t.novak@moravia.test"),
  member("Add the contact Grace Okafor to the group Suppliers", "Grace Okafor", "grace.okafor@oakfield.test", "Suppliers"),
  member("Put Hiro Costa in the Newsletter group", "Hiro Costa", "hiro.costa@oakfield.test", "Newsletter"),
  move('Move the message "Hotel booking Rotterdam" to the folder Travel', "Hotel booking Rotterdam", "Travel"),
  move('File the email with the subject "Trademark renewal notice" under Legal', "Trademark renewal notice", "Legal"),
  folder("Create the folder Brightline under Clients", "Brightline", "Clients"),
  folder('Add a subfolder called "Summer Party" to the Projects folder', "Summer Party", "Projects"),
  response('Create a saved response named "Opening hours" with the text "We are open from 9 to 5 on weekdays."', "Opening hours", "We are open from 9 to 5 on weekdays."),
  response('Save "Please send the invoice as a PDF." as a response called "PDF please"', "PDF please", "Please send the invoice as a PDF."),
  signature('Set the signature of the identity jobs@acme.test to "The Acme hiring team"', "jobs@acme.test", "The Acme hiring team"),
  signature('Change the signature for press@acme.test to "Acme press office, second floor"', "press@acme.test", "Acme press office, second floor"),
  phone("What is the phone number of the contact Marta Fischer?", "Marta Fischer", "marta.fischer@harbour.test", "202-555-0128"),
  phone("Look up the phone number for Victor Reid", "Victor Reid", "victor.reid@northwind.test", "202-555-0127"),
]);
