//! A kind of task: how it has been asked, and which workflows carried it out.

use serde::{Deserialize, Serialize};
use trodden_page::run::Evidence;
use trodden_page::text::{Template, overlap, plain};

use super::{Listing, Reading, Shown, ToolNames, Worded, Workflow};
use crate::lexicon::content_stems;
use crate::lexicon::form::Form;

/// An intent keeps this many phrasings, so that its size does not grow with its runs.
const MAX_PHRASINGS: usize = 16;
const MAX_WORDINGS: usize = 64;
/// The share of words that two phrasings must have in common to be one intent.
const SAME_WORDS: f32 = 0.7;
/// The same, for questions that were answered along the same route.
const SAME_WORDS_ON_ONE_ROUTE: f32 = 0.5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Intent {
    pub id: String,
    pub phrasings: Vec<Phrasing>,
    pub successes: u32,
    #[serde(default)]
    pub names: ToolNames,
    /// The newest wordings that were taken to mean a call of it, and were proven.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wordings: Vec<Wording>,
}

/// A task in words that no demonstration had, and the calls that it meant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wording {
    pub template: Template,
    pub slots: Vec<TaskSlot>,
    /// Each tool's name, and the slot of each of its parameters.
    pub calls: Vec<(String, Vec<(String, usize)>)>,
}

/// One way in which a task was asked, and the route that served it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Phrasing {
    pub run: String,
    pub template: Template,
    pub slots: Vec<TaskSlot>,
    pub calls: Vec<Call>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub asides: Vec<Aside>,
    /// Whether the route may have changed records.
    pub writes: bool,
    /// Whether the run ended with an answer.
    pub answers: bool,
    /// The places on the last page that held the answer.
    pub readings: Vec<Reading>,
    /// For an answer that is a list or a table, where that stood.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listing: Option<Listing>,
    /// For a question, the requests by which its last page fetched its data. Until they are answered, it may show a blank or 0.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fetches: Vec<super::requests::RequestKind>,
    /// The address, without its origin, of the page on which the task began once the run had signed in.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub start: String,
    /// Where the last page showed the task's values.
    pub shows: Vec<Shown>,
    pub mentions: Vec<Mention>,
    /// The task in a model's plain words. It names and groups intents, and never accounts for a word of a new task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub normal: Option<Worded<String>>,
    /// The tool that its run declared. Its slots then have the declared names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// What a model would call its tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub called: Option<String>,
    /// Whether its run decided something by what it saw, which the same steps wouldn't do another time.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub decides: bool,
    pub evidence: Evidence,
    /// Seconds since 1970.
    pub at: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskSlot {
    pub name: String,
    /// The example's value.
    pub value: String,
}

/// A use of a workflow.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    pub workflow: String,
    /// One for each of the workflow's slots.
    pub arguments: Vec<Argument>,
    /// The pattern of the address where the call began.
    pub pattern: String,
    /// Where the page showed the task's values when the call began.
    pub shows: Vec<Shown>,
}

/// A step that changed the page and belongs to no workflow: part of a detour, or of a failed run. It says where
/// runs tend to go from here, and can only add weight to a step that some workflow has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Aside {
    /// How many steps of the route came before it.
    pub position: usize,
    /// Whether nothing had gone wrong yet.
    pub is_sound: bool,
    /// The step as a workflow of its own, and its use.
    pub sighting: Workflow,
    pub call: Call,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    /// What the example used.
    pub seen: String,
    pub source: Source,
}

/// Where an argument comes from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// Nothing explains it but the kind of task.
    #[default]
    Unexplained,
    /// A template over the task's slots.
    Task {
        template: Template,
        form: Form,
    },
    Secret(String),
    /// The record at this place in its list, from 0; -1 is the last.
    Rank(i32),
    /// A value read on the page where the call with this index began.
    Read {
        call: usize,
        reading: Reading,
    },
}

/// Plain words of a task that also stood in a target's name. Only another run can show whether they are a slot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    pub text: String,
    /// Equal for the same step of two runs.
    pub context: String,
    pub is_slot: bool,
}

impl Argument {
    /// The task's slots that it is made of.
    pub fn task_slots(&self) -> impl Iterator<Item = usize> {
        let template = if let Source::Task { template, .. } = &self.source { Some(template) } else { None };
        template.into_iter().flat_map(Template::slots)
    }
}

impl Call {
    fn is_like(&self, other: &Self) -> bool {
        let agree = |(ours, theirs): (&Argument, &Argument)| match (&ours.source, &theirs.source) {
            (Source::Task { .. }, Source::Task { .. }) | (Source::Read { .. }, Source::Read { .. }) => true,
            (Source::Unexplained, Source::Unexplained) => ours.seen == theirs.seen,
            (ours, theirs) => ours == theirs,
        };
        self.workflow == other.workflow && self.arguments.iter().zip(&other.arguments).all(agree)
    }
}

impl Phrasing {
    pub fn task(&self) -> String {
        self.template.render(|slot| self.slots[slot].value.clone())
    }

    /// The task with its slots' names in place of their values.
    pub fn outline(&self) -> String {
        self.template.render(|slot| format!("{{{}}}", self.slots[slot].name))
    }

