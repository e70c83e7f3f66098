//! Each parameter's type, and the gestures that apply it.

use super::draft::Draft;
use super::values::{Known, are_akin, typed};
use crate::program::{Action, Format, Kind, Parameter};
use crate::recording::{Control, Element, Event};
use crate::text::{fold_case, letters, named_by};

pub fn is_named(element: &Element, name: &str) -> bool {
    element.names.iter().any(|own| are_akin(own, name))
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Whether a gesture gives this value to a control.
pub fn enters(gesture: &Event, known: &Known) -> bool {
    match gesture.action {
        Action::Check => {
            known.kind == Kind::Boolean && gesture.value == known.value && gesture.element.control == Control::Toggle
        }
        Action::Select => !named_by(&known.value, &gesture.value.lines().collect::<Vec<_>>(), |label| label).is_empty(),
        Action::Slide => gesture.value.parse::<f64>().is_ok_and(|shown| known.value.parse() == Ok(shown)),
        Action::Upload => gesture.value.lines().any(|name| name == file_name(&known.value)),
        Action::Fill if is_reformatted(gesture, known) => true,
        Action::Fill | Action::Pick | Action::Prompt => known.is_in(&gesture.value) && !is_left_over(gesture, known),
        Action::Goto => known.is_in(&crate::traffic::decoded(&gesture.value.replace('+', " "))),
        _ => false,
    }
}

/// A field may put its own marks between the keys.
pub fn is_reformatted(gesture: &Event, known: &Known) -> bool {
    !known.is_in(&gesture.value)
        && !letters(&known.value).is_empty()
        && letters(&gesture.value) == letters(&known.value)
}

/// Whether the value only stands in the text that the field held already.
fn is_left_over(gesture: &Event, known: &Known) -> bool {
    let before = gesture.element.before.trim();
    !before.is_empty() && gesture.value.trim() != before && !known.is_in(&gesture.value.replacen(before, "", 1))
}

impl Draft<'_> {
    pub(super) fn add_parameters(&mut self) {
        let example = self.example;
        for (name, values) in &example.recording.arguments {
            for (kind, value) in values.iter().map(|value| typed(value)) {
                self.known.push(Known { hole: name.clone(), value, kind, since: 0, parameter: Some(name.clone()) });
            }
        }
        for (at, gesture) in example.gestures.iter().enumerate() {
            let mut applied = self.applied_by(gesture);
            applied.retain(|name| !self.only_stands_near(at, name));
            self.applies.push(applied);
        }
        for (name, values) in &example.recording.arguments {
            let parameter = self.parameter(name, values.len() > 1);
            let since = self.gestures_of(name).next().map_or(0, |first| first.first_exchange);
            for known in self.known.iter_mut().filter(|known| known.hole == *name) {
                (known.kind, known.since) = (parameter.kind, since);
                if known.kind == Kind::File {
                    known.value = file_name(&known.value).to_owned();
                }
            }
            self.program.parameters.insert(name.clone(), parameter);
        }
    }

    pub(super) fn gestures_of(&self, parameter: &str) -> impl Iterator<Item = &Event> {
        let applying = self.example.gestures.iter().zip(&self.applies);
        applying.filter(move |(_, applied)| applied.iter().any(|own| own == parameter)).map(|(gesture, _)| gesture)
    }

    /// A box that happens to show a value is no row of it, if the element has a name of its own and the value is
    /// picked on the next page.
    fn only_stands_near(&self, at: usize, name: &str) -> bool {
        let (gestures, own) = (&self.example.gestures, &self.example.gestures[at]);
        let shows = |gesture: &Event| self.known.iter().any(|known| known.hole == name && gesture.shows(&known.value));
        let mut named = own.clone();
        named.element.locators.retain(|locator| locator.has.is_none());
        let is_in_row = own
            .element
            .locators
            .iter()
            .flat_map(|locator| &locator.row)
            .any(|row| matches!(row.as_str(), "tr" | "li") || row.starts_with('['));
        let is_picked_later = gestures[at + 1..].iter().any(|later| later.address != own.address && shows(later));
        own.action == Action::Click
            && !is_in_row
            && !shows(&named)
            && named.element.locators.iter().any(|own| own.name.is_some())
            && is_picked_later
    }

    /// Of parameters with one value, a control takes the one that it is named for, or else the next that has none.
    fn applied_by(&self, gesture: &Event) -> Vec<String> {
        let is_picked = |known: &Known| {
            let spelled = super::spellings(&[(String::new(), vec![known.value.clone()])].into());
            spelled.iter().any(|text| gesture.shows(text))
        };
        let mut fitting: Vec<&Known> = self.known.iter().filter(|own| enters(gesture, own) || is_picked(own)).collect();
        // A text that is one value as it stands is no other value with the field's own marks.
        if fitting.iter().any(|own| own.value == gesture.value) {
            fitting.retain(|own| gesture.action != Action::Fill || !is_reformatted(gesture, own));
        }
        // A value that is part of a longer one is not meant by it.
        let is_part = |own: &Known| {
            let (is_entered, value) = (enters(gesture, own), fold_case(&own.value));
            let holds = |other: &&Known| fold_case(&other.value) != value && own.is_in(&other.value);
            fitting.iter().any(|other| holds(other) && enters(gesture, other) == is_entered)
        };
        let mut applied: Vec<String> = Vec::new();
        for known in fitting.iter().filter(|own| !is_part(own)) {
            let alike = fitting.iter().filter(|other| other.value == known.value);
            let rank = |own: &&&Known| {
                let is_elsewhere =
                    self.example.gestures.iter().any(|other| enters(other, own) && is_named(&other.element, &own.hole));
                (is_named(&gesture.element, &own.hole), !is_elsewhere, self.gestures_of(&own.hole).next().is_none())
            };
            let Some(chosen) = super::values::best(alike, rank) else { continue };
            let is_spare_box = chosen.kind == Kind::Boolean && !matches!(rank(&chosen), (true, ..) | (_, true, true));
            let is_rows_box = chosen.kind == Kind::Boolean
                && fitting.iter().any(|other| other.kind != Kind::Boolean)
                && !rank(&chosen).0;
            if !applied.contains(&chosen.hole) && !is_spare_box && !is_rows_box {
                applied.push(chosen.hole.clone());
            }
        }
        applied
    }

    fn parameter(&self, name: &str, list: bool) -> Parameter {
        let own: Vec<&Known> = self.known.iter().filter(|known| known.hole == name).collect();
        let entered: Vec<&Event> =
            self.gestures_of(name).filter(|gesture| own.iter().any(|own| enters(gesture, own))).collect();
        let is_into = |control: Control| entered.iter().any(|gesture| gesture.element.control == control);
        let is_respelled = |gesture: &&Event| own[0].format_of(&gesture.value) == Some(Format::Comma);
        let is_option = |gesture: &Event| {
            gesture.element.control == Control::Radio
                || gesture.element.locators.iter().any(|own| own.role.as_deref() == Some("option"))
        };
        let kind = match own[0].kind {
            _ if is_into(Control::Password) => Kind::Secret,
            _ if is_into(Control::File) => Kind::File,
            _ if is_into(Control::Select) => Kind::Option,
            Kind::Text if entered.iter().any(|gesture| gesture.action == Action::Slide) => Kind::Number,
            Kind::Text if is_into(Control::Number) || entered.iter().any(is_respelled) => Kind::Number,
            Kind::Text if entered.is_empty() && self.gestures_of(name).any(is_option) => Kind::Option,
            kind => kind,
        };
        let label = entered.last().and_then(|gesture| gesture.element.names.first());
        Parameter {
            kind,
            list,
            description: label
                .map_or_else(|| name.replace('_', " "), |label| label.trim_end_matches([':', '*', ' ']).to_owned()),
            example: if kind == Kind::Secret {
                Vec::new()
            } else {
                own.iter().map(|known| known.value.clone()).collect()
            },
            ..Parameter::default()
        }
    }
}
