//! Where the app offers no read of a write: whether the page shows what it showed in the example.

use trodden_page::text::{quote, same_text, shorten, tidy, words};
use trodden_page::{Passage, Snapshot};

use super::asks_first;
use crate::ground::fit;
use crate::lexicon::lexicon;
use crate::memory::{Condition, PageChange, sentence_shape};
use crate::task::{BoundStep, Clause};

/// What has followed a write.
pub struct AfterWrite<'a> {
    pub change: PageChange<'a>,
    /// The values that the write was to change.
    pub entered: &'a [&'a str],
    /// Whether any request was seen to leave for it.
    pub was_sent: bool,
    /// Whether the page has been fetched since the write, and so shows what is stored and not what was typed.
    pub is_fresh: bool,
}

/// Whether a shape is a taught one but for one stretch that tells what the record held, as in "changed from new to".
pub(super) fn is_variant(taught: &str, shape: &str, pages: &[&Snapshot]) -> bool {
    let (ours, theirs): (Vec<&str>, Vec<&str>) = (taught.split(' ').collect(), shape.split(' ').collect());
    let start = ours.iter().zip(&theirs).take_while(|(left, right)| left == right).count();
    let end =
        ours[start..].iter().rev().zip(theirs[start..].iter().rev()).take_while(|(left, right)| left == right).count();
    let (old, new) = (&ours[start..ours.len() - end], theirs[start..theirs.len() - end].join(" "));
    let is_shown = |page: &&Snapshot| {
        page.nodes.iter().any(|node| {
            [&node.name, &node.value].iter().any(|text| text.len() <= 80 && sentence_shape(text, &[]) == new)
        })
    };
    ours == theirs
        || start + end >= 3.max(old.len())
            && !old.is_empty()
            && !new.is_empty()
            && (new == "*" || pages.iter().any(is_shown))
}

impl AfterWrite<'_> {
    fn is_taught(&self, learned: &Condition, (_, shape): &(Passage, String)) -> bool {
        let pages = [self.change.earlier, &[self.change.before]].concat();
        learned.texts.iter().any(|taught| is_variant(taught, shape, &pages))
    }

    /// The taught message, if it is new on the page. One that stands beside it in place of another is an `Err`, and
    /// so is one that has come in its place.
    fn message(&self, learned: &Condition) -> Result<Option<String>, String> {
        let page = self.change.after;
        let (taught, others): (Vec<_>, Vec<_>) =
            self.change.new_sentences().into_iter().partition(|sentence| self.is_taught(learned, sentence));
        let said = |passage: &Passage| quote(&shorten(&tidy(&passage.text.replace(['"', '“', '”'], "")), 120));
        let Some((first, _)) = taught.first() else {
            let unfamiliar =
                self.change.messages().into_iter().find(|(own, _)| page.is_live(own.node) || !learned.texts.is_empty());
            return unfamiliar.map_or(Ok(None), |(own, _)| Err(said(&own)));
        };
        let is_beside = |own: &Passage| {
            page.is_live(own.node) && page.is_live(first.node)
                || page.nodes[own.node].parent == page.nodes[first.node].parent
                    && page.nodes[own.node].role == "listitem"
        };
        match others.iter().find(|(own, _)| is_beside(own)) {
            Some((other, _)) if taught.len() < learned.texts.len() => Err(said(other)),
            _ if words(&first.text).first().is_some_and(|count| count == "0") => Err(said(first)),
            _ => Ok(Some(said(first))),
        }
    }

    /// Whether the record shows as many of the values as it did in the example, in the places where it did.
    fn shows_values(&self, learned: &Condition, is_untaught: bool) -> bool {
        let page = self.change.after;
        let messages: Vec<String> =
            self.change.messages().into_iter().filter(|_| !learned.texts.is_empty()).map(|(_, shape)| shape).collect();
        let is_taught = |shape: &String| {
            learned.showings.contains(shape)
                || shape == "*"
                || !messages.contains(shape) && (learned.showings.is_empty() || self.is_fresh)
        };
        let is_typed = |value: &str| !self.is_fresh && page.nodes.iter().any(|node| same_text(&node.value, value));
        let shown = self
            .entered
            .iter()
            .filter(|value| !is_typed(value) && self.change.new_showings(value).iter().any(is_taught))
            .count();
        let needed = learned.values_shown.unwrap_or(if is_untaught || self.is_fresh { 1 } else { self.entered.len() });
        shown > 0 && shown >= needed.min(self.entered.len())
    }
}

