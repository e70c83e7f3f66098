//! A browser whose steps an agent outside chooses, one order at a time.

use schemars::JsonSchema;
use serde::Serialize;
use trodden::{Memory, NextOptions, Suggestion};
use trodden_core::run::Chooser;
use trodden_core::suggest::outline;
use trodden_core::text::{quote, shorten};
use trodden_core::{Action, Run, RunStep, Snapshot};

use crate::halt::{Step, stop};
use crate::pilot::Pilot;
use crate::venture::Venture;
use crate::walk::Ending;
use crate::{Report, Taken};

/// A session's run is held in memory with every page, so it ends well before the limit of the run format.
const MAX_STEPS: usize = 300;

pub enum Order {
    /// With a part of the whole page, from 0, in place of what the task is likely to need.
    Look(Option<usize>),
    /// Steps in turn, up to the first that is refused.
    Act(Vec<(Action, Option<String>, String)>),
    Workflow {
        id: String,
        values: Vec<(String, String)>,
    },
    Finish {
        success: bool,
        answer: Option<String>,
        reason: String,
    },
}

/// Where a session stands.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct View {
    /// The steps since the last view.
    pub taken: Vec<Taken>,
    /// Why the last step that was asked for was not taken. None after it was either.
    pub refused: Option<String>,
    /// What the page doesn't show, such as an open dialog and what has been written.
    pub notes: Vec<String>,
    pub url: String,
    pub title: String,
    /// The page as text, with a ref in brackets before each element. `…` marks what is left out.
    pub page: String,
    /// In how many parts the whole page can be looked at.
    pub parts: usize,
    pub suggestion: Suggestion,
    /// How the task ended. With it the session is over.
    pub result: Option<Report>,
}

pub trait Guide {
    /// Nothing if the guide has gone.
    fn order(&mut self, view: View) -> Option<Order>;
}

impl View {
    /// The last page of a run under way, and what memory makes of it. A memory that fails only has no suggestion.
    pub fn of(memory: &Memory, run: &Run, part: Option<usize>) -> Self {
        let run = memory.secrets().mask_run(run);
        let raw = run.final_page.clone().unwrap_or_default();
        let (page, task) = (Snapshot::parse(&raw), run.task.clone());
        let suggestion = memory.next(&run.into(), &NextOptions::default());
        let notes =
            suggestion.as_ref().err().map(|error| format!("Memory has no suggestion: {error}.")).into_iter().collect();
        let (suggestion, mut parts) = (suggestion.unwrap_or_default(), outline::parts(&page));
        let pinned: Vec<usize> =
            suggestion.reference.iter().filter_map(|reference| page.by_reference(reference)).collect();
        let count = parts.len();
        let page = match part {
            Some(part) => parts.swap_remove(part.min(count - 1)),
            None => outline::outline(&page, &raw.tree, &task, &pinned),
        };
        Self { notes, url: raw.url, title: raw.title, page, parts: count, suggestion, ..Self::default() }
    }
}

impl Pilot<'_> {
    pub fn be_guided(&mut self, guide: &mut dyn Guide) -> Step<Vec<Ending>> {
        self.venture.insert(Venture::new(&self.request.allowance)).is_guided = true;
        self.go_to_start()?;
        self.open_as_known()?;
        let (mut told, mut part, mut refused) = (0, None, None::<String>);
        while self.steps.len() < MAX_STEPS {
            self.sign_in_if_asked()?;
            let run = self.run_so_far();
            let mask = |text: String| self.secrets.mask_echoes(&run, &text);
            let mut view = View::of(self.ledger.memory, &run, part.take());
            view.notes.extend(self.standing_notes().into_iter().map(|note| self.secrets.mask_page_text(&run, &note)));
            (view.taken, view.refused, told) =
                (self.taken[told..].to_vec(), refused.take().map(mask), self.taken.len());
            let advice = view.suggestion.advice.clone();
            match guide.order(view) {
                Some(Order::Look(asked)) => part = self.look_again().map(|()| asked)?,
                Some(Order::Act(steps)) => refused = self.take_all(steps, advice)?,
                Some(Order::Workflow { id, values }) => refused = self.call_workflow(&id, &values)?,
                Some(Order::Finish { success: true, answer, .. }) => return Ok(self.claim(answer)),
                Some(Order::Finish { reason, .. }) => {
                    return stop(format!("the agent gave up: {}", quote(&shorten(&reason, 300))));
                }
                None => break,
            }
        }
        self.venture.get_or_insert_default().is_interrupted = true;
        stop(if self.steps.len() < MAX_STEPS {
            "the session was left unfinished".to_owned()
        } else {
            format!("the session has used its {MAX_STEPS} steps")
        })
    }

    fn look_again(&mut self) -> Step {
        self.observe()?;
        self.ledger.may_have_written |= self.ledger.attempt.is_unresolved();
        if self.ledger.may_have_written { stop("the page has sent a write by itself") } else { Ok(()) }
    }

    /// Refs are those of the page that the guide saw, so no step follows one that left it.
    fn take_all(
        &mut self,
        steps: Vec<(Action, Option<String>, String)>,
        mut advice: Option<String>,
    ) -> Step<Option<String>> {
        let seen = self.page.clone();
        for (action, reference, value) in steps {
            let is_as_seen = |reference: &String| {
                let described = |page: &Snapshot| {
                    page.by_reference(reference)
                        .map(|node| (page.nodes[node].role.clone(), page.name(node).into_owned()))
                };
                seen.url == self.page.url && described(&seen) == described(&self.page)
            };
            if !reference.iter().all(is_as_seen) {
                return Ok(Some("the page has changed under the steps before it, so choose it again".to_owned()));
            }
            let step = RunStep {
                action,
                reference,
                value: Some(value),
                advice: advice.take(),
                by: Some(Chooser::Model),
                ..RunStep::default()
            };
            if let Some(refusal) = self.venture_step(step)? {
                return Ok(Some(refusal));
            }
        }
        Ok(None)
    }
}
