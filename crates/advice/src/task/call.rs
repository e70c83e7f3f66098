//! From a tool's arguments to the steps that carry it out.

use std::sync::Arc;

use serde_json::{Map, Value};
use trodden_page::run::ToolCall;
use trodden_page::text::{Part, identifier, in_quotes, list, quote, shorten, with_initial};

use super::tool::Way;
use super::{BoundTask, Clause, Index, Match, Objection, Plan, Tool};
use crate::lexicon::wording::Task;

/// A tool with a checked value for each parameter that is given.
#[derive(Clone, Debug)]
pub struct CheckedCall {
    pub tool: Tool,
    pub(super) values: Vec<Option<String>>,
}

/// Why a tool can't be called so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrongArgument {
    pub cause: String,
    /// Whether a value is only missing from the options that runs have shown.
    pub is_unlisted: bool,
}

impl Tool {
    /// Its parameters in words, such as "title and, if wanted, due".
    pub fn parameters_in_words(&self) -> String {
        let names = |is_required: bool| {
            list(
                &self
                    .parameters
                    .iter()
                    .filter(|own| own.is_required == is_required)
                    .map(|own| own.name.current.clone())
                    .collect::<Vec<_>>(),
            )
        };
        match (names(true), names(false)) {
            (required, optional) if optional.is_empty() => {
                if required.is_empty() {
                    "no values".to_owned()
                } else {
                    required
                }
            }
            (required, optional) if required.is_empty() => format!("any of {optional}"),
            (required, optional) => format!("{required}, and may take {optional}"),
        }
    }

    pub fn parameter_named(&self, name: &str) -> Option<usize> {
        let exact = self.parameters.iter().position(|own| own.name.current == name);
        exact.or_else(|| self.parameters.iter().position(|own| own.name.answers_to(name)))
    }

    pub fn check(&self, arguments: &Map<String, Value>, takes_new_options: bool) -> Result<CheckedCall, WrongArgument> {
        let wrong = |cause: String| WrongArgument { cause, is_unlisted: false };
        let mut values = vec![None; self.parameters.len()];
        for (name, value) in arguments {
            let at = self
                .parameter_named(name)
                .ok_or_else(|| wrong(format!("{} has no parameter {}", self.name(), quote(&shorten(name, 60)))))?;
            let (parameter, name) = (&self.parameters[at], &self.parameters[at].name.current);
            let checked = parameter.check(value, takes_new_options).map_err(|cause| WrongArgument {
                cause: format!("{name} {cause}"),
                is_unlisted: parameter.check(value, true).is_ok(),
            })?;
            if checked.is_some_and(|checked| values[at].replace(checked).is_some()) {
                return Err(wrong(format!("{name} is given twice")));
            }
        }
        let missing = self.parameters.iter().zip(&values).filter(|(own, value)| own.is_required && value.is_none());
        match missing.map(|(own, _)| own.name.current.clone()).collect::<Vec<_>>() {
            missing if missing.is_empty() => Ok(CheckedCall { tool: self.clone(), values }),
            missing => Err(wrong(format!("{} needs a value for {}", self.name(), list(&missing)))),
        }
    }
}

impl CheckedCall {
    pub fn given(&self) -> impl Iterator<Item = (&super::Parameter, &String)> {
        self.tool
            .parameters
            .iter()
            .zip(&self.values)
            .filter_map(|(parameter, value)| Some((parameter, value.as_ref()?)))
    }

    /// As a run keeps it.
    pub fn plain(&self) -> ToolCall {
        let arguments = self.given().map(|(parameter, value)| (parameter.name.current.clone(), value.clone()));
        ToolCall { tool: self.tool.name().to_owned(), arguments: arguments.collect() }
    }

    /// Equal for the same tool with the same values, whatever either is called. `mask` hides secrets.
    pub fn identity(&self, mask: impl Fn(&str) -> String) -> String {
        let stored = &self.tool.names().parameters;
        let value = |(parameter, value): (&super::Parameter, &String)| {
            format!(
                "{:?}={}",
                stored.iter().position(|own| own.name == parameter.name),
                mask(parameter.option_for(value).unwrap_or(value))
            )
        };
        identifier('c', &[&self.tool.intent, &self.given().map(value).collect::<Vec<_>>().join("\n")])
    }

    /// As the tool's schema has them.
    pub fn arguments(&self) -> Map<String, Value> {
        self.given().map(|(parameter, value)| (parameter.name.current.clone(), parameter.typed(value))).collect()
    }

    /// How many parameters a route has and the call lacks, or the other way round.
    pub(super) fn distance(&self, way: &Way) -> usize {
        (0..self.values.len()).filter(|&at| self.values[at].is_some() != way.slot_of(at).is_some()).count()
    }

