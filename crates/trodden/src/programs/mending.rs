//! What mending needs of the store: a tool's last stop, its next version, and a person's approval of that.

use std::sync::Arc;

use serde_json::Value;
use trodden_page::text::quote;
use trodden_store::{StoredProgram, Version};
use trodden_tool::program::{File, State, Variant};
use trodden_tool::{Program, SignIn};

use super::calls::ProgramCall;
use super::changes::{Revised, parse_as};
use super::stored::{LoadedProgram, kept_in, touch, varied};
use crate::{Error, ErrorKind, Memory, Result};

/// A version that has passed its rehearsal.
#[doc(hidden)]
#[derive(Default)]
pub struct Mend {
    /// The program that it was made from, which must still be the one in use.
    pub from: Option<Arc<Program>>,
    pub program: Arc<Program>,
    /// The tool's file, if someone has written that.
    pub text: Option<String>,
    /// The sign-in that it needed, if the app's own didn't do.
    pub sign_in: Option<SignIn>,
    pub event: String,
    pub is_proposed: bool,
    /// Whether it is for one customer, and leaves the tool's own file as it is.
    pub is_variant: bool,
}

impl Mend {
    /// The file that has to change: the tool's own, or its variant.
    fn file(&self, kept: &LoadedProgram) -> Result<String> {
        let has_variant = (self.is_variant || kept.variant.is_some()) && !self.is_proposed;
        if let Some(variant) = Variant::between(&kept.base, &self.program).filter(|_| has_variant) {
            let variant_of = kept.variant.as_ref().map_or(&kept.base.tool, |own| &own.variant_of).clone();
            return Ok(Variant { variant_of, ..variant }.to_string());
        } else if self.is_variant {
            let cause = "a variant only adds steps and fields to a form, and this mend changes the tool's own";
            return Err(Error::new(ErrorKind::Invalid, cause, "mend it without --variant"));
        }
        let base = match kept.variant.as_ref().map(|variant| variant.taken_from(&self.program)) {
            Some(None) if !self.is_proposed => {
                let hint = format!("run `trodden edit {}.variant`", kept.base.tool);
                return Err(Error::new(ErrorKind::Conflict, "the mend changes both the tool and its variant", hint));
            }
            base => base.flatten().unwrap_or_else(|| Program::clone(&self.program)),
        };
        // A person's comments and layout stay wherever the mend changes nothing.
        let (before, after) = (kept.base.to_string(), base.to_string());
        let merged = similar::TextMerge::from_lines(before.as_str(), kept.stored.text(), after.as_str()).to_string();
        Ok(if matches!(File::parse(&merged), Ok(File::Tool(own)) if *own == base) { merged } else { after })
    }
}

#[doc(hidden)]
impl Memory {
    fn kept_program(&self, app: Option<&str>, name: &str) -> Result<LoadedProgram> {
        self.kept(app, name)?.map_or_else(
            || {
                let hint = "call it once, or teach it with `trodden record --tool`";
                self.tool(app, name)?;
                Err(Error::new(ErrorKind::NotFound, format!("{} has no program yet", quote(name)), hint))
            },
            Ok,
        )
    }

    /// A tool's program with the arguments that a user has last named for it, and the run of its last call if that stopped.
    pub fn to_mend(&self, app: Option<&str>, name: &str) -> Result<(ProgramCall, Option<String>)> {
        let kept = self.kept_program(app, name)?;
        let last_stop = kept.stored.last_stop.clone();
        Ok((kept.named_call(), last_stop))
    }

    /// What a stored run says of its stop. Nothing if it says nothing, or has been forgotten.
    pub fn stop_of(&self, run: &str) -> Result<Option<Value>> {
        Ok(self.reader()?.run(run)?.and_then(|run| run.report?.stop))
    }

    pub fn note_stop(&self, program: &Program, run: &str) -> Result<()> {
        let mut writer = self.writer()?;
        let Some(kept) = kept_in(&writer, &program.app)?.into_iter().find(|kept| *kept.program == *program) else {
            return Ok(());
        };
        let stored = StoredProgram { last_stop: Some(run.to_owned()), ..kept.stored };
        writer.set_program(&program.app, &program.tool, &stored, &self.secrets)?;
        Ok(writer.commit()?)
    }

