//! A signed-in browser's cookies and storage, in the form of Playwright's storage state.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::connection::Connection;
use crate::{Browser, Result};

/// Gives the tab's `Storage`.
pub(crate) const READ_STORAGE: &str = "(([localStorage, sessionStorage]) => ({ origin, localStorage, sessionStorage }))(\
    [localStorage, sessionStorage].map((own) => Object.entries(own).filter(([name]) => name !== 'trodden-restored').map(([name, value]) => ({ name, value }))))";
/// Runs before each page's scripts, and fills an origin's storage only once, since the app may change it.
const FILL_STORAGE: &str = "(all) => { const own = all.find((own) => own.origin === origin); \
    if (!own || sessionStorage['trodden-restored']) return; sessionStorage['trodden-restored'] = 1; \
    for (const kind of ['localStorage', 'sessionStorage']) own[kind]?.forEach(({ name, value }) => globalThis[kind].setItem(name, value)); }";
/// A browser drops the cookies that have no date when it closes, so a named profile keeps them in this file.
const SESSION_COOKIES: &str = "session-cookies.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StorageState {
    pub cookies: Vec<Cookie>,
    #[serde(default)]
    pub origins: Vec<Storage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    name: String,
    value: String,
    domain: String,
    #[serde(default = "whole_site")]
    path: String,
    /// Seconds since 1970, or -1 for one that ends with the browser.
    #[serde(default = "with_the_browser")]
    expires: f64,
    #[serde(default)]
    http_only: bool,
    #[serde(default)]
    secure: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    same_site: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Storage {
    origin: String,
    #[serde(default)]
    local_storage: Vec<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    session_storage: Vec<Value>,
}

fn whole_site() -> String {
    "/".to_owned()
}

fn with_the_browser() -> f64 {
    -1.0
}

impl StorageState {
    /// Takes what a tab's origin holds now.
    pub(crate) fn update(&mut self, storage: Value) {
        if let Ok(storage @ Storage { .. }) = serde_json::from_value(storage) {
            self.origins.retain(|own| own.origin != storage.origin);
            self.origins.push(storage);
            self.origins.retain(|own| !own.local_storage.is_empty() || !own.session_storage.is_empty());
        }
    }

    /// Drops all that these origins would never be given.
    pub(crate) fn keep_to(&mut self, origins: &[String]) {
        let hosts: Vec<String> =
            origins.iter().filter_map(|own| Some(format!(".{}", url::Url::parse(own).ok()?.host_str()?))).collect();
        self.cookies
            .retain(|own| hosts.iter().any(|host| host.ends_with(&format!(".{}", own.domain.trim_start_matches('.')))));
        self.origins.retain(|own| origins.contains(&own.origin));
    }

    /// As Playwright's files have it: each cookie says where it is sent, as Chromium would take it.
    #[must_use]
    pub fn for_playwright(mut self) -> Self {
        for cookie in &mut self.cookies {
            cookie.same_site.get_or_insert_with(|| "Lax".to_owned());
        }
        self
    }

    pub(crate) fn preload(&self) -> Value {
        json!({"source": format!("try {{ ({FILL_STORAGE})({}) }} catch {{}}", json!(self.origins))})
    }
}

pub(crate) fn cookies_in(answer: &Value) -> Vec<Cookie> {
    let mut cookies: Vec<Cookie> = serde_json::from_value(answer["cookies"].clone()).unwrap_or_default();
    cookies.sort_by_key(|own| (own.domain.clone(), own.path.clone(), own.name.clone()));
    cookies
}

impl Connection {
    /// Makes the private context that its tabs will be in, and gives its id.
    pub fn open_context(&mut self) -> Result<Value> {
        let id = self.call("", "Target.createBrowserContext", json!({}))?["browserContextId"].take();
        self.context = json!({"browserContextId": id});
        Ok(id)
    }

    fn cookies(&mut self) -> Result<Vec<Cookie>> {
        Ok(cookies_in(&self.call("", "Storage.getCookies", self.context.clone())?))
    }

    /// One at a time, since one that the browser refuses would take the others with it.
    pub fn set_cookies(&mut self, cookies: &[Cookie]) -> Result<()> {
        for cookie in cookies {
            let (mut parameters, mut own) = (self.context.clone(), json!(cookie));
            if let Some(fields) = own.as_object_mut().filter(|_| cookie.expires < 0.0) {
                fields.remove("expires");
            }
            parameters["cookies"] = json!([own]);
            match self.call("", "Storage.setCookies", parameters) {
                Ok(_) | Err(crate::BrowserError::Refused { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    pub fn restore_session_cookies(&mut self, profile: Option<&Path>) -> Result<()> {
        let saved = profile.and_then(|folder| std::fs::read(folder.join(SESSION_COOKIES)).ok());
        self.set_cookies(
            &saved.and_then(|bytes| serde_json::from_slice::<Vec<Cookie>>(&bytes).ok()).unwrap_or_default(),
        )
    }

    /// The file is its owner's alone. If it can't be written, the next call signs in again.
    pub fn save_session_cookies(&mut self, profile: Option<&Path>) {
        let Some((folder, Ok(mut cookies))) = profile.map(|folder| (folder, self.cookies())) else { return };
        cookies.retain(|own| own.expires < 0.0);
        if let Ok(file) = tempfile::NamedTempFile::new_in(folder)
            && serde_json::to_writer(&file, &cookies).is_ok()
        {
            let _ = file.persist(folder.join(SESSION_COOKIES));
        }
    }
}

impl Browser {
    /// Gives a fresh browser a session. Its storage is filled when an origin is first opened.
    pub fn begin_with(&mut self, state: &StorageState) -> Result<()> {
        self.connection.set_cookies(&state.cookies)?;
        let session = self.connection.tab()?.session;
        self.connection.call(&session, "Page.addScriptToEvaluateOnNewDocument", state.preload()).map(drop)
    }

    /// Gives a state the cookies that the browser has now.
    pub fn note_cookies(&mut self, state: &mut StorageState) -> Result<()> {
        self.connection.cookies().map(|cookies| state.cookies = cookies)
    }

    /// The same for what the current page's origin has stored.
    pub fn note_storage(&mut self, state: &mut StorageState) -> Result<()> {
        self.evaluate(READ_STORAGE).map(|storage| state.update(storage))
    }

    /// Has the tab speak a language and keep a time zone. An empty one stays the browser's own.
    pub fn set_locale(&mut self, language: &str, time_zone: &str) -> Result<()> {
        let wanted = (language.to_owned(), time_zone.to_owned());
        if std::mem::replace(&mut self.connection.locale, wanted.clone()) == wanted {
            return Ok(());
        }
        let own = self
            .evaluate("[navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone, navigator.userAgent]")?;
        let mut calls = Vec::new();
        if !language.is_empty() && own[0] != language {
            let accepted = format!("{language},{}", language.split('-').next().unwrap_or_default());
            calls.push(("Emulation.setLocaleOverride", json!({"locale": language})));
            calls.push(("Emulation.setUserAgentOverride", json!({"userAgent": own[2], "acceptLanguage": accepted})));
        }
        if !time_zone.is_empty() && own[1] != time_zone {
            calls.push(("Emulation.setTimezoneOverride", json!({"timezoneId": time_zone})));
        }
        let session = self.connection.tab()?.session;
        for (method, parameters) in &calls {
            self.connection.call(&session, method, parameters.clone())?;
        }
        self.connection.emulation = calls;
        Ok(())
    }
}
