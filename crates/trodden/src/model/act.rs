//! What the acting model is told. What stays the same during a task comes first, so that a server can cache it.

use trodden_advice::memory::holds_value;
use trodden_advice::suggest::{Decision, History, Settings, Suggestion, coach, outline};
use trodden_page::text::{quote, shorten};
use trodden_page::{Run, Snapshot};

use super::read::{SHOWN_TOOLS, tool_section};
use super::{Choice, Meter, prompts};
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

/// A page in a prompt: its address, its title and these lines.
pub(super) fn page_section(page: &Snapshot, lines: &str) -> String {
    format!("Page {} at {}:\n{lines}", quote(&shorten(&page.title, 120)), shorten(&page.url, 300))
}

impl Memory {
    /// What memory makes of the current page of a run. If it `borrows`, other apps' workflows count too.
    #[doc(hidden)]
    pub fn decision(&self, run: &Run, page: &Snapshot, borrows: bool) -> Result<Decision> {
        let (app, history) = (run.app.as_deref().unwrap_or_default(), History::new(&run.steps));
        if borrows {
            return Ok(self.decide(app, &run.task, &history, page, &Settings::default())?.0);
        }
        let own = self.expectation(Scope::App(app), &run.task)?;
        Ok(trodden_advice::suggest::decide(&[&own], &history, page, &Settings::default()))
    }

    /// Asks the acting model for the next move.
    #[doc(hidden)]
    pub fn choose(&self, briefing: &Briefing, meter: &mut Meter) -> Result<Choice> {
        let Briefing { steps, notes, part, decision, .. } = briefing;
        let run = &self.secrets.mask_run(briefing.run);
        let page = &run.final_page.as_ref().map(Snapshot::parse).unwrap_or_default();
        let (mut opening, mut sections) = (vec![format!("Task: {}", run.task)], Vec::new());
        let ranked = decision.iter().flat_map(|decision| &decision.ranked);
        let candidates: Vec<&Suggestion> = ranked.filter(|candidate| candidate.confidence >= LIKELY).collect();
        let mut advice = None;
        if let Some(decision) = decision {
            opening.extend(self.remembered(run)?);
            sections.extend(hints(briefing, &candidates));
            let expectation = self.expectation(Scope::App(run.app.as_deref().unwrap_or_default()), &run.task)?;
            let sign = coach::advise(&expectation, &History::new(&run.steps), page, now(), decision.is_finished());
            advice = self.advise((run, notes), (&expectation, sign), briefing.coaches_always, meter);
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
        let joined =
            |sections: Vec<String>| sections.iter().map(|section| section.trim_end()).collect::<Vec<_>>().join("\n\n");
        let choice = self.ask(&prompts::ACT, run, (&(joined(opening) + "\n\n"), &joined(sections)), meter)?;
        Ok(Choice { advice, ..choice })
    }

    /// The tools, the recalled workflows, and those of them that can be called.
    fn remembered(&self, run: &Run) -> Result<Vec<String>> {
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
        let tools = self.index(&self.reader()?, app)?.near_tools(&run.task, SHOWN_TOOLS);
        let sections = [
            (!tools.is_empty()).then(|| tool_section(&tools)),
            Some(recalled.text).filter(|text| !text.is_empty()),
            (!callable.is_empty()).then(|| format!("Workflows that you can call:\n{callable}")),
        ];
        Ok(sections.into_iter().flatten().collect())
    }
}

/// The Planner's stage and the Actor's candidates. A value that the task doesn't give is an example's, and is left out.
fn hints(Briefing { run, page, .. }: &Briefing, candidates: &[&Suggestion]) -> Option<String> {
    let candidate = |step: &&Suggestion| {
        let reference = step.node.map(|node| format!(" [{}]", page.nodes[node].reference)).unwrap_or_default();
        let value = step.value.clone().filter(|value| !step.action.enters_value() || holds_value(&run.task, &[value]));
        let words = Suggestion { value, ..(*step).clone() }.in_words(page);
        format!("{words}{reference}, {:.0}% likely\n", 100.0 * step.confidence)
    };
    let (best, lines) = (candidates.first()?, candidates.iter().map(candidate).collect::<String>());
    Some(format!(
        "Likely stage: {}, step {}\n\nCandidates from memory:\n{lines}",
        quote(&best.description),
        best.step + 1
    ))
}
