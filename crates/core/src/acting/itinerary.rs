//! A plan with every step bound, checked as a whole before anything is done.

use std::sync::Arc;

use super::entry::is_agreed;
use super::{Entry, sign_in};
use crate::ground::{BoundTarget, Wanted};
use crate::memory::{Call, Source, Status, Step, Workflow};
use crate::redact::placeholder;
use crate::run::Action;
use crate::task::{Gap, Index, Match, Plan};
use crate::text::{identifier, list, plain, quote, same_text, shorten, with_initial};

#[derive(Default)]
pub struct Itinerary {
    pub clauses: Vec<Clause>,
    /// The app's way to sign in. It is no part of a clause, since it is needed whenever the app asks for it.
    pub sign_in: Option<Clause>,
}

/// One intent of a task, as the steps that carry it out.
#[derive(Clone)]
pub struct Clause {
    pub found: Match,
    pub moves: Vec<Move>,
    /// Whether its run had to sign in.
    pub needs_sign_in: bool,
}

/// A step of a workflow, bound for this task.
#[derive(Clone)]
pub struct Move {
    pub workflow: Arc<Workflow>,
    /// Its place in the workflow, and the workflow's among the phrasing's calls.
    pub index: usize,
    pub call: usize,
    pub sought: Option<BoundTarget>,
    /// The same for the step's former targets, and for what its target is behind.
    pub former: Vec<BoundTarget>,
    pub opener: Option<BoundTarget>,
    pub entry: Entry,
    pub writes: bool,
}

/// Why a task is not begun.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    Gap(Gap),
    /// A workflow by its id and description, whose status keeps it from use.
    Unfit(Status, String, String),
    Forgotten,
    NoSteps,
    NoWrite,
    NotReplayable(String),
    Unexplained {
        place: String,
        example: String,
    },
    Form {
        given: String,
        example: String,
    },
    /// A value of the task that no step would use.
    Unused(String),
    /// A record that the example chose by its place, or for no reason that is known.
    Unnamed(String),
    /// The slots that a workflow needs and wasn't given, or was given and doesn't have.
    Slots {
        missing: Vec<String>,
        unknown: Vec<String>,
    },
}

impl std::fmt::Display for Objection {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let brief = |text: &str| quote(&shorten(text, 80));
        formatter.write_str(&match self {
            Self::Gap(gap) => gap.to_string(),
            Self::Unfit(status, id, workflow) => format!("the workflow {} is {status}; {}", brief(workflow), match status {
                Status::Retired => format!("`trodden approve {id}` brings it back"),
                Status::Stale => format!("record a new run, or repair it with `trodden edit {id}`"),
                _ => format!("learn a run of it that a check or a person confirmed, or run `trodden approve {id}`"),
            }),
            Self::Forgotten => "a workflow of this task has been forgotten; learn a new run of the task".to_owned(),
            Self::NoSteps => "the remembered run of this task has no steps".to_owned(),
            Self::NoWrite => "the task asks for a change, and its remembered run made none; learn a run that does".to_owned(),
            Self::NotReplayable(workflow) => format!("the workflow {} has a step that can't be replayed", brief(workflow)),
            Self::Unexplained { place, example } => format!("the task doesn't say what to enter for {place}, where the example had {}; learn a second run to show what stays the same", brief(example)),
            Self::Form { given, example } => format!("{} can't be written in the form of {}; give a date as 2027-01-31 and a number as 12.50", brief(given), brief(example)),
            Self::Unused(value) => format!("no remembered step would use {}", brief(value)),
            Self::Unnamed(example) => format!("a write needs its record by name, and the task doesn't name the one that was {} in the example", brief(example)),
            Self::Slots { missing, .. } if !missing.is_empty() => format!("the workflow needs a value for {}", list(missing)),
            Self::Slots { unknown, .. } => format!("the workflow has no slot {}", list(unknown)),
        })
    }
}

impl Itinerary {
    pub fn of(index: &Arc<Index>, task: &str) -> Result<Self, Objection> {
        let Plan { clauses, others } = Plan::of(std::slice::from_ref(index), task).map_err(Objection::Gap)?;
        // Another route of the same task may be sound where the best is not.
        let bind = |found: &Match| {
            Clause::of_task(found)
                .or_else(|objection| others.iter().find_map(|other| Clause::of_task(other).ok()).ok_or(objection))
        };
        Ok(Self::new(index, clauses.iter().map(bind).collect::<Result<_, _>>()?))
    }

