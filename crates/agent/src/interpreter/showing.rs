//! A rehearsal that waits before one step, while a person does that step in its window.

use std::ops::Range;
use std::time::Duration;

use trodden_browser::Declared;
use trodden_tool::mend::is_shown;
use trodden_tool::program::{Action, Step};
use trodden_tool::recording::Event;
use trodden_tool::{Scope, spellings};

use super::visit::Visit;
use crate::error::{OrStop, Outcome};

/// How often the window is looked at, and how long a gesture's last events may take.
const GLANCE: Duration = Duration::from_millis(200);

pub struct Shown {
    pub scope: Scope,
    pub events: Vec<Event>,
    /// The places of the steps that the events stand for.
    pub places: Range<usize>,
}

impl Visit<'_> {
    /// `is_over` is the person's own word that the step is done, and closing the window is too.
    pub fn watch(&mut self, at: usize, is_over: &mut dyn FnMut() -> bool) -> Outcome<Shown> {
        self.pause = Some(at);
        self.run()?;
        let program = self.scope.program.clone();
        let step = &program.steps[at];
        let scope = self.at_first_item(step);
        let next = program.steps[at + 1..].iter().find(|own| own.action != Action::Hover);
        let (was_there, next_was_there) = (self.has(Some(step)), self.has(next));
        self.read_ahead(true)?;
        self.gatekeeper.rules().scope = Scope { readings: self.scope.readings.clone(), ..scope.clone() };
        self.gatekeeper.rules().due = program.writes.keys().cloned().collect();
        self.browser.witness(Declared { values: spellings(&scope.arguments), ..Declared::default() }).or_stop()?;
        self.browser.hand_over().or_stop()?;
        let words = step.in_words(&|template| scope.in_words(template));
        self.supervisor.note(&format!("In the window, do step {}: {}", at + 1, self.memory.secrets().mask(&words)));
        self.supervisor
            .note("No write is sent. If it doesn't go on by itself, or the step is not needed, press Enter here.");
        let end = loop {
            if self.browser.wait(GLANCE).is_err() || is_over() {
                break at + usize::from(!was_there);
            } else if self.browser.events().is_empty() || self.browser.dialog().is_some() {
                continue;
            } else if self.has_reached_write() {
                break program.first_sender().unwrap_or(at).max(at) + 1;
            }
            let is_done = match is_shown(&scope, step, self.browser.events()) {
                _ if !step.sends.is_empty() => false,
                Some(is_done) => is_done,
                None if was_there => false,
                None => next_was_there || next.is_some_and(|own| own.on.is_empty()) || self.has(next),
            };
            if is_done {
                break at + 1;
            }
        };
        let _ = self.browser.wait(GLANCE);
        Ok(Shown { scope, events: self.browser.events().to_vec(), places: at..end })
    }

    fn at_first_item(&self, step: &Step) -> Scope {
        step.each.as_ref().map_or_else(|| self.scope.clone(), |list| self.scope.narrowed(list, 0))
    }

    fn has(&mut self, step: Option<&Step>) -> bool {
        step.is_some_and(|step| {
            self.locate(&step.on, step.frame, &self.at_first_item(step)).is_ok_and(|found| found.len() == 1)
        })
    }

    fn has_reached_write(&self) -> bool {
        let rules = self.gatekeeper.rules();
        rules.rehearsed.is_some() || rules.held.iter().any(|(request, own)| request.navigates || !own.is_empty())
    }
}
