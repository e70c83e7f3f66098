//! The way that a run with free steps took in the end, and the way back from a form whose write was refused.

use trodden_page::run::Effect;
use trodden_page::{Action, Run, RunStep, Snapshot};
use trodden_tool::untaught::Permit;

use crate::untaught::halt::OrHalt;
use crate::untaught::session::Session;

/// The element of a page that has the role, the name and the place among its look-alikes of one on an earlier page.
fn counterpart(page: &Snapshot, earlier: &Snapshot, node: usize) -> Option<usize> {
    let alike = |on: &Snapshot| -> Vec<usize> {
        let is_alike =
            |&other: &usize| on.nodes[other].role == earlier.nodes[node].role && on.name(other) == earlier.name(node);
        (0..on.nodes.len()).filter(is_alike).collect()
    };
    alike(page).get(alike(earlier).iter().position(|&own| own == node)?).copied()
}

/// Whether a control of an earlier page can't be used on this one, as a button can't once its form is on its way.
pub(super) fn is_disabled_on(page: &Snapshot, earlier: &Snapshot, control: usize) -> bool {
    page.by_reference(&earlier.nodes[control].reference).is_some_and(|own| page.nodes[own].state.disabled)
}

fn url_of(step: &RunStep) -> Option<&str> {
    step.page.as_ref().map(|page| page.url.as_str())
}

fn has_written(step: &RunStep) -> bool {
    step.effect.is_some_and(Effect::may_write)
}

impl Session<'_> {
    pub fn run_so_far(&self) -> Run {
        let (app, task) = (Some(self.app.clone()), self.task.clone());
        Run { app, task, steps: self.route_steps(), final_page: Some(self.tab.seen.clone()), ..Run::default() }
    }

    /// The steps of the way that was taken in the end: those that signed in, and all since the start page was last
    /// opened. Where a run begins is no step of it.
    pub fn route_steps(&self) -> Vec<RunStep> {
        let is_start =
            |step: &RunStep| step.action == Action::Goto && step.value.as_ref() == Some(&self.tab.request.url);
        let has_results = self.free.as_ref().is_some_and(|free| !free.results.is_empty());
        let unwritten = self.tab.steps.iter().take_while(|step| !has_written(step) || self.is_sign_in_step(step));
        let mut starts = unwritten.enumerate().filter(|(_, step)| is_start(step));
        // What a tool has read is part of the way.
        let start = if has_results { starts.next() } else { starts.last() }.map_or(0, |(at, _)| at + 1);
        let earlier = self.tab.steps[..start].iter().filter(|step| self.is_sign_in_step(step));
        earlier.chain(&self.tab.steps[start..]).cloned().collect()
    }

    fn is_sign_in_step(&self, step: &RunStep) -> bool {
        step.workflow.as_ref().is_some_and(|id| self.tab.is_of_sign_in(id))
    }

    /// Notes that the steps from a place on have written nothing, although a replay meant them to.
    pub fn disown_writes(&mut self, from: usize, reason: &str) -> OrHalt {
        let Some(at) = (from..self.tab.steps.len())
            .rfind(|&at| has_written(&self.tab.steps[at]) && !self.is_sign_in_step(&self.tab.steps[at]))
        else {
            return Ok(());
        };
        self.tab.steps[from..=at]
            .iter_mut()
            .filter(|step| has_written(step))
            .for_each(|step| step.effect = Some(Effect::Read));
        self.tab.steps[at].error = Some(reason.to_owned());
        self.free.get_or_insert_default().dead_ends.push(at + 1);
        let (before, control) = self.tab.steps[at].snapshot();
        self.recover_form(&before, control)
    }

    /// Leaves out of a run that is done each write that was refused, and what was entered for one that was then given up.
    pub fn drop_dead_ends(&mut self) {
        let mut is_kept: Vec<bool> = self.tab.steps.iter().map(|step| step.error.is_none()).collect();
        for &end in self.free.iter().flat_map(|free| &free.dead_ends) {
            let url = self.tab.steps.get(end).and_then(url_of);
            let is_here = |step: &&RunStep| url_of(step) == url;
            let first =
                end - self.tab.steps[..end].iter().rev().take_while(|step| is_here(step) && !has_written(step)).count();
            let stay = &self.tab.steps[first..end + self.tab.steps[end..].iter().take_while(is_here).count()];
            if !stay.iter().any(has_written) {
                // The last step on the page is the one that left it.
                is_kept[first..first + stay.len().saturating_sub(1)].fill(false);
            }
        }
        let mut is_kept = is_kept.into_iter();
        self.tab.steps.retain(|_| is_kept.next().unwrap_or(true));
    }

    /// Looks at the page after a write was held back. A form that waits for its answer has its button disabled, so it
    /// is fetched and filled again. Those steps are in the run already.
    pub(super) fn recover_form(&mut self, before: &Snapshot, control: Option<usize>) -> OrHalt {
        self.tab.observe()?;
        if self.tab.browser.dialog().is_some()
            || !control.is_some_and(|node| is_disabled_on(&self.tab.page, before, node))
        {
            return Ok(());
        }
        let is_of_form =
            |step: &&RunStep| url_of(step) == Some(&before.url) && !has_written(step) && step.action != Action::Goto;
        let mut entries: Vec<RunStep> =
            self.tab.steps.iter().rev().take_while(is_of_form).filter(|step| step.error.is_none()).cloned().collect();
        self.tab.permit(Permit::Nothing, false);
        let mut is_going = self.tab.act(&Action::Goto, None, &before.url)?.is_ok();
        self.tab.observe()?;
        if self.tab.browser.dialog().is_some_and(|dialog| dialog.kind == "beforeunload") {
            self.tab.browser.act(&Action::Dialog, None, "accept")?;
            self.tab.observe()?;
        }
        while let Some(step) = entries.pop().filter(|_| is_going && self.tab.browser.dialog().is_none()) {
            let (page, node) = step.snapshot();
            let own = node
                .and_then(|node| counterpart(&self.tab.page, &page, node))
                .map(|node| self.tab.page.nodes[node].reference.clone());
            let value = step.value.as_deref().filter(|value| trodden_page::redact::placeholder_name(value).is_none());
            is_going = own.is_none() || self.tab.act(&step.action, own.as_deref(), value.unwrap_or_default())?.is_ok();
            self.tab.observe()?;
        }
        self.tab.note("The form was fetched and filled again, since its button had been disabled");
        Ok(())
    }
}
