//! Keeping a browser with its cookies for a later task.

use std::time::Duration;

use serde_json::json;

use crate::{Browser, Result, Verdict};

const LEAVE_LIMIT: Duration = Duration::from_secs(3);

impl Browser {
    /// Takes the gate away. From now on, only requests with a safe method are sent.
    pub fn refuse_writes(&mut self) {
        self.set_gate(Box::new(|own, _| if own.request.is_safe() { Verdict::Read } else { Verdict::Refuse }));
    }

    /// Leaves the app's pages, so that none of their scripts runs on, and forgets all but what the browser itself keeps.
    pub fn rest(&mut self) -> Result<()> {
        self.refuse_writes();
        let connection = &mut self.connection;
        connection.hurry = Default::default();
        for tab in connection.tabs.split_off(connection.tabs.len().min(1)) {
            connection.call("", "Target.closeTarget", json!({"targetId": tab.id}))?;
        }
        // Leaving from within the page keeps its process, which the next page would have to start again.
        let (session, pages) = (connection.tab()?.session, connection.pages);
        connection.send(&session, "Runtime.evaluate", json!({"expression": "location.replace('about:blank')"}))?;
        while connection.pages == pages {
            if !connection.wait(LEAVE_LIMIT, |own| own.pages != pages || own.dialog.is_some())? {
                return Err(crate::BrowserError::TimedOut);
            } else if let Some(dialog) = connection.dialog.take() {
                let answer = json!({"accept": dialog.kind == "beforeunload"});
                connection.call(&dialog.session, "Page.handleJavaScriptDialog", answer)?;
            }
        }
        Ok(())
    }

    /// Makes a browser that has rested as good as new, but for its cookies and its cache. An error means that it has died.
    pub fn wake(&mut self) -> Result<()> {
        let connection = &mut self.connection;
        connection.call(&connection.tab()?.session, "Runtime.evaluate", json!({"expression": "0"}))?;
        connection.traffic.forget();
        (connection.downloads, connection.expected, connection.chooser, connection.scripted) = Default::default();
        (self.frames, self.is_cut, self.keeps_tabs) = Default::default();
        Ok(())
    }
}
