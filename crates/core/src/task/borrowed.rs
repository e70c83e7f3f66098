//! What another app's route does, without its pages: the record, the values and what their fields mean.
//!
//! Only the plain shapes carry over: making a record, setting its fields, one deed such as closing it, and reading
//! one of its values. Each word of the task's wording must be accounted for by that shape.

use super::{Clause, Index, Match, Plan, sign_in};
use crate::lexicon::{Words, concept, concepts, is_record_noun, is_stop_word, lexicon};
use crate::memory::Phrasing;
use crate::run::Action;
use crate::text::{quote, words};
use std::sync::Arc;

/// A task as other apps know it.
pub struct BorrowedTask {
    /// The app of the best route.
    pub app: String,
    /// Who signed in there.
    pub user: Option<String>,
    pub clauses: Vec<BorrowedClause>,
}

/// One clause.
pub struct BorrowedClause {
    pub task: String,
    /// The record to find by its name; nothing where one is made.
    pub record: Option<String>,
    /// The concept of the kind of record.
    pub(crate) subject: Vec<u64>,
    pub(crate) purpose: Purpose,
}

pub(crate) enum Purpose {
    Enter(Vec<Field>),
    /// A deed that can be taken back. One that destroys, pays or sends is only done as this app's own runs showed it.
    Do(String),
    /// The labels that the answer stood under.
    Read(Vec<String>),
}

pub(crate) struct Field {
    /// What the task calls it, then what each app did.
    pub labels: Vec<String>,
    pub value: String,
}

impl BorrowedTask {
    /// Nothing unless trusted workflows of these apps account for the whole task.
    pub fn of(indexes: &[Arc<Index>], task: &str) -> Option<Self> {
        let whole = Plan::of(indexes, task).ok()?;
        if whole.clauses.len() > 1 {
            let clauses = whole.clauses.iter().map(BorrowedClause::of).collect::<Option<_>>()?;
            return Some(Self::new(&whole.clauses[0], clauses));
        }
        let plans = indexes.iter().filter_map(|index| Plan::of(std::slice::from_ref(index), task).ok());
        let routes = [whole].into_iter().chain(plans).filter(|plan| plan.clauses.len() == 1);
        let routes: Vec<Match> = routes.flat_map(|plan| plan.clauses.into_iter().chain(plan.others)).collect();
        let mut clauses = routes.iter().filter_map(|found| Some((found, BorrowedClause::of(found)?)));
        let (source, first) = clauses.next()?;
        let merged = clauses.fold(first, |borrowed, (_, other)| borrowed.with_labels_of(other));
        Some(Self::new(source, vec![BorrowedClause { task: task.to_owned(), ..merged }]))
    }

    fn new(source: &Match, clauses: Vec<BorrowedClause>) -> Self {
        let steps =
            sign_in::of(source).or_else(|| sign_in::any(&source.index)).into_iter().flat_map(|clause| clause.steps);
        let user = steps
            .filter(|step| step.step().action == Action::Fill)
            .find_map(|step| step.entry.text().map(str::to_owned));
        Self { app: source.index.memory.app.clone(), user, clauses }
    }
}

