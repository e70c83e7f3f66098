//! Whether a page is the one that a step was made on, and about the task's record.

use trodden_page::Snapshot;
use trodden_page::address::{self, Address};
use trodden_page::text::{name_key, quote, same_text};

use crate::lexicon::{is_vague, lexicon};
use crate::memory::requests::is_key;
use crate::memory::{Condition, Reading, Shown, holds_value, landmark, place};
use crate::task::{BoundStep, Clause, Entry};

/// The share of a condition's headings and controls that a page has; 1 if it names none. Those that tell must
/// be there by themselves, so a model's choice of them can only make a condition stricter.
pub(crate) fn fit(condition: &Condition, page: &Snapshot) -> f32 {
    let present: Vec<String> =
        (0..page.nodes.len()).filter_map(|node| landmark(&page.nodes[node].role, &page.nodes[node].name)).collect();
    let share = |elements: &[String]| {
        let found = elements.iter().filter(|element| present.contains(element)).count();
        if elements.is_empty() { 1.0 } else { found as f32 / elements.len() as f32 }
    };
    share(&condition.elements).min(share(&condition.telling))
}

impl Clause {
    pub(crate) fn covers(&self, pattern: &str, page: &Snapshot) -> bool {
        [self.values(), Vec::new()].iter().any(|values| address::covers(pattern, &address::pattern(&page.url, values)))
    }

    /// Whether an address is of the same kind, perhaps under another owner or project than every run's happened to be.
    pub fn is_like(&self, pattern: &str, page: &Snapshot) -> bool {
        let own = address::pattern(&page.url, &self.values());
        let differing =
            pattern.split('/').zip(own.split('/')).filter(|(ours, theirs)| ours != theirs && *ours != "*").count();
        let is_akin = pattern.split('/').count() == own.split('/').count()
            && differing <= 1
            && place::of(pattern) == place::of(&own);
        pattern.is_empty() || is_akin || self.covers(pattern, page)
    }

    pub fn is_at_address(&self, step: &BoundStep, page: &Snapshot) -> bool {
        self.covers(&self.call(step).pattern, page)
            || step.workflow.before.pattern.contains('*') && self.covers(&step.workflow.before.pattern, page)
    }

    /// Whether the page names a slot's whole value where the example's did. A search field says what was asked for
    /// and not what was found, so it counts only if no headline did.
    fn is_about(&self, at: Option<usize>, slot: usize, page: &Snapshot) -> bool {
        let mut expected: Vec<&Shown> = self.shows(at).iter().filter(|shown| shown.slot == slot).collect();
        if self.slots_before(at, |step| step.step().action.enters_value()).contains(&slot)
            && expected.iter().any(|shown| shown.dress.is_some())
        {
            expected.retain(|shown| shown.dress.is_some());
        }
        self.found.values[slot].as_ref().is_some_and(|value| {
            Shown::find(page, slot, value).iter().any(|shown| expected.contains(&shown))
                || self.is_number(slot) && is_key(value, &page.address().keys())
        })
    }

    /// Whether the task gives a record's number where the example gave its name.
    fn is_number(&self, slot: usize) -> bool {
        super::records::stands_for_name(
            self.found.values[slot].as_deref().unwrap_or_default(),
            &self.found.phrasing().slots[slot].value,
        )
    }

    /// The task's slots that some steps of earlier workflows use.
    fn slots_before(&self, at: Option<usize>, is_counted: impl Fn(&BoundStep) -> bool) -> Vec<usize> {
        let call = at.map_or(usize::MAX, |at| self.steps[at].call);
        self.steps
            .iter()
            .filter(|step| step.call < call && is_counted(step))
            .flat_map(|step| self.slots_of(step))
            .collect()
    }

