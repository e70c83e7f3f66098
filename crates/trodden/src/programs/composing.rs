//! Processes that nobody has typed: one from a task that was done by calling tools, and one that a model writes.

use trodden_advice::memory::RESERVED_PARAMETERS;
use trodden_page::text::quote;
use trodden_store::Version;
use trodden_tool::Program;
use trodden_tool::program::{Call, Kind, Parameter, Template};

use super::changes::Revised;
use super::completion::arguments_of;
use crate::{Error, ErrorKind, Memory, Result, Tool};

fn kind_of(schema: &serde_json::Value) -> Kind {
    let item = schema.get("items").unwrap_or(schema);
    match item["format"].as_str().or(item["type"].as_str()) {
        Some("number") => Kind::Number,
        Some("date") => Kind::Date,
        Some("boolean") => Kind::Boolean,
        Some("password") => Kind::Secret,
        _ => Kind::Text,
    }
}

/// One that means nothing else in a process.
fn unreserved_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    trodden_tool::program::free_name(wanted, |name| {
        is_taken(name) || name == "item" || RESERVED_PARAMETERS.contains(&name)
    })
}

/// What is wrong with a process, as far as its tools' schemas show.
pub(crate) fn misfit(process: &Program, tools: &[Tool]) -> Option<String> {
    let lookups = process.calls.iter().filter_map(|call| Some((call, call.unless.as_ref()?)));
    let called = process.calls.iter().map(|call| (call, &call.tool, &call.with));
    for (call, name, with) in called.chain(lookups.map(|(call, own)| (call, &own.tool, &own.with))) {
        let app = call.app.as_ref().unwrap_or(&process.app);
        let Some(tool) =
            tools.iter().find(|own| own.app == *app && (own.name == *name || own.former_names.contains(name)))
        else {
            return Some(format!("it calls {name}, which {} doesn't have", quote(app)));
        };
        if !tool.ready {
            return Some(format!("it calls {name}, which is not ready"));
        } else if with.len() < tool.parameters["required"].as_array().map_or(0, Vec::len) {
            return Some(format!("it gives {name} fewer values than that needs"));
        }
    }
    None
}

#[doc(hidden)]
impl Memory {
    fn check_name_is_free(&self, app: &str, name: &str) -> Result<()> {
        Self::check_tool_name(name)?;
        match self.tool(Some(app), name) {
            Ok(_) => {
                Err(Error::new(ErrorKind::Conflict, format!("there is a tool {name} already"), "choose another name"))
            }
            Err(_) => Ok(()),
        }
    }

    /// Each value becomes a parameter, and one that several calls share becomes one.
    pub fn save_as_process(&self, app: &str, task: &str, name: &str) -> Result<Revised> {
        self.check_name_is_free(app, name)?;
        let Some(calls) = self.calls_in(app, task)?.filter(|calls| !calls.is_empty()) else {
            return Err(Error::new(
                ErrorKind::Invalid,
                "its words are not those of calls of tools",
                "write the process as a file",
            ));
        };
        let (mut process, mut words) =
            (Program { tool: name.to_owned(), app: app.to_owned(), ..Program::default() }, Vec::new());
        for call in &calls {
            let (tool, mut step) = (self.tool(Some(app), call.tool.name())?, Call::default());
            let mut said = tool.description.clone();
            for (own, example) in arguments_of(call) {
                let schema = &tool.parameters["properties"][&own];
                let known =
                    process.parameters.iter().find(|(_, other)| other.example == example).map(|(name, _)| name.clone());
                let parameter =
                    known.unwrap_or_else(|| unreserved_name(&own, |name| process.parameters.contains_key(name)));
                let (kind, list) = (kind_of(schema), schema["type"] == "array");
                process.parameters.entry(parameter.clone()).or_insert(Parameter {
                    kind,
                    list,
                    example,
                    ..Parameter::default()
                });
                said = said.replace(&format!("{{{own}}}"), &format!("{{\0{parameter}}}"));
                step.with.insert(own, Template::hole(&parameter));
            }
            let own = unreserved_name(&tool.name, |name| process.calls.iter().any(|other| other.name() == name));
            process.calls.push(Call { name: Some(own).filter(|own| *own != tool.name), tool: tool.name, ..step });
            words.push(said.replace('\0', ""));
        }
        process.description = words.join("; then ");
        self.put(&process.to_string(), "saved from a task", false)
    }

    /// One call of the model. What it writes waits for a person's approval.
    pub fn compose(&self, app: &str, task: &str, name: &str) -> Result<Revised> {
        let app = self.app_named(app)?;
        self.check_name_is_free(&app, name)?;
        let text = self.written_process(&app, task, name)?.to_string();
        let mut writer = self.writer()?;
        let revised = self.put_with(
            &mut writer,
            Version { text, event: "written by a model".to_owned(), is_proposed: true, ..Version::default() },
        )?;
        writer.commit()?;
        Ok(revised)
    }
}
