//! The files beside a store: screenshots of stops and downloads, each app's in a folder of its own.

use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};

use trodden_page::text::identifier;

use crate::{Error, ErrorKind, Memory, Result};

const STOPS: &str = "stops";
const DOWNLOADS: &str = "downloads";

#[doc(hidden)]
impl Memory {
    /// Names the folder that holds each tenant's files.
    #[must_use]
    pub fn with_files(self, root: PathBuf) -> Self {
        Self { files: Some(root), ..self }
    }

    /// A tenant's own folder in such a folder.
    pub fn tenant_folder(root: &Path, tenant: &str) -> PathBuf {
        // Upper-case letters are escaped too, since some file systems would take two tenants for one.
        let escape = |byte: u8| {
            if byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-' {
                char::from(byte).to_string()
            } else {
                format!("_{byte:02x}")
            }
        };
        root.join(tenant.bytes().map(escape).collect::<String>())
    }

    fn folder(&self, purpose: &str, app: &str) -> Option<PathBuf> {
        Some(Self::tenant_folder(self.files.as_ref()?, &self.tenant).join(purpose).join(identifier('a', &[app])))
    }

    pub fn downloads_folder(&self, app: &str) -> Option<PathBuf> {
        self.folder(DOWNLOADS, app)
    }

    pub fn screenshot_file(&self, app: &str, run: &str) -> Option<PathBuf> {
        Some(self.folder(STOPS, app)?.join(identifier('s', &[run]) + ".png"))
    }

    pub(crate) fn remove_screenshot(&self, app: &str, run: &str) -> Result<()> {
        self.screenshot_file(app, run).map_or(Ok(()), |file| removed(std::fs::remove_file(&file), &file))
    }

    pub(crate) fn remove_files(&self, app: &str) -> Result<()> {
        let mut folders = [STOPS, DOWNLOADS].into_iter().filter_map(|purpose| self.folder(purpose, app));
        folders.try_for_each(|folder| removed(std::fs::remove_dir_all(&folder), &folder))
    }
}

fn removed(outcome: std::io::Result<()>, path: &Path) -> Result<()> {
    match outcome {
        Err(error) if error.kind() != NotFound => Err(Error::new(
            ErrorKind::Store,
            format!("{}: {error}", path.display()),
            "the store has been changed; remove that yourself",
        )),
        _ => Ok(()),
    }
}
