//! A step that no run has shown. Nobody knows beforehand whether it writes, so whatever may write is journalled before it
//! leaves, and the rules of a replay bind it all the same.

use trodden_browser::Obstacle;
use trodden_core::lexicon::wording::quoted_values;
use trodden_core::memory::journal::Write;
use trodden_core::page::address;
use trodden_core::policy::conduct::{self, Shortfall};
use trodden_core::policy::{self, Answer, Permit};
use trodden_core::redact::{PASSWORD, placeholder, placeholder_name, secret_field_name};
use trodden_core::run::Effect;
use trodden_core::text::{quote, shorten};
use trodden_core::{Action, Run, RunStep, Snapshot};

use crate::halt::{Cause, Halt, Step, stop};
use crate::session::Session;

/// A password that is refused is not tried again and again, since that locks accounts.
const MAX_PASSWORDS: usize = 2;
/// How often an element that steps is aimed at. Each try waits for a frame, and one that fails does nothing.
const MAX_TRIES: usize = 60;

/// Why a step was not taken, in words for whoever chose it.
pub type Refusal = Option<String>;

#[derive(Default)]
pub struct FreeSteps {
    /// Whether the model was away, or over a limit.
    pub is_interrupted: bool,
    /// Whether an agent outside chooses the steps.
    pub is_guided: bool,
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

impl FreeSteps {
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

impl Session<'_> {
    pub fn run_so_far(&self) -> Run {
        let (app, task) = (Some(self.app.clone()), self.task.clone());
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
        let user = user.filter(|_| self.sign_ins == 0 && self.free.as_ref().is_none_or(|free| free.passwords == 0));
        let user = user.map(|(_, user)| {
            format!("If the app offers to sign in, sign in as {} with {{secret:PASSWORD}}.", quote(user))
        });
        let ledger = self.ledger();
        let written = ledger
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
            (action, _) => conduct::objection(&self.task, &self.page, action, node, &value),
        };
        Ok(match (refusal, placeholder_name(&value), node) {
            (Some(refusal), ..) => Err(refusal),
            (None, Some(name), Some(node)) => {
                self.check_secret_field(name, node)?;
                let free = self.free.get_or_insert_default();
                free.passwords += usize::from(name == PASSWORD);
                if free.passwords > MAX_PASSWORDS {
                    return stop("the app keeps asking to sign in");
                }
                Ok(self.secret(name)?)
            }
            _ if step.action == Action::Goto => address::resolve(&self.page.url, &value)
                .filter(|url| self.browser.allows(url))
                .ok_or_else(|| "that address is not on this app's origins".to_owned()),
            _ => Ok(value),
        })
    }

