//! An intent as a typed function.

use std::sync::Arc;

use trodden_page::text::with_initial;

use super::{Index, Match, Origin, Parameter, Problem};
use crate::lexicon::lexicon;
use crate::memory::{Intent, Listing, Phrasing, ToolNames, WriteSignature, is_same_task};

#[derive(Clone, Debug)]
pub struct Tool {
    pub parameters: Vec<Parameter>,
    /// Its ready routes, best first; or if it has none, the others.
    pub(super) ways: Vec<Way>,
    /// Empty if it is ready.
    pub problems: Vec<Problem>,
    pub(super) intent: String,
}

/// One route of a tool, with its example's values.
#[derive(Clone, Debug)]
pub(super) struct Way {
    pub found: Match,
    /// The tool's parameter for each slot. One that no step uses has none, and keeps its example's value.
    pub parameters: Vec<Option<usize>>,
}

impl Way {
    pub fn slot_of(&self, parameter: usize) -> Option<usize> {
        self.parameters.iter().position(|own| *own == Some(parameter))
    }
}

impl Index {
    /// In the order of their names.
    pub fn tools(self: &Arc<Self>) -> Vec<Tool> {
        let successes: Vec<Match> = self.successes().collect();
        let intents = successes.chunk_by(|left, right| left.intent() == right.intent());
        let mut tools: Vec<Tool> = intents
            .filter_map(|own| Tool::of(own[0].intent().and_then(|id| self.memory.intents.get(id))?, own))
            .collect();
        tools.sort_by(|left, right| left.name().cmp(right.name()));
        tools
    }

    /// The tool that has or had this name.
    pub fn tool(self: &Arc<Self>, name: &str) -> Option<Tool> {
        let intent = self.memory.intent_named(name)?;
        Tool::of(intent, &self.successes().filter(|found| found.intent() == Some(&intent.id)).collect::<Vec<_>>())
    }
}

impl Match {
    /// The name of its intent as a tool.
    pub fn tool_name(&self) -> Option<&str> {
        Some(&self.index.memory.intents.get(self.intent()?)?.names.name.current)
    }

    /// The id of its intent, unless it is of a failed run.
    pub fn intent(&self) -> Option<&str> {
        if let Origin::Intent(id, _) = &self.index.entries[self.entry].origin { Some(id) } else { None }
    }
}

impl Tool {
    /// Where an intent holds tasks that differ, its tool is the first of them.
    fn of(intent: &Intent, successes: &[Match]) -> Option<Self> {
        let memory = &successes.first()?.index.memory;
        // A value that has no parameter would stay the example's.
        let is_named = |found: &&Match| {
            let places = memory.places(found.phrasing());
            let parameters: Vec<usize> =
                intent.names.parameters_of(found.phrasing(), &places).into_iter().flatten().collect();
            parameters.len() == places.iter().flatten().count()
                && parameters.iter().enumerate().all(|(at, own)| !parameters[..at].contains(own))
        };
        let mut own: Vec<(&Match, WriteSignature)> = Vec::new();
        for found in successes.iter().filter(is_named) {
            let (phrasing, deed) = (found.phrasing(), WriteSignature::of(found.phrasing(), memory, &[]));
            let is_same = |(other, theirs): &(&Match, WriteSignature)| {
                is_same_task((phrasing, &deed), (other.phrasing(), theirs))
            };
            if own.is_empty() || phrasing.tool.is_some() || own.iter().any(is_same) {
                own.push((found, deed));
            }
        }
        own.first()?;
        let mut rated: Vec<(&Match, Option<Problem>)> =
            own.into_iter().rev().map(|(found, _)| (found, found.problem())).collect();
        if rated.iter().any(|(_, problem)| problem.is_none()) {
            rated.retain(|(_, problem)| problem.is_none());
        }
        rated.sort_by_cached_key(|(found, _)| {
            std::cmp::Reverse((found.phrasing().evidence, found.siblings().len(), found.phrasing().at))
        });
        let way = |(found, _): &(&Match, _)| Way {
            found: (*found).clone(),
            parameters: intent.names.parameters_of(found.phrasing(), &memory.places(found.phrasing())),
        };
        let mut ways: Vec<Way> = rated.iter().map(way).collect();
        let used: Vec<usize> =
            (0..intent.names.parameters.len()).filter(|&at| ways.iter().any(|way| way.slot_of(at).is_some())).collect();
        for parameter in ways.iter_mut().flat_map(|way| &mut way.parameters) {
            *parameter = used.iter().position(|at| Some(*at) == *parameter);
        }
        let parameter = |(at, &stored): (usize, &usize)| {
            let uses: Vec<(&Match, usize)> =
                ways.iter().filter_map(|way| Some((&way.found, way.slot_of(at)?))).collect();
            Parameter::of(intent.names.parameters[stored].name.clone(), &uses, uses.len() == ways.len())
        };
        let mut problems: Vec<Problem> = rated.into_iter().filter_map(|(_, problem)| problem).collect();
        problems.dedup();
        Some(Self {
            parameters: used.iter().enumerate().map(parameter).collect(),
            ways,
            problems,
            intent: intent.id.clone(),
        })
    }

