//! What a page says about how a write went.

use super::place::fit;
use super::{Clause, Move};
use crate::learn::trouble;
use crate::lexicon::{among, concept, concepts, content_stems, says};
use crate::memory::{Call, Condition, Source, sentence_shape};
use crate::page::Snapshot;
use crate::run::Action;
use crate::text::{overlap, quote, same_text, shorten, words};

const SUCCESS: &str =
    "success|successful|successfully|saved|added|created|updated|deleted|removed|changed|edited|sent|submitted";
/// Words with which a message holds something back.
const RESERVATION: &str = "not|no|t|nothing|never|will|would|draft|preview|pending|confirm|sure|unsaved|later|0";
const GRAVE_VERBS: &str = "delete remove erase destroy pay charge buy purchase bill overwrite";

/// The pages around a write.
pub struct Witness<'a> {
    /// Before the workflow's first step, before the write, and now.
    pub start: &'a Snapshot,
    pub before: &'a Snapshot,
    pub after: &'a Snapshot,
    /// Whether a request that writes was answered without an error, and whether a page was then fetched anew.
    pub was_answered: bool,
    pub was_reloaded: bool,
}

/// A new error on the page.
pub struct Complaint {
    pub text: String,
    /// Whether it says that the input was turned down, as against something that went wrong on the way.
    pub is_refusal: bool,
}

/// What is wrong with a page that offers no way on: an outage, a dead end or a CAPTCHA.
pub fn barrier(page: &Snapshot, values: &[&str]) -> Option<String> {
    let (_, text) = trouble::barrier(page).filter(|(_, text)| !crate::memory::holds_value(text, values))?;
    Some(format!("the page says {}", quote(&shorten(text, 120))))
}

/// `learned` is what the workflow brought onto the page when it worked, which is no error whatever its words.
pub fn complaint(before: &Snapshot, after: &Snapshot, values: &[&str], learned: &Condition) -> Option<Complaint> {
    let text = trouble::refusal(before, after, values)
        .filter(|text| !learned.texts.contains(&sentence_shape(text, values)))?;
    let is_refusal = says(text, "invalid|is required|required field|please correct|must|already exists|not allowed")
        && !says(text, "but");
    Some(Complaint { text: shorten(text, 200), is_refusal })
}

/// Whether a control's name says that it changes records, which it may do by a request that looks like a read.
pub fn says_it_writes(page: &Snapshot, node: usize) -> bool {
    crate::lexicon::names_a_write(&page.name(node), page.nodes[node].role == "link")
}

/// Whether a short text says a task's verb as a state, as "Closed" does for "close".
pub(super) fn says_deed(task: &str, text: &str) -> bool {
    let (verb, words) = (concepts(task).into_iter().next(), words(text));
    words.len() <= 6
        && !says(text, RESERVATION)
        && words.iter().any(|word| word.ends_with("ed") && Some(concept(word)) == verb)
}

/// Whether a browser's question is about the task. One that adds a grave deed of its own is not.
pub fn belongs_to_task(question: &str, clause: &Clause, asker: Option<&Move>) -> bool {
    let label = asker.and_then(|step| step.step().target.as_ref()).map_or("", |target| target.label());
    let asked = concepts(&format!("{} {label}", clause.found.phrasing().template.wording()));
    let question = sentence_shape(question, &clause.values());
    let adds_deed = words(&question).iter().any(|word| among(GRAVE_VERBS, word) && !asked.contains(&concept(word)));
    !adds_deed
        || concepts(label).first().is_some_and(|verb| concepts(&question).contains(verb))
            && !says(&question, "also|too|as well")
}

impl Clause {
    /// What shows that the write at this move has been made, in words.
    pub fn proof(&self, write: &Move, pages: &Witness) -> Option<String> {
        let Witness { start, before, after, .. } = *pages;
        let (values, learned) = (self.values(), &write.workflow.after);
        let asks_again = after.new_texts(before).any(|node| {
            after.nodes[node].role != "link"
                && says(
                    &sentence_shape(&after.nodes[node].name, &values),
                    "are you sure|please confirm|not saved yet|not yet saved",
                )
        });
        if asks_again {
            return None;
        }
        if let Some(message) = after.new_texts(before).find(|&node| self.confirms(learned, after, node)) {
            let whole =
                after.nodes[message].parent.filter(|&parent| after.subtree(parent).len() <= 6).unwrap_or(message);
            let unquoted = after.name(whole).replace(['"', '“', '”'], "");
            return Some(format!("the page says {}", quote(&shorten(&crate::text::tidy(&unquoted), 120))));
        }
        if let Some(proof) = pages.was_answered.then(|| self.row_shows_deed(write, start, after)).flatten() {
            return Some(proof);
        }
        // A preview shows the values too, so the page must be the kind that the example ended on.
        let has_new_dialog = after.dialog().is_some() && learned.dialog.is_none();
        let is_in_place = self.is_like(&learned.pattern, after) && fit(learned, after) >= 0.5;
        if !pages.was_answered || has_new_dialog || !is_in_place {
            return None;
        }
        // With no example of the result, a page that shows the values may be a preview of them.
        let has_left_form = || {
            let is_in_field = |value: &&str| after.nodes.iter().any(|node| same_text(&node.value, value));
            after.url == before.url && !values.iter().any(is_in_field)
        };
        if learned.is_empty() && write.workflow.borrowed_from.is_some() {
            if !(pages.was_reloaded || has_left_form()) {
                return None;
            } else if self.entered(write).next().is_none() {
                return self.shows_deed(start, after);
            }
        }
        let call = self.call(write);
        let value_of = |slot: &usize| self.found.value_of(&call.arguments[*slot]);
        let entered: Vec<usize> = self.entered(write).collect();
        let mut added = self.in_every_run(write, |call| &call.adds);
        added.retain(|slot| entered.contains(slot));
        let is_read_back = |value: String| {
            after.newly_shows(start, &value)
                || pages.was_reloaded && after.nodes.iter().any(|node| same_text(&node.value, &value))
        };
        let expected = if added.is_empty() { &entered } else { &added };
        if !expected.is_empty() {
            return expected
                .iter()
                .all(|slot| value_of(slot).is_some_and(is_read_back))
                .then(|| "the page shows the values".to_owned());
        }
        let removed = self.in_every_run(write, |call| &call.removes);
        if !removed.is_empty()
            && removed.iter().all(|slot| value_of(slot).is_some_and(|value| after.has_lost(start, &value)))
        {
            return Some("the record has left the page".to_owned());
        }
        let marks: Vec<String> = Condition::marks(start, after, &values).collect();
        let seen = learned.marks.iter().filter(|mark| marks.contains(mark)).count();
        (seen > 0 && 2 * seen >= learned.marks.len())
            .then(|| "the page has changed as it did in the example".to_owned())
    }

