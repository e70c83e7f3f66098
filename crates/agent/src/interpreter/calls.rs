//! The calls of one request, in order and under one key.

use std::time::Instant;

use trodden::{Memory, ProgramCall};
use trodden_page::journal::{Attempt, Write};
use trodden_tool::program::Template;
use trodden_tool::route::may_stay_loaded;
use trodden_tool::{Scope, Stop, StopKind};

use super::observed::Observed;
use super::reporter::{Journal, Reporter};
use super::rules::ProgramRules;
use super::showing::Shown;
use super::visit::{End, Visit, username};
use crate::approval;
use crate::error::{Error, Outcome};
use crate::gatekeeper::{Gatekeeper, Rules};
use crate::keys::{attempt_for, repeated, writes_of};
use crate::ledger::{Ledger, blocked_by};
use crate::place::origins;
use crate::pool::User;
use crate::report::{Planned, Preview, Report, Status, Taken};
use crate::request::{Goal, Request, Supervisor};
use crate::secrets::with_secret_arguments;
use crate::task_browser::{TRIES, TaskBrowser};

fn with_secrets_of(memory: &Memory, calls: &[ProgramCall]) -> Memory {
    calls.iter().fold(memory.clone(), |memory, call| with_secret_arguments(&memory, &call.program, &call.arguments))
}

fn refusal(call: &ProgramCall) -> Option<String> {
    if call.program.problems.is_empty() && call.program.is_process() {
        return Some(format!(
            "{} is a process, which is called by its name and mended in its tools",
            call.program.tool
        ));
    }
    call.program.why_not_ready()
}

/// An error means that nothing was done.
pub fn run(
    memory: &Memory,
    request: &Request,
    calls: &[ProgramCall],
    supervisor: &mut dyn Supervisor,
) -> Result<Report, Error> {
    let memory = &with_secrets_of(memory, calls);
    let task = match &request.goal {
        Goal::Task(task) => memory.secrets().mask(task),
        _ => calls[0].in_words(memory),
    };
    let mut attempt = attempt_for(memory, request, calls[0].program.app.clone(), task)?;
    if attempt.result.is_some() || attempt.is_unresolved() {
        return Ok(repeated(&attempt));
    }
    let mut report =
        Report { app: attempt.app.clone(), key: attempt.key.clone(), writes: writes_of(&attempt), ..Report::default() };
    let open: Vec<usize> =
        (0..calls.len()).filter(|at| attempt.writes.iter().all(|write| write.clause != *at)).collect();
    if open.is_empty() {
        return Ok(Report {
            status: Status::Done,
            reason: "its writes were made before".to_owned(),
            repeated: true,
            ..report
        });
    }
    for &at in open[1..].iter().filter(|at| can_be_tried_ahead(calls, **at)) {
        let tried = rehearse(memory, request, &calls[at], supervisor)?;
        if tried.status != Status::Done {
            return Ok(Report { key: report.key, writes: report.writes, ..tried });
        }
        let needs_approval = request.asker.needs_approval(Memory::asks_of(&calls[at].program));
        if let Some(write) = tried.foreseen.filter(|_| needs_approval)
            && let Err(stop) = approval::approver(memory.decision_on(&write)?)
        {
            report = report.stopped(stop.kind, stop.reason);
            if stop.kind == StopKind::Approval {
                approval::ask(memory, request, vec![write], &mut report)?;
            }
            return Ok(report);
        }
    }
    for at in open {
        let reporter = Reporter { memory, request, calls, at, is_rehearsal: false, started: Instant::now() };
        let before = report.clone();
        for tries in 1..=TRIES {
            let has_written = !attempt.writes.is_empty();
            (report, attempt, _) = match visit(&reporter, attempt, before.clone(), supervisor) {
                // An error would say that nothing was done.
                Err(error) if has_written => return Ok(before.stopped(StopKind::Outage, error.to_string())),
                visited => visited?,
            };
            let is_unwritten =
                report.status == Status::Stopped && report.writes == before.writes && attempt.result.is_none();
            if !(report.is_put_off && is_unwritten && tries < TRIES) {
                break;
            }
            supervisor.note("Trying again after the pause that the app has asked for");
        }
        if report.status != Status::Done {
            break;
        }
    }
    Ok(report)
}

/// Whether a call writes, and to no record that an earlier one may have given its name.
fn can_be_tried_ahead(calls: &[ProgramCall], at: usize) -> bool {
    let is_written = |value: &String| {
        let writes = |call: &ProgramCall| {
            call.arguments.iter().any(|(name, own)| own.contains(value) && !call.program.names_record(name))
        };
        calls[..at].iter().any(|call| call.program.may_write() && writes(call))
    };
    calls[at].program.may_write() && !calls[at].arguments.values().flatten().any(is_written)
}

