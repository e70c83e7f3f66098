//! What the compiler's stages share.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::example::Example;
use super::values::Known;
use crate::program::{Program, Read, Source, free_name};

pub type Sources = IndexMap<String, Source>;

/// A program on its way, with the evidence for its parts.
pub struct Draft<'a> {
    pub example: &'a Example<'a>,
    pub program: Program,
    /// The values that differ from call to call: the arguments, and the keys that are found by them or made.
    pub known: Vec<Known>,
    /// For each gesture, the parameters that it enters or picks.
    pub applies: Vec<Vec<String>>,
    /// What each exchange is.
    pub verdicts: Vec<Verdict>,
    /// The exchange that each read was taken from.
    pub read_from: HashMap<String, usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It reads by its method.
    Read,
    /// It is posted, and gives the rows that hold what was typed.
    Search,
    /// It is posted, and gives data or a form.
    Pass,
    Write,
    /// The task doesn't need it, so it never leaves.
    Held,
}

impl Draft<'_> {
    /// Gives the name under which the program has this read.
    pub fn add_read(&mut self, stem: &str, read: Read, at: usize) -> String {
        if let Some((name, _)) = self.program.reads.iter().find(|(_, own)| **own == read) {
            return name.clone();
        }
        let name =
            free_name(stem, |name| self.program.reads.contains_key(name) || self.program.parameters.contains_key(name));
        self.program.reads.insert(name.clone(), read);
        self.read_from.insert(name.clone(), at);
        name
    }

    pub fn problem(&mut self, text: String) {
        if !self.program.problems.contains(&text) {
            self.program.problems.push(text);
        }
    }
}
