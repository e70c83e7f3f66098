//! Language models, each in a role. Every request leaves through [`Memory::ask`], which masks secrets.

mod act;
mod choice;
mod coach;
mod compose;
mod describe;
mod induce;
mod judge;
mod mend;
mod prompts;
mod read;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use act::Briefing;
pub use choice::{Choice, Move};
pub use judge::Judgement;
pub use mend::MendReply;
pub use read::Interpretation;
use serde::de::DeserializeOwned;
use trodden_models::{Chat, ChatError, Protocol, Question, Server, Usage};
use trodden_page::text::{quote, shorten};

use self::prompts::Prompt;
use crate::{Error, ErrorKind, Memory, Result};

const PATIENCE: Duration = Duration::from_secs(300);

/// A model on a server.
#[derive(Clone)]
pub struct Model(pub(crate) Arc<Chat>);

/// What a model is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It reads a task in new words, chooses the steps that memory doesn't know, and mends a tool.
    Act,
    /// It says whether a run that has no outcome succeeded.
    Judge,
    /// It proposes intents, workflows and lessons when a run is learned.
    Learn,
    /// It words advice once a sign of trouble has shown.
    Coach,
}

/// The model of each role, or nothing for a role that has been turned off. The last entry counts.
#[derive(Clone, Default)]
pub(crate) struct Models(Vec<(Role, Option<Model>)>);

impl Models {
    fn of(&self, role: Role) -> Option<&Option<Model>> {
        self.0.iter().rfind(|(own, _)| *own == role).map(|(_, model)| model)
    }
}

/// What has been spent on models, and what may be.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Meter {
    pub usage: Usage,
    pub max_tokens: Option<usize>,
    pub deadline: Option<Instant>,
}

impl Model {
    /// `name` is `openai:NAME` for any server with OpenAI's protocol, or `anthropic:NAME`. Without `base_url` it is
    /// that company's own server. One request may take `timeout`, or else five minutes. Nothing is sent yet.
    pub fn new(name: &str, base_url: Option<&str>, api_key: Option<&str>, timeout: Option<Duration>) -> Result<Self> {
        let (protocol, own, model) = match name.trim().split_once(':').filter(|(_, model)| !model.is_empty()) {
            Some(("openai", model)) => (Protocol::OpenAi, "https://api.openai.com/v1", model),
            Some(("anthropic", model)) => (Protocol::Anthropic, "https://api.anthropic.com", model),
            _ => {
                let hint = "write openai:NAME for any server with OpenAI's protocol, or anthropic:NAME";
                return Err(Error::new(ErrorKind::Invalid, format!("{} names no model", quote(name)), hint));
            }
        };
        let server = Server::new(
            base_url.filter(|url| !url.trim().is_empty()).unwrap_or(own),
            api_key,
            timeout.unwrap_or(PATIENCE),
        );
        let provider = name.trim().split(':').next().unwrap_or_default().to_uppercase();
        if !server.base.starts_with("http://") && !server.base.starts_with("https://") {
            let hint = format!("set {provider}_BASE_URL to a whole address, such as {own}");
            return Err(Error::new(ErrorKind::Invalid, "the model's server has no web address", hint));
        } else if server.base == own && server.key.is_none() {
            let hint = format!("set {provider}_API_KEY, or {provider}_BASE_URL for a server of your own");
            return Err(Error::new(ErrorKind::Invalid, format!("the model {} needs a key", quote(name)), hint));
        }
        Ok(Self(Arc::new(Chat::new(protocol, model, server))))
    }

    /// Sends the key of a server with Anthropic's protocol as a bearer token, as gateways want it.
    #[must_use]
    pub fn with_bearer_key(mut self) -> Self {
        Arc::make_mut(&mut self.0).server.is_bearer = true;
        self
    }

    /// How many tokens one reply may have, with the model's thinking. It is 16,000 otherwise.
    #[must_use]
    pub fn with_reply_tokens(mut self, tokens: usize) -> Self {
        Arc::make_mut(&mut self.0).reply_tokens = tokens;
        self
    }

