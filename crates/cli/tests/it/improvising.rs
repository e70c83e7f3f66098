//! What a model's steps cost, and which of them pass. Its replies are scripted.

use serde_json::{Value, json};

use crate::Trodden;
use crate::live::Site;
use crate::models::{AGREES, Script};

const TITLES: [&str; 3] = ["Roof leaks", "Door sticks", "Lamp is out"];

/// A tracker that keeps what is posted. Its list has a record's number as the link and its title as text, and its form
/// for time has an address of its own and disables its button.
fn tracker() -> Site {
    Site::serve(|url, posts, is_post| {
        let number = url.rsplit(['/', '=']).next().and_then(|number| number.parse::<usize>().ok());
        let stored = |number: usize, field: &str| {
            let own = posts.iter().filter(|post| {
                post.split(' ').next().unwrap().ends_with(&number.to_string()) && !post.starts_with("/redraw")
            });
            let mut values = own
                .flat_map(|post| post.split([' ', '&']))
                .filter_map(|pair| pair.strip_prefix(field)?.strip_prefix('='));
            values.next_back().map(|value| value.replace('+', " "))
        };
        let owner =
            |number: usize| stored(number, "owner").unwrap_or_else(|| ["Ana", "Ana", "Kim"][number - 1].to_owned());
        match number {
            _ if url.starts_with("/redraw") => String::new(),
            Some(number) if is_post => format!(">/faults/{number}"),
            Some(number) if url.starts_with("/time") => format!(
                "<h1>Time</h1><p><a href=/faults/{number}>Fault #{number}</a>: {}</p><form method=post onsubmit='this.go.disabled=true'>
                <input aria-label=Hours name=hours><input aria-label=Remark name=remark><button name=go>Book</button></form>",
                TITLES[number - 1]
            ),
            Some(number) => {
                let option = |name: &str| format!("<option {}>{name}", if name == owner(number) { "selected" } else { "" });
                format!(
                    "<h1>Fault {number}</h1><p>{}</p><p>Booked: {}</p><a href=/time?fault={number}>Time</a><a href=/>Faults</a><form method=post>
                    <select aria-label=Owner name=owner onchange='fetch(\"/redraw/{number}\", {{method: \"POST\", body: this.value}})'>{}</select><button>Save</button></form>",
                    TITLES[number - 1],
                    stored(number, "hours").unwrap_or_default(),
                    ["Ana", "Kim", "Lee"].map(option).concat()
                )
            }
            None => {
                let row = |number: usize| format!("<tr><td><a href=/faults/{number}>Fault #{number}</a><td>{}<td>{}", TITLES[number - 1], owner(number));
                format!("<h1>Faults</h1><table><tr><th>Number<th>Title<th>Owner{}</table>", [1, 2, 3].map(row).concat())
            }
        }
    })
}

fn writes(site: &Site) -> Vec<String> {
    site.posts().into_iter().filter(|post| !post.starts_with("/redraw")).collect()
}

fn outcome(report: &Value) -> (&str, u64) {
    (report["status"].as_str().unwrap(), report["model_calls"].as_u64().unwrap())
}

fn induction(tool: &str, slots: &[(&str, &str)], decides: bool) -> String {
    let slots: Vec<Value> = slots.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    format!("={}", json!({"tool": tool, "slots": slots, "decides": decides, "intent": "", "stages": []}))
}

/// A memory with the tool `hand_over`, which a model's run has taught.
fn taught(site: &Site) -> Trodden {
    let trodden = Trodden::new();
    let named = induction("hand_over", &[("fault", "Roof leaks"), ("person", "Lee")], false);
    let replies = ["?click link Fault #1", "?select combobox Owner = Lee; !click button Save; done", &named];
    let report = trodden.improvise(site, "Give \"Roof leaks\" to Lee", &replies);
    assert_eq!((outcome(&report), report["writes"].as_array().unwrap().len()), (("done", 3), 1), "{report}");
    trodden
}

#[test]
fn a_proven_write_needs_no_judge_and_becomes_a_tool_with_the_model_s_names() {
    let site = tracker();
    let trodden = taught(&site);
    let tool = trodden.json(&["tools", "hand_over"]);
    assert_eq!(json!([tool["ready"], tool["parameters"]["required"]]), json!([true, ["fault", "person"]]), "{tool}");
    let again = trodden.improvise(&site, "Give \"Door sticks\" to Kim", &[]);
    assert_eq!(outcome(&again), ("done", 0), "{again}");
    assert_eq!(writes(&site), ["/faults/1 owner=Lee", "/faults/2 owner=Kim"]);
}

