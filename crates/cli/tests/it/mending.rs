//! A desk that changes under its tool, and each way to mend that.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::Trodden;
use crate::live::Site;
use crate::models::Script;
use crate::programs::{pick, teach};

const TOOL: &str = r#"tool = "assign"
app = "desk"
description = "Assign {title} to {to}"
record = "ticket"

[parameters.title]
type = "text"
description = ""

[parameters.to]
type = "text"
description = ""

# The desk has no search.
[reads.ticket]
request = "GET /"
rows = "table tr"
where = { Title = "{title}" }
find = true
values = { key = { at = "a", attribute = "href", after = "/t/" } }

[reads.before]
request = "GET /t/{ticket.key}"
form = ["title"]

[[steps]]
do = "goto"
value = "/t/{ticket.key}"

[[steps]]
do = "fill"
on = [{ role = "textbox", name = "Owner" }]
value = "{to}"

[[steps]]
do = "click"
on = [{ role = "button", name = "Save" }]
sends = ["write"]

[writes.write]
request = "POST /t/{ticket.key}"
status = 303
kept = "before"
fields = { owner = "{to}", "*" = "{@kept}" }

[[proofs]]
read = "before"
shows = { owner = "{to}" }
"#;
const TITLES: [&str; 2] = ["Slow search", "Dark mode"];

/// Its pages have each of its changes made, which are a text and what takes its place.
struct Desk {
    trodden: Trodden,
    site: Site,
    changes: Arc<Mutex<Vec<(&'static str, &'static str)>>>,
}

fn ticket(number: usize, posts: &[String]) -> String {
    let last = posts.iter().rfind(|post| post.starts_with(&format!("/t/{number} ")));
    let stored =
        |name: &str| last.and_then(|post| post.split(['&', ' ']).find_map(|own| own.strip_prefix(&format!("{name}="))));
    format!(
        "<h1>{title}</h1><form method=post><input type=hidden name=title value='{title}'>\
         <p><label>Owner <input name=owner value='{}'></label><p><label>Notes <textarea name=notes>Keep</textarea></label>\
         <!--more--><p><button>Save</button></form>",
        stored("owner").unwrap_or("nobody"),
        title = TITLES[number - 1],
    )
}

impl Desk {
    fn new() -> Self {
        let (trodden, changes) = (Trodden::new(), Arc::<Mutex<Vec<(&str, &str)>>>::default());
        let made = Arc::clone(&changes);
        let site = Site::serve(move |url, posts, is_post| {
            let row = |(at, title): (usize, &&str)| format!("<tr><td><a href=/t/{}>{title}</a><td>open", at + 1);
            let page = match url.strip_prefix("/t/").and_then(|number| number.parse().ok()) {
                _ if is_post => return ">/".to_owned(),
                Some(number) => ticket(number, posts),
                None => format!(
                    "<table><tr><th>Title<th>State{}</table>",
                    TITLES.iter().enumerate().map(row).collect::<String>()
                ),
            };
            made.lock().unwrap().iter().fold(page, |page, (old, new)| page.replace(old, new))
        });
        trodden.text(&["learn", &trodden.file("assign.toml", TOOL)]);
        Self { trodden, site, changes }
    }

    fn change(&self, changes: &[(&'static str, &'static str)]) {
        *self.changes.lock().unwrap() = changes.to_vec();
    }

