// Seven tools of phpMyAdmin, in French. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const has = (...row) => `grep -qF '${JSON.stringify(row)}'`;
const cell = ({ page }, name) => page.getByRole("cell", { name, exact: true });
const result = (hands, text) => hands.page.locator(".table_results tbody tr").filter({ has: cell(hands, text) });
/** The control for the table's nth column in the first row of the form. */
const column = ({ page }, number) => page.locator(`#field_${number}_3`);

/** Pages are fetched by script, behind a notice. */
async function go({ page, click }, locator) {
  await click(locator);
  await page.locator(".ajax_notification", { hasText: /Chargement|Traitement|Recherche/ }).last().waitFor({ state: "hidden" });
}

const tab = (hands, name) => go(hands, hands.page.locator("#topmenu").getByRole("link", { name }));
const execute = (hands) => go(hands, hands.page.locator("#page_content").getByRole("button", { name: "Exécuter" }).first());

async function signIn({ page, app, type, click }) {
  await type(page.locator("#input_username"), app.user);
  await type(page.locator("#input_password"), app.password);
  await click(page.locator("#input_go"));
}

async function table(hands, name, action) {
  const { page } = hands;
  await tab(hands, "Bases de données");
  await go(hands, page.locator("#page_content").getByRole("link", { name: "boutique", exact: true }));
  const row = page.locator("#page_content tr").filter({ has: page.getByRole("link", { name, exact: true }) });
  await go(hands, row.getByRole("link", { name: action }));
}

async function search(hands, name, place, text) {
  await table(hands, name, "Rechercher");
  await hands.type(hands.page.locator(`#fieldID_${place}`), text);
  await execute(hands);
  return result(hands, text);
}

async function setPrice(hands, { reference, price }, turnPage) {
  await table(hands, "produits", "Parcourir");
  await hands.page.locator(".table_results").waitFor();
  if (turnPage && !(await result(hands, reference).count())) await go(hands, hands.page.locator('table.navigation [title="Suivant"]').first());
  await go(hands, result(hands, reference).getByRole("link", { name: "Éditer" }));
  await hands.type(column(hands, 4), price);
  await execute(hands);
}

await teach("phpmyadmin", signIn, [
  {
    tool: "add_customer", set: { email: "lea.garnier@exemple.test", name: "Léa Garnier", city: "Dijon" },
    proof: has("boutique.clients", "lea.garnier@exemple.test", "ville", "Dijon"),
    async steps(hands, { email, name, city }) {
      await table(hands, "clients", "Insérer");
      for (const [place, value] of [email, name, city].entries()) await hands.type(column(hands, place + 2), value);
      await execute(hands);
    },
  },
  {
    tool: "add_account", set: { account: "entrepot", new_password: "Colis-4711-en" },
    proof: `grep -qF '["account","entrepot@localhost","authentication_string"'`,
    async steps(hands, { account, new_password }) {
      const { page, type } = hands;
      await tab(hands, "Comptes utilisateurs");
      await go(hands, page.locator("#add_user_anchor"));
      await type(page.locator("#pma_username"), account);
      await page.locator("#select_pred_hostname").selectOption("localhost");
      await type(page.locator("#text_pma_pw"), new_password);
      await type(page.locator("#text_pma_pw2"), new_password);
      await go(hands, page.locator("#adduser_submit"));
    },
  },
  {
    tool: "set_price", set: { reference: "ART-14", price: "23.90" },
    proof: has("boutique.produits", "ART-14", "prix", "23.90"),
    steps: setPrice,
    anyRecord: (hands, values) => setPrice(hands, values, true),
  },
  {
    tool: "set_status", set: { reference: "ART-17", status: "en rupture" },
    proof: has("boutique.produits", "ART-17", "statut", "en rupture"),
    async steps(hands, { reference, status }) {
      await go(hands, (await search(hands, "produits", 1, reference)).getByRole("link", { name: "Éditer" }));
      await column(hands, 5).selectOption({ label: status });
      await execute(hands);
    },
  },
  {
    tool: "lock_account", set: { account: "stagiaire" },
    proof: has("account", "stagiaire@localhost", "account_locked", "1"),
    async steps(hands, { account }) {
      await tab(hands, "Comptes utilisateurs");
      await go(hands, hands.page.locator("#userRightsTable tr").filter({ has: cell(hands, account) }).locator(".jsAccountLocking"));
    },
  },
  {
    tool: "delete_customer", set: { name: "Benoît Dupont" },
    proof: `! grep -qF '"benoit.dupont@exemple.test"'`,
    async steps(hands, { name }) {
      await hands.click((await search(hands, "clients", 2, name)).getByRole("link", { name: "Supprimer" }));
      await go(hands, hands.page.getByRole("dialog").getByRole("button", { name: "OK" }));
    },
  },
  {
    tool: "get_city", set: { email: "anne.lefevre@exemple.test" }, answer: "Orléans",
    proof: has("boutique.clients", "anne.lefevre@exemple.test", "ville", "Orléans"),
    steps: async (hands, { email }) => (await search(hands, "clients", 1, email)).locator("td.data").nth(3).innerText(),
  },
]);
