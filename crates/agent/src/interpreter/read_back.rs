//! After the writes: the record is read again until it shows them, the app has refused them, or the time is up.

use std::time::{Duration, Instant};

use trodden_browser::Verdict;
use trodden_tool::program::Proof;
use trodden_tool::proof::{Change, Finding, Ground, is_read_back};
use trodden_tool::reply::{Reaction, Reception, words_of};
use trodden_tool::traffic::Exchange;
use trodden_tool::untaught::{self, Asked, Shown, Traffic};
use trodden_tool::{Likeness, Stop, StopKind, gate, quote_all};

use super::visit::Visit;
use crate::error::{OrStop, Outcome};

/// The pause between two readings grows from the first to the second.
const PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(2));

/// A write that has left.
pub struct SentWrite {
    pub name: String,
    /// The number of its exchange.
    pub at: usize,
    pub exchange: Exchange,
    pub reception: Reception,
    pub is_optional: bool,
}

impl Visit<'_> {
    pub fn sent(&self) -> Vec<SentWrite> {
        let of = |(name, at): (String, usize)| {
            let (write, exchange) = (&self.scope.program.writes[&name], self.browser.exchanges()[at].whole.clone());
            SentWrite {
                reception: write.reception(&self.scope, &exchange),
                is_optional: write.optional,
                name,
                at,
                exchange,
            }
        };
        self.gatekeeper.rules().sent.clone().into_iter().map(of).collect()
    }

    fn needed(&self) -> Vec<SentWrite> {
        self.sent().into_iter().filter(|own| !own.is_optional).collect()
    }

    pub fn has_sent_all(&self) -> bool {
        let sent = self.sent();
        self.scope.program.writes.iter().all(|(name, write)| write.optional || sent.iter().any(|own| own.name == *name))
    }

    /// The weakest ground among the proofs.
    fn ground(&self) -> Option<Ground> {
        self.scope.program.proofs.iter().map(|proof| proof.ground(&self.scope.program)).max()
    }

    /// Whatever has gone wrong with the page once every write has left, the record says what came of them.
    pub fn read_back_after(&mut self, stop: Stop) -> Outcome<Option<Ground>> {
        let is_last = self.scope.program.steps.iter().skip(self.step.unwrap_or(0)).all(|step| step.sends.is_empty());
        let is_readable = self.ground() == Some(Ground::Read) && !self.request.is_called_off();
        if self.needed().is_empty() || !self.has_sent_all() || !is_last || !is_readable || stop.kind == StopKind::Held {
            return Err(self.refusal().unwrap_or(stop));
        }
        self.read_back()
            .map_err(|later| if matches!(later.kind, StopKind::Rejected | StopKind::Differs) { later } else { stop })
    }

    pub fn read_back(&mut self) -> Outcome<Option<Ground>> {
        if self.scope.program.proofs.iter().any(|proof| proof.check) {
            let reason = "every step was taken, and only a --check can show what came of them";
            return Err(self.refusal().unwrap_or(Stop::new(StopKind::Unproven, reason)));
        }
        let (started, mut busy_at, mut pause) = (Instant::now(), Instant::now(), PAUSES.0);
        self.scope.sent = self.sent().into_iter().map(|own| own.exchange.request).collect();
        loop {
            let (finding, count) = (self.finding_of_all(), self.browser.exchanges().len());
            if (self.needed().len() > 1 || finding == Ok(Finding::Unchanged))
                && let Some(stop) = self.refusal()
            {
                return Err(stop);
            }
            let is_late = started.elapsed() > self.request.patience;
            match finding {
                Ok(Finding::Proven(changes)) => return self.conclude(changes),
                Ok(Finding::Differs(fault, changes)) if started.elapsed() > self.quiet() => {
                    return Err(self.unproven(&fault, changes));
                }
                Ok(Finding::Unchanged)
                    if busy_at.elapsed() > self.quiet()
                        && let Some(stop) = self.turned_down() =>
                {
                    return Err(stop);
                }
                Ok(Finding::Unchanged) if is_late => return Err(self.unproven("the app doesn't show it", Vec::new())),
                Err(outage) if is_late || self.request.is_called_off() => {
                    return Err(self.unproven(&outage.reason, Vec::new()));
                }
                _ => {}
            }
            self.browser.idle(pause).or_stop()?;
            self.settle_with_dialogs(false)?;
            if self.follows_a_job(count) {
                busy_at = Instant::now();
            }
            pause = (2 * pause).min(PAUSES.1);
        }
    }

    /// Whether the page has lately asked for something that it never did before the write.
    fn follows_a_job(&self, since: usize) -> bool {
        let (exchanges, first) = (self.browser.exchanges(), self.sent().first().map_or(0, |own| own.at));
        let is_new =
            |own: &Exchange| exchanges[..first].iter().all(|old| old.whole.request.path() != own.request.path());
        exchanges[since..].iter().any(|own| !own.whole.request.is_asset && is_new(&own.whole))
    }

    /// The proofs hold. That is all, unless a part that they don't speak of has gone astray.
    fn conclude(&mut self, changes: Vec<Change>) -> Outcome<Option<Ground>> {
        let (needed, program) = (self.needed(), self.scope.program.clone());
        let is_unproven = |name: &&String| !is_read_back(&program, name);
        let is_astray = |own: &&SentWrite| {
            own.reception == Reception::Open
                && gate::written_by(&self.scope, &own.exchange.request).iter().any(is_unproven)
        };
        if let Some(open) = needed.iter().find(is_astray).filter(|_| needed.len() > 1) {
            return Err(
                self.unproven(&format!("nothing shows what came of {}", open.exchange.request.in_words()), Vec::new())
            );
        }
        if changes.is_empty() && self.is_in_doubt(&needed) {
            return Err(self
                .refusal()
                .unwrap_or_else(|| self.unproven("the app has answered it otherwise than in the example", changes)));
        }
        (self.known.have_arrived, self.known.changes) = (true, changes);
        let held = self.gatekeeper.rules().held.clone();
        let is_to_app =
            |url: &str| needed.iter().any(|own| url.split('/').nth(2) == own.exchange.request.url.split('/').nth(2));
        for (request, _) in held.iter().filter(|(request, _)| is_to_app(&request.url) && !request.is_asset) {
            let is_carried = |name: &&String| {
                needed.iter().any(|own| gate::written_by(&self.scope, &own.exchange.request).contains(name))
            };
            if let Some(name) =
                gate::written_by(&self.scope, request).into_iter().find(|name| is_unproven(name) && !is_carried(name))
            {
                let reason =
                    format!("{} was held, since the tool doesn't have it, and it carried {name}", request.in_words());
                return Err(Stop::new(StopKind::Differs, reason));
            }
        }
        Ok(self.ground())
    }

    /// A proof that held before the write says nothing of an argument that it doesn't show. Then only the app's answer does.
    fn is_in_doubt(&mut self, needed: &[SentWrite]) -> bool {
        let program = self.scope.program.clone();
        let has_baseline = |proof: &Proof| {
            let read = proof.read.as_ref().filter(|read| program.reads[*read].is_own());
            read.and_then(|read| self.scope.item(read)).is_some()
        };
        let mut written = needed.iter().flat_map(|own| gate::written_by(&self.scope, &own.exchange.request));
        let is_all_shown = written.all(|name| is_read_back(&program, name))
            && !program.proofs.iter().any(|proof| proof.is_indirect(&program));
        if !program.proofs.iter().all(has_baseline) || is_all_shown {
            return false;
        }
        let reaction = self.reaction();
        needed.iter().any(|own| {
            own.reception != Reception::AsInExample
                || program.writes[&own.name].is_turned_down(&self.scope, &own.exchange, &reaction)
        })
    }

    fn unproven(&mut self, fault: &str, changes: Vec<Change>) -> Stop {
        let is_answered = self.needed().iter().all(|own| own.reception != Reception::Open);
        self.known.have_arrived = is_answered && !changes.is_empty() && self.ground() == Some(Ground::Read);
        self.known.changes = changes;
        let kind = if self.known.have_arrived { StopKind::Differs } else { StopKind::Unproven };
        let deed = if self.sent().is_empty() { "every step was taken" } else { "the write was sent" };
        Stop::new(kind, format!("{deed}, but {fault}{}", self.what_the_app_says()))
    }

    /// An error is an outage, which says nothing about the record.
    fn finding_of_all(&mut self) -> Outcome<Finding> {
        let (program, mut changes, mut faults, mut is_unchanged) =
            (self.scope.program.clone(), Vec::new(), Vec::new(), true);
        for proof in &program.proofs {
            let finding = match self.finding(proof) {
                Err(stop) if stop.kind != StopKind::Outage => Finding::Differs(stop.reason, Vec::new()),
                finding => finding?,
            };
            is_unchanged &= finding == Finding::Unchanged;
            match finding {
                Finding::Proven(own) => changes.extend(own),
                Finding::Unchanged => faults.push("the app doesn't show all of it".to_owned()),
                Finding::Differs(fault, own) => {
                    faults.push(fault);
                    changes.extend(own);
                }
            }
        }
        faults.dedup();
        Ok(match faults.is_empty() {
            true => Finding::Proven(changes),
            false if is_unchanged => Finding::Unchanged,
            false => Finding::Differs(faults.join("; "), changes),
        })
    }

    fn finding(&mut self, proof: &Proof) -> Outcome<Finding> {
        if proof.traced {
            return self.traced_finding();
        }
        let (program, needed) = (self.scope.program.clone(), self.needed());
        let as_bare = |holds: bool| if holds { Finding::Proven(Vec::new()) } else { Finding::Unchanged };
        if proof.ground(&program) != Ground::Read && needed.iter().any(|own| own.reception != Reception::AsInExample) {
            return Ok(Finding::Unchanged);
        }
        let Some(name) = &proof.read else {
            let (message, lines) = (proof.message.clone().unwrap_or_default(), self.new_lines());
            return self.scope.is_among(&message, &lines, Likeness::Loose).map(as_bare);
        };
        if proof.shows.is_empty() && proof.rows.is_none() {
            let reaction = self.reaction();
            return Ok(as_bare(
                !needed.last().is_some_and(|own| program.writes[&own.name].has_other_notice(&self.scope, &reaction)),
            ));
        }
        let before =
            self.scope.readings.get(name).filter(|_| !program.reads[name].overheard).cloned().unwrap_or_default();
        let after = self.look(name)?;
        if program.record.is_none() {
            self.known.new_address = proof.new_address(&before, &after).or(self.known.new_address.take());
        }
        proof.judge(&self.scope, &before, &after)
    }

    /// What the replies from before the write, the page's and the program's own, show when they are asked for again.
    fn traced_finding(&mut self) -> Outcome<Finding> {
        let (sent, exchanges) = (self.needed(), self.browser.exchanges().to_vec());
        let Some(first) = sent.first().map(|own| own.at) else { return Ok(Finding::Unchanged) };
        let is_read = |own: &&trodden_browser::Exchange| {
            own.verdict != Some(Verdict::Refuse) && self.browser.allows(own.whole.address())
        };
        let before = exchanges[self.session_from.min(first)..first].iter().filter(is_read).map(|own| &own.whole);
        let traffic = Traffic {
            before: before.chain(self.replies.iter().map(|(_, reply)| reply)).collect(),
            writes: sent.iter().map(|own| &own.exchange).collect(),
            since: exchanges[first + 1..].iter().filter(is_read).map(|own| &own.whole).collect(),
        };
        let shown = untaught::read_back(&Asked::of_call(&self.scope), &traffic, &mut |own| self.browser.read(own))?;
        let is_answered = sent.iter().all(|own| own.reception == Reception::AsInExample);
        Ok(match shown {
            Shown::Stored(changes) if is_answered => Finding::Proven(changes),
            Shown::Otherwise(fault, changes) => Finding::Differs(fault, changes),
            _ => Finding::Unchanged,
        })
    }

    fn reaction(&mut self) -> Reaction {
        if let Some((reaction, _)) = &self.replied {
            return reaction.clone();
        }
        let mut notices = self.browser.notices().unwrap_or_default();
        notices.retain(|notice| !self.noted.lines_before.contains(notice));
        notices.extend(self.noted.alerts.clone());
        Reaction { notices, has_new_lines: !self.new_lines().is_empty(), stays: self.stays_on_form() }
    }

    /// The record is as it was, and the app has said something that it didn't say in the example.
    fn turned_down(&mut self) -> Option<Stop> {
        let (needed, reaction) = (self.needed(), self.reaction());
        let last = needed.last().filter(|_| self.ground() == Some(Ground::Read))?;
        if !self.scope.program.writes[&last.name].is_turned_down(&self.scope, &last.exchange, &reaction) {
            return None;
        }
        self.known.refused = vec![last.at];
        let reason = format!("the app has not taken {}, and the record is as it was", last.exchange.request.in_words());
        Some(Stop::new(StopKind::Rejected, reason + &self.what_the_app_says()))
    }

    /// The app has answered a write with an error or with the form again, and every other one as in the example.
    fn refusal(&mut self) -> Option<Stop> {
        let (refused, others): (Vec<SentWrite>, Vec<SentWrite>) =
            self.needed().into_iter().partition(|own| own.reception == Reception::Refused);
        let last =
            &refused.last().filter(|_| others.iter().all(|own| own.reception == Reception::AsInExample))?.exchange;
        // Only the record can tell the form again from a page that follows a saved write.
        if last.status() < 400 && self.ground() != Some(Ground::Read) {
            return None;
        }
        self.known.refused = refused.iter().map(|own| own.at).collect();
        let reason = format!("the app refused {} with status {}", last.request.in_words(), last.status());
        Some(Stop::new(StopKind::Rejected, reason + &self.what_the_app_says()))
    }

    /// In its reply to a write, if that was unlike the example's, and on the page.
    fn what_the_app_says(&mut self) -> String {
        let unlike = self.needed().into_iter().rfind(|own| own.reception != Reception::AsInExample);
        let (lines, mut words) = (self.new_lines(), unlike.map(|own| words_of(&own.exchange)).unwrap_or_default());
        words.retain(|own| !lines.iter().any(|line| line.contains(own)));
        let replied = if words.is_empty() { String::new() } else { format!("; it says {}", quote_all(&words)) };
        replied + &self.what_the_page_says()
    }
}
