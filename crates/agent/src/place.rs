//! Which app a request is for, and where its browser may go.

use trodden::Memory;
use trodden_page::address;
use trodden_page::text::{list, quote};

use crate::error::Error;
use crate::request::Request;

/// The message leaves the address out, since it may hold a password.
pub fn origin(url: &str) -> Result<String, Error> {
    address::origin(url).filter(|origin| origin.starts_with("http")).ok_or_else(|| Error::Request {
        cause: "the address is no web address".to_owned(),
        hint: "give it whole, as in https://desk.example.com/admin/",
    })
}

/// The app that a request names, or else the one that its address leads to.
pub fn app_of(memory: &Memory, request: &Request) -> Result<String, Error> {
    Ok(memory.app_named(&request.app.clone().map_or_else(|| origin(&request.url), Ok)?)?)
}

/// The origins that the browser may go to: those that the request allows, and the app's own.
pub fn origins(memory: &Memory, request: &Request, app: &str) -> Result<Vec<String>, Error> {
    let start = origin(&request.url)?;
    if request.is_remote {
        let given = memory.given_origins(app)?;
        let allowed = request.allowed.iter().chain(&given).map(|url| origin(url)).collect::<Result<Vec<_>, _>>()?;
        return if allowed.contains(&start) { Ok(allowed) } else { Err(Error::Forbidden(start)) };
    }
    let own = memory
        .origins(app)
        .or_else(|error| if error.kind() == trodden::ErrorKind::NotFound { Ok(Vec::new()) } else { Err(error) })?;
    request.allowed.iter().chain(&own).map(|url| origin(url)).collect()
}

/// What to say if memory has nothing of an app.
pub fn unknown_app(memory: &Memory, app: &str) -> Result<Option<String>, Error> {
    let apps: Vec<String> =
        memory.apps()?.into_iter().filter(|known| known.workflows + known.intents > 0).map(|known| known.app).collect();
    let others = list(&apps.iter().take(8).map(|app| quote(app)).collect::<Vec<_>>());
    Ok(match apps.as_slice() {
        [] => Some("memory is empty; learn some runs first".to_owned()),
        apps if apps.iter().any(|known| known == app) => None,
        _ => Some(format!(
            "memory has no app {}; it has {others}; if it is one of those, name it with --app",
            quote(app)
        )),
    })
}
