//! One pass through the calls of a process.

use std::collections::HashMap;

use serde_json::{Value, json};
use trodden::{Memory, ProcessProgress, ProgramCall, TypedCall};
use trodden_page::text::{identifier, list};
use trodden_tool::process::{Results, Values};
use trodden_tool::program::Call;
use trodden_tool::{Foreseen, Stop, StopKind};

use super::callee::Callee;
use crate::approval::approver;
use crate::attempt;
use crate::audited::audited;
use crate::error::{Error, OrStop};
use crate::keys::result_under;
use crate::report::{CallResult, CallStatus, Record, Report, Status, Stopped, Taken};
use crate::request::{Request, Supervisor};

/// Makes a call that may write.
pub type Make<'a> = dyn Fn(&Memory, &Request, &mut dyn Supervisor) -> Result<Report, Error> + 'a;

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// It rehearses each write that needs no other.
    Rehearsal,
    /// The same before the real pass, without the first write, which nothing would be left half done by.
    Ahead,
    Real(&'a Make<'a>),
}

/// A pass ends early with the report of the call that has stopped.
type Passed<T> = Result<T, Box<Report>>;

pub struct Walk<'a> {
    memory: &'a Memory,
    callees: &'a [Callee],
    progress: &'a mut ProcessProgress,
    mode: Mode<'a>,
    supervisor: Inner<'a>,
    values: Values,
    report: Report,
    /// The questions that have been asked in this round.
    asked: Vec<String>,
    /// The writes that this pass has only rehearsed or planned.
    pending: Vec<Pending>,
    /// The writes that need a yes and have none.
    waiting: Vec<Foreseen>,
}

struct Pending {
    call: String,
    /// The values that say which record it is about, and those that it may write.
    named: Vec<String>,
    written: Vec<String>,
}

/// The outside check is about the whole process.
struct Inner<'a>(&'a mut dyn Supervisor);

impl Supervisor for Inner<'_> {
    fn took(&mut self, step: &Taken) {
        self.0.took(step);
    }

    fn note(&mut self, text: &str) {
        self.0.note(text);
    }

    fn asks(&self) -> bool {
        self.0.asks()
    }

    fn allows(&mut self, write: &str) -> bool {
        self.0.allows(write)
    }

    fn check(&mut self, _: &Report) -> Option<bool> {
        None
    }
}

pub fn values_of(call: &ProgramCall) -> Values {
    let zone = jiff::tz::TimeZone::get(&call.program.time_zone).unwrap_or_else(|_| jiff::tz::TimeZone::system());
    let today = jiff::Timestamp::now().to_zoned_datetime(zone).date();
    Values { program: call.program.clone(), arguments: call.arguments.clone(), today, results: Default::default() }
}

fn stopped(stop: Stop) -> Box<Report> {
    Box::new(Report::default().stopped(stop.kind, stop.reason))
}

fn failed(error: impl Into<Error>) -> Box<Report> {
    let error = error.into();
    let is_away = match &error {
        Error::Memory(own) => own.kind() == trodden::ErrorKind::Store,
        other => matches!(other, Error::Browser(_)),
    };
    stopped(Stop::new(if is_away { StopKind::Outage } else { StopKind::Argument }, error.to_string()))
}

fn results_of(report: &Report) -> Results {
    let columns =
        report.answer.as_ref().filter(|_| report.rows.is_none()).and_then(|own| serde_json::from_str(own).ok());
    let (mut results, record): (Results, _) = (columns.unwrap_or_default(), report.record.as_ref());
    let known = [
        ("answer", json!(report.answer)),
        ("rows", json!(report.rows)),
        ("number", json!(record.and_then(|own| own.number.as_ref()))),
        ("address", json!(record.and_then(|own| own.address.as_ref()))),
    ];
    results
        .extend(known.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.to_owned(), value)));
    results
}

impl<'a> Walk<'a> {
    pub fn new(
        memory: &'a Memory,
        call: &ProgramCall,
        callees: &'a [Callee],
        progress: &'a mut ProcessProgress,
        mode: Mode<'a>,
        supervisor: &'a mut dyn Supervisor,
    ) -> Self {
        let (report, asked, pending, waiting) = Default::default();
        Self {
            memory,
            callees,
            progress,
            mode,
            supervisor: Inner(supervisor),
            values: values_of(call),
            report,
            asked,
            pending,
            waiting,
        }
    }

