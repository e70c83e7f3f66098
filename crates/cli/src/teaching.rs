//! The end of `record --tool`: the example is compiled, the program is shown, and it is rehearsed.

use trodden::{Callable, Learned, Memory, Role};
use trodden_agent::{Goal, Keeping, Outcome, Report, Way};
use trodden_page::address::origin;
use trodden_tool::recording::Control;
use trodden_tool::{Compiled, Recording, compile};

use crate::acting::{ended, exit_code};
use crate::browser::BrowserOptions;
use crate::commands::rehearse::{self, TrialOptions};
use crate::commands::{call, tools};
use crate::failure::Result;
use crate::output::{self, count};
use crate::settings::Settings;
use crate::terminal::{Terminal, say};

pub struct Teaching<'a> {
    pub memory: &'a Memory,
    pub learned: &'a Learned,
    pub example: &'a Recording,
    pub replaces: bool,
}

/// What the example typed into password fields, in order.
fn passwords(example: &Recording) -> impl Iterator<Item = &String> {
    example
        .events
        .iter()
        .filter(|own| own.element.control == Control::Password && own.action == trodden_tool::program::Action::Fill)
        .map(|own| &own.value)
}

/// A memory that masks the declared values which were typed into a password field.
pub fn with_passwords(memory: Memory, example: &Recording) -> Memory {
    let is_typed = |values: &[String]| passwords(example).any(|own| values.contains(own));
    let secrets = example.arguments.iter().filter(|(_, values)| is_typed(values));
    secrets.fold(memory, |memory, (name, values)| memory.with_secret(&format!("argument_{name}"), &values.concat()))
}

impl Teaching<'_> {
    /// `ask` puts a question to a person, if one is there. `place` is where and how the example's browser began.
    pub fn finish(
        &self,
        mut trial: Vec<(String, String)>,
        ask: &dyn Fn(&str) -> Option<String>,
        place: (Option<String>, BrowserOptions),
        settings: &Settings,
    ) -> Result {
        let (memory, app) = (self.memory, Some(self.learned.app.as_str()));
        let name = memory.teach(self.compiled(), &self.learned.id, self.replaces)?;
        let ((_, callable), tool) = (memory.callable(app, &name)?, memory.tool(app, &name)?);
        if !settings.json {
            output::lines(self.summary(&tool, &callable))?;
        }
        let wants_trial = tool.ready
            && trial.is_empty()
            && ask("Rehearse it on another record? Nothing is written. [y/N]")
                .is_some_and(|own| own.to_lowercase().starts_with('y'));
        for (name, _) in self.example.arguments.iter().filter(|_| wants_trial) {
            trial.extend(
                ask(&format!("{name}, or Enter for the example's:"))
                    .filter(|value| !value.is_empty())
                    .map(|value| (name.clone(), value)),
            );
        }
        let report =
            (wants_trial || !trial.is_empty()).then(|| self.rehearse(&callable, trial, place, settings)).transpose()?;
        let printed = match &report {
            _ if settings.json => {
                let tool = memory.tool(app, &name)?;
                let readiness = serde_json::json!({"ready": tool.ready, "problems": tool.problems});
                let with_tool = output::with(&output::with(self.learned, "readiness", &readiness), "tool", &tool);
                output::json(&output::with(&with_tool, "rehearsal", &report.as_ref().map(rehearse::as_json)))
            }
            Some(report) => output::lines(rehearse::lines(report)),
            None if tool.ready => {
                output::lines([format!("Next: `trodden rehearse {name}` on another record, or `trodden show {name}`.")])
            }
            None => output::lines([format!("Next: `trodden edit {name}`, or record it again.")]),
        };
        ended(printed, report.map_or(0, |report| exit_code(report.status)))
    }

    /// The teacher's own words for a tool stay.
    fn compiled(&self) -> Compiled {
        let mut compiled = compile(self.example);
        if self.memory.has_model(Role::Learn) {
            match self.memory.described(&compiled.program) {
                Ok(described) if self.example.description.is_empty() => compiled.program = described,
                Ok(described) => compiled.program.parameters = described.parameters,
                Err(error) => say(&format!("warning: the tool has no description by the model: {error}\n")),
            }
        }
        compiled
    }

    fn summary(&self, tool: &trodden::Tool, callable: &Callable) -> Vec<String> {
        let Learned { steps, id, app, .. } = self.learned;
        let mut lines = vec![format!("Recorded {} as the run {id} of {app}.", count(*steps, "step"))];
        if tool.name != self.example.tool && !tool.former_names.contains(&self.example.tool) {
            lines.push(format!("It doesn't fit the program that {} has, so it is a tool of its own. --replace would have replaced that program.", self.example.tool));
        }
        lines.push(format!("Tool: {}", tools::signature(tool)));
        if let Callable::Program(program) = callable {
            let rows: Vec<Vec<String>> =
                program.summary().into_iter().map(|(heading, text)| vec![heading.to_owned(), text]).collect();
            lines.extend(output::table(&rows, "  "));
        }
        lines.extend(tool.problems.iter().map(|problem| format!("Not ready: {problem}.")));
        lines
    }

    /// It signs in with the example's password, and may go wherever the example went.
    fn rehearse(
        &self,
        tool: &Callable,
        mut trial: Vec<(String, String)>,
        (url, browser): (Option<String>, BrowserOptions),
        settings: &Settings,
    ) -> Result<Report> {
        let example = self.example;
        let others = example.arguments.iter().filter(|(name, _)| trial.iter().all(|(own, _)| own != *name));
        let others: Vec<(String, String)> =
            others.flat_map(|(name, values)| values.iter().map(|value| (name.clone(), value.clone()))).collect();
        trial.extend(others);
        let pages = || example.exchanges.iter().filter(|own| own.request.navigates);
        let url = url.or_else(|| Some(pages().next()?.request.url.clone())).unwrap_or_else(|| example.address.clone());
        let origins = example
            .events
            .iter()
            .filter_map(|event| origin(&event.address))
            .filter(|own| own.starts_with("http"))
            .collect();
        let memory = match passwords(example).next().filter(|_| self.memory.secrets().get("PASSWORD").is_none()) {
            Some(password) => self.memory.clone().with_secret("PASSWORD", password),
            None => self.memory.clone(),
        };
        let goal = Goal::of(memory.typed_call(tool, &call::arguments(tool, trial), true)?, None);
        let (request, terminal) =
            (TrialOptions::new(origins, browser).request(url, goal, settings)?, &mut Terminal::default());
        let report = trodden_agent::rehearse(&memory, &request, terminal)?;
        let is_mendable =
            memory.has_model(Role::Act) && report.stop.as_ref().is_some_and(|stop| stop.kind.is_mendable());
        let (Goal::Program(call), true) = (&request.goal, is_mendable) else { return Ok(report) };
        let mended = trodden_agent::mend(&memory, &request, call, Way::Unattended, Keeping::InTool, terminal)?;
        say(&(crate::mending::lines(&memory, &mended)?.join("\n") + "\n"));
        Ok(if mended.status == Outcome::Mended { mended.rehearsal } else { report })
    }
}
