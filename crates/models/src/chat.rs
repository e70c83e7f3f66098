//! Asking a chat model for one JSON object. A reply is checked here whatever the server promised, and repaired once.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

use crate::{ChatError, Server, anthropic, openai};

/// A model that thinks spends most of these before it replies.
const REPLY_TOKENS: usize = 16_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    OpenAi,
    Anthropic,
}

#[derive(Clone)]
pub struct Chat {
    pub protocol: Protocol,
    pub model: String,
    pub server: Server,
    /// How many tokens one reply may have, with the model's thinking.
    pub reply_tokens: usize,
    /// How hard the model thinks, in the server's own word.
    pub effort: Option<String>,
    /// The parameters that the server has refused. They are not sent again.
    pub(crate) refused: Arc<Mutex<Vec<&'static str>>>,
}

pub struct Question<'a> {
    pub system: &'a str,
    /// The start of the user's message, which later questions repeat and a server may cache. It may be empty.
    pub opening: &'a str,
    pub user: &'a str,
    /// A JSON schema with closed objects whose properties are all required.
    pub schema: &'a Value,
    pub deadline: Option<Instant>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub calls: usize,
    /// Read and written, as the server counts them.
    pub tokens: usize,
}

/// A reply's text, or why the server says that it is none. Either is paid for.
pub(crate) struct Reply {
    pub text: Result<String, ChatError>,
    pub tokens: Option<u64>,
}

/// A block of text that ends what a server may cache.
pub(crate) fn cached_block(text: &str) -> Value {
    json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}})
}

/// The text of a message's content, which is a string or a list of blocks. Thinking is no part of it.
pub(crate) fn text_of(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect()
}

impl Question<'_> {
    /// The user's message for a server that caches only up to a mark.
    pub(crate) fn marked_content(&self) -> Value {
        match self.opening {
            "" => self.user.into(),
            opening => json!([cached_block(opening), {"type": "text", "text": self.user}]),
        }
    }

    pub(crate) fn characters(&self) -> usize {
        [self.system, self.opening, self.user].iter().map(|text| text.chars().count()).sum()
    }
}

impl Chat {
    pub fn new(protocol: Protocol, model: &str, server: Server) -> Self {
        Self {
            protocol,
            model: model.to_owned(),
            server,
            reply_tokens: REPLY_TOKENS,
            effort: None,
            refused: Arc::default(),
        }
    }

    /// `read` takes the object or says what is wrong with it. `may_call` is asked before each request.
    pub fn ask<T>(
        &self,
        question: &Question,
        usage: &mut Usage,
        may_call: impl Fn(&Usage) -> Result<(), String>,
        read: impl Fn(Value) -> Result<T, String>,
    ) -> Result<T, ChatError> {
        let (mut user, mut is_repair) = (question.user.to_owned(), false);
        loop {
            may_call(usage).map_err(ChatError::Limit)?;
            let asked = Question { user: &user, ..*question };
            usage.calls += 1;
            let reply = match self.protocol {
                Protocol::OpenAi => openai::ask(self, &asked),
                Protocol::Anthropic => anthropic::ask(self, &asked),
            }?;
            // A server that counts nothing must not get past a limit on tokens.
            usage.tokens += reply.tokens.map_or(asked.characters() / 3, |tokens| tokens as usize);
            // A reply that was cut off or declined would be so again, and cost as much.
            match object_in(&reply.text?).and_then(&read) {
                Ok(answer) => return Ok(answer),
                Err(fault) if is_repair => return Err(ChatError::Unusable(fault)),
                Err(fault) => {
                    user += &format!(
                        "\n\nYour last reply was unusable: {fault}. Reply with one short JSON object of this schema: {}",
                        question.schema
                    )
                }
            }
            is_repair = true;
        }
    }

    /// A vector of length 1 for each text. Only OpenAI's protocol has them.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ChatError> {
        openai::embed(self, texts)
    }
}

/// The object that a text holds, perhaps after its thoughts or inside a fence. One that is cut off is none, and
/// neither is an object inside it.
fn object_in(text: &str) -> Result<Value, String> {
    let text = text.rsplit("</think>").next().unwrap_or(text);
    let start = text.find('{').ok_or("it holds no JSON object")?;
    match serde_json::Deserializer::from_str(&text[start..]).into_iter().next() {
        Some(Ok(object)) => Ok(object),
        Some(Err(error)) if !error.is_eof() => Err("its JSON is not valid".to_owned()),
        _ => Err("its JSON is cut off".to_owned()),
    }
}
