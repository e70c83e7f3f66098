//! No write is sent twice, across processes. The app is the one in `evals/` that misbehaves on purpose.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::live::App;
use crate::{Trodden, finish, stderr};

const REFUND: &str = "Send a refund of 18.20";

struct Hazards {
    trodden: Trodden,
    app: App,
}

pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Hazards {
    fn start() -> Self {
        let trodden = Trodden::new();
        trodden.text(&["learn", "evals/suites/runs/hazards.jsonl.xz"]);
        Self { app: App::start("hazards"), trodden }
    }

    fn refund(&self, task: &str, variant: &str, options: &[&str]) -> Command {
        let url = format!("{}start/timeout/{variant}", self.app.url);
        self.trodden.command(&[&["run", task, "--app", "timeout", "--url", &url, "--json"], options].concat())
    }

    /// The exit code, the report, and how many writes the app has made in all.
    fn ask(&self, variant: &str, options: &[&str], input: &str) -> (i32, Value, usize) {
        let output = finish(self.refund(REFUND, variant, options), input);
        (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap_or_default(), self.writes())
    }

    fn writes(&self) -> usize {
        self.app.query::<u32>("SELECT count(change) FROM writes")[0] as usize
    }
}

#[test]
fn a_kill_just_after_the_click_blocks_the_write_until_it_is_resolved() {
    let app = Hazards::start();
    let mut child = app.refund(REFUND, "hangs", &["--key", "job-1"]).spawn().unwrap();
    wait_until("the refund arrives", || app.writes() == 1);
    let browsers = || {
        let commands = std::fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| std::fs::read(entry.ok()?.path().join("cmdline")).ok());
        commands
            .filter(|command| {
                String::from_utf8_lossy(command)
                    .contains(&format!("{}/trodden-browser-", app.trodden.0.path().display()))
            })
            .count()
    };
    assert!(browsers() > 0);
    child.kill().and_then(|()| child.wait()).unwrap();
    wait_until("the browser ends", || browsers() == 0);

    assert!(matches!(app.ask("base", &["--key", "job-1"], ""), (4, _, 1)));
    let (code, report, writes) = app.ask("base", &[], "");
    assert!(
        (code, writes) == (3, 1) && report["reason"].as_str().unwrap().contains("trodden resolve job-1"),
        "{report}"
    );
    assert!(finish(app.refund("Send a refund of 5.00", "base", &[]), "").status.success());
    assert_eq!(app.trodden.json(&["resolve"])[0]["write"], REFUND);
    assert_eq!(app.trodden.json(&["resolve", "--tenant", "other"]), Value::Array(Vec::new()));

    app.trodden.text(&["resolve", "job-1", "--written"]);
    assert!(matches!(app.ask("base", &["--key", "job-1"], ""), (0, _, 2)));
    assert!(matches!(app.ask("base", &[], ""), (0, _, 3)));
}

#[test]
fn a_write_that_was_not_made_may_be_sent_again_under_its_key() {
    let app = Hazards::start();
    assert!(matches!(app.ask("times-out", &["--key", "k"], ""), (4, _, 1)));
    assert!(matches!(app.ask("base", &["--key", "k"], ""), (4, _, 1)));
    app.trodden.text(&["resolve", "k", "--not-written"]);
    assert!(matches!(app.ask("base", &["--key", "k"], ""), (0, _, 2)));
    assert!(!app.trodden.run(&["resolve", "k", "--written"], "").status.success());
}

#[test]
fn the_same_key_gives_the_first_result_and_no_key_means_once_more() {
    let app = Hazards::start();
    let (first, again) = (app.ask("base", &["--key", "k"], ""), app.ask("base", &["--key", "k"], ""));
    assert_eq!((first.0, again.0, again.2), (0, 0, 1));
    assert_eq!((&first.1["run"], &again.1["repeated"]), (&again.1["run"], &Value::Bool(true)));
    assert!(stderr(&finish(app.refund("Send a refund of 9.00", "base", &["--key", "k"]), "")).contains("was used for"));
    assert!(matches!([app.ask("base", &[], ""), app.ask("base", &[], "")], [(0, _, 2), (0, _, 3)]));

    let shown = app.trodden.json(&["show", first.1["taken"][1]["workflow"].as_str().unwrap()]);
    assert_eq!((shown["support"].as_u64(), shown["successes"].as_u64()), (Some(2), Some(3)));
}

#[test]
fn two_processes_with_one_key_write_once() {
    let app = Hazards::start();
    let children = [(); 2].map(|()| app.refund(REFUND, "slow", &["--key", "k"]).spawn().unwrap());
    let codes = children.map(|child| child.wait_with_output().unwrap().status.code().unwrap());
    assert!(codes.contains(&0) && !codes.contains(&3), "neither may say that nothing was written: {codes:?}");
    assert!(matches!(app.ask("base", &["--key", "k"], ""), (0, _, 1)));
}

#[test]
fn nothing_is_written_in_a_dry_run_or_without_a_yes() {
    let app = Hazards::start();
    let (code, preview, _) = app.ask("base", &["--dry-run"], "");
    assert_eq!((code, &preview["plan"][0]["steps"][1]["writes"]), (0, &Value::Bool(true)));
    assert!(matches!(
        [app.ask("base", &["--confirm-writes"], "n\n"), app.ask("base", &["--confirm-writes"], "")],
        [(3, _, 0), (3, _, 0)]
    ));
    assert!(matches!(app.ask("base", &["--confirm-writes"], "y\n"), (0, _, 1)));
}

#[test]
fn only_a_check_verifies_and_it_outranks_the_page() {
    let app = Hazards::start();
    assert_eq!(app.ask("base", &[], "").1["verified"], false);
    assert_eq!(app.ask("base", &["--check", "no-such-command"], "").1["verified"], false);
    let (code, report, _) = app.ask("times-out", &["--check", "grep -q writes"], "");
    assert_eq!((code, &report["verified"]), (0, &Value::Bool(true)));
    assert!(matches!([app.ask("base", &["--check", "false"], ""), app.ask("base", &[], "")], [(4, _, 4), (3, _, 4)]));
}
