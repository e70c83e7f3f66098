//! The gate and the proof for steps that no program has, each as a table.

use serde_json::{Value, json};
use trodden_tool::gate::Ruling;
use trodden_tool::traffic::{Exchange, Reply, Request};
use trodden_tool::untaught::{Answer, Asked, Entry, Permit, Shown, Step, Traffic, read_back, rule};

const APP: &str = "http://depot.test";

fn got(path: &str, body: &str) -> Exchange {
    let reply = Reply { status: 200, location: None, body: body.to_owned() };
    Exchange { request: Request::get(&format!("{APP}{path}")), reply: Some(reply) }
}

fn sent(method: &str, path: &str, body: &str) -> Request {
    let is_form = !body.starts_with('{');
    let media = if is_form { "application/x-www-form-urlencoded" } else { "application/json" };
    let headers = vec![("content-type".to_owned(), media.to_owned())];
    Request {
        method: method.to_owned(),
        headers,
        body: body.to_owned(),
        navigates: is_form,
        ..Request::get(&format!("{APP}{path}"))
    }
}

fn answered(request: Request, status: u16, body: &str) -> Exchange {
    Exchange { request, reply: Some(Reply { status, location: None, body: body.to_owned() }) }
}

fn list(rows: &[(u32, &str)]) -> String {
    let row = |(id, name): &(u32, &str)| {
        format!("<tr><td><input type=checkbox name=pick value={id}><td><a href=/hylly/{id}>{name}</a>")
    };
    format!("<table>{}</table>", rows.iter().map(row).collect::<String>())
}

fn form(place: &str, phone: &str, notes: &str) -> String {
    format!(
        "<form><input type=hidden name=token value=t1><input name=nimi value=Naulat><input name=paikka value='{place}'>\
         <input name=puhelin value='{phone}'><input type=checkbox name=auki checked><textarea name=viesti></textarea></form><p>{notes}</p>"
    )
}

fn boxes(is_open: bool, place: &str) -> Value {
    json!({"data": [{"id": 7, "nimi": "Ruuvit", "auki": true, "paikka": "Aula"}, {"id": 8, "nimi": "Naulat", "auki": is_open, "paikka": place}]})
}

fn asked(entries: &[(&str, &str)]) -> Asked {
    let entry = |(control, text): &(&str, &str)| Entry {
        control: (*control).to_owned(),
        text: (*text).to_owned(),
        is_in_field: !text.is_empty(),
    };
    Asked {
        records: vec!["Naulat".to_owned()],
        unshown: Vec::new(),
        entries: entries.iter().map(entry).collect(),
        button: "Sulje".to_owned(),
    }
}

/// The fields for which a request is held.
fn held(asked: Asked, served: &[Exchange], request: &Request) -> String {
    let step = Step { permit: Permit::Write(asked), page: APP.to_owned(), ..Step::default() };
    match rule(&step, request, true, &served.iter().collect::<Vec<_>>()) {
        Ruling::Hold(mismatches) => mismatches.iter().map(|own| own.field.as_str()).collect::<Vec<_>>().join(" "),
        Ruling::Write(_) => String::new(),
        Ruling::Read => "a read".to_owned(),
    }
}

#[test]
fn a_form_leaves_only_for_the_named_record_with_what_was_typed_and_nothing_else_changed() {
    let served = [got("/hyllyt", &list(&[(7, "Ruuvit"), (8, "Naulat")])), got("/hylly/8", &form("Kellari", "555", ""))];
    for (path, body, wrong) in [
        ("/hylly/8", "token=t2&nimi=Naulat&paikka=Ullakko&puhelin=555&auki=on&viesti=", ""),
        ("/hylly/7", "token=t1&nimi=Naulat&paikka=Ullakko&puhelin=555&auki=on&viesti=", "the address"),
        ("/hylly/8", "token=t1&nimi=Naulat&paikka=Kellari&puhelin=555&auki=on&viesti=", "paikka"),
        ("/hylly/8", "token=t1&nimi=Naulat&paikka=Ullakko&puhelin=&auki=on&viesti=", "puhelin"),
        ("/hylly/8", "token=t1&nimi=Naulat&paikka=Ullakko&puhelin=555&viesti=", "auki"),
        ("/poista", "vahvista=1", "what was typed"),
    ] {
        assert_eq!(held(asked(&[("paikka", "Ullakko")]), &served, &sent("POST", path, body)), wrong, "{path} {body}");
    }
    for (body, wrong) in [("pick=8", ""), ("pick=7", "pick"), ("pick=8&pick=7", "pick")] {
        assert_eq!(held(asked(&[("pick", "")]), &served[..1], &sent("POST", "/hyllyt", body)), wrong, "{body}");
    }
}