    /// The step to begin at on this page: the first one made at such an address, if all before it only found the
    /// way here and the page shows that it is the right one. Nothing if the route doesn't pass this page.
    pub fn joins_at(&self, page: &Snapshot) -> Option<usize> {
        let mut starts = (0..self.steps.len()).filter(|&at| self.steps[at].index == 0);
        let has_record = |at: usize| self.steps[..at].iter().any(|step| step.record().is_some());
        let is_akin =
            |step: &BoundStep| !self.call(step).pattern.is_empty() && self.is_like(&self.call(step).pattern, page);
        let at =
            starts.find(|&at| self.is_at_address(&self.steps[at], page) || has_record(at) && is_akin(&self.steps[at]));
        let (skipped, condition) = match at {
            Some(0) => return Some(0),
            Some(at) => (&self.steps[..at], &self.steps[at].workflow.before),
            None => (&self.steps[..], &self.steps.last()?.workflow.after),
        };
        let is_needed = |step: &BoundStep| {
            let is_read_here = |later: &BoundStep| matches!(later.entry, Entry::Read { call, .. } if call == step.call);
            step.writes || step.edits() && self.slots_of(step).is_empty() || self.steps.iter().any(is_read_here)
        };
        let link = skipped.last()?.step().target.as_ref().map_or("", |target| target.hints.attribute("href"));
        let is_right = (at.is_some() || self.covers(&condition.pattern, page))
            && !skipped.iter().any(is_needed)
            && fit(condition, page) >= 0.5
            && page.address().query.contains(&Address::parse(link).query)
            && self.slots_before(at, |_| true).into_iter().all(|slot| self.is_about(at, slot, page));
        is_right.then_some(at.unwrap_or(self.steps.len()))
    }

    /// Why the page may not be about the task's record, at this step or at the end.
    pub fn doubt(&self, at: Option<usize>, page: &Snapshot) -> Option<String> {
        let picked = self.slots_before(at, |step| step.record().is_some());
        let later: Vec<usize> = at
            .map_or(&[][..], |at| &self.steps[self.steps.partition_point(|step| step.call < self.steps[at].call)..])
            .iter()
            .flat_map(|step| self.slots_of(step))
            .collect();
        let earlier = self.slots_before(at, |_| true);
        for slot in
            self.shows(at).iter().map(|shown| shown.slot).filter(|slot| earlier.contains(slot) || !later.contains(slot))
        {
            let Some(value) = self.found.values[slot].as_deref() else { continue };
            // A record that was clicked by its whole name only has to head the page, in whatever words.
            let has_arrived = || {
                page.headlines().any(|text| holds_value(&text, &[value]))
                    || page.nodes.iter().any(|node| same_text(&node.value, value) && node.role != "searchbox")
            };
            if !(self.is_about(at, slot, page) || picked.contains(&slot) && has_arrived()) {
                return Some(format!("the page doesn't show that it is about {}", quote(value)));
            }
        }
        None
    }

    /// "Next" and "OK" mean whatever the screen says, unless the step's workflow has just filled that screen in.
    /// Says so if this one stands on another screen than the example's.
    pub fn other_screen(&self, step: &BoundStep, page: &Snapshot, node: usize) -> Option<String> {
        let target = step.step().target.as_ref()?;
        let goes_on = step.writes && is_vague(target.label()) || lexicon().going_on.is_in(target.label());
        let is_bare = step.index == 0 && step.record().is_none() && goes_on && self.first_write().is_some();
        let section = page.section(node);
        (is_bare && !target.section.is_empty() && name_key(&section) != name_key(&target.section))
            .then(|| format!("it stands under {} and not under {}", quote(&section), quote(&target.section)))
    }

    /// The value at a remembered place.
    pub fn read(&self, reading: &Reading, page: &Snapshot) -> Option<String> {
        let row = reading.row.map(|row| self.found.values[row].as_deref()).map_or(Some(None), |row| row.map(Some))?;
        reading.read(page, row)
    }

    /// The answer, if its places agree on one.
    pub fn answer(&self, page: &Snapshot) -> Option<String> {
        let mut answers = self.readings().into_iter().filter_map(|reading| self.read(reading, page));
        answers.next().filter(|first| answers.all(|other| same_text(first, &other)))
    }

    /// Whether a task that neither writes nor asks has arrived where its run did.
    pub fn has_arrived(&self, page: &Snapshot) -> bool {
        self.steps
            .last()
            .map(|last| &last.workflow.after)
            .is_none_or(|after| self.covers(&after.pattern, page) || fit(after, page) >= 0.5)
    }
}
