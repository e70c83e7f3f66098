//! Tools as programs: from an example in a real browser to calls, rehearsals, edits and files.

use std::io::Write;

use serde_json::{Value, json};

use crate::Trodden;
use crate::live::{App, OpenBrowser, PASSWORD, Site};
use crate::models::Script;
use crate::recording::{drive, record};

/// Records a script as a tool's example. Gives the exit code, and the JSON that `record` printed.
pub fn teach(trodden: &Trodden, declared: &[&str], script: &str) -> (Option<i32>, Value) {
    let browser = OpenBrowser::start(trodden);
    let mut recording =
        record(trodden, &[&["--cdp", &browser.endpoint, "--check", "true", "--tool"], declared].concat());
    drive(&browser.endpoint, false, &format!("{script}\npage.wait_for_timeout(500)"));
    recording.stdin.take().unwrap().write_all(b"\n").unwrap();
    let output = recording.wait_with_output().unwrap();
    (output.status.code(), serde_json::from_slice(&output.stdout).unwrap_or_default())
}

pub fn pick(json: &Value, pointers: &[&str]) -> Value {
    pointers.iter().map(|pointer| json.pointer(pointer).cloned().unwrap_or_default()).collect()
}

#[test]
fn a_tool_is_compiled_rehearsed_and_proven_on_a_real_app_and_works_from_its_files() {
    let (trodden, app) = (Trodden::new(), App::start("django-old"));
    let script = format!(
        "page.goto({:?})
page.get_by_label('Username').fill('admin')
page.get_by_label('Password').fill({PASSWORD:?})
page.get_by_role('button', name='Log in').click()
page.get_by_role('link', name='Tickets').click()
page.get_by_role('link', name='Search is slow').click()
page.get_by_label('Assignee').select_option(label='carol')
page.get_by_role('button', name='Save', exact=True).click()",
        app.url
    );
    let declared = ["assign", "--set", "title=Search is slow", "--set", "to=carol", "--try", "title=Add dark mode"];
    let (_, taught) = teach(&trodden, &declared, &script);
    assert_eq!(
        pick(&taught, &["/tool/state", "/rehearsal/status", "/rehearsal/request/fields/title"]),
        json!(["rehearsed", "rehearsed", "Add dark mode"]),
        "{taught}"
    );
    let owner = || {
        app.query::<String>("SELECT coalesce(username, '') FROM helpdesk_ticket t LEFT JOIN auth_user u ON u.id = assignee_id WHERE title = 'Add dark mode'").remove(0)
    };
    assert_eq!((owner().as_str(), trodden.signed_in(&["verify", "--url", &app.url]).0), ("", 0));

    let (copy, folder) = (Trodden::new(), trodden.0.path().join("tools").display().to_string());
    assert_eq!(trodden.json(&["export", "--format", "tools", "--out", &folder]).as_array().unwrap().len(), 2);
    copy.text(&["learn", &folder]);
    let call = |title: &str, to: &str| {
        copy.signed_in(&[
            "call",
            "assign",
            "--url",
            &app.url,
            "--set",
            &format!("title={title}"),
            "--set",
            &format!("to={to}"),
        ])
        .1
    };
    let done = call("Add dark mode", "bob");
    assert_eq!(
        pick(&done, &["/status", "/route", "/proof", "/changes/0/after", "/writes/0/confirmed"]),
        json!(["done", "page", "read", "bob", true]),
        "{done}"
    );
    assert_eq!((owner().as_str(), &copy.json(&["tools", "assign"])["state"]), ("bob", &json!("proven")));
    assert_eq!(pick(&call("Add dark mode", "bob"), &["/status", "/writes"]), json!(["done", []]));
    assert_eq!(
        pick(&call("Add dark", "bob"), &["/stop/kind", "/stop/candidates/0"]),
        json!(["no_record", "Add dark mode"])
    );
    assert_eq!(call("Add dark mode", "nobody")["stop"]["kind"], "no_option");

    // Words give typed calls, and a wording that one has proven is remembered.
    let values = ["--set", "title=Add dark mode", "--set", "to=alice", "--wording", "Let alice have \"Add dark mode\""];
    assert_eq!(trodden.signed_in(&[&["call", "assign", "--url", &app.url], &values[..]].concat()).1["status"], "done");
    let (_, said) = trodden.signed_in(&["run", "Let bob have \"Add dark mode\"", "--url", &app.url]);
    assert_eq!((pick(&said, &["/status", "/proof"]), owner()), (json!(["done", "read"]), "bob".to_owned()), "{said}");

    // Of two calls under one key, the second is rehearsed before the first writes.
    let both = |second: &str| {
        let assign = |title: &str, to: &str| json!({"tool": "assign", "arguments": [{"name": "title", "value": title}, {"name": "to", "value": to}]});
        let script =
            Script::of(&[&format!("={}", json!({"calls": [assign("Add dark mode", "alice"), assign(second, "bob")]}))]);
        trodden.with_script(
            &script,
            &["run", &format!("alice gets \"Add dark mode\", bob \"{second}\""), "--url", &app.url],
        )
    };
    assert_eq!(
        (pick(&both("No such title"), &["/stop/kind", "/writes"]), owner()),
        (json!(["no_record", []]), "bob".to_owned())
    );
    assert_eq!(pick(&both("Search is slow"), &["/status", "/writes/1/confirmed"]), json!(["done", true]));
    assert_eq!(call("Add dark mode", "bob")["status"], "done");

    // A program that expects another request than the page sends is broken, and writes nothing.
    let text = copy.text(&["edit", "assign", "--print"]);
    copy.text(&[
        "edit",
        "assign",
        "--from",
        &copy.file("new.toml", &text.replace(r#"_save = "Save""#, r#"_save = "Keep""#)),
    ]);
    let held = call("Add dark mode", "carol");
    assert_eq!(
        (pick(&held, &["/status", "/stop/kind", "/stop/step"]), owner()),
        (json!(["stopped", "held", 3]), "bob".to_owned()),
        "{held}"
    );
    let (code, verified) = copy.signed_in(&["verify", "--url", &app.url]);
    assert_eq!((code, &verified["tools"][0]["result"]), (3, &json!("broken")));
    assert!(
        !std::fs::read(trodden.0.path().join("memory.db"))
            .unwrap()
            .windows(PASSWORD.len())
            .any(|own| own == PASSWORD.as_bytes())
    );
}

const PING: &str = r#"tool = "ping"
app = "desk"

[parameters.who]

[[steps]]
do = "click"
on = [{ role = "button", name = "{who}" }]
sends = ["write"]

[writes.write]
request = "POST /ping"
fields = { who = "{who}" }

[[proofs]]
message = "Sent"
"#;

#[test]
fn an_edit_is_checked_and_told_and_an_older_file_rolls_it_back() {
    let trodden = Trodden::new();
    let first = trodden.file("ping.toml", PING);
    trodden.text(&["learn", &first]);
    let edit = |old: &str, new: &str| trodden.file("new.toml", &PING.replace(old, new));
    assert!(
        trodden
            .error(&["edit", "ping", "--from", &edit("name = \"{who}\"", "name = \"{how}\"")])
            .contains("line 6: {how} is neither")
    );
    let said = trodden.text(&["edit", "ping", "--from", &edit("who = \"{who}\"", "who = \"{@derived}\"")]);
    assert!(said.contains("It checks less than before: the field who of the write write may hold anything."), "{said}");

    assert!(trodden.text(&["learn", "--dry-run", &first]).contains("+fields = { who = \"{who}\" }"));
    assert_ne!(trodden.text(&["show", "ping"]), PING);
    trodden.text(&["learn", &first]);
    assert_eq!(trodden.text(&["show", "ping"]), PING);
    trodden.text(&["rename", "ping", "poke"]);
    trodden.text(&["rename", "ping", "user", "--parameter", "who"]);
    assert_eq!(
        trodden.json(&["call", "ping", "--set", "who=Ann", "--dry-run"])["plan"][0]["steps"][0]["step"],
        "click button \"Ann\""
    );
    let history = trodden.json(&["history", "poke", "--restore", "2"]);
    let events: Vec<&Value> = history.as_array().unwrap().iter().map(|entry| &entry["event"]).collect();
    assert_eq!(json!(events), json!(["learned", "edited", "learned", "renamed", "renamed", "restored"]));
    let (copy, folder) = (Trodden::new(), trodden.0.path().join("all").display().to_string());
    trodden.text(&["export", "--format", "files", "--out", &folder]);
    copy.text(&["learn", &folder]);
    assert_eq!(copy.text(&["show", "poke"]), trodden.text(&["show", "poke"]));
    trodden.text(&["forget", "--tool", "poke"]);
    assert_eq!(trodden.json(&["tools"]), json!([]));
}

/// The last value that was posted to an address for a field.
pub fn posted(posts: &[String], address: &str, field: &str) -> Option<String> {
    let body = posts.iter().rev().find_map(|post| post.strip_prefix(address)?.strip_prefix(' '))?;
    let values = body.split('&').filter_map(|pair| pair.strip_prefix(field)?.strip_prefix('='));
    Some(values.collect::<Vec<_>>().join(" ").replace("%2C", ","))
}

#[test]
fn a_switch_a_decimal_comma_several_choices_and_a_grid_s_cell_get_their_goals() {
    let site = Site::serve(|url, posts, is_post| match url {
        _ if is_post => ">/".to_owned(),
        "/" => "<ul><li><a href=/k/31>Esche</a><li><a href=/k/32>Ulme</a></ul>".to_owned(),
        _ => {
            let had = |field: &str, first: &str| posted(posts, url, field).unwrap_or_else(|| first.to_owned());
            let mark = |field: &str, first: &str, code: &str, word: &'static str| {
                if had(field, first).contains(code) { word } else { "" }
            };
            let options = ["rot", "blau", "gelb"]
                .map(|own| format!("<option {}>{own}", mark("farbe", "", own, "selected")))
                .concat();
            format!(
                "<form method=post><label><input type=checkbox role=switch name=aktiv {}>Aktiv</label><input name=children value=2>
                <input aria-label=Preis name=preis value='{}'><select aria-label=Farben name=farbe multiple>{options}</select>
                <input type=hidden name=lager value={lager}><div role=grid><div role=row><b role=rowheader>Lager</b>
                <span role=gridcell tabindex=0 ondblclick='edit(this)'>{lager}</span></div></div><button>Sichern</button></form>
                <script>function edit(cell) {{ cell.innerHTML = '<input aria-label=Zelle>'; cell.firstChild.focus();
                cell.firstChild.onkeydown = (key) => {{ if (key.key != 'Enter') return; key.preventDefault();
                cell.textContent = document.forms[0].lager.value = key.target.value }} }}</script>",
                mark("aktiv", "on", "on", "checked"),
                had("preis", "3,50"),
                lager = had("lager", if url.ends_with('1') { "Nord" } else { "West" }),
            )
        }
    });
    let script = format!(
        "page.goto({:?})
page.get_by_text('Esche').click()
page.get_by_role('switch').click()
page.get_by_label('Preis').fill('12,25')
page.get_by_label('Farben').select_option(['rot', 'blau'])
page.get_by_role('gridcell').dblclick()
page.keyboard.type('Ost')
page.keyboard.press('Enter')
page.get_by_text('Sichern').click()",
        site.url
    );
    let values = |own: &[&'static str]| own.iter().flat_map(|value| ["--set", value]).collect::<Vec<_>>();
    let trodden = Trodden::new();
    let declared = values(&["name=Esche", "active=false", "price=12.25", "colours=rot", "colours=blau", "depot=Ost"]);
    let (_, taught) = teach(&trodden, &[&["change"], &declared[..]].concat(), &script);
    let types = ["active", "price", "colours"].map(|name| &taught["tool"]["parameters"]["properties"][name]["type"]);
    assert_eq!(json!(types), json!(["boolean", "number", "array"]), "{taught}");
    let given = values(&["name=Ulme", "active=true", "price=1250.75", "colours=gelb", "depot=Sued"]);
    let (_, result) = trodden.signed_in(&[&["call", "change", "--url", &site.url], &given[..]].concat());
    assert_eq!(
        pick(&result, &["/status", "/proof"]),
        json!(["done", "read"]),
        "{result}\n{}",
        trodden.text(&["show", "change"])
    );
    assert_eq!(site.posts()[1..], ["/k/32 aktiv=on&children=2&preis=1250%2C75&farbe=gelb&lager=Sued"]);
}

#[test]
fn one_sign_in_over_two_origins_and_three_pages_serves_a_tool_that_never_showed_it() {
    let home = std::sync::Arc::new(std::sync::OnceLock::<String>::new());
    let back = std::sync::Arc::clone(&home);
    let form = |next: &str, field: &str| {
        format!("<form method=post action=/{next}><input {field}><button>Weiter</button></form>")
    };
    let guard = Site::serve(move |url, _, _| match url {
        "/" => form("a", "name=u aria-label=Konto"),
        "/a" => form("b", "name=p type=password aria-label=Wort"),
        "/b" => form("c", "name=c aria-label=Zahl"),
        _ => format!(">{}/in", back.get().unwrap()),
    });
    let door = guard.url.clone();
    let site = Site::serve(move |url, _, _| match url {
        "/in" => "<table><tr><th>Name<th>Ort<tr><td>Ann<td>Ayr<tr><td>Bo<td>Ely</table>".to_owned(),
        _ => format!(">{door}/"),
    });
    home.set(site.url.clone()).unwrap();
    let pages = [("Konto", "eve"), ("Wort", PASSWORD), ("Zahl", "135790")];
    let typing = pages.map(|(label, text)| {
        format!("page.get_by_label({label:?}).fill({text:?})\npage.get_by_text('Weiter').click()\n")
    });
    let trodden = Trodden::new();
    let script = format!("page.goto({:?})\n{}page.wait_for_url('**/in')", site.url, typing.concat());
    teach(&trodden, &["first", "--app", "shop", "--set", "name=Ann", "--answer", "Ayr"], &script);
    teach(
        &trodden,
        &["all", "--app", "shop", "--answer", r#"["Ann", "Bo"]"#],
        &format!("page.goto('{}/in')", site.url),
    );

    let call = |arguments: &[&str]| {
        let mut command = trodden.command(
            &[&["call", "--json", "--app", "shop", "--url", &site.url, "--allow-origin", &guard.url], arguments]
                .concat(),
        );
        command.env("TRODDEN_SECRET_PASSWORD", "another one").env("TRODDEN_SECRET_ONE_TIME_CODE", "246801");
        serde_json::from_slice::<Value>(&crate::finish(command, "").stdout).unwrap()
    };
    let results = json!([call(&["first", "--set", "name=Bo", "--username", "max"]), call(&["all"])]);
    assert_eq!(
        pick(&results, &["/0/answer", "/0/route", "/1/rows"]),
        json!(["Ely", "request", ["Ann", "Bo"]]),
        "{results}"
    );
    assert_eq!(guard.posts()[3..7], ["/a u=max", "/b p=another+one", "/c c=246801", "/a u=eve"]);
    assert!(!trodden.text(&["show", "_sign_in"]).contains("135790"));
}

#[test]
fn a_recording_whose_script_fails_in_the_page_stores_nothing() {
    // A field's name hides the form's own method from every script.
    let site = Site::serve(|_, _, _| "<form method=post><input name=matches><button>Go</button></form>".to_owned());
    let trodden = Trodden::new();
    let (code, _) = teach(&trodden, &["go"], &format!("page.goto({:?})\npage.get_by_text('Go').click()", site.url));
    assert_eq!((code, trodden.json(&["tools"])), (Some(1), json!([])));
}

#[test]
fn an_icon_in_a_row_is_clicked_behind_any_tab_and_a_page_that_shows_nothing_needs_a_check() {
    let row =
        |name: &str| format!("<div class=mail><b>{name}</b><i>Hello</i><p><u class=star></u><u class=bin></u></div>");
    let html = format!(
        "<style>.mail {{ cursor: pointer }} u {{ display: inline-block; padding: 9px }}</style>\
         <a role=tab aria-controls=new>New</a> <a role=tab aria-controls=old>Old</a>\
         <div id=new>{}{}</div><div id=old hidden>{}{}</div><script>onclick = ({{ target }}) => {{\
         if (target.role) for (const id of ['new', 'old']) window[id].hidden = id != target.getAttribute('aria-controls');\
         else if (location.search) fetch(`/${{target.className}}/${{target.closest('.mail').firstChild.innerText}}`) }}</script>",
        row("Ada"),
        row("Bob"),
        row("Cy"),
        row("Di"),
    );
    let asked = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let log = asked.clone();
    let site = Site::serve(move |url, _, _| {
        log.lock().unwrap().push(url.to_owned());
        html.replace(
            "location.search",
            if log.lock().unwrap().iter().filter(|own| *own == "/").count() > 1 { "true" } else { "false" },
        )
    });
    let (trodden, script) = (Trodden::new(), format!("page.goto({:?})\npage.locator('.bin').nth(1).click()", site.url));
    teach(&trodden, &["bin", "--set", "sender=Bob"], &script);
    let call =
        |more: &[&str]| trodden.signed_in(&[&["call", "bin", "--url", &site.url, "--set=sender=Di"], more].concat()).1;
    assert_eq!(pick(&call(&[]), &["/status", "/stop/kind"]), json!(["stopped", "unproven"]));
    assert!(asked.lock().unwrap().contains(&"/bin/Di".to_owned()), "{asked:?}");
    assert_eq!(pick(&call(&["--check", "true"]), &["/status", "/verified"]), json!(["done", true]));
}
