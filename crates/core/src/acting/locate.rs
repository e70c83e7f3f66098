//! The one element that a move is for, and whether it needs the move at all.

use super::heal::selectors;
use super::{Clause, Entry, Move};
use crate::ground::{self, BoundTarget, Control, Feature, Grounding, Identity, Scene, Wanted, Weights};
use crate::lexicon::Words;
use crate::memory::{Target, holds_value};
use crate::page::Snapshot;
use crate::page::role::{self, Family};
use crate::run::Action;
use crate::text::{name_key, quote, same_text};

/// Why a move has no element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miss {
    Absent,
    /// Nothing has the whole name of the task's record.
    NoRecord,
    Tied(usize),
    NoOption(String),
}

impl std::fmt::Display for Miss {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Absent => write!(formatter, "it is not on the page"),
            Self::NoRecord => write!(formatter, "nothing on the page has that whole name"),
            Self::Tied(count) => write!(formatter, "{count} elements fit equally well"),
            Self::NoOption(label) => write!(formatter, "it has no single option {}", quote(label)),
        }
    }
}

fn has(grounding: &Grounding, feature: Feature) -> bool {
    grounding.evidence.0.iter().any(|(own, _)| *own == feature)
}

/// Keeps those that pass a test, unless none does.
fn prefer<T>(items: &mut Vec<T>, test: impl Fn(&T) -> bool) {
    if items.iter().any(&test) {
        items.retain(test);
    }
}

/// A guess is good enough where the task asks for a record by its rank, or every run chose this very row.
fn identity(grounding: &Grounding, sought: &BoundTarget) -> Identity {
    match (&sought.name, &sought.row) {
        (Wanted::Open { rank: Some(_), .. }, _) if has(grounding, Feature::RankSame) => Identity::Exact,
        (Wanted::Fixed(_), Some(Wanted::Open { rank: None, .. }))
            if has(grounding, Feature::RowSeenAgain)
                && (has(grounding, Feature::NameSame) || has(grounding, Feature::Unnamed)) =>
        {
            Identity::Exact
        }
        _ => grounding.identity,
    }
}

impl Clause {
    /// The node for a move. `last` is the ref of the element of the move before, if that was on this page.
    pub fn locate(&self, step: &Move, page: &Snapshot, last: Option<&str>) -> Result<usize, Miss> {
        let (Some(sought), Some(target)) = (&step.sought, &step.step().target) else { return Err(Miss::Absent) };
        self.locate_as(step, (target, sought), page, last).or_else(|miss| {
            let mut former = step.step().former.iter().zip(&step.former);
            // A box whose name holds its record's has no name that could be remembered.
            let by_record = || {
                let names_record =
                    |&node: &usize| step.record().is_some_and(|record| holds_value(&page.name(node), &[record]));
                let boxes = selectors(step, target, page).into_iter().filter(names_record);
                let mut boxes =
                    boxes.filter(|&node| is_record_row(page, node, step.record().unwrap_or_default(), target));
                boxes.next().filter(|_| boxes.next().is_none())
            };
            let is_missing = !matches!(miss, Miss::Tied(_)) || step.record().is_none();
            let found = is_missing
                .then(|| former.find_map(|form| self.locate_as(step, form, page, last).ok()).or_else(by_record));
            found.flatten().ok_or(miss)
        })
    }

    /// The closed menu, tab or disclosure that a repair found the move's element behind.
    pub fn opener(&self, step: &Move, page: &Snapshot) -> Option<usize> {
        let (target, sought) = (step.step().opener.as_ref()?, step.opener.as_ref()?);
        let is_closed =
            |&node: &usize| page.nodes[node].state.expanded != Some(true) && !page.nodes[node].state.selected;
        only(page, (target, sought), &Context { record: target.row.and(step.record()), ..Context::default() })
            .ok()
            .filter(is_closed)
    }

    pub(super) fn locate_as(
        &self,
        step: &Move,
        form: (&Target, &BoundTarget),
        page: &Snapshot,
        last: Option<&str>,
    ) -> Result<usize, Miss> {
        let context = Context {
            record: step.record(),
            enters_value: step.step().action.enters_value(),
            is_in_dialog: step.workflow.before.dialog.is_some(),
            is_within_workflow: step.index > 0,
            last,
        };
        only(page, form, &context)
    }
}

/// What tells look-alikes apart, besides the target itself.
#[derive(Default)]
struct Context<'a> {
    record: Option<&'a str>,
    enters_value: bool,
    is_in_dialog: bool,
    is_within_workflow: bool,
    last: Option<&'a str>,
}

fn is_record_row(page: &Snapshot, node: usize, record: &str, target: &Target) -> bool {
    let is_own = |&(cell, text): &(usize, &str)| {
        cell != node
            && same_text(text, record)
            && page
                .column(cell)
                .is_none_or(|column| target.column.is_empty() || name_key(&column) == name_key(&target.column))
    };
    page.card(node).is_some_and(|row| page.texts(row).any(|text| is_own(&text)))
}

