//! The one element that a step is for, and whether it needs the step at all.

use trodden_page::Snapshot;
use trodden_page::role::{self, Family};
use trodden_page::run::Action;
use trodden_page::text::{quote, same_text};

use crate::ground::heal::selectors;
use crate::ground::{Control, Feature, Grounding, Identity, Scene, Weights, records};
use crate::lexicon::Words;
use crate::memory::{Gesture, Target, holds_value, landmark, sentence_shape};
use crate::task::{BoundStep, BoundTarget, Clause, Entry, Wanted};

/// Why a step has no element.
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
fn identity(grounding: &Grounding, bound: &BoundTarget) -> Identity {
    match (&bound.name, &bound.row) {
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
    /// The node for a step. `last` is the ref of the element of the step before, if that was on this page.
    pub fn locate(&self, step: &BoundStep, page: &Snapshot, last: Option<&str>) -> Result<usize, Miss> {
        let (Some(bound), Some(target)) = (&step.target, &step.step().target) else { return Err(Miss::Absent) };
        self.locate_as(step, (target, bound), page, last).or_else(|miss| {
            let mut former = step.step().former.iter().zip(&step.former);
            // A box whose name holds its record's has no name that could be remembered.
            let by_record = || {
                let names_record =
                    |&node: &usize| step.record().is_some_and(|record| holds_value(&page.name(node), &[record]));
                let boxes = selectors(step, target, page).into_iter().filter(names_record);
                let mut boxes = boxes.filter(|&node| {
                    records::cells(page, target, step.record().unwrap_or_default())
                        .iter()
                        .any(|cell| *cell != node && page.card(node).is_some_and(|row| row.contains(cell)))
                });
                boxes.next().filter(|_| boxes.next().is_none())
            };
            let is_missing = !matches!(miss, Miss::Tied(_)) || step.record().is_none();
            let found = is_missing
                .then(|| former.find_map(|form| self.locate_as(step, form, page, last).ok()).or_else(by_record));
            found.flatten().ok_or(miss)
        })
    }

    /// The closed menu, tab or disclosure that a repair found the step's element behind.
    pub fn opener(&self, step: &BoundStep, page: &Snapshot) -> Option<usize> {
        let (target, bound) = (step.step().opener.as_ref()?, step.opener.as_ref()?);
        let is_closed =
            |&node: &usize| page.nodes[node].state.expanded != Some(true) && !page.nodes[node].state.selected;
        only(page, (target, bound), &Context { record: target.row.and(step.record()), ..Context::default() })
            .ok()
            .filter(is_closed)
    }

    /// The element of one of a step's preludes.
    pub fn prelude(&self, step: &BoundStep, at: usize, page: &Snapshot) -> Option<usize> {
        let target = step.step().preludes.iter().filter_map(|prelude| prelude.target.as_ref()).nth(at)?;
        only(
            page,
            (target, &step.preludes[at]),
            &Context { record: target.row.and(step.record()), ..Context::default() },
        )
        .ok()
    }

    /// Where a drag of this node ends.
    pub fn drop_place(&self, step: &BoundStep, page: &Snapshot, dragged: usize) -> Option<usize> {
        let (target, bound) = (step.step().onto.as_ref()?, step.onto.as_ref()?);
        match (target.position.filter(|_| target.name.is_empty()), page.peers(dragged)) {
            (Some((place, count)), peers) if place + 1 == count => peers.last().copied(),
            (Some((place, count)), peers) => peers.get(place).copied().filter(|_| place == 0 || peers.len() == count),
            (None, _) => only(page, (target, bound), &Context::default()).ok(),
        }
    }

    /// What tells apart each record on this page that has the name of a step's.
    pub fn sightings(&self, step: &BoundStep, page: &Snapshot) -> Vec<String> {
        let nodes = match (self.locate(step, page, None), step.step().target.as_ref().zip(step.target.as_ref())) {
            (Ok(node), _) => vec![node],
            (Err(Miss::Tied(_)), Some(form)) => {
                fitting(page, form, &Context { record: step.record(), ..Context::default() })
            }
            // Its control may be behind a menu, or have a new name.
            (_, Some((target, _))) if step.has_row() => records::cells(page, target, step.record().unwrap_or_default()),
            _ => Vec::new(),
        };
        nodes.into_iter().map(|node| records::row_key(page, node)).collect()
    }

    pub(crate) fn locate_as(
        &self,
        step: &BoundStep,
        form: (&Target, &BoundTarget),
        page: &Snapshot,
        last: Option<&str>,
    ) -> Result<usize, Miss> {
        let is_elsewhere = |node: usize| {
            self.is_in_other_section(step, form.0, page, node)
                || records::is_in_other_column(page, node, form.0, &step.workflow.before)
        };
        let context = Context {
            record: step.record(),
            enters_value: step.step().action.enters_value(),
            picks_value: step.edits() && !step.chooses_record(),
            is_in_dialog: step.workflow.before.dialog.is_some(),
            is_within_workflow: step.index > 0,
            last,
            is_elsewhere: Some(&is_elsewhere),
        };
        only(page, form, &context)
    }

    /// Whether a field or a write stands in another part of the form than the taught one, and not just under a new
    /// heading: that part stood beside the taught one, or its heading says something else of the same kind.
    pub(crate) fn is_in_other_section(&self, step: &BoundStep, target: &Target, page: &Snapshot, node: usize) -> bool {
        if target.section.is_empty()
            || step.record().is_some()
            || step.workflow.signs_in
            || !(step.edits() || step.writes)
        {
            return false;
        }
        let section = page.section(node);
        let (ours, theirs) = (Words::of_name(&target.section), Words::of_name(&section));
        if section.is_empty() || sentence_shape(&section, &self.values()) == sentence_shape(&target.section, &[]) {
            return false;
        }
        let had_look_alikes = target.position.is_some() || !target.caption.is_empty() && !target.name.is_empty();
        let stood_beside =
            landmark("heading", &section).is_some_and(|key| step.workflow.before.elements.contains(&key));
        let is_sibling = ours.shared(&theirs) > 0
            && ours.within(&theirs) < 1.0
            && theirs.within(&ours) < 1.0
            && ours.concepts.len().max(theirs.concepts.len()) <= 3;
        had_look_alikes && stood_beside || is_sibling && step.edits() && !holds_value(&section, &self.values())
    }
}

/// What tells look-alikes apart, besides the target itself.
#[derive(Default)]
struct Context<'a> {
    record: Option<&'a str>,
    enters_value: bool,
    /// Whether the name that it looks for is a value to choose, and no record's.
    picks_value: bool,
    is_in_dialog: bool,
    is_within_workflow: bool,
    last: Option<&'a str>,
    is_elsewhere: Option<&'a dyn Fn(usize) -> bool>,
}

