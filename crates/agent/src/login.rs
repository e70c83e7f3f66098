//! Keeping a session that a person opens in a window, or that Playwright has saved.

use std::time::Duration;

use trodden::{Login, Memory};
use trodden_browser::{Browser, StorageState, Watch};
use trodden_page::Action;
use trodden_tool::Stop;

use crate::error::{Error, OrStop, Outcome};
use crate::kept_session::{KeptSession, Marks, SessionState, marks, pass_of};
use crate::place::{app_of, origin};
use crate::request::{Connect, Request};
use crate::secrets::http_user;

/// How often the window's state is taken, since it can't be once the window is closed.
const GLANCE: Duration = Duration::from_millis(100);
/// How long a page must stay as it is to count as drawn, and how often that is waited for.
const STILL: (Duration, usize) = (Duration::from_millis(1200), 8);

fn failed(cause: impl Into<String>) -> Error {
    Error::Request {
        cause: cause.into(),
        hint: "sign in until the app shows its own pages, and give one of those as --url",
    }
}

/// Without a `given` state, a person signs in until `is_over` says so or the window is closed. The session is tried in a
/// browser of its own before it is kept.
pub fn login(
    memory: &Memory,
    request: &Request,
    given: Option<StorageState>,
    is_over: &mut dyn FnMut() -> bool,
) -> Result<Login, Error> {
    let (app, home) = (app_of(memory, request)?, origin(&request.url)?);
    let allowed = request.allowed.iter().map(|url| origin(url)).collect::<Result<Vec<_>, _>>()?;
    let (state, mut sign_on) =
        given.map_or_else(|| watch(request, &allowed, is_over), |state| Ok((state, allowed.clone())))?;
    sign_on.retain(|own| *own != home);
    let origins = [&sign_on[..], std::slice::from_ref(&home)].concat();
    let as_stop = |stop: Stop| failed(stop.reason);
    let strangers = look(memory, request, &origins, &mut StorageState::default()).map_err(as_stop)?.marks;
    let mut kept = SessionState { state, sign_on, ..SessionState::default() };
    let seen = look(memory, request, &origins, &mut kept.state).map_err(as_stop)?;
    if !seen.is_home {
        return Err(failed("with that session the app still sends the browser away to sign in, so it is not kept"));
    } else if seen.marks == strangers {
        return Err(failed("with that session the page is as a stranger sees it, so it is not kept"));
    }
    (kept.own, kept.strangers, kept.passes) = (&seen.marks - &strangers, &strangers - &seen.marks, seen.passes);
    let user = request.username().map_or("", String::as_str);
    let login = memory.keep_login((&app, user), &request.url, &serde_json::json!(kept).to_string())?;
    memory.settle_app(&app, &request.url)?;
    Ok(login)
}

/// The state, and the origins that signing in went through.
fn watch(
    request: &Request,
    allowed: &[String],
    is_over: &mut dyn FnMut() -> bool,
) -> Result<(StorageState, Vec<String>), Error> {
    let mut watch = match &request.connect {
        Connect::Launch(launch) => Watch::launch(&launch.for_origins(allowed), &request.url, None, None)?,
        Connect::Attach(endpoint) => Watch::attach(endpoint, None)?,
    };
    let (mut last, mut is_last) = (None, false);
    while !is_last && watch.follow(GLANCE).unwrap_or(false) {
        is_last = is_over();
        let mut origins = [watch.visited(), allowed.to_vec()].concat();
        origins.sort();
        origins.dedup();
        last = watch.storage_state(&origins).ok().map(|state| (state, origins)).or(last);
    }
    last.ok_or_else(|| failed("the window closed before it had a page"))
}

struct Seen {
    marks: Marks,
    is_home: bool,
    passes: Vec<String>,
}

/// What a fresh browser shows with a state, which it brings up to date.
fn look(memory: &Memory, request: &Request, origins: &[String], state: &mut StorageState) -> Outcome<Seen> {
    let launch =
        if let Connect::Launch(launch) = &request.connect { launch.for_origins(origins) } else { Default::default() };
    let mut browser =
        Browser::launch(&trodden_browser::Launch { is_headed: false, profile: None, ..launch }).or_stop()?;
    origins.iter().for_each(|own| browser.allow(own.clone()));
    browser.authenticate_as(http_user(memory));
    browser.begin_with(state).or_stop()?;
    browser.act(&Action::Goto, None, &request.url).or_stop()?;
    for _ in 0..STILL.1 {
        browser.settle(request.patience).or_stop()?;
        browser.look().or_stop()?;
        if !browser.await_change(STILL.0).or_stop()? {
            break;
        }
    }
    let at = trodden_page::address::origin(&browser.address().or_stop()?);
    let is_home = at == trodden_page::address::origin(&request.url) && browser.page_status() != 401;
    browser.note_cookies(state).and_then(|()| browser.note_storage(state)).or_stop()?;
    let passes = browser.exchanges().iter().filter(|own| !own.whole.request.is_safe()).map(pass_of).collect();
    Ok(Seen { marks: marks(&mut browser)?, is_home, passes })
}

/// A kept session as Playwright takes it.
pub fn storage_state(memory: &Memory, login: &Login) -> Result<StorageState, Error> {
    match KeptSession::of(memory, &login.app, &origin(&login.url)?, Some(&login.username))? {
        Some(Ok(session)) => Ok(session.state().clone().for_playwright()),
        Some(Err(stop)) => Err(Error::Request { cause: stop.reason, hint: "nothing was written" }),
        None => Err(Error::Request { cause: "the session has just been forgotten".to_owned(), hint: "sign in again" }),
    }
}
