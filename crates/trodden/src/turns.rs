//! Taking turns on a record, so that no task saves a form that another has outdated.
//!
//! A holder shows through the store that it lives. Whoever waits for it takes the turn over once it has been silent
//! for a while by the waiter's own clock, so the clocks of two machines need not agree.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use trodden_page::text::{identifier, plain};
use trodden_store::{Hold, Reader};

use crate::{Memory, Result};

const BEAT: Duration = Duration::from_secs(3);
/// A holder that is silent for this long is taken for dead.
const SILENCE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(50);

/// The turns that one attempt holds. Dropping it ends them.
#[doc(hidden)]
pub struct Turns {
    memory: Memory,
    app: String,
    holder: String,
    held: Vec<String>,
    /// Each wanted record's hold, and since when it has been so.
    seen: HashMap<String, (Option<Hold>, Instant)>,
    /// The thread that shows that the holder lives ends with this.
    heart: Option<Sender<()>>,
}

impl Turns {
    pub fn new(memory: &Memory, app: &str) -> Self {
        let holder = format!("{:x}", RandomState::new().hash_one(std::process::id()));
        Self {
            memory: memory.clone(),
            app: app.to_owned(),
            holder,
            held: Vec::new(),
            seen: HashMap::new(),
            heart: None,
        }
    }

    /// Takes the turns on all of these records at once. It waits for as long as `waits` says, and is false after that.
    pub fn take(&mut self, records: &[&str], mut waits: impl FnMut() -> bool) -> Result<bool> {
        let mut wanted: Vec<String> =
            records.iter().map(|record| identifier('t', &[&self.app, &plain(record)])).collect();
        wanted.sort();
        wanted.dedup();
        wanted.retain(|record| !self.held.contains(record));
        let holds =
            |reader: &Reader| wanted.iter().map(|record| Ok(reader.hold_on(record)?)).collect::<Result<Vec<_>>>();
        let mut are_free = |holds: Vec<Option<Hold>>| {
            let mut are_free = true;
            for (record, hold) in wanted.iter().zip(holds) {
                let known = self.seen.entry(record.clone()).or_insert((None, Instant::now()));
                if known.0 != hold {
                    *known = (hold, Instant::now());
                }
                are_free &= known.0.is_none() || known.1.elapsed() > SILENCE;
            }
            are_free
        };
        while !wanted.is_empty() {
            let first_look = holds(&self.memory.reader()?)?;
            if are_free(first_look) {
                let mut writer = self.memory.writer()?;
                if are_free(holds(&writer)?) {
                    wanted.iter().try_for_each(|record| writer.give_turn(record, &self.holder))?;
                    writer.commit()?;
                    self.held.extend(wanted);
                    self.heart.get_or_insert_with(|| start_beating(self.memory.clone(), self.holder.clone()));
                    break;
                }
            } else if waits() {
                std::thread::sleep(POLL);
            } else {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// False if someone has taken one over, as after this process was paused.
    pub fn are_held(&self) -> Result<bool> {
        Ok(self.held.is_empty() || beat(&self.memory, &self.holder)? == self.held.len())
    }
}

fn beat(memory: &Memory, holder: &str) -> Result<usize> {
    let mut writer = memory.writer()?;
    let count = writer.beat(holder)?;
    Ok(writer.commit().map(|()| count)?)
}

/// A beat that fails is found out by [`Turns::are_held`] before the next write.
fn start_beating(memory: Memory, holder: String) -> Sender<()> {
    let (heart, stopped) = mpsc::channel();
    std::thread::spawn(move || {
        while stopped.recv_timeout(BEAT) == Err(RecvTimeoutError::Timeout) {
            let _ = beat(&memory, &holder);
        }
    });
    heart
}

impl Drop for Turns {
    /// If the store is away, the turns end by their holder's silence.
    fn drop(&mut self) {
        if let Some(Ok(mut writer)) = self.heart.take().map(|_| self.memory.writer()) {
            let _ = writer.end_turns(&self.holder).and_then(|()| writer.commit());
        }
    }
}