fn only(page: &Snapshot, form: (&Target, &BoundTarget), context: &Context) -> Result<usize, Miss> {
    match fitting(page, form, context)[..] {
        [] if context.record.is_some() => Err(Miss::NoRecord),
        [] => Err(Miss::Absent),
        [node] => Ok(node),
        ref nodes => Err(Miss::Tied(nodes.len())),
    }
}

/// The nodes that fit equally well, one for each thing.
fn fitting(page: &Snapshot, (target, bound): (&Target, &BoundTarget), context: &Context) -> Vec<usize> {
    let Context { record, enters_value, picks_value, is_in_dialog, is_within_workflow, last, is_elsewhere } = *context;
    if let Some(record) = record.filter(|_| target.is_numbered) {
        let mut links = records::numbered_links(page, target, record);
        links.retain(|&link| bound.row_detail.is_none() || records::is_of_record(page, link, target, bound));
        return links;
    }
    let scene = Scene::new(page, std::slice::from_ref(&bound.role));
    let control = |grounding: &Grounding| &scene.controls[grounding.control];
    let mut found = super::candidates(&scene, bound, &Words::default(), &Weights::default());
    found.retain(|grounding| {
        identity(grounding, bound) == Identity::Exact
            && (!enters_value || control(grounding).family == bound.family)
            && !is_elsewhere.is_some_and(|is_elsewhere| is_elsewhere(control(grounding).index))
            && records::is_of_record(page, control(grounding).index, target, bound)
    });
    // What is behind a dialog is no rival of what is in it.
    prefer(&mut found, |grounding| page.inside(control(grounding).index, &["dialog"]).is_some() && is_in_dialog);
    prefer(&mut found, |grounding| control(grounding).node.role == bound.role);
    prefer(&mut found, |grounding| {
        is_within_workflow && page.inside(control(grounding).index, &["listbox", "menu"]).is_some()
    });

    prefer(&mut found, |grounding| {
        !target.lineage.is_empty() && page.lineage(control(grounding).index) == target.lineage
    });
    if picks_value && record.is_some() {
        prefer(&mut found, |grounding| {
            !bound.section.is_empty() && bound.section.is(scene.section(control(grounding)))
        });
    }
    // Two records with one name are a tie wherever they stand.
    if record.is_none() && bound.row.is_none() {
        prefer(&mut found, |grounding| has(grounding, Feature::LinkSame));
        prefer(&mut found, |grounding| {
            !bound.section.is_empty() && bound.section.is(scene.section(control(grounding)))
        });
        let keep_nearest = |found: &mut Vec<Grounding>| {
            let Some(last) = last.and_then(|last| page.by_reference(last)).filter(|_| is_within_workflow) else {
                return;
            };
            let nearness = |grounding: &Grounding| {
                page.ancestors(control(grounding).index).find(|&outer| page.subtree(outer).contains(&last))
            };
            let nearest = found.iter().map(nearness).max().flatten();
            prefer(found, |grounding| nearness(grounding) == nearest);
        };
        if bound.position.is_none() {
            keep_nearest(&mut found);
        }
        prefer(&mut found, |grounding| {
            target.was_empty
                && (control(grounding).node.value.is_empty()
                    || Some(control(grounding).node.reference.as_str()) == last)
        });
        // Rows change their order, so no place tells one row's command from another's.
        let is_in_row = |grounding: &Grounding| {
            bound.family == Family::Command
                && page.inside(control(grounding).index, &["row"]).is_some_and(|row| {
                    page.peers(row).len() > 1
                        && found.iter().any(|other| {
                            page.inside(control(other).index, &["row"])
                                .is_some_and(|own| own != row && page.peers(row).contains(&own))
                        })
                })
        };
        if let Some((place, count)) = bound.position.filter(|_| !found.iter().any(is_in_row)) {
            prefer(&mut found, |grounding| {
                let look_alikes = page.look_alikes(control(grounding).index);
                look_alikes.len() == count && look_alikes[place] == control(grounding).index
            });
            // A form may have more entries than the example's had, each with the same fields.
            if bound.family == Family::Field && target.was_empty {
                keep_nearest(&mut found);
            }
        }
    }
    let mut things: Vec<&Control> = Vec::new();
    for own in found.iter().map(control) {
        things.extend(things.iter().all(|other| !scene.are_one(other, own)).then_some(own));
    }
    match things.is_empty() {
        true if let Some(loose) = bound.loosened() => fitting(page, (target, &loose), context),
        true => records::by_number(page, target, bound),
        false => things.iter().map(|own| own.index).collect(),
    }
}

