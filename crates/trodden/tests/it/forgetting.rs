use serde_json::json;
use trodden::ErrorKind;

use crate::{changed, empty, example, files_hold, id_of, runs, taught};

#[test]
fn forgetting_a_run_leaves_the_memory_that_the_others_give() {
    let (folder, memory) = taught("helpdesk");
    let stored = runs(&memory);
    assert!(files_hold(&folder, "Reproduced on staging"));
    assert_eq!(memory.forget_run(stored[2].id().unwrap()).unwrap().workflows, 1);
    assert!(!files_hold(&folder, "Reproduced on staging"));

    let (_other, without) = empty();
    stored.iter().filter(|run| **run != stored[2]).for_each(|run| drop(without.learn(run.clone()).unwrap()));
    assert_eq!(memory.list(None).unwrap(), without.list(None).unwrap());
}

#[test]
fn a_copy_takes_over_from_a_forgotten_run() {
    let (_folder, memory) = taught("helpdesk");
    let (first, before) = (runs(&memory).remove(0), id_of(&memory, "Go to Add ticket"));
    memory.learn(changed(&first, |run| run["id"] = json!("copy"))).unwrap();
    memory.forget_run(first.id().unwrap()).unwrap();
    assert_eq!(memory.show(&before).unwrap().summary.support, 2);
}

#[test]
fn a_workflow_takes_its_callers_along_and_stays_forgotten() {
    let (_folder, memory) = taught("helpdesk");
    let id = id_of(&memory, "Open ticket {title}");
    assert_eq!(memory.forget_workflow(&id).unwrap().workflows, 5);
    memory.learn_files(&[example("helpdesk")], &Default::default(), |_| {}).unwrap();
    memory.forget_run(runs(&memory)[2].id().unwrap()).unwrap();
    assert!(memory.list(None).unwrap().iter().all(|workflow| workflow.id != id && !workflow.calls.contains(&id)));
    assert_eq!(memory.show(&id).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(runs(&memory).len(), 11);
}

#[test]
fn forgetting_an_app_erases_it_and_leaves_the_others() {
    let (folder, memory) = taught("helpdesk");
    memory.learn_files(&[example("gitea")], &Default::default(), |_| {}).unwrap();
    let others = memory.list(Some("gitea")).unwrap();
    assert_eq!(memory.forget_app("helpdesk").unwrap().runs, 12);
    assert_eq!(memory.list(None).unwrap(), others);
    assert!(!files_hold(&folder, "helpdesk"));
    assert_eq!(memory.forget_app("helpdesk").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn an_app_s_last_run_takes_neither_its_journal_nor_its_origins_along() {
    use trodden_page::journal::{Attempt, Write};
    let ((_folder, memory), run) = (empty(), runs(&taught("helpdesk").1).remove(0));
    let learn_and_forget = |meanwhile: &dyn Fn()| {
        let id = memory.learn(run.clone()).unwrap().id;
        meanwhile();
        memory.forget_run(&id).unwrap();
    };
    learn_and_forget(&|| ());
    assert!(memory.apps().unwrap().is_empty());
    learn_and_forget(&|| memory.set_origins("helpdesk", &["https://desk.test".to_owned()]).unwrap());
    assert_eq!(memory.origins("helpdesk").unwrap(), ["https://desk.test"]);

    memory.forget_app("helpdesk").unwrap();
    let attempt = Attempt { key: "k".to_owned(), app: "helpdesk".to_owned(), ..Attempt::default() };
    let write = Write {
        clause: 0,
        signature: "s".to_owned(),
        description: "Pay".to_owned(),
        is_free: false,
        is_confirmed: false,
    };
    learn_and_forget(&|| assert!(memory.begin_write(&mut attempt.clone(), write.clone()).unwrap()));
    assert_eq!(memory.unresolved().unwrap().len(), 1);
}
