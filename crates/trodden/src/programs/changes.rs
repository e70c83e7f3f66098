//! The ways in which a program changes: by an example, an edit, a new name, or a return to an earlier version.

use serde::Serialize;
use trodden_advice::memory::RESERVED_PARAMETERS;
use trodden_page::text::quote;
use trodden_store::{StoredProgram, Version, Writer, masked_program};
use trodden_tool::program::File;
use trodden_tool::{Compiled, Program};

use super::stored::{LoadedProgram, RENAMED, SIGN_IN, VARIANT, is_compiled, kept_in, parse, shown_text, stored_in};
use crate::tools::taken;
use crate::{Error, ErrorKind, HistoryEntry, Memory, Result};

/// What a change did to a program, or would do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Revised {
    /// Its app.
    pub app: String,
    /// The tool's name, or `_sign_in`.
    pub name: String,
    /// The number of its last version, from 1.
    pub version: usize,
    /// The lines that went and came, as a unified diff. Empty if nothing has changed.
    pub difference: Vec<String>,
    /// The checks that the version before made and this one doesn't.
    pub dropped_checks: Vec<String>,
}

fn difference(old: &str, new: &str) -> Vec<String> {
    let lines = similar::TextDiff::from_lines(old, new).unified_diff().context_radius(1).to_string();
    lines.lines().map(str::to_owned).collect()
}

impl Revised {
    /// From the text that was in use to a program's last version.
    pub(super) fn of((app, name): (&str, &str), old: &str, stored: &StoredProgram) -> Self {
        let new = stored.proposal().map_or(stored.text(), |proposal| &proposal.text);
        Self {
            app: app.to_owned(),
            name: name.to_owned(),
            version: stored.versions.len(),
            difference: difference(old, new),
            dropped_checks: dropped_checks(old, new),
        }
    }
}

fn dropped_checks(old: &str, new: &str) -> Vec<String> {
    match (parse(old), parse(new)) {
        (Ok(File::Tool(old)), Ok(File::Tool(new))) => new.dropped_checks(&old),
        _ => Vec::new(),
    }
}

/// A text that is meant as the next version of the program with this name.
pub(super) fn parse_as(text: &str, app: &str, name: &str) -> Result<File> {
    let file = parse(text)?;
    let own = match &file {
        File::Tool(program) => program.tool.clone(),
        File::SignIn(_) => SIGN_IN.to_owned(),
        File::Variant(variant) => format!("{}{VARIANT}", variant.variant_of),
    };
    if own != name || file.app() != app {
        let cure = "keep its first lines; `trodden rename` gives it another name, and `trodden learn` takes a new one";
        return Err(Error::new(ErrorKind::Invalid, format!("the text is not that of {name} of {}", quote(app)), cure));
    }
    Ok(file)
}

fn check_parameters<'a>(mut names: impl Iterator<Item = &'a String>) -> Result<()> {
    match names.find(|own| RESERVED_PARAMETERS.contains(&own.as_str())) {
        Some(own) => {
            Err(Error::new(ErrorKind::Invalid, format!("{own} is a name that every call has"), "choose another"))
        }
        None => Ok(()),
    }
}

/// What is stored of a tool under its name or a former one. Under a former one it is taken out of the store.
fn take_former_version(writer: &mut Writer, program: &Program) -> Result<Option<StoredProgram>> {
    let is_same =
        |kept: &LoadedProgram| kept.program.answers_to(&program.tool) || program.answers_to(&kept.program.tool);
    let mut same: Vec<LoadedProgram> = kept_in(writer, &program.app)?.into_iter().filter(is_same).collect();
    if same.len() > 1 {
        return Err(taken("tool", &program.tool));
    }
    let old = same.pop();
    if let Some(renamed) = old.as_ref().filter(|old| old.program.tool != program.tool) {
        writer.delete_program(&program.app, &renamed.program.tool)?;
    }
    Ok(old.map(|old| old.stored))
}

impl Memory {
    /// The whole program of a tool, or of the sign-in for the name `_sign_in`.
    pub fn program_text(&self, app: Option<&str>, name: &str) -> Result<String> {
        Ok(shown_text(&self.stored(app, name)?.2).to_owned())
    }

    /// Makes a text the next version of a program. A mistake in it is an error that names the line.
    pub fn edit_program(&self, app: Option<&str>, name: &str, text: &str) -> Result<Revised> {
        let (app, name, _) = self.stored(app, name)?;
        parse_as(text, &app, &name)?;
        self.put(text, "edited", false)
    }

