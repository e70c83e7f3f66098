//! An app's way to sign in, and whether a page asks for it.

use std::ops::Range;
use std::sync::Arc;

use super::itinerary::check_status;
use super::{Clause, Move, meaning};
use crate::lexicon::{names_a_sign_in, says};
use crate::memory::{Step, Workflow};
use crate::page::Snapshot;
use crate::redact::{PASSWORD, names_a_user, secret_field_name};
use crate::run::Action;
use crate::task::{Index, Match};

/// How many nodes may stand between two controls of a sign-in form.
const FORM_REACH: usize = 16;

/// The controls of a form that signs in, whatever they are called.
pub struct Form {
    pub user: Option<usize>,
    pub password: usize,
    pub button: usize,
}

impl Form {
    /// A form with one password counts only if its button or its page says that it signs in.
    pub fn on(page: &Snapshot) -> Option<Self> {
        let boxes: Vec<usize> = meaning::controls(page).filter(|&node| page.nodes[node].role == "textbox").collect();
        let mut secrets = boxes.iter().copied().filter(|&node| secret_field_name(page, node).is_some());
        let password = secrets
            .next()
            .filter(|&node| secret_field_name(page, node) == Some(PASSWORD) && secrets.next().is_none())?;
        let is_sign_in_page = page.title.split(['|', '–', '·', '-']).any(names_a_sign_in)
            || page.address().segments().any(names_a_sign_in);
        let sends = |&node: &usize| {
            let signs_in = |label: &String| {
                names_a_sign_in(label) && !says(label, "with|via")
                    || is_sign_in_page && says(label, "continue|submit|enter|next")
            };
            (password..password + FORM_REACH).contains(&node)
                && page.nodes[node].role == "button"
                && meaning::labels(page, node).iter().any(signs_in)
        };
        let user = boxes.iter().copied().rfind(|&node| node < password && password - node <= FORM_REACH);
        Some(Self { user, password, button: meaning::controls(page).find(sends)? })
    }
}

/// The link or button that leads to the form, on a page that has just one.
pub fn entrance(page: &Snapshot) -> Option<usize> {
    let only_signs_in = |label: &String| {
        names_a_sign_in(label)
            && label.split_whitespace().count() <= 2
            && !says(label, "page|error|fails|failed|history")
    };
    let mut found = meaning::controls(page).filter(|&node| {
        matches!(page.nodes[node].role.as_str(), "link" | "button")
            && page.inside(node, &["row"]).is_none()
            && meaning::labels(page, node).iter().any(only_signs_in)
    });
    found.next().filter(|&first| found.all(|other| page.link(other) == page.link(first)))
}

fn is_named_sign_in(step: &Step) -> bool {
    step.action == Action::Click && step.target.as_ref().is_some_and(|target| names_a_sign_in(target.label()))
}

/// The calls of a route that sign in: the form, and before it the link to it or a page that asks for the user alone.
pub fn calls(found: &Match) -> Range<usize> {
    let workflows: Vec<Option<&Workflow>> =
        found.phrasing().calls.iter().map(|call| found.index.memory.workflows.get(&call.workflow)).collect();
    let signs_in = |workflow: &&Option<&Workflow>| workflow.is_some_and(|workflow| workflow.signs_in);
    let Some(form) = workflows.iter().position(|workflow| signs_in(&workflow)) else { return 0..0 };
    let leads_in = |workflow: &&Option<&Workflow>| match workflow.map_or(&[][..], |workflow| &workflow.steps) {
        [field, _] if field.action == Action::Fill => {
            field.target.as_ref().is_some_and(|target| names_a_user(target.label()))
        }
        steps => steps.last().is_some_and(is_named_sign_in),
    };
    form - workflows[..form].iter().rev().take_while(leads_in).count()
        ..form + workflows[form..].iter().take_while(signs_in).count()
}

pub fn of(found: &Match) -> Option<Clause> {
    calls(found).try_for_each(|call| check_status(found, call)).ok().and_then(|()| of_any_status(found))
}

pub fn of_any_status(found: &Match) -> Option<Clause> {
    let mut clause = Clause::of_calls(found, calls(found)).ok().filter(|clause| !clause.moves.is_empty())?;
    clause.moves.iter_mut().for_each(|step| step.writes = false);
    Some(clause)
}

/// The sign-in of the app's newest run that has one.
pub fn any(index: &Arc<Index>) -> Option<Clause> {
    let mut successes: Vec<Match> = index.successes().collect();
    successes.sort_by_key(|found| std::cmp::Reverse(found.phrasing().at));
    successes.iter().find_map(of)
}

impl Clause {
    /// For a sign-in, the move at which this page asks for it. Another form may have the same fields, so a page
    /// counts only if it offers to sign in, or is at the form's address.
    pub fn asks_at(&self, page: &Snapshot) -> Option<usize> {
        let is_here = |step: &Move| {
            self.locate(step, page, None).is_ok() || step.workflow.signs_in && self.heal(step, page, None).is_some()
        };
        (0..self.moves.len()).rfind(|&start| {
            let first = &self.moves[start];
            let stage = || self.moves[start..].iter().take_while(|step| step.call == first.call);
            let offers = || {
                stage().any(|step| is_named_sign_in(step.step()) && is_here(step))
                    || first.workflow.signs_in && Form::on(page).is_some()
            };
            let is_at_form = || {
                first.step().action == Action::Fill
                    && self.is_at_address(first, page)
                    && stage().all(|step| step.sought.is_none() || is_here(step))
            };
            first.index == 0 && is_here(first) && (offers() || is_at_form())
        })
    }
}
