//! The end of untaught steps: their status, the outside check, and the report.

use trodden_page::journal::{Write, mask_json};
use trodden_page::run::Chooser;
use trodden_page::text::{quote, shorten};
use trodden_page::{Action, Evidence, Outcome, Run, RunStep};
use trodden_tool::proof::Change;
use trodden_tool::untaught::Permit;

use crate::report::{Report, Status};
use crate::untaught::free::claim::Backing;
use crate::untaught::free::state::Claim;
use crate::untaught::halt::{Halt, OrHalt};
use crate::untaught::session::Session;
use crate::untaught::walk::Ending;

impl Session<'_> {
    /// Fills in the report before anything that can fail. The task has so many `clauses`.
    pub fn conclude(&mut self, ended: OrHalt<Vec<Ending>>, clauses: usize, report: &mut Report) -> trodden::Result<()> {
        self.tab.permit(Permit::Nothing, false);
        let is_last = |write: &Write| write.is_free || write.clause + 1 == clauses;
        let is_last_write = self.tab.ledger().attempt.writes.last().is_some_and(is_last);
        let claim = self.note_ending(ended, report);
        self.tab.browser.note_session();
        self.tab.attach_requests();
        if self.tab.ledger().may_have_written() {
            report.status = Status::Unknown;
        } else if let Err(halt) = self.read_writes_back(claim.is_some()) {
            self.tab.note(halt.reason());
        }
        let backing = claim.map(|claim| self.backing(&claim));
        if backing.is_some() {
            self.drop_dead_ends();
        }
        let mut run = self.take_run(report);
        self.describe_steps(&run, report);
        self.decide(backing.as_ref(), is_last_write, &mut run, report);
        if report.status == Status::Done {
            self.describe_result(&run, report);
        }
        self.keep(run, report)
    }

    /// Gives the source's word that the task is done, if that is how it has ended.
    fn note_ending(&mut self, ended: OrHalt<Vec<Ending>>, report: &mut Report) -> Option<Claim> {
        let claim = if let Ok([Ending::Claimed(claim)]) = ended.as_deref() { Some(claim.clone()) } else { None };
        match ended {
            Ok(endings) => {
                (report.status, report.answer, report.reason) = (Status::Done, answer(&endings), proofs(&endings))
            }
            Err(halt) => {
                *report = std::mem::take(report).stopped(halt.kind(), halt.reason());
                if let Halt::Stop { workflow: workflow @ Some(_), stop } = halt {
                    let (action, error, by) =
                        (Action::Other("stop".to_owned()), Some(stop.reason), Some(Chooser::Memory));
                    self.tab.steps.push(RunStep { action, error, workflow, by, ..RunStep::default() });
                }
            }
        }
        report.approval = self.approval.take();
        report.approved_by = self.approved_by.take().or(report.approved_by.take());
        claim
    }

    fn take_run(&mut self, report: &Report) -> Run {
        let mut run = Run {
            app: Some(report.app.clone()),
            task: self.task.clone(),
            at: Some(jiff::Timestamp::now()),
            answer: report.answer.clone(),
            ..Run::default()
        };
        if let Some(free) = &self.free {
            // A run that a model took part in teaches a route of its own, and no repair.
            run.inconclusive = free.is_interrupted || free.has_called_program;
            run.calls.extend(self.meaning.declared.take());
            run.steps = self.route_steps();
        } else {
            run.calls = std::mem::take(&mut self.meaning.calls);
            run.steps = std::mem::take(&mut self.tab.steps);
            run.repairs = self.tab.mending.repairs.iter().map(|(repair, _)| repair.clone()).collect();
        }
        Run { final_page: Some(std::mem::take(&mut self.tab.seen)), ..run }
    }

    fn describe_steps(&mut self, run: &Run, report: &mut Report) {
        let secrets = self.tab.memory.secrets();
        report.answer = report.answer.take().map(|answer| secrets.mask_echoes(run, &answer));
        report.reason = match report.status {
            Status::Done => secrets.mask(&report.reason),
            _ => secrets.mask_echoes(run, &report.reason),
        };
        (report.steps, report.taken) = (self.tab.taken.len(), std::mem::take(&mut self.tab.taken));
        report.healed = self.tab.mending.repairs.iter().map(|(_, words)| words.clone()).collect();
        report.downloads = self.tab.browser.saved_files();
    }

    /// The last word on the status is the outside check's, and without one the backing's or the judge's.
    fn decide(&mut self, backing: Option<&Backing>, is_last_write: bool, run: &mut Run, report: &mut Report) {
        let said = report.reason.clone();
        if let Some(backing) = backing {
            self.weigh_claim(backing, run, report);
        }
        let may_be_done = report.status == Status::Done || report.status == Status::Unknown && is_last_write;
        let verdict = if backing.is_some() || may_be_done { self.tab.supervisor.check(report) } else { None };
        let may_have_written = self.tab.ledger().may_have_written();
        match (verdict, backing) {
            (Some(true), _) => {
                (report.status, report.verified, report.reason) = (Status::Done, true, "the check passed".to_owned())
            }
            (Some(false), _) if report.status == Status::Done => {
                report.reason = format!("the check failed, although {}", report.reason);
                // The page and the check disagree about a write, and only a person can say which is right.
                let disputed = self.tab.ledger().attempt.writes.last_mut().map(|write| write.is_confirmed = false);
                report.status = disputed.map_or(Status::Stopped, |()| Status::Unknown);
            }
            (None, Some(backing)) if !may_have_written => self.judge_claim((backing, &said), run, report),
            _ => {}
        }
        // A check may find the goal met although no step met it, and then the steps are no way to it.
        let is_no_way = verdict == Some(true) && matches!(backing, Some(Backing::Undone(_) | Backing::NothingToDo));
        let evidence = if verdict.is_some() && !is_no_way { Evidence::Check } else { Evidence::Claim };
        run.outcome = Some(Outcome { success: report.status == Status::Done, evidence });
        // An outage says nothing about the steps, and nor does a model's write whose outcome is unknown.
        run.inconclusive |= match report.status {
            Status::Done => is_no_way,
            Status::Stopped => report.retryable,
            Status::Unknown => self.free.is_some(),
        };
    }

    fn describe_result(&mut self, run: &Run, report: &mut Report) {
        let (secrets, found) = (self.tab.memory.secrets(), std::mem::take(&mut self.tab.found));
        let mask = |text: Option<String>| text.map(|text| secrets.mask_echoes(run, &text));
        let masked = |Change { field, before, after }| Change { field, before: mask(before), after: mask(after) };
        (report.proof, report.changes) = (found.proof, found.changes.into_iter().map(masked).collect());
        (report.rows, report.record) = (found.rows, found.record);
        for row in report.rows.iter_mut().flatten() {
            mask_json(row, &|text| secrets.mask(text));
        }
        (report.stop, report.proposals) = (None, Vec::new());
    }
}

fn answer(endings: &[Ending]) -> Option<String> {
    let answers: Vec<&str> = endings
        .iter()
        .filter_map(|ending| {
            if let Ending::Answer(answer) | Ending::Claimed(Claim::Done(Some(answer))) = ending {
                Some(answer.as_str())
            } else {
                None
            }
        })
        .collect();
    (!answers.is_empty()).then(|| answers.join("; "))
}

fn proofs(endings: &[Ending]) -> String {
    let proof = |ending: &Ending| match ending {
        Ending::Written(proof) => proof.clone(),
        Ending::Answer(_) => "the answer was read where earlier ones were".to_owned(),
        Ending::Claimed(Claim::Done(_)) => "the model says that it is done".to_owned(),
        Ending::Claimed(Claim::NothingToDo(reason)) => {
            format!("the model says that nothing needs doing ({})", quote(&shorten(reason, 300)))
        }
        Ending::AlreadyMet => "it was already so, and nothing was written".to_owned(),
        Ending::Downloaded => "the file was saved".to_owned(),
        Ending::Arrived | Ending::Rehearsed => "the page is the one that the task asks for".to_owned(),
    };
    endings.iter().map(proof).collect::<Vec<_>>().join("; then ")
}
