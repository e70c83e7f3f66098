//! What the loop that drives a browser needs from memory.

use trodden_advice::memory::requests::RequestKind;
use trodden_advice::task::{BoundTask, CheckedCall, Objection};
use trodden_page::Secrets;
use trodden_page::run::limits;
use trodden_page::text::{composed, list, quote};

use crate::{Error, ErrorKind, Memory, Result};

/// A task with its steps, or why the task is not begun.
type Planned = std::result::Result<BoundTask, Objection>;

impl Memory {
    #[doc(hidden)]
    pub fn bind_task(&self, app: &str, task: &str) -> Result<Planned> {
        limits::check_task(task)?;
        let index = self.index(&self.reader()?, app)?;
        Ok(BoundTask::of(&index, &composed(task.trim().to_owned())))
    }

    /// The calls that a task says word for word.
    #[doc(hidden)]
    pub fn calls_in(&self, app: &str, task: &str) -> Result<Option<Vec<CheckedCall>>> {
        Ok(self.index(&self.reader()?, app)?.calls_in(&composed(task.trim().to_owned())))
    }

    /// If a task gives a secret where a known phrasing has one: this memory with that secret, and the task without it.
    #[doc(hidden)]
    pub fn take_secret(&self, app: &str, task: &str) -> Result<Option<(Self, String)>> {
        limits::check_task(task)?;
        let found = self.index(&self.reader()?, app)?.secret_in(&composed(task.trim().to_owned()));
        Ok(found.map(|(task, (name, value))| (self.clone().with_secret(&name, &value), task)))
    }

    #[doc(hidden)]
    pub fn bind_calls(&self, app: &str, calls: &[CheckedCall]) -> Result<Planned> {
        Ok(BoundTask::of_calls(&self.index(&self.reader()?, app)?, calls))
    }

    /// The app's sign-in, and how the routes near an unknown task begin.
    #[doc(hidden)]
    pub fn opening(&self, app: &str, task: &str) -> Result<BoundTask> {
        let index = self.index(&self.reader()?, app)?;
        Ok(BoundTask::opening(&index, task, &self.expectation(crate::matching::Scope::App(app), task)?.matches))
    }

    /// The routes that a verification of an app walks.
    #[doc(hidden)]
    pub fn examples(&self, app: &str) -> Result<Vec<BoundTask>> {
        Ok(BoundTask::examples(&self.index(&self.reader()?, app)?))
    }

    /// The workflow's app, and its steps with these values.
    #[doc(hidden)]
    pub fn bind_workflow(&self, workflow: &str, given: &[(String, String)]) -> Result<(String, Planned)> {
        let (index, id) = self.find_workflow(&self.reader()?, workflow)?;
        let workflow = &index.memory.workflows[&id];
        match BoundTask::of_workflow(&index, workflow, given) {
            Err(objection @ Objection::Slots { .. }) => {
                let slots: Vec<String> = workflow
                    .open_slots()
                    .filter(|&slot| !workflow.slots[slot].is_secret)
                    .map(|slot| format!("--set {}=…", workflow.slot_name(slot)))
                    .collect();
                let hint = format!(
                    "{} takes {}",
                    quote(&index.memory.description(workflow)),
                    if slots.is_empty() { "no values".to_owned() } else { list(&slots) }
                );
                Err(Error::new(ErrorKind::Invalid, objection.to_string(), hint))
            }
            planned => Ok((index.memory.app.clone(), planned)),
        }
    }

    /// The kinds of request that the app's runs have shown to read, although they look like writes.
    #[doc(hidden)]
    pub fn known_reads(&self, app: &str) -> Result<Vec<RequestKind>> {
        let index = self.index(&self.reader()?, app)?;
        Ok(index.memory.workflows.values().flat_map(|workflow| workflow.harmless.clone()).collect())
    }

    #[doc(hidden)]
    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }
}
