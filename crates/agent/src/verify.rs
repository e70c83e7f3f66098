//! Walking every workflow of an app up to its first write, to see what still fits.

use serde::Serialize;
use trodden::{Memory, ProgramCall, WorkflowSummary};
use trodden_advice::task::{BoundTask, Clause};
use trodden_page::journal::Attempt;

use crate::error::Error;
use crate::ledger::Ledger;
use crate::mend::{Keeping, Mended, Outcome, Way, mend};
use crate::place::{app_of, origins, unknown_app};
use crate::pool::Pool;
use crate::report::Report;
use crate::request::{Request, Supervisor};
use crate::task_browser::TaskBrowser;
use crate::untaught::halt::Halt;
use crate::untaught::tab::Tab;
use crate::untaught::walk::{Mode, Walk};
use trodden_tool::StopKind;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Verification {
    pub app: String,
    /// False if a tool failed its rehearsal, a workflow broke, or a walk stopped for another reason than a missing record.
    pub ok: bool,
    /// Those that have a program.
    pub tools: Vec<VerifiedTool>,
    pub workflows: Vec<Verified>,
    /// The walks that stopped through no fault of a workflow.
    pub stops: Vec<Stop>,
    /// The tasks that memory has and can never run to done.
    pub not_ready: Vec<trodden::Readiness>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct VerifiedTool {
    pub name: String,
    /// It is `unchecked` if the record or the option that it was tried with is gone, or the app was away.
    pub result: Finding,
    pub reason: String,
    /// Its new version, if it has been given one.
    pub revised: Option<trodden::Revised>,
    pub model_calls: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Verified {
    pub id: String,
    pub description: String,
    pub result: Finding,
    /// Its health, with this result counted.
    pub status: trodden::Status,
    /// What healed, what broke, or why it wasn't reached.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Finding {
    Grounded,
    Healed,
    /// A tool has a new version that waits for approval.
    Proposed,
    Broken,
    Unchecked,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Stop {
    pub task: String,
    pub reason: String,
}

/// What the walks have shown besides what the tab has met.
#[derive(Default)]
struct Walks {
    /// Each workflow that broke, and each that a walk didn't get through, with the reason.
    broken: Vec<(String, String)>,
    unreached: Vec<(String, String)>,
    stops: Vec<Stop>,
}

/// Each workflow that a walk comes to, with the last of its steps that is looked for.
fn reach(clause: &Clause) -> Vec<(String, usize)> {
    let steps = &clause.steps[..clause.first_write().map_or(clause.steps.len(), |write| write + 1)];
    let looked_for = steps.iter().rev().filter(|step| !step.step().action.answers_dialog());
    let mut places: Vec<(String, usize)> = looked_for.map(|step| (step.workflow.id.clone(), step.index)).collect();
    places.dedup_by(|earlier, later| earlier.0 == later.0);
    places
}

impl Tab<'_> {
    fn has_met(&self, place: &(String, usize)) -> bool {
        self.mending.met.iter().any(|(met, _)| met == place)
    }

    /// Walks a route if it may show something new. False if walking on is of no use, as when signing in fails.
    fn survey(&mut self, bound: BoundTask, walks: &mut Walks) -> bool {
        let clauses = self.adopt(bound);
        let (clause, places) = (&clauses[0], reach(&clauses[0]));
        let is_broken = |(id, _): &(String, usize)| walks.broken.iter().any(|(broken, _)| broken == id);
        let is_news =
            places.iter().any(|place| !self.has_met(place) && !is_broken(place)) || clause.first_write().is_none();
        if !is_news {
            return true;
        }
        self.sign_ins = 0;
        self.steps.clear();
        self.note(&format!("Walking: {}", clause.description()));
        let walked =
            self.enter().and_then(|()| self.go_to_start()).and_then(|()| Walk::new(self, clause, Mode::Verify).run());
        let Err(halt) = walked.map_err(|halt| self.blame(halt)) else { return true };
        let reason = self.mask(halt.reason());
        walks.unreached.extend(places.into_iter().map(|(id, _)| (id, format!("not reached: {reason}"))));
        let is_shut_out = self.page.nodes.is_empty() || self.is_asked_to_sign_in(clause.needs_sign_in);
        let lacks_record = matches!(
            halt.kind(),
            StopKind::NoRecord | StopKind::NoOption | StopKind::Namesakes | StopKind::PartialList
        );
        match halt {
            Halt::Stop { workflow: Some(id), .. } => walks.broken.push((id, reason)),
            _ if lacks_record => {}
            _ => walks.stops.push(Stop { task: self.mask(&clause.description()), reason }),
        }
        !is_shut_out
    }
}

/// Rehearses an app's programs, and walks the routes that have none. Nothing leaves that writes, but a sign-in. If it `mends`,
/// a program that stops is mended where that needs no person.
pub fn verify(
    memory: &Memory,
    request: &Request,
    mends: bool,
    supervisor: &mut dyn Supervisor,
) -> Result<Verification, Error> {
    let app = app_of(memory, request)?;
    let calls = memory.programs_to_verify(&app, mends)?;
    if let Some(cause) = unknown_app(memory, &app)?.filter(|_| calls.is_empty()) {
        return Err(Error::Request { cause, hint: "`trodden list` shows the apps and their workflows" });
    }
    let has_program = |route: &BoundTask| {
        let name = route.clauses.first().and_then(|clause| clause.found.tool_name());
        name.is_some_and(|name| calls.iter().any(|call| call.program.answers_to(name)))
    };
    let routes =
        || Ok::<_, Error>(memory.examples(&app)?.into_iter().filter(|route| !has_program(route)).collect::<Vec<_>>());
    let mut verification = match routes()? {
        own if own.is_empty() && !calls.is_empty() => {
            Verification { app: app.clone(), ok: true, ..Verification::default() }
        }
        own => walk_routes(memory, request, (own, routes()?), supervisor)?,
    };
    verification.not_ready.retain(|_| !verification.workflows.is_empty());
    let request = &Request { pool: Some(Pool::new(1, request.patience)), ..request.clone() };
    // A process has nothing of its own that an app could break.
    for call in calls.into_iter().filter(|call| !call.program.is_process()) {
        let tool = verify_tool(memory, request, &call, mends, supervisor)?;
        verification.ok &= matches!(tool.result, Finding::Grounded | Finding::Healed);
        verification.tools.push(tool);
    }
    Ok(verification)
}

fn verify_tool(
    memory: &Memory,
    request: &Request,
    call: &ProgramCall,
    mends: bool,
    supervisor: &mut dyn Supervisor,
) -> Result<VerifiedTool, Error> {
    let (name, waiting) =
        (call.program.tool.clone(), memory.proposed_version(Some(&call.program.app), &call.program.tool)?);
    if mends && waiting.is_none() {
        let Mended { status, reason, revised, rehearsal, model_calls, .. } =
            mend(memory, request, call, Way::Unattended, Keeping::InTool, supervisor)?;
        let result = match status {
            Outcome::Unchanged => Finding::Grounded,
            Outcome::Mended => Finding::Healed,
            Outcome::Proposed => Finding::Proposed,
            Outcome::Stopped => failure_of(&rehearsal),
        };
        return Ok(VerifiedTool { name, result, reason, revised, model_calls });
    }
    supervisor.note(&format!("Rehearsing: {}", call.in_words(memory)));
    let report = crate::interpreter::rehearse(memory, request, call, supervisor)?;
    let revised = waiting.filter(|_| report.stop.is_some()).map(|(_, revised)| revised);
    let result = match report.stop {
        None => Finding::Grounded,
        Some(_) if revised.is_some() => Finding::Proposed,
        Some(_) => failure_of(&report),
    };
    Ok(VerifiedTool { name, result, reason: report.reason, revised, model_calls: 0 })
}

/// A tool is not to blame for its values, nor for an app that is away.
fn failure_of(rehearsal: &Report) -> Finding {
    use StopKind::{Argument, Namesakes, NoOption, NoRecord, Outage, Secret};
    match rehearsal.stop.as_ref().map(|stop| stop.kind) {
        Some(NoRecord | Namesakes | NoOption | Argument | Outage | Secret) => Finding::Unchecked,
        _ => Finding::Broken,
    }
}

/// Walks routes with their examples' values. A walk uses its route up, so they are given twice.
fn walk_routes(
    memory: &Memory,
    request: &Request,
    (routes, walked): (Vec<BoundTask>, Vec<BoundTask>),
    supervisor: &mut dyn Supervisor,
) -> Result<Verification, Error> {
    let (app, mut walks) = (app_of(memory, request)?, Walks::default());
    let ledger = Ledger::new(memory, Attempt { app: app.clone(), ..Attempt::default() });
    let browser = TaskBrowser::open(memory, request, &app, origins(memory, request, &app)?, None)?;
    let mut tab = Tab::new(memory, request, browser, ledger, supervisor)?;
    let clauses = routes.iter().flat_map(|route| route.sign_in.iter().chain(&route.clauses));
    let places: Vec<(String, usize)> = clauses.flat_map(reach).collect();
    if walked.into_iter().all(|route| tab.survey(route, &mut walks)) {
        // An example's record may be gone, and then any record that its workflow has found will do.
        for route in routes.iter().filter(|route| route.clauses[0].first_write().is_some()) {
            let found = |workflow: &str| {
                tab.mending.met.iter().filter(|((id, _), _)| id == workflow).find_map(|(_, record)| record.clone())
            };
            if route.with_records(found).is_some_and(|route| !tab.survey(route, &mut walks)) {
                break;
            }
        }
    }

    let judge = |WorkflowSummary { id, description, status, .. }: WorkflowSummary| {
        let notes_in = |notes: &[(String, String)]| {
            notes.iter().filter(|(own, _)| *own == id).map(|(_, note)| note.clone()).take(1).collect::<Vec<_>>()
        };
        let repairs = tab.mending.repairs.iter().filter(|(repair, _)| repair.workflow == id);
        let repairs: Vec<String> = repairs.map(|(_, words)| words.clone()).collect();
        let (result, notes) = match notes_in(&walks.broken) {
            _ if places.iter().any(|place| place.0 == id && tab.has_met(place)) => {
                (if repairs.is_empty() { Finding::Grounded } else { Finding::Healed }, repairs)
            }
            reasons if !reasons.is_empty() => (Finding::Broken, reasons),
            _ if places.iter().any(|place| place.0 == id) => (Finding::Unchecked, notes_in(&walks.unreached)),
            _ => (Finding::Unchecked, vec!["no route that can be replayed comes to it before a write".to_owned()]),
        };
        let status = match result {
            Finding::Unchecked => status,
            result => memory.note_verification(&id, result != Finding::Broken)?.status,
        };
        Ok(Verified { id, description, result, status, notes })
    };
    let in_use = memory.list(Some(&app))?.into_iter();
    let in_use = in_use.filter(|workflow| workflow.calls.is_empty() && workflow.status != trodden::Status::Retired);
    let workflows = in_use.map(judge).collect::<Result<Vec<_>, Error>>()?;
    let has = |finding: Finding| workflows.iter().any(|workflow| workflow.result == finding);
    let ok = walks.stops.is_empty() && !has(Finding::Broken) && (has(Finding::Grounded) || has(Finding::Healed));
    let not_ready = memory.readiness(&app)?.into_iter().filter(|task| !task.ready).collect();
    Ok(Verification { not_ready, app, ok, tools: Vec::new(), workflows, stops: walks.stops })
}
