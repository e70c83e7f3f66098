//! One step: find its element, see whether it is needed, take it, and see that it held.

use trodden_advice::ground::Miss;
use trodden_advice::lexicon;
use trodden_advice::memory::Gesture;
use trodden_advice::policy::{self, conduct};
use trodden_advice::task::{BoundStep, Entry};
use trodden_browser::Obstacle;
use trodden_page::run::RepairKind;
use trodden_page::text::{quote, shorten};
use trodden_page::{Action, RunStep, Snapshot, address};
use trodden_tool::StopKind;
use trodden_tool::untaught::{Asked, Permit};

use super::state::{Awaited, Current, Edit, Ending, Mode, Walk};
use crate::untaught::halt::{Halt, OrHalt, stop};
use crate::untaught::step_failure::{StepFailure, Try};
use crate::untaught::widgets::control::{Control, run_step};
use crate::untaught::widgets::text;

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
            self.session.observe()?;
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
        (step.index == 0 && self.progress.records.0 != step.call || self.progress.edits.iter().all(is_kept))
            && self.progress.write.is_none()
    }

    /// The steps of a call that choose a record.
    pub(super) fn record_steps(&self, call: usize) -> impl Iterator<Item = &'w BoundStep> + use<'w> {
        self.clause.steps.iter().filter(move |step| step.call == call && step.chooses_record())
    }

    fn try_step(&mut self, current: &mut Current) -> Try<Tried> {
        let (clause, Current { at, step, writes, .. }) = (self.clause, &*current);
        let (at, step, writes) = (*at, *step, *writes);
        if clause.steps[..at].last().is_none_or(|previous| previous.call != step.call)
            || self.progress.starts.is_empty()
        {
            self.progress.starts.push(self.session.page.clone());
            (self.progress.edits, self.progress.last) = Default::default();
        }
        let located = step
            .target
            .as_ref()
            .map(|_| self.session.mending.locate(clause, step, &self.session.page, self.progress.last.as_deref()));
        let (node, is_healed) = match located.transpose() {
            Ok(located) => (located.map(|(node, _)| node), located.is_some_and(|(_, is_healed)| is_healed)),
            Err(Miss::Absent) if self.skips(at) => return Ok(Ok(Tried::NotNeeded)),
            Err(Miss::NoRecord) if let Some(to) = self.jump(at) => return Ok(Ok(Tried::Jumped(to))),
            Err(miss) => return Ok(Err(StepFailure::Miss(miss))),
        };
        if step.step().gesture == Some(Gesture::TakesAll)
            && self.may_write()
            && !std::mem::replace(&mut current.has_turned, true)
        {
            return Ok(Ok(if self.turn_to_untaken()? { Tried::Again } else { Tried::Ends(Ending::AlreadyMet) }));
        } else if let Some(tried) = node.map(|node| self.count_records(step, node)).transpose()?.flatten() {
            return Ok(tried);
        }
        let page = &self.session.page;
        let value = match node.map(|node| step.option(page, node)).transpose() {
            Ok(option) => option.flatten().map_or_else(|| self.value_of(at), Ok)?,
            Err(miss) => return Ok(Err(StepFailure::Miss(miss))),
        };
        let value = node.and_then(|node| clause.with_added(step, &page.nodes[node].value, &value)).unwrap_or(value);
        let is_needed = node.is_none_or(|node| !step.is_done(page, node, &value));
        // The name that is typed to find a record is none of its values, even if the results are on another page.
        let is_found_by_it = |later: &BoundStep| later.chooses_record() && later.record() == step.entry.text();
        let is_field =
            step.edits() && (step.workflow.may_write() || !clause.steps[at + 1..].iter().any(is_found_by_it));
        let fields = (
            self.progress.fields.0 + usize::from(is_field),
            self.progress.fields.1 + usize::from(is_field && is_needed),
        );
        if let Some(doubt) = self.doubt(current, node) {
            return Ok(Err(StepFailure::Doubt(doubt)));
        }
        let (before, reference) = (Box::new(page.clone()), node.map(|node| page.nodes[node].reference.clone()));
        self.session.mending.meet(step);
        let healed = node.filter(|_| is_healed).map(|node| self.session.element(node));
        if let Some(element) = healed.as_ref().filter(|_| self.mode == Mode::Verify) {
            self.session.repair(step, RepairKind::Changed, None, element);
        }
        if let Some(ending) = self.ending_before(current, fields, is_needed) {
            return Ok(Ok(Tried::Ends(ending)));
        }
        self.note_choice(current, node, &value, is_needed);
        // A task that gives a record's number learns its name only here, just before the record is opened.
        if self.may_write()
            && step.chooses_record()
            && step.record().is_some_and(|own| clause.subjects().contains(&own))
        {
            let names = self.progress.records.1.clone();
            self.session.take_turns(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
        }
        if is_needed {
            if let (Entry::Secret(name), Some(node)) = (&step.entry, node) {
                self.session.check_secret_field(name, node)?;
            }
            if writes && let Err(step_failure) = self.prepare_write(current, reference.as_deref())? {
                return Ok(Err(step_failure));
            } else if !writes {
                self.permit_other_step(at, node, is_healed);
            }
            let control = Control {
                clause,
                step,
                reference: reference.as_deref(),
                value: &value,
                writes,
                is_retry: current.losses > 0,
            };
            if let Err(step_failure) = control.work(self.session)? {
                return Ok(Err(step_failure));
            }
            if let Some(element) = healed {
                self.session.repair(step, RepairKind::Changed, Some(self.session.steps.len()), &element);
            }
        }
        self.progress.fields = fields;
        let is_kept = step.step().action.edits()
            && step.list.is_none()
            && !matches!(&step.entry, Entry::Secret(name) if name == trodden_page::redact::ONE_TIME_CODE)
            || matches!(step.step().gesture, Some(Gesture::Turns(_)));
        self.progress.edits.extend(reference.clone().filter(|_| is_kept).map(|reference| Edit {
            at,
            reference,
            value,
        }));
        self.progress.last = reference;
        Ok(Ok(if is_needed { Tried::Taken(before) } else { Tried::NotNeeded }))
    }

    /// Before the first record of a list is chosen, makes sure that no other page of it has one of the same name.
    /// Nothing if that is sure already.
    fn count_records(&mut self, step: &BoundStep, node: usize) -> OrHalt<Option<Result<Tried, StepFailure>>> {
        let (clause, steps) = (self.clause, self.record_steps(step.call).collect::<Vec<_>>());
        let is_due =
            self.progress.counted != Some(step.call) && steps.first().is_some_and(|first| std::ptr::eq(*first, step));
        if !is_due
            || self.mode == Mode::Verify
            || self.session.shows_whole_list()
            || self.session.page.record_rank(node).is_none()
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
        let (steps, page) = (&self.clause.steps, &self.session.page);
        let has_searched = steps[..at]
            .iter()
            .any(|earlier| earlier.step().action == Action::Fill && earlier.entry.text() == steps[at].record());
        let is_away = !self.clause.is_at_address(&steps[at], page) || steps[at].index > 0;
        self.clause.joins_at(page).filter(|&to| has_searched && is_away && to == at + 1 && self.mode != Mode::Verify)
    }

    /// Why a step may be on the wrong page or field. A field may save itself, so none is touched on another record's page.
    fn doubt(&self, &Current { at, step, writes, .. }: &Current, node: Option<usize>) -> Option<String> {
        let (clause, page) = (self.clause, &self.session.page);
        let is_of_write =
            writes || step.edits() && clause.steps[at..].iter().any(|later| later.writes && later.call == step.call);
        let start = self.progress.starts.last().filter(|_| is_of_write);
        let other_record =
            start.and_then(|start| clause.doubt(Some(at), start)).and_then(|_| clause.doubt(Some(at), page));
        other_record.or_else(|| clause.other_screen(step, page, node?))
    }

    /// How the clause ends if this step must not be taken, or need not be.
    fn ending_before(&self, current: &Current, (met, changed): (usize, usize), is_needed: bool) -> Option<Ending> {
        let (clause, rest) = (self.clause, &self.clause.steps[current.at + 1..]);
        let is_as_wanted = current.writes
            && self.progress.write.is_none()
            && rest.iter().all(|later| !later.edits())
            && met > 0
            && changed == 0;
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

    /// Notes the record that a step chooses and the values that it enters, which the write must carry.
    fn note_choice(&mut self, current: &Current, node: Option<usize>, value: &str, is_needed: bool) {
        let (step, page) = (current.step, &self.session.page);
        // Nothing tells a box that chooses a record from one that gives a value, so a write must carry the name of either.
        let is_chosen = step.chooses_record()
            || step.workflow.is_watched
                && step.step().action == Action::Check
                && step.target.as_ref().is_some_and(|own| own.role == "checkbox");
        if let Some((record, node)) = step.record().zip(node).filter(|_| is_chosen) {
            let (call, names) = &mut self.progress.records;
            names.retain(|_| *call == step.call);
            // A task may give a record's number, and a link may say more than the task did.
            let shown = (!step.has_row())
                .then(|| page.name(node).into_owned())
                .filter(|name| !trodden_advice::memory::holds_value(name, &[record]));
            *call = step.call;
            names.extend(shown.into_iter().chain([record.to_owned()]));
        }
        let reference = node.map(|node| page.nodes[node].reference.clone());
        if step.edits() && is_needed {
            let is_text =
                step.list.is_some() || step.step().action.enters_value() && !matches!(step.entry, Entry::Secret(_));
            let picked = step.record().filter(|_| !step.chooses_record() && step.step().action == Action::Click);
            let entry =
                self.session.entry(reference.as_deref(), if is_text { value } else { picked.unwrap_or_default() });
            self.progress.entered.retain(|(at, _)| *at != current.at);
            self.progress.entered.push((current.at, entry));
        }
        for (at, answer) in (current.at + 1..).zip(current.answers) {
            self.progress.entered.retain(|(own, _)| *own != at);
            self.progress.entered.extend(answer.entered().map(|text| (at, self.session.entry(None, text))));
        }
    }

    fn permit_other_step(&mut self, at: usize, node: Option<usize>, is_healed: bool) {
        let (step, page) = (&self.clause.steps[at], &self.session.page);
        // A field may now save itself, and a button that once only asked "Are you sure?" may now do it at once.
        let may_save = node.is_some_and(|node| {
            if step.step().action.edits() {
                !conduct::is_search(page, node)
            } else {
                lexicon::says_it_writes(page, node)
            }
        });
        match self.mode {
            Mode::SignIn => self.session.permit(Permit::SignIn, may_save),
            // A control that was found by other words and tries to write is not the one that only read.
            Mode::Do if !step.workflow.is_watched && (step.edits() || !is_healed) => {
                let asked = if may_save { self.asked(at) } else { Asked::default() };
                self.session.permit(Permit::Write(asked), may_save);
            }
            Mode::Verify => self.session.permit(Permit::Nothing, may_save),
            Mode::Do | Mode::Rehearse => {
                self.session.permit(Permit::Nothing, may_save);
                self.session.guard.rules().preparations.clone_from(&step.workflow.preparations);
            }
        }
    }

    /// Whether a step whose element is missing is gone from the app, since the page is past it already.
    fn skips(&mut self, at: usize) -> bool {
        let (step, session) = (&self.clause.steps[at], &mut *self.session);
        let is_gone =
            (step.step().is_optional || session.mending.is_allowed(step)) && self.clause.is_past(at, &session.page);
        if is_gone {
            session.mending.meet(step);
            if !step.step().is_optional {
                session.repair(step, RepairKind::Gone, None, "");
            }
        }
        is_gone
    }

    fn value_of(&self, at: usize) -> OrHalt<String> {
        let step = &self.clause.steps[at];
        let carried = || self.progress.carried.iter().rfind(|(own, _)| *own == at).map(|(_, value)| value.clone());
        match &step.entry {
            Entry::Secret(name) => self.session.secret(name),
            Entry::Read { reading, .. } => carried().map_or_else(
                || stop(StopKind::Read, format!("the value under {} wasn't read", quote(&reading.label))),
                Ok,
            ),
            Entry::Text(url) if step.step().action == Action::Goto => {
                Ok(address::resolve(&self.session.request.url, url).unwrap_or_else(|| url.clone()))
            }
            entry => Ok(entry.text().unwrap_or_default().to_owned()),
        }
    }

    /// Whether a field still has the value that a step gave it. One that is out of sight is taken on trust, but an
    /// editor that has replaced the field must show the text. `before` is a page from before the step.
    pub(super) fn has_kept(&mut self, Edit { at, reference, value }: &Edit, before: &Snapshot) -> OrHalt<bool> {
        let (step, session) = (&self.clause.steps[*at], &mut *self.session);
        let (page, is_same_page) = (&session.page, session.page.url == before.url);
        let own = page.by_reference(reference).filter(|_| is_same_page);
        let node = own.or_else(|| session.mending.locate(self.clause, step, page, None).ok().map(|(node, _)| node));
        let is_just_entered = session.steps.last().is_some_and(|last| last.reference.as_ref() == Some(reference));
        Ok(match (&step.step().action, node) {
            (Action::Fill, Some(node)) => {
                let shown = &page.nodes[node].value;
                let is_picked = self
                    .clause
                    .steps
                    .get(at + 1)
                    .is_some_and(|next| next.record().is_some() || next.step().action == Action::Press)
                    && !is_just_entered;
                session.browser.holds(&page.nodes[node].reference, value)? == Some(true)
                    || text::shows(shown, value)
                    || is_picked && shown.is_empty()
                    || is_picked && trodden_advice::memory::holds_value(shown, &[value])
                    || shown.is_empty() && page.newly_shows(before, value)
            }
            (Action::Fill, None) => {
                !is_just_entered
                    || !is_same_page
                    || page.newly_shows(before, value)
                    || page.nodes.iter().any(|node| node.value == *value)
            }
            (Action::Select, _) if step.is_chosen_by_value() => true,
            (Action::Select | Action::Check | Action::Uncheck | Action::Click, Some(node)) => {
                step.is_done(page, node, value) || page.newly_shows(before, value)
            }
            _ => true,
        })
    }

    /// Answers the dialogs that the route expects as it did, and refuses any other.
    pub(super) fn answer_dialogs(&mut self, current: &Current) -> OrHalt {
        let session = &mut *self.session;
        for answer in current.answers {
            let action = answer.step().action.clone();
            let is_expected = |dialog: &&trodden_browser::Dialog| {
                (dialog.kind == "prompt") == (action == Action::Prompt)
                    && policy::belongs_to_task(&dialog.message, self.clause, (current.step, answer), &session.page)
            };
            let Some(question) = session.browser.dialog().filter(is_expected).map(|dialog| dialog.message.clone())
            else {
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
            session.record(step, &words);
            session.browser.act(&action, None, &value)?;
            session.observe()?;
        }
        session.refuse_dialogs()
    }
}
