//! The values of a row that later requests carried.

use scraper::ElementRef;

use super::draft::Draft;
use super::example::{Seen, segments_of};
use super::parameters::enters;
use super::rows::{Sighting, place_of, selectors};
use super::values::{Known, are_akin, best};
use crate::fields::Fields;
use crate::program::{Hole, Kind, Place};
use crate::read::{Document, Node};
use crate::text::whole_at;
use crate::traffic::decoded;

/// How many elements of a row are searched for its key. A table that lays a page out has rows that hold all of it.
const MAX_ELEMENTS: usize = 150;

#[derive(Clone)]
pub struct Key {
    pub field: String,
    pub value: String,
    /// Where it stands, if the row has no field for it.
    pub place: Option<Place>,
    /// How many kinds of later request carry it.
    pub uses: usize,
}

impl Draft<'_> {
    /// How many kinds of request carry a value from some exchange on, where none did before.
    pub(super) fn uses(&self, value: &str, since: usize) -> usize {
        let mut kinds: Vec<(&str, &str)> = Vec::new();
        for (at, seen) in self.example.seen.iter().enumerate().skip(since) {
            // What a form had by itself didn't come from the row. A row's own form hides its key.
            let is_served = |name: &str| {
                let forms = self.example.seen[..at]
                    .iter()
                    .enumerate()
                    .flat_map(|(from, own)| own.document().forms().iter().map(move |form| (from, form)));
                forms.into_iter().any(|(from, form)| {
                    form.fields.get(name) == [value] && (from >= since || !form.hidden.contains(name))
                })
            };
            let is_new = |(name, own): &(String, String)| {
                let is_part = name.ends_with('/') && whole_at(own, value).is_some();
                (own == value || is_part)
                    && !self.example.was_sent_before(since, name, own)
                    && (seen.request().is_safe() || !is_served(name))
            };
            let kind = (seen.request().method.as_str(), seen.request().path());
            if seen.carried.iter().any(is_new) && !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        kinds.len()
    }

    pub(super) fn is_in_later_address(&self, value: &str, since: usize) -> bool {
        let mut later = self.example.seen.iter().skip(since);
        later.any(|seen| seen.request().url.split(['/', '=', '&', '?']).any(|part| decoded(part) == value))
    }

    pub(super) fn keys(&self, list: &Seen, sighting: &Sighting, since: usize, known: &Known) -> Vec<Key> {
        let document = list.document();
        // The argument is its own key, unless other rows show that a label and its key may differ.
        let is_spent = |key: &Key| {
            let is_argument = self.known.iter().any(|own| !own.is_key() && own.value == key.value);
            let is_only_picked =
                key.value == known.value && !self.gestures_of(&known.hole).any(|own| enters(own, known));
            is_argument
                && !(is_only_picked
                    && key.place.is_some()
                    && !self.is_served_option(known)
                    && differs_from_labels(document, sighting, key))
        };
        let mut keys = match sighting.row {
            Node::Element(row) => self.keys_in_markup(document, row, since),
            Node::Json(_) => Vec::new(),
        };
        let item = sighting.item(document);
        for (field, values) in
            item.fields.iter().filter(|(field, _)| Hole::can_name(field) && !item.fields.is_list(field))
        {
            if let [value] = values
                && !matches!(value.as_str(), "" | "true" | "false")
            {
                keys.push(Key {
                    field: field.to_owned(),
                    value: value.clone(),
                    place: None,
                    uses: self.uses(value, since),
                });
            }
        }
        keys.retain(|key| {
            key.uses > 0
                && key.value.contains(char::is_alphanumeric)
                && !is_spent(key)
                && !self.example.is_token(&key.value)
        });
        keys.retain(|key| self.tells_rows_apart((list, since), sighting, key, known));
        // The part of a link that says what kind of page it leads to stands in other links too.
        let is_rows_own = |key: &Key| match (&key.place, sighting.row) {
            (Some(place), Node::Element(row)) if place.after.ends_with('/') => {
                let start = format!("{}{}", place.after, key.value);
                list.exchange.body().matches(&start).count() <= row.html().matches(&start).count()
            }
            _ => true,
        };
        let is_named_later = |key: &Key| {
            let later = self.example.seen.iter().skip(since).flat_map(|seen| &seen.carried);
            later.into_iter().any(|(name, value)| *value == key.value && are_akin(name, &key.field))
        };
        keys.sort_by_cached_key(|key| {
            std::cmp::Reverse((
                is_rows_own(key),
                key.uses,
                key.place.is_some(),
                !key.field.contains('.'),
                is_named_later(key),
                usize::MAX - key.field.len(),
            ))
        });
        // Whatever else the row gives to the write is kept, and is no key.
        let mut chosen: Vec<Key> = Vec::new();
        for key in keys {
            let is_another = chosen.iter().all(|own| own.value != key.value)
                && matches!(sighting.row, Node::Json(_))
                && self.is_in_later_address(&key.value, since);
            if chosen.is_empty() || is_another {
                chosen.push(key);
            } else if chosen.iter().all(|own| own.value != key.value) && are_of_one_query(&chosen[0], &key) {
                chosen.push(Key { field: format!("key_{}", chosen.len() + 1), ..key });
            }
        }
        chosen
    }

    /// Whether the rows of other records have such a key too, and never the same, in all earlier replies.
    fn tells_rows_apart(&self, (list, since): (&Seen, usize), sighting: &Sighting, key: &Key, known: &Known) -> bool {
        let mut read = sighting.read.clone();
        read.values.extend(key.place.clone().map(|place| (key.field.clone(), place)));
        let items = self
            .example
            .task()
            .filter(|(at, seen)| {
                // Lists of other things have the same shape in JSON, and other markup in a page.
                let is_same_list = key.place.is_some() || seen.last_request().path() == list.last_request().path();
                *at < since && seen.has_reply() && is_same_list
            })
            .flat_map(|(_, seen)| read.items(seen.document()));
        let is_others = |item: &crate::Item| {
            let shown = item.values(&sighting.field);
            !shown.is_empty()
                && !shown.iter().any(|own| self.known.iter().any(|other| other.is_in(own)) || known.is_in(own))
        };
        let theirs: Vec<crate::Item> = items.filter(is_others).collect();
        let own = read.item(list.document(), &sighting.row);
        let has_same_columns = |item: &&crate::Item| key.place.is_none() || item.fields.names().eq(own.fields.names());
        let alike: Vec<Vec<String>> =
            theirs.iter().filter(has_same_columns).map(|item| item.values(&key.field)).collect();
        // A table's heading and its foot are rows too.
        (alike.len() <= 2 || alike.iter().any(|own| !own.is_empty()))
            && !theirs.iter().any(|item| item.values(&key.field).contains(&key.value))
    }

    fn keys_in_markup(&self, document: &Document, row: ElementRef, since: usize) -> Vec<Key> {
        let (mut keys, later) =
            (Vec::<Key>::new(), self.example.seen.iter().skip(since).flat_map(|seen| &seen.carried));
        let later: Vec<&str> = later.map(|(_, value)| value.as_str()).collect();
        for element in row.descendent_elements().take(MAX_ELEMENTS) {
            for (attribute, text) in element
                .value()
                .attrs()
                .filter(|(name, _)| !matches!(*name, "class" | "style" | "type" | "colspan" | "rowspan" | "tabindex"))
            {
                let mut parts = parts_of(attribute, text);
                parts.retain(|(_, value)| later.iter().any(|own| own.contains(value.as_str())));
                parts.retain(|(place, value)| place.is_in_address() || self.is_posted_as_named(place, value, since));
                // An id must begin with a letter, so a key in one has some word before it.
                let ending = later
                    .iter()
                    .filter_map(|value| Some((text.strip_suffix(value)?, *value)))
                    .filter(|_| attribute == "id");
                if let Some((start, value)) = best(ending, |(_, value)| value.len()) {
                    parts.push((
                        Place { attribute: attribute.to_owned(), after: start.to_owned(), ..Place::default() },
                        value.to_owned(),
                    ));
                }
                for (part, value) in parts {
                    let uses = self.uses(&value, since);
                    let start = text.find(&part.after).map_or("", |at| &text[..at + part.after.len()]);
                    let is_plain = part.after.starts_with('?')
                        && !start.contains("://")
                        && !self.known.iter().any(|own| own.is_in(start))
                        && whole_at(start, &value).is_none();
                    let content = serde_json::Value::from(if is_plain { start } else { part.after.as_str() });
                    let by_content = format!("{}[{attribute}*={content}]", element.value().name());
                    let ats = Some(by_content)
                        .filter(|_| element != row && !part.after.is_empty())
                        .into_iter()
                        .chain(selectors(row, element));
                    if uses > 0
                        && let Some(place) = place_of(document, row, ats.map(|at| Place { at, ..part.clone() }), &value)
                    {
                        keys.push(Key { field: "key".to_owned(), value, place: Some(place), uses });
                    }
                }
            }
        }
        keys
    }

    /// What an attribute holds as a query is sent under the same names.
    fn is_posted_as_named(&self, place: &Place, value: &str, since: usize) -> bool {
        let Some(name) = place.after.strip_prefix('&').and_then(|own| own.strip_suffix('=')) else { return true };
        self.example
            .seen
            .iter()
            .skip(since)
            .flat_map(|seen| &seen.carried)
            .any(|(own, sent)| own == name && sent == value)
    }

    /// A reply about the record may give a further key that later requests carry, such as that of a search.
    pub(super) fn add_further_keys(&mut self) {
        let example = self.example;
        for (at, seen) in example.task().filter(|(_, seen)| seen.request().is_safe() && seen.has_reply()) {
            let Some(parameter) = self.carried(at, false).first().map(|known| known.parameter.clone()) else {
                continue;
            };
            let Some((field, value)) = (at + 1..example.seen.len()).find_map(|later| self.made_for(at, later)) else {
                continue;
            };
            let is_old = example.seen[..=at].iter().any(|own| own.request().url.contains(&value))
                || example.seen[..at].iter().any(|own| own.exchange.body().contains(&value));
            // One row's place among others is no way to that row.
            let first_number = field.split('.').position(|part| part.parse::<usize>().is_ok());
            let list = first_number.map(|at| field.split('.').take(at).chain(["1", ""]).collect::<Vec<_>>().join("."));
            let is_among_others = list.is_some_and(|second| {
                Fields::of_json(seen.document().json()).names().any(|own| own.starts_with(&second))
            });
            if seen.document().html.is_none()
                && !is_among_others
                && !is_old
                && Hole::can_name(&field)
                && self.known.iter().all(|known| known.value != value)
            {
                let hole = format!("{}.{field}", self.add_read("served", self.read_of(at), at));
                self.known.push(Known { hole, value, kind: Kind::Text, since: at + 1, parameter });
            }
        }
    }
}

