//! Health, history, edits and origins, and what each changes in what memory says.

use serde_json::{Value, json};
use trodden::{ErrorKind, Memory, RecallOptions, Status};

use crate::deciding::{ask, page, step};
use crate::{empty, files_hold, id_of, runs, taught};

const TASK: &str = "Rename the queue to Night shift";

fn form(field: &str) -> Value {
    page("/queue", &format!("- textbox \"{field}\" [ref=name]\n- button \"Save\" [ref=save]"))
}

fn renaming(name: &str) -> Value {
    json!({"app": "desk", "task": format!("Rename the queue to {name}"), "at": "2026-01-01T00:00:00Z",
        "steps": [step(&form("Name"), &format!("fill name {name}")), step(&form("Name"), "click save")],
        "final_page": page("/queue", "- status: The queue was saved."), "outcome": {"success": true, "evidence": "check"}})
}

fn learn(memory: &Memory, run: Value) -> trodden::Learned {
    memory.learn(serde_json::from_value(run).unwrap()).unwrap()
}

/// A memory with one workflow, and that workflow's id.
fn desk() -> (tempfile::TempDir, Memory, String) {
    let (folder, memory) = empty();
    ["Billing team", "Early birds"].into_iter().for_each(|name| drop(learn(&memory, renaming(name))));
    let id = memory.list(None).unwrap()[0].id.clone();
    (folder, memory, id)
}

/// A run that followed the workflow on a day of 2026, and failed at its step or succeeded.
fn replay(id: &str, day: &str, success: bool) -> Value {
    let mut run = renaming("Night shift");
    (run["at"], run["outcome"]) = (json!(format!("2026-{day}T00:00:00Z")), json!({"success": success}));
    for step in run["steps"].as_array_mut().unwrap() {
        (step["by"], step["workflow"], step["error"]) =
            (json!("memory"), json!(id), json!((!success).then_some("not found")));
    }
    run
}

fn status(memory: &Memory, id: &str) -> Status {
    memory.show(id).unwrap().summary.status
}

/// Whether the first step is suggested on a page with this field, whether it is sure, and whether it is recalled.
fn use_of(memory: &Memory, field: &str) -> (bool, bool, bool) {
    let next = ask(memory, "desk", TASK, &[], &form(field));
    let recalled = memory.recall(TASK, &RecallOptions::default()).unwrap();
    (next.reference.as_deref() == Some("name"), next.sure, !recalled.workflows.is_empty())
}

#[test]
fn failures_in_a_row_make_a_workflow_suspect_and_then_stale_until_it_succeeds() {
    let (_folder, memory, id) = desk();
    let after = |day: &str, success| (learn(&memory, replay(&id, day, success)), status(&memory, &id)).1;
    assert_eq!([after("01-02", false), after("01-03", false)], [Status::Suspect; 2]);
    assert_eq!(use_of(&memory, "Name"), (true, true, true));
    assert_eq!(after("01-04", false), Status::Stale);
    assert_eq!(use_of(&memory, "Name"), (true, false, false));
    assert_eq!(after("01-06", true), Status::Trusted);
    assert_eq!(after("01-05", false), Status::Trusted, "a failure from before the last success is old news");
    assert_eq!([after("06-01", false), after("06-02", false)], [Status::Suspect, Status::Stale]);

    let mut again = renaming("Late shift");
    again["at"] = json!("2026-07-01T00:00:00Z");
    learn(&memory, again);
    let relearned = memory.show(&id).unwrap();
    assert_eq!((relearned.summary.status, relearned.successes, relearned.failures), (Status::Trusted, 4, 6));
}

