//! What has happened to a workflow since it was learned, and the versions that this makes.
//!
//! A workflow's steps are the learned ones with each change applied in turn. So a later run can still be merged into
//! the learned steps, and forgetting a run takes its repairs away.

use serde::{Deserialize, Serialize};

use super::{Step, Target, ToolNames, Workflow};

/// How many earlier forms of its element a step still looks for.
const MAX_FORMER: usize = 3;
/// How many verifications a history keeps.
const MAX_VERIFICATIONS: usize = 6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Seconds since 1970.
    pub at: i64,
    pub deed: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Healed {
        run: String,
        repairs: Vec<Repair>,
    },
    Edited(Version),
    /// The version with this number, as it was then.
    Restored(usize, Version),
    Approved,
    Retired,
    /// A walk up to its write found every step, or didn't.
    Verified(bool),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// The description that a person gave it.
    pub title: Option<String>,
    pub steps: Vec<Step>,
}

/// What no run stands behind in an item, and so must outlive making it again from its runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rulings {
    /// A workflow's edits, approvals, retirements and verifications.
    pub changes: Vec<Change>,
    /// An intent's names as a tool.
    pub names: Option<ToolNames>,
}

/// How a run got past one step that no longer fitted the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub step: usize,
    pub mend: Mend,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mend {
    /// Its element is now this one.
    Changed(Target),
    /// Its element shows once this one is clicked.
    Behind(Target),
    Gone,
}

impl Event {
    /// Whether it is a person's word on whether the workflow may be used.
    pub fn is_ruling(&self) -> bool {
        matches!(self, Self::Approved | Self::Retired)
    }

    pub fn makes_version(&self) -> bool {
        matches!(self, Self::Healed { .. } | Self::Edited(_) | Self::Restored(..))
    }
}

impl Version {
    fn after(mut self, deed: &Event) -> Self {
        match deed {
            Event::Edited(version) | Event::Restored(_, version) => return version.clone(),
            Event::Healed { repairs, .. } => {
                for Repair { step, mend } in repairs {
                    self.steps.get_mut(*step).into_iter().for_each(|step| step.mend(mend));
                }
            }
            Event::Approved | Event::Retired | Event::Verified(_) => {}
        }
        self
    }
}

impl Step {
    fn mend(&mut self, mend: &Mend) {
        match (mend, &mut self.target) {
            (Mend::Changed(seen), Some(target)) => {
                let name = if target.name.fixed().is_some() { &seen.name } else { &target.name };
                let (row, column, options) = (target.row, target.column.clone(), target.options.clone());
                let new =
                    Target { name: name.clone(), row, row_detail: target.row_detail, column, options, ..seen.clone() };
                self.former.retain(|former| *former != new);
                if new != *target {
                    self.former.insert(0, std::mem::replace(target, new));
                    self.former.truncate(MAX_FORMER);
                }
            }
            // Where every row has such a menu, it is the one in the target's row.
            (Mend::Behind(opener), Some(target)) => {
                self.opener = Some(Target { row: opener.position.and(target.row), ..opener.clone() })
            }
            (Mend::Gone, _) => self.is_optional = self.may_be_gone(),
            (_, None) => {}
        }
    }

    /// Whether a repair has changed it, so that an earlier version of the app wants it otherwise.
    pub fn is_mended(&self) -> bool {
        self.is_optional || self.opener.is_some() || !self.former.is_empty()
    }
}

impl Workflow {
    /// Every version, the learned one first and the current one last.
    pub fn versions(&self) -> Vec<Version> {
        let learned = Version { title: None, steps: self.learned.as_ref().unwrap_or(&self.steps).clone() };
        let deeds = self.history.iter().map(|change| &change.deed).filter(|deed| deed.makes_version());
        deeds.fold(vec![learned], |mut versions, deed| {
            versions.push(versions[versions.len() - 1].clone().after(deed));
            versions
        })
    }

    /// The current version after one more repair.
    pub fn repaired(&self, Repair { step, mend }: &Repair) -> Version {
        let mut steps = self.steps.clone();
        steps.get_mut(*step).into_iter().for_each(|step| step.mend(mend));
        Version { title: self.title.clone(), steps }
    }

    /// Whether a change from outside the store names only slots that the workflow has.
    pub fn can_undergo(&self, change: &Change) -> bool {
        let (Event::Edited(version) | Event::Restored(_, version)) = &change.deed else { return true };
        let slots = version.steps.iter().flat_map(|step| {
            let targets = step
                .target
                .iter()
                .chain(&step.former)
                .chain(&step.opener)
                .chain(&step.onto)
                .chain(step.preludes.iter().flat_map(|prelude| &prelude.target));
            targets.flat_map(|target| target.slots()).chain(step.value.iter().flat_map(|value| value.slots()))
        });
        !version.steps.is_empty() && slots.max().is_none_or(|slot| slot < self.slots.len())
    }

    /// Adds a change to the history, in the order of time.
    pub fn undergo(&mut self, change: Change) {
        match change.deed {
            Event::Verified(false) => self.miss(change.at),
            Event::Retired => {}
            _ => self.forgive(change.at),
        }
        self.history.insert(self.history.partition_point(|earlier| earlier.at <= change.at), change);
        let mut verifications =
            (0..self.history.len()).rev().filter(|&at| matches!(self.history[at].deed, Event::Verified(_)));
        if let Some(oldest) = verifications.nth(MAX_VERIFICATIONS) {
            self.history.remove(oldest);
        }
        self.apply_history();
    }

    /// The changes that no run stands behind, which must outlive making the workflow again from its runs.
    pub fn own_changes(&self) -> impl Iterator<Item = &Change> {
        self.history.iter().filter(|change| !matches!(change.deed, Event::Healed { .. }))
    }

    pub(crate) fn apply_history(&mut self) {
        if self.history.iter().any(|change| change.deed.makes_version()) {
            let Version { title, steps } = self.versions().pop().unwrap_or_default();
            self.steps = self.learned.get_or_insert_with(|| self.steps.clone()).clone();
            self.title = title;
            self.describe();
            // A repair changes how a thing is done and not what, so it keeps the words that people know.
            let is_edited = self.history.iter().any(|change| matches!(change.deed, Event::Edited(_)));
            let known = (!is_edited).then(|| self.description.clone());
            self.steps = steps;
            self.describe();
            return known.into_iter().for_each(|known| self.description = known);
        }
        self.describe();
    }

    /// The workflow as it was before its latest repairs, for an app whose older version is still live.
    pub fn unmended(&self) -> Self {
        let unmend = |step: &Step| Step {
            target: step.former.first().or(step.target.as_ref()).cloned(),
            is_optional: false,
            opener: None,
            ..step.clone()
        };
        Self { steps: self.steps.iter().map(unmend).collect(), ..self.clone() }
    }
}
