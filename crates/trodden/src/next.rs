//! Suggesting the next step on a page, with advice for a run that is going wrong.

use std::sync::Arc;

use serde::Serialize;
use trodden_advice::suggest::{self, Decision, Expectation, History, Settings, coach};
use trodden_page::{Snapshot, redact};

use crate::matching::Scope;
use crate::memory::now;
use crate::{Error, ErrorKind, Memory, Meter, Result, Situation};

/// What adds less than this to the log odds is left out of an explanation.
const TELLING: f32 = 0.15;
/// How many reasons for and against a step an explanation gives.
const REASONS: usize = 4;

/// How to decide.
#[derive(Clone, Debug, Default)]
pub struct NextOptions {
    pub(crate) settings: Settings,
    coaches_always: bool,
}

impl NextOptions {
    /// The share of `sure` steps that should be right, unless [`NextOptions::precision`] says otherwise.
    pub const DEFAULT_PRECISION: f32 = suggest::DEFAULT_PRECISION;

    /// The share of `sure` steps that should be right, from 0.5 to 1. At 1, no step is sure.
    pub fn precision(mut self, precision: f32) -> Result<Self> {
        if !(0.5..=1.0).contains(&precision) {
            return Err(Error::new(
                ErrorKind::Invalid,
                format!("the precision {precision} is out of range"),
                "give a share from 0.5 to 1, such as 0.95",
            ));
        }
        self.settings.precision = precision;
        Ok(self)
    }

    /// Whether the coach's model is asked at every step, and not only once a sign of trouble has shown.
    #[must_use]
    pub fn coach_always(self, coaches_always: bool) -> Self {
        Self { coaches_always, ..self }
    }

    /// Whether to say why this step, and what came second.
    #[must_use]
    pub fn explain(self, explains: bool) -> Self {
        Self { settings: Settings { explains, ..self.settings }, ..self }
    }
}

/// What to do next.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Suggestion {
    /// One of the run format's actions; nothing if memory has no suggestion.
    pub action: Option<String>,
    /// The element's ref on the page, where the action needs one.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// What to type, choose, press or go to. A secret stands as `{secret:NAME}`.
    pub value: Option<String>,
    /// The step in words.
    pub description: Option<String>,
    /// The chance that this is the step that a successful run takes here.
    pub confidence: f32,
    /// Whether memory would take the step without asking a model.
    pub sure: bool,
    /// The id of the workflow that the step is from.
    pub workflow: Option<String>,
    /// Which of that workflow's steps it is, from 1.
    pub step: Option<usize>,
    /// Whether the task looks done. Only an outside check can verify that.
    pub finished: bool,
    /// One or two sentences, if the run is going wrong.
    pub advice: Option<String>,
    /// Only if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
}

/// Why a suggestion is what it is. Its sentences are for people, and may change.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Explanation {
    /// The outcome in one sentence.
    pub summary: String,
    /// How the task was read, or what kept it from being fully accounted for.
    pub task: String,
    /// The likeliest steps, best first.
    pub candidates: Vec<Candidate>,
}

/// One possible step.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Candidate {
    /// The step in words.
    pub step: String,
    /// The element's ref.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// The chance that it is the right one.
    pub confidence: f32,
    /// The id of its workflow.
    pub workflow: String,
    /// That workflow's description and app, and the runs that vote for the step.
    pub source: String,
    /// What speaks most for it.
    pub reasons: Vec<String>,
    /// What speaks most against it.
    pub doubts: Vec<String>,
}

impl Memory {
    /// The next step for a task on the current page. It stores nothing.
    pub fn next(&self, situation: &Situation, options: &NextOptions) -> Result<Suggestion> {
        let app = self.app_named(&redact::app_of(&situation.0))?;
        let run = &situation.0;
        let page = run.final_page.as_ref().map(Snapshot::parse).unwrap_or_default();
        let history = History::new(&run.steps);
        let (decision, expectations) = self.decide(&app, &run.task, &history, &page, &options.settings)?;
        let best = decision.suggestion();
        let sign = coach::advise(&expectations[0], &history, &page, now(), decision.is_finished());
        Ok(Suggestion {
            action: best.map(|best| best.action.to_string()),
            reference: best.and_then(|best| Some(page.nodes[best.node?].reference.clone())),
            value: best.and_then(|best| best.value.clone()),
            description: best.map(|best| self.secrets.mask(&best.in_words(&page))),
            confidence: rounded(best.map_or(0.0, |best| best.confidence)),
            sure: best.is_some_and(|best| best.doubt.is_none()),
            workflow: best.map(|best| best.workflow.clone()),
            step: best.map(|best| best.step + 1),
            finished: decision.is_finished(),
            advice: self.advise((run, &[]), (&expectations[0], sign), options.coaches_always, &mut Meter::default()),
            explanation: options.settings.explains.then(|| explain(&decision, &expectations[0], &page)),
        })
    }

