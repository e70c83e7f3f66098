//! What a model or a caller is told beside the page.

use trodden_page::journal::Write;
use trodden_page::text::{quote, shorten};

use crate::untaught::session::Session;

impl Session<'_> {
    /// What whoever chooses the next step must know, and the page doesn't show.
    pub fn standing_notes(&self) -> Vec<String> {
        let dialog = self.tab.browser.dialog().map(|dialog| {
            format!("A dialog is open, and must be answered first: {}", quote(&shorten(&dialog.message, 300)))
        });
        let user = self.tab.request.values.iter().rfind(|(name, _)| name == "username");
        let user = user.filter(|_| self.tab.sign_ins == 0 && self.free.as_ref().is_none_or(|free| free.passwords == 0));
        let user = user.map(|(_, user)| {
            format!("If the app offers to sign in, sign in as {} with {{secret:PASSWORD}}.", quote(user))
        });
        let (ledger, free) = (self.tab.ledger(), self.free.as_ref());
        let is_unclear = |write: &Write| {
            free.is_some_and(|free| free.sent.iter().any(|own| own.may_only_redraw && own.key == write.signature))
        };
        let written = ledger.attempt.writes.iter().map(|write| match is_unclear(write) {
            true => format!(
                "The page sent a request at {}. If its form has a button to save, that is still needed.",
                write.description
            ),
            false => format!("This has been written, and must not be again: {}.", write.description),
        });
        let results = free.into_iter().flat_map(|free| free.results.iter().chain(&free.held_back)).cloned();
        dialog.into_iter().chain(self.meaning.hints.clone()).chain(user).chain(written).chain(results).collect()
    }
}