    pub(super) fn new(index: &Arc<Index>, clauses: Vec<Clause>) -> Self {
        let own = clauses.iter().find_map(|clause| sign_in::of(&clause.found));
        Self { sign_in: own.or_else(|| sign_in::any(index)), clauses }
    }

    /// The names of the secrets that the task itself enters.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let moves = self.clauses.iter().flat_map(|clause| &clause.moves);
        moves.filter_map(|step| if let Entry::Secret(name) = &step.entry { Some(name.as_str()) } else { None })
    }
}

/// Whether the workflow of a call may be used.
pub(super) fn check_status(found: &Match, call: usize) -> Result<(), Objection> {
    let calls = &found.phrasing().calls[..=call];
    let own = found.index.memory.workflows.get(&calls[call].workflow).ok_or(Objection::Forgotten)?;
    match found.index.retired_at(calls).unwrap_or(own) {
        workflow if workflow.status().may_act() => Ok(()),
        workflow => {
            Err(Objection::Unfit(workflow.status(), workflow.id.clone(), found.index.memory.description(workflow)))
        }
    }
}

impl Clause {
    pub(super) fn new(found: &Match) -> Result<Self, Objection> {
        let signing_in = sign_in::calls(found);
        let mut calls = (0..found.phrasing().calls.len()).filter(|call| !signing_in.contains(call));
        calls.try_for_each(|call| check_status(found, call)).and_then(|()| Self::of_any_status(found))
    }

    /// The same for a part of a task, whose route must write if its words ask for that.
    fn of_task(found: &Match) -> Result<Self, Objection> {
        if found.phrasing().is_hollow() { Err(Objection::NoWrite) } else { Self::new(found) }
    }

    pub(super) fn of_any_status(found: &Match) -> Result<Self, Objection> {
        let signing_in = sign_in::calls(found);
        let calls = (0..found.phrasing().calls.len()).filter(|call| !signing_in.contains(call));
        let clause = Self { needs_sign_in: !signing_in.is_empty(), ..Self::of_calls(found, calls)? };
        if found.phrasing().calls.is_empty() && !found.phrasing().answers {
            return Err(Objection::NoSteps);
        }
        clause.check_values().and(clause.check_records()).map(|()| clause)
    }

    pub(super) fn of_calls(found: &Match, calls: impl Iterator<Item = usize>) -> Result<Self, Objection> {
        let mut moves = Vec::new();
        for call in calls {
            let Call { workflow, arguments, .. } = &found.phrasing().calls[call];
            let workflow = Arc::new(found.index.memory.workflows.get(workflow).ok_or(Objection::Forgotten)?.clone());
            for (index, step) in workflow.steps.iter().enumerate() {
                if !step.is_replayable() {
                    return Err(Objection::NotReplayable(workflow.description.clone()));
                }
                moves.push(Move {
                    workflow: Arc::clone(&workflow),
                    index,
                    call,
                    sought: step.target.as_ref().map(|target| BoundTarget::new(target, arguments, found)),
                    former: step.former.iter().map(|target| BoundTarget::new(target, arguments, found)).collect(),
                    opener: step.opener.as_ref().map(|target| BoundTarget::new(target, arguments, found)),
                    entry: Entry::of(found, call, &workflow, step)?,
                    writes: !workflow.signs_in && step.effect.may_write(),
                });
            }
        }
        Ok(Self { found: found.clone(), moves, needs_sign_in: false })
    }

    /// Each value must be used by a step or looked for on a page, unless it is the example's own.
    fn check_values(&self) -> Result<(), Objection> {
        let phrasing = self.found.phrasing();
        for (slot, value) in self.found.values.iter().enumerate() {
            let is_used = phrasing
                .calls
                .iter()
                .flat_map(|call| &call.arguments)
                .any(|argument| argument.task_slots().any(|own| own == slot))
                || phrasing.readings.iter().any(|reading| reading.row == Some(slot))
                || self.shows(self.first_write()).iter().any(|shown| shown.slot == slot);
            if let Some(value) =
                value.as_ref().filter(|value| !is_used && !same_text(value, &phrasing.slots[slot].value))
            {
                return Err(Objection::Unused(value.clone()));
            }
        }
        Ok(())
    }

