//! Going straight to the address where a chain of clicks has always ended.

use trodden_page::Snapshot;
use trodden_page::address::{self, Address};
use trodden_page::run::Action;

use super::fit;
use crate::memory::{Argument, Source};
use crate::task::{BoundStep, Clause, Entry};

pub struct Shortcut {
    /// Without an origin.
    pub address: String,
    /// The step that comes next there.
    pub at: usize,
}

impl Clause {
    /// The farthest address that two or more runs all came to by clicks that only read, from the step at `from`.
    /// It must hold every value that those clicks used, or it would lead to the example's record.
    pub fn shortcut(&self, from: usize, min_clicks: usize) -> Option<Shortcut> {
        let is_read_here = |step: &BoundStep| {
            self.steps.iter().any(|later| matches!(later.entry, Entry::Read { call, .. } if call == step.call))
        };
        let only_leads_on = |step: &&BoundStep| {
            // What is typed for a form that only reads is in the address too, if that holds every value.
            let asks = step.workflow.is_watched
                && !step.workflow.may_write()
                && matches!(step.step().action, Action::Fill | Action::Press)
                && step.step().slots().all(|slot| self.call(step).arguments[slot].task_slots().next().is_some());
            (asks || step.step().action == Action::Click && !step.edits())
                && !step.step().downloads
                && !step.writes
                && !is_read_here(step)
        };
        let reach = self.steps.iter().take_while(only_leads_on).count();
        let ends_call = |at: &usize| self.steps.get(*at).is_none_or(|next| next.index == 0);
        (from + min_clicks..=reach).rev().filter(ends_call).find_map(|at| {
            let address = self.address_after(self.steps[at - 1].call)?;
            Some(Shortcut { address, at })
        })
    }

    fn address_after(&self, call: usize) -> Option<String> {
        let (calls, siblings) = (&self.found.phrasing().calls, self.found.siblings());
        let template = calls[call].leads_to.as_ref()?;
        let arguments: Vec<&Argument> = calls[..=call].iter().flat_map(|call| &call.arguments).collect();
        let used: Vec<usize> = template.slots().flat_map(|slot| arguments[slot].task_slots()).collect();
        let is_in_address = |argument: &&Argument| {
            !matches!(argument.source, Source::Rank(_)) && argument.task_slots().all(|slot| used.contains(&slot))
        };
        // A click that opened a menu or a dialog has left something that no address brings back.
        let is_plain_page = self.steps.iter().rfind(|step| step.call == call).is_some_and(|last| {
            last.workflow.after.dialog.is_none() && last.workflow.after.pattern != last.workflow.before.pattern
        });
        let is_agreed =
            siblings.len() >= 2 && siblings.iter().all(|other| other.calls[call].leads_to == calls[call].leads_to);
        (is_agreed && is_plain_page && arguments.iter().all(is_in_address))
            .then(|| template.try_render(|slot| address::encode(&self.found.value_of(arguments[slot])?)))?
    }

    /// Whether a page is the one that the clicks would have led to.
    pub fn has_landed(&self, shortcut: &Shortcut, page: &Snapshot) -> bool {
        let next = Some(shortcut.at).filter(|&at| at < self.steps.len());
        let reached = &self.steps[shortcut.at - 1].workflow.after.pattern;
        (Address::parse(&shortcut.address).segments().eq(page.address().segments())
            || !reached.contains('*') && self.covers(reached, page))
            && crate::learn::trouble::barrier(page)
                .is_none_or(|(_, text)| crate::memory::holds_value(text, &self.values()))
            && fit(&self.steps[shortcut.at - 1].workflow.after, page) >= 0.5
            && self.doubt(next, page).is_none()
    }
}
