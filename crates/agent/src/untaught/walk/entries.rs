//! The values that a clause's steps enter and the records that they choose, which its write must carry.

use trodden_advice::ground::Miss;
use trodden_advice::memory::{Gesture, holds_value};
use trodden_advice::task::{BoundStep, Entry};
use trodden_page::redact::ONE_TIME_CODE;
use trodden_page::text::quote;
use trodden_page::{Action, Snapshot, address};
use trodden_tool::StopKind;

use super::state::{Aim, Current, Edit, Fields, Walk};
use crate::untaught::halt::{OrHalt, stop};
use crate::untaught::widgets::text;

impl Walk<'_, '_> {
    /// The value that the step at a position gives its element. A list may lack the option.
    pub(super) fn aim(&self, at: usize, node: Option<usize>, is_healed: bool) -> OrHalt<Result<Aim, Miss>> {
        let (step, page) = (&self.clause.steps[at], &self.tab.page);
        let Some(node) = node else {
            return Ok(Ok(Aim { node, reference: None, healed: None, value: self.value_of(at)?, is_needed: true }));
        };
        let value = match step.option(page, node) {
            Ok(Some(option)) => option,
            Ok(None) => self.value_of(at)?,
            Err(miss) => return Ok(Err(miss)),
        };
        let value = self.clause.with_added(step, &page.nodes[node].value, &value).unwrap_or(value);
        Ok(Ok(Aim {
            node: Some(node),
            reference: Some(page.nodes[node].reference.clone()),
            healed: is_healed.then(|| self.tab.element(node)),
            is_needed: !step.is_done(page, node, &value),
            value,
        }))
    }

    /// The name that is typed to find a record is none of its values, even if the results are on another page.
    fn gives_value(&self, at: usize) -> bool {
        let (step, later) = (&self.clause.steps[at], &self.clause.steps[at + 1..]);
        let is_found_by_it = |later: &BoundStep| later.chooses_record() && later.record() == step.entry.text();
        let only_finds = !step.workflow.may_write() && later.iter().any(is_found_by_it);
        step.edits() && !only_finds
    }

    pub(super) fn fields_after(&self, at: usize, aim: &Aim) -> Fields {
        if !self.gives_value(at) {
            return self.progress.fields;
        }
        self.progress.fields.max(if aim.is_needed { Fields::Changed } else { Fields::AsWanted })
    }

    /// Notes the record that a step chooses, and keeps other tasks from it.
    pub(super) fn note_record(&mut self, step: &BoundStep, aim: &Aim) -> OrHalt {
        let Some(record) = step.record() else { return Ok(()) };
        // Nothing tells a box that chooses a record from one that gives a value, so a write must carry the name of either.
        let ticks_box =
            step.step().action == Action::Check && step.target.as_ref().is_some_and(|target| target.role == "checkbox");
        let is_chosen = step.chooses_record() || step.workflow.is_watched && ticks_box;
        if let (Some(node), true) = (aim.node, is_chosen) {
            let records = &mut self.progress.records;
            if records.call != step.call {
                records.names.clear();
            }
            records.call = step.call;
            // A task may give a record's number, and a link may say more than the task did.
            let shown = self.tab.page.name(node);
            if !step.has_row() && !holds_value(&shown, &[record]) {
                records.names.push(shown.into_owned());
            }
            records.names.push(record.to_owned());
        }
        // A task that gives a record's number learns its name only here, just before the record is opened.
        if self.may_write() && step.chooses_record() && self.clause.subjects().contains(&record) {
            let names: Vec<&str> = self.progress.records.names.iter().map(String::as_str).collect();
            self.tab.lock_records(&names)?;
        }
        Ok(())
    }

    /// Notes what a step enters, and what its dialogs are answered with.
    pub(super) fn note_entries(&mut self, current: &Current, aim: &Aim) {
        let step = current.step;
        if self.gives_value(current.at) && aim.is_needed {
            let is_typed = step.step().action.enters_value() && !matches!(step.entry, Entry::Secret(_));
            let picked = step.record().filter(|_| !step.chooses_record() && step.step().action == Action::Click);
            let text = if is_typed || step.list.is_some() { &aim.value } else { picked.unwrap_or_default() };
            let entry = self.tab.entry(aim.reference.as_deref(), text);
            self.progress.entered.retain(|(at, _)| *at != current.at);
            self.progress.entered.push((current.at, entry));
        }
        for (at, answer) in (current.at + 1..).zip(current.answers) {
            self.progress.entered.retain(|(earlier, _)| *earlier != at);
            if let Some(text) = answer.entered() {
                self.progress.entered.push((at, self.tab.entry(None, text)));
            }
        }
    }

    /// Notes the element of the step at a position, and the value that it must keep until the write.
    pub(super) fn note_edit(&mut self, at: usize, aim: Aim) {
        let step = &self.clause.steps[at];
        let is_code = matches!(&step.entry, Entry::Secret(name) if name == ONE_TIME_CODE);
        let is_field = step.step().action.edits() && step.list.is_none() && !is_code;
        let is_switch = matches!(step.step().gesture, Some(Gesture::Turns(_)));
        if let (Some(reference), true) = (&aim.reference, is_field || is_switch) {
            self.progress.edits.push(Edit { at, reference: reference.clone(), value: aim.value });
        }
        self.progress.last = aim.reference;
    }

    fn value_of(&self, at: usize) -> OrHalt<String> {
        let step = &self.clause.steps[at];
        let carried = || self.progress.carried.iter().rfind(|(own, _)| *own == at).map(|(_, value)| value.clone());
        match &step.entry {
            Entry::Secret(name) => self.tab.secret(name),
            Entry::Read { reading, .. } => carried().map_or_else(
                || stop(StopKind::Read, format!("the value under {} wasn't read", quote(&reading.label))),
                Ok,
            ),
            Entry::Text(url) if step.step().action == Action::Goto => {
                Ok(address::resolve(&self.tab.request.url, url).unwrap_or_else(|| url.clone()))
            }
            entry => Ok(entry.text().unwrap_or_default().to_owned()),
        }
    }

    /// Whether a field still has the value that a step gave it. One that is out of sight is taken on trust, but an
    /// editor that has replaced the field must show the text. `before` is a page from before the step.
    pub(super) fn has_kept(&mut self, Edit { at, reference, value }: &Edit, before: &Snapshot) -> OrHalt<bool> {
        let (step, tab) = (&self.clause.steps[*at], &mut *self.tab);
        let (page, is_same_page) = (&tab.page, tab.page.url == before.url);
        let own = page.by_reference(reference).filter(|_| is_same_page);
        let node = own.or_else(|| tab.mending.locate(self.clause, step, page, None).ok().map(|(node, _)| node));
        let is_just_entered = tab.steps.last().is_some_and(|last| last.reference.as_ref() == Some(reference));
        Ok(match (&step.step().action, node) {
            (Action::Fill, Some(node)) => {
                let shown = &page.nodes[node].value;
                let is_picked = self
                    .clause
                    .steps
                    .get(at + 1)
                    .is_some_and(|next| next.record().is_some() || next.step().action == Action::Press)
                    && !is_just_entered;
                tab.browser.holds(&page.nodes[node].reference, value)? == Some(true)
                    || text::shows(shown, value)
                    || is_picked && shown.is_empty()
                    || is_picked && holds_value(shown, &[value])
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
}
