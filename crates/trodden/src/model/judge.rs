//! A model's verdict on a run. It sees what was done and where that ended, and never what the agent said of it.

use serde::Deserialize;
use trodden_core::lexicon::is_question;
use trodden_core::memory::holds_value;
use trodden_core::run::Verdict;
use trodden_core::suggest::outline;
use trodden_core::text::{quote, shorten, tidy};
use trodden_core::{Evidence, Outcome, Run, Snapshot, proposal};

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
    #[serde(default)]
    reason: String,
    answer: Option<String>,
    verdict: Word,
}

#[doc(hidden)]
pub enum Judgement {
    Verdict(Verdict),
    /// With the reason.
    Unsure(String),
}

impl Memory {
    /// For a question, the judge reads the answer itself, and the agent's must agree with it.
    #[doc(hidden)]
    pub fn judge(&self, run: &Run, meter: &mut Meter) -> Result<Judgement> {
        let run = &self.secrets.mask_run(run);
        let Some(raw) = &run.final_page else { return Ok(Judgement::Unsure("the run has no final page".to_owned())) };
        let page = Snapshot::parse(raw);
        // What a task did may show anywhere on the page, so a page that fits is shown whole.
        let lines = match <[String; 1]>::try_from(outline::parts(&page)) {
            Ok([whole]) => whole,
            Err(_) => outline::outline(&page, &raw.tree, &run.task, &[]),
        };
        let text = format!(
            "Task: {}\n\nSteps:\n{}\n\n{}",
            run.task,
            proposal::listing(run, false),
            page_section(&page, &lines)
        );
        let reply: Reply = self.ask(&prompts::JUDGE, run, &text, meter)?;
        let reason = self.secrets.mask_echoes(run, &shorten(&tidy(&reply.reason), 300));
        let [ours, theirs] = [&run.answer, &reply.answer]
            .map(|answer| answer.as_deref().unwrap_or_default().trim().trim_end_matches('.'));
        let agrees =
            !ours.is_empty() && !theirs.is_empty() && (holds_value(ours, &[theirs]) || holds_value(theirs, &[ours]));
        let success = match reply.verdict {
            Word::Success if is_question(&run.task) && !agrees => {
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
        Ok(Judgement::Verdict(Verdict { outcome, reason, prompt: Some(prompts::JUDGE.version()) }))
    }
}
