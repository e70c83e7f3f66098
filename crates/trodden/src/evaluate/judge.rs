//! The judge's verdicts beside those of checks and people.

use std::path::Path;

use serde::Serialize;
use trodden_page::{Evidence, redact};

use super::{for_each_run, percent};
use crate::{Error, ErrorKind, Judgement, Memory, Meter, Result, Role};

/// This many failures of the model from the start mean that it isn't there.
const MAX_FIRST_FAILURES: usize = 5;

/// How far the judge can be believed.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
#[doc(hidden)]
pub struct JudgeScores {
    /// The runs whose outcome a check or a person gave.
    pub runs: usize,
    /// How many of them succeeded.
    pub successes: usize,
    /// How many the judge called a success.
    pub accepted: usize,
    /// Of those, the percentage that had succeeded.
    pub precision: f32,
    /// Of the successes, the percentage that it called so.
    pub recall: f32,
    /// How often it couldn't tell.
    pub unsure: usize,
    /// How often its reply was unusable or didn't come.
    pub unusable: usize,
    /// The tokens that it read and wrote.
    pub tokens: usize,
}

#[doc(hidden)]
impl Memory {
    /// Has the judge's model judge each run that has the outcome of a check or a person, without seeing that outcome.
    /// Nothing is stored. `progress` gets the scores so far.
    pub fn evaluate_judge(
        &self,
        runs: &[impl AsRef<Path>],
        mut progress: impl FnMut(&JudgeScores),
    ) -> Result<JudgeScores> {
        if !self.has_model(Role::Judge) {
            return Err(Error::new(ErrorKind::Model, "there is no judge to measure", "name its model with --model"));
        }
        let (mut scores, mut meter, mut right) = (JudgeScores::default(), Meter::default(), 0);
        for_each_run(runs, |run| {
            let run = redact(run, &self.secrets)?;
            let truth = run.run().outcome.unwrap_or_default().after(run.verdicts());
            if truth.evidence > Evidence::Judge {
                (scores.runs, scores.successes) = (scores.runs + 1, scores.successes + usize::from(truth.success));
                match self.judge(run.run(), &mut meter) {
                    Ok(Judgement::Verdict(verdict)) => {
                        scores.accepted += usize::from(verdict.outcome.success);
                        right += usize::from(verdict.outcome.success && truth.success);
                    }
                    Ok(Judgement::Unsure(_)) => scores.unsure += 1,
                    Err(error) if meter.usage.tokens == 0 && scores.runs == MAX_FIRST_FAILURES => return Err(error),
                    Err(_) => scores.unusable += 1,
                }
                (scores.precision, scores.recall) =
                    (percent(right as f32, scores.accepted), percent(right as f32, scores.successes));
                scores.tokens = meter.usage.tokens;
                progress(&scores);
            }
            Ok(())
        })?;
        let hint = "give runs whose `outcome` has the evidence `check` or `person`";
        (scores.runs > 0)
            .then_some(scores)
            .ok_or_else(|| Error::new(ErrorKind::Invalid, "no run has a known outcome", hint))
    }
}
