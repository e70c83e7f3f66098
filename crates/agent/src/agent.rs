//! The loop for a task that memory doesn't know: memory acts while it is sure, and a model chooses the rest.

use std::rc::Rc;

use trodden::{Briefing, Choice, Move};
use trodden_core::acting::{Clause, Itinerary, conduct};
use trodden_core::memory::journal::Write;
use trodden_core::page::role::{self, Family};
use trodden_core::run::{Chooser, Effect};
use trodden_core::suggest::Decision;
use trodden_core::text::{quote, shorten};
use trodden_core::{Action, RunStep};

use crate::halt::{Cause, Halt, Step, stop};
use crate::pilot::Pilot;
use crate::step::Progress;
use crate::venture::{Refusal, Venture};
use crate::walk::Ending;

/// A model that has this many replies in a row refused is getting nowhere.
const MAX_REFUSALS: usize = 4;

impl Pilot<'_> {
    /// `handover` says why a replay stopped, if the model takes over from one.
    pub fn improvise(&mut self, handover: Option<String>) -> Step<Vec<Ending>> {
        let allowance = self.request.allowance;
        self.venture = Some(Venture::new(&allowance));
        let mut notes: Vec<String> = handover.iter().map(|reason| format!("Memory stopped here: {reason}.")).collect();
        if self.steps.is_empty() {
            self.go_to_start()?;
        }
        if allowance.uses_memory && handover.is_none() {
            self.open_as_known()?;
        }
        let (mut replies, mut refusals, mut part) = (0, 0, None);
        loop {
            self.sign_in_if_asked()?;
            let (run, memory) = (self.run_so_far(), self.ledger.memory);
            let decision = allowance.uses_memory.then(|| memory.decision(&run, &self.page)).transpose()?;
            if notes.is_empty() && part.is_none() && self.take_sure_step(decision.as_ref(), handover.is_some())? {
                continue;
            } else if replies == allowance.steps {
                return stop(format!("the model has used its {replies} steps"));
            }
            replies += 1;
            notes.extend(self.standing_notes());
            let steps = self.taken.iter().map(|taken| taken.step.as_str()).collect();
            let (page, decision, coaches_always) = (&self.page, decision.as_ref(), allowance.coaches_always);
            let briefing =
                Briefing { run: &run, page, steps, notes: &notes, part: part.take(), decision, coaches_always };
            let venture = self.venture.get_or_insert_default();
            let Choice { thought, chosen, advice } =
                memory.choose(&briefing, &mut venture.meter).map_err(|error| venture.interrupt(&error))?;
            let refusal = match chosen {
                Move::Done(answer) => return Ok(self.claim(answer)),
                Move::Stop(reason) => return stop(format!("the model gave up: {}", quote(&shorten(&reason, 300)))),
                Move::More(asked) => part.replace(asked).and(None),
                Move::Workflow { id, values } => self.call_workflow(&id, &values)?,
                Move::Step { action, reference, value } => {
                    let (thought, value) = (Some(thought).filter(|thought| !thought.is_empty()), Some(value));
                    self.venture_step(RunStep {
                        action,
                        reference,
                        value,
                        thought,
                        advice,
                        by: Some(Chooser::Model),
                        ..RunStep::default()
                    })?
                }
            };
            refusals = refusal.as_ref().map_or(0, |_| refusals + 1);
            notes = refusal.iter().map(|refusal| format!("Your last reply was not carried out: {refusal}.")).collect();
            match refusal {
                Some(refusal) if refusals == MAX_REFUSALS => {
                    return stop(format!("the model's steps keep being refused: {refusal}"));
                }
                Some(refusal) => self.note(&format!("Refused the model's step: {refusal}")),
                None => {}
            }
        }
    }

    /// A run with no step of the model's would count as a replay, and teach nothing.
    pub fn claim(&mut self, answer: Option<String>) -> Vec<Ending> {
        let (action, page) = (Action::Other("done".to_owned()), Some(self.seen.clone()));
        self.steps.push(RunStep {
            action,
            page,
            by: Some(Chooser::Model),
            effect: Some(Effect::Read),
            ..RunStep::default()
        });
        vec![Ending::Claimed(answer)]
    }

    /// Takes the steps with which similar tasks began. They only read, so where one fails the model just goes on.
    pub fn open_as_known(&mut self) -> Step {
        let opening =
            self.use_itinerary(self.ledger.memory.opening(&self.ledger.attempt.app, &self.ledger.attempt.task)?);
        let Some(clause) = opening.clauses.first() else { return Ok(()) };
        self.is_rehearsing = true;
        let walked = self.signed_in(|pilot| {
            let (mut at, mut progress) = (pilot.join(clause)?, Progress::default());
            while at < clause.moves.len() {
                pilot.take(clause, &mut at, &mut progress)?;
            }
            Ok(())
        });
        self.is_rehearsing = false;
        match walked {
            Err(Halt::Stop { cause: Cause::Task | Cause::Workflow(_), .. }) => Ok(()),
            walked => walked,
        }
    }

    pub fn use_itinerary(&mut self, mut itinerary: Itinerary) -> Rc<Itinerary> {
        itinerary.sign_in = itinerary.sign_in.or_else(|| self.itinerary.sign_in.clone());
        itinerary.sign_in_as(&self.request.values);
        self.itinerary = Rc::new(itinerary);
        Rc::clone(&self.itinerary)
    }

    pub fn sign_in_if_asked(&mut self) -> Step {
        let sign_in = self.itinerary.sign_in.as_ref().filter(|_| self.browser.dialog().is_none());
        let asks = |clause: &Clause| {
            clause.asks_at(&self.page).is_some_and(|at| clause.moves[at].step().action == Action::Fill)
        };
        if sign_in.is_some_and(asks) { self.sign_in() } else { Ok(()) }
    }

    /// Memory never takes a step twice in one state, and stays out once something has been written. Unless it knows
    /// the task, it touches no field either, since whatever is written next would take that value along.
    fn take_sure_step(&mut self, decision: Option<&Decision>, is_known: bool) -> Step<bool> {
        let is_free = self.browser.dialog().is_none() && self.ledger.attempt.writes.is_empty();
        let Some(sure) = decision
            .and_then(Decision::suggestion)
            .filter(|step| step.doubt.is_none() && step.is_identified && is_free)
        else {
            return Ok(false);
        };
        let only_leads = |node: usize| role::family(&self.page.nodes[node].role) == Family::Command;
        let may_take =
            is_known || !sure.leads_to_write && sure.action == Action::Click && sure.node.is_some_and(only_leads);
        let venture = self.venture.get_or_insert_default();
        if !may_take || !venture.tried.insert((self.page.fingerprint(), sure.in_words(&self.page))) {
            return Ok(false);
        }
        let reference = sure.node.map(|node| self.page.nodes[node].reference.clone());
        let (action, value, workflow) = (sure.action.clone(), sure.value.clone(), Some(sure.workflow.clone()));
        Ok(self.venture_step(RunStep { action, reference, value, workflow, ..RunStep::default() })?.is_none())
    }

    /// Follows a workflow with every check of a replay. One that doesn't fit is only a refusal, unless it wrote.
    pub fn call_workflow(&mut self, id: &str, values: &[(String, String)]) -> Step<Refusal> {
        let itinerary = match self.ledger.memory.itinerary_of_workflow(id, values) {
            Ok((app, Ok(itinerary))) if app == self.ledger.attempt.app && self.request.allowance.uses_memory => {
                self.use_itinerary(itinerary)
            }
            Ok((_, Err(objection))) => return Ok(Some(objection.to_string())),
            Ok(_) => return Ok(Some("this app has no such workflow".to_owned())),
            Err(error) => return Ok(Some(error.to_string())),
        };
        let clause = &itinerary.clauses[0];
        let write = Write { is_free: true, ..Write::of(self.ledger.attempt.writes.len(), clause) };
        if self.ledger.has_made(&write.signature) {
            return Ok(Some("it has been done with these values already".to_owned()));
        } else if let Some(objection) = conduct::call_objection(&self.run_so_far(), &self.page, clause) {
            return Ok(Some(objection));
        }
        self.ledger.turn_to(write);
        let has_record = clause.moves.iter().any(|step| step.record().is_some());
        let ending = self.signed_in(|pilot| {
            let at = if has_record
                && clause.moves.first().is_some_and(|first| clause.locate(first, &pilot.page, None).is_err())
            {
                pilot.join(clause)?
            } else {
                0
            };
            pilot.follow(clause, at)
        });
        match ending {
            Err(Halt::Stop { reason, .. }) if !self.ledger.may_have_written => {
                Ok(self.ledger.settle(false).map(|()| Some(reason))?)
            }
            ending => {
                let is_written = matches!(ending?, Ending::Written(_));
                self.venture.get_or_insert_default().is_proven |= is_written;
                Ok(self.ledger.settle(is_written).map(|()| None)?)
            }
        }
    }
}
