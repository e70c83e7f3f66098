//! A task that memory doesn't know: memory acts while it is sure, and a model chooses the rest.

use std::collections::{HashSet, VecDeque};

use trodden::{Briefing, Choice, Move};
use trodden_advice::memory::holds_value;
use trodden_advice::policy::conduct;
use trodden_advice::suggest::Decision;
use trodden_advice::task::makes_record;
use trodden_page::role::{self, Family};
use trodden_page::run::Chooser;
use trodden_page::text::{plain, quote, quoted_values, shorten};
use trodden_page::{Action, RunStep, Snapshot};
use trodden_tool::StopKind;

use super::source::{Last, Next, Source};
use crate::request::Transfer;
use crate::untaught::free::claim::Backing;
use crate::untaught::free::state::{Claim, FreeSteps};
use crate::untaught::free::step::is_as_seen;
use crate::untaught::halt::{OrHalt, stop};
use crate::untaught::session::Session;

/// A model that has this many replies in a row refused is getting nowhere.
const MAX_REFUSALS: usize = 4;
/// How many of the latest refusals stay in its view.
const TOLD_REFUSALS: usize = 8;
const MAX_EMPTY_LOOKS: usize = 6;

#[derive(Default)]
pub struct Model {
    /// Why a replay stopped, if the model takes over from one.
    handover: Option<String>,
    /// Its own notes, and what it has had refused.
    notes: String,
    refused: Vec<String>,
    /// What it must hear before memory takes another step.
    news: Option<String>,
    reply: Reply,
    replies: usize,
    refusals_in_a_row: usize,
    /// Whether it has been told that the pages don't bear out its word that the task is done.
    was_contradicted: bool,
    /// The last step in words, if it was the model's.
    last: Option<String>,
    /// The steps that memory has taken, each with the state of its page.
    tried: HashSet<(Option<u64>, String)>,
}

/// What is left of the model's last reply.
#[derive(Default)]
struct Reply {
    moves: VecDeque<Move>,
    /// The page that the model saw, and whether a move has been made since.
    seen: Snapshot,
    is_begun: bool,
    explanation: Option<String>,
    advice: Option<String>,
}

/// The elements that a model has named, as in `link "Orders"`, before it could see the page. Links to one place are one.
fn named(page: &Snapshot, words: &str) -> Vec<usize> {
    let Some((role, name)) = words.split_once('"') else { return Vec::new() };
    let role = role.trim();
    let is_it = |&node: &usize| {
        let own = &page.nodes[node];
        !own.reference.is_empty()
            && (own.role == role || role.is_empty())
            && [
                page.name(node),
                if own.name.is_empty() && role::is_field(role) { page.caption(node).into() } else { "".into() },
            ]
            .iter()
            .any(|own| !own.is_empty() && plain(own) == plain(name))
    };
    let mut found: Vec<usize> = (0..page.nodes.len()).filter(is_it).collect();
    found.dedup_by(|other, first| {
        page.subtree(*first).contains(other) || page.link(*first).is_some() && page.link(*other) == page.link(*first)
    });
    found
}

impl Model {
    pub fn after(handover: Option<String>) -> Self {
        Self { news: handover.as_ref().map(|_| String::new()), handover, ..Self::default() }
    }

    fn begin(&self, session: &mut Session) -> OrHalt {
        session.free = Some(FreeSteps::default());
        if session.tab.steps.is_empty() {
            session.tab.go_to_start()?;
        }
        await_drawing(session)?;
        match &self.handover {
            Some(reason) => session.disown_writes(session.tab.settled_steps, reason),
            None if session.tab.request.allowance.uses_memory || session.is_rehearsal() => {
                session.open_as_known().and_then(|()| session.tab.sign_in_unaided(true))
            }
            None => Ok(()),
        }
    }

    /// Memory never takes a step twice in one state, and stays out once something has been written. It
    /// touches no field but a search, since whatever is written next would take that value along.
    fn sure_step(&mut self, session: &Session, decision: Option<&Decision>) -> Option<Next> {
        let (page, is_free) = (
            &session.tab.page,
            session.tab.browser.dialog().is_none() && session.tab.ledger().attempt.writes.is_empty(),
        );
        let sure = decision?.suggestion().filter(|step| step.doubt.is_none() && step.is_identified && is_free)?;
        let only_leads = match (&sure.action, sure.node) {
            // Up to a record, most tasks take one way. From there on, each kind has its own.
            (Action::Click, Some(node)) => {
                role::family(&page.nodes[node].role) == Family::Command && !has_opened_record(session)
            }
            (Action::Fill, Some(node)) => {
                conduct::is_search(page, node)
                    && !makes_record(&session.task)
                    && sure.value.iter().any(|value| holds_value(&session.task, &[value]))
            }
            (Action::Press, _) => session.tab.steps.last().is_some_and(conduct::searches),
            _ => false,
        };
        let only_leads = only_leads && !sure.leads_to_write && !sure.is_for_new_record;
        if !only_leads || !self.tried.insert((page.fingerprint(), sure.in_words(page))) {
            return None;
        }
        let reference = sure.node.map(|node| page.nodes[node].reference.clone());
        let (action, value, workflow) = (sure.action.clone(), sure.value.clone(), Some(sure.workflow.clone()));
        Some(Next::Step {
            step: Box::new(RunStep { action, reference, value, workflow, ..RunStep::default() }),
            saves: Some(false),
        })
    }

