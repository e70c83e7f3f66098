//! The gate and the proof.

use serde_json::{Value, json};
use trodden_tool::Scope;
use trodden_tool::gate::{Ruling, rule};
use trodden_tool::proof::{Finding, is_already_so};
use trodden_tool::traffic::Request;

use crate::{ORIGIN, answer, call};

const ASSIGN: &str = r#"
record = "order"
[parameters.code]
[parameters.clerk]
type = "option"
[reads.order]
request = "GET /orders"
rows = "tr"
where = { Code = "{code}" }
find = true
values = { id = { at = "a", attribute = "href", after = "/orders/" } }
[reads.before]
request = "GET /orders/{order.id}"
form = ["clerk"]
[[steps]]
do = "click"
on = [{ role = "button" }]
sends = ["save"]
[writes.save]
request = "POST /orders/{order.id}"
kept = "before"
fields = { clerk = "{clerk:option}", csrf = "{@token}", do = "save", "*" = "{@kept}" }
[[proofs]]
read = "before"
shows = { clerk = "{clerk:option}" }
may_change = ["csrf"]
"#;
const RIGHT: [&str; 5] = ["csrf=x9", "town=Ayr", "rush=on", "clerk=2", "do=save"];

fn shop(town: &'static str, clerk: &'static str) -> impl Fn(&str) -> String {
    move |address| {
        match address {
        "/orders" => "<table><tr><th>Code<tr><td><a href=/orders/7>KX</a><tr><td><a href=/orders/8>KXB</a></table>".to_owned(),
        _ => format!(
            "<form><input type=hidden name=csrf value=k1><input name=town value={town}><input type=checkbox name=rush checked>
            <select name=clerk>{}</select></form>",
            "<option value=1>Ann<option value=2>Bo".replace(&format!("={clerk}"), &format!("={clerk} selected"))
        ),
    }
    }
}

fn assigning(clerk: &str) -> Scope {
    call(ASSIGN, json!({"code": "KX", "clerk": clerk}), &shop("Ayr", "1")).unwrap()
}

fn post(path: &str, media: &str, body: &str) -> Request {
    let headers = vec![("content-type".to_owned(), media.to_owned())];
    Request {
        method: "POST".to_owned(),
        url: format!("{ORIGIN}{path}"),
        headers,
        body: body.to_owned(),
        ..Request::default()
    }
}

fn ruling(scope: &Scope, request: &Request) -> String {
    match rule(scope, &["save".to_owned()], request).unwrap() {
        Ruling::Hold(mismatches) => {
            format!("held: {}", mismatches.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))
        }
        other => format!("{other:?}"),
    }
}

fn form(path: &str, fields: &[&str]) -> Request {
    post(path, "application/x-www-form-urlencoded", &fields.join("&"))
}

#[test]
fn a_write_leaves_only_if_every_field_agrees_and_there_is_no_other() {
    let scope = assigning("Bo");
    let mut rulings = vec![ruling(&scope, &form("/orders/7", &RIGHT)), ruling(&scope, &form("/orders/8", &RIGHT))];
    for at in 0..RIGHT.len() {
        let (mut fields, changed) = (RIGHT.to_vec(), format!("{}0", RIGHT[at]));
        fields[at] = &changed;
        rulings.push(ruling(&scope, &form("/orders/7", &fields)));
        fields.remove(at);
        rulings.push(ruling(&scope, &form("/orders/7", &fields)));
    }
    rulings.push(ruling(&scope, &form("/orders/7", &[&RIGHT[..], &["admin=1"]].concat())));
    rulings.push(ruling(&scope, &form("/orders/7?also=8", &RIGHT)));
    insta::assert_snapshot!(rulings.join("\n"));
}

#[test]
fn a_write_that_is_not_due_is_held_and_a_read_is_not() {
    let scope = assigning("Bo");
    assert_eq!(rule(&scope, &[], &form("/orders/7", &RIGHT)), Ok(Ruling::Hold(Vec::new())));
    assert_eq!(ruling(&scope, &form("/orders/7/seen", &[])), "held: ");
    assert_eq!(ruling(&scope, &Request::get(&format!("{ORIGIN}/orders/8"))), "Read");
}

