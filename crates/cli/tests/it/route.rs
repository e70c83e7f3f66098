//! A stock list whose writes earn the request route, and the scripts for which they must not.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Trodden;
use crate::live::Site;
use crate::programs::pick;

const TOOL: &str = r##"tool = "count"
app = "stock"
record = "part"
parameters = { part = { type = "text" }, count = { type = "number" } }

[reads.part]
request = "GET /"
rows = "table tr"
where = { Name = "{part}" }
find = true
values = { key = { at = "a", attribute = "href", after = "/p/" } }

[reads.before]
request = "GET /p/{part.key}"
form = ["count"]

[[steps]]
do = "goto"
value = "/p/{part.key}"

[[steps]]
do = "fill"
on = [{ css = "#count" }]
value = "{count}"

[[steps]]
do = "click"
on = [{ css = "button" }]
sends = ["write"]

[writes.write]
request = "POST /p/{part.key}"
status = 303
kept = "before"
fields = { count = "{count}", "*" = "{@kept}" }

[[proofs]]
read = "before"
shows = { count = "{count}" }
"##;
/// The part that is unlike the others is the fifth.
const ROWS: &str = "part,count\nPart 101,10\nPart 102,40\nPart 103,20\nPart 104,30\nPart 105,35\nPart 106,15\n";
const ADD_FIELD: &str = "document.forms[0].insertAdjacentHTML('beforeend', '<input type=hidden name=pinned value=1>')";

fn page(url: &str, posts: &[String], more: &dyn Fn(bool) -> String) -> String {
    let (url, row) = (url.trim_end_matches("?pass=x7"), |key| format!("<tr><td><a href=/p/{key}>Part {key}</a><td>x"));
    if let Some(key) = url.strip_prefix("/flags/") {
        return json!({"pinned": key == "105"}).to_string();
    } else if !url.starts_with("/p/") {
        return format!("<table><tr><th>Name<th>Note{}</table>", (101..107).map(row).collect::<String>());
    }
    let last = posts.iter().rfind(|post| post.starts_with(url) && !post.contains("count=13&"));
    let count = last.and_then(|post| post.split(['&', ' ']).find_map(|own| own.strip_prefix("count=")));
    format!(
        "<form method=post><input id=count name=count value={}><textarea name=note>Größe &amp;\nFarbe</textarea>\
         <input type=checkbox name=sold checked><button>Save</button></form>{}",
        count.unwrap_or("77"),
        more(url == "/p/105"),
    )
}

fn stock(more: impl Fn(bool) -> String + Send + 'static) -> (Trodden, Site) {
    let trodden = Trodden::new();
    trodden.text(&["learn", &trodden.file("count.toml", TOOL)]);
    let site = Site::serve(move |url, posts, is_post| match is_post {
        true if posts[posts.len() - 1].contains("count=13&") => page(url, posts, &more) + "<p>Thirteen is unlucky</p>",
        true => ">/".to_owned(),
        false => page(url, posts, &more),
    });
    (trodden, site)
}

fn call(trodden: &Trodden, site: &Site, more: &[&str]) -> Value {
    trodden.signed_in(&[&["call", "count", "--app", "stock", "--url", &site.url, "--timeout", "6"], more].concat()).1
}

/// A call's route, or else the kind of its stop.
fn way_of(result: &Value) -> String {
    result["stop"]["kind"].as_str().or(result["route"].as_str()).unwrap().to_owned()
}

fn ways(trodden: &Trodden, site: &Site, rows: &str) -> String {
    let results = call(trodden, site, &["--rows", &trodden.file("rows.csv", rows)]);
    results.as_array().unwrap().iter().map(way_of).collect::<Vec<_>>().join(" ")
}

#[test]
fn after_three_records_a_write_goes_by_request_just_as_the_page_sends_it() {
    let (trodden, site) = stock(|_| String::new());
    assert_eq!(ways(&trodden, &site, ROWS), "page page page request request request");
    let posts = site.posts();
    assert_eq!((posts.len(), posts[3].replace("104", "101").replace("=30", "=10")), (6, posts[0].clone()));
    assert_eq!(trodden.json(&["tools", "count"])["route"], "request");

    let by_page = call(&trodden, &site, &["--set=part=Part 101", "--set=count=11", "--route=page"]);
    assert_eq!(pick(&by_page, &["/status", "/route"]), json!(["done", "page"]));
    let refused = call(&trodden, &site, &["--set=part=Part 101", "--set=count=13"]);
    assert_eq!(pick(&refused, &["/stop/kind", "/route"]), json!(["rejected", "request"]), "{refused}");
    assert!(refused["reason"].as_str().unwrap().contains("Thirteen is unlucky"), "{refused}");
}

