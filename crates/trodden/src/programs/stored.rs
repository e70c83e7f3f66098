//! Finding a stored program, and keeping each new version.

use std::sync::Arc;

use trodden_page::text::quote;
use trodden_store::{Reader, StoredProgram, Version, Writer, masked_program};
use trodden_tool::program::{File, State};
use trodden_tool::{Program, SignIn};

use crate::memory::now;
use crate::{Error, ErrorKind, Memory, Result};

/// The name under which an app's sign-in is kept. No tool can have it.
pub const SIGN_IN: &str = "_sign_in";

/// The events of the versions that say nothing of their own.
pub(super) const COMPILED: &str = "compiled";
pub(super) const RENAMED: &str = "renamed";

/// A tool's program as it is stored.
pub(crate) struct Kept {
    pub program: Arc<Program>,
    pub stored: StoredProgram,
}

impl Kept {
    /// Whether it was compiled for a tool that nobody declared, and no person has changed it.
    pub fn is_completion(&self) -> bool {
        is_compiled(&self.stored)
    }
}

pub(crate) fn is_compiled(stored: &StoredProgram) -> bool {
    stored.versions.iter().all(|version| version.event == COMPILED || version.event == RENAMED)
}

pub(super) fn parse(text: &str) -> Result<File> {
    let hint = "docs/programs.md describes the format";
    File::parse(text).map_err(|flaw| Error::new(ErrorKind::Invalid, flaw.to_string(), hint))
}

/// A program whose mask has spoiled it, as when a secret was its very name, stays listed with that problem.
pub(super) fn program_of(app: &str, name: &str, stored: &StoredProgram) -> Program {
    match parse(stored.text()) {
        Ok(File::Tool(program)) => *program,
        Ok(File::SignIn(_)) => Program::default(),
        Err(error) => Program {
            tool: name.to_owned(),
            app: app.to_owned(),
            problems: vec![error.to_string()],
            ..Program::default()
        },
    }
}

pub(crate) fn kept_in(reader: &Reader, app: &str) -> Result<Vec<Kept>> {
    let tools = reader.programs(app)?.into_iter().filter(|(name, _)| name != SIGN_IN);
    Ok(tools.map(|(name, stored)| Kept { program: Arc::new(program_of(app, &name, &stored)), stored }).collect())
}

pub(super) fn stored_in(reader: &Reader, app: &str, name: &str) -> Result<Option<StoredProgram>> {
    Ok(reader.programs(app)?.into_iter().find(|(own, _)| own == name).map(|(_, stored)| stored))
}

impl Memory {
    /// The program that has or had a name. Without `app`, only one app may have such a program.
    pub(crate) fn kept(&self, app: Option<&str>, name: &str) -> Result<Option<Kept>> {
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

    /// Adds a version, unless the text is that of the last one. Gives the program as it is then stored.
    pub(super) fn add_version(
        &self,
        writer: &mut Writer,
        (app, name): (&str, &str),
        mut stored: StoredProgram,
        version: Version,
    ) -> Result<StoredProgram> {
        let text = masked_program(&version.text, &self.secrets);
        if text != stored.text() {
            let says_the_same = parse(&text).ok().is_some_and(|new| parse(stored.text()).is_ok_and(|old| old == new));
            stored.state = if says_the_same { stored.state } else { State::Compiled };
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
            (stored.state, stored.tried) = Default::default();
            writer.delete_program(app, &name)?;
            if !stored.versions.is_empty() {
                let name = if name == SIGN_IN { name } else { program_of(app, &name, &stored).tool };
                writer.set_program(app, &name, &stored, &self.secrets)?;
            }
        }
        Ok(())
    }

    /// Erases a tool's program with all its versions.
    pub fn forget_tool(&self, app: Option<&str>, name: &str) -> Result<()> {
        let (app, name, _) = self.stored(app, name)?;
        let mut writer = self.writer()?;
        writer.delete_program(&app, &name)?;
        touch(&mut writer, &app)?;
        writer.commit()?;
        Ok(self.store.erase_remains()?)
    }

    /// A tool's program or an app's sign-in, with its app and its name.
    pub(super) fn stored(&self, app: Option<&str>, name: &str) -> Result<(String, String, StoredProgram)> {
        let missing = |what: String| Error::new(ErrorKind::NotFound, what, "`trodden record --tool NAME` teaches one");
        if name != SIGN_IN {
            let kept =
                self.kept(app, name)?.ok_or_else(|| missing(format!("no tool {} has a program", quote(name))))?;
            return Ok((kept.program.app.clone(), kept.program.tool.clone(), kept.stored));
        }
        let (app, reader) = (app.map(|app| self.app_named(app)).transpose()?, self.reader()?);
        let mut found = Vec::new();
        for known in reader.apps()?.into_iter().filter(|known| app.as_ref().is_none_or(|app| *app == known.app)) {
            found
                .extend(stored_in(&reader, &known.app, SIGN_IN)?.map(|stored| (known.app, SIGN_IN.to_owned(), stored)));
        }
        match found.pop() {
            Some(_) if !found.is_empty() => {
                Err(Error::new(ErrorKind::Invalid, "several apps have a sign-in", "name the app"))
            }
            only => only.ok_or_else(|| missing("no example has signed in".to_owned())),
        }
    }
}

/// Makes the app if it is new, and tells those who watch it that it has changed.
pub(crate) fn touch(writer: &mut Writer, app: &str) -> Result<()> {
    let words = writer.words(app)?;
    Ok(writer.revise(app, &words).map(drop)?)
}
