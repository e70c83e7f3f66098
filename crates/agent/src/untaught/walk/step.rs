//! One step: find its element, see whether it is needed, take it, and see that it held.

use trodden_advice::ground::Miss;
use trodden_advice::lexicon;
use trodden_advice::memory::Gesture;
use trodden_advice::policy::{self, conduct};
use trodden_advice::task::{BoundStep, Entry};
use trodden_browser::Obstacle;
use trodden_page::run::RepairKind;
use trodden_page::text::{quote, shorten};
use trodden_page::{Action, RunStep, Snapshot};
use trodden_tool::StopKind;
use trodden_tool::untaught::{Asked, Permit};

use super::state::{Aim, Awaited, Current, Edit, Ending, Fields, Mode, Walk};
use crate::untaught::halt::{Halt, OrHalt, stop};
use crate::untaught::step_failure::{StepFailure, Try};
use crate::untaught::widgets::control::{Control, run_step};

/// How often a value is entered before a field counts as not keeping it.
const MAX_ENTRIES: usize = 3;

/// What came of one try at a step.
enum Tried {
    /// With the page that it was taken on.
    Taken(Box<Snapshot>),
    NotNeeded,
    /// The page has changed on the way to the element, which must be found again.
    Again,
    /// The app has gone straight on to the step at this position.
    Jumped(usize),
    Ends(Ending),
}

