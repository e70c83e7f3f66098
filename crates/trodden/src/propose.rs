//! What a task in unknown words may mean.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use trodden_advice::task::{CheckedCall, Guesses, said_together};
use trodden_page::journal::mask_json;
use trodden_page::run::limits;
use trodden_page::text::composed;

use crate::{Memory, Result};

/// A tool with its arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProposedCall {
    /// The tool's name.
    pub tool: String,
    /// As the tool's schema has them.
    pub arguments: Map<String, Value>,
}

/// What a task probably means. It waits for a yes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Proposal {
    /// The call, if it is one.
    #[serde(flatten)]
    pub call: Option<ProposedCall>,
    /// The calls in order, if there are several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ProposedCall>,
    /// The same in a known phrasing.
    pub task: String,
}

impl Memory {
    /// Up to three readings of a task as calls of an app's ready tools, best first. They are ranked by the types of the
    /// tools' parameters, and with [`Memory::with_embeddings`] by meaning.
    #[doc(hidden)]
    pub fn guess_calls(&self, app: &str, task: &str) -> Result<Vec<Vec<CheckedCall>>> {
        limits::check_task(task)?;
        let app = self.app_named(app)?;
        let index = self.index(&self.reader()?, &app)?;
        let guesses = Guesses::new(&index, &composed(task.trim().to_owned()));
        let texts: Vec<String> = guesses.texts().iter().map(|text| self.secrets.mask(text)).collect();
        Ok(guesses.proposals(&self.vectors(&texts)?))
    }

    #[doc(hidden)]
    pub fn proposal_of(&self, calls: &[CheckedCall]) -> Proposal {
        let proposed = |call: &CheckedCall| {
            let mut arguments = call.arguments();
            arguments.values_mut().for_each(|value| mask_json(value, &|text| self.secrets.mask(text)));
            ProposedCall { tool: call.tool.name().to_owned(), arguments }
        };
        let mut all: Vec<ProposedCall> = calls.iter().map(proposed).collect();
        Proposal { call: all.pop_if(|_| calls.len() == 1), calls: all, task: self.secrets.mask(&said_together(calls)) }
    }
}
