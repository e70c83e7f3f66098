// Seven task types of Airflow 2, twice each. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const row = ({ page }, text) => page.getByRole("row").filter({ has: page.getByText(text, { exact: true }) });
const edit = (hands, text) => hands.click(row(hands, text).getByRole("link", { name: "Edit" }));
const add = ({ page, click }) => click(page.getByRole("link", { name: /^Add/ }));

async function signIn({ page, app, type, click }) {
  await type(page.locator("#username"), app.user);
  await type(page.locator("#password"), app.password);
  await click(page.getByRole("button", { name: "Sign In" }));
  await page.getByRole("heading", { name: "DAGs" }).waitFor();
}

async function menu({ page, click }, title, item) {
  await click(page.getByRole("navigation").getByRole("link", { name: title, exact: true }));
  await click(page.getByRole("navigation").getByRole("link", { name: item, exact: true }));
}

async function save({ page, type, click }, values = {}) {
  for (const [name, value] of Object.entries(values)) await type(page.locator(`#model_form [name=${name}]`), value);
  await click(page.getByRole("button", { name: "Save" }));
}

async function choose({ page, click }, option) {
  await click(page.locator("#model_form .select2-selection"));
  await click(page.locator(".select2-results").getByText(option, { exact: true }));
}

const holds = (key, val) => `select count(*) from variable where key = '${key}' and val = '${val}'`;

const create = (task, key, val) => ({
  tool: "create_variable", set: { key, value: val },
  task, proof: holds(key, val),
  async steps(hands) {
    await menu(hands, "Admin", "Variables");
    await add(hands);
    await save(hands, { key, val });
  },
});

const change = (task, key, val) => ({
  tool: "set_variable", set: { key, value: val },
  task, proof: holds(key, val),
  async steps(hands) {
    await menu(hands, "Admin", "Variables");
    await edit(hands, key);
    await save(hands, { val });
  },
});

const resize = (task, pool, slots) => ({
  tool: "set_pool_slots", set: { pool, slots },
  task, proof: `select count(*) from slot_pool where pool = '${pool}' and slots = ${slots}`,
  async steps(hands) {
    await menu(hands, "Admin", "Pools");
    await edit(hands, pool);
    await save(hands, { slots });
  },
});

const connect = (task, id, type, host, port) => ({
  tool: "add_connection", set: { connection: id, type, host, port },
  task, proof: `select count(*) from connection where (conn_id, conn_type, host, port) = ('${id}', lower('${type}'), '${host}', ${port})`,
  async steps(hands) {
    await menu(hands, "Admin", "Connections");
    await add(hands);
    await hands.type(hands.page.locator("#conn_id"), id);
    await choose(hands, type);
    await save(hands, { host, port });
  },
});

const pause = (task, dag) => ({
  tool: "pause_dag", set: { dag },
  task, proof: `select is_paused from dag where dag_id = '${dag}'`,
  steps: (hands) => hands.click(row(hands, dag).locator(".switch")),
});

const grant = (task, login, role) => ({
  tool: "add_role", set: { user: login, role },
  task,
  proof: `select count(*) = 2 from ab_user_role join ab_user u on u.id = user_id join ab_role r on r.id = role_id where username = '${login}' and name in ('Viewer', '${role}')`,
  async steps(hands) {
    await menu(hands, "Security", "List Users");
    if (!(await row(hands, login).count())) await hands.click(hands.page.getByRole("link", { name: "2", exact: true }).first());
    await edit(hands, login);
    await choose(hands, role);
    await save(hands);
  },
});

const host = (task, id, answer) => ({
  tool: "get_connection_host", set: { connection: id },
  task, answer, proof: `select count(*) from connection where conn_id = '${id}' and host = '${answer}'`,
  async steps(hands) {
    await menu(hands, "Admin", "Connections");
    await row(hands, id).scrollIntoViewIfNeeded();
  },
});

await teach("airflow", signIn, [
  create('Create the variable refund_limit with the value "250"', "refund_limit", "250"),
  create('Add a new variable: key staging_bucket, value "acme-staging"', "staging_bucket", "acme-staging"),
  change('Set the variable log_retention_days to "120"', "log_retention_days", "120"),
  change('Change the value of the variable alert_channel to "data-oncall"', "alert_channel", "data-oncall"),
  resize("Set the pool spark_large to 6 slots", "spark_large", "6"),
  resize("Change the number of slots of the billing_db pool to 10", "billing_db", "10"),
  connect("Add an HTTP connection loyalty_api with host loyalty.example.test and port 8443", "loyalty_api", "HTTP", "loyalty.example.test", "8443"),
  connect("Create the connection printer_drop of type FTP to print.example.test on port 2121", "printer_drop", "FTP", "print.example.test", "2121"),
  pause("Pause the DAG churn_scoring", "churn_scoring"),
  pause("Switch off the returns_ingest DAG", "returns_ingest"),
  grant("Give the user bruno.keller the role Op as well", "bruno.keller", "Op"),
  grant("Add the User role to the account rosa.jimenez", "rosa.jimenez", "User"),
  host("What is the host of the connection fraud_service?", "fraud_service", "risk-07.example.test"),
  host("Which host does the catalog_api connection point to?", "catalog_api", "catalog-11.example.test"),
]);
