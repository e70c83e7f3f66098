//! Asks for every step of a run, and keeps the score.

use serde::Serialize;
use trodden_advice::suggest::{History, Settings};
use trodden_page::Redacted;

use super::percent;
use super::trial::{self, Pool};
use crate::{Memory, Result};

const CALIBRATION_BINS: usize = 10;

/// The figures of `next`, in percent. The first four are Mind2Web's, each averaged over tasks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Scores {
    /// The successful runs that were tested.
    pub tasks: usize,
    /// Their steps on a known element.
    pub steps: usize,
    /// The element was the recorded one.
    pub element_accuracy: f32,
    /// F1 over the tokens of action and value.
    pub operation_f1: f32,
    /// Element, action and value were all right.
    pub step_success: f32,
    /// Every step of the task was right.
    pub task_success: f32,
    /// The share of all steps that were `sure`.
    pub sure_share: f32,
    /// The share of those that were right.
    pub sure_precision: f32,
    /// The mean distance between confidence and the share that was right, over ten bands of confidence.
    pub calibration_error: f32,
}

#[derive(Default)]
pub(super) struct Tally {
    tasks: usize,
    steps: usize,
    /// Sums over tasks of their means.
    elements: f32,
    operations: f32,
    successes: f32,
    whole: usize,
    sure: usize,
    sure_right: usize,
    /// For each band, the confidence beyond what was right.
    overconfidence: [f32; CALIBRATION_BINS],
}

impl Tally {
    pub fn test(&mut self, memory: &Memory, redacted: &Redacted, pool: &Pool, settings: &Settings) -> Result<()> {
        if !redacted.run().outcome.unwrap_or_default().success {
            return Ok(());
        }
        let run = pool.with_pages(redacted.app(), redacted.run().clone());
        let (mut earlier, mut steps, mut elements, mut operations, mut successes) = (Vec::new(), 0, 0.0, 0.0, 0);
        for step in &run.steps {
            let (page, node) = step.snapshot();
            if node.is_some() {
                let (decision, _) =
                    memory.decide(redacted.app(), &run.task, &History::new(&earlier), &page, settings)?;
                steps += 1;
                if let Some(best) = decision.suggestion() {
                    let is_right = best.node == node && trial::is_operation(&best.action, best.value.as_deref(), step);
                    elements += f32::from(u8::from(best.node == node));
                    operations += trial::operation_f1(best, step);
                    successes += usize::from(is_right);
                    self.sure += usize::from(best.doubt.is_none());
                    self.sure_right += usize::from(best.doubt.is_none() && is_right);
                    let band = ((best.confidence * CALIBRATION_BINS as f32) as usize).min(CALIBRATION_BINS - 1);
                    self.overconfidence[band] += best.confidence - f32::from(u8::from(is_right));
                }
            }
            earlier.push(trial::as_history(step, &page, node));
        }
        if steps > 0 {
            (self.tasks, self.steps) = (self.tasks + 1, self.steps + steps);
            self.elements += elements / steps as f32;
            self.operations += operations / steps as f32;
            self.successes += successes as f32 / steps as f32;
            self.whole += usize::from(successes == steps);
        }
        Ok(())
    }

    pub fn scores(&self) -> Scores {
        Scores {
            tasks: self.tasks,
            steps: self.steps,
            element_accuracy: percent(self.elements, self.tasks),
            operation_f1: percent(self.operations, self.tasks),
            step_success: percent(self.successes, self.tasks),
            task_success: percent(self.whole as f32, self.tasks),
            sure_share: percent(self.sure as f32, self.steps),
            sure_precision: percent(self.sure_right as f32, self.sure),
            calibration_error: percent(self.overconfidence.iter().map(|excess| excess.abs()).sum(), self.steps),
        }
    }
}
