//! The operations by which an agent mends a tool, or carries it to another app. None of them writes to an app.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use trodden::{Callable, ProgramCall, TypedCall};
use trodden_agent::{Goal, LastStop, Mended, Outcome, Report, Request, Status, ToMend, Way};
use trodden_tool::Program;

use super::browsing::{Seen, Unattended};
use super::{Operation, Right, words};
use crate::access::{Caller, Place};
use crate::fault::{Fault, Kind, Result};
use crate::sessions::Ear;

/// A tool's rehearsal, with what the request leaves out taken from its last stop.
pub struct Trial {
    place: Place,
    request: Request,
    call: ProgramCall,
}

impl Trial {
    /// `program` is the one whose parameters the arguments are for.
    pub fn new(
        caller: &Caller,
        tool: &ToMend,
        program: Program,
        arguments: Map<String, Value>,
        url: Option<String>,
    ) -> Result<Self> {
        let (app, last) = (&tool.call.program.app, tool.last_stop.as_ref());
        let usual = caller.start_of(&caller.memory.tool(Some(app), &program.tool)?)?;
        let url = url.or(last.map(|last| last.url.clone())).or(usual).ok_or_else(|| {
            Fault::new(
                Kind::Invalid,
                "the server doesn't know where this app is",
                "give the address of the page to begin at",
            )
        })?;
        let mut given = tool.arguments(arguments.clone());
        given.retain(|name, _| arguments.contains_key(name) || program.parameter_named(name).is_some());
        let mut call = tool.call.clone();
        if let TypedCall::Program(checked) =
            caller.memory.typed_call(&Callable::Program(program.into()), &given, true)?
        {
            call.arguments = checked.arguments;
        }
        let place = caller.place(Some(app), &url)?;
        let mut request = caller.request(&place, Goal::Program(call.clone()), url);
        request.values.extend(last.and_then(|last| last.username.clone()).map(|user| ("username".to_owned(), user)));
        Ok(Self { place, request, call })
    }

    pub fn mend(&self, caller: &Caller, way: Way) -> Result<Mended> {
        let _seat = caller.server.sessions.await_seat(caller.server.patience)?;
        Ok(trodden_agent::mend(
            &self.place.memory,
            &self.request,
            &self.call,
            way,
            trodden_agent::Keeping::InTool,
            &mut Unattended::default(),
        )?)
    }
}

/// Read a tool's program, and where its last call stopped if it did.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadProgram {
    tool: String,
    /// Without it, the only app with such a tool.
    app: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ProgramText {
    /// The tool's file, in TOML.
    text: String,
    last_stop: Option<LastStop>,
    /// Whether the program has been changed since that stop.
    is_changed: bool,
}

impl Operation for ReadProgram {
    const NAME: &str = "program";
    const RIGHT: Right = Right::Edit;
    type Output = ProgramText;

    fn perform(self, caller: &Caller) -> Result<ProgramText> {
        let ToMend { call, last_stop, .. } = ToMend::of(&caller.memory, self.app.as_deref(), &self.tool)?;
        let text = caller.memory.program_text(Some(&call.program.app), &call.program.tool)?;
        Ok(ProgramText {
            text,
            is_changed: last_stop.as_ref().is_some_and(|last| !last.is_of(&call.program)),
            last_stop,
        })
    }

    fn in_words(ProgramText { text, last_stop, is_changed }: &ProgramText) -> Option<String> {
        let Some(last) = last_stop else {
            return Some(format!("{text}\nIts last call didn't stop. `rehearse` tries it."));
        };
        let arguments: Map<String, Value> =
            last.arguments.iter().map(|(name, own)| (name.clone(), own.join(", ").into())).collect();
        let version = if *is_changed { ", of an earlier version," } else { "" };
        let head = format!("Its last call{version} with {} stopped: {}.", Value::from(arguments), last.reason);
        Some([vec![text.clone(), head], last.stop.lines()].concat().join("\n"))
    }
}

/// Put a new version of a tool's program. It is rehearsed with its write held, and kept only if it passes. A change in how an
/// element or a record is found is used at once. Any other waits for a person's approval.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Revise {
    tool: String,
    /// The whole file, as `program` gives it.
    text: String,
    /// Values to rehearse with. Without them, those of the last stop or of the tool's example.
    #[serde(default)]
    arguments: Map<String, Value>,
    /// The page to begin at. Without it, that of the last stop.
    url: Option<String>,
    /// Without it, the only app with such a tool.
    app: Option<String>,
}

