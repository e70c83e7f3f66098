//! The program of a tool that nobody declared, compiled from a run of it that succeeded.
//!
//! Such a tool keeps the schema and the names that its runs gave it, and the program only says how a call is made. Once a
//! person changes the program, it is the whole tool like any other.

use trodden_advice::AppMemory;
use trodden_advice::task::{CheckedCall, call_of};
use trodden_page::text::of_json;
use trodden_store::{StoredProgram, Version, Writer};
use trodden_tool::program::Arguments;
use trodden_tool::{Compiled, Recording, compile};

use super::stored::{COMPILED, LoadedProgram, SIGN_IN, is_compiled, kept_in, stored_in};
use crate::{Memory, Result};

/// What came of compiling a run.
#[doc(hidden)]
#[derive(Debug, PartialEq, Eq)]
pub enum Completion {
    Kept,
    /// The tool has a program that a person made.
    NotNeeded,
    /// With what its program would lack. The tool then follows its run.
    Lacking(String),
}

/// A call's values as an example declares them.
#[doc(hidden)]
pub fn arguments_of(call: &CheckedCall) -> Arguments {
    let values = |value: &serde_json::Value| {
        value.as_array().map_or_else(|| vec![of_json(value)], |items| items.iter().map(of_json).collect())
    };
    call.arguments().iter().map(|(name, value)| (name.clone(), values(value))).collect()
}

/// Why a program can't stand in for the run that it was compiled from.
fn lack(Compiled { program, .. }: &Compiled, call: &CheckedCall) -> Option<String> {
    let result = &program.result;
    let gives_something = result.download || !result.answer.is_empty() || !result.columns.is_empty();
    if let Some(problem) = program.problems.first() {
        Some(problem.clone())
    } else if let Some(name) = program.unseen().first() {
        Some(format!("no request shows {name}"))
    } else if program.goes_by_place() {
        Some("one of its elements would be known only by its place".to_owned())
    } else if program.writes.is_empty() == call.tool.writes() {
        Some("its requests and its pages disagree on whether it writes".to_owned())
    } else if program.writes.is_empty() && !gives_something {
        Some("it neither writes nor gives anything".to_owned())
    } else {
        let is_found =
            |name: &String| program.reads.values().any(|read| read.find && read.templates().any(|own| own.uses(name)));
        let records =
            call.given().filter(|(parameter, _)| parameter.names_record).map(|(parameter, _)| &parameter.name.current);
        records
            .into_iter()
            .find(|name| !is_found(name))
            .map(|name| format!("no reply lists the records that {name} names"))
    }
}

#[doc(hidden)]
impl Memory {
    /// The call that a stored run was, if it has taught a tool that is ready.
    pub fn call_of_run(&self, app: &str, run: &str) -> Result<Option<CheckedCall>> {
        let found = self.index(&self.reader()?, app)?.successes().find(|found| found.phrasing().run == run);
        Ok(found.as_ref().and_then(call_of).filter(|call| call.tool.is_ready()))
    }

    /// Compiles the example of a call, and keeps the program as long as the run with this id is kept.
    pub fn complete(&self, app: &str, call: &CheckedCall, example: Recording, run: &str) -> Result<Completion> {
        if self.masks_personal_data()? {
            return Ok(Completion::Lacking("a program would hold the values that this tenant masks".to_owned()));
        }
        let (tool, arguments) = (call.tool.name().to_owned(), arguments_of(call));
        let compiled =
            compile(&Recording { tool, arguments, app: app.to_owned(), description: call.task(), ..example });
        if let Some(lack) = lack(&compiled, call) {
            return Ok(Completion::Lacking(self.secrets.mask(&lack)));
        }
        let (Compiled { program, sign_in }, mut writer) = (compiled, self.writer()?);
        if kept_in(&writer, app)?.iter().any(|kept| kept.program.answers_to(&program.tool) && !kept.is_completion()) {
            return Ok(Completion::NotNeeded);
        }
        let version = |text: String, run: Option<&str>| Version {
            text,
            event: COMPILED.to_owned(),
            run: run.map(str::to_owned),
            ..Version::default()
        };
        let is_replaceable = stored_in(&writer, app, SIGN_IN)?.is_none_or(|stored| is_compiled(&stored));
        if let Some(sign_in) = sign_in.filter(|_| is_replaceable) {
            self.add_version(
                &mut writer,
                (app, SIGN_IN),
                StoredProgram::default(),
                version(sign_in.to_string(), None),
            )?;
        }
        self.add_version(
            &mut writer,
            (app, &program.tool),
            StoredProgram::default(),
            version(program.to_string(), Some(run)),
        )?;
        writer.commit()?;
        Ok(Completion::Kept)
    }
}

/// Drops the programs whose tools are gone from a memory, or follow a workflow that is about to change.
pub(crate) fn drop_completions(writer: &mut Writer, memory: &AppMemory, workflow: Option<&str>) -> Result<()> {
    for LoadedProgram { program, .. } in kept_in(writer, &memory.app)?.into_iter().filter(LoadedProgram::is_completion)
    {
        let is_outdated = memory.intent_named(&program.tool).is_none_or(|intent| {
            intent.phrasings.iter().flat_map(|own| &own.calls).any(|call| Some(call.workflow.as_str()) == workflow)
        });
        if is_outdated {
            writer.delete_program(&memory.app, &program.tool)?;
        }
    }
    Ok(())
}
