//! The operations that need a browser: a whole task, or a session in which the caller chooses each step.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trodden::RecallOptions;
use trodden_agent::{Goal, Order, Report, Request, Supervisor, Taken, View};
use trodden_page::Action;

use super::{Operation, Right, words};
use crate::access::{Caller, Check, Place};
use crate::fault::{Fault, Kind, Result};
use crate::sessions::{Ear, Name};

/// Nobody watches the steps of a request, and only a named check looks at its result.
#[derive(Default)]
pub struct Unattended {
    check: Option<Check>,
    task: Option<String>,
}

impl Supervisor for Unattended {
    fn took(&mut self, _: &Taken) {}

    fn note(&mut self, _: &str) {}

    fn asks(&self) -> bool {
        false
    }

    fn allows(&mut self, _: &str) -> bool {
        true
    }

    fn check(&mut self, report: &Report) -> Option<bool> {
        let mut input = serde_json::to_value(report).ok()?;
        input["task"] = self.task.clone().into();
        self.check.as_ref()?(&input)
    }
}

pub(super) fn prepare(
    caller: &Caller,
    place: &Place,
    goal: Goal,
    url: String,
    check: Option<&str>,
) -> Result<(Request, Unattended)> {
    let task = match &goal {
        Goal::Task(task) => Some(task.clone()),
        Goal::Calls { calls, .. } => Some(trodden_advice::task::said_together(calls)),
        Goal::Program(call) => Some(call.in_words(&place.memory)),
        Goal::Workflow(_) => None,
    };
    let task = task.map(|task| place.memory.secrets().mask(&task));
    Ok((caller.request(place, goal, url), Unattended { check: place.access.check(check)?, task }))
}

/// A request whose key is in use waits for the first, and then gets its result.
pub(super) fn carry_out(
    caller: &Caller,
    place: &Place,
    request: &Request,
    supervisor: &mut Unattended,
) -> Result<Report> {
    let mut work = || {
        let _seat = caller.server.sessions.await_seat(caller.server.patience)?;
        let started = std::time::Instant::now();
        let report = trodden_agent::run(&place.memory, request, supervisor)?;
        caller.server.metrics.record_call(caller, &report, started.elapsed());
        crate::traces::note(&report);
        Ok(report)
    };
    match &request.key {
        Some(key) => caller.server.retries.in_turn(caller, key, |_| work()),
        None => work(),
    }
}

/// Do a whole task from memory, in a browser of its own. Try this first: it takes one call, and it stops before its
/// first write unless it knows the whole task. The status is `done`, `stopped`, or `unknown` if a write's result
/// could not be seen. After `unknown`, tell the user, and don't do the task another way.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunTask {
    /// What to do, with the names of records and other values in quotes.
    task: Option<String>,
    /// A workflow's id, in place of a task.
    workflow: Option<String>,
    /// The workflow's slots, and the `username` to sign in with.
    #[serde(default)]
    values: BTreeMap<String, String>,
    /// The page to begin at. The server must allow its origin for the app.
    url: String,
    /// Without it, the app at that address.
    app: Option<String>,
    /// A name of your own for this request. Sent again with the same key, it gives the first result and writes nothing
    /// twice, so give each new request a new one.
    key: String,
    /// The name of a check in the server's configuration, which verifies the result.
    check: Option<String>,
}

impl Operation for RunTask {
    const NAME: &str = "run";
    const RIGHT: Right = Right::Run;
    type Output = Report;

    fn perform(self, caller: &Caller) -> Result<Report> {
        let (goal, app) = match (self.task, self.workflow) {
            (Some(task), None) => (Goal::Task(task), self.app),
            // The secrets and the origins must be those of the workflow's own app, whatever the request says.
            (None, Some(id)) => (Goal::Workflow(id.clone()), Some(caller.memory.show(&id)?.summary.app)),
            _ => {
                return Err(Fault::new(
                    Kind::Invalid,
                    "it is not clear what to do",
                    "give either `task` or `workflow`",
                ));
            }
        };
        let place = caller.place(app.as_deref(), &self.url)?;
        let (mut request, mut supervisor) = prepare(caller, &place, goal, self.url, self.check.as_deref())?;
        request.values.extend(self.values);
        request.key = Some(self.key);
        carry_out(caller, &place, &request, &mut supervisor)
    }

    fn in_words(report: &Report) -> Option<String> {
        Some(words::result(report))
    }

    fn outage(report: &Report) -> Option<Fault> {
        Fault::of_outage(report)
    }
}

/// A session and where it stands.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "View")]
pub struct Seen {
    pub session: String,
    /// When it opens, the workflows and lessons for its task.
    pub recalled: Option<String>,
    #[serde(flatten)]
    pub view: View,
}

fn ask(caller: &Caller, session: String, order: Order, key: Option<String>) -> Result<Seen> {
    let view = caller.server.sessions.find(caller.memory.tenant_name(), &session)?.ask(order, key)?;
    Ok(Seen { session, recalled: None, view })
}

/// Open a browser for a task that `run` doesn't know, and choose its steps yourself with `act`. It first takes the
/// steps with which similar tasks began. Each reply shows the page with memory's suggested step. End with `finish`, which teaches memory the task.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Open {
    /// The whole task, with the names of records and other values in quotes. A write must use only its values.
    task: String,
    /// The page to begin at. The server must allow its origin for the app.
    url: String,
    /// Without it, the app at that address.
    app: Option<String>,
    /// The user to sign in as.
    username: Option<String>,
    /// A name of your own for this request. Sent again with it, the request gets the same session or its result.
    key: Option<String>,
    /// The name of a check in the server's configuration, which verifies the result.
    check: Option<String>,
}