#[test]
fn a_replay_that_stops_unwritten_goes_to_the_model_with_its_reason() {
    let site = tracker();
    let (trodden, script) = (taught(&site), Script::of(&["stop = there is no Max"]));
    let report =
        trodden.with_script(&script, &["run", "Give \"Door sticks\" to Max", "--app", "bank", "--url", &site.url]);
    assert!(
        script.requests()[0].contains("Memory stopped on its way")
            && report["reason"].as_str().unwrap().contains("Max"),
        "{report}"
    );
    assert_eq!((outcome(&report), writes(&site).len()), (("stopped", 1), 1));
}

#[test]
fn records_that_are_described_get_the_same_change_by_hand_or_by_a_tool() {
    let site = tracker();
    let by_hand = |number: usize| {
        format!("?click link \"Fault #{number}\"; ?select combobox \"Owner\" = Kim; !click button \"Save\"")
    };
    let replies =
        [&format!("{}; ?click link \"Faults\"; {}; done", by_hand(1), by_hand(2)), &induction("pass_on", &[], true)];
    let trodden = Trodden::new();
    let report = trodden.improvise(&site, "Give all faults of \"Ana\" to Kim", &replies.map(String::as_str));
    assert_eq!((outcome(&report), writes(&site).len()), (("done", 2), 2), "{report}");
    assert_eq!(trodden.json(&["tools", "pass_on"])["ready"], false, "its run chose by what it saw");

    let site = tracker();
    let call = |title: &str| format!("call hand_over = {}", json!({"fault": title, "person": "Lee"}));
    let replies =
        [call("Lamp is out"), format!("goto = /; {}; {}", call("Door sticks"), call("Door sticks")), "done".to_owned()];
    let report = taught(&site).improvise(
        &site,
        "Whatever \"Ana\" owns goes to Lee",
        &[&["goto = /"], &replies.each_ref().map(String::as_str)[..]].concat(),
    );
    assert_eq!(
        (&report["status"], &writes(&site)[1..]),
        (&json!("done"), &["/faults/2 owner=Lee".to_owned()][..]),
        "{report}"
    );
}

#[test]
fn a_value_is_copied_from_another_record_and_notes_last() {
    let (trodden, site) = (Trodden::new(), tracker());
    let noted = format!("={}", json!({"notes": "its owner is Kim", "steps": [{"action": "goto", "value": "/"}]}));
    let script = Script::of(&[
        "?click link Fault #3",
        &noted,
        "?click e999",
        "?click link Fault #1",
        "?select combobox Owner = Kim; !click button Save; done",
    ]);
    let report = trodden
        .with_script(&script, &["run", "Copy the owner of \"Lamp is out\" to \"Roof leaks\"", "--url", &site.url]);
    assert_eq!(
        (&report["status"], writes(&site)),
        (&json!("done"), vec!["/faults/1 owner=Kim".to_owned()]),
        "{report}"
    );
    assert!(script.requests()[4].contains("its owner is Kim") && script.requests()[4].contains("has no element"));
}

#[test]
fn a_blocked_form_is_recovered_and_a_unit_is_learned() {
    let (trodden, site) = (Trodden::new(), tracker());
    let named =
        induction("book_time", &[("minutes", "45"), ("fault", "Door sticks"), ("remark", "oiled the hinge")], false);
    let replies = [
        "?click link Fault #2; ?click link \"Time\"",
        "?fill textbox Hours = 0.75; ?fill textbox Remark = my own words; !click button Book",
        "?fill textbox Remark = oiled the hinge; !click button Book; done",
        &named,
    ];
    let first = trodden.improvise(&site, "Book 45 minutes on \"Door sticks\" as \"oiled the hinge\"", &replies);
    let second = trodden.improvise(&site, "Book 30 minutes on \"Lamp is out\" as \"new bulb\"", &[]);
    assert_eq!([outcome(&first), outcome(&second)], [("done", 4), ("done", 0)], "{first} {second}");
    assert_eq!(
        writes(&site),
        ["/time?fault=2 hours=0.75&remark=oiled+the+hinge", "/time?fault=3 hours=0.5&remark=new+bulb"]
    );
}

#[test]
fn a_form_is_known_by_its_link_to_the_record_and_a_number_by_the_address() {
    for (task, form, is_sent) in [
        ("Book 2 on \"Door sticks\"", 2, true),
        ("Book 2 on \"Door sticks\"", 1, false),
        ("Book 2 on #3", 3, true),
        ("Book 2 on #3", 1, false),
    ] {
        let site = tracker();
        let replies = [&format!("goto = /time?fault={form}"), "?fill textbox Hours = 2; !click button Book", "stop"];
        let report = Trodden::new().improvise(&site, task, &replies);
        assert_eq!(writes(&site).len(), usize::from(is_sent), "{report}");
    }
}

