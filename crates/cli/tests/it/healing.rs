//! Workflows on an app that has changed: healing, health and `verify`.

use serde_json::{Value, json};

use crate::live::{App, Site};
use crate::{Trodden, finish, stderr};

const FIELD: &str = "<label>Limit <input name=limit></label>";
const SAVE: &str = "<button>Save</button>";
const TASK: &str = "Set the limit of cy to 70";

/// Runs that go from the start page over the settings and the accounts to one account's form.
fn taught() -> Trodden {
    let page = |path: &str, tree: &str| json!({"url": format!("http://bank.test{path}"), "tree": tree});
    let step = |page: &Value, action: &str, reference: &str, value: Option<&str>| json!({"page": page, "action": action, "ref": reference, "value": value});
    let link = |name: &str, path: &str| format!("- link \"{name}\" [ref={name}]:\n  - /url: {path}\n");
    let run = |(name, limit): (&str, &str)| {
        let form = format!(
            "- heading \"{name}\"\n- textbox \"Limit\" [ref=limit]\n- textbox \"Daily limit\" [ref=daily]\n- button \"Save\" [ref=save]"
        );
        let path = format!("/accounts/{name}");
        let steps = [
            step(&page("/", &link("Settings", "/settings")), "click", "Settings", None),
            step(&page("/settings", &link("Accounts", "/accounts")), "click", "Accounts", None),
            step(
                &page("/accounts", &(link("ada", "/accounts/ada") + &link("bo", "/accounts/bo"))),
                "click",
                name,
                None,
            ),
            step(&page(&path, &form), "fill", "limit", Some(limit)),
            step(&page(&path, &form), "click", "save", None),
        ];
        let run = json!({"app": "bank", "task": format!("Set the limit of {name} to {limit}"), "steps": steps,
            "final_page": page(&path, "- status: Saved."), "outcome": {"success": true, "evidence": "check"}});
        format!("{run}\n")
    };
    let trodden = Trodden::new();
    assert!(trodden.run(&["learn", "-"], &[("ada", "50"), ("bo", "60")].map(run).concat()).status.success());
    trodden
}

/// The app with this form. An account's page is at `/accounts/NAME` only if `has_names`.
fn bank(form: &str, has_names: bool) -> Site {
    let form = form.to_owned();
    Site::serve(move |url, _, is_post| {
        let prefix = if has_names { "/accounts/" } else { "/accounts/no-" };
        let link = |name: &str| format!("<a href={prefix}{name}>{name}</a> ");
        match (url, url.strip_prefix(prefix)) {
            _ if is_post => "<p role=status>Saved.</p>".to_owned(),
            ("/", _) => "<a href=/settings>Settings</a>".to_owned(),
            ("/new", _) => "<a href=/accounts>Accounts</a>".to_owned(),
            ("/settings", _) => "<a href=/accounts>Clients and their money</a>".to_owned(),
            ("/accounts", _) => ["ada", "bo", "cy"].map(link).concat(),
            (_, Some(name)) => {
                format!("<h1>{name}</h1><form method=post><label>Daily limit <input></label>{form}</form>")
            }
            _ => "<h1>Not found</h1>".to_owned(),
        }
    })
}

fn tabs(panels: [&str; 2]) -> String {
    let tab = |(number, panel): (usize, &&str)| {
        format!(
            "<b role=tab onclick=\"for (const p of document.querySelectorAll('section')) p.hidden = p.id != 'p{number}'\">Tab {number}</b><section id=p{number} hidden>{panel}</section>"
        )
    };
    panels.iter().enumerate().map(tab).collect::<String>() + SAVE
}