impl Operation for Open {
    const NAME: &str = "open";
    const RIGHT: Right = Right::Run;
    type Output = Seen;

    fn perform(self, caller: &Caller) -> Result<Seen> {
        let place = caller.place(self.app.as_deref(), &self.url)?;
        let (mut request, mut supervisor) =
            prepare(caller, &place, Goal::Task(self.task.clone()), self.url, self.check.as_deref())?;
        let asked = [Some(self.task.clone()), Some(place.app.clone()), self.username.clone()];
        request.values.extend(self.username.map(|user| ("username".to_owned(), user)));
        request.key.clone_from(&self.key);
        let recalled = Some(place.memory.recall(&self.task, &RecallOptions::default().app(&place.app))?.text);
        let host = move |ear: &mut Ear| Ok(trodden_agent::host(&place.memory, &request, &mut supervisor, ear)?);
        let (session, view) = caller.server.sessions.open(
            caller.memory.tenant_name(),
            self.key.map(|key| Name { key, request: asked }),
            host,
        )?;
        Ok(Seen { session, recalled: recalled.filter(|text| !text.is_empty()), view })
    }

    fn in_words(seen: &Seen) -> Option<String> {
        Some(words::session(seen))
    }
}

/// Look at a session's page again, or at all of it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Look {
    session: String,
    /// A part of the whole page, from 1, in place of what the task is likely to need.
    part: Option<u16>,
}

impl Operation for Look {
    const NAME: &str = "look";
    const RIGHT: Right = Right::Run;
    type Output = Seen;

    fn perform(self, caller: &Caller) -> Result<Seen> {
        ask(caller, self.session, Order::Look(self.part.map(|part| usize::from(part).saturating_sub(1))), None)
    }

    fn in_words(seen: &Seen) -> Option<String> {
        Some(words::session(seen))
    }
}

/// Take steps on a session's page, or follow a recalled workflow, and see the page after it. Send a form's fields and
/// its button together. A write is refused if it was sent already, or is about another record than the task's.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Act {
    session: String,
    /// They are taken in turn, up to the first that is refused.
    #[serde(default)]
    steps: Vec<Step>,
    /// A workflow's id, in place of steps.
    workflow: Option<String>,
    /// The workflow's slots.
    #[serde(default)]
    values: BTreeMap<String, String>,
    /// A name for this call, such as its number. Sent again with it, the call only gets the latest reply.
    key: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Step {
    #[schemars(with = "String", extend("enum" = ["click", "fill", "select", "check", "uncheck", "press", "hover", "upload", "goto", "back", "scroll", "dialog"]))]
    action: Action,
    /// The element's ref, such as e12.
    r#ref: Option<String>,
    /// The text, option, key, file or address; `up` or `down`; `accept` or `dismiss`. For the password, `{secret:PASSWORD}`.
    value: Option<String>,
}

impl Step {
    fn checked(self) -> Result<(Action, Option<String>, String)> {
        let lacks =
            |what: &str| Err(Fault::new(Kind::Invalid, format!("a step lacks {what}"), "none of the steps was taken"));
        let has_element = self.action.needs_target() || self.action == Action::Press;
        match self.action {
            Action::Other(_) => lacks("an `action` that is known"),
            _ if self.action.needs_target() && self.r#ref.is_none() => lacks("the `ref` of its element"),
            Action::Fill | Action::Select | Action::Upload | Action::Press | Action::Goto | Action::Dialog
                if self.value.is_none() =>
            {
                lacks("its `value`")
            }
            action => Ok((action, self.r#ref.filter(|_| has_element), self.value.unwrap_or_default())),
        }
    }
}

impl Operation for Act {
    const NAME: &str = "act";
    const RIGHT: Right = Right::Run;
    type Output = Seen;

    fn perform(self, caller: &Caller) -> Result<Seen> {
        let order = match (self.workflow, self.steps.len()) {
            (Some(id), 0) => Order::Workflow { id, values: self.values.into_iter().collect() },
            (None, 1..=50) => Order::Act(self.steps.into_iter().map(Step::checked).collect::<Result<_>>()?),
            _ => {
                return Err(Fault::new(
                    Kind::Invalid,
                    "it is not clear what to do",
                    "give either 1 to 50 `steps`, or a `workflow`",
                ));
            }
        };
        ask(caller, self.session, order, self.key)
    }

    fn in_words(seen: &Seen) -> Option<String> {
        Some(words::session(seen))
    }
}

/// End a session and store its run. A success counts only as far as the pages bear it out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Finish {
    session: String,
    /// Whether the task is done.
    success: bool,
    /// For a question, the answer as the page shows it.
    answer: Option<String>,
    /// After a failure, what stood in the way.
    #[serde(default)]
    reason: String,
}

impl Operation for Finish {
    const NAME: &str = "finish";
    const RIGHT: Right = Right::Run;
    type Output = Report;

    fn perform(self, caller: &Caller) -> Result<Report> {
        let Self { session, success, answer, reason } = self;
        ask(caller, session, Order::Finish { success, answer, reason }, None)?.view.result.ok_or_else(Fault::crashed)
    }

    fn in_words(report: &Report) -> Option<String> {
        Some(words::result(report))
    }
}
