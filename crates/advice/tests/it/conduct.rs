//! Which record a model's write is about.

use serde_json::json;
use trodden_advice::policy::conduct::{objection, step_objection};
use trodden_page::{Action, Run, RunStep, Snapshot};

use crate::{page, step};

#[test]
fn a_page_stays_its_record_s_while_an_editor_stands_in_for_the_heading() {
    let objects = |heading: &str, editor_at: &str| {
        let shown = page("/t/2", &format!("- heading {heading:?}\n- button \"Edit\" [ref=e1]"));
        let editor = |text: &str| page(editor_at, &format!("- textbox [ref=e2]: {text:?}\n- button \"Save\" [ref=e3]"));
        let steps = [step(&shown, "click e1"), step(&editor(""), "fill e2 Black toner")];
        let run: Run =
            serde_json::from_value(json!({"task": "Rename \"Old toner\" to \"Black toner\"", "steps": steps})).unwrap();
        let save: RunStep = serde_json::from_value(step(&editor("Black toner"), "click e3")).unwrap();
        step_objection(&run, &Snapshot::parse(save.page.as_ref().unwrap()), &save).is_some()
    };
    assert_eq!(
        [objects("Old toner", "/t/2"), objects("Glue", "/t/2"), objects("Old toner", "/t/3")],
        [false, true, true]
    );
}

#[test]
fn a_row_that_the_task_names_is_its_own_although_another_has_the_quoted_value() {
    let row = |(name, value): (&str, &str)| {
        format!(
            "  - row:\n    - cell {name:?}\n    - cell {value:?}\n    - cell:\n      - button \"Edit\" [ref={name}]\n"
        )
    };
    let tree = format!(
        "- table:\n{}",
        [("grace", "30"), ("timeout", "45"), ("retries", "3"), ("delay", "45"), ("pause", "45")].map(row).concat()
    );
    let list = Snapshot::parse(&serde_json::from_value(page("/limits", &tree)).unwrap());
    let may_edit = |task: &str, row: &str| objection(task, &list, &Action::Click, list.by_reference(row), "").is_none();
    assert!(may_edit("Set grace to \"45\"", "grace"));
    assert!(may_edit("Set \"grace\" to \"45\"", "grace"));
    assert!(!may_edit("Set grace to \"45\"", "retries"));
    assert!(!may_edit("Give \"timeout\" the value of grace", "grace"));
}
