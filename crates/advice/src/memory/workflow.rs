//! A sub-routine, and how one more run that shows it changes it.

use serde::{Deserialize, Serialize};
use trodden_page::role::{self, Family};
use trodden_page::run::{Action, Effect, Evidence};
use trodden_page::text::{Template, same_text};

use super::requests::RequestKind;
use super::{Change, Condition, Target, Worded};

/// How many of the intents that share a workflow it remembers.
const MAX_INTENTS: usize = 64;
/// How many optional steps a step keeps, and how many kinds of request a workflow does.
pub const MAX_PRELUDES: usize = 4;
const MAX_KINDS: usize = 32;
/// The names of slots about which nothing better is known.
pub const PLAIN_NAMES: [&str; 5] = ["item", "value", "text", "option", "row"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Workflow {
    pub id: String,
    pub description: String,
    pub slots: Vec<Slot>,
    pub before: Condition,
    pub after: Condition,
    /// Empty in a workflow that calls others.
    pub steps: Vec<Step>,
    pub calls: Vec<Callee>,
    /// The task that its calls carry out, if they make up a whole one.
    pub task: Option<Template>,
    pub signs_in: bool,
    /// The distinct runs that showed it without being led by memory.
    pub support: u32,
    pub successes: u32,
    /// The replays that stopped at one of its steps.
    pub failures: u32,
    pub evidence: Evidence,
    pub intents: Vec<String>,
    /// Seconds since 1970.
    pub last_success: i64,
    /// When it failed since then, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub misses: Vec<i64>,
    /// The app whose trusted workflow it was made after.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub borrowed_from: Option<String>,
    /// Whether a run of it was proven.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_proven: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Change>,
    /// The steps as its runs showed them, if its history has made others of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub learned: Option<Vec<Step>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposed: Option<Worded<Template>>,
    /// The description that a person gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Whether a run has shown its requests, so that it is known which of its steps write.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_watched: bool,
    /// Whether a run of it has only answered a question, which shows that a step of unknown effect only reads.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub serves_question: bool,
    /// Whether only agents have shown it, and it deletes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_approval: bool,
    /// The requests that look like writes and only prepare its own, such as a form that is posted to be drawn again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub preparations: Vec<RequestKind>,
    /// The lookups and the background traffic of its runs that look like writes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub harmless: Vec<RequestKind>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Slot {
    pub name: String,
    pub is_secret: bool,
    /// The value, while every run had the same one and no task gave it.
    pub usual: Option<String>,
    /// An earlier slot that has had the same value in every run.
    pub same_as: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// The page's state in words.
    pub state: String,
    pub reason: String,
    pub action: Action,
    pub target: Option<Target>,
    pub value: Option<Template>,
    pub effect: Effect,
    /// What its target was before repairs, newest first. Each is still looked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub former: Vec<Target>,
    /// The menu, tab or disclosure that its target has been found behind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opener: Option<Target>,
    /// Whether a run has succeeded on a page that lacked it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_optional: bool,
    /// The steps before it that seemed to do nothing. They are taken if its target isn't ready without them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub preludes: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gesture: Option<Gesture>,
    /// For a drag, where it ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub onto: Option<Target>,
    /// For the answer to a dialog, the shape of the question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub downloads: bool,
}

/// What a step is for, where that is more than its action says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gesture {
    /// These three give a list its value: a click that opens it, typing that narrows it, and the click on an entry.
    Opens,
    Narrows,
    Picks,
    /// A click that closes a picker and keeps what was picked.
    Confirms,
    /// The clicks in a calendar that gave a field its date.
    PicksDate,
    /// A click that leaves a box, a switch or a button on, or off.
    Turns(bool),
    /// A tick that takes every row of a list's page.
    TakesAll,
}

/// One workflow called by another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Callee {
    pub workflow: String,
    /// The caller's slot for each of the callee's.
    pub slots: Vec<usize>,
}

