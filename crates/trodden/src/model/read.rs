//! A model's reading of a task in new words, as calls of the app's tools.

use serde::Deserialize;
use serde_json::{Map, Value};
use trodden_advice::task::{CheckedCall, Kind, Parameter, Tool, unstated};
use trodden_page::Run;
use trodden_page::text::{quote, shorten};

use super::{Meter, prompts};
use crate::{Memory, Result};

/// How many tools a model is shown.
pub(super) const SHOWN_TOOLS: usize = 40;

#[doc(hidden)]
pub enum Interpretation {
    Calls(Vec<CheckedCall>),
    /// Calls that pass their schemas and may not be made unattended, and why not.
    Doubtful(Vec<CheckedCall>, String),
    /// With the reason, if there is more to say than that no tool fits.
    NoCalls(Option<String>),
}

#[derive(Deserialize)]
struct Reply {
    left_out: Option<String>,
    reason: Option<String>,
    #[serde(default)]
    calls: Vec<Asked>,
}

#[derive(Deserialize)]
struct Asked {
    tool: String,
    #[serde(default)]
    arguments: Value,
}

/// A list of names and values, in which a name comes once for each item of a list; or simply an object.
pub(super) fn arguments_of(given: &Value) -> Map<String, Value> {
    let mut arguments = given.as_object().cloned().unwrap_or_default();
    for argument in given.as_array().into_iter().flatten() {
        let (name, value) = (argument["name"].as_str().unwrap_or_default(), argument["value"].clone());
        match arguments.get_mut(name) {
            Some(Value::Array(items)) => items.push(value),
            Some(first) => *first = vec![first.take(), value].into(),
            None => drop(arguments.insert(name.to_owned(), value)),
        }
    }
    arguments
}

/// A tool in a prompt. It has no example, which a model might take for a value of the task.
fn tool_line(tool: &Tool) -> String {
    let parameter = |own: &Parameter| {
        let kind = match &own.kind {
            Kind::Choice(options) => options.iter().map(|option| quote(option)).collect::<Vec<_>>().join(" | "),
            Kind::Text if own.names_record => "a record's name or number".to_owned(),
            kind => format!("{kind:?}").to_lowercase(),
        };
        format!(
            "{}{}: {}{kind}",
            own.name.current,
            if own.is_required { "" } else { "?" },
            if own.is_list { "list of " } else { "" }
        )
    };
    let parameters: Vec<String> = tool.parameters.iter().map(parameter).collect();
    let effect = if tool.writes() { "writes" } else { "reads" };
    format!("{}({}) {effect}: {}\n", tool.name(), parameters.join(", "), quote(&shorten(&tool.description(), 200)))
}

/// In the order of their names, so that the same tools make the same text.
pub(super) fn tool_section(tools: &[Tool]) -> String {
    let mut lines: Vec<String> = tools.iter().map(tool_line).collect();
    lines.sort();
    format!("Tools:\n{}\n", lines.concat())
}

impl Memory {
    /// It asks nothing if the app has no ready tool.
    #[doc(hidden)]
    pub fn interpret(&self, app: &str, task: &str, meter: &mut Meter) -> Result<Interpretation> {
        self.read_as_calls(&self.index(&self.reader()?, app)?.near_tools(task, SHOWN_TOOLS), task, meter)
    }

    /// The call that a task would be on another app, with that app. Only tools that this app lacks count, and of those
    /// with one name the nearest to the task.
    #[doc(hidden)]
    pub fn interpret_elsewhere(
        &self,
        app: &str,
        task: &str,
        meter: &mut Meter,
    ) -> Result<Option<(String, CheckedCall)>> {
        let mut taken: Vec<String> = self.tools(Some(app))?.into_iter().map(|tool| tool.name).collect();
        let (mut apps, mut tools) = (Vec::new(), Vec::new());
        for other in self.search_tools(None, task, SHOWN_TOOLS)? {
            if let (false, Ok((own, tool))) =
                (taken.contains(&other.name), self.find_tool(Some(&other.app), &other.name))
            {
                taken.push(other.name);
                apps.push(own);
                tools.push(tool);
            }
        }
        let Interpretation::Calls(calls) = self.read_as_calls(&tools, task, meter)? else { return Ok(None) };
        let Ok([call]) = <[CheckedCall; 1]>::try_from(calls) else { return Ok(None) };
        Ok(tools.iter().position(|tool| tool.name() == call.tool.name()).map(|at| (apps.swap_remove(at), call)))
    }

    fn read_as_calls(&self, tools: &[Tool], task: &str, meter: &mut Meter) -> Result<Interpretation> {
        let masked = self.secrets.mask(task);
        if tools.is_empty() {
            return Ok(Interpretation::NoCalls(None));
        }
        let (opening, text) = (tool_section(tools), format!("Task: {masked}"));
        let Reply { left_out, reason, calls } = self.ask(&prompts::READ, &Run::default(), (&opening, &text), meter)?;
        let left_out = left_out
            .filter(|part| !part.trim().is_empty())
            .map(|part| format!("the tools can't express {}", quote(&shorten(&part, 200))));
        let check = |Asked { tool, arguments }: &Asked| {
            let tool = tools
                .iter()
                .find(|own| own.names().name.answers_to(tool))
                .ok_or_else(|| format!("there is no tool {}", quote(&shorten(tool, 60))))?;
            // The task itself gives the option, and the page will say whether it has that.
            tool.check(&arguments_of(arguments), true).map_err(|wrong| wrong.cause)
        };
        Ok(match calls.iter().map(check).collect::<std::result::Result<Vec<_>, _>>() {
            Ok(calls) if calls.is_empty() || left_out.is_some() => Interpretation::NoCalls(left_out),
            Ok(calls) => match unstated(&masked, &reason.unwrap_or_default(), &calls) {
                Some(doubt) => Interpretation::Doubtful(calls, doubt),
                None => Interpretation::Calls(calls),
            },
            Err(cause) => Interpretation::NoCalls(Some(cause)),
        })
    }
}
