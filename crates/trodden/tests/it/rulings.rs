//! What a person has said of a workflow outlives the runs behind it.

use trodden::{Evidence, Memory, Status};

use crate::{empty, id_of, runs, taught};

fn status(memory: &Memory, id: &str) -> Status {
    memory.show(id).unwrap().summary.status
}

fn closing(memory: &Memory) -> (Vec<trodden::Run>, String) {
    let mut runs = runs(memory);
    runs.retain(|run| serde_json::to_value(run).unwrap()["task"].as_str().unwrap().starts_with("Close"));
    let listed = memory.list(None).unwrap();
    (runs, listed.into_iter().find(|own| own.description.starts_with("Close the ticket")).unwrap().id)
}

#[test]
fn rulings_wait_while_a_workflow_s_only_run_counts_as_failed() {
    let ((_source, source), (_folder, memory)) = (taught("helpdesk"), empty());
    let run = memory.learn(closing(&source).0.remove(0)).unwrap().id;
    let (id, tool) = (id_of(&memory, "Go to Tickets"), memory.tools(None).unwrap().remove(0).name);
    memory.edit(&id, &memory.workflow_text(&id).unwrap().replace("Go to Tickets", "See the list")).unwrap();
    memory.retire(&id).unwrap();
    memory.rename_tool(None, &tool, "shut").unwrap();
    memory.report(&run, false, Evidence::Check, "").unwrap();
    assert_eq!(memory.list(None).unwrap(), []);
    memory.report(&run, true, Evidence::Check, "").unwrap();
    assert_eq!((id_of(&memory, "See the list"), status(&memory, &id)), (id.clone(), Status::Retired));
    assert_eq!(memory.tools(None).unwrap()[0].name, "shut");

    memory
        .learn(serde_json::from_value(serde_json::json!({"app": "helpdesk", "task": "Look", "steps": []})).unwrap())
        .unwrap();
    memory.forget_run(&run).unwrap();
    memory.learn(closing(&source).0.remove(1)).unwrap();
    assert_eq!((id_of(&memory, "Go to Tickets"), status(&memory, &id)), (id, Status::Retired));
}

#[test]
fn a_retired_task_can_be_approved_after_one_of_its_two_runs_is_forgotten() {
    let (_folder, memory) = taught("helpdesk");
    let (runs, id) = closing(&memory);
    memory.retire(&id).unwrap();
    memory.forget_run(serde_json::to_value(&runs[0]).unwrap()["id"].as_str().unwrap()).unwrap();
    assert_eq!((status(&memory, &id), memory.approve(&id).unwrap().status), (Status::Retired, Status::Trusted));
}

#[test]
fn approving_a_task_brings_back_no_workflow_that_it_shares() {
    let (_folder, memory) = taught("helpdesk");
    let shared = id_of(&memory, "Go to Tickets");
    memory.retire(&shared).unwrap();
    let refusal = memory.approve(&closing(&memory).1).unwrap_err().to_string();
    assert!(refusal.contains(&shared) && status(&memory, &shared) == Status::Retired, "{refusal}");
}
