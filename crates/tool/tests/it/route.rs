//! A write as the program builds it, and the calls that may go that way.

use serde_json::{Value, json};
use trodden_tool::Scope;
use trodden_tool::route::{Earned, Route, obstacle};
use trodden_tool::traffic::Request;

use crate::{ORIGIN, call, program};

const TAG: &str = r#"
parameters = { id = {}, tag = {} }
[reads.before]
request = "GET /t/{id}"
object = "$"
[[steps]]
do = "fill"
on = [{ css = "input" }]
value = "{tag}"
sends = ["write"]
[writes.write]
request = "PUT /t/{id}"
kept = "before"
fields = { tags = ["{tag}"], size = "{@kept}", note = "{@kept}" }
[[proofs]]
read = "before"
shows = { tags = ["{tag}"] }
"#;

fn usual() -> Value {
    json!({"tags": [], "size": 12.5, "note": null, "pinned": false})
}

fn scope(id: usize, tag: &str, record: &Value) -> Scope {
    call(TAG, json!({"id": format!("T{id}"), "tag": tag}), &|_| record.to_string()).unwrap()
}

fn sent(id: usize, body: &Value) -> Request {
    let headers = vec![("content-type".to_owned(), "application/json".to_owned())];
    Request {
        method: "PUT".to_owned(),
        url: format!("{ORIGIN}/t/T{id}"),
        headers,
        body: body.to_string(),
        ..Request::default()
    }
}

fn earned_on(records: usize) -> Earned {
    let mut earned = Earned::default().for_program(&program(TAG));
    for (id, tag) in ["red", "yellow", "green"].into_iter().enumerate().take(records) {
        earned.compare(
            &scope(id, tag, &usual()),
            &sent(id, &json!({"tags": [tag], "size": 12.5, "note": null})),
            &[],
            &[],
        );
    }
    earned
}

#[test]
fn a_write_is_built_with_the_types_that_the_page_has_sent() {
    assert_eq!(earned_on(2).route(&program(TAG)).0, Route::Page);
    let (earned, scope) =
        (earned_on(3), scope(7, "blue", &json!({"tags": [], "size": 40, "note": null, "pinned": false})));
    assert_eq!((earned.route(&program(TAG)).0, earned.doubt(&scope, &[])), (Route::Request, None));
    assert_eq!(earned.request(&scope), Ok(sent(7, &json!({"tags": ["blue"], "size": 40, "note": null}))));
    assert!(!json!(earned).to_string().contains("yellow"));
}

#[test]
fn a_record_or_a_value_of_a_new_kind_goes_by_the_page() {
    let earned = earned_on(3);
    for (field, value) in
        [("tags", json!(["old"])), ("pinned", json!(true)), ("note", json!("Call first")), ("locked", json!(true))]
    {
        let mut record = usual();
        record[field] = value;
        assert!(earned.doubt(&scope(7, "blue", &record), &[]).is_some(), "{field}");
    }
    for tag in ["Blue", "dark blue", "blé", "b<e", "ultraviolet", "a"] {
        assert!(earned.doubt(&scope(7, tag, &usual()), &[]).is_some(), "{tag}");
    }
}

#[test]
fn one_disagreement_ends_it_until_the_write_is_changed() {
    let mut earned = earned_on(3);
    earned.compare(
        &scope(7, "blue", &usual()),
        &sent(7, &json!({"tags": ["blue"], "size": "12.5", "note": null})),
        &[],
        &[],
    );
    let after = |text: &str| earned.for_program(&program(text)).route(&program(text)).1;
    assert_eq!(after(&TAG.replace("\"input\"", "\"textarea\"")), "the page sent size otherwise than the program would");
    assert_eq!(after(&TAG.replace("PUT", "PATCH")), "page and program have agreed on 0 of 3 records");
    assert_eq!(
        obstacle(&program(&TAG.replace("size = \"{@kept}", "size = \"{@derived}"))),
        Some("the page computes a field")
    );
}

#[test]
fn a_script_s_members_count_by_their_names_and_in_any_order() {
    let page = |members: &str| {
        crate::answer(&Request::get(&format!("{ORIGIN}/")), &|_| {
            format!("<script>start({{{members}}}); draw()</script>")
        })
    };
    let mut earned = Earned::default().for_program(&program(TAG));
    let (usual_page, scope) = (page(r#""Pinned":false,"Open":true,"Name":"A b""#), scope(1, "red", &usual()));
    let body = json!({"tags": ["red"], "size": 12.5, "note": null});
    earned.compare(&scope, &sent(1, &body), &[], &[("form".to_owned(), &usual_page)]);
    let is_usual = |members: &str| earned.doubt(&scope, &[("form".to_owned(), &page(members))]).is_none();
    assert!(is_usual(r#""Name":"C d","Open":true,"Pinned":false"#));
    assert!(!is_usual(r#""Open":false,"Pinned":true,"Name":"A b""#));
}

#[test]
fn a_request_that_held_a_key_by_chance_is_forgotten_when_the_page_asks_it_without() {
    let mut earned = Earned::default().for_program(&program(TAG));
    let body = json!({"tags": ["red"], "size": 12.5, "note": null});
    let mut looks_after = |id: usize, paths: [&str; 2]| {
        let traffic = paths.map(|path| crate::answer(&Request::get(&format!("{ORIGIN}{path}")), &|_| "{}".to_owned()));
        earned.compare(&scope(id, "red", &usual()), &sent(id, &body), &traffic.each_ref(), &[]);
        earned.looks().map(|(_, look)| look.request.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(looks_after(1, ["/menu?skin=T1", "/notes?of=T1"]), ["GET /menu?skin={id}", "GET /notes?of={id}"]);
    assert_eq!(looks_after(2, ["/menu?skin=T1", "/notes?of=T2"]), ["GET /notes?of={id}"]);
}
