//! Posting JSON to a model's server, with the retries of the official clients.

use std::io::Read;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, BlockingRetryable, ExponentialBuilder};
use reqwest::blocking::Client;
use serde_json::Value;

use crate::ChatError;

const RETRIES: usize = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A server that asks for a longer pause than this is given up on.
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(120);
const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: u64 = 16 << 20;

/// Where a model is served. It never prints its key.
#[derive(Clone)]
pub struct Server {
    pub base: String,
    /// What follows the path in each address, such as Azure's `?api-version=…`.
    pub(crate) query: String,
    pub key: Option<String>,
    /// Whether Anthropic's protocol sends the key as a bearer token.
    pub is_bearer: bool,
    /// How long one request may take.
    pub patience: Duration,
    client: OnceLock<Result<Client, String>>,
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

fn is_worth_waiting(pause: Duration, left: Duration) -> bool {
    pause < left && pause <= LONGEST_ASKED_PAUSE
}

/// The error inside an answer that says 200, as a router gives it for a provider that fails once the answer has begun.
fn inner_error(reply: &Value) -> Option<&Value> {
    [&reply["error"], &reply["choices"][0]["error"]].into_iter().find(|error| error.is_object() || error.is_string())
}

/// What an error's body says. Gemini wraps it in an array, and Mistral lists each field that it refuses.
fn message_of(body: &Value) -> Option<String> {
    match body {
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => {
            items.iter().filter_map(message_of).reduce(|earlier, later| format!("{earlier}; {later}"))
        }
        _ => {
            let said = ["error", "message", "detail", "msg"].into_iter().find_map(|key| message_of(body.get(key)?))?;
            let field = body["loc"].as_array().and_then(|path| path.last()?.as_str());
            Some(field.map(|field| format!("{field}: ")).unwrap_or_default() + &said)
        }
    }
}

impl Server {
    pub fn new(base: &str, key: Option<&str>, patience: Duration) -> Self {
        let key = key.map(str::trim).filter(|key| !key.is_empty()).map(str::to_owned);
        let (base, query) = base.trim().split_at(base.trim().find('?').unwrap_or(base.trim().len()));
        Self {
            base: base.trim_end_matches('/').to_owned(),
            query: query.to_owned(),
            key,
            is_bearer: false,
            patience,
            client: OnceLock::new(),
        }
    }

    /// Tries again after a failure to connect, a time-out, and 408, 409, 429 or 5xx, but never past the deadline.
    pub(crate) fn post(
        &self,
        path: &str,
        headers: &[(&str, String)],
        body: &Value,
        deadline: Option<Instant>,
    ) -> Result<Value, ChatError> {
        let left = || deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        let (asked, backoff) = (Mutex::new(None), ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_jitter());
        let asked = || asked.lock().unwrap_or_else(PoisonError::into_inner);
        let is_worth_a_retry = |(error, pause): &(ChatError, Option<Duration>)| {
            *asked() = *pause;
            !matches!(error, ChatError::Refused { status, .. } if !matches!(status, 408 | 409 | 429 | 500..))
                && is_worth_waiting(pause.unwrap_or(FIRST_PAUSE), left())
        };
        let pauses = backoff.with_max_times(RETRIES).build().map(|pause| asked().unwrap_or(pause).min(left()));
        let once = || self.post_once(path, headers, body, self.patience.min(left()));
        once.retry(pauses).when(is_worth_a_retry).call().map_err(|(error, _)| error)
    }

    /// A failure comes with the pause that the server asks for.
    fn post_once(
        &self,
        path: &str,
        headers: &[(&str, String)],
        body: &Value,
        limit: Duration,
    ) -> Result<Value, (ChatError, Option<Duration>)> {
        let failed = |error: reqwest::Error| {
            (
                if error.is_timeout() {
                    ChatError::TimedOut
                } else {
                    ChatError::Unreachable(root_cause(&error.without_url()))
                },
                None,
            )
        };
        // A redirect would carry the key and the page to another server.
        let build =
            || Client::builder().connect_timeout(CONNECT_LIMIT).redirect(reqwest::redirect::Policy::none()).build();
        let client = self.client.get_or_init(|| build().map_err(|error| root_cause(&error)));
        let client = client.as_ref().map_err(|cause| (ChatError::Unreachable(cause.clone()), None))?;
        let request = client
            .post(format!("{}{path}{}", self.base, self.query))
            .timeout(limit)
            .header("content-type", "application/json");
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let response = request.body(body.to_string()).send().map_err(failed)?;

        let number = |name: &str| response.headers().get(name)?.to_str().ok()?.trim().parse::<f64>().ok();
        let asked = number("retry-after-ms").map(|pause| pause / 1000.0).or_else(|| number("retry-after"));
        let (status, mut bytes) = (response.status(), Vec::new());
        response
            .take(MAX_REPLY_BYTES)
            .read_to_end(&mut bytes)
            .map_err(|error| (ChatError::Unreachable(root_cause(&error)), None))?;
        let (code, body) = match serde_json::from_slice::<Value>(&bytes) {
            Ok(reply) if status.is_success() => match inner_error(&reply) {
                None => return Ok(reply),
                Some(error) => {
                    (error["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(502), error.clone())
                }
            },
            Err(_) if status.is_success() => {
                return Err((ChatError::Unusable("the server's answer is not whole JSON".to_owned()), None));
            }
            body => (status.as_u16(), body.unwrap_or_default()),
        };
        let said = message_of(&body).unwrap_or_else(|| status.canonical_reason().unwrap_or_default().to_owned());
        let message = self
            .key
            .as_ref()
            .map_or_else(|| said.clone(), |key| said.replace(key, "[the key]"))
            .chars()
            .take(300)
            .collect();
        Err((
            ChatError::Refused { status: code, message },
            asked.and_then(|pause| Duration::try_from_secs_f64(pause).ok()),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_minute_s_pause_is_waited_out_unless_the_deadline_comes_first() {
        let minute = Duration::from_secs(60);
        assert!(is_worth_waiting(minute, Duration::MAX) && !is_worth_waiting(minute, minute / 2));
    }
}
