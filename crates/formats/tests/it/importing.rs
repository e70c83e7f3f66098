//! Other tools' files. The tests of the Python package import files that the real tools wrote.

use std::io::Write;

use serde_json::{Value, json};
use trodden_formats::{Entry, Given, read_entries};

/// Each run as its task, outcome, steps and notes, or its problem.
fn check(file: &[u8], task: Option<&str>, expected: &[&str]) {
    let described = |Entry { run, notes, .. }: Entry| {
        let outcome = run
            .outcome
            .map_or("claimed".to_owned(), |outcome| format!("{} by {}", outcome.success, outcome.evidence.name()));
        let steps = run.steps.iter().map(|step| {
            let (page, node) = step.snapshot();
            let element = node.map(|node| format!(" {} '{}'", page.nodes[node].role, page.name(node)));
            format!(
                "{}{}{}",
                step.action,
                element.unwrap_or_default(),
                step.value.iter().map(|value| format!(" = {value}")).collect::<String>()
            )
        });
        [format!("{}: {outcome}", run.task)].into_iter().chain(steps).chain(notes).collect::<Vec<_>>()
    };
    let entries = read_entries(file, Given { task: task.map(str::to_owned), ..Given::default() });
    let lines: Vec<String> =
        entries.flat_map(|(_, entry)| entry.map_or_else(|problem| vec![problem.to_string()], described)).collect();
    assert_eq!(lines, expected);
}

fn check_json(file: Value, task: Option<&str>, expected: &[&str]) {
    check(file.to_string().as_bytes(), task, expected);
    check(format!("\u{feff}{file:#}").replace('\n', "\r\n").as_bytes(), task, expected);
}

#[test]
fn a_history_of_browser_use_needs_a_task_and_being_done_is_no_success() {
    let turn = |actions: Value, elements: Value, results: Value| json!({"model_output": {"action": actions}, "result": results, "state": {"url": "http://a.test/", "interacted_element": elements}});
    let history = json!({"history": [
        turn(json!([{"input_text": {"index": 1, "text": "Ada"}}, {"click_element_by_index": {"index": 2}}]), json!([{"tag_name": "input", "attributes": {"placeholder": "Name"}}]), json!([{}])),
        turn(json!([{"click": {"index": 2}}, {"evaluate": {"code": "f()"}}]), json!([{"node_name": "BUTTON", "ax_name": "Go", "element_hash": u64::MAX}]), json!([{}, {}])),
        turn(json!([{"done": {"text": "No.", "success": false}}]), json!([]), json!([{"is_done": true}])),
    ]});
    check_json(history.clone(), None, &["the file doesn't say what its task was; give it with --task"]);
    check_json(
        history,
        Some("Find Ada"),
        &[
            "Find Ada: false by claim",
            "fill textbox 'Name' = Ada",
            "click button 'Go'",
            "evaluate document ''",
            "a click_element_by_index was planned and never executed",
            "step 3, evaluate, can't be replayed",
        ],
    );
}

#[test]
fn a_person_s_recordings_count_as_their_evidence() {
    let recording = json!({"title": "Search", "steps": [
        {"type": "navigate", "url": "http://a.test/"},
        {"type": "change", "value": "Ada", "selectors": [["aria/Name"], ["#name"], ["text/old"]]},
        {"type": "keyDown", "key": "Enter"},
        {"type": "doubleClick", "selectors": [["aria/Ada[role=\"link\"]"]]},
    ]});
    check_json(
        recording,
        None,
        &["Search: true by person", "fill textbox 'Name' = Ada", "press = Enter", "dblclick link 'Ada'"],
    );
    let commands = [
        ("open", "/", ""),
        ("type", "id=first_name", "${name}"),
        ("select", "name=size", "label=Large"),
        ("click", "linkText=Go", ""),
        ("assertText", "id=a", "b"),
    ];
    let commands =
        commands.map(|(command, target, value)| json!({"command": command, "target": target, "value": value}));
    check_json(
        json!({"url": "http://a.test", "tests": [{"name": "Order", "commands": commands}, {"name": "Empty", "commands": []}]}),
        None,
        &[
            "Order: true by person",
            "fill textbox 'first name' = {secret:NAME}",
            "select combobox 'size' = Large",
            "click link 'Go'",
            "step 1 types a variable, so a replay takes it from the secret NAME",
            "left out, since they change nothing: assertText",
            "it holds no step that acts on a page",
        ],
    );
}

