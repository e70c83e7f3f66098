//! What a step enters, and whether the task or the runs explain it.

use super::Objection;
use crate::lexicon::form::Form;
use crate::lexicon::says;
use crate::memory::{Argument, Reading, Source, Step, Workflow};
use crate::redact::{NEW_PASSWORD, PASSWORD};
use crate::run::Action;
use crate::task::Match;
use crate::text::{option_for, quote, same_text};

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    None,
    Text(String),
    /// An option of a list. If the example's option was more than its task's word, as "Ada Lovelace" is for "ada",
    /// this one may be too.
    Option {
        label: String,
        may_be_part: bool,
    },
    /// The secret with this name.
    Secret(String),
    /// A value to read on the page where this call begins.
    Read {
        call: usize,
        reading: Reading,
    },
}

/// Whether every run of this route, and more than one, gave an argument in the same way.
pub(super) fn is_agreed(found: &Match, call: usize, slot: usize) -> bool {
    let wording = |argument: &Argument| match &argument.source {
        Source::Task { template, .. } => template.wording(),
        _ => argument.seen.clone(),
    };
    let (siblings, own) = (found.siblings(), &found.phrasing().calls[call].arguments[slot]);
    siblings.len() >= 2 && siblings.iter().all(|other| wording(&other.calls[call].arguments[slot]) == wording(own))
}

impl Entry {
    pub(super) fn of(found: &Match, call: usize, workflow: &Workflow, step: &Step) -> Result<Self, Objection> {
        let Some(template) = &step.value else { return Ok(Self::None) };
        let arguments = &found.phrasing().calls[call].arguments;
        let label = step.target.as_ref().map_or("", |target| target.label());
        let first = template.slots().next().map(|slot| &arguments[slot]);
        match first.map(|argument| &argument.source) {
            // The password that signs in is never the one that a new user gets.
            Some(Source::Secret(name))
                if name == PASSWORD && !workflow.signs_in && !says(label, "current|old|your") =>
            {
                return Ok(Self::Secret(NEW_PASSWORD.to_owned()));
            }
            Some(Source::Secret(name)) => return Ok(Self::Secret(name.clone())),
            Some(Source::Read { call, reading }) => return Ok(Self::Read { call: *call, reading: reading.clone() }),
            _ => {}
        }
        let mut objection = None;
        let text = template.try_render(|slot| {
            let argument = &arguments[slot];
            let is_usual = workflow.signs_in || workflow.constant(slot).is_some() || is_agreed(found, call, slot);
            let value = match &argument.source {
                Source::Task { .. } if found.repeats(argument) => Some(argument.seen.clone()),
                Source::Task { form: Form::Loose, .. } => None,
                Source::Task { template, .. } if template.wording().contains(char::is_alphanumeric) && !is_usual => {
                    None
                }
                Source::Task { .. } => found.value_of(argument).or_else(|| {
                    let given = argument.task_slots().find_map(|slot| found.values[slot].clone()).unwrap_or_default();
                    objection.get_or_insert(Objection::Form { given, example: argument.seen.clone() });
                    None
                }),
                // An option that the task doesn't name is what its verb means, as "resolved" is for "close".
                _ => (is_usual || step.action == Action::Select).then(|| argument.seen.clone()),
            };
            value.or_else(|| {
                let place = if label.is_empty() { workflow.slot_name(slot) } else { quote(label) };
                objection.get_or_insert(Objection::Unexplained { place, example: argument.seen.clone() });
                None
            })
        });
        let text = text.ok_or_else(|| objection.unwrap_or(Objection::NoSteps))?;
        let was_part = |argument: &Argument| {
            argument.task_slots().any(|slot| !same_text(&found.phrasing().slots[slot].value, &argument.seen))
        };
        Ok(match step.action {
            Action::Select => Self::Option { label: text, may_be_part: first.is_some_and(was_part) },
            _ => Self::Text(text),
        })
    }

    /// The one of a list's options that it stands for.
    pub fn among<'a>(&self, options: &[&'a str]) -> Option<&'a str> {
        let Self::Option { label, may_be_part } = self else { return None };
        option_for(options, label).filter(|option| *may_be_part || same_text(option, label))
    }

    /// The text, if it is known before any page is seen and is no secret.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Option { label: text, .. } => Some(text),
            _ => None,
        }
    }
}
