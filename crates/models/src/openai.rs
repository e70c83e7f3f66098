//! OpenAI's protocol, which Ollama, vLLM, llama.cpp and OpenRouter speak too.

use serde_json::{Value, json};

use crate::chat::Reply;
use crate::{Chat, ChatError, Question};

/// The parameters that some compatible servers refuse. One that a refusal names is left out.
const OPTIONAL: [&str; 3] = ["max_completion_tokens", "max_tokens", "response_format"];

fn headers(chat: &Chat) -> Vec<(&'static str, String)> {
    chat.server.key.iter().map(|key| ("authorization", format!("Bearer {key}"))).collect()
}

pub fn ask(chat: &Chat, question: &Question) -> Result<Reply, ChatError> {
    let mut body = json!({
        "model": chat.model,
        "messages": [{"role": "system", "content": question.system}, {"role": "user", "content": question.user}],
        "max_completion_tokens": question.max_tokens,
        "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "strict": true, "schema": question.schema}},
    });
    // Others may ignore the newer name in silence.
    if !chat.server.base.contains("api.openai.com") {
        body["max_tokens"] = question.max_tokens.into();
    }
    let reply = loop {
        match chat.server.post("/chat/completions", &headers(chat), &body, question.deadline) {
            Err(ChatError::Refused { status: status @ (400 | 422), message }) => {
                let named = OPTIONAL
                    .iter()
                    .filter(|name| body.get(name).is_some())
                    .filter_map(|name| Some((message.find(name)?, name)))
                    .min();
                let dropped = named.and_then(|(_, name)| body.as_object_mut()?.remove(*name));
                dropped.ok_or(ChatError::Refused { status, message })?;
            }
            reply => break reply?,
        }
    };
    let (choice, message) = (&reply["choices"][0], &reply["choices"][0]["message"]);
    let text = ["content", "reasoning_content"]
        .iter()
        .filter_map(|key| message[key].as_str())
        .find(|text| !text.trim().is_empty());
    let text = match choice["finish_reason"].as_str() {
        Some("length") => Err("it was cut off at the limit of tokens"),
        Some("content_filter") => Err("the server's filter held it back"),
        _ if message["refusal"].is_string() => Err("the model refused"),
        _ => text.map(str::to_owned).ok_or("it is empty"),
    };
    Ok(Reply { text: text.map_err(str::to_owned), tokens: reply["usage"]["total_tokens"].as_u64() })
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
