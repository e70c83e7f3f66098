//! Small made-up examples, each with the one piece of evidence that decides a part of its program.

use serde_json::{Value, json};
use trodden_tool::traffic::Request;
use trodden_tool::{Compiled, Scope, compile};

const APP: &str = "http://127.0.0.1:9";

fn event(action: &str, value: &str, control: &str, locator: Value, first_exchange: usize) -> Value {
    let element = json!({"id": locator.to_string(), "control": control, "locators": [locator]});
    json!({"action": action, "value": value, "address": format!("{APP}/"), "element": element, "first_exchange": first_exchange})
}

fn click(name: &str, first_exchange: usize) -> Value {
    event("click", "", "other", json!({"role": "button", "name": name}), first_exchange)
}

fn fill(name: &str, value: &str, first_exchange: usize) -> Value {
    event("fill", value, "text", json!({"role": "textbox", "name": name}), first_exchange)
}

fn page(form: &str, markup: &str) -> Value {
    let (method, media) = (if form.is_empty() { "GET" } else { "POST" }, "application/x-www-form-urlencoded");
    json!({"method": method, "url": format!("{APP}/"), "navigates": true, "headers": [["content-type", media]], "body": form,
        "reply": {"status": 200, "body": markup}})
}

fn data(path: &str, reply: Value) -> Value {
    json!({"method": "GET", "url": format!("{APP}{path}"), "headers": [["authorization", "Basic YWRhOnMzY3JldA=="]],
        "reply": {"status": 200, "body": reply.to_string()}})
}

fn compiled(arguments: Value, events: &[Value], exchanges: &[Value], answer: Option<&str>) -> Compiled {
    let recording = json!({"tool": "work", "app": "desk", "address": format!("{APP}/"), "arguments": arguments,
        "events": events, "exchanges": exchanges, "answer": answer});
    compile(&serde_json::from_value(recording).unwrap())
}

#[test]
fn a_page_proves_a_write_by_its_words_and_never_by_its_status() {
    let form = r#"<h1>People</h1><form method="post"><input name="login"></form>"#;
    let answered = |markup: &str| {
        let exchanges = [page("", form), page("login=ada", markup)];
        compiled(json!({"login": ["ada"]}), &[fill("Login", "ada", 1), click("Add", 1)], &exchanges, None).program
    };
    let proven = answered(&format!("<div>1 person <b>added</b></div>{form}"));
    assert_eq!(proven.proofs[0].message.as_ref().unwrap().to_string(), "{*} person added");
    assert!(answered(form).problems[0].starts_with("nothing shows that the write worked"));
}

