//! A browser whose steps an agent outside chooses, one order at a time.

use schemars::JsonSchema;
use serde::Serialize;
use trodden::{Memory, NextOptions, Suggestion};
use trodden_advice::suggest::outline;
use trodden_page::run::Chooser;
use trodden_page::text::{quote, shorten};
use trodden_page::{Action, Run, RunStep, Snapshot};
use trodden_tool::StopKind;

use super::source::{Last, Next, Source};
use crate::report::{Report, Taken};
use crate::untaught::free::state::{Claim, FreeSteps};
use crate::untaught::free::step::is_as_seen;
use crate::untaught::halt::{OrHalt, stop};
use crate::untaught::session::Session;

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

/// The orders of a guide, as a source of steps.
pub struct Caller<'g> {
    guide: &'g mut dyn Guide,
    /// The steps of the last order that are still to come, last first, and the page that the guide chose them on.
    waiting: Vec<RunStep>,
    seen: Snapshot,
    /// How many of the session's steps the guide has been told of.
    told: usize,
}

impl<'g> Caller<'g> {
    pub fn new(guide: &'g mut dyn Guide) -> Self {
        Self { guide, waiting: Vec::new(), seen: Snapshot::default(), told: 0 }
    }

    fn view(&mut self, session: &Session, part: Option<usize>, refused: Option<String>) -> View {
        let run = session.run_so_far();
        let mut view = View::of(session.tab.memory, &run, part);
        view.notes.extend(
            session.standing_notes().into_iter().map(|note| session.tab.memory.secrets().mask_page_text(&run, &note)),
        );
        view.refused = refused.map(|text| session.tab.memory.secrets().mask_echoes(&run, &text));
        (view.taken, self.told) = (session.tab.taken[self.told..].to_vec(), session.tab.taken.len());
        view
    }
}

impl Source for Caller<'_> {
    fn next(&mut self, session: &mut Session, last: Last) -> OrHalt<Next> {
        let (mut part, mut refused) = (None, None);
        match last {
            Last::Nothing => {
                session.free.insert(FreeSteps::default()).is_guided = true;
                session.tab.go_to_start().and_then(|()| session.open_as_known())?;
            }
            Last::Tried(refusal) => refused = refusal,
            Last::Ended(..) => {}
        }
        while session.tab.steps.len() < MAX_STEPS {
            match self.waiting.pop().filter(|_| refused.is_none()) {
                Some(step) if step.reference.iter().all(|own| is_as_seen(own, &self.seen, &session.tab.page)) => {
                    return Ok(Next::Step { step: Box::new(step), saves: None });
                }
                Some(_) => {
                    refused = Some("the page has changed under the steps before it, so choose it again".to_owned())
                }
                None => {}
            }
            self.waiting.clear();
            session.tab.sign_in_if_asked()?;
            let view = self.view(session, part.take(), refused.take());
            let mut advice = view.suggestion.advice.clone();
            match self.guide.order(view) {
                Some(Order::Look(asked)) => part = look_again(session).map(|()| asked)?,
                Some(Order::Act(steps)) => {
                    let step = |(action, reference, value)| RunStep {
                        action,
                        reference,
                        value: Some(value),
                        advice: advice.take(),
                        by: Some(Chooser::Model),
                        ..RunStep::default()
                    };
                    (self.waiting, self.seen) = (steps.into_iter().map(step).collect(), session.tab.page.clone());
                    self.waiting.reverse();
                }
                Some(Order::Workflow { id, values }) => return Ok(Next::Workflow { id, values }),
                Some(Order::Finish { success: true, answer, .. }) => return Ok(Next::Claim(Claim::Done(answer))),
                Some(Order::Finish { reason, .. }) => {
                    return stop(StopKind::GaveUp, format!("the agent gave up: {}", quote(&shorten(&reason, 300))));
                }
                None => break,
            }
        }
        session.free.get_or_insert_default().is_interrupted = true;
        stop(
            StopKind::GaveUp,
            if session.tab.steps.len() < MAX_STEPS {
                "the session was left unfinished".to_owned()
            } else {
                format!("the session has used its {MAX_STEPS} steps")
            },
        )
    }
}

fn look_again(session: &mut Session) -> OrHalt {
    session.tab.observe()?;
    let mut ledger = session.tab.ledger();
    let is_unresolved = ledger.attempt.is_unresolved();
    ledger.note_sent(is_unresolved);
    if ledger.may_have_written() { stop(StopKind::Unproven, "the page has sent a write by itself") } else { Ok(()) }
}
