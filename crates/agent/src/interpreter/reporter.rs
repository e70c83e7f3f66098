//! The end of a call: its status, the outside check, the journal, and the run that the console shows.

use std::time::Instant;

use trodden::{CalledTool, Memory, ProgramCall};
use trodden_page::address::Address;
use trodden_page::journal::mask_json;
use trodden_page::run::{CallReport, RunReport, WriteReport};
use trodden_page::{Evidence, Outcome as RunOutcome, Page, Run};
use trodden_tool::program::{Escape, State, Template};
use trodden_tool::proof::{Change, Ground};
use trodden_tool::reply::Reception;
use trodden_tool::{Stop, StopKind};

use super::read_back::SentWrite;
use super::visit::{End, Visit};
use crate::approval;
use crate::error::Outcome;
use crate::handover;
use crate::keys::writes_of;
use crate::last_stop::LastStop;
use crate::report::{HeldRequest, SentRequest, Stopped};
use crate::report::{Record, Report, Status, Written};
use crate::request::{Request, Supervisor};

pub struct Reporter<'a> {
    pub memory: &'a Memory,
    pub request: &'a Request,
    /// All of the request's, and the place of the one under way.
    pub calls: &'a [ProgramCall],
    pub at: usize,
    pub is_rehearsal: bool,
    pub started: Instant,
}

/// What becomes of a call's entry in the journal, unless its outcome is unknown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Journal {
    Confirm,
    /// The app has taken nothing.
    Withdraw,
}

/// What a call leaves of its key.
#[derive(PartialEq, Eq)]
enum KeyFate {
    /// Nothing was written, and the call may be made again.
    Free,
    /// The request goes on, with its next call or at another try.
    Open,
    /// The report is the key's result from now on.
    Closed,
}