#[test]
fn a_changed_control_is_found_once_and_both_versions_then_need_no_healing() {
    let menu = "<button type=button aria-expanded=false onclick=\"this.ariaExpanded = true; this.nextSibling.hidden = false\">Other</button>";
    for (form, healed) in [
        (
            "<label>New limit <input name=limit></label><button>Apply</button>".to_owned(),
            r#"button "Save" is now button "Apply""#,
        ),
        (format!("{menu}<p hidden>{FIELD}</p>{SAVE}"), r#"textbox "Limit" is behind button "Other""#),
        (tabs(["Nothing", FIELD]), r#"textbox "Limit" is behind tab "Tab 1""#),
    ] {
        let (trodden, new, old) = (taught(), bank(&form, true), bank(&format!("{FIELD}{SAVE}"), true));
        let [first, second, on_old] = [&new, &new, &old].map(|site| trodden.task(TASK, "bank", &site.url));
        assert_eq!(first["healed"].as_array().unwrap().last(), Some(&json!(healed)), "{first}");
        assert_eq!(
            json!([second["status"], second["healed"], on_old["status"], on_old["healed"]]),
            json!(["done", [], "done", []]),
            "{on_old} {second}"
        );
        assert_eq!([new.posts(), old.posts()].concat(), ["/accounts/cy limit=70"; 3]);
    }
}

#[test]
fn a_control_that_means_something_else_is_never_taken_and_no_repair_is_kept() {
    let trodden = taught();
    for form in
        [SAVE.to_owned(), format!("{FIELD}<button>Save (draft)</button><button>Delete</button>"), tabs([FIELD, FIELD])]
    {
        let site = bank(&form, false);
        let report = trodden.task(TASK, "bank", &site.url);
        assert!(
            report["status"] == "stopped" && site.posts().is_empty() && report["healed"][0].is_string(),
            "{report}"
        );
    }
    assert_eq!(
        trodden
            .json(&["history", trodden.workflow("Go to Accounts")["id"].as_str().unwrap()])
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_field_that_now_saves_itself_is_no_stop_with_nothing_written() {
    let site = bank("<label>Limit <input oninput=\"fetch('', {method: 'POST'})\"></label>", true);
    assert_eq!((&taught().task(TASK, "bank", &site.url)["status"], site.posts().len()), (&json!("unknown"), 1));
}

#[test]
fn a_link_is_known_by_where_it_leads_and_a_step_that_is_gone_is_left_out() {
    let form = format!("{FIELD}{SAVE}");
    let (trodden, moved) = (taught(), bank(&form, false));
    let by_clicks = trodden.task(TASK, "bank", &moved.url);
    assert_eq!(by_clicks["healed"], json!([r#"link "Accounts" is now link "Clients and their money""#]), "{by_clicks}");
    let shorter = taught().task(TASK, "bank", &format!("{}/new", moved.url));
    assert_eq!(shorter["healed"], json!([r#"link "Settings" is gone"#]), "{shorter}");
    assert_eq!(moved.posts(), ["/accounts/no-cy limit=70"; 2]);
}

#[test]
fn verify_reports_a_broken_workflow_until_it_is_stale_and_an_outage_counts_for_nothing() {
    let (trodden, broken, whole) = (taught(), bank(SAVE, true), bank(&format!("{FIELD}{SAVE}"), true));
    let away = Site::serve(|_, _, _| "<h1>503 Service Unavailable</h1>".to_owned());
    let verify = |site: &Site| {
        let (code, report) = trodden.signed_in(&["verify", "--app", "bank", "--url", &site.url]);
        let own = report["workflows"]
            .as_array()
            .unwrap()
            .iter()
            .find(|own| own["description"].as_str().unwrap().contains("limit"));
        json!([code, own.unwrap()["result"], own.unwrap()["status"]])
    };
    assert_eq!(trodden.task(TASK, "bank", &away.url)["status"], "stopped");
    assert_eq!(verify(&away), json!([3, "unchecked", "trusted"]));
    assert_eq!(verify(&broken), json!([3, "broken", "suspect"]));
    assert_eq!(trodden.task(TASK, "bank", &broken.url)["status"], "stopped");
    assert_eq!(verify(&broken), json!([3, "broken", "stale"]));
    assert_eq!(verify(&whole), json!([0, "grounded", "trusted"]));
    assert!(broken.posts().is_empty() && whole.posts().is_empty());
    assert_eq!([0, 1, 2].map(|_| verify(&broken))[2], json!([3, "broken", "stale"]));
    assert_eq!(trodden.task(TASK, "bank", &whole.url)["status"], "done");
}

#[test]
fn retiring_a_workflow_on_the_way_stops_no_tool() {
    let (trodden, site) = (taught(), bank(&format!("{FIELD}{SAVE}"), true));
    trodden.text(&["retire", trodden.workflow("Go to Accounts")["id"].as_str().unwrap()]);
    assert_eq!(trodden.task(TASK, "bank", &site.url)["status"], "done");
}

#[test]
fn editing_retiring_approving_and_moving_each_change_what_run_does() {
    let (trodden, site) = (taught(), bank(&format!("<label>Ceiling <input name=limit></label>{SAVE}"), true));
    let listed = trodden.json(&["list"]);
    let id =
        listed.as_array().unwrap().iter().find(|own| own["steps"] == 2 && own["calls"][0].is_null()).unwrap()["id"]
            .as_str()
            .unwrap();
    let edit = |script: &str| {
        let mut command = trodden.command(&["edit", id]);
        command.env("EDITOR", format!("sed -i '{script}'"));
        finish(command, "")
    };
    let refused = stderr(&edit("s/\"fill\"/\"type\"/"));
    let kept = refused.split("yours is in ").nth(1).and_then(|rest| rest.split(',').next()).unwrap();
    assert!(
        refused.contains("step 1: \"type\" is no action")
            && std::fs::read_to_string(kept).unwrap().contains("\"type\"")
    );
    assert!(edit("s/\"Limit\"/\"Ceiling\"/").status.success());

    let status = || trodden.signed_in(&["run", TASK, "--url", &site.url, "--transfer", "never"]).1["status"].clone();
    assert_eq!(status(), "stopped");
    trodden.text(&["app", "bank", "--move", &site.url]);
    assert_eq!(status(), "done");
    trodden.text(&["retire", id]);
    assert_eq!(status(), "stopped");
    trodden.text(&["approve", id]);
    assert_eq!(status(), "done");
    trodden.text(&["history", id, "--restore", "1"]);
    assert!(trodden.text(&["edit", id, "--print"]).contains("\"Limit\""));
}

#[test]
fn a_real_redesign_is_verified_without_a_write_and_healed_once() {
    let (trodden, app) = (Trodden::new(), App::start("django-unfold"));
    trodden.text(&["learn", "examples/helpdesk.jsonl.xz"]);
    let rows = || {
        let tickets =
            "SELECT json_array(title, description, status, priority, assignee_id, project_id) FROM helpdesk_ticket";
        app.query::<String>(&format!("{tickets} UNION ALL SELECT text FROM helpdesk_comment UNION ALL SELECT change_message FROM django_admin_log"))
    };
    let before = rows();
    let (code, verified) = trodden.signed_in(&["verify", "--app", "helpdesk", "--url", &app.url]);
    let results: Vec<&Value> = verified["workflows"].as_array().unwrap().iter().map(|own| &own["result"]).collect();
    assert!(code == 0 && results.contains(&&json!("healed")) && !results.contains(&&json!("unchecked")), "{verified}");
    assert_eq!(rows(), before);

    let [first, second] = ["Search is slow", "Add dark mode"]
        .map(|title| trodden.task(&format!("Close the ticket \"{title}\""), "helpdesk", &app.url));
    assert!(first["status"] == "done" && first["healed"][0].is_string(), "{first}");
    assert_eq!(json!([second["status"], second["healed"]]), json!(["done", []]), "{second}");
    assert_eq!(app.query::<u32>("SELECT id FROM helpdesk_ticket WHERE status = 'closed'"), [3, 4, 7, 9]);
}
