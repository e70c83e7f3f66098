//! Asking the client's user about a write that waits for a person. Whatever isn't answered here waits in the console.

use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, InputRequest,
    InputRequiredResult, ProtocolVersion,
};
use rmcp::service::RequestContext;
use serde_json::json;
use trodden::{Approval, Decision, Right};

use crate::access::Caller;

/// Some clients say that they can ask and show nothing, and many give up on a call after a minute.
const ANSWER_LIMIT: Duration = Duration::from_secs(40);
const FIELD: &str = "approve";

pub enum Asked {
    Answered,
    /// In the era without sessions the question is the reply, and the answer comes with the same call again.
    ByReply(InputRequiredResult),
    Nobody,
}

fn question(approval: &Approval) -> ElicitRequestParams {
    let writes = approval.writes.iter().flat_map(|own| own.lines()).collect::<Vec<_>>().join("\n");
    let schema = json!({"type": "object", "properties": {FIELD: {"type": "boolean", "title": "Approve this", "default": false}}, "required": [FIELD]});
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: format!("The agent wants to make this change in {}:\n\n{writes}", approval.app),
        requested_schema: serde_json::from_value(schema).expect("it is a schema of one plain field"),
    }
}

/// False if the user has only closed the question.
async fn note(caller: &Caller, id: &str, answer: ElicitResult, context: &RequestContext<RoleServer>) -> bool {
    let is_yes = match answer.action {
        ElicitationAction::Accept => answer.content.is_some_and(|own| own[FIELD] == true),
        ElicitationAction::Decline => false,
        _ => return false,
    };
    let asker = caller.is_confined().then(|| caller.name());
    let client = context.client_info().map(|own| trodden_page::text::shorten(&own.name, 60)).unwrap_or_default();
    let (memory, id, by) =
        (caller.memory.clone(), id.to_owned(), format!("the user of the MCP client {client:?}, as {}", caller.name()));
    let answer = move || {
        // A token that names tools answers only for its own calls.
        let is_others = asker.is_some() && memory.approval(&id)?.map(|own| own.caller) != asker;
        Ok(!is_others && memory.answer_approval(&id, Decision { is_yes, by }).is_ok())
    };
    crate::apart(answer).await.unwrap_or(false)
}

/// Takes the answers that come with a call. A client is believed only if its token may approve.
pub async fn hear(caller: &Caller, call: &CallToolRequestParams, context: &RequestContext<RoleServer>) {
    for (id, answer) in call.input_responses.iter().flatten().filter(|_| caller.needs(Right::Approve).is_ok()) {
        if let Ok(answer) = serde_json::from_value(answer.clone()) {
            note(caller, id, answer, context).await;
        }
    }
}

pub async fn ask(
    caller: &Caller,
    approval: &Approval,
    call: &CallToolRequestParams,
    context: &RequestContext<RoleServer>,
    is_connected: bool,
) -> Asked {
    let can_ask = context.client_capabilities().and_then(|own| own.elicitation).is_some_and(|own| own.supports_form());
    let was_asked = call.input_responses.as_ref().is_some_and(|own| own.contains_key(&approval.id));
    if !can_ask || was_asked || caller.needs(Right::Approve).is_err() {
        return Asked::Nobody;
    } else if context.protocol_version().is_some_and(|own| own >= ProtocolVersion::V_2026_07_28) {
        let request = InputRequest::Elicitation(ElicitRequest::new(question(approval)));
        return Asked::ByReply(InputRequiredResult::from_input_requests([(approval.id.clone(), request)].into()));
    } else if is_connected
        && let Ok(answer) = context.peer.create_elicitation_with_timeout(question(approval), Some(ANSWER_LIMIT)).await
        && note(caller, &approval.id, answer, context).await
    {
        return Asked::Answered;
    }
    Asked::Nobody
}