    /// Fills in the report of the whole process, and gives the writes that wait for a yes.
    pub fn go(mut self, report: Report) -> (Report, Vec<Foreseen>) {
        self.report = report;
        let program = self.values.program.clone();
        for (at, (call, callee)) in program.calls.iter().zip(self.callees).enumerate() {
            if let Err(stop) = self.take(call, callee) {
                return (self.stopped_at(at, call, *stop), Vec::new());
            }
        }
        self.conclude();
        (self.report, self.waiting)
    }

    fn take(&mut self, call: &Call, callee: &Callee) -> Passed<()> {
        // A question that follows a write is about the app as that write leaves it.
        let is_early = !self.pending.is_empty() && (!callee.tool.writes || call.unless.is_some());
        if is_early || self.pending.iter().any(|own| call.uses(&own.call)) {
            let written = call.with.values().map(|template| self.values.in_words(template)).collect();
            self.pending.push(Pending { call: call.name().to_owned(), named: Vec::new(), written });
            let task = call.in_words(&|template| self.values.in_words(template));
            self.note(call, task, CallStatus::Planned, &Report::default());
            return Ok(());
        }
        let (mut seen, mut all) = (HashMap::<String, usize>::new(), Vec::new());
        for item in self.values.items(call).map_err(stopped)? {
            let said = item.as_ref().map(Value::to_string).unwrap_or_default();
            let number = *seen.entry(said.clone()).and_modify(|own| *own += 1).or_insert(1);
            let key = format!("{}-{}-{}-{number}", self.progress.name, call.name(), identifier('i', &[&said]));
            all.extend(self.take_for(call, callee, item.as_ref(), key)?);
        }
        let results = match call.each {
            Some(_) => [("rows".to_owned(), json!(all))].into_iter().collect(),
            None => all.pop().unwrap_or_default(),
        };
        self.values.results.insert(call.name().to_owned(), results);
        Ok(())
    }

    /// Nothing if the call is not made for this item.
    fn take_for(&mut self, call: &Call, callee: &Callee, item: Option<&Value>, key: String) -> Passed<Option<Results>> {
        // What an earlier try has written stays written, whatever the conditions say today.
        let earlier = callee.memory.attempt(&key).map_err(failed)?.filter(|own| !own.writes.is_empty());
        let is_begun = earlier.is_some() || callee.memory.progress(&key).map_err(failed)?.is_some();
        for condition in call.when.iter().filter(|_| !is_begun) {
            if !self.values.holds(condition, item).map_err(stopped)? {
                if item.is_none() {
                    self.note(
                        call,
                        call.in_words(&|template| self.values.in_words(template)),
                        CallStatus::Skipped,
                        &Report::default(),
                    );
                }
                return Ok(None);
            }
        }
        let arguments = self.values.arguments(&call.with, item).map_err(stopped)?;
        let typed = callee.typed(&arguments).map_err(failed)?;
        let task = typed.in_words(&callee.memory);
        if !callee.tool.writes {
            let report = self.ask(callee, typed, &key)?;
            return self.ended(call, task, report);
        } else if let Some(earlier) =
            earlier.as_ref().filter(|own| !own.is_forgotten && own.calls != typed.identity(&callee.memory))
        {
            let reason = format!(
                "it has been made with other values, as {:?}; put those back, and change the record in another call",
                earlier.task
            );
            return Err(stopped(Stop::new(StopKind::Argument, reason)));
        }
        let known = result_under(&callee.memory, &key).map_err(failed)?;
        if known.as_ref().is_none_or(|(own, _)| own.status != Status::Done)
            && let Some(results) = self.look_up(call, callee, item)?
        {
            // It wasn't there before the write, so the write whose result was never seen has arrived.
            if earlier.is_some_and(|own| own.is_unresolved()) && matches!(self.mode, Mode::Real(_)) {
                callee.memory.resolve(&key, true).map_err(failed)?;
            }
            self.note(call, task, CallStatus::Exists, &Report::default());
            return Ok(Some(results));
        }
        let request = callee.request(typed, Some(key));
        let report = match self.mode {
            _ if let Some((report, _)) = known => report,
            Mode::Real(make) => self.write(call, callee, &request, make)?,
            _ => return self.try_ahead(call, callee, &request, (task, &arguments)).map(|()| None),
        };
        self.ended(call, task, report)
    }

    /// A question keeps its answer through both passes, and for good once a write has followed it.
    fn ask(&mut self, callee: &Callee, typed: TypedCall, key: &str) -> Passed<Report> {
        let question = identifier('q', &[key, &typed.identity(&callee.memory)]);
        let round = self.progress.settled.get(&question).copied().unwrap_or(self.progress.round);
        let key = Some(format!("{}-{question}-{round}", self.progress.name))
            .filter(|_| !matches!(self.mode, Mode::Rehearsal));
        self.asked.push(question);
        let report = self.call_question(callee, &callee.request(typed, key))?;
        Ok(Report { repeated: round < self.progress.round, ..report })
    }

