use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::{Trodden, finish, stderr};

const HELPDESK: &str = "examples/helpdesk.jsonl.xz";

fn search(number: usize) -> String {
    let steps = json!([
        {"action": "fill", "target": {"role": "textbox", "name": "Order"}, "value": number.to_string()},
        {"action": "click", "target": {"role": "button", "name": "Search"}},
    ]);
    format!("{}\n", json!({"id": number.to_string(), "task": format!("Find order {number}"), "steps": steps}))
}

#[test]
fn the_commands_print_the_fields_of_the_contract() {
    let trodden = Trodden::new();
    let learned = trodden.json(&["learn", HELPDESK]);
    let listed = trodden.json(&["list", "--app", "helpdesk"]);
    assert_eq!((&learned["runs"], &learned["steps"], &learned["skipped"]), (&json!(12), &json!(88), &json!([])));
    assert_eq!(learned["workflows"], listed.as_array().unwrap().len());
    let sign_in = listed.as_array().unwrap().iter().find(|workflow| workflow["description"] == "Sign in").unwrap();
    let fields = ["app", "slots", "steps", "support", "status"].map(|field| sign_in[field].clone());
    assert_eq!(json!(fields), json!(["helpdesk", ["PASSWORD"], 3, 12, "trusted"]));
    let recalled = trodden.json(&["recall", "Close the ticket \"X\"", "--budget", "500"]);
    assert!(
        recalled["workflows"].as_array().unwrap().contains(&sign_in["id"]) && recalled["tokens"].as_u64() <= Some(500)
    );
    insta::assert_snapshot!("show", trodden.text(&["show", &sign_in["id"].as_str().unwrap()[..7]]));
}

#[test]
fn a_broken_line_is_named_and_the_rest_is_kept() {
    let trodden = Trodden::new();
    let output =
        trodden.run(&["learn", "-", "missing.jsonl", "--json"], &format!("{}{{\"task\": 1\n{}", search(1), search(2)));
    let learned: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &learned["runs"]), (Some(1), &json!(2)));
    assert_eq!(
        learned["skipped"][1],
        json!({"file": "-", "line": 2, "reason": "the JSON is cut off; write the whole run on one line"})
    );
    assert!(stderr(&output).contains("skipped missing.jsonl: there is no such file"));
}

#[test]
fn an_export_teaches_another_store_the_same() {
    let (first, second) = (Trodden::new(), Trodden::new());
    first.text(&["learn", HELPDESK]);
    let exported = first.text(&["export", "--format", "runs"]);
    assert!(second.run(&["learn", "-"], &exported).status.success());
    assert_eq!(second.json(&["list"]), first.json(&["list"]));
    assert_eq!(second.text(&["export", "--format", "runs"]), exported);
}

#[test]
fn a_secret_in_the_environment_is_never_stored() {
    let trodden = Trodden::new();
    let mut command = trodden.command(&["learn", "-"]);
    command.env("TRODDEN_SECRET_ORDER", "907153482");
    assert!(finish(command, &search(907_153_482).replace("\"id\"", "\"no id\"")).status.success());
    let exported = trodden.text(&["export", "--format", "runs"]);
    assert!(exported.contains("Find order {secret:ORDER}") && !exported.contains("907153482"));
}

#[test]
fn an_error_names_its_cause_and_its_cure() {
    let trodden = Trodden::new();
    let output = trodden.run(&["list", "--store", "README.md"], "");
    assert_eq!(output.status.code(), Some(1));
    assert!(stderr(&output).starts_with("error: README.md: the file is not a Trodden store\nhint: give the path"));
    assert!(stderr(&trodden.run(&["forget", "r-0"], "")).contains("there is no workflow or run \"r-0\""));
    assert_eq!(trodden.run(&["forget"], "").status.code(), Some(2));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let trodden = Trodden::new();
    trodden.text(&["learn", HELPDESK]);
    let mut child = trodden.command(&["export", "--format", "runs"]).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), stderr(&output).as_str()), (Some(0), ""));
}