    /// Makes a new version that is the same as an earlier one, counted from 1.
    pub fn restore_program(&self, app: Option<&str>, name: &str, version: usize) -> Result<Revised> {
        let (_, name, stored) = self.stored(app, name)?;
        let missing = || {
            Error::new(
                ErrorKind::NotFound,
                format!("{name} has no version {version}"),
                format!("it has 1 to {}", stored.versions.len()),
            )
        };
        let text = &version.checked_sub(1).and_then(|at| stored.versions.get(at)).ok_or_else(missing)?.text;
        match (parse(text)?, parse(stored.text())) {
            (File::Tool(old), Ok(File::Tool(now))) if old.tool != now.tool => self.put(
                &Program { tool: now.tool, former_names: now.former_names, ..*old }.to_string(),
                "restored",
                false,
            ),
            _ => self.put(text, "restored", false),
        }
    }

    /// Stores a file's text as the next version of the program that it names.
    pub(super) fn put(&self, text: &str, event: &str, is_dry_run: bool) -> Result<Revised> {
        let mut writer = self.writer()?;
        let revised = self
            .put_with(&mut writer, Version { text: text.to_owned(), event: event.to_owned(), ..Version::default() })?;
        if !is_dry_run {
            writer.commit()?;
        }
        Ok(revised)
    }

    pub(super) fn put_with(&self, writer: &mut Writer, version: Version) -> Result<Revised> {
        let file = parse(&version.text)?;
        parse(&masked_program(&version.text, &self.secrets)).map_err(|error| error.about("with its secrets masked"))?;
        let app = file.app();
        trodden_page::run::limits::check_name(app)?;
        let (name, old) = match &file {
            File::SignIn(_) => (SIGN_IN.to_owned(), stored_in(writer, app, SIGN_IN)?),
            File::Tool(program) => {
                check_parameters(program.parameters.keys())?;
                (program.tool.clone(), take_former_version(writer, program)?)
            }
            File::Variant(variant) => {
                Self::check_tool_name(&variant.variant_of)?;
                check_parameters(variant.parameters.keys())?;
                let name = format!("{}{VARIANT}", variant.variant_of);
                let old = stored_in(writer, app, &name)?;
                let is_new = old.as_ref().is_none_or(|old| old.text() != version.text);
                if let Some(tool) =
                    kept_in(writer, app)?.into_iter().find(|own| is_new && own.base.answers_to(&variant.variant_of))
                {
                    let untested = StoredProgram { state: Default::default(), ..tool.stored };
                    writer.set_program(app, &tool.base.tool, &untested, &self.secrets)?;
                }
                (name, old)
            }
        };
        let old = old.unwrap_or_default();
        let new = self.add_version(writer, (app, &name), old.clone(), version)?;
        let revised = Revised::of((app, &name), old.text(), &new);
        let is_unchanged = new.versions.len() == old.versions.len();
        Ok(if is_unchanged {
            Revised { difference: Vec::new(), dropped_checks: Vec::new(), ..revised }
        } else {
            revised
        })
    }

    /// A program's versions, oldest first. The `steps` of each are the lines of its text.
    pub fn program_history(&self, app: Option<&str>, name: &str) -> Result<Vec<HistoryEntry>> {
        let versions = self.stored(app, name)?.2.versions;
        let entry = |(at, version): (usize, &Version)| {
            let before = versions[..at].iter().rfind(|own| !own.is_proposed).map(|own| own.text.as_str());
            let dropped = before
                .into_iter()
                .flat_map(|old| dropped_checks(old, &version.text))
                .map(|own| format!("checks less: {own}"));
            HistoryEntry {
                event: if version.is_proposed {
                    format!("{}, not approved", version.event)
                } else {
                    version.event.clone()
                },
                at: jiff::Timestamp::from_second(version.at).ok().map(|at| at.to_string()),
                version: Some(at + 1),
                run: version.run.clone(),
                changes: before.into_iter().flat_map(|old| difference(old, &version.text)).chain(dropped).collect(),
                steps: version.text.lines().map(str::to_owned).collect(),
            }
        };
        Ok(versions.iter().enumerate().map(entry).collect())
    }

    /// The lines that differ between two versions, counted from 1.
    #[doc(hidden)]
    pub fn difference_of_versions(&self, app: &str, name: &str, (from, to): (usize, usize)) -> Result<Vec<String>> {
        let versions = self.stored(Some(app), name)?.2.versions;
        let text = |number: usize| {
            let missing = || {
                Error::new(
                    ErrorKind::NotFound,
                    format!("{name} has no version {number}"),
                    format!("it has 1 to {}", versions.len()),
                )
            };
            number.checked_sub(1).and_then(|at| versions.get(at)).map(|own| own.text.as_str()).ok_or_else(missing)
        };
        Ok(difference(text(from)?, text(to)?))
    }

