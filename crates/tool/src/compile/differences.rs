//! How a record differs after the example: what a call must show, and what else may change.

use super::arguments::{Tracing, without};
use super::draft::{Draft, Sources};
use super::rows::for_any_index;
use super::values::{Known, are_akin, with_wildcards};
use super::writes::numbered;
use crate::fields::same_values;
use crate::program::{Format, Hole, Kind, Proof, Source, Template};
use crate::read::Item;

fn in_any_row(name: &str) -> String {
    numbered(name).map_or_else(|| name.to_owned(), |(start, _, end)| format!("{start}*{}", in_any_row(end)))
}

impl Draft<'_> {
    /// `again` is a second reading after the write.
    pub(super) fn difference(&self, before: &Item, after: &Item, again: &Item) -> Option<Proof> {
        if self.has_vanished(before, after) {
            return None;
        }
        let (unsteady, changed) = (after.fields.differing(&again.fields), before.fields.differing(&after.fields));
        let mut shows = self.shown_arguments(before, after);
        shows.retain(|name, _| !unsteady.contains(&name.as_str()));
        let is_news = |name: &String| changed.iter().any(|own| crate::text::fits_name(name, own));
        let sent: Vec<_> = self.writes().iter().map(|at| &self.example.seen[*at].fields).collect();
        let has_arguments = shows.keys().any(is_news);
        let is_sent_constant = |name: &&str| {
            let mut sources = self.program.writes.values().flat_map(|own| own.fields.iter().flatten());
            sources.any(|(field, source)| {
                are_akin(field, name)
                    && source.is_constant()
                    && sent.iter().any(|own| same_values(own.get(field), after.fields.get(name)))
            })
        };
        let has_constants = changed.iter().any(is_sent_constant);
        let is_incidental = |name: &str| {
            let is_bookkeeping = |value: &String| {
                let is_user = !value.is_empty() && *value == self.example.username;
                is_user || self.example.is_clock(value) || self.example.is_token(value)
            };
            unsteady.contains(&name) || after.hidden.contains(name) || after.fields.get(name).iter().any(is_bookkeeping)
        };
        let mut may_change: Vec<String> = Vec::new();
        for name in changed
            .iter()
            .filter(|name| !shows.keys().any(|own| crate::text::fits_name(own, name)))
            .copied()
            .collect::<Vec<_>>()
        {
            let values = after.fields.get(name);
            let source = self
                .program
                .writes
                .values()
                .flat_map(|own| own.fields.iter().flatten())
                .find(|(own, _)| are_akin(own, name));
            let was_sent = |field: &str| sent.iter().any(|own| same_values(own.get(field), values));
            // A count or a time differs from record to record, and a state doesn't.
            let is_state = values.len() <= 1
                && !values.iter().any(|own| own.contains(char::is_numeric))
                && name.matches('.').count() <= 1
                && for_any_index(name) == name;
            match source {
                _ if is_incidental(name) => may_change.push(for_any_index(name)),
                Some((field, Source::Derived)) if was_sent(field) && Hole::can_name(field) => {
                    drop(shows.insert(
                        name.to_owned(),
                        Source::one(Template::hole(&format!("{}.{field}", crate::scope::SENT))),
                    ))
                }
                Some((field, source)) if source.is_constant() && was_sent(field) => {
                    drop(shows.insert(name.to_owned(), source.clone()))
                }
                _ if is_state
                    && !has_arguments
                    && !has_constants
                    && !self.known.iter().any(|own| self.is_written(own)) =>
                {
                    drop(shows.insert(
                        name.to_owned(),
                        Source::Values(values.iter().map(|own| Template::text(own)).collect()),
                    ))
                }
                _ => may_change.push(for_any_index(name)),
            }
        }
        // What holds the time or the user of the last change may have held the same before the example.
        may_change.extend(
            after
                .fields
                .names()
                .filter(|name| is_incidental(name) && !after.hidden.contains(*name) || unsteady.contains(name))
                .map(for_any_index),
        );
        let sources = self.program.writes.values().flat_map(|own| own.fields.iter().flatten());
        let tokens = sources.filter(|(name, source)| **source == Source::Token && after.hidden.contains(*name));
        may_change.extend(tokens.map(|(name, _)| name.clone()));
        let mut may_change: Vec<String> =
            may_change.iter().map(|name| in_any_row(&self.with_key(&self.without_arguments(name)))).collect();
        may_change.sort();
        may_change.dedup();
        let is_evidence = shows.keys().any(is_news);
        let shows = self.for_any_record(shows, &after.fields, before);
        is_evidence.then(|| Proof { shows, may_change, ..Proof::default() })
    }

    /// Whether the field that held the record's key is no longer there, so that there is no record to compare.
    fn has_vanished(&self, before: &Item, after: &Item) -> bool {
        let is_records_key = |value: &str| self.known.iter().any(|own| own.is_key() && own.value == value);
        let has_one_record = self.program.parameters.len() == 1;
        has_one_record && before.fields.pairs().any(|(name, value)| is_records_key(value) && !after.fields.has(name))
    }

    fn is_list_item(&self, known: &Known) -> bool {
        let mut sources = self.program.writes.values().flat_map(|own| own.fields.iter().flatten());
        sources
            .any(|(_, own)| matches!(own, Source::Added { item, .. } | Source::Removed(item) if item.uses(&known.hole)))
    }

    fn without_arguments(&self, name: &str) -> String {
        let part = |part: &str| {
            if self.known.iter().any(|known| !known.is_key() && known.value == part) {
                "*".to_owned()
            } else {
                part.to_owned()
            }
        };
        name.split('.').map(part).collect::<Vec<_>>().join(".")
    }

    /// The fields of a record that show what was written.
    pub(super) fn shown_arguments(&self, before: &Item, after: &Item) -> Sources {
        let kept = Item { options: after.options.clone(), ..before.clone() };
        let tracing = Tracing { at: self.example.seen.len(), sent: &after.fields, kept: &kept, is_keyed: true };
        let is_written = |hole: &Hole| {
            let parameter =
                self.known.iter().find(|known| known.hole == hole.name).and_then(|known| known.parameter.as_ref());
            self.known
                .iter()
                .any(|known| parameter.is_some() && known.parameter.as_ref() == parameter && self.is_written(known))
        };
        let mut shows = Sources::new();
        for (name, source) in self.arguments_in(&tracing) {
            let is_whole = |own: &&Template| {
                own.only_hole().is_some_and(is_written)
                    || own.literal().is_some()
                    || own.holes().all(is_written) && own.holes().count() == 1 && with_wildcards(own) == **own
            };
            let general = for_any_index(&name);
            let is_named_by_value = self
                .known
                .iter()
                .any(|known| self.is_content(known) && known.is_shown_in(&name) && known.value.parse::<f64>().is_err());
            if !source.templates().iter().all(is_whole) || is_named_by_value || shows.contains_key(&general) {
                continue;
            }
            // A list that was empty in the example shows just its new item.
            let is_added = |own: &Source| matches!(own, Source::Added { item, .. } if source.templates() == [item]);
            let source = match self
                .program
                .writes
                .values()
                .flat_map(|own| own.fields.iter().flatten())
                .any(|(_, own)| is_added(own))
            {
                true => Source::Added { item: source.templates()[0].clone(), to: None },
                false => source,
            };
            if general == name {
                shows.insert(name, source);
            }
        }
        for list in after.fields.names().map(for_any_index).filter(|name| name.matches('*').count() == 1) {
            let (old, new) = (before.fields.matching(&list), after.fields.matching(&list));
            let only_one = |all: &[String], others: &[String]| {
                <[String; 1]>::try_from(without(all, others)).ok().filter(|_| without(others, all).is_empty())
            };
            // A text that makes a row of its own may be added twice, so its rows are counted.
            let argument = |[text]: [String; 1]| {
                self.known
                    .iter()
                    .filter(|known| self.is_written(known) && (known.is_key() || self.is_list_item(known)))
                    .find_map(|known| Some(known.template(known.format_of(&text)?)))
            };
            if let Some(item) = only_one(&new, &old).and_then(argument) {
                shows.insert(list, Source::Added { item, to: None });
            } else if let Some(item) = only_one(&old, &new).and_then(argument) {
                shows.insert(list, Source::Removed(item));
            }
        }
        for (name, _) in after.fields.iter().filter(|(name, _)| self.is_false_box(after, name)) {
            shows.extend(
                self.known
                    .iter()
                    .find(|own| own.kind == Kind::Boolean && are_akin(&own.hole, name))
                    .map(|own| (name.to_owned(), Source::one(own.template(Format::Ticked)))),
            );
        }
        shows
    }

    fn is_false_box(&self, item: &Item, name: &str) -> bool {
        item.options.get(name).is_some_and(|options| options.len() == 1) && item.fields.get(name).is_empty()
    }
}
