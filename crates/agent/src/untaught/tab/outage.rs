//! Telling an app that is down from one that has changed.

use trodden_tool::{Stop, StopKind};

use crate::untaught::halt::Halt;
use crate::untaught::tab::Tab;

impl Tab<'_> {
    /// How the page itself has failed to come.
    pub fn page_outage(&self) -> Option<String> {
        let is_unreachable = self.page.url.starts_with("chrome-error:");
        self.browser.failed_page().or_else(|| is_unreachable.then(|| "the app can't be reached".to_owned()))
    }

    /// A stop during an outage is put down to the outage, whatever it seemed to be.
    pub fn blame(&self, halt: Halt) -> Halt {
        if !matches!(halt, Halt::Stop { .. }) || matches!(halt.kind(), StopKind::Namesakes | StopKind::Outage) {
            return halt;
        }
        let Some(outage) = self.page_outage().or_else(|| self.browser.failed_request()) else { return halt };
        let is_of_write = matches!(halt.kind(), StopKind::Rejected | StopKind::Unproven | StopKind::Barred);
        let says_so = is_of_write && self.answer().is_some();
        let reason = if says_so { halt.reason().to_owned() } else { format!("{}; {outage}", halt.reason()) };
        Stop::new(StopKind::Outage, reason).into()
    }
}
