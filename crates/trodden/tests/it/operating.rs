//! Retention, sharing between tenants, and the stores of earlier versions.

use serde_json::{Value, json};
use trodden::{ErrorKind, Evidence, Memory, RecallOptions, Status};

use crate::deciding::ask;
use crate::{empty, example, files_hold, id_of, runs, taught};

const TASK: &str = "Assign \"VPN is down\" to bob";

fn recalled(memory: &Memory) -> String {
    memory.recall(TASK, &RecallOptions::default()).unwrap().text
}

#[test]
fn dropped_pages_are_gone_and_what_was_learned_stays() {
    let (folder, memory) = taught("helpdesk");
    let before = (memory.list(None).unwrap(), recalled(&memory));
    assert_eq!(memory.drop_pages(0).unwrap(), 0);
    assert!(files_hold(&folder, "[ref="));
    assert_eq!((memory.drop_pages(i64::MAX).unwrap(), memory.drop_pages(i64::MAX).unwrap()), (12, 0));
    assert!(!files_hold(&folder, "[ref="));
    assert_eq!(memory.learn_files(&[example("helpdesk")], &Default::default(), |_| {}).unwrap().known, 12);

    // Each of these makes items again from the routes.
    let run = runs(&memory)[0].id().unwrap().to_owned();
    assert!(!memory.report(&run, false, Evidence::Check, "").unwrap().success);
    assert_ne!(memory.list(None).unwrap(), before.0);
    memory.report(&run, true, Evidence::Check, "").unwrap();
    memory.export_files(None, &folder.path().join("files")).unwrap();
    let (_other, restored) = empty();
    assert_eq!(restored.learn_files(&[folder.path().join("files")], &Default::default(), |_| {}).unwrap().skipped, []);
    for memory in [memory, restored] {
        assert_eq!((memory.list(None).unwrap(), recalled(&memory)), before);
    }
}

#[test]
fn an_erased_tenant_leaves_nothing_in_the_files() {
    let (folder, memory) = taught("gitea");
    let leaving = memory.tenant("leaving");
    leaving.learn_files(&[example("helpdesk")], &Default::default(), |_| {}).unwrap();
    assert_eq!(leaving.erase_tenant().unwrap().runs, 12);
    assert!(!files_hold(&folder, "leaving") && !files_hold(&folder, "Django") && recalled(&leaving).is_empty());
    assert_eq!(runs(&memory).len(), 12);
}

#[test]
fn a_shared_workflow_helps_and_holds_nothing_of_its_first_tenant() {
    let (_folder, giver) = taught("helpdesk");
    let (receiver, all) = (giver.tenant("other"), runs(&giver));
    let assigning: Value =
        serde_json::to_value(all.iter().find(|run| run.task().starts_with("Assign")).unwrap()).unwrap();
    let workflow = id_of(&giver, "Set assignee of the ticket to {assignee}");
    let offer = giver.offer(&workflow, &receiver, "desk", &[]).unwrap();
    assert_eq!(offer.run.task, "Assign \"Example A\" to \"Example B\"");
    assert!(receiver.apps().unwrap().is_empty());
    receiver.accept(offer).unwrap();

    let steps = assigning["steps"].as_array().unwrap();
    let at = steps.iter().position(|step| step["action"] == "select").unwrap();
    let next = ask(&receiver, "desk", TASK, &steps[..at], &steps[at]["page"]);
    assert_eq!(
        (next.reference.as_deref(), next.value.as_deref(), next.sure),
        (steps[at]["ref"].as_str(), Some("bob"), false)
    );
    assert!(receiver.list(None).unwrap().iter().all(|listed| listed.status == Status::Unconfirmed));

    for listed in giver.list(None).unwrap() {
        let shared = giver
            .offer(&listed.id, &receiver, "desk", &[])
            .map(|offer| json!(offer.run).to_string().to_lowercase())
            .unwrap_or_default();
        let values = all
            .iter()
            .flat_map(|run| run.task().split('"').skip(1).step_by(2))
            .chain(["admin", "alice", "carol", "http", "django", "billing"]);
        values.for_each(|value| assert!(!shared.contains(&value.to_lowercase()), "{value} in {shared}"));
    }
}

