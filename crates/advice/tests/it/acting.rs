//! The binder, the grounder and the page's proof, each as a table, on an app in no language that the lexicon has.

use std::sync::Arc;

use serde_json::{Value, json};
use trodden_advice::memory::PageChange;
use trodden_advice::policy::AfterWrite;
use trodden_advice::task::{BoundTask, Clause, Index};
use trodden_advice::{AppMemory, Route};
use trodden_page::run::Request;
use trodden_page::{Evidence, Outcome, Page, Run, Secrets, Snapshot, redact};

fn page(path: &str, tree: &str) -> Page {
    Page {
        url: format!("http://depot.test{path}"),
        title: "Varasto".to_owned(),
        tree: tree.to_owned(),
        elements: Vec::new(),
    }
}

fn list(rows: &[(&str, &str)]) -> Page {
    let row = |(at, (name, supplier)): (usize, &(&str, &str))| {
        let link = |text: &str, to: &str, mark: char| {
            format!("\n    - cell:\n      - link {text:?} [ref={mark}{at}]:\n        - /url: /{to}/{}", at + 7)
        };
        format!("\n  - row:\n    - cell \"{}\"{}{}", at + 7, link(name, "hylly", 'n'), link(supplier, "firma", 's'))
    };
    let head = "- table:\n  - row:\n    - columnheader \"Nro\"\n    - columnheader \"Nimi\"\n    - columnheader \"Toimittaja\"";
    page("/", &(head.to_owned() + &rows.iter().enumerate().map(row).collect::<String>()))
}

fn form(name: &str, value: &str, message: &str) -> Page {
    let tree = format!(
        "- heading {name:?}\n- status: {message:?}\n- textbox \"Paikka\" [ref=e1]: {value:?}\n- textbox \"Paikkakunta\" [ref=e2]\n- button \"Tallenna\" [ref=e3]"
    );
    page("/hylly/7", &tree)
}

fn request(method: &str, path: &str, fields: Value, reply: Value) -> Request {
    let mut request: Request =
        serde_json::from_value(json!({"method": method, "url": format!("http://depot.test{path}")})).unwrap();
    (request.fields, request.reply) = (serde_json::from_value(fields).unwrap(), serde_json::from_value(reply).unwrap());
    request
}

fn taught() -> Arc<Index> {
    let lookup = request("POST", "/ehdota", json!([["q", "K"]]), json!({"status": 200, "fields": [["0", "Kellari"]]}));
    let write =
        request("POST", "/hylly/7", json!([["paikka", "Kellari"]]), json!({"status": 200, "fields": [["ok", "true"]]}));
    let run: Run = serde_json::from_value(json!({
        "task": "Siirrä hylly 'Ruuvit' paikkaan 'Kellari'",
        "steps": [
            {"page": list(&[("Ruuvit", "Aho"), ("Naulat", "Oja")]), "action": "click", "ref": "n0", "requests": []},
            {"page": form("Ruuvit", "", ""), "action": "fill", "ref": "e1", "value": "Kellari", "requests": [lookup]},
            {"page": form("Ruuvit", "Kellari", ""), "action": "click", "ref": "e3", "requests": [write]},
        ],
        "final_page": form("Ruuvit", "Kellari", "Hylly on tallennettu"),
    }))
    .unwrap();
    let route = Route::of(
        &redact(run, &Secrets::default()).unwrap(),
        Outcome { success: true, evidence: Evidence::Check },
        0,
        Vec::new(),
    );
    let mut memory = AppMemory::new("depot", []);
    route.items().iter().for_each(|item| memory.absorb(item, &route));
    Arc::new(Index::new(memory))
}

fn clause(index: &Arc<Index>, record: &str) -> Clause {
    BoundTask::of(index, &format!("Siirrä hylly '{record}' paikkaan 'Ullakko'")).unwrap().clauses.remove(0)
}

#[test]
fn a_task_is_bound_only_if_every_word_is_accounted_for() {
    let index = taught();
    for (task, values) in [
        ("Siirrä hylly 'Naulat' paikkaan 'Ullakko'", Some(["Ullakko", "Naulat"])),
        ("siirrä hylly “Isot naulat” paikkaan Ullakko.", Some(["Ullakko", "Isot naulat"])),
        ("Älä siirrä hylly 'Naulat' paikkaan 'Ullakko'", None),
        ("Siirrä hylly 'Naulat'", None),
        ("Poista hylly 'Naulat' paikkaan 'Ullakko'", None),
    ] {
        let bound = BoundTask::of(&index, task)
            .ok()
            .map(|bound| bound.clauses[0].found.values.iter().flatten().cloned().collect::<Vec<_>>());
        assert_eq!(bound, values.map(|values| values.map(str::to_owned).to_vec()), "{task}");
    }
}

#[test]
fn a_record_is_its_whole_name_in_the_taught_column_or_its_number() {
    let index = taught();
    for (record, rows, found) in [
        ("Naulat", [("Ruuvit", "Aho"), ("Naulat", "Oja")], Some("n1")),
        ("naulat", [("Naulat 2", "Aho"), ("Naulat", "Oja")], Some("n1")),
        ("Oja", [("Ruuvit", "Aho"), ("Oja vanha", "Oja")], None),
        ("Naulat", [("Naulat", "Aho"), ("Naulat", "Oja")], None),
        ("#8", [("Ruuvit", "Aho"), ("Naulat", "Oja")], Some("n1")),
    ] {
        let (clause, page) = (clause(&index, record), Snapshot::parse(&list(&rows)));
        let node = clause.locate(&clause.steps[0], &page, None).ok();
        assert_eq!(node.map(|node| page.nodes[node].reference.as_str()), found, "{record} in {rows:?}");
    }
}

#[test]
fn a_page_proves_a_write_only_by_what_the_example_s_showed() {
    let clause = clause(&taught(), "Naulat");
    let (write, values) = (&clause.steps[2], ["Naulat", "Ullakko"]);
    let [start, before] = ["", "Ullakko"].map(|value| Snapshot::parse(&form("Naulat", value, "")));
    for (message, is_fresh, is_proven) in [
        ("Hylly on tallennettu", false, true),
        ("Hyllyä ei tallennettu", false, false),
        ("Saved successfully", false, false),
        ("", false, false),
        ("", true, true),
    ] {
        let after = Snapshot::parse(&form("Naulat", "Ullakko", message));
        let change =
            PageChange { earlier: &[&start], before: &before, after: &after, values: &values, record: Some("Naulat") };
        let proof = clause.proof(write, &AfterWrite { change, entered: &values[1..], was_sent: true, is_fresh });
        assert_eq!(proof.is_ok(), is_proven, "{message:?}: {proof:?}");
    }
}
