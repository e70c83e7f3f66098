//! The form before its write: what the page has changed by itself, and putting back what it has lost.

use trodden_tool::gate::Mismatch;
use trodden_tool::program::{Action, Escape, Source, Step};
use trodden_tool::put_back::{self, PutBack};
use trodden_tool::{Scope, Stop, StopKind, letters, named_by};

use super::visit::Visit;
use crate::error::{OrStop, Outcome};

/// The steps before one that belong to its form.
fn form_steps(steps: &[Step], at: usize) -> std::ops::Range<usize> {
    let leaves =
        |step: &Step| !step.sends.is_empty() || matches!(step.action, Action::Goto | Action::Route | Action::Back);
    steps[..at].iter().rposition(leaves).map_or(0, |last| last + 1)..at
}

fn sets(step: &Step, parameter: &str) -> bool {
    matches!(step.action, Action::Fill | Action::Select | Action::Check) && step.value.uses(parameter)
}

fn is_in_dialog(step: &Step) -> bool {
    step.on.iter().any(|own| own.within.is_some())
}

impl Visit<'_> {
    /// Notes which controls hold something else than when they were first seen.
    pub fn note_controls(&mut self, step: &Step) -> Outcome {
        let mut sources = self.scope.program.writes.values().flat_map(|write| write.fields.iter().flatten());
        if !sources.any(|(_, source)| *source == Source::Default) || !step.action.needs_element() {
            return Ok(());
        }
        self.scope.changed_by_page.clear();
        for (name, values) in self.browser.controls(step.frame).or_stop()? {
            if *self.noted.first_controls.entry(name.clone()).or_insert_with(|| values.clone()) != values {
                self.scope.changed_by_page.insert(name, values);
            }
        }
        Ok(())
    }

    /// Gives the form what a write was held for lacking. False if that can't be done.
    pub fn put_back(
        &mut self,
        steps: &[Step],
        at: usize,
        write: &str,
        mismatches: &[Mismatch],
        scope: &Scope,
    ) -> Outcome<bool> {
        let Some(needed) = put_back::needed(scope, &scope.program.writes[write], mismatches) else { return Ok(false) };
        for need in needed {
            let is_done = match &need {
                PutBack::Parameter(name) => {
                    let own: Vec<usize> = form_steps(steps, at).filter(|own| sets(&steps[*own], name)).collect();
                    own.iter().try_for_each(|own| self.take(steps, *own, scope))?;
                    !own.is_empty()
                }
                PutBack::Field(name, values) => {
                    self.note_step(format!("put {name} back"), false);
                    self.browser.restore(name, values, steps[at].frame).or_stop()?
                }
            };
            if !is_done {
                return Ok(false);
            }
        }
        self.settle().map(|()| true)
    }

    /// Where no request shows a parameter, its control must hold it, and the step's element must stay under the pointer.
    pub fn check_unseen(&mut self, steps: &[Step], at: usize, scope: &Scope) -> Outcome {
        let unseen = scope.program.unseen();
        let changed = |step: &Step| {
            let words = step.in_words(&|template| scope.in_words(template));
            Stop::new(
                StopKind::Held,
                format!("no request shows what is written, and the page has changed under the step {words}"),
            )
        };
        if unseen.is_empty() {
            return Ok(());
        }
        let step = &steps[at];
        if let [element] = self.locate(&step.on, step.frame, scope)?.as_slice()
            && self.browser.act(&trodden_page::Action::Hover, Some(element), "").is_ok()
        {
            self.settle()?;
        }
        for earlier in steps[form_steps(steps, at)].iter().filter(|own| unseen.iter().any(|name| sets(own, name))) {
            // A switch that asks first shows its new state only after the answer.
            let is_asking = earlier.action == Action::Check && is_in_dialog(step) && !is_in_dialog(earlier);
            if !is_asking && scope.can_fill(&earlier.value) && !self.holds_its_value(earlier, scope)? {
                return Err(changed(earlier));
            }
        }
        Ok(())
    }

    /// A control that is gone, or that has taken its text out as a tag, says nothing against it.
    fn holds_its_value(&mut self, step: &Step, scope: &Scope) -> Outcome<bool> {
        let found = self.locate(&step.on, step.frame, scope)?;
        let ([element], Ok(value)) = (found.as_slice(), scope.text(&step.value, Escape::None)) else { return Ok(true) };
        let facts = self.browser.facts(element).or_stop()?;
        Ok(match step.action {
            Action::Check => facts.is_checked == (value == "true"),
            Action::Select => {
                facts.is_multiple
                    || !named_by(&value, &[facts.shown], String::as_str).is_empty()
                    || facts.options.iter().any(|(_, code)| *code == value)
            }
            _ => {
                self.noted.was_taken_out.contains(element)
                    || facts.value.is_none_or(|own| letters(&own).contains(&letters(&value)))
            }
        })
    }

    /// Whether the page still shows the form that the last write was sent from.
    pub fn stays_on_form(&mut self) -> bool {
        let program = self.scope.program.clone();
        let Some(at) = program.steps.iter().rposition(|step| !step.sends.is_empty()) else { return false };
        let typed = program.steps[..=at].iter().rfind(|step| step.action == Action::Fill).unwrap_or(&program.steps[at]);
        let is_there = self.locate(&typed.on, typed.frame, &self.scope.clone()).is_ok_and(|found| !found.is_empty());
        is_there && self.browser.address().is_ok_and(|address| address == self.noted.form_address)
    }
}