impl Step {
    /// Equal for the same step of two runs, whatever their values were.
    pub fn signature(&self) -> String {
        let value = self.value.as_ref().map(|value| value.render(|_| "*".to_owned())).unwrap_or_default();
        let state = if let Some(Gesture::Turns(is_on)) = self.gesture { format!(" {is_on}") } else { String::new() };
        let targets: Vec<String> = self.target.iter().chain(&self.onto).map(Target::signature).collect();
        format!("{} {} {value}{state}", self.action, targets.join(" "))
    }

    /// The slots of its target, then those of its value.
    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.target.iter().flat_map(Target::slots).chain(self.value.iter().flat_map(Template::slots))
    }

    /// Whether it changes a field, by a value, a tick or a pick.
    pub fn edits(&self) -> bool {
        let picks = |target: &Target| matches!(role::family(&target.role), Family::Toggle | Family::Choice);
        self.action.edits()
            || matches!(self.gesture, Some(Gesture::Picks | Gesture::Turns(_)))
            || self.action == Action::Drag
            || self.action == Action::Click && self.target.as_ref().is_some_and(picks)
    }

    /// Whether a task could be done without it: it only finds the way, and not to a record that the task names.
    pub fn may_be_gone(&self) -> bool {
        let is_plain = |target: &Target| target.name.fixed().is_some() && target.row.is_none();
        matches!(self.action, Action::Click | Action::Hover)
            && !self.edits()
            && self.gesture.is_none()
            && !self.downloads
            && !self.effect.may_write()
            && self.target.as_ref().is_some_and(is_plain)
    }

    /// False for an action of the recording agent's own, and for one whose element is not known.
    pub fn is_replayable(&self) -> bool {
        !matches!(self.action, Action::Other(_))
            && (self.target.is_some() || !self.action.needs_target())
            && (self.action != Action::Drag || self.onto.is_some())
    }
}

impl Workflow {
    /// A sequence of workflows is a workflow itself once it recurs: a whole task in two runs, or a part of
    /// one in two intents. Until then it is kept out of sight, unless a person has ruled on it.
    pub fn is_listed(&self) -> bool {
        self.calls.is_empty()
            || self.support >= 2 && (self.task.is_some() || self.intents.len() >= 2)
            || self.history.iter().any(|change| change.deed.is_ruling())
    }

    pub fn may_write(&self) -> bool {
        !self.signs_in && self.steps.iter().any(|step| step.effect.may_write())
    }

    /// Where one of its own steps stands.
    pub fn position(&self, step: &Step) -> usize {
        self.steps.iter().position(|own| std::ptr::eq(own, step)).unwrap_or(0)
    }

    /// A slot's value, where two or more runs show that it never changes.
    pub fn constant(&self, slot: usize) -> Option<&str> {
        self.slots[slot].usual.as_deref().filter(|_| self.support >= 2)
    }

    /// The name that a slot goes by: slots that have always been equal share one.
    pub fn slot_name(&self, slot: usize) -> String {
        let slot = self.slots[slot].same_as.unwrap_or(slot);
        let is_namesake = |other: &&Slot| other.name == self.slots[slot].name && other.same_as.is_none();
        match self.slots[..slot].iter().filter(is_namesake).count() {
            0 => self.slots[slot].name.clone(),
            _ if self.slots[slot].is_secret => self.slots[slot].name.clone(),
            earlier => format!("{}_{}", self.slots[slot].name, earlier + 1),
        }
    }

    /// The slots that a caller has to fill.
    pub fn open_slots(&self) -> impl Iterator<Item = usize> {
        (0..self.slots.len()).filter(|&slot| self.slots[slot].same_as.is_none() && self.constant(slot).is_none())
    }

    /// Whether a step types the name of the record that a later step opens.
    pub fn searches_at(&self, at: usize) -> bool {
        let typed = self.steps[at]
            .value
            .iter()
            .flat_map(Template::slots)
            .next()
            .filter(|_| self.steps[at].action == Action::Fill);
        let opens = |later: &Step| {
            let slots = later.target.iter().flat_map(Target::slots);
            later.gesture != Some(Gesture::Picks)
                && slots.into_iter().any(|slot| self.slots[slot].same_as.is_some() && self.slots[slot].same_as == typed)
        };
        self.steps[at].gesture.is_none() && self.steps[at + 1..].iter().any(opens)
    }

