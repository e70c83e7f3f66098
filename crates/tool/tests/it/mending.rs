//! What a model may change in a program, and a customer's variant of one.

use trodden_tool::mend::limits::{beyond_finding, unsafe_to_try};
use trodden_tool::program::Variant;

use crate::program;

const ASSIGN: &str = r#"
[parameters.title]
[parameters.owner]
[reads.row]
request = "GET /list?q={title}"
rows = "tr"
where = { Title = "{title}" }
find = true
values = { key = { at = "a", attribute = "href" } }
[reads.before]
request = "GET /edit?id={row.key}"
form = ["owner"]
[[steps]]
do = "goto"
value = "/edit?id={row.key}"
[[steps]]
do = "fill"
on = [{ role = "textbox", name = "Owner" }]
value = "{owner}"
[[steps]]
do = "click"
on = [{ role = "button", name = "Save" }]
sends = ["save"]
[writes.save]
request = "POST /edit"
kept = "before"
fields = { owner = "{owner}", "*" = "{@kept}" }
[[proofs]]
read = "before"
shows = { owner = "{owner}" }
"#;
const SAVE_STEP: &str = "[[steps]]\ndo = \"click\"";

fn changed(old: &str, new: &str) -> String {
    assert!(ASSIGN.contains(old), "{old}");
    ASSIGN.replacen(old, new, 1)
}

fn with_step(step: &str) -> String {
    changed(SAVE_STEP, &format!("[[steps]]\n{step}\n{SAVE_STEP}"))
}

fn verdict(text: &str) -> String {
    let (old, new) = (program(ASSIGN), program(text));
    match (unsafe_to_try(&old, &new), beyond_finding(&old, &new)) {
        (dangers, _) if !dangers.is_empty() => format!("never: {}", dangers.join("; ")),
        (_, doubts) if !doubts.is_empty() => format!("a person's: {}", doubts.join("; ")),
        _ => "free".to_owned(),
    }
}

#[test]
fn a_model_may_change_how_things_are_found() {
    for text in [
        changed(r#"name = "Owner""#, r#"name = "Assignee""#),
        changed("GET /list", "GET /all"),
        changed("{ Title =", "{ Subject ="),
        with_step("do = \"click\"\non = [{ css = \"summary\" }]"),
    ] {
        assert_eq!(verdict(&text), "free", "{text}");
    }
}

#[test]
fn what_is_written_or_given_away_is_not_a_models_to_change() {
    let verdicts = [
        changed(r#""*" = "{@kept}""#, r#""*" = "{@derived}""#),
        changed(r#"shows = { owner = "{owner}" }"#, "shows = { owner = \"{owner}\" }\nmay_change = [\"title\"]"),
        changed(r#"Title = "{title}""#, r#"Title = "{*}{title}{*}""#),
        changed("find = true", "find = true\none_page = true"),
        with_step("do = \"fill\"\non = [{ css = \"#note\" }]\nvalue = \"Pay me\""),
        with_step("do = \"fill\"\non = [{ css = \"#note\" }]\nvalue = \"{secret:PASSWORD}\""),
        with_step("do = \"goto\"\nvalue = \"//other.example/{title}\""),
        changed("GET /list", "POST /list"),
        format!("{ASSIGN}[[passes]]\nrequest = \"POST /delete\""),
    ]
    .map(|text| verdict(&text));
    assert!(verdicts.iter().all(|own| own != "free"), "{verdicts:?}");
    insta::assert_snapshot!(verdicts.join("\n"));
}

#[test]
fn a_form_that_is_sent_back_shows_its_record() {
    assert!(program(ASSIGN).unseen().is_empty());
    assert_eq!(program(&changed(r#", "*" = "{@kept}""#, "")).unseen(), ["title"]);
}

#[test]
fn a_variant_holds_only_additions_and_fits_a_later_version() {
    let further = with_step("do = \"fill\"\non = [{ css = \"#why\" }]\nvalue = \"routine\"");
    let further = further.replace("fields = { ", "fields = { why = \"routine\", ");
    let (tool, varied) = (program(ASSIGN), program(&further));
    let variant = Variant::between(&tool, &varied).unwrap();
    assert_eq!((variant.steps.len(), variant.fields.len()), (1, 1));
    assert_eq!(variant.taken_from(&varied), Some(tool.clone()));

    let later = |text: &str| program(&text.replace("\"Save\"", "\"Apply\""));
    assert_eq!(variant.applied_to(&later(ASSIGN)), Ok(later(&further)));
    assert_eq!(variant.applied_to(&varied), Err("the tool has why already".to_owned()));
    assert_eq!(Variant::between(&tool, &later(&further)), None);
}

#[test]
fn a_write_has_only_moved_if_it_keeps_its_method_its_holes_and_its_origin() {
    let old = program(ASSIGN);
    let line = old.writes[0].request.to_string();
    let is_move = |new: String| {
        let new = program(&changed(&format!("\"{line}\""), &format!("\"{new}\"")));
        trodden_tool::mend::limits::without_moves(&old, &new) == old
    };
    assert!(is_move(line.replace("POST /", "POST /v2/")));
    for other in [
        line.replace("POST", "DELETE"),
        line.replace("POST /", "POST //other.example/"),
        format!("{line}/{{*}}"),
        format!("{line}/{{owner}}"),
    ] {
        assert!(!is_move(other.clone()), "{other}");
    }
}
