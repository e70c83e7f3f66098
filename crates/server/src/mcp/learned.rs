//! The tools that memory has learned, as tools of MCP.

use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations};
use rmcp::service::{Peer, SubscriptionContext};
use serde_json::{Value, json};
use trodden_advice::memory::{RESERVED_PARAMETERS, as_tool_name};
use trodden_agent::{Report, Status};
use trodden_page::text::{identifier, quote};

use super::{reply, tool, without_type_lists};
use crate::access::Caller;
use crate::fault::Result;
use crate::operations::{self, Form, Right, words};

/// A model chooses badly among more tools than this, so they give way to a search and one `call`.
const MAX_LISTED: usize = 30;
const GENERAL: [&str; 2] = ["tools", "call"];
/// How often the store is asked whether another process has changed it.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// One caller's learned tools.
#[derive(Clone)]
pub struct Learned {
    pub caller: Caller,
    /// What stands before each name, where they are listed beside another server's.
    pub prefix: &'static str,
}

/// The name that no other app's tool has.
fn full_name(tool: &trodden::Tool, name: &str) -> String {
    let app = as_tool_name(tool.app.rsplit("://").next().unwrap_or_default(), "app");
    let is_whole = app == tool.app && app.len() <= 14;
    format!("{}_{name}", if is_whole { app } else { format!("{app:.9}_{}", &identifier('a', &[&tool.app])[2..6]) })
}

fn object(schema: Value) -> Arc<JsonObject> {
    Arc::new(if let Value::Object(object) = schema { object } else { JsonObject::new() })
}

impl Learned {
    /// Each ready tool under its own name. Where two apps share one, the older tool keeps it.
    fn named(&self) -> Result<Vec<(String, trodden::Tool)>> {
        let mut tools =
            if self.caller.needs(Right::Run).is_ok() { self.caller.memory.tools(None)? } else { Vec::new() };
        tools.sort_by_key(|tool| tool.since);
        let mut taken: std::collections::HashSet<String> = ["task".to_owned()].into();
        let name = |tool: trodden::Tool| {
            let is_free = operations::named(&tool.name).is_err() && taken.insert(tool.name.clone());
            (if is_free { tool.name.clone() } else { full_name(&tool, &tool.name) }, tool)
        };
        Ok(tools.into_iter().map(name).filter(|(_, tool)| tool.ready && self.caller.may_call(tool)).collect())
    }

    fn described(&self, name: &str, tool: &trodden::Tool) -> Result<Tool> {
        let ([url, key, new_options], mut input) = (RESERVED_PARAMETERS, tool.parameters.clone());
        input["properties"][url] = json!({"type": "string", "description": "The page of the app to begin at."});
        if self.caller.start_of(tool)?.is_none() {
            input["required"].as_array_mut().into_iter().for_each(|required| required.push(url.into()));
        }
        if tool.writes {
            input["properties"][key] = json!({"type": "string", "description": "A new name for this request. Sent again with it, the request writes nothing twice."});
        }
        if tool.parameters.to_string().contains("\"enum\":") {
            input["properties"][new_options] =
                json!({"type": "boolean", "description": "Accept an option that is not listed."});
        }
        let hints = ToolAnnotations::new()
            .read_only(!tool.writes)
            .destructive(tool.destructive)
            .idempotent(!tool.writes)
            .open_world(false);
        let description = format!("{} (in the web app {})", tool.description, quote(&tool.app));
        input.as_object_mut().into_iter().for_each(without_type_lists);
        Ok(Tool::new(format!("{}{name}", self.prefix), description, object(input))
            .with_raw_output_schema(object(tool.result.clone()))
            .with_annotations(hints))
    }

    fn listed(&self) -> Result<Vec<Tool>> {
        let named = self.named()?;
        if named.len() <= MAX_LISTED {
            return named.iter().map(|(name, tool)| self.described(name, tool)).collect();
        }
        let general = |name: &&str| {
            operations::named(name).map(|own| tool(&format!("{}{name}", self.prefix), own.input, own.right))
        };
        GENERAL.iter().map(general).collect()
    }

