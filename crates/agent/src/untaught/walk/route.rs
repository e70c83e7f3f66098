//! The way through a clause: where to join it, and its steps in turn.

use trodden_advice::policy;
use trodden_advice::task::Clause;
use trodden_page::{Action, Snapshot, address};
use trodden_tool::StopKind;

use super::state::{Ending, Mode, Progress, Records, Walk};
use crate::untaught::halt::{Halt, OrHalt, stop};
use crate::untaught::tab::Tab;

impl<'w, 'a> Walk<'w, 'a> {
    pub fn new(tab: &'w mut Tab<'a>, clause: &'w Clause, mode: Mode) -> Self {
        if mode != Mode::SignIn {
            tab.guard.rules().step.values = clause.values().into_iter().map(str::to_owned).collect();
        }
        Self { tab, clause, later: &[], mode, progress: Progress::default(), rounds: Default::default() }
    }

    pub(super) fn may_write(&self) -> bool {
        self.mode == Mode::Do
    }

    pub(super) fn is_signed_out(&self) -> bool {
        self.mode != Mode::SignIn && self.tab.is_asked_to_sign_in(self.clause.needs_sign_in)
    }

    /// The whole clause, from wherever the browser is.
    pub fn run(&mut self) -> OrHalt<Ending> {
        self.signed_in(|walk| walk.join().and_then(|at| walk.follow_all(at)))
    }

    /// The clause from a position on, and again for each further page of a list that it takes all of.
    pub fn follow_all(&mut self, mut at: usize) -> OrHalt<Ending> {
        loop {
            let ending = self.follow(at)?;
            if let Some(ending) = self.rounds.after(ending) {
                return Ok(ending);
            }
            self.tab.go_to_start()?;
            at = self.join()?;
        }
    }

    /// Does something again after signing in, whenever the app asks for that.
    pub fn signed_in<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> OrHalt<T>) -> OrHalt<T> {
        loop {
            match attempt(self) {
                Err(Halt::SignedOut) if self.may_write() && self.tab.ledger().may_have_written() => {
                    return stop(StopKind::SignIn, "the app asked to sign in after the write was sent");
                }
                Err(Halt::SignedOut) => self.tab.sign_in()?,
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
            self.progress.records =
                Records { call: step.call, names: step.record().into_iter().map(str::to_owned).collect() };
        }
    }

    fn follow(&mut self, at: usize) -> OrHalt<Ending> {
        let (clause, files) = (self.clause, self.tab.browser.downloads().len());
        if let Some(ending) = self.take_from(at)? {
            return Ok(ending);
        }
        let ending = match self.progress.write.take() {
            Some(write) => self.confirm(write)?,
            None if clause.first_write().is_some() => Ending::AlreadyMet,
            None if clause.steps.iter().any(|step| step.step().downloads) => Ending::Downloaded,
            None if clause.found.phrasing().answers => Ending::Answer(self.read_answer()?),
            None => {
                match policy::barrier(&self.tab.page, &clause.values()).or_else(|| clause.doubt(None, &self.tab.page)) {
                    None if clause.has_arrived(&self.tab.page) => Ending::Arrived,
                    doubt => {
                        return stop(
                            StopKind::Element,
                            doubt.unwrap_or_else(|| "the steps led to another page than the example's".to_owned()),
                        );
                    }
                }
            }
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
        let (clause, skips, tab) = (self.clause, self.mode != Mode::Verify, &mut *self.tab);
        let last = tab.steps.iter().rfind(|step| step.workflow.as_ref().is_none_or(|id| !tab.is_of_sign_in(id)));
        let is_at_start = last.is_some_and(|step| step.value.as_ref() == Some(&tab.request.url));
        let joins_at = |page: &Snapshot| clause.joins_at(page).filter(|&at| at == 0 || skips);
        // Many pages may share the first step's kind of address, and have another control of its name.
        let has_begun_here = tab.page.address().local() == clause.found.phrasing().start;
        let is_misleading = |at: usize| at == 0 && !has_begun_here || clause.has_old_message(&tab.page);
        if joins_at(&tab.page).is_none_or(|at| tab.settled_steps > 0 && is_misleading(at)) && !is_at_start {
            tab.go_to_start()?;
        }
        // An app may open on the page that its user saw last.
        let start = &clause.found.phrasing().start;
        let is_elsewhere = !start.is_empty() && tab.page.address().local() != *start && tab.page.url != tab.request.url;
        let lacks_first = clause
            .steps
            .first()
            .is_none_or(|first| first.target.is_some() && clause.locate(first, &tab.page, None).is_err());
        if let Some(url) = address::resolve(&tab.page.url, start)
            .filter(|_| is_elsewhere && lacks_first && joins_at(&tab.page).is_none() && !tab.is_asked_to_sign_in(false))
        {
            tab.explore(Action::Goto, None, &url, ", where the example began")?;
        }
        if tab.settled_steps == 0 && !tab.is_asked_to_sign_in(false) {
            tab.browser.note_fresh_storage();
        }
        Ok(joins_at(&tab.page).unwrap_or(0))
    }
}
