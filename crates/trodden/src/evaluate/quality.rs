//! What memory holds and what recall gives, after the four figures of Agent Workflow Memory.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use trodden_advice::Route;
use trodden_page::Redacted;
use trodden_page::text::plain;

use super::percent;
use crate::{Memory, RecallOptions, Result};

/// The figures of memory and of `recall`. Shares are in percent.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Quality {
    /// The mean number of workflows of an app.
    pub workflows_per_app: f32,
    /// Of the pairs of consecutive steps in workflows, the share that another workflow of the app has too.
    pub overlap: f32,
    /// Of the tested runs' cleaned steps, the share in a workflow that memory had.
    pub coverage: f32,
    /// The share of tested runs that went through a workflow that was recalled for them.
    pub utility: f32,
    /// Of the named elements that the tested runs used, the share whose name was in the recalled text.
    pub elements_recalled: f32,
    /// The mean tokens of the recalled text.
    pub prompt_tokens: usize,
}

#[derive(Default)]
pub(super) struct Usage {
    runs: usize,
    helped: usize,
    steps: usize,
    covered: usize,
    elements: usize,
    named: usize,
    tokens: usize,
}

impl Usage {
    pub fn test(&mut self, memory: &Memory, redacted: &Redacted) -> Result<()> {
        let (run, outcome) = (redacted.run(), redacted.run().outcome.unwrap_or_default());
        if !outcome.success || run.steps.is_empty() {
            return Ok(());
        }
        let recalled = memory.recall(&run.task, &RecallOptions::default().app(redacted.app()))?;
        let index = memory.index(&memory.reader()?, redacted.app())?;
        let route = Route::of(redacted, outcome, 0, Vec::new());
        let known = route.workflows.iter().filter(|workflow| index.memory.workflows.contains_key(&workflow.id));
        let name = |step: &trodden_page::RunStep| {
            let (page, node) = step.snapshot();
            Some(plain(&page.nodes[node?].name)).filter(|name| !name.is_empty())
        };
        let (names, text): (HashSet<String>, _) =
            (run.steps.iter().filter_map(name).collect(), format!(" {} ", plain(&recalled.text)));
        self.runs += 1;
        self.helped += usize::from(route.workflows.iter().any(|workflow| recalled.workflows.contains(&workflow.id)));
        self.steps += route.steps.1;
        self.covered += known.map(|workflow| workflow.steps.len()).sum::<usize>();
        self.elements += names.len();
        self.named += names.iter().filter(|name| text.contains(&format!(" {name} "))).count();
        self.tokens += recalled.tokens;
        Ok(())
    }

    pub fn quality(&self, memory: &Memory) -> Result<Quality> {
        let (apps, reader) = (memory.apps()?, memory.reader()?);
        let mut pairs: HashMap<(&str, String, String), usize> = HashMap::new();
        for app in &apps {
            for workflow in memory.index(&reader, &app.app)?.memory.workflows.values() {
                let own: HashSet<_> = workflow
                    .steps
                    .windows(2)
                    .map(|pair| (app.app.as_str(), pair[0].signature(), pair[1].signature()))
                    .collect();
                own.into_iter().for_each(|pair| *pairs.entry(pair).or_default() += 1);
            }
        }
        Ok(Quality {
            workflows_per_app: percent(apps.iter().map(|app| app.workflows).sum::<usize>() as f32 / 100.0, apps.len()),
            overlap: percent(pairs.values().filter(|&&count| count > 1).sum::<usize>() as f32, pairs.values().sum()),
            coverage: percent(self.covered as f32, self.steps),
            utility: percent(self.helped as f32, self.runs),
            elements_recalled: percent(self.named as f32, self.elements),
            prompt_tokens: self.tokens / self.runs.max(1),
        })
    }
}
