//! Reading the stored runs back, and writing workflows for other tools.

use trodden_formats::export::{awm, playwright, skill};

use crate::origins::no_such_app;
use crate::{Memory, Result, Run};

/// A form in which other tools take workflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Export {
    /// Agent Workflow Memory's text.
    Awm,
    /// An Agent Skill.
    Skill,
    /// A Playwright script in Python.
    Playwright,
}

/// One app's workflows as a file.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// A relative path for it, which no other app's file has.
    pub path: String,
    /// Its content.
    pub text: String,
}

impl Memory {
    /// An app's workflows, but for those that are stale or retired.
    pub fn export(&self, app: &str, format: Export) -> Result<Exported> {
        let (app, reader) = (self.app_named(app)?, self.reader()?);
        reader.revision(&app)?.ok_or_else(|| no_such_app(&app))?;
        let (index, name) = (self.index(&reader, &app)?, skill::name(&app));
        let (path, text) = match format {
            Export::Awm => (format!("{name}.txt"), awm::write(&index.memory)),
            Export::Skill => (format!("{name}/SKILL.md"), skill::write(&index.memory)),
            Export::Playwright => (format!("{name}-workflows.py"), playwright::write(&index.memory)),
        };
        Ok(Exported { path, text })
    }

    /// The stored runs of one app or of all, oldest first and with their secrets masked. They are read one at a
    /// time, as the iterator is advanced.
    pub fn runs<'a>(&'a self, app: Option<&str>) -> Result<impl Iterator<Item = Result<Run>> + use<'a>> {
        let ids = self.reader()?.run_ids(app)?;
        let read = move |id: String| {
            let reader = self.reader()?;
            Ok(reader
                .run(&id)?
                .zip(reader.route(&id)?)
                .map(|(run, route)| Run(trodden_page::Run { verdicts: route.verdicts, ..run })))
        };
        Ok(ids.into_iter().map(read).filter_map(Result::transpose))
    }
}
