//! An app's tasks as typed functions.

use serde::Serialize;
use serde_json::{Map, Value, json};
use trodden_advice::lexicon::concepts;
use trodden_advice::memory::{MAX_TOOL_NAME, RESERVED_PARAMETERS, ToolNames, is_tool_name};
use trodden_advice::task::{self, CheckedCall};
use trodden_page::run::limits;
use trodden_page::text::{cosine, list, overlap, quote, shorten};
use trodden_tool::route::Route;

use crate::programs::{LoadedProgram, kept_in};
use crate::revision::Edit;
use crate::{Asks, Error, ErrorKind, Memory, Result, State};

/// How many names an error offers.
const OFFERED_NAMES: usize = 12;
/// How many tools a search compares by meaning.
const EMBEDDED: usize = 64;

/// A kind of task that can be called by name, with no wording and no model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Tool {
    /// No later run changes it.
    pub name: String,
    /// The app that it was learned on.
    pub app: String,
    /// What it does, with its parameters in braces.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
    /// The JSON Schema of what a call gives.
    pub result: Value,
    /// Whether it changes records.
    pub writes: bool,
    /// Whether it may change or remove what a record holds, and doesn't only add.
    pub destructive: bool,
    /// Whose calls of it wait for a person's yes.
    pub approval: Asks,
    /// Whether a call of it can end as done.
    pub ready: bool,
    /// How far its program has been tested. A tool that still follows its run has none.
    pub state: Option<State>,
    /// Whether a version of it that a model or an agent made waits for a person's approval.
    pub awaits_approval: bool,
    /// How a usual call of it goes.
    pub route: Route,
    /// Why it goes that way.
    pub route_reason: String,
    /// What keeps it from being ready, each with its cure.
    pub problems: Vec<String>,
    /// The names that it has had, which still work.
    pub former_names: Vec<String>,
    /// The address, without its origin, of the page at which its run began.
    pub start: String,
    #[doc(hidden)]
    #[serde(skip)]
    pub since: i64,
    #[doc(hidden)]
    #[serde(skip)]
    pub is_process: bool,
}

impl Tool {
    #[doc(hidden)]
    pub fn takes_secret(&self) -> bool {
        let mut parameters = self.parameters["properties"].as_object().into_iter().flat_map(|own| own.values());
        parameters.any(|own| own.get("items").unwrap_or(own)["format"] == "password")
    }

    fn of(app: &str, tool: &task::Tool) -> Self {
        let properties: Map<String, Value> =
            tool.parameters.iter().map(|own| (own.name.current.clone(), own.schema())).collect();
        let required: Vec<&String> =
            tool.parameters.iter().filter(|own| own.is_required).map(|own| &own.name.current).collect();
        Self {
            name: tool.name().to_owned(),
            app: app.to_owned(),
            description: tool.description(),
            parameters: json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}),
            result: result_schema(
                tool.listing().map(|listing| listing.columns.iter().map(|(_, name)| name.clone()).collect()),
                (tool.phrasing().answers, tool.downloads(), tool.writes()),
            ),
            state: None,
            awaits_approval: false,
            is_process: false,
            route: Route::Page,
            route_reason: "it has no program yet".to_owned(),
            writes: tool.writes(),
            destructive: tool.may_destroy(),
            approval: asks_by_words(tool.writes(), &[&tool.description()]),
            ready: tool.is_ready(),
            problems: tool.problems.iter().map(|problem| format!("{}; {}", problem.cause, problem.cure)).collect(),
            former_names: tool.names().name.former.clone(),
            start: tool.phrasing().start.clone(),
            since: tool.names().since,
        }
    }

    fn completed_by(self, kept: Option<&LoadedProgram>) -> Self {
        let Some(Self { state, awaits_approval, route, route_reason, approval, .. }) = kept.map(Self::of_program)
        else {
            return self;
        };
        Self { state, awaits_approval, route, route_reason, approval: approval.max(self.approval), ..self }
    }

    fn of_program(LoadedProgram { program, stored, .. }: &LoadedProgram) -> Self {
        let (result, (route, route_reason)) = (&program.result, stored.earned.for_program(program).route(program));
        let (route, route_reason) = if program.is_process() {
            (Route::Page, "each of its calls goes by its own tool's route".to_owned())
        } else {
            (route, route_reason)
        };
        let columns =
            if result.columns.is_empty() { vec![String::new()] } else { result.columns.keys().cloned().collect() };
        let answers = !result.answer.is_empty() || !result.columns.is_empty();
        Self {
            name: program.tool.clone(),
            app: program.app.clone(),
            description: program.description.clone(),
            parameters: program.arguments_schema(),
            result: result_schema(
                result.rows.as_ref().map(|_| columns),
                (answers, result.download, program.may_write()),
            ),
            writes: program.may_write(),
            destructive: program.may_destroy(),
            approval: Memory::asks_of(program),
            ready: program.problems.is_empty(),
            state: Some(stored.state),
            awaits_approval: stored.proposal().is_some(),
            is_process: program.is_process(),
            route,
            route_reason,
            problems: program.problems.clone(),
            former_names: program.former_names.clone(),
            start: program.start.literal().filter(|start| start.starts_with('/')).unwrap_or("/").to_owned(),
            since: stored.versions.first().map_or(0, |first| first.at),
        }
    }
}

