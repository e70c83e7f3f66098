//! A tool's task shown anew by a model or an agent, with its write held, and compiled to a tool of the same name.

use std::sync::Arc;

use trodden::{Memory, Mend, ProgramCall, Role, TypedCall};
use trodden_page::text::list;
use trodden_tool::{Compiled, Program, Recording, compile, letters};

use super::mender::{Mended, Mender, Outcome, Trial};
use crate::error::Error;
use crate::pattern::Pattern;
use crate::place::{app_of, origin};
use crate::report::Report;
use crate::request::{Request, Supervisor};
use crate::untaught::{self, Guide};

/// Carries the tool of a call from its app to the request's. Without a guide, the acting model chooses the steps.
pub fn adapt(
    memory: &Memory,
    request: &Request,
    (from, call): (&str, &TypedCall),
    supervisor: &mut dyn Supervisor,
    guide: Option<&mut dyn Guide>,
) -> Result<Mended, Error> {
    origin(&request.url)?;
    let (app, pattern) = (app_of(memory, request)?, Pattern::of(memory, from, call)?);
    let parameters = pattern.tool.parameters["properties"].as_object().cloned().unwrap_or_default();
    let lacking: Vec<String> =
        parameters.keys().filter(|name| !pattern.arguments.contains_key(*name)).cloned().collect();
    if guide.is_none() && !memory.has_model(Role::Act) {
        let hint = "name one with --model, or let an agent call `adapt` over MCP";
        return Err(Error::Request { cause: "adapting a tool takes a model".to_owned(), hint });
    } else if !lacking.is_empty() {
        let cause = format!("{} has no value", list(&lacking));
        return Err(Error::Request { cause, hint: "give one for each parameter, so that each is shown" });
    }
    let (mut meter, blank) = (request.allowance.meter(), ProgramCall::new(Arc::default(), pattern.arguments.clone()));
    Mender::new(memory, request, &blank, &mut meter, supervisor).show_anew(&pattern, &app, guide)
}

/// A compiled program with the names and the words that its callers know.
fn like(pattern: &Pattern, mut program: Program) -> Program {
    let schema = &pattern.tool.parameters;
    for (name, parameter) in &mut program.parameters {
        if let Some(words) = schema["properties"][name]["description"].as_str().filter(|words| !words.is_empty()) {
            words.clone_into(&mut parameter.description);
        }
        parameter.optional = !schema["required"].as_array().is_some_and(|own| own.iter().any(|own| own == name));
    }
    let approval = Some(pattern.tool.approval).filter(|own| *own > Memory::asks_of(&program));
    Program {
        approval,
        description: pattern.tool.description.clone(),
        former_names: pattern.tool.former_names.clone(),
        ..program
    }
}

impl Mender<'_> {
    pub fn show_anew(&mut self, pattern: &Pattern, app: &str, guide: Option<&mut dyn Guide>) -> Result<Mended, Error> {
        if pattern.tool.takes_secret() {
            let cause = format!("{} takes a secret, which no model may see", pattern.tool.name);
            return Ok(self.ended(Outcome::Stopped, cause, Report::default()));
        }
        let event = if guide.is_some() { "shown by an agent" } else { "shown by a model" };
        let example = match untaught::rehearse(
            (self.memory, self.request),
            (app, pattern),
            self.meter,
            self.supervisor,
            guide,
        )? {
            Ok(example) => Recording { tool: pattern.tool.name.clone(), app: app.to_owned(), ..example },
            Err(stop) => {
                return Ok(self.ended(
                    Outcome::Stopped,
                    stop.reason.clone(),
                    Report::default().stopped(stop.kind, stop.reason),
                ));
            }
        };
        let Compiled { program, sign_in } = compile(&example);
        let mut lacks = program.problems.clone();
        lacks.extend(program.unseen().iter().map(|name| format!("no request shows {name}")));
        if program.writes.is_empty() == pattern.tool.writes {
            lacks.push("it doesn't write as the tool does".to_owned());
        }
        if !lacks.is_empty() {
            return Ok(self.ended(
                Outcome::Stopped,
                format!("what was shown makes no tool, since {}", lacks.join("; ")),
                Report::default(),
            ));
        }
        let program = like(pattern, program);
        let arguments =
            program.check_arguments(&program.as_given(&pattern.arguments)).unwrap_or(pattern.arguments.clone());
        let trial =
            self.trial_with_either_sign_in(ProgramCall { sign_in, ..ProgramCall::new(Arc::new(program), arguments) })?;
        let (shown, read) = (example.answer.unwrap_or_default(), trial.report.answer.clone().unwrap_or_default());
        if trial.has_passed() && letters(&shown) != letters(&read) {
            return Ok(self.ended(
                Outcome::Stopped,
                format!("the tool reads {read:?} where {shown:?} was shown"),
                trial.report,
            ));
        }
        let doubt = "no person has seen what it writes or reads".to_owned();
        let mended = self.keep_as(trial, Mend { event: event.to_owned(), ..Mend::default() }, &[doubt])?;
        if mended.status == Outcome::Proposed && !self.request.is_remote {
            self.memory.settle_app(app, &self.request.url)?;
        }
        Ok(mended)
    }

    /// The app's own sign-in stays if it still works.
    fn trial_with_either_sign_in(&mut self, call: ProgramCall) -> Result<Trial, Error> {
        let own = self.memory.sign_in(&call.program.app)?;
        if own.is_some() {
            let trial = self.trial_of(ProgramCall { sign_in: None, ..call.clone() })?;
            if trial.has_passed()
                || trial.place().is_some_and(|at| at > 0)
                || call.sign_in.is_none()
                || call.sign_in == own
            {
                return Ok(trial);
            }
        }
        self.trial_of(call)
    }
}
