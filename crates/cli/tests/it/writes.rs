//! A program's gate and read-back in a real browser, on pages that misbehave.

use serde_json::{Value, json};

use crate::Trodden;
use crate::live::{OpenBrowser, Site};
use crate::programs::{pick, posted, teach};

const SET_BERTH: &str = r#"tool = "set_berth"
app = "port"
[parameters.berth]
[reads.before]
request = "GET /"
form = ["berth"]
[[steps]]
do = "fill"
on = [{ css = "[name=berth]" }]
value = "{berth}"
[[steps]]
do = "click"
on = [{ role = "button" }]
sends = ["write"]
[writes.write]
request = "POST /"
status = 303
says = ["Stored"]
kept = "before"
fields = { berth = "{berth}", "*" = "{@kept}" }
[[proofs]]
read = "before"
shows = { berth = "{berth}" }
"#;

/// A record's form with a script. The app stores three characters of a berth, and refuses one that begins with X.
fn port(script: &'static str) -> Site {
    Site::serve(move |url, posts, is_post| {
        let taken: Vec<String> = posts.iter().filter(|post| !post.contains("berth=X")).cloned().collect();
        let had = |field: &str, first: &str| posted(&taken, "/", field).unwrap_or_else(|| first.to_owned());
        let notice = if taken.len() < posts.len() { "That berth is in use" } else { "" };
        match url {
            "/" if is_post => ">/".to_owned(),
            _ => format!(
                "<p role=alert>{notice}</p><form method=post><input name=berth value={:.3}><input name=cargo value={}><button>Go</button></form>
                <script>const form = document.forms[0]; {script}</script>",
                had("berth", "A1"),
                had("cargo", "Tea")
            ),
        }
    })
}

fn call(program: &str, site: &Site, flags: &[&str]) -> (Trodden, Value) {
    let trodden = Trodden::new();
    trodden.text(&["learn", &trodden.file("tool.toml", program)]);
    let result = trodden
        .signed_in(&[&["call", "set_berth", "--app", "port", "--url", &site.url, "--timeout", "6"], flags].concat())
        .1;
    (trodden, result)
}

#[test]
fn a_field_that_the_page_has_emptied_or_reset_is_put_back() {
    let site = port(
        "form.berth.addEventListener('change', () => { form.cargo.value = ''; form.berth.value = 'A1' }, {once: true})",
    );
    let (_, result) = call(SET_BERTH, &site, &["--set", "berth=B2"]);
    assert_eq!(
        (&result["status"], site.posts()),
        (&json!("done"), vec!["/ berth=B2&cargo=Tea".to_owned()]),
        "{result}"
    );
}

#[test]
fn a_refusal_with_the_usual_status_stops_with_the_app_s_words_and_leaves_the_key_free() {
    let site = port("");
    let (trodden, result) = call(SET_BERTH, &site, &["--set", "berth=X9", "--key", "k"]);
    assert_eq!(
        pick(&result, &["/status", "/stop/kind", "/sent/0/status"]),
        json!(["stopped", "rejected", 303]),
        "{result}"
    );
    assert!(result["reason"].as_str().unwrap().contains("That berth is in use"));
    let again = trodden
        .signed_in(&["call", "set_berth", "--app", "port", "--url", &site.url, "--set", "berth=C3", "--key", "k"])
        .1;
    assert_eq!(again["status"], "done", "{again}");
}

#[test]
fn a_text_that_the_app_has_cut_is_a_stop_that_lists_the_write_and_its_changes() {
    let (_, result) = call(SET_BERTH, &port(""), &["--set", "berth=North"]);
    let told = pick(&result, &["/status", "/stop/kind", "/writes/0/confirmed", "/changes/0/after"]);
    assert_eq!(told, json!(["stopped", "differs", true, "Nor"]), "{result}");
}

