//! Asking a chat model for one JSON object. A reply is checked here whatever the server promised, and repaired once.

use std::time::Instant;

use serde_json::Value;

use crate::{ChatError, Server, anthropic, openai};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    OpenAi,
    Anthropic,
}

pub struct Chat {
    pub protocol: Protocol,
    pub model: String,
    pub server: Server,
}

pub struct Question<'a> {
    pub system: &'a str,
    pub user: &'a str,
    /// A JSON schema with closed objects whose properties are all required.
    pub schema: &'a Value,
    pub max_tokens: usize,
    pub deadline: Option<Instant>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub calls: usize,
    /// Read and written, as the server counts them.
    pub tokens: usize,
}

/// One reply, or why the server says that it is none.
pub(crate) struct Reply {
    pub text: Result<String, String>,
    pub tokens: Option<u64>,
}

impl Chat {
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
            usage.tokens += reply.tokens.map_or((question.system.len() + user.len()) / 3, |tokens| tokens as usize);
            match reply.text.and_then(|text| object_in(&text)).and_then(&read) {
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
