use serde_json::{Value, json};
use trodden::{Embeddings, Memory, NextOptions, Suggestion};

use crate::{changed, empty, id_of, runs, taught};

pub fn ask(memory: &Memory, app: &str, task: &str, steps: &[Value], page: &Value) -> Suggestion {
    let situation = serde_json::from_value(json!({"app": app, "task": task, "steps": steps, "page": page})).unwrap();
    memory.next(&situation, &NextOptions::default().explain(true)).unwrap()
}

pub fn page(path: &str, tree: &str) -> Value {
    json!({"url": format!("http://desk.test{path}"), "tree": tree})
}

pub fn step(page: &Value, words: &str) -> Value {
    let mut words = words.splitn(3, ' ');
    json!({"page": page, "action": words.next(), "ref": words.next(), "value": words.next()})
}

pub fn learn(memory: &Memory, task: &str, steps: &[Value], last: &Value, success: bool) -> String {
    let run = json!({"app": "desk", "task": task, "steps": steps, "final_page": last, "outcome": {"success": success, "evidence": "check"}});
    memory.learn(serde_json::from_value(run).unwrap()).unwrap().id
}

/// The suggestion in the form that `step` takes, with a `!` if it is sure.
fn brief(suggestion: &Suggestion) -> String {
    let parts = [&suggestion.action, &suggestion.reference, &suggestion.value].into_iter().flatten().cloned();
    parts.collect::<Vec<_>>().join(" ") + if suggestion.sure { "!" } else { "" }
}

/// The steps and the final page of one of the helpdesk's runs.
fn recorded(memory: &Memory, index: usize) -> (Vec<Value>, Value) {
    let mut run = serde_json::to_value(&runs(memory)[index]).unwrap();
    (run["steps"].as_array().unwrap().clone(), run["final_page"].take())
}

fn likeliest(suggestion: &Suggestion) -> &str {
    &suggestion.explanation.as_ref().unwrap().candidates[0].step
}

#[test]
fn a_known_task_with_new_values_is_followed_to_its_end() {
    let (_folder, memory) = taught("helpdesk");
    let (mut steps, last) = recorded(&memory, 4);
    let task = "Assign the ticket 'Printer is on fire' to carol";
    steps[5]["value"] = json!("carol");
    for (index, step) in steps.iter().enumerate() {
        let next = ask(&memory, "helpdesk", task, &steps[..index], &step["page"]);
        assert_eq!(
            json!([next.action, next.reference, next.value]),
            json!([step["action"], step["ref"], step["value"]])
        );
        assert!(next.sure && !next.finished && next.advice.is_none(), "{next:#?}");
    }
    let end = ask(&memory, "helpdesk", task, &steps, &last);
    assert!(end.finished && end.action.is_none(), "{end:#?}");
}

#[test]
fn a_run_is_joined_halfway_from_the_page_alone() {
    let (_folder, memory) = taught("helpdesk");
    let list = &recorded(&memory, 4).0[4]["page"];
    assert_eq!(
        likeliest(&ask(&memory, "helpdesk", "Give Search is slow to bob", &[], list)),
        r#"click link "Search is slow""#
    );
}

#[test]
fn tasks_are_read_in_other_words_in_another_order_and_several_at_once() {
    let (_folder, memory) = taught("helpdesk");
    let read = |task: &str| {
        format!("{task}\n  {}\n", ask(&memory, "helpdesk", task, &[], &json!({})).explanation.unwrap().task)
    };
    let tasks = [
        "On the ticket “A & B”, leave the comment 'He said \"close it\".'",
        "Raise a mobile ticket with the description \"D\" and the title \"T\"",
        "Make \"X\" low priority",
        "Comment \"Done.\" on the ticket \"X\", then give it to bob and close it",
        "File a ticket in the billing project titled \"T\" with the description \"D\" and assign it to alice",
        "Do not close the ticket \"X\"",
        "Delete the ticket \"X\"",
        "Is the ticket \"X\" closed?",
        "Assign the ticket \"X\" to bob and delete it",
        "Assign the ticket \"X\"",
    ];
    insta::assert_snapshot!(tasks.map(read).concat());
}

#[test]
fn a_task_of_two_clauses_is_not_finished_after_the_first() {
    let (_folder, memory) = taught("helpdesk");
    let (steps, last) = recorded(&memory, 4);
    let next =
        ask(&memory, "helpdesk", "Assign the ticket \"Printer is on fire\" to alice and close it", &steps, &last);
    assert!(!next.finished && likeliest(&next).starts_with("check checkbox"), "{next:#?}");
}

