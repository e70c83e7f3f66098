//! A model's verdict on a run. It sees what was done and where that ended, and never what the agent said of it.

use serde::Deserialize;
use trodden_advice::lexicon::is_question;
use trodden_advice::memory::{Listing, holds_value};
use trodden_advice::proposal;
use trodden_advice::suggest::outline;
use trodden_page::run::{Effect, Verdict};
use trodden_page::text::{quote, shorten, tidy};
use trodden_page::{Evidence, Outcome, Run, Snapshot};

use super::act::page_section;
use super::{Meter, prompts};
use crate::{Memory, Result};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Word {
    Success,
    Failure,
    Unsure,
}

#[derive(Deserialize)]
struct Reply {
    #[serde(default, alias = "reason")]
    explanation: String,
    #[serde(default)]
    answer: serde_json::Value,
    verdict: Word,
}

#[doc(hidden)]
pub enum Judgement {
    Verdict(Verdict),
    /// With the reason.
    Unsure(String),
}

fn is_list(answer: &str) -> bool {
    answer.starts_with('[') && !Listing::items_of(answer).is_empty() || answer.contains('\n')
}

impl Memory {
    /// For a question, the judge reads the answer itself, and the agent's must agree with it.
    #[doc(hidden)]
    pub fn judge(&self, run: &Run, meter: &mut Meter) -> Result<Judgement> {
        self.judge_with(run, &[], meter)
    }

    /// `results` are what the tools that the run called have read or proven.
    #[doc(hidden)]
    pub fn judge_with(&self, run: &Run, results: &[String], meter: &mut Meter) -> Result<Judgement> {
        let run = &self.secrets.mask_run(run);
        let Some(raw) = &run.final_page else { return Ok(Judgement::Unsure("the run has no final page".to_owned())) };
        let page = Snapshot::parse(raw);
        // What a task did may show anywhere on the page, so a page that fits is shown whole.
        let lines = match <[String; 1]>::try_from(outline::parts(&page)) {
            Ok([whole]) => whole,
            Err(_) => outline::outline(&page, &raw.tree, &run.task, &[]),
        };
        let text = format!(
            "Task: {}\n\nSteps:\n{}\n\n{}{}",
            run.task,
            proposal::listing(run, false),
            results.iter().map(|result| format!("{result}\n\n")).collect::<String>(),
            page_section(&page, &lines)
        );
        let reply: Reply = self.ask(&prompts::JUDGE, run, ("", &text), meter)?;
        let reason = self.secrets.mask_echoes(run, &shorten(&tidy(&reply.explanation), 300));
        let read = super::choice::text(&reply.answer);
        let [ours, theirs] =
            [&run.answer, &read].map(|answer| answer.as_deref().unwrap_or_default().trim().trim_end_matches('.'));
        let has_all = |text: &str, answer: &str| {
            let items = Listing::items_of(answer);
            holds_value(text, &[answer]) || !items.is_empty() && items.iter().all(|item| holds_value(text, &[item]))
        };
        // Part of a list is another answer.
        let agrees = match is_list(ours) || is_list(theirs) {
            true => has_all(ours, theirs) && has_all(theirs, ours),
            false => !ours.is_empty() && !theirs.is_empty() && (has_all(ours, theirs) || has_all(theirs, ours)),
        };
        let has_written = run.steps.iter().any(|step| step.effect.is_none_or(Effect::may_write));
        let success = match reply.verdict {
            Word::Success if (is_question(&run.task) || !has_written && !ours.is_empty()) && !agrees => {
                return Ok(Judgement::Unsure(format!(
                    "the judge reads the answer as {}",
                    quote(&self.secrets.mask_echoes(run, &shorten(theirs, 120)))
                )));
            }
            Word::Success => true,
            Word::Failure => false,
            Word::Unsure => return Ok(Judgement::Unsure(reason)),
        };
        let outcome = Outcome { success, evidence: Evidence::Judge };
        Ok(Judgement::Verdict(Verdict { outcome, reason, prompt: Some(prompts::JUDGE.version()), overrules: false }))
    }
}