impl Clause {
    /// What shows that the write at this step has been made, in words. Failing that, an `Err` has the message that
    /// the page shows in place of the taught one.
    pub fn proof(&self, write: &BoundStep, aftermath: &AfterWrite) -> Result<String, Option<String>> {
        let AfterWrite { change, was_sent, is_fresh, entered } = aftermath;
        let learned = &write.workflow.after;
        if asks_first(change.before, change.after, change.values) {
            return Err(None);
        }
        let unfamiliar = match aftermath.message(learned) {
            Ok(Some(message)) => return Ok(format!("the page says {message}")),
            message => message.err(),
        };
        let is_untaught = learned.is_empty();
        // A page may draw a result before the app has answered, so it counts alone only where the example had no more.
        let has_old_message =
            || change.after.passages().iter().any(|own| learned.texts.contains(&change.shape(&own.text)));
        let is_credible = *is_fresh
            || unfamiliar.is_none() && has_old_message()
            || learned.texts.is_empty()
                && (unfamiliar.is_none() || is_untaught)
                && (!is_untaught || change.after.url == change.before.url);
        if !was_sent && !is_fresh || !self.is_at_end(write, change.after) || !is_credible {
            return Err(unfamiliar);
        }
        let states = change.new_states();
        let seen = learned.marks.iter().filter(|mark| states.contains(mark)).count();
        let is_gone = |step: &BoundStep| {
            step.call == write.call && (step.writes || step.edits()) && self.locate(step, change.after, None).is_err()
        };
        let is_bare_deed = is_untaught && entered.is_empty() && change.is_comparable();
        let may_go_by_state = (entered.is_empty() || learned.values_shown == Some(0))
            && (unfamiliar.is_none() || 2 * seen > learned.marks.len());
        if aftermath.shows_values(learned, is_untaught) {
            Ok("the page shows the values".to_owned())
        } else if learned.loses_record && change.has_lost_record() {
            Ok("the record has left the page".to_owned())
        } else if may_go_by_state && seen > 0 && 2 * seen >= learned.marks.len() {
            Ok("the page has changed as it did in the example".to_owned())
        } else if is_bare_deed && !states.is_empty() && self.steps.iter().any(is_gone) {
            Ok("the record no longer offers it".to_owned())
        } else {
            Err(unfamiliar)
        }
    }

    /// Whether a page is of the kind that the example's write led to. A preview shows the values too.
    pub fn is_at_end(&self, write: &BoundStep, page: &Snapshot) -> bool {
        let learned = &write.workflow.after;
        let has_new_dialog = page.dialog().is_some() && learned.dialog.is_none();
        !has_new_dialog && self.is_like(&learned.pattern, page) && fit(learned, page) >= 0.5
    }

    /// Whether a page still says of an earlier write what it would say of this clause's.
    pub fn has_old_message(&self, page: &Snapshot) -> bool {
        let taught = self.last_write().map_or(&[][..], |write| &self.steps[write].workflow.after.texts);
        page.passages().iter().any(|own| taught.contains(&sentence_shape(&own.text, &self.values())))
    }

    /// Whether fields that already hold the task's values mean that its goal is met. They do where a record's form
    /// is saved, and don't where a form comes filled in to do something, such as a refund of the full amount.
    pub fn sets_state(&self) -> bool {
        let writes: Vec<&BoundStep> = self.steps.iter().filter(|step| step.writes).collect();
        let saves = |step: &&BoundStep| {
            let label = step.step().target.as_ref().map_or("", |target| target.label());
            step.edits()
                || lexicon().saving.is_in(label)
                || step.target.as_ref().is_some_and(|own| !trodden_page::role::is_control(&own.role))
        };
        writes.iter().all(saves)
            && writes.iter().all(|step| step.call == writes[0].call)
            && !lexicon().one_off_deeds.is_in(&self.found.phrasing().template.wording())
    }
}