#[test]
fn killing_learn_leaves_whole_runs_only() {
    let trodden = Trodden::new();
    let mut stored = 0;
    for round in 0..8 {
        let mut child = trodden.command(&["learn", "-"]).spawn().unwrap();
        // The pipe holds far less than this, so when the write returns, learning is under way and not finished.
        let padded = |number: usize| search(round * 1000 + number).replace("}\n", &format!("{}}}\n", " ".repeat(4000)));
        let runs: String = (0..round * 10).map(padded).collect();
        let mut input = child.stdin.take().unwrap();
        input.write_all(runs.as_bytes()).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();

        let exported = trodden.text(&["export", "--format", "runs"]);
        assert!(
            exported.lines().all(|line| serde_json::from_str::<Value>(line).unwrap()["steps"]
                .as_array()
                .unwrap()
                .len()
                == 2)
        );
        stored = exported.lines().count();
        assert_eq!(trodden.json(&["list"])[0]["support"].as_u64().unwrap_or(0), stored as u64);
    }
    assert!(stored > 0 && stored < 280, "{stored}");
}

fn request(task: &str) -> String {
    let page = json!({"elements": [{"ref": 7, "role": "textbox", "name": "Order"}, {"ref": 8, "role": "button", "name": "Search"}]});
    format!("{}\n", json!({"task": task, "steps": [], "page": page}))
}

#[test]
fn next_answers_each_line_as_it_comes_and_goes_on_after_a_bad_one() {
    let trodden = Trodden::new();
    trodden.run(&["learn", "-"], &(search(101) + &search(202)));
    let stored = trodden.text(&["export", "--format", "runs"]);
    let mut child = trodden.command(&["next"]).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut ask = |line: &str| {
        input.write_all(line.as_bytes()).unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()
    };
    assert!(ask("{\"task\": \"x\"}\n")["error"].as_str().unwrap().contains("`page` is missing"));
    assert!(ask("\n")["error"].is_string());
    let answer = ask(&request("Find order 303"));
    let fields = ["action", "ref", "value", "sure", "finished", "advice"].map(|field| answer[field].clone());
    assert_eq!(json!(fields), json!(["fill", "7", "303", false, false, null]));
    assert!(answer["workflow"] == trodden.json(&["list"])[0]["id"] && answer["confidence"].as_f64() > Some(0.5));
    drop(input);
    assert!(child.wait().unwrap().success());
    assert_eq!(trodden.text(&["export", "--format", "runs"]), stored);
}

#[test]
fn offline_next_works_on_words_and_says_so_once() {
    let trodden = Trodden::new();
    trodden.run(&["learn", "-"], &search(101));
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut command = trodden.command(&["next", "--explain"]);
    command
        .env_remove("TRODDEN_EMBEDDINGS")
        .env("HOME", trodden.0.path())
        .env("HF_ENDPOINT", format!("http://{closed_port}"));
    let output = finish(
        command,
        &["Find order 5", "Look up order 6", "Where is my parcel?", "Track a purchase"].map(request).concat(),
    );
    assert_eq!(stderr(&output).matches("by words alone").count(), 1, "{}", stderr(&output));
    assert!(String::from_utf8_lossy(&output.stdout).lines().take(2).all(|line| line.contains(r#""action":"fill""#)));
    assert!(stderr(&trodden.run(&["next", "--embeddings", "examples"], "")).starts_with("error: examples/config.json"));
}

#[test]
fn eval_measures_a_stream_and_draws_its_curve() {
    let trodden = Trodden::new();
    let picture = trodden.0.path().join("curve.svg");
    let stream = trodden.json(&["eval", "--stream", HELPDESK, "--ablations", "--curve", picture.to_str().unwrap()]);
    let success = |scores: &Value| scores["step_success"].as_f64().unwrap();
    assert_eq!((&stream["tasks"], &stream["steps"], success(&stream["curve"][0][1])), (&json!(12), &json!(88), 0.0));
    assert!(success(&stream) > 50.0 && success(&stream) > success(&stream["ablations"]["raw ids"]), "{stream}");
    assert_eq!(std::fs::read_to_string(picture).unwrap().matches("<polyline").count(), 3);
    assert!(success(&trodden.json(&["eval", "--learn", HELPDESK, "--test", HELPDESK])) > success(&stream));
    assert_eq!(trodden.json(&["list"]), json!([]));
}

#[test]
fn the_demo_records_rehearses_calls_and_stops() {
    let shown = Trodden::new().json(&["demo"]);
    let statuses = ["rehearsal", "call", "stop"].map(|part| shown[part]["status"].as_str().unwrap());
    assert_eq!((statuses, shown["call"]["proof"].as_str()), (["rehearsed", "done", "stopped"], Some("read")));
}
