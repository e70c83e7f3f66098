//! What a run leaves behind when the app fails, the browser dies, it is called off, or others work on its record.

use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::journal::wait_until;
use crate::live::{App, OpenBrowser, PASSWORD};
use crate::taught::Taught;
use crate::{Trodden, stderr};

const TASK: &str = "Räume 'Holz' nach Süd";
/// A page that never settles, so that a run stays on it.
const RESTLESS: &str = "<p id=t><script>setInterval(() => t.append('.'), 300)</script>";

/// A yard whose records' pages answer with `trouble` while the flag is set.
fn yard(trouble: &'static str, on_trouble: impl Fn() + Send + 'static) -> (Taught, Arc<AtomicBool>) {
    let is_down = Arc::<AtomicBool>::default();
    let flag = Arc::clone(&is_down);
    let page = move |url: &str, _: &[String]| match url.strip_prefix("/kiste/") {
        Some(_) if flag.load(Ordering::SeqCst) => {
            on_trouble();
            trouble.to_owned()
        }
        Some(name) => format!(
            "<h1>{name}</h1><form method=post><label>Ort <textarea name=o></textarea></label><button>Los</button></form>"
        ),
        None => ["Obst", "Holz", "Sand"].map(|name| format!("<p><a href=/kiste/{name}>{name}</a>")).concat(),
    };
    (
        Taught::on(
            page,
            "Räume 'Obst' nach Nord",
            "page.click('text=Obst')\npage.fill('textarea', 'Nord')\npage.click('button')",
            &[],
        ),
        is_down,
    )
}

fn result_of(child: Child) -> Value {
    let output = child.wait_with_output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", stderr(&output)))
}

fn signal(child: &Child, name: &str) {
    assert!(Command::new("kill").args([name, &child.id().to_string()]).status().unwrap().success());
}

#[test]
fn an_outage_counts_against_no_workflow_and_leaves_the_key_free() {
    let (mut yard, is_down) = yard("<!--500--><h1>Hoppla</h1>", || ());
    is_down.store(true, Ordering::SeqCst);
    for _ in 0..3 {
        let (result, _) = yard.run(TASK, &["--key", "job"]);
        assert_eq!(
            json!([result["status"], result["retryable"], result["repeated"]]),
            json!(["stopped", true, false]),
            "{result:#}"
        );
    }
    is_down.store(false, Ordering::SeqCst);
    assert!(yard.trodden.json(&["list"]).as_array().unwrap().iter().all(|workflow| workflow["status"] == "trusted"));
    let (result, posts) = yard.run(TASK, &["--key", "job"]);
    assert_eq!((&result["status"], posts.len()), (&json!("done"), 1), "{result:#}");
}

#[test]
fn a_run_that_is_called_off_prints_its_result_and_leaves_no_folder() {
    let has_arrived = Arc::<AtomicBool>::default();
    let arrival = Arc::clone(&has_arrived);
    let (mut yard, is_down) = yard(RESTLESS, move || arrival.store(true, Ordering::SeqCst));
    is_down.store(true, Ordering::SeqCst);
    let child = yard
        .trodden
        .command(&["run", TASK, "--app", "yard", "--url", &yard.site.url, "--key", "job", "--json"])
        .spawn()
        .unwrap();
    wait_until("the record is opened", || has_arrived.load(Ordering::SeqCst));
    signal(&child, "-TERM");
    let result = result_of(child);
    assert_eq!(json!([result["status"], result["reason"]]), json!(["stopped", "it was called off"]));
    let mut left = std::fs::read_dir(yard.trodden.0.path()).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(!left.any(|name| name.to_string_lossy().starts_with("trodden-browser-")));
    is_down.store(false, Ordering::SeqCst);
    assert_eq!(yard.run(TASK, &["--key", "job"]).0["status"], "done");
}

#[test]
fn a_long_value_is_written_and_its_run_is_stored() {
    let (mut yard, _) = yard("", || ());
    let (result, posts) = yard.run(&format!("Räume 'Holz' nach '{}'", ["Lager"; 9000].join(" ")), &[]);
    assert!(result["status"] == "done" && result["run"].is_string(), "{}", result["reason"]);
    assert!(posts.len() == 1 && posts[0].len() > 50_000);
}

