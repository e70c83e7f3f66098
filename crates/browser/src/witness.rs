//! A browser as the source of a tool's example, whether someone else drives it or Trodden does.

use std::time::Duration;

use serde_json::json;
use trodden_page::Action;
use trodden_tool::Recording;
use trodden_tool::recording::Event;
use trodden_tool::traffic::{Exchange, Request};

use crate::evidence::{Declared, Evidence};
use crate::{Browser, Result, Screen, Verdict};

/// How long a read after the example may take.
const READ_LIMIT: Duration = Duration::from_secs(10);

pub trait Witness {
    /// The events and the whole exchanges so far. An error means that a step may have been lost.
    fn recording(&self) -> Result<Recording>;

    /// The addresses of the scripts that the pages have loaded.
    fn scripts(&self) -> Vec<String>;

    /// The current tab as it is drawn.
    fn last_screen(&mut self) -> Result<Screen>;

    /// The values of its cookies and its storage.
    fn tokens(&mut self) -> Result<Vec<String>>;

    /// Sends a request that only reads from the current tab.
    fn read_again(&mut self, request: &Request) -> Result<Exchange>;

    /// Lets the pages run. False once they have closed.
    fn pause(&mut self, time: Duration) -> Result<bool>;
}

impl Browser {
    /// From now on, keeps what a tool's example needs.
    pub fn witness(&mut self, declared: Declared) -> Result<()> {
        self.connection.evidence = Some(Evidence::new(declared));
        let session = self.connection.tab()?.session;
        for (method, parameters) in self.connection.witness_calls() {
            self.connection.send(&session, method, parameters)?;
        }
        Ok(())
    }

    pub fn is_witness(&self) -> bool {
        self.connection.evidence.is_some()
    }

    /// What has been done in the browser since it became a witness.
    pub fn events(&self) -> &[Event] {
        self.connection.evidence.as_ref().map_or(&[], Evidence::events)
    }

    /// Makes the example a rehearsal, whose writes are these held exchanges.
    pub fn end_as_rehearsal(&mut self, writes: Vec<usize>) {
        if let Some(evidence) = &mut self.connection.evidence {
            evidence.rehearsed = writes;
        }
    }

    /// Gives the tab to a person: it is drawn as large as its window, and opens the browser's own chooser for a file.
    pub fn hand_over(&mut self) -> Result<()> {
        let session = self.connection.tab()?.session;
        self.connection.send(&session, "Emulation.clearDeviceMetricsOverride", json!({}))?;
        self.connection.send(&session, "Page.setInterceptFileChooserDialog", json!({"enabled": false}))?;
        self.connection.call(&session, "Page.bringToFront", json!({})).map(drop)
    }

    /// Lets the page run for a while, even with a dialog open.
    pub fn wait(&mut self, time: Duration) -> Result<()> {
        self.connection.wait(time, |_| false)?;
        self.connection.tab().map(drop)
    }

    /// Notes a step that no page sees. Where a run begins is no step of it.
    pub(crate) fn witness_step(&mut self, action: &Action, value: &str) {
        self.connection.evidence.iter_mut().for_each(Evidence::begin_step);
        let exchanges = &self.connection.traffic.log.exchanges;
        let page = exchanges.iter().rfind(|own| own.request.navigates).map(|own| own.whole.address().to_owned());
        if let Some(evidence) = self.connection.evidence.as_mut().filter(|own| !own.events().is_empty())
            && matches!(action, Action::Goto | Action::Back | Action::Dialog | Action::Prompt)
        {
            evidence.note_browser_step(action, value, page.unwrap_or_default(), exchanges.len());
        }
    }
}

impl Witness for Browser {
    /// Without the requests that the gate held, but for the writes of a rehearsal.
    fn recording(&self) -> Result<Recording> {
        let Some(evidence) = &self.connection.evidence else { return Ok(Recording::default()) };
        let (mut recording, exchanges) = (evidence.recording()?, self.exchanges());
        let counts = |at: &usize| exchanges[*at].verdict != Some(Verdict::Refuse) || evidence.rehearsed.contains(at);
        for event in &mut recording.events {
            event.first_exchange = (0..event.first_exchange).filter(counts).count();
        }
        recording.exchanges = (0..exchanges.len()).filter(counts).map(|at| exchanges[at].whole.clone()).collect();
        Ok(Recording { is_rehearsal: !evidence.rehearsed.is_empty(), ..recording })
    }

    fn scripts(&self) -> Vec<String> {
        self.connection.traffic.scripts.iter().cloned().collect()
    }

    fn last_screen(&mut self) -> Result<Screen> {
        self.screen()
    }

    fn tokens(&mut self) -> Result<Vec<String>> {
        self.ask_tab("tokens", &json!([]))
    }

    fn read_again(&mut self, request: &Request) -> Result<Exchange> {
        self.fetch(request, READ_LIMIT)
    }

    fn pause(&mut self, time: Duration) -> Result<bool> {
        self.idle(time).map(|()| self.dialog().is_none())
    }
}