fn only(page: &Snapshot, (target, sought): (&Target, &BoundTarget), context: &Context) -> Result<usize, Miss> {
    let Context { record, enters_value, is_in_dialog, is_within_workflow, last } = *context;
    let scene = Scene::new(page, std::slice::from_ref(&sought.role));
    let control = |grounding: &Grounding| &scene.controls[grounding.control];
    let mut found = ground::candidates(&scene, sought, &Words::default(), &Weights::default());
    found.retain(|grounding| {
        identity(grounding, sought) > Identity::Guess
            && (!enters_value || control(grounding).family == sought.family)
            && record.is_none_or(|record| is_in_column(page, control(grounding), &target.column, record))
    });
    // What is behind a dialog is no rival of what is in it.
    prefer(&mut found, |grounding| page.inside(control(grounding).index, &["dialog"]).is_some() && is_in_dialog);
    prefer(&mut found, |grounding| identity(grounding, sought) == Identity::Exact);
    prefer(&mut found, |grounding| control(grounding).node.role == sought.role);
    prefer(&mut found, |grounding| {
        is_within_workflow && page.inside(control(grounding).index, &["listbox", "menu"]).is_some()
    });

    // Two records with one name are a tie wherever they stand.
    if record.is_none() && sought.row.is_none() {
        prefer(&mut found, |grounding| has(grounding, Feature::LinkSame));
        prefer(&mut found, |grounding| {
            !sought.section.is_empty() && sought.section.is(scene.section(control(grounding)))
        });
        if let Some(last) =
            last.and_then(|last| page.by_reference(last)).filter(|_| is_within_workflow && sought.position.is_none())
        {
            let nearness = |grounding: &Grounding| {
                page.ancestors(control(grounding).index).find(|&outer| page.subtree(outer).contains(&last))
            };
            let nearest = found.iter().map(nearness).max().flatten();
            prefer(&mut found, |grounding| nearness(grounding) == nearest);
        }
        prefer(&mut found, |grounding| {
            target.was_empty
                && (control(grounding).node.value.is_empty()
                    || Some(control(grounding).node.reference.as_str()) == last)
        });
        if let Some((place, count)) = sought.position {
            prefer(&mut found, |grounding| {
                let look_alikes = page.look_alikes(control(grounding).index);
                look_alikes.len() == count && look_alikes[place] == control(grounding).index
            });
        }
    }
    match found.as_slice() {
        [] if record.is_some() => Err(Miss::NoRecord),
        [] => Err(Miss::Absent),
        [first, rest @ ..] if rest.iter().all(|other| scene.are_one(control(first), control(other))) => {
            Ok(control(first).index)
        }
        _ => Err(Miss::Tied(found.len())),
    }
}

/// A row is not a record's because another of its columns has the record's name.
fn is_in_column(page: &Snapshot, control: &Control, column: &str, record: &str) -> bool {
    let Some(row) = page.inside(control.index, &["row"]).filter(|_| !column.is_empty()) else { return true };
    let cell =
        page.children(row).find(|&cell| page.header(cell).is_some_and(|header| name_key(&header) == name_key(column)));
    let wanted = Words::of_value(record);
    cell.is_none_or(|cell| {
        page.texts(page.subtree(cell))
            .any(|(_, text)| wanted.within(&Words::of_value(text)) == 1.0 || same_text(text, record))
    })
}

impl Move {
    /// The option of this list that the move chooses. A list that the page draws itself shows none until it opens.
    pub fn option(&self, page: &Snapshot, node: usize) -> Result<Option<String>, Miss> {
        let options: Vec<&str> = page.options(node).collect();
        match &self.entry {
            Entry::Option { label, .. } if !options.is_empty() => self
                .entry
                .among(&options)
                .map(|option| Some(option.to_owned()))
                .ok_or_else(|| Miss::NoOption(label.clone())),
            _ => Ok(None),
        }
    }

    /// Whether it gives the record a value, by typing, choosing, ticking or picking from a menu.
    pub fn edits(&self) -> bool {
        self.step().edits() || self.step().action == Action::Click && self.record().is_some() && self.follows_list()
    }

    fn follows_list(&self) -> bool {
        let before = self.workflow.steps[..self.index].last().and_then(|step| step.target.as_ref());
        before.is_some_and(|target| matches!(target.role.as_str(), "combobox" | "listbox" | "menu"))
    }

    /// Whether the element is already as the move would leave it. A second click would often undo the first.
    pub fn is_done(&self, page: &Snapshot, node: usize, value: &str) -> bool {
        let own = &page.nodes[node];
        match self.step().action {
            Action::Fill => !matches!(self.entry, Entry::Secret(_)) && own.value.trim() == value.trim(),
            Action::Select => {
                same_text(&own.value, value)
                    || own.value.is_empty() && page.texts(page.subtree(node)).any(|(_, text)| same_text(text, value))
            }
            Action::Check => own.state.checked,
            Action::Uncheck => !own.state.checked,
            Action::Click
                if own.role == "radio" || role::family(&own.role) == Family::Toggle && self.record().is_some() =>
            {
                own.state.checked
            }
            Action::Click if self.edits() && own.role != "option" => own.state.checked || is_picked(page, node),
            Action::Click => {
                !self.writes
                    && (own.state.expanded == Some(true) && own.role != "link"
                        || own.role == "tab" && own.state.selected)
            }
            _ => false,
        }
    }
}

/// Whether an entry of an open menu also stands beside the menu, where the page lists what has been picked.
fn is_picked(page: &Snapshot, entry: usize) -> bool {
    let Some(list) = page.inside(entry, &["combobox"]).or_else(|| page.inside(entry, &["listbox", "menu"])) else {
        return false;
    };
    let names: Vec<&str> = page.texts(page.subtree(entry)).map(|(_, text)| text).collect();
    let around = page.nodes[list].parent.map_or(0..0, |parent| page.subtree(parent));
    let mut beside = page.texts(around.clone()).filter(|(node, _)| !page.subtree(list).contains(node));
    around.len() <= page.subtree(list).len() + 30
        && beside.any(|(_, text)| names.iter().any(|name| same_text(name, text)))
}