#[test]
fn a_write_is_not_sure_for_a_task_with_words_to_spare() {
    let (_folder, memory) = taught("helpdesk");
    let (steps, _) = recorded(&memory, 10);
    let submit = |task: &str| ask(&memory, "helpdesk", task, &steps[..6], &steps[6]["page"]).sure;
    assert!(submit("Close the ticket \"Add dark mode\""));
    assert!(!submit("Do not close the ticket \"Add dark mode\"") && !submit("Delete the ticket \"Add dark mode\""));
}

#[test]
fn forgetting_a_workflow_changes_the_suggestion() {
    let (_folder, memory) = taught("helpdesk");
    let (steps, _) = recorded(&memory, 0);
    let next = || ask(&memory, "helpdesk", "Close the ticket \"X\"", &steps[..3], &steps[3]["page"]);
    let (before, id) = (next(), id_of(&memory, "Go to Tickets"));
    assert_eq!((before.workflow.as_ref(), before.sure), (Some(&id), true));
    memory.forget_workflow(&id).unwrap();
    assert!(next().workflow != Some(id) && !next().sure);
}

#[test]
fn another_app_s_workflow_applies_with_less_confidence_and_is_never_sure() {
    let (_folder, memory) = taught("helpdesk");
    let form = page(
        "/issues/new",
        "- textbox \"Summary\" [ref=s]\n- textbox \"Details\" [ref=d]\n- button \"Submit\" [ref=b]",
    );
    let task = "File an issue in the mobile project titled \"Slow\" with the description \"Very.\"";
    let next = ask(&memory, "tracker", task, &[], &form);
    assert_eq!(brief(&next), "fill s Slow");
    let own = &recorded(&memory, 0).0;
    assert!(next.confidence < ask(&memory, "helpdesk", task, &own[..5], &own[5]["page"]).confidence);
    assert!(ask(&memory.tenant("other"), "tracker", task, &[], &form).action.is_none());
}

fn orders(keys: &[&str]) -> Value {
    let row = |(index, key): (usize, &&str)| {
        format!("  - row:\n    - cell \"{key}\"\n    - cell:\n      - button \"Cancel\" [ref=c{index}]\n")
    };
    page("/orders", &format!("- table:\n{}", keys.iter().enumerate().map(row).collect::<String>()))
}

fn cancelling() -> (tempfile::TempDir, Memory) {
    let (folder, memory) = empty();
    for (key, click) in [("K-2", "click c1"), ("K-3", "click c2")] {
        learn(
            &memory,
            &format!("Cancel order {key}"),
            &[step(&orders(&["K-1", "K-2", "K-3"]), click)],
            &page("/orders", "- status: Cancelled."),
            true,
        );
    }
    (folder, memory)
}

#[test]
fn a_look_alike_is_told_by_its_row_s_whole_name_or_not_at_all() {
    let (_folder, memory) = cancelling();
    let among = |keys: &[&str]| ask(&memory, "desk", "Cancel order K-1", &[], &orders(keys));
    assert_eq!(brief(&among(&["K-10", "Copy of K-1", "K-7", "K-1"])), "click c3!");
    assert_eq!(brief(&among(&["K-1", "K-7", "K-1"])), "");
    assert!(!among(&["K-10", "K-11"]).sure && !among(&["K-10"]).sure && !among(&["Copy of K-1", "K-7"]).sure);
}

#[test]
fn sure_follows_the_precision_and_the_evidence() {
    let (_folder, memory) = cancelling();
    let request = json!({"app": "desk", "task": "Cancel order K-1", "page": orders(&["K-1", "K-2"])});
    let is_sure = |memory: &Memory, precision: f32| {
        memory
            .next(
                &serde_json::from_value(request.clone()).unwrap(),
                &NextOptions::default().precision(precision).unwrap(),
            )
            .unwrap()
            .sure
    };
    assert!(is_sure(&memory, 0.9) && !is_sure(&memory, 0.9999) && NextOptions::default().precision(90.0).is_err());
    let claims = memory.tenant("claims");
    runs(&memory)
        .iter()
        .for_each(|run| drop(claims.learn(crate::changed(run, |run| run["outcome"] = Value::Null)).unwrap()));
    assert!(!is_sure(&claims, 0.5));
}