    fn refuse(&mut self, session: &mut Session, what: &str, refusal: &str) -> OrHalt {
        self.reply.moves.clear();
        self.refusals_in_a_row += 1;
        if self.refusals_in_a_row == MAX_REFUSALS {
            return stop(StopKind::GaveUp, format!("the model's steps keep being refused: {refusal}"));
        }
        session.tab.note(&format!("Refused the model's step: {refusal}"));
        self.refused.push(format!(
            "Refused after step {}, with the rest of its reply: {what}, since {refusal}.",
            session.tab.taken.len()
        ));
        self.news = Some(String::new());
        Ok(())
    }

    /// The next move of the last reply. Nothing if the model must see the page again first.
    fn next_move(&mut self, session: &mut Session, part: &mut Option<usize>) -> OrHalt<Option<Next>> {
        let Some(chosen) = self.reply.moves.pop_front() else { return Ok(None) };
        let is_blind = std::mem::replace(&mut self.reply.is_begun, true);
        let claim = match chosen {
            Move::Step { action, reference, value, saves } => {
                return self.step(session, (action, reference, value), saves);
            }
            Move::Call { tool, arguments } => {
                self.last = Some(format!("call {tool} with {}", serde_json::Value::from(arguments.clone())));
                return Ok(Some(Next::Call { tool, arguments }));
            }
            Move::Workflow { id, values } => {
                self.last = Some(format!("the workflow {id}"));
                return Ok(Some(Next::Workflow { id, values }));
            }
            Move::More(asked) => {
                (*part, self.refusals_in_a_row) = (Some(asked), 0);
                return Ok(None);
            }
            Move::Stop(reason) => {
                let earlier = self.handover.as_ref().map(|reason| format!("{reason}, and ")).unwrap_or_default();
                return stop(
                    StopKind::GaveUp,
                    format!("{earlier}the model gave up: {}", quote(&shorten(&reason, 300))),
                );
            }
            Move::Nothing(reason) => Claim::NothingToDo(reason),
            Move::Done(answer) => {
                let free = session.free.as_ref().filter(|_| session.tab.ledger().attempt.writes.is_empty());
                Claim::Done(answer.or_else(|| free?.answer.clone()))
            }
        };
        let has_dialog = session.tab.browser.dialog().is_some();
        match session.backing(&claim) {
            Backing::Undone(reason) if is_blind => self.news = Some(format!("The task is not done yet: {reason}.")),
            Backing::Undone(reason) if !std::mem::replace(&mut self.was_contradicted, true) => {
                self.refuse(session, "done", &reason)?
            }
            // It has not seen the page that it speaks of, which may only be the next of several.
            Backing::Unproven | Backing::Denied | Backing::Unread | Backing::NothingToDo if is_blind => {
                self.news = Some(String::new())
            }
            _ if is_blind && has_dialog => {}
            _ => return Ok(Some(Next::Claim(claim))),
        }
        Ok(None)
    }

    fn step(
        &mut self,
        session: &mut Session,
        (action, mut reference, value): (Action, Option<String>, String),
        saves: Option<bool>,
    ) -> OrHalt<Option<Next>> {
        if let Some(own) = &mut reference {
            let is_named = own.contains('"');
            if is_named && named(&session.tab.page, own).is_empty() && session.tab.browser.dialog().is_none() {
                session.tab.observe_change()?;
            }
            match named(&session.tab.page, own)[..] {
                [found] => own.clone_from(&session.tab.page.nodes[found].reference),
                ref found if is_named || !is_as_seen(own, &self.reply.seen, &session.tab.page) => {
                    let cause = if is_named {
                        format!("the page shows {} such elements", found.len())
                    } else {
                        "the page had changed".to_owned()
                    };
                    self.news = Some(format!("Your steps from {action} {own} on were not taken, since {cause}."));
                    return Ok(None);
                }
                _ => {}
            }
        }
        let element = reference
            .as_deref()
            .and_then(|own| session.tab.page.by_reference(own))
            .map(|node| format!(" {}", session.tab.element(node)));
        self.last = Some(format!("{action}{}", element.unwrap_or_default()));
        let (thought, advice) = (self.reply.explanation.take(), self.reply.advice.take());
        let step = RunStep {
            action,
            reference,
            value: Some(value),
            thought,
            advice,
            by: Some(Chooser::Model),
            ..RunStep::default()
        };
        Ok(Some(Next::Step { step: Box::new(step), saves }))
    }

