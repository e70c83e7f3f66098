//! A real app in German and in Japanese, recorded afresh and replayed with no lexicon.

use crate::Trodden;
use crate::live::{App, OpenBrowser, PASSWORD};
use crate::recording::{drive, finish, record};

fn assigns_in(language: &'static str, wording: fn(&str, &str) -> String) {
    let (trodden, app) = (Trodden::new(), App::start_in("django-old", language));
    let (browser, lexicon) = (OpenBrowser::start(&trodden), trodden.0.path().join("empty.toml"));
    std::fs::write(&lexicon, "").unwrap();
    let flags = ["--app", "desk", "--lexicon", lexicon.to_str().unwrap()];
    let task = wording("Search is slow", "carol");
    let recording =
        record(&trodden, &[&flags[..], &["--cdp", &browser.endpoint, "--task", &task, "--check", "true"]].concat());
    let script = format!(
        "page.goto({:?})
assert page.get_attribute('html', 'lang') == {language:?}
page.fill('#id_username', 'admin')
page.fill('#id_password', {PASSWORD:?})
page.click('[type=submit]')
page.get_by_role('link', name='Tickets').click()
page.get_by_role('link', name='Search is slow').click()
page.select_option('#id_assignee', label='carol')
page.click('[name=_save]')
page.wait_for_selector('.success')
page.wait_for_timeout(300)",
        app.url
    );
    drive(&browser.endpoint, false, &script);
    finish(&trodden, recording, "\n");

    let run = |task: String| trodden.signed_in(&[&["run", &task, "--url", &app.url], &flags[..]].concat()).1;
    let (done, missing) = (run(wording("Add dark mode", "alice")), run(wording("Add dark", "bob")));
    assert_eq!([&done["status"], &missing["status"]], ["done", "stopped"], "{done:#}");
    let owner = "SELECT username FROM helpdesk_ticket JOIN auth_user ON assignee_id = auth_user.id WHERE title = 'Add dark mode'";
    assert_eq!(app.query::<String>(owner), ["alice"]);
}

#[test]
fn a_task_in_german_needs_no_word_list() {
    assigns_in("de", |ticket, user| format!("Weise das Ticket „{ticket}“ {user} zu"));
}

#[test]
fn a_task_in_japanese_needs_no_word_list() {
    assigns_in("ja", |ticket, user| format!("チケット「{ticket}」を{user}に割り当てる"));
}
