//! What an app's own requests and pages decide, in a real browser.

use std::sync::{Arc, Mutex};

use crate::Trodden;
use crate::live::{OpenBrowser, Site};
use crate::recording::drive;
use crate::taught::Taught;

#[test]
fn a_write_by_get_is_replayed_and_never_verified() {
    let promoted = Arc::<Mutex<Vec<String>>>::default();
    let log = Arc::clone(&promoted);
    let page = move |url: &str, _: &[String]| {
        let mut log = log.lock().unwrap();
        log.extend(url.strip_prefix("/rank?who=").map(str::to_owned));
        let row = |name: &str| {
            format!(
                "<tr><td>{name}<td>{}<td><a href=/rank?who={name}>Befördern</a>",
                if log.iter().any(|own| own == name) { "Chef" } else { "Gast" }
            )
        };
        format!("<table><tr><th>Name<th>Rang<th>Tat</tr>{}</table>", ["Anke", "Bodo", "Cleo"].map(row).concat())
    };
    let mut yard = Taught::on(page, "Befördere 'Anke'", "page.click('[href$=Anke]')", &[]);
    yard.trodden.signed_in(&["verify", "--app", "yard", "--url", &yard.site.url]);
    assert_eq!(*promoted.lock().unwrap(), ["Anke"]);
    let (result, _) = yard.run("Befördere 'Cleo'", &[]);
    assert_eq!(
        (&result["status"], promoted.lock().unwrap().clone()),
        (&"done".into(), vec!["Anke".to_owned(), "Cleo".to_owned()]),
        "{result:#}"
    );
}

#[test]
fn a_question_is_answered_where_the_search_is_posted() {
    let page = |_: &str, posts: &[String]| {
        let found = posts
            .last()
            .and_then(|post| post.split_once("q="))
            .map(|(_, name)| format!("<tr><td>{name}<td>{} t", name.len()));
        format!(
            "<form method=post action=/seek><label>Boot <input name=q></label><button>Los</button></form><table><tr><th>Name<th>Last</tr>{}</table>",
            found.unwrap_or_default()
        )
    };
    let mut yard =
        Taught::on(page, "Was trägt 'Alk'?", "page.fill('input', 'Alk')\npage.click('button')", &["--answer", "3 t"]);
    let (result, _) = yard.run("Was trägt 'Seeschwalbe'?", &[]);
    assert_eq!((&result["answer"], &result["writes"]), (&"11 t".into(), &serde_json::json!([])), "{result:#}");
}

#[test]
fn a_row_is_told_by_both_of_the_values_that_the_task_gives() {
    let page = |_: &str, _: &[String]| {
        let row = |(name, version): (&str, u8)| {
            format!("<tr><td>{name}<td>{version}<td><button name=pin value={name}{version}>Pin</button>")
        };
        format!(
            "<form method=post action=/pin><table><tr><th>Chart<th>Issue<th>Do</tr>{}</table></form>",
            [("Sound", 1), ("Sound", 2), ("Firth", 2), ("Firth", 1)].map(row).concat()
        )
    };
    Taught::on(page, "Pin version 2 of 'Sound'", "page.click('[value=Sound2]')", &[])
        .posts("Pin version 1 of 'Firth'", &["/pin pin=Firth1"]);
}

#[test]
fn a_message_that_the_example_never_got_is_no_proof_even_if_it_echoes_the_value() {
    let page = |_: &str, posts: &[String]| {
        let refusal = "<script>document.querySelector('[role=status]').textContent = 'Sorry, the name Admins is reserved.'</script>";
        let is_refused = posts.last().is_some_and(|post| post.ends_with("Admins"));
        format!(
            "<form method=post action=/crew><label>Crew <input name=n></label><button>Send</button></form>{}",
            if is_refused { refusal } else { "" }
        )
    };
    let mut yard = Taught::on(page, "Found 'Riggers'", "page.fill('input', 'Riggers')\npage.click('button')", &[]);
    yard.posts("Found 'Caulkers'", &["/crew n=Caulkers"]);
    let (result, posts) = yard.run("Found 'Admins'", &[]);
    assert_eq!((&result["status"], posts.len()), (&"unknown".into(), 1), "{result:#}");
}