    /// The decision, with the app's own expectation and then that of other apps if they were consulted.
    #[doc(hidden)]
    pub fn decide(
        &self,
        app: &str,
        task: &str,
        history: &History,
        page: &Snapshot,
        settings: &Settings,
    ) -> Result<(Decision, Vec<Arc<Expectation>>)> {
        let own = self.expectation(Scope::App(app), task)?;
        let decision = suggest::decide(&[&own], history, page, settings);
        let others = decision.wants_wider.then(|| self.expectation(Scope::AllBut(app), task)).transpose()?;
        Ok(match others.filter(|others| !others.matches.is_empty()) {
            Some(others) => (suggest::decide(&[&own, &others], history, page, settings), vec![own, others]),
            None => (decision, vec![own]),
        })
    }
}

fn rounded(confidence: f32) -> f32 {
    (confidence * 1000.0).round() / 1000.0
}

/// What sets the first step most apart from the second, as a sentence. What both have decides nothing.
fn lead(ranked: &[suggest::Suggestion]) -> Option<String> {
    let [first, second, ..] = ranked else { return None };
    let added = |step: &suggest::Suggestion, words: &str| {
        step.reasons.iter().filter(|(own, _)| *own == words).map(|(_, added)| added).sum::<f32>()
    };
    let reasons = first.reasons.iter().filter(|(_, added)| *added > 0.0).map(|(words, _)| (*words, ""));
    let doubts = second.reasons.iter().filter(|(_, added)| *added < 0.0).map(|(words, _)| (*words, "for the second, "));
    let mut gaps: Vec<_> = reasons
        .chain(doubts)
        .map(|(words, whose)| (added(first, words) - added(second, words), whose, words))
        .collect();
    gaps.sort_by(|left, right| right.0.total_cmp(&left.0));
    let causes: Vec<String> = gaps
        .iter()
        .take(3)
        .filter(|(gap, ..)| *gap > TELLING)
        .map(|(_, whose, words)| format!("{whose}{words}"))
        .collect();
    (!causes.is_empty()).then(|| format!(" What puts the first ahead: {}.", causes.join("; ")))
}

fn explain(decision: &Decision, expectation: &Expectation, page: &Snapshot) -> Explanation {
    let candidate = |step: &suggest::Suggestion| {
        let reasons = step.reasons.iter().filter(|(_, weight)| *weight > TELLING);
        let doubts = step.reasons.iter().rev().filter(|(_, weight)| *weight < -TELLING);
        Candidate {
            step: step.in_words(page),
            reference: step.node.map(|node| page.nodes[node].reference.clone()),
            confidence: rounded(step.confidence),
            workflow: step.workflow.clone(),
            source: format!(
                "step {} of {:?} on {:?}, from run {:?} and {} more",
                step.step + 1,
                step.description,
                step.app,
                step.run,
                step.routes - 1
            ),
            reasons: reasons.take(REASONS).map(|(words, _)| (*words).to_owned()).collect(),
            doubts: doubts.take(REASONS).map(|(words, _)| (*words).to_owned()).collect(),
        }
    };
    let outcome = match (decision.suggestion(), decision.abstention) {
        (Some(suggest::Suggestion { doubt: Some(doubt), .. }), _) => {
            format!("The first candidate is suggested, and is not sure: {doubt}.")
        }
        (Some(_), _) => "The first candidate is suggested, and is sure.".to_owned(),
        (None, why) => format!("There is no suggestion: {}.", why.unwrap_or_default()),
    };
    Explanation {
        summary: outcome + &lead(&decision.ranked).unwrap_or_default(),
        task: expectation
            .plan
            .as_ref()
            .map_or_else(|gap| format!("Not fully accounted for: {gap}."), |plan| format!("Read as {plan}.")),
        candidates: decision.ranked.iter().map(candidate).collect(),
    }
}
