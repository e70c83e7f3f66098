//! A run and a situation, as programs hand them over.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use trodden_formats::runs;
use trodden_page::run::limits::{MAX_RUN_BYTES, OverLimit};

use crate::Result;

/// One attempt at a task, in the run format. It serialises to that format and is read from it.
#[derive(Clone, PartialEq)]
pub struct Run(pub(crate) trodden_page::Run);

impl Run {
    /// Reads one run.
    pub fn from_json(json: &str) -> Result<Self> {
        Ok(Self(runs::parse(json.as_bytes())?))
    }

    /// The run as one line of JSON.
    pub fn to_json(&self) -> String {
        runs::write(&self.0)
    }

    /// Every stored run has an id.
    pub fn id(&self) -> Option<&str> {
        self.0.id.as_deref()
    }

    /// The instruction that the run carried out.
    pub fn task(&self) -> &str {
        &self.0.task
    }
}

#[doc(hidden)]
impl From<trodden_page::Run> for Run {
    fn from(run: trodden_page::Run) -> Self {
        Self(run)
    }
}

/// A run that hasn't been stored may hold secrets, so its content stays out of logs.
impl std::fmt::Debug for Run {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Run")
            .field("id", &self.0.id)
            .field("steps", &self.0.steps.len())
            .finish_non_exhaustive()
    }
}

impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Run {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        runs::from_value(serde_json::Value::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}

/// A task under way: `{"app", "task", "steps", "page"}`, with the steps so far and the current page as the run
/// format has them. Without `app`, it is the page's origin.
#[derive(Clone)]
pub struct Situation(pub(crate) trodden_page::Run);

impl Situation {
    /// Reads one situation.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        if json.as_ref().len() > MAX_RUN_BYTES {
            return Err(OverLimit::Bytes.into());
        }
        Ok(Self(runs::situation(runs::json(json.as_ref())?)?))
    }
}

#[doc(hidden)]
impl From<trodden_page::Run> for Situation {
    fn from(run: trodden_page::Run) -> Self {
        Self(run)
    }
}

impl<'de> Deserialize<'de> for Situation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        runs::situation(serde_json::Value::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}