/// Words can only make a call wait for a person, and never let one go.
fn asks_by_words(writes: bool, texts: &[&str]) -> Asks {
    let says_so = |text: &&str| trodden_advice::lexicon::lexicon().deleting.begins(&text.replace(['_', '-'], " "));
    if writes && texts.iter().any(says_so) { Asks::Models } else { Asks::Never }
}

/// A list of plain values has one column, with no name.
fn result_schema(columns: Option<Vec<String>>, (answers, downloads, writes): (bool, bool, bool)) -> Value {
    let text = json!({"type": "string"});
    let mut properties = json!({
        "status": {"type": "string", "enum": ["done", "stopped", "unknown"]},
        "reason": {"type": "string", "description": "Why it stopped, or what shows that it is done."},
    });
    if let Some(columns) = columns {
        let cells: Map<String, Value> = columns.into_iter().map(|name| (name, text.clone())).collect();
        let row = if cells.contains_key("") { text.clone() } else { json!({"type": "object", "properties": cells}) };
        properties["rows"] = json!({"type": ["array", "null"], "items": row});
    } else if answers {
        properties["answer"] = json!({"type": ["string", "null"]});
    }
    if downloads {
        properties["downloads"] =
            json!({"type": "array", "items": text, "description": "The paths of the files that the app sent."});
    }
    if writes {
        let part = json!({"type": ["string", "null"]});
        properties["record"] = json!({"type": ["object", "null"], "properties": {"address": part, "number": part}, "description": "The record that it made, if the app showed one."});
        properties["key"] = json!({"type": "string", "description": "The name of the attempt, by which an unknown outcome is resolved."});
    }
    json!({"type": "object", "properties": properties, "required": ["status", "reason"]})
}

impl Memory {
    /// As the program says, or else for a model if it deletes.
    #[doc(hidden)]
    pub fn asks_of(program: &trodden_tool::Program) -> Asks {
        let by_evidence = if program.deletes() { Asks::Models } else { Asks::Never };
        let by_words = || asks_by_words(program.may_write(), &[&program.tool, &program.description]);
        program.approval.unwrap_or_else(|| by_evidence.max(by_words()))
    }

    /// The same for a task or a workflow that writes, and has no program.
    #[doc(hidden)]
    pub fn asks_of_task(task: &str) -> Asks {
        asks_by_words(true, &[task])
    }

    /// The tools of one app or of all, by app and then by name. A process is ready only if the tools that it calls are.
    pub fn tools(&self, app: Option<&str>) -> Result<Vec<Tool>> {
        let (mut tools, processes) = self.own_tools(app)?;
        for process in processes {
            let others = process
                .calls
                .iter()
                .filter_map(|call| call.app.as_deref())
                .filter(|own| app.is_some_and(|app| app != *own));
            let mut known = tools.clone();
            for other in others.collect::<std::collections::BTreeSet<_>>() {
                known.extend(self.own_tools(Some(other))?.0);
            }
            let listed = tools.iter_mut().find(|tool| (&tool.app, &tool.name) == (&process.app, &process.tool));
            if let Some((tool, problem)) = listed.zip(crate::programs::misfit(&process, &known)) {
                tool.ready = false;
                tool.problems.push(problem);
            }
        }
        Ok(tools)
    }

    /// Each by itself, and the programs of the processes among them.
    fn own_tools(&self, app: Option<&str>) -> Result<(Vec<Tool>, Vec<std::sync::Arc<trodden_tool::Program>>)> {
        let (app, reader) = (app.map(|app| self.app_named(app)).transpose()?, self.reader()?);
        let (mut tools, mut processes) = (Vec::new(), Vec::new());
        for known in reader.apps()?.iter().filter(|known| app.as_ref().is_none_or(|app| *app == known.app)) {
            let programs = kept_in(&reader, &known.app)?;
            let mut own: Vec<Tool> =
                programs.iter().filter(|kept| !kept.is_completion()).map(Tool::of_program).collect();
            for tool in self.index(&reader, &known.app)?.tools() {
                let kept = programs.iter().find(|kept| kept.program.answers_to(tool.name()));
                if kept.is_none_or(LoadedProgram::is_completion) {
                    own.push(Tool::of(&known.app, &tool).completed_by(kept));
                }
            }
            own.sort_by(|left, right| left.name.cmp(&right.name));
            tools.extend(own);
            processes.extend(programs.into_iter().map(|kept| kept.program).filter(|own| own.is_process()));
        }
        Ok((tools, processes))
    }

