//! A tool or a workflow that a model or a guide calls. It is followed with every check of a replay, and one that
//! doesn't fit is only a refusal, unless it wrote.

use serde_json::{Map, Value};
use trodden::{Asks, Memory, ProgramCall};
use trodden_advice::policy::conduct;
use trodden_advice::task::Clause;
use trodden_page::Action;
use trodden_page::journal::Write;
use trodden_page::text::{identifier, quote, shorten};
use trodden_tool::Stop;
use trodden_tool::StopKind;
use trodden_tool::program::Kind;
use trodden_tool::untaught::Permit;

use crate::report::{Report, Status};
use crate::untaught::free::state::Refusal;
use crate::untaught::halt::{Halt, OrHalt, stop};
use crate::untaught::session::Session;
use crate::untaught::walk::{Ending, Mode, Walk};
use crate::{approval, interpreter};

/// How many characters of a tool's answer a model is told.
const MAX_ANSWER: usize = 8_000;

impl Session<'_> {
    pub(super) fn call_tool(&mut self, name: &str, arguments: &Map<String, Value>) -> OrHalt<Refusal> {
        let memory = self.tab.memory;
        // The page will say whether it has an option that no run has shown.
        let call =
            memory.find_tool(Some(&self.app), name).and_then(|(_, tool)| memory.check_call(&tool, arguments, true));
        if let Ok(call) = &call
            && self.tab.request.allowance.uses_memory
            && let [program] = memory.program_calls(&self.app, std::slice::from_ref(call))?.as_slice()
            && program.stands_in.is_none()
        {
            return self.call_program(program);
        }
        match call.and_then(|call| memory.bind_calls(&self.app, &[call])) {
            _ if !self.tab.request.allowance.uses_memory => Ok(Some("there are no tools".to_owned())),
            Ok(Ok(bound)) => self.tab.adopt(bound).iter().try_fold(None, |refusal, clause| match refusal {
                None => self.follow_call(clause, true),
                refusal => Ok(refusal),
            }),
            Ok(Err(objection)) => Ok(Some(objection.to_string())),
            Err(error) => {
                Ok(Some(format!("{error}{}", error.hint().map(|hint| format!("; {hint}")).unwrap_or_default())))
            }
        }
    }

    fn call_program(&mut self, call: &ProgramCall) -> OrHalt<Refusal> {
        let (signature, description) = (call.identity(self.tab.memory), call.in_words(self.tab.memory));
        if self.tab.ledger().has_made(&signature) {
            return Ok(Some("it has been done with these values already".to_owned()));
        } else if let Some(objection) = self.objection_to(call) {
            return Ok(Some(objection));
        }
        let clause = self.tab.ledger().attempt.writes.len();
        self.tab.ledger().expect_write(Write {
            clause,
            signature,
            description: description.clone(),
            is_free: true,
            is_confirmed: false,
        });
        let called = interpreter::call_within(
            (self.tab.memory, self.tab.request),
            call,
            &mut self.tab.browser,
            &self.tab.guard,
            self.tab.supervisor,
        );
        self.tab.permit(Permit::Nothing, false);
        self.tab.browser.set_gate(self.tab.guard.gate());
        let (mut report, has_written) = called?;
        self.tab.taken.append(&mut report.taken);
        self.free.get_or_insert_default().has_called_program = true;
        if report.status == Status::Unknown {
            return stop(StopKind::Unproven, report.reason);
        }
        self.tab.ledger().settle(has_written)?;
        self.approved_by = report.approved_by.or(self.approved_by.take());
        if report.approval.is_some() {
            self.approval = report.approval;
            return stop(StopKind::Approval, report.reason);
        }
        self.tab.observe()?;
        if report.status == Status::Stopped {
            return if has_written { stop(StopKind::Differs, report.reason) } else { Ok(Some(report.reason)) };
        }
        if let Some(ground) = report.proof {
            self.tab.note_proof(ground, report.changes);
        }
        let (free, called) = (self.free.get_or_insert_default(), quote(&description));
        free.is_proven |= call.program.may_write();
        free.results.push(match &report.answer {
            Some(answer) => format!("The call {called} has read: {}", shorten(answer, MAX_ANSWER)),
            None => format!("The call {called} is done: {}.", report.reason),
        });
        free.answer = report.answer.or(free.answer.take());
        let used = call
            .arguments
            .iter()
            .filter(|(name, _)| call.program.parameters[*name].kind != Kind::Secret)
            .flat_map(|(_, values)| values);
        free.used.extend(used.cloned());
        Ok(None)
    }

    fn objection_to(&self, call: &ProgramCall) -> Refusal {
        let (program, mut records, mut entries) = (&call.program, Vec::new(), Vec::new());
        for (name, values) in call.arguments.iter().filter(|_| program.may_write()) {
            let action = if program.parameters[name].kind == Kind::Text { &Action::Fill } else { &Action::Select };
            if program.names_record(name) {
                records.extend(values.iter().map(String::as_str));
            } else {
                entries.extend(values.iter().map(|value| (action, value.as_str())));
            }
        }
        program.may_write().then(|| conduct::call_objection(&self.run_so_far(), &self.tab.page, &records, &entries))?
    }

    pub(super) fn call_workflow(&mut self, id: &str, values: &[(String, String)]) -> OrHalt<Refusal> {
        match self.tab.memory.bind_workflow(id, values) {
            Ok((app, Ok(bound))) if app == self.app && self.tab.request.allowance.uses_memory => {
                let clauses = self.tab.adopt(bound);
                self.follow_call(&clauses[0], false)
            }
            Ok((_, Err(objection))) => Ok(Some(objection.to_string())),
            Ok(_) => Ok(Some("this app has no such workflow".to_owned())),
            Err(error) => Ok(Some(error.to_string())),
        }
    }

    /// A whole task finds its own way, and a workflow that finds no record goes on from the page as it is.
    fn follow_call(&mut self, clause: &Clause, is_whole: bool) -> OrHalt<Refusal> {
        let has_record = clause.steps.iter().any(|step| step.record().is_some() && !step.edits());
        let mut write = Write { is_free: true, ..clause.write(self.tab.ledger().attempt.writes.len()) };
        if !is_whole && !has_record {
            write.signature = identifier('s', &[&write.signature, &self.tab.page.address().keys().join("/")]);
        }
        if self.tab.ledger().has_made(&write.signature) {
            return Ok(Some("it has been done with these values already".to_owned()));
        } else if let Some(objection) = conduct::clause_objection(&self.run_so_far(), &self.tab.page, clause) {
            return Ok(Some(objection));
        }
        if clause.first_write().is_some() && Memory::asks_of_task(&clause.description()) > Asks::Never {
            let mut asked = Report { app: self.app.clone(), ..Report::default() };
            let cleared = approval::clear_task(self.tab.memory, self.tab.request, &clause.description(), &mut asked);
            (self.approval, self.approved_by) = (asked.approval, asked.approved_by);
            cleared?;
        }
        self.tab.lock_records(&clause.subjects())?;
        self.tab.ledger().expect_write(write);
        let (first, mut walk) = (self.tab.steps.len(), Walk::new(&mut self.tab, clause, Mode::Do));
        let ending = match is_whole {
            true => walk.tab.go_to_start().and_then(|()| walk.run()),
            false => walk.signed_in(|walk| {
                let is_elsewhere = has_record
                    && clause.steps.first().is_some_and(|first| clause.locate(first, &walk.tab.page, None).is_err());
                let at = if is_elsewhere { walk.join()? } else { 0 };
                walk.follow_all(at)
            }),
        };
        let may_have_written = self.tab.ledger().may_have_written();
        let ending = match ending {
            Err(Halt::Stop { stop: Stop { reason, .. }, .. }) if !may_have_written => {
                self.tab.ledger().settle(false)?;
                return self.disown_writes(first, &reason).map(|()| Some(reason));
            }
            ending => ending?,
        };
        self.tab.ledger().settle(matches!(ending, Ending::Written(_)))?;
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
