//! Finding the way on an app that memory has never seen. A scout signs in and then only looks, and drafts the run
//! that a replay takes.

use std::rc::Rc;

use trodden_core::acting::{self, Finish, Itinerary, Loan, Sketch, Stroke};
use trodden_core::page::address::Address;
use trodden_core::redact;
use trodden_core::redact::PASSWORD;
use trodden_core::run::{Chooser, Effect};
use trodden_core::text::quote;
use trodden_core::{Action, Run, RunStep, Snapshot};

use crate::halt::{Cause, Halt, Step, stop};
use crate::pilot::Pilot;
use crate::step::missing_secret;
use crate::walk::Ending;

/// How many links deep the list of records may be, how many links of a page are tried, and how many in all.
const MAX_DEPTH: usize = 3;
const MAX_LEADS: usize = 3;
const MAX_VISITS: usize = 12;
/// How many controls are tried that may show more of a record's fields.
const MAX_UNFOLDS: usize = 6;

pub struct Draft {
    pub run: Run,
    /// Whether its replay has proven it.
    pub is_proven: bool,
}

fn unfamiliar<T>(reason: String) -> Step<T> {
    Err(Halt::Stop { reason, cause: Cause::Unfamiliar })
}

impl Pilot<'_> {
    /// Drafts every clause before any is done, and makes the drafts the itinerary.
    pub fn scout(&mut self, loan: &Loan) -> Step {
        self.note(&format!("Following the workflows of {} by meaning, first without writing", quote(&loan.app)));
        self.go_to_start()?;
        acting::barrier(&self.page, &[]).map_or(Ok(()), stop)?;
        let entry = self.enter(loan)?;
        for sketch in &loan.sketches {
            if self.steps.len() > 1 {
                self.go_to_start()?;
            }
            let mut trail = entry.clone();
            if !self.seek(sketch, &mut trail, MAX_DEPTH, &mut vec![self.page.url.clone()])? {
                return unfamiliar(match &sketch.record {
                    Some(record) => format!("no list that was found has a link with the whole name {}", quote(record)),
                    None => "no form for a new record was found".to_owned(),
                });
            }
            let mut run = self.draft(loan, &sketch.task);
            match self.unfold(sketch, &mut trail)? {
                Finish::Write(strokes) => trail.extend(strokes.into_iter().map(|stroke| self.drafted(stroke))),
                Finish::Answer(answer) => (run.answer, run.final_page) = (Some(answer), Some(self.seen.clone())),
            }
            self.drafts.push(Draft { run: Run { steps: trail, ..run }, is_proven: false });
        }
        self.adopt(self.drafts.iter().map(|draft| draft.run.clone()).collect())
    }

    fn draft(&self, loan: &Loan, task: &str) -> Run {
        let (app, borrowed_from) = (Some(self.ledger.attempt.app.clone()), Some(loan.app.clone()));
        Run { app, task: task.to_owned(), borrowed_from, ..Run::default() }
    }

    fn drafted(&self, Stroke { action, node, value, writes }: Stroke) -> RunStep {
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

    fn adopt(&mut self, drafts: Vec<Run>) -> Step {
        let drafts = drafts.into_iter().map(|draft| redact(draft, self.secrets).map_err(|limit| limit.to_string()));
        let itinerary = drafts
            .collect::<Result<Vec<_>, _>>()
            .and_then(|drafts| Itinerary::of_drafts(&drafts).map_err(|objection| objection.to_string()));
        itinerary.map(|itinerary| self.itinerary = Rc::new(itinerary)).or_else(unfamiliar)
    }

    /// Clicks with writes blocked, and adds the click to a trail.
    fn follow_lead(&mut self, node: usize, trail: &mut Vec<RunStep>) -> Step<bool> {
        let step = self.drafted(Stroke { action: Action::Click, node, value: None, writes: false });
        let has_clicked = self.explore(Action::Click, Some(node), "", ", to find the way")?;
        trail.extend(has_clicked.then_some(step));
        Ok(has_clicked)
    }

    /// Signs in if the app offers it, and gives the steps that did.
    fn enter(&mut self, loan: &Loan) -> Step<Vec<RunStep>> {
        let given = self.request.values.iter().rfind(|(name, _)| name == "username").map(|(_, user)| user);
        let (user, has_password, mut trail) =
            (given.or(loan.user.as_ref()), self.secrets.get(PASSWORD).is_some(), Vec::new());
        let strokes = |page: &Snapshot| acting::sign_in_strokes(page, user.map_or("", String::as_str));
        if let Some(link) = acting::entrance(&self.page).filter(|_| has_password && strokes(&self.page).is_none()) {
            self.follow_lead(link, &mut trail)?;
        }
        match strokes(&self.page) {
            None => return Ok(Vec::new()),
            Some(_) if !has_password => return stop(missing_secret(PASSWORD)),
            Some(_) if user.is_none() => return stop("the app asks to sign in; say who with --set username=NAME"),
            Some(strokes) => trail.extend(strokes.into_iter().map(|stroke| self.drafted(stroke))),
        }
        self.adopt(vec![Run { steps: trail.clone(), ..self.draft(loan, "Sign in") }])?;
        self.sign_in().map(|()| trail)
    }

    /// Follows links until it is on the record's page, or on the form for a new one.
    fn seek(
        &mut self,
        sketch: &Sketch,
        trail: &mut Vec<RunStep>,
        depth: usize,
        visited: &mut Vec<String>,
    ) -> Step<bool> {
        let url = self.page.url.clone();
        let leads: Vec<String> =
            sketch.list_leads(&self.page).into_iter().filter_map(|node| self.page.link(node)).collect();
        let form = sketch.form_lead(&self.page);
        match (&sketch.record, form) {
            (Some(record), _) if sketch.is_list(&self.page) => {
                let is_there = |page: &Snapshot| !sketch.record_links(page).is_empty();
                if is_there(&self.page) || self.search_records(record, &is_there)? {
                    return match sketch.record_links(&self.page)[..] {
                        [link] => self.follow_lead(link, trail),
                        ref links => stop(format!("{} records have the name {}", links.len(), quote(record))),
                    };
                }
            }
            (None, Some(lead)) => return self.follow_lead(lead, trail),
            _ => {}
        }
        for link in leads.into_iter().filter(|_| depth > 0).take(MAX_LEADS) {
            if visited.len() > MAX_VISITS || visited.contains(&link) {
                continue;
            } else if self.page.url != url {
                self.explore(Action::Goto, None, &url, ", to try another way")?;
            }
            let node =
                sketch.list_leads(&self.page).into_iter().find(|&node| self.page.link(node).as_ref() == Some(&link));
            visited.push(link);
            if let Some(node) = node
                && self.follow_lead(node, trail)?
            {
                if self.seek(sketch, trail, depth - 1, visited)? {
                    return Ok(true);
                }
                trail.pop();
            }
        }
        Ok(false)
    }

    /// Opens what may hide the rest of the task, one thing at a time, until the page has all of it.
    fn unfold(&mut self, sketch: &Sketch, trail: &mut Vec<RunStep>) -> Step<Finish> {
        let mut found = sketch.finish(&self.page);
        if found.is_err() && self.observe_change()? {
            found = sketch.finish(&self.page);
        }
        let (url, first) = (self.page.url.clone(), found.as_ref().err().cloned());
        let leads: Vec<String> = sketch.field_leads(&self.page).into_iter().map(|node| self.element(node)).collect();
        for lead in leads.iter().take(if found.is_ok() { 0 } else { MAX_UNFOLDS }) {
            if !self.page.address().same_document(&Address::parse(&url)) {
                self.explore(Action::Goto, None, &url, ", to try another way")?;
            }
            let node = sketch.field_leads(&self.page).into_iter().find(|&node| self.element(node) == *lead);
            if let Some(node) = node
                && self.follow_lead(node, trail)?
            {
                match sketch.finish(&self.page) {
                    Ok(finish) => return Ok(finish),
                    Err(lack) => {
                        trail.pop();
                        // A lack that shows only now says more than that its field was hidden.
                        found = if found.as_ref().err() == first.as_ref() { Err(lack) } else { found };
                    }
                }
            }
        }
        found.or_else(unfamiliar)
    }

    /// Gives a clause's draft the page that its replay came to. A goal that was met already proves no route.
    pub fn complete_draft(&mut self, clause: usize, ending: &Ending) {
        let after_write = self.steps.iter().rposition(|step| step.effect.is_some_and(Effect::may_write));
        let later = after_write.and_then(|write| self.steps[write + 1..].iter().find_map(|step| step.page.as_ref()));
        if let Some(draft) = self.drafts.get_mut(clause) {
            draft.is_proven = matches!(ending, Ending::Written(_) | Ending::Answer(_));
            draft.run.final_page.get_or_insert_with(|| later.unwrap_or(&self.seen).clone());
        }
    }
}