#[test]
fn an_app_keeps_the_address_at_which_it_did_a_task_and_forgetting_it_leaves_only_its_used_keys() {
    let (mut yard, _) = yard("", || ());
    let run = yard.run(TASK, &["--key", "job"]).0["run"].as_str().unwrap().to_owned();
    let stop = yard.trodden.signed_in(&["run", "Räume 'Kies' nach Süd", "--url", &yard.site.url]).1;
    let picture = std::path::PathBuf::from(stop["page"]["screenshot"].as_str().unwrap());
    assert!(stop["app"] == "yard" && picture.exists(), "{stop:#}");
    for target in [["--run", &run], ["--app", "yard"]] {
        yard.trodden.text(&[&["forget"], &target[..]].concat());
        let again =
            stderr(&yard.trodden.run(&["run", TASK, "--app", "yard", "--url", &yard.site.url, "--key", "job"], ""));
        assert!(again.contains("has been forgotten") && !again.contains("Holz"), "{again}");
    }
    assert_eq!((picture.exists(), yard.site.posts().len()), (false, 2));
}

fn start(trodden: &Trodden, app: &App, task: &str, flags: &[&str]) -> Child {
    let mut command =
        trodden.command(&[&["run", task, "--app", "helpdesk", "--url", &app.url, "--json"], flags].concat());
    command.env("TRODDEN_SECRET_PASSWORD", PASSWORD).spawn().unwrap()
}

#[test]
fn tasks_on_one_record_take_turns_and_a_holder_that_dies_frees_its_turn() {
    let (trodden, app) = (Trodden::new(), App::start("django-old"));
    trodden.text(&["learn", "examples/helpdesk.jsonl.xz"]);
    let ticket = "the ticket \"Search is slow\"";
    let mut holder = start(&trodden, &app, &format!("Assign {ticket} to alice"), &["--confirm-writes"]);
    let mut said = std::io::BufRead::lines(std::io::BufReader::new(holder.stderr.take().unwrap()));
    assert!(said.any(|line| line.unwrap().contains("About to write")));
    let tasks = [
        format!("Assign {ticket} to bob"),
        format!("Set the priority of {ticket} to high"),
        format!("Comment \"Seen\" on {ticket}"),
        format!("Close {ticket}"),
    ];
    let children = tasks.map(|task| start(&trodden, &app, &task, &[]));
    holder.kill().and_then(|()| holder.wait()).unwrap();
    for result in children.map(result_of) {
        assert_eq!(result["status"], "done", "{}", result["reason"]);
    }
    let facts = "SELECT username || priority || status || text FROM helpdesk_ticket AS ticket JOIN auth_user ON auth_user.id = assignee_id
        JOIN helpdesk_comment ON ticket_id = ticket.id WHERE title = 'Search is slow'";
    assert_eq!(app.query::<String>(facts), ["bobhighclosedSeen"]);
}

#[test]
fn a_browser_that_dies_before_the_write_leaves_the_key_free() {
    let has_arrived = Arc::<AtomicBool>::default();
    let arrival = Arc::clone(&has_arrived);
    let (mut yard, is_down) = yard(RESTLESS, move || arrival.store(true, Ordering::SeqCst));
    is_down.store(true, Ordering::SeqCst);
    let elsewhere = Trodden::new();
    let browser = OpenBrowser::start(&elsewhere);
    let flags = ["--app", "yard", "--url", &yard.site.url, "--key", "job", "--json", "--cdp", &browser.endpoint];
    let child = yard.trodden.command(&[&["run", TASK], &flags[..]].concat()).spawn().unwrap();
    wait_until("the record is opened", || has_arrived.load(Ordering::SeqCst));
    drop(browser);
    let result = result_of(child);
    assert_eq!(json!([result["status"], result["retryable"]]), json!(["stopped", true]), "{result:#}");
    is_down.store(false, Ordering::SeqCst);
    assert_eq!(yard.run(TASK, &["--key", "job"]).0["status"], "done");
}
