//! A program as text: its mistakes, its arguments, and what a change takes from its checks.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use trodden_tool::program::{File, Template};

use crate::program;

const SAVE: &str = r#"
[parameters.town]
[reads.before]
request = "GET /edit"
form = ["town"]
[[steps]]
do = "fill"
on = [{ role = "textbox", name = "Town" }]
value = "{town}"
[[steps]]
do = "click"
on = [{ role = "button", name = "Save" }]
sends = ["save"]
[writes.save]
request = "POST /edit"
kept = "before"
fields = { town = "{town}", "*" = "{@kept}" }
[[proofs]]
read = "before"
shows = { town = "{town}" }
"#;

#[test]
fn a_mistake_is_named_with_its_line() {
    let flaw = |old: &str, new: &str| {
        File::parse(&format!("tool = \"t\"\napp = \"a\"{}", SAVE.replace(old, new))).unwrap_err().to_string()
    };
    let flaws = [
        flaw(r#"value = "{town}""#, r#"value = "{twon}""#),
        flaw(r#"do = "fill""#, r#"do = "fil""#),
        flaw(r#"sends = ["save"]"#, ""),
        flaw("kept = \"before\"\n", ""),
        flaw("GET /edit", "DELETE /edit"),
        flaw("[[proofs]]\nread = \"before\"\nshows = { town = \"{town}\" }", ""),
        flaw("{ town = \"{town}\", ", "{ town = \"{town:shout}\", "),
    ];
    insta::assert_snapshot!(flaws.join("\n"));
}

#[test]
fn a_change_that_checks_less_says_so() {
    let dropped = |old: &str, new: &str| program(&SAVE.replace(old, new)).dropped_checks(&program(SAVE));
    assert_eq!(dropped("{@kept}", "{@derived}"), ["the field * of the write save may hold anything"]);
    assert_eq!(dropped("shows =", "may_change = [\"*\"]\nshows ="), ["the proof by before asks for less"]);
    assert_eq!(dropped("[[proofs]]", "[[passes]]\nrequest = \"POST /x\"\n[[proofs]]"), ["POST /x passes as a read"]);
    assert_eq!(dropped(r#"name = "Save" }"#, r#"name = "Save" }, { css = "button" }"#), [""; 0]);
}

#[test]
fn a_second_example_adds_locators_and_fields_and_takes_no_check_away() {
    let first = program(SAVE);
    let other = SAVE
        .replace("town", "street")
        .replace("Town", "Street")
        .replace(r#""Save" }"#, r#""Save" }, { css = "button" }"#);
    let merged = first.with_example(&program(&other.replace("{@kept}", "{@derived}"))).unwrap();
    assert_eq!(merged.dropped_checks(&first), [""; 0]);
    insta::assert_snapshot!(merged);
    assert_eq!(first.with_example(&program(&SAVE.replace("POST /edit", "POST /remove"))), None);
}

#[test]
fn an_argument_is_taken_in_any_spelling_that_has_one_meaning() {
    let types =
        ["date", "number", "boolean"].map(|kind| format!("[parameters.{kind}]\ntype = \"{kind}\"\noptional = true\n"));
    let program =
        program(&format!("{}[[steps]]\ndo = \"goto\"\nvalue = \"/{{date}}{{number}}{{boolean}}\"", types.concat()));
    let check = |name: &str, value: &str| match program.check_arguments(json!({name: value}).as_object().unwrap()) {
        Ok(arguments) => arguments.values().flatten().cloned().collect::<String>(),
        Err(wrong) => wrong.0,
    };
    assert_eq!(["25.03.2027", "Mar 25, 2027", "2027-03-25 00:00:00"].map(|own| check("Date", own)), ["2027-03-25"; 3]);
    assert_eq!(["1250.75", "1250,75", "1,250.75", "1.250,75"].map(|own| check("number", own)), ["1250.75"; 4]);
    assert_eq!(check("boolean", "TRUE"), "true");
    assert!(check("date", "03/04/2027").contains("which number is the day"));
    assert!(check("number", "1,250").contains("two ways"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_stays_text_in_a_template(text in r#"[{}a.:*@" ]{0,12}"#) {
        let template = Template::text(&text);
        prop_assert_eq!(Template::try_from(template.to_string()), Ok(template));
    }
}
