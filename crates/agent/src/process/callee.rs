//! The tool that a call of a process names, with the secrets and the address of its own app.

use trodden::{Callable, Memory, Tool, TypedCall};
use trodden_page::address::resolve;
use trodden_page::text::{of_json, quote};
use trodden_tool::process::{Results, Values};
use trodden_tool::program::{Call, Template};

use crate::error::Error;
use crate::request::{Goal, Request};
use crate::secrets::with_secret_arguments;

pub struct Callee {
    pub memory: Memory,
    request: Request,
    pub tool: Tool,
    callable: Callable,
    /// The question of its `unless`.
    pub lookup: Option<Box<Callee>>,
}

fn unfit<T>(call: &Call, cause: impl std::fmt::Display) -> Result<T, Error> {
    let cause = format!("in the call {}, {cause}", call.name());
    Err(Error::Request { cause, hint: "mend the value, or the process with `trodden edit`" })
}

/// Another app gets none of the request's secrets, and neither its user nor its origins.
fn on_app(memory: &Memory, request: &Request, tool: &Tool) -> Result<(Memory, Request), Error> {
    let known = request.other_apps.iter().find(|own| own.name == tool.app).cloned().unwrap_or_default();
    let stored = if request.is_remote { memory.given_origins(&tool.app)? } else { memory.origins(&tool.app)? };
    let Some(url) = known.origins.iter().chain(&stored).find_map(|origin| resolve(origin, &tool.start)) else {
        let cause = format!("the app {} has no address", quote(&tool.app));
        return Err(Error::Request {
            cause,
            hint: "give it one with `trodden app NAME --add URL`, or in the configuration",
        });
    };
    let request = Request {
        url,
        allowed: known.origins,
        values: known.username.map(|user| ("username".to_owned(), user)).into_iter().collect(),
        connect: known.connect.unwrap_or_else(|| request.connect.clone()),
        ..request.clone()
    };
    Ok((
        known.secrets.iter().fold(memory.without_secrets(), |memory, (name, value)| memory.with_secret(name, value)),
        request,
    ))
}

impl Callee {
    fn new(memory: &Memory, request: &Request, (values, call): (&Values, &Call), name: &str) -> Result<Self, Error> {
        let (own_app, app) = (&values.program.app, call.app.as_ref().unwrap_or(&values.program.app));
        let (app, callable) = memory.callable(Some(app), name)?;
        let tool = memory.tool(Some(&app), name)?;
        let (memory, request) =
            if app == *own_app { (memory.clone(), request.clone()) } else { on_app(memory, request, &tool)? };
        // The process may hand a secret argument on, also inside a text.
        let memory = with_secret_arguments(&memory, &values.program, &values.arguments);
        let request = Request { app: Some(app), retries_stop: true, saves_screenshot: false, ..request };
        Ok(Self { memory, request, tool, callable, lookup: None })
    }

    /// It is an error if the call's tools can't take the arguments that are known before any result is.
    pub fn checked(memory: &Memory, request: &Request, values: &Values, call: &Call) -> Result<Self, Error> {
        let mut callee = Self::new(memory, request, (values, call), &call.tool)?;
        callee.check(values, call, &call.with)?;
        if let Some(unless) = &call.unless {
            let lookup = Self::new(memory, request, (values, call), &unless.tool)?;
            lookup.check(values, call, &unless.with)?;
            let finds = match &lookup.callable {
                Callable::Program(program) => {
                    program.result.rows.is_some() || program.reads.values().any(|read| read.find)
                }
                Callable::Learned(_) => lookup.callable.parameters().iter().any(|own| own.names_record),
            };
            if lookup.tool.writes || !finds {
                return unfit(
                    call,
                    format!(
                        "{} is no question that finds a record or lists some, so it can't say whether one exists",
                        unless.tool
                    ),
                );
            }
            callee.lookup = Some(Box::new(lookup));
        }
        Ok(callee)
    }

    /// A value that comes from a result is stood in for by the tool's example.
    fn check(&self, values: &Values, call: &Call, with: &indexmap::IndexMap<String, Template>) -> Result<(), Error> {
        let (parameters, mut arguments) = (self.callable.parameters(), Results::new());
        for (name, template) in with {
            let Some(at) = self.callable.parameter_named(name) else {
                return unfit(
                    call,
                    format!(
                        "{} has no parameter {name}; it takes {}",
                        self.tool.name,
                        self.callable.parameters_in_words()
                    ),
                );
            };
            let schema = &self.tool.parameters["properties"][&parameters[at].name];
            match values.arguments(&[(name.clone(), template.clone())].into(), None) {
                Ok(known) => arguments.extend(known),
                Err(_) => drop(
                    arguments
                        .insert(name.clone(), schema["examples"].get(0).cloned().unwrap_or_else(|| stand_in(schema))),
                ),
            }
        }
        self.typed(&arguments).map(drop).or_else(|error| unfit(call, error))
    }

    pub fn typed(&self, arguments: &Results) -> trodden::Result<TypedCall> {
        self.memory.typed_call(&self.callable, arguments, true)
    }

    pub fn request(&self, call: TypedCall, key: Option<String>) -> Request {
        Request { goal: Goal::of(call, None), key, ..self.request.clone() }
    }

    /// Whether it has a program with steps of its own.
    pub fn can_be_rehearsed(&self) -> bool {
        self.tool.state.is_some() && !matches!(&self.callable, Callable::Program(program) if program.is_process())
    }

    /// The values that say which record is meant, and those that are written.
    pub fn named_and_written(&self, arguments: &Results) -> (Vec<String>, Vec<String>) {
        let (parameters, mut named, mut written) = (self.callable.parameters(), Vec::new(), Vec::new());
        for (name, value) in arguments {
            let names_record = self.callable.parameter_named(name).is_some_and(|at| parameters[at].names_record);
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            if names_record { &mut named } else { &mut written }.extend(items.iter().map(of_json));
        }
        (named, written)
    }

    pub fn needs_approval(&self) -> bool {
        self.request.asker.needs_approval(self.tool.approval)
    }

    pub fn problem(&self) -> Option<String> {
        let own = trodden_tool::program::not_ready(&self.tool.name, &self.tool.problems);
        own.or_else(|| self.lookup.as_ref()?.problem())
    }
}

/// A value that a parameter of any type takes.
fn stand_in(schema: &serde_json::Value) -> serde_json::Value {
    let item = schema.get("items").unwrap_or(schema);
    if item["format"] == "date" { "2000-01-01" } else { "1" }.into()
}
