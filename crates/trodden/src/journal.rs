//! The journal of writes. Each change is one transaction, so two processes can't both begin the same write.

use serde::Serialize;
use trodden_advice::policy::conduct::may_be_same_write;
use trodden_page::journal::{Attempt, Write};
use trodden_page::redact::is_masked_as;
use trodden_page::text::quote;

use crate::{Error, ErrorKind, Memory, Result};

/// An attempt that sent a write and never saw its result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Unresolved {
    /// The attempt's key.
    pub key: String,
    /// Its app.
    pub app: String,
    /// Its whole task.
    pub task: String,
    /// The part of the task that may or may not have been done.
    pub write: String,
    /// When it began, in RFC 3339.
    pub at: String,
    /// The id of its stored run, once it has ended.
    pub run: Option<String>,
}

impl Unresolved {
    fn of(attempt: &Attempt) -> Option<Self> {
        let write = attempt.writes.iter().find(|write| !write.is_confirmed)?.description.clone();
        let at = jiff::Timestamp::from_second(attempt.at).unwrap_or_default().to_string();
        Some(Self {
            key: attempt.key.clone(),
            app: attempt.app.clone(),
            task: attempt.task.clone(),
            write,
            at,
            run: attempt.run().map(str::to_owned),
        })
    }
}

/// A model's write has no workflow to be known by, so it is taken for any write of a task with the same values.
fn blocker(unresolved: &[Attempt], own: &Attempt, write: &Write) -> Option<Unresolved> {
    let blocks = |other: &&Attempt| {
        let is_same = |theirs: &Write| {
            theirs.signature == write.signature
                || (theirs.is_free || write.is_free)
                    && (may_be_same_write(&own.task, &other.task) || is_masked_as(&own.task, &other.task))
        };
        other.app == own.app && other.writes.iter().any(|theirs| !theirs.is_confirmed && is_same(theirs))
    };
    unresolved.iter().find(blocks).and_then(Unresolved::of)
}

impl Memory {
    /// The writes whose outcome is unknown, oldest first. Each blocks the same write until it is resolved.
    pub fn unresolved(&self) -> Result<Vec<Unresolved>> {
        Ok(self.reader()?.unresolved()?.iter().filter_map(Unresolved::of).collect())
    }

    /// Settles an unknown outcome with what the app's records say. Asked again under its key, the attempt skips a
    /// write that was made and repeats one that wasn't.
    pub fn resolve(&self, key: &str, was_written: bool) -> Result<Unresolved> {
        let resolved = self.settle(key, was_written)?;
        if let Some(run) = &resolved.run {
            let reason = if was_written { "its write was found in the app" } else { "" };
            // The write is settled, whatever has become of its run. One part that was written is not the whole task.
            if !was_written
                || self.calls_in(&resolved.app, &resolved.task).ok().flatten().is_none_or(|calls| calls.len() == 1)
            {
                let _ = self.report(run, was_written, crate::Evidence::Person, reason);
            }
        }
        Ok(resolved)
    }

    pub(crate) fn settle(&self, key: &str, was_written: bool) -> Result<Unresolved> {
        let mut writer = self.writer()?;
        let found = writer.attempt(key)?.and_then(|attempt| Some((Unresolved::of(&attempt)?, attempt)));
        let (resolved, mut attempt) = found.ok_or_else(|| {
            Error::new(
                ErrorKind::NotFound,
                format!("no write with the key {} is unresolved", quote(key)),
                "`trodden resolve` lists those that are",
            )
        })?;
        attempt.settle(was_written);
        attempt.result = None;
        if attempt.is_keyed {
            writer.set_attempt(&attempt.masked(&self.secrets))?
        } else {
            writer.delete_attempt(key)?
        }
        writer.commit()?;
        Ok(resolved)
    }

    #[doc(hidden)]
    pub fn attempt(&self, key: &str) -> Result<Option<Attempt>> {
        Ok(self.reader()?.attempt(key)?)
    }

    /// The unresolved write that stands in the way of this one.
    #[doc(hidden)]
    pub fn blocker(&self, attempt: &Attempt, write: &Write) -> Result<Option<Unresolved>> {
        Ok(blocker(&self.reader()?.unresolved()?, attempt, write))
    }

    /// Journals a write that is about to be sent. False if it must not be: the same write is unresolved, or
    /// another process has moved this attempt on.
    #[doc(hidden)]
    pub fn begin_write(&self, attempt: &mut Attempt, write: Write) -> Result<bool> {
        let mut writer = self.writer()?;
        let stored = writer.attempt(&attempt.key)?.unwrap_or_default();
        if stored.writes.len() != attempt.writes.len()
            || stored.result.is_some()
            || blocker(&writer.unresolved()?, attempt, &write).is_some()
        {
            return Ok(false);
        }
        attempt.writes.push(write);
        writer.set_attempt(&attempt.masked(&self.secrets))?;
        writer.commit()?;
        Ok(true)
    }

    /// Stores how far an attempt has come. One that has ended is only kept if it is keyed or unresolved. An attempt
    /// that wrote nothing never replaces one with its key that did.
    #[doc(hidden)]
    pub fn update_attempt(&self, attempt: &Attempt, has_journalled: bool) -> Result<()> {
        let mut writer = self.writer()?;
        let is_overtaken = |stored: Attempt| {
            !has_journalled && (stored.writes.len() != attempt.writes.len() || stored.result.is_some())
        };
        if writer.attempt(&attempt.key)?.is_some_and(is_overtaken) {
            return Ok(());
        } else if attempt.result.is_some() && !attempt.is_keyed && !attempt.is_unresolved() {
            writer.delete_attempt(&attempt.key)?;
        } else {
            writer.set_attempt(&attempt.masked(&self.secrets))?;
        }
        Ok(writer.commit()?)
    }
}
