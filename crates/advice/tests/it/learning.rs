use proptest::prelude::*;
use serde_json::{Value, json};
use trodden_advice::memory::{Source, TroubleKind};
use trodden_advice::{AppMemory, Route, Status};

use crate::{memory, page, route, run, step};

fn actions(route: &Route) -> Vec<String> {
    route.workflows.iter().flat_map(|workflow| workflow.steps.iter().map(|step| workflow.action_text(step))).collect()
}

fn listed(memory: &AppMemory) -> Vec<String> {
    let workflows = memory.workflows.values().filter(|workflow| workflow.is_listed());
    let mut lines: Vec<String> =
        workflows.map(|workflow| format!("{} ×{}", memory.description(workflow), workflow.support)).collect();
    lines.sort();
    lines
}

fn orders() -> Value {
    let row = |key: &str, number: usize| {
        format!("  - row:\n    - cell \"{key}\"\n    - cell:\n      - button \"Cancel\" [ref=c{number}]\n")
    };
    let rows: String = ["K-10", "K-1", "K-2"].iter().enumerate().map(|(number, key)| row(key, number)).collect();
    page(
        "/orders",
        &format!(
            "- link \"Help\" [ref=h]\n- table:\n  - row:\n    - columnheader \"Order\"\n    - columnheader \"Action\"\n{rows}"
        ),
    )
}

fn done() -> Value {
    page("/done", "- status: Saved.")
}