#[test]
fn a_word_that_the_other_tenant_has_never_seen_needs_leave() {
    let (_folder, giver) = empty();
    let run = |task: &str, name: &str| {
        let steps = json!([{"action": "click", "target": {"role": "link", "name": name}}]);
        serde_json::from_value(
            json!({"app": "crm", "task": task, "steps": steps, "outcome": {"success": true, "evidence": "check"}}),
        )
        .unwrap()
    };
    giver.learn(run("Show the orders", "Globex pipeline")).unwrap();
    let (receiver, workflow) = (giver.tenant("other"), giver.list(None).unwrap().remove(0).id);
    receiver.learn(run("Look around", "Pipeline")).unwrap();
    let offer = giver.offer(&workflow, &receiver, "crm", &[]).unwrap();
    assert!(offer.new_words.contains(&"globex".to_owned()) && !offer.new_words.contains(&"pipeline".to_owned()));
    let allowed = giver.offer(&workflow, &receiver, "crm", &offer.new_words).unwrap();
    assert_eq!(receiver.accept(offer).unwrap_err().kind(), ErrorKind::Conflict);
    assert!(receiver.accept(allowed).unwrap().is_new);
}

/// `stores/make` has made each with the version that first had its format.
#[test]
fn the_store_of_each_released_format_opens_whole() {
    check_store("format-1", include_bytes!("stores/format-1.db.zst"));
    check_store("format-2", include_bytes!("stores/format-2.db.zst"));
    check_store("format-3", include_bytes!("stores/format-3.db.zst"));
}

fn check_store(name: &str, packed: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("memory.db"), zstd::decode_all(packed).unwrap()).unwrap();
    let memory = Memory::open(folder.path().join("memory.db")).unwrap();
    let whole = |tenant: String| {
        let memory = memory.tenant(&tenant);
        let workflow = |listed: trodden::WorkflowSummary| {
            let events: Vec<String> =
                memory.history(&listed.id).unwrap().into_iter().map(|entry| entry.event).collect();
            format!(
                "{} {} {}, {} runs, {events:?}\n",
                listed.id,
                listed.status,
                listed.description,
                memory.show(&listed.id).unwrap().runs.len()
            )
        };
        let run = |run: trodden::Run| {
            format!("{} bytes: {}\n", run.to_json().len(), memory.show_run(run.id().unwrap()).unwrap().lesson)
        };
        let (workflows, runs): (String, String) = (
            memory.list(None).unwrap().into_iter().map(workflow).collect(),
            runs(&memory).into_iter().map(run).collect(),
        );
        let unresolved: Vec<String> = memory.unresolved().unwrap().into_iter().map(|write| write.write).collect();
        format!(
            "# {tenant}\n{workflows}{runs}{unresolved:?} {:?} {}\n",
            memory.origins("helpdesk").unwrap(),
            memory.tokens().unwrap().len()
        )
    };
    insta::assert_snapshot!(name, memory.tenants().unwrap().into_iter().map(whole).collect::<String>());
    assert!(recalled(&memory).contains("VPN is down"));
    assert_eq!(memory.learn_files(&[example("gitea")], &Default::default(), |_| {}).unwrap().runs, 12);
}

#[test]
fn an_upgrade_s_backup_is_audited_and_masked_and_still_opens() {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("memory.db");
    std::fs::write(&store, zstd::decode_all(&include_bytes!("stores/format-1.db.zst")[..]).unwrap()).unwrap();
    let memory = Memory::open(&store).unwrap().with_secret("LATE", "Search is slow");
    let found = |masks| {
        memory.audit_backups(&store, masks).unwrap().into_iter().flat_map(|leak| leak.secrets).collect::<Vec<_>>()
    };
    assert_eq!([found(false), found(true), found(false)], [vec!["LATE"], vec!["LATE"], vec![]]);
    let backup = Memory::open(folder.path().join("memory.db.format-1.backup")).unwrap();
    let texts: Vec<String> = runs(&backup).iter().map(trodden::Run::to_json).collect();
    assert!(texts.len() == runs(&memory).len() && !texts.concat().contains("Search is slow"));
}

#[test]
fn a_string_of_keywords_is_no_file_s_name_and_is_never_shown() {
    let error = Memory::open("host=127.0.0.1 port=1 user=me password=tiger-lily").err().unwrap();
    assert!(error.kind() == ErrorKind::Store && !error.to_string().contains("tiger"), "{error}");
}