impl BorrowedClause {
    fn of(found: &Match) -> Option<Self> {
        let (clause, phrasing) = (Clause::new(found).ok()?, found.phrasing());
        let wording = phrasing.template.wording();
        let verb = words(&wording).into_iter().next()?;
        let (mut records, mut fields) = (Vec::new(), Vec::new());
        for (slot, value) in found.values.iter().enumerate() {
            let uses: Vec<_> = found.index.memory.uses(phrasing, slot).collect();
            let labels = uses.iter().filter_map(|(_, step, _)| Some(step.target.as_ref()?.label().to_owned()));
            let labels =
                [phrasing.slots[slot].name.clone()].into_iter().chain(labels).filter(|label| !label.is_empty());
            let field = Field { labels: labels.collect(), value: value.clone()? };
            if uses.iter().all(|(.., finds)| *finds) { &mut records } else { &mut fields }.push(field);
        }
        let is_title = |field: &Field| lexicon().name_nouns.iter().take(2).any(|word| field.means(concept(word)));
        let creates = concept(&verb) == concept("create") && fields.iter().any(is_title);
        // A place that one app goes to, such as a project, is a field of the form in another.
        fields.extend(records.extract_if(.., |_| creates));
        let record = records.pop().map(|record| record.value);
        let fields_named: Vec<u64> = fields.iter().flat_map(|field| concepts(&field.labels.join(" "))).collect();
        let subject_of = |sibling: &Phrasing| {
            let words = words(&sibling.template.wording()).into_iter().enumerate();
            let nouns = words.filter(|(at, word)| *at == 0 || !fields.iter().any(|field| field.means(concept(word))));
            record_kind(&nouns.map(|(_, word)| word).collect::<Vec<_>>().join(" "))
        };
        let subjects = [phrasing].into_iter().chain(found.siblings()).map(subject_of);
        let subject = subjects.into_iter().find(|subject| !subject.is_empty()).unwrap_or_default();
        let purpose = match clause.first_write() {
            None if phrasing.answers && fields.is_empty() => {
                Purpose::Read(clause.readings().into_iter().map(|reading| reading.label.clone()).collect())
            }
            None => return None,
            Some(_) if fields.is_empty() => {
                Purpose::Do(Some(verb.clone()).filter(|verb| lexicon().reversible_deeds.has(verb))?)
            }
            Some(_) => Purpose::Enter(fields),
        };
        let is_explained = |word: &String| {
            is_stop_word(word)
                || lexicon().light_words.has(word)
                || subject.contains(&concept(word))
                || match &purpose {
                    Purpose::Enter(_) => {
                        fields_named.contains(&concept(word))
                            || concept(word) == concept("set")
                            || concept(word) == concept("create")
                                && (creates || fields_named.contains(&concept("comment")))
                            || creates && (is_record_noun(word) || word == "open")
                    }
                    Purpose::Do(verb) => concept(verb) == concept(word),
                    Purpose::Read(labels) => {
                        lexicon().question_words.has(word) || concepts(&labels.join(" ")).contains(&concept(word))
                    }
                }
        };
        let is_whole = records.is_empty() && record.is_some() != creates && !subject.is_empty();
        (is_whole && words(&wording).iter().all(is_explained)).then(|| Self {
            task: clause.description(),
            record,
            subject,
            purpose,
        })
    }

    fn with_labels_of(mut self, other: Self) -> Self {
        match (&mut self.purpose, other.purpose) {
            (Purpose::Enter(ours), Purpose::Enter(theirs)) => {
                for field in ours {
                    let mut same = theirs.iter().filter(|other| other.value == field.value);
                    if let Some(same) = same.next().filter(|_| same.next().is_none()) {
                        field.labels.extend_from_slice(&same.labels);
                    }
                }
            }
            (Purpose::Read(ours), Purpose::Read(theirs)) => ours.extend(theirs),
            _ => {}
        }
        self
    }

    /// What it would do, in words, and whether each part writes.
    pub fn outline(&self) -> Vec<(String, bool)> {
        let first = self.record.as_ref().map_or_else(
            || "find the form for a new record".to_owned(),
            |record| format!("find and open {}", quote(record)),
        );
        let enter = |field: &Field| {
            (format!("enter {} as the {}", quote(&field.value), field.labels[0].replace('_', " ")), false)
        };
        let rest = match &self.purpose {
            Purpose::Enter(fields) => fields.iter().map(enter).chain([("send the form".to_owned(), true)]).collect(),
            Purpose::Do(verb) => vec![(format!("{verb} it"), true)],
            Purpose::Read(_) => vec![("read the answer".to_owned(), false)],
        };
        [vec![(first, false)], rest].concat()
    }
}

impl Field {
    /// Whether the task calls it so.
    pub fn means(&self, concept: u64) -> bool {
        Words::of_label(&self.labels[0], true).concepts.contains(&concept)
    }
}

/// The kind of record that a task's wording is about: the first noun after its verb that names no field.
pub(crate) fn record_kind(wording: &str) -> Vec<u64> {
    let nouns =
        words(wording).into_iter().skip(1).filter(|word| is_record_noun(word) && !lexicon().field_nouns.has(word));
    nouns.take(1).map(|noun| concept(&noun)).collect()
}