    /// The tools that are nearest to some words, best first.
    #[doc(hidden)]
    pub fn search_tools(&self, app: Option<&str>, words: &str, count: usize) -> Result<Vec<Tool>> {
        limits::check_task(words)?;
        let (wanted, text) =
            (concepts(words), |tool: &Tool| format!("{} {}", tool.name.replace('_', " "), tool.description));
        let by_words = |tool: Tool| (overlap(&concepts(&format!("{} {}", tool.app, text(&tool))), &wanted), tool);
        let mut ranked: Vec<(f32, Tool)> =
            self.tools(app)?.into_iter().filter(|tool| tool.ready).map(by_words).collect();
        ranked.sort_by(|left, right| right.0.total_cmp(&left.0));
        ranked.truncate(EMBEDDED);
        let texts: Vec<String> =
            [self.secrets.mask(words)].into_iter().chain(ranked.iter().map(|(_, tool)| text(tool))).collect();
        let vectors = self.vectors(&texts)?;
        ranked.iter_mut().zip(vectors.iter().skip(1)).for_each(|((score, _), own)| *score += cosine(own, &vectors[0]));
        ranked.sort_by(|left, right| right.0.total_cmp(&left.0));
        Ok(ranked.into_iter().take(count).map(|(_, tool)| tool).collect())
    }

    /// The tool that has or had a name. Without `app`, only one app may have such a tool.
    pub fn tool(&self, app: Option<&str>, name: &str) -> Result<Tool> {
        match self.kept(app, name)? {
            Some(kept) if kept.program.is_process() => {
                let listed =
                    self.tools(Some(&kept.program.app))?.into_iter().find(|tool| tool.name == kept.program.tool);
                Ok(listed.unwrap_or_else(|| Tool::of_program(&kept)))
            }
            Some(kept) if !kept.is_completion() => Ok(Tool::of_program(&kept)),
            kept => {
                let (app, tool) = self.find_tool(app, name)?;
                Ok(Tool::of(&app, &tool).completed_by(kept.as_ref()))
            }
        }
    }

    /// The tool that a stored run has taught.
    #[doc(hidden)]
    pub fn tool_of_run(&self, run: &str) -> Result<Option<Tool>> {
        let reader = self.reader()?;
        let Some((head, route)) = reader.head(run)?.zip(reader.route(run)?) else { return Ok(None) };
        let index = self.index(&reader, &head.app)?;
        let intent = index.memory.intents.get(&route.intent).filter(|_| route.outcome.success && !route.is_refuted);
        Ok(intent.and_then(|own| index.tool(&own.names.name.current)).map(|tool| Tool::of(&head.app, &tool)))
    }

    /// A tool with its app.
    #[doc(hidden)]
    pub fn find_tool(&self, app: Option<&str>, name: &str) -> Result<(String, task::Tool)> {
        let (app, reader) = (app.map(|app| self.app_named(app)).transpose()?, self.reader()?);
        let (apps, mut found) = (reader.apps()?, Vec::new());
        for known in apps.iter().filter(|known| app.as_ref().is_none_or(|app| *app == known.app)) {
            found.extend(self.index(&reader, &known.app)?.tool(name).map(|tool| (known.app.clone(), tool)));
        }
        drop(reader);
        if found.len() > 1 {
            let apps: Vec<String> = found.iter().map(|(app, _)| quote(app)).collect();
            return Err(Error::new(
                ErrorKind::Invalid,
                format!("{} have a tool {}", list(&apps), quote(name)),
                "name the app",
            ));
        } else if let Some(found) = found.pop() {
            return Ok(found);
        }
        let missing = |cause: String, names: Vec<String>, none: &str| {
            let more = if names.len() > OFFERED_NAMES { ", among others" } else { "" };
            let hint = if names.is_empty() {
                none.to_owned()
            } else {
                format!("there are {}{more}", list(&names[..names.len().min(OFFERED_NAMES)]))
            };
            Err(Error::new(ErrorKind::NotFound, cause, hint))
        };
        match app.as_ref().filter(|app| apps.iter().all(|known| known.app != **app)) {
            Some(app) => missing(
                format!("there is no app {} among those of this memory", quote(app)),
                apps.iter().map(|known| quote(&known.app)).collect(),
                "learn or record a run first",
            ),
            None => {
                let names = self.tools(app.as_deref())?.into_iter().map(|tool| tool.name).collect();
                missing(format!("there is no tool {}", quote(&shorten(name, 60))), names, "learn or record a run first")
            }
        }
    }

