// Seven task types of DokuWiki, twice each, in German. See lessons.mjs for the command line.
import { teach } from "./lessons.mjs";

const LEVELS = { Keine: 0, Lesen: 1, Bearbeiten: 2, Anlegen: 4, Hochladen: 8, Entfernen: 16 };

const link = ({ page, click }, name) => click(page.getByRole("link", { name, exact: true }).first());
const button = ({ page, click }, name) => click(page.getByRole("button", { name, exact: true }).first());

async function signIn(hands) {
  await hands.type(hands.page.locator("[name=u]"), hands.app.user);
  await hands.type(hands.page.locator("[name=p]"), hands.app.password);
  await button(hands, "Anmelden");
}

async function admin(hands, name) {
  await link(hands, "Admin");
  await link(hands, name);
}

async function findUser(hands, field, text) {
  await admin(hands, "Benutzerverwaltung");
  await hands.type(hands.page.locator(`[name=${field}]`).first(), text);
  await button(hands, "Suchen");
}

const fact = (...row) => `select count(*) from facts where (kind, record, field, value) = ('${row.join("', '")}')`;

const user = (task, login, name, mail, password) => ({
  tool: "add_user", set: { login, name, email: mail, new_password: password },
  task, proof: fact("user", login, "mail", mail),
  async steps(hands) {
    await admin(hands, "Benutzerverwaltung");
    const values = { userid: login, userpass: password, userpass2: password, username: name, usermail: mail };
    for (const [field, value] of Object.entries(values)) await hands.type(hands.page.locator(`#add_${field}`), value);
    await button(hands, "Hinzufügen");
  },
});

const join = (task, login, group) => ({
  tool: "add_to_group", set: { login, group },
  task, proof: fact("user", login, "group", group),
  async steps(hands) {
    await findUser(hands, "userid", login);
    await link(hands, login);
    await hands.click(hands.page.locator("#modify_usergroups"));
    await hands.page.keyboard.press("End");
    await hands.page.keyboard.type(`,${group}`, { delay: 15 });
    await button(hands, "Speichern");
  },
});

const remove = (task, name, login) => ({
  tool: "delete_user", set: { name },
  task, proof: `select count(*) = 0 from facts where kind = 'user' and record = '${login}'`,
  async steps(hands) {
    await findUser(hands, "username", name);
    await hands.click(hands.page.locator(`[name="delete[${login}]"]`));
    await button(hands, "Ausgewählte löschen");
  },
});

const grant = (task, namespace, group, level) => ({
  tool: "grant_access", set: { namespace, group, level },
  task, proof: fact("rule", `${namespace}:*`, `@${group}`, LEVELS[level]),
  async steps(hands) {
    await admin(hands, "Zugangsverwaltung");
    await hands.click(hands.page.locator("#acl__tree").getByRole("link", { name: namespace, exact: true }));
    await hands.type(hands.page.locator("#acl__user [name=acl_w]"), group);
    await button(hands, "Auswählen");
    await hands.click(hands.page.locator("#acl__info").getByRole("radio", { name: level }));
    await button(hands, "Speichern");
  },
});

const revoke = (task, namespace, group) => ({
  tool: "revoke_access", set: { namespace, group },
  task, proof: `select count(*) = 0 from facts where (kind, record, field) = ('rule', '${namespace}:*', '@${group}')`,
  async steps(hands) {
    await admin(hands, "Zugangsverwaltung");
    await hands.click(hands.page.locator(`[name="del[${namespace}:*][]"][value="@${group}"]`));
    await button(hands, "Aktualisieren");
  },
});

const write = (task, id, text) => ({
  tool: "create_page", set: { page: id, text },
  task, proof: fact("page", id, "text", text),
  async steps(hands) {
    await hands.type(hands.page.locator("#qsearch__in"), id);
    await button(hands, "Suche");
    await link(hands, `:${id}`);
    await hands.type(hands.page.locator("#wiki__text"), text);
    await button(hands, "Speichern");
  },
});

const mail = (task, login, answer) => ({
  tool: "get_email", set: { login },
  task, answer, proof: fact("user", login, "mail", answer),
  steps: (hands) => findUser(hands, "userid", login),
});

await teach("dokuwiki", signIn, [
  user("Lege den Benutzer lkrause mit dem Namen Lena Krause, der E-Mail lena.krause@acme.test und dem Passwort Start-4711-lk an", "lkrause", "Lena Krause", "lena.krause@acme.test", "Start-4711-lk"),
  user("Erstelle ein Konto für Murat Aydin: Benutzername maydin, E-Mail murat.aydin@acme.test, Passwort Winter-82-ma", "maydin", "Murat Aydin", "murat.aydin@acme.test", "Winter-82-ma"),
  join("Füge den Benutzer kbauer zur Gruppe redaktion hinzu", "kbauer", "redaktion"),
  join("Nimm sweiss in die Gruppe support auf", "sweiss", "support"),
  remove("Lösche den Benutzer Dieter Weiß", "Dieter Weiß", "dweiss"),
  remove("Entferne das Konto von Ute Bauer", "Ute Bauer", "ubauer"),
  grant("Gib der Gruppe support im Namensraum handbuch die Berechtigung Bearbeiten", "handbuch", "support", "Bearbeiten"),
  grant("Setze die Berechtigung der Gruppe einkauf für den Namensraum technik auf Hochladen", "technik", "einkauf", "Hochladen"),
  revoke("Lösche die Zugriffsregel der Gruppe vertrieb für den Namensraum einkauf", "einkauf", "vertrieb"),
  revoke("Entferne im Namensraum archiv die Regel für die Gruppe azubis", "archiv", "azubis"),
  write('Lege die Seite handbuch:parken mit dem Text "Besucher parken im Hof." an', "handbuch:parken", "Besucher parken im Hof."),
  write('Erstelle eine neue Seite technik:wlan mit dem Inhalt "Das Gastnetz gilt für einen Tag."', "technik:wlan", "Das Gastnetz gilt für einen Tag."),
  mail("Welche E-Mail-Adresse hat der Benutzer jmueller?", "jmueller", "joerg.mueller@acme.test"),
  mail("Nenne mir die E-Mail-Adresse von wbauer", "wbauer", "wolfgang.bauer@acme.test"),
]);
