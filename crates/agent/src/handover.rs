//! What a task that isn't done leaves for whoever takes over: its last page, and a picture of it.

use std::path::PathBuf;

use trodden::Memory;
use trodden_browser::Browser;
use trodden_page::{Page, Run, Snapshot, redact};

use crate::report::{Handover, Report};
use crate::request::{Request, Supervisor};

impl Handover {
    pub(crate) fn as_page(&self) -> Page {
        Page { url: self.url.clone(), title: self.title.clone(), tree: self.tree.clone(), ..Page::default() }
    }

    /// What of it matters most to some words, and where its links lead.
    pub fn outline(&self, words: &str) -> String {
        trodden_advice::suggest::outline::with_links(&self.as_page(), words)
    }
}

/// The last page of a run, with its secrets masked.
pub fn page_of(run: &Run, memory: &Memory) -> Option<Handover> {
    let page =
        redact(run.clone(), memory.secrets()).ok()?.run().final_page.clone().filter(|page| !page.url.is_empty())?;
    Some(Handover { url: page.url, title: page.title, tree: page.tree, screenshot: None })
}

/// Nothing can be masked in a picture but the secrets that are known.
pub fn picture(browser: &mut Browser, memory: &Memory, page: &Page, task: &str) -> Option<Vec<u8>> {
    if memory.masks_personal_data().ok()? || redact::shows_secret(&Snapshot::parse(page), task) {
        return None;
    }
    browser.screenshot(&memory.secrets().values().collect::<Vec<_>>()).ok()
}

/// Stores a picture with the report's run, and as a file if the request asks for that.
pub fn keep_picture(
    picture: &[u8],
    report: &mut Report,
    memory: &Memory,
    request: &Request,
    supervisor: &mut dyn Supervisor,
) -> trodden::Result<()> {
    let file = memory.screenshot_file(&report.app, report.run.as_ref().unwrap_or(&report.key));
    if let Some(page) = &mut report.page {
        page.screenshot =
            file.filter(|_| request.saves_screenshot).and_then(|file| save_picture(file, picture, supervisor));
    }
    report.run.iter().try_for_each(|run| memory.keep_screenshot(run, picture))
}

fn save_picture(path: PathBuf, picture: &[u8], supervisor: &mut dyn Supervisor) -> Option<PathBuf> {
    let folder = path.parent()?.to_owned();
    let mut folders = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    let saved = folders.recursive(true).create(&folder).and_then(|()| std::fs::write(&path, picture));
    let note = |error| supervisor.note(&format!("The screenshot could not be saved in {}: {error}", folder.display()));
    saved.map_err(note).ok().map(|()| path)
}
