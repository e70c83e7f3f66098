//! Finding a stored program, and keeping each new version.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use trodden_page::text::quote;
use trodden_store::{Reader, StoredProgram, Version, Writer, masked_program};
use trodden_tool::program::{File, State, Variant};
use trodden_tool::{Program, SignIn};

use crate::memory::now;
use crate::{Error, ErrorKind, Memory, Result};

/// The name under which an app's sign-in is kept. No tool can have it.
pub const SIGN_IN: &str = "_sign_in";

/// A variant is kept under its tool's name and this.
pub(super) const VARIANT: &str = ".variant";

/// The events of the versions that say nothing of their own.
pub(super) const COMPILED: &str = "compiled";
pub(super) const RENAMED: &str = "renamed";

/// A tool's program as it is stored.
pub(crate) struct LoadedProgram {
    /// What a call runs: the tool with its variant, if it has one.
    pub program: Arc<Program>,
    /// The tool's own file.
    pub base: Arc<Program>,
    pub variant: Option<Variant>,
    pub stored: StoredProgram,
}

impl LoadedProgram {
    /// Whether it was compiled for a tool that nobody declared, and no person has changed it.
    pub fn is_completion(&self) -> bool {
        is_compiled(&self.stored)
    }
}

pub(crate) fn is_compiled(stored: &StoredProgram) -> bool {
    let mut in_use = stored.versions.iter().filter(|version| !version.is_proposed);
    !stored.text().is_empty() && in_use.all(|version| version.event == COMPILED || version.event == RENAMED)
}

fn is_tool(name: &str) -> bool {
    name != SIGN_IN && !name.ends_with(VARIANT)
}

/// The text in use, or else the proposed one.
pub(super) fn shown_text(stored: &StoredProgram) -> &str {
    stored.proposal().filter(|_| stored.text().is_empty()).map_or(stored.text(), |proposal| &proposal.text)
}

/// One call reads its app's programs several times, and parsing them would take longer than its requests.
static PARSED: LazyLock<Mutex<HashMap<String, File>>> = LazyLock::new(Mutex::default);
const MAX_PARSED: usize = 1000;

pub(super) fn parse(text: &str) -> Result<File> {
    let parsed = || PARSED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(file) = parsed().get(text) {
        return Ok(file.clone());
    }
    let hint = "docs/programs.md describes the format";
    let file = File::parse(text).map_err(|flaw| Error::new(ErrorKind::Invalid, flaw.to_string(), hint))?;
    let mut parsed = parsed();
    if parsed.len() >= MAX_PARSED {
        parsed.clear();
    }
    Ok(parsed.entry(text.to_owned()).or_insert(file).clone())
}

/// A program whose mask has spoiled it, as when a secret was its very name, stays listed with that problem.
pub(super) fn program_of(app: &str, name: &str, stored: &StoredProgram) -> Program {
    match parse(shown_text(stored)) {
        Ok(File::Tool(program)) if stored.text().is_empty() => {
            let problem =
                format!("no person has seen it; read it with `trodden show {name}`, and run `trodden approve {name}`");
            Program { problems: vec![problem], ..*program }
        }
        Ok(File::Tool(program)) => *program,
        Ok(_) => Program::default(),
        Err(error) => Program {
            tool: name.to_owned(),
            app: app.to_owned(),
            problems: vec![error.to_string()],
            ..Program::default()
        },
    }
}

pub(crate) fn kept_in(reader: &Reader, app: &str) -> Result<Vec<LoadedProgram>> {
    let (tools, others): (Vec<_>, Vec<_>) = reader.programs(app)?.into_iter().partition(|(name, _)| is_tool(name));
    let mut variants = Vec::new();
    for (_, stored) in others.iter().filter(|(name, _)| name != SIGN_IN) {
        if let Ok(File::Variant(variant)) = parse(stored.text()) {
            variants.push(*variant);
        }
    }
    let kept = |(name, stored): (String, StoredProgram)| {
        let base = Arc::new(program_of(app, &name, &stored));
        let variant = variants.iter().find(|own| base.answers_to(&own.variant_of)).cloned();
        let program = variant.as_ref().map_or_else(|| Arc::clone(&base), |own| Arc::new(varied(&base, own)));
        LoadedProgram { program, base, variant, stored }
    };
    Ok(tools.into_iter().map(kept).collect())
}

/// A tool that its variant doesn't fit is not ready, since its customer's form wants more than it gives.
pub(super) fn varied(tool: &Program, variant: &Variant) -> Program {
    variant.applied_to(tool).unwrap_or_else(|cause| {
        let problem =
            format!("its variant doesn't fit, since {cause}; run `trodden edit {}{VARIANT}`", variant.variant_of);
        Program { problems: [tool.problems.clone(), vec![problem]].concat(), ..tool.clone() }
    })
}

pub(super) fn stored_in(reader: &Reader, app: &str, name: &str) -> Result<Option<StoredProgram>> {
    Ok(reader.programs(app)?.into_iter().find(|(own, _)| own == name).map(|(_, stored)| stored))
}

