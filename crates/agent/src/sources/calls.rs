//! A tool or a workflow that a model or a guide calls. It is followed with every check of a replay, and one that
//! doesn't fit is only a refusal, unless it wrote.

use serde_json::{Map, Value};
use trodden_advice::policy::conduct;
use trodden_advice::task::Clause;
use trodden_page::journal::Write;
use trodden_page::text::{identifier, quote, shorten};

use crate::free::Refusal;
use crate::halt::{Halt, Step};
use crate::session::Session;
use crate::walk::{Ending, Mode, Walk};

/// How many characters of a tool's answer a model is told.
const MAX_ANSWER: usize = 8_000;

impl Session<'_> {
    pub(super) fn call_tool(&mut self, name: &str, arguments: &Map<String, Value>) -> Step<Refusal> {
        let memory = self.memory;
        // The page will say whether it has an option that no run has shown.
        let call =
            memory.find_tool(Some(&self.app), name).and_then(|(_, tool)| memory.check_call(&tool, arguments, true));
        match call.and_then(|call| memory.bind_calls(&self.app, &[call])) {
            _ if !self.request.allowance.uses_memory => Ok(Some("there are no tools".to_owned())),
            Ok(Ok(bound)) => self.adopt(bound).iter().try_fold(None, |refusal, clause| match refusal {
                None => self.follow_call(clause, true),
                refusal => Ok(refusal),
            }),
            Ok(Err(objection)) => Ok(Some(objection.to_string())),
            Err(error) => {
                Ok(Some(format!("{error}{}", error.hint().map(|hint| format!("; {hint}")).unwrap_or_default())))
            }
        }
    }

    pub(super) fn call_workflow(&mut self, id: &str, values: &[(String, String)]) -> Step<Refusal> {
        match self.memory.bind_workflow(id, values) {
            Ok((app, Ok(bound))) if app == self.app && self.request.allowance.uses_memory => {
                let clauses = self.adopt(bound);
                self.follow_call(&clauses[0], false)
            }
            Ok((_, Err(objection))) => Ok(Some(objection.to_string())),
            Ok(_) => Ok(Some("this app has no such workflow".to_owned())),
            Err(error) => Ok(Some(error.to_string())),
        }
    }

    /// A whole task finds its own way, and a workflow that finds no record goes on from the page as it is.
    fn follow_call(&mut self, clause: &Clause, is_whole: bool) -> Step<Refusal> {
        let has_record = clause.steps.iter().any(|step| step.record().is_some() && !step.edits());
        let mut write = Write { is_free: true, ..clause.write(self.ledger().attempt.writes.len()) };
        if !is_whole && !has_record {
            write.signature = identifier('s', &[&write.signature, &self.page.address().keys().join("/")]);
        }
        if self.ledger().has_made(&write.signature) {
            return Ok(Some("it has been done with these values already".to_owned()));
        } else if let Some(objection) = conduct::call_objection(&self.run_so_far(), &self.page, clause) {
            return Ok(Some(objection));
        }
        self.take_turns(&clause.subjects())?;
        self.ledger().turn_to(write);
        let (first, mut walk) = (self.steps.len(), Walk::new(self, clause, Mode::Do));
        let ending = match is_whole {
            true => walk.session.go_to_start().and_then(|()| walk.run()),
            false => walk.signed_in(|walk| {
                let is_elsewhere = has_record
                    && clause
                        .steps
                        .first()
                        .is_some_and(|first| clause.locate(first, &walk.session.page, None).is_err());
                let at = if is_elsewhere { walk.join()? } else { 0 };
                walk.follow_all(at)
            }),
        };
        let may_have_written = self.ledger().may_have_written();
        let ending = match ending {
            Err(Halt::Stop { reason, .. }) if !may_have_written => {
                self.ledger().settle(false)?;
                return self.disown_writes(first, &reason).map(|()| Some(reason));
            }
            ending => ending?,
        };
        self.ledger().settle(matches!(ending, Ending::Written(_)))?;
        let (free, called) = (self.free.get_or_insert_default(), quote(&clause.description()));
        free.is_proven |= matches!(ending, Ending::Written(_) | Ending::AlreadyMet);
        match ending {
            Ending::Answer(answer) => {
                free.results.push(format!("The call {called} has read: {}", shorten(&answer, MAX_ANSWER)));
                free.answer = Some(answer);
            }
            Ending::AlreadyMet => free.results.push(format!("The call {called} has found it so already.")),
            _ => {}
        }
        Ok(None)
    }
}
