//! Tasks in words that no run had: what runs unattended, what is proposed, what a model reads, and what is remembered.

use serde_json::{Value, json};

use crate::Trodden;
use crate::live::App;
use crate::models::Script;
use crate::tools::helpdesk;

fn dry_run(trodden: &Trodden, app: &str, task: &str) -> Value {
    trodden.signed_in(&["run", task, "--app", app, "--dry-run"]).1
}

#[test]
fn courtesies_don_t_count_and_mood_tense_and_direction_do() {
    let trodden = helpdesk();
    let writes = |task: &str| dry_run(&trodden, "helpdesk", task)["reason"].is_null();
    assert!(writes("Hi, could you close the ticket 'A'? Thank you."));
    for (task, tool) in [("Mark 'A' as closed", "close_ticket"), ("Give 'A' to bob", "assign_ticket")] {
        let preview = dry_run(&trodden, "helpdesk", task);
        assert!(preview["reason"].is_string() && preview["proposals"][0]["tool"] == tool, "{task}: {preview}");
    }
    for task in [
        "Can I close 'A'",
        "Closed the ticket 'A'",
        "The ticket 'A' is closed",
        "We will close 'A'",
        "Assign 'A' from bob",
        "Assign 'A' by bob",
    ] {
        assert!(!writes(task), "{task}");
    }
}

#[test]
fn a_synonym_writes_nothing_and_a_task_that_adds_is_never_proposed_as_a_deletion() {
    let trodden = Trodden::new();
    let run = |(task, button): (&str, &str)| {
        let click = |role: &str, name: &str, effect: &str| json!({"action": "click", "target": {"role": role, "name": name}, "effect": effect});
        let steps = [click("link", "Alpha", "read"), click("button", button, "write")];
        json!({"app": "desk", "task": task, "steps": steps, "outcome": {"success": true, "evidence": "check"}})
            .to_string()
            + "\n"
    };
    let lessons = [
        ("Delete the user 'Alpha'", "Delete"),
        ("Reply to the ticket 'Alpha'", "Send"),
        ("Close the bug 'Alpha'", "Close"),
        ("Resolve the bug 'Alpha' as fixed", "Fixed"),
    ];
    trodden.run(&["learn", "-"], &lessons.map(run).concat());
    let is_planned = |task: &str| dry_run(&trodden, "desk", task)["reason"].is_null();
    assert!(is_planned("Delete the user 'B'"));
    let loose = ["Close the issue 'B'", "Remove the user 'B'", "Note the ticket 'B'", "Resolve the bug 'B'"];
    assert_eq!(loose.map(is_planned), [false; 4]);
    assert!(!dry_run(&trodden, "desk", "Add the user 'B'")["proposals"].to_string().contains("delete"));
}

#[test]
fn a_proposal_writes_nothing_until_it_is_called_and_its_wording_is_then_remembered() {
    let (trodden, app) = (helpdesk(), App::start("django-old"));
    let (task, next) = ("Hand \"Search is slow\" over to carol", "hand \"Add dark mode\" over to bob");
    let stopped = trodden.task(task, "helpdesk", &app.url);
    let proposal = &stopped["proposals"][0];
    assert_eq!(
        json!([stopped["steps"], proposal["tool"], proposal["arguments"]]),
        json!([0, "assign_ticket", {"title": "Search is slow", "assignee": "carol"}])
    );
    assert!(dry_run(&trodden, "helpdesk", proposal["task"].as_str().unwrap())["reason"].is_null());

    let values = ["--set", "title=Search is slow", "--set", "assignee=carol", "--wording", task];
    let (_, called) =
        trodden.signed_in(&[&["call", "assign_ticket", "--app", "helpdesk", "--url", &app.url], &values[..]].concat());
    assert_eq!(trodden.task(next, "helpdesk", &app.url)["status"], "done", "{called}");
    assert_eq!(
        app.query::<String>("SELECT object_repr FROM django_admin_log ORDER BY id"),
        ["Search is slow", "Add dark mode"]
    );
    for other in ["Handed \"A\" over to bob", "Hand \"A\" over to bob?", "Hand \"A\" over to bob if he agrees"] {
        assert!(dry_run(&trodden, "helpdesk", other)["reason"].is_string(), "{other}");
    }
    trodden.text(&["forget", "--run", called["run"].as_str().unwrap()]);
    assert!(dry_run(&trodden, "helpdesk", next)["reason"].is_string(), "a wording goes with its run");
}

