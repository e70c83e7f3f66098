//! Which batch a file of rows is: an unfinished one, which it goes on with, or a new one.

use std::collections::BTreeMap;

use trodden_page::text::identifier;
use trodden_store::Batch;

use crate::{Memory, Result};

/// How many finished batches of an app are remembered.
const MAX_FINISHED: usize = 100;

/// A file of rows, as far as that tells it from others.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Sheet {
    pub app: String,
    pub file: String,
    pub user: Option<String>,
    pub tool: String,
    /// For each row that can be called, its line and what is equal for equal rows.
    pub rows: Vec<(usize, String)>,
}

/// What the caller has said of a file that may have been done before.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub enum Meant {
    #[default]
    Unsaid,
    Again,
    Resume,
    /// The batch with this name.
    Named(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Begun {
    /// With the batch's name.
    As(String),
    /// Some rows were written in the batch with this name, and nothing says whether they are meant again.
    Unclear(String),
}

/// `number` counts equal rows from 1.
pub fn row_key(batch: &str, row: &str, number: usize) -> String {
    format!("row-{}-{number}", &identifier('c', &[batch, row])[2..])
}

/// The line and the key of each row that a batch had when it was last begun.
pub fn keys_by_line(batch: &Batch) -> Vec<(usize, String)> {
    let mut seen = BTreeMap::<&String, usize>::new();
    let mut keys = Vec::new();
    for (line, row) in &batch.lines {
        keys.push((*line, row_key(&batch.name, row, *seen.entry(row).and_modify(|own| *own += 1).or_insert(1))));
    }
    keys
}

fn has_all(batch: &Batch, other: &Batch) -> bool {
    other.rows.keys().all(|row| batch.rows.contains_key(row))
}

/// The latest batch that a new one may be, and whether that is sure. `was_written` takes a row's key.
fn earlier<'a>(
    known: &'a [Batch],
    new: &Batch,
    was_written: &dyn Fn(&str) -> Result<bool>,
) -> Result<Option<(&'a Batch, bool)>> {
    let may_be_it = |old: &&Batch| {
        let is_others = old.user.is_some() && new.user.is_some() && old.user != new.user;
        // Next month's file may well share some rows with a finished one.
        let is_alike = !old.is_finished || old.file == new.file || has_all(old, new) || has_all(new, old);
        !is_others && is_alike && new.rows.keys().any(|row| old.rows.contains_key(row))
    };
    let Some(old) = known.iter().rfind(may_be_it) else { return Ok(None) };
    let (mut shares_written, mut lacks_written) = (false, false);
    for (row, &count) in &old.rows {
        let now = new.rows.get(row).copied().unwrap_or(0);
        for number in 1..=count {
            let is_written = was_written(&row_key(&old.name, row, number))?;
            shares_written |= is_written && now > 0;
            lacks_written |= is_written && now < count;
        }
    }
    Ok(match (old.is_finished, shares_written) {
        (true, false) => None,
        (false, false) => Some((old, true)),
        (is_finished, true) => Some((old, !is_finished && !lacks_written && old.user == new.user)),
    })
}

#[doc(hidden)]
impl Memory {
    /// Says which batch a file is. Unless `is_dry`, that batch is open from now on, so that a second process joins it.
    pub fn begin_batch(&self, sheet: &Sheet, meant: &Meant, is_dry: bool) -> Result<Begun> {
        let (mut writer, hash) = (self.writer()?, |text: &str| identifier('b', &[text]));
        let (mut known, mut rows) = (writer.batches(&sheet.app)?, BTreeMap::new());
        sheet.rows.iter().for_each(|(_, row)| *rows.entry(row.clone()).or_default() += 1);
        let mut new = Batch {
            file: hash(&sheet.file),
            user: sheet.user.as_deref().map(hash),
            rows,
            tool: sheet.tool.clone(),
            at: crate::memory::now(),
            lines: sheet.rows.clone(),
            ..Batch::default()
        };
        let was_written =
            |key: &str| Ok(writer.attempt(key)?.is_some_and(|own| !own.writes.is_empty() || own.is_forgotten));
        new.name = match (meant, earlier(&known, &new, &was_written)?) {
            (Meant::Named(name), _) => identifier('b', &[name, &new.user.clone().unwrap_or_default()]),
            (Meant::Again, _) | (_, None) => hash(&format!("{} {}", new.file, jiff::Timestamp::now())),
            (Meant::Unsaid, Some((old, false))) => return Ok(Begun::Unclear(old.name.clone())),
            (_, Some((old, _))) => old.name.clone(),
        };
        let name = new.name.clone();
        if !is_dry {
            for (row, count) in known.extract_if(.., |old| old.name == name).flat_map(|old| old.rows) {
                new.rows.entry(row).and_modify(|own| *own = count.max(*own)).or_insert(count);
            }
            known.push(new);
            writer.set_batches(&sheet.app, &known)?;
            writer.commit()?;
        }
        Ok(Begun::As(name))
    }

    /// Oldest first.
    pub fn batches(&self, app: &str) -> Result<Vec<Batch>> {
        Ok(self.reader()?.batches(app)?)
    }

    pub fn finish_batch(&self, app: &str, name: &str) -> Result<()> {
        let mut writer = self.writer()?;
        let mut known = writer.batches(app)?;
        known.iter_mut().filter(|own| own.name == name).for_each(|own| own.is_finished = true);
        let mut excess = 0..known.iter().filter(|own| own.is_finished).count().saturating_sub(MAX_FINISHED);
        known.retain(|own| !own.is_finished || excess.next().is_none());
        writer.set_batches(app, &known)?;
        Ok(writer.commit()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn batch(file: &str, rows: &str) -> Batch {
        let rows = rows.chars().map(|row| (row.to_string(), rows.matches(row).count())).collect();
        Batch { name: "old".to_owned(), file: file.to_owned(), rows, ..Batch::default() }
    }

    /// Each letter is a row, and the first of each in `written` has been written.
    fn verdict(old: Batch, written: &str, new: &Batch) -> &'static str {
        let was_written = |key: &str| Ok(written.chars().any(|row| key == row_key("old", &row.to_string(), 1)));
        match earlier(&[old], new, &was_written).unwrap() {
            None => "new",
            Some((_, true)) => "goes on",
            Some((_, false)) => "asks",
        }
    }

    #[test]
    fn an_unfinished_batch_is_known_by_its_content() {
        for (old, written, new, expected) in [
            ("abc", "ab", "bad", "goes on"),
            ("abc", "ab", "cd", "goes on"),
            ("abc", "ab", "xy", "new"),
            ("abc", "ab", "ax", "asks"),
            ("aa", "a", "a", "asks"),
        ] {
            assert_eq!(verdict(batch("may", old), written, &batch("mended", new)), expected, "{old} {new}");
        }
    }

    #[test]
    fn a_finished_batch_is_never_done_again_or_skipped_unasked() {
        let of = |user: Option<&str>, batch: Batch| Batch { user: user.map(str::to_owned), ..batch };
        let finished = || Batch { is_finished: true, ..of(Some("north"), batch("may", "ab")) };
        for (user, file, new, expected) in [
            (Some("north"), "copy", "ab", "asks"),
            (None, "copy", "abc", "asks"),
            (Some("north"), "may", "ax", "asks"),
            (Some("north"), "june", "ax", "new"),
            (Some("south"), "may", "ab", "new"),
        ] {
            assert_eq!(verdict(finished(), "ab", &of(user, batch(file, new))), expected, "{file} {new}");
        }
    }
}