#[test]
fn copies_replays_and_a_false_claim_leave_one_workflow_with_its_true_support() {
    let (_folder, memory) = empty();
    for copy in 0..100 {
        let mut run = renaming("Billing team");
        (run["id"], run["at"]) = (json!(format!("copy-{copy}")), json!(format!("2026-01-01T00:{:02}:00Z", copy % 60)));
        learn(&memory, run);
    }
    let id = memory.list(None).unwrap()[0].id.clone();
    for number in 0..20 {
        let mut run = renaming(&format!("Shift {number}"));
        run["outcome"].take();
        for step in run["steps"].as_array_mut().unwrap() {
            (step["by"], step["workflow"]) = (json!("memory"), json!((number % 2 == 0).then_some(&id)));
        }
        learn(&memory, run);
    }
    let before = (memory.list(None).unwrap(), memory.recall("Purge the queue", &RecallOptions::default()).unwrap());
    for last in ["- heading \"500 Internal Server Error\"", "- alert: The queue could not be purged."] {
        let steps = [step(&page("/queue", "- button \"Purge\" [ref=purge]"), "click purge")];
        let claim =
            json!({"app": "desk", "task": "Purge the queue", "steps": steps, "final_page": page("/queue", last)});
        assert!(learn(&memory, claim).is_refuted);
    }
    let after = (memory.list(None).unwrap(), memory.recall("Purge the queue", &RecallOptions::default()).unwrap());
    assert_eq!(before, after);
    assert_eq!((after.0.len(), after.0[0].support, memory.show(&id).unwrap().successes), (1, 1, 21));
    assert_eq!(memory.apps().unwrap()[0].intents, 1);
}

