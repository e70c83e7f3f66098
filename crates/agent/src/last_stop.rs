//! A program's stop as its run keeps it, so that it can be mended later.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use trodden::{Memory, ProgramCall};
use trodden_page::text::identifier;
use trodden_tool::Program;

use crate::report::{Report, Stopped};
use crate::request::Request;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LastStop {
    pub reason: String,
    #[serde(flatten)]
    pub stop: Stopped,
    /// Where the call began, and who signed in if that was named.
    pub url: String,
    pub username: Option<String>,
    /// Each parameter with its values. Secrets are masked.
    pub arguments: Vec<(String, Vec<String>)>,
    /// It differs for each version of the program.
    pub program: String,
}

fn fingerprint(program: &Program) -> String {
    let letters = identifier('p', &[&program.to_string()]);
    // Digits among letters would make the redactor take it for a token.
    letters.bytes().map(|byte| char::from(b'a' + byte % 26)).collect()
}

impl LastStop {
    pub(crate) fn new(memory: &Memory, request: &Request, call: &ProgramCall, report: &Report) -> Option<Self> {
        let masked = |values: &Vec<String>| values.iter().map(|value| memory.secrets().mask(value)).collect();
        Some(Self {
            reason: report.reason.clone(),
            stop: report.stop.clone()?,
            url: request.url.clone(),
            username: request.username().cloned(),
            arguments: call.arguments.iter().map(|(name, values)| (name.clone(), masked(values))).collect(),
            program: fingerprint(&call.program),
        })
    }

    pub fn of_run(memory: &Memory, run: &str) -> trodden::Result<Option<Self>> {
        Ok(memory.stop_of(run)?.and_then(|stop| serde_json::from_value(stop).ok()))
    }

    /// Whether the program is still as it was then.
    pub fn is_of(&self, program: &Program) -> bool {
        self.program == fingerprint(program)
    }
}

/// A tool as whoever mends it begins.
pub struct ToMend {
    /// With the arguments of its last rehearsal, or else of its example.
    pub call: ProgramCall,
    pub last_stop: Option<LastStop>,
    /// The run that ended with that stop.
    pub run: Option<String>,
}

impl ToMend {
    pub fn of(memory: &Memory, app: Option<&str>, tool: &str) -> trodden::Result<Self> {
        let (call, run) = memory.to_mend(app, tool)?;
        Ok(Self { call, last_stop: run.as_ref().map(|run| LastStop::of_run(memory, run)).transpose()?.flatten(), run })
    }

    /// The given arguments, and for the other parameters those of its last stop if it has one. A masked value is none.
    pub fn arguments(&self, mut given: Map<String, Value>) -> Map<String, Value> {
        let program = &self.call.program;
        let mut own = self
            .last_stop
            .as_ref()
            .map_or(self.call.arguments.clone(), |last| last.arguments.iter().cloned().collect());
        own.retain(|name, values| {
            let at = program.parameter_named(name);
            at.is_some()
                && !values.concat().contains("{secret:")
                && given.keys().all(|other| program.parameter_named(other) != at)
        });
        given.extend(program.as_given(&own));
        given
    }
}