#[test]
fn a_field_that_a_script_sends_for_some_records_never_goes_by_request() {
    let in_page: fn(bool) -> String =
        |is_pinned| format!("<script>const pinned = {is_pinned}; if (pinned) {ADD_FIELD}</script>");
    let asked: fn(bool) -> String = |_| {
        let flags = "fetch(location.pathname.replace('/p/', '/flags/')).then((reply) => reply.json())";
        format!("<script>{flags}.then((flags) => flags.pinned && {ADD_FIELD})</script>")
    };
    for more in [in_page, asked] {
        let (trodden, site) = stock(more);
        assert_eq!(ways(&trodden, &site, ROWS), "page page page request held page");
        assert!(site.posts().iter().all(|post| !post.starts_with("/p/105")));
        assert_eq!(trodden.json(&["tools", "count"])["route_reason"], "the gate has held a write of its page");
    }
}

#[test]
fn a_write_that_keeps_no_field_is_judged_by_its_record_too() {
    let drop_others = "document.querySelectorAll('[name=note], [name=sold]').forEach((own) => own.disabled = true)";
    let (trodden, site) =
        stock(move |is_pinned| format!("<script>{drop_others}; if ({is_pinned}) {ADD_FIELD}</script>"));
    let tool = TOOL.replace("kept = \"before\"", "").replace(r#", "*" = "{@kept}""#, "");
    trodden.text(&["learn", &trodden.file("count.toml", &tool)]);
    assert_eq!(ways(&trodden, &site, ROWS), "page page page request held page");
}

#[test]
fn a_new_browser_goes_by_the_page_until_that_has_sent_the_token_of_a_read() {
    let (trodden, site) = stock(|_| "<script>fetch('/flags/all?pass=x7')</script>".to_owned());
    let tool = TOOL.replace("GET /p/{part.key}", "GET /p/{part.key}?pass={@token.pass}");
    trodden.text(&["learn", &trodden.file("count.toml", &tool)]);
    assert_eq!(ways(&trodden, &site, ROWS), "page page page request request request");
    assert_eq!(ways(&trodden, &site, "part,count\nPart 101,11\nPart 102,12\n"), "page request");
}

#[test]
fn a_value_that_a_script_refuses_never_goes_by_request() {
    let (trodden, site) = stock(|_| "<script>document.forms[0].onsubmit = () => count.value <= 50</script>".to_owned());
    assert_eq!(ways(&trodden, &site, &ROWS.replace(",35", ",60")), "page page page request not_sent page");
    assert_eq!(site.posts().len(), 5);
}

#[test]
fn a_person_may_choose_the_request_route_once_they_have_seen_the_request() {
    let (trodden, site) = stock(|_| "<style>form { display: none }</style>".to_owned());
    let values = ["--set=part=Part 102", "--set=count=5", "--route=request"];
    let unseen = call(&trodden, &site, &values);
    assert_eq!((unseen["stop"]["kind"].as_str(), site.posts().len()), (Some("not_ready"), 0), "{unseen}");
    let seen =
        trodden.signed_in(&[&["rehearse", "count", "--app", "stock", "--url", &site.url], &values[..]].concat()).1;
    assert_eq!((&seen["request"]["fields"]["count"], site.posts().len()), (&json!("5"), 0), "{seen}");
    assert_eq!(pick(&call(&trodden, &site, &values), &["/status", "/route"]), json!(["done", "request"]));
    assert_eq!(site.posts(), ["/p/102 count=5&note=Gr%C3%B6%C3%9Fe+%26%0D%0AFarbe&sold=on"]);
}

#[test]
fn an_app_that_asks_for_pauses_gets_them_and_each_row_once() {
    let (trodden, state) = (Trodden::new(), Mutex::new((0, Instant::now(), Vec::<String>::new())));
    trodden.text(&["learn", &trodden.file("count.toml", TOOL)]);
    let site = Site::serve(move |url, posts, is_post| {
        let (count, until, taken) = &mut *state.lock().unwrap();
        *count += usize::from(url != "/favicon.ico");
        // It puts off every eleventh request, and the first try of one write.
        let is_first_try =
            is_post && posts.iter().filter(|post| post.starts_with("/p/105")).count() == 1 && url == "/p/105";
        if *count % 11 == 0 || is_first_try {
            *until = Instant::now() + Duration::from_millis(900);
        }
        if Instant::now() < *until {
            return "429".to_owned();
        } else if !is_post {
            return page(url, taken, &|_| String::new());
        }
        assert!(taken.iter().all(|post| !post.starts_with(url)), "{url} is written twice");
        taken.extend(posts.last().cloned());
        ">/".to_owned()
    });
    let results = call(&trodden, &site, &["--rows", &trodden.file("rows.csv", ROWS)]);
    assert!(results.as_array().unwrap().iter().all(|row| row["status"] == "done"), "{results}");
}

const QUESTION: &str = r##"tool = "keeper"
app = "stock"
parameters = { part = { type = "text", example = ["Pump"] } }
reads.part = { request = "GET /parts", rows = "$[*]", where = { name = "{part}" }, find = true }
reads.page = { request = "screen", values = { keeper = { at = "#keeper" } } }
steps = [{ do = "goto", value = "/p/{part.name}" }]
result = { answer = ["{part.maker}"], shown = "{page.keeper}" }
"##;

#[test]
fn an_answer_goes_by_request_once_the_page_has_shown_the_same_for_a_second_record() {
    for (keeper, expected) in [("Bo", "page page request"), ("Cy", "page read page")] {
        let trodden = Trodden::new();
        trodden.text(&["learn", &trodden.file("keeper.toml", QUESTION)]);
        let site = Site::serve(move |url, _, _| match url {
            "/parts" => json!([{"name": "Pump", "maker": "Ada"}, {"name": "Valve", "maker": "Bo"}]).to_string(),
            _ => format!("<p id=keeper>{}</p>", if url == "/p/Valve" { keeper } else { "Ada" }),
        });
        let way = |part: &str| {
            let asked = ["call", "keeper", "--app", "stock", "--url", &site.url, "--timeout", "6", "--set", part];
            way_of(&trodden.signed_in(&asked).1)
        };
        assert_eq!(["part=Pump", "part=Valve", "part=Pump"].map(way).join(" "), expected);
    }
}

#[test]
fn a_single_page_app_stays_loaded_and_what_it_keeps_of_a_call_never_leaves() {
    // It loads the form of its address, and the third time it adds a field that it has kept.
    let app = format!(
        "<body><script>fetch('/loaded'); let count = 0; onpopstate = async () => {{
           document.body.innerHTML = await (await fetch(location.href)).text();
           if (!document.forms[0]) return;
           if (++count == 3) {ADD_FIELD};
           document.forms[0].onsubmit = (event) => (fetch(location.href, {{method: 'POST', body: new URLSearchParams(new FormData(event.target))}}), false);
         }}</script>"
    );
    let (trodden, loads) = (Trodden::new(), Arc::new(AtomicUsize::new(0)));
    let tool = TOOL.replace("\"goto\"", "\"route\"").replace("record =", "start = \"/\"\nrecord =");
    trodden.text(&["learn", &trodden.file("count.toml", &tool)]);
    let counted = Arc::clone(&loads);
    let site = Site::serve(move |url, posts, is_post| {
        counted.fetch_add(usize::from(url == "/loaded"), Ordering::Relaxed);
        match url {
            _ if is_post => ">/".to_owned(),
            "/" => app.clone() + &page(url, posts, &|_| String::new()),
            _ => page(url, posts, &|_| String::new()),
        }
    });
    let results = call(
        &trodden,
        &site,
        &["--route=page", "--rows", &trodden.file("rows.csv", &ROWS[..ROWS.find("Part 105").unwrap()])],
    );
    assert!(results.as_array().unwrap().iter().all(|row| row["status"] == "done"), "{results}");
    assert_eq!((loads.load(Ordering::Relaxed), site.posts().len()), (2, 4));
    assert!(site.posts().iter().all(|post| !post.contains("pinned")));
}
