//! Leaving the app's pages while the gate is still up, and keeping a browser for a later task.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::connection::text;
use crate::{Browser, BrowserError, Exchange, Result, Verdict};

const LEAVE_LIMIT: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(20);
const BLANK: &str = "about:blank";
const READ_STORAGE: &str = "[origin, ...[localStorage, sessionStorage].map(Object.entries)]";
const WRITE_STORAGE: &str = "([own, ...entries]) => own === origin && [localStorage, sessionStorage].every((storage, at) => \
    (storage.clear(), entries[at].forEach((entry) => storage.setItem(...entry)), true))";

impl Browser {
    /// Takes the gate away. From now on, only requests with a safe method are sent.
    pub fn refuse_writes(&mut self) {
        self.set_gate(Box::new(|own, _| if own.request.is_safe() { Verdict::Read } else { Verdict::Refuse }));
    }

    /// Notes what the page has stored once it is signed in. Each later task begins with just that.
    pub fn note_fresh_storage(&mut self) {
        if self.fresh_storage.is_null() {
            self.fresh_storage = self.evaluate(READ_STORAGE).unwrap_or_default();
        }
    }

    pub(crate) fn evaluate(&mut self, expression: &str) -> Result<Value> {
        let (session, call) =
            (self.connection.tab()?.session, json!({"expression": expression, "returnByValue": true}));
        Ok(self.connection.call(&session, "Runtime.evaluate", call)?["result"]["value"].take())
    }

    /// A page whose scripts are off can't write as it is left.
    fn turn_scripts(&mut self, are_on: bool) -> Result<()> {
        let connection = &mut self.connection;
        let tabs = connection.tabs.iter().map(|tab| &tab.session);
        for session in tabs.chain(connection.frame_sessions.values()).cloned().collect::<Vec<_>>() {
            connection.send(&session, "Emulation.setScriptExecutionDisabled", json!({"value": !are_on}))?;
        }
        Ok(())
    }

    /// Closes all tabs but one, and empties that. Leaving from within the page keeps its process, which the next page
    /// would have to start again. The old page may be told only later that it is left, so a tab that is closed next
    /// doesn't get its scripts back.
    fn unload(&mut self) -> Result<()> {
        let connection = &mut self.connection;
        for tab in connection.tabs.split_off(connection.tabs.len().min(1)) {
            connection.call(&tab.session, "Page.navigate", json!({"url": BLANK})).ok();
            connection.call("", "Target.closeTarget", json!({"targetId": tab.id}))?;
        }
        let (session, pages) = (connection.tab()?.session, connection.pages);
        connection.send(&session, "Runtime.evaluate", json!({"expression": format!("location.replace('{BLANK}')")}))?;
        while connection.pages == pages {
            if !connection.wait(LEAVE_LIMIT, |own| own.pages != pages || own.dialog.is_some())? {
                return Err(BrowserError::TimedOut);
            } else if let Some(dialog) = connection.dialog.take() {
                let answer = json!({"accept": dialog.kind == "beforeunload"});
                connection.call(&dialog.session, "Page.handleJavaScriptDialog", answer)?;
            }
        }
        // On a busy machine the old page lingers, and closing its tab would give it its scripts back.
        let deadline = Instant::now() + LEAVE_LIMIT;
        while !self.evaluate("location.href").is_ok_and(|address| address == BLANK) {
            if Instant::now() > deadline {
                return Err(BrowserError::TimedOut);
            }
            self.connection.wait(TICK, |_| false)?;
        }
        Ok(())
    }

    /// Leaves the app's pages, and takes back what they have stored since signing in, such as a draft. False if that
    /// can't be done, and then the browser must serve no other task.
    pub fn rest(&mut self) -> Result<bool> {
        self.connection.evidence = None;
        self.refuse_writes();
        self.connection.hurry = Default::default();
        self.turn_scripts(false)?;
        let is_fresh = self.evaluate(&format!("({WRITE_STORAGE})({})", self.fresh_storage))? == true;
        self.unload()?;
        self.turn_scripts(true)?;
        let stores = json!({"origin": text(&self.fresh_storage[0]), "storageTypes": "indexeddb,file_systems"});
        self.connection.call(&self.connection.tab()?.session, "Storage.clearDataForOrigin", stores)?;
        Ok(is_fresh)
    }

    /// Makes a browser that has rested as good as new, but for its cookies and its cache. An error means that it has died.
    pub fn wake(&mut self) -> Result<()> {
        self.evaluate("0")?;
        let connection = &mut self.connection;
        connection.traffic.forget();
        (connection.downloads, connection.expected, connection.chooser, connection.scripted) = Default::default();
        (self.frames, self.is_cut, self.keeps_tabs) = Default::default();
        Ok(())
    }

    /// Ends the work in a browser or a profile that outlives it, so that no page writes once the gate is gone.
    pub(crate) fn leave_pages(&mut self) -> Result<()> {
        self.connection.hurry = Default::default();
        if self.connection.dialog.is_some() {
            self.act(&trodden_page::Action::Dialog, None, "dismiss")?;
        }
        if !self.keeps_tabs {
            return self.turn_scripts(false).and_then(|()| self.unload());
        }
        // A page may send again what was held. It forgets that when it is loaded anew, unless it has stored it.
        let (held, address) = (self.held_on_this_page(), self.address()?);
        if !held.is_empty() {
            self.turn_scripts(false).and_then(|()| self.unload())?;
            self.turn_scripts(true)?;
            self.act(&trodden_page::Action::Goto, None, &address)?;
            self.settle(LEAVE_LIMIT)?;
            if self.held_on_this_page().iter().any(|again| held.contains(again)) {
                self.turn_scripts(false).and_then(|()| self.unload())?;
            }
        }
        self.evaluate("globalThis[Symbol.for('trodden')]?.leave()").map(drop)
    }

    fn held_on_this_page(&self) -> Vec<trodden_tool::traffic::Request> {
        let is_held = |own: &&Exchange| own.verdict == Some(Verdict::Refuse);
        let since_load = self.exchanges().iter().rev().take_while(|own| !own.request.navigates || is_held(own));
        since_load.filter(is_held).map(|own| own.whole.request.clone()).collect()
    }
}
