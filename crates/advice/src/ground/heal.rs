//! Finding a step's element once no remembered form of it is on the page.
//!
//! Each rule names the controls that the element may have become. The first rule that names any decides, and only
//! if it names just one. A control that stood beside the element when it was learned is never taken for it.

use std::collections::BTreeSet;

use trodden_page::Snapshot;
use trodden_page::address::{self, Address};
use trodden_page::role::{self, Family};
use trodden_page::run::Action;
use trodden_page::text::{find_whole, name_key, words};

use super::{fit, meaning, sign_in};
use crate::lexicon::{Words, concept, concepts, content_stems, is_record_noun, lexicon, names_a_write};
use crate::memory::{Target, landmark};
use crate::task::{BoundStep, BoundTarget, Clause, Entry, Wanted};

impl Clause {
    /// `last` is the ref of the element of the step before, if that was on this page.
    pub fn heal(&self, step: &BoundStep, page: &Snapshot, last: Option<&str>) -> Option<usize> {
        let target = step.step().target.as_ref().filter(|target| target.name.fixed().is_some())?;
        if step.workflow.signs_in {
            let form = sign_in::Form::on(page)?;
            return match (&step.step().action, &step.entry) {
                (Action::Fill, Entry::Secret(name)) => {
                    (name == trodden_page::redact::PASSWORD).then_some(form.password)
                }
                (Action::Fill, _) => form.user.filter(|_| self.fills_one_name(step)),
                (Action::Click, _) => (role::family(&target.role) == Family::Command).then_some(form.button),
                _ => None,
            };
        }
        let wording = self.found.phrasing().template.wording();
        let implied = record_kind(&wording);
        let is_free = |node: &usize| self.is_free(step, target, page, *node);
        let rules: [&dyn Fn() -> Vec<usize>; 4] = [
            &|| by_link(step, target, page),
            &|| by_words(step, target, page, &wording),
            &|| selectors(step, target, page),
            &|| self.sender(step, target, page, last, &implied).into_iter().collect(),
        ];
        let found = rules
            .iter()
            .map(|rule| rule().into_iter().filter(is_free).collect::<Vec<_>>())
            .find(|found| !found.is_empty())?;
        let leads_with_first = |&other: &usize| page.link(other).is_some() && page.link(other) == page.link(found[0]);
        found[1..].iter().all(leads_with_first).then_some(found[0])
    }

    /// Whether a control may be the step's: it is in its place, and didn't stand beside it when it was learned.
    pub(super) fn is_free(&self, step: &BoundStep, target: &Target, page: &Snapshot, node: usize) -> bool {
        let name = page.name(node);
        let is_other = landmark(&page.nodes[node].role, &name).is_some_and(|key| {
            name_key(&name) != name_key(target.label())
                && (step.workflow.before.elements.contains(&key) || target.rivals.contains(&name_key(&name)))
        });
        !is_other
            && !self.is_in_other_section(step, target, page, node)
            && (step.writes || !starts_writing(target, page, node))
            && self.is_in_its_row(step, page, node)
    }

    fn fills_one_name(&self, step: &BoundStep) -> bool {
        let names = self.steps.iter().filter(|other| other.call == step.call && other.step().action == Action::Fill);
        names.filter(|other| other.entry.text().is_some()).count() == 1
    }

    /// Whether a control is the only one of its name in the one row of the step's record, if the step has a row.
    pub(crate) fn is_in_its_row(&self, step: &BoundStep, page: &Snapshot, node: usize) -> bool {
        let (Some(bound), Some(target)) = (&step.target, &step.step().target) else { return false };
        let renamed = || BoundTarget {
            role: page.nodes[node].role.clone(),
            name: Wanted::Fixed(Words::of_name(&page.name(node))),
            caption: Words::default(),
            ..bound.clone()
        };
        bound.row.is_none() || self.locate_as(step, (target, &renamed()), page, None) == Ok(node)
    }

    /// A button that only sent the fields before it is whichever button only sends them now.
    fn sender(
        &self,
        step: &BoundStep,
        target: &Target,
        page: &Snapshot,
        last: Option<&str>,
        implied: &[u64],
    ) -> Option<usize> {
        let asked = concepts(&self.found.phrasing().template.wording());
        let deeds: Vec<u64> =
            ["create", "comment"].map(concept).into_iter().filter(|deed| asked.contains(deed)).collect();
        let follows_field = step.index > 0 && step.workflow.steps[step.index - 1].edits();
        let field = page.by_reference(last?)?;
        (follows_field && step.step().action == Action::Click && meaning::only_sends(target.label(), &deeds, implied))
            .then(|| meaning::sender(page, field, &deeds, implied))?
    }