    fn check_records(&self) -> Result<(), Objection> {
        for step in self.moves.iter().filter(|_| self.first_write().is_some()) {
            let slots = step.step().target.iter().flat_map(|target| target.name.slots().chain(target.row));
            for slot in slots {
                let argument = &self.call(step).arguments[slot];
                let is_named = match argument.source {
                    Source::Unexplained => {
                        // A scout names no link but those that lead to a list.
                        step.workflow.constant(slot).is_some()
                            || is_agreed(&self.found, step.call, slot)
                            || step.workflow.borrowed_from.is_some() && !step.has_row()
                    }
                    Source::Task { .. } => true,
                    _ => false,
                };
                if !is_named {
                    return Err(Objection::Unnamed(argument.seen.clone()));
                }
            }
        }
        Ok(())
    }

    pub fn call(&self, step: &Move) -> &Call {
        &self.found.phrasing().calls[step.call]
    }

    pub fn first_write(&self) -> Option<usize> {
        self.moves.iter().position(|step| step.writes)
    }

    pub fn last_write(&self) -> Option<usize> {
        self.moves.iter().rposition(|step| step.writes && step.step().action != Action::Dialog).or(self.first_write())
    }

    /// The task's values, and the forms in which they are entered.
    pub fn values(&self) -> Vec<&str> {
        let entered =
            self.moves.iter().filter(|step| step.step().action.enters_value()).filter_map(|step| step.entry.text());
        self.found.values.iter().flatten().map(String::as_str).chain(entered).collect()
    }

    /// The clause as its phrasing would say it.
    pub fn description(&self) -> String {
        let phrasing = self.found.phrasing();
        with_initial(&phrasing.template.render(|slot| self.found.values[slot].clone().unwrap_or_default()), true)
    }

    /// Equal for the same write with the same values, however the task was worded.
    pub fn signature(&self) -> String {
        let arguments = self.found.phrasing().calls.iter().flat_map(|call| &call.arguments);
        let used: Vec<usize> = arguments.clone().flat_map(|argument| argument.task_slots()).collect();
        let unused = self
            .found
            .values
            .iter()
            .enumerate()
            .filter(|(slot, _)| !used.contains(slot))
            .filter_map(|(_, value)| value.clone());
        let mut values: Vec<String> = arguments
            .filter_map(|argument| self.found.value_of(argument))
            .chain(unused)
            .map(|value| plain(&value))
            .collect();
        values.sort();
        values.dedup();
        let workflow = self.last_write().map_or("", |write| &self.moves[write].workflow.id);
        identifier('s', &[workflow, &values.join("\n")])
    }
}

impl Move {
    pub fn step(&self) -> &Step {
        &self.workflow.steps[self.index]
    }

    /// The name of the record that it finds, if the task gives one.
    pub fn record(&self) -> Option<&str> {
        let sought = self.sought.as_ref()?;
        sought.row.iter().chain([&sought.name]).find_map(|wanted| match wanted {
            Wanted::Bound { value, .. } => Some(value.text.as_str()),
            _ => None,
        })
    }

    /// Whether its element is told from others by its record's row.
    pub fn has_row(&self) -> bool {
        self.sought.as_ref().is_some_and(|sought| sought.row.is_some())
    }

    /// The element in words, such as `button "Delete" in the row of "T-1"`.
    pub fn target_in_words(&self) -> String {
        let Some(sought) = &self.sought else { return String::new() };
        let words = |wanted: &Wanted| match wanted {
            Wanted::Fixed(name) if name.is_empty() => sought.caption.text.clone(),
            Wanted::Fixed(words) | Wanted::Bound { value: words, .. } | Wanted::Open { seen: words, .. } => {
                words.text.clone()
            }
        };
        let name = [sought.verb.text.as_str(), &words(&sought.name)].join(" ");
        let name =
            Some(name.trim()).filter(|name| !name.is_empty()).map(|name| format!(" {}", quote(&shorten(name, 80))));
        let row = sought.row.as_ref().map(|row| format!(" in the row of {}", quote(&shorten(&words(row), 80))));
        format!("{}{}{}", sought.role, name.unwrap_or_default(), row.unwrap_or_default())
    }
}

impl std::fmt::Display for Move {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let value = match &self.entry {
            Entry::None => String::new(),
            Entry::Secret(name) => placeholder(name),
            Entry::Read { reading, .. } => format!("the value read under {}", quote(&reading.label)),
            Entry::Text(text) | Entry::Option { label: text, .. } => quote(&shorten(text, 80)),
        };
        let link = if self.sought.is_some() && !value.is_empty() { "with" } else { "" };
        let parts = [self.step().action.name(), &self.target_in_words(), link, &value];
        formatter.write_str(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" "))
    }
}
