//! A target with its slots bound for the task at hand.

use trodden_page::address;
use trodden_page::role::{self, Family};
use trodden_page::text::Template;

use super::{Markup, Match, Surroundings};
use crate::lexicon::Words;
use crate::lexicon::form::Form;
use crate::memory::{Argument, Source, Target};

#[derive(Clone, Debug, PartialEq)]
pub struct BoundTarget {
    pub role: String,
    pub family: Family,
    pub name: Wanted,
    /// The fixed words of a name that has a slot, such as "Edit".
    pub verb: Words,
    pub caption: Words,
    pub section: Words,
    pub row: Option<Wanted>,
    /// A second value that its row holds.
    pub row_detail: Option<Wanted>,
    pub glyph: String,
    pub shows_value: bool,
    pub position: Option<(usize, usize)>,
    /// The pattern of the address that it led to.
    pub link: String,
    pub reference: Reference,
    pub markup: Option<Markup>,
}

/// A recorded id. It is no part of what a target is, so it never tells two apart.
#[derive(Clone, Debug)]
pub struct Reference(pub String);

impl PartialEq for Reference {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// What a name or a row should say.
#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    /// Always the same, which may be nothing.
    Fixed(Words),
    /// The task's value. `dress` is what the example's text held around it, and `other_dress` a looser form of that.
    Bound { value: Words, dress: Option<Surroundings>, other_dress: Option<Surroundings>, seen: Words, is_loose: bool },
    /// The task doesn't say, but the example did this, perhaps by its place in the list.
    Open { seen: Words, rank: Option<i32>, is_from_task: bool },
}

impl Wanted {
    fn of(argument: &Argument, found: &Match) -> Self {
        let seen = Words::of_value(&argument.seen);
        let slot = argument.task_slots().next();
        match (&argument.source, slot.and_then(|slot| found.values[slot].as_deref())) {
            (Source::Task { template, form }, Some(value)) => Self::Bound {
                value: Words::of_value(value),
                dress: Surroundings::of(template).0,
                other_dress: Surroundings::of(template).1,
                seen: if found.repeats(argument) { seen } else { Words::default() },
                is_loose: *form == Form::Loose,
            },
            (Source::Rank(rank), _) => Self::Open { seen, rank: Some(*rank), is_from_task: false },
            _ => Self::Open { seen, rank: None, is_from_task: slot.is_some() },
        }
    }
}

impl BoundTarget {
    pub fn new(target: &Target, arguments: &[Argument], found: &Match) -> Self {
        let wanted = |slot: usize| arguments.get(slot).map(|argument| Wanted::of(argument, found));
        let name = target.name.slots().next().and_then(wanted);
        let fixed = |name: &Template| Words::of_name(name.wording().trim());
        Self {
            role: target.role.clone(),
            family: role::family(&target.role),
            verb: if name.is_some() && target.name.wording().contains(char::is_alphanumeric) {
                fixed(&target.name)
            } else {
                Words::default()
            },
            name: name.unwrap_or_else(|| Wanted::Fixed(fixed(&target.name))),
            caption: Words::of_name(&target.caption),
            section: Words::of_name(&target.section),
            row: target.row.and_then(wanted),
            row_detail: target.row_detail.and_then(wanted),
            glyph: target.glyph.clone(),
            shows_value: target.shows_value,
            position: target.position,
            link: address::pattern(target.hints.attribute("href"), &[]),
            reference: Reference(target.hints.reference.clone()),
            markup: Markup::of(&target.hints, target.label()),
        }
    }

    /// The same with its values in their looser dresses, if any has one.
    pub fn loosened(&self) -> Option<Self> {
        let mut loose = self.clone();
        for wanted in [&mut loose.name].into_iter().chain(&mut loose.row).chain(&mut loose.row_detail) {
            if let Wanted::Bound { dress, other_dress: other @ Some(_), .. } = wanted {
                *dress = other.take();
            }
        }
        (loose != *self).then_some(loose)
    }

    /// How well a step that was taken, known by its role and name, could be this target: from 0 to 1.
    pub fn resembles(&self, role: &str, family: Family, name: &Words) -> f32 {
        let same_role = if family == self.family && role == self.role {
            1.0
        } else {
            0.8 * f32::from(u8::from(family == self.family && self.family != Family::Other))
        };
        match &self.name {
            Wanted::Fixed(own) if own.is(name) || self.caption.is(name) => same_role.max(0.7),
            Wanted::Fixed(own) if own.is_empty() => same_role * if name.is_empty() { 0.9 } else { 0.4 },
            Wanted::Fixed(own) => same_role * 0.6 * own.likeness(name).powi(2),
            _ if self.verb.within(name) < 1.0 && !self.verb.is_empty() => 0.0,
            Wanted::Bound { value, .. } => {
                same_role * (0.3 + 0.7 * if value.is(name) { 1.0 } else { value.within(name) })
            }
            Wanted::Open { seen, .. } => same_role * (0.45 + 0.55 * seen.likeness(name)),
        }
    }
}
