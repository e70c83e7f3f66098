//! A person's tips for an app or a page.

use serde_json::json;

use crate::Trodden;
use crate::tools::helpdesk;

fn recalled(trodden: &Trodden, more: &[&str]) -> String {
    trodden.text(&[&["recall", "Close the ticket 'A'", "--app", "helpdesk"], more].concat())
}

#[test]
fn notes_are_recalled_on_their_pages_and_travel_with_the_files() {
    let trodden = helpdesk();
    trodden.text(&["note", "--app", "helpdesk", "Search by the\n whole title."]);
    trodden.text(&["note", "--app", "helpdesk", "--page", "tickets/*/edit/", "Save is at the bottom."]);
    let text = recalled(&trodden, &[]);
    assert!(
        text.contains("- Search by the whole title.\n- On /tickets/*/edit: Save is at the bottom.\n\nWorkflows"),
        "{text}"
    );

    let on = |url: &str| {
        let page = trodden.file("page.json", &json!({"url": url, "tree": "- heading \"A\""}).to_string());
        recalled(&trodden, &["--page", &page]).contains("Save is at the bottom")
    };
    assert_eq!((on("http://127.0.0.1/tickets/7/edit?tab=2"), on("http://127.0.0.1/tickets/7")), (true, false));

    let (copy, folder) = (Trodden::new(), trodden.0.path().join("files").display().to_string());
    trodden.text(&["export", "--format", "files", "--out", &folder]);
    copy.text(&["learn", &folder]);
    assert_eq!(copy.json(&["note", "--app", "helpdesk"]), trodden.json(&["note", "--app", "helpdesk"]));
    copy.text(&["note", "--app", "helpdesk", "--remove", "1"]);
    assert!(!recalled(&copy, &[]).contains("whole title"));
}

#[test]
fn a_note_needs_no_run_keeps_no_secret_and_stays_with_its_tenant() {
    let trodden = Trodden::new();
    let (_, notes) =
        trodden.signed_in(&["note", "--app", "helpdesk", &format!("Sign in with {}", crate::live::PASSWORD)]);
    assert_eq!(notes, json!([{"id": 1, "page": null, "text": "Sign in with {secret:PASSWORD}"}]));
    assert!(recalled(&trodden, &[]).contains("Sign in with"));
    assert!(!recalled(&trodden, &["--tenant", "other"]).contains("Sign in with"));

    let refused = crate::finish(trodden.command(&["note", "--app", "helpdesk", &"long ".repeat(200)]), "");
    assert!(String::from_utf8_lossy(&refused.stderr).contains("the note has 999 characters"));
}
