//! What the acting model is told, and the closed set of things that it may reply.

use serde::Deserialize;
use trodden_core::suggest::{Decision, History, Settings, Suggestion, coach, outline};
use trodden_core::text::{quote, shorten};
use trodden_core::{Action, Run, Snapshot};

use super::{Meter, prompts};
use crate::matching::Scope;
use crate::memory::now;
use crate::{Memory, RecallOptions, Result};

/// How many of the latest steps are told.
const TOLD_STEPS: usize = 20;
/// A candidate that is less likely than this would only mislead.
const LIKELY: f32 = 0.05;

/// A run under way, as the loop that drives the browser knows it.
#[doc(hidden)]
pub struct Briefing<'a> {
    /// Its final page is the current one.
    pub run: &'a Run,
    pub page: &'a Snapshot,
    /// The steps so far in words, and what became of the model's last reply.
    pub steps: Vec<&'a str>,
    pub notes: &'a [String],
    /// The part of the whole page that was asked for, from 0.
    pub part: Option<usize>,
    /// What memory makes of the page; nothing if memory is left out.
    pub decision: Option<&'a Decision>,
    pub coaches_always: bool,
}

#[doc(hidden)]
#[derive(Debug, Deserialize)]
#[serde(try_from = "Reply")]
pub struct Choice {
    pub thought: String,
    pub chosen: Move,
    /// What the coach told the model.
    pub advice: Option<String>,
}

#[doc(hidden)]
#[derive(Debug, PartialEq)]
pub enum Move {
    Step { action: Action, reference: Option<String>, value: String },
    Workflow { id: String, values: Vec<(String, String)> },
    More(usize),
    Done(Option<String>),
    Stop(String),
}

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    thought: String,
    action: String,
    #[serde(default)]
    r#ref: serde_json::Value,
    #[serde(default)]
    value: serde_json::Value,
}

