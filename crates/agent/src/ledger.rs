//! This attempt's entry in the journal, and what is known of the write under way.

use std::time::{Duration, Instant};

use trodden::{Memory, Turns, Unresolved};
use trodden_browser::BrowserError;
use trodden_page::journal::{Attempt, Write};
use trodden_tool::{Stop, StopKind};

use crate::error::{OrStop, Outcome, stop_for};
use crate::request::{Request, Supervisor};

/// How long a task waits for its turn on a record.
const TURN_LIMIT: Duration = Duration::from_secs(120);

/// How far the write under way has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteState {
    Unsent,
    /// It is in the journal, and nothing has left that would change a record.
    Journalled,
    /// It may have changed records, and its result has not been seen.
    Sent,
}

pub struct Ledger {
    /// The memory, with the secrets that were typed without having been declared.
    journal: Memory,
    pub attempt: Attempt,
    /// The write of the clause under way.
    pending: Option<Write>,
    pub state: WriteState,
    /// Whether this process has put any write into the journal.
    pub has_journalled: bool,
    turns: Turns,
}

pub fn blocked_by(other: &Unresolved) -> String {
    format!(
        "the outcome of the same write, sent at {}, is unknown; look at the app's records, then run `trodden resolve {}`",
        other.at, other.key
    )
}

impl Ledger {
    pub fn new(memory: &Memory, attempt: Attempt) -> Self {
        let turns = Turns::new(memory, &attempt.app);
        Self {
            journal: memory.clone(),
            attempt,
            pending: None,
            state: WriteState::Unsent,
            has_journalled: false,
            turns,
        }
    }

    /// Waits until no other task is at work on these records. They are held until the ledger is dropped. A page that was loaded before this may be out of date.
    pub fn lock_records(&mut self, records: &[&str], request: &Request, supervisor: &mut dyn Supervisor) -> Outcome {
        let (deadline, mut note) = (Instant::now() + TURN_LIMIT, Some("Waiting for another task on the same record"));
        let waits = || {
            if let Some(note) = note.take() {
                supervisor.note(note);
            }
            Instant::now() < deadline && !request.is_called_off()
        };
        match self.turns.take(records, waits).or_stop()? {
            true => Ok(()),
            false if request.is_called_off() => Err(stop_for(BrowserError::CalledOff)),
            false => Err(Stop::new(
                StopKind::Outage,
                format!("other tasks have kept the record for {} seconds", TURN_LIMIT.as_secs()),
            )),
        }
    }

    /// What a person has said of a write that is about to leave. A yes is used up by this.
    pub fn use_decision_on(&self, write: &trodden_tool::Foreseen) -> Outcome<Option<trodden::Decision>> {
        self.journal.use_decision_on(write).or_stop()
    }

    pub fn may_have_written(&self) -> bool {
        self.state == WriteState::Sent
    }

    /// Notes that the write may have changed records, if it has.
    pub fn note_sent(&mut self, is_sent: bool) {
        if is_sent {
            self.state = WriteState::Sent;
        }
    }

    /// The write has left, and is known to have changed nothing.
    pub fn note_not_taken(&mut self) {
        self.state = WriteState::Journalled;
    }

    pub fn keep_out(&mut self, name: &str, secret: &str) {
        self.journal = self.journal.clone().with_secret(name, secret);
    }

    pub fn is_confirmed(&self, clause: usize) -> bool {
        self.attempt.writes.iter().any(|write| write.clause == clause && write.is_confirmed && !write.is_free)
    }

    /// Says what the next write that leaves is to be journalled as.
    pub fn expect_write(&mut self, write: Write) {
        self.pending = Some(write);
    }

    /// Whether this attempt has made a write with this signature.
    pub fn has_made(&self, signature: &str) -> bool {
        self.attempt.writes.iter().any(|write| write.signature == signature)
    }

    /// Journals the clause's write, if it isn't yet. Nothing that writes may be sent before this returns.
    pub fn open(&mut self) -> Outcome {
        if self.attempt.is_unresolved() {
            return Ok(());
        }
        let Some(write) = self.pending.clone() else {
            return Err(Stop::new(StopKind::Declined, "the page sends a write that no step is for"));
        };
        if !self.turns.are_held().or_stop()? {
            return Err(Stop::new(
                StopKind::Outage,
                "another task has taken over the record, since this one stood still for too long",
            ));
        } else if !self.journal.begin_write(&mut self.attempt, write.clone()).or_stop()? {
            let other = self.journal.blocker(&self.attempt, &write).or_stop()?;
            return Err(Stop::new(
                StopKind::Declined,
                other.map_or_else(
                    || "another process is making the attempt with this key".to_owned(),
                    |other| blocked_by(&other),
                ),
            ));
        }
        (self.state, self.has_journalled) = (WriteState::Journalled, true);
        Ok(())
    }

    /// Records that the write was made, or takes it out of the journal because it wasn't.
    pub fn settle(&mut self, was_made: bool) -> trodden::Result<()> {
        self.state = WriteState::Unsent;
        if !self.attempt.is_unresolved() {
            return Ok(());
        }
        self.attempt.settle(was_made);
        self.journal.update_attempt(&self.attempt, true)
    }

    /// Notes that the write was made. The journal has it as unknown until [`Self::close`].
    pub fn confirm_on_close(&mut self) {
        self.state = WriteState::Unsent;
        if self.attempt.is_unresolved() {
            self.attempt.settle(true);
        }
    }

    /// Takes a request that changed nothing out of the journal.
    pub fn withdraw(&mut self, signature: &str) -> trodden::Result<()> {
        self.attempt.writes.retain(|write| write.signature != signature);
        self.journal.update_attempt(&self.attempt, true)
    }

    pub fn close(&mut self, result: serde_json::Value) -> trodden::Result<()> {
        self.attempt.result = Some(result);
        if self.has_journalled || self.attempt.is_keyed {
            self.journal.update_attempt(&self.attempt, self.has_journalled)
        } else {
            Ok(())
        }
    }
}