#[test]
fn another_tool_s_steps_and_a_har_file_are_refused() {
    let steps = json!([{"type": "navigation", "url": "http://a.test/"}, {"type": "click", "cssSelector": "#go"}]);
    let unknown = "this JSON is of no kind that is known; docs/formats.md lists what can be read";
    check_json(json!({"name": "Search", "steps": steps}), Some("Search"), &[unknown]);
    let stepless = "it holds no step that acts on a page, since a HAR file has only requests; show the task to \
                    `trodden record`, or give a Playwright trace";
    check_json(json!({"log": {"entries": []}}), None, &[stepless]);
}

#[test]
fn a_task_of_mind2web_keeps_its_candidates() {
    let candidate = |tag: &str, id: &str| json!({"tag": tag, "backend_node_id": id, "attributes": json!({"bounding_box_rect": "1,2,3,4"}).to_string()});
    let action = json!({
        "operation": {"op": "CLICK", "value": ""},
        "cleaned_html": r#"<div backend_node_id="1"><a backend_node_id="2"><text>Home</text></a><button backend_node_id="3"><text>Tea &amp; cake</text></button></div>"#,
        "pos_candidates": [candidate("button", "3")],
        "neg_candidates": [candidate("a", "2")],
    });
    let file = json!([{"website": "shop", "annotation_id": "1", "confirmed_task": "Order tea", "action_reprs": ["[button]  Tea -> CLICK"], "actions": [action]}]);
    check_json(file.clone(), None, &["Order tea: true by person", "click button 'Tea & cake'"]);
    let (_, run) = trodden_formats::read_runs(file.to_string().as_bytes()).next().unwrap();
    let names: Vec<String> =
        run.unwrap().steps[0].page.take().unwrap().elements.into_iter().map(|element| element.name).collect();
    assert_eq!(names, ["Home", "Tea & cake"]);
}

#[test]
fn workflow_files_are_read_in_each_form_and_chatter_is_refused() {
    let file = "## enter_city\n[textbox]  From -> TYPE: {city}\n\nWorkflow 2: Open orders\n- click('227') // the link \"My Orders\"\n\nQuery: Go back\n<action>\ngo_back()\n</action>\n\nclick('id') # a legend";
    let expected = [
        "enter city: claimed",
        "fill textbox 'From' = city",
        "Open orders: claimed",
        "click button 'My Orders'",
        "Go back: claimed",
        "back",
    ];
    check(file.as_bytes(), None, &expected);
    check(
        b"Please paste your tasks.",
        None,
        &["this text holds no run and no workflow with steps; docs/formats.md lists what can be read"],
    );
}

/// An archive of one deflated file, which claims to have this size.
fn archive(content: &[u8], size: usize) -> Vec<u8> {
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    let (packed, name, number) =
        (encoder.finish().unwrap(), b"trace.trace", |number: usize| (number as u32).to_le_bytes());
    let facts = [
        &[20, 0, 0, 0, 8, 0, 0, 0, 33, 0, 0, 0, 0, 0][..],
        &number(packed.len()),
        &number(size),
        &[name.len() as u8, 0, 0, 0],
    ]
    .concat();
    let file = [b"PK\x03\x04", &facts[..], name, &packed].concat();
    let listing = [b"PK\x01\x02\x14\0", &facts[..], &[0; 14], name].concat();
    [&file[..], &listing, b"PK\x05\x06\0\0\0\0\x01\0\x01\0", &number(listing.len()), &number(file.len()), &[0, 0]]
        .concat()
}

#[test]
fn a_trace_is_read_no_further_than_its_limit_or_its_stated_size() {
    let call = |method: &str, given: Value| {
        json!({"type": "before", "callId": method, "class": "Frame", "method": method, "params": given}).to_string()
            + "\n"
    };
    let trace = call("fill", json!({"selector": "internal:label=\"Name\"i", "value": "Ada"}))
        + "7\n"
        + &call("click", json!({"selector": "internal:role=button[name=\"Go\"i]"}));
    check(
        &archive(trace.as_bytes(), trace.len()),
        Some("Find"),
        &["Find: claimed", "fill textbox 'Name' = Ada", "click button 'Go'"],
    );
    for size in [10, 257 << 20] {
        check(
            &archive(trace.as_bytes(), size),
            Some("Find"),
            &["the archive, or its trace once unpacked, is larger than 256 MiB; record a shorter one"],
        );
    }
}
