//! Learned tasks as typed tools: their names and schemas, single calls, and files of rows.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::live::{App, OpenBrowser, PASSWORD, Site};
use crate::recording::{drive, finish, record};
use crate::{Trodden, stderr};

pub fn helpdesk() -> Trodden {
    let trodden = Trodden::new();
    trodden.text(&["learn", "examples/helpdesk.jsonl.xz"]);
    trodden
}

impl Trodden {
    /// What a command that must fail says.
    pub fn error(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments, "");
        assert_eq!(output.status.code(), Some(1), "{}", stderr(&output));
        stderr(&output)
    }

    pub fn file(&self, name: &str, text: &str) -> String {
        std::fs::write(self.0.path().join(name), text).unwrap();
        self.0.path().join(name).to_str().unwrap().to_owned()
    }
}

#[test]
fn a_wrong_argument_is_refused_with_what_is_right_before_a_browser_starts() {
    let trodden = helpdesk();
    let tool = trodden.json(&["tools", "set_ticket_priority"]);
    assert_eq!(
        json!([tool["parameters"]["required"], tool["writes"], tool["ready"]]),
        json!([["title", "priority"], true, true])
    );
    assert_eq!(tool["parameters"]["properties"]["priority"]["enum"], json!(["Low", "Normal", "High"]));
    for (arguments, expected) in [
        (&["set_priority"][..], "there are assign_ticket, close_ticket"),
        (&["set_ticket_priority", "--set", "title=A"], "needs a value for priority"),
        (&["set_ticket_priority", "--set", "title=A", "--set", "level=Low"], "it takes title and priority"),
        (&["set_ticket_priority", "--set", "title=A", "--set", "priority=Top"], r#""Low", "Normal" and "High""#),
        (&["close_ticket", "--set", "title=A", "--set", "title=B"], "a single value"),
    ] {
        let said = trodden.error(
            &[&["call"], arguments, &["--app", "helpdesk", "--url", "http://127.0.0.1:9/", "--browser", "none"]]
                .concat(),
        );
        assert!(said.contains(expected), "{said}");
    }
}

#[test]
fn a_name_outlives_more_runs_a_forgotten_run_and_a_copy_and_former_names_work() {
    let trodden = Trodden::new();
    let runs = helpdesk().text(&["export", "--format", "runs"]);
    let own: Vec<&str> = runs.lines().filter(|run| run.contains(r#""task":"Assign"#)).collect();
    trodden.run(&["learn", "-"], own[0]);
    trodden.text(&["rename", "assign_ticket", "hand_over"]);
    trodden.text(&["rename", "assign_ticket", "agent", "--parameter", "assignee"]);
    trodden.run(&["learn", "-"], &runs);
    trodden.text(&["forget", "--run", serde_json::from_str::<Value>(own[0]).unwrap()["id"].as_str().unwrap()]);
    assert!(trodden.error(&["rename", "close_ticket", "assign_ticket"]).contains("has or had the name"));

    let (copy, folder) = (Trodden::new(), trodden.0.path().join("copy"));
    trodden.text(&["export", "--format", "files", "--out", folder.to_str().unwrap()]);
    copy.text(&["learn", folder.to_str().unwrap()]);
    for memory in [&trodden, &copy] {
        let plan = |tool: &str, user: &str| {
            memory.json(&["call", tool, "--set", "title=A", "--set", user, "--dry-run"])["plan"].take()
        };
        assert_eq!(memory.json(&["tools", "assign_ticket"])["parameters"]["required"], json!(["title", "agent"]));
        assert_eq!(plan("hand_over", "agent=bob"), plan("assign_ticket", "assignee=bob"));
    }
}

#[test]
fn declared_runs_of_one_form_are_one_tool_that_fills_any_of_its_fields() {
    let site = Site::serve(|url, posts, is_post| match url {
        _ if is_post => format!(">/kunden/{}", posts.len()),
        "/" => {
            "<h1>Neu</h1><form method=post action=/neu><input aria-label=Name name=name><input aria-label=Ort name=ort>
            <input aria-label=Seit name=seit type=date><button>Los</button></form>"
                .to_owned()
        }
        _ => format!(
            "<p role=status>Gespeichert</p><h1>{}</h1>",
            posts.last().and_then(|post| post.split(['=', '&']).nth(1)).unwrap_or_default()
        ),
    });
    let trodden = Trodden::new();
    let browser = OpenBrowser::start(&trodden);
    for (name, (parameter, label, value)) in
        [("Anna", ("city", "Ort", "Bonn")), ("Ben", ("since", "Seit", "2027-03-25"))]
    {
        let values = ["--set", &format!("who={name}"), "--set", &format!("{parameter}={value}")];
        let recording = record(
            &trodden,
            &[&["--cdp", &browser.endpoint, "--tool", "add_client", "--check", "true"], &values[..]].concat(),
        );
        let fill = format!("page.get_by_label('Name').fill({name:?})\npage.get_by_label({label:?}).fill({value:?})");
        drive(
            &browser.endpoint,
            false,
            &format!("page.goto({:?})\n{fill}\npage.get_by_text('Los').click()\npage.wait_for_timeout(400)", site.url),
        );
        finish(&trodden, recording, "\n");
    }
    let tools = trodden.json(&["tools"]);
    let parameters = &tools[0]["parameters"];
    assert_eq!(
        json!([tools[1], parameters["required"], parameters["properties"]["since"]["format"], tools[0]["destructive"]]),
        json!([null, ["who"], "date", false])
    );

    let call = |values: &[&str]| trodden.signed_in(&[&["call", "add_client", "--url", &site.url], values].concat()).1;
    let results =
        [call(&["--set", "who=Cy", "--set", "city=Ulm", "--set", "since=2 Jan 2028"]), call(&["--set", "who=Di"])];
    assert_eq!(site.posts()[2..], ["/neu name=Cy&ort=Ulm&seit=2028-01-02", "/neu name=Di&ort=&seit="], "{results:?}");
    assert_eq!(results[1]["record"], json!({"address": format!("{}/kunden/4", site.url), "number": "4"}));
    assert!(
        trodden
            .error(&["call", "add_client", "--set", "who=E", "--set", "since=01/02/2028", "--dry-run"])
            .contains("which number is the day")
    );
}

#[test]
fn rows_are_checked_first_and_a_kill_makes_none_of_them_write_twice() {
    let (trodden, app) = (helpdesk(), App::start("django-old"));
    let row =
        |number: usize| format!("=Row {number};{};Text {number}\r\n", if number == 2 { "nowhere" } else { "billing" });
    let rows = trodden.file(
        "rows.csv",
        &format!("\u{feff}New tickets\r\nTitle;PROJECT;Description\r\n{}", (1..=5).map(row).collect::<String>()),
    );
    let results = trodden.file("results.csv", "");
    let arguments = ["call", "file_ticket", "--app", "helpdesk", "--url", &app.url, "--rows", &rows];
    let (code, plans) = trodden.signed_in(&[&arguments[..], &["--dry-run"]].concat());
    assert!(
        code == 3
            && plans[1]["line"] == 4
            && plans[1]["reason"].as_str().unwrap().contains("no option")
            && plans[0]["reason"].is_null(),
        "{plans}"
    );

    let mut first = trodden.command(&arguments).env("TRODDEN_SECRET_PASSWORD", PASSWORD).spawn().unwrap();
    let mut progress = BufReader::new(first.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(
        progress.next().unwrap().starts_with("Line 4 is left out") && progress.any(|line| line.starts_with("[3/5]"))
    );
    first.kill().and_then(|()| first.wait()).unwrap();
    let (_, again) = trodden.signed_in(&[&arguments[..], &["--results", &results]].concat());
    let field = |name: &str| again.as_array().unwrap().iter().map(|result| result[name].clone()).collect::<Value>();
    assert_eq!(field("status"), json!(["done", "stopped", "done", "done", "done"]), "{again}");
    assert_eq!(field("repeated"), json!([true, false, true, false, false]));
    let made: Vec<String> = app.query("SELECT id || title FROM helpdesk_ticket WHERE title LIKE '=Row%' ORDER BY id");
    let told = [1, 3, 4, 5].map(|row| format!("{}=Row {row}", again[row - 1]["record"]["number"].as_str().unwrap()));
    assert_eq!(made, told);
    assert!(std::fs::read_to_string(results).unwrap().contains(r#""7","billing","'=Row 5","Text 5","done""#));
}

#[test]
fn a_file_of_tasks_has_a_dry_run() {
    let trodden = helpdesk();
    let tasks = trodden.file("tasks.txt", "Close the ticket \"A\"\nHand \"A\" over to bob\n");
    let (code, plans) = trodden.signed_in(&["run", "--tasks", &tasks, "--app", "helpdesk", "--dry-run"]);
    assert_eq!(
        json!([code, plans[0]["reason"], plans[1]["proposals"][0]["tool"]]),
        json!([3, null, "assign_ticket"]),
        "{plans}"
    );
}

#[test]
fn a_recording_whose_element_has_no_name_gives_no_ready_tool() {
    let steps = json!([
        {"type": "navigate", "url": "http://a.test/"},
        {"type": "click", "selectors": [["xpath//html/body/div[2]/div"]]},
        {"type": "click", "selectors": [["aria/Reports[role=\"link\"]"]]},
    ]);
    let trodden = Trodden::new();
    let file = trodden.file("recording.json", &json!({"title": "Open the reports", "steps": steps}).to_string());
    trodden.text(&["learn", &file]);
    let tool = &trodden.json(&["tools"])[0];
    assert!(tool["ready"] == false && tool["problems"].to_string().contains("gives no name"), "{tool}");
}
