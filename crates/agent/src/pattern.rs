//! How a tool does its task, as a guide for whoever does that task on another app, or on a changed one.

use trodden::{Memory, Tool, TypedCall, arguments_of};
use trodden_page::text::in_quotes;
use trodden_tool::program::Arguments;

use crate::error::Error;
use crate::interpreter;

pub struct Pattern {
    pub tool: Tool,
    pub arguments: Arguments,
    /// What is told to whoever chooses the steps.
    pub hints: Vec<String>,
}

/// A call's steps in words, each with whether it writes.
fn steps_of(memory: &Memory, app: &str, call: &TypedCall) -> Result<Vec<(String, bool)>, Error> {
    Ok(match call {
        TypedCall::Program(call) => {
            let task = interpreter::preview(memory, std::slice::from_ref(call))?.plan.pop();
            task.into_iter().flat_map(|task| task.steps).map(|own| (own.step, own.writes)).collect()
        }
        TypedCall::Learned(call) => {
            let clauses = memory.bind_calls(app, std::slice::from_ref(call))?.into_iter().flat_map(|own| own.clauses);
            clauses.flat_map(|own| own.steps).map(|step| (step.to_string(), step.writes)).collect()
        }
    })
}

impl Pattern {
    pub fn of(memory: &Memory, app: &str, call: &TypedCall) -> Result<Self, Error> {
        let (name, arguments) = match call {
            TypedCall::Program(call) => (call.program.tool.as_str(), call.arguments.clone()),
            TypedCall::Learned(call) => (call.tool.name(), arguments_of(call)),
        };
        let line = |((step, writes), number): (&(String, bool), usize)| {
            format!("\n{number}. {step}{}", if *writes { " (saves)" } else { "" })
        };
        let values: Vec<String> = arguments.iter().map(|(name, values)| format!("{name} = {values:?}")).collect();
        let hints = vec![
            format!("The task is the tool {name} with {}. Enter or pick each value as it is given.", values.join(", ")),
            format!(
                "Another app, or another version, did it by these steps. Its pages and names may differ from this one's:{}",
                steps_of(memory, app, call)?.iter().zip(1..).map(line).collect::<String>()
            ),
        ];
        Ok(Self { tool: memory.tool(Some(app), name)?, arguments, hints })
    }

    /// The tool's description with each value in quotes. A truth value names nothing, and has none.
    pub fn task(&self) -> String {
        let quoted =
            |value: &String| if matches!(value.as_str(), "true" | "false") { value.clone() } else { in_quotes(value) };
        let fill = |words: String, (name, values): (&String, &Vec<String>)| {
            let (hole, values) = (format!("{{{name}}}"), values.iter().map(quoted).collect::<Vec<_>>().join(", "));
            match words.contains(&hole) {
                true => words.replace(&in_quotes(&hole), &hole).replace(&hole, &values),
                false => format!("{words}; {name} {values}"),
            }
        };
        let description = if self.tool.description.is_empty() { &self.tool.name } else { &self.tool.description };
        self.arguments.iter().fold(description.clone(), fill)
    }
}
