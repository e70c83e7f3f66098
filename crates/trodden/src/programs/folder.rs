//! Programs as files, so that they can be reviewed and moved through git.

use std::path::{Path, PathBuf};

use trodden_formats::export::skill;
use trodden_tool::program::File;

use super::changes::Revised;
use crate::{Error, ErrorKind, Exported, Memory, Result};

/// The files of programs that a path stands for, each with its text. With `app`, they are taken as that app's.
pub(crate) fn program_files(path: &Path, app: Option<&str>) -> Result<Vec<(PathBuf, String)>> {
    let is_toml = |file: &Path| file.extension().is_some_and(|own| own.eq_ignore_ascii_case("toml"));
    let files =
        trodden_formats::files_below(path, is_toml).unwrap_or_default().into_iter().filter(|file| is_toml(file));
    let read = |file: PathBuf| Some((file.clone(), trodden_formats::read_text(std::fs::File::open(file).ok()?).ok()?));
    let files: Vec<(PathBuf, String)> = files.filter_map(read).filter(|(_, text)| File::is_one(text)).collect();
    let Some(app) = app else { return Ok(files) };
    let parsed = files.iter().filter_map(|(_, text)| File::parse(text).ok());
    let tools: Vec<File> = parsed.filter(|file| !matches!(file, File::Variant(_))).collect();
    if tools.iter().any(|file| file.app() != tools[0].app()) {
        let cause = format!("{} holds the tools of several apps", path.display());
        return Err(Error::new(ErrorKind::Invalid, cause, "with --app, give the folder of one of them"));
    }
    Ok(files.into_iter().map(|(file, text)| (file, File::for_app(&text, app))).collect())
}

impl Memory {
    /// A file for each tool's program, each variant and each sign-in, of one app or of all.
    pub fn export_programs(&self, app: Option<&str>) -> Result<Vec<Exported>> {
        let (app, reader) = (app.map(|app| self.app_named(app)).transpose()?, self.reader()?);
        let mut files = Vec::new();
        for known in reader.apps()?.iter().filter(|known| app.as_ref().is_none_or(|app| *app == known.app)) {
            for (name, stored) in reader.programs(&known.app)?.into_iter().filter(|(_, own)| !own.text().is_empty()) {
                let path = format!("{}/{name}.toml", skill::name(&known.app));
                files.push(Exported { path, text: stored.text().to_owned() });
            }
        }
        Ok(files)
    }

    /// What [`Memory::learn_files`] would do to the programs. Nothing is stored.
    pub fn compare_programs(&self, paths: &[impl AsRef<Path>], app: Option<&str>) -> Result<Vec<Revised>> {
        let files = paths.iter().map(|path| program_files(path.as_ref(), app)).collect::<Result<Vec<_>>>()?.concat();
        if files.is_empty() {
            let hint = "a dry run compares the files of `trodden export --format tools`";
            return Err(Error::new(ErrorKind::NotFound, "no file there holds a tool", hint));
        }
        files
            .iter()
            .map(|(file, text)| self.put(text, "learned", true).map_err(|error| error.about(file.display())))
            .collect()
    }

    pub(crate) fn learn_program(&self, text: &str) -> Result<Revised> {
        self.put(text, "learned", false)
    }
}
