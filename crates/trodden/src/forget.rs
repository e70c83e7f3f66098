//! Forgetting a run, a workflow or an app, with all that was derived from it.

use serde::Serialize;
use trodden_advice::{AppMemory, ItemId, ItemKind, Workflow};
use trodden_page::journal::Attempt;
use trodden_store::Writer;

use crate::origins::no_such_app;
use crate::revision::Edit;
use crate::show::no_such_run;
use crate::{Memory, Result};

/// What is gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Forgotten {
    /// The runs, each with its lesson.
    pub runs: usize,
    /// The workflows.
    pub workflows: usize,
    /// The intents.
    pub intents: usize,
}

impl Forgotten {
    fn all_of(memory: &AppMemory, runs: usize) -> Self {
        let workflows = memory.workflows.values().filter(|workflow| workflow.is_listed()).count();
        Self { runs, workflows, intents: memory.intents.len() }
    }

    fn except(self, left: &AppMemory) -> Self {
        let left = Self::all_of(left, 0);
        Self {
            workflows: self.workflows.saturating_sub(left.workflows),
            intents: self.intents.saturating_sub(left.intents),
            ..self
        }
    }
}

impl Memory {
    /// Erases a run. Whatever it stood behind is made again from the other runs, or goes with it.
    pub fn forget_run(&self, id: &str) -> Result<Forgotten> {
        let writer = self.writer()?;
        let (head, route) = writer.head(id)?.zip(writer.route(id)?).ok_or_else(|| no_such_run(id))?;
        let mut edit = Edit::begin(self, writer, &head.app)?;
        let before = Forgotten::all_of(&edit.memory, 1);
        edit.writer.delete_run(id)?;
        self.forget_versions(&mut edit.writer, &head.app, id)?;
        edit.rebuild(&route.items())?;
        crate::programs::drop_completions(&mut edit.writer, &edit.memory, None)?;
        let mut derived = route.workflows.iter().map(|workflow| &workflow.id).chain([&route.intent]);
        derived.try_for_each(|item| edit.forget_rulings(item))?;
        let mut attempts = edit.writer.attempts_of(&head.app)?;
        attempts.retain(|attempt| attempt.run() == Some(id));
        self.forget_attempts(&mut edit.writer, &attempts)?;
        let forgotten = before.except(&edit.memory);
        // The journal and the origins are derived from no run, so an app that has either stays.
        let is_in_use = edit.writer.has_attempts(&head.app)? || !edit.writer.origins(&head.app)?.is_empty();
        let has_tools = !crate::programs::kept_in(&edit.writer, &head.app)?.is_empty();
        let has_notes = !edit.writer.notes(&head.app)?.is_empty();
        if !is_in_use && !has_tools && !has_notes && edit.writer.run_ids(Some(&head.app))?.is_empty() {
            edit.writer.delete_app(&head.app)?;
            edit.writer.commit()?;
        } else {
            edit.commit()?;
        }
        self.store.erase_remains()?;
        self.remove_screenshot(&head.app, id).map(|()| forgotten)
    }

    /// Removes a workflow and those that call it. Its runs stay and no longer count for it, so it comes back
    /// only if a new run shows it.
    pub fn forget_workflow(&self, workflow: &str) -> Result<Forgotten> {
        let writer = self.writer()?;
        let (index, id) = self.find_workflow(&writer, workflow)?;
        let mut edit = Edit::begin(self, writer, &index.memory.app)?;
        let forgotten = &index.memory.workflows[&id];
        // Without the workflow that made up their whole route, these runs no longer say how their task is done.
        let is_whole_route = |route: &trodden_advice::Route| {
            route.followed.is_none()
                && (forgotten.task.is_some() || route.phrasing.calls.len() == forgotten.calls.len().max(1))
        };
        let mut intents = Vec::new();
        for run in edit.runs_behind(&ItemId::new(ItemKind::Workflow, &id))? {
            if let Some(route) = edit.writer.route(&run)?.filter(is_whole_route) {
                intents.push(ItemId::new(ItemKind::Intent, &route.intent));
                edit.set_link(&intents[intents.len() - 1], &run, false)?;
            }
        }
        intents.sort();
        intents.dedup();
        edit.rebuild(&intents)?;
        let is_derived = |other: &&Workflow| other.id == id || other.calls.iter().any(|call| call.workflow == id);
        index
            .memory
            .workflows
            .values()
            .filter(is_derived)
            .for_each(|other| edit.remove(&ItemId::new(ItemKind::Workflow, &other.id)));
        crate::programs::drop_completions(&mut edit.writer, &edit.memory, Some(&id))?;
        let forgotten = Forgotten::all_of(&index.memory, 0).except(&edit.memory);
        edit.commit()?;
        self.store.erase_remains()?;
        Ok(forgotten)
    }

    /// Erases an app with its runs and all that was learned from them. A key under which it wrote stays used.
    pub fn forget_app(&self, app: &str) -> Result<Forgotten> {
        let mut writer = self.writer()?;
        if writer.revision(app)?.is_none() {
            return Err(no_such_app(app));
        }
        let forgotten = Forgotten::all_of(&self.take(&writer, app)?, writer.run_ids(Some(app))?.len());
        let attempts = writer.attempts_of(app)?;
        writer.delete_app(app)?;
        self.forget_attempts(&mut writer, &attempts)?;
        writer.commit()?;
        self.store.erase_remains()?;
        self.remove_files(app).map(|()| forgotten)
    }

    fn forget_attempts(&self, writer: &mut Writer, attempts: &[Attempt]) -> Result<()> {
        attempts.iter().try_for_each(|attempt| match attempt.forgotten() {
            Some(rest) => writer.set_attempt(&rest.masked(&self.secrets)),
            None => writer.delete_attempt(&attempt.key),
        })?;
        Ok(())
    }
}