    /// A call whose arguments have passed its tool's schema. A list may have gained options since its runs.
    #[doc(hidden)]
    pub fn check_call(
        &self,
        tool: &task::Tool,
        arguments: &Map<String, Value>,
        takes_new_options: bool,
    ) -> Result<CheckedCall> {
        tool.check(arguments, takes_new_options).map_err(|wrong| {
            let hint = match wrong.is_unlisted {
                true => {
                    "give one of those; or if the app has added this one, say so with --new-options or `new_options`"
                        .to_owned()
                }
                false => format!("it takes {}", tool.parameters_in_words()),
            };
            Error::new(ErrorKind::Invalid, self.secrets.mask(&wrong.cause), hint)
        })
    }

    /// Gives a tool another name. Its former names keep working.
    pub fn rename_tool(&self, app: Option<&str>, tool: &str, new_name: &str) -> Result<Tool> {
        if let Some(kept) = self.kept(app, tool)? {
            self.rename_program(&kept.base, new_name)?;
            if !kept.is_completion() {
                return self.tool(Some(&kept.program.app), new_name);
            }
        }
        self.change_names(app, tool, new_name, |names, others| {
            let is_free = others.iter().all(|other| !other.name.answers_to(new_name));
            is_free.then(|| names.name.change_to(new_name)).ok_or_else(|| taken("tool", new_name))
        })
    }

    /// Gives one of a tool's parameters another name. Its former names keep working.
    pub fn rename_parameter(&self, app: Option<&str>, tool: &str, parameter: &str, new_name: &str) -> Result<Tool> {
        match self.kept(app, tool)? {
            Some(kept) if !kept.is_completion() => {
                self.rename_programs_parameter(&kept.base, parameter, new_name)?;
                return self.tool(Some(&kept.program.app), tool);
            }
            Some(kept) if kept.program.parameter_named(parameter).is_some() => {
                self.rename_programs_parameter(&kept.base, parameter, new_name)?;
            }
            _ => {}
        }
        let hint = format!("it takes {}", self.find_tool(app, tool)?.1.parameters_in_words());
        self.change_names(app, tool, new_name, |names, _| {
            let position = |name: &str| names.parameters.iter().position(|own| own.name.answers_to(name));
            let missing =
                || Error::new(ErrorKind::NotFound, format!("{tool} has no parameter {}", quote(parameter)), hint);
            let at = position(parameter).ok_or_else(missing)?;
            let is_free =
                position(new_name).is_none_or(|other| other == at) && !RESERVED_PARAMETERS.contains(&new_name);
            is_free.then(|| names.parameters[at].name.change_to(new_name)).ok_or_else(|| taken("parameter", new_name))
        })
    }

    /// `change` gets the tool's names, and those of the app's other tools.
    fn change_names(
        &self,
        app: Option<&str>,
        tool: &str,
        new_name: &str,
        change: impl FnOnce(&mut ToolNames, &[&ToolNames]) -> Result<()>,
    ) -> Result<Tool> {
        Self::check_tool_name(new_name)?;
        let (app, _) = self.find_tool(app, tool)?;
        let mut edit = Edit::begin(self, self.writer()?, &app)?;
        let gone = || Error::new(ErrorKind::NotFound, "the tool has just been forgotten", "list the tools again");
        let (id, mut names) =
            edit.memory.intent_named(tool).map(|own| (own.id.clone(), own.names.clone())).ok_or_else(gone)?;
        let others: Vec<&ToolNames> =
            edit.memory.intents.values().filter(|own| own.id != id).map(|own| &own.names).collect();
        change(&mut names, &others)?;
        edit.set_names(&id, names);
        edit.commit()?;
        self.tool(Some(&app), tool)
    }

    #[doc(hidden)]
    pub fn check_tool_name(name: &str) -> Result<()> {
        let hint = format!("begin with a letter, and use up to {MAX_TOOL_NAME} of a to z, digits, _ and -");
        is_tool_name(name).then_some(()).ok_or_else(|| {
            Error::new(ErrorKind::Invalid, format!("{} can't be a name", quote(&shorten(name, 60))), hint)
        })
    }

    /// It changes whenever any app's memory does.
    #[doc(hidden)]
    pub fn revisions(&self) -> Result<Vec<i64>> {
        Ok(self.reader()?.apps()?.into_iter().map(|known| known.revision).collect())
    }
}

pub(crate) fn taken(what: &str, name: &str) -> Error {
    Error::new(ErrorKind::Conflict, format!("another {what} has or had the name {}", quote(name)), "choose another")
}