    fn is_deed_done(&self, text: &str) -> bool {
        says_deed(&self.found.phrasing().template.wording(), text)
    }

    fn shows_deed(&self, start: &Snapshot, after: &Snapshot) -> Option<String> {
        let text = after.new_texts(start).map(|node| &after.nodes[node].name).find(|text| self.is_deed_done(text))?;
        Some(format!("the page shows {}", quote(text)))
    }

    /// For a deed that was done in a list, the new state in the record's own row.
    fn row_shows_deed(&self, write: &Move, start: &Snapshot, after: &Snapshot) -> Option<String> {
        let mut own = self.moves.iter().filter(|step| step.call == write.call && step.has_row());
        let record = own.find_map(Move::record).filter(|_| self.entered(write).next().is_none())?;
        let state = |page: &Snapshot| {
            let (name, _) = page
                .texts(0..page.nodes.len())
                .find(|&(node, text)| same_text(text, record) && page.card(node).is_some())?;
            let mut texts = page
                .texts(page.card(name)?)
                .filter(|&(node, _)| !crate::page::role::is_control(&page.nodes[node].role));
            Some(
                texts
                    .find(|(_, text)| {
                        text.split(' ').count() == 1 && !same_text(text, record) && self.is_deed_done(text)
                    })
                    .map(|(_, text)| text.to_owned()),
            )
        };
        let is_same_list = start.address().path == after.address().path && after.dialog().is_none();
        let new = state(after)?.filter(|_| is_same_list && state(start) == Some(None))?;
        Some(format!("its row shows {}", quote(&new)))
    }

    /// Whether the example's page showed anything after its write, so that it is worth waiting for.
    pub fn expects_proof(&self, write: &Move) -> bool {
        !write.workflow.after.texts.is_empty()
            || !self.in_every_run(write, |call| &call.adds).is_empty()
            || self.entered(write).next().is_none()
    }

    /// Whether a text is the message that the example got, one like it, or any plain word of success if it got none.
    fn confirms(&self, learned: &Condition, page: &Snapshot, node: usize) -> bool {
        let shape = sentence_shape(&page.nodes[node].name, &self.values());
        let is_plain_success = || says(&shape, SUCCESS) && !says(&shape, RESERVATION);
        let is_live = || {
            page.ancestors(node)
                .take(4)
                .chain([node])
                .any(|outer| matches!(page.nodes[outer].role.as_str(), "alert" | "status"))
        };
        let is_like = |known: &String| overlap(&content_stems(known), &content_stems(&shape)) >= 0.6;
        let counts_none = words(&page.nodes[node].name).first().is_some_and(|first| first == "0");
        crate::lexicon::announces(page, node)
            && !counts_none
            && (learned.texts.contains(&shape) && shape.contains(char::is_alphabetic)
                || is_plain_success() && (learned.texts.iter().any(is_like) || learned.texts.is_empty() && is_live()))
    }

    /// The arguments from the task that a write's workflow enters.
    fn entered(&self, write: &Move) -> impl Iterator<Item = usize> {
        let edits = self.moves.iter().filter(|step| step.call == write.call && step.edits());
        let slots = edits.flat_map(|step| {
            let picked = step
                .step()
                .target
                .iter()
                .filter(|_| step.step().action == Action::Click)
                .flat_map(|target| target.name.slots());
            step.step().value.iter().flat_map(|value| value.slots()).chain(picked)
        });
        slots.filter(|&slot| matches!(self.call(write).arguments[slot].source, Source::Task { .. }))
    }

    fn in_every_run(&self, write: &Move, of: fn(&Call) -> &Vec<usize>) -> Vec<usize> {
        let siblings = self.found.siblings();
        of(self.call(write))
            .iter()
            .copied()
            .filter(|slot| siblings.iter().all(|other| of(&other.calls[write.call]).contains(slot)))
            .collect()
    }

    /// Whether fields that already hold the task's values mean that its goal is met. They do where a record's form
    /// is saved, and don't where a form comes filled in to do something, such as a refund of the full amount.
    pub fn sets_state(&self) -> bool {
        let wording = self.found.phrasing().template.wording();
        let writes: Vec<&Move> = self.moves.iter().filter(|step| step.writes).collect();
        let saves = |step: &&Move| {
            let label = step.step().target.as_ref().map_or("", |target| target.label());
            step.edits()
                || says(label, "save|update|changes|rename")
                || step.sought.as_ref().is_some_and(|sought| !crate::page::role::is_control(&sought.role))
        };
        writes.iter().all(saves)
            && writes.iter().all(|step| step.call == writes[0].call)
            && !says(&wording, "create|new|file|send|refund|pay|order|post|copy|duplicate|comment")
    }
}