    fn call_question(&mut self, callee: &Callee, request: &Request) -> Passed<Report> {
        let known =
            request.key.as_ref().map(|key| result_under(&callee.memory, key)).transpose().map_err(failed)?.flatten();
        let mut ask =
            |request: &Request, supervisor: &mut dyn Supervisor| attempt::run(&callee.memory, request, supervisor);
        known.map_or_else(
            || audited(&callee.memory, request, &mut self.supervisor, &mut ask).map_err(failed),
            |(report, _)| Ok(report),
        )
    }

    /// The results that stand for a call's own, if its `unless` finds the record.
    fn look_up(&mut self, call: &Call, callee: &Callee, item: Option<&Value>) -> Passed<Option<Results>> {
        let Some((unless, lookup)) = call.unless.as_ref().zip(callee.lookup.as_ref()) else { return Ok(None) };
        let is_first = self.pending.is_empty() && self.report.writes.is_empty() && self.progress.written.is_empty();
        if matches!(self.mode, Mode::Ahead) && is_first && !callee.needs_approval() {
            return Ok(None);
        }
        let typed = lookup.typed(&self.values.arguments(&unless.with, item).map_err(stopped)?).map_err(failed)?;
        let report = self.call_question(lookup, &lookup.request(typed, None))?;
        if report.stop.as_ref().is_some_and(|stop| stop.kind == StopKind::NoRecord)
            || report.rows.as_ref().is_some_and(Vec::is_empty)
        {
            return Ok(None);
        } else if report.status != Status::Done {
            return Err(Box::new(report));
        }
        let mut results = results_of(&report);
        results.extend(unless.gives.clone().zip(report.answer.map(Value::from)));
        Ok(Some(results))
    }

    /// The progress says that a call may write before it is made, so that a kill leaves it known.
    fn write(&mut self, call: &Call, callee: &Callee, request: &Request, make: &Make) -> Passed<Report> {
        let (before, round) = ((self.progress.written.clone(), self.progress.settled.clone()), self.progress.round);
        let program = &self.values.program;
        let used = program.parameters.keys().filter(|name| program.call_takes(call, name)).cloned().collect();
        self.progress.written.insert(call.name().to_owned(), used);
        self.asked.iter().for_each(|question| _ = self.progress.settled.entry(question.clone()).or_insert(round));
        (self.progress.call, self.progress.run) = (call.name().to_owned(), None);
        self.memory.set_progress(self.progress).or_stop().map_err(stopped)?;
        let made = audited(&callee.memory, request, &mut self.supervisor, &mut |request, supervisor| {
            make(&callee.memory, request, supervisor)
        });
        if !made.as_ref().is_ok_and(|own| own.status != Status::Stopped || !own.writes.is_empty()) {
            (self.progress.written, self.progress.settled) = before;
        }
        made.map_err(failed)
    }

    /// A write can't be tried ahead with a value that an earlier one writes. If they are only about the same record, the
    /// earlier one may change its page, so then the rehearsal can only show that an option is missing.
    fn try_ahead(
        &mut self,
        call: &Call,
        callee: &Callee,
        request: &Request,
        (task, arguments): (String, &Results),
    ) -> Passed<()> {
        let (named, written) = callee.named_and_written(arguments);
        let shares = |values: &[String]| {
            values.iter().any(|own| !own.is_empty() && (named.contains(own) || written.contains(own)))
        };
        let earlier = || self.pending.iter().filter(|own| own.call != call.name());
        let (needs_other, follows_other) =
            (earlier().any(|own| shares(&own.written)), earlier().any(|own| shares(&own.named)));
        let is_first = self.pending.is_empty() && matches!(self.mode, Mode::Ahead) && !callee.needs_approval();
        let made = request.key.as_ref().map(|key| callee.memory.attempt(key)).transpose().map_err(failed)?.flatten();
        let mut status = CallStatus::Planned;
        if !is_first && !needs_other && callee.can_be_rehearsed() && made.is_none_or(|own| own.writes.is_empty()) {
            let tried = attempt::rehearse(&callee.memory, request, &mut self.supervisor).map_err(failed)?;
            let lacks_option = tried.stop.as_ref().is_some_and(|stop| stop.kind == StopKind::NoOption);
            if lacks_option || tried.status != Status::Done && !follows_other {
                self.note(call, task, CallStatus::Stopped, &tried);
                return Err(Box::new(tried));
            } else if !follows_other {
                self.look_for_approval(tried.foreseen.filter(|_| callee.needs_approval()))?;
                status = CallStatus::Rehearsed;
            }
        }
        self.pending.push(Pending { call: call.name().to_owned(), named, written });
        self.note(call, task, status, &Report::default());
        Ok(())
    }

