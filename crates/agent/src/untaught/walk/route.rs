//! The way through a clause: where to join it, its shortcuts, and its steps in turn.

use std::time::Duration;

use trodden_advice::policy::{self};
use trodden_advice::task::Clause;
use trodden_page::{Action, Snapshot, address};
use trodden_tool::StopKind;

use super::state::{Ending, Mode, Progress, Walk};
use crate::untaught::halt::{Halt, OrHalt, stop};
use crate::untaught::session::Session;

/// An address saves nothing in place of fewer clicks, once the page with the first of them has been loaded.
const MIN_CLICKS: usize = 2;
/// How long a page that a shortcut led to may take to change, before the clicks are taken after all.
const LAST_TOUCHES: Duration = Duration::from_millis(200);

impl<'w, 'a> Walk<'w, 'a> {
    pub fn new(session: &'w mut Session<'a>, clause: &'w Clause, mode: Mode) -> Self {
        if mode != Mode::SignIn {
            session.guard.rules().step.values = clause.values().into_iter().map(str::to_owned).collect();
        }
        Self { session, clause, later: &[], mode, progress: Progress::default(), rounds: Default::default() }
    }

    pub(super) fn may_write(&self) -> bool {
        self.mode == Mode::Do
    }

    pub(super) fn is_signed_out(&self) -> bool {
        self.mode != Mode::SignIn && self.session.is_asked_to_sign_in(self.clause.needs_sign_in)
    }

    /// The whole clause, from wherever the browser is.
    pub fn run(&mut self) -> OrHalt<Ending> {
        self.signed_in(|walk| {
            let at = match walk.leap()? {
                Some(at) => at,
                None => walk.join().and_then(|at| walk.take_shortcut(at))?,
            };
            walk.follow_all(at)
        })
    }

    /// The clause from a position on, and again for each further page of a list that it takes all of.
    pub fn follow_all(&mut self, mut at: usize) -> OrHalt<Ending> {
        loop {
            let ending = self.follow(at)?;
            if let Some(ending) = self.rounds.after(ending) {
                return Ok(ending);
            }
            self.session.go_to_start()?;
            at = self.join()?;
        }
    }