#[test]
fn a_repair_is_a_version_that_serves_both_apps_and_goes_with_its_run() {
    let (_folder, memory, id) = desk();
    let healed = |success| {
        let mut run = replay(&id, "02-01", success);
        run["steps"][0]["page"] = form("Heading");
        run["repairs"] = json!([{"workflow": id, "step": 1, "kind": "changed", "taken": 1}]);
        learn(&memory, run).id
    };
    healed(false);
    assert!(!use_of(&memory, "Heading").0 && memory.history(&id).unwrap().len() == 1);
    let run = healed(true);
    assert!(use_of(&memory, "Heading").0 && use_of(&memory, "Name").0);
    assert_eq!(memory.history(&id).unwrap()[1].changes, [r#"step 1: textbox "Name" is now textbox "Heading""#]);

    let (_other, copy) = empty();
    runs(&memory).into_iter().for_each(|run| drop(copy.learn(run).unwrap()));
    assert_eq!(copy.history(&id).unwrap(), memory.history(&id).unwrap());
    copy.forget_run(&run).unwrap();
    assert!(!use_of(&copy, "Heading").0);

    memory.restore(&id, 1).unwrap();
    assert!(!use_of(&memory, "Heading").0);
    memory.restore(&id, 2).unwrap();
    assert!(use_of(&memory, "Heading").0);
    assert_eq!(memory.restore(&id, 9).unwrap_err().hint(), Some("its history has the versions 1 to 4"));
}

#[test]
fn a_retired_workflow_stays_out_of_use_until_it_is_approved() {
    let (_folder, memory, id) = desk();
    memory.retire(&id).unwrap();
    let run = learn(&memory, renaming("Late shift")).id;
    memory.forget_run(&run).unwrap();
    assert_eq!((status(&memory, &id), use_of(&memory, "Name")), (Status::Retired, (false, false, false)));
    memory.approve(&id).unwrap();
    assert_eq!(use_of(&memory, "Name"), (true, true, true));
}

#[test]
fn retiring_a_task_leaves_the_workflows_that_it_shares_in_use() {
    let (_folder, memory) = taught("helpdesk");
    memory.retire(&id_of(&memory, "Close the ticket \"{title}\"")).unwrap();
    let recalled = memory.recall("Close the ticket \"X\"", &RecallOptions::default()).unwrap();
    assert!(recalled.text.contains("Go to Tickets") && !recalled.text.contains("Close selected"), "{}", recalled.text);
}

#[test]
fn approving_makes_a_claimed_workflow_sure() {
    let (_folder, memory) = empty();
    for name in ["Billing team", "Early birds"] {
        let mut run = renaming(name);
        run["outcome"].take();
        learn(&memory, run);
    }
    assert_eq!(use_of(&memory, "Name"), (true, false, true));
    memory.approve(&memory.list(None).unwrap()[0].id).unwrap();
    assert_eq!(use_of(&memory, "Name"), (true, true, true));
}

#[test]
fn an_edit_changes_the_suggestion_and_outlives_relearning() {
    let (_folder, memory, id) = desk();
    let text = memory.workflow_text(&id).unwrap();
    let old = memory.show(&id).unwrap().summary.description;
    let edited = text.replace("name = \"Name\"", "name = \"Heading\"").replace(&old, "Rename the queue");
    memory.edit(&id, &format!("\u{feff}{}", edited.replace('\n', "\r\n"))).unwrap();
    assert_eq!(memory.edit(&id, &edited).unwrap_err().kind(), ErrorKind::Conflict);
    memory.forget_run(&learn(&memory, renaming("Late shift")).id).unwrap();
    assert!(use_of(&memory, "Heading").0 && !use_of(&memory, "Name").0);
    assert_eq!(memory.list(None).unwrap()[0].description, "Rename the queue");
}

#[test]
fn the_text_of_every_workflow_reads_back_as_no_change() {
    for app in ["helpdesk", "gitea"] {
        let (_folder, memory) = taught(app);
        for workflow in memory.list(None).unwrap().iter().filter(|workflow| workflow.calls.is_empty()) {
            memory.edit(&workflow.id, &memory.workflow_text(&workflow.id).unwrap()).unwrap();
            assert_eq!(memory.history(&workflow.id).unwrap().len(), 1, "{}", workflow.description);
        }
    }
}

#[test]
fn a_faulty_edit_is_refused_with_its_cause_and_no_secret_is_stored() {
    let (folder, memory) = taught("helpdesk");
    let memory = memory.with_secret("VAULT", "vault-key-4711");
    let (sign_in, open) = (id_of(&memory, "Sign in"), id_of(&memory, "Open ticket {title}"));
    for (id, old, new, cause) in [
        (&sign_in, "\"{secret:PASSWORD}\"", "\"hunter2-hunter2\"", "its field takes a secret"),
        (&sign_in, "\"{username}\"", "\"vault-key-4711\"", "the secret VAULT can't stand here"),
        (&sign_in, "action = \"click\"", "action = \"tap\"", "\"tap\" is no action"),
        (&sign_in, "role = \"button\"", "rôle = \"button\"", "line "),
        (&sign_in, "role = \"button\"", "", "needs a `role`"),
        (&open, "name = \"{title}\"", "name = \"{subject}\"", "is no slot; this workflow has {title}"),
        (&open, "name = \"{title}\"", "name = \"Search is slow\"", "no step uses the slot {title}"),
        (&open, "name = \"{title}\"", "name = \"{title}\"\noptional = true", "only a click that finds the way"),
    ] {
        let error = memory.edit(id, &memory.workflow_text(id).unwrap().replace(old, new)).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("hunter2") && !error.contains("4711"), "{error}");
    }
    let text = memory.workflow_text(&sign_in).unwrap().replace("\"Sign in\"", "\"Sign in with vault-key-4711\"");
    assert_eq!(memory.edit(&sign_in, &text).unwrap().description, "Sign in with {secret:VAULT}");
    assert!(!files_hold(&folder, "vault-key-4711") && !files_hold(&folder, "hunter2"));
}

#[test]
fn an_app_keeps_its_memory_at_a_new_origin_for_its_own_tenant_only() {
    let (_folder, memory, _) = desk();
    let mut moved = form("Name");
    moved["url"] = json!("https://new.test/queue");
    let is_sure = |memory: &Memory| ask(memory, "", TASK, &[], &moved).sure;
    assert!(!is_sure(&memory));
    memory.set_origins("desk", &["HTTPS://New.test:443/queue".to_owned()]).unwrap();
    assert!(is_sure(&memory) && !is_sure(&memory.tenant("other")));
    assert_eq!(learn(&memory, json!({"task": "Look", "steps": [], "final_page": moved})).app, "desk");

    learn(&memory, json!({"app": "shop", "task": "Look", "steps": []}));
    let refusal = |url: &str| memory.set_origins("shop", &[url.to_owned()]).unwrap_err().kind();
    assert_eq!([refusal("https://new.test"), refusal("new.test")], [ErrorKind::Conflict, ErrorKind::Invalid]);
}
