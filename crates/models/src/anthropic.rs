//! Anthropic's protocol.

use serde_json::json;

use crate::chat::Reply;
use crate::{Chat, ChatError, Question};

const VERSION: &str = "2023-06-01";

pub fn ask(chat: &Chat, question: &Question) -> Result<Reply, ChatError> {
    let key = chat.server.key.iter().map(|key| ("x-api-key", key.clone()));
    let headers: Vec<_> = key.chain([("anthropic-version", VERSION.to_owned())]).collect();
    let body = json!({
        "model": chat.model,
        "max_tokens": question.max_tokens,
        "system": question.system,
        "messages": [{"role": "user", "content": question.user}],
        "output_config": {"format": {"type": "json_schema", "schema": question.schema}},
    });
    let reply = chat.server.post("/v1/messages", &headers, &body, question.deadline)?;
    let blocks = reply["content"].as_array().into_iter().flatten().filter(|block| block["type"] == "text");
    let text: String = blocks.filter_map(|block| block["text"].as_str()).collect();
    let text = match reply["stop_reason"].as_str() {
        Some("max_tokens") => Err("it was cut off at the limit of tokens"),
        Some("refusal") => Err("the model refused"),
        Some("model_context_window_exceeded") => Err("the prompt fills the model's context"),
        Some("schema_enforcement_failed") => Err("it doesn't follow the schema"),
        _ if text.trim().is_empty() => Err("it is empty"),
        _ => Ok(text),
    };
    let counts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
    let tokens = counts.iter().filter_map(|count| reply["usage"][count].as_u64()).reduce(|sum, count| sum + count);
    Ok(Reply { text: text.map_err(str::to_owned), tokens })
}