/// Calls a program up to its first write, which is checked and never sent.
pub fn rehearse(
    memory: &Memory,
    request: &Request,
    call: &ProgramCall,
    supervisor: &mut dyn Supervisor,
) -> Result<Report, Error> {
    Ok(try_out(memory, request, call, supervisor)?.0)
}

/// A rehearsal with its evidence.
pub fn try_out(
    memory: &Memory,
    request: &Request,
    call: &ProgramCall,
    supervisor: &mut dyn Supervisor,
) -> Result<(Report, Observed), Error> {
    let request = &Request { goal: Goal::Program(call.clone()), key: None, ..request.clone() };
    let calls = std::slice::from_ref(call);
    let memory = &with_secrets_of(memory, calls);
    let attempt = attempt_for(memory, request, call.program.app.clone(), call.in_words(memory))?;
    let report = Report { app: attempt.app.clone(), key: attempt.key.clone(), ..Report::default() };
    let reporter = Reporter { memory, request, calls, at: 0, is_rehearsal: true, started: Instant::now() };
    let (report, _, evidence) = visit(&reporter, attempt, report, supervisor)?;
    Ok((report, evidence))
}

/// A rehearsal up to the step at a place, which a person then shows.
pub fn show(
    memory: &Memory,
    request: &Request,
    (call, at): (&ProgramCall, usize),
    supervisor: &mut dyn Supervisor,
    is_over: &mut dyn FnMut() -> bool,
) -> Result<Outcome<Shown>, Error> {
    let (memory, app) = (&with_secrets_of(memory, std::slice::from_ref(call)), &call.program.app);
    let mut browser = TaskBrowser::open(memory, request, app, origins(memory, request, app)?, None)?;
    let ledger = Ledger::new(memory, Attempt { app: app.clone(), ..Attempt::default() });
    let gatekeeper = Gatekeeper::new(ProgramRules { is_rehearsal: true, ..ProgramRules::default() }, ledger);
    let mut visit = Visit::new((memory, request), call, memory.sign_in(app)?, &mut browser, gatekeeper, supervisor);
    Ok(visit.watch(at, is_over).map_err(|stop| Stop { reason: memory.secrets().mask(&stop.reason), ..stop }))
}

/// Signs a browser in as the app's tools do, for someone else's steps. False if those steps no longer fit the app.
pub fn sign_in(
    (memory, request): (&Memory, &Request),
    app: &str,
    browser: &mut TaskBrowser,
    supervisor: &mut dyn Supervisor,
) -> Result<Outcome<bool>, Error> {
    let Some(own) = memory.sign_in(app)? else { return Ok(Ok(true)) };
    let ledger = Ledger::new(memory, Attempt { app: app.to_owned(), ..Attempt::default() });
    let gatekeeper = Gatekeeper::new(ProgramRules { is_rehearsal: true, ..ProgramRules::default() }, ledger);
    let blank = ProgramCall::new(Default::default(), Default::default());
    let mut visit = Visit::new((memory, request), &blank, Some(own), browser, gatekeeper, supervisor);
    Ok(match visit.put_gate_up().and_then(|()| visit.open_app()) {
        Err(stop) if stop.kind != StopKind::SignIn || visit.observed.is_shut_out => Err(stop),
        opened => Ok(opened.is_ok()),
    })
}

/// One call, which adds to the report and to the attempt of those before it.
fn visit(
    reporter: &Reporter,
    attempt: Attempt,
    report: Report,
    supervisor: &mut dyn Supervisor,
) -> Result<(Report, Attempt, Observed), Error> {
    let (memory, request, call) = (reporter.memory, reporter.request, reporter.call());
    let (origins, mut report) = (origins(memory, request, &attempt.app)?, Report { status: Status::Stopped, ..report });
    let (signature, description) =
        (call.signature.clone().unwrap_or_else(|| call.identity(memory)), call.in_words(memory));
    let write = Write { clause: reporter.at, signature, description, is_free: false, is_confirmed: false };
    let blocker = memory.blocker(&attempt, &write)?.filter(|_| !reporter.is_rehearsal);
    let blocker = blocker.map(|other| Stop::new(StopKind::Declined, blocked_by(&other)));
    if let Some(stop) = refusal(call).map(|reason| Stop::new(StopKind::NotReady, reason)).or(blocker) {
        return Ok((reporter.before_any_step(report, &stop, supervisor), attempt, Observed::default()));
    }
    let mut ledger = Ledger::new(memory, attempt.clone());
    ledger.expect_write(write);
    let sign_in = call.sign_in.clone().or(memory.sign_in(&attempt.app)?);
    let earned = memory.earned(&call.program)?;
    let user = User { typed: vec![username(request, sign_in.as_ref())], signs_in: sign_in.is_some() };
    let work = [&call.program.tool].into_iter().chain(call.arguments.keys()).cloned().collect();
    let owner = request.keeping_pool().map(|pool| pool.owner(memory, &attempt.app, &request.url, user, work));
    let mut browser = TaskBrowser::open(memory, request, &attempt.app, origins, owner)?;
    let gatekeeper =
        Gatekeeper::new(ProgramRules { is_rehearsal: reporter.is_rehearsal, ..ProgramRules::default() }, ledger);
    let mut visit = Visit::new((memory, request), call, sign_in, &mut browser, gatekeeper, supervisor);
    (visit.choice, visit.earned) = (request.route, earned);
    let mut outcome = visit.run();
    report.is_put_off = is_put_off(&mut visit, &outcome);
    if !report.is_put_off && outcome.as_ref().is_err_and(|stop| visit.may_be_due_to_earlier_call(stop)) {
        outcome = visit.renew().and_then(|()| visit.run());
        report.is_put_off = is_put_off(&mut visit, &outcome);
    }
    // The pause is no fault of the page's.
    if report.is_put_off {
        outcome = outcome.map_err(|stop| {
            if stop.kind == StopKind::Rejected { stop } else { Stop { kind: StopKind::Outage, ..stop } }
        });
    }
    visit.browser.count_requests();
    visit.browser.note_session();
    reporter.after(&mut visit, outcome, &mut report);
    let is_reusable = reporter.may_reuse_browser(&visit, &report);
    let attempt = visit.gatekeeper.ledger().attempt.clone();
    let evidence = if reporter.is_rehearsal { visit.observed() } else { Observed::default() };
    if is_reusable {
        browser.keep(may_stay_loaded(&call.program));
    }
    Ok((report, attempt, evidence))
}

