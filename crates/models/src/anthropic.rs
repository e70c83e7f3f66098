//! Anthropic's protocol.

use serde_json::json;

use crate::chat::{Reply, cached_block, text_of};
use crate::{Chat, ChatError, Question};

const VERSION: &str = "2023-06-01";

pub fn ask(chat: &Chat, question: &Question) -> Result<Reply, ChatError> {
    let key = chat.server.key.iter().map(|key| ("x-api-key", key.clone()));
    let headers: Vec<_> = key.chain([("anthropic-version", VERSION.to_owned())]).collect();
    let mut body = json!({
        "model": chat.model,
        "max_tokens": chat.reply_tokens,
        "system": [cached_block(question.system)],
        "messages": [{"role": "user", "content": question.marked_content()}],
        "output_config": {"format": {"type": "json_schema", "schema": question.schema}},
    });
    if let Some(effort) = &chat.effort {
        body["output_config"]["effort"] = effort.as_str().into();
    }
    let reply = chat.server.post("/v1/messages", &headers, &body, question.deadline)?;
    let text = match reply["stop_reason"].as_str() {
        Some("max_tokens") => Err(ChatError::CutOff(chat.reply_tokens)),
        Some("refusal") => {
            Err(ChatError::Declined(reply["stop_details"]["category"].as_str().unwrap_or("no category").to_owned()))
        }
        Some("model_context_window_exceeded") => Err(ChatError::SmallContext("the reply has filled it".to_owned())),
        _ => Ok(text_of(&reply["content"])),
    };
    let counts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
    let tokens = counts.iter().filter_map(|count| reply["usage"][count].as_u64()).reduce(|sum, count| sum + count);
    Ok(Reply { text, tokens })
}
