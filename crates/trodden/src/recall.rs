//! Recalling workflows and lessons as text for a prompt.

use serde::Serialize;
use trodden_advice::suggest::recall;
use trodden_page::Snapshot;
use trodden_page::text::estimate_tokens;

use crate::matching::{Reach, Scope};
use crate::{Memory, Result, notes};

/// What to recall from, and how much.
#[derive(Clone, Debug)]
pub struct RecallOptions {
    app: Option<String>,
    budget: usize,
    page: Option<Snapshot>,
}

impl RecallOptions {
    /// The tokens that the text may take unless [`RecallOptions::budget`] says otherwise.
    pub const DEFAULT_BUDGET: usize = 600;

    /// The app that the task is for. Without it, or if memory has nothing of it, the app with the nearest task is taken.
    #[must_use]
    pub fn app(self, app: &str) -> Self {
        Self { app: Some(app.to_owned()), ..self }
    }

    /// The current page, as the run format's JSON or as the bare text of its tree. Workflows that lead up to it
    /// are left out.
    pub fn page(self, page: &str) -> Result<Self> {
        Ok(Self { page: Some(Snapshot::parse(&trodden_formats::runs::page_from_text(page)?)), ..self })
    }

    /// The most tokens that the text may take.
    #[must_use]
    pub fn budget(self, tokens: usize) -> Self {
        Self { budget: tokens, ..self }
    }
}

impl Default for RecallOptions {
    fn default() -> Self {
        Self { app: None, page: None, budget: Self::DEFAULT_BUDGET }
    }
}

/// Text for an agent's prompt.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Recalled {
    /// Empty if nothing fits the task or the budget.
    pub text: String,
    /// The ids of the workflows in the text, in its order.
    pub workflows: Vec<String>,
    /// The names of the ready tools that fit the task.
    pub tools: Vec<String>,
    /// An estimate of the text's tokens.
    pub tokens: usize,
}

impl Memory {
    /// The app's notes, the workflows that a task is likely to need, each whole, and the lesson of a similar run that failed.
    pub fn recall(&self, task: &str, options: &RecallOptions) -> Result<Recalled> {
        let app = options.app.as_deref().map(|app| self.app_named(app)).transpose()?;
        let mut expectation =
            self.expectation_within(Reach::Near, app.as_deref().map_or(Scope::All, Scope::App), task)?;
        if let Some(app) = app.as_deref().filter(|_| expectation.matches.is_empty()) {
            expectation = self.expectation_within(Reach::Near, Scope::AllBut(app), task)?;
        }
        let nearest = expectation.matches.first().map(|best| best.index.memory.app.clone());
        let notes = app.or(nearest).map(|app| self.notes(&app)).transpose()?.unwrap_or_default();
        let notes = notes::in_words(&notes, options.page.as_ref(), options.budget / 2);
        let taken = estimate_tokens(&notes);
        let recalled = recall::recall(&expectation, options.page.as_ref(), options.budget - taken);
        Ok(Recalled {
            text: notes + &recalled.text,
            workflows: recalled.workflows,
            tools: recalled.tools,
            tokens: taken + recalled.tokens,
        })
    }
}
