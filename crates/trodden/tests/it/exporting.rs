//! Memory as files, and workflows for other tools.

use trodden::{Evidence, Export, Memory};

use crate::{empty, example, id_of, runs, taught};

/// All that a memory says of itself.
fn whole(memory: &Memory) -> String {
    let workflows = memory.list(None).unwrap().into_iter();
    let workflows: Vec<_> =
        workflows.map(|listed| (memory.show(&listed.id).unwrap(), memory.history(&listed.id).unwrap())).collect();
    let runs: Vec<String> = runs(memory).iter().map(trodden::Run::to_json).collect();
    format!("{workflows:#?}{runs:#?}{:?}{:?}", memory.apps().unwrap(), memory.origins("helpdesk").unwrap())
}

#[test]
fn files_restore_the_whole_memory_with_what_people_did_to_it() {
    let (folder, memory) = taught("helpdesk");
    let opening = id_of(&memory, "Open ticket {title}");
    memory.edit(&opening, &memory.workflow_text(&opening).unwrap().replace("Open ticket", "Look at")).unwrap();
    memory.retire(&id_of(&memory, "Go to Add ticket")).unwrap();
    memory.forget_workflow(&id_of(&memory, "Set priority of the ticket to {priority}")).unwrap();
    memory.report(runs(&memory)[0].id().unwrap(), false, Evidence::Check, "it was the wrong ticket").unwrap();
    memory.set_origins("helpdesk", &["https://desk.test".to_owned()]).unwrap();
    let files = folder.path().join("files");
    (0..2).for_each(|_| memory.export_files(None, &files).unwrap());
    assert!(
        memory.tenant("mistyped").export_files(None, &files).is_err()
            && memory.export_files(Some("x"), &files).is_err()
    );

    let (_other, restored) = empty();
    for new in [12, 0] {
        let imported = restored.learn_files(&[&files], &Default::default(), |_| {}).unwrap();
        assert_eq!((imported.runs, imported.skipped), (new, Vec::new()));
        let (ours, theirs) = (whole(&memory), whole(&restored));
        assert_eq!(ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs), None);
        assert_eq!(ours.len(), theirs.len());
    }
}

#[test]
fn awm_s_text_reads_back_and_a_skill_keeps_to_its_format() {
    let (folder, memory) = taught("helpdesk");
    memory.learn_files(&[example("gitea")], &Default::default(), |_| {}).unwrap();
    memory.retire(&id_of(&memory, "Go to Add ticket")).unwrap();
    let awm = memory.export("helpdesk", Export::Awm).unwrap();
    assert!(
        awm.text.contains("## Open ticket {title}\n[link]  {title} -> CLICK\n")
            && !awm.text.contains("Go to Add ticket"),
        "{}",
        awm.text
    );
    std::fs::write(folder.path().join(&awm.path), &awm.text).unwrap();
    let imported = empty().1.learn_files(&[folder.path().join(&awm.path)], &Default::default(), |_| {}).unwrap();
    assert_eq!((imported.runs, imported.steps), (awm.text.matches("## ").count(), awm.text.matches("-> ").count()));

    let skill = memory.export("helpdesk", Export::Skill).unwrap();
    assert_eq!(skill.path, "helpdesk/SKILL.md");
    assert!(
        skill.text.starts_with("---\nname: helpdesk\ndescription: \"")
            && skill.text.lines().nth(2).unwrap().len() < 1024
    );
    assert!(skill.text.contains("click button \"Save\" (writes)") && skill.text.lines().count() < 500);
}
