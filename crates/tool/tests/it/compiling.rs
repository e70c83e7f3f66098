//! Examples that were recorded on the apps of `evals/`, without the replies that their programs don't need.

use trodden_tool::program::{Action, File};
use trodden_tool::{Recording, compile};

fn example(name: &str) -> Recording {
    let path = format!("{}/tests/examples/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn names() -> Vec<String> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/examples")).unwrap();
    files.map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned()).collect()
}

#[test]
fn each_example_gives_its_program() {
    for name in names() {
        let program = compile(&example(&name)).program;
        assert_eq!(program.problems, [""; 0], "{name}");
        assert_eq!(File::parse(&program.to_string()), Ok(File::Tool(Box::new(program.clone()))));
        insta::assert_snapshot!(name, program);
    }
}

#[test]
fn no_program_holds_a_password_or_a_token_of_its_example() {
    for example in names().iter().map(|name| example(name)) {
        let compiled = compile(&example);
        let text = format!("{}{}", compiled.program, compiled.sign_in.unwrap());
        let is_secret = |value: &&String| value.len() > 16 && !value.starts_with(['{', '[', '/']);
        for secret in example.tokens.iter().chain(&example.credentials).filter(is_secret) {
            assert!(!text.contains(secret), "{} holds {secret}", example.tool);
        }
        assert!(text.contains("{secret:PASSWORD}") && !text.contains("test-pass-123"));
    }
}

#[test]
fn the_name_of_a_tool_decides_nothing() {
    let original = example("form");
    let renamed = compile(&Recording { tool: "delete_or_add".to_owned(), ..original.clone() }).program;
    let program = compile(&original).program;
    assert_eq!(
        trodden_tool::Program { tool: program.tool.clone(), description: program.description.clone(), ..renamed },
        program
    );
}

#[test]
fn a_value_that_the_example_never_used_is_a_problem() {
    let mut example = example("form");
    example.arguments.insert("colour".to_owned(), vec!["Mauve".to_owned()]);
    assert_eq!(
        compile(&example).program.problems,
        [r#"no step enters or picks the value "Mauve" of colour; declare it as the page shows it"#]
    );
}

#[test]
fn an_answer_that_nothing_showed_is_a_problem() {
    let example = Recording { answer: Some("Mauve".to_owned()), ..example("rows") };
    assert!(compile(&example).program.problems[0].contains(r#"holds the answer "Mauve""#));
}

#[test]
fn an_example_that_is_cut_short_compiles_without_a_panic() {
    for whole in names().iter().map(|name| example(name)) {
        for count in (0..whole.events.len()).step_by(2) {
            let mut cut = whole.clone();
            cut.exchanges.truncate(cut.events[count].first_exchange);
            cut.events.truncate(count);
            cut.afterwards.clear();
            let program = compile(&cut).program;
            assert!(program.steps.iter().filter(|step| step.action == Action::Fill).count() <= count);
            assert!(trodden_tool::reads_to_repeat(&cut).iter().all(|request| !request.declares_a_change()));
        }
    }
}