impl Memory {
    /// The program that has or had a name. Without `app`, only one app may have such a program.
    pub(crate) fn kept(&self, app: Option<&str>, name: &str) -> Result<Option<LoadedProgram>> {
        let (app, reader) = (app.map(|app| self.app_named(app)).transpose()?, self.reader()?);
        let mut found = Vec::new();
        for known in reader.apps()?.iter().filter(|known| app.as_ref().is_none_or(|app| *app == known.app)) {
            found.extend(kept_in(&reader, &known.app)?.into_iter().find(|kept| kept.program.answers_to(name)));
        }
        if found.len() > 1 {
            let apps: Vec<String> = found.iter().map(|kept| quote(&kept.program.app)).collect();
            let cause = format!("{} have a tool {}", trodden_page::text::list(&apps), quote(name));
            return Err(Error::new(ErrorKind::Invalid, cause, "name the app"));
        }
        Ok(found.pop())
    }

    /// How an app's tools sign in, if any example has shown that.
    #[doc(hidden)]
    pub fn sign_in(&self, app: &str) -> Result<Option<SignIn>> {
        let file = stored_in(&self.reader()?, app, SIGN_IN)?.map(|stored| parse(stored.text())).transpose()?;
        Ok(if let Some(File::SignIn(sign_in)) = file { Some(sign_in) } else { None })
    }

    /// Adds a version, unless the text is that of the one in use. Gives the program as it is then stored.
    pub(super) fn add_version(
        &self,
        writer: &mut Writer,
        (app, name): (&str, &str),
        mut stored: StoredProgram,
        version: Version,
    ) -> Result<StoredProgram> {
        let text = masked_program(&version.text, &self.secrets);
        let is_proposed_again = version.is_proposed && stored.proposal().is_some_and(|own| own.text == text);
        if text != stored.text() && !is_proposed_again {
            let says_the_same = parse(&text).ok().is_some_and(|new| parse(stored.text()).is_ok_and(|old| old == new));
            stored.state = if says_the_same || version.is_proposed { stored.state } else { State::Compiled };
            stored.versions.push(Version { text, at: now(), ..version });
            writer.set_program(app, name, &stored, &self.secrets)?;
            touch(writer, app)?;
        }
        Ok(stored)
    }

    /// Drops the version that a run was the example of, and those after it, which were made from it.
    pub(crate) fn forget_versions(&self, writer: &mut Writer, app: &str, run: &str) -> Result<()> {
        for (name, mut stored) in writer.programs(app)? {
            let Some(first) = stored.versions.iter().position(|own| own.run.as_deref() == Some(run)) else { continue };
            stored.versions.truncate(first);
            (stored.state, stored.tried, stored.last_stop, stored.earned) = Default::default();
            writer.delete_program(app, &name)?;
            if !stored.versions.is_empty() {
                let name = if is_tool(&name) { program_of(app, &name, &stored).tool } else { name };
                writer.set_program(app, &name, &stored, &self.secrets)?;
            }
        }
        Ok(())
    }

    /// Erases a tool's program with all its versions, and its variant.
    pub fn forget_tool(&self, app: Option<&str>, name: &str) -> Result<()> {
        let (app, name, _) = self.stored(app, name)?;
        let mut writer = self.writer()?;
        writer.delete_program(&app, &name)?;
        writer.delete_program(&app, &format!("{name}{VARIANT}"))?;
        touch(&mut writer, &app)?;
        writer.commit()?;
        Ok(self.store.erase_remains()?)
    }

    /// A tool's program, its variant or an app's sign-in, with its app and its name.
    pub(super) fn stored(&self, app: Option<&str>, name: &str) -> Result<(String, String, StoredProgram)> {
        let missing = |what: String| Error::new(ErrorKind::NotFound, what, "`trodden record --tool NAME` teaches one");
        if is_tool(name) {
            let kept =
                self.kept(app, name)?.ok_or_else(|| missing(format!("no tool {} has a program", quote(name))))?;
            return Ok((kept.program.app.clone(), kept.program.tool.clone(), kept.stored));
        }
        let (app, reader) = (app.map(|app| self.app_named(app)).transpose()?, self.reader()?);
        let mut found = Vec::new();
        for known in reader.apps()?.into_iter().filter(|known| app.as_ref().is_none_or(|app| *app == known.app)) {
            found.extend(stored_in(&reader, &known.app, name)?.map(|stored| (known.app, name.to_owned(), stored)));
        }
        let what = if name == SIGN_IN { "a sign-in".to_owned() } else { quote(name) };
        match found.pop() {
            Some(_) if !found.is_empty() => {
                Err(Error::new(ErrorKind::Invalid, format!("several apps have {what}"), "name the app"))
            }
            None if name == SIGN_IN => Err(missing("no example has signed in".to_owned())),
            only => only.ok_or_else(|| missing(format!("there is no variant {what}"))),
        }
    }
}

/// Makes the app if it is new, and tells those who watch it that it has changed.
pub(crate) fn touch(writer: &mut Writer, app: &str) -> Result<()> {
    let words = writer.words(app)?;
    Ok(writer.revise(app, &words).map(drop)?)
}
