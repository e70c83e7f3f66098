//! The loop: each clause of the task, each move of the clause, and signing in whenever the app asks.

use std::rc::Rc;

use trodden_core::acting::{self, Clause, Entry, Miss};
use trodden_core::memory::journal::Write;
use trodden_core::page::address;
use trodden_core::text::quote;
use trodden_core::{Action, Snapshot};

use crate::find::{Hindrance, Quest};
use crate::halt::{Cause, Halt, Step, stop};
use crate::pilot::Pilot;
use crate::step::Progress;

/// A session may expire during a run, but an app that keeps asking has refused.
const MAX_SIGN_INS: usize = 3;

/// How a clause was carried out.
pub enum Ending {
    Answer(String),
    /// With what shows it.
    Written(String),
    AlreadyMet,
    Arrived,
    /// A rehearsal has come to the write.
    Rehearsed,
    /// A model says that the whole task is done, perhaps with its answer.
    Claimed(Option<String>),
}

impl Pilot<'_> {
    pub fn carry_out(&mut self) -> Step<Vec<Ending>> {
        let itinerary = Rc::clone(&self.itinerary);
        let clauses = &itinerary.clauses;
        let open: Vec<usize> = (0..clauses.len()).filter(|&index| !self.ledger.is_confirmed(index)).collect();
        self.go_to_start()?;
        for &index in open.iter().skip(1) {
            self.try_ahead(&clauses[..index], &clauses[index])?;
        }
        let mut endings = Vec::new();
        for index in open {
            self.ledger.turn_to(Write::of(index, &clauses[index]));
            let ending = self.walk(&clauses[index])?;
            self.ledger.settle(matches!(ending, Ending::Written(_)))?;
            self.complete_draft(index, &ending);
            endings.push(ending);
        }
        Ok(endings)
    }

    /// Walks a later clause up to its write before the first write is made, so that a task whose second half has no
    /// record or option isn't half done. A record that an earlier clause makes or changes can't be looked for yet.
    fn try_ahead(&mut self, earlier: &[Clause], clause: &Clause) -> Step {
        let entered = earlier
            .iter()
            .flat_map(|earlier| &earlier.moves)
            .filter(|step| step.step().action == Action::Fill && step.workflow.may_write());
        let entered: Vec<&str> = entered.filter_map(|step| step.entry.text()).collect();
        if earlier.iter().all(|earlier| earlier.first_write().is_none())
            || clause.moves.iter().filter_map(|step| step.record()).any(|record| entered.contains(&record))
        {
            return Ok(());
        }
        self.note(&format!("Checking first, without writing: {}", clause.description()));
        match self.rehearse(clause) {
            Err(halt @ Halt::Stop { cause: Cause::Task, .. }) => Err(halt),
            // Any other trouble may be one that the earlier clauses remove.
            Err(halt) if self.sign_ins > 0 && self.is_asked_to_sign_in(clause) => Err(halt),
            _ => self.go_to_start(),
        }
    }

    pub fn rehearse(&mut self, clause: &Clause) -> Step<Ending> {
        self.is_rehearsing = true;
        let ending = self.walk(clause);
        self.is_rehearsing = false;
        ending
    }

    fn walk(&mut self, clause: &Clause) -> Step<Ending> {
        self.signed_in(|pilot| {
            let at = pilot.join(clause).and_then(|at| pilot.take_shortcut(clause, at))?;
            pilot.follow(clause, at)
        })
    }

    /// Does something again after signing in, whenever the app asks for that.
    pub fn signed_in<T>(&mut self, mut deed: impl FnMut(&mut Self) -> Step<T>) -> Step<T> {
        loop {
            match deed(self) {
                Err(Halt::SignedOut) if self.ledger.may_have_written && !self.is_rehearsing => {
                    return stop("the app asked to sign in after the write was sent");
                }
                Err(Halt::SignedOut) => self.sign_in()?,
                done => return done,
            }
        }
    }

    pub fn follow(&mut self, clause: &Clause, mut at: usize) -> Step<Ending> {
        let mut progress = Progress::default();
        while let Some(step) = clause.moves.get(at) {
            if step.index == 0 {
                if clause.needs_sign_in && self.is_asked_to_sign_in(clause) {
                    return Err(Halt::SignedOut);
                }
                self.carry_values(clause, step.call, &mut progress)?;
            }
            if let Some(ending) = self.take(clause, &mut at, &mut progress)? {
                return Ok(ending);
            }
        }
        match (progress.write.take(), clause.found.phrasing().answers && clause.first_write().is_none()) {
            (Some(write), _) => self.confirm(clause, write),
            (None, true) => self.read_answer(clause).map(Ending::Answer),
            (None, false) if clause.first_write().is_some() => Ok(Ending::AlreadyMet),
            (None, false) => match acting::barrier(&self.page, &clause.values())
                .or_else(|| clause.doubt(None, &self.page))
            {
                None if clause.has_arrived(&self.page) => Ok(Ending::Arrived),
                doubt => stop(doubt.unwrap_or_else(|| "the steps led to another page than the example's".to_owned())),
            },
        }
    }

    /// The move to begin at. From a page that the route doesn't pass, it begins again at the request's address.
    pub fn join(&mut self, clause: &Clause) -> Step<usize> {
        if clause.needs_sign_in && self.is_asked_to_sign_in(clause) {
            return Err(Halt::SignedOut);
        }
        let is_at_start = self
            .steps
            .iter()
            .rfind(|step| step.workflow.as_ref().is_none_or(|id| !self.is_of_sign_in(id)))
            .is_some_and(|step| step.value.as_ref() == Some(&self.request.url));
        let is_verifying = self.is_verifying;
        let joins_at = |page: &Snapshot| clause.joins_at(page).filter(|&at| at == 0 || !is_verifying);
        match joins_at(&self.page) {
            Some(at) => Ok(at),
            None if is_at_start => Ok(0),
            None => self.go_to_start().map(|()| joins_at(&self.page).unwrap_or(0)),
        }
    }

    /// Goes straight to where the clicks from a move have always led, or else comes back. Gives the next move.
    fn take_shortcut(&mut self, clause: &Clause, from: usize) -> Step<usize> {
        let Some(shortcut) = clause.shortcut(from).filter(|_| !self.is_verifying) else { return Ok(from) };
        let (back, Some(url)) = (self.page.url.clone(), address::resolve(&self.request.url, &shortcut.address)) else {
            return Ok(from);
        };
        let purpose = format!(", in place of {} clicks", shortcut.at - from);
        if self.explore(Action::Goto, None, &url, &purpose)? && clause.has_landed(&shortcut, &self.page) {
            return Ok(shortcut.at);
        }
        self.explore(Action::Goto, None, &back, ", to take the clicks after all").map(|_| from)
    }

    pub fn is_of_sign_in(&self, workflow: &str) -> bool {
        self.itinerary.sign_in.iter().flat_map(|clause| &clause.moves).any(|step| step.workflow.id == workflow)
    }

    pub fn sign_in(&mut self) -> Step {
        let itinerary = Rc::clone(&self.itinerary);
        let Some(clause) = itinerary.sign_in.as_ref().filter(|_| self.sign_ins < MAX_SIGN_INS) else {
            return stop("the app keeps asking to sign in");
        };
        self.sign_ins += 1;
        let (mut at, mut progress) = (clause.asks_at(&self.page).unwrap_or(0), Progress::default());
        while at < clause.moves.len() {
            self.take(clause, &mut at, &mut progress)?;
        }
        // A refused password is not tried again, since that locks accounts.
        let deadline = std::time::Instant::now() + self.request.patience;
        while clause.asks_at(&self.page).is_some() {
            let complaint = acting::complaint(&progress.start, &self.page, &[], &Default::default());
            if complaint.is_some() || std::time::Instant::now() > deadline || !self.observe_change()? {
                return stop(format!(
                    "the app refused the sign-in{}",
                    complaint.map(|complaint| format!(": {}", quote(&complaint.text))).unwrap_or_default()
                ));
            }
        }
        Ok(())
    }

    /// Reads the values that later moves take from this page.
    fn carry_values(&mut self, clause: &Clause, call: usize, progress: &mut Progress) -> Step {
        for (at, step) in clause.moves.iter().enumerate() {
            if let Entry::Read { call: own, reading } = &step.entry
                && *own == call
            {
                let here = clause.moves.iter().position(|step| step.call == call);
                let quest = Quest {
                    clause,
                    step: Some(step),
                    previous: None,
                    record: None,
                    is_there: &|_| false,
                    may_leave: false,
                };
                let value = self.persist(&quest, |pilot| {
                    let unread =
                        || Hindrance::Doubt(format!("the page has no single value under {}", quote(&reading.label)));
                    Ok(clause.doubt(here, &pilot.page).map_or_else(
                        || clause.read(reading, &pilot.page).ok_or_else(unread),
                        |doubt| Err(Hindrance::Doubt(doubt)),
                    ))
                })?;
                progress.carried.push((at, value));
            }
        }
        Ok(())
    }

    fn read_answer(&mut self, clause: &Clause) -> Step<String> {
        let Some(reading) = clause.readings().first().copied() else {
            return stop("memory knows the way to this page, but not where its answer is read");
        };
        let record = reading.row.and_then(|row| clause.found.values[row].as_deref());
        let is_there = |page: &Snapshot| record.is_some_and(|record| page.lists(record));
        self.persist(
            &Quest { clause, step: None, previous: clause.moves.last(), record, is_there: &is_there, may_leave: true },
            |pilot| {
                let page = &pilot.page;
                Ok(match clause.answer(page) {
                    _ if record.is_some() && !is_there(page) => Err(Hindrance::Miss(Miss::NoRecord)),
                    Some(answer) => clause.doubt(None, page).map_or(Ok(answer), |doubt| Err(Hindrance::Doubt(doubt))),
                    None => {
                        Err(Hindrance::Doubt(format!("the page has no single value under {}", quote(&reading.label))))
                    }
                })
            },
        )
    }
}
