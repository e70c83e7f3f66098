//! A request's key: the attempt that it names, and the answer to one that comes again.

use std::hash::{BuildHasher, RandomState};

use trodden::Memory;
use trodden_page::address::origin;
use trodden_page::journal::Attempt;
use trodden_page::redact;
use trodden_page::run::limits;
use trodden_page::text::{identifier, quote};
use trodden_tool::StopKind;

use crate::error::Error;
use crate::report::{Report, Status, Stopped, Written};
use crate::request::{Goal, Request};

const MAX_KEY: usize = 200;
/// How the keys begin that no caller has chosen.
pub const GENERATED: &str = "trodden-auto-";

/// Whether Trodden or a client package has made the key up.
pub fn is_generated(key: &str) -> bool {
    key.starts_with(GENERATED)
}

/// Stands for the origin and the user of a request.
pub fn place_of(request: &Request) -> String {
    identifier('p', &[&origin(&request.url).unwrap_or_default(), request.username().map_or("", String::as_str)])
}

/// The answer to a request whose key names an attempt that has ended, or that has written and not ended.
pub fn repeated(attempt: &Attempt) -> Report {
    let unended = || Report {
        status: Status::Unknown,
        reason: format!(
            "the attempt with this key sent a write and hasn't seen its result; if it is no longer running, look at the app's records, then run `trodden resolve {}`",
            attempt.key
        ),
        app: attempt.app.clone(),
        key: attempt.key.clone(),
        writes: writes_of(attempt),
        stop: Some(Stopped::of(StopKind::Unproven)),
        ..Report::default()
    };
    let first = attempt.result.clone().and_then(|result| serde_json::from_value(result).ok());
    Report { repeated: true, ..first.unwrap_or_else(unended) }
}

/// The first result of the call with a key, with its time, if it has ended or may have written.
pub fn result_under(memory: &Memory, key: &str) -> trodden::Result<Option<(Report, jiff::Timestamp)>> {
    let known = memory.attempt(key)?.filter(|own| !own.is_forgotten && (own.result.is_some() || own.is_unresolved()));
    Ok(known.map(|own| (repeated(&own), jiff::Timestamp::from_second(own.at).unwrap_or_default())))
}

fn unusable<T>(cause: String) -> Result<T, Error> {
    Err(Error::Request { cause, hint: "give each request a key of its own, such as a job's id" })
}

pub fn check_key(memory: &Memory, key: &str) -> Result<(), Error> {
    if key.trim().is_empty() || key.len() > MAX_KEY {
        return unusable(format!("a key has 1 to {MAX_KEY} characters"));
    }
    let password = memory.secrets().get(redact::PASSWORD).filter(|own| own.len() > 7);
    if password.is_some_and(|own| key.contains(own)) { unusable("the key holds a secret".to_owned()) } else { Ok(()) }
}

/// The attempt that the request's key names, or a new one.
pub fn attempt_for(memory: &Memory, request: &Request, app: String, task: String) -> Result<Attempt, Error> {
    limits::check_name(&app).and_then(|()| limits::check_task(&task)).map_err(trodden::Error::from)?;
    let at = jiff::Timestamp::now();
    let calls = match &request.goal {
        Goal::Calls { calls, .. } => {
            calls.iter().map(|call| call.identity(|value| memory.secrets().mask(value))).collect()
        }
        Goal::Program(call) => call.identity(memory),
        _ => String::new(),
    };
    let Some(key) = &request.key else {
        let key = format!("{GENERATED}{:012x}", RandomState::new().hash_one(at) >> 16);
        return Ok(Attempt { key, app, task, at: at.as_second(), ..Attempt::default() });
    };
    check_key(memory, key)?;
    // A key whose write the app refused is free, for other values too.
    let is_used = |known: &Attempt| known.is_forgotten || known.result.is_some() || !known.writes.is_empty();
    match memory.attempt(key)?.filter(is_used) {
        Some(known) if known.is_forgotten => {
            unusable(format!("the key {} was used for a write of a task that has been forgotten", quote(key)))
        }
        Some(known)
            if known.app != app
                || known.calls != calls
                || calls.is_empty() && !redact::is_masked_as(&task, &known.task) =>
        {
            unusable(format!("the key {} was used for {} on {}", quote(key), quote(&known.task), quote(&known.app)))
        }
        Some(known) if !known.place.is_empty() && known.place != place_of(request) => {
            unusable(format!("the key {} was used at another origin, or by another user", quote(key)))
        }
        known => Ok(known.unwrap_or(Attempt {
            place: place_of(request),
            key: key.clone(),
            is_keyed: true,
            calls,
            app,
            task,
            at: at.as_second(),
            ..Attempt::default()
        })),
    }
}

pub fn writes_of(attempt: &Attempt) -> Vec<Written> {
    attempt
        .writes
        .iter()
        .map(|write| Written { write: write.description.clone(), confirmed: write.is_confirmed })
        .collect()
}
