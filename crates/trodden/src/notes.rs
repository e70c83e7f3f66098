//! Notes: a person's own tips for an app or a page, which are recalled with every task there.

use trodden_page::Snapshot;
use trodden_page::address::{Address, origin};
use trodden_page::text::estimate_tokens;
use trodden_store::Note;

use crate::programs::touch;
use crate::{Error, ErrorKind, Memory, Result};

/// In characters. Every prompt for the app carries its notes.
const MAX_NOTE: usize = 500;

impl Memory {
    /// An app's notes, oldest first.
    pub fn notes(&self, app: &str) -> Result<Vec<Note>> {
        Ok(self.reader()?.notes(&self.app_named(app)?)?)
    }

    /// Adds a note, unless the app has that one. `page` is a path or an address, in which `*` stands for any one part.
    pub fn add_note(&self, app: &str, page: Option<&str>, text: &str) -> Result<Note> {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let length = text.chars().count();
        if length == 0 || length > MAX_NOTE {
            let cause = format!("the note has {length} characters");
            return Err(Error::new(ErrorKind::Invalid, cause, format!("give one tip in 1 to {MAX_NOTE} characters")));
        }
        let (app, page) = (self.app_named(app)?, page.map(path_of));
        let mut writer = self.writer()?;
        let mut notes = writer.notes(&app)?;
        let note = Note { id: notes.last().map_or(1, |last| last.id + 1), page, text }.masked(&self.secrets);
        if let Some(known) = notes.iter().find(|own| own.page == note.page && own.text == note.text) {
            return Ok(known.clone());
        }
        notes.push(note.clone());
        touch(&mut writer, &app)?;
        writer.set_notes(&app, &notes, &self.secrets)?;
        writer.commit()?;
        Ok(note)
    }

    /// Erases a note.
    pub fn forget_note(&self, app: &str, id: usize) -> Result<()> {
        let app = self.app_named(app)?;
        let mut writer = self.writer()?;
        let mut notes = writer.notes(&app)?;
        let missing = || {
            Error::new(ErrorKind::NotFound, format!("the app has no note {id}"), "`trodden note --app APP` lists them")
        };
        notes.remove(notes.iter().position(|note| note.id == id).ok_or_else(missing)?);
        writer.set_notes(&app, &notes, &self.secrets)?;
        touch(&mut writer, &app)?;
        writer.commit()?;
        Ok(self.store.erase_remains()?)
    }
}

/// The path of an address, with the route after its `#`.
fn path_of(address: &str) -> String {
    let has_root = origin(address).is_some() || address.starts_with('/');
    let address = Address::parse(&if has_root { address.to_owned() } else { format!("/{address}") });
    format!("/{}", address.segments().collect::<Vec<_>>().join("/"))
}

/// Whether a page is at a path or below it.
fn is_at(page: &Snapshot, path: &str) -> bool {
    let own = path_of(&page.url);
    let mut parts = own.split('/').filter(|part| !part.is_empty());
    path.split('/')
        .filter(|part| !part.is_empty())
        .all(|wanted| parts.next().is_some_and(|part| wanted == "*" || wanted == part))
}

/// The notes for a page, or all of them if its address isn't known. Each is whole, and those left out are counted.
pub(crate) fn in_words(notes: &[Note], page: Option<&Snapshot>, budget: usize) -> String {
    let page = page.filter(|page| !page.url.is_empty());
    let applies = |note: &&Note| note.page.as_ref().zip(page).is_none_or(|(path, page)| is_at(page, path));
    let line = |note: &Note| match &note.page {
        Some(path) => format!("- On {path}: {}\n", note.text),
        None => format!("- {}\n", note.text),
    };
    let lines: Vec<String> = notes.iter().filter(applies).map(line).collect();
    let text = |count: usize| {
        let rest = if count < lines.len() {
            format!("({} more don't fit here.)\n", lines.len() - count)
        } else {
            String::new()
        };
        format!("Notes from the people who run this app:\n{}{rest}\n", lines[..count].concat())
    };
    (1..=lines.len()).rev().map(text).find(|text| estimate_tokens(text) <= budget).unwrap_or_default()
}