#[test]
fn a_model_s_reading_stands_only_if_the_task_states_all_of_it_and_no_more() {
    let trodden = helpdesk();
    let read = |task: &str, user: &str, left_out: Option<&str>| {
        let arguments = json!([{"name": "title", "value": "A b"}, {"name": "assignee", "value": user}]);
        let script = Script::of(&[&format!(
            "={}",
            json!({"left_out": left_out, "calls": [{"tool": "assign_ticket", "arguments": arguments}]})
        )]);
        let preview = trodden.with_script(&script, &["run", task, "--app", "helpdesk", "--dry-run"]);
        assert_eq!(preview["model_calls"], 1);
        preview["reason"].as_str().unwrap_or("planned").to_owned()
    };
    assert_eq!(read("Gib „A b“ bitte an carol weiter", "carol", None), "planned");
    for (task, user, left_out, expected) in [
        ("Hand \"A b\" over to carol", "bob", None, "doesn't give the value \"bob\""),
        ("Hand \"A b c\" over to bob", "bob", None, "doesn't give the value \"A b\""),
        ("Hand \"A b\" and \"C\" over to bob", "bob", None, "no call uses \"C\""),
        ("Don't hand \"A b\" over to bob", "bob", None, "can't express \"don't\""),
        ("Gib „A b“ an bob, falls er da ist", "bob", Some("falls er da ist"), "can't express \"falls"),
        ("Should bob get \"A b\"?", "bob", None, "only asks"),
    ] {
        let reason = read(task, user, left_out);
        assert!(reason.contains(expected), "{task}: {reason}");
    }
}

#[test]
fn a_reading_stands_with_a_quote_inside_a_value_or_a_negation_in_the_task_s_reason() {
    let trodden = helpdesk();
    let is_planned = |task: &str, title: &str, reason: Option<&str>| {
        let arguments = json!([{"name": "title", "value": title}, {"name": "assignee", "value": "bob"}]);
        let reply = json!({"reason": reason, "calls": [{"tool": "assign_ticket", "arguments": arguments}]});
        let script = Script::of(&[&format!("={reply}")]);
        trodden.with_script(&script, &["run", task, "--app", "helpdesk", "--dry-run"])["reason"].is_null()
    };
    assert!(is_planned("Hand The \"Save\" button fails over to bob", "The \"Save\" button fails", None));
    let task = "Hand \"A b\" over to bob, since I don't have the time";
    assert!(is_planned(task, "A b", Some("since I don't have the time")) && !is_planned(task, "A b", None));
    assert!(!is_planned("Don't hand \"A b\" over to bob", "A b", Some("Don't")));
}

#[test]
fn recall_names_the_tools_and_gives_the_plan_s_values() {
    let recalled = helpdesk().json(&["recall", "Assign the ticket 'Search is slow' to carol and close it"]);
    assert_eq!(recalled["tools"], json!(["assign_ticket", "close_ticket"]));
    assert!(recalled["text"].as_str().unwrap().contains("assignee = \"carol\"\n"), "{recalled}");
}

#[test]
fn a_task_that_quotes_one_value_and_leaves_another_bare_is_not_guessed_at() {
    let trodden = helpdesk();
    let unclear = ("assign @alice to \"Search is slow\"", "it is unclear");
    for (task, reason) in [unclear, ("add lable low to ticket \"Search is slow\"", "needs the word \"comment\"")] {
        let output = crate::finish(trodden.command(&["run", task, "--app", "helpdesk", "--dry-run"]), "");
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(said.starts_with("Would stop") && said.contains(reason), "{said}");
    }
}
