//! The form or the object that the app served, and that a request sends back.

use serde_json::Value;

use super::asked::Entry;
use crate::fields::{Fields, same_values};
use crate::gate::shape_of;
use crate::markup::html_text;
use crate::proof::Change;
use crate::read::{Document, Item, is_submitted};
use crate::text::{fold_case, letters};
use crate::traffic::Request;

pub struct Served {
    pub item: Item,
    /// The request's fields, under the names that the item has for them.
    pub sent: Fields,
    /// Whether it is an object, of which a request may send a part.
    pub is_object: bool,
}

/// Every object of a value, outermost first.
pub fn objects_of(json: &Value) -> Vec<&Value> {
    let inner: Vec<&Value> = match json {
        Value::Object(members) => members.values().collect(),
        Value::Array(items) => items.iter().collect(),
        _ => Vec::new(),
    };
    Some(json).filter(|own| own.is_object()).into_iter().chain(inner.into_iter().flat_map(objects_of)).collect()
}

pub fn is_named(object: &Value, names: &[String]) -> bool {
    let mut texts = object.as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
    texts.any(|text| names.iter().any(|name| fold_case(name) == fold_case(text)))
}

/// The objects of a request that may be a served record. If one has its name and most of its fields, no other is.
fn counterparts<'a>(record: &Fields, body: &'a Value, names: &[String]) -> Vec<&'a Value> {
    let is_it = |object: &&Value| {
        let sent = Fields::of_json(object);
        is_named(object, names) && 2 * record.names().filter(|name| sent.has(name)).count() > record.names().count()
    };
    let named: Vec<&Value> = objects_of(body).into_iter().filter(is_it).collect();
    if named.is_empty() { objects_of(body) } else { named }
}

/// An editor sends a text back in its own markup, and a script a time stamp without its time.
fn is_respelled(served: &[String], sent: &[String]) -> bool {
    let ([served], [sent]) = (served, sent) else { return false };
    let day = |text: &str| text.get(..10).and_then(|day| day.parse::<jiff::civil::Date>().ok());
    let text = |markup: &str| letters(&html_text(markup));
    let number = |text: &str| text.parse::<f64>().ok();
    match (day(served), number(served)) {
        (Some(own), _) => day(sent) == Some(own),
        (_, Some(own)) => number(sent) == Some(own),
        (None, None) => text(served) == text(sent),
    }
}

impl Served {
    /// The form or the object of a document that has most of a request's fields, and at least half of them. An object
    /// must have a record's name, or have come from the request's own address.
    pub fn in_document(document: &Document, request: &Request, names: &[String]) -> Option<Self> {
        let forms =
            document.forms().iter().map(|form| Self { item: form.clone(), sent: request.fields(), is_object: false });
        let mut candidates: Vec<Self> = forms.collect();
        let (body, is_at_address) =
            (request.json().unwrap_or_default(), Request::get(&document.address).path() == request.path());
        let is_whole = |object: &Value| {
            is_at_address
                && document.json().as_object().is_some_and(|root| {
                    std::ptr::eq(object, document.json()) || root.values().any(|own| std::ptr::eq(own, object))
                })
        };
        for object in objects_of(document.json()).into_iter().filter(|own| is_whole(own) || is_named(own, names)) {
            let item = Item { fields: Fields::of_json(object), page: document.address.clone(), ..Item::default() };
            candidates.extend(counterparts(&item.fields, &body, names).into_iter().map(|sent| Self {
                item: item.clone(),
                sent: Fields::of_json(sent),
                is_object: true,
            }));
        }
        let shared = |own: &Self| own.sent.names().filter(|name| own.item.fields.has(name)).count();
        candidates.retain(|own| shared(own) > 0 && 2 * shared(own) >= own.sent.names().count());
        candidates.into_iter().min_by_key(|own| (std::cmp::Reverse(shared(own)), own.changed().len()))
    }

    /// The form with an entry's control, as if that alone had been sent. A script may send it under any name.
    pub fn of_entry(document: &Document, entry: &Entry) -> Option<Self> {
        let item =
            document.forms().iter().find(|form| form.fields.has(&entry.control) && !entry.text.is_empty())?.clone();
        let mut options = item.options.get(&entry.control).into_iter().flatten();
        let value =
            options.find(|(label, _)| fold_case(label) == fold_case(&entry.text)).map_or(&entry.text, |(_, code)| code);
        let mut sent = item.fields.clone();
        sent.set(&entry.control, vec![value.clone()]);
        Some(Self { item, sent, is_object: false })
    }