impl BoundStep {
    /// The option of this list that the step chooses. A list that the page draws itself shows none until it opens.
    pub fn option(&self, page: &Snapshot, node: usize) -> Result<Option<String>, Miss> {
        let options: Vec<&str> = page.options(node).collect();
        match &self.entry {
            Entry::Option { .. } if self.is_chosen_by_value() && self.entry.among(&options).is_none() => Ok(None),
            Entry::Option { label, .. } if !options.is_empty() && self.list.is_none() => self
                .entry
                .among(&options)
                .map(|option| Some(option.to_owned()))
                .ok_or_else(|| Miss::NoOption(label.clone())),
            _ => Ok(None),
        }
    }

    /// Whether the element is already as the step would leave it. A second click would often undo the first.
    pub fn is_done(&self, page: &Snapshot, node: usize, value: &str) -> bool {
        let own = &page.nodes[node];
        match self.step().action {
            _ if let Some(list) = &self.list => {
                // The task may give only a part of the entry's name. The browser's own list behind the drawn one has them all.
                let own_list = (0..node)
                    .rev()
                    .find(|&other| page.nodes[other].role == "combobox" && page.nodes[other].end + 1 >= node);
                let mut offered: Vec<&str> = own_list.into_iter().flat_map(|other| page.options(other)).collect();
                if offered.is_empty() {
                    offered.extend(
                        self.workflow.steps[list.picks]
                            .target
                            .iter()
                            .flat_map(|target| &target.options)
                            .map(String::as_str),
                    );
                }
                let whole = self.entry.among(&offered);
                [value].into_iter().chain(whole).any(|label| super::lists::holds(page, node, label))
            }
            Action::Click if let Some(Gesture::Turns(is_on)) = self.step().gesture => own.state.checked == is_on,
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