#[test]
fn a_button_alone_may_change_one_member_of_its_record_s_object() {
    let served = [got("/api/hyllyt", &boxes(true, "Kellari").to_string())];
    for (path, body, wrong) in [
        ("/api/hyllyt/8", json!({"id": 8, "nimi": "Naulat", "auki": false, "paikka": "Kellari"}), ""),
        ("/api/hyllyt/8", json!({"hylly": {"auki": false, "paikka": null}}), "auki paikka"),
        ("/api/hyllyt/7", json!({"auki": false}), "the address"),
    ] {
        assert_eq!(held(asked(&[]), &served, &sent("PUT", path, &body.to_string())), wrong, "{path} {body}");
    }
}

#[test]
fn a_step_that_may_not_write_sends_only_reads_and_what_its_page_sends_by_itself() {
    let step =
        |permit: Permit| Step { permit, page: APP.to_owned(), values: vec!["Naulat".to_owned()], sent: Vec::new() };
    let outside = |body: &str| Request { url: "http://stats.example/hit".to_owned(), ..sent("POST", "", body) };
    for (permit, request, is_prompted, leaves) in [
        (Permit::Nothing, Request::get(APP), true, true),
        (Permit::Nothing, sent("POST", "/haku", "{}"), true, false),
        (Permit::Nothing, sent("POST", "/haku", "{}"), false, true),
        (Permit::Nothing, sent("DELETE", "/hylly/8", "{}"), false, false),
        (Permit::Nothing, outside(r#"{"n": 1}"#), true, true),
        (Permit::Nothing, outside(r#"{"n": "Naulat"}"#), true, false),
        (Permit::Search, sent("POST", "/haku", "q=Naulat"), true, true),
        (Permit::Search, sent("PUT", "/haku", "{}"), true, false),
    ] {
        assert_eq!(rule(&step(permit), &request, is_prompted, &[]) == Ruling::Read, leaves, "{request:?}");
    }
}

/// What is made of an address that answered one thing before a write, and another after it.
fn shown(asked: &Asked, write: Request, (before, after): (Exchange, Exchange)) -> &'static str {
    let write = answered(write, 200, "");
    let traffic = Traffic { before: vec![&before], writes: vec![&write], since: Vec::new() };
    match read_back(asked, &traffic, &mut |_| Ok(after.clone())).unwrap() {
        Shown::Stored(_) => "stored",
        denied if denied.denies() => "denied",
        _ => "nothing",
    }
}

#[test]
fn a_form_s_write_is_proven_or_denied_by_the_form_read_again() {
    let both = [("paikka", "Ullakko"), ("puhelin", "12")];
    let comment = [("viesti", "Tilaa lisää")];
    for (entries, (place, phone, note), now, expected) in [
        (&both[..], ("Ullakko", "12", ""), form("Ullakko", "12", ""), "stored"),
        (&both, ("Ullakko", "12", ""), form("Kellari", "555", "Tallennettu"), "denied"),
        (&both, ("Ullakko", "12", ""), form("Ullakko", "555", ""), "denied"),
        (&both, ("Ullakko", "12", ""), form("Ulla", "12", ""), "denied"),
        (&comment, ("Kellari", "555", "Tilaa+lisää"), form("Kellari", "555", "Tilaa <b>lisää</b>"), "stored"),
        (&comment, ("Kellari", "555", "Tilaa+lisää"), form("Kellari", "555", ""), "denied"),
    ] {
        let write =
            sent("POST", "/hylly/8", &format!("nimi=Naulat&paikka={place}&puhelin={phone}&auki=on&viesti={note}"));
        let replies = (got("/hylly/8", &form("Kellari", "555", "")), got("/hylly/8", &now));
        assert_eq!(shown(&asked(entries), write, replies), expected, "{now}");
    }
}

#[test]
fn a_field_that_stays_empty_or_has_another_option_denies_the_write() {
    let form = |keeper: &str, phone: &str| {
        let option = |name: &str| format!("<option{}>{name}</option>", if name == keeper { " selected" } else { "" });
        let options = ["", "Aho", "Oja"].map(option).concat();
        format!(
            "<form><input name=nimi value=Naulat><select name=hoitaja>{options}</select><input name=puhelin value='{phone}'>"
        )
    };
    let mut asked = asked(&[("hoitaja", "Aho"), ("puhelin", "12")]);
    asked.entries[0].is_in_field = false;
    for (keeper, phone, expected) in [
        ("Aho", "12", "stored"),
        ("", "", "denied"),
        ("", "12", "denied"),
        ("Oja", "12", "denied"),
        ("Aho", "", "denied"),
    ] {
        let write = sent("POST", "/hylly/8", "nimi=Naulat&hoitaja=Aho&puhelin=12");
        let replies = (got("/hylly/8", &form("", "")), got("/hylly/8", &form(keeper, phone)));
        assert_eq!(shown(&asked, write, replies), expected, "{keeper} {phone}");
    }
}

#[test]
fn a_row_that_changes_proves_a_picked_command_and_not_another_option() {
    let list = |keeper: &str| {
        let row = format!("<table><tr><th>Nimi<th>Hoitaja<tr><td>Naulat<td>{keeper}</table>");
        format!("<form><select name=teko><option>Vapauta<option>Aho<option>Oja</select>{row}</form>")
    };
    for (picked, now, expected) in [("Vapauta", "vapaa", "stored"), ("Aho", "Oja", "nothing")] {
        let mut asked = asked(&[("teko", picked)]);
        asked.entries[0].is_in_field = false;
        let replies = (got("/", &list("Niemi")), got("/", &list(now)));
        assert_eq!(shown(&asked, sent("POST", "/", &format!("teko={picked}")), replies), expected, "{picked}");
    }
}

#[test]
fn a_step_s_write_leaves_only_once() {
    let write = sent("POST", "/viestit", r#"{"viesti": "Tilaa"}"#);
    let mut step = Step { permit: Permit::Write(asked(&[("viesti", "Tilaa")])), ..Step::default() };
    assert!(matches!(rule(&step, &write, true, &[]), Ruling::Write(_)));
    step.sent.push(write.clone());
    assert!(matches!(rule(&step, &write, true, &[]), Ruling::Hold(_)));
}

#[test]
fn a_write_without_values_is_proven_by_its_record_s_leaving_or_changing_and_never_by_a_sign_in_page() {
    let (rows, data) =
        (got("/hyllyt", &list(&[(7, "Ruuvit"), (8, "Naulat")])), got("/api", &boxes(true, "Kellari").to_string()));
    let reply = Reply { status: 200, location: Some(format!("{APP}/kirjaudu")), body: "<form></form>".to_owned() };
    for (before, after, expected) in [
        (&rows, got("/hyllyt", &list(&[(7, "Ruuvit")])), "stored"),
        (&rows, got("/hyllyt", &list(&[(8, "Naulat")])), "nothing"),
        (&rows, Exchange { reply: Some(reply), ..rows.clone() }, "nothing"),
        (&data, got("/api", &boxes(false, "Kellari").to_string()), "stored"),
        (&data, data.clone(), "nothing"),
    ] {
        assert_eq!(
            shown(&asked(&[]), sent("POST", "/sulje/8", "{}"), (before.clone(), after.clone())),
            expected,
            "{after:?}"
        );
    }
}

#[test]
fn an_item_of_a_list_that_the_app_sorts_in_its_own_way_is_proven_wherever_it_stands() {
    let all = |places: [(&str, &str); 2]| {
        json!({"hyllyt": places.map(|(name, place)| json!({"nimi": name, "paikka": place}))}).to_string()
    };
    let before = all([("Ruuvit", "Aula"), ("Naulat", "Vintti")]);
    let verdict = |after: &str| {
        let write = sent("PUT", "/kaikki", &all([("Naulat", "Kellari"), ("Ruuvit", "Aula")]));
        shown(&asked(&[("paikka", "Kellari")]), write, (got("/kaikki", &before), got("/kaikki", after)))
    };
    assert_eq!(verdict(&all([("Ruuvit", "Aula"), ("Naulat", "Kellari")])), "stored");
    assert_ne!(verdict(&before), "stored");
}

#[test]
fn a_reply_says_that_a_write_is_stored_only_by_its_protocol_or_by_being_the_record() {
    let entries = asked(&[("", "Hiekka")]).entries;
    for (method, status, reply, expected) in [
        ("POST", 201, json!({}), "Stored"),
        ("PUT", 204, json!({}), "Stored"),
        ("POST", 204, json!({}), "Plain"),
        ("POST", 200, json!({"nimi": "Hiekka"}), "Plain"),
        ("POST", 200, json!({"id": 9, "nimi": "Hiekka", "auki": true}), "Stored"),
        ("POST", 200, json!({"ok": false}), "Unclear"),
        ("POST", 200, json!({"errors": [{"message": "on lukittu"}]}), "Unclear"),
        ("POST", 409, json!({}), "Refused"),
        ("POST", 500, json!({}), "Unclear"),
    ] {
        let answer = Answer::of(
            &answered(sent(method, "/hyllyt", r#"{"nimi": "Hiekka"}"#), status, &reply.to_string()),
            &entries,
        );
        assert!(format!("{answer:?}").starts_with(expected), "{method} {status} {reply}: {answer:?}");
    }
}

#[test]
fn a_search_that_repeats_a_name_has_lost_the_record_once_no_row_has_it() {
    let found = |rows: &[(u32, &str)]| {
        got("/haku?q=Naulat", &format!("<form><input name=q value=Naulat></form>{}", list(rows)))
    };
    for (rows, expected) in [(&[][..], "stored"), (&[(8, "Naulat")], "nothing")] {
        assert_eq!(
            shown(&asked(&[]), sent("POST", "/sulje/8", "{}"), (found(&[(8, "Naulat")]), found(rows))),
            expected
        );
    }
}

#[test]
fn a_request_may_show_the_record_that_its_page_does_not() {
    let unshown = |name: &str| Asked { records: vec![name.to_owned()], unshown: vec![name.to_owned()], ..asked(&[]) };
    let shelves = [got("/hyllyt", &list(&[(7, "Ruuvit"), (8, "Naulat")]))];
    assert_eq!(held(unshown("Naulat"), &shelves, &sent("POST", "/hylly/8/laatikko/2", "")), "");
    assert_eq!(held(unshown("Naulat"), &shelves, &sent("POST", "/hylly/9/laatikko/8", "")), "the record");
    assert_eq!(held(unshown("Naulat"), &shelves, &sent("POST", "/haku?q=Naulat", "q=Naulat")), "the record");
    let twins = [got("/hyllyt", &list(&[(7, "Ruuvit"), (8, "Naulat"), (9, "Naulat")]))];
    assert_eq!(held(unshown("Naulat"), &twins, &sent("POST", "/hylly/8/laatikko/2", "")), "the record");

    let people = [got("/vaki", "<input type=checkbox name=who value=ann><input type=checkbox name=who value=joann>")];
    assert_eq!(held(unshown("ann"), &people, &sent("POST", "/vaki/ann/poista", "")), "");
    assert_eq!(held(unshown("ann"), &people, &sent("POST", "/vaki", "who=ann")), "");
    assert_eq!(held(unshown("ann"), &people, &sent("POST", "/vaki", "who=joann&q=ann")), "the record");
    assert_eq!(held(unshown("ann"), &people, &sent("POST", "/vaki", "who=ann&who=joann")), "the record");
}

#[test]
fn a_name_that_was_typed_to_find_the_record_proves_no_write() {
    let history = |lines: usize| got("/hylly/8", &"<p>Naulat</p>".repeat(lines));
    let write = sent("POST", "/hylly/8/sulje", "aihe=Naulat");
    assert_eq!(shown(&asked(&[("q", "Naulat")]), write, (history(1), history(2))), "nothing");
}

#[test]
fn a_list_that_is_sent_whole_is_compared_at_the_named_record() {
    let served = [got("/laatikot", &boxes(true, "Kellari").to_string())];
    let sent_with = |place: &str| {
        let neighbour = json!({"id": 7, "nimi": "Ruuvit", "auki": true, "paikka": "Aula"});
        sent("PUT", "/kaikki", &json!({"data": [neighbour, {"id": 8, "nimi": "Naulat", "paikka": place}]}).to_string())
    };
    assert_eq!(held(asked(&[("paikka", "Ullakko")]), &served, &sent_with("Ullakko")), "");
}