    /// The fields that a person can see and that are sent with other values than they were served with. A form leaves
    /// out a box that isn't ticked, and any control that its script has disabled.
    pub fn changed(&self) -> Vec<&str> {
        let served = &self.item.fields;
        let is_box = |name: &str| served.is_list(name) || self.item.options.get(name).is_some_and(|own| own.len() == 1);
        let is_sent = |name: &&str| self.sent.has(name) || !self.is_object && is_box(name);
        let is_kept = |name: &str| {
            same_values(served.get(name), self.sent.get(name))
                || is_respelled(served.get(name), self.sent.get(name))
                || self.is_object && self.places_of_sent(name, served) > 0
        };
        let visible = served.names().filter(|name| is_submitted(name) && !self.item.hidden.contains(*name));
        visible.filter(is_sent).filter(|name| !is_kept(name)).collect()
    }

    /// How many items of a list have, in the same member, the value that was sent for a field.
    fn places_of_sent(&self, name: &str, fields: &Fields) -> usize {
        let is_alike = |other: &str| shape_of(other) == shape_of(name);
        fields.iter().filter(|(other, values)| is_alike(other) && same_values(values, self.sent.get(name))).count()
    }

    /// The change of a field, if it is served `now` as it was sent. An app may keep a list in an order of its own.
    pub fn stored(&self, name: &str, now: &Item) -> Option<Change> {
        let (before, after) = if same_values(now.fields.get(name), self.sent.get(name)) {
            (Some(self.item.shown(name)), now.shown(name))
        } else if self.is_object
            && self.places_of_sent(name, &now.fields) > self.places_of_sent(name, &self.item.fields)
        {
            (None, self.sent.get(name).join(", "))
        } else {
            return None;
        };
        Some(Change { field: name.to_owned(), before, after: Some(after) })
    }

    /// The form or the object of a later reply that agrees most with this one, as it was served or as it was sent.
    pub fn counterpart_in(&self, later: &Document) -> Option<Item> {
        let objects =
            objects_of(later.json()).into_iter().map(|own| Item { fields: Fields::of_json(own), ..Item::default() });
        let items: Vec<Item> = if self.is_object { objects.collect() } else { later.forms().to_vec() };
        let agreement = |item: &Item| {
            let is_in = |fields: &Fields, name: &str| same_values(item.fields.get(name), fields.get(name));
            let names = self.item.fields.names().filter(|name| item.fields.has(name));
            names.filter(|name| is_in(&self.item.fields, name) || is_in(&self.sent, name)).count()
        };
        items.into_iter().filter(|item| agreement(item) > 0).max_by_key(agreement)
    }

    /// Whether an entry's field is `now` as it was, or has another option than the one that was picked. Typed text may come
    /// back in another spelling, and an empty field says nothing unless it is the record's.
    pub fn is_lost(&self, name: &str, entry: &Entry, now: &Item, is_record: bool) -> bool {
        let is_picked = self.item.options.contains_key(name)
            || self.is_object && !entry.is_in_field && !entry.text.contains(char::is_numeric);
        if self.stored(name, now).is_some() {
            false
        } else if same_values(now.fields.get(name), self.item.fields.get(name)) {
            is_record || !same_values(now.fields.get(name), &[])
        } else {
            is_record && is_picked && now.fields.has(name)
        }
    }

    /// Whether a field `now` has only the beginning of the text that was sent.
    pub fn is_cut(&self, name: &str, now: &Item) -> bool {
        let (stored, sent) = (now.fields.get(name).concat(), self.sent.get(name).concat());
        !stored.is_empty()
            && letters(&stored) != letters(&sent)
            && sent.starts_with(&stored)
            && sent.parse::<f64>().is_err()
    }

    /// Whether it holds a record's name, and so is that record and no blank form beside it.
    pub fn is_record(&self, names: &[String]) -> bool {
        let mut values = self.item.fields.pairs().filter(|(name, _)| !self.item.hidden.contains(*name));
        self.is_object || values.any(|(_, value)| names.iter().any(|name| fold_case(name) == fold_case(value)))
    }
}