    /// Takes in what another sighting knows of its requests.
    pub fn absorb_traffic(&mut self, other: &Self) {
        for (ours, theirs) in [(&mut self.preparations, &other.preparations), (&mut self.harmless, &other.harmless)] {
            theirs.iter().for_each(|kind| ours.extend((!ours.contains(kind)).then(|| kind.clone())));
            ours.truncate(MAX_KINDS);
        }
    }

    /// Takes in another sighting with the same id, and so with the same steps and slots.
    pub fn absorb(&mut self, other: &Self) {
        self.before.absorb(&other.before);
        self.after.absorb(&other.after);
        for (step, seen) in self.learned.as_mut().unwrap_or(&mut self.steps).iter_mut().zip(&other.steps) {
            // Requests tell better than pages what a step does.
            step.effect = match (self.is_watched, other.is_watched) {
                (true, false) => step.effect,
                (false, true) => seen.effect,
                _ if (self.serves_question || other.serves_question)
                    && step.effect.max(seen.effect) == Effect::Unknown =>
                {
                    step.effect.min(seen.effect)
                }
                _ => step.effect.max(seen.effect),
            };
            let is_new = |prelude: &&Step| step.preludes.iter().all(|own| own.signature() != prelude.signature());
            let preludes: Vec<Step> = seen.preludes.iter().filter(is_new).cloned().collect();
            step.preludes.extend(preludes);
            step.preludes.truncate(MAX_PRELUDES);
            (step.gesture, step.downloads) = (step.gesture.or(seen.gesture), step.downloads || seen.downloads);
            step.question =
                step.question.take().filter(|own| seen.question.as_ref().is_none_or(|theirs| theirs == own));
            if let (Some(target), Some(seen)) = (&mut step.target, &seen.target) {
                target.absorb(seen);
            }
        }
        self.is_watched |= other.is_watched;
        self.serves_question |= other.serves_question;
        self.absorb_traffic(other);
        let ours: Vec<usize> =
            self.slots.iter().enumerate().map(|(index, slot)| slot.same_as.unwrap_or(index)).collect();
        let theirs = |index: usize| other.slots.get(index).and_then(|slot| slot.same_as).unwrap_or(index);
        for (index, (slot, seen)) in self.slots.iter_mut().zip(&other.slots).enumerate() {
            slot.usual.take_if(|usual| !seen.usual.as_ref().is_some_and(|seen| same_text(usual, seen)));
            slot.same_as = (0..index).find(|&earlier| ours[earlier] == ours[index] && theirs(earlier) == theirs(index));
            if PLAIN_NAMES.contains(&slot.name.as_str()) && !PLAIN_NAMES.contains(&seen.name.as_str()) {
                slot.name.clone_from(&seen.name);
            }
        }
        // The task with the most slots carries the fewest values of its example.
        let rank = |task: &Option<Template>| {
            task.as_ref().map(|task| (task.slots().count(), std::cmp::Reverse(task.wording().len())))
        };
        if rank(&other.task) > rank(&self.task) {
            self.task.clone_from(&other.task);
        }
        for intent in &other.intents {
            if self.intents.len() < MAX_INTENTS && !self.intents.contains(intent) {
                self.intents.push(intent.clone());
            }
        }
        self.support += other.support;
        self.is_proven |= other.is_proven;
        self.needs_approval &= other.needs_approval;
        self.successes += other.successes;
        self.evidence = self.evidence.max(other.evidence);
        self.last_success = self.last_success.max(other.last_success);
        self.borrowed_from = self.borrowed_from.take().or_else(|| other.borrowed_from.clone());
        self.proposed = self.proposed.take().or_else(|| other.proposed.clone());
        self.forgive(other.last_success);
    }
}
