//! Finding a record, following a list to its end, and giving a result.

use std::sync::Arc;

use serde_json::json;
use trodden_tool::result::answer;
use trodden_tool::traffic::{Exchange, Reply, Request};
use trodden_tool::{Scope, StopKind};

use crate::{ORIGIN, call, program};

fn find(request: &str, rows: &str, field: &str, key: &str) -> String {
    format!(
        "[parameters.name]\n[reads.row]\nrequest = \"GET {request}\"\nrows = \"{rows}\"\nfind = true\nwhere = {{ {field} = \"{{name}}\" }}
        [result]\nanswer = [\"{{row.{key}}}\"]"
    )
}

fn found(text: &str, name: &str, app: &dyn Fn(&str) -> String) -> Result<String, (StopKind, Vec<String>)> {
    let answered = call(text, json!({"name": name}), app).and_then(|scope| answer(&scope));
    answered.map(|own| own.text.unwrap()).map_err(|stop| (stop.kind, stop.candidates))
}

#[test]
fn a_record_is_the_only_row_with_its_whole_name_on_all_pages_whatever_the_pager_says() {
    let app = |address: &str| {
        let (rows, pager) = match address {
            "/" => ("<tr><td>Pump<td>1<tr><td>Valve<td>2", "<a href='?seite=2'>Weiter</a>"),
            _ => ("<tr><td>Pump 2<td>3<tr><td>Valve<td>4", "<a href='?seite=1'>Zurück</a>"),
        };
        format!("<table><tr><th>Name<th>No{rows}</table>{pager}")
    };
    let text = find("/", "tr", "Name", "No");
    assert_eq!(["Pump", "pump 2"].map(|name| found(&text, name, &app).unwrap()), ["1", "3"]);
    assert_eq!(
        found(&text, "Valve", &app),
        Err((StopKind::Namesakes, vec!["Valve (2)".to_owned(), "Valve (4)".to_owned()]))
    );
    let (kind, candidates) = found(&text, "Pum", &app).unwrap_err();
    assert_eq!((kind, &candidates[..2]), (StopKind::NoRecord, &["Pump".to_owned(), "Pump 2".to_owned()][..]));
}

#[test]
fn a_row_that_reads_like_one_of_an_earlier_page_counts_unless_the_page_only_sorts_the_list() {
    let table =
        |names: &[&str], link: &str| format!("<table><tr><th>Name<tr><td>{}</table>{link}", names.join("<tr><td>"));
    let text =
        "[reads.all]\nrequest = \"GET /\"\nrows = \"tr:has(td)\"\n[result]\nrows = \"all\"\nanswer = [\"{all.Name}\"]";
    let listed = |app: &dyn Fn(&str) -> String| answer(&call(text, json!({}), app).unwrap()).unwrap().text.unwrap();
    let paged = |address: &str| match address {
        "/" => table(&["Pump", "Valve"], "<a href='?p=2'>2</a>"),
        _ => table(&["Hose", "Pump", "Tap"], ""),
    };
    let sorted = |address: &str| {
        table(if address == "/" { &["Valve", "Pump"] } else { &["Pump", "Valve"] }, "<a href='?o=2'>Name</a>")
    };
    assert_eq!([listed(&paged), listed(&sorted)], [r#"["Pump","Valve","Hose","Pump","Tap"]"#, r#"["Valve","Pump"]"#]);
}

#[test]
fn a_record_is_found_by_its_number_where_the_tool_asks_for_its_name_and_the_other_way_round() {
    let rows = json!([{"id": 7, "no": 1, "name": "Pump", "bay": "A"}, {"id": 8, "no": 7, "name": "Valve", "bay": "A"}]);
    let app = |address: &str| if address == "/?q=" { rows.to_string() } else { "[]".to_owned() };
    let by_name = find("/?q={name}", "$[*]", "name", "id");
    assert_eq!(["8", "#8"].map(|number| found(&by_name, number, &app).unwrap()), ["8", "8"]);
    // 7 is the key of one record and the number of another, 1 is no key, and A tells no rows apart.
    for unclear in ["7", "1", "A", "9"] {
        assert_eq!(found(&by_name, unclear, &app).unwrap_err().0, StopKind::NoRecord, "{unclear}");
    }
    let app = |_: &str| json!([{"id": 7, "no": 7, "name": "Pump"}, {"id": 8, "no": 8, "name": "Valve"}]).to_string();
    assert_eq!(found(&find("/", "$[*]", "no", "id"), "Valve", &app).unwrap(), "8");
}

#[test]
fn a_pager_that_is_no_link_is_followed_by_its_address_or_else_stops_the_call() {
    let outcome = |pager: &str| {
        let app = |address: &str| match address {
            "/" => format!("<table><tr><th>Name<th>No<tr><td>Pump<td>1<tr><td>Hose<td>2</table>{pager}"),
            _ => "<table><tr><th>Name<th>No<tr><td>Pump<td>3</table>".to_owned(),
        };
        found(&find("/", "tr", "Name", "No"), "Pump", &app).map_err(|(kind, _)| kind)
    };
    for pager in ["<button onclick=\"go('?s=2')\">Dalej</button>", "<form><button name=s value=2>Dalej</button></form>"]
    {
        assert_eq!(outcome(pager), Err(StopKind::Namesakes), "{pager}");
    }
    for pager in [
        "<nav>Strona 1 z 2 <button>Dalej</button></nav>",
        "<p><b>1</b> <a href=#>2</a></p>",
        "<p>1–2 / 3 <button disabled>‹</button> <button>›</button></p>",
        "<nav><button disabled>Wstecz</button> <button>Dalej</button></nav>",
        "<form method=post><input type=hidden name=t value=x><input type=hidden name=od value=2><button>Dalej</button></form>",
        "<form method=post><input name=q><button name=s value=2>Dalej</button></form>",
    ] {
        assert_eq!(outcome(pager), Err(StopKind::PartialList), "{pager}");
    }
    for other in [
        "<nav>Strona 1 z 1 <button>Menu</button></nav>",
        "<p>Od 1 maja 2027 <button>Zmień</button></p>",
        "<form method=post action=/wyjdz><input type=hidden name=kto value=2><button>Wyjdź</button></form>",
        "<form method=post><input type=hidden name=typ value=2><input name=nazwa><button>Dodaj</button></form>",
    ] {
        assert_eq!(outcome(other), Ok("1".to_owned()), "{other}");
    }
}

#[test]
fn a_list_does_not_end_at_a_page_that_is_withheld() {
    let outcome = |status: u16, location: Option<&str>| {
        let program = Arc::new(program(&find("/", "tr", "Name", "No")));
        let arguments = program.check_arguments(json!({"name": "Pump"}).as_object().unwrap()).unwrap();
        let mut fetch = |request: &Request| {
            let body = "<table><tr><th>Name<th>No<tr><td>Pump<td>1</table><a rel=next href='?p=2'>›</a>".to_owned();
            let reply = match request.url.ends_with("?p=2") {
                true => Reply { status, location: location.map(|path| format!("{ORIGIN}{path}")), body: String::new() },
                false => Reply { status: 200, location: None, body },
            };
            Ok(Exchange { request: request.clone(), reply: Some(reply) })
        };
        Scope::new(program, ORIGIN, arguments).read("row", &mut fetch).map_err(|stop| stop.kind)
    };
    assert_eq!([outcome(404, None), outcome(200, None)], [Ok(()), Ok(())]);
    assert_eq!(outcome(401, None), Err(StopKind::SignIn));
    assert_eq!([outcome(403, None), outcome(200, Some("/enter"))], [Err(StopKind::Read), Err(StopKind::Read)]);
}

#[test]
fn a_list_of_data_is_followed_by_its_own_counter_and_stops_if_it_has_none() {
    let app = |address: &str| {
        let page: usize = address.split_once("p=").map_or(0, |(_, page)| page.parse().unwrap());
        json!((0..5).skip(2 * page).take(2).map(|id| json!({"id": id, "name": format!("n{id}")})).collect::<Vec<_>>())
            .to_string()
    };
    assert_eq!(found(&find("/?size=2&p=0", "$[*]", "name", "id"), "n4", &app), Ok("4".to_owned()));
    assert_eq!(found(&find("/?size=2", "$[*]", "name", "id"), "n0", &app), Err((StopKind::PartialList, Vec::new())));
}

#[test]
fn an_argument_stays_text_in_an_address() {
    let app = |address: &str| json!([{"name": "a&b=/c#", "id": address}]).to_string();
    assert_eq!(
        found(&find("/{name}?q={name}", "$[*]", "name", "id"), "a&b=/c#", &app).unwrap(),
        "/a%26b%3D%2Fc%23?q=a%26b%3D%2Fc%23"
    );
    assert_eq!(found(&find("/x/{name}/y", "$[*]", "name", "id"), "..", &app).unwrap_err().0, StopKind::Argument);
}

#[test]
fn each_row_can_be_opened_and_read_and_no_rows_are_an_empty_list() {
    let text = r#"
        [parameters.town]
        [reads.list]
        request = "GET /people?town={town}"
        rows = "$[*]"
        [reads.person]
        request = "GET /people/{list.id}"
        each = "list"
        values = { phone = { at = "dd" } }
        [result]
        rows = "list"
        columns = { name = "{list.name}", phone = "{person.phone}" }"#;
    let app = |address: &str| match address.rsplit_once('/').unwrap().1 {
        "people?town=Ayr" => json!([{"id": 4, "name": "Ann"}, {"id": 5, "name": "Bo"}]).to_string(),
        "people?town=Ely" => "[]".to_owned(),
        id => format!("<dl><dt>Phone<dd>555-{id}</dl>"),
    };
    let rows = |town: &str| json!(answer(&call(text, json!({"town": town}), &app).unwrap()).unwrap().rows);
    assert_eq!(rows("Ayr"), json!([{"name": "Ann", "phone": "555-4"}, {"name": "Bo", "phone": "555-5"}]));
    assert_eq!(rows("Ely"), json!([]));
}

#[test]
fn a_cell_names_its_record_by_its_link_whatever_badge_it_has() {
    let rows = "<tr><td><a href=/1>Pump</a> (hidden)<td>1<tr><td><a href=/2>Valve</a><td>2<tr><td><a href=/3>Valve</a> (hidden)<td>3<tr><td>Copy of <a href=/1>Pump</a><td>4";
    let (text, app) = (find("/", "tr", "Name", "No"), |_: &str| format!("<table><tr><th>Name<th>No{rows}</table>"));
    assert_eq!(
        (found(&text, "Pump", &app).unwrap().as_str(), found(&text, "Valve", &app).unwrap_err().0),
        ("1", StopKind::Namesakes)
    );
}

#[test]
fn a_table_is_read_from_a_reply_in_json_and_a_list_of_page_numbers_makes_it_partial() {
    let outcome = |pager: &str| {
        let markup = format!("<table><tr><th>Name<th>No<tr><td>Pump<td>1</table>{pager}");
        found(&find("/", "tr", "Name", "No"), "Pump", &|_| json!({"content": markup}).to_string())
            .map_err(|(kind, _)| kind)
    };
    let numbers = "<select name=from><option value=0>1<option value=25>2</select>";
    assert_eq!(outcome(&format!("<form method=post>{numbers}<input name=note></form>")), Ok("1".to_owned()));
    assert_eq!(outcome(&format!("<form method=post>{numbers}</form>")), Err(StopKind::PartialList));
}