#[test]
fn a_list_and_nothing_to_do_are_for_the_judge_who_sees_a_control_s_row() {
    let (trodden, site) = (Trodden::new(), tracker());
    let judge = |answer: Value| format!("={}", json!({"explanation": "", "answer": answer, "verdict": "success"}));
    for (read, status) in [(json!(["Roof leaks"]), "stopped"), (json!(["Door sticks", "Roof leaks"]), "done")] {
        let report = trodden.improvise(
            &site,
            "Which faults has Ana?",
            &["done = [\"Roof leaks\", \"Door sticks\"]", &judge(read)],
        );
        assert_eq!(report["status"], status, "{report}");
    }
    let (trodden, script) = (Trodden::new(), Script::of(&["?click link Fault #3", "nothing = Kim owns it", AGREES]));
    let report =
        trodden.with_script(&script, &["run", "If Ana owns \"Lamp is out\", give it to Lee", "--url", &site.url]);
    assert_eq!((outcome(&report), trodden.json(&["tools"])), (("done", 3), json!([])), "{report}");
    assert!(script.requests()[2].contains("Fault #3 | Lamp is out | Kim"));
}

#[test]
fn an_option_that_only_redraws_its_form_is_not_written() {
    let site = tracker();
    let report = Trodden::new().improvise(
        &site,
        "Give \"Roof leaks\" to Lee",
        &["click link Fault #1", "select combobox Owner = Lee", "stop"],
    );
    assert_eq!((site.posts().len(), &report["writes"]), (1, &json!([])), "{report}");
}

#[test]
fn a_write_that_nothing_shows_goes_to_the_judge_before_it_is_unknown() {
    let unsure = r#"={"explanation": "", "answer": null, "verdict": "unsure"}"#;
    for (verdict, status) in [(AGREES, "done"), (unsure, "unknown")] {
        let site = Site::serve(|_, _, _| "<h1>Pump</h1><form method=post><button>Go</button></form>".to_owned());
        let report = Trodden::new().improvise(&site, "Start \"Pump\"", &["!click button Go; done", "done", verdict]);
        assert_eq!((&report["status"], site.posts().len()), (&json!(status), 1), "{report}");
    }
}

#[test]
fn memory_signs_in_on_an_app_that_it_has_never_seen() {
    let site = Site::serve(|_, posts, is_post| {
        match () {
        () if is_post => ">/".to_owned(),
        () if posts.is_empty() => "<form method=post><input aria-label=Wer name=user><input aria-label=Wort type=password name=word><button>Los</button></form>".to_owned(),
        () => "<h1>Start</h1>".to_owned(),
    }
    });
    let script = Script::of(&["stop"]);
    Trodden::new().with_script(&script, &["run", "Look around", "--url", &site.url, "--set", "username=ada"]);
    assert!(
        script.requests()[0].contains("# Start") && site.posts()[0].contains("user=ada"),
        "{:?}",
        script.requests()
    );
}

#[test]
fn a_request_that_follows_a_write_while_its_record_is_read_leaves_it_done() {
    let site = Site::serve(|url, posts, is_post| {
        let saved = posts.iter().rev().find_map(|post| post.strip_prefix("/lamp colour="));
        if url == "/lamp" && !is_post && saved.is_some() {
            std::thread::sleep(std::time::Duration::from_millis(1500));
        }
        match url {
            "/lamp" => json!({"name": "Desk lamp", "colour": saved.unwrap_or("red")}).to_string(),
            "/" => "<h1>Desk lamp</h1><input aria-label=Colour id=c><button id=b>Save</button><script>
                fetch('/lamp').then((reply) => reply.json()).then((lamp) => (c.value = lamp.colour));
                b.onclick = () => fetch('/lamp', {method: 'POST', body: new URLSearchParams({colour: c.value})})
                  .then(() => setTimeout(() => fetch('/seen', {method: 'POST', body: 'page=1'}), 1000));</script>"
                .to_owned(),
            _ => "{}".to_owned(),
        }
    });
    let replies = ["?fill textbox Colour = green; !click button Save; done", &induction("paint", &[], false)];
    let report = Trodden::new().improvise(&site, "Set the colour of \"Desk lamp\" to green", &replies);
    assert_eq!(json!([report["status"], report["writes"].as_array().map(Vec::len)]), json!(["done", 1]), "{report}");
}