/// A row's link may have several values of its own, such as a key and a signature.
fn are_of_one_query(left: &Key, right: &Key) -> bool {
    let places = left.place.as_ref().zip(right.place.as_ref());
    places.is_some_and(|(left, right)| {
        left.attribute == right.attribute
            && left.after != right.after
            && [left, right].iter().all(|own| own.after.ends_with('='))
    })
}

fn differs_from_labels(document: &Document, sighting: &Sighting, key: &Key) -> bool {
    let mut read = sighting.read.clone();
    read.values.extend(key.place.clone().map(|place| (key.field.clone(), place)));
    let ends_in_label =
        |item: &crate::Item| match (item.values(&key.field).first(), item.values(&sighting.field).first()) {
            (Some(key), Some(label)) => key != label && key.ends_with(label.as_str()) && !label.is_empty(),
            _ => false,
        };
    read.items(document).iter().any(ends_in_label)
}

/// The stretches of an attribute that may be a key, each with its place. Those of a query come first.
pub fn parts_of(attribute: &str, text: &str) -> Vec<(Place, String)> {
    let place = |after: &str, before: &str| Place {
        attribute: attribute.to_owned(),
        after: after.to_owned(),
        before: before.to_owned(),
        ..Place::default()
    };
    let mut places = Vec::new();
    if place("", "").is_in_address() && !text.starts_with("javascript:") {
        let (path, query) = text.split_once('?').unwrap_or((text, ""));
        let names = query.split('&').filter_map(|pair| pair.split_once('=')).map(|(name, _)| name);
        places.extend(
            names.enumerate().map(|(at, name)| place(&format!("{}{name}=", if at == 0 { '?' } else { '&' }), "&")),
        );
        let host = if path.contains("://") {
            path.len() - segments_of(path).iter().map(|(_, own)| own.len() + 1).sum::<usize>().min(path.len())
        } else {
            0
        };
        let starts = [0]
            .into_iter()
            .filter(|_| host == 0)
            .chain(path.match_indices('/').map(|(at, _)| at + 1).filter(|at| *at > host));
        places
            .extend(starts.map(|start| place(&path[host..start], if path[start..].contains('/') { "/" } else { "?" })));
    } else if text.contains('&') && !text.contains(['(', ' ']) && text.split('&').all(|pair| pair.contains('=')) {
        // A script may post what an attribute holds as a query.
        let names = text.split('&').skip(1).filter_map(|pair| Some(pair.split_once('=')?.0));
        places.extend(names.map(|name| place(&format!("&{name}="), "&")));
    } else {
        places.push(place("", ""));
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && *word != text);
        for (start, word) in words.filter_map(|word| Some((whole_at(text, word)?, word))) {
            let next: String = text[start + word.len()..].chars().take(1).collect();
            places.push(place(&text[..start], &next));
        }
    }
    places
        .into_iter()
        .filter_map(|place| Some((place.clone(), place.part_of(text).filter(|value| !value.is_empty())?)))
        .collect()
}
