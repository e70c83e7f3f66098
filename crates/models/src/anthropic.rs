//! Anthropic's protocol.

use std::sync::PoisonError;

use serde_json::{Value, json};

use crate::chat::{Reply, cached_block, text_of};
use crate::{Chat, ChatError, Question};

const VERSION: &str = "2023-06-01";
const FORMAT: &str = "output_config.format";

fn body(chat: &Chat, question: &Question, has_format: bool) -> Value {
    let mut body = json!({
        "model": chat.model,
        "max_tokens": chat.reply_tokens,
        "system": [cached_block(question.system)],
        "messages": [{"role": "user", "content": question.marked_content()}],
    });
    if has_format {
        body["output_config"]["format"] = json!({"type": "json_schema", "schema": question.schema});
    } else {
        let form = format!("{}\n\nReply with one JSON object of this schema: {}", question.system, question.schema);
        body["system"] = json!([cached_block(&form)]);
    }
    if let Some(effort) = &chat.effort {
        body["output_config"]["effort"] = effort.as_str().into();
    }
    body
}

/// Gateways and older models refuse a schema in words of their own. If the request passes without it, it was the cause.
fn post(chat: &Chat, question: &Question) -> Result<Value, ChatError> {
    let key = chat.server.key.iter().map(|key| match chat.server.is_bearer {
        true => ("authorization", format!("Bearer {key}")),
        false => ("x-api-key", key.clone()),
    });
    let headers: Vec<_> = key.chain([("anthropic-version", VERSION.to_owned())]).collect();
    let send =
        |has_format| chat.server.post("/v1/messages", &headers, &body(chat, question, has_format), question.deadline);
    let refused = || chat.refused.lock().unwrap_or_else(PoisonError::into_inner);
    let has_format = !refused().contains(&FORMAT);
    match send(has_format) {
        Err(ChatError::Refused { status: 400 | 422, .. }) if has_format => {
            send(false).inspect(|_| refused().push(FORMAT))
        }
        reply => reply,
    }
}

pub fn ask(chat: &Chat, question: &Question) -> Result<Reply, ChatError> {
    let reply = post(chat, question)?;
    let text = match reply["stop_reason"].as_str() {
        Some("max_tokens") => Err(ChatError::CutOff(chat.reply_tokens)),
        Some("refusal") => {
            Err(ChatError::Declined(reply["stop_details"]["category"].as_str().unwrap_or("no category").to_owned()))
        }
        Some("model_context_window_exceeded") => Err(ChatError::SmallContext("the reply has filled it".to_owned())),
        // Its text may parse, and is still not what the model meant. An empty one is asked for again.
        Some("schema_enforcement_failed") => Ok(String::new()),
        _ => Ok(text_of(&reply["content"])),
    };
    let counts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
    let tokens = counts.iter().filter_map(|count| reply["usage"][count].as_u64()).reduce(|sum, count| sum + count);
    Ok(Reply { text, tokens })
}
