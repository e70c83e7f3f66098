//! Signing in, if the app asks.

use std::time::{Duration, Instant};

use trodden_browser::Verdict;
use trodden_page::redact::PASSWORD;
use trodden_tool::program::{Action, Step};
use trodden_tool::{Stop, StopKind, USERNAME};

use super::rules::SigningIn;
use super::visit::{TICK, Visit};
use crate::error::{OrStop, Outcome};
use crate::secrets::{check_secret, secret};

impl Visit<'_> {
    pub fn sign_in_if_asked(&mut self) -> Outcome {
        let Some(sign_in) = self.sign_in.clone() else { return Ok(()) };
        // A page may ask its server who is there before it shows the form, and may post that question.
        self.gatekeeper.rules().signing_in = Some(SigningIn { passes: sign_in.passes, typed: Vec::new() });
        let outcome = match self.first_step_in_view(&sign_in.steps) {
            Ok(Some(first)) => {
                self.note_renewals();
                self.enter_credentials(&sign_in.steps[first..])
            }
            other => other.map(drop),
        };
        self.gatekeeper.rules().signing_in = None;
        outcome
    }

    /// An example that began on the loaded sign-in page has not seen these, so they are not among its passes.
    fn note_renewals(&mut self) {
        let held = self.browser.exchanges_of_page().iter().filter(|own| own.verdict == Some(Verdict::Refuse));
        let unprompted = held.filter(|own| own.request.unprompted).map(|own| own.whole.request.clone());
        self.browser.session.renewals = unprompted.filter(|own| !own.navigates && !own.declares_a_change()).collect();
    }

    /// A browser that has no session yet waits for the form, which a script may draw late.
    fn first_step_in_view(&mut self, steps: &[Step]) -> Outcome<Option<usize>> {
        let last = steps.iter().position(|step| step.action == Action::Fill).unwrap_or(0);
        let wait = if self.is_used { Duration::ZERO } else { self.quiet() / 2 };
        let mut since = Instant::now();
        loop {
            for (at, step) in steps.iter().enumerate().take(last + 1) {
                let count = if since.elapsed() < wait / 2 { 1 } else { 2 };
                if !self.locate(&step.on[..count.min(step.on.len())], step.frame, &self.scope.clone())?.is_empty() {
                    return Ok(Some(at));
                }
            }
            let count = self.browser.exchanges().len();
            if since.elapsed() >= wait {
                return Ok(None);
            }
            self.browser.idle(TICK).or_stop()?;
            self.settle()?;
            if self.browser.exchanges()[count..].iter().any(|own| own.request.navigates) {
                since = Instant::now();
            }
        }
    }

    /// The next page may have a field that fits a locator, but hardly one that hides what it takes.
    fn still_asks(&mut self, step: &Step) -> Outcome<bool> {
        let found = self.locate(&step.on[..step.on.len().min(1)], step.frame, &self.scope.clone())?;
        let wants_password = step.value.holes().any(|hole| hole.name.ends_with(PASSWORD));
        Ok(found.iter().any(|field| !wants_password || self.browser.facts(field).is_ok_and(|facts| facts.is_password)))
    }

    fn enter_credentials(&mut self, steps: &[Step]) -> Outcome {
        let is_secret = |step: &Step| step.value.uses("@secret");
        for hole in steps.iter().flat_map(|step| step.value.holes()) {
            if let Some(name) = hole.name.strip_prefix("@secret.") {
                check_secret(self.memory, name)?;
            }
        }
        for (at, step) in steps.iter().enumerate() {
            self.give_secrets(step)?;
            if is_secret(step) || step.value.uses(USERNAME) {
                let typed = self.scope.texts(&step.value)?;
                self.gatekeeper.rules().signing_in.iter_mut().for_each(|own| own.typed.extend(typed.clone()));
                self.noted.lines_before = self.browser.lines().or_stop()?;
            }
            self.session_from = self.browser.exchanges().len();
            self.forget_tokens();
            self.browser.session.tokens.clear();
            match self.take(steps, at, &self.scope.clone()) {
                Err(stop) if stop.kind == StopKind::Element => return Err(self.not_signed_in(&stop.reason)),
                taken => taken?,
            }
        }
        let (Some(last), deadline) = (steps.iter().rfind(|step| is_secret(step)), Instant::now() + self.quiet()) else {
            return Ok(());
        };
        while self.still_asks(last)? {
            if Instant::now() > deadline {
                self.observed.is_shut_out = true;
                return Err(self.not_signed_in("the app still asks for it; check the password and --username"));
            }
            self.browser.idle(TICK).or_stop()?;
            self.settle()?;
        }
        self.settle()
    }

    fn not_signed_in(&mut self, cause: &str) -> Stop {
        Stop::new(StopKind::SignIn, format!("signing in failed: {cause}{}", self.what_the_page_says()))
    }

    /// A one-time code is made just before it is typed.
    pub fn give_secrets(&mut self, step: &Step) -> Outcome {
        for hole in step.templates().flat_map(trodden_tool::program::Template::holes) {
            if let Some(name) = hole.name.strip_prefix("@secret.") {
                self.scope.given.insert(hole.name.clone(), secret(self.memory, self.request, name)?);
            }
        }
        Ok(())
    }
}
