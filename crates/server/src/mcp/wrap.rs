//! A proxy in front of Playwright MCP. Every call goes through as it is, whatever happens to memory.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, PaginatedRequestParams,
    ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, Peer, RequestContext, ServiceError, SubscriptionContext};
use rmcp::transport::TokioChildProcess;
use rmcp::{ErrorData, RoleClient, RoleServer, ServerHandler, ServiceExt};
use schemars::JsonSchema;
use serde_json::Value;
use tokio::sync::Mutex;
use trodden_agent::{Report, Status};
use trodden_formats::Transcript;

use super::learned::Learned;
use super::notebook::{FinishTask, Notebook, StateTask};
use super::waiting::attend;
use super::wrapped::Relay;
use super::{introduction, over_stdio, reply, tool};
use crate::Server;
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};
use crate::operations::{self, Form, Right};

const INSTRUCTIONS: &str = "These are a browser's tools with a memory. Call `trodden_task` before you begin a task, and `trodden_finish` when it has ended.";
const SNAPSHOT: &str = "browser_snapshot";

type Reply<T> = std::result::Result<T, ErrorData>;

#[derive(Clone)]
struct Proxy {
    browser: Peer<RoleClient>,
    relay: Relay,
    /// Or why there is no memory.
    caller: Result<Caller>,
    /// It is held through each call, so that calls are recorded in their order.
    notebook: Arc<Mutex<Option<Notebook>>>,
}

/// Serves on standard input and output. `server` may be why memory didn't open.
pub fn wrap(server: std::result::Result<Arc<Server>, String>, command: std::process::Command) -> std::io::Result<()> {
    let caller = server
        .as_ref()
        .map(Caller::local)
        .map_err(|cause| Fault::new(Kind::Unavailable, cause, "the browser's tools work without memory"));
    let notebook = Arc::new(Mutex::new(caller.clone().ok().map(Notebook::new)));
    let serving = async {
        let unusable = |error: &dyn std::fmt::Display| {
            std::io::Error::other(format!("the wrapped command is no MCP server: {error}"))
        };
        let child = TokioChildProcess::new(tokio::process::Command::from(command)).map_err(|error| unusable(&error))?;
        let relay = Relay::default();
        let browser = relay.clone().serve(child).await.map_err(|error| unusable(&error))?;
        let proxy = Proxy { browser: browser.peer().clone(), relay, caller, notebook };
        let served = over_stdio(proxy.clone()).await;
        let _ = proxy.write(Notebook::abandon).await;
        let _ = browser.cancel().await;
        served
    };
    crate::block_on(server.as_ref().ok(), serving)
}

pub(super) fn passed_on(error: ServiceError) -> ErrorData {
    match error {
        ServiceError::McpError(error) => error,
        error => ErrorData::internal_error(format!("the wrapped server failed: {error}"), None),
    }
}

fn text_of(result: &CallToolResult) -> String {
    result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect::<Vec<_>>().join("\n")
}

fn tree_in(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("```yaml\n")?;
    Some(rest.rsplit_once("\n```").map_or(rest, |(tree, _)| tree))
}