#[test]
fn a_step_is_judged_by_what_the_page_did_and_not_by_its_error() {
    let home = page("/", "- link \"Dead\" [ref=a]\n- link \"Orders\" [ref=b]");
    let mut slow = step(&home, "click b");
    slow["error"] = json!("Timeout 500ms exceeded");
    assert_eq!(
        actions(&route(run("Look around", &[step(&home, "click a"), slow], &orders()))),
        [r#"click link "Orders""#]
    );
}

#[test]
fn a_detour_is_dropped_unless_it_wrote() {
    let help = page("/help", "- link \"Back\" [ref=b]\n- button \"Subscribe\" [ref=s]");
    let through = |reference: &str| {
        let steps =
            [step(&orders(), "click h"), step(&help, &format!("click {reference}")), step(&orders(), "click c1")];
        actions(&route(run("Cancel order K-1", &steps, &done())))
    };
    assert_eq!(through("b"), [r#"click button "Cancel" in the row of "{order}""#]);
    assert_eq!(through("s").len(), 3);
}

#[test]
fn a_row_is_named_by_the_task_or_by_its_rank() {
    let source = |task: &str, click: &str| {
        route(run(task, &[step(&orders(), click)], &done())).phrasing.calls[0].arguments[0].clone()
    };
    assert!(matches!(source("Cancel order K-1", "click c1").source, Source::Task { .. }));
    assert_eq!(source("Cancel order K-1", "click c1").seen, "K-1");
    assert_eq!(source("Cancel the latest order", "click c0").source, Source::Rank(0));
    assert_eq!(source("Cancel the oldest order", "click c2").source, Source::Rank(-1));
}

fn stock(task: &str, quantity: &str, shelf: &str) -> Value {
    let form = page("/stock", "- textbox \"Quantity\" [ref=q]\n- textbox \"Shelf\" [ref=s]\n- button \"Book\" [ref=b]");
    run(
        task,
        &[step(&form, &format!("fill q {quantity}")), step(&form, &format!("fill s {shelf}")), step(&form, "click b")],
        &done(),
    )
}

#[test]
fn two_slots_with_equal_values_stay_apart() {
    assert_eq!(
        route(stock("Book shelf 1, quantity 1", "1", "1")).phrasing.outline(),
        "Book shelf {shelf}, quantity {quantity}"
    );
    assert_eq!(listed(&memory([stock("Book 4", "4", "4")])), ["Book with {quantity} ×1"]);
    assert_eq!(
        listed(&memory([stock("Book 4", "4", "4"), stock("Book 5 on 6", "5", "6")])),
        ["Book with {quantity} and {shelf} ×2"]
    );
}

#[test]
fn a_value_is_a_constant_only_once_two_runs_agree_on_it() {
    let shelves = |shelves: &[&str]| {
        let runs =
            shelves.iter().enumerate().map(|(index, shelf)| stock(&format!("Book {index}"), &index.to_string(), shelf));
        listed(&memory(runs)).remove(0)
    };
    assert_eq!(shelves(&["top"]), "Book with {quantity} and {shelf} ×1");
    assert_eq!(shelves(&["top", "top"]), "Book with {quantity} and shelf \"top\" ×2");
    assert_eq!(shelves(&["top", "top", "low"]), "Book with {quantity} and {shelf} ×3");
}

#[test]
fn a_value_may_come_from_an_earlier_page() {
    let invoice = page("/invoice", "- term: Reference\n- definition: RF-5521\n- link \"Payments\" [ref=p]");
    let form = page("/payments", "- textbox \"Purpose\" [ref=t]\n- button \"Pay\" [ref=b]");
    let route = route(run(
        "Pay the invoice",
        &[step(&invoice, "click p"), step(&form, "fill t RF-5521"), step(&form, "click b")],
        &done(),
    ));
    let Source::Read { call: 0, reading } = &route.phrasing.calls[1].arguments[0].source else {
        panic!("{:?}", route.phrasing.calls)
    };
    assert_eq!(reading.label, "Reference");
}

#[test]
fn conditions_keep_what_the_runs_have_in_common() {
    let with_button = |name: &str, number: u32| {
        let form =
            page(&format!("/cases/{number}"), &format!("- button \"{name}\" [ref=x]\n- button \"Archive\" [ref=a]"));
        run("Archive this", &[step(&form, "click a")], &page("/cases", &format!("- status: Case {number} archived.")))
    };
    let memory = memory([with_button("Print", 1), with_button("Share", 2)]);
    let workflow = memory.workflows.values().next().unwrap();
    assert_eq!(
        (workflow.before.pattern.as_str(), &workflow.before.elements),
        ("/cases/*", &vec!["button archive".to_owned()])
    );
    assert_eq!(workflow.after.texts, ["case * archived"]);
}

#[test]
fn a_claim_is_unconfirmed_and_following_memory_adds_no_support() {
    let mut claimed = stock("Book 1", "1", "a");
    claimed.as_object_mut().unwrap().remove("outcome");
    let mut followed = stock("Book 2", "2", "a");
    followed["steps"].as_array_mut().unwrap().iter_mut().for_each(|step| step["by"] = json!("memory"));
    let health = |runs: &[Value]| {
        let memory = memory(runs.to_vec());
        memory
            .workflows
            .values()
            .map(|workflow| (workflow.status(), workflow.support, workflow.successes))
            .collect::<Vec<_>>()
    };
    assert_eq!(health(&[claimed.clone()]), [(Status::Unconfirmed, 1, 1)]);
    assert_eq!(health(&[claimed, followed]), [(Status::Trusted, 1, 2)]);
}

#[test]
fn a_failure_gives_a_lesson_and_no_workflow_and_an_outage_gives_nothing() {
    let ending_on = |heading: &str| {
        let mut failed =
            run("Read the guide", &[step(&orders(), "click h")], &page("/help", &format!("- heading \"{heading}\"")));
        failed["outcome"]["success"] = json!(false);
        memory([failed])
    };
    let lost = ending_on("Page not found");
    assert!(lost.workflows.is_empty() && lost.intents.is_empty());
    assert_eq!(lost.lessons[0].troubles[0].kind, TroubleKind::DeadEnd);
    assert_eq!(lost.lessons[0].summary(), r#""Read the guide" failed: it reached a dead end after click "Help"."#);
    assert!(ending_on("503 Service Unavailable").lessons.is_empty());
}

#[test]
fn an_unknown_action_is_kept_only_if_it_changed_the_page() {
    let steps = [json!({"page": orders(), "action": "take_note", "value": "x"}), step(&orders(), "drag c0")];
    let route = route(run("Sort them", &steps, &done()));
    let kept: Vec<_> = route
        .workflows
        .iter()
        .flat_map(|workflow| &workflow.steps)
        .map(|step| (step.action.name(), step.is_replayable()))
        .collect();
    assert_eq!(kept, [("drag", false)]);
}

#[test]
fn a_control_inside_its_look_alike_is_learned() {
    let nested = page("/notes", "- button \"Add\" [ref=a]:\n  - button \"Add\" [ref=b]");
    assert_eq!(actions(&route(run("Add one", &[step(&nested, "click b")], &done()))).len(), 1);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_stages_of_any_run_cover_its_cleaned_steps(
        task in r#"(K-1|é|"|'|Help|,|top| |\{|5){1,12}"#,
        moves in prop::collection::vec((0..3usize, "(click|fill|select|press|goto|back|zoom) (h|c0|c1|q|b|none) (K-1|é|top|5|http://desk.test/K-1\\?q=top)"), 0..10),
    ) {
        let pages = [orders(), done(), stock("", "", "")["steps"][0]["page"].clone()];
        let steps: Vec<Value> = moves.iter().map(|(page, words)| step(&pages[*page], words)).collect();
        let route = route(run(&task, &steps, &done()));
        prop_assert_eq!(actions(&route).len(), route.steps.1);
        prop_assert_eq!(route.phrasing.task(), task);
    }
}

#[test]
fn a_lesson_blames_neither_a_standing_banner_nor_a_step_that_does_nothing() {
    const BANNER: &str = "- alert: Error, the licence could not be checked.\n";
    let with_banner = |path: &str, tree: &str| page(path, &format!("{BANNER}{tree}"));
    let (start, end) = (with_banner("/", "- link \"Help\" [ref=h]"), with_banner("/help", "- heading \"Questions\""));
    let plain = page("/about", "- link \"Home\" [ref=o]");
    let steps = [
        step(&start, "click h"),
        step(&plain, "click o"),
        step(&start, "click h"),
        json!({"action": "noop", "page": end}),
    ];
    let mut failed = run("Read the guide", &steps, &end);
    failed["outcome"]["success"] = json!(false);
    let summary = memory([failed]).lessons[0].summary();
    assert!(
        summary.ends_with(r#"after click "Help" without the right result."#) && !summary.contains("error"),
        "{summary}"
    );
}

#[test]
fn a_quoted_label_is_no_slot_and_a_radio_button_that_a_model_has_named_is_one() {
    let form = |more: &str| {
        page(
            "/shelf",
            &format!(
                "- text: Shown in the index\n- radio \"Yes\" [ref=y]\n- radio \"No\" [ref=n]{more}\n- button \"Save\" [ref=s]"
            ),
        )
    };
    let steps = [step(&form(""), "check n"), step(&form(" [checked]"), "click s")];
    let run = crate::redacted(run("Set \"Shown in the index\" to No", &steps, &page("/", "- status: Saved")));
    let route = Route::of(&run, run.run().outcome.unwrap_or_default(), 0, vec!["No".to_owned()]);
    let values: Vec<&str> = route.phrasing.slots.iter().map(|slot| slot.value.as_str()).collect();
    assert_eq!(values, ["No"]);
}
