//! What untaught steps leave behind: the journal's last word, the run, and the page for whoever takes over.

use trodden_page::Run;
use trodden_page::journal::Write;
use trodden_page::run::RunReport;
use trodden_tool::StopKind;

use crate::handover;
use crate::keys::writes_of;
use crate::report::{Report, Status, Stopped};
use crate::request::Goal;
use crate::untaught::session::Session;

impl Session<'_> {
    /// Each part is stored even if another has failed.
    pub(super) fn keep(&mut self, mut run: Run, report: &mut Report) -> trodden::Result<()> {
        let (memory, request) = (self.tab.memory, self.tab.request);
        report.interrupted = self.free.as_ref().is_some_and(|free| free.is_interrupted);
        let picture = if report.status == Status::Done { None } else { self.hand_over(&run, report) };
        let settled = match report.status {
            Status::Unknown => Ok(()),
            status => self.tab.ledger().settle(status == Status::Done),
        };
        report.writes = writes_of(self.tab.ledger().attempt.masked(memory.secrets()).attempt());
        run.report = Some(self.run_report(report));
        let is_new_app = memory.app_index(&self.app).is_err();
        let learned = if request.allowance.uses_memory { self.learn(run, report) } else { Ok(()) };
        (report.model_calls, report.model_tokens) = (self.meter.usage.calls, self.meter.usage.tokens);
        let pictured = match picture {
            Some(picture) => handover::keep_picture(&picture, report, memory, request, self.tab.supervisor),
            None => Ok(()),
        };
        // An address that the app has answered a task at is the app's own.
        let is_at_home = !request.is_remote && (report.status == Status::Done || is_new_app && !report.retryable);
        let housed = if is_at_home { memory.settle_app(&self.app, &request.url) } else { Ok(()) };
        settled.and(self.close_key(report)).and(learned).and(pictured).and(housed)
    }

    /// Gives the picture of the last page, if one may be taken.
    fn hand_over(&mut self, run: &Run, report: &mut Report) -> Option<Vec<u8>> {
        report.stop.get_or_insert(Stopped::of(StopKind::Unproven));
        report.page = handover::page_of(run, self.tab.memory);
        let page = run.final_page.as_ref().filter(|_| !self.tab.request.is_called_off());
        let picture = page.and_then(|page| handover::picture(&mut self.tab.browser, self.tab.memory, page, &run.task));
        self.tab.browser.keep_tabs();
        picture
    }

    fn learn(&mut self, run: Run, report: &mut Report) -> trodden::Result<()> {
        let (memory, request) = (self.tab.memory, self.tab.request);
        let is_typed_call = matches!(request.goal, Goal::Calls { wording: None, .. });
        let is_routine = is_typed_call && self.free.is_none() && run.repairs.is_empty();
        report.run = Some(memory.learn_attempt(run, &mut self.meter)?.id);
        if is_routine && report.status == Status::Done && !request.keeps_pages {
            memory.drop_pages_of(report.run.as_slice())?;
        }
        Ok(())
    }

    /// Makes the report the key's result, unless the task may be tried again under that key.
    fn close_key(&mut self, report: &mut Report) -> trodden::Result<()> {
        // Under its key, a replay goes on after the writes that it has seen through. A model can't.
        let attempt = self.tab.ledger().attempt.clone();
        let can_go_on = |write: &Write| attempt.is_keyed && write.is_confirmed && !write.is_free;
        report.retryable &= report.status == Status::Stopped && attempt.writes.iter().all(can_go_on);
        let awaits_person = report.stop.as_ref().is_some_and(|stop| stop.kind.awaits_person());
        let is_retried = self.tab.request.retries_stop && report.status == Status::Stopped;
        let stays_free = attempt.writes.is_empty() && (report.interrupted || awaits_person || is_retried);
        if report.retryable || stays_free {
            return Ok(());
        }
        self.tab.ledger().close(serde_json::to_value(&*report).unwrap_or_default())
    }

    fn run_report(&mut self, report: &Report) -> RunReport {
        let is_stopped_replay = report.status != Status::Done && self.free.is_none();
        let missing = self.tab.mending.missing.take();
        let missing = missing.filter(|(_, page)| is_stopped_replay && *page == self.tab.page.fingerprint());
        RunReport {
            standing: report.status.standing(),
            reason: report.reason.clone(),
            tools: std::mem::take(&mut self.meaning.tools),
            millis: self.started.elapsed().as_millis().try_into().unwrap_or(u32::MAX),
            model_calls: self.meter.usage.calls as u32,
            missing: missing.map(|(missing, _)| missing),
            proposals: Vec::new(),
            stop: None,
            written: Some(report.writes.iter().map(|written| written.write.clone()).collect()),
            call: None,
        }
    }
}
