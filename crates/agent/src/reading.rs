//! From a request to bound steps, with no browser. Words are read by the first of these that fits: a known phrasing, a
//! wording that has been proven, a model, or a proposal that someone confirms.

use trodden::{Interpretation, Memory, Meter, ProgramCall, Proposal, Role, TypedCall};
use trodden_advice::task::{BoundTask, CheckedCall, Clause, Objection, said_together};

use crate::error::Error;
use crate::pattern::Pattern;
use crate::place::{app_of, unknown_app};
use crate::report::{Planned, Preview, Taken};
use crate::request::{Goal, Request, Supervisor, Transfer};
use crate::secrets::check_secret;

/// A request as memory reads it.
pub struct Reading {
    pub app: String,
    pub task: String,
    /// Or why the task is not begun.
    pub bound: Result<BoundTask, String>,
    /// What the task's words were taken to mean, if no run had them.
    pub calls: Vec<CheckedCall>,
    /// The calls that it is, if each of their tools has a program. Those are then run in place of `bound`.
    pub programs: Vec<ProgramCall>,
    /// What they may mean, best first.
    pub guesses: Vec<Vec<CheckedCall>>,
    /// The call that the task would be on another app, with what a model is told of that tool.
    pub elsewhere: Option<(CheckedCall, Vec<String>)>,
    pub meter: Meter,
    /// Whether a model may do what memory can't.
    pub may_improvise: bool,
    pub is_retired: bool,
    /// Whether it is in words that memory doesn't know.
    pub is_unknown: bool,
}

fn refused<T>(cause: &str, hint: &'static str) -> Result<T, Error> {
    Err(Error::Request { cause: cause.to_owned(), hint })
}

impl Reading {
    /// By memory alone.
    pub fn of(memory: &Memory, request: &Request) -> Result<Self, Error> {
        let (app, task, calls, bound) = match &request.goal {
            Goal::Task(task) if task.trim().is_empty() => {
                return refused("the task is empty", "say what to do, in one argument");
            }
            Goal::Task(_) if request.values.iter().any(|(name, _)| name != "username") => {
                return refused(
                    "a task takes its values from its own words",
                    "with a task, only `username` can be set; to set other values, call a tool",
                );
            }
            Goal::Task(task) => {
                let app = app_of(memory, request)?;
                let bound = memory.bind_task(&app, task)?;
                (
                    app,
                    task.clone(),
                    Vec::new(),
                    if request.allowance.uses_memory { bound } else { Err(Objection::NoSteps) },
                )
            }
            Goal::Program(_) => return refused("a program chooses its own steps", "call it, or give a task in words"),
            Goal::Workflow(id) => {
                let (app, bound) = memory.bind_workflow(id, &request.values)?;
                (
                    app,
                    bound.as_ref().map_or_else(|_| id.clone(), |bound| bound.clauses[0].description()),
                    Vec::new(),
                    bound,
                )
            }
            Goal::Calls { calls, wording } => {
                let app = app_of(memory, request)?;
                let (bound, task) =
                    (memory.bind_calls(&app, calls)?, wording.clone().unwrap_or_else(|| said_together(calls)));
                trodden_page::run::limits::check_task(&task).map_err(trodden::Error::from)?;
                (app, task, if wording.is_some() { calls.clone() } else { Vec::new() }, bound)
            }
        };
        let programs = match &request.goal {
            Goal::Task(task) if request.allowance.uses_memory => {
                memory.program_calls(&app, &memory.calls_in(&app, task)?.unwrap_or_default())?
            }
            Goal::Calls { calls, .. } => memory.program_calls(&app, calls)?,
            _ => Vec::new(),
        };
        let wording = if let Goal::Calls { wording, .. } = &request.goal { wording.clone() } else { None };
        let programs = in_place_of(programs, bound.as_ref().ok(), wording);
        // A person's word on a workflow binds a model too.
        let is_retired = programs.is_empty() && matches!(bound, Err(Objection::Unfit(trodden::Status::Retired, ..)));
        let may_improvise = matches!(request.goal, Goal::Task(_)) && memory.has_model(Role::Act) && !is_retired;
        if !request.allowance.uses_memory && !may_improvise {
            return refused("without memory, a task needs a model", "name one with --model");
        }
        let (is_unknown, meter) = (matches!(bound, Err(Objection::Gap(_))), request.allowance.meter());
        let (task, bound) = (memory.secrets().mask(&task), prepared(memory, request, &app, bound)?);
        Ok(Self {
            app,
            task,
            bound,
            calls,
            programs,
            guesses: Vec::new(),
            elsewhere: None,
            meter,
            may_improvise,
            is_retired,
            is_unknown,
        })
    }

    /// Reads words that memory doesn't know in the other ways.
    pub fn widen(
        &mut self,
        memory: &Memory,
        request: &Request,
        supervisor: Option<&mut dyn Supervisor>,
    ) -> Result<(), Error> {
        let (Goal::Task(task), true) = (&request.goal, self.is_unknown) else { return Ok(()) };
        // A model that fails here is asked again for the first step, and its failure is told then.
        match self.may_improvise.then(|| memory.interpret(&self.app, task, &mut self.meter)) {
            Some(Ok(Interpretation::Calls(calls))) => return self.take(memory, request, calls),
            Some(Ok(Interpretation::Doubtful(calls, doubt))) => (self.guesses, self.bound) = (vec![calls], Err(doubt)),
            Some(Ok(Interpretation::NoCalls(Some(reason)))) => self.bound = Err(reason),
            _ => {}
        }
        if !self.may_improvise {
            self.guesses = memory.guess_calls(&self.app, task)?;
            let chosen = supervisor
                .filter(|_| !self.guesses.is_empty())
                .and_then(|supervisor| supervisor.chooses(&self.proposals(memory)));
            if let Some(calls) = chosen.and_then(|at| self.guesses.get(at)).cloned() {
                return self.take(memory, request, calls);
            }
        }
        Ok(())
    }

