//! A step that belongs to no itinerary. Nobody knows beforehand whether it writes, so its requests are held until they
//! are journalled, and the rules of a replay bind it all the same.

use std::collections::HashSet;
use std::time::Instant;

use trodden::Meter;
use trodden_browser::{BrowserError, Delivery, Obstacle, Writes};
use trodden_core::acting::conduct::{self, Shortfall};
use trodden_core::acting::{self};
use trodden_core::memory::journal::Write;
use trodden_core::page::address;
use trodden_core::redact::{PASSWORD, placeholder, placeholder_name, secret_field_name};
use trodden_core::run::Effect;
use trodden_core::text::{quote, shorten};
use trodden_core::{Action, Run, RunStep, Snapshot};

use crate::Allowance;
use crate::halt::{Cause, Halt, Step, stop};
use crate::pilot::Pilot;
use crate::step::missing_secret;

/// A password that is refused is not tried again and again, since that locks accounts.
const MAX_PASSWORDS: usize = 2;
/// How often an element that moves is aimed at. Each try waits for a frame, and one that fails does nothing.
const MAX_TRIES: usize = 60;

/// Why a step was not taken, in words for whoever chose it.
pub type Refusal = Option<String>;

#[derive(Default)]
pub struct Venture {
    pub meter: Meter,
    /// Whether the model was away, or over a limit.
    pub is_interrupted: bool,
    /// Whether an agent outside chooses the steps.
    pub is_guided: bool,
    /// The steps that memory has taken, each with the state of its page.
    pub tried: HashSet<(Option<u64>, String)>,
    /// Whether a workflow has proven the last write.
    pub is_proven: bool,
    /// The page on which the values since the last write began to be entered.
    start: Option<Snapshot>,
    /// That page for the last write, the page just before it, and the one after it.
    written: Option<[Snapshot; 3]>,
    /// The key of the write that an open dialog asks about.
    asked: Option<String>,
    passwords: usize,
}

impl Venture {
    pub fn new(allowance: &Allowance) -> Self {
        let meter = Meter {
            max_tokens: Some(allowance.tokens),
            deadline: Instant::now().checked_add(allowance.time),
            ..Meter::default()
        };
        Self { meter, ..Self::default() }
    }

    pub fn interrupt(&mut self, error: &trodden::Error) -> Halt {
        self.is_interrupted = true;
        Halt::Stop {
            reason: format!("{error}{}", error.hint().map(|hint| format!("; {hint}")).unwrap_or_default()),
            cause: Cause::Circumstance,
        }
    }

    /// Why the pages don't bear out that the run is done.
    pub fn shortfall(&self, run: &Run, page: &Snapshot) -> Option<Shortfall> {
        let written = self.written.as_ref().map(|[start, before, after]| [start, before, after]);
        match conduct::shortfall(run, page, written.or(self.is_proven.then_some([page; 3]))) {
            Some(Shortfall::Unproven) if self.is_proven => None,
            // A page may show a write's result only later.
            Some(Shortfall::Unproven) => {
                conduct::shortfall(run, page, written.map(|[start, before, _]| [start, before, page]))
            }
            shortfall => shortfall,
        }
    }
}

