//! What an app's answer says of a write, and what a list must show for a row to count as gone.

use serde_json::json;
use trodden_tool::proof::Finding;
use trodden_tool::reply::{Reaction, Reception};
use trodden_tool::traffic::{Exchange, Reply, Request};

use crate::{ORIGIN, answer, call};

const REMOVE: &str = r#"
[parameters.name]
[reads.row]
request = "GET /"
rows = "$[*]"
where = { name = "{name}" }
find = true
[[steps]]
do = "back"
sends = ["write"]
[writes.write]
request = "POST /{row.id}"
status = 200
flags = { ok = true, note = true, clashes = false }
says = ["{*} is removed", "{*} are left"]
moves_on = true
fields = {}
[[proofs]]
read = "row"
rows = "gone"
"#;
const LIST: &str = r#"[{"id": 1, "name": "Oak"}, {"id": 2, "name": "Elm"}, {"id": 3, "name": "Yew"}]"#;

#[test]
fn a_write_is_turned_down_only_by_an_answer_that_the_example_did_not_get() {
    let scope = call(REMOVE, json!({"name": "Oak"}), &|_| LIST.to_owned()).unwrap();
    let write = &scope.program.writes["write"];
    let exchange = |status, body: &str| Exchange {
        request: Request::default(),
        reply: Some(Reply { status, location: None, body: body.to_owned() }),
    };
    let usual = r#"{"ok": true, "note": "Oak is removed", "clashes": []}"#;
    for (status, body, reception, is_turned_down) in [
        (200, usual.to_owned(), Reception::AsInExample, false),
        (200, usual.replace("true", "false"), Reception::Otherwise, true),
        (200, usual.replace("removed", "in use"), Reception::Otherwise, true),
        (200, usual.replace("[]", "[4]"), Reception::Otherwise, true),
        (200, usual.replace('{', r#"{"errors": [1], "#), Reception::Otherwise, true),
        (409, String::new(), Reception::Refused, true),
        (202, usual.to_owned(), Reception::Open, false),
        (504, String::new(), Reception::Open, false),
    ] {
        let own = exchange(status, &body);
        let found = (write.reception(&scope, &own), write.is_turned_down(&scope, &own, &Reaction::default()));
        assert_eq!(found, (reception, is_turned_down), "{status} {body}");
    }
    let by_page = |reaction: Reaction| write.is_turned_down(&scope, &exchange(200, usual), &reaction);
    let notice = |text: &str| Reaction { notices: vec![text.to_owned()], ..Reaction::default() };
    assert_eq!([by_page(notice("12 are left")), by_page(notice("Ask the owner first"))], [false, true]);
    assert_eq!(
        [false, true].map(|stays| by_page(Reaction { has_new_lines: true, stays, notices: vec![] })),
        [false, true]
    );
}

#[test]
fn a_row_is_not_gone_if_it_was_renamed_or_its_list_is_no_longer_shown() {
    let scope = call(REMOVE, json!({"name": "Oak"}), &|_| LIST.to_owned()).unwrap();
    let is_gone = |list: &str, location: Option<&str>| {
        let mut fetch = |request: &Request| {
            let mut exchange = answer(request, &|_| list.to_owned());
            exchange.reply.as_mut().unwrap().location = location.map(|path| format!("{ORIGIN}{path}"));
            Ok(exchange)
        };
        let after = scope.look("row", &mut fetch).unwrap();
        matches!(scope.program.proofs[0].judge(&scope, &scope.readings["row"], &after), Ok(Finding::Proven(_)))
    };
    let rest = LIST.replace(r#"{"id": 1, "name": "Oak"}, "#, "");
    assert!(is_gone(&rest, None));
    assert!(
        !is_gone(&rest, Some("/door")) && !is_gone("[]", None) && !is_gone(&LIST.replace("Oak", "Oak (old)"), None)
    );
}
