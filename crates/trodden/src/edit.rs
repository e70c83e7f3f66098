//! A workflow as text that a person can change.

use trodden_advice::memory::Event;
use trodden_advice::{AppMemory, Workflow};
use trodden_formats::workflow;
use trodden_page::text::list;

use crate::{Error, ErrorKind, Memory, Result, WorkflowSummary};

impl Memory {
    /// A workflow's description and steps as TOML, for [`Memory::edit`].
    pub fn workflow_text(&self, workflow: &str) -> Result<String> {
        let (index, id) = self.find_workflow(&self.reader()?, workflow)?;
        let workflow = &index.memory.workflows[&id];
        check_editable(&index.memory, workflow).map(|()| workflow::write(workflow))
    }

    /// Makes a changed text the workflow's new version, after checking it and masking its secrets. A text with no
    /// change makes none, and one that was taken from another version than the current one is refused.
    pub fn edit(&self, workflow: &str, text: &str) -> Result<WorkflowSummary> {
        self.amend(workflow, |memory, workflow| {
            check_editable(memory, workflow)?;
            let version = workflow::read(text, workflow, &self.secrets).map_err(|fault| {
                let kind = if matches!(fault, workflow::Fault::Outdated { .. }) {
                    ErrorKind::Conflict
                } else {
                    ErrorKind::Invalid
                };
                Error::new(kind, self.secrets.mask(&fault.to_string()), fault.hint())
            })?;
            let is_changed = version.title != workflow.title || version.steps != workflow.steps;
            Ok(is_changed.then(|| (workflow.id.clone(), Event::Edited(version))).into_iter().collect())
        })
    }
}

fn check_editable(memory: &AppMemory, workflow: &Workflow) -> Result<()> {
    let callees: Vec<String> =
        memory.callees(workflow).map(|callee| format!("{} ({})", callee.id, callee.description)).collect();
    if callees.is_empty() {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Invalid,
        "this workflow has no steps of its own",
        format!("edit one that it calls: {}", list(&callees)),
    ))
}
