//! How far a process has come that has not ended. It holds hashes of its values, and the journal holds its calls.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use trodden_page::text::identifier;
use trodden_store::{Entry, EntryHead};

use crate::memory::now;
use crate::{Meant, Memory, ProgramCall, Result, Sheet, row_key};

#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProcessProgress {
    /// That of its request. A mended row has a new one.
    pub key: String,
    /// What the keys of its calls are made with, which never changes.
    pub name: String,
    pub app: String,
    pub tool: String,
    /// Stands for its origin and its user.
    pub place: String,
    /// Seconds since 1970.
    pub at: i64,
    pub arguments: BTreeMap<String, String>,
    /// The parameters of the calls that may have written, by the name of each call.
    pub written: BTreeMap<String, BTreeSet<String>>,
    /// How often it has been begun. A question is asked anew each time,
    pub round: usize,
    /// unless a write has followed it. Then its round stays, and so does its answer.
    pub settled: BTreeMap<String, usize>,
    /// The call that is under way, or at which it has stopped,
    pub call: String,
    /// and that call's run.
    pub run: Option<String>,
    pub has_stopped: bool,
}

impl Entry for ProcessProgress {
    const KIND: &str = "progress";

    fn head(&self) -> EntryHead<'_> {
        EntryHead { id: &self.key, app: &self.app, at: self.at, ..EntryHead::default() }
    }
}

impl ProcessProgress {
    pub fn new(memory: &Memory, key: &str, call: &ProgramCall, place: String) -> Self {
        let hashed = call.plain(memory).arguments.into_iter().map(|(name, value)| (name, identifier('v', &[&value])));
        Self {
            key: key.to_owned(),
            name: trodden_page::text::digest(&[key, &jiff::Timestamp::now().to_string()])[..24].to_owned(),
            app: call.program.app.clone(),
            tool: call.program.former_names.first().unwrap_or(&call.program.tool).clone(),
            place,
            at: now(),
            arguments: hashed.collect(),
            ..Self::default()
        }
    }

    fn shared_with(&self, other: &Self) -> usize {
        self.arguments.iter().filter(|(name, value)| other.arguments.get(*name) == Some(value)).count()
    }

    fn is_of_kind(&self, new: &Self) -> bool {
        (&self.tool, &self.place) == (&new.tool, &new.place) && !self.written.is_empty()
    }

    /// Whether a new call has all the values that this one has written, so that it is this one with a value mended.
    pub fn is_continued_by(&self, new: &Self) -> bool {
        self.is_of_kind(new)
            && self.written.values().flatten().all(|name| self.arguments.get(name) == new.arguments.get(name))
    }

    /// Whether it may be this one with a value changed that is written already. That call will then say so.
    fn is_near(&self, new: &Self) -> bool {
        self.is_of_kind(new) && 2 * self.shared_with(new) > self.arguments.len()
    }
}

/// Pairs each process whose row has gone with the new row that is most like it, as places in the two lists.
fn pairs(left_behind: &[ProcessProgress], new: &[&ProcessProgress]) -> Vec<(usize, usize)> {
    let mut likely = Vec::new();
    for (from, old) in left_behind.iter().enumerate() {
        for (to, row) in new.iter().enumerate().filter(|(_, row)| old.is_continued_by(row) || old.is_near(row)) {
            likely.push((std::cmp::Reverse((old.is_continued_by(row), old.shared_with(row))), from, to));
        }
    }
    likely.sort();
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for (_, from, to) in likely {
        if pairs.iter().all(|pair| pair.0 != from && pair.1 != to) {
            pairs.push((from, to));
        }
    }
    pairs
}

#[doc(hidden)]
impl Memory {
    pub fn progress(&self, key: &str) -> Result<Option<ProcessProgress>> {
        Ok(self.reader()?.entry(key)?)
    }

    /// Of one app or of all, newest first.
    pub fn unfinished_processes(&self, app: Option<&str>) -> Result<Vec<ProcessProgress>> {
        Ok(self.reader()?.entries(app, usize::MAX)?)
    }

    pub fn set_progress(&self, progress: &ProcessProgress) -> Result<()> {
        let mut writer = self.writer()?;
        writer.set_entry(progress)?;
        Ok(writer.commit()?)
    }

    pub fn end_progress(&self, key: &str) -> Result<()> {
        let mut writer = self.writer()?;
        writer.delete_entry::<ProcessProgress>(key)?;
        Ok(writer.commit()?)
    }

    /// Gives each mended row of a batch the progress of the row that it was. Gives the keys of the rows that may go on with
    /// a row of another file, where nobody has said whether they do.
    pub fn carry_progress(
        &self,
        (sheet, batch, meant): (&Sheet, &str, &Meant),
        rows: &[ProcessProgress],
        is_dry: bool,
    ) -> Result<Vec<String>> {
        let (mut writer, file) = (self.writer()?, identifier('b', &[&sheet.file]));
        let (mut own, mut others) = (Vec::new(), Vec::new());
        for known in
            writer.batches(&sheet.app)?.into_iter().filter(|known| !known.is_finished && *meant != Meant::Again)
        {
            let keys =
                known.rows.iter().flat_map(|(row, count)| (1..=*count).map(|number| row_key(&known.name, row, number)));
            let is_own = known.name == batch || known.file == file || *meant == Meant::Resume;
            for key in keys.filter(|key| rows.iter().all(|row| row.key != *key)) {
                if is_own { &mut own } else { &mut others }.extend(writer.entry::<ProcessProgress>(&key)?);
            }
        }
        let mut new = Vec::new();
        for row in rows {
            if writer.entry::<ProcessProgress>(&row.key)?.is_none() && writer.attempt(&row.key)?.is_none() {
                new.push(row);
            }
        }
        let carried = pairs(&own, &new);
        for &(from, to) in &carried {
            writer.delete_entry::<ProcessProgress>(&own[from].key)?;
            writer.set_entry(&ProcessProgress { key: new[to].key.clone(), ..own[from].clone() })?;
        }
        if !is_dry {
            writer.commit()?;
        }
        let is_unclear = |(at, row): &(usize, &ProcessProgress)| {
            carried.iter().all(|(_, to)| to != at) && others.iter().any(|old| old.is_continued_by(row))
        };
        Ok(new.into_iter().enumerate().filter(is_unclear).map(|(_, row)| row.key.clone()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is the value of a parameter, and the first `written` of them have been written.
    fn row(values: &str, written: usize) -> ProcessProgress {
        let arguments = values.chars().enumerate().map(|(at, value)| (at.to_string(), value.to_string())).collect();
        ProcessProgress {
            arguments,
            written: (0..written).map(|at| (at.to_string(), [at.to_string()].into())).collect(),
            ..ProcessProgress::default()
        }
    }

    #[test]
    fn a_row_that_has_gone_is_continued_by_the_new_row_that_is_most_like_it() {
        let paired = |old: &[ProcessProgress], new: &[&str]| {
            pairs(old, &new.iter().map(|own| row(own, 0)).collect::<Vec<_>>().iter().collect::<Vec<_>>())
        };
        assert_eq!(paired(&[row("abcd", 1)], &["xyzw", "aqrs", "abcX"]), [(0, 2)]);
        assert_eq!(paired(&[row("abcd", 2), row("efgd", 2)], &["efgX", "abcX"]), [(0, 1), (1, 0)]);
        assert_eq!(paired(&[row("abcd", 2)], &["aXcd"]), [(0, 0)]);
        assert_eq!(paired(&[row("abcd", 2), row("efgh", 0)], &["xyzd", "efgX"]), []);
    }
}
