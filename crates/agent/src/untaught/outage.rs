//! Telling an app that is down from one that has changed, by its statuses and never by its words.

use trodden_browser::{Exchange, Verdict};
use trodden_page::address::origin;
use trodden_tool::Stop;
use trodden_tool::StopKind;

use crate::untaught::halt::Halt;
use crate::untaught::session::Session;

fn is_outage(status: u16) -> bool {
    // 501 and 505 say that a server never does this.
    status == 429 || status >= 500 && ![501, 505].contains(&status)
}

impl Session<'_> {
    /// How the page itself failed to come.
    pub fn page_outage(&self) -> Option<String> {
        let status = self.browser.page_status();
        let is_unreachable = self.page.url.starts_with("chrome-error:");
        (is_outage(status).then(|| format!("the app answered with status {status}")))
            .or_else(|| is_unreachable.then(|| "the app can't be reached".to_owned()))
    }

    /// The same for the last document, and for what it has asked of the app and not got since.
    fn outage(&self) -> Option<String> {
        let exchanges = self.browser.exchanges();
        let since = &exchanges[exchanges.iter().rposition(|own| own.request.navigates).unwrap_or(0)..];
        let failure = |(at, own): (usize, &Exchange)| {
            let (request, status) = (&own.request, own.request.reply.as_ref()?.status);
            let is_repeated = since[at + 1..].iter().any(|later| later.request.url == request.url);
            let is_of_app = origin(&request.url) == origin(&self.page.url) && own.verdict != Some(Verdict::Refuse);
            (is_outage(status) && is_of_app && !is_repeated)
                .then(|| format!("the app answered {} with status {status}", request.in_words()))
        };
        self.page_outage().or_else(|| since.iter().enumerate().find_map(failure))
    }

    /// A stop during an outage is put down to the outage, whatever it seemed to be.
    pub fn blame(&self, halt: Halt) -> Halt {
        let is_plain = matches!(halt.kind(), StopKind::Namesakes | StopKind::Outage);
        match (&halt, self.outage()) {
            (Halt::Stop { .. }, Some(outage)) if !is_plain => {
                let says_so = matches!(halt.kind(), StopKind::Rejected | StopKind::Unproven | StopKind::Barred)
                    && self.answer().is_some();
                let reason = if says_so { halt.reason().to_owned() } else { format!("{}; {outage}", halt.reason()) };
                Stop::new(StopKind::Outage, reason).into()
            }
            _ => halt,
        }
    }
}