#[test]
fn a_click_that_seemed_to_do_nothing_is_taken_when_the_next_control_is_not_ready() {
    let menu = "<button type=button onclick=\"m.style.height = 'auto'\">Mehr</button><div id=m style='height: 0; overflow: hidden'><button name=a value=stow>Verstauen</button></div>";
    let page = move |_: &str, _: &[String]| format!("<form method=post action=/do>{menu}<p>Ende</form>");
    Taught::on(page, "Verstaue alles", "page.get_by_text('Mehr').click()\npage.get_by_text('Verstauen').click()", &[])
        .posts("Verstaue alles", &["/do a=stow"]);
}

#[test]
fn a_recording_that_lost_a_value_says_so_and_is_never_run() {
    let mut yard = Taught::form("<label>Note <input name=note></label>", "Note 'rope'", "");
    assert!(yard.trodden.text(&["list"]).contains("no step used \"rope\""));
    yard.posts("Note 'rope'", &[]);
}

#[test]
fn a_shared_worker_s_requests_are_sent() {
    let page = |_: &str, _: &[String]| {
        r#"<label>Flag <input></label><button>Hoist</button><script>
const code = `onconnect = ({ports: [port]}) => port.onmessage = async ({data}) => { await fetch('${origin}/flag', {method: 'POST', body: new URLSearchParams({f: data})}); port.postMessage(0) }`;
const {port} = new SharedWorker(URL.createObjectURL(new Blob([code], {type: 'text/javascript'})));
port.onmessage = () => document.querySelector('p').textContent = 'It is up';
document.querySelector('button').onclick = () => port.postMessage(document.querySelector('input').value)</script>"#.to_owned()
    };
    Taught::on(page, "Hoist 'Kilo'", "page.fill('input', 'Kilo')\npage.click('button')", &[])
        .posts("Hoist 'Lima'", &["/flag f=Lima"]);
}

#[test]
fn a_playwright_trace_gives_its_steps_their_requests() {
    let site = Site::serve(|url, posts, is_post| match url {
        _ if is_post => ">/log".to_owned(),
        "/log" => format!("<p>{}</p>", posts.last().unwrap().split_once('=').unwrap().1),
        _ => "<form method=post action=/save><label>Cargo <input name=cargo></label><button>Load</button></form>"
            .to_owned(),
    });
    let trodden = Trodden::new();
    let (browser, trace) = (OpenBrowser::start(&trodden), trodden.0.path().join("trace.zip"));
    let steps = "page.get_by_label('Cargo').fill('Timber')\npage.get_by_role('button', name='Load').click()\npage.wait_for_url('**/log')";
    drive(
        &browser.endpoint,
        true,
        &format!(
            "page.context.tracing.start(snapshots=True)\npage.goto({:?})\n{steps}\npage.context.tracing.stop(path={trace:?})",
            site.url
        ),
    );
    trodden.text(&[
        "learn",
        trace.to_str().unwrap(),
        "--task",
        "Load 'Timber'",
        "--app",
        "yard",
        "--outcome",
        "success",
    ]);
    let run: serde_json::Value = serde_json::from_str(&trodden.text(&["export", "--format", "runs"])).unwrap();
    let write = &run["steps"].as_array().unwrap().last().unwrap()["requests"][0];
    assert_eq!(
        (&write["fields"], &write["reply"]["status"]),
        (&serde_json::json!([["cargo", "Timber"]]), &303.into()),
        "{run}"
    );
    let result = trodden.task("Load 'Salt'", "yard", &site.url);
    assert_eq!(
        (&result["status"], site.posts().last().unwrap().as_str()),
        (&"done".into(), "/save cargo=Salt"),
        "{result:#}"
    );
}
