//! The steps in order: each waits for its element, acts, and waits for what it sets off.

use std::time::Instant;

use trodden_browser::{BrowserError, Obstacle, Verdict};
use trodden_tool::gate::{self, Mismatch};
use trodden_tool::mend::Held;
use trodden_tool::program::{Action, Locator, Step, Template};
use trodden_tool::traffic::Request;
use trodden_tool::{Scope, Stop, StopKind, quote, quote_all};

use super::visit::{TICK, Visit};
use crate::error::{OrStop, Outcome, stop_for};

/// How many lines of a page a stop quotes.
const QUOTED_LINES: usize = 4;
const MAX_ALERTS: usize = 4;

fn is_of_a_value(step: &Step) -> bool {
    step.on.iter().flat_map(Locator::texts).any(|text| text.literal().is_none())
}

impl Visit<'_> {
    /// All but the first few, which have been taken.
    pub fn take_steps(&mut self, taken: usize) -> Outcome {
        let program = self.scope.program.clone();
        let mut first = 0;
        self.steps_from = self.browser.exchanges().len();
        for group in program.steps.chunk_by(|left, right| left.each == right.each) {
            let list = group[0].each.as_deref();
            for item in 0..list.map_or(1, |list| self.scope.arguments.get(list).map_or(0, Vec::len)) {
                for at in first.max(taken)..first + group.len() {
                    self.step = Some(at + 1);
                    if self.pause == Some(at) {
                        return Ok(());
                    }
                    self.take_in_task(&program.steps, at, list.map(|list| (list, item)))?;
                    if self.gatekeeper.rules().rehearsed.is_some() {
                        return Ok(());
                    }
                }
            }
            first += group.len();
        }
        Ok(())
    }

    fn take_in_task(&mut self, steps: &[Step], at: usize, item: Option<(&str, usize)>) -> Outcome {
        let (step, program) = (&steps[at], self.scope.program.clone());
        let is_left_out = |locators: &[Locator]| {
            !locators.is_empty() && locators.iter().all(|own| !own.texts().all(|own| self.scope.can_fill(own)))
        };
        if !self.scope.can_fill(&step.value) || is_left_out(&step.on) {
            return Ok(());
        }
        // A dialog stops the page, so what its answer sets off is prepared by the step that opens it.
        let dialogs = steps[at + 1..].iter().take_while(|next| matches!(next.action, Action::Dialog | Action::Prompt));
        let sends: Vec<String> = [step].into_iter().chain(dialogs).flat_map(|own| own.sends.clone()).collect();
        let writes = sends.iter().any(|name| !program.writes[name].optional);
        let narrowed = |scope: &Scope| item.map_or_else(|| scope.clone(), |(list, item)| scope.narrowed(list, item));
        if self.browser.dialog().is_none() {
            self.read_ahead(!sends.is_empty())?;
            self.note_controls(step)?;
            if writes {
                self.check_unseen(steps, at, &narrowed(&self.scope))?;
            }
            if writes || program.writes.is_empty() && at == 0 {
                self.prepare_write(writes)?;
            }
            self.gatekeeper.rules().due.extend(sends);
        }
        self.give_secrets(step)?;
        let (scope, count) = (narrowed(&self.scope), self.gatekeeper.rules().sent.len());
        let Err(stop) = self.take_and_send(steps, at, &scope) else { return Ok(()) };
        let is_untouched = self.gatekeeper.rules().sent.len() == count && step.action.needs_element();
        self.observed.held = self.held_write().or_else(|| self.held_elsewhere(&scope));
        let Some(Held { write, mismatches, .. }) = self.held_write().filter(|_| is_untouched) else { return Err(stop) };
        if self.put_back(steps, at, &write, &mismatches, &scope) != Ok(true) {
            return Err(stop);
        }
        self.note_controls(step)?;
        self.noted.lines_before = self.browser.lines().or_stop()?;
        let again = self.take_and_send(steps, at, &narrowed(&self.scope));
        let has_sent = self.gatekeeper.rules().sent.len() > count;
        again.map_err(|second| if has_sent { second } else { stop })
    }

    fn take_and_send(&mut self, steps: &[Step], at: usize, scope: &Scope) -> Outcome {
        self.gatekeeper.rules().held.clear();
        self.take(steps, at, scope)?;
        if self.browser.dialog().is_none() && !steps[at].sends.is_empty() { self.await_writes() } else { Ok(()) }
    }

    /// The write that is due and was held.
    fn held_write(&self) -> Option<Held> {
        let (rules, writes) = (self.gatekeeper.rules(), &self.scope.program.writes);
        let name = rules.due.iter().find(|name| !writes[*name].optional)?;
        let is_it = |(request, own): &&(Request, Vec<Mismatch>)| {
            !own.is_empty() && self.scope.is_like(&writes[name].request, request)
        };
        rules.held.iter().rfind(is_it).map(|(request, own)| Held {
            write: name.clone(),
            request: request.clone(),
            mismatches: own.clone(),
        })
    }

    /// The held request that comes nearest to the write that is due, although it has another address.
    fn held_elsewhere(&self, scope: &Scope) -> Option<Held> {
        let (rules, writes) = (self.gatekeeper.rules(), &scope.program.writes);
        let name = rules.due.iter().find(|name| !writes[*name].optional)?;
        let compared = rules.held.iter().filter_map(|(request, _)| {
            let mismatches = gate::compare(scope, &writes[name], request).ok()?;
            Some(Held { write: name.clone(), request: request.clone(), mismatches })
        });
        compared.min_by_key(|own| own.mismatches.len())
    }

    fn prepare_write(&mut self, writes: bool) -> Outcome {
        let program = self.scope.program.clone();
        for name in program.proofs.iter().flat_map(|proof| &proof.read).filter(|name| program.reads[*name].is_screen())
        {
            let reading = self.look(name)?;
            self.scope.readings.entry(name.clone()).or_insert(reading);
        }
        (self.noted.lines_before, self.noted.alerts) = (self.browser.lines().or_stop()?, Vec::new());
        self.noted.lines_before.extend(self.browser.notices().or_stop()?);
        self.noted.form_address = self.browser.address().or_stop()?;
        if writes { self.ask_to_write() } else { Ok(()) }
    }

    pub fn ask_to_write(&mut self) -> Outcome {
        let task = self.gatekeeper.ledger().attempt.task.clone();
        let is_first = self.gatekeeper.rules().sent.is_empty();
        match is_first && !self.is_rehearsal() && !self.supervisor.allows(&task) {
            true => Err(Stop::new(StopKind::Declined, "a write was not confirmed")),
            false => Ok(()),
        }
    }

    /// One step of a tool or of the sign-in. A hover is only made when the element after it needs one, unless it goes
    /// along a list by itself.
    pub fn take(&mut self, steps: &[Step], at: usize, scope: &Scope) -> Outcome {
        let step = &steps[at];
        let is_for_next = steps.get(at + 1).is_some_and(|next| step.each.is_none() || next.each == step.each);
        if step.action == Action::Hover && is_for_next {
            return Ok(());
        } else if self.request.is_called_off() && self.gatekeeper.rules().sent.is_empty() {
            return Err(stop_for(BrowserError::CalledOff));
        }
        let first_hover = steps[..at].iter().rposition(|own| own.action != Action::Hover).map_or(0, |other| other + 1);
        self.gatekeeper.rules().scope = scope.clone();
        let first_exchange = self.browser.exchanges().len();
        self.noted.acted_from = None;
        match self.act(step, &steps[first_hover..at], scope) {
            Err(stop) if stop.kind == StopKind::Element && self.is_idle_tab(&steps[at..], scope)? => return Ok(()),
            acted => acted?,
        }
        self.note_step(step.in_words(&|template| scope.in_words(template)), !step.sends.is_empty());
        let expects_dialog =
            steps.get(at + 1).is_some_and(|next| matches!(next.action, Action::Dialog | Action::Prompt));
        self.settle_with_dialogs(expects_dialog)?;
        self.await_replies(&step.awaits, self.noted.acted_from.unwrap_or(first_exchange), scope)
    }

    /// Whether the first of these steps only looks behind a tab, for a value whose element the page has all the same.
    fn is_idle_tab(&mut self, steps: &[Step], scope: &Scope) -> Outcome<bool> {
        let opens_tab = |step: &&Step| {
            let is_tab = step.on.iter().any(|locator| locator.role.as_deref() == Some("tab"));
            is_tab && step.sends.is_empty() && step.templates().all(|template| template.literal().is_some())
        };
        let tabs = steps.iter().take_while(opens_tab).count();
        let Some(next) = steps.get(tabs).filter(|next| tabs > 0 && is_of_a_value(next)) else { return Ok(false) };
        Ok(self.locate(&next.on, next.frame, scope)?.len() == 1 || self.opener(next, scope)?.is_some())
    }

    /// A notice is acknowledged, since it has no other answer. A question that the example never met is told no.
    pub fn settle_with_dialogs(&mut self, expects_dialog: bool) -> Outcome {
        for _ in 0..MAX_ALERTS {
            self.settle()?;
            let Some(dialog) = self.browser.dialog().cloned().filter(|_| !expects_dialog) else { return Ok(()) };
            let answer = if dialog.kind == "beforeunload" { "accept" } else { "dismiss" };
            self.browser.act(&trodden_page::Action::Dialog, None, answer).or_stop()?;
            self.noted.alerts.push(dialog.message.clone());
            if matches!(dialog.kind.as_str(), "confirm" | "prompt") {
                let reason = format!(
                    "the page asked a question that the example never met, and was told no: {}",
                    quote(&dialog.message)
                );
                return Err(Stop::new(StopKind::Dialog, reason));
            }
        }
        Err(Stop::new(StopKind::Dialog, "the page keeps opening dialogs"))
    }

    /// A page that has the reply already doesn't ask again, so one that never comes is no failure.
    fn await_replies(&mut self, awaits: &[Template], first: usize, scope: &Scope) -> Outcome {
        if awaits.is_empty() || self.browser.dialog().is_some() {
            return Ok(());
        }
        let are_asked = |exchanges: &[trodden_browser::Exchange]| {
            awaits
                .iter()
                .all(|template| exchanges[first..].iter().any(|own| scope.is_awaited(template, &own.whole.request)))
        };
        let limit = self.quiet() / 2;
        self.browser.await_exchanges(limit, are_asked).or_stop()?;
        let are_answered = |exchanges: &[trodden_browser::Exchange]| {
            let mut awaited = exchanges[first..]
                .iter()
                .filter(|own| awaits.iter().any(|template| scope.is_awaited(template, &own.whole.request)));
            awaited.all(|own| own.has_ended || own.verdict == Some(Verdict::Refuse))
        };
        self.browser.await_exchanges(self.request.patience, are_answered).or_stop()?;
        self.settle()
    }

    fn await_writes(&mut self) -> Outcome {
        let (program, deadline) = (self.scope.program.clone(), Instant::now() + self.quiet());
        loop {
            let (missing, held) = {
                let rules = self.gatekeeper.rules();
                let missing = rules.due.iter().find(|name| !program.writes[*name].optional).cloned();
                (missing.filter(|_| rules.rehearsed.is_none()), rules.held.clone())
            };
            let Some(missing) = missing else { return Ok(()) };
            let write = &program.writes[&missing].request;
            if let Some(Held { request, mismatches, .. }) = self.held_write() {
                let fields: Vec<String> = mismatches.iter().map(ToString::to_string).collect();
                return Err(Stop::new(
                    StopKind::Held,
                    format!("{} was held, since {}", request.in_words(), fields.join("; ")),
                ));
            } else if Instant::now() > deadline {
                let others: Vec<String> = held.iter().map(|(request, _)| request.in_words()).collect();
                let others = if others.is_empty() {
                    String::new()
                } else {
                    format!("; it tried {}, which the tool doesn't have", others.join(", "))
                };
                let reason =
                    format!("the page didn't send {}{others}{}", self.scope.in_words(write), self.what_the_page_says());
                return Err(Stop::new(if held.is_empty() { StopKind::NotSent } else { StopKind::Held }, reason));
            }
            self.browser.idle(TICK).or_stop()?;
            self.settle_with_dialogs(false)?;
        }
    }

    /// The lines that have appeared since the last step that writes.
    pub fn new_lines(&mut self) -> Vec<String> {
        if let Some((_, lines)) = &self.replied {
            return lines.clone();
        }
        let shown =
            self.browser.notices().unwrap_or_default().into_iter().chain(self.browser.lines().unwrap_or_default());
        let mut new = self.noted.alerts.clone();
        for line in shown.filter(|line| !self.noted.lines_before.contains(line)) {
            if !new.iter().any(|own| own.contains(&line)) {
                new.push(line);
            }
        }
        new
    }

    pub fn what_the_page_says(&mut self) -> String {
        let mut lines = self.new_lines();
        lines.truncate(QUOTED_LINES);
        if lines.is_empty() { String::new() } else { format!("; the page says {}", quote_all(&lines)) }
    }

    pub fn locate(&mut self, locators: &[Locator], in_frame: bool, scope: &Scope) -> Outcome<Vec<String>> {
        let filled: Vec<_> = locators.iter().filter_map(|own| scope.locator(own).ok()).collect();
        self.browser.locate(&filled, in_frame).or_stop()
    }

    /// Tries an action on a step's element until it is done, the page has nothing more to show, or the time is up.
    pub fn on_element(
        &mut self,
        step: &Step,
        hovers: &[Step],
        scope: &Scope,
        act: &mut dyn FnMut(&mut Self, &str) -> Tried,
    ) -> Outcome {
        let (started, mut busy_at, mut has_opened) = (Instant::now(), Instant::now(), false);
        loop {
            // A later locator may fit something else on a page that has yet to draw the element.
            let count = if busy_at.elapsed() > self.quiet() / 10 { step.on.len() } else { step.on.len().min(1) };
            let (found, exchanges) =
                (self.locate(&step.on[..count], step.frame, scope)?, self.browser.exchanges().len());
            if found.len() == 1 {
                self.noted.acted_from.get_or_insert(exchanges);
            }
            let hindrance = match found.as_slice() {
                [] => Stop::new(StopKind::Element, "it is not on the page"),
                [only] => match act(self, only)? {
                    Ok(()) => return Ok(()),
                    Err(hindrance) => hindrance,
                },
                several => {
                    self.browser.park_pointer().or_stop()?;
                    Stop::new(StopKind::Element, format!("the page has {} of them", several.len()))
                }
            };
            for hover in hovers {
                if let [only] = self.locate(&hover.on, hover.frame, scope)?.as_slice() {
                    attempt(self.browser.act(&trodden_page::Action::Hover, Some(only), ""))?.ok();
                    self.settle()?;
                }
            }
            let is_of_a_value = is_of_a_value(step);
            // An element that is still moving into its place shows that the page is at work.
            if let [only] = found.as_slice()
                && matches!(self.browser.reach(only), Err(BrowserError::Obstacle(Obstacle::Moving)))
            {
                busy_at = Instant::now();
            }
            if found.is_empty() && is_of_a_value && count == step.on.len() && !has_opened {
                has_opened = self.open_its_panel(step, scope)?;
            }
            // A long list may draw only the rows in view.
            let may_scroll = found.is_empty() && is_of_a_value && busy_at.elapsed() > self.quiet() / 4;
            let has_scrolled = may_scroll && self.browser.scroll_on(step.frame).or_stop()?;
            if started.elapsed() > self.request.patience || busy_at.elapsed() > self.quiet() && !has_scrolled {
                let words = step.in_words(&|template| scope.in_words(template));
                let reason = format!("can't {words}: {}{}", hindrance.reason, self.what_was_held());
                let outage = self.browser.failed_request().map(|failure| Stop::new(StopKind::Outage, failure));
                return Err(outage.unwrap_or(Stop { reason, ..hindrance }));
            }
            self.browser.idle(TICK).or_stop()?;
            self.settle_with_dialogs(false)?;
            if self.browser.exchanges().len() > exchanges && !has_scrolled && started.elapsed() < self.quiet() {
                busy_at = Instant::now();
            }
        }
    }

    /// The present page may lack something for want of a request that the gate has kept back.
    fn what_was_held(&self) -> String {
        match self.browser.exchanges_of_page().iter().rfind(|exchange| exchange.verdict == Some(Verdict::Refuse)) {
            Some(held) => {
                format!("; {} was held before, so add it to `passes` if it only reads", held.whole.request.in_words())
            }
            None => String::new(),
        }
    }

    fn opener(&mut self, step: &Step, scope: &Scope) -> Outcome<Option<String>> {
        let filled: Vec<_> = step.on.iter().filter_map(|locator| scope.locator(locator).ok()).collect();
        self.browser.opener(&filled, step.frame).or_stop()
    }

    /// Another value's element may be behind another tab than the example's was. False if it is behind none.
    fn open_its_panel(&mut self, step: &Step, scope: &Scope) -> Outcome<bool> {
        let Some(opener) = self.opener(step, scope)? else { return Ok(false) };
        Ok(attempt(self.browser.act(&trodden_page::Action::Click, Some(&opener), ""))?.is_ok())
    }
}

/// The inner error is what was in the way. Nothing was done then, so it may be tried again.
pub type Tried = Outcome<Outcome>;

pub fn attempt(acted: Result<(), BrowserError>) -> Tried {
    match acted {
        Ok(()) => Ok(Ok(())),
        Err(BrowserError::Obstacle(Obstacle::Unsupported(reason))) => Err(Stop::new(StopKind::Element, reason)),
        Err(obstacle @ (BrowserError::Obstacle(_) | BrowserError::Refused { .. })) => Ok(Err(stop_for(obstacle))),
        Err(error) => Err(stop_for(error)),
    }
}
