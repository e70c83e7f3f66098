//! Rules about the project as a whole.

use std::collections::HashMap;
use std::process::Command;

use serde_json::Value;

use crate::{Trodden, root};

/// Each crate's arrows. A crate may use any crate that its arrows lead to.
const ARROWS: [(&str, &[&str]); 11] = [
    ("trodden-cli", &["trodden-server"]),
    ("trodden-server", &["trodden-agent"]),
    ("trodden-agent", &["trodden", "trodden-browser"]),
    ("trodden-browser", &["trodden-tool"]),
    ("trodden", &["trodden-store", "trodden-formats", "trodden-models"]),
    ("trodden-models", &[]),
    ("trodden-store", &["trodden-advice", "trodden-tool"]),
    ("trodden-formats", &["trodden-advice", "trodden-tool"]),
    ("trodden-advice", &["trodden-page"]),
    ("trodden-tool", &["trodden-page"]),
    ("trodden-page", &[]),
];

fn leads_to(from: &str, to: &str) -> bool {
    let (_, next) = ARROWS.iter().find(|(name, _)| *name == from).unwrap_or_else(|| panic!("{from} has no arrows"));
    next.iter().any(|&next| next == to || leads_to(next, to))
}

#[test]
fn crates_use_only_the_crates_that_their_arrows_lead_to() {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version", "1"])
        .current_dir(root())
        .output();
    let metadata: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    assert_eq!(packages.len(), ARROWS.len());
    for package in packages {
        for dependency in
            package["dependencies"].as_array().unwrap().iter().filter(|dependency| dependency["path"].is_string())
        {
            let (from, to) = (package["name"].as_str().unwrap(), dependency["name"].as_str().unwrap());
            assert!(leads_to(from, to), "{from} may not use {to}");
        }
    }
}

#[test]
fn page_advice_and_tool_do_no_io_and_only_the_command_prints_or_reads_the_environment() {
    for file in walkdir::WalkDir::new(root().join("crates")).into_iter().map(Result::unwrap) {
        let path = file.path().to_string_lossy().replace('\\', "/");
        if path.ends_with(".rs") && path.contains("/src/") && !path.contains("/crates/cli/src/") {
            let source = std::fs::read_to_string(file.path()).unwrap();
            let impure = ["std::fs", "std::net", "std::thread", "::now()", "async "];
            let is_pure = ["page", "advice", "tool"].iter().any(|name| path.contains(&format!("/crates/{name}/src")));
            let banned = ["println!", "std::env"].iter().chain(impure.iter().filter(|_| is_pure));
            banned.for_each(|banned| assert!(!source.contains(banned), "{path} uses {banned}"));
        }
    }
}

/// The lexicon is in `trodden-advice`, which `trodden-tool` can't reach. The interpreter could.
#[test]
fn the_interpreter_uses_no_advice() {
    for file in std::fs::read_dir(root().join("crates/agent/src/interpreter")).unwrap().map(Result::unwrap) {
        let source = std::fs::read_to_string(file.path()).unwrap();
        assert!(!source.contains("trodden_advice"), "{:?} uses it", file.file_name());
    }
}

/// Set `UPDATE_REFERENCE=1` to write the page again.
#[test]
fn the_command_reference_is_what_the_help_says() {
    let trodden = Trodden::new();
    let overview = trodden.text(&["--help"]);
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help");
    let mut page = format!("# Commands\n\nThis page is generated from `trodden --help`.\n\n```text\n{overview}```\n");
    let mut first_with: HashMap<String, &str> = HashMap::new();
    for name in names {
        let help = trodden.text(&[name, "--help"]).lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        let own = help.split("\nOptions of every command:").next().unwrap();
        let mut sections = vec![String::new()];
        for line in own.lines() {
            if line.ends_with(':') && !line.starts_with(' ') {
                sections.push(String::new());
            }
            *sections.last_mut().unwrap() += &format!("{line}\n");
        }
        let sections = sections.iter().map(|section| section.trim_end()).map(|section| {
            let (heading, first) =
                (section.lines().next().unwrap(), *first_with.entry(section.to_owned()).or_insert(name));
            if first == name || heading == "Options:" || heading == "Arguments:" {
                section.to_owned()
            } else {
                format!("{heading} as for {first}")
            }
        });
        page += &format!("\n## {name}\n\n```text\n{}\n```\n", sections.collect::<Vec<_>>().join("\n\n"));
    }
    let path = root().join("docs/commands.md");
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), page, "run the tests with UPDATE_REFERENCE=1");
}

#[test]
fn each_guarantee_names_tests_that_exist() {
    let files = ["crates", "python/tests"].into_iter().flat_map(|folder| walkdir::WalkDir::new(root().join(folder)));
    let tests = files
        .map(Result::unwrap)
        .filter(|file| file.path().strip_prefix(root()).unwrap().iter().any(|part| part == "tests"));
    let sources: String = tests.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
    let page = std::fs::read_to_string(root().join("docs/guarantees.md")).unwrap();
    let named: Vec<&str> = page.split('`').skip(1).step_by(2).filter(|name| name.contains('_')).collect();
    assert!(named.len() > 20);
    named.iter().for_each(|name| assert!(sources.contains(&format!(" {name}(")), "there is no test {name}"));
}

#[test]
fn bash_completes_commands_and_flags() {
    let script = Trodden::new().text(&["completions", "bash"]);
    let complete = |line: &str| {
        let asking = format!(
            "{script}\nCOMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _trodden trodden ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        let mut bash = Command::new("bash");
        bash.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped());
        String::from_utf8(crate::finish(bash, &asking).stdout).unwrap()
    };
    assert_eq!([complete("trodden ver"), complete("trodden run --dry")], ["verify\n", "--dry-run\n"]);
}
