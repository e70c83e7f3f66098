//! Each operation, defined once. Its type is its input, and its doc comment is its description everywhere.

mod browsing;
mod calling;
pub mod jobs;
pub mod mending;
mod remembering;
mod watching;
pub mod words;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use trodden::Right;
use trodden_page::text::shorten;

use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};

trait Operation: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const RIGHT: Right;
    /// Whether others than the process that started the server may ask for it.
    const IS_PUBLIC: bool = true;
    /// Whether a token that names tools may ask for it, since it is about those alone.
    const IS_FOR_TOOLS: bool = false;
    type Output: Serialize + JsonSchema;

    fn perform(self, caller: &Caller) -> Result<Self::Output>;

    /// The result as a model reads it, where that is not its JSON.
    fn in_words(_: &Self::Output) -> Option<String> {
        None
    }

    /// The fault that HTTP gives in place of a result that asks to be tried again.
    fn outage(_: &Self::Output) -> Option<Fault> {
        None
    }
}

/// Who reads a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Json,
    /// JSON, for a client that decides by the status whether to try again.
    Http,
    Words,
}

pub struct Definition {
    pub name: &'static str,
    pub right: Right,
    pub is_public: bool,
    is_for_tools: bool,
    pub input: fn(&mut SchemaGenerator) -> Schema,
    pub output: fn(&mut SchemaGenerator) -> Schema,
    perform: fn(&Caller, Value, Form) -> Result<String>,
}

pub static OPERATIONS: [Definition; 25] = [
    define::<remembering::Learn>(),
    define::<remembering::Recall>(),
    define::<remembering::Next>(),
    define::<remembering::ReportOutcome>(),
    define::<remembering::List>(),
    define::<remembering::Show>(),
    define::<remembering::Forget>(),
    define::<remembering::ListUnresolved>(),
    define::<remembering::Resolve>(),
    define::<browsing::RunTask>(),
    define::<calling::ListTools>(),
    define::<calling::CallTool>(),
    define::<jobs::Start>(),
    define::<jobs::AskJob>(),
    define::<jobs::ListCalls>(),
    define::<calling::Rename>(),
    define::<mending::ReadProgram>(),
    define::<mending::Revise>(),
    define::<mending::Rehearse>(),
    define::<mending::Adapt>(),
    define::<browsing::Open>(),
    define::<browsing::Look>(),
    define::<browsing::Act>(),
    define::<browsing::Finish>(),
    define::<watching::Watch>(),
];

const fn define<T: Operation>() -> Definition {
    Definition {
        name: T::NAME,
        right: T::RIGHT,
        is_public: T::IS_PUBLIC,
        is_for_tools: T::IS_FOR_TOOLS,
        input: T::json_schema,
        output: |generator| generator.subschema_for::<T::Output>(),
        perform: |caller, input, form| {
            let output = read::<T>(input)?.perform(caller)?;
            T::outage(&output).filter(|_| form == Form::Http).map_or(Ok(()), Err)?;
            let words = (form == Form::Words).then(|| T::in_words(&output)).flatten();
            words.map_or_else(|| serde_json::to_string(&output).map_err(|_| Fault::crashed()), Ok)
        },
    }
}

/// An error of serde's may quote a value, which may be a secret.
pub fn read<T: DeserializeOwned>(input: Value) -> Result<T> {
    let invalid = |cause: String| {
        Fault::new(Kind::Invalid, cause, "send a JSON object with the fields of the operation's schema")
    };
    if !input.is_object() {
        return Err(invalid("the input is no JSON object".to_owned()));
    }
    serde_path_to_error::deserialize(input).map_err(|error| {
        let (field, cause) = (shorten(&error.path().to_string(), 80), error.inner().to_string());
        invalid(match cause.rsplit_once(", expected ") {
            Some((_, expected)) if cause.starts_with("unknown field") => {
                format!("there is no field `{field}`; expected {expected}")
            }
            Some((_, expected)) => format!("`{field}` must be {expected}"),
            None if field == "." => shorten(&cause, 300),
            None => format!("`{field}`: {}", shorten(&cause, 300)),
        })
    })
}

fn no_such_operation() -> Fault {
    Fault::new(Kind::NotFound, "there is no such operation", "/openapi.json lists them")
}

pub fn named(name: &str) -> Result<&'static Definition> {
    OPERATIONS.iter().find(|operation| operation.name == name).ok_or_else(no_such_operation)
}

impl Definition {
    pub fn check_caller(&self, caller: &Caller) -> Result<()> {
        if !self.is_public && !caller.is_owner {
            return Err(no_such_operation());
        } else if !self.is_for_tools {
            caller.needs_all_tools()?;
        }
        caller.needs(self.right)
    }

    /// Whether it may have to wait for a browser or an app.
    pub fn is_slow(&self) -> bool {
        matches!(self.right, Right::Run | Right::Edit) && !matches!(self.name, "start" | "program")
    }

    /// It blocks, and a panic in it ends only this call.
    pub fn call(&self, caller: &Caller, input: Value, form: Form) -> Result<String> {
        let (start, perform) =
            (std::time::Instant::now(), std::panic::AssertUnwindSafe(|| (self.perform)(caller, input, form)));
        let performed = crate::traces::in_span(self.name, caller, || {
            self.check_caller(caller)?;
            std::panic::catch_unwind(perform).unwrap_or_else(|_| Err(Fault::crashed()))
        });
        caller.server.metrics.record(self.name, Some(caller), performed.as_ref().err(), start.elapsed());
        performed.map_err(|fault| Fault { error: caller.memory.secrets().mask(&fault.error), ..fault })
    }

    /// The result of an operation that gives a report.
    pub fn report(&self, caller: &Caller, input: Value) -> Result<trodden_agent::Report> {
        serde_json::from_str(&self.call(caller, input, Form::Json)?).map_err(|_| Fault::crashed())
    }

    pub async fn call_apart(&'static self, caller: Caller, input: Value, form: Form) -> Result<String> {
        crate::apart(move || self.call(&caller, input, form)).await
    }
}
