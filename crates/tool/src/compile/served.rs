//! The forms and objects that the app served before a write.

use serde_json::Value;

use super::draft::Draft;
use super::example::Seen;
use super::rows::member_path;
use super::values::are_akin;
use crate::fields::{Fields, same_values};
use crate::program::Read;
use crate::read::{Document, Item, is_submitted};

/// How deep in a reply a record is looked for.
const MAX_DEPTH: usize = 5;

#[derive(Clone)]
pub struct Served {
    pub at: usize,
    /// Its `form` or its `object`, or the find whose row it is.
    pub shape: Read,
    pub item: Item,
    /// Whether its request, or its row, depends on the arguments.
    pub is_keyed: bool,
}

fn objects(value: &Value, path: &str, depth: usize, found: &mut Vec<String>) {
    match value {
        Value::Object(members) if depth < MAX_DEPTH => {
            found.push(path.to_owned());
            members.iter().for_each(|(name, own)| objects(own, &member_path(path, name), depth + 1, found));
        }
        Value::Array(items) if items.len() == 1 => objects(&items[0], &format!("{path}[0]"), depth, found),
        _ => {}
    }
}

/// The ways to read each form and each object of a reply.
pub fn shapes(document: &Document, is_stable: &dyn Fn(&str) -> bool) -> Vec<(Read, Item)> {
    let mut found = Vec::new();
    for form in document.forms() {
        let mut names: Vec<&str> = form.fields.names().filter(|name| is_stable(name)).collect();
        // A list's form has a numbered field for each row that it happens to show.
        let is_numbered = |name: &str| name.ends_with(|c: char| c.is_ascii_digit()) && form.options.contains_key(name);
        names.sort_by_key(|name| (is_numbered(name), form.hidden.contains(*name), !is_submitted(name)));
        let by_first = |count: usize| Read {
            form: names.iter().take(count).map(|name| (*name).to_owned()).collect(),
            ..Read::default()
        };
        let gives_it = |read: &Read| read.items(document).first().is_some_and(|own| own.fields == form.fields);
        if let Some(read) =
            [1, 2, 4, names.len()].into_iter().map(by_first).find(|read| !read.form.is_empty() && gives_it(read))
        {
            found.push((read, form.clone()));
        }
    }
    let mut paths = Vec::new();
    objects(document.json(), "$", 0, &mut paths);
    for path in paths {
        let read = Read { object: Some(path), ..Read::default() };
        found.extend(read.items(document).pop().map(|item| (read, item)));
    }
    found
}

impl Served {
    /// How much of a request it explains.
    pub fn score(&self, sent: &Fields) -> usize {
        let own = &self.item.fields;
        let if_akin = |name: &str, values: &[String]| {
            let akin = own.iter().filter(|(other, _)| are_akin(name, other));
            akin.map(|(other, theirs)| if is_submitted(other) { usize::from(same_values(values, theirs)) } else { 2 })
                .max()
                .unwrap_or(0)
        };
        let of_field = |(name, values): (&str, &[String])| {
            let is_empty = same_values(values, &[]);
            match own.has(name) {
                true if same_values(values, own.get(name)) && !is_empty => 4,
                true => 3,
                false => if_akin(name, values),
            }
        };
        sent.iter().map(of_field).sum()
    }
}

impl Draft<'_> {
    /// Latest first.
    pub(super) fn served_before(&self, end: usize) -> Vec<Served> {
        let is_stable = |name: &str| !self.known.iter().any(|known| known.is_key() && known.is_in(name));
        let mut served = Vec::new();
        for (at, seen) in self.example.task().rev().filter(|(at, seen)| *at < end && seen.has_reply()) {
            let is_keyed = self.is_keyed(at, seen);
            // The record in a list is its row, and not the list or whichever row is first.
            let is_list = self.program.reads.iter().any(|(name, read)| {
                read.find && read.rows.is_some() && self.example.seen[self.read_from[name]].asks_the_same_as(seen)
            });
            let shapes =
                shapes(seen.document(), &is_stable).into_iter().filter(|(shape, _)| !is_list || shape.object.is_none());
            served.extend(shapes.map(|(shape, item)| Served { at, shape, item, is_keyed }));
        }
        for (name, read) in self.program.reads.iter().filter(|(_, read)| read.find && read.rows.is_some()) {
            let at = self.read_from[name];
            let item = self.rows_of(read, &self.example.seen[at]).pop();
            served.extend(item.map(|item| Served { at, shape: read.clone(), item, is_keyed: true }));
        }
        served
    }

    pub(super) fn is_keyed(&self, at: usize, seen: &Seen) -> bool {
        self.carries_any(at)
            || seen.is_redirected()
                && self.address(at + 1, seen.exchange.address()).holes().any(|hole| !hole.name.starts_with('@'))
    }

    /// What a read gives on a reply, with the example's arguments.
    pub(super) fn rows_of(&self, read: &Read, seen: &Seen) -> Vec<Item> {
        let mut scope = self.scope();
        if read.find {
            scope.arguments.values_mut().for_each(|items| items.truncate(1));
        }
        read.filtered(&scope, read.items(seen.document())).map(|reading| reading.items).unwrap_or_default()
    }

    /// Gives the name of the read that serves it.
    pub(super) fn add_served(&mut self, stem: &str, served: &Served) -> String {
        let read = match served.shape.find {
            true => served.shape.clone(),
            false => {
                Read { form: served.shape.form.clone(), object: served.shape.object.clone(), ..self.read_at(served.at) }
            }
        };
        self.add_read(stem, read, served.at)
    }

    /// The page on which a row was found may be any of its list's.
    pub(super) fn read_at(&self, at: usize) -> Read {
        let mut read = self.read_of(at);
        if let Some(page) = self.page_of_find(at).filter(|_| !read.overheard && read.body.is_none()) {
            read.request = crate::program::Template::text("GET ");
            read.request.0.extend(page.0);
        }
        read
    }

    pub(super) fn page_of_find(&self, at: usize) -> Option<crate::program::Template> {
        let request = self.example.seen[at].last_request();
        let is_there = |(name, read): &(&String, &Read)| {
            let is_list = self
                .program
                .parameters
                .iter()
                .any(|(own, parameter)| parameter.list && read.templates().any(|template| template.uses(own)));
            read.find && read.rows.is_some() && read.is_own() && !is_list && self.read_from[*name] == at
        };
        let (name, _) =
            self.program.reads.iter().find(is_there).filter(|_| request.navigates && request.method == "GET")?;
        Some(crate::program::Template::hole(&format!("{name}.{}", crate::read::PAGE)))
    }
}
