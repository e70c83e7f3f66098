//! `record`, while Playwright drives the browser.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::live::{App, OpenBrowser, PASSWORD, Site};
use crate::{Trodden, root, stderr};

/// Runs lines of Python with `page` as a tab of the browser: a new one, or else the one that is open.
pub fn drive(endpoint: &str, is_new: bool, script: &str) {
    let page = if is_new {
        "browser.new_context().new_page()"
    } else {
        "next(page for context in browser.contexts for page in context.pages)"
    };
    let start = "from playwright.sync_api import sync_playwright\nplaywright = sync_playwright().start()";
    let program = format!(
        "{start}\nbrowser = playwright.chromium.connect_over_cdp({endpoint:?})\npage = {page}\n{script}\nplaywright.stop()"
    );
    let output = Command::new(root().join("target/python/bin/python")).args(["-c", &program]).output();
    let output = output.expect("scripts/test installs Playwright into target/python");
    assert!(output.status.success(), "{}", stderr(&output));
}

/// Starts a recording, and returns once it is under way.
pub fn record(trodden: &Trodden, arguments: &[&str]) -> Child {
    let mut child = trodden.command(&[&["record", "--json"], arguments].concat()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    let first = log.next().unwrap().unwrap();
    assert!(first.contains("Recording"), "{first}");
    std::thread::spawn(move || log.map_while(Result::ok).for_each(|line| eprintln!("{line}")));
    child
}

/// Types into a recording, and gives the run that it stored.
pub fn finish(trodden: &Trodden, mut recording: Child, input: &str) -> Value {
    let _ = recording.stdin.take().unwrap().write_all(input.as_bytes());
    assert!(recording.wait_with_output().unwrap().status.success());
    serde_json::from_str(trodden.text(&["export", "--format", "runs"]).lines().last().unwrap()).unwrap()
}

/// Each step as its action, the start of its element's line, its value, and `!` if it wrote.
fn outline(run: &Value) -> Vec<String> {
    let line = |step: &Value| {
        let mark = format!("[ref={}]", step["ref"].as_str().unwrap_or("none"));
        let element = step["page"]["tree"].as_str().and_then(|tree| tree.lines().find(|line| line.contains(&mark)));
        let element = element.and_then(|line| line.trim_start_matches([' ', '-']).split(" [").next());
        let parts =
            [step["action"].as_str(), element, step["value"].as_str(), (step["effect"] == "write").then_some("!")];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    run["steps"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn an_agent_on_a_real_app_is_recorded_and_replayed_with_new_values() {
    let (trodden, app) = (Trodden::new(), App::start("django-old"));
    let browser = OpenBrowser::start(&trodden);
    let check = format!(
        "python3 -c \"import sqlite3; assert sqlite3.connect('{}').execute('SELECT * FROM helpdesk_comment WHERE ticket_id = 3').fetchall()\"",
        app.database
    );
    let task = "Comment \"Seen twice.\" on the ticket \"Search is slow\" and assign it to carol";
    let recording = record(&trodden, &["--cdp", &browser.endpoint, "--app", "desk", "--task", task, "--check", &check]);
    let script = format!(
        "page.goto({:?})
page.get_by_label('Username').fill('admin')
page.get_by_label('Password').press_sequentially({PASSWORD:?})
page.keyboard.press('Enter')
page.get_by_role('link', name='Tickets').click()
page.get_by_role('link', name='Search is slow').click()
page.locator('#id_comment_set-0-text').click()
page.keyboard.type('Seen twicx')
page.keyboard.press('Backspace')
page.keyboard.type('e.')
page.get_by_label('Assignee').select_option(label='carol')
page.get_by_role('button', name='Save', exact=True).click()
page.get_by_text('was changed successfully').wait_for()
page.context.close()",
        app.url
    );
    drive(&browser.endpoint, true, &script);
    let run = finish(&trodden, recording, "");
    let expected = [
        r#"fill textbox "Username:" admin"#,
        r#"fill textbox "Password:" {secret:PASSWORD}"#,
        r#"press textbox "Password:" Enter"#,
        r#"click link "Tickets""#,
        r#"click link "Search is slow""#,
        "fill textbox Seen twice.",
        r#"select combobox "Assignee:" carol"#,
        r#"click button "Save" !"#,
    ];
    assert_eq!(outline(&run), expected);
    assert!(
        !run["steps"][6]["page"]["tree"].as_str().unwrap().contains("\"carol\" [selected]"),
        "the page is from before the step"
    );
    assert!(run["outcome"]["evidence"] == "check" && !run.to_string().contains(PASSWORD));

    let report =
        trodden.task("Comment \"By June.\" on the ticket \"Add dark mode\" and assign it to bob", "desk", &app.url);
    let sql = "SELECT text || username FROM helpdesk_comment, helpdesk_ticket t, auth_user u WHERE ticket_id = 9 AND t.id = 9 AND u.id = assignee_id";
    assert_eq!(
        (&report["status"], app.query::<String>(sql)),
        (&json!("done"), vec!["By June.bob".to_owned()]),
        "{report}"
    );
}

fn site() -> Site {
    Site::serve(|url, _, is_post| {
        match url {
            _ if is_post => "<p role=status>Saved.</p>",
            "/" => "<a href=/tab target=_blank>Details</a><button onclick=\"this.nextSibling.click()\">Proxy</button><button>Other</button>",
            "/tab" => "<iframe></iframe><script>document.querySelector('iframe').src = location.origin.replace('127.0.0.1', 'localhost') + '/inner'</script>",
            "/inner" => "<form method=post onsubmit=\"return confirm('Sure?')\"><label><input type=checkbox name=urgent>Urgent</label><input aria-label=Code type=password oninput=\"echo.textContent = this.value\"><p id=echo></p><button>Send</button></form>",
            _ => "<h1>Elsewhere</h1><input aria-label=Note>",
        }
        .to_owned()
    })
}

#[test]
fn frames_tabs_dialogs_and_addresses_are_followed_and_a_password_stays_in_its_page() {
    let (trodden, site) = (Trodden::new(), site());
    let browser = OpenBrowser::start(&trodden);
    let recording = record(&trodden, &["--cdp", &browser.endpoint, "--task", "Send the form"]);
    let script = format!(
        "page.goto({0:?})
page.get_by_text('Proxy').click()
with page.expect_popup() as opened: page.get_by_text('Details').click()
tab = opened.value
tab.on('dialog', lambda dialog: dialog.accept())
frame = tab.frame_locator('iframe')
frame.get_by_text('Urgent').click()
frame.get_by_label('Code').fill('open-sesame-77')
frame.get_by_text('Send').click()
frame.get_by_text('Saved.').wait_for()
tab.goto({0:?} + '/elsewhere')
tab.context.close()",
        site.url
    );
    drive(&browser.endpoint, true, &script);
    let run = finish(&trodden, recording, "");
    let expected = [
        r#"click button "Proxy""#,
        r#"click link "Details""#,
        r#"check checkbox "Urgent""#,
        r#"fill textbox "Code" {secret:PASSWORD}"#,
        r#"click button "Send""#,
        "dialog accept !",
        &format!("goto {}/elsewhere", site.url),
    ];
    assert_eq!(outline(&run), expected);
    assert_eq!(site.posts(), ["/inner urgent=on"]);
    assert!(run["outcome"].is_null() && !run.to_string().contains("sesame"), "{run}");
}

#[test]
fn a_person_is_recorded_in_a_new_browser_and_asked_how_it_went() {
    let (trodden, site) = (Trodden::new(), site());
    // There is no screen here, and the person's part is played through a port.
    let (program, port) = (
        trodden.0.path().join("browser"),
        std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port(),
    );
    let browser = trodden_agent::find_browser(None).unwrap();
    std::fs::write(
        &program,
        format!("#!/bin/sh\nexec {} --headless --remote-debugging-port={port} \"$@\"", browser.display()),
    )
    .unwrap();
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    let url = format!("{}/elsewhere", site.url);
    let recording =
        record(&trodden, &["--url", &url, "--task", "Note \"hello\"", "--browser", program.to_str().unwrap()]);
    drive(&format!("http://127.0.0.1:{port}"), false, "page.get_by_label('Note').click()\npage.keyboard.type('hello')");
    let run = finish(&trodden, recording, "\nperhaps\nY\n");
    assert_eq!(outline(&run), [r#"fill textbox "Note" hello"#]);
    assert_eq!(
        json!([run["app"], run["steps"][0]["by"], run["outcome"]]),
        json!([site.url, "person", {"success": true, "evidence": "person"}])
    );
}

#[test]
fn a_password_that_the_task_spells_is_not_stored_with_the_task() {
    let controls = "<input aria-label=Wer name=wer><input aria-label=Wort type=password name=wort>";
    let script = "page.get_by_label('Wer').fill('Ada')\npage.get_by_label('Wort').fill('Herbst-77-x')";
    let taught = crate::taught::Taught::form(controls, "Konto 'Ada' mit dem Wort Herbst-77-x", script);
    let stored = taught.trodden.text(&["export", "--format", "runs"]);
    assert!(stored.contains("mit dem Wort {secret:") && !stored.contains("Herbst"));
}
