//! Tasks on an app that memory has never seen, after the example helpdesk's workflows.

use serde_json::json;

use crate::Trodden;
use crate::live::{PASSWORD, Site};

const CASES: [&str; 4] = ["Door is stuck", "Door is stuck again", "Twin", "Twin"];

fn html(url: &str, posts: &[String], is_post: bool) -> String {
    let link = |(number, name): (usize, &&str)| format!("<li><a href=/cases/{number}>{name}</a>");
    match url.strip_prefix("/cases/").and_then(|number| number.parse::<usize>().ok()) {
        _ if is_post => format!(">{}", url.replace("/login", "/")),
        _ if posts.is_empty() => "<form method=post action=/login><input aria-label=Account name=u><input aria-label=Passphrase type=password name=p><button>Sign in</button></form>".to_owned(),
        Some(number) => {
            let is_set = posts.iter().any(|post| post.starts_with(url) && post.ends_with("High"));
            format!(
                "<h1>{}</h1><dl><dt>Owner<dd>dana</dl><form method=post><details><summary>More</summary><select aria-label=Severity name=s><option>Low<option {}>High</select></details><button>Update case</button><button formaction=/delete>Delete</button></form>",
                CASES[number],
                if is_set { "selected" } else { "" }
            )
        }
        None if url == "/cases" => format!("<h1>Cases</h1><ul>{}</ul>", CASES.iter().enumerate().map(link).collect::<String>()),
        None => "<h1>Home</h1><a href=/people/1>Door is stuck</a> <a href=/mine>My cases</a> <a href=/cases>All cases</a>".to_owned(),
    }
}

fn open() -> (Trodden, Site) {
    let trodden = Trodden::new();
    trodden.text(&["learn", "examples/helpdesk.jsonl.xz"]);
    (trodden, Site::serve(html))
}

#[test]
fn another_app_s_workflow_is_followed_by_meaning_and_one_success_makes_it_this_app_s_own() {
    let (trodden, site) = open();
    let task =
        |title: &str| trodden.task(&format!("Set the priority of the ticket \"{title}\" to high"), "cases", &site.url);
    let [first, second] = [task("Door is stuck"), task("Door is stuck again")];
    assert_eq!(json!([first["status"], first["borrowed_from"]]), json!(["done", "helpdesk"]), "{first}");
    assert_eq!(json!([second["status"], second["borrowed_from"]]), json!(["done", null]), "{second}");
    let sign_in = format!("/login u=admin&p={PASSWORD}");
    assert_eq!(site.posts(), [&sign_in, "/cases/0 s=High", "/cases/1 s=High"]);
    assert_eq!(trodden.task("Who is assigned to the ticket \"Door is stuck\"?", "cases", &site.url)["answer"], "dana");
    assert!(!trodden.text(&["export", "--format", "runs"]).contains(PASSWORD));
}

#[test]
fn what_the_new_app_lacks_is_a_stop_with_no_write_and_nothing_learned() {
    let (trodden, site) = open();
    for (task, reason) in [
        ("Set the priority of the ticket \"Twin\" to high", "2 records have the name"),
        ("Set the priority of the ticket \"Door\" to high", "no list that was found"),
        ("Set the priority of the ticket \"Door is stuck\" to blocker", "no single option"),
        ("Close the ticket \"Door is stuck\"", "no single way to close it"),
        (
            "Set the priority of the ticket \"Door is stuck\" to high and assign it to bob",
            "no single field for the assignee",
        ),
        ("Delete the ticket \"Door is stuck\"", "memory has no app"),
    ] {
        let report = trodden.task(task, "cases", &site.url);
        assert!(report["status"] == "stopped" && report["reason"].as_str().unwrap().contains(reason), "{report}");
    }
    assert_eq!((site.posts().len(), trodden.json(&["list", "--app", "cases"])), (1, json!([])));
}

#[test]
fn no_workflow_is_borrowed_from_another_tenant_or_against_the_user_s_word() {
    let (trodden, site) = open();
    let task = ["run", "Set the priority of the ticket \"Door is stuck\" to high", "--url", &site.url];
    for options in [["--tenant", "other"], ["--transfer", "never"]] {
        assert_eq!(trodden.signed_in(&[&task[..], &options].concat()).1["steps"], 0);
    }
}

/// The same app with another home page, which has no link to the list.
fn with_home(home: &'static str) -> (Trodden, Site) {
    let page = move |url: &str, posts: &[String], is_post| match url {
        _ if is_post || posts.is_empty() => html(url, posts, is_post),
        "/" => format!("<h1>Home</h1>{home}"),
        "/north" | "/west" => format!("<h1>Hall</h1><a href={url}/cases>Cases</a>"),
        "/north/cases" => "<h1>Cases</h1><a href=/cases/1>Door is stuck again</a> <a href=/cases/2>Twin</a>".to_owned(),
        "/west/cases" => "<h1>Cases</h1><a href=/cases/0>Door is stuck</a> <a href=/cases/3>Twin</a>".to_owned(),
        "/find?q=Door+is+stuck" => "<h1>Found</h1><a href=/cases/0>Door is stuck</a>".to_owned(),
        _ => html(url, posts, is_post),
    };
    (open().0, Site::serve(page))
}

const HALLS: &str = "<a href=/north>North</a> <a href=/west>West</a>";

#[test]
fn a_record_is_reached_by_the_app_s_search_a_menu_or_a_section() {
    let search = "<nav><form action=/find><input type=search aria-label=Search name=q></form></nav>";
    let menu = "<button aria-expanded=false onclick='this.nextSibling.hidden=false'>Work</button><a hidden href=/cases>Cases</a>";
    for home in [search, menu, HALLS] {
        let (trodden, site) = with_home(home);
        let report = trodden.task("Set the priority of the ticket \"Door is stuck\" to high", "cases", &site.url);
        assert_eq!(
            (&report["status"], &site.posts()[1..]),
            (&json!("done"), &["/cases/0 s=High".to_owned()][..]),
            "{report}"
        );
    }
}

#[test]
fn a_name_that_two_sections_have_is_a_stop() {
    let (trodden, site) = with_home(HALLS);
    let report = trodden.task("Set the priority of the ticket \"Twin\" to high", "cases", &site.url);
    assert!(
        report["reason"].as_str().unwrap().contains("2 records have the name") && site.posts().len() == 1,
        "{report}"
    );
}