    /// The answer that a question's example gave.
    pub fn example_answer(&self, program: &Program) -> Result<Option<String>> {
        let versions = self.kept_program(Some(&program.app), &program.tool)?.stored.versions;
        let Some(run) = versions.iter().find_map(|version| version.run.as_ref()) else { return Ok(None) };
        Ok(self.reader()?.run(run)?.and_then(|run| run.answer))
    }

    /// What a call would run if a text were a tool's next version.
    pub fn program_in(&self, tool: &Program, text: &str) -> Result<Program> {
        let kept = self.kept_program(Some(&tool.app), &tool.tool)?;
        let File::Tool(base) = parse_as(text, &tool.app, &tool.tool)? else { return Ok(tool.clone()) };
        Ok(kept.variant.map_or(Program::clone(&base), |variant| varied(&base, &variant)))
    }

    pub fn keep_mend(&self, mend: &Mend) -> Result<Revised> {
        let (program, mut writer) = (&mend.program, self.writer()?);
        let kept = kept_in(&writer, &program.app)?.into_iter().find(|kept| kept.program.answers_to(&program.tool));
        if mend.from.is_some() && mend.from.as_ref() != kept.as_ref().map(|kept| &kept.program) {
            return Err(Error::new(
                ErrorKind::Conflict,
                format!("{} has been changed meanwhile", program.tool),
                "try it again",
            ));
        }
        let text = match (&mend.text, &kept) {
            (Some(text), _) => text.clone(),
            (None, Some(kept)) => mend.file(kept)?,
            (None, None) => program.to_string(),
        };
        let version = |text: String| Version { text, event: mend.event.clone(), ..Version::default() };
        if let Some(sign_in) = &mend.sign_in {
            self.put_with(&mut writer, version(sign_in.to_string()))?;
        }
        let revised = self.put_with(&mut writer, Version { is_proposed: mend.is_proposed, ..version(text) })?;
        writer.commit()?;
        Ok(revised)
    }

    /// The number of the version that was in use before a program's last one.
    pub fn version_before(&self, app: &str, name: &str) -> Result<usize> {
        let versions = self.stored(Some(app), name)?.2.versions;
        Ok(versions[..versions.len() - 1].iter().rposition(|own| !own.is_proposed).map_or(1, |at| at + 1))
    }

    /// The version of a tool that waits for approval, with how it differs from the one in use.
    pub fn proposed_version(&self, app: Option<&str>, name: &str) -> Result<Option<(Program, Revised)>> {
        let Some(LoadedProgram { base, stored, .. }) = self.kept(app, name)? else { return Ok(None) };
        let Some(Ok(File::Tool(program))) = stored.proposal().map(|own| File::parse(&own.text)) else {
            return Ok(None);
        };
        Ok(Some((*program, Revised::of((&base.app, &base.tool), stored.text(), &stored))))
    }

    /// Puts a proposed version into use. `seen` is its number, so that a later proposal isn't approved unseen.
    pub fn approve_version(&self, app: &str, name: &str, seen: usize) -> Result<()> {
        let mut writer = self.writer()?;
        let kept = kept_in(&writer, app)?.into_iter().find(|kept| kept.program.answers_to(name));
        let is_seen = |kept: &LoadedProgram| kept.stored.proposal().is_some() && kept.stored.versions.len() == seen;
        let Some(LoadedProgram { base, mut stored, .. }) = kept.filter(is_seen) else {
            let cause = format!("version {seen} of {name} no longer waits for approval");
            return Err(Error::new(ErrorKind::Conflict, cause, "look at the tool's history"));
        };
        let version = &mut stored.versions[seen - 1];
        (version.is_proposed, version.event) = (false, format!("{}, and approved", version.event));
        stored.state = State::Compiled;
        writer.set_program(app, &base.tool, &stored, &self.secrets)?;
        touch(&mut writer, app)?;
        Ok(writer.commit()?)
    }
}
