//! After the writes: the record is read again until it shows them, the app has refused them, or the time is up.

use std::time::{Duration, Instant};

use trodden_tool::program::Proof;
use trodden_tool::proof::{Change, Finding, Ground, is_refusal, words_of};
use trodden_tool::traffic::Exchange;
use trodden_tool::{Likeness, Stop, StopKind, quote_all};

use super::visit::Visit;
use super::{OrStop, Outcome};

/// The pause between two readings grows from the first to the second.
const PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(2));

impl Visit<'_> {
    /// Each write that has left, with its name.
    pub fn sent(&self) -> Vec<(String, Exchange)> {
        let sent = self.gatekeeper.watch().sent.clone();
        sent.into_iter().map(|(name, at)| (name, self.browser.exchanges()[at].whole.clone())).collect()
    }

    /// The weakest ground among the proofs, and what has changed.
    pub fn read_back(&mut self) -> Outcome<(Option<Ground>, Vec<Change>)> {
        let (program, started, mut pause) = (self.scope.program.clone(), Instant::now(), PAUSES.0);
        self.scope.sent = self.sent().into_iter().map(|(_, own)| own.request).collect();
        loop {
            let findings = program.proofs.iter().map(|proof| self.finding(proof)).collect::<Outcome<Vec<_>>>();
            let (mut changes, mut faults, mut is_unchanged) = (Vec::new(), Vec::new(), true);
            match findings {
                Ok(findings) => {
                    for finding in findings {
                        is_unchanged &= finding == Finding::Unchanged;
                        match finding {
                            Finding::Proven(own, _) => changes.extend(own),
                            Finding::Unchanged => faults.push("the app doesn't show it".to_owned()),
                            Finding::Differs(fault) => faults.push(fault),
                        }
                    }
                }
                Err(stop) => (faults, is_unchanged) = (vec![stop.reason], false),
            }
            if faults.is_empty() {
                return Ok((program.proofs.iter().map(|proof| proof.ground(&program)).max(), changes));
            } else if is_unchanged && let Some(stop) = self.refusal() {
                return Err(stop);
            } else if started.elapsed() > if is_unchanged { self.request.patience } else { self.quiet() } {
                faults.dedup();
                let reason = format!("the write was sent, but {}{}", faults.join("; "), self.what_the_page_says());
                return Err(Stop::new(StopKind::Unproven, reason));
            }
            self.browser.idle(pause).or_stop()?;
            self.settle_with_dialogs(false)?;
            pause = (2 * pause).min(PAUSES.1);
        }
    }

    fn finding(&mut self, proof: &Proof) -> Outcome<Finding> {
        let program = self.scope.program.clone();
        let is_answered_alike =
            |(name, own): &(String, Exchange)| program.writes[name].status.is_none_or(|status| status == own.status());
        let Some(name) = &proof.read else {
            let (message, notices) = (proof.message.clone().unwrap_or_default(), self.new_lines());
            let is_said =
                self.scope.is_among(&message, &notices, Likeness::Loose)? && self.sent().iter().all(is_answered_alike);
            return Ok(if is_said { Finding::Proven(Vec::new(), None) } else { Finding::Unchanged });
        };
        let read = &program.reads[name];
        if read.overheard && !self.sent().iter().all(is_answered_alike) {
            return Ok(Finding::Unchanged);
        } else if proof.shows.is_empty() && proof.rows.is_none() {
            return Ok(Finding::Proven(Vec::new(), None));
        }
        let before = self.scope.readings.get(name).filter(|_| !read.overheard).cloned().unwrap_or_default();
        let after = self.look(name)?;
        proof.judge(&self.scope, &before, &after)
    }

    /// The app has answered every write with an error, or with the form again.
    pub fn refusal(&mut self) -> Option<Stop> {
        let (program, sent) = (self.scope.program.clone(), self.sent());
        let needed: Vec<_> = sent.iter().filter(|(name, _)| !program.writes[name].optional).collect();
        let (_, last) = needed
            .last()
            .filter(|_| needed.iter().all(|(name, own)| is_refusal(program.writes[name].status, own.status())))?;
        let said = match (self.what_the_page_says(), words_of(last)) {
            (page, words) if page.is_empty() && !words.is_empty() => format!("; it says {}", quote_all(&words)),
            (page, _) => page,
        };
        Some(Stop::new(
            StopKind::Rejected,
            format!("the app refused {} with status {}{said}", last.request.in_words(), last.status()),
        ))
    }
}