    pub fn take_free_step(&mut self, mut step: RunStep) -> Step<Refusal> {
        let node = step.reference.as_deref().and_then(|reference| self.page.by_reference(reference));
        let value = match self.vet(&step, node)? {
            Ok(value) => value,
            Err(refusal) => return Ok(Some(refusal)),
        };
        let is_drawn = step.action == Action::Select
            && step
                .reference
                .as_deref()
                .is_some_and(|own| self.browser.facts(own).is_ok_and(|facts| !facts.is_native_list));
        if let Some(list) = node.filter(|_| is_drawn) {
            return match crate::widgets::list::reveal(self, list, &value)? {
                Ok(entry) => {
                    self.take_free_step(RunStep { action: Action::Click, reference: Some(entry), value: None, ..step })
                }
                Err(miss) => Ok(Some(miss.to_string())),
            };
        }
        step.value = if step.action == Action::Goto {
            Some(value.clone())
        } else {
            step.value.filter(|value| !value.is_empty() || step.action == Action::Fill)
        };
        let element = node.map(|node| format!(" {}", self.element(node))).unwrap_or_default();
        let secret = node.filter(|_| step.action == Action::Fill).and_then(|node| secret_field_name(&self.page, node));
        secret.inspect(|name| self.ledger().keep_out(name, &value));
        let given = step.value.as_ref().map(|value| {
            let shown = placeholder_name(value).or(secret).map_or_else(|| quote(&shorten(value, 200)), placeholder);
            format!(" {}{shown}", if node.is_some() { "with " } else { "" })
        });
        let words = format!("{}{element}{}", step.action, given.unwrap_or_default());

        let focused =
            || self.page.nodes.iter().rposition(|node| node.state.focused).filter(|_| step.action == Action::Press);
        let signs_in = node.or_else(focused).is_some_and(|node| conduct::is_signing_in(&self.page, node));
        let objection = conduct::step_objection(&self.run_so_far(), &self.page, &step);
        let (before, free) = (self.page.clone(), self.free.get_or_insert_default());
        let own_key = conduct::write_key(&before, node) + if step.action.edits() { &words } else { "" };
        let signature = free.asked.take().filter(|_| step.action == Action::Dialog).unwrap_or(own_key);
        let objection =
            self.ledger().has_made(&signature).then(|| "it would send the same write again".to_owned()).or(objection);
        let pressed = node.or_else(|| {
            before.nodes.iter().rposition(|node| node.state.focused).filter(|_| step.action == Action::Press)
        });
        let pressed = pressed.filter(|_| matches!(step.action, Action::Click | Action::Press) && !signs_in);
        let is_writing_link = pressed.is_some_and(|node| conduct::is_writing_link(&self.task, &before, node));
        let says_so = step.action == Action::Dialog
            || pressed.is_some_and(|node| {
                before.link(node).is_none() && trodden_core::lexicon::says_it_writes(&before, node)
            });
        if objection.is_some() && is_writing_link {
            return Ok(objection);
        }
        let (clause, description) = (self.ledger().attempt.writes.len(), words.clone());
        self.ledger().turn_to(Write {
            clause,
            signature: signature.clone(),
            description,
            is_free: true,
            is_confirmed: false,
        });
        if is_writing_link {
            self.journal(&words)?;
            self.ledger().note_sent(true);
        }
        let permit = match () {
            () if signs_in => Permit::SignIn,
            () if objection.is_some() => Permit::Nothing,
            () => Permit::Unknown,
        };
        self.permit(permit, true);
        let values =
            quoted_values(&self.task).into_iter().chain(self.steps.iter().filter_map(|step| step.value.as_deref()));
        self.guard.watch().gate.values = values.map(str::to_owned).collect();
        step.codes = if self.browser.dialog().is_none() { self.browser.codes() } else { Default::default() };
        for tries in 1.. {
            match self.act(&step.action, step.reference.as_deref(), &value)? {
                Ok(()) => break,
                Err(Obstacle::Moving) if tries < MAX_TRIES => {}
                Err(obstacle) => return Ok(self.ledger().settle(false).map(|()| Some(obstacle.to_string()))?),
            }
        }
        self.browser.settle(self.request.patience)?;
        let held_back = self.guard.watch().refusals.first().map(|refusal| objection.unwrap_or_else(|| refusal.clone()));
        let leads_away = self.browser.refused_origin().map(|_| "it leads away from this app's origins".to_owned());
        if let Some(refusal) = held_back.or(leads_away).filter(|_| !is_writing_link && self.answer(&[]).is_none()) {
            self.browser.forget_action();
            return self.observe().map(|()| Some(refusal));
        }
        let writes = self.answer(&[]).is_some() || is_writing_link;
        step.effect = if writes { Some(Effect::Write) } else { (!says_so).then_some(Effect::Read) };
        let edits = step.action.edits();
        self.record(step, &words);
        self.observe()?;

        let (has_dialog, free) = (self.browser.dialog().is_some(), self.free.get_or_insert_default());
        free.asked = has_dialog.then_some(signature);
        free.start =
            free.start.take().filter(|start| start.url == before.url).or_else(|| edits.then(|| before.clone()));
        if is_writing_link && self.answer(&[]).is_none() && policy::asks_first(&before, &self.page, &[]) {
            self.steps.last_mut().into_iter().for_each(|step| step.effect = Some(Effect::Read));
            self.ledger().settle(false)?;
        }
        let is_unresolved = self.ledger().attempt.is_unresolved();
        if is_unresolved { self.judge_free_write(before) } else { Ok(None) }
    }

    /// Settles a write by the app's answer. One whose outcome stays unknown ends the run, so that none follows it.
    fn judge_free_write(&mut self, before: Snapshot) -> Step<Refusal> {
        let task = self.task.clone();
        let complaint = policy::complaint(&before, &self.page, &quoted_values(&task), &Default::default());
        let said = complaint.as_ref().map(|complaint| format!("the page says {}", quote(&complaint.text)));
        let (trouble, is_turned_down) = match self.answer(&[]) {
            Some(Answer::Refused(reason)) => (Some(reason), true),
            Some(Answer::Unclear(reason)) => (Some(reason), false),
            _ => (None, complaint.is_some_and(|complaint| complaint.is_refusal) && self.page.url == before.url),
        };
        match trouble.or(said).or_else(|| policy::barrier(&self.page, &quoted_values(&task))) {
            Some(trouble) if is_turned_down => {
                self.steps
                    .last_mut()
                    .into_iter()
                    .for_each(|step| (step.effect, step.error) = (Some(Effect::Read), Some(trouble.clone())));
                Ok(self.ledger().settle(false).map(|()| Some(format!("the app turned it down: {trouble}")))?)
            }
            Some(trouble) => stop(trouble),
            None => {
                let free = self.free.get_or_insert_default();
                (free.written, free.is_proven) =
                    (Some([free.start.take().unwrap_or_else(|| before.clone()), before, self.page.clone()]), false);
                Ok(self.ledger().settle(true).map(|()| None)?)
            }
        }
    }
}
