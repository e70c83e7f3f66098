//! What a step enters, and whether the task or the runs explain it.

use trodden_page::redact::{NEW_PASSWORD, PASSWORD};
use trodden_page::run::Action;
use trodden_page::text::{option_for, quote, quoted_values, same_text};

use super::{Match, Objection};
use crate::lexicon::form::Form;
use crate::lexicon::lexicon;
use crate::memory::{Argument, Reading, Source, Step, Workflow};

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
pub(crate) fn is_agreed(found: &Match, call: usize, slot: usize) -> bool {
    let wording = |argument: &Argument| match &argument.source {
        Source::Task { template, .. } => template.wording(),
        _ => argument.seen.clone(),
    };
    let (siblings, own) = (found.siblings(), &found.phrasing().calls[call].arguments[slot]);
    siblings.len() >= 2 && siblings.iter().all(|other| wording(&other.calls[call].arguments[slot]) == wording(own))
}

impl Entry {
    pub(crate) fn of(found: &Match, call: usize, workflow: &Workflow, step: &Step) -> Result<Self, Objection> {
        let Some(template) = &step.value else { return Ok(Self::None) };
        let arguments = &found.phrasing().calls[call].arguments;
        let label = step.target.as_ref().map_or("", |target| target.label());
        let first = template.slots().next().map(|slot| &arguments[slot]);
        match first.map(|argument| &argument.source) {
            Some(Source::Secret(name)) => return Ok(Self::Secret(workflow.secret_for(name, label).to_owned())),
            Some(Source::Read { call, reading }) => return Ok(Self::Read { call: *call, reading: reading.clone() }),
            _ => {}
        }
        let mut objection = None;
        let text = template.try_render(|slot| {
            let argument = &arguments[slot];
            let is_usual = workflow.signs_in
                || workflow.constant(slot).is_some()
                || is_agreed(found, call, slot)
                || quoted_values(label).contains(&argument.seen.as_str());
            let value = match &argument.source {
                Source::Task { form: Form::Added { .. }, .. } => found.value_of(argument),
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
            argument.task_slots().any(|slot| {
                found.phrasing().joiner(slot).is_none()
                    && !same_text(&found.phrasing().slots[slot].value, &argument.seen)
            })
        };
        Ok(match step.action {
            Action::Select => Self::Option { label: text, may_be_part: first.is_some_and(was_part) },
            _ => Self::Text(text),
        })
    }

    /// The entry that a click picks from a list.
    pub(super) fn of_pick(found: &Match, call: usize, workflow: &Workflow, pick: &Step) -> Result<Self, Objection> {
        let (name, arguments) =
            (pick.target.as_ref().map(|target| &target.name), &found.phrasing().calls[call].arguments);
        let given = name
            .iter()
            .flat_map(|name| name.slots())
            .map(|slot| &arguments[slot])
            .find_map(|argument| Some((argument, argument.task_slots().next()?)));
        match given.and_then(|(argument, slot)| Some((argument, slot, found.values[slot].clone()?))) {
            // What the example's entry said besides its value, such as an address, is that entry's own.
            Some((argument, slot, label))
                if !found.repeats(argument) || crate::memory::holds_value(&argument.seen, &[&label]) =>
            {
                let example = &found.phrasing().slots[slot].value;
                Ok(Self::Option {
                    label,
                    may_be_part: !same_text(example, &argument.seen) && found.phrasing().joiner(slot).is_none(),
                })
            }
            _ => Self::of(
                found,
                call,
                workflow,
                &Step { action: Action::Select, value: name.cloned(), ..Step::default() },
            ),
        }
    }

    /// The one of a list's options that it stands for. One word is enough for the only option that has it, and so is
    /// all that stands before a bracket.
    pub fn among<'a>(&self, options: &[&'a str]) -> Option<&'a str> {
        let Self::Option { label, may_be_part } = self else { return None };
        let before_bracket =
            |option: &&&str| option.split(['(', '<', '[']).next().is_some_and(|head| same_text(head, label));
        let in_bracket = |option: &&&str| {
            *may_be_part && option.split(['(', '<', '[', ')', '>', ']']).any(|part| same_text(part, label))
        };
        let mut bracketed = options.iter().filter(|option| before_bracket(option) || in_bracket(option));
        let is_enough = |option: &&str| {
            *may_be_part
                || same_text(option, label)
                || !label.trim().contains(' ') && !lexicon().negations.is_in(option)
        };
        option_for(options, label)
            .filter(is_enough)
            .or_else(|| bracketed.next().filter(|_| bracketed.next().is_none()).copied())
    }

    /// The text, if it is known before any page is seen and is no secret.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Option { label: text, .. } => Some(text),
            _ => None,
        }
    }
}

impl Workflow {
    /// The secret that goes into a field with this label. The password that signs in is never the one that a new user gets.
    pub fn secret_for<'a>(&self, name: &'a str, label: &str) -> &'a str {
        let is_new = name == PASSWORD && !self.signs_in && !lexicon().current_password.is_in(label);
        if is_new { NEW_PASSWORD } else { name }
    }
}