fn text(value: &serde_json::Value) -> Option<String> {
    (!value.is_null()).then(|| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

impl TryFrom<Reply> for Choice {
    type Error = String;

    fn try_from(Reply { thought, action, r#ref, value }: Reply) -> std::result::Result<Self, String> {
        let reference =
            text(&r#ref).map(|own| own.trim_matches(['[', ']', ' ']).to_owned()).filter(|own| !own.is_empty());
        let value = text(&value);
        let chosen = match Action::from(action) {
            Action::Other(name) if name == "done" => Move::Done(value.filter(|answer| !answer.trim().is_empty())),
            Action::Other(name) if name == "stop" => Move::Stop(value.unwrap_or_else(|| thought.clone())),
            Action::Other(name) if name == "more" => {
                Move::More(value.and_then(|part| part.trim().parse().ok()).unwrap_or(1_usize).saturating_sub(1))
            }
            Action::Other(name) if name == "workflow" => {
                let slots = serde_json::from_str::<serde_json::Map<_, _>>(
                    value.as_deref().filter(|slots| !slots.is_empty()).unwrap_or("{}"),
                );
                let slots = slots.map_err(|_| "a workflow's `value` is its slots as a JSON object")?;
                let values = slots.into_iter().filter_map(|(name, value)| Some((name, text(&value)?))).collect();
                Move::Workflow { id: reference.ok_or("a workflow's `ref` is its id")?, values }
            }
            Action::Upload | Action::Other(_) => return Err("its `action` is none of the listed ones".to_owned()),
            action if action.needs_target() && reference.is_none() => return Err(format!("{action} needs a `ref`")),
            action @ (Action::Fill | Action::Select | Action::Press | Action::Goto | Action::Dialog)
                if value.is_none() =>
            {
                return Err(format!("{action} needs a `value`"));
            }
            action => {
                let has_element = action.needs_target() || action == Action::Press;
                Move::Step { action, reference: reference.filter(|_| has_element), value: value.unwrap_or_default() }
            }
        };
        Ok(Self { thought, chosen, advice: None })
    }
}

/// A page in a prompt: its address, its title and these lines.
pub(super) fn page_section(page: &Snapshot, lines: &str) -> String {
    format!("Page {} at {}:\n{lines}", quote(&shorten(&page.title, 120)), shorten(&page.url, 300))
}

impl Memory {
    /// What memory makes of the current page of a run.
    #[doc(hidden)]
    pub fn decision(&self, run: &Run, page: &Snapshot) -> Result<Decision> {
        let app = run.app.as_deref().unwrap_or_default();
        Ok(self.decide(app, &run.task, &History::new(&run.steps), page, &Settings::default())?.0)
    }

    /// Asks the acting model for the next move.
    #[doc(hidden)]
    pub fn choose(&self, briefing: &Briefing, meter: &mut Meter) -> Result<Choice> {
        let Briefing { steps, notes, part, decision, .. } = briefing;
        let run = &self.secrets.mask_run(briefing.run);
        let page = &run.final_page.as_ref().map(Snapshot::parse).unwrap_or_default();
        let mut sections = vec![format!("Task: {}", run.task)];
        let ranked = decision.iter().flat_map(|decision| &decision.ranked);
        let candidates: Vec<&Suggestion> = ranked.filter(|candidate| candidate.confidence >= LIKELY).collect();
        let mut advice = None;
        if let Some(decision) = decision {
            sections.extend(self.remembered(briefing, &candidates)?);
            let expectation = self.expectation(Scope::App(run.app.as_deref().unwrap_or_default()), &run.task)?;
            let sign = coach::advise(&expectation, &History::new(&run.steps), page, now(), decision.is_finished());
            advice = self.advise(run, (&expectation, sign), briefing.coaches_always, meter);
            sections.extend(advice.iter().map(|advice| format!("Advice: {advice}")));
        }
        let told = steps.iter().zip(1..).skip(steps.len().saturating_sub(TOLD_STEPS));
        sections.push(format!(
            "Steps so far:\n{}",
            told.map(|(step, number)| format!("{number}. {step}\n")).collect::<String>()
        ));
        sections.extend(notes.iter().map(|note| format!("Note: {note}")));
        let own = |node: usize| page.by_reference(&briefing.page.nodes[node].reference);
        let pinned: Vec<usize> = candidates.iter().filter_map(|candidate| own(candidate.node?)).collect();
        let lines = match part {
            Some(part) => {
                let parts = outline::parts(page);
                let part = (*part).min(parts.len() - 1);
                format!("{}(part {} of {})", parts[part], part + 1, parts.len())
            }
            None => outline::outline(page, run.final_page.as_ref().map_or("", |raw| &raw.tree), &run.task, &pinned),
        };
        sections.push(page_section(page, &lines));
        self.ask(
            &prompts::ACT,
            run,
            &sections.iter().map(|section| section.trim_end()).collect::<Vec<_>>().join("\n\n"),
            meter,
        )
        .map(|choice| Choice { advice, ..choice })
    }

    /// The recalled workflows, those that can be called, the Planner's stage and the Actor's candidates.
    fn remembered(&self, Briefing { run, page, .. }: &Briefing, candidates: &[&Suggestion]) -> Result<Vec<String>> {
        let app = run.app.as_deref().unwrap_or_default();
        let recalled = self.recall(&run.task, &RecallOptions::default().app(app))?;
        let is_recalled = |id: &String| recalled.workflows.contains(id);
        let callable = self.list(Some(app))?.into_iter().filter(|workflow| {
            matches!(workflow.status, crate::Status::Trusted | crate::Status::Suspect)
                && (is_recalled(&workflow.id) || !workflow.calls.is_empty() && workflow.calls.iter().all(is_recalled))
        });
        let callable: String = callable
            .map(|workflow| {
                format!(
                    "{}: {} with the slots [{}]\n",
                    workflow.id,
                    quote(&workflow.description),
                    workflow.slots.join(", ")
                )
            })
            .collect();
        let candidate = |step: &&Suggestion| {
            let reference = step.node.map(|node| format!(" [{}]", page.nodes[node].reference)).unwrap_or_default();
            format!("{}{reference}, {:.0}% likely\n", step.in_words(page), 100.0 * step.confidence)
        };
        let stage = candidates
            .first()
            .map(|best| format!("Likely stage: {}, step {}", quote(&best.description), best.step + 1));
        let lists = [
            ("Workflows that you can call", callable),
            ("Candidates from memory", candidates.iter().map(candidate).collect()),
        ];
        let lists =
            lists.into_iter().filter(|(_, lines)| !lines.is_empty()).map(|(title, lines)| format!("{title}:\n{lines}"));
        Ok([recalled.text.clone()].into_iter().filter(|text| !text.is_empty()).chain(stage).chain(lists).collect())
    }
}