    /// Does something again after signing in, whenever the app asks for that.
    pub fn signed_in<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> OrHalt<T>) -> OrHalt<T> {
        loop {
            match attempt(self) {
                Err(Halt::SignedOut) if self.may_write() && self.session.ledger().may_have_written() => {
                    return stop(StopKind::SignIn, "the app asked to sign in after the write was sent");
                }
                Err(Halt::SignedOut) => self.session.sign_in()?,
                Err(Halt::Retry) => {}
                done => return done,
            }
        }
    }

    /// Takes the steps from a position on. One of them may end the clause.
    pub fn take_from(&mut self, mut at: usize) -> OrHalt<Option<Ending>> {
        self.progress = Progress::default();
        self.note_skipped(at);
        while let Some(step) = self.clause.steps.get(at) {
            if step.index == 0 {
                if self.clause.needs_sign_in && self.is_signed_out() {
                    return Err(Halt::SignedOut);
                }
                self.carry_values(step.call)?;
            }
            if let Some(ending) = self.take(&mut at)? {
                return Ok(Some(ending));
            }
        }
        Ok(None)
    }

    /// The record of the steps before a position is the write's too, although they aren't taken.
    pub(super) fn note_skipped(&mut self, at: usize) {
        if let Some(step) = self.clause.steps[..at].iter().rfind(|step| step.chooses_record()) {
            self.progress.records = (step.call, step.record().into_iter().map(str::to_owned).collect());
        }
    }

    fn follow(&mut self, at: usize) -> OrHalt<Ending> {
        let (clause, files) = (self.clause, self.session.browser.downloads().len());
        if let Some(ending) = self.take_from(at)? {
            return Ok(ending);
        }
        let ending = match self.progress.write.take() {
            Some(write) => self.confirm(write)?,
            None if clause.first_write().is_some() => Ending::AlreadyMet,
            None if clause.steps.iter().any(|step| step.step().downloads) => Ending::Downloaded,
            None if clause.found.phrasing().answers => Ending::Answer(self.read_answer()?),
            None => match policy::barrier(&self.session.page, &clause.values())
                .or_else(|| clause.doubt(None, &self.session.page))
            {
                None if clause.has_arrived(&self.session.page) => Ending::Arrived,
                doubt => {
                    return stop(
                        StopKind::Element,
                        doubt.unwrap_or_else(|| "the steps led to another page than the example's".to_owned()),
                    );
                }
            },
        };
        if clause.steps.iter().any(|step| step.step().downloads) {
            self.await_file(files)?;
        }
        Ok(ending)
    }

    /// The step to begin at. From a page that the route doesn't pass, it begins again at the request's address.
    pub fn join(&mut self) -> OrHalt<usize> {
        if self.clause.needs_sign_in && self.is_signed_out() {
            return Err(Halt::SignedOut);
        }
        let (clause, skips, session) = (self.clause, self.mode != Mode::Verify, &mut *self.session);
        let last =
            session.steps.iter().rfind(|step| step.workflow.as_ref().is_none_or(|id| !session.is_of_sign_in(id)));
        let is_at_start = last.is_some_and(|step| step.value.as_ref() == Some(&session.request.url));
        let joins_at = |page: &Snapshot| clause.joins_at(page).filter(|&at| at == 0 || skips);
        // Many pages may share the first step's kind of address, and have another control of its name.
        let has_begun_here = session.page.address().local() == clause.found.phrasing().start;
        let is_misleading = |at: usize| at == 0 && !has_begun_here || clause.has_old_message(&session.page);
        if joins_at(&session.page).is_none_or(|at| session.settled_steps > 0 && is_misleading(at)) && !is_at_start {
            session.go_to_start()?;
        }
        // An app may open on the page that its user saw last.
        let start = &clause.found.phrasing().start;
        let is_elsewhere =
            !start.is_empty() && session.page.address().local() != *start && session.page.url != session.request.url;
        let lacks_first = clause
            .steps
            .first()
            .is_none_or(|first| first.target.is_some() && clause.locate(first, &session.page, None).is_err());
        if let Some(url) = address::resolve(&session.page.url, start).filter(|_| {
            is_elsewhere && lacks_first && joins_at(&session.page).is_none() && !session.is_asked_to_sign_in(false)
        }) {
            session.explore(Action::Goto, None, &url, ", where the example began")?;
        }
        if session.settled_steps == 0 {
            session.browser.landing.get_or_insert_with(|| session.page.address().local());
            if !session.is_asked_to_sign_in(false) {
                session.browser.note_fresh_storage();
            }
        }
        Ok(joins_at(&session.page).unwrap_or(0))
    }

    /// In a browser that has signed in before and shows no page yet, opens the farthest address that the route allows.
    /// Gives the next step, if that was a shortcut and has landed.
    fn leap(&mut self) -> OrHalt<Option<usize>> {
        let (clause, session) = (self.clause, &mut *self.session);
        if !session.browser.is_warm || !session.steps.is_empty() {
            return Ok(None);
        }
        let shortcut = clause.shortcut(0, 1);
        let local = shortcut.as_ref().map_or(&clause.found.phrasing().start, |own| &own.address);
        let url = address::resolve(&session.request.url, local).unwrap_or_else(|| session.request.url.clone());
        session.explore(Action::Goto, None, &url, "")?;
        let Some(shortcut) = shortcut else { return Ok(None) };
        // The page's scripts may still be drawing it.
        let is_early = |session: &Session| !clause.has_landed(&shortcut, &session.page) && session.page.url == url;
        if is_early(session) && !session.is_asked_to_sign_in(false) && session.browser.await_change(LAST_TOUCHES)? {
            session.observe()?;
        }
        Ok(clause.has_landed(&shortcut, &session.page).then_some(shortcut.at))
    }

    /// Goes straight to where the clicks from a step have always led, or else comes back. Gives the next step.
    fn take_shortcut(&mut self, from: usize) -> OrHalt<usize> {
        let Some(shortcut) = self.clause.shortcut(from, MIN_CLICKS).filter(|_| self.mode != Mode::Verify) else {
            return Ok(from);
        };
        let session = &mut *self.session;
        let (back, Some(url)) = (session.page.url.clone(), address::resolve(&session.request.url, &shortcut.address))
        else {
            return Ok(from);
        };
        let purpose = format!(", in place of {} clicks", shortcut.at - from);
        if session.explore(Action::Goto, None, &url, &purpose)? && self.clause.has_landed(&shortcut, &session.page) {
            return Ok(shortcut.at);
        }
        session.explore(Action::Goto, None, &back, ", to take the clicks after all").map(|_| from)
    }
}
