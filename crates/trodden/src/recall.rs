//! Recalling workflows and lessons as text for a prompt.

use serde::Serialize;
use trodden_core::{limits, recall};

use crate::{Memory, Result};

/// What to recall from, and how much.
#[derive(Clone, Debug)]
pub struct RecallOptions {
    app: Option<String>,
    budget: usize,
}

impl RecallOptions {
    /// The tokens that the text may take unless [`RecallOptions::budget`] says otherwise.
    pub const DEFAULT_BUDGET: usize = 600;

    /// The app that the task is for. Without it, the app with the nearest task is taken.
    #[must_use]
    pub fn app(self, app: &str) -> Self {
        Self { app: Some(app.to_owned()), ..self }
    }

    /// The most tokens that the text may take.
    #[must_use]
    pub fn budget(self, tokens: usize) -> Self {
        Self { budget: tokens, ..self }
    }
}

impl Default for RecallOptions {
    fn default() -> Self {
        Self { app: None, budget: Self::DEFAULT_BUDGET }
    }
}

/// Text for an agent's prompt.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Recalled {
    /// Empty if nothing fits the task or the budget.
    pub text: String,
    /// The ids of the workflows in the text, in its order.
    pub workflows: Vec<String>,
    /// An estimate of the text's tokens.
    pub tokens: usize,
}

impl Memory {
    /// The workflows that a task is likely to need, each whole, and the lesson of a similar run that failed.
    pub fn recall(&self, task: &str, options: &RecallOptions) -> Result<Recalled> {
        limits::check_task(task)?;
        let task = self.secrets.mask(task);
        let reader = self.reader()?;
        let apps = match &options.app {
            Some(app) => vec![app.clone()],
            None => reader.apps()?.into_iter().map(|known| known.app).collect(),
        };
        let mut nearest: Option<(f32, _, Vec<_>)> = None;
        for app in apps {
            let index = self.index(reader.as_ref(), &app)?;
            let matches = index.matches(&task);
            let similarity = matches.first().map_or(0.0, |best| best.similarity);
            if nearest.as_ref().is_none_or(|(best, ..)| similarity > *best) {
                nearest = Some((similarity, index, matches));
            }
        }
        let recalled = nearest
            .map(|(_, index, matches)| recall::recall(&index, &task, &matches, options.budget))
            .unwrap_or_default();
        Ok(Recalled { text: recalled.text, workflows: recalled.workflows, tokens: recalled.tokens })
    }
}
