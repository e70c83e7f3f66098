//! The source of a field that holds no argument: kept, a token, derived, or a constant.

use super::arguments::Tracing;
use super::draft::{Draft, Verdict};
use super::parameters::is_named;
use super::rows::for_any_index;
use super::served::Served;
use super::values::{Known, are_akin, best};
use crate::fields::{Fields, same_values};
use crate::gate::is_listed_with;
use crate::markup::html_text;
use crate::program::{Action, Format, Hole, Source, Template};
use crate::read::is_submitted;
use crate::scope::COPIED;
use crate::text::letters;
use crate::traffic::Request;

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

impl Draft<'_> {
    pub(super) fn other_source(
        &mut self,
        tracing: &Tracing,
        main: Option<&Served>,
        served: &[Served],
        name: &str,
        values: &[String],
    ) -> Source {
        let constant =
            Source::Values(values.iter().filter(|own| !own.is_empty()).map(|own| Template::text(own)).collect());
        let is_set_by_hand = self.example.gestures.iter().zip(&self.applies).any(|(own, applied)| {
            applied.is_empty()
                && matches!(own.action, Action::Fill | Action::Select | Action::Check)
                && is_named(&own.element, name)
        });
        let is_as_served = tracing.kept.fields.has(name) && same_values(values, tracing.kept.fields.get(name));
        if matches!(values, [only] if self.copied() == Some(only)) && !is_as_served {
            return Source::one(Template::hole(COPIED));
        } else if is_set_by_hand && !values.iter().any(|own| self.example.is_credential(own)) {
            return constant;
        } else if let Some(main) = main.filter(|_| is_as_served) {
            return self.unsteady(main, name).unwrap_or(Source::Kept);
        } else if values.iter().any(|own| self.example.is_token(own)) {
            return Source::Token;
        } else if is_point(name, tracing.sent) || self.is_overwritten(tracing.at, name) {
            return Source::Derived;
        } else if !name.starts_with('?') && self.is_of_every_call(name, values) {
            return constant;
        } else if name.starts_with('?') && self.is_in_pages_address(tracing.at, name, values) {
            return if values.iter().any(|own| self.example.is_credential(own)) { Source::Token } else { constant };
        } else if let Some(source) = self.served_elsewhere(tracing, served, name, values) {
            return source;
        }
        let is_computed = |text: &String| {
            let from_argument = |own: &Known| {
                !own.is_key()
                    && own.value.parse::<f64>().is_err()
                    && !letters(&own.value).is_empty()
                    && letters(text).contains(&letters(&own.value))
            };
            let is_random = is_uuid(text)
                && !self.example.seen[..tracing.at].iter().any(|seen| seen.exchange.body().contains(text.as_str()));
            self.example.is_clock(text)
                || is_random
                || self.example.recording.computed.contains(text)
                || self.known.iter().any(from_argument)
        };
        if values.iter().any(is_computed) {
            Source::Derived
        } else if values.iter().any(|own| self.example.is_credential(own)) {
            Source::Token
        } else {
            constant
        }
    }

    /// What a draft has in a field doesn't matter, if a later write puts an argument there.
    fn is_overwritten(&self, at: usize, name: &str) -> bool {
        let has_argument = |later: usize| {
            self.example.seen[later]
                .fields
                .get(name)
                .iter()
                .any(|own| self.known.iter().any(|known| !known.is_key() && known.format_of(own).is_some()))
        };
        self.writes().into_iter().any(|later| later > at && self.made_for(at, later).is_some() && has_argument(later))
    }

    /// Whether the page sent the same before any argument had been entered.
    fn is_of_every_call(&self, name: &str, values: &[String]) -> bool {
        let first = self.known.iter().map(|known| known.since).min().unwrap_or(0);
        let is_steady = |value: &String| {
            self.example.was_sent_before(first, name, value)
                && !self.example.is_credential(value)
                && !self.example.is_clock(value)
        };
        matches!(values, [only] if is_steady(only))
    }

    fn is_in_pages_address(&self, at: usize, name: &str, values: &[String]) -> bool {
        let page = self.example.seen[..at].iter().rfind(|seen| seen.request().navigates);
        let fields = page.map(|page| Request::get(page.exchange.address()).fields()).unwrap_or_default();
        fields.has(&name[1..]) && same_values(fields.get(&name[1..]), values)
    }

    /// A list with an argument in it, whose other items the app served for the record under another name.
    pub(super) fn added_to_other_field(
        &mut self,
        served: &[Served],
        name: &str,
        values: &[String],
        source: &Source,
    ) -> Option<Source> {
        let item = source
            .templates()
            .into_iter()
            .find(|own| own.only_hole().is_some_and(|hole| self.known.iter().any(|known| known.hole == hole.name)))
            .filter(|own| !self.is_records_key(own))?
            .clone();
        let items: Vec<String> = self
            .known
            .iter()
            .filter(|own| item.holes().any(|hole| hole.name == own.hole))
            .map(|own| own.value.clone())
            .collect();
        let fields = served
            .iter()
            .filter(|own| own.is_keyed)
            .flat_map(|own| own.item.fields.names().map(move |field| (own, for_any_index(field))));
        let is_base = |(own, field): &(&Served, String)| {
            let base = own.item.values(field).join(" ");
            Hole::can_name(field)
                && are_akin(name, field)
                && is_submitted(field)
                && !items.iter().any(|own| base.contains(own))
                && is_listed_with(&base, values, &items)
        };
        let (own, field) = best(fields.filter(is_base), |(_, field)| usize::MAX - field.len())?;
        let to = Template::hole(&format!("{}.{field}", self.add_served("before", own)));
        Some(Source::Added { item, to: Some(to) })
    }

    /// A served field that differs from one read to the next can't be compared.
    fn unsteady(&self, served: &Served, name: &str) -> Option<Source> {
        let of = |seen: &&super::example::Seen| {
            served.shape.items(seen.document()).pop().map(|item| item.fields.get(name).to_vec())
        };
        let later: Vec<Vec<String>> = self.example.repeats(served.at).iter().filter_map(of).collect();
        let (own, is_hidden) = (served.item.fields.get(name), served.item.hidden.contains(name));
        // A form may say which page led to it, and the program comes another way.
        let is_way_back = |value: &String| {
            self.example.seen[..served.at].iter().any(|seen| {
                seen.request().navigates
                    && seen
                        .exchange
                        .address()
                        .strip_suffix(value.as_str())
                        .is_some_and(|rest| ["", &self.example.origin].contains(&rest))
            })
        };
        if is_hidden && own.iter().any(is_way_back) {
            return Some(Source::Token);
        }
        let differs = match later.as_slice() {
            [first, second, ..] => first != second,
            // The form is gone. A token is a hidden field that other forms have with other values.
            _ => {
                let forms =
                    self.example.seen.iter().chain(&self.example.afterwards).flat_map(|seen| seen.document().forms());
                let others: Vec<Vec<String>> = forms
                    .filter(|form| form.hidden.contains(name))
                    .map(|form| form.fields.get(name).to_vec())
                    .collect();
                let is_single =
                    |value: &Vec<String>| others.iter().filter(|other| *other == value).count() == 1 || value == own;
                is_hidden
                    && others.iter().any(|other| other != own)
                    && others.iter().any(is_single)
                    && !self
                        .example
                        .afterwards
                        .iter()
                        .any(|seen| own.iter().all(|value| seen.exchange.body().contains(value.as_str())))
            }
        };
        differs.then_some(if is_hidden { Source::Token } else { Source::Derived })
    }

    /// A value that the app served for the record under another name, or in another reply.
    fn served_elsewhere(
        &mut self,
        tracing: &Tracing,
        served: &[Served],
        name: &str,
        values: &[String],
    ) -> Option<Source> {
        let is_rewritten = |theirs: &[String]| matches!((values, theirs), ([own], [theirs]) if !own.is_empty() && html_text(own) == html_text(theirs));
        let is_telling =
            values.iter().any(|own| !own.is_empty() && serde_json::from_str::<serde_json::Value>(own).is_err());
        let same_name =
            |field: &str| letters(crate::fields::last_name(field)) == letters(crate::fields::last_name(name));
        let mut found = Vec::new();
        for own in served.iter().filter(|own| own.is_keyed || self.verdicts[own.at] == Verdict::Write) {
            for field in own.item.fields.names().map(for_any_index).filter(|field| Hole::can_name(field)) {
                let (theirs, is_akin) = (
                    own.item.values(&field),
                    if same_values(values, &[]) { same_name(&field) } else { are_akin(name, &field) },
                );
                let is_only = || own.item.fields.iter().filter(|(_, other)| same_values(values, other)).count() == 1;
                let is_elsewhere = || {
                    served.iter().any(|other| {
                        !other.is_keyed && other.item.fields.iter().any(|(_, other)| same_values(values, other))
                    })
                };
                if same_values(values, &theirs) && (is_akin || is_telling && is_only() && !is_elsewhere()) {
                    found.push((own, field, Format::Plain, is_akin));
                } else if is_akin && is_rewritten(&theirs) {
                    found.push((own, field, Format::Html, is_akin));
                }
            }
        }
        let rank = |(own, field, _, is_akin): &(&Served, String, Format, bool)| {
            (
                *is_akin,
                own.item.fields == tracing.kept.fields,
                !own.shape.find,
                same_name(field),
                usize::MAX - field.len(),
            )
        };
        let (own, field, format, _) = best(found, rank)?;
        if let Some(unsteady) = self.unsteady(own, &field) {
            return Some(unsteady);
        }
        let read = self.add_served("before", own);
        Some(Source::one(Hole::new(&format!("{read}.{field}"), format).into()))
    }
}

/// A button that is a picture sends where it was clicked.
fn is_point(name: &str, sent: &Fields) -> bool {
    let button = name.strip_suffix(".x").or(name.strip_suffix(".y"));
    button.is_some_and(|button| {
        sent.names().filter(|own| own.starts_with(&format!("{button}."))).count() == 2
            && sent.has(&format!("{button}.x"))
            && sent.has(&format!("{button}.y"))
    })
}
