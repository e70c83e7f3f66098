//! Why a task is not begun.

use trodden_page::text::{list, quote, shorten};

use super::Gap;
use crate::memory::Status;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    Gap(Gap),
    /// A workflow by its id and description, whose status keeps it from use.
    Unfit(Status, String, String),
    Forgotten,
    NoSteps,
    NoWrite,
    /// The run decided by what it saw.
    Decides,

    /// No run of a tool had just the values that are given, and they are not simply fields of one form.
    Combination,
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
                _ => format!("learn a run of it that a check or a person confirmed, or run `trodden approve {id}`"),
            }),
            Self::Forgotten => "a workflow of this task has been forgotten; learn a new run of the task".to_owned(),
            Self::NoSteps => "the remembered run of this task has no steps".to_owned(),
            Self::NoWrite => "the task asks for a change, and its remembered run made none; learn a run that does".to_owned(),
            Self::Decides => "the remembered run decided by what it saw, which a replay can't; name a model with --model, or call the tools for its parts".to_owned(),
            Self::Combination => "no run of this tool had just these values; give those that one run had, or record a run with these".to_owned(),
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
