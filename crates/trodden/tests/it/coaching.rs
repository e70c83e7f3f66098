use serde_json::Value;
use trodden::Memory;

use crate::deciding::{ask, learn, page, step};
use crate::empty;

const TASK: &str = "Export the sales report";

fn advice(memory: &Memory, steps: &[Value], page: &Value) -> Option<String> {
    ask(memory, "desk", TASK, steps, page).advice
}

fn home() -> Value {
    page("/", "- link \"Reports\" [ref=r]\n- link \"Archive\" [ref=a]")
}

fn succeed(memory: &Memory) -> String {
    learn(memory, TASK, &[step(&home(), "click r")], &page("/reports", "- heading \"Reports\""), true)
}

#[test]
fn a_loop_is_named_within_three_rounds_though_a_clock_ticks() {
    let (_folder, memory) = empty();
    let at = |turn: usize| {
        let (path, link) = [("/a", "Forward"), ("/b", "Return")][turn % 2];
        page(path, &format!("- text: 10:41:{turn:02}\n- link \"{link}\" [ref=e{turn}]"))
    };
    let steps: Vec<Value> = (0..6).map(|turn| step(&at(turn), &format!("click e{turn}"))).collect();
    assert_eq!(advice(&memory, &steps[..2], &at(2)), None);
    for taken in 4..=6 {
        let advice = advice(&memory, &steps[..taken], &at(taken)).unwrap();
        assert!(
            advice.contains("loop") && advice.contains(r#"click "Forward""#) && advice.contains(r#"click "Return""#),
            "{advice}"
        );
    }
}

#[test]
fn twelve_clicks_on_next_are_no_loop_while_they_make_progress() {
    let (_folder, memory) = empty();
    succeed(&memory);
    let at = |number: usize| page("/list", &format!("- text: Row {number}\n- button \"Next\" [ref=n]"));
    let steps: Vec<Value> = (0..12).map(|number| step(&at(number), "click n")).collect();
    let bare = serde_json::json!({"action": "click", "target": {"role": "button", "name": "Next"}, "page": {"url": "http://desk.test/list"}});
    for taken in 0..=12 {
        assert_eq!(advice(&memory, &steps[..taken], &at(taken)), None);
        assert_eq!(advice(&memory, &vec![bare.clone(); taken], &at(taken)), None);
    }
    assert!(advice(&memory, &vec![step(&at(1), "click n"); 3], &at(1)).unwrap().contains("loop"));
}

#[test]
fn a_dead_end_and_a_captcha_are_named_with_what_worked() {
    let (_folder, memory) = empty();
    let run = succeed(&memory);
    let lost = advice(&memory, &[step(&home(), "click a")], &page("/archive", "- heading \"Page not found\"")).unwrap();
    assert!(lost.contains("dead end") && lost.contains(&run) && lost.contains("Go to Reports"), "{lost}");
    assert!(advice(&memory, &[], &page("/", "- checkbox \"I'm not a robot\" [ref=c]")).unwrap().contains("CAPTCHA"));
}

#[test]
fn a_page_where_a_run_failed_is_warned_of_unless_it_was_an_outage() {
    let archive = page("/archive", "- heading \"Archive\"\n- button \"Export\" [ref=x]");
    let steps = [step(&home(), "click a"), step(&archive, "click x")];
    let after_failing_on = |tree: &str| {
        let (_folder, memory) = empty();
        let run = learn(&memory, TASK, &steps, &page("/archive", tree), false);
        assert_eq!(ask(&memory, "desk", "Invite a colleague", &steps[..1], &archive).advice, None);
        (run, advice(&memory, &steps[..1], &archive))
    };
    let (run, warning) = after_failing_on("- alert: The export failed.");
    assert!(
        warning.as_ref().is_some_and(|warning| warning.contains(&run) && warning.contains(r#"after click "Export""#)),
        "{warning:?}"
    );
    assert_eq!(after_failing_on("- heading \"503 Service Unavailable\"").1, None);
}

#[test]
fn a_much_shorter_route_is_pointed_out() {
    let (_folder, memory) = empty();
    let run = succeed(&memory);
    let at = |turn: u8| {
        page(&format!("/{}", char::from(b'a' + turn)), &format!("- link \"Area {}\" [ref=e]", char::from(b'A' + turn)))
    };
    let steps: Vec<Value> = (0..9).map(|turn| step(&at(turn), "click e")).collect();
    assert_eq!(advice(&memory, &steps[..3], &at(3)), None);
    assert!(
        advice(&memory, &steps, &at(9)).is_some_and(|advice| advice.contains("shorter route") && advice.contains(&run))
    );
}

#[test]
fn advice_repeats_no_password_that_the_run_typed() {
    let (_folder, memory) = empty();
    let form = page("/login", "- textbox \"Password\" [ref=p]");
    let advice = advice(
        &memory,
        &[step(&form, "fill p tulip-garden-4")],
        &page("/login", "- heading \"Access denied for tulip-garden-4\""),
    )
    .unwrap();
    assert!(advice.contains("{secret:PASSWORD}") && !advice.contains("tulip"), "{advice}");
}

#[test]
fn a_kind_of_task_that_has_only_failed_is_warned_of_at_its_start() {
    let (_folder, memory) = empty();
    let steps = [step(&home(), "click a")];
    let run = learn(&memory, TASK, &steps, &page("/archive", "- heading \"Archive\""), false);
    assert!(advice(&memory, &[], &home()).is_some_and(|advice| advice.contains(&run) && advice.contains("Archive")));
    assert_eq!(advice(&memory, &steps, &page("/elsewhere", "- heading \"Elsewhere\"")), None);
    succeed(&memory);
    assert_eq!(advice(&memory, &[], &home()), None);
}
