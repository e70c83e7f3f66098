//! Which record a request is about, by the keys that the app's lists gave the named records and their neighbours.

use std::collections::HashSet;

use scraper::ElementRef;
use serde_json::Value;
use url::Url;

use crate::fields::Fields;
use crate::gate::Mismatch;
use crate::markup::{ancestors, element_text, is_marked_row};
use crate::read::Document;
use crate::text::{fold_case, quote, quote_all};
use crate::traffic::Request;

/// A value with its place: the part of the path before it, or a field's name.
type Key = (String, String);

#[derive(Default)]
pub struct Keys {
    own: HashSet<Key>,
    /// What the other rows of those lists have in the same places.
    others: HashSet<Key>,
}

fn keys_of_address(request: &Request) -> Vec<Key> {
    let segments: Vec<String> = request.segments().into_iter().filter(|own| !own.is_empty()).collect();
    let places = [String::new()].into_iter().chain(segments.clone()).map(|before| before + "/");
    places.zip(segments).chain(request.query()).collect()
}

/// The keys of an element that leads to a record or chooses it. A box that is ticked already is no choice.
fn keys_of_element(element: ElementRef, page: &str) -> Vec<Key> {
    if let Some(address) = element.attr("href").or(element.attr("action")) {
        let url = Url::parse(page).and_then(|page| page.join(address));
        return url.map(|url| keys_of_address(&Request::get(url.as_str()))).unwrap_or_default();
    }
    let chooses = element.value().name() == "button" || matches!(element.attr("type"), Some("checkbox" | "radio"));
    match (element.attr("name"), element.attr("value")) {
        (Some(name), Some(value)) if chooses && element.attr("checked").is_none() => {
            vec![(name.to_owned(), value.to_owned())]
        }
        _ => Vec::new(),
    }
}

/// Whether a request is about the record with a name. Its path has that name or the key of the one link with that name,
/// or it chooses just that name among the boxes of a list.
pub fn is_about(request: &Request, name: &str, documents: &[Document]) -> bool {
    let is_name = |text: &str| fold_case(text) == fold_case(name);
    let (fields, sent) = (request.fields(), keys_of_address(request));
    let keys = Keys::of(&[name.to_owned()], documents);
    let tells_apart = |key: &Key| keys.others.iter().any(|(place, _)| *place == key.0);
    let (mut linked, mut is_chosen) = (HashSet::new(), false);
    for document in documents {
        for element in document.html.iter().flat_map(|html| html.root_element().descendent_elements()) {
            let offered = || keys_of_element(element, &document.address);
            match element.value().name() {
                "a" if is_name(&element_text(element)) => linked.extend(offered().into_iter().filter(tells_apart)),
                "input" => {
                    is_chosen |=
                        offered().iter().any(|(field, value)| is_name(value) && fields.get(field) == [value.as_str()]);
                }
                _ => {}
            }
        }
    }
    let has_key = !linked.is_empty() && linked.iter().all(|key| sent.contains(key));
    has_key || is_chosen || request.segments().iter().any(|segment| is_name(segment))
}

impl Keys {
    pub fn of(names: &[String], documents: &[Document]) -> Self {
        let (names, mut keys): (Vec<String>, _) = (names.iter().map(|name| fold_case(name)).collect(), Self::default());
        for document in documents {
            keys.add_rows(&names, document);
            let collection = Request::get(&document.address).segments().into_iter().rfind(|own| !own.is_empty());
            keys.add_objects(&names, document.json(), &(collection.unwrap_or_default() + "/"));
        }
        keys.others.retain(|key| !keys.own.contains(key));
        keys
    }

    fn add_rows(&mut self, names: &[String], document: &Document) {
        let elements = document.html.iter().flat_map(|html| html.root_element().descendent_elements());
        let has_text = |element: &ElementRef| {
            element.children().any(|own| own.value().as_text().is_some_and(|text| !text.trim().is_empty()))
        };
        let keys_in = |row: ElementRef| -> Vec<Vec<Key>> {
            row.descendent_elements()
                .map(|own| keys_of_element(own, &document.address))
                .filter(|own| !own.is_empty())
                .collect()
        };
        for named in elements.filter(has_text).filter(|own| names.contains(&fold_case(&element_text(*own)))) {
            let Some(row) = ancestors(named).find(|own| is_marked_row(*own)) else { continue };
            let own = keys_in(row);
            let neighbours =
                ancestors(row).take(1).flat_map(|list| list.child_elements()).filter(|other| *other != row);
            let is_alike =
                |theirs: &Vec<Key>| own.iter().any(|ours| ours.len() == theirs.len() && ours[0].0 == theirs[0].0);
            let is_in_own_place = |(place, _): &Key| own.iter().flatten().any(|(own, _)| own == place);
            self.others.extend(neighbours.flat_map(keys_in).filter(is_alike).flatten().filter(is_in_own_place));
            self.own.extend(own.into_iter().flatten());
        }
    }

    /// An object's key is any member in which no two objects of its list agree.
    fn add_objects(&mut self, names: &[String], json: &Value, collection: &str) {
        let Value::Array(items) = json else {
            return json
                .as_object()
                .into_iter()
                .flatten()
                .for_each(|(_, member)| self.add_objects(names, member, collection));
        };
        let is_named = |item: &Value| {
            let mut members = item.as_object().into_iter().flatten();
            members.any(|(_, value)| value.as_str().is_some_and(|text| names.contains(&fold_case(text))))
        };
        if !items.iter().any(is_named) {
            return items.iter().for_each(|item| self.add_objects(names, item, collection));
        }
        let rows: Vec<Fields> = items.iter().map(Fields::of_json).collect();
        let tells_apart = |name: &&str| {
            !name.contains('.') && rows.iter().map(|row| row.get(name)).collect::<HashSet<_>>().len() == rows.len()
        };
        let members: Vec<&str> = rows[0].names().filter(tells_apart).collect();
        for (item, row) in items.iter().zip(&rows) {
            let keys = if is_named(item) { &mut self.own } else { &mut self.others };
            for (name, value) in row.pairs().filter(|(name, _)| members.contains(name)) {
                keys.extend([collection, name].map(|place| (place.to_owned(), value.to_owned())));
            }
        }
    }

    /// Whether a value stands for one of the named records.
    pub fn has(&self, value: &str) -> bool {
        self.own.iter().any(|(_, own)| own == value)
    }

    /// The key of another record that a request has. In a body, such a value may also be an ordinary field's, so there
    /// it counts only beside an own key in the same list, or if the request has no own key at all.
    pub fn stray(&self, request: &Request, names: &[String]) -> Option<Mismatch> {
        let (address, fields) = (keys_of_address(request), request.fields());
        let body: Vec<Key> = fields.pairs().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let is_own = |key: &&Key| self.own.contains(*key) && self.others.iter().any(|(place, _)| *place == key.0);
        let own: Vec<&Key> = address.iter().chain(&body).filter(is_own).collect();
        let counts = |(place, _): &&Key| own.is_empty() || own.iter().any(|(own, _)| own == place);
        let (place, sent) = address.iter().chain(body.iter().filter(counts)).find(|key| self.others.contains(*key))?;
        let field = if place.ends_with('/') { "the address".to_owned() } else { place.clone() };
        Some(Mismatch {
            field,
            expected: format!("that of {}", quote_all(names)),
            sent: format!("that of another record, {}", quote(sent)),
        })
    }
}
