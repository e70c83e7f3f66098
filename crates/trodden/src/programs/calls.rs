//! A tool as its callers see it, whether a person declared it or its runs gave it its schema.

use std::sync::Arc;

use serde_json::{Map, Value};
use trodden_advice::task::{self, CheckedCall};
use trodden_formats::rows::Content;
use trodden_page::run::ToolCall;
use trodden_page::text::{identifier, list};
use trodden_store::{Reader, StoredProgram};
use trodden_tool::program::{Arguments, Kind, Parameter, State};
use trodden_tool::{Program, SignIn};

use super::stored::{LoadedProgram, kept_in};
use crate::{Error, ErrorKind, Memory, Result};

#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum Callable {
    Program(Arc<Program>),
    Learned(task::Tool),
}

/// A call whose arguments have passed its tool's schema.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum TypedCall {
    Program(ProgramCall),
    Learned(CheckedCall),
}

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct ProgramCall {
    pub program: Arc<Program>,
    pub arguments: Arguments,
    /// The new words that were taken to mean it. They are remembered once it is proven.
    pub wording: Option<String>,
    /// If the program stands in for a run, how far it has been tested.
    pub stands_in: Option<State>,
    /// What the journal then knows the same write by, whichever of the two makes it.
    pub signature: Option<String>,
    /// One that is tried in place of the app's own.
    pub sign_in: Option<SignIn>,
}

/// What a form or a file needs to know of a parameter.
#[doc(hidden)]
pub struct Slot {
    pub name: String,
    pub is_required: bool,
    pub is_list: bool,
    pub names_record: bool,
    /// Nothing for a secret.
    pub content: Option<Content>,
}

fn content_of_text(example: Option<&String>) -> Content {
    let is_figure = |text: &&String| text.replace(',', ".").parse::<f64>().is_ok_and(f64::is_finite);
    if example.filter(is_figure).is_some() { Content::Figure } else { Content::Text }
}

#[doc(hidden)]
impl Callable {
    pub fn name(&self) -> &str {
        match self {
            Self::Program(program) => &program.tool,
            Self::Learned(tool) => tool.name(),
        }
    }

    pub fn writes(&self) -> bool {
        match self {
            Self::Program(program) => program.may_write(),
            Self::Learned(tool) => tool.writes(),
        }
    }

    pub fn parameter_named(&self, name: &str) -> Option<usize> {
        match self {
            Self::Program(program) => program.parameter_named(name),
            Self::Learned(tool) => tool.parameter_named(name),
        }
    }

    pub fn parameters(&self) -> Vec<Slot> {
        match self {
            Self::Program(program) => {
                let slot = |(name, own): (&String, &Parameter)| Slot {
                    name: name.clone(),
                    is_required: own.is_required(),
                    is_list: own.list,
                    names_record: program.names_record(name),
                    content: match own.kind {
                        Kind::Secret => None,
                        _ if own.list => Some(Content::Text),
                        Kind::Number | Kind::Money => Some(Content::Number),
                        Kind::Date => Some(Content::Date),
                        _ => Some(content_of_text(own.example.first())),
                    },
                };
                program.parameters.iter().map(slot).collect()
            }
            Self::Learned(tool) => {
                let slot = |own: &task::Parameter| Slot {
                    name: own.name.current.clone(),
                    is_required: own.is_required,
                    is_list: own.is_list,
                    names_record: own.names_record,
                    content: Some(match own.kind {
                        _ if own.is_list => Content::Text,
                        task::Kind::Number => Content::Number,
                        task::Kind::Date => Content::Date,
                        _ => content_of_text(own.examples.first()),
                    }),
                };
                tool.parameters.iter().map(slot).collect()
            }
        }
    }

    /// Such as "title, and may take due".
    pub fn parameters_in_words(&self) -> String {
        let names = |is_required: bool| {
            list(
                &self
                    .parameters()
                    .into_iter()
                    .filter(|own| own.is_required == is_required)
                    .map(|own| own.name)
                    .collect::<Vec<_>>(),
            )
        };
        match (names(true).as_str(), names(false).as_str()) {
            ("", "") => "no values".to_owned(),
            (required, "") => required.to_owned(),
            ("", optional) => format!("any of {optional}"),
            (required, optional) => format!("{required}, and may take {optional}"),
        }
    }
}