    /// Keeps what an example has compiled to, and gives the tool's name. A second example adds to its tool. One that
    /// shows another task makes another tool, unless it `replaces` the first.
    #[doc(hidden)]
    pub fn teach(&self, Compiled { mut program, sign_in }: Compiled, run: &str, replaces: bool) -> Result<String> {
        let (app, mut writer) = (program.app.clone(), self.writer()?);
        let version = |text: String| Version {
            text,
            event: "recorded".to_owned(),
            run: Some(run.to_owned()),
            ..Version::default()
        };
        let signs_in = stored_in(&writer, &app, SIGN_IN)?;
        if let Some(sign_in) = sign_in.filter(|_| replaces || signs_in.as_ref().is_none_or(is_compiled)) {
            // All the app's tools share it, so it doesn't go when one example is forgotten.
            let version = Version { run: None, ..version(sign_in.to_string()) };
            self.add_version(&mut writer, (&app, SIGN_IN), signs_in.unwrap_or_default(), version)?;
        }
        let (others, mut stored) = (kept_in(&writer, &app)?, StoredProgram::default());
        if let Some(first) = others.iter().find(|kept| kept.program.answers_to(&program.tool)) {
            let merged = first.base.with_example(&program).filter(|_| program.problems.is_empty());
            match merged {
                _ if replaces || first.is_completion() || !first.base.problems.is_empty() => {
                    (program.tool, program.former_names) =
                        (first.program.tool.clone(), first.program.former_names.clone());
                    (stored, program.approval) = (first.stored.clone(), first.program.approval);
                }
                Some(merged) if merged == *first.base => return Ok(writer.commit().map(|()| merged.tool)?),
                Some(merged) => (program, stored) = (merged, first.stored.clone()),
                None => {
                    let mut names = (2..).map(|number| format!("{}_{number}", program.tool));
                    program.tool =
                        names.find(|name| others.iter().all(|kept| !kept.program.answers_to(name))).unwrap_or_default();
                }
            }
        }
        self.add_version(&mut writer, (&app, &program.tool), stored, version(program.to_string()))?;
        writer.commit()?;
        Ok(program.tool)
    }

    pub(crate) fn rename_program(&self, old: &Program, new_name: &str) -> Result<()> {
        Self::check_tool_name(new_name)?;
        let is_other = |tool: &crate::Tool| {
            tool.name != old.tool && (tool.name == new_name || tool.former_names.iter().any(|own| own == new_name))
        };
        if self.tools(Some(&old.app))?.iter().any(is_other) {
            return Err(taken("tool", new_name));
        }
        let mut former_names = old.former_names.clone();
        former_names.push(old.tool.clone());
        former_names.retain(|own| own != new_name);
        self.put_renamed(old, &Program { tool: new_name.to_owned(), former_names, ..old.clone() })
    }

    pub(crate) fn rename_programs_parameter(&self, old: &Program, parameter: &str, new_name: &str) -> Result<()> {
        Self::check_tool_name(new_name)?;
        let names: Vec<String> = old.parameters.keys().cloned().collect();
        let hint = format!("it takes {}", trodden_page::text::list(&names));
        let missing =
            || Error::new(ErrorKind::NotFound, format!("{} has no parameter {}", old.tool, quote(parameter)), hint);
        let at = old.parameter_named(parameter).ok_or_else(missing)?;
        let is_free =
            old.parameter_named(new_name).is_none_or(|other| other == at) && !RESERVED_PARAMETERS.contains(&new_name);
        let renamed =
            old.rename_parameter(&names[at], new_name).filter(|_| is_free && !old.reads.contains_key(new_name));
        self.put_renamed(old, &renamed.ok_or_else(|| taken("parameter", new_name))?)
    }

    /// A new name changes nothing that was tested.
    fn put_renamed(&self, old: &Program, new: &Program) -> Result<()> {
        let former = stored_in(&self.reader()?, &old.app, &old.tool)?.unwrap_or_default();
        if former.proposal().is_some() && former.text().is_empty() {
            let hint = format!("run `trodden approve {}` first", old.tool);
            return Err(Error::new(ErrorKind::Conflict, format!("{} waits for approval", old.tool), hint));
        }
        let state = former.state;
        self.put(&new.to_string(), RENAMED, false)?;
        let mut writer = self.writer()?;
        if let Some(stored) = stored_in(&writer, &new.app, &new.tool)? {
            writer.set_program(&new.app, &new.tool, &StoredProgram { state, ..stored }, &self.secrets)?;
        }
        Ok(writer.commit()?)
    }
}