impl<'w> Walk<'w, '_> {
    /// Takes the step at a position and moves past it, and past the answers to the dialogs that it opens.
    pub(super) fn take(&mut self, next: &mut usize) -> OrHalt<Option<Ending>> {
        let (clause, at) = (self.clause, *next);
        let (step, rest) = (&clause.steps[at], &clause.steps[at + 1..]);
        let answers = &rest[..rest.iter().take_while(|later| later.step().action.answers_dialog()).count()];
        *next += 1 + answers.len();
        if step.step().action.answers_dialog() {
            return Ok(None);
        }
        let writes = step.writes || answers.iter().any(|answer| answer.writes);
        let last = self.progress.last.clone().filter(|_| step.index > 0);
        let is_there = |page: &Snapshot| {
            !matches!(clause.locate(step, page, None), Err(Miss::Absent | Miss::NoRecord))
                || clause.heal(step, page, last.as_deref()).is_some()
        };
        let sight = |page: &Snapshot| clause.sightings(step, page);
        let awaited = Awaited {
            step: Some(step),
            previous: clause.steps[..at].last(),
            record: step.record(),
            is_there: &is_there,
            sight: &sight,
            may_leave: self.may_leave(step),
        };
        let mut current = Current { at, step, answers, writes, is_allowed: false, losses: 0, has_turned: false };
        while current.losses < MAX_ENTRIES {
            let before = match self.persist(&awaited, |walk| walk.try_step(&mut current))? {
                Tried::Ends(ending) => return Ok(Some(ending)),
                Tried::NotNeeded => return Ok(None),
                Tried::Again => continue,
                Tried::Jumped(to) => {
                    self.note_skipped(to);
                    *next = to;
                    return Ok(None);
                }
                Tried::Taken(before) => before,
            };
            if writes {
                return self.follow_write(&current, *before).map(|()| None);
            }
            self.tab.observe()?;
            self.answer_dialogs(&current)?;
            match self.progress.edits.last().filter(|edit| edit.at == at).cloned() {
                Some(edit) if !self.has_kept(&edit, &before)? => drop(self.progress.edits.pop()),
                _ => return Ok(None),
            }
            current.losses += 1;
        }
        Err(Halt::misfit(&step.workflow.id, format!("can't {step}: {}", Obstacle::ValueLost)))
    }

    /// Whether nothing would be lost by leaving the page before a step.
    fn may_leave(&self, step: &BoundStep) -> bool {
        let is_kept = |edit: &Edit| self.clause.steps[edit.at].searches() || !step.workflow.may_write();
        (step.index == 0 && self.progress.records.call != step.call || self.progress.edits.iter().all(is_kept))
            && self.progress.write.is_none()
    }

    /// The steps of a call that choose a record.
    pub(super) fn record_steps(&self, call: usize) -> impl Iterator<Item = &'w BoundStep> + use<'w> {
        self.clause.steps.iter().filter(move |step| step.call == call && step.chooses_record())
    }

    fn try_step(&mut self, current: &mut Current) -> Try<Tried> {
        let (at, step) = (current.at, current.step);
        self.note_start(at);
        let (node, is_healed) = match self.element_of(step) {
            Ok(found) => found,
            Err(Miss::Absent) if self.skips(at) => return Ok(Ok(Tried::NotNeeded)),
            Err(Miss::NoRecord) if let Some(to) = self.jump(at) => return Ok(Ok(Tried::Jumped(to))),
            Err(miss) => return Ok(Err(StepFailure::Miss(miss))),
        };
        if step.step().gesture == Some(Gesture::TakesAll) && self.may_write() && !current.has_turned {
            current.has_turned = true;
            return Ok(Ok(if self.turn_to_untaken()? { Tried::Again } else { Tried::Ends(Ending::AlreadyMet) }));
        }
        if let Some(node) = node
            && let Some(tried) = self.count_records(step, node)?
        {
            return Ok(tried);
        }
        let aim = match self.aim(at, node, is_healed)? {
            Ok(aim) => aim,
            Err(miss) => return Ok(Err(StepFailure::Miss(miss))),
        };
        if let Some(doubt) = self.doubt(current, node) {
            return Ok(Err(StepFailure::Doubt(doubt)));
        }
        self.take_aimed(current, aim)
    }

    /// Each workflow begins with a clean slate.
    fn note_start(&mut self, at: usize) {
        let steps = &self.clause.steps;
        let is_first = steps[..at].last().is_none_or(|previous| previous.call != steps[at].call);
        if is_first || self.progress.starts.is_empty() {
            self.progress.starts.push(self.tab.page.clone());
            (self.progress.edits, self.progress.last) = Default::default();
        }
    }

    /// A step's element if it has one, and whether that was found by meaning.
    fn element_of(&self, step: &BoundStep) -> Result<(Option<usize>, bool), Miss> {
        if step.target.is_none() {
            return Ok((None, false));
        }
        let (node, is_healed) =
            self.tab.mending.locate(self.clause, step, &self.tab.page, self.progress.last.as_deref())?;
        Ok((Some(node), is_healed))
    }

    /// Takes a step whose element is certain, unless the clause ends before it.
    fn take_aimed(&mut self, current: &mut Current, aim: Aim) -> Try<Tried> {
        let (step, before) = (current.step, Box::new(self.tab.page.clone()));
        self.tab.mending.meet(step);
        if let (Some(element), Mode::Verify) = (&aim.healed, self.mode) {
            self.tab.repair(step, RepairKind::Changed, None, element);
        }
        let fields = self.fields_after(current.at, &aim);
        if let Some(ending) = self.ending_before(current, fields, aim.is_needed) {
            return Ok(Ok(Tried::Ends(ending)));
        }
        self.note_record(step, &aim)?;
        self.note_entries(current, &aim);
        if aim.is_needed
            && let Err(step_failure) = self.work(current, &aim)?
        {
            return Ok(Err(step_failure));
        }
        let tried = if aim.is_needed { Tried::Taken(before) } else { Tried::NotNeeded };
        self.progress.fields = fields;
        self.note_edit(current.at, aim);
        Ok(Ok(tried))
    }

    /// Tells the gate what the step may send, and works its control.
    fn work(&mut self, current: &mut Current, aim: &Aim) -> Try<()> {
        let (step, reference) = (current.step, aim.reference.as_deref());
        if let (Entry::Secret(name), Some(node)) = (&step.entry, aim.node) {
            self.tab.check_secret_field(name, node)?;
        }
        if !current.writes {
            self.permit_other_step(current.at, aim);
        } else if let Err(step_failure) = self.prepare_write(current, reference)? {
            return Ok(Err(step_failure));
        }
        let (clause, value, writes) = (self.clause, &aim.value, current.writes);
        let worked = Control { clause, step, reference, value, writes, is_retry: current.losses > 0 }.work(self.tab)?;
        if let (Ok(()), Some(element)) = (&worked, &aim.healed) {
            self.tab.repair(step, RepairKind::Changed, Some(self.tab.steps.len()), element);
        }
        Ok(worked)
    }

    /// Before the first record of a list is chosen, makes sure that no other page of it has one of the same name.
    /// Nothing if that is sure already.
    fn count_records(&mut self, step: &BoundStep, node: usize) -> OrHalt<Option<Result<Tried, StepFailure>>> {
        let (clause, steps) = (self.clause, self.record_steps(step.call).collect::<Vec<_>>());
        let is_due =
            self.progress.counted != Some(step.call) && steps.first().is_some_and(|first| std::ptr::eq(*first, step));
        if !is_due
            || self.mode == Mode::Verify
            || self.tab.shows_whole_list()
            || self.tab.page.record_rank(node).is_none()
        {
            return Ok(None);
        } else if !self.may_leave(step) {
            return Ok(Some(Err(StepFailure::Doubt(
                "the list has more pages, which may have a record of the same name".to_owned(),
            ))));
        }
        let mut own = steps.clone();
        own.dedup_by_key(|step| step.record());
        for step in own.iter().rev() {
            if !self
                .find_record(step.record().unwrap_or_default(), own.len() == 1, &|page| clause.sightings(step, page))?
            {
                return stop(StopKind::NoRecord, format!("can't {step}: {}", Miss::NoRecord));
            }
        }
        self.progress.counted = Some(step.call);
        Ok(Some(Ok(Tried::Again)))
    }

    /// A search with one result may open it at once. Gives the step that comes next there.
    fn jump(&self, at: usize) -> Option<usize> {
        let (steps, page) = (&self.clause.steps, &self.tab.page);
        let has_searched = steps[..at]
            .iter()
            .any(|earlier| earlier.step().action == Action::Fill && earlier.entry.text() == steps[at].record());
        let is_away = !self.clause.is_at_address(&steps[at], page) || steps[at].index > 0;
        self.clause.joins_at(page).filter(|&to| has_searched && is_away && to == at + 1 && self.mode != Mode::Verify)
    }

    /// Why a step may be on the wrong page or field. A field may save itself, so none is touched on another record's page.
    fn doubt(&self, &Current { at, step, writes, .. }: &Current, node: Option<usize>) -> Option<String> {
        let (clause, page) = (self.clause, &self.tab.page);
        let is_of_write =
            writes || step.edits() && clause.steps[at..].iter().any(|later| later.writes && later.call == step.call);
        let start = self.progress.starts.last().filter(|_| is_of_write);
        let other_record =
            start.and_then(|start| clause.doubt(Some(at), start)).and_then(|_| clause.doubt(Some(at), page));
        other_record.or_else(|| clause.other_screen(step, page, node?))
    }

    /// How the clause ends if this step must not be taken, or need not be.
    fn ending_before(&self, current: &Current, fields: Fields, is_needed: bool) -> Option<Ending> {
        let (clause, rest) = (self.clause, &self.clause.steps[current.at + 1..]);
        let is_as_wanted = current.writes
            && self.progress.write.is_none()
            && rest.iter().all(|later| !later.edits())
            && fields == Fields::AsWanted;
        // The last step of a route with no known write and no answer may be a write that looks like a read.
        let may_hide_write = self.mode == Mode::Verify
            && rest.is_empty()
            && clause.first_write().is_none()
            && !clause.found.phrasing().answers;
        if is_as_wanted && clause.sets_state() {
            Some(Ending::AlreadyMet)
        } else {
            (current.writes && is_needed && !self.may_write() || may_hide_write).then_some(Ending::Rehearsed)
        }
    }

    fn permit_other_step(&mut self, at: usize, aim: &Aim) {
        let (step, page) = (&self.clause.steps[at], &self.tab.page);
        // A field may now save itself, and a button that once only asked "Are you sure?" may now do it at once.
        let may_save = aim.node.is_some_and(|node| {
            if step.step().action.edits() {
                !conduct::is_search(page, node)
            } else {
                lexicon::says_it_writes(page, node)
            }
        });
        match self.mode {
            Mode::SignIn => self.tab.permit(Permit::SignIn, may_save),
            // A control that was found by other words and tries to write is not the one that only read.
            Mode::Do if !step.workflow.is_watched && (step.edits() || aim.healed.is_none()) => {
                let asked = if may_save { self.asked(at) } else { Asked::default() };
                self.tab.permit(Permit::Write(asked), may_save);
            }
            Mode::Verify => self.tab.permit(Permit::Nothing, may_save),
            Mode::Do | Mode::Rehearse => {
                self.tab.permit(Permit::Nothing, may_save);
                self.tab.guard.rules().preparations.clone_from(&step.workflow.preparations);
            }
        }
    }

    /// Whether a step whose element is missing is gone from the app, since the page is past it already.
    fn skips(&mut self, at: usize) -> bool {
        let (step, tab) = (&self.clause.steps[at], &mut *self.tab);
        let is_gone = (step.step().is_optional || tab.mending.is_allowed(step)) && self.clause.is_past(at, &tab.page);
        if is_gone {
            tab.mending.meet(step);
            if !step.step().is_optional {
                tab.repair(step, RepairKind::Gone, None, "");
            }
        }
        is_gone
    }

    /// Answers the dialogs that the route expects as it did, and refuses any other.
    pub(super) fn answer_dialogs(&mut self, current: &Current) -> OrHalt {
        let tab = &mut *self.tab;
        for answer in current.answers {
            let action = answer.step().action.clone();
            let is_expected = |dialog: &&trodden_browser::Dialog| {
                (dialog.kind == "prompt") == (action == Action::Prompt)
                    && policy::belongs_to_task(&dialog.message, self.clause, (current.step, answer), &tab.page)
            };
            let Some(question) = tab.browser.dialog().filter(is_expected).map(|dialog| dialog.message.clone()) else {
                break;
            };
            let (value, asked) = (answer.entry.text().unwrap_or("accept").to_owned(), quote(&shorten(&question, 100)));
            let words = if action == Action::Prompt {
                format!("answer {asked} with {}", quote(&value))
            } else {
                format!("{value} the dialog {asked}")
            };
            let step =
                RunStep { value: Some(value.clone()), question: Some(question), ..run_step(answer, answer.writes) };
            tab.record(step, &words);
            tab.browser.act(&action, None, &value)?;
            tab.observe()?;
        }
        tab.refuse_dialogs()
    }
}
