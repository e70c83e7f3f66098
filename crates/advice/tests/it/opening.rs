//! A run that came to its record by a link which the task doesn't name.

use std::sync::Arc;

use serde_json::Value;
use trodden_advice::task::{BoundTask, Index};

use crate::{memory, page, run, step};

/// A comment on the second ticket, whose link shows something else than its title.
fn commented() -> Value {
    let row =
        |name: &str, at: usize| format!("\n  - listitem:\n    - link {name:?} [ref=e{at}]:\n      - /url: /t/{at}");
    let list = page("/", &["- list:".to_owned(), row("Ink", 1), row("Request 1042", 2), row("Glue", 3)].concat());
    let ticket = |more: &str| {
        page("/t/2", &format!("- heading \"Toner\"\n- textbox \"Note\" [ref=e1]\n- button \"Save\" [ref=e2]{more}"))
    };
    let steps = [step(&list, "click e2"), step(&ticket(""), "fill e1 Ordered"), step(&ticket(""), "click e2")];
    run(
        "Comment \"Ordered\" on the ticket \"Toner\"",
        &steps,
        &ticket("\n- status: \"Saved\"\n- paragraph: \"Ordered\""),
    )
}

#[test]
fn the_example_s_record_is_not_opened_for_another_task() {
    let index = Arc::new(Index::new(memory([commented()])));
    let matches: Vec<_> = index.successes().collect();
    assert!(
        BoundTask::opening(&index, "Close the ticket \"Ink\"", &matches).clauses.iter().all(|own| own.steps.is_empty())
    );
}