    pub fn names(&self) -> &ToolNames {
        &self.ways[0].found.index.memory.intents[&self.intent].names
    }

    pub fn name(&self) -> &str {
        &self.names().name.current
    }

    pub fn is_ready(&self) -> bool {
        self.problems.is_empty()
    }

    /// That of its best route.
    pub fn phrasing(&self) -> &Phrasing {
        self.ways[0].found.phrasing()
    }

    pub fn writes(&self) -> bool {
        self.ways.iter().any(|way| way.found.phrasing().writes)
    }

    pub fn listing(&self) -> Option<&Listing> {
        self.phrasing().listing.as_ref()
    }

    pub fn downloads(&self) -> bool {
        let found = &self.ways[0].found;
        let workflows =
            found.phrasing().calls.iter().filter_map(|call| found.index.memory.workflows.get(&call.workflow));
        workflows.flat_map(|workflow| &workflow.steps).any(|step| step.downloads)
    }

    /// Whether it may change or remove what a record holds. One that only fills empty fields adds to it.
    pub fn may_destroy(&self) -> bool {
        let only_adds = |way: &Way| {
            let (phrasing, memory) = (way.found.phrasing(), &way.found.index.memory);
            let writing = phrasing
                .calls
                .iter()
                .filter_map(|call| memory.workflows.get(&call.workflow))
                .filter(|own| own.may_write());
            let edits: Vec<_> = writing.flat_map(|workflow| &workflow.steps).filter(|step| step.edits()).collect();
            let is_empty = |step: &&crate::memory::Step| step.target.as_ref().is_some_and(|target| target.was_empty);
            let has_record = self.parameters.iter().any(|parameter| parameter.names_record);
            !lexicon().grave_deeds.is_in(&phrasing.template.wording())
                && edits.iter().any(is_empty)
                && (!has_record || edits.iter().all(is_empty))
        };
        self.writes() && !self.ways.iter().all(only_adds)
    }

    /// Its first task that has most parameters, with their names in braces.
    pub fn description(&self) -> String {
        let fullest = self
            .ways
            .iter()
            .rev()
            .min_by_key(|way| (std::cmp::Reverse(way.parameters.iter().flatten().count()), way.found.entry));
        let way = fullest.unwrap_or(&self.ways[0]);
        let phrasing = way.found.phrasing();
        let name = |slot: usize| {
            way.parameters[slot].map_or_else(
                || phrasing.slots[slot].value.clone(),
                |at| format!("{{{}}}", self.parameters[at].name.current),
            )
        };
        with_initial(&trodden_page::text::tidy(&phrasing.template.render(name)), true)
    }
}
