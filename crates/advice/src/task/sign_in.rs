//! The part of a route that signs in.

use std::ops::Range;
use std::sync::Arc;

use trodden_page::address;
use trodden_page::redact::names_a_user;
use trodden_page::run::Action;

use super::bound::check_status;
use super::{Clause, Index, Match};
use crate::lexicon::names_a_sign_in;
use crate::memory::{Step, Workflow};

pub fn is_named_sign_in(step: &Step) -> bool {
    step.action == Action::Click && step.target.as_ref().is_some_and(|target| names_a_sign_in(target.label()))
}

/// The calls of a route that sign in: the form, and before it the link to it or a page that asks for the user alone.
pub fn calls(found: &Match) -> Range<usize> {
    let workflows: Vec<Option<&Workflow>> =
        found.phrasing().calls.iter().map(|call| found.index.memory.workflows.get(&call.workflow)).collect();
    let signs_in = |workflow: &&Option<&Workflow>| workflow.is_some_and(|workflow| workflow.signs_in);
    let Some(form) = workflows.iter().position(|workflow| signs_in(&workflow)) else { return 0..0 };
    let leads_to_form = |step: &Step| {
        let link = step.target.as_ref().map_or("", |target| target.hints.attribute("href"));
        !link.is_empty() && address::pattern(link, &[]) == found.phrasing().calls[form].pattern && link.len() > 1
    };
    let leads_in = |workflow: &&Option<&Workflow>| match workflow.map_or(&[][..], |workflow| &workflow.steps) {
        [field, _] if field.action == Action::Fill => {
            field.target.as_ref().is_some_and(|target| names_a_user(target.label()))
        }
        steps => steps.last().is_some_and(|last| is_named_sign_in(last) || leads_to_form(last)),
    };
    form - workflows[..form].iter().rev().take_while(leads_in).count()
        ..form + workflows[form..].iter().take_while(signs_in).count()
}

pub fn of(found: &Match) -> Option<Clause> {
    calls(found).try_for_each(|call| check_status(found, call)).ok().and_then(|()| of_any_status(found))
}

pub fn of_any_status(found: &Match) -> Option<Clause> {
    let mut clause = Clause::of_calls(found, calls(found)).ok().filter(|clause| !clause.steps.is_empty())?;
    clause.steps.iter_mut().for_each(|step| step.writes = false);
    Some(clause)
}

/// The sign-in of the app's newest run that has one.
pub fn any(index: &Arc<Index>) -> Option<Clause> {
    let mut successes: Vec<Match> = index.successes().collect();
    successes.sort_by_key(|found| std::cmp::Reverse(found.phrasing().at));
    successes.iter().find_map(of)
}
