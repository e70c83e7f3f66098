//! The audit trail: an entry for each call. It holds no value of the call, so forgetting and pruning leave it whole.

use serde::{Deserialize, Serialize};
use trodden_store::{Entry, EntryHead, TRAIL};
use trodden_tool::StopKind;

use crate::{Memory, Result};

#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct CallEntry {
    pub id: String,
    /// When it began, in RFC 3339.
    pub at: String,
    pub app: String,
    /// A token with its name, or a user of the machine.
    pub caller: String,
    /// Whether a model chose it.
    pub by_model: bool,
    /// Who was signed in, if the call said.
    pub username: Option<String>,
    pub tools: Vec<CalledTool>,
    /// A process has an entry for each of its calls too, and those have its values.
    pub is_process: bool,
    pub approved_by: Option<String>,
    /// `done`, `stopped`, `unknown`, `refused` before anything was done, or `begun` if it has not ended.
    pub outcome: String,
    pub stop: Option<StopKind>,
    pub key: Option<String>,
    /// Whether it only got the result of an earlier call with its key.
    pub repeated: bool,
    pub run: Option<String>,
    /// What it did, with its values. It is taken from its run, for as long as that is kept.
    pub task: Option<String>,
}

#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CalledTool {
    pub tool: String,
    /// That of its program, if it has one.
    pub version: Option<usize>,
}

impl Entry for CallEntry {
    const KIND: &str = TRAIL;

    fn head(&self) -> EntryHead<'_> {
        let at = self.at.parse().map_or(0, jiff::Timestamp::as_second);
        EntryHead { id: &self.id, app: &self.app, at, ..EntryHead::default() }
    }
}

#[doc(hidden)]
impl Memory {
    pub fn note_call(&self, entry: &CallEntry) -> Result<()> {
        let mut writer = self.writer()?;
        writer.set_entry(&CallEntry {
            task: None,
            key: entry.key.as_ref().map(|key| self.secrets.mask(key)),
            ..entry.clone()
        })?;
        Ok(writer.commit()?)
    }

    /// Of one app or of all, newest first.
    pub fn trail(&self, app: Option<&str>, count: usize) -> Result<Vec<CallEntry>> {
        let reader = self.reader()?;
        let mut entries = reader.entries::<CallEntry>(app, count)?;
        for entry in entries.iter_mut().filter(|own| !own.is_process) {
            entry.task = entry.run.as_ref().map(|run| reader.task_of(run)).transpose()?.flatten();
        }
        Ok(entries)
    }
}