impl Operation for Revise {
    const NAME: &str = "revise";
    const RIGHT: Right = Right::Edit;
    type Output = Mended;

    fn perform(self, caller: &Caller) -> Result<Mended> {
        let tool = ToMend::of(&caller.memory, self.app.as_deref(), &self.tool)?;
        let program = caller.memory.program_in(&tool.call.program, &self.text)?;
        Trial::new(caller, &tool, program, self.arguments, self.url)?.mend(caller, Way::AgentsText(&self.text))
    }

    fn in_words(mended: &Mended) -> Option<String> {
        let changes = mended.revised.iter().flat_map(|own| own.difference.clone());
        let stop = if mended.status == Outcome::Stopped { words::evidence(&mended.rehearsal) } else { Vec::new() };
        Some([mended.headline()].into_iter().chain(changes).chain(stop).collect::<Vec<_>>().join("\n"))
    }
}

/// Call a tool up to its first write, check that request, and send nothing. A stop shows the page.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rehearse {
    tool: String,
    /// Without them, those of the last stop or of the tool's example.
    #[serde(default)]
    arguments: Map<String, Value>,
    /// The page to begin at. Without it, that of the last stop.
    url: Option<String>,
    /// Without it, the only app with such a tool.
    app: Option<String>,
}

impl Operation for Rehearse {
    const NAME: &str = "rehearse";
    const RIGHT: Right = Right::Edit;
    type Output = Report;

    fn perform(self, caller: &Caller) -> Result<Report> {
        let tool = ToMend::of(&caller.memory, self.app.as_deref(), &self.tool)?;
        let trial = Trial::new(caller, &tool, Program::clone(&tool.call.program), self.arguments, self.url)?;
        let _seat = caller.server.sessions.await_seat(caller.server.patience)?;
        Ok(trodden_agent::rehearse(&trial.place.memory, &trial.request, &mut Unattended::default())?)
    }

    fn in_words(report: &Report) -> Option<String> {
        let answer = report.answer.iter().map(|answer| format!(" It read {answer:?}.")).collect::<String>();
        Some(match report.status {
            Status::Done => format!("Rehearsed: {}.{answer}", report.reason),
            _ => [vec![report.headline()], words::evidence(report)].concat().join("\n"),
        })
    }
}

/// Carry a tool to another app, or show it anew on its own. This opens a session in which you do its task with `act`, and
/// nothing is written. The step that saves ends the session; for a question, `finish` with the answer. The new tool has the
/// same name and parameters, and waits for a person's approval.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Adapt {
    tool: String,
    /// The app that has the tool. Without it, the only one.
    app: Option<String>,
    /// The app that gets it.
    to: String,
    /// The page of that app to begin at. The server must allow its origin for the app.
    url: String,
    /// A value for each parameter, as that app has it. Name a record that the call would change.
    #[serde(default)]
    arguments: Map<String, Value>,
    /// The user to sign in as.
    username: Option<String>,
}

impl Operation for Adapt {
    const NAME: &str = "adapt";
    const RIGHT: Right = Right::Edit;
    type Output = Seen;

    fn perform(self, caller: &Caller) -> Result<Seen> {
        caller.needs(Right::Run)?;
        let (from, tool) = caller.memory.callable(self.app.as_deref(), &self.tool)?;
        let (call, place) =
            (caller.memory.typed_call(&tool, &self.arguments, true)?, caller.place(Some(&self.to), &self.url)?);
        let mut request = caller.request(&place, Goal::Task(String::new()), self.url);
        request.values.extend(self.username.map(|user| ("username".to_owned(), user)));
        let host = move |ear: &mut Ear| {
            let mended =
                trodden_agent::adapt(&place.memory, &request, (&from, &call), &mut Unattended::default(), Some(ear))?;
            let status = if mended.status == Outcome::Stopped { Status::Stopped } else { Status::Done };
            Ok(Report { status, reason: mended.headline().trim_end_matches('.').to_owned(), ..mended.rehearsal })
        };
        let (session, view) = caller.server.sessions.open(caller.memory.tenant_name(), None, host)?;
        Ok(Seen { session, recalled: None, view })
    }

    fn in_words(seen: &Seen) -> Option<String> {
        Some(words::session(seen))
    }
}
