//! A session that a person has opened: giving it to a browser, seeing that it still holds, and keeping it up to date.
//!
//! An app may show a stranger an ordinary page with less on it. So the page at which the session was opened is looked at
//! each time, and must be more like what the person saw there than like what a stranger did.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use trodden::{Login, Memory};
use trodden_browser::{Browser, Exchange, StorageState, Verdict};
use trodden_page::address::origin;
use trodden_page::text::identifier;
use trodden_page::{Action, Snapshot};
use trodden_tool::program::Template;
use trodden_tool::{Stop, StopKind};

use crate::error::{OrStop, Outcome};

/// How long a page may show nothing that tells, as while its script draws it.
const BLANK_SHARE: u32 = 6;
const TICK: Duration = Duration::from_millis(100);

/// A hash of each text and each control of a page.
pub type Marks = BTreeSet<String>;

/// What is encrypted.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionState {
    pub state: StorageState,
    /// The other origins that signing in went through. They are allowed only while the app is entered.
    pub sign_on: Vec<String>,
    /// What the page posts by itself as it loads, such as a request for a new token.
    pub passes: Vec<String>,
    /// What only the person saw, and what only a stranger did.
    pub own: Marks,
    pub strangers: Marks,
}

pub struct KeptSession {
    pub login: Login,
    kept: SessionState,
}

pub fn marks(browser: &mut Browser) -> Outcome<Marks> {
    let page = Snapshot::parse(&browser.look().or_stop()?);
    let named = (0..page.nodes.len()).map(|node| (page.nodes[node].role.as_str(), page.name(node)));
    Ok(named.filter(|(_, name)| !name.is_empty()).map(|(role, name)| identifier('m', &[role, &name])).collect())
}

/// A request's method and its address without the query.
pub fn pass_of(exchange: &Exchange) -> String {
    format!("{} {}", exchange.whole.request.method, exchange.whole.request.path())
}

impl SessionState {
    /// Whether a page is the person's. Nothing if it shows neither their marks nor a stranger's.
    fn is_signed_in(&self, seen: &Marks) -> Option<bool> {
        let share = |marks: &Marks| marks.intersection(seen).count() as f32 / marks.len().max(1) as f32;
        let (own, strangers) = (share(&self.own), share(&self.strangers));
        (own != strangers).then_some(own > strangers)
    }
}

impl KeptSession {
    /// That of the user who is named; or else the one of nobody in particular, or of the app's usual user. The inner error is
    /// a stop, since that session can't be decrypted.
    pub fn of(memory: &Memory, app: &str, at: &str, username: Option<&str>) -> trodden::Result<Option<Outcome<Self>>> {
        let mut found = memory.login(app, username.unwrap_or_default())?;
        if found.is_none() && username.is_none() {
            found = memory.sign_in(app)?.map(|usual| memory.login(app, &usual.username)).transpose()?.flatten();
        }
        let Some((login, text)) = found.filter(|(login, _)| origin(&login.url).as_deref() == Some(at)) else {
            return Ok(None);
        };
        Ok(Some(match text {
            Ok(text) => Ok(Self { login, kept: serde_json::from_str(&text).unwrap_or_default() }),
            Err(error) => {
                let cure = error.hint().unwrap_or_default();
                Err(Stop::new(
                    StopKind::SessionExpired,
                    format!("the kept session can't be used, since {error}; {cure}; or {}", renewal(&login)),
                ))
            }
        }))
    }

    pub fn state(&self) -> &StorageState {
        &self.kept.state
    }

    pub fn passes(&self) -> impl Iterator<Item = Template> {
        self.kept.passes.iter().map(|pass| Template::text(pass))
    }

