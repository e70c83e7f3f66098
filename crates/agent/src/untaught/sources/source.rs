//! The one loop that asks a source what comes next, and does it.

use std::rc::Rc;

use trodden_advice::task::Clause;
use trodden_page::run::{Chooser, Effect};
use trodden_page::{Action, RunStep};
use trodden_tool::StopKind;

use crate::untaught::free::state::{Claim, Refusal};
use crate::untaught::halt::OrHalt;
use crate::untaught::session::Session;
use crate::untaught::walk::{Ending, Mode, Walk};

pub enum Next {
    /// The one of these clauses at this index.
    Clause(Rc<[Clause]>, usize),
    Workflow {
        id: String,
        values: Vec<(String, String)>,
    },
    /// A step that no run has shown.
    Step {
        step: Box<RunStep>,
        /// Whether it is meant to change records, if the source says.
        saves: Option<bool>,
    },
    Call {
        tool: String,
        arguments: serde_json::Map<String, serde_json::Value>,
    },
    /// The source says that the task is done.
    Claim(Claim),
    /// Every clause has been carried out.
    Finished,
}

/// What came of the last thing that a source asked for.
pub enum Last {
    Nothing,
    Ended(usize),
    Tried(Refusal),
}

pub trait Source {
    fn next(&mut self, session: &mut Session, last: Last) -> OrHalt<Next>;
}

impl Session<'_> {
    pub fn drive(&mut self, source: &mut dyn Source) -> OrHalt<Vec<Ending>> {
        self.tab.enter()?;
        let mut endings = Vec::new();
        let mut next = source.next(self, Last::Nothing)?;
        loop {
            let last = match next {
                Next::Clause(clauses, index) => {
                    self.tab.ledger().expect_write(clauses[index].write(index));
                    let mut walk = Walk::new(&mut self.tab, &clauses[index], Mode::Do);
                    walk.later = &clauses[index + 1..];
                    let ending = walk.run()?;
                    // A store that is away now leaves the write unresolved in the journal, and must not hide that it was made.
                    let settled = self.tab.ledger().settle(matches!(ending, Ending::Written(_)));
                    match settled {
                        Err(error) if index + 1 == clauses.len() => {
                            self.tab.note(&format!("The journal can't be kept: {error}"))
                        }
                        settled => settled?,
                    }
                    let write = self.tab.steps.iter_mut().rfind(|step| step.effect.is_some_and(Effect::may_write));
                    if let (Some(write), Ending::Written(proof)) = (write, &ending) {
                        write.proof = Some(proof.clone());
                    }
                    self.tab.settled_steps = self.tab.steps.len();
                    endings.push(ending);
                    Last::Ended(index)
                }
                Next::Workflow { id, values } => Last::Tried(self.call_workflow(&id, &values)?),
                Next::Call { tool, arguments } => Last::Tried(self.call_tool(&tool, &arguments)?),
                Next::Step { step, saves } => match self.take_free_step(*step, saves)? {
                    None if self.has_rehearsed() => return Ok(vec![Ending::Rehearsed]),
                    refusal => Last::Tried(refusal),
                },
                Next::Claim(claim) => {
                    // A run with no step of the model's counts as a replay and teaches nothing, which is right only if
                    // tools did all of it.
                    let free = self.free.get_or_insert_default();
                    let is_by_tools = free.is_proven
                        || matches!(&claim, Claim::Done(answer) if answer.is_some() && *answer == free.answer);
                    if !is_by_tools {
                        let (action, page) = (Action::Other("done".to_owned()), Some(self.tab.seen.clone()));
                        self.tab.steps.push(RunStep {
                            action,
                            page,
                            by: Some(Chooser::Model),
                            effect: Some(Effect::Read),
                            ..RunStep::default()
                        });
                    }
                    return Ok(vec![Ending::Claimed(claim)]);
                }
                Next::Finished => return Ok(endings),
            };
            next = source.next(self, last)?;
        }
    }

    /// Takes the steps with which similar tasks began. They only read, so where one fails the source just goes on.
    /// Where no task is similar, it only signs in.
    pub(super) fn open_as_known(&mut self) -> OrHalt {
        if self.is_rehearsal() {
            return self.tab.sign_in_unaided(true);
        }
        let clauses = self.tab.adopt(self.tab.memory.opening(&self.app, &self.task)?);
        let Some(clause) = clauses.first() else {
            let has_password = self.tab.memory.secrets().get(trodden_page::redact::PASSWORD).is_some();
            return if has_password && self.tab.is_asked_to_sign_in(true) { self.tab.sign_in() } else { Ok(()) };
        };
        match Walk::new(&mut self.tab, clause, Mode::Rehearse)
            .signed_in(|walk| walk.join().and_then(|at| walk.take_from(at)))
        {
            Err(halt) if halt.kind().is_of_steps() || halt.kind() == StopKind::Namesakes => Ok(()),
            walked => walked.map(drop),
        }
    }
}
