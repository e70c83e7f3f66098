//! Which row or card a step was taken in, and what of the task names it.

use std::ops::Range;

use trodden_page::address::{self, Address};
use trodden_page::text::{self, name_key, plain};
use trodden_page::{Snapshot, role};

use super::Observed;
use super::naming::slot_name;
use super::slots::{Finder, Named, StepSlots, overlaps};
use crate::lexicon::form::Form;
use crate::lexicon::{is_record_noun, lexicon, names_a_dismissal};
use crate::memory::requests::is_key;
use crate::memory::{Argument, Gesture, Source};

/// How many other rows a row's texts are compared with.
const MAX_COMPARED_ROWS: usize = 100;

impl Finder<'_> {
    pub(super) fn by_rank(&self, place: Option<(usize, usize)>) -> Source {
        match place.filter(|_| lexicon().ranks.is_in(self.task.text)) {
            Some((index, count)) if index + 1 == count && count > 1 => Source::Rank(-1),
            Some((index, _)) if index < 3 => Source::Rank(index as i32),
            _ => Source::Unexplained,
        }
    }

    /// A record's name may be unique only within a group, such as a project. Its row then shows the group, and its
    /// link's address has that too.
    pub(super) fn in_group(&mut self, step: &Observed, context: &str, found: &mut StepSlots) -> Option<()> {
        let (page, node) = (step.before, step.node?);
        found.name.as_ref()?.1.argument.task_slots().next()?;
        let (row, link) = (page.card(node)?, Address::parse(&page.link(node)?));
        let parts: Vec<String> =
            link.segments().map(address::decode).chain(link.pairs().map(|(_, value)| value)).collect();
        let is_group = |&(other, text): &(usize, &str)| {
            !page.subtree(other).contains(&node)
                && !text::same_text(text, &step.name)
                && parts.iter().any(|part| text::same_text(part, text))
                && text::find_whole(self.task.text, text).iter().any(|span| {
                    self.task.is_whole(span) && self.spans.iter().all(|known| known == span || !overlaps(known, span))
                })
        };
        let (cell, text) = page.texts(row).find(is_group)?;
        let shared = self.mentioned(text, true, &format!("group of {context}"))?;
        let name = page.column(cell).and_then(|header| slot_name(&header));
        let source = self.around(text, shared, name.clone(), Form::AsWritten)?;
        let argument = Argument { seen: text.to_owned(), source };
        found.row_detail = Some(Named { name: name.unwrap_or_else(|| "group".to_owned()), argument });
        Some(())
    }

    /// A question may be answered from a list, and then only the answer's row shows which record it was about.
    pub(super) fn in_answer_row(&mut self, page: &Snapshot, answer: &str) {
        let rows = page.texts(0..page.nodes.len()).filter(|(_, text)| text::same_text(text, answer));
        let rows = rows.filter_map(|(node, _)| page.card(node)).filter(|row| page.peers(row.start).len() > 1);
        let names = rows.flat_map(|row| {
            let is_own = move |text: &str, row: &Range<usize>| {
                let mut others = page.peers(row.start).into_iter().filter(|&other| other != row.start);
                others.all(|other| page.texts(page.subtree(other)).all(|(_, theirs)| theirs != text))
            };
            page.texts(row.clone()).filter(move |(_, text)| !text::same_text(text, answer) && is_own(text, &row))
        });
        let spans = names.filter_map(|(node, name)| {
            let span = text::find_whole(self.task.text, name)
                .into_iter()
                .find(|span| span.start > 0 && self.task.is_whole(span))?;
            Some((span, node))
        });
        if let Some((span, node)) = spans.max_by_key(|(span, _)| span.len()) {
            let name = self.task.noun_for(&span).or_else(|| slot_name(&page.column(node)?));
            if !self.spans.iter().any(|known| overlaps(known, &span)) {
                self.slot(span, name);
            }
        }
    }

    /// A link that shows only its record's number is known by the name in its row.
    pub(super) fn in_numbered_row(&mut self, step: &Observed, context: &str, found: &mut StepSlots) {
        let keys = step.node.and_then(|node| step.before.link(node)).map(|link| Address::parse(&link).keys());
        let shows_key = text::words(&step.name).iter().any(|word| keys.iter().any(|keys| is_key(word, keys)));
        let is_named = |named: &Named| named.argument.task_slots().next().is_some();
        if shows_key && text::words(&step.name).len() <= 3 && !found.name.iter().any(|(_, named)| is_named(named)) {
            let mut by_row = StepSlots { name: None, ..found.clone() };
            if by_row.row.is_none() {
                self.in_row((step, None), context, &mut by_row);
            }
            if by_row.row.as_ref().is_some_and(is_named) {
                *found = StepSlots { is_numbered: true, position: None, ..by_row };
            }
        }
    }

    /// Tells an element from its look-alikes by the record that it belongs to, or else by its position.
    /// `previous` is the step before it.
    pub(super) fn in_row(
        &mut self,
        (step, previous): (&Observed, Option<&Observed>),
        context: &str,
        found: &mut StepSlots,
    ) {
        let Some(node) = step.node.filter(|_| step.before.is_tree) else { return };
        let page = step.before;
        let look_alikes = page.look_alikes(node);
        let index = look_alikes.iter().position(|&other| other == node).unwrap_or(0);
        let record = if look_alikes.len() > 1 { Some(page.record(node, &look_alikes)) } else { page.card(node) };
        let is_card = |record: &Range<usize>| {
            let is_flat = page.nodes[record.start].end != record.end;
            let is_one_of_many =
                page.nodes[record.start].role == "row" || is_flat || page.peers(record.start).len() > 1;
            is_one_of_many
                && page.inside(node, &["navigation"]).is_none()
                && (look_alikes.len() > 1 || !role::is_field(step.role))
        };
        let Some(record) = record.filter(|record| {
            !step.signs_in
                && !matches!(step.gesture, Some(Gesture::Picks | Gesture::TakesAll))
                && !names_a_dismissal(&step.name)
                && is_card(record)
        }) else {
            found.position = (look_alikes.len() > 1).then_some((index, look_alikes.len()));
            return;
        };
        // What holds the field that was just filled is a form, or one of its entries, and is found again by that field.
        let last = previous
            .filter(|last| role::is_field(last.role) && last.action().edits() && last.role != "searchbox")
            .and_then(|last| page.by_reference(last.step.reference.as_deref()?));
        if last.is_some_and(|last| record.contains(&last)) {
            return;
        }
        let texts: Vec<(usize, &str)> = page
            .texts(record.clone())
            .filter(|&(other, text)| {
                // The name of a field says what its row is for, and a cell may be named after what was typed into it.
                let is_field = |own: usize| {
                    role::is_field(&page.nodes[own].role) || role::family(&page.nodes[own].role) == role::Family::Toggle
                };
                let is_label =
                    is_field(other) && page.look_alikes(other).len() > 1 || name_key(text) == name_key(&step.label);
                let is_typed = page.subtree(other).skip(1).any(|inner| role::is_field(&page.nodes[inner].role));
                !page.subtree(node).contains(&other) && !page.subtree(other).contains(&node) && !is_label && !is_typed
            })
            .take(60)
            .collect();
        let is_listed = look_alikes.len() > 2
            || matches!(page.nodes[record.start].role.as_str(), "row" | "listitem" | "article")
                && look_alikes.len() > 1;
        // The text that is most nearly the task's own words names the record.
        let fit = |text: &str| {
            let shared = self.task.shared_with(text)?;
            let is_slot =
                self.spans.iter().any(|span| overlaps(span, &shared.in_task) && span.len() <= shared.in_task.len() + 2);
            let is_all = plain(&text[shared.in_other]) == plain(text);
            let is_value = is_slot || self.task.looks_like_value(&shared.in_task);
            (is_listed && (is_all || is_value) || is_all && is_slot).then_some((is_value, is_all, shared.in_task.len()))
        };
        let is_elsewhere = |text: &str| {
            let mut others = look_alikes.iter().filter(|&&other| other != node).take(MAX_COMPARED_ROWS);
            others.any(|&other| page.texts(page.record(other, &look_alikes)).any(|(_, theirs)| theirs == text))
        };
        let mut fitting: Vec<_> = texts.iter().filter_map(|&(other, text)| Some((fit(text)?, other, text))).collect();
        fitting.sort_by_key(|(fit, ..)| std::cmp::Reverse(*fit));
        // Where other rows have the best text too, a second one tells them apart, be it only a small number.
        let is_shared = fitting.first().is_some_and(|(.., text)| is_elsewhere(text));
        let detail =
            fitting.iter().skip(1).find(|((_, is_all, _), _, text)| is_shared && *is_all && *text != fitting[0].2);
        let header = |other: usize| slot_name(&page.column(other)?);
        let mut explain = |&((_, is_all, _), other, text): &((bool, bool, usize), usize, &str)| {
            let tells_apart = is_all && (is_shared || step.is_watched() && !is_elsewhere(text));
            let shared = self.mentioned(text, tells_apart, &format!("row of {context}"))?;
            let noun = self.task.noun_for(&shared.in_task);
            let source = self.around(text, shared, noun.or_else(|| header(other)), Form::AsWritten)?;
            let name = header(other)
                .filter(|header| is_record_noun(header))
                .or_else(|| self.name_of(&source))
                .or_else(|| header(other));
            Some(Named {
                name: name.unwrap_or_else(|| "item".to_owned()),
                argument: Argument { seen: text.to_owned(), source },
            })
        };
        let explained = fitting.first().and_then(&mut explain);
        found.row_detail = detail.filter(|_| explained.is_some()).and_then(explain);
        let is_row = is_listed
            && !role::is_field(step.role)
            && step.gesture != Some(Gesture::Opens)
            && page.peers(record.start).len() > 1
            && record.len() > page.subtree(node).len();
        let unexplained = || {
            let (_, text) = texts.iter().find(|(_, text)| text.contains(char::is_alphanumeric)).filter(|_| is_row)?;
            let source = self.by_rank(Some((index, look_alikes.len())));
            Some(Named { name: "item".to_owned(), argument: Argument { seen: text::shorten(text, 200), source } })
        };
        found.row = explained.or_else(unexplained);
        let is_filled = |&other: &usize| other == node || !page.nodes[other].value.is_empty();
        let is_the_empty_one =
            role::is_field(step.role) && page.nodes[node].value.is_empty() && look_alikes.iter().all(is_filled);
        found.position =
            (look_alikes.len() > 1 && !(is_the_empty_one && found.row.is_none())).then_some((index, look_alikes.len()));
    }
}