impl Pilot<'_> {
    pub fn run_so_far(&self) -> Run {
        let (app, task) = (Some(self.ledger.attempt.app.clone()), self.ledger.attempt.task.clone());
        Run { app, task, steps: self.route_steps(), final_page: Some(self.seen.clone()), ..Run::default() }
    }

    /// The steps of the way that was taken in the end: those that signed in, and all since the start page was last
    /// opened. Where a run begins is no step of it.
    pub fn route_steps(&self) -> Vec<RunStep> {
        let is_start = |step: &RunStep| step.action == Action::Goto && step.value.as_ref() == Some(&self.request.url);
        let unwritten = self
            .steps
            .iter()
            .take_while(|step| !step.effect.is_some_and(Effect::may_write) || self.is_sign_in_step(step));
        let start = unwritten.enumerate().filter(|(_, step)| is_start(step)).last().map_or(0, |(at, _)| at + 1);
        let earlier = self.steps[..start].iter().filter(|step| self.is_sign_in_step(step));
        earlier.chain(&self.steps[start..]).cloned().collect()
    }

    fn is_sign_in_step(&self, step: &RunStep) -> bool {
        step.workflow.as_ref().is_some_and(|id| self.is_of_sign_in(id))
    }

    /// What whoever chooses the next step must know, and the page doesn't show.
    pub fn standing_notes(&self) -> Vec<String> {
        let dialog = self.browser.dialog().map(|dialog| {
            format!("A dialog is open, and must be answered first: {}", quote(&shorten(&dialog.message, 300)))
        });
        let user = self.request.values.iter().rfind(|(name, _)| name == "username");
        let user =
            user.filter(|_| self.sign_ins == 0 && self.venture.as_ref().is_none_or(|venture| venture.passwords == 0));
        let user = user.map(|(_, user)| {
            format!("If the app offers to sign in, sign in as {} with {{secret:PASSWORD}}.", quote(user))
        });
        let written = self
            .ledger
            .attempt
            .writes
            .iter()
            .map(|write| format!("This has been written, and must not be again: {}.", write.description));
        dialog.into_iter().chain(user).chain(written).collect()
    }

    /// The text to enter for a step, or why it is refused.
    fn vet(&mut self, step: &RunStep, node: Option<usize>) -> Step<Result<String, String>> {
        let value = step.value.clone().unwrap_or_default();
        let refusal = match (&step.action, &step.reference) {
            (action, _) if self.browser.dialog().is_some() != (*action == Action::Dialog) => Some(
                if *action == Action::Dialog { "no dialog is open" } else { "the dialog must be answered first" }
                    .to_owned(),
            ),
            (_, Some(reference)) if node.is_none() => {
                Some(format!("the page has no element {}", quote(&shorten(reference, 40))))
            }
            (action, _) => conduct::objection(&self.ledger.attempt.task, &self.page, action, node, &value),
        };
        Ok(match (refusal, placeholder_name(&value), node) {
            (Some(refusal), ..) => Err(refusal),
            (None, Some(name), Some(node)) => {
                self.check_secret_field(name, node)?;
                let venture = self.venture.get_or_insert_default();
                venture.passwords += usize::from(name == PASSWORD);
                if venture.passwords > MAX_PASSWORDS {
                    return stop("the app keeps asking to sign in");
                }
                Ok(self.secrets.get(name).map_or_else(|| stop(missing_secret(name)), Ok)?.to_owned())
            }
            _ if step.action == Action::Goto => address::resolve(&self.page.url, &value)
                .filter(|url| self.browser.allows(url))
                .ok_or_else(|| "that address is not on this app's origins".to_owned()),
            _ => Ok(value),
        })
    }

    pub fn venture_step(&mut self, mut step: RunStep) -> Step<Refusal> {
        let node = step.reference.as_deref().and_then(|reference| self.page.by_reference(reference));
        let value = match self.vet(&step, node)? {
            Ok(value) => value,
            Err(refusal) => return Ok(Some(refusal)),
        };
        step.value = if step.action == Action::Goto {
            Some(value.clone())
        } else {
            step.value.filter(|value| !value.is_empty() || step.action == Action::Fill)
        };
        let element = node.map(|node| format!(" {}", self.element(node))).unwrap_or_default();
        let secret = node.filter(|_| step.action == Action::Fill).and_then(|node| secret_field_name(&self.page, node));
        secret.inspect(|name| self.ledger.keep_out(name, &value));
        let given = step.value.as_ref().map(|value| {
            let shown = placeholder_name(value).or(secret).map_or_else(|| quote(&shorten(value, 200)), placeholder);
            format!(" {}{shown}", if node.is_some() { "with " } else { "" })
        });
        let words = format!("{}{element}{}", step.action, given.unwrap_or_default());

        let focused =
            || self.page.nodes.iter().rposition(|node| node.state.focused).filter(|_| step.action == Action::Press);
        let signs_in = node.or_else(focused).is_some_and(|node| conduct::is_signing_in(&self.page, node));
        let objection = conduct::step_objection(&self.run_so_far(), &self.page, &step);
        let (before, venture) = (self.page.clone(), self.venture.get_or_insert_default());
        let own_key = conduct::write_key(&before, node) + if step.action.edits() { &words } else { "" };
        let signature = venture.asked.take().filter(|_| step.action == Action::Dialog).unwrap_or(own_key);
        let objection =
            self.ledger.has_made(&signature).then(|| "it would send the same write again".to_owned()).or(objection);
        let pressed = node.or_else(|| {
            before.nodes.iter().rposition(|node| node.state.focused).filter(|_| step.action == Action::Press)
        });
        let pressed = pressed.filter(|_| matches!(step.action, Action::Click | Action::Press) && !signs_in);
        let is_writing_link =
            pressed.is_some_and(|node| conduct::is_writing_link(&self.ledger.attempt.task, &before, node));
        let says_so = step.action == Action::Dialog
            || pressed.is_some_and(|node| before.link(node).is_none() && acting::says_it_writes(&before, node));
        if objection.is_some() && is_writing_link {
            return Ok(objection);
        }
        let (clause, description) = (self.ledger.attempt.writes.len(), words.clone());
        self.ledger.turn_to(Write {
            clause,
            signature: signature.clone(),
            description,
            is_free: true,
            is_confirmed: false,
        });
        if is_writing_link {
            self.permit(&words)?;
            self.ledger.may_have_written = true;
        }
        self.browser.set_writes(if signs_in {
            Writes::Allow
        } else if objection.is_some() {
            Writes::Block
        } else if says_so {
            Writes::HoldAny
        } else {
            Writes::Hold
        })?;
        let mut tries = (0..MAX_TRIES).map(|_| self.browser.act(&step.action, step.reference.as_deref(), &value));
        let moving = || Err(BrowserError::Obstacle(Obstacle::Moving));
        match tries.find(|acted| !matches!(acted, Err(BrowserError::Obstacle(Obstacle::Moving)))).unwrap_or_else(moving)
        {
            Err(BrowserError::Obstacle(obstacle)) => {
                return Ok(self.ledger.settle(false).map(|()| Some(obstacle.to_string()))?);
            }
            acted => acted?,
        }
        self.browser.settle(self.request.patience)?;
        let is_blocked = self.browser.exchanges().iter().any(|exchange| exchange.state == Delivery::Blocked);
        if !is_writing_link && (is_blocked || self.browser.refused_origin().is_some()) {
            let refusal =
                objection.filter(|_| is_blocked).unwrap_or_else(|| "it leads away from this app's origins".to_owned());
            self.browser.forget_action();
            return self.observe().map(|()| Some(refusal));
        }
        let writes = self.browser.has_held_write() || is_writing_link;
        step.effect = if writes { Some(Effect::Write) } else { (!says_so).then_some(Effect::Read) };
        let edits = step.action.edits();
        self.record(step, &words);
        let observed = self.observe();
        self.ledger.may_have_written |= self.ledger.attempt.is_unresolved();
        observed?;

        let (has_dialog, venture) = (self.browser.dialog().is_some(), self.venture.get_or_insert_default());
        venture.asked = has_dialog.then_some(signature);
        venture.start =
            venture.start.take().filter(|start| start.url == before.url).or_else(|| edits.then(|| before.clone()));
        if is_writing_link && !self.has_sent_write() && conduct::asks_first(&before, &self.page) {
            self.steps.last_mut().into_iter().for_each(|step| step.effect = Some(Effect::Read));
            self.ledger.settle(false)?;
        }
        if self.ledger.attempt.is_unresolved() { self.judge_venture(before) } else { Ok(None) }
    }

    /// Settles a write by the app's answer. One whose outcome stays unknown ends the run, so that none follows it.
    fn judge_venture(&mut self, before: Snapshot) -> Step<Refusal> {
        let task = self.ledger.attempt.task.clone();
        let complaint = acting::complaint(&before, &self.page, &conduct::quoted_values(&task), &Default::default());
        let said = complaint.as_ref().map(|complaint| format!("the page says {}", quote(&complaint.text)));
        let failed = self.write_requests().find(|exchange| !matches!(exchange.state, Delivery::Answered(..400)));
        let is_turned_down = self.write_requests().count() == 1
            && failed.map_or(
                complaint.is_some_and(|complaint| complaint.is_refusal) && self.page.url == before.url,
                |failed| {
                    matches!(failed.state, Delivery::Answered(400..500)) && failed.state != Delivery::Answered(408)
                },
            );
        let trouble = failed.map(|failed| match failed.state {
            Delivery::Answered(status) => format!("the app answered {} {} with {status}", failed.method, failed.path),
            _ => format!("{} {} got no answer", failed.method, failed.path),
        });
        match trouble.or(said).or_else(|| acting::barrier(&self.page, &conduct::quoted_values(&task))) {
            Some(trouble) if is_turned_down => {
                self.steps
                    .last_mut()
                    .into_iter()
                    .for_each(|step| (step.effect, step.error) = (Some(Effect::Read), Some(trouble.clone())));
                Ok(self.ledger.settle(false).map(|()| Some(format!("the app turned it down: {trouble}")))?)
            }
            Some(trouble) => stop(trouble),
            None => {
                let venture = self.venture.get_or_insert_default();
                (venture.written, venture.is_proven) =
                    (Some([venture.start.take().unwrap_or_else(|| before.clone()), before, self.page.clone()]), false);
                Ok(self.ledger.settle(true).map(|()| None)?)
            }
        }
    }
}
