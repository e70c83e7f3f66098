//! An app's workflows for other tools. Those that are stale or retired are left out.

pub mod awm;
pub mod playwright;
pub mod skill;

use trodden_advice::{AppMemory, Status, Workflow};

/// The workflows in use, best supported first.
fn in_use(memory: &AppMemory) -> Vec<&Workflow> {
    let is_used = |workflow: &&Workflow| {
        workflow.is_listed() && !matches!(memory.status(workflow), Status::Stale | Status::Retired)
    };
    let mut workflows: Vec<&Workflow> = memory.workflows.values().filter(is_used).collect();
    workflows.sort_by_key(|workflow| std::cmp::Reverse(workflow.support));
    workflows
}

/// A name of lower-case ASCII letters, digits and single hyphens.
pub fn slug(name: &str, limit: usize) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    joined[..joined.len().min(limit)].trim_end_matches('-').to_owned()
}

/// Page text must not begin a line of its own.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
