//! What a page says against going on. The lexicon can only veto here.

use trodden_page::Snapshot;
use trodden_page::text::{quote, shorten, words};

use crate::learn::trouble;
use crate::lexicon::{concept, concepts, lexicon};
use crate::memory::{Condition, holds_value, sentence_shape};
use crate::task::{BoundStep, Clause};

/// A new error on the page.
pub struct Complaint {
    pub text: String,
    /// Whether it says that the input was turned down, as against something that went wrong on the way.
    pub is_refusal: bool,
}

/// What is wrong with a page that offers no way on: an outage, a dead end or a CAPTCHA.
pub fn barrier(page: &Snapshot, values: &[&str]) -> Option<String> {
    let (_, text) = trouble::barrier(page).filter(|(_, text)| !holds_value(text, values))?;
    Some(format!("the page says {}", quote(&shorten(text, 120))))
}

/// `learned` is what the workflow brought onto the page when it worked, which is no error whatever its words.
pub fn complaint(before: &Snapshot, after: &Snapshot, values: &[&str], learned: &Condition) -> Option<Complaint> {
    let text = trouble::refusal(before, after, values)
        .filter(|text| learned.texts.iter().all(|own| !own.contains(&sentence_shape(text, values))))?;
    Some(Complaint {
        text: shorten(text, 200),
        is_refusal: lexicon().refusals.is_in(text) && !lexicon().contrasts.is_in(text),
    })
}

/// Whether a page asks before it does what led to it.
pub fn asks_first(before: &Snapshot, after: &Snapshot, values: &[&str]) -> bool {
    let asks = |node: usize| {
        after.nodes[node].role != "link"
            && lexicon().asking_again.is_in(&sentence_shape(&after.nodes[node].name, values))
    };
    after.new_texts(before).any(asks)
}

/// Whether a browser's question is the one that `answer` was for. Where no run has shown the question, it must add no
/// grave deed to those of the task and of the control that asked.
pub fn belongs_to_task(
    question: &str,
    clause: &Clause,
    (asker, answer): (&BoundStep, &BoundStep),
    page: &Snapshot,
) -> bool {
    let question = sentence_shape(question, &clause.values());
    if let Some(taught) = &answer.step().question {
        return super::proof::is_variant(taught, &question, &[page]);
    }
    let label = asker.step().target.as_ref().map_or("", |target| target.label());
    let asked = concepts(&format!("{} {label}", clause.found.phrasing().template.wording()));
    let adds_deed =
        words(&question).iter().any(|word| lexicon().grave_deeds.has(word) && !asked.contains(&concept(word)));
    !adds_deed
        || concepts(label).first().is_some_and(|verb| concepts(&question).contains(verb))
            && !lexicon().additions.is_in(&question)
}