    fn look_for_approval(&mut self, write: Option<Foreseen>) -> Passed<()> {
        let Some(write) = write else { return Ok(()) };
        match approver(self.memory.decision_on(&write).map_err(failed)?) {
            Err(stop) if stop.kind == StopKind::Approval => self.waiting.push(write),
            Err(stop) if matches!(self.mode, Mode::Ahead) => return Err(stopped(stop)),
            _ => {}
        }
        Ok(())
    }

    fn note(&mut self, call: &Call, task: String, status: CallStatus, report: &Report) {
        let task = self.memory.secrets().mask(&task);
        if !matches!(self.mode, Mode::Ahead) {
            self.supervisor.note(&format!("{}: {task} ({})", call.name(), status.in_words()));
        }
        let (answer, record, run) =
            (report.answer.clone().filter(|_| report.rows.is_none()), report.record.clone(), report.run.clone());
        self.report.calls.push(CallResult { name: call.name().to_owned(), task, status, answer, record, run });
    }

    /// Adds a call that has been made to the report.
    fn ended(&mut self, call: &Call, task: String, mut report: Report) -> Passed<Option<Results>> {
        let status = match report.status {
            Status::Done if report.repeated => CallStatus::DoneBefore,
            Status::Done => CallStatus::Done,
            Status::Stopped => CallStatus::Stopped,
            Status::Unknown => CallStatus::Unknown,
        };
        self.note(call, task, status, &report);
        self.report.steps += report.steps;
        self.report.proof = self.report.proof.max(report.proof);
        self.report.approved_by = report.approved_by.take().or(self.report.approved_by.take());
        self.report.writes.append(&mut report.writes);
        self.report.downloads.append(&mut report.downloads);
        if report.status == Status::Done { Ok(Some(results_of(&report))) } else { Err(Box::new(report)) }
    }

    fn stopped_at(self, at: usize, call: &Call, inner: Report) -> Report {
        (self.progress.call, self.progress.run) = (call.name().to_owned(), inner.run.clone());
        let is_made =
            |own: &&CallResult| matches!(own.status, CallStatus::Done | CallStatus::DoneBefore | CallStatus::Exists);
        let mut done: Vec<String> = self.report.calls.iter().filter(is_made).map(|own| own.name.clone()).collect();
        done.dedup();
        done.retain(|name| name != call.name());
        let after = if done.is_empty() { String::new() } else { format!("after {}, ", list(&done)) };
        let reason = self.memory.secrets().mask(&format!("{after}at {}, {}", call.name(), inner.reason));
        let stop = Stopped { step: Some(at + 1), ..inner.stop.unwrap_or(Stopped::of(StopKind::Unproven)) };
        // An unknown write is settled under the key of its own call.
        let key = if inner.status == Status::Unknown { inner.key } else { self.report.key.clone() };
        let Report { status, retryable, approval, page, run, .. } = inner;
        Report { status, reason, stop: Some(stop), key, retryable, approval, page, run, ..self.report }
    }

    fn conclude(&mut self) {
        let (result, calls) = (&self.values.program.result, &self.report.calls);
        let among = |status: CallStatus| calls.iter().filter(|own| own.status == status).count();
        let counts = [
            CallStatus::Done,
            CallStatus::DoneBefore,
            CallStatus::Exists,
            CallStatus::Skipped,
            CallStatus::Rehearsed,
            CallStatus::Planned,
        ];
        let counts: Vec<String> = counts
            .into_iter()
            .filter(|own| among(*own) > 0)
            .map(|own| format!("{} {}", among(own), own.in_words()))
            .collect();
        (self.report.status, self.report.reason) = (Status::Done, format!("its calls: {}", counts.join(", ")));
        let text = |template| self.values.text(template, None).ok();
        let columns: Results = result.columns.iter().map(|(name, own)| (name.clone(), json!(text(own)))).collect();
        self.report.answer =
            if columns.is_empty() { result.answer.first().and_then(text) } else { Some(json!(columns).to_string()) };
        let (number, address) = (result.key.as_ref().and_then(text), result.address.as_ref().and_then(text));
        self.report.record = (number.is_some() || address.is_some()).then_some(Record { address, number });
    }
}
