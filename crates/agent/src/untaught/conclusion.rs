//! The end of a walk: its status, the outside check, the handover, and the run that is stored.

use trodden_page::journal::{Write, mask_json};
use trodden_page::run::{Chooser, RunReport};
use trodden_page::text::{quote, shorten};
use trodden_page::{Action, Evidence, Outcome, Run, RunStep};
use trodden_tool::StopKind;
use trodden_tool::proof::Change;
use trodden_tool::untaught::Permit;

use crate::handover;
use crate::keys::writes_of;
use crate::report::{Report, Status, Stopped};
use crate::request::Goal;
use crate::untaught::free::claim::Backing;
use crate::untaught::free::state::{Claim, FreeSteps};
use crate::untaught::halt::{Halt, OrHalt};
use crate::untaught::session::Session;
use crate::untaught::walk::Ending;

impl Session<'_> {
    /// Fills in the report before anything that can fail.
    pub fn conclude(&mut self, ended: OrHalt<Vec<Ending>>, clauses: usize, report: &mut Report) -> trodden::Result<()> {
        let memory = self.memory;
        self.permit(Permit::Nothing, false);
        let is_last = |write: &Write| write.is_free || write.clause + 1 == clauses;
        let is_last_write = self.ledger().attempt.writes.last().is_some_and(is_last);
        let claim = if let Ok([Ending::Claimed(claim)]) = ended.as_deref() { Some(claim.clone()) } else { None };
        let is_claimed = claim.is_some();
        match ended {
            Ok(endings) => {
                (report.status, report.answer, report.reason) = (Status::Done, answer(&endings), proofs(&endings))
            }
            Err(halt) => {
                *report = std::mem::take(report).stopped(halt.kind(), halt.reason());
                if let Halt::Stop { workflow: workflow @ Some(_), stop } = halt {
                    let (action, error) = (Action::Other("stop".to_owned()), Some(stop.reason));
                    self.steps.push(RunStep {
                        action,
                        error,
                        workflow,
                        by: Some(Chooser::Memory),
                        ..RunStep::default()
                    });
                }
            }
        }
        self.browser.note_session();
        (report.approval, report.approved_by) =
            (self.approval.take(), self.approved_by.take().or(report.approved_by.take()));
        self.attach_requests();
        if self.ledger().may_have_written() {
            report.status = Status::Unknown;
        } else if let Err(halt) = self.read_writes_back(is_claimed) {
            self.note(halt.reason());
        }
        let backing = claim.map(|claim| self.backing(&claim));
        if is_claimed {
            self.drop_dead_ends();
        }
        let mut run = Run {
            app: Some(report.app.clone()),
            task: self.task.clone(),
            calls: if self.free.is_none() {
                std::mem::take(&mut self.calls)
            } else {
                self.declared.take().into_iter().collect()
            },
            at: Some(jiff::Timestamp::now()),
            steps: if self.free.is_some() { self.route_steps() } else { std::mem::take(&mut self.steps) },
            final_page: Some(std::mem::take(&mut self.seen)),
            answer: report.answer.clone(),
            inconclusive: self.free.as_ref().is_some_and(|free| free.is_interrupted || free.has_called_program),
            // A run that a model took part in teaches a route of its own.
            repairs: self
                .mending
                .repairs
                .iter()
                .filter(|_| self.free.is_none())
                .map(|(repair, _)| repair.clone())
                .collect(),
            ..Run::default()
        };
        report.answer = report.answer.take().map(|answer| self.secrets.mask_echoes(&run, &answer));
        report.reason = if report.status == Status::Done {
            self.secrets.mask(&report.reason)
        } else {
            self.secrets.mask_echoes(&run, &report.reason)
        };
        (report.steps, report.taken) = (self.taken.len(), std::mem::take(&mut self.taken));
        report.healed = self.mending.repairs.iter().map(|(_, words)| words.clone()).collect();
        report.downloads = self.browser.saved_files();
        let said = report.reason.clone();
        backing.iter().for_each(|backing| self.weigh_claim(backing, &run, report));
        // A check may find the goal met although no step met it, and then the steps are no way to it.
        let is_no_way = matches!(backing, Some(Backing::Undone(_) | Backing::NothingToDo));
        let verdict =
            (is_claimed || report.status == Status::Done || report.status == Status::Unknown && is_last_write)
                .then(|| self.supervisor.check(report))
                .flatten();
        if let Some(backing) = backing.as_ref().filter(|_| verdict.is_none() && !self.ledger().may_have_written()) {
            self.judge_claim((backing, &said), &mut run, report);
        }
        match (verdict, report.status) {
            (Some(true), _) => {
                (report.status, report.verified, report.reason) = (Status::Done, true, "the check passed".to_owned())
            }
            (Some(false), Status::Done) => {
                report.reason = format!("the check failed, although {}", report.reason);
                // The page and the check disagree about a write, and only a person can say which is right.
                let disputed = self.ledger().attempt.writes.last_mut().map(|write| write.is_confirmed = false);
                report.status = disputed.map_or(Status::Stopped, |()| Status::Unknown);
            }
            _ => {}
        }
        run.inconclusive |= is_no_way && verdict == Some(true);
        let evidence =
            if verdict.is_some() && !(is_no_way && verdict == Some(true)) { Evidence::Check } else { Evidence::Claim };
        run.outcome = Some(Outcome { success: report.status == Status::Done, evidence });

        if report.status == Status::Done {
            let mask = |text: Option<String>| text.map(|text| self.secrets.mask_echoes(&run, &text));
            let masked = |Change { field, before, after }| Change { field, before: mask(before), after: mask(after) };
            (report.proof, report.changes) =
                (self.proof, std::mem::take(&mut self.changes).into_iter().map(masked).collect());
            report.stop = None;
            let mut rows = self.rows.take();
            rows.iter_mut().flatten().for_each(|row| mask_json(row, &|text| self.secrets.mask(text)));
            (report.rows, report.record, report.proposals) = (rows, self.record.take(), Vec::new());
        }
        if let Some(FreeSteps { is_interrupted, .. }) = &self.free {
            report.interrupted = *is_interrupted;
            run.inconclusive |= report.status == Status::Unknown;
        }
        // An outage says nothing about the steps.
        run.inconclusive |= report.retryable && report.status == Status::Stopped;
        let mut picture = None;
        if report.status != Status::Done {
            report.stop.get_or_insert(Stopped::of(StopKind::Unproven));
            report.page = handover::page_of(&run, memory);
            if let Some(page) = run.final_page.as_ref().filter(|_| !self.request.is_called_off()) {
                picture = handover::picture(&mut self.browser, memory, page, &run.task);
            }
            self.browser.keep_tabs();
        }
        let settled =
            if report.status == Status::Unknown { Ok(()) } else { self.ledger().settle(report.status == Status::Done) };
        report.writes = writes_of(&self.ledger().attempt.masked(self.secrets).attempt().clone());
        run.report = Some(self.run_report(report));
        let is_new_app = memory.app_index(&self.app).is_err();
        let is_plain_call = matches!(self.request.goal, Goal::Calls { wording: None, .. })
            && self.free.is_none()
            && run.repairs.is_empty();
        let learned = self.request.allowance.uses_memory.then_some(run).into_iter().try_for_each(|run| {
            memory.learn_attempt(run, &mut self.meter).map(|learned| report.run = Some(learned.id))
        });
        let drops_pages = is_plain_call && report.status == Status::Done && !self.request.keeps_pages;
        let learned =
            learned.and_then(|()| if drops_pages { memory.drop_pages_of(report.run.as_slice()) } else { Ok(()) });
        (report.model_calls, report.model_tokens) = (self.meter.usage.calls, self.meter.usage.tokens);
        let kept = picture
            .iter()
            .try_for_each(|own| handover::keep_picture(own, report, memory, self.request, self.supervisor));
        // An address that the app has answered a task at is the app's own.
        let is_at_home = !self.request.is_remote && (report.status == Status::Done || is_new_app && !report.retryable);
        let kept =
            kept.and_then(|()| if is_at_home { memory.settle_app(&self.app, &self.request.url) } else { Ok(()) });
        // Under its key, a replay goes on after the writes that it has seen through. A model can't.
        let attempt = self.ledger().attempt.clone();
        let can_go_on = |write: &Write| attempt.is_keyed && write.is_confirmed && !write.is_free;
        report.retryable &= report.status == Status::Stopped && attempt.writes.iter().all(can_go_on);
        let awaits_person = report.stop.as_ref().is_some_and(|stop| stop.kind.awaits_person());
        let is_tried_again =
            report.interrupted || awaits_person || self.request.retries_stop && report.status == Status::Stopped;
        let is_over = !(report.retryable || is_tried_again && attempt.writes.is_empty());
        let closed =
            if is_over { self.ledger().close(serde_json::to_value(&*report).unwrap_or_default()) } else { Ok(()) };
        settled.and(closed).and(learned).and(kept)
    }

    fn run_report(&mut self, report: &Report) -> RunReport {
        let is_stopped_replay = report.status != Status::Done && self.free.is_none();
        let missing = self.missing.take().filter(|(_, page)| is_stopped_replay && *page == self.page.fingerprint());
        RunReport {
            standing: report.status.standing(),
            reason: report.reason.clone(),
            tools: std::mem::take(&mut self.tools),
            millis: self.started.elapsed().as_millis().try_into().unwrap_or(u32::MAX),
            model_calls: self.meter.usage.calls as u32,
            missing: missing.map(|(missing, _)| missing),
            proposals: Vec::new(),
            stop: None,
            written: Some(report.writes.iter().map(|own| own.write.clone()).collect()),
            call: None,
        }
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