    /// How hard the model thinks, in its server's own word, such as `low`. Otherwise the server decides.
    #[must_use]
    pub fn with_effort(mut self, effort: &str) -> Self {
        Arc::make_mut(&mut self.0).effort = Some(effort.to_owned());
        self
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Model").field(&self.0.model).finish()
    }
}

#[doc(hidden)]
impl From<ChatError> for Error {
    fn from(error: ChatError) -> Self {
        let hint = match &error {
            ChatError::Refused { status: 401 | 403, .. } => "check the model's API key",
            ChatError::Refused { status: 404, .. } => "check the model's name and its server's base URL",
            ChatError::Unreachable(_) => "check the base URL, and that the server is running",
            ChatError::Unusable(_) => "use a model that can follow a JSON schema",
            ChatError::Limit(_) => "raise the limit",
            ChatError::CutOff(_) => "raise `reply_tokens` or lower `effort` for its server in the configuration",
            ChatError::SmallContext(_) => {
                "give the server a context of 32,000 tokens; Ollama takes it from OLLAMA_CONTEXT_LENGTH"
            }
            ChatError::Declined(_) => "word the task in another way, or use another model",
            ChatError::Refused { status: 400 | 422, .. } => {
                "check the model's name, and `reply_tokens` and `effort` for its server in the configuration"
            }
            ChatError::Refused { .. } | ChatError::TimedOut => "try again later, or use another model",
        };
        Self::new(ErrorKind::Model, error.to_string(), hint)
    }
}

impl Memory {
    /// Gives a role to a model. Tasks and parts of pages are then sent to its server, with secrets masked.
    #[must_use]
    pub fn with_model(mut self, role: Role, model: Model) -> Self {
        self.models.0.push((role, Some(model)));
        self
    }

    /// Turns a role off, so that the acting model doesn't stand in for it.
    #[doc(hidden)]
    #[must_use]
    pub fn without_model(mut self, role: Role) -> Self {
        self.models.0.push((role, None));
        self
    }

    /// Whether a role has a model.
    pub fn has_model(&self, role: Role) -> bool {
        self.models.of(role).is_some_and(Option::is_some)
    }

    /// `run` is the one that the text is about, so that whatever it typed into a secret field is masked too. The text
    /// is in two parts, of which the first stays the same from call to call.
    fn ask<T: DeserializeOwned>(
        &self,
        prompt: &Prompt,
        run: &trodden_page::Run,
        (opening, text): (&str, &str),
        meter: &mut Meter,
    ) -> Result<T> {
        let model = self.models.of(prompt.role).and_then(Option::as_ref);
        let model =
            model.ok_or_else(|| Error::new(ErrorKind::Model, "no model is set for this", "name one with --model"))?;
        let [opening, user] = [opening, text].map(|text| self.secrets.mask_page_text(run, text));
        let schema = (prompt.schema)();
        let Meter { max_tokens, deadline, .. } = *meter;
        let size: usize = [prompt.text, &opening, &user].into_iter().map(trodden_page::text::estimate_tokens).sum();
        let may_call = |usage: &Usage| match max_tokens {
            _ if deadline.is_some_and(|deadline| Instant::now() >= deadline) => {
                Err("the limit on time has been reached".to_owned())
            }
            Some(limit) if usage.tokens + size > limit => {
                Err(format!("another call would pass the limit of {limit} tokens"))
            }
            _ => Ok(()),
        };
        let question = Question { system: prompt.text, opening: &opening, user: &user, schema: &schema, deadline };
        // A reply may be stored, so it passes the redactor too.
        let read = |mut object| {
            trodden_page::journal::mask_json(&mut object, &|text| self.secrets.mask(text));
            serde_json::from_value(object).map_err(|error| shorten(&error.to_string(), 200))
        };
        Ok(model.0.ask(&question, &mut meter.usage, may_call, read)?)
    }
}
