//! Finding the way on an app that memory has never seen. A scout signs in and then only looks, and drafts the run
//! that a replay takes.

use std::rc::Rc;

use trodden_core::ground::{DraftStep, Finish};
use trodden_core::page::address::Address;
use trodden_core::redact::PASSWORD;
use trodden_core::run::{Chooser, Effect};
use trodden_core::task::{BorrowedClause, BorrowedTask, BoundTask, Clause};
use trodden_core::text::quote;
use trodden_core::{Action, Run, RunStep, Snapshot, policy, redact};

use super::replay::Replay;
use super::{Last, Next, Source};
use crate::halt::{Step, stop, unfamiliar};
use crate::secrets::missing_secret;
use crate::session::Session;
use crate::walk::Ending;

/// How many controls are tried that may show more of a record's fields.
const MAX_UNFOLDS: usize = 6;

/// A task that only other apps know. Every clause is drafted before any is done, and the drafts are then replayed.
pub struct Borrowing<'b> {
    task: &'b BorrowedTask,
    /// The run that was drafted for each clause, and whether its replay has proven it.
    drafts: Vec<(Run, bool)>,
    replay: Replay,
}

impl<'b> Borrowing<'b> {
    pub fn new(task: &'b BorrowedTask) -> Self {
        Self { task, drafts: Vec::new(), replay: Replay(Rc::new([])) }
    }

    pub fn proven_runs(self) -> Vec<Run> {
        self.drafts.into_iter().filter(|(_, is_proven)| *is_proven).map(|(run, _)| run).collect()
    }
}

impl Source for Borrowing<'_> {
    fn next(&mut self, session: &mut Session, last: Last) -> Step<Next> {
        if let Last::Ended(clause, ending) = last {
            // A draft gets the page that its replay came to. A goal that was met already proves no route.
            let write = session.steps.iter().rposition(|step| step.effect.is_some_and(Effect::may_write));
            let later = write.and_then(|write| session.steps[write + 1..].iter().find_map(|step| step.page.as_ref()));
            let (run, is_proven) = &mut self.drafts[clause];
            *is_proven = matches!(ending, Ending::Written(_) | Ending::Answer(_));
            run.final_page.get_or_insert_with(|| later.unwrap_or(&session.seen).clone());
        } else {
            let drafts = session.scout(self.task)?;
            self.replay = Replay(session.adopt_drafts(drafts.clone())?);
            session.take_turns(&self.replay.0.iter().flat_map(Clause::subjects).collect::<Vec<_>>())?;
            self.drafts = drafts.into_iter().map(|run| (run, false)).collect();
        }
        self.replay.next(session, last)
    }
}

