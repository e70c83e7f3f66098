//! People's notes on an app.

use serde::{Deserialize, Serialize};
use trodden_page::Secrets;

use crate::engine::Given::{Bytes, Text};
use crate::packing::{pack, unpack};
use crate::{Reader, Result, Writer};

/// A person's tip for whoever works in an app.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// Its number among the app's notes.
    pub id: usize,
    /// The path of the pages that it is about, if it is not about the whole app.
    pub page: Option<String>,
    /// The tip, on one line.
    pub text: String,
}

impl Note {
    #[doc(hidden)]
    pub fn masked(&self, secrets: &Secrets) -> Self {
        let mask = |text: &String| secrets.mask_page_text(&Default::default(), text);
        Self { id: self.id, page: self.page.as_ref().map(mask), text: mask(&self.text) }
    }
}

impl Reader<'_> {
    /// Oldest first.
    pub fn notes(&self, app: &str) -> Result<Vec<Note>> {
        let sql = "SELECT body FROM items WHERE tenant = ?1 AND app = ?2 AND kind = 'notes'";
        Ok(self.rows(sql, &[Text(app)], |row| unpack(&row.bytes()?))?.pop().unwrap_or_default())
    }
}

impl Writer<'_> {
    /// Replaces an app's notes, with their secrets masked.
    pub fn set_notes(&mut self, app: &str, notes: &[Note], secrets: &Secrets) -> Result<()> {
        self.execute("DELETE FROM items WHERE tenant = ?1 AND app = ?2 AND kind = 'notes'", &[Text(app)])?;
        if notes.is_empty() {
            return Ok(());
        }
        let masked: Vec<Note> = notes.iter().map(|note| note.masked(secrets)).collect();
        let sql = "INSERT INTO items (tenant, app, kind, id, listed, body) VALUES (?1, ?2, 'notes', 'notes', 0, ?3)";
        self.execute(sql, &[Text(app), Bytes(&pack(&masked)?)])
    }
}
