// Starts Unleash on an empty database and fills it through its API.
const { start } = require("unleash-server");

const AREAS = ["billing", "checkout", "inbox", "mobile", "onboarding", "reports", "search", "storefront"];
const CHANGES = ["bulk-export", "dark-mode", "new-layout", "new-layout-v2", "rate-limit", "read-only", "smart-hints", "team-access"];
const TYPES = { "rate-limit": "operational", "read-only": "kill-switch", "smart-hints": "experiment", "team-access": "permission", "new-layout-v2": "experiment" };
const [ADMIN, EDITOR, VIEWER] = [1, 2, 3];
const USERS = [
  ["Ada Okafor", "ada.okafor", ADMIN], ["Ben Carter", "ben.carter", EDITOR], ["Chloé Martin", "chloe.martin", VIEWER], ["Dan Lee", "dan.lee", VIEWER],
  ["Dan Leeds", "dan.leeds", VIEWER], ["Elena Rossi", "elena.rossi", EDITOR], ["Farid Haddad", "farid.haddad", VIEWER], ["Grace Kim", "grace.kim", EDITOR],
  ["Hugo Silva", "hugo.silva", VIEWER], ["Maria Garcia", "maria.garcia", VIEWER], ["Maria Garcia", "m.garcia", VIEWER], ["Priya Nair", "priya.nair", EDITOR],
  ["Sean O'Neill", "sean.oneill", EDITOR], [undefined, "release-desk", VIEWER],
];

async function seed() {
  await start();
  const headers = { "Content-Type": "application/json" };
  async function post(path, body = {}) {
    const response = await fetch(`${process.env.UNLEASH_URL}/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response;
  }
  const session = await post("auth/simple/login", { username: process.env.UNLEASH_DEFAULT_ADMIN_USERNAME, password: process.env.UNLEASH_DEFAULT_ADMIN_PASSWORD });
  headers.Cookie = session.headers.get("set-cookie").split(";")[0];
  for (const splash of ["operators", "personalDashboardKeyConcepts"]) await post(`api/admin/splash/${splash}`);
  await post("api/admin/feedback", { feedbackId: "pnps", neverShow: true });
  for (const [name, mailbox, rootRole] of USERS) await post("api/admin/user-admin", { name, email: `${mailbox}@example.com`, rootRole, sendEmail: false });

  const flags = [...AREAS.flatMap((area) => CHANGES.map((change) => [area, change])), ["status", "banner"], ["status", "banner-eu"]];
  const features = "api/admin/projects/default/features";
  for (const [number, [area, change]] of flags.entries()) {
    const name = `${area}-${change}`;
    const description = number % 5 === 3 ? undefined : `Controls ${change.replaceAll("-", " ")} for the ${area} team`;
    await post(features, { name, description, type: TYPES[change] ?? "release", impressionData: number % 7 === 0 });
    if (number % 3 === 0) await post(`api/admin/features/${name}/tags`, { type: "simple", value: area });
    for (const [environment, on] of [["development", number % 2 === 0], ["production", number % 6 === 0]]) {
      const path = `${features}/${name}/environments/${environment}`;
      await post(`${path}/strategies`, { name: "flexibleRollout", parameters: { rollout: "100", stickiness: "default", groupId: name } });
      if (on) await post(`${path}/on`);
    }
  }
  // As a client has connected, the project's page shows no first steps.
  const { secret } = await (await post("api/admin/api-tokens", { tokenName: "shop", type: "client", environment: "development", projects: ["default"] })).json();
  Object.assign(headers, { Cookie: "", Authorization: secret });
  await post("api/client/register", { appName: "shop", instanceId: "1", sdkVersion: "unleash-client-node:6.6.0", strategies: ["default"], started: new Date(), interval: 15000 });
  await new Promise((resolve) => setTimeout(resolve, 7000)); // Clients are stored every five seconds.
}

seed().then(() => process.exit(0), (error) => { console.error(error); process.exit(1); });
