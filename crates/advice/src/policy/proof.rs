//! What shows that a write has been made: what showed it in the example.

use trodden_page::text::{quote, same_text, shorten, tidy, words};
use trodden_page::{Passage, Snapshot};

use super::{Answer, asks_first};
use crate::ground::fit;
use crate::lexicon::lexicon;
use crate::memory::{Condition, PageChange, sentence_shape};
use crate::task::{BoundStep, Clause};

/// What has followed a write.
pub struct Aftermath<'a> {
    pub change: PageChange<'a>,
    /// The values that the write was to change.
    pub entered: &'a [&'a str],
    /// The worst answer to its requests; nothing if none was seen.
    pub answer: Option<&'a Answer>,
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

impl Aftermath<'_> {
    fn is_taught(&self, learned: &Condition, (passage, shape): &(Passage, String)) -> bool {
        let PageChange { after, before, earlier, .. } = self.change;
        let pages = [earlier, &[before]].concat();
        // A store of format 1 has a message's pieces.
        let pieces = || {
            after
                .texts(after.subtree(passage.node))
                .map(|(_, text)| self.change.shape(text))
                .filter(|piece| words(piece).len() > 1)
        };
        learned.texts.iter().any(|taught| {
            is_variant(taught, shape, &pages)
                || learned.values_shown.is_none() && pieces().any(|piece| piece == *taught)
        })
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
    pub fn proof(&self, write: &BoundStep, aftermath: &Aftermath) -> Result<String, Option<String>> {
        let Aftermath { change, answer, is_fresh, entered } = aftermath;
        let learned = &write.workflow.after;
        if asks_first(change.before, change.after, change.values) {
            return Err(None);
        }
        let unfamiliar = match (aftermath.message(learned), answer) {
            (Ok(Some(message)), _) => return Ok(format!("the page says {message}")),
            (Ok(None), Some(Answer::Stored(proof))) => return Ok(proof.clone()),
            (message, _) => message.err(),
        };
        // A preview shows the values too, so the page must be the kind that the example ended on.
        let has_new_dialog = change.after.dialog().is_some() && learned.dialog.is_none();
        let is_in_place = self.is_like(&learned.pattern, change.after) && fit(learned, change.after) >= 0.5;
        let is_untaught = learned.is_empty();
        // A page may draw a result before the app has answered, so it counts alone only where the example had no more.
        let has_old_message =
            || change.after.passages().iter().any(|own| learned.texts.contains(&change.shape(&own.text)));
        let is_credible = *is_fresh
            || unfamiliar.is_none() && has_old_message()
            || learned.texts.is_empty()
                && (unfamiliar.is_none() || is_untaught)
                && (!is_untaught || change.after.url == change.before.url);
        if answer.is_none() && !is_fresh || has_new_dialog || !is_in_place || !is_credible {
            return Err(unfamiliar);
        }
        // A store of format 1 has the new texts of the whole page, and doesn't say whether values were shown.
        let is_format_1 = learned.values_shown.is_none() && !is_untaught;
        let on_page = |start: &&Snapshot| {
            change.after.new_texts(start).map(|node| change.shape(&change.after.nodes[node].name)).collect()
        };
        let states: Vec<String> =
            change.earlier.last().filter(|_| is_format_1).map_or_else(|| change.new_states(), on_page);
        let enters_no_value =
            entered.iter().all(|value| self.found.values.iter().flatten().all(|own| !same_text(own, value)));
        let seen = learned.marks.iter().filter(|mark| states.contains(mark)).count();
        let is_gone = |step: &BoundStep| {
            step.call == write.call && (step.writes || step.edits()) && self.locate(step, change.after, None).is_err()
        };
        let is_bare_deed = is_untaught && entered.is_empty() && change.is_comparable();
        let may_go_by_state = (entered.is_empty() || is_format_1 && enters_no_value || learned.values_shown == Some(0))
            && (unfamiliar.is_none() || 2 * seen > learned.marks.len());
        match () {
            () if aftermath.shows_values(learned, is_untaught) => Ok("the page shows the values".to_owned()),
            () if (learned.loses_record || !self.call(write).removes.is_empty()) && change.has_lost_record() => {
                Ok("the record has left the page".to_owned())
            }
            () if may_go_by_state && seen > 0 && 2 * seen >= learned.marks.len() => {
                Ok("the page has changed as it did in the example".to_owned())
            }
            () if is_bare_deed && !states.is_empty() && self.steps.iter().any(is_gone) => {
                Ok("the record no longer offers it".to_owned())
            }
            () => Err(unfamiliar),
        }
    }

    /// Whether a page still says of an earlier write what it would say of this clause's.
    pub fn has_old_message(&self, page: &Snapshot) -> bool {
        let taught = self.last_write().map_or(&[][..], |write| &self.steps[write].workflow.after.texts);
        page.passages().iter().any(|own| taught.contains(&sentence_shape(&own.text, &self.values())))
    }

    /// Whether the example's page showed anything after its write, so that it is worth waiting for.
    pub fn expects_proof(&self, write: &BoundStep) -> bool {
        let learned = &write.workflow.after;
        !learned.texts.is_empty()
            || !learned.marks.is_empty()
            || learned.loses_record
            || learned.values_shown != Some(0)
    }

    /// Whether fields that already hold the task's values mean that its goal is met. They do where a record's form
    /// is saved, and don't where a form comes filled in to do something, such as a refund of the full amount.
    pub fn sets_state(&self) -> bool {
        let writes: Vec<&BoundStep> = self.steps.iter().filter(|step| step.writes).collect();
        let saves = |step: &&BoundStep| {
            let label = step.step().target.as_ref().map_or("", |target| target.label());
            let replaces =
                step.workflow.signatures.iter().any(|own| matches!(own.kind.method.as_str(), "PUT" | "PATCH"));
            step.edits()
                || replaces
                || lexicon().saving.is_in(label)
                || step.target.as_ref().is_some_and(|own| !trodden_page::role::is_control(&own.role))
        };
        writes.iter().all(saves)
            && writes.iter().all(|step| step.call == writes[0].call)
            && !lexicon().one_off_deeds.is_in(&self.found.phrasing().template.wording())
    }
}