    pub(super) fn along(&self, way: &Way) -> Match {
        let mut found = way.found.clone();
        for (value, parameter) in found.values.iter_mut().zip(&way.parameters) {
            parameter.and_then(|at| self.values[at].clone()).into_iter().for_each(|given| *value = Some(given));
        }
        found
    }

    /// The best route that takes just these values, or else the nearest with the fields of its form changed.
    fn bind(&self) -> Result<Clause, Objection> {
        let mut ways: Vec<&Way> = self.tool.ways.iter().collect();
        ways.sort_by_key(|way| self.distance(way));
        let mut clauses = ways.into_iter().map(|way| {
            let clause = Clause::of_task(&self.along(way))?;
            if self.distance(way) == 0 {
                Ok(clause)
            } else {
                Clause::new(&self.with_other_fields(way).ok_or(Objection::Combination)?)
            }
        });
        let first = clauses.next().unwrap_or(Err(Objection::NoSteps));
        first.or_else(|objection| clauses.find_map(Result::ok).ok_or(objection))
    }

    /// The call in a known phrasing, or by its names where none has just these parameters.
    pub fn task(&self) -> String {
        let Some(way) = self.tool.ways.iter().find(|way| self.distance(way) == 0) else {
            return said_by_names(&self.plain());
        };
        let (found, mut task) = (self.along(way), String::new());
        let (phrasing, example) = (found.phrasing(), found.phrasing().task());
        let quoted: Vec<&str> = Task::new(&example).quotes.into_iter().map(|quote| &example[quote]).collect();
        for part in &phrasing.template.0 {
            task += &match part {
                Part::Text(text) => text.clone(),
                Part::Slot(slot) => {
                    let value = found.values[*slot].clone().unwrap_or_default();
                    let is_plain = !value.contains([',', ';', ' '])
                        || value
                            .split(' ')
                            .all(|word| word.starts_with(char::is_uppercase) && !word.ends_with([',', '.']));
                    let is_marked =
                        quoted.contains(&phrasing.slots[*slot].value.as_str()) || phrasing.joiner(*slot).is_some();
                    if is_plain || is_marked { value } else { in_quotes(&value) }
                }
            };
        }
        with_initial(&task, true)
    }
}

/// A clause as the call of its tool.
pub fn call_of(found: &Match) -> Option<CheckedCall> {
    let tool = found.index.tool(found.tool_name()?)?;
    let own = tool.ways.iter().find(|way| way.found.entry == found.entry)?;
    let values = (0..tool.parameters.len()).map(|at| found.values[own.slot_of(at)?].clone()).collect();
    Some(CheckedCall { tool, values })
}

/// Every wording of a task takes one route.
pub(super) fn by_best_route(found: &Match) -> Option<Clause> {
    let call = call_of(found)?;
    let mut routes = call.tool.ways.iter().filter(|way| call.distance(way) == 0);
    routes.find_map(|way| Clause::of_task(&call.along(way)).ok())
}

impl Plan {
    pub fn is_verbatim(&self) -> bool {
        self.clauses.iter().all(|clause| clause.is_verbatim)
    }

    pub fn calls(&self) -> Option<Vec<CheckedCall>> {
        self.clauses.iter().map(call_of).collect()
    }
}

impl Index {
    /// The calls that a task says word for word: in known phrasings, or in a wording that has been confirmed.
    pub fn calls_in(self: &Arc<Self>, task: &str) -> Option<Vec<CheckedCall>> {
        match Plan::of(std::slice::from_ref(self), task) {
            Ok(plan) if plan.is_verbatim() => plan.calls(),
            _ => self.read_wording(task),
        }
    }
}

/// A call as a sentence of its names, such as `Assign ticket: title "A", user "b"`.
pub fn said_by_names(call: &ToolCall) -> String {
    let values = call.arguments.iter().map(|(name, value)| format!("{} {}", name.replace('_', " "), in_quotes(value)));
    let name = with_initial(&call.tool.replace('_', " "), true);
    if call.arguments.is_empty() { name } else { format!("{name}: {}", values.collect::<Vec<_>>().join(", ")) }
}

/// Several calls as one task.
pub fn said_together(calls: &[CheckedCall]) -> String {
    let joiner = crate::lexicon::lexicon()
        .conjunctions
        .iter()
        .next()
        .map_or_else(|| "; ".to_owned(), |word| format!(" {word} "));
    calls.iter().enumerate().map(|(at, call)| with_initial(&call.task(), at == 0)).collect::<Vec<_>>().join(&joiner)
}

impl BoundTask {
    pub fn of_calls(index: &Arc<Index>, calls: &[CheckedCall]) -> Result<Self, Objection> {
        Ok(Self::new(index, calls.iter().map(CheckedCall::bind).collect::<Result<_, _>>()?))
    }
}
