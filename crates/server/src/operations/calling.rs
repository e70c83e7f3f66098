//! The operations on the tools that memory has learned.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use trodden::{Tool, TypedCall};
use trodden_agent::{Goal, Report};

use super::browsing::{carry_out, prepare};
use super::{Operation, Right, words};
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};

/// How many tools a search gives, and how many a model is shown with their schemas.
const FOUND: usize = 8;

/// List the tasks that memory has learned, as tools for `call`, each with the schema of its arguments.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListTools {
    /// Only this app's.
    app: Option<String>,
    /// What you want to do. Only the nearest ready tools are listed, best first.
    search: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Tools {
    tools: Vec<Tool>,
}

impl Operation for ListTools {
    const NAME: &str = "tools";
    const RIGHT: Right = Right::Read;
    const IS_FOR_TOOLS: bool = true;
    type Output = Tools;

    fn perform(self, caller: &Caller) -> Result<Tools> {
        let (memory, app) = (&caller.memory, self.app.as_deref());
        let count = if caller.is_confined() { usize::MAX } else { FOUND };
        let mut tools =
            self.search.as_ref().map_or_else(|| memory.tools(app), |words| memory.search_tools(app, words, count))?;
        tools.retain(|tool| caller.may_call(tool));
        tools.truncate(self.search.map_or(usize::MAX, |_| FOUND));
        Ok(Tools { tools })
    }

    fn in_words(Tools { tools }: &Tools) -> Option<String> {
        let line = |tool: &Tool| {
            json!({"tool": tool.name, "app": tool.app, "description": tool.description, "writes": tool.writes, "arguments": tool.parameters}).to_string()
        };
        let ready: Vec<&Tool> = tools.iter().filter(|tool| tool.ready).collect();
        let rest = match ready.len() {
            0 => Some("Memory has no ready tool.".to_owned()),
            count => (count > FOUND).then(|| format!("There are {} more. Give `search` to find one.", count - FOUND)),
        };
        Some(ready.into_iter().take(FOUND).map(line).chain(rest).collect::<Vec<_>>().join("\n"))
    }
}

/// Call a tool that `tools` lists, in a browser of its own. A wrong argument is refused before anything is done. The
/// status is `done`, `stopped`, or `unknown` if a write's result could not be seen. After `unknown`, tell the user, and
/// don't do the task another way.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CallTool {
    /// Its name.
    tool: String,
    /// As its schema has them.
    #[serde(default)]
    arguments: Map<String, Value>,
    /// The page to begin at. It may be left out if the server allows the app just one origin.
    pub url: Option<String>,
    /// Without it, the app at that address, or the only one with such a tool.
    pub app: Option<String>,
    /// For a tool that writes, a name of your own for this request. Sent again with the same key, it gives the first
    /// result and writes nothing twice, so give each new request a new one.
    pub key: Option<String>,
    /// The user to sign in as.
    pub username: Option<String>,
    /// The name of a check in the server's configuration, which verifies the result.
    pub check: Option<String>,
    /// Whether to accept an option that no run has shown.
    #[serde(default)]
    new_options: bool,
    /// The task that this call was proposed for. Once the call is proven, that wording is remembered.
    wording: Option<String>,
    /// Without it, the call goes by request where its tool has earned that.
    route: Option<trodden_agent::Route>,
    /// Whether a model has chosen this call. Then a tool that deletes waits for a person's approval.
    #[serde(default)]
    pub by_model: bool,
}

impl CallTool {
    /// The tool, the call with its arguments checked, and the page to begin at.
    pub fn checked(&self, caller: &Caller) -> Result<(Tool, TypedCall, String)> {
        let app = caller.app_for(self.app.clone(), self.url.as_deref())?;
        let (app, learned) = caller.memory.callable(app.as_deref(), &self.tool)?;
        let tool = caller.memory.tool(Some(&app), &self.tool)?;
        if !caller.may_call(&tool) {
            return Err(Fault::new(
                Kind::Forbidden,
                format!("the token may not call {}", tool.name),
                "`tools` lists those that it may",
            ));
        }
        let call = caller.memory.typed_call(&learned, &self.arguments, self.new_options)?;
        let lacks = |cause: &str, hint: &str| Fault::new(Kind::Invalid, cause, hint);
        if tool.writes && self.key.is_none() {
            return Err(lacks(
                "a tool that writes needs a `key`",
                "give each request a name of its own, so that it is safe to send again",
            ));
        }
        let url = self.url.clone().map_or_else(|| caller.start_of(&tool), |url| Ok(Some(url)))?;
        let url = url.ok_or_else(|| {
            lacks("the server doesn't know where this app is", "give the address of the page to begin at")
        })?;
        Ok((tool, call, url))
    }
}

impl Operation for CallTool {
    const NAME: &str = "call";
    const RIGHT: Right = Right::Run;
    const IS_FOR_TOOLS: bool = true;
    type Output = Report;

    fn perform(self, caller: &Caller) -> Result<Report> {
        let (tool, call, url) = self.checked(caller)?;
        let place = caller.place(Some(&tool.app), &url)?;
        let (mut request, mut supervisor) =
            prepare(caller, &place, Goal::of(call, self.wording), url, self.check.as_deref())?;
        request.values.extend(self.username.map(|user| ("username".to_owned(), user)));
        (request.key, request.route) = (self.key, self.route);
        request.asker.is_model |= self.by_model;
        carry_out(caller, &place, &request, &mut supervisor)
    }

    fn in_words(report: &Report) -> Option<String> {
        Some(words::result(report))
    }

    fn outage(report: &Report) -> Option<Fault> {
        Fault::of_outage(report)
    }
}

/// Give a tool, or one of its parameters, another name. Former names keep working.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rename {
    tool: String,
    /// The parameter to rename, in place of the tool.
    parameter: Option<String>,
    /// The new name.
    name: String,
    /// Without it, the only app with such a tool.
    app: Option<String>,
}

impl Operation for Rename {
    const NAME: &str = "rename";
    const RIGHT: Right = Right::Write;
    type Output = Tool;

    fn perform(self, caller: &Caller) -> Result<Tool> {
        Ok(match &self.parameter {
            Some(parameter) => {
                caller.memory.rename_parameter(self.app.as_deref(), &self.tool, parameter, &self.name)?
            }
            None => caller.memory.rename_tool(self.app.as_deref(), &self.tool, &self.name)?,
        })
    }
}