#[doc(hidden)]
impl TypedCall {
    /// Equal for the same tool with the same values, whatever either is called.
    pub fn identity(&self, memory: &Memory) -> String {
        match self {
            Self::Program(call) => call.identity(memory),
            Self::Learned(call) => call.identity(|value| memory.secrets().mask(value)),
        }
    }

    pub fn in_words(&self, memory: &Memory) -> String {
        match self {
            Self::Program(call) => call.in_words(memory),
            Self::Learned(call) => memory.secrets().mask(&call.task()),
        }
    }

    /// As the tool's schema has them, with secrets masked.
    pub fn arguments(&self, memory: &Memory) -> Map<String, Value> {
        match self {
            Self::Program(call) => {
                call.masked(memory).map(|(name, own, values)| (name.clone(), own.typed(&values))).collect()
            }
            Self::Learned(call) => {
                memory.proposal_of(std::slice::from_ref(call)).call.map(|own| own.arguments).unwrap_or_default()
            }
        }
    }
}

#[doc(hidden)]
impl ProgramCall {
    pub fn new(program: Arc<Program>, arguments: Arguments) -> Self {
        Self { program, arguments, wording: None, stands_in: None, signature: None, sign_in: None }
    }

    fn masked<'a>(&'a self, memory: &'a Memory) -> impl Iterator<Item = (&'a String, &'a Parameter, Vec<String>)> {
        self.arguments.iter().map(move |(name, values)| {
            let parameter = &self.program.parameters[name];
            let mask = |value: &String| match parameter.kind {
                Kind::Secret => trodden_page::redact::placeholder(&name.to_uppercase()),
                _ => memory.secrets().mask(value),
            };
            (name, parameter, values.iter().map(mask).collect())
        })
    }

    /// As a run keeps it.
    pub fn plain(&self, memory: &Memory) -> ToolCall {
        let arguments = self.masked(memory).map(|(name, _, values)| (name.clone(), values.join(", ")));
        ToolCall { tool: self.program.tool.clone(), arguments: arguments.collect() }
    }

    pub fn identity(&self, memory: &Memory) -> String {
        let value = |(name, _, values): (&String, _, Vec<String>)| {
            format!("{:?}={values:?}", self.program.parameters.get_index_of(name))
        };
        let tool = self.program.former_names.first().unwrap_or(&self.program.tool);
        identifier('c', &[tool, &self.masked(memory).map(value).collect::<Vec<_>>().join("\n")])
    }

    /// The tool's description with these values.
    pub fn in_words(&self, memory: &Memory) -> String {
        let fill = |words: String, (name, _, values): (&String, _, Vec<String>)| {
            let (hole, values) = (format!("{{{name}}}"), values.join(", "));
            if words.contains(&hole) { words.replace(&hole, &values) } else { format!("{words}; {name} {values}") }
        };
        let description =
            if self.program.description.is_empty() { &self.program.tool } else { &self.program.description };
        self.masked(memory).fold(description.clone(), fill)
    }
}

impl LoadedProgram {
    /// With the arguments of its last rehearsal, or else its example's.
    pub(super) fn named_call(self) -> ProgramCall {
        let example = self.program.parameters.iter().map(|(name, own)| (name.clone(), own.example.clone()));
        let mut arguments: Arguments = example.filter(|(_, values)| !values.is_empty()).collect();
        arguments.extend(self.stored.tried.into_iter().filter(|(name, _)| self.program.parameters.contains_key(name)));
        ProgramCall::new(self.program, arguments)
    }
}

#[doc(hidden)]
impl Memory {
    /// A tool with its app. A program that a person made comes before what runs have taught under the same name.
    pub fn callable(&self, app: Option<&str>, name: &str) -> Result<(String, Callable)> {
        match self.kept(app, name)?.filter(|kept| !kept.is_completion()) {
            Some(kept) => Ok((kept.program.app.clone(), Callable::Program(kept.program))),
            None => self.find_tool(app, name).map(|(app, tool)| (app, Callable::Learned(tool))),
        }
    }

