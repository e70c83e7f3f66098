//! The programs of an app's tools and of its sign-in, each with its versions.

use serde::{Deserialize, Serialize};
use trodden_page::Secrets;
use trodden_tool::program::{Arguments, State, map_texts};

use crate::engine::Given::{Bytes, Text};
use crate::packing::{pack, unpack};
use crate::{Reader, Result, Writer};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredProgram {
    /// Oldest first.
    pub versions: Vec<Version>,
    /// That of the version in use.
    pub state: State,
    /// The arguments that it was last rehearsed with.
    pub tried: Arguments,
    /// The run of its last call, if that stopped.
    pub last_stop: Option<String>,
    /// How far its write may go by request.
    pub earned: trodden_tool::route::Earned,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Version {
    pub text: String,
    /// What made it.
    pub event: String,
    /// Seconds since 1970.
    pub at: i64,
    /// The run that was its example.
    pub run: Option<String>,
    /// Whether it waits for a person's approval. No call runs it until then.
    pub is_proposed: bool,
}

/// A program's text as it is stored.
pub fn masked_program(text: &str, secrets: &Secrets) -> String {
    let mask = |text: &str| secrets.mask_page_text(&Default::default(), text);
    let mask_comment =
        |line: &str| if line.trim_start().starts_with('#') { secrets.mask(line) } else { line.to_owned() };
    map_texts(text, &mask).lines().map(|line| mask_comment(line) + "\n").collect()
}

impl StoredProgram {
    /// That of the version in use. It is empty if there is only a proposal.
    pub fn text(&self) -> &str {
        self.versions.iter().rfind(|own| !own.is_proposed).map_or("", |last| &last.text)
    }

    /// A later version takes a proposal's place.
    pub fn proposal(&self) -> Option<&Version> {
        self.versions.last().filter(|last| last.is_proposed)
    }

    pub fn masked(&self, secrets: &Secrets) -> Self {
        let mut masked = self.clone();
        for version in &mut masked.versions {
            version.text = masked_program(&version.text, secrets);
        }
        for value in masked.tried.values_mut().flatten() {
            *value = secrets.mask(value);
        }
        masked
    }
}

impl Reader<'_> {
    /// With their names, in order.
    pub fn programs(&self, app: &str) -> Result<Vec<(String, StoredProgram)>> {
        let sql = "SELECT id, body FROM items WHERE tenant = ?1 AND app = ?2 AND kind = 'program'";
        let mut programs = self.rows(sql, &[Text(app)], |row| Ok((row.text()?, unpack(&row.bytes()?)?)))?;
        programs.sort_by(|left: &(String, StoredProgram), right| left.0.cmp(&right.0));
        Ok(programs)
    }
}

impl Writer<'_> {
    /// Stores a program with its secrets masked.
    pub fn set_program(&mut self, app: &str, name: &str, program: &StoredProgram, secrets: &Secrets) -> Result<()> {
        self.delete_program(app, name)?;
        let sql = "INSERT INTO items (tenant, app, kind, id, listed, body) VALUES (?1, ?2, 'program', ?3, 0, ?4)";
        self.execute(sql, &[Text(app), Text(name), Bytes(&pack(&program.masked(secrets))?)])
    }

    pub fn delete_program(&mut self, app: &str, name: &str) -> Result<()> {
        let sql = "DELETE FROM items WHERE tenant = ?1 AND app = ?2 AND kind = 'program' AND id = ?3";
        self.execute(sql, &[Text(app), Text(name)])
    }
}
