use serde_json::json;
use trodden::{ErrorKind, Memory};

use crate::{changed, empty, example, files_hold, id_of, runs, taught};

fn outline(memory: &Memory) -> String {
    let line = |workflow: trodden::WorkflowSummary| {
        format!("{:2} runs, {} intents: {}\n", workflow.support, workflow.intents, workflow.description)
    };
    memory.list(None).unwrap().into_iter().map(line).collect()
}

#[test]
fn the_examples_give_readable_workflows_that_intents_share() {
    insta::assert_snapshot!("helpdesk", outline(&taught("helpdesk").1));
    insta::assert_snapshot!("gitea", outline(&taught("gitea").1));
}

#[test]
fn signing_in_and_opening_a_ticket_are_each_one_shared_workflow() {
    let (_folder, memory) = taught("helpdesk");
    let [sign_in, open] =
        ["Sign in", "Open ticket {title}"].map(|description| memory.show(&id_of(&memory, description)).unwrap());
    assert_eq!((sign_in.summary.support, sign_in.used_by.len(), sign_in.runs.len()), (12, 6, 12));
    assert_eq!((open.summary.support, open.used_by.len(), open.summary.slots), (6, 3, vec!["title".to_owned()]));
    let caller = memory.show(&id_of(&memory, r#"Assign "{title}" to {assignee}"#)).unwrap();
    assert!(caller.summary.calls.contains(&sign_in.summary.id) && caller.summary.calls.contains(&open.summary.id));
}

#[test]
fn no_password_is_in_any_file_of_the_store() {
    let (folder, _memory) = taught("helpdesk");
    assert!(files_hold(&folder, "Printer is on fire"));
    assert!(!files_hold(&folder, "test-pass-123"));
}

#[test]
fn the_same_run_again_changes_nothing_under_any_id() {
    let (_folder, memory) = taught("helpdesk");
    let before = memory.list(None).unwrap();
    assert_eq!(memory.learn_files(&[example("helpdesk")], &Default::default(), |_| {}).unwrap().known, 12);
    for run in runs(&memory) {
        assert!(!memory.learn(run.clone()).unwrap().is_new);
        assert!(memory.learn(changed(&run, |run| run["id"] = json!(format!("copy of {}", run["id"])))).unwrap().is_new);
    }
    assert_eq!(memory.list(None).unwrap(), before);
}

#[test]
fn a_known_id_with_other_content_is_refused() {
    let (_folder, memory) = taught("helpdesk");
    let stored = runs(&memory);
    let error = memory.learn(changed(&stored[0], |run| run["task"] = json!("Something else"))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Conflict);
    assert_eq!(runs(&memory), stored);
}

#[test]
fn runs_learned_one_by_one_from_several_threads_give_the_same_workflows() {
    let (_folder, batch) = taught("gitea");
    let (folder, _) = empty();
    let stored = runs(&batch);
    std::thread::scope(|scope| {
        for share in stored.chunks(4) {
            let path = folder.path().join("memory.db");
            scope.spawn(move || {
                share
                    .iter()
                    .rev()
                    .for_each(|run| assert!(Memory::open(&path).unwrap().learn(run.clone()).unwrap().is_new))
            });
        }
    });
    let supports = |memory: &Memory| {
        memory
            .list(None)
            .unwrap()
            .into_iter()
            .map(|workflow| (workflow.id, workflow.support))
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(supports(&Memory::open(folder.path().join("memory.db")).unwrap()), supports(&batch));
}

#[test]
fn a_second_run_shows_that_a_plain_word_of_the_first_was_a_slot() {
    let (_folder, memory) = empty();
    let learn = |team: &str| {
        let steps = json!([{"action": "click", "target": {"role": "link", "name": team}}]);
        memory
            .learn(
                serde_json::from_value(json!({"task": format!("Bring up the {team} rota"), "steps": steps})).unwrap(),
            )
            .unwrap();
        outline(&memory)
    };
    assert_eq!(learn("nights"), " 1 runs, 1 intents: Go to nights\n");
    assert_eq!(learn("weekends"), " 2 runs, 1 intents: Open {item}\n");
}

#[test]
fn an_app_is_its_origin_unless_it_is_named_and_tenants_share_nothing() {
    let (_folder, memory) = taught("helpdesk");
    let other = memory.tenant("other");
    assert!(other.list(None).unwrap().is_empty() && runs(&other).is_empty());
    let unnamed = changed(&runs(&memory)[0], |run| {
        (run["app"], run["steps"][0]["page"]["url"]) = (json!(null), json!("http://Desk.test:81/a"))
    });
    assert_eq!(other.learn(unnamed).unwrap().app, "http://desk.test:81");
    assert_eq!(memory.apps().unwrap().len(), 1);
}