#[test]
fn a_second_request_that_is_held_is_reported_beside_the_first() {
    let program = SET_BERTH.replace(r#"sends = ["write"]"#, r#"sends = ["write", "log"]"#).replace("status = 303", "")
        + "[writes.log]\nrequest = \"POST /log\"\nfields = { ship = \"7\" }";
    let site = port(
        "const post = (to, body) => fetch(to, {method: 'POST', body: new URLSearchParams(body)});
        form.onsubmit = () => (post('/', new FormData(form)).then(() => post('/log', {ship: 8})), false)",
    );
    let (_, result) = call(&program, &site, &["--set", "berth=B2"]);
    let told = pick(&result, &["/status", "/writes/0/confirmed", "/sent/0/request", "/held"]);
    assert_eq!((told, site.posts().len()), (json!(["stopped", true, "POST /", ["POST /log"]]), 1), "{result}");
}

#[test]
fn a_value_that_no_request_shows_is_checked_on_the_page_and_the_result_says_so() {
    let program = SET_BERTH.replace(r#"berth = "{berth}", "*""#, r#"berth = "{@derived}", "*""#);
    let (honest, sly) = (port(""), port("form.lastChild.onmouseover = () => form.berth.value = 'Z0'"));
    let results = json!([&honest, &sly].map(|site| call(&program, site, &["--set", "berth=B2"]).1));
    let told = pick(&results, &["/0/status", "/0/unseen", "/1/stop/kind"]);
    assert_eq!((told, sly.posts()), (json!(["done", ["berth"], "held"]), Vec::new()), "{results}");
}

#[test]
fn in_a_browser_that_outlives_the_call_no_page_writes_as_it_closes_or_after_a_stop() {
    let leaves = "addEventListener('pagehide', () => form.berth.value != form.berth.defaultValue && navigator.sendBeacon('/late'));";
    let retries = "form.onsubmit = () => (setInterval(() => fetch('/', {method: 'POST', body: 'other'}), 50), false)";
    let beacons =
        "addEventListener('pagehide', () => location.hash && navigator.sendBeacon('/late')); location.hash = 'x'";
    for (script, status, posts) in [(format!("{leaves}{retries}"), "stopped", 0), (beacons.to_owned(), "done", 1)] {
        let (site, home) = (port(script.leak()), Trodden::new());
        let browser = OpenBrowser::start(&home);
        let (_, result) = call(SET_BERTH, &site, &["--set", "berth=B2", "--cdp", &browser.endpoint]);
        std::thread::sleep(std::time::Duration::from_secs(1));
        assert_eq!(
            (result["status"].as_str(), site.posts().len()),
            (Some(status), posts),
            "{:?} {result}",
            site.posts()
        );
    }
}

#[test]
fn a_new_record_takes_the_default_that_its_form_chooses_and_never_the_password_that_signs_in() {
    let site = Site::serve(|_, posts, is_post| {
        let rows: String =
            posts.iter().filter_map(|post| post.split(['=', '&']).nth(1)).map(|name| format!("<li>{name}")).collect();
        let form =
            "<form method=post><input name=name oninput=\"form.desk.value = value == 'Ann' ? 'North' : 'South'\">
            <input name=desk value=North><input name=pass type=password><button>Add</button></form>";
        if is_post { ">/".to_owned() } else { format!("<ul><li>Eve{rows}</ul>{form}") }
    });
    let trodden = Trodden::new();
    let script = format!(
        "page.goto({:?})\npage.fill('[name=name]', 'Ann')\npage.fill('[name=pass]', 'first-one-12')\npage.click('button')",
        site.url
    );
    teach(&trodden, &["add", "--set", "name=Ann"], &script);
    let mut command = trodden.command(&["call", "add", "--url", &site.url, "--set", "name=Bo"]);
    command.env("TRODDEN_SECRET_PASSWORD", "signs-in-34").env("TRODDEN_SECRET_NEW_PASSWORD", "second-one-56");
    let output = crate::finish(command, "");
    assert_eq!(
        site.posts()[1..],
        ["/ name=Bo&desk=South&pass=second-one-56"],
        "{output:?}\n{}",
        trodden.text(&["show", "add"])
    );
}

#[test]
fn a_page_that_loads_may_post_only_what_the_sign_in_page_tried_by_itself() {
    let site = Site::serve(|url, posts, _| {
        let berth = posted(posts, "/", "berth").unwrap_or_else(|| "A1".to_owned());
        let form =
            format!("<form method=post action=/ hidden><input name=berth value={berth}><button>Go</button></form>");
        match url {
            "/in" => "<form action=/hall><input type=password id=word><button>Enter</button></form>
                <script>fetch('/ask', {method: 'POST', body: 'who'})</script>"
                .to_owned(),
            "/hall" | "/ask" => "<p>Hello</p>".to_owned(),
            _ => format!(
                "{form}<script>fetch('/ask', {{method: 'POST', body: 'erase'}});
                fetch('/ask', {{method: 'POST', body: 'who'}}).then(() => (document.forms[0].hidden = false))</script>"
            ),
        }
    });
    let sign_in = r##"sign_in = "port"
        steps = [{ do = "fill", on = [{ css = "#word" }], value = "{secret:PASSWORD}" }, { do = "click", on = [{ role = "button" }] }]"##;
    let trodden = Trodden::new();
    let program = SET_BERTH
        .replacen("[parameters", "start = \"/\"\n[parameters", 1)
        .replace("status = 303\nsays = [\"Stored\"]\n", "");
    trodden.text(&["learn", &trodden.file("in.toml", sign_in), &trodden.file("tool.toml", &program)]);
    let url = format!("{}/in", site.url);
    let result = trodden.signed_in(&["call", "set_berth", "--app", "port", "--url", &url, "--set", "berth=B2"]).1;
    let mut posts = site.posts();
    posts.dedup();
    assert_eq!(
        (result["status"].as_str(), &posts[..2]),
        (Some("done"), &["/ask who".to_owned(), "/ berth=B2".to_owned()][..]),
        "{result:#}"
    );
    assert!(!posts.contains(&"/ask erase".to_owned()), "{posts:?}");
}

#[test]
fn a_button_is_found_with_a_count_that_it_lacked_in_the_example() {
    let site = Site::serve(|_, posts, is_post| {
        let notes: String = posts.iter().map(|post| format!("<li>{}", post.trim_start_matches("/ note="))).collect();
        let count = if posts.is_empty() { String::new() } else { format!("<div>{}</div>", posts.len()) };
        let page = format!(
            "<ul><li>First{notes}</ul><button onclick='document.forms[0].hidden = false'>{count}<div>Notes</div></button>
            <form method=post hidden><input name=note><button>Add</button></form>"
        );
        if is_post { ">/".to_owned() } else { page }
    });
    let trodden = Trodden::new();
    let script = format!(
        "page.goto({:?})\npage.click('text=Notes')\npage.fill('input', 'Late')\npage.click('text=Add')",
        site.url
    );
    teach(&trodden, &["note", "--set", "note=Late"], &script);
    let result = trodden.signed_in(&["call", "note", "--url", &site.url, "--set", "note=Early"]).1;
    assert_eq!(site.posts(), ["/ note=Late", "/ note=Early"], "{result:#}\n{}", trodden.text(&["show", "note"]));
}