/// Whether a visit has stopped since the app has asked for a pause, and the app has taken no write.
fn is_put_off(visit: &mut Visit, outcome: &Outcome<End>) -> bool {
    use StopKind::{Element, NotSent, Outage, Rejected};
    let (is_now, sent) = (visit.browser.take_pause(), visit.sent());
    let is_cause = if sent.is_empty() {
        is_now
    } else {
        visit.browser.has_paused && sent.iter().all(|own| own.exchange.status() == 429)
    };
    is_cause && outcome.as_ref().is_err_and(|stop| matches!(stop.kind, Outage | Rejected | NotSent | Element))
}

/// A call in the browser and under the journal of a model's or a caller's task, which stores the result itself. The
/// browser is left behind the program's gate. True if it has written.
pub fn call_within(
    (memory, request): (&Memory, &Request),
    call: &ProgramCall,
    browser: &mut TaskBrowser,
    gatekeeper: &Gatekeeper<impl Rules>,
    supervisor: &mut dyn Supervisor,
) -> trodden::Result<(Report, bool)> {
    if let Some(reason) = refusal(call) {
        return Ok((Report::default().stopped(StopKind::NotReady, reason), false));
    }
    let (calls, sign_in) = (std::slice::from_ref(call), memory.sign_in(&call.program.app)?);
    let memory = &with_secrets_of(memory, calls);
    let request = &request.by_model();
    let reporter = Reporter { memory, request, calls, at: 0, is_rehearsal: false, started: Instant::now() };
    let mut visit = Visit::new(
        (memory, request),
        call,
        sign_in,
        browser,
        gatekeeper.with_rules(ProgramRules::default()),
        supervisor,
    );
    visit.earned = memory.earned(&call.program)?;
    let (outcome, mut report) = (visit.run(), Report { app: call.program.app.clone(), ..Report::default() });
    let has_written =
        reporter.describe(&mut visit, outcome, &mut report) == Journal::Confirm && !visit.sent().is_empty();
    Ok((report, has_written))
}

/// The steps of some calls with their values.
pub fn preview(memory: &Memory, calls: &[ProgramCall]) -> Result<Preview, Error> {
    let (memory, app) = (&with_secrets_of(memory, calls), &calls[0].program.app);
    let taken = |step: String, writes: bool| Taken { step: memory.secrets().mask(&step), writes, ..Taken::default() };
    let mut plan = Vec::new();
    if let Some(sign_in) = memory.sign_in(app)? {
        let steps = sign_in.steps.iter().map(|step| taken(step.in_words(&Template::to_string), false)).collect();
        plan.push(Planned { task: "Sign in, if the app asks".to_owned(), steps });
    }
    for call in calls {
        let (program, scope) = (&call.program, Scope::new(call.program.clone(), "", call.arguments.clone()));
        let show = |template: &Template| scope.in_words(template);
        let asked = program.reads.values().filter(|read| read.is_own() && (read.find || program.answers_by_reads()));
        let reads = asked.map(|read| taken(format!("read {}", show(&read.request)), false));
        let steps = program.steps.iter().filter(|step| step.templates().all(|own| scope.can_fill(own)));
        let steps = reads.chain(steps.map(|step| taken(step.in_words(&show), !step.sends.is_empty()))).collect();
        plan.push(Planned { task: call.in_words(memory), steps });
    }
    Ok(Preview { app: app.clone(), plan, reason: calls.iter().find_map(refusal), ..Preview::default() })
}
