//! Every run that succeeds becomes a program, and meets the gate before it has one.

use serde_json::{Value, json};

use crate::Trodden;
use crate::live::Site;

const PEOPLE: [&str; 3] = ["Ada Moss", "Bo Lind", "Cy Park"];

/// A list of people, each with a form and a way to remove them. `script` runs when the phone is typed.
fn contacts(script: &'static str) -> Site {
    Site::serve(move |url, posts, is_post| {
        let number = url.strip_prefix("/people/").and_then(|rest| rest[..1].parse::<usize>().ok());
        let is_there = |number: &usize| !posts.iter().any(|post| post.starts_with(&format!("/people/{number}/gone")));
        match number {
            Some(_) if is_post => ">/".to_owned(),
            Some(number) => {
                let saved = posts.iter().rfind(|post| post.starts_with(&format!("/people/{number} ")));
                let phone = saved.and_then(|post| post.split("phone=").nth(1)?.split('&').next()).unwrap_or("100");
                format!(
                    "<h1>{0}</h1><form method=post><label>Name <input name=name value='{0}'></label>\
                     <label>Phone <input name=phone value={phone} oninput=\"{script}\"></label><label>Room <input name=room value=B4></label>\
                     <button>Save</button></form><form method=post action=/people/{number}/gone><button>Delete</button></form>",
                    PEOPLE[number - 1]
                )
            }
            None => {
                let row = |number: usize| format!("<li><a href=/people/{number}>{}</a>", PEOPLE[number - 1]);
                format!("<h1>People</h1><ul>{}</ul>", (1..=3).filter(is_there).map(row).collect::<String>())
            }
        }
    })
}

/// A memory with one run of another agent's, which has pages and no requests.
fn imported() -> Trodden {
    let page = |path: &str, tree: &str| json!({"url": format!("http://people.test{path}"), "tree": tree});
    let link = |number: usize| {
        format!(
            "  - listitem:\n    - link \"{}\" [ref=p{number}]:\n      - /url: /people/{number}\n",
            PEOPLE[number - 1]
        )
    };
    let list = page("/", &format!("- heading \"People\"\n- list:\n{}", [1, 2, 3].map(link).concat()));
    let form = page(
        "/people/1",
        "- heading \"Ada Moss\"\n- textbox \"Name\": Ada Moss\n- textbox \"Phone\" [ref=phone]\n- textbox \"Room\": B4\n- button \"Save\" [ref=save]",
    );
    let steps = json!([
        {"page": list, "action": "click", "ref": "p1"},
        {"page": form, "action": "fill", "ref": "phone", "value": "555-01"},
        {"page": form, "action": "click", "ref": "save"},
    ]);
    let run = json!({"app": "people", "task": "Set the phone of \"Ada Moss\" to \"555-01\"", "steps": steps,
        "final_page": list, "outcome": {"success": true, "evidence": "check"}});
    let trodden = Trodden::new();
    assert!(trodden.run(&["learn", "-"], &run.to_string()).status.success());
    trodden
}

fn state(trodden: &Trodden) -> Value {
    trodden.json(&["tools"])[0]["state"].clone()
}

#[test]
fn an_imported_run_s_first_call_is_read_back_and_gives_the_program_that_later_calls_run() {
    let (trodden, site) = (imported(), contacts(""));
    assert_eq!(state(&trodden), Value::Null);
    let first = trodden.task("Set the phone of \"Bo Lind\" to \"555-02\"", "people", &site.url);
    assert_eq!(
        json!([first["proof"], first["changes"]]),
        json!(["read", [{"field": "phone", "before": "100", "after": "555-02"}]]),
        "{first}"
    );
    assert_eq!(state(&trodden), "compiled");
    let second = trodden.task("Set the phone of \"#3\" to \"555-03\"", "people", &site.url);
    assert_eq!(
        json!([second["status"], second["route"], state(&trodden)]),
        json!(["done", "page", "proven"]),
        "{second}"
    );
    assert_eq!(
        site.posts(),
        ["/people/2 name=Bo+Lind&phone=555-02&room=B4", "/people/3 name=Cy+Park&phone=555-03&room=B4"]
    );

    let (folder, restored) = (tempfile::tempdir().unwrap(), Trodden::new());
    let files = folder.path().join("memory").display().to_string();
    trodden.text(&["export", "--format", "files", "--out", &files]);
    restored.text(&["learn", &files]);
    assert_eq!(state(&restored), Value::Null, "the program doesn't come back as a person's");

    trodden.text(&["forget", "--run", first["run"].as_str().unwrap()]);
    assert_eq!(state(&trodden), Value::Null);
}

#[test]
fn a_program_that_has_never_worked_gives_way_to_its_run_where_it_holds_the_write() {
    let site = contacts(
        "form.append(Object.assign(document.createElement('input'), {type: 'hidden', name: 'size', value: form[0].value.length}))",
    );
    let trodden = imported();
    trodden.task("Set the phone of \"Bo Lind\" to \"555-02\"", "people", &site.url);
    assert_eq!(state(&trodden), "compiled");
    let second = trodden.task("Set the phone of \"Ada Moss\" to \"555-01\"", "people", &site.url);
    assert_eq!(json!([second["status"], second["route"]]), json!(["done", null]), "{second}");
    assert_eq!(site.posts()[1..], ["/people/1 name=Ada+Moss&phone=555-01&room=B4&size=8"]);
}

#[test]
fn a_first_call_and_a_model_are_both_held_where_the_page_changes_another_field_or_the_record() {
    let task = "Set the phone of \"Bo Lind\" to \"555-02\"";
    for (script, wrong) in [("form.room.value = ''", "room"), ("form.action = '/people/1'", "another record")] {
        let site = contacts(script);
        let followed = imported().task(task, "people", &site.url);
        assert_eq!(followed["stop"]["kind"], "held", "{followed}");
        assert!(followed["reason"].as_str().unwrap().contains(wrong), "{followed}");
        let replies = ["click link Bo Lind", "?fill textbox Phone = 555-02; !click button Save", "stop"];
        let improvised = Trodden::new().improvise(&site, task, &replies);
        assert_eq!(json!([improvised["stop"]["kind"], site.posts()]), json!(["gave_up", []]), "{improvised}");
    }
}

#[test]
fn a_model_s_proven_run_is_a_program_and_one_that_deletes_waits_for_an_approval() {
    let site = contacts("");
    let (writer, remover) = (Trodden::new(), Trodden::new());
    let replies = ["click link Bo Lind", "?fill textbox Phone = 555-02; !click button Save; done"];
    let report = writer.improvise(&site, "Set the phone of \"Bo Lind\" to \"555-02\"", &replies);
    assert_eq!(json!([report["proof"], state(&writer)]), json!(["read", "compiled"]), "{report}");

    let report = remover.improvise(&site, "Delete \"Bo Lind\"", &["click link Bo Lind", "!click button Delete; done"]);
    let again = || remover.task("Delete \"Cy Park\"", report["app"].as_str().unwrap(), &site.url);
    let refused = again();
    assert_eq!(json!([report["status"], refused["stop"]["kind"]]), json!(["done", "not_ready"]), "{report} {refused}");
    let id = refused["reason"].as_str().unwrap().split("approve ").nth(1).unwrap().trim_end_matches('`');
    remover.text(&["approve", id]);
    assert_eq!(again()["status"], "done");
    assert_eq!(site.posts().len(), 3);
}
