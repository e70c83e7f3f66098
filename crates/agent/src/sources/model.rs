//! A task that memory doesn't know: memory acts while it is sure, and a model chooses the rest.

use std::collections::HashSet;

use trodden::{Briefing, Choice, Move};
use trodden_core::page::role::{self, Family};
use trodden_core::run::Chooser;
use trodden_core::suggest::Decision;
use trodden_core::text::{quote, shorten};
use trodden_core::{Action, RunStep};

use super::{Last, Next, Source};
use crate::free::FreeSteps;
use crate::halt::{Step, stop};
use crate::session::Session;

/// A model that has this many replies in a row refused is getting nowhere.
const MAX_REFUSALS: usize = 4;

#[derive(Default)]
pub struct Model {
    /// Why a replay stopped, if the model takes over from one.
    handover: Option<String>,
    /// What it is told with the next page.
    notes: Vec<String>,
    replies: usize,
    refusals: usize,
    /// Whether the last step was memory's.
    was_memory: bool,
    /// The steps that memory has taken, each with the state of its page.
    tried: HashSet<(Option<u64>, String)>,
}

impl Model {
    pub fn after(handover: Option<String>) -> Self {
        let notes = handover.iter().map(|reason| format!("Memory stopped here: {reason}.")).collect();
        Self { handover, notes, ..Self::default() }
    }

    fn begin(&self, session: &mut Session) -> Step {
        session.free = Some(FreeSteps::default());
        if session.steps.is_empty() {
            session.go_to_start()?;
        }
        if session.request.allowance.uses_memory && self.handover.is_none() { session.open_as_known() } else { Ok(()) }
    }

    /// Memory never takes a step twice in one state, and stays out once something has been written. Unless it knows
    /// the task, it touches no field either, since whatever is written next would take that value along.
    fn sure_step(&mut self, session: &Session, decision: Option<&Decision>) -> Option<RunStep> {
        let (page, is_free) =
            (&session.page, session.browser.dialog().is_none() && session.ledger().attempt.writes.is_empty());
        let sure = decision?.suggestion().filter(|step| step.doubt.is_none() && step.is_identified && is_free)?;
        let only_leads = |node: usize| role::family(&page.nodes[node].role) == Family::Command;
        let may_take = self.handover.is_some()
            || !sure.leads_to_write && sure.action == Action::Click && sure.node.is_some_and(only_leads);
        let reference = sure.node.map(|node| page.nodes[node].reference.clone());
        let (action, value, workflow) = (sure.action.clone(), sure.value.clone(), Some(sure.workflow.clone()));
        (may_take && self.tried.insert((page.fingerprint(), sure.in_words(page)))).then(|| RunStep {
            action,
            reference,
            value,
            workflow,
            ..RunStep::default()
        })
    }
}

impl Source for Model {
    fn next(&mut self, session: &mut Session, last: Last) -> Step<Next> {
        match last {
            Last::Nothing => self.begin(session)?,
            Last::Tried(Some(refusal)) if !self.was_memory => {
                self.refusals += 1;
                if self.refusals == MAX_REFUSALS {
                    return stop(format!("the model's steps keep being refused: {refusal}"));
                }
                session.note(&format!("Refused the model's step: {refusal}"));
                self.notes.push(format!("Your last reply was not carried out: {refusal}."));
            }
            _ => self.refusals *= usize::from(self.was_memory),
        }
        let (allowance, memory, mut part) = (session.request.allowance, session.memory, None);
        loop {
            session.sign_in_if_asked()?;
            let run = session.run_so_far();
            let decision = allowance.uses_memory.then(|| memory.decision(&run, &session.page)).transpose()?;
            let sure =
                (self.notes.is_empty() && part.is_none()).then(|| self.sure_step(session, decision.as_ref())).flatten();
            self.was_memory = sure.is_some();
            if let Some(step) = sure {
                return Ok(Next::Step(Box::new(step)));
            } else if self.replies == allowance.steps {
                return stop(format!("the model has used its {} steps", self.replies));
            }
            self.replies += 1;
            let notes = [std::mem::take(&mut self.notes), session.standing_notes()].concat();
            let steps = session.taken.iter().map(|taken| taken.step.as_str()).collect();
            let (page, decision, coaches_always) = (&session.page, decision.as_ref(), allowance.coaches_always);
            let briefing =
                Briefing { run: &run, page, steps, notes: &notes, part: part.take(), decision, coaches_always };
            let free = session.free.get_or_insert_default();
            let Choice { thought, chosen, advice } =
                memory.choose(&briefing, &mut session.meter).map_err(|error| free.interrupt(&error))?;
            return Ok(match chosen {
                Move::Done(answer) => Next::Claim(answer),
                Move::Stop(reason) => return stop(format!("the model gave up: {}", quote(&shorten(&reason, 300)))),
                Move::More(asked) => {
                    (part, self.refusals) = (Some(asked), 0);
                    continue;
                }
                Move::Workflow { id, values } => Next::Workflow { id, values },
                Move::Step { action, reference, value } => {
                    let (thought, value) = (Some(thought).filter(|thought| !thought.is_empty()), Some(value));
                    Next::Step(Box::new(RunStep {
                        action,
                        reference,
                        value,
                        thought,
                        advice,
                        by: Some(Chooser::Model),
                        ..RunStep::default()
                    }))
                }
            });
        }
    }
}