    /// Opens the session's page, where the app may renew it. False if it has ended. The browser's gate is replaced.
    pub fn enter(&mut self, memory: &Memory, browser: &mut Browser, patience: Duration) -> Outcome<bool> {
        let (home, passes) = (origin(&self.login.url), self.kept.passes.clone());
        let others: Vec<String> = self.kept.sign_on.iter().filter(|own| !browser.allows(own)).cloned().collect();
        others.iter().for_each(|own| browser.allow(own.clone()));
        let (app, sign_on) = (home.clone(), self.kept.sign_on.clone());
        browser.set_gate(Box::new(move |own, _| {
            let (request, to) = (&own.whole.request, origin(&own.whole.request.url));
            // SAML and OpenID Connect come back with a form that sends itself.
            let is_of_sign_on = to.as_ref().is_some_and(|to| sign_on.contains(to)) || request.navigates && to == app;
            if request.is_safe() || is_of_sign_on || passes.contains(&pass_of(own)) {
                Verdict::Read
            } else {
                Verdict::Refuse
            }
        }));
        let is_live = self.look_at_page(browser, home, patience);
        others.iter().for_each(|own| browser.forbid(own));
        browser.refuse_writes();
        browser.forget_action();
        if !is_live? {
            return memory.renew_login(&self.login, None).or_stop().map(|()| false);
        }
        // Later the storage may hold a draft, which must not reach another call.
        let mut state = self.kept.state.clone();
        browser.note_storage(&mut state).or_stop()?;
        self.renew(memory, browser, state).map(|()| true)
    }

    fn look_at_page(&self, browser: &mut Browser, home: Option<String>, patience: Duration) -> Outcome<bool> {
        browser.act(&Action::Goto, None, &self.login.url).or_stop()?;
        let deadline = Instant::now() + patience / BLANK_SHARE;
        loop {
            let has_settled = browser.settle(patience).or_stop()?;
            if !has_settled || matches!(browser.page_status(), 429 | 500..) {
                return Err(Stop::new(StopKind::Outage, "the app doesn't answer at the page of its kept session"));
            } else if browser.refused_origin().is_some() {
                return Ok(false);
            }
            let is_home = origin(&browser.address().or_stop()?) == home && browser.page_status() != 401;
            // A page may show its sign-in form until it has renewed the session.
            let verdict = if is_home { self.kept.is_signed_in(&marks(browser)?) } else { Some(false) };
            if verdict == Some(true) || Instant::now() > deadline {
                return Ok(verdict.unwrap_or(self.kept.own.is_empty() || !self.kept.strangers.is_empty()));
            }
            browser.idle(TICK).or_stop()?;
        }
    }

    /// Keeps the cookies that the app has given the browser since.
    pub fn note_cookies(&mut self, memory: &Memory, browser: &mut Browser) -> Outcome {
        self.renew(memory, browser, self.kept.state.clone())
    }

    fn renew(&mut self, memory: &Memory, browser: &mut Browser, mut state: StorageState) -> Outcome {
        browser.note_cookies(&mut state).or_stop()?;
        if state == self.kept.state && !self.login.is_expired {
            return Ok(());
        }
        (self.kept.state, self.login.is_expired) = (state, false);
        memory.renew_login(&self.login, Some(&serde_json::json!(self.kept).to_string())).or_stop()
    }

    pub fn expiry(&self) -> Stop {
        Stop::new(StopKind::SessionExpired, format!("the kept session has expired; {}", renewal(&self.login)))
    }
}

fn renewal(Login { app, url, username, .. }: &Login) -> String {
    let user = if username.is_empty() { String::new() } else { format!(" --username {username:?}") };
    format!("renew it with `trodden login --app {app:?} --url {url:?}{user}`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_the_person_s_if_it_is_more_like_theirs_than_like_a_stranger_s() {
        let marks = |text: &str| text.split_whitespace().map(str::to_owned).collect();
        let kept = SessionState {
            own: marks("sign-out ada ticket-1 ticket-2 ticket-3"),
            strangers: marks("sign-in"),
            ..SessionState::default()
        };
        let seen = ["sign-out ticket-9", "sign-in ticket-1 ticket-2", "loading"];
        assert_eq!(seen.map(|own| kept.is_signed_in(&marks(own))), [Some(true), Some(false), None]);
    }
}
