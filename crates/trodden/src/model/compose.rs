//! A model's process for a task, made of an app's tools.

use serde::Deserialize;
use serde_json::json;
use trodden_page::Run;
use trodden_page::run::limits;
use trodden_page::text::{quote, shorten};
use trodden_tool::Program;
use trodden_tool::program::{File, Flaw};

use super::{Meter, prompts};
use crate::programs::misfit;
use crate::{Error, ErrorKind, Memory, Result, Tool};

#[derive(Deserialize)]
struct Reply {
    explanation: String,
    process: Option<String>,
}

/// Its name and its app are not the model's to choose, and neither is whether it needs approval.
fn read(text: &str, (app, name): (&str, &str), tools: &[Tool]) -> std::result::Result<Program, String> {
    let head = Program { tool: name.to_owned(), app: app.to_owned(), ..Program::default() }.to_string();
    let head: Vec<&str> = head.lines().filter(|line| !line.starts_with("description")).collect();
    let whole = format!("{}\n{text}", head.join("\n"));
    let in_words = |flaw: Flaw| {
        let line = whole.lines().nth(flaw.line.saturating_sub(1)).unwrap_or_default();
        format!("{}, at {}", flaw.cause, quote(line))
    };
    match File::parse(&whole).map_err(in_words)? {
        File::Tool(process) if process.is_process() && process.calls.iter().all(|call| call.app.is_none()) => {
            misfit(&process, tools).map_or(Ok(Program { approval: None, former_names: Vec::new(), ..*process }), Err)
        }
        _ => Err("it has no `calls` of this app's tools".to_owned()),
    }
}

impl Memory {
    /// A file that can't be read is sent back once.
    pub(crate) fn written_process(&self, app: &str, task: &str, name: &str) -> Result<Program> {
        limits::check_task(task)?;
        let tools: Vec<Tool> = self.tools(Some(app))?.into_iter().filter(|tool| tool.ready).collect();
        if tools.is_empty() {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("{} has no ready tool", quote(app)),
                "teach its tools first",
            ));
        }
        let line = |tool: &Tool| {
            let (arguments, result) = (&tool.parameters, &tool.result["properties"]);
            json!({"tool": tool.name, "description": tool.description, "writes": tool.writes, "arguments": arguments, "result": result}).to_string()
        };
        let (listed, mut text) =
            (format!("Tools:\n{}\n\n", tools.iter().map(line).collect::<Vec<_>>().join("\n")), format!("Task: {task}"));
        let mut fault = String::new();
        for _ in 0..2 {
            let Reply { explanation, process } =
                self.ask(&prompts::COMPOSE, &Run::default(), (&listed, &text), &mut Meter::default())?;
            let Some(written) = process else {
                let cause =
                    format!("the model says that the tools can't do it: {}", quote(&shorten(&explanation, 400)));
                return Err(Error::new(ErrorKind::Invalid, cause, "teach the tool that is lacking"));
            };
            match read(&written, (app, name), &tools) {
                Ok(process) => return Ok(process),
                Err(own) => fault = own,
            }
            text += &format!("\n\nYour last process was:\n{written}\nIt can't be used: {fault}");
        }
        Err(Error::new(
            ErrorKind::Model,
            format!("the model's process can't be used: {fault}"),
            "write it as a file, or use another model",
        ))
    }
}
