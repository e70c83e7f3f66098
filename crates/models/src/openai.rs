//! OpenAI's protocol, which Ollama, vLLM, llama.cpp and OpenRouter speak too.

use std::sync::PoisonError;

use serde_json::{Value, json};

use crate::chat::{Reply, text_of};
use crate::{Chat, ChatError, Question};

/// The names of the limit on a reply. OpenAI's reasoning models take only the first, and many other servers only the
/// second. Some refuse a request that has both.
const LIMITS: [&str; 2] = ["max_completion_tokens", "max_tokens"];
const FORMAT: &str = "response_format";

/// Azure takes a key in a header of its own, and a token of Entra's in the usual one.
fn headers(chat: &Chat) -> Vec<(&'static str, String)> {
    let Some(key) = &chat.server.key else { return Vec::new() };
    let mut headers = vec![("authorization", format!("Bearer {key}"))];
    if chat.server.query.contains("api-version=") || chat.server.base.contains(".azure.com/") {
        headers.push(("api-key", key.clone()));
    }
    headers
}

/// The request, and those of its parameters that it can do without.
fn body(chat: &Chat, question: &Question, refused: &[&str]) -> (Value, Vec<&'static str>) {
    // Other models' prompts are cached with no mark, and some servers take only a string.
    let content = match chat.model.starts_with("anthropic/") {
        true => question.marked_content(),
        false => format!("{}{}", question.opening, question.user).into(),
    };
    let mut body = json!({
        "model": chat.model,
        "messages": [{"role": "system", "content": question.system}, {"role": "user", "content": content}],
    });
    let first = usize::from(!chat.server.base.contains("api.openai.com"));
    let limit = [LIMITS[first], LIMITS[1 - first]].into_iter().find(|name| !refused.contains(name));
    let format = (!refused.contains(&FORMAT)).then_some(FORMAT);
    if let Some(limit) = limit {
        body[limit] = chat.reply_tokens.into();
    }
    if let Some(format) = format {
        body[format] =
            json!({"type": "json_schema", "json_schema": {"name": "reply", "strict": true, "schema": question.schema}});
    }
    if let Some(effort) = &chat.effort {
        body["reasoning_effort"] = effort.as_str().into();
    }
    (body, limit.into_iter().chain(format).collect())
}

/// Posts a question. A parameter that the server refuses, by its name or its figure, is left out from then on.
fn post(chat: &Chat, question: &Question) -> Result<Value, ChatError> {
    let refused = || chat.refused.lock().unwrap_or_else(PoisonError::into_inner);
    loop {
        let (body, optional) = body(chat, question, &refused());
        match chat.server.post("/chat/completions", &headers(chat), &body, question.deadline) {
            Err(ChatError::Refused { status: status @ (400 | 422), message }) => {
                let is_named = |name: &&str| message.contains(name) || message.contains(&body[name].to_string());
                match optional.into_iter().find(is_named) {
                    Some(name) => refused().push(name),
                    None if message.contains("context") => return Err(ChatError::SmallContext(message)),
                    None => return Err(ChatError::Refused { status, message }),
                }
            }
            reply => return reply,
        }
    }
}

/// Ollama drops the start of a prompt that is too long, and says nothing. Its count then stands at the size of its
/// context or at half of that, which are powers of two.
fn was_clipped(question: &Question, counted: u64) -> bool {
    const SLACK: u64 = 8;
    let size = counted.saturating_sub(SLACK).next_power_of_two();
    size >= 1024 && size.abs_diff(counted) <= SLACK && question.characters() as u64 / 4 > counted
}

pub fn ask(chat: &Chat, question: &Question) -> Result<Reply, ChatError> {
    let reply = post(chat, question)?;
    let (choice, usage) = (&reply["choices"][0], &reply["usage"]);
    let (message, total) = (&choice["message"], usage["total_tokens"].as_u64());
    let clipped = usage["prompt_tokens"].as_u64().filter(|&counted| was_clipped(question, counted));
    // Some servers leave thinking out of their count of the reply, and have it only in the total.
    let written = total.zip(usage["prompt_tokens"].as_u64()).map(|(total, read)| total.saturating_sub(read));
    let text = match choice["finish_reason"].as_str() {
        _ if let Some(counted) = clipped => {
            Err(ChatError::SmallContext(format!("the server read only {counted} tokens")))
        }
        Some("length") if written.is_some_and(|written| written < chat.reply_tokens as u64 / 2) => {
            Err(ChatError::SmallContext(format!("the server stopped at {} tokens in all", total.unwrap_or_default())))
        }
        Some("length") => Err(ChatError::CutOff(chat.reply_tokens)),
        Some("content_filter") => Err(ChatError::Declined("the server's content filter".to_owned())),
        _ if let Some(refusal) = message["refusal"].as_str().filter(|refusal| !refusal.is_empty()) => {
            Err(ChatError::Declined(refusal.chars().take(200).collect()))
        }
        _ => {
            let mut texts = ["content", "reasoning_content"].into_iter().map(|key| text_of(&message[key]));
            Ok(texts.find(|text| !text.trim().is_empty()).unwrap_or_default())
        }
    };
    Ok(Reply { text, tokens: total })
}

pub fn embed(chat: &Chat, texts: &[&str]) -> Result<Vec<Vec<f32>>, ChatError> {
    let reply = chat.server.post("/embeddings", &headers(chat), &json!({"model": chat.model, "input": texts}), None)?;
    let mut entries: Vec<&Value> = reply["data"].as_array().into_iter().flatten().collect();
    entries.sort_by_key(|entry| entry["index"].as_u64());
    let unit = |entry: &Value| {
        let vector: Vec<f32> = serde_json::from_value(entry["embedding"].clone()).ok()?;
        let length = vector.iter().map(|part| part * part).sum::<f32>().sqrt();
        length.is_normal().then(|| vector.iter().map(|part| part / length).collect())
    };
    let vectors =
        entries.into_iter().map(unit).collect::<Option<Vec<_>>>().filter(|vectors| vectors.len() == texts.len());
    vectors.ok_or_else(|| ChatError::Unusable("it doesn't hold a vector for each text".to_owned()))
}