    /// The same calls of programs, if each of their tools has one that takes these arguments.
    pub fn program_calls(&self, app: &str, calls: &[CheckedCall]) -> Result<Vec<ProgramCall>> {
        let mut found = Vec::new();
        for call in calls {
            let Some(kept) = self.kept(Some(app), call.tool.name())? else { return Ok(Vec::new()) };
            let Ok(arguments) = kept.program.check_arguments(&call.arguments()) else { return Ok(Vec::new()) };
            let stands_in = kept.is_completion().then_some(kept.stored.state);
            found.push(ProgramCall { stands_in, ..ProgramCall::new(kept.program, arguments) });
        }
        Ok(found)
    }

    /// The programs of an app's tools that a model may call only with a person's yes.
    pub fn guarded_programs(&self, app: &str) -> Result<Vec<Arc<Program>>> {
        let programs = kept_in(&self.reader()?, app)?.into_iter().map(|kept| kept.program);
        Ok(programs.filter(|own| own.problems.is_empty() && Self::asks_of(own) > crate::Asks::Never).collect())
    }

    /// Whether a tool only gives a record a state, and writes nothing where the record has it already.
    pub fn only_sets_state(&self, app: &str, tool: &str) -> Result<bool> {
        Ok(self.kept(Some(app), tool)?.is_some_and(|kept| kept.program.only_sets_state()))
    }

    /// Each program that a person gave an app, or all that it has, with the arguments that a user has named for it.
    pub fn programs_to_verify(&self, app: &str, takes_all: bool) -> Result<Vec<ProgramCall>> {
        let kept = kept_in(&self.reader()?, app)?.into_iter().filter(|kept| takes_all || !kept.is_completion());
        Ok(kept.map(LoadedProgram::named_call).collect())
    }

    /// Notes how far a call has got, unless the tool has changed since. A rehearsal on the example shows nothing new.
    pub fn note_state(&self, ProgramCall { program, arguments, .. }: &ProgramCall, state: State) -> Result<()> {
        let is_example =
            !arguments.is_empty() && arguments.iter().all(|(name, values)| program.parameters[name].example == *values);
        let current = |reader: &Reader| super::route::stored_as(reader, program);
        let is_news = |stored: StoredProgram| match state {
            _ if state > stored.state => true,
            State::Rehearsed => stored.tried != *arguments,
            _ => stored.last_stop.is_some(),
        };
        if is_example && state == State::Rehearsed || !current(&self.reader()?)?.is_some_and(is_news) {
            return Ok(());
        }
        let mut writer = self.writer()?;
        let Some(mut stored) = current(&writer)? else { return Ok(()) };
        stored.state = stored.state.max(state);
        if state == State::Rehearsed {
            stored.tried = arguments.clone();
            stored.tried.retain(|name, _| program.parameters[name].kind != trodden_tool::program::Kind::Secret);
        } else {
            stored.last_stop = None;
        }
        writer.set_program(&program.app, &program.tool, &stored, &self.secrets)?;
        Ok(writer.commit()?)
    }

    /// A list may have gained options since a tool's runs. A program reads them at the call.
    pub fn typed_call(
        &self,
        tool: &Callable,
        given: &Map<String, Value>,
        takes_new_options: bool,
    ) -> Result<TypedCall> {
        match tool {
            Callable::Learned(tool) => self.check_call(tool, given, takes_new_options).map(TypedCall::Learned),
            Callable::Program(program) => match program.check_arguments(given) {
                Ok(arguments) => Ok(TypedCall::Program(ProgramCall::new(Arc::clone(program), arguments))),
                Err(wrong) => Err(Error::new(
                    ErrorKind::Invalid,
                    self.secrets.mask(&wrong.0),
                    format!("it takes {}", tool.parameters_in_words()),
                )),
            },
        }
    }
}