impl<'a> Reporter<'a> {
    pub fn call(&self) -> &'a ProgramCall {
        &self.calls[self.at]
    }

    pub fn before_any_step(&self, mut report: Report, stop: &Stop, supervisor: &mut dyn Supervisor) -> Report {
        self.note_stop(&mut report, stop, Stopped::of(stop.kind));
        if let Err(error) = self.keep_run(&mut report, None, None) {
            supervisor.note(&format!("The run could not be stored: {error}"));
        }
        report
    }

    /// Says in the report how a visit went.
    pub fn describe(&self, visit: &mut Visit, outcome: Outcome<End>, report: &mut Report) -> Journal {
        visit.gatekeeper.rules().due.clear();
        let journal = match outcome {
            Ok(end) => {
                self.note_end(report, end, visit);
                Journal::Confirm
            }
            Err(stop) => self.note_failure(report, stop, visit),
        };
        self.note_writes(report, visit);
        self.note_approval(report, visit);
        report.taken.append(&mut visit.taken);
        report.steps = report.taken.len();
        report.route = Some(visit.route);
        journal
    }

    fn note_approval(&self, report: &mut Report, visit: &mut Visit) {
        let (program, foreseen) = (&self.call().program, visit.gatekeeper.rules().foreseen.take());
        report.approved_by = visit.gatekeeper.rules().approved_by.take().or(report.approved_by.take());
        report
            .tools
            .push(CalledTool { tool: program.tool.clone(), version: self.memory.version_of(program).ok().flatten() });
        if report.stop.as_ref().is_none_or(|stop| stop.kind != StopKind::Approval) {
            report.foreseen = foreseen;
        } else if let Err(error) = approval::ask(self.memory, self.request, foreseen.into_iter().collect(), report) {
            *report =
                std::mem::take(report).stopped(StopKind::Outage, format!("no approval can be asked for: {error}"));
        }
    }

    /// Describes the visit, asks the check, and stores the result.
    pub fn after(&self, visit: &mut Visit, outcome: Outcome<End>, report: &mut Report) {
        let noted = visit.note_agreement(&outcome);
        let journal = self.describe(visit, outcome, report);
        self.ask_check(report, visit);
        // The call is over, so a store that fails now must not hide how it ended.
        if let Err(error) = self.keep(report, visit, journal).and(noted) {
            visit.supervisor.note(&format!("The run could not be stored: {error}"));
        }
    }

    /// What a stop has left half done must not reach the next call.
    pub fn may_reuse_browser(&self, visit: &Visit, report: &Report) -> bool {
        let has_entered = visit.step.is_some() || !visit.sent().is_empty();
        report.status == Status::Done && !self.is_rehearsal || !has_entered && !report.retryable
    }

    fn is_last(&self) -> bool {
        self.at + 1 == self.calls.len()
    }

    fn mask(&self, text: &str) -> String {
        self.memory.secrets().mask_page_text(&Run::default(), text)
    }

    fn note_stop(&self, report: &mut Report, stop: &Stop, stopped: Stopped) {
        (report.reason, report.retryable) = (self.mask(&stop.reason), stop.kind == StopKind::Outage);
        let mut masked = serde_json::json!(stopped);
        mask_json(&mut masked, &|text| self.mask(text));
        report.stop = Some(serde_json::from_value(masked).unwrap_or(Stopped::of(stop.kind)));
    }

    fn note_end(&self, report: &mut Report, end: End, visit: &Visit) {
        let (result, scope) = (&self.call().program.result, &visit.scope);
        report.status = Status::Done;
        let (proof, answer) = match end {
            End::Done { proof, answer } => (proof, answer),
            End::Paused => return,
            End::AlreadySo => {
                (report.proof, report.reason) =
                    (Some(Ground::Read), "it was already so, and nothing was written".to_owned());
                return;
            }
            End::Rehearsed(request) => {
                let fields = scope
                    .checked_fields(&request)
                    .into_iter()
                    .map(|(name, value)| (name, self.mask(&value).into()))
                    .collect();
                report.reason = format!("{} passed the gate, and was not sent", request.in_words());
                report.request =
                    Some(HeldRequest { method: request.method.clone(), url: self.mask(request.path()), fields });
                return;
            }
        };
        let reason = match proof {
            Some(Ground::Read) => "the app shows it when it is read again",
            Some(Ground::Reply) => "the app answered as in the example",
            Some(Ground::Message) => "the page shows it as in the example",
            None if result.download => "the file was saved",
            None => "the answer was read where the example's was",
        };
        let mask = |text: Option<String>| text.map(|text| self.mask(&text));
        (report.reason, report.proof) = (reason.to_owned(), proof);
        let answers: Vec<String> = report.answer.take().into_iter().chain(mask(answer.text)).collect();
        (report.answer, report.rows) =
            ((!answers.is_empty()).then(|| answers.join("; ")), answer.rows.or(report.rows.take()));
        report.rows.iter_mut().flatten().for_each(|row| mask_json(row, &|text| self.mask(text)));
        let part = |template: &Option<Template>| mask(scope.text(template.as_ref()?, Escape::None).ok());
        let listed = visit.known.new_address.as_ref().filter(|_| result.key.is_none());
        let number = part(&result.key).or_else(|| Address::parse(listed?).keys().pop());
        let record = Some(Record { address: part(&result.address).or(mask(listed.cloned())), number });
        report.record = record.filter(|own| own.address.is_some() || own.number.is_some()).or(report.record.take());
        report.downloads.extend(visit.browser.saved_files());
    }

    /// Every request that wrote or may have been meant to, and what has changed.
    fn note_writes(&self, report: &mut Report, visit: &Visit) {
        let mask = |text: &Option<String>| text.as_ref().map(|text| self.mask(text));
        let masked =
            |own: &Change| Change { field: own.field.clone(), before: mask(&own.before), after: mask(&own.after) };
        report.changes.extend(visit.known.changes.iter().map(masked));
        let part = |own: &SentWrite| SentRequest {
            request: self.mask(&own.exchange.request.in_words()),
            status: Some(own.exchange.status()).filter(|status| *status != 0),
        };
        report.sent.extend(visit.sent().iter().map(part));
        report.held = visit.gatekeeper.rules().held.iter().map(|(request, _)| self.mask(&request.in_words())).collect();
        report.held.dedup();
        report.has_held_write |= visit.gatekeeper.rules().has_held_write;
        let unseen = self.call().program.unseen().into_iter().filter(|name| self.call().arguments.contains_key(*name));
        report.unseen.extend(unseen.cloned());
    }

    /// A stop after a write is only a stop if it is known what came of every part that left.
    fn note_failure(&self, report: &mut Report, stop: Stop, visit: &mut Visit) -> Journal {
        self.note_stop(report, &stop, visit.stopped(&stop));
        let taken: Vec<SentWrite> =
            visit.sent().into_iter().filter(|own| !visit.known.refused.contains(&own.at)).collect();
        if taken.is_empty() {
            return Journal::Withdraw;
        }
        report.retryable = false;
        if stop.kind != StopKind::Unproven && !visit.known.have_arrived {
            let parts: Vec<String> = taken.iter().map(|own| own.exchange.request.in_words()).collect();
            report.reason = format!("{}; but {} was sent", report.reason, self.mask(&parts.join(" and ")));
        }
        let is_part = !visit.has_sent_all() || stop.kind == StopKind::Rejected;
        let is_known =
            visit.known.have_arrived || is_part && taken.iter().all(|own| own.reception == Reception::AsInExample);
        if !is_known {
            report.status = Status::Unknown;
        }
        let has_only_drafted = stop.kind == StopKind::Rejected && taken.iter().all(|write| write.is_optional);
        if has_only_drafted { Journal::Withdraw } else { Journal::Confirm }
    }

    fn ask_check(&self, report: &mut Report, visit: &mut Visit) {
        let is_unproven = report.stop.as_ref().is_some_and(|stop| stop.kind == StopKind::Unproven);
        let verdict = ((report.status != Status::Stopped || is_unproven) && !self.is_rehearsal && self.is_last())
            .then(|| visit.supervisor.check(report))
            .flatten();
        match (verdict, report.status) {
            (Some(true), _) => {
                (report.status, report.verified, report.reason, report.stop) =
                    (Status::Done, true, "the check passed".to_owned(), None)
            }
            (Some(false), Status::Done) => {
                report.reason = format!("the check failed, although {}", report.reason);
                // The app and the check disagree about a write, and only a person can say which is right.
                report.status = if visit.sent().is_empty() { Status::Stopped } else { Status::Unknown };
            }
            _ => {}
        }
    }

    fn keep(&self, report: &mut Report, visit: &mut Visit, journal: Journal) -> trodden::Result<()> {
        let settled = match (report.status, journal) {
            (Status::Unknown, _) => Ok(()),
            // Stored without its result, a write that went wrong would count as done if the process ended here.
            (Status::Stopped, Journal::Confirm) => {
                visit.gatekeeper.ledger().confirm_on_close();
                Ok(())
            }
            _ => visit.gatekeeper.ledger().settle(journal == Journal::Confirm),
        };
        report.writes = writes_of(visit.gatekeeper.ledger().attempt.masked(self.memory.secrets()).attempt());
        let page = ((report.status != Status::Done || self.request.keeps_pages) && !self.request.is_called_off())
            .then(|| visit.browser.look().ok())
            .flatten();
        let call = self.call_report(report, visit);
        let kept = self
            .keep_run(report, page.clone(), Some(call))
            .and_then(|()| self.keep_picture(report, visit, page.as_ref()));
        let state = if self.is_rehearsal { State::Rehearsed } else { State::Proven };
        let has_shown = report.status == Status::Done
            && (self.is_rehearsal || self.call().program.writes.is_empty() || !visit.sent().is_empty());
        let noted = if has_shown { self.memory.note_state(self.call(), state) } else { Ok(()) };
        // An address at which the app has answered a call is the app's own.
        let is_at_home = !self.request.is_remote && report.status == Status::Done;
        let housed = if is_at_home { self.memory.settle_app(&report.app, &self.request.url) } else { Ok(()) };
        let (fate, is_refused) =
            (self.key_fate(report, visit), report.stop.as_ref().is_some_and(|stop| stop.kind == StopKind::Rejected));
        // An app that answers as in the example, and says why nothing has changed, may be waiting for an approval.
        let is_as_in_example = visit.sent().iter().all(|write| write.reception == Reception::AsInExample);
        if fate == KeyFate::Free && is_refused && is_as_in_example {
            report.writes.push(Written { write: self.call().in_words(self.memory), confirmed: false });
        }
        let closed = match fate {
            KeyFate::Closed => visit.gatekeeper.ledger().close(serde_json::to_value(&*report).unwrap_or_default()),
            KeyFate::Free | KeyFate::Open => Ok(()),
        };
        settled.and(closed).and(kept).and(noted).and(housed)
    }

    fn key_fate(&self, report: &Report, visit: &Visit) -> KeyFate {
        let kind = report.stop.as_ref().map(|stop| stop.kind);
        let can_be_cured = kind.is_some_and(|kind| kind == StopKind::Rejected || kind.is_mendable());
        let is_tried_again = report.retryable || can_be_cured || self.request.retries_stop;
        if report.status == Status::Stopped && report.writes.is_empty() && is_tried_again {
            return KeyFate::Free;
        }
        let awaits_person = kind.is_some_and(StopKind::awaits_person) && visit.sent().is_empty();
        let has_next_call = report.status == Status::Done && !self.is_last();
        if has_next_call || awaits_person || report.retryable { KeyFate::Open } else { KeyFate::Closed }
    }

    fn call_report(&self, report: &Report, visit: &Visit) -> CallReport {
        let write = |own: SentWrite| WriteReport {
            request: own.exchange.request.in_words(),
            status: Some(own.exchange.status()).filter(|status| *status != 0),
            fields: visit.scope.sourced_fields(&own.name, &own.exchange.request),
        };
        let change = |own: &Change| {
            [Some(&own.field), own.before.as_ref(), own.after.as_ref()].map(|text| text.cloned().unwrap_or_default())
        };
        CallReport {
            version: report.tools.last().and_then(|own| own.version),
            by_request: visit.route == trodden_tool::route::Route::Request,
            steps: report.taken.iter().map(|own| (own.step.clone(), own.writes)).collect(),
            writes: visit.sent().into_iter().map(write).collect(),
            changes: visit.known.changes.iter().map(change).collect(),
        }
    }

    /// A call teaches nothing but its wording, and has a page only if it didn't succeed, or if that is asked for.
    fn keep_run(&self, report: &mut Report, final_page: Option<Page>, call: Option<CallReport>) -> trodden::Result<()> {
        let millis = self.started.elapsed().as_millis().try_into().unwrap_or(u32::MAX);
        let tools = vec![self.call().program.tool.clone()];
        let wording = self.call().wording.clone().filter(|_| report.status == Status::Done && self.is_last());
        let stop =
            LastStop::new(self.memory, self.request, self.call(), report).filter(|own| own.stop.kind.is_of_steps());
        let run = Run {
            app: Some(report.app.clone()),
            calls: self.calls.iter().filter(|_| wording.is_some()).map(|call| call.plain(self.memory)).collect(),
            inconclusive: wording.is_none(),
            final_page: final_page.filter(|_| wording.is_none()),
            task: wording.unwrap_or_else(|| self.call().in_words(self.memory)),
            at: Some(jiff::Timestamp::now()),
            outcome: Some(RunOutcome {
                success: report.status == Status::Done,
                evidence: if report.verified { Evidence::Check } else { Evidence::Claim },
            }),
            report: Some(RunReport {
                standing: report.status.standing(),
                reason: report.reason.clone(),
                tools,
                millis,
                model_calls: 0,
                missing: None,
                proposals: Vec::new(),
                stop: stop.as_ref().map(|own| serde_json::json!(own)),
                written: Some(report.writes.iter().map(|own| own.write.clone()).collect()),
                call,
            }),
            ..Run::default()
        };
        report.page = handover::page_of(&run, self.memory).filter(|_| report.status != Status::Done);
        if self.is_rehearsal {
            return Ok(());
        }
        let id = report.run.insert(self.memory.learn(run.into())?.id);
        if stop.is_some() { self.memory.note_stop(&self.call().program, id) } else { Ok(()) }
    }

    fn keep_picture(&self, report: &mut Report, visit: &mut Visit, page: Option<&Page>) -> trodden::Result<()> {
        let Some(page) = page.filter(|_| report.status != Status::Done) else { return Ok(()) };
        visit.browser.keep_tabs();
        match handover::picture(visit.browser, self.memory, page, "").filter(|_| report.run.is_some()) {
            Some(picture) => handover::keep_picture(&picture, report, self.memory, self.request, visit.supervisor),
            None => Ok(()),
        }
    }
}
