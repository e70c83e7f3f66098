// Seven task types of Superset, twice each. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const row = ({ page }, name) => page.getByRole("row").filter({ has: page.getByRole("cell", { name, exact: true }) });
const dialog = ({ page }) => page.getByRole("dialog");

async function signIn({ page, app, type, click }) {
  await type(page.locator("#username"), app.user);
  await type(page.locator("#password"), app.password);
  await click(page.getByRole("button", { name: "Sign In" }));
  await page.getByText("Recents").waitFor();
}

/** Opens a list from the top bar, or else from the Settings menu. */
async function list({ page, click, pause }, title) {
  if (!["Charts", "Dashboards"].includes(title)) await page.getByText("Settings", { exact: true }).hover();
  await click(page.locator(`a:text-is("${title}"):visible`).first());
  await page.getByText(/^1-25 of/).waitFor();
  await pause();
}

async function find(hands, title, name) {
  await list(hands, title);
  await hands.type(hands.page.getByPlaceholder("Type a value"), name);
  await hands.page.keyboard.press("Enter");
  await hands.page.getByText(/^1-\d of/).waitFor();
  await hands.pause();
}

async function act(hands, name, icon) {
  await row(hands, name).hover();
  await hands.click(row(hands, name).getByRole("button", { name: icon }));
  await hands.pause(1500);
}

async function confirm(hands, name) {
  await hands.click(dialog(hands).getByRole("button", { name, exact: true }));
  await hands.pause(1500);
}

const rename = (task, chart, name) => ({
  tool: "rename_chart", set: { chart, name },
  task, proof: `select count(*) from slices where slice_name = '${name}'`,
  async steps(hands) {
    await find(hands, "Charts", chart);
    await act(hands, chart, "edit");
    await hands.type(dialog(hands).getByRole("textbox", { name: "Name" }), name);
    await confirm(hands, "Save");
  },
});

const remove = (task, chart) => ({
  tool: "delete_chart", set: { chart },
  task, proof: `select count(*) = 0 from slices where slice_name = '${chart}'`,
  async steps(hands) {
    await find(hands, "Charts", chart);
    await act(hands, chart, "trash");
    await hands.type(dialog(hands).getByRole("textbox"), "DELETE");
    await confirm(hands, /^delete$/i);
  },
});

const owner = (task, dashboard, person) => ({
  tool: "add_owner", set: { dashboard, owner: person },
  task,
  proof: `select count(*) from dashboard_user join dashboards d on d.id = dashboard_id join ab_user u on u.id = user_id
          where dashboard_title = '${dashboard}' and first_name || ' ' || last_name = '${person}'`,
  async steps(hands) {
    await find(hands, "Dashboards", dashboard);
    await act(hands, dashboard, "edit");
    await hands.click(dialog(hands).locator(".ant-select-multiple"));
    await hands.page.keyboard.type(person, { delay: 15 });
    await hands.pause(1500);
    await hands.click(hands.page.locator(".ant-select-item-option").getByText(person, { exact: true }));
    await hands.click(dialog(hands).getByRole("heading", { name: "Access" }));
    await confirm(hands, "Save");
  },
});

const publish = (task, dashboard) => ({
  tool: "publish_dashboard", set: { dashboard },
  task, proof: `select published from dashboards where dashboard_title = '${dashboard}'`,
  async steps(hands) {
    await find(hands, "Dashboards", dashboard);
    await hands.click(row(hands, dashboard).getByRole("link"));
    await hands.page.getByRole("button", { name: "Edit dashboard" }).waitFor();
    await hands.pause(1500);
    await hands.click(hands.page.getByRole("button", { name: "Draft" }));
  },
});

const slug = (task, dashboard, slug) => ({
  tool: "set_slug", set: { dashboard, slug },
  task, proof: `select count(*) from dashboards where dashboard_title = '${dashboard}' and slug = '${slug}'`,
  async steps(hands) {
    await find(hands, "Dashboards", dashboard);
    await act(hands, dashboard, "edit");
    await hands.type(dialog(hands).getByRole("textbox", { name: "URL slug" }), slug);
    await confirm(hands, "Save");
  },
});

const layer = (task, name, description) => ({
  tool: "create_layer", set: { name, description },
  task, proof: `select count(*) from annotation_layer where name = '${name}' and descr = '${description}'`,
  async steps(hands) {
    await list(hands, "Annotation Layers");
    await hands.click(hands.page.getByRole("button", { name: "Annotation layer" }));
    await hands.type(dialog(hands).getByRole("textbox").first(), name);
    await hands.type(dialog(hands).getByRole("textbox").last(), description);
    await confirm(hands, "Add");
  },
});

const dataset = (task, chart, answer) => ({
  tool: "get_dataset", set: { chart },
  task, answer, proof: `select count(*) from slices join tables t on t.id = datasource_id where slice_name = '${chart}' and 'main.' || table_name = '${answer}'`,
  steps: (hands) => find(hands, "Charts", chart),
});

await teach("superset", signIn, [
  rename('Rename the chart "Bounce Rate" to "Single-Page Visits"', "Bounce Rate", "Single-Page Visits"),
  rename('Change the name of the "Ad Spend" chart to "Paid Media Cost"', "Ad Spend", "Paid Media Cost"),
  remove('Delete the chart "Credit Notes"', "Credit Notes"),
  remove('Remove the "Slow Movers" chart from Superset', "Slow Movers"),
  owner('Add Greta Lund as an owner of the dashboard "Cash Collection"', "Cash Collection", "Greta Lund"),
  owner('Make Omar Farouk a co-owner of the "Fraud Watch" dashboard', "Fraud Watch", "Omar Farouk"),
  publish('Publish the dashboard "Customer Voice"', "Customer Voice"),
  publish('Take the "Pricing Review" dashboard out of draft', "Pricing Review"),
  slug('Set the URL slug of the dashboard "Marketing Funnel" to growth', "Marketing Funnel", "growth"),
  slug('Give the "Warehouse Operations" dashboard the slug depot-ops', "Warehouse Operations", "depot-ops"),
  layer('Create the annotation layer "Server Migrations" with the description "Moves between data centres"', "Server Migrations", "Moves between data centres"),
  layer('Add an annotation layer named "Radio Spots", described as "When our adverts were on air"', "Radio Spots", "When our adverts were on air"),
  dataset('Which dataset does the chart "Late Deliveries" use?', "Late Deliveries", "main.shipments"),
  dataset('What is the dataset behind the "Escalations" chart?', "Escalations", "main.support_tickets"),
]);