impl Proxy {
    async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Notebook) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.caller.as_ref().map_err(Fault::clone)?;
        apart(Arc::clone(&self.notebook).lock_owned().await, work).await
    }

    async fn forward(&self, call: CallToolRequestParams) -> Reply<CallToolResult> {
        let (name, arguments) = (call.name.to_string(), Value::from(call.arguments.clone().unwrap_or_default()));
        let notebook = Arc::clone(&self.notebook).lock_owned().await;
        let mut forwarded = CallToolRequestParams::new(call.name);
        forwarded.arguments = call.arguments;
        let mut result = self.browser.call_tool(forwarded).await.map_err(passed_on)?;
        // The wrapped server's era may not be the caller's.
        result.result_type = CallToolResult::success(Vec::new()).result_type;
        let (said, is_whole) =
            (text_of(&result), name == SNAPSHOT && arguments.as_object().is_some_and(|given| given.is_empty()));
        if notebook.is_none() || Transcript::only_looks(&name) && name != SNAPSHOT && name != "browser_wait_for" {
            return Ok(result);
        }
        // An action's result only links to its snapshot, or has none. Refs stay the same from one snapshot to the next.
        let seen = if is_whole {
            said.clone()
        } else {
            self.browser
                .call_tool(CallToolRequestParams::new(SNAPSHOT))
                .await
                .map(|seen| text_of(&seen))
                .unwrap_or_default()
        };
        let error = if result.is_error == Some(true) {
            said.trim_start_matches("### Error").trim().lines().next().unwrap_or("it failed").to_owned()
        } else {
            String::new()
        };
        let note = move |notebook: &mut Notebook| {
            notebook.transcript.hear(&name, &arguments, &error);
            notebook.transcript.see(&seen, tree_in(&seen));
            if tree_in(&seen).is_some() { notebook.guidance() } else { Ok(Vec::new()) }
        };
        let lines = apart(notebook, note)
            .await
            .unwrap_or_else(|fault| vec![format!("Memory has no suggestion: {}.", fault.error)]);
        result
            .content
            .extend((!lines.is_empty()).then(|| ContentBlock::text(format!("### Trodden\n{}", lines.join("\n")))));
        Ok(result)
    }

    async fn run(&self, input: Value, context: &RequestContext<RoleServer>) -> Result<String> {
        let caller = Caller { given_up: Arc::default(), ..self.caller.clone()? };
        let given_up = Arc::clone(&caller.given_up);
        let json = attend(context, given_up, operations::named("run")?.call_apart(caller, input, Form::Json)).await?;
        let report: Report = serde_json::from_str(&json).map_err(|_| Fault::crashed())?;
        self.note(&report).await;
        Ok(operations::words::result(&report))
    }

    /// The agent's own steps would be no whole route after memory has done part of its task.
    async fn note(&self, report: &Report) {
        if !report.writes.is_empty() || report.status == Status::Done {
            self.notebook.lock().await.iter_mut().for_each(Notebook::clear);
        }
    }

    fn learned(&self) -> Option<Learned> {
        Some(Learned { caller: Caller { given_up: Arc::default(), ..self.caller.clone().ok()? }, prefix: "trodden_" })
    }
}

async fn apart<T: Send + 'static>(
    mut notebook: tokio::sync::OwnedMutexGuard<Option<Notebook>>,
    work: impl FnOnce(&mut Notebook) -> Result<T> + Send + 'static,
) -> Result<T> {
    crate::apart(move || notebook.as_mut().map_or_else(|| Err(Fault::crashed()), work)).await
}

impl ServerHandler for Proxy {
    fn get_info(&self) -> ServerConfig {
        introduction(INSTRUCTIONS)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let client = self.relay.client.get_or_init(|| context.peer).clone();
        self.learned().into_iter().for_each(|learned| learned.announce_to(client.clone()));
        let relay = self.relay.clone();
        tokio::spawn(async move { relay.watch(|| async { client.notify_tool_list_changed().await.is_ok() }).await });
        // The wrapped server started first, and may have asked for the roots already.
        let _ = self.browser.notify_roots_list_changed().await;
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        let _ = self.browser.notify_roots_list_changed().await;
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Reply<()> {
        let own = async {
            match self.learned() {
                Some(learned) => learned.announce_in(&subscription).await,
                None => subscription.cancelled().await,
            }
        };
        let wrapped =
            self.relay.clone().watch(|| async { subscription.sink().notify_tool_list_changed().await.is_ok() });
        tokio::select! { () = own => (), () = wrapped => () }
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Reply<ListToolsResult> {
        let mut tools = self.browser.list_all_tools().await.map_err(passed_on)?;
        tools.push(tool("trodden_task", StateTask::json_schema, Right::Read));
        tools.extend(operations::named("run").map(|run| tool("trodden_run", run.input, run.right)));
        tools.push(tool("trodden_finish", FinishTask::json_schema, Right::Write));
        if let Some(learned) = self.learned() {
            tools.extend(learned.list().await);
        }
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Reply<CallToolResponse> {
        let input = Value::from(call.arguments.clone().unwrap_or_default());
        Ok(reply(match call.name.as_ref() {
            "trodden_task" => self.write(|notebook| notebook.begin(operations::read(input)?)).await,
            "trodden_finish" => self.write(|notebook| notebook.finish(operations::read(input)?)).await,
            "trodden_run" => self.run(input, &context).await,
            name => {
                let arguments = call.arguments.clone().unwrap_or_default();
                if let Some(learned) = self.learned()
                    && let Some((response, report)) =
                        attend(&context, Arc::clone(&learned.caller.given_up), learned.call(name, arguments)).await
                {
                    if let Some(report) = &report {
                        self.note(report).await;
                    }
                    return Ok(response);
                }
                self.relay.client.get_or_init(|| context.peer);
                // Dropping the call cancels it on the wrapped server.
                let forwarded = context.ct.run_until_cancelled(self.forward(call)).await;
                return forwarded.ok_or_else(|| ErrorData::internal_error("it was cancelled", None))?.map(Into::into);
            }
        }))
    }
}