impl Session<'_> {
    fn scout(&mut self, task: &BorrowedTask) -> Step<Vec<Run>> {
        let mut drafts = Vec::new();
        self.note(&format!("Following the workflows of {} by meaning, first without writing", quote(&task.app)));
        self.go_to_start()?;
        policy::barrier(&self.page, &[]).map_or(Ok(()), stop)?;
        let entry = self.enter(task.user.as_ref(), &task.app)?;
        // To someone who has signed in, the first address may show only a button to go on.
        self.observe_change()?;
        let home = self.page.url.clone();
        for borrowed in &task.clauses {
            if self.page.url != home {
                self.explore(Action::Goto, None, &home, "")?;
            }
            let mut trail = entry.clone();
            if !self.find_way(borrowed, &mut trail)? {
                return unfamiliar(match &borrowed.record {
                    Some(record) => {
                        format!("no list that was found has a record with the whole name {}", quote(record))
                    }
                    None => "no form for a new record was found".to_owned(),
                });
            }
            let mut run = self.draft(&task.app, &borrowed.task);
            match self.unfold(borrowed, &mut trail)? {
                Finish::Write(steps) => trail.extend(steps.into_iter().map(|draft_step| self.drafted(draft_step))),
                Finish::Answer(answer) => (run.answer, run.final_page) = (Some(answer), Some(self.seen.clone())),
            }
            drafts.push(Run { steps: trail, ..run });
        }
        Ok(drafts)
    }

    fn draft(&self, source: &str, task: &str) -> Run {
        let (app, borrowed_from) = (Some(self.app.clone()), Some(source.to_owned()));
        Run { app, task: task.to_owned(), borrowed_from, ..Run::default() }
    }

    pub(super) fn drafted(&self, DraftStep { action, node, value, writes }: DraftStep) -> RunStep {
        RunStep {
            page: Some(self.seen.clone()),
            reference: Some(self.page.nodes[node].reference.clone()),
            effect: Some(if writes { Effect::Write } else { Effect::Read }),
            by: Some(Chooser::Memory),
            action,
            value,
            ..RunStep::default()
        }
    }

    fn adopt_drafts(&mut self, drafts: Vec<Run>) -> Step<Rc<[Clause]>> {
        let drafts = drafts.into_iter().map(|draft| redact(draft, self.secrets).map_err(|limit| limit.to_string()));
        let bound = drafts
            .collect::<Result<Vec<_>, _>>()
            .and_then(|drafts| BoundTask::of_drafts(&drafts).map_err(|objection| objection.to_string()));
        bound.map(|bound| self.adopt(bound)).or_else(unfamiliar)
    }

    /// Clicks with writes blocked, and adds the click to a trail.
    pub(super) fn follow_lead(&mut self, node: usize, trail: &mut Vec<RunStep>) -> Step<bool> {
        let step = self.drafted(DraftStep { action: Action::Click, node, value: None, writes: false });
        let has_clicked = self.explore(Action::Click, Some(node), "", ", to find the way")?;
        trail.extend(has_clicked.then_some(step));
        Ok(has_clicked)
    }

    /// Signs in if the app offers it, and gives the steps that did. `usual` is the user of the app `source`, if the
    /// request names none.
    pub(super) fn enter(&mut self, usual: Option<&String>, source: &str) -> Step<Vec<RunStep>> {
        let given = self.request.values.iter().rfind(|(name, _)| name == "username").map(|(_, user)| user);
        let (user, has_password, mut trail) = (given.or(usual), self.secrets.get(PASSWORD).is_some(), Vec::new());
        let is_expected = given.is_some() && self.steps.len() <= 1;
        let steps =
            |page: &Snapshot| trodden_core::ground::sign_in_steps(page, user.map_or("", String::as_str), is_expected);
        if let Some(link) =
            trodden_core::ground::sign_in::entrance(&self.page).filter(|_| has_password && steps(&self.page).is_none())
        {
            self.follow_lead(link, &mut trail)?;
        }
        match steps(&self.page) {
            None => return Ok(Vec::new()),
            Some(_) if !has_password => return stop(missing_secret(PASSWORD)),
            Some(_) if user.is_none() => return stop("the app asks to sign in; say who with --set username=NAME"),
            Some(steps) => trail.extend(steps.into_iter().map(|draft_step| self.drafted(draft_step))),
        }
        self.adopt_drafts(vec![Run { steps: trail.clone(), ..self.draft(source, "Sign in") }])?;
        self.sign_in().map(|()| trail)
    }

    /// Opens what may hide the rest of the task, one thing at a time, until the page has all of it.
    fn unfold(&mut self, borrowed: &BorrowedClause, trail: &mut Vec<RunStep>) -> Step<Finish> {
        let mut found = borrowed.finish(&self.page);
        if found.is_err() && self.observe_change()? {
            found = borrowed.finish(&self.page);
        }
        let (url, steps, first) = (self.page.url.clone(), trail.len(), found.as_ref().err().cloned());
        let leads: Vec<String> = borrowed.field_leads(&self.page).into_iter().map(|node| self.element(node)).collect();
        for lead in leads.iter().take(if found.is_ok() { 0 } else { MAX_UNFOLDS }) {
            if !self.page.address().same_document(&Address::parse(&url)) {
                self.explore(Action::Goto, None, &url, ", to try another way")?;
            }
            let node = borrowed.field_leads(&self.page).into_iter().find(|&node| self.element(node) == *lead);
            if let Some(node) = node
                && self.follow_lead(node, trail)?
            {
                // A menu may hold the link to the field's form.
                let is_menu = self.page.address().same_document(&Address::parse(&url));
                let link =
                    borrowed.panel_links(&self.page).find(|&link| is_menu && !leads.contains(&self.element(link)));
                if let Some(link) = link.filter(|_| borrowed.finish(&self.page).is_err()) {
                    self.follow_lead(link, trail)?;
                }
                match borrowed.finish(&self.page) {
                    Ok(finish) => return Ok(finish),
                    Err(lack) => {
                        trail.truncate(steps);
                        // A lack that shows only now says more than that its field was hidden.
                        found = if found.as_ref().err() == first.as_ref() { Err(lack) } else { found };
                    }
                }
            }
        }
        found.or_else(unfamiliar)
    }
}