#[test]
fn values_take_the_field_s_form_and_controls_survive_a_new_name() {
    let (_folder, memory) = empty();
    let form = |amount: &str, button: &str| {
        page(
            "/pay",
            &format!(
                "- textbox \"{amount}\" [ref=a]\n- textbox \"Due\" [ref=d]\n- button \"Save as template\" [ref=t]\n- button \"{button}\" [ref=s]"
            ),
        )
    };
    let old = form("Price", "Save");
    for (task, amount, date) in
        [("Bill $1,200 due March 5, 2027", "1200.00", "2027-03-05"), ("Bill $8 due May 1, 2027", "8.00", "2027-05-01")]
    {
        learn(
            &memory,
            task,
            &[step(&old, &format!("fill a {amount}")), step(&old, &format!("fill d {date}")), step(&old, "click s")],
            &page("/done", "- status: Saved."),
            true,
        );
    }
    let (new, mut steps) = (form("Cost", "Save changes"), Vec::new());
    for expected in ["fill a 7.50", "fill d 2028-02-14", "click s"] {
        assert_eq!(
            brief(&ask(&memory, "desk", "Bill €7.5 due 14th of February 2028", &steps, &new)).trim_end_matches('!'),
            expected
        );
        steps.push(step(&new, expected));
    }
}

#[test]
fn an_unnamed_icon_is_found_by_its_markup_and_not_invented_when_gone() {
    let (_folder, memory) = empty();
    let icon = |reference: &str, class: &str, x: u32| json!({"ref": reference, "role": "link", "tag": "a", "attributes": {"class": class, "href": format!("/{class}")}, "xpath": format!("/html/body/a[{x}]"), "box": [x * 60, 8, 32, 32]});
    learn(&memory, "Do it", &[step(&json!({"elements": [icon("old", "basket", 9)]}), "click old")], &json!({}), true);
    let others = [icon("a", "profile", 9), icon("b", "language", 2)];
    assert_eq!(
        ask(&memory, "desk", "Do it", &[], &json!({"elements": [others[0], icon("c", "basket", 11), others[1]]}))
            .reference
            .unwrap(),
        "c"
    );
    assert!(!ask(&memory, "desk", "Do it", &[], &json!({"elements": others})).sure);
}

