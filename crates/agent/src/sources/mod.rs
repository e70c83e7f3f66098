//! Where steps come from, and the one loop that takes them: a replay, another app's workflows, a model, or the caller.

pub mod caller;
pub mod model;
pub mod replay;
pub mod transfer;

use std::rc::Rc;

use trodden_core::memory::journal::Write;
use trodden_core::policy::conduct;
use trodden_core::run::{Chooser, Effect};
use trodden_core::task::Clause;
use trodden_core::{Action, RunStep};

use crate::free::Refusal;
use crate::halt::{Cause, Halt, Step};
use crate::session::Session;
use crate::walk::{Ending, Mode, Walk};

pub enum Next {
    /// The one of these clauses at this index.
    Clause(Rc<[Clause]>, usize),
    Workflow {
        id: String,
        values: Vec<(String, String)>,
    },
    /// A step that no run has shown.
    Step(Box<RunStep>),
    /// The source says that the task is done, perhaps with its answer.
    Claim(Option<String>),
    /// Every clause has been carried out.
    Finished,
}

/// What came of the last thing that a source asked for.
pub enum Last<'a> {
    Nothing,
    Ended(usize, &'a Ending),
    Tried(Refusal),
}

pub trait Source {
    fn next(&mut self, session: &mut Session, last: Last) -> Step<Next>;
}

impl Session<'_> {
    pub fn drive(&mut self, source: &mut dyn Source) -> Step<Vec<Ending>> {
        let mut endings = Vec::new();
        let mut next = source.next(self, Last::Nothing)?;
        loop {
            let last = match next {
                Next::Clause(clauses, index) => {
                    self.ledger().turn_to(clauses[index].write(index));
                    let mut walk = Walk::new(self, &clauses[index], Mode::Do);
                    walk.later = &clauses[index + 1..];
                    let ending = walk.run()?;
                    self.ledger().settle(matches!(ending, Ending::Written(_)))?;
                    Last::Ended(index, endings.push_mut(ending))
                }
                Next::Workflow { id, values } => Last::Tried(self.call_workflow(&id, &values)?),
                Next::Step(step) => Last::Tried(self.take_free_step(*step)?),
                Next::Claim(answer) => {
                    // A run with no step of the model's would count as a replay, and teach nothing.
                    let (action, page) = (Action::Other("done".to_owned()), Some(self.seen.clone()));
                    self.steps.push(RunStep {
                        action,
                        page,
                        by: Some(Chooser::Model),
                        effect: Some(Effect::Read),
                        ..RunStep::default()
                    });
                    return Ok(vec![Ending::Claimed(answer)]);
                }
                Next::Finished => return Ok(endings),
            };
            next = source.next(self, last)?;
        }
    }

    /// Takes the steps with which similar tasks began. They only read, so where one fails the source just goes on.
    fn open_as_known(&mut self) -> Step {
        let clauses = self.adopt(self.memory.opening(&self.app, &self.task)?);
        let Some(clause) = clauses.first() else { return Ok(()) };
        match Walk::new(self, clause, Mode::Rehearse).signed_in(|walk| walk.join().and_then(|at| walk.take_from(at))) {
            Err(Halt::Stop { cause: Cause::Task | Cause::Workflow(_), .. }) => Ok(()),
            walked => walked.map(drop),
        }
    }

    /// Follows a workflow with every check of a replay. One that doesn't fit is only a refusal, unless it wrote.
    fn call_workflow(&mut self, id: &str, values: &[(String, String)]) -> Step<Refusal> {
        let clauses = match self.memory.bind_workflow(id, values) {
            Ok((app, Ok(bound))) if app == self.app && self.request.allowance.uses_memory => self.adopt(bound),
            Ok((_, Err(objection))) => return Ok(Some(objection.to_string())),
            Ok(_) => return Ok(Some("this app has no such workflow".to_owned())),
            Err(error) => return Ok(Some(error.to_string())),
        };
        let clause = &clauses[0];
        let write = Write { is_free: true, ..clause.write(self.ledger().attempt.writes.len()) };
        if self.ledger().has_made(&write.signature) {
            return Ok(Some("it has been done with these values already".to_owned()));
        } else if let Some(objection) = conduct::call_objection(&self.run_so_far(), &self.page, clause) {
            return Ok(Some(objection));
        }
        self.ledger().turn_to(write);
        let has_record = clause.steps.iter().any(|step| step.record().is_some());
        let ending = Walk::new(self, clause, Mode::Do).signed_in(|walk| {
            let is_elsewhere = has_record
                && clause.steps.first().is_some_and(|first| clause.locate(first, &walk.session.page, None).is_err());
            let at = if is_elsewhere { walk.join()? } else { 0 };
            walk.follow_all(at)
        });
        let may_have_written = self.ledger().may_have_written();
        match ending {
            Err(Halt::Stop { reason, .. }) if !may_have_written => {
                Ok(self.ledger().settle(false).map(|()| Some(reason))?)
            }
            ending => {
                let is_written = matches!(ending?, Ending::Written(_));
                self.free.get_or_insert_default().is_proven |= is_written;
                Ok(self.ledger().settle(is_written).map(|()| None)?)
            }
        }
    }
}
