//! The one element that a move is for, and whether it needs the move at all.

use super::{Clause, Entry, Move};
use crate::actor::{self, Control, Grounding, Identity, Scene, Sought, Wanted, Words};
use crate::decide::{Feature, Weights};
use crate::role::{self, Family};
use crate::run::Action;
use crate::snapshot::Snapshot;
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
fn identity(grounding: &Grounding, sought: &Sought) -> Identity {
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
        let scene = Scene::new(page, std::slice::from_ref(&sought.role));
        let control = |grounding: &Grounding| &scene.controls[grounding.control];
        let mut found = actor::candidates(&scene, sought, &Words::default(), &Weights::default());
        found.retain(|grounding| {
            identity(grounding, sought) > Identity::Guess
                && (!step.step().action.enters_value() || control(grounding).family == sought.family)
                && step.record().is_none_or(|record| is_in_column(page, control(grounding), &target.column, record))
        });
        // What is behind a dialog is no rival of what is in it.
        prefer(&mut found, |grounding| {
            page.inside(control(grounding).index, &["dialog"]).is_some() && step.workflow.before.dialog.is_some()
        });
        prefer(&mut found, |grounding| identity(grounding, sought) == Identity::Exact);
        prefer(&mut found, |grounding| control(grounding).node.role == sought.role);
        prefer(&mut found, |grounding| {
            step.index > 0 && page.inside(control(grounding).index, &["listbox", "menu"]).is_some()
        });

        // Two records with one name are a tie wherever they stand.
        if step.record().is_none() && sought.row.is_none() {
            prefer(&mut found, |grounding| has(grounding, Feature::LinkSame));
            prefer(&mut found, |grounding| {
                !sought.section.is_empty() && sought.section.is(scene.section(control(grounding)))
            });
            if let Some(last) =
                last.and_then(|last| page.by_reference(last)).filter(|_| step.index > 0 && sought.position.is_none())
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
            [] if step.record().is_some() => Err(Miss::NoRecord),
            [] => Err(Miss::Absent),
            [first, rest @ ..] if rest.iter().all(|other| scene.are_one(control(first), control(other))) => {
                Ok(control(first).index)
            }
            _ => Err(Miss::Tied(found.len())),
        }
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
