//! From a recording to a program, by following the example's values through its traffic.
//!
//! Each file adds one part to a [`Draft`], in the order of [`Draft::of`]. A wrong guess at a field's source makes the
//! gate hold a correct write, which a rehearsal shows. The gate doesn't compare a derived field, and lets a request go that
//! was taken for a read, so `record` shows both to the teacher.

mod answer;
mod arguments;
mod differences;
mod draft;
mod example;
mod finds;
pub(crate) mod gestures;
mod indirect;
mod keys;
pub(crate) mod locators;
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
pub(crate) mod values;
mod writes;

use crate::program::{Program, Read, SignIn};
use crate::proof::Ground;
use crate::recording::Recording;
use crate::scope::Scope;
use crate::traffic::Request;
use draft::Draft;
use example::Example;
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

impl<'a> Draft<'a> {
    fn of(example: &'a Example<'a>) -> Self {
        let Recording { tool, app, description, language, time_zone, .. } = example.recording;
        let program = Program {
            tool: tool.clone(),
            app: app.clone(),
            description: description.clone(),
            language: language.clone(),
            time_zone: time_zone.clone(),
            ..Program::default()
        };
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
        if !example.recording.is_rehearsal {
            draft.add_receptions();
            draft.allow_defaults();
        }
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
