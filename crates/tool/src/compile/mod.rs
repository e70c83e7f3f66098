//! From a recording to a program, by following the example's values through its traffic.
//!
//! Each file adds one part to a [`Draft`], in the order of [`Draft::of`]. A guess that is wrong makes the gate hold a
//! correct write, which a rehearsal shows. It never lets a wrong one go, since the page builds the request.

mod answer;
mod arguments;
mod differences;
mod example;
mod finds;
mod gestures;
mod keys;
mod locators;
mod parameters;
mod proofs;
mod receptions;
mod replay;
mod requests;
mod rows;
mod served;
mod sign_in;
mod sources;
mod steps;
mod templates;
mod values;
mod writes;

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::program::{Program, Read, SignIn, is_name};
use crate::proof::Ground;
use crate::recording::Recording;
use crate::scope::Scope;
use crate::traffic::Request;
use example::Example;
use requests::Verdict;
use values::Known;
pub use values::spellings;

/// How many reads are made again after an example.
const MAX_REPEATS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Compiled {
    /// With its problems.
    pub program: Program,
    /// If the example signed in.
    pub sign_in: Option<SignIn>,
}

pub fn compile(recording: &Recording) -> Compiled {
    let (sign_in, task) = sign_in::split(recording);
    let example = Example::new(recording, task, sign_in.as_ref().map_or("", |own| &own.username));
    let mut draft = Draft::of(&example);
    draft.drop_unused_reads();
    draft.check_on_its_example();
    Compiled { program: draft.program, sign_in }
}

/// The example's writes as the gate meets them: the call with its reads made, the write's name, and the request.
pub fn recorded_writes(recording: &Recording) -> Vec<(Scope, String, Request)> {
    let (sign_in, task) = sign_in::split(recording);
    let example = Example::new(recording, task, sign_in.as_ref().map_or("", |own| &own.username));
    Draft::of(&example).recorded_writes()
}

/// The reads that show what the example changed, if they are made again. Made twice, they also show which of their
/// values change by themselves.
pub fn reads_to_repeat(recording: &Recording) -> Vec<Request> {
    let example = Example::new(recording, sign_in::split(recording).1, "");
    let draft = Draft::of(&example);
    let mut needed: Vec<usize> = draft.read_from.values().copied().collect();
    needed.sort_unstable();
    let mut others: Vec<usize> = (example.first..example.seen.len()).rev().collect();
    others.sort_by_key(|at| !draft.carries_any(*at));
    let mut requests: Vec<Request> = Vec::new();
    for request in needed.into_iter().chain(others).filter_map(|at| draft.repeatable(at)) {
        if !requests.iter().any(|own| own.url == request.url && own.body == request.body) {
            requests.push(request);
        }
    }
    requests.truncate(if draft.program.writes.is_empty() { 0 } else { MAX_REPEATS });
    requests
}

/// Where no read shows the write yet, the next pages of the lists that were read again. The new row may be there.
pub fn further_pages(recording: &Recording) -> Vec<Request> {
    let example = Example::new(recording, sign_in::split(recording).1, "");
    let draft = Draft::of(&example);
    if draft.program.proofs.iter().all(|proof| proof.ground(&draft.program) == Ground::Read) {
        return Vec::new();
    }
    let repeated = example.task().filter_map(|(at, _)| example.repeats(at).pop());
    let mut pages: Vec<Request> = Vec::new();
    for page in repeated.filter_map(|first| draft.pages_from(first).1) {
        if !pages.contains(&page) {
            pages.push(page);
        }
    }
    pages
}

/// A program on its way, with the evidence for its parts.
struct Draft<'a> {
    example: &'a Example<'a>,
    program: Program,
    /// The values that differ from call to call: the arguments, and the keys that are found by them or made.
    known: Vec<Known>,
    /// For each gesture, the parameters that it enters or picks.
    applies: Vec<Vec<String>>,
    /// What each exchange is.
    verdicts: Vec<Verdict>,
    /// The exchange that each read was taken from.
    read_from: HashMap<String, usize>,
}

impl<'a> Draft<'a> {
    fn of(example: &'a Example<'a>) -> Self {
        let Recording { tool, app, description, .. } = example.recording;
        let program =
            Program { tool: tool.clone(), app: app.clone(), description: description.clone(), ..Program::default() };
        let (known, applies, verdicts, read_from) = Default::default();
        let mut draft = Self { example, program, known, applies, verdicts, read_from };
        draft.add_parameters();
        draft.describe();
        draft.add_finds();
        draft.judge_requests();
        draft.keep_finds_from_writing();
        draft.add_writes();
        draft.add_steps();
        draft.add_proofs();
        draft.add_receptions();
        draft.allow_defaults();
        draft.add_result();
        draft.narrow_finds();
        draft
    }

    /// The teacher's words, with the parameters' names in place of their values.
    fn describe(&mut self) {
        let names: Vec<String> = self.program.parameters.keys().map(|name| format!("{{{name}}}")).collect();
        self.program.description = match self.program.description.as_str() {
            "" if names.is_empty() => self.program.tool.replace('_', " "),
            "" => format!("{}: {}", self.program.tool.replace('_', " "), names.join(", ")),
            words => values::with_holes(words, &self.known.iter().collect::<Vec<_>>()).to_string(),
        };
    }

    /// Gives the name under which the program has this read.
    fn add_read(&mut self, stem: &str, read: Read, at: usize) -> String {
        if let Some((name, _)) = self.program.reads.iter().find(|(_, own)| **own == read) {
            return name.clone();
        }
        let name =
            free_name(stem, |name| self.program.reads.contains_key(name) || self.program.parameters.contains_key(name));
        self.program.reads.insert(name.clone(), read);
        self.read_from.insert(name.clone(), at);
        name
    }

    fn problem(&mut self, text: String) {
        if !self.program.problems.contains(&text) {
            self.program.problems.push(text);
        }
    }

    fn drop_unused_reads(&mut self) {
        while let Some(unused) = self.program.reads.keys().find(|name| !self.program.needs_read(name)).cloned() {
            self.program.reads.shift_remove(&unused);
        }
    }
}

impl Program {
    fn needs_read(&self, name: &str) -> bool {
        let is_named = |own: &Option<String>| own.as_deref() == Some(name);
        let finds_alike = |other: &Read| other.find && other.filter.values().eq(self.reads[name].filter.values());
        let is_only_find = self.reads.iter().all(|(own, other)| own == name || !finds_alike(other));
        self.reads[name].find && (is_only_find || is_named(&self.record))
            || self.templates().any(|template| template.uses(name))
            || self.writes.values().chain(&self.passes).any(|own| is_named(&own.kept))
            || self.proofs.iter().any(|proof| is_named(&proof.read))
            || is_named(&self.result.rows)
    }
}

fn free_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = if is_name(&format!("{stem}_99")) { stem } else { "row" };
    let names = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
    names.into_iter().find(|name| !is_taken(name)).unwrap_or_default()
}

/// The first of the items with the greatest key.
fn best<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Option<T> {
    items.into_iter().min_by_key(|item| std::cmp::Reverse(key(item)))
}

type Sources = IndexMap<String, crate::program::Source>;
