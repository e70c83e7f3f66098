//! Which files a page may be given.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub enum Uploads {
    #[default]
    Any,
    From(PathBuf),
    None,
}

impl Uploads {
    /// A file outside the folder gets the same words as one that is missing, so that nobody can probe for files.
    pub(crate) fn file(&self, name: &str) -> Result<PathBuf, String> {
        let inside = |folder: &Path| {
            let (folder, file) = (folder.canonicalize().ok()?, folder.join(name).canonicalize().ok()?);
            file.starts_with(folder).then_some(file)
        };
        let (file, place) = match self {
            Self::Any => (std::path::absolute(name).ok(), ""),
            Self::From(folder) => (inside(folder), " in the folder for uploads"),
            Self::None => return Err("the server has no folder for uploads".to_owned()),
        };
        file.filter(|file| file.is_file()).ok_or_else(|| format!("there is no file {name:?}{place}"))
    }
}
