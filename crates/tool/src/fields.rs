//! The named values of a request, a form or an object, in one shape so that they can be compared.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde_json::Value;

use crate::text::{as_sent, fits_name};

/// A name in JSON is the path to the value, as in `items.0.id`. An array of plain values is one name with several.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields {
    values: IndexMap<String, Vec<String>>,
    /// The names that are arrays or multiple choices, however many values they have just now.
    lists: BTreeSet<String>,
}

/// A text that is an object or an array in JSON.
pub fn embedded_json(text: &str) -> Option<Value> {
    if text.trim_start().starts_with(['{', '[']) { serde_json::from_str(text).ok() } else { None }
}

fn plain(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some(String::new()),
        Value::String(text) => Some(text.clone()),
        // A script sends 1.0 as 1.
        Value::Number(number) if number.is_f64() => number.as_f64().map(|number| number.to_string()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Array(_) | Value::Object(_) => None,
    }
}

/// Whether two fields hold the same, in any order. An empty text is as good as no value.
pub fn same_values(left: &[String], right: &[String]) -> bool {
    let sorted = |values: &[String]| {
        let mut values: Vec<String> = values.iter().map(|own| as_sent(own)).filter(|own| !own.is_empty()).collect();
        values.sort();
        values
    };
    sorted(left) == sorted(right)
}

/// The last part of a path.
pub fn last_name(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name).trim_start_matches(['?', '#'])
}

impl Fields {
    /// The fields of a row, in which an array has its places for names.
    pub fn of_json(value: &Value) -> Self {
        let mut fields = Self::default();
        match value {
            Value::Array(items) => items.iter().zip(0..).for_each(|(item, at)| fields.add_json(&at.to_string(), item)),
            Value::Object(_) => fields.add_json("", value),
            _ => fields.add_json("value", value),
        }
        fields
    }

    /// A text that holds JSON gives the fields in it.
    pub fn add(&mut self, name: &str, text: &str) {
        match embedded_json(text) {
            Some(json) => self.add_json(name, &json),
            None => self.values.entry(name.to_owned()).or_default().push(text.to_owned()),
        }
    }

    pub fn add_json(&mut self, name: &str, value: &Value) {
        let inner = |part: &str| if name.is_empty() { part.to_owned() } else { format!("{name}.{part}") };
        match value {
            Value::Object(members) => members.iter().for_each(|(key, member)| self.add_json(&inner(key), member)),
            Value::Array(items) => match items.iter().map(plain).collect::<Option<Vec<_>>>() {
                Some(texts) => self.declare(name, true).extend(texts),
                None => items.iter().zip(0..).for_each(|(item, at)| self.add_json(&inner(&at.to_string()), item)),
            },
            _ => self.add(name, &plain(value).unwrap_or_default()),
        }
    }

    /// Makes a name known, even if it has no value.
    pub fn declare(&mut self, name: &str, is_list: bool) -> &mut Vec<String> {
        if is_list {
            self.lists.insert(name.to_owned());
        }
        self.values.entry(name.to_owned()).or_default()
    }

    pub fn set(&mut self, name: &str, values: Vec<String>) {
        self.values.insert(name.to_owned(), values);
    }

    pub fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    pub fn is_list(&self, name: &str) -> bool {
        self.lists.contains(name)
    }

    pub fn get(&self, name: &str) -> &[String] {
        self.values.get(name).map_or(&[], Vec::as_slice)
    }

    /// The values of all names that fit a pattern with `*`.
    pub fn matching(&self, pattern: &str) -> Vec<String> {
        if !pattern.contains('*') {
            return self.get(pattern).to_vec();
        }
        self.iter().filter(|(name, _)| fits_name(pattern, name)).flat_map(|(_, values)| values.to_vec()).collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.values.iter().map(|(name, values)| (name.as_str(), values.as_slice()))
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.iter().flat_map(|(name, values)| values.iter().map(move |value| (name, value.as_str())))
    }

    /// The names whose values differ in another's.
    pub fn differing<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let names = self.names().chain(other.names().filter(|name| !self.has(name)));
        names.filter(|name| !same_values(self.get(name), other.get(name))).collect()
    }
}
