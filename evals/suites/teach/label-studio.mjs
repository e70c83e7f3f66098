// Seven task types of Label Studio, twice each. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const link = ({ page, click }, name) => click(page.getByRole("link", { name, exact: true }).first());
const button = ({ page, click }, name) => click(page.getByRole("button", { name, exact: true }).last());
const box = ({ page }, name) => page.getByRole("textbox", { name, exact: true });

async function signIn({ page, app, type, click }) {
  await type(page.locator("#email"), app.user);
  await type(page.locator("#password"), app.password);
  await click(page.getByRole("button", { name: "Log in" }));
}

async function open(hands, project) {
  await link(hands, "View All");
  await hands.click(hands.page.locator('[class*="project-card__title"]').getByText(project, { exact: true }));
  await hands.page.getByRole("tab", { name: "Default" }).waitFor();
  await hands.pause();
}

async function settings(hands, project, section) {
  await open(hands, project);
  await link(hands, "Settings");
  if (section) await link(hands, section);
  await hands.pause();
}

const fact = (...row) => `select count(*) from facts where (record, field, cast(value as text)) = ('${row.join("', '")}')`;

const create = (task, title, description) => ({
  tool: "create_project", set: { title, description },
  task, proof: fact(title, "description", description),
  async steps(hands) {
    await button(hands, "Create Project");
    await hands.pause();
    await hands.type(box(hands, "Project Name"), title);
    await hands.type(box(hands, "Description"), description);
    await button(hands, "Save");
  },
});

const rename = (task, project, title) => ({
  tool: "rename_project", set: { project, title },
  task, proof: fact(project, "title", title),
  async steps(hands) {
    await settings(hands, project);
    await hands.type(box(hands, "Project Name"), title);
    await button(hands, "Save general settings");
  },
});

const instruct = (task, project, text) => ({
  tool: "set_instructions", set: { project, instructions: text },
  task, proof: fact(project, "instructions", text),
  async steps(hands) {
    await settings(hands, project, "Annotation");
    await hands.type(hands.page.locator('[name="expert_instruction"]'), text);
    await button(hands, "Save annotation settings");
  },
});

const label = (task, project, name) => ({
  tool: "add_label", set: { project, label: name },
  task, proof: fact(project, "label", name),
  async steps(hands) {
    await settings(hands, project, "Labeling Interface");
    await hands.type(hands.page.locator('textarea[name="labels"]'), name);
    await button(hands, "Add labels");
    await hands.pause(1000);
    await button(hands, "Save configuration");
  },
});

const annotate = (task, project, id, choice) => ({
  tool: "label_task", set: { project, task_id: id, label: choice },
  task, proof: fact(project, `task ${id}`, choice),
  async steps(hands) {
    await open(hands, project);
    await hands.click(hands.page.getByText(String(id), { exact: true }));
    await hands.click(hands.page.getByRole("checkbox", { name: choice }));
    await button(hands, "Submit current annotation");
  },
});

const remove = (task, project) => ({
  tool: "delete_project", set: { project },
  task, proof: `select count(*) = 0 from facts where record = '${project}'`,
  async steps(hands) {
    await settings(hands, project, "Danger Zone");
    await button(hands, "Delete Project");
    await hands.type(hands.page.getByRole("textbox", { name: "To proceed" }), "delete");
    await button(hands, "Delete Project");
  },
});

const count = (task, project, answer) => ({
  tool: "count_tasks", set: { project },
  task, answer, proof: fact(project, "tasks", answer), steps: (hands) => open(hands, project),
});

await teach("label-studio", signIn, [
  create('Create the project "Delivery Notes" with the description "Notes left by couriers"', "Delivery Notes", "Notes left by couriers"),
  create('Set up a new project called "Partner Emails", described as "Mail from resellers, by topic"', "Partner Emails", "Mail from resellers, by topic"),
  rename('Rename the project "Call Transcripts" to "Hotline Calls"', "Call Transcripts", "Hotline Calls"),
  rename('Change the name of "Exit Interviews" to "Leaver Feedback"', "Exit Interviews", "Leaver Feedback"),
  instruct('Set the labeling instructions of the project "Refund Requests" to "Anything older than a week is urgent."', "Refund Requests", "Anything older than a week is urgent."),
  instruct('Give "Social Mentions" the instructions "Treat sarcasm as negative."', "Social Mentions", "Treat sarcasm as negative."),
  label('Add the label Warranty to the project "Help Centre Searches"', "Help Centre Searches", "Warranty"),
  label('Give "Comment Screening" a new label called Advertising', "Comment Screening", "Advertising"),
  annotate('Label task 88 in the project "Support Tickets" as Returns', "Support Tickets", 88, "Returns"),
  annotate('In "App Store Feedback", annotate task 247 with Positive', "App Store Feedback", 247, "Positive"),
  remove('Delete the project "Vendor Demo"', "Vendor Demo"),
  remove('Remove "Email Triage Trial" and all its data', "Email Triage Trial"),
  count('How many tasks does the project "Forum Moderation" have?', "Forum Moderation", "45"),
  count('What is the number of tasks in "Newsletter Replies"?', "Newsletter Replies", "24"),
]);