    /// Whether the page is as the step at this position would leave it, so that nothing is lost without the step.
    /// A step that only changed what a page shows, as a filter or a tab does, leaves no such sign.
    pub fn is_past(&self, at: usize, page: &Snapshot) -> bool {
        let (step, Some(next)) = (&self.steps[at], self.steps.get(at + 1)) else { return false };
        let (Some(target), Ok(node)) = (&next.step().target, self.locate(next, page, None)) else { return false };
        let has_arrived = || {
            let (before, after) = (&step.workflow.before, &next.workflow.before);
            let is_new_page = !self.call(next).pattern.is_empty() && self.call(step).pattern != self.call(next).pattern;
            let is_there = is_new_page && self.is_at_address(next, page);
            let was_there = fit(after, page) < 0.5 || after.elements.iter().all(|own| before.elements.contains(own));
            is_there || next.record().is_none() && (!was_there || by_link(next, target, page).contains(&node))
        };
        let was_hidden = || {
            let key = landmark(&target.role, target.label());
            let is_in_place = target.section.is_empty() || name_key(&page.section(node)) == name_key(&target.section);
            let only_opened = step.step().target.as_ref().is_some_and(|own| own.role != "tab");
            next.record().is_none()
                && key.is_none_or(|key| !step.workflow.before.elements.contains(&key))
                && (is_in_place || only_opened)
        };
        step.step().may_be_gone() && if next.index == 0 { has_arrived() } else { was_hidden() }
    }
}

/// A step that only read must not become one whose name says that it writes.
fn starts_writing(target: &Target, page: &Snapshot, node: usize) -> bool {
    let writes =
        |label: &str, role: &str| role::family(role) == Family::Command && names_a_write(label, role == "link");
    !writes(target.label(), "button") && writes(&page.name(node), &page.nodes[node].role)
}

/// The links that lead where the remembered one did.
fn by_link(step: &BoundStep, target: &Target, page: &Snapshot) -> Vec<usize> {
    let known = target.hints.attribute("href");
    let pattern = address::pattern(known, &[]);
    let is_same = |&node: &usize| {
        page.link(node).is_some_and(|link| {
            address::pattern(&link, &[]) == pattern && Address::parse(&link).query == Address::parse(known).query
        })
    };
    // A pattern with a hole stands for many records. Links that differed between runs are kept without their origin
    // and their query, and so stand for every view of a list.
    let is_telling = known.contains("://") && !step.writes && !pattern.contains('*') && pattern.len() > 1;
    meaning::controls(page).filter(|_| is_telling).filter(is_same).collect()
}

/// The controls of its kind whose labels have gained or lost only filler. A command may also have words of the task, as
/// "Create shelf" has over "Create". No other word stands for one of its own.
fn by_words(step: &BoundStep, target: &Target, page: &Snapshot, wording: &str) -> Vec<usize> {
    let family = role::family(&target.role);
    let is_command = family == Family::Command && !step.edits();
    let implied: Vec<String> = content_stems(wording).into_iter().skip(1).filter(|_| is_command).collect();
    let filler = if is_command { &lexicon().command_filler } else { &lexicon().field_filler };
    let telling = |label: &str| -> BTreeSet<String> {
        let own: Vec<String> = words(label).into_iter().filter(|word| !filler.has(word)).collect();
        content_stems(&own.join(" ")).into_iter().collect()
    };
    let wanted = telling(target.label());
    let is_same = |label: &String| {
        let own = telling(label);
        !own.is_disjoint(&wanted) && own.symmetric_difference(&wanted).all(|word| implied.contains(word))
    };
    let is_it = |&node: &usize| {
        let role = &page.nodes[node].role;
        role::family(role) == family && role != "searchbox" && meaning::labels(page, node).iter().any(is_same)
    };
    meaning::controls(page).filter(is_it).collect()
}

/// For a box that picked its row, the boxes that say no more than that.
pub(crate) fn selectors(step: &BoundStep, target: &Target, page: &Snapshot) -> Vec<usize> {
    let selects = |name: &str| name.is_empty() || lexicon().selecting.is_in(name) && !lexicon().everything.is_in(name);
    let Some(record) = step.record().filter(|_| target.role == "checkbox" && selects(target.label())) else {
        return Vec::new();
    };
    let is_box = |node: &usize| page.nodes[*node].role == "checkbox";
    let is_selector = |&node: &usize| {
        page.card(node).is_some_and(|row| {
            row.clone().filter(is_box).count() == 1
                && page.texts(row).any(|(_, text)| !find_whole(text, record).is_empty())
                && (selects(&page.name(node)) || name_key(&page.name(node)) == name_key(record))
        })
    };
    meaning::controls(page).filter(is_box).filter(is_selector).collect()
}

/// The kind of record that a task speaks of.
fn record_kind(wording: &str) -> Vec<u64> {
    let nouns =
        words(wording).into_iter().skip(1).filter(|word| is_record_noun(word) && !lexicon().field_nouns.has(word));
    nouns.take(1).map(|noun| concept(&noun)).collect()
}