    /// Whether its task asks for a change that its route doesn't make. A check passes such a run if it was so before.
    pub fn lacks_its_write(&self) -> bool {
        !self.writes && crate::lexicon::asks_for_change(&self.template.wording())
    }

    /// For a slot that takes a list, the word that sets off its last item.
    pub fn joiner(&self, slot: usize) -> Option<&str> {
        self.calls.iter().flat_map(|call| &call.arguments).find_map(|argument| match &argument.source {
            Source::Task { form: Form::Each { joiner }, .. } if argument.task_slots().any(|own| own == slot) => {
                Some(joiner.as_str())
            }
            _ => None,
        })
    }

    /// Whether both call the same workflows, and agree on whatever their tasks leave unsaid.
    pub fn has_route_of(&self, other: &Self) -> bool {
        self.calls.len() == other.calls.len()
            && self.calls.iter().zip(&other.calls).all(|(ours, theirs)| ours.is_like(theirs))
    }

    /// Whether both do the same to a record, however each found it: all their calls after the one that opens it agree.
    pub fn has_deed_of(&self, other: &Self) -> bool {
        let deed = |phrasing: &Self| {
            let last = phrasing.calls.last().map_or(&[][..], |last| &last.shows);
            let is_on_record =
                |call: &&Call| call.shows.iter().any(|shown| last.iter().any(|own| own.slot == shown.slot));
            phrasing.calls.iter().rev().take_while(is_on_record).cloned().collect::<Vec<_>>()
        };
        let (ours, theirs) = (deed(self), deed(other));
        self.writes
            && other.writes
            && self.slots.len() == other.slots.len()
            && !ours.is_empty()
            && ours.len() == theirs.len()
            && ours.iter().zip(&theirs).all(|(ours, theirs)| ours.is_like(theirs))
    }

    fn repeats(&self, other: &Self) -> bool {
        self.template == other.template && self.has_route_of(other)
    }

    /// How strongly another phrasing is of the same intent; nothing if it is not.
    pub fn kinship(&self, stems: &[String], other: &Self) -> Option<f32> {
        let shares_workflow =
            || self.calls.iter().any(|call| other.calls.iter().any(|theirs| theirs.workflow == call.workflow));
        if self.writes != other.writes || !(shares_workflow() || self.calls.is_empty() || other.calls.is_empty()) {
            return (plain(&self.template.wording()) == plain(&other.template.wording())).then_some(1.0);
        }
        let theirs = content_stems(&other.template.wording());
        let words = overlap(stems, &theirs);
        let same_route = !self.calls.is_empty() && self.slots.len() == other.slots.len() && self.has_route_of(other);
        let same_place = self.readings.iter().any(|reading| other.readings.contains(reading));
        let is_called_the_same = self
            .normal
            .as_ref()
            .zip(other.normal.as_ref())
            .is_some_and(|(ours, theirs)| plain(&ours.words) == plain(&theirs.words));
        let ends_alike = self.calls.last().map(|call| &call.workflow) == other.calls.last().map(|call| &call.workflow);
        let is_kin = if is_called_the_same && ends_alike || self.has_deed_of(other) {
            true
        } else if same_route {
            self.writes || same_place || words >= SAME_WORDS_ON_ONE_ROUTE
        } else {
            stems == theirs
                || words >= SAME_WORDS
                    && stems.first() == theirs.first()
                    && !(self.writes && self.slots.len() != other.slots.len())
        };
        is_kin.then_some(words + f32::from(u8::from(same_route)))
    }
}

impl Intent {
    /// Adds a phrasing. When the intent is full, the oldest one that says nothing new makes room.
    pub fn absorb(&mut self, phrasing: &Phrasing) {
        self.successes += 1;
        self.phrasings.push(phrasing.clone());
        if self.phrasings.len() > MAX_PHRASINGS {
            let all = &self.phrasings;
            let covered = |is_like: fn(&Phrasing, &Phrasing) -> bool| {
                (0..all.len()).find(|&index| {
                    (0..all.len()).any(|other| {
                        other != index
                            && all[other].evidence >= all[index].evidence
                            && is_like(&all[index], &all[other])
                    })
                })
            };
            let weakest = || (0..all.len()).min_by_key(|&index| all[index].evidence);
            let spare = covered(Phrasing::repeats).or_else(|| covered(Phrasing::has_route_of)).or_else(weakest);
            self.phrasings.remove(spare.unwrap_or(0));
        }
    }

    pub fn add_wording(&mut self, wording: &Wording) {
        self.wordings.retain(|known| plain(&known.template.wording()) != plain(&wording.template.wording()));
        self.wordings.push(wording.clone());
        self.wordings.drain(..self.wordings.len().saturating_sub(MAX_WORDINGS));
    }

    /// The phrasing that carries the fewest values of its example.
    pub fn description(&self) -> String {
        let plainest = self
            .phrasings
            .iter()
            .max_by_key(|phrasing| (phrasing.slots.len(), std::cmp::Reverse(phrasing.template.wording().len())));
        let normal = self.phrasings.iter().find_map(|phrasing| Some(phrasing.normal.as_ref()?.words.clone()));
        normal.or_else(|| plainest.map(Phrasing::outline)).unwrap_or_default()
    }
}