#[test]
fn the_proof_needs_what_was_asked_and_nothing_else() {
    let scope = assigning("Bo");
    let finding = |town, clerk| {
        let after = scope.look("before", &mut |request| Ok(answer(request, &shop(town, clerk)))).unwrap();
        scope.program.proofs[0].judge(&scope, &scope.readings["before"], &after).unwrap()
    };
    let Finding::Proven(changes) = finding("Ayr", "2") else { panic!() };
    assert_eq!(json!(changes), json!([{"field": "clerk", "before": "Ann", "after": "Bo"}]));
    assert_eq!(finding("Ayr", "1"), Finding::Unchanged);
    let Finding::Differs(fault, changes) = finding("Ely", "2") else { panic!() };
    assert_eq!((fault.as_str(), changes.len()), (r#"town has changed too, from "Ayr" to "Ely""#, 2));
    assert_eq!([is_already_so(&scope), is_already_so(&assigning("ann"))], [false, true]);
}

#[test]
fn an_item_in_a_list_that_the_write_does_not_name_is_no_reason_to_leave_the_write_out() {
    let is_so = |list: &str| {
        let text = format!(
            r#"[parameters.who]
            [reads.before]
            request = "GET /"
            object = "$"
            [[steps]]
            do = "back"
            sends = ["save"]
            [writes.save]
            request = "POST /"
            fields = {{ "copies[]" = "{{who}}" }}
            [[proofs]]
            read = "before"
            shows = {{ {list} = {{ add = "{{who}}" }} }}"#
        );
        let app = |_: &str| json!({"copies": ["ann", "cy"], "recipients": ["ann", "bo", "cy"]}).to_string();
        ["ann", "bo"].map(|who| is_already_so(&call(&text, json!({"who": who}), &app).unwrap()))
    };
    assert_eq!([is_so("copies"), is_so("recipients")], [[true, false], [false, false]]);
}

#[test]
fn a_source_says_how_a_value_is_spelled_and_what_a_list_gains_or_loses() {
    let passes = |kind: &str, value: &str, source: &str, sent: Value| {
        let text = format!(
            "[parameters.value]\ntype = \"{kind}\"\n[reads.before]\nrequest = \"GET /\"\nobject = \"$\"\n[[steps]]\ndo = \"back\"\nsends = [\"save\"]
            [writes.save]\nrequest = \"POST /\"\nkept = \"before\"\nfields = {{ field = {source} }}\n[[proofs]]\nmessage = \"Saved\""
        );
        let scope = call(&text, json!({"value": value}), &|_| r#"{"field": ["red", "tan"]}"#.to_owned()).unwrap();
        ruling(&scope, &post("/", "application/json", &json!({"field": sent}).to_string())).starts_with("Write")
    };
    for (kind, value, source, right, wrong) in [
        ("money", "1250.75", r#""{value:comma}""#, json!("1.250,75"), json!("125.075")),
        ("money", "12.5", r#""{value:cents}""#, json!(1250), json!(125)),
        ("date", "2027-03-04", r#""{value:%d.%m.%Y}""#, json!("04.03.2027"), json!("03.04.2027")),
        ("text", "a < b", r#""{value:html}""#, json!("<p>a &lt; b</p>"), json!("<p>a</p>")),
        ("text", "sky", r#"{ add = "{value}" }"#, json!(["sky", "red", "tan"]), json!(["sky"])),
        ("text", "red", r#"{ remove = "{value}" }"#, json!(["tan"]), json!([])),
    ] {
        assert_eq!([right, wrong].map(|sent| passes(kind, value, source, sent)), [true, false], "{source}");
    }
}

#[test]
fn a_new_row_may_have_any_number_but_never_that_of_a_row_in_use() {
    let text =
        ASSIGN.replace(r#"clerk = "{clerk:option}", csrf = "{@token}", do = "save""#, r#""line-*-name" = "{clerk}""#);
    let lines = |address: &str| match address {
        "/orders" => shop("", "")(address),
        _ => "<form><input name=clerk><input name=line-0-name value=Oak><input name=line-1-name></form>".to_owned(),
    };
    let scope = call(&text, json!({"code": "KX", "clerk": "Elm"}), &lines).unwrap();
    let passes = |fields: &[&str]| ruling(&scope, &form("/orders/7", fields)).starts_with("Write");
    assert!(
        passes(&["line-0-name=Oak", "line-1-name=Elm"])
            && passes(&["line-0-name=Oak", "line-1-name=Elm", "line-2-name="])
    );
    assert!(!passes(&["line-0-name=Elm", "line-1-name="]) && !passes(&["line-0-name=", "line-1-name=Elm"]));
}