    fn ask(&mut self, session: &mut Session, decision: Option<&Decision>, part: Option<usize>) -> OrHalt {
        let allowance = session.tab.request.allowance;
        if self.replies == allowance.steps {
            return stop(StopKind::GaveUp, format!("the model has used its {} steps", self.replies));
        }
        self.replies += 1;
        let mut notes: Vec<String> =
            self.handover.iter().map(|reason| format!("Memory stopped on its way: {reason}.")).collect();
        notes.extend(self.refused[self.refused.len().saturating_sub(TOLD_REFUSALS)..].iter().cloned());
        notes.extend(session.standing_notes());
        if !self.notes.is_empty() {
            notes.push(format!("You have noted: {}", self.notes));
        }
        notes.extend(self.news.take().filter(|news| !news.is_empty()));
        let (run, steps) = (session.run_so_far(), session.tab.taken.iter().map(|taken| taken.step.as_str()).collect());
        let briefing = Briefing {
            run: &run,
            page: &session.tab.page,
            steps,
            notes: &notes,
            part,
            decision,
            coaches_always: allowance.coaches_always,
        };
        let free = session.free.get_or_insert_default();
        let earlier = self.handover.as_ref().map(|reason| format!("{reason}, and ")).unwrap_or_default();
        let choice = session.tab.memory.choose(&briefing, &mut session.meter);
        let Choice { explanation, notes, moves, advice } =
            choice.or_else(|error| stop(StopKind::GaveUp, earlier + &free.interrupt(&error)))?;
        if let Some(notes) = notes {
            self.notes = notes;
        }
        let explanation = Some(explanation).filter(|words| !words.is_empty());
        self.reply =
            Reply { moves: moves.into(), seen: session.tab.page.clone(), is_begun: false, explanation, advice };
        Ok(())
    }
}

/// A page of scripts may stand empty for a while, or only say that it is loading, and a call about it would be wasted.
fn await_drawing(Session { tab, .. }: &mut Session) -> OrHalt {
    for _ in 0..MAX_EMPTY_LOOKS {
        if tab.browser.dialog().is_some() || tab.page.nodes.iter().any(|node| role::is_control(&node.role)) {
            break;
        }
        let is_empty = tab.page.nodes.iter().all(|node| node.name.is_empty() || node.role == "document");
        if !tab.observe_change()? && !is_empty && !tab.browser.has_open_requests() {
            break;
        }
    }
    Ok(())
}

fn has_opened_record(session: &Session) -> bool {
    let names = quoted_values(&session.task);
    session.tab.steps.iter().filter(|step| step.action == Action::Click).any(|step| {
        let (page, node) = step.snapshot();
        node.is_some_and(|node| {
            page.texts(page.card(node).unwrap_or(page.subtree(node))).any(|(_, text)| holds_value(text, &names))
        })
    })
}

/// Whether other apps' workflows may suggest steps.
fn borrows(session: &Session) -> bool {
    match session.tab.request.transfer {
        Transfer::Never => false,
        Transfer::NewApps => {
            session.tab.memory.list(Some(&session.app)).is_ok_and(|own| own.is_empty())
                || session.tab.memory.app_index(&session.app).is_err()
        }
        Transfer::Always => true,
    }
}

impl Source for Model {
    fn next(&mut self, session: &mut Session, last: Last) -> OrHalt<Next> {
        match (last, self.last.take()) {
            (Last::Nothing, _) => self.begin(session)?,
            (Last::Tried(Some(refusal)), Some(what)) => self.refuse(session, &what, &refusal)?,
            (_, Some(_)) if self.reply.moves.is_empty() => self.refusals_in_a_row = 0,
            _ => {}
        }
        let uses_memory = session.tab.request.allowance.uses_memory;
        loop {
            let mut part = None;
            await_drawing(session)?;
            session.tab.sign_in_if_asked()?;
            if let Some(next) = self.next_move(session, &mut part)? {
                return Ok(next);
            }
            self.reply.moves.clear();
            if (uses_memory || session.is_rehearsal()) && self.replies == 0 {
                session.tab.sign_in_unaided(false)?;
            }
            let decision = uses_memory
                .then(|| session.tab.memory.decision(&session.run_so_far(), &session.tab.page, borrows(session)))
                .transpose()?;
            if let Some(next) =
                (self.news.is_none() && part.is_none()).then(|| self.sure_step(session, decision.as_ref())).flatten()
            {
                return Ok(next);
            }
            self.ask(session, decision.as_ref(), part)?;
        }
    }
}