    /// Where a model is left with the task on a new app, looks for another app's tool that does it. An app counts as new
    /// while each of its tools has the name of another app's.
    pub fn look_elsewhere(&mut self, memory: &Memory, request: &Request) -> Result<(), Error> {
        if !self.may_improvise
            || self.bound.is_ok()
            || !request.allowance.uses_memory
            || request.transfer == Transfer::Never
        {
            return Ok(());
        }
        let (own, others): (Vec<_>, Vec<_>) = memory.tools(None)?.into_iter().partition(|tool| tool.app == self.app);
        let is_new = own.iter().all(|tool| others.iter().any(|other| other.name == tool.name));
        if !others.is_empty()
            && (is_new || request.transfer == Transfer::Always)
            && let Ok(Some((app, call))) = memory.interpret_elsewhere(&self.app, &self.task, &mut self.meter)
        {
            let pattern = Pattern::of(memory, &app, &TypedCall::Learned(call.clone()))?;
            self.elsewhere = Some((call, pattern.hints));
        }
        Ok(())
    }

    fn take(&mut self, memory: &Memory, request: &Request, calls: Vec<CheckedCall>) -> Result<(), Error> {
        self.bound = prepared(memory, request, &self.app, memory.bind_calls(&self.app, &calls)?)?;
        self.programs =
            in_place_of(memory.program_calls(&self.app, &calls)?, self.bound.as_ref().ok(), Some(self.task.clone()));
        (self.calls, self.guesses) = (calls, Vec::new());
        Ok(())
    }

    /// The tools that the task is read as. A single workflow is none.
    pub fn tools(&self, request: &Request) -> Vec<String> {
        match &request.goal {
            Goal::Workflow(_) | Goal::Program(_) => Vec::new(),
            Goal::Calls { calls, .. } => calls.iter().map(|call| call.tool.name().to_owned()).collect(),
            Goal::Task(_) => {
                let clauses = self.bound.iter().flat_map(|bound| &bound.clauses);
                clauses.filter_map(|clause| clause.found.tool_name().map(str::to_owned)).collect()
            }
        }
    }

    pub fn proposals(&self, memory: &Memory) -> Vec<Proposal> {
        self.guesses.iter().map(|calls| memory.proposal_of(calls)).collect()
    }
}

/// The programs that are run in place of a task's steps. One that stands in for a run is fit only where that run is.
fn in_place_of(mut programs: Vec<ProgramCall>, bound: Option<&BoundTask>, wording: Option<String>) -> Vec<ProgramCall> {
    for (at, call) in programs.iter_mut().enumerate() {
        call.wording.clone_from(&wording);
        if call.stands_in.is_some() {
            let Some(clause) = bound.and_then(|bound| bound.clauses.get(at)) else { return Vec::new() };
            call.signature = Some(clause.signature());
        }
    }
    programs
}

/// A bound task with its user, if its secrets are there; or else the reason in words.
fn prepared(
    memory: &Memory,
    request: &Request,
    app: &str,
    bound: Result<BoundTask, Objection>,
) -> Result<Result<BoundTask, String>, Error> {
    let bound = match bound {
        Ok(mut bound) => {
            bound.sign_in_as(&request.values);
            // With a kept session, no password may be needed.
            let has_session = !memory.logins(Some(app))?.is_empty();
            let missing = bound
                .secrets()
                .filter(|_| !has_session)
                .find_map(|name| check_secret(memory, name).err())
                .map(|stop| stop.reason);
            missing.map_or(Ok(bound), Err)
        }
        Err(objection) => Err(unknown_app(memory, app)?.unwrap_or_else(|| objection.to_string())),
    };
    Ok(bound.map_err(|reason| memory.secrets().mask(&reason)))
}

pub fn preview(memory: &Memory, request: &Request) -> Result<Preview, Error> {
    if let Goal::Program(call) = &request.goal {
        return crate::interpreter::preview(memory, std::slice::from_ref(call));
    }
    let declared = crate::secrets::declared(memory, request)?;
    let (memory, request) = declared.as_ref().map_or((memory, request), |(memory, request)| (memory, request));
    let mut reading = Reading::of(memory, request)?;
    reading.widen(memory, request, None)?;
    if !reading.programs.is_empty() {
        let preview = crate::interpreter::preview(memory, &reading.programs)?;
        return Ok(Preview { model_calls: reading.meter.usage.calls, ..preview });
    }
    let (proposals, Reading { app, bound, may_improvise, meter, .. }) = (reading.proposals(memory), reading);
    let mask = |text: String| memory.secrets().mask(&text);
    let planned = |task: String, clause: &Clause| {
        let steps = clause.steps.iter().map(|step| Taken {
            step: mask(step.to_string()),
            workflow: Some(step.workflow.id.clone()),
            writes: step.writes,
            by_model: false,
        });
        Planned { task: mask(task), steps: steps.collect() }
    };
    let plan = bound.iter().flat_map(|bound| {
        let sign_in = bound.sign_in.iter().map(|clause| planned("Sign in, if the app asks".to_owned(), clause));
        sign_in.chain(bound.clauses.iter().map(|clause| planned(clause.description(), clause)))
    });
    Ok(Preview {
        app,
        needs_model: may_improvise && bound.is_err(),
        plan: plan.collect(),
        reason: bound.err(),
        proposals,
        model_calls: meter.usage.calls,
    })
}