    /// A store that fails has no tools, so that the others are still listed.
    pub async fn list(&self) -> Vec<Tool> {
        let own = self.clone();
        crate::apart(move || own.listed()).await.unwrap_or_default()
    }

    /// Nothing if no tool has or had this name. The report comes along, if there is one.
    pub async fn call(&self, name: &str, arguments: JsonObject) -> Option<(CallToolResponse, Option<Report>)> {
        let own = Self { caller: Caller { is_model: true, ..self.caller.clone() }, ..*self };
        let name = name.strip_prefix(self.prefix)?.to_owned();
        let called = crate::apart(move || own.called(&name, arguments)).await;
        called.unwrap_or_else(|fault| Some((reply(Err(fault)), None)))
    }

    fn called(&self, name: &str, mut arguments: JsonObject) -> Result<Option<(CallToolResponse, Option<Report>)>> {
        let report = |input: Value| operations::named("call")?.report(&self.caller, input);
        if name == GENERAL[0] {
            return Ok(Some((reply(operations::named(name)?.call(&self.caller, arguments.into(), Form::Words)), None)));
        } else if name == GENERAL[1] {
            return report(arguments.into()).map(|report| Some((reply(Ok(words::result(&report))), Some(report))));
        }
        let named = self.named()?;
        let had_name = |(_, tool): &&(String, trodden::Tool)| {
            tool.former_names.iter().chain([&tool.name]).any(|own| own == name || full_name(tool, own) == name)
        };
        let Some((_, tool)) = named.iter().find(|(own, _)| own == name).or_else(|| named.iter().find(had_name)) else {
            return Ok(None);
        };
        let [url, key, new_options] =
            RESERVED_PARAMETERS.map(|name| arguments.shift_remove(name).filter(|value| !value.is_null()));
        let input = json!({"tool": tool.name, "app": tool.app, "arguments": arguments, "url": url, "key": key, "new_options": new_options.unwrap_or_else(|| false.into())});
        let with_key = |key: &str| {
            let mut input = input.clone();
            input["key"] = key.into();
            report(input)
        };
        let report = match key.is_none() && tool.writes {
            true => self.caller.server.retries.in_turn(&self.caller, &input.to_string(), with_key)?,
            false => report(input.clone())?,
        };
        let mut typed = JsonObject::clone(&object(json!(report)));
        typed.retain(|name, _| tool.result["properties"].get(name).is_some());
        let mut result = CallToolResult::success(vec![ContentBlock::text(words::result(&report))]);
        (result.structured_content, result.is_error) = (Some(typed.into()), Some(report.status != Status::Done));
        Ok(Some((result.into(), Some(report))))
    }

    /// Tells a client of the era with sessions of each change, for as long as it is there.
    pub fn announce_to(self, client: Peer<RoleServer>) {
        tokio::spawn(self.watch(move || {
            let client = client.clone();
            async move { client.notify_tool_list_changed().await.is_ok() }
        }));
    }

    /// The same for a client that subscribes.
    pub async fn announce_in(self, subscription: &SubscriptionContext) {
        let announce = || async { subscription.sink().notify_tool_list_changed().await.is_ok() };
        tokio::select! { () = self.watch(announce) => (), () = subscription.cancelled() => () }
    }

    /// Calls `announce` whenever the list has changed, until that gives false.
    async fn watch<Sent: Future<Output = bool>>(self, announce: impl Fn() -> Sent) {
        let revisions = || {
            let memory = self.caller.memory.clone();
            async { crate::apart(move || Ok(memory.revisions()?)).await.ok() }
        };
        let (mut seen, mut listed) = (revisions().await, self.list().await);
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let now = revisions().await;
            if std::mem::replace(&mut seen, now) != seen {
                let now = self.list().await;
                if std::mem::replace(&mut listed, now) != listed && !announce().await {
                    return;
                }
            }
        }
    }
}