#[test]
fn embeddings_find_a_paraphrase_that_shares_no_word() {
    let (_folder, memory) = empty();
    let home = page("/", "- link \"Ledger\" [ref=l]\n- link \"Rota\" [ref=r]");
    learn(
        &memory,
        "How much money did we earn?",
        &[step(&home, "click l")],
        &page("/ledger", "- heading \"Ledger\""),
        true,
    );
    learn(&memory, "Who works tonight?", &[step(&home, "click r")], &page("/rota", "- heading \"Rota\""), true);
    let model = Embeddings::from_folder(concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/embeddings"))
        .expect("scripts/test downloads the model");
    let by_meaning = memory.clone().with_embeddings(model);
    for (task, expected) in
        [("What were our total earnings in dollars?", "l"), ("Which staff are on the evening shift?", "r")]
    {
        assert_eq!(ask(&by_meaning, "desk", task, &[], &home).reference.as_deref(), Some(expected));
    }
    assert!(memory.recall("Which staff are on the evening shift?", &Default::default()).unwrap().text.is_empty());
}

#[test]
fn an_unrelated_task_gets_no_step() {
    let (_folder, memory) = taught("helpdesk");
    let (steps, _) = recorded(&memory, 0);
    assert_eq!(brief(&ask(&memory, "helpdesk", "Bake a chocolate cake", &[], &steps[4]["page"])), "");
}

#[test]
fn a_like_task_s_deed_is_not_suggested_and_its_pick_is_not_sure() {
    let (_folder, memory) = crate::empty();
    let tree = "- link \"Carol Chen carol\" [ref=carol]\n- link \"Alice Archer alice\" [ref=alice]\n- button \"Save\" [ref=save]\n- button \"Close case\" [ref=close]";
    let (before, after) = (page("/case", tree), page("/case", &format!("{tree}\n- status: Saved.")));
    for (app, task, steps) in [
        ("a", "Hand the open case to carol", &["click carol", "click save"][..]),
        ("b", "Close the open case", &["click close"]),
    ] {
        let steps: Vec<_> = steps.iter().map(|words| step(&before, words)).collect();
        let run = serde_json::json!({"app": app, "task": task, "steps": steps, "final_page": after, "outcome": {"success": true, "evidence": "check"}});
        memory.learn(serde_json::from_value(run).unwrap()).unwrap();
    }
    assert_eq!(ask(&memory, "b", "Close the open case", &[], &before).reference.as_deref(), Some("close"));
    assert_ne!(ask(&memory, "b", "Print the open case", &[], &before).reference.as_deref(), Some("close"));
    let pick = ask(&memory, "a", "Hand the open case to alice", &[], &before);
    assert!(pick.reference.as_deref() != Some("carol") || !pick.sure, "{pick:?}");
}

#[test]
fn a_route_that_never_wrote_is_not_replayed_for_a_task_that_asks_for_a_change() {
    let ((_folder, memory), stored) = (crate::empty(), crate::runs(&crate::taught("helpdesk").1));
    let assigning = stored.iter().find(|run| run.task().starts_with("Assign")).unwrap();
    let only_opens = |run: &mut serde_json::Value| {
        let steps = run["steps"].as_array_mut().unwrap();
        let at = steps.iter().position(|step| step["action"] == "select").unwrap();
        run["final_page"] = steps.split_off(at)[0]["page"].take();
    };
    memory.learn(crate::changed(assigning, only_opens)).unwrap();
    let objection = memory.bind_task("helpdesk", assigning.task()).unwrap().err().unwrap();
    assert!(objection.to_string().contains("made none"), "{objection}");
    memory.learn(crate::changed(assigning, |run| run["id"] = "whole".into())).unwrap();
    assert!(memory.bind_task("helpdesk", assigning.task()).unwrap().ok().unwrap().clauses[0].first_write().is_some());
}

#[test]
fn an_index_that_followed_each_change_answers_as_a_fresh_one() {
    let (_source, source) = taught("helpdesk");
    let (folder, memory) = empty();
    let (steps, _) = recorded(&source, 4);
    let compare = || {
        let fresh = Memory::open(folder.path().join("memory.db")).unwrap();
        for (task, at) in [("Assign \"Printer is on fire\" to carol", 5), ("Make the ticket X urgent", 4)] {
            let answer = |memory| json!(ask(memory, "helpdesk", task, &steps[..at], &steps[at]["page"]));
            assert_eq!(answer(&memory), answer(&fresh));
        }
    };
    let mut ids = Vec::new();
    for (number, run) in runs(&source).iter().enumerate() {
        ids.push(memory.learn(changed(run, |run| run["outcome"]["success"] = json!(number % 4 != 3))).unwrap().id);
        compare();
    }
    memory.retire(&id_of(&memory, "Sign in")).unwrap();
    compare();
    for id in [&ids[3], &ids[4], &ids[5]] {
        memory.forget_run(id).unwrap();
        compare();
    }
}

#[test]
fn a_run_finds_its_tool_among_more_than_it_is_compared_with() {
    let (_folder, memory) = empty();
    let teach = |field: &str, task: String| {
        let form = page("/", &format!("- textbox \"{field}\" [ref=a]\n- button \"Save\" [ref=b]"));
        learn(&memory, &task, &[step(&form, "fill a Ada"), step(&form, "click b")], &page("/", "- status: Saved"), true)
    };
    let fields = ('a'..='m').flat_map(|first| ('a'..='m').map(move |second| format!("Zo{first}{second}k")));
    let first: Vec<_> = fields.map(|field| (teach(&field, format!("Set the {field} to \"Ada\"")), field)).collect();
    let tool = |run: &str| memory.tool_of_run(run).unwrap().unwrap().name;
    for (run, field) in first.iter().step_by(12) {
        assert_eq!(tool(&teach(field, format!("Make {field} \"Ada\""))), tool(run));
    }
    assert_eq!(memory.apps().unwrap()[0].intents, 169);
}

#[test]
fn an_explanation_names_what_sets_the_first_step_apart() {
    let (_folder, memory) = empty();
    let form = |state: &str| page("/", &format!("- link \"Reports\" [ref=r]{state}\n- link \"Archive\" [ref=a]"));
    for (link, path) in [("click r", "/reports"), ("click a", "/archive")] {
        learn(&memory, "Show the sales figures", &[step(&form(""), link)], &page(path, "- heading \"Sales\""), true);
    }
    let explanation = ask(&memory, "desk", "Show the sales figures", &[], &form(" [disabled]")).explanation.unwrap();
    assert_eq!(explanation.candidates[0].reference.as_deref(), Some("a"));
    assert_eq!(explanation.candidates[1].doubts[0], "it is disabled");
    assert!(explanation.summary.contains("ahead: for the second, it is disabled"), "{}", explanation.summary);
}