#[test]
fn a_reply_that_is_the_only_proof_must_have_the_example_s_codes() {
    let shown = |body: &str| {
        let post = json!({"method": "POST", "url": format!("{APP}/add"), "body": r#"{"login":"ada"}"#,
            "reply": {"status": 200, "body": body}});
        let program =
            compiled(json!({"login": ["ada"]}), &[fill("Login", "ada", 0), click("Add", 0)], &[post], None).program;
        program.proofs[0].templates().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!([shown("OK"), shown(r#"{"state": "ok", "took": 17}"#), shown("1")], [["OK"], ["ok"], ["1"]]);
}

#[test]
fn a_key_in_a_field_s_name_is_traced() {
    let row = |name: &str, login: &str| {
        format!(r#"<tr><td><input type="checkbox" name="drop[{login}]"></td><td>{name}</td></tr>"#)
    };
    let list =
        format!(r#"<form method="post"><table>{}{}</table></form>"#, row("Ada King", "aking"), row("Bo Lund", "blund"));
    let tick = event("check", "true", "toggle", json!({"row": "tr", "has": "Bo Lund", "role": "checkbox"}), 1);
    let exchanges = [page("", &list), page("drop%5Bblund%5D=on", "<p>Dropped.</p>")];
    let program = compiled(json!({"name": ["Bo Lund"]}), &[tick, click("Drop", 1)], &exchanges, None).program;
    assert!(program.writes["write"].fields.as_ref().unwrap().contains_key("drop[{by_name.key}]"), "{program}");
}

#[test]
fn a_sign_in_may_post_nothing_and_a_question_s_row_has_all_its_arguments() {
    let password = event("fill", "s3cret", "password", json!({"css": "input"}), 0);
    let events = [fill("User", "ada", 0), password, click("Sign in", 0), fill("Filter", "mail", 1), click("Go", 1)];
    let rows = json!([{"site": "north", "name": "mail", "size": 71}, {"site": "south", "name": "mail.old", "size": 5}]);
    let exchanges = [data("/me", json!({})), data("/boxes?name=mail", rows)];
    let Compiled { program, sign_in } =
        compiled(json!({"site": ["north"], "box": ["mail"]}), &events, &exchanges, Some("71"));
    assert_eq!(sign_in.unwrap().steps.len(), 3);
    let find = program.reads.values().find(|read| read.find).unwrap();
    assert!(find.filter.contains_key("site") && find.filter.contains_key("name"), "{program}");
}

fn recorded(recording: Value) -> trodden_tool::Program {
    let mut whole =
        json!({"tool": "work", "app": "desk", "address": format!("{APP}/"), "ended": 1_800_000_000_000_i64});
    whole.as_object_mut().unwrap().extend(recording.as_object().unwrap().clone());
    compile(&serde_json::from_value(whole).unwrap()).program
}

fn posted(path: &str, body: Value, reply: Value) -> Value {
    json!({"method": "POST", "url": format!("{APP}{path}"), "body": body.to_string(), "reply": {"status": 200, "body": reply.to_string()}})
}

#[test]
fn a_form_that_only_remembers_a_choice_proves_no_new_record() {
    let form =
        |team: &str| page("", &format!("<form method=post><input name=login><input name=team value={team}></form>"));
    let program = recorded(json!({
        "arguments": {"login": ["ada"], "team": ["Sales"]},
        "events": [fill("Login", "ada", 1), fill("Team", "Sales", 1), click("Add", 1)],
        "exchanges": [form("Legal"), page("login=ada&team=Sales", "<p>Done</p>")],
        "afterwards": [form("Sales"), form("Sales")],
        "notices": [[3, "ada was added"]],
    }));
    assert_eq!(
        (&program.proofs[0].read, program.proofs[0].message.as_ref().unwrap().to_string()),
        (&None, "{login} was added".to_owned())
    );
}

#[test]
fn a_tooltip_proves_nothing() {
    let form = "<form method=post><input name=login><button title='Add them'>Add</button></form>";
    let program = recorded(json!({
        "arguments": {"login": ["ada"]},
        "events": [fill("Login", "ada", 1), click("Add", 1)],
        "exchanges": [page("", form), page("login=ada", form)],
        "notices": [[2, "Add them"]],
    }));
    assert!(program.problems[0].starts_with("nothing shows that the write worked"));
}

#[test]
fn two_values_with_the_same_letters_go_into_their_own_fields() {
    let events = [fill("Login", "ada.moss", 0), fill("Shown as", "Ada Moss", 0), click("Add", 0)];
    let write = posted("/add", json!({"login": "ada.moss", "shown": "Ada Moss"}), json!("OK"));
    let program = compiled(json!({"user": ["ada.moss"], "person": ["Ada Moss"]}), &events, &[write], None).program;
    assert_eq!(program.steps.iter().map(|step| step.value.to_string()).collect::<Vec<_>>(), ["{user}", "{person}", ""]);
}

#[test]
fn a_call_of_json_rpc_is_known_by_its_method_whatever_its_number() {
    let call = |id: u8, method: &str, value: &str, result: Value| {
        posted("/rpc", json!({"id": id, "method": method, "params": [value]}), json!({"result": result}))
    };
    let program = recorded(json!({
        "arguments": {"login": ["ada"]},
        "events": [fill("Login", "ada", 2), click("Add", 2)],
        "exchanges": [call(1, "list", "a", json!([7])), call(2, "list", "b", json!([8])), call(3, "add", "ada", json!(true))],
    }));
    let fields = |own: &trodden_tool::program::Expected| json!(own.fields);
    assert_eq!(program.passes.iter().map(fields).collect::<Vec<_>>(), [json!({"method": "list", "*": "{@derived}"})]);
    assert_eq!(fields(&program.writes[0]), json!({"params": "{login}", "id": "{@token}", "method": "add"}));
}

#[test]
fn a_box_without_a_value_has_its_record_s_key_in_its_name() {
    let row = |key: u8, name: &str| format!("<tr><td>{name}<td><input type=checkbox name=pick_{key}>");
    let list = |rows: &str| page("", &format!("<form method=post><table><tr><th>Name<th>Pick{rows}</table></form>"));
    let (both, one) = (list(&(row(15, "Pump") + &row(16, "Valve"))), list(&row(16, "Valve")));
    let tick = event("check", "true", "toggle", json!({"row": "tr", "has": "Pump", "role": "checkbox"}), 1);
    let program = recorded(json!({
        "arguments": {"name": ["Pump"]},
        "events": [tick, click("Remove", 1)],
        "exchanges": [both, page("pick_15=on", "<p>Done</p>")],
        "afterwards": [one, one],
    }));
    assert!(program.writes[0].fields.as_ref().unwrap().contains_key("pick_{by_name.key}"), "{program}");
}

#[test]
fn an_answer_from_data_keeps_the_steps_and_its_place_on_the_page() {
    let asked = |screen: &str| {
        let rows = json!([{"name": "Pump", "maker": "Ada"}, {"name": "Valve", "maker": "Bo"}]);
        recorded(json!({"arguments": {"part": ["Pump"]}, "answer": "Ada", "screen": screen,
            "events": [fill("Filter", "Pump", 1), click("Open", 1)], "exchanges": [data("/parts", rows)]}))
    };
    let (named, bare) = (asked("<p><b>Keeper</b> <span class=keeper>Ada</span></p>"), asked("<p>Ada</p>"));
    assert_eq!((named.steps.len(), named.result.shown.is_some()), (2, true), "{named}");
    assert_eq!((bare.steps.len(), bare.result.shown), (0, None));
}

#[test]
fn a_record_is_known_where_only_the_bodies_of_requests_have_its_key() {
    let ask = |query: &str, variables: Value, data: Value| {
        posted("/graphql", json!({"query": query, "variables": variables}), json!({"data": data}))
    };
    let parts = json!([{"id": "k15", "name": "Pump"}, {"id": "k16", "name": "Valve"}]);
    let list = ask("query { parts }", json!({}), json!({"parts": parts}));
    let part =
        |maker| ask("query { part }", json!({"id": "k15"}), json!({"id": "k15", "name": "Pump", "maker": maker}));
    let save = ask("mutation { save }", json!({"id": "k15", "maker": "Bo Lind"}), json!({"id": "k15"}));
    let program = recorded(json!({
        "arguments": {"name": ["Pump"], "maker": ["Bo Lind"]},
        "events": [click("Pump", 1), fill("Maker", "Bo Lind", 2), click("Save", 2)],
        "exchanges": [list, part("Ada Moss"), save],
        "afterwards": [list, part("Bo Lind"), list, part("Bo Lind")],
    }));
    assert!(program.names_record("name") && !program.names_record("maker"), "{program}");
    assert!(program.is_about_record(program.proofs[0].read.as_ref().unwrap()), "{program}");
}

#[test]
fn typing_waits_for_the_request_that_has_its_text_and_not_for_the_same_list_without_it() {
    let list = |query: &str| data(&format!("/people?size=9{query}"), json!([{"id": 4, "name": "Ann Lee"}]));
    let exchanges = [page("", "<h1>People</h1>"), list(""), list("&q=Ann+Lee"), page("who=4", "<p>Greeted</p>")];
    let events = [fill("Search", "Ann Lee", 2), click("Greet", 3)];
    let program = compiled(json!({"name": ["Ann Lee"]}), &events, &exchanges, None).program;
    let awaited = program.steps[0].awaits[0].clone();
    let scope = Scope::new(program.into(), APP, Default::default());
    let fits = |query: &str| scope.is_awaited(&awaited, &Request::get(&format!("{APP}/people?size=9{query}")));
    assert_eq!((awaited.to_string().as_str(), ["&q=Bo", "&q=", ""].map(fits)), ("GET /people?q", [true, false, false]));
}