    fn calling<'a>(&'a self, more: &[&'a str]) -> Vec<&'a str> {
        [&["call", "assign", "--url", &self.site.url, "--timeout", "4", "--set", "title=Dark mode"], more].concat()
    }

    fn call(&self, more: &[&str]) -> Value {
        self.trodden.signed_in(&self.calling(&[&["--app", "desk"], more].concat())).1
    }

    fn mend(&self, more: &[&str]) -> (i32, Value) {
        self.trodden.signed_in(&[&["mend", "assign", "--timeout", "4"], more].concat())
    }

    fn events(&self) -> Value {
        self.trodden.json(&["history", "assign"]).as_array().unwrap().iter().map(|own| own["event"].clone()).collect()
    }
}

fn edits(edits: &[(&str, &str)]) -> String {
    let edits: Vec<Value> = edits.iter().map(|(old, new)| json!({"old": old, "new": new})).collect();
    format!("={}", json!({"explanation": "", "verdict": "edit", "edits": edits}))
}

#[test]
fn a_call_mends_a_renamed_control_by_itself_and_never_takes_another_field() {
    let desk = Desk::new();
    desk.change(&[("<label>Owner <input", "<label hidden><input"), ("Notes", "Owner's notes")]);
    let stopped = desk.call(&["--set", "to=bob", "--key", "one"]);
    assert_eq!(
        pick(&stopped, &["/stop/kind", "/stop/step", "/stop/locators", "/stop/candidates"]),
        json!(["element", 2, ["textbox \"Owner\""], ["textbox \"Owner's notes\""]]),
        "{stopped}"
    );
    assert_eq!((desk.site.posts().len(), desk.events()), (0, json!(["learned"])));

    desk.change(&[]);
    assert_eq!(desk.call(&["--set", "to=bob", "--key", "one"])["status"], "done", "its key is still free");
    desk.change(&[("Owner", "Ticket owner"), (">Save<", ">Apply<")]);
    let done = desk.call(&["--set", "to=eve"]);
    assert_eq!(pick(&done, &["/status", "/changes/0/after"]), json!(["done", "eve"]), "{done}");
    assert_eq!((desk.site.posts().len(), desk.events()), (2, json!(["learned", "mended by itself"])));
    let text = desk.trodden.text(&["show", "assign"]);
    assert!(text.contains("Ticket owner") && text.contains("# The desk has no search."), "{text}");
    desk.trodden.text(&["history", "assign", "--restore", "1"]);
    assert_eq!(desk.trodden.text(&["show", "assign"]), TOOL);
}

#[test]
fn a_model_may_change_how_a_record_is_found_and_never_what_is_written() {
    let desk = Desk::new();
    desk.change(&[("<th>Title", "<th>Subject")]);
    let column = ("{ Title = ", "{ Subject = ");
    let script = Script::of(&[&edits(&[column, (r#""*" = "{@kept}""#, r#""*" = "{@derived}""#)]), &edits(&[column])]);
    let done =
        desk.trodden.with_script(&script, &desk.calling(&["--app", "desk", "--set", "to=bob", "--model", "default"]));
    assert_eq!(pick(&done, &["/status", "/model_calls"]), json!(["done", 2]), "{done}");
    assert!(script.requests()[0].contains("they have \"Subject\""), "{}", script.requests()[0]);
    assert!(script.requests()[1].contains("refused, since it changes the tool's writes"));
    assert_eq!(pick(&desk.call(&["--set", "to=eve"]), &["/status", "/model_calls"]), json!(["done", 0]));
    assert_eq!((desk.site.posts().len(), desk.events()), (2, json!(["learned", "mended by a model"])));
}

#[test]
fn a_person_accepts_a_held_field_or_gives_a_text_that_passes_its_rehearsal() {
    let desk = Desk::new();
    desk.change(&[("<button>", "<button name=deed value=keep>")]);
    let held = desk.call(&["--set", "to=bob"]);
    assert_eq!(
        held["stop"]["fields"],
        json!([{"field": "deed", "expected": "no such field", "sent": "\"keep\""}]),
        "{held}"
    );
    assert_eq!(desk.mend(&["--accept", "notes"]).0, 3);
    let file = desk.trodden.file("wrong.toml", &TOOL.replace("fields = {", "fields = { deed = \"drop\","));
    assert_eq!(
        (desk.mend(&["--from", &file]).1["status"].as_str(), desk.events()),
        (Some("stopped"), json!(["learned"]))
    );
    let (code, mended) = desk.mend(&["--accept", "deed"]);
    assert_eq!((code, &mended["status"], desk.site.posts().len()), (0, &json!("mended"), 0), "{mended}");
    assert_eq!(desk.call(&["--set", "to=bob"])["status"], "done");
}

/// A screen that nobody looks at, with a mouse and a keyboard.
struct Screen(Child, String);

impl Screen {
    fn start() -> Self {
        let server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp"])
            .stdout(Stdio::piped())
            .spawn();
        let mut server = server.expect("scripts/test installs Xvfb");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self(server, format!(":{number}"))
    }

    /// Runs `mend`, and gives xdotool these commands when it asks for a step.
    fn show(&self, desk: &Desk, more: &[&str], input: &str) -> Value {
        let mut command = desk.trodden.command(&[&["mend", "assign", "--json", "--timeout", "6"], more].concat());
        let mut mending = command.env("DISPLAY", &self.1).spawn().unwrap();
        let (keyboard, mut log) = (mending.stdin.take(), BufReader::new(mending.stderr.take().unwrap()).lines());
        let mut asks = || {
            log.by_ref()
                .map(Result::unwrap)
                .inspect(|line| eprintln!("{line}"))
                .any(|line| line.contains("In the window"))
        };
        assert!(asks(), "{:?}", std::io::read_to_string(mending.stdout.take().unwrap()));
        let done = Command::new("xdotool").args(["sleep", "1"]).args(input.split(' ')).env("DISPLAY", &self.1).status();
        assert!(done.expect("scripts/test installs xdotool").success());
        // If it asks again, nobody is there.
        if asks() {
            mending.kill().unwrap();
        }
        drop(keyboard);
        serde_json::from_slice(&mending.wait_with_output().unwrap().stdout).expect("one step was enough")
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn a_person_shows_a_step_in_a_window_and_a_customers_field_becomes_a_variant() {
    let (desk, screen) = (Desk::new(), Screen::start());
    let tall = "<style>input, summary, button { display: block; width: 900px; height: 400px } h1 { display: none }</style><h1>";
    desk.change(&[
        ("<h1>", tall),
        ("<p><label>Owner", "<details><summary>People</summary><label>Who"),
        ("<p><label>Notes", "</details><label>Notes"),
    ]);
    assert_eq!(desk.call(&["--set", "to=bob"])["stop"]["kind"], "element");
    let shown = screen.show(
        &desk,
        &[],
        "mousemove 300 350 click 1 sleep 0.5 mousemove 300 750 click 1 sleep 0.3 key ctrl+a b o b",
    );
    assert_eq!((&shown["status"], desk.site.posts().len()), (&json!("mended"), 0), "{shown}");
    assert_eq!(pick(&desk.call(&["--set", "to=eve"]), &["/status", "/changes/0/after"]), json!(["done", "eve"]));

    desk.trodden.text(&["history", "assign", "--restore", "1"]);
    desk.change(&[("<!--more-->", "<input aria-label=Reason name=reason required style='position: fixed; top: 0; left: 0; width: 900px; height: 90px'><button style='position: fixed; top: 400px; height: 400px; width: 900px'>Save</button>"), ("<p><button>Save</button>", ""), ("<h1>", "<h1 style='margin-top: 120px'>")]);
    assert_eq!(desk.call(&["--set", "to=bob"])["stop"]["kind"], "not_sent");
    let more = ["--variant", "--set", "why=ill", "--accept", "reason"];
    let shown =
        screen.show(&desk, &more, "mousemove 300 160 click 1 sleep 0.3 key i l l sleep 0.3 mousemove 300 750 click 1");
    assert_eq!(pick(&shown, &["/status", "/revised/name"]), json!(["mended", "assign.variant"]), "{shown}");
    assert_eq!(desk.trodden.text(&["show", "assign"]), TOOL);
    desk.trodden.text(&["learn", &desk.trodden.file("assign.toml", &TOOL.replace("Assign {title}", "Give {title}"))]);
    assert_eq!(desk.call(&["--set", "to=bob", "--set", "why=away"])["status"], "done");
    assert_eq!(desk.site.posts()[1], "/t/2 title=Dark+mode&owner=bob&notes=Keep&reason=away");
}

const ELSEWHERE: &[(&str, &str)] = &[("Owner", "Handler"), ("<th>Title", "<th>Subject"), (">Save<", ">Update<")];
const STEPS: [&str; 2] = ["?click link Slow search", "?fill textbox Handler = ann; !click button Update; done"];

#[test]
fn a_tool_is_adapted_with_its_write_held_and_runs_only_once_it_is_approved() {
    let (desk, values) = (Desk::new(), ["--set", "title=Slow search", "--set", "to=ann"]);
    desk.change(ELSEWHERE);
    let script = Script::of(&STEPS);
    let adapted = desk
        .trodden
        .with_script(&script, &[&["adapt", "assign", "--to", "other", "--url", &desk.site.url], &values[..]].concat());
    assert_eq!(pick(&adapted, &["/status", "/model_calls"]), json!(["proposed", 2]), "{adapted}");
    assert!(script.requests()[0].contains("fill textbox \"Owner\" with \"ann\""));
    let call = || desk.trodden.signed_in(&desk.calling(&["--app", "other", "--set", "to=bob"])).1;
    assert_eq!((call()["stop"]["kind"].as_str(), desk.site.posts().len()), (Some("not_ready"), 0));
    desk.trodden.text(&["approve", "assign", "--app", "other"]);
    let done = call();
    assert_eq!(pick(&done, &["/status", "/proof", "/changes/0/after"]), json!(["done", "read", "bob"]), "{done}");
    assert_eq!(desk.site.posts(), ["/t/2 title=Dark+mode&owner=bob&notes=Keep"]);
}

#[test]
fn verify_has_a_redesigned_tool_shown_anew_and_a_second_app_takes_the_same_files() {
    let desk = Desk::new();
    let file = desk.trodden.file(
        "assign.toml",
        &TOOL
            .replace("[parameters.title]", "[parameters.title]\nexample = [\"Slow search\"]")
            .replace("[parameters.to]", "[parameters.to]\nexample = [\"ann\"]"),
    );
    desk.trodden.text(&["learn", &file, "--app", "second"]);
    desk.change(ELSEWHERE);
    let script = Script::of(&[&[r#"={"verdict": "redo"}"#], &STEPS[..]].concat());
    let verified = desk.trodden.with_script(
        &script,
        &["verify", "--mend", "--model", "default", "--app", "second", "--url", &desk.site.url, "--timeout", "6"],
    );
    assert_eq!(
        pick(&verified, &["/ok", "/tools/0/result", "/tools/0/model_calls"]),
        json!([false, "proposed", 3]),
        "{verified}"
    );
    let call = || desk.trodden.signed_in(&desk.calling(&["--app", "second", "--set", "to=bob"])).1;
    assert_eq!((call()["stop"]["kind"].as_str(), desk.site.posts().len()), (Some("read"), 0));
    desk.trodden.text(&["approve", "assign", "--app", "second"]);
    assert_eq!(call()["status"], "done");
}

#[test]
fn a_model_describes_a_taught_tool_and_carries_it_to_a_new_app_as_it_runs() {
    let (desk, trodden) = (Desk::new(), Trodden::new());
    let words = json!({"description": "Hand the ticket {title} to {to}", "parameters": {"to": "A user's name"}});
    let config = trodden.config_for(&Script::of(&[&format!("={words}")]));
    let example = format!(
        "page.goto({:?})\npage.get_by_text('Dark mode').click()\npage.get_by_label('Owner').fill('bob')\npage.get_by_text('Save').click()",
        desk.site.url
    );
    let declared = ["hand_over", "--set", "title=Dark mode", "--set", "to=bob", "--app", "first"];
    let (code, told) =
        teach(&trodden, &[&declared[..], &["--model", "default", "--config", &config]].concat(), &example);
    assert_eq!(code, Some(0), "{told}");
    let text = trodden.text(&["show", "hand_over"]);
    assert!(text.contains("Hand the ticket {title} to {to}") && text.contains("A user's name"), "{text}");

    let other = Desk::new();
    other.change(ELSEWHERE);
    let call = json!({"calls": [{"tool": "hand_over", "arguments": {"title": "Slow search", "to": "ann"}}]});
    let script = Script::of(&[&[format!("={call}").as_str()], &STEPS[..]].concat());
    let task = "Hand the ticket \"Slow search\" to ann";
    let done = trodden.with_script(&script, &["run", task, "--app", "other", "--url", &other.site.url]);
    assert_eq!(done["status"], "done", "{done}");
    assert!(script.requests()[1].contains("fill textbox \"Owner\" with \"ann\""), "{}", script.requests()[1]);
    let again =
        ["call", "hand_over", "--app", "other", "--url", &other.site.url, "--set=title=Dark mode", "--set=to=eve"];
    assert_eq!(pick(&trodden.signed_in(&again).1, &["/status", "/model_calls"]), json!(["done", 0]));
    assert_eq!(other.site.posts()[1], "/t/2 title=Dark+mode&owner=eve&notes=Keep");
}
