//! Finds the stretches of a task that reappear in what a run typed, chose, clicked or visited.

use std::ops::Range;

use trodden_page::redact::placeholder_name;
use trodden_page::run::{Action, ToolCall};
use trodden_page::text::{self, Template, bare_name, find_whole, name_key, plain, same_text, words};
use trodden_page::{Snapshot, address, role};

use super::Observed;
use super::addresses::{is_value_of_its_link, is_value_of_next_address};
use super::naming::{LONG_NAME, field_name, is_record, slot_name};
use super::slot_names::{begins_entry, name_after_fields, name_after_widget};
use crate::lexicon::form::{Form, date_ranges, is_same_figure};
use crate::lexicon::wording::{Shared, Task};
use crate::lexicon::{is_stop_word, is_vague, lexicon, names_a_write};
use crate::memory::{Argument, Gesture, Mention, Reading, Source, TaskSlot, place};

/// The context of a mention in the entry that a list was given.
const ENTRY: &str = "entry";
/// A task with more values than this is a data sheet; the rest are left unexplained.
const MAX_SLOTS: usize = 64;

/// An argument, with what to call its slot.
#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    pub argument: Argument,
}

/// What varies in one step: stretches of its target's name and of its value, and its row.
#[derive(Clone, Debug, Default)]
pub struct StepSlots {
    pub name: Option<(Range<usize>, Named)>,
    pub row: Option<Named>,
    pub row_detail: Option<Named>,
    /// Whether its target is a link by its record's number, which the task doesn't give.
    pub is_numbered: bool,
    /// For a drag, what varies in the name of the element that it ends on.
    pub onto: Option<Named>,
    pub values: Vec<(Range<usize>, Named)>,
    /// The target's place among its look-alikes, where no row explains it.
    pub position: Option<(usize, usize)>,
}

pub struct Found {
    pub template: Template,
    pub slots: Vec<TaskSlot>,
    pub steps: Vec<StepSlots>,
    pub mentions: Vec<Mention>,
}

pub(super) struct Finder<'a> {
    pub task: Task<'a>,
    pub known_slots: &'a [String],
    pub spans: Vec<Range<usize>>,
    slots: Vec<TaskSlot>,
    mentions: Vec<Mention>,
    is_closed: bool,
    /// Whether the run has declared its slots, so that there are no others.
    is_declared: bool,
}

/// The steps after the last stage were dropped in cleaning. They may use slots but make none. `answered` is the
/// last page with the answer that was read there.
pub fn find(
    task: &str,
    steps: &[Observed],
    stages: &[Range<usize>],
    known_slots: &[String],
    declared: Option<&ToolCall>,
    answered: Option<(&Snapshot, &str)>,
) -> Found {
    let mut finder = Finder {
        task: Task::new(task),
        known_slots,
        spans: Vec::new(),
        slots: Vec::new(),
        mentions: Vec::new(),
        is_closed: false,
        is_declared: false,
    };
    declared.into_iter().for_each(|call| finder.declare(call));
    let declared_slots = declared.map(|_| finder.slots.clone());
    // What was typed exactly is the surest sign of a slot, so it claims its words first.
    let kept = stages.last().map_or(0, |stage| stage.end);
    let mut exact: Vec<Option<Source>> = (0..kept)
        .map(|at| if begins_entry(task, &steps[at..]) { None } else { finder.exact_value(&steps[at]) })
        .collect();
    let is_label = |span: &Range<usize>| {
        let mut edits = steps.iter().filter(|step| step.action().edits());
        edits.any(|step| step.node.is_some_and(|field| step.before.is_label_of(field, &task[span.clone()])))
    };
    for span in finder.task.quotes.clone().into_iter().filter(|span| !is_label(span)).chain(date_ranges(task)) {
        finder.slot(span, None);
    }
    let mut found = vec![StepSlots::default(); steps.len()];
    for (index, step) in steps.iter().enumerate() {
        finder.is_closed = index >= kept;
        let exact = exact.get_mut(index).map_or_else(|| finder.exact_value(step), Option::take);
        let context =
            format!("{} {}", step.role, index.checked_sub(1).map(|before| steps[before].role).unwrap_or_default());
        if begins_entry(task, &steps[index..]) {
            // Its value is the entry's, which the next step finds.
        } else if step.action().enters_value() || matches!(step.action(), Action::Other(_)) && step.value.is_some() {
            let source =
                exact.or_else(|| finder.partial_value(step)).or_else(|| finder.read_value(step, steps, stages));
            let source = source.unwrap_or_default();
            let name = match &source {
                Source::Secret(name) => name.clone(),
                _ => field_name(step)
                    .or_else(|| finder.name_of(&source))
                    .unwrap_or_else(|| if *step.action() == Action::Select { "option" } else { "text" }.to_owned()),
            };
            found[index].values.push((
                0..step.value().len(),
                Named { name, argument: Argument { seen: step.value().to_owned(), source } },
            ));
        } else if *step.action() == Action::Goto {
            found[index].values = finder.in_address(step.value());
        }
        found[index].onto = finder.in_drop_target(step);
        found[index].name = if step.gesture == Some(Gesture::Opens) && step.shows_value {
            None
        } else {
            finder.in_name(step, &context)
        };
        if found[index].name.is_none() {
            // A row that the task names is found again by that name.
            let previous =
                index.checked_sub(1).filter(|&before| found[before].row.is_none()).map(|before| &steps[before]);
            finder.in_row((step, previous), &context, &mut found[index]);
        }
        finder.in_numbered_row(step, &context, &mut found[index]);
        finder.in_group(step, &context, &mut found[index]);
    }
    finder.is_closed = false;
    answered.into_iter().for_each(|(page, answer)| finder.in_answer_row(page, answer));
    for pick in (1..kept).filter(|&at| steps[at].gesture == Some(Gesture::Picks)) {
        name_after_widget(&steps[..=pick], &mut found[..=pick], &mut finder.slots);
    }
    for stage in stages {
        vary_menus(&steps[stage.clone()], &mut found[stage.clone()]);
    }
    name_after_fields(&found[..kept], &mut finder.slots);
    let template = Template::cut(task, finder.spans.into_iter().zip(0..).collect());
    let mentions = if finder.is_declared { Vec::new() } else { finder.mentions };
    Found { template, slots: declared_slots.unwrap_or(finder.slots), steps: found, mentions }
}

/// The menus on the way to an entry that varies depend on that entry, so they vary too.
fn vary_menus(stage: &[Observed], found: &mut [StepSlots]) {
    let is_entry = |step: &Observed| step.role == "menuitem";
    if stage.last().is_some_and(is_entry) && found.last().is_some_and(|last| last.name.is_some()) {
        for (step, found) in stage.iter().zip(found).filter(|(step, found)| is_entry(step) && found.name.is_none()) {
            let argument = Argument { seen: step.name.clone(), source: Source::Unexplained };
            found.name = Some((0..step.name.len(), Named { name: "menu".to_owned(), argument }));
        }
    }
}

pub(super) fn overlaps(left: &Range<usize>, right: &Range<usize>) -> bool {
    left.start < right.end && right.start < left.end
}

impl Finder<'_> {
    /// Makes a slot of each argument that the task holds, the longest first, and at best where it is quoted.
    fn declare(&mut self, call: &ToolCall) {
        let mut arguments: Vec<(&String, &String)> = call.arguments.iter().collect();
        arguments.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        for (name, value) in arguments {
            let mut spans = find_whole(self.task.text, value);
            spans.retain(|span| !self.spans.iter().any(|known| overlaps(known, span)));
            let span = spans.iter().find(|span| self.task.quotes.contains(span)).or(spans.last());
            span.and_then(|span| self.slot(span.clone(), Some(name.clone())));
        }
        self.is_declared = true;
    }

    /// The slot for a stretch of the task: a new one, or the one that it overlaps.
    pub(super) fn slot(&mut self, span: Range<usize>, name: Option<String>) -> Option<usize> {
        if let Some(known) = self.spans.iter().position(|known| overlaps(known, &span)) {
            // What was typed into a search is named after the record that it found.
            let own = &mut self.slots[known].name;
            name.filter(|_| own == "query" && !self.is_closed).into_iter().for_each(|name| *own = name);
            return Some(known);
        }
        let is_date = date_ranges(self.task.text).any(|date| date == span);
        let name = name
            .or_else(|| self.task.noun_for(&span))
            .unwrap_or_else(|| if is_date { "date" } else { "item" }.to_owned());
        (self.slots.len() < MAX_SLOTS && !self.is_closed && !self.is_declared).then(|| {
            self.slots.push(TaskSlot { name, value: self.task.text[span.clone()].to_owned() });
            self.spans.push(span);
            self.slots.len() - 1
        })
    }

    pub(super) fn name_of(&self, source: &Source) -> Option<String> {
        let Source::Task { template, .. } = source else { return None };
        Some(self.slots[template.slots().next()?].name.clone()).filter(|name| name != "item" && name != "query")
    }

    /// `text` as a template around the slot for what it shares with the task.
    pub(super) fn around(&mut self, text: &str, shared: Shared, name: Option<String>, form: Form) -> Option<Source> {
        let slot = self.slot(shared.in_task.clone(), name)?;
        let is_whole_slot = plain(&self.slots[slot].value) == plain(&self.task.text[shared.in_task]);
        let whole = find_whole(text, &self.slots[slot].value).into_iter().next();
        Some(match is_whole_slot {
            true => {
                Source::Task { template: Template::cut(text, vec![(whole.unwrap_or(shared.in_other), slot)]), form }
            }
            false => Source::Task { template: Template::slot(slot), form: Form::Loose },
        })
    }

    fn exact_value(&mut self, step: &Observed) -> Option<Source> {
        let typed = step.value().trim();
        if let Some(name) = placeholder_name(typed) {
            return Some(Source::Secret(name.to_owned()));
        } else if !step.action().enters_value() {
            return None;
        }
        if let Some(source) = self.added_value(step) {
            return Some(source);
        }
        let label = words(&step.label);
        // Of two places with the same value, the free one after the field's own label is meant.
        let fitness = |span: &Range<usize>| {
            let is_free = !self.spans.iter().any(|known| overlaps(known, span));
            let is_labelled = self
                .task
                .words_before(span)
                .take(2)
                .any(|word| !is_stop_word(word) && label.iter().any(|own| own == word));
            (is_labelled && is_free, self.task.quotes.contains(span), is_free, std::cmp::Reverse(span.start))
        };
        // A short value inside a longer quotation is there by chance.
        let is_chance = |span: &Range<usize>| {
            let inside = |outer: &Range<usize>| outer != span && overlaps(outer, span);
            (*step.action() == Action::Select || step.signs_in) && self.task.quotes.iter().any(inside)
                // A page may ask for a word to be typed, which is the task's verb too.
                || span.start == 0 && !find_whole(&step.label, typed).is_empty()
                || step.signs_in && !self.task.words_before(span).take(2).any(|word| lexicon().user_cues.has(word))
        };
        let written = find_whole(self.task.text, typed)
            .into_iter()
            .filter(|span| self.task.is_whole(span) && !is_chance(span))
            .max_by_key(fitness);
        let masked = || {
            let figures = text::word_ranges(self.task.text).flat_map(|first| {
                text::word_ranges(&self.task.text[first.start..])
                    .take(5)
                    .map(move |last| first.start..first.start + last.end)
            });
            let is_it = |span: &Range<usize>| {
                span.len() > 3 && self.task.is_whole(span) && is_same_figure(&self.task.text[span.clone()], typed)
            };
            figures
                .take_while(|_| typed.len() <= 40 && !typed.contains(char::is_alphabetic))
                .find(is_it)
                .map(|span| (span, Form::AsWritten))
        };
        // Two figures may differ by such a factor by chance, so it takes a model's word that the task's is a value.
        let scaled = || {
            self.known_slots.iter().find_map(|known| {
                let is_typed_itself = |span: &Range<usize>| self.spans.iter().any(|own| overlaps(own, span));
                let span = find_whole(self.task.text, known).into_iter().find(|span| !is_typed_itself(span))?;
                Some((span, Form::of_units(known, typed)?))
            })
        };
        let is_in_date = |span: &Range<usize>| date_ranges(self.task.text).any(|date| overlaps(&date, span));
        let (span, form) = match (Form::find(self.task.text, typed), written) {
            // A figure that the task gives by itself is not a part of its date.
            (Some((_, Form::Date { .. } | Form::UnorderedDate { .. })), Some(span)) if !is_in_date(&span) => {
                (span, Form::AsWritten)
            }
            (Some((span, form @ (Form::Date { .. } | Form::UnorderedDate { .. } | Form::Period { .. }))), _) => {
                (span, form)
            }
            (Some((span, form)), Some(written)) if span != written && span.end == written.end => (span, form),
            (_, Some(span)) if *step.action() == Action::Select => (span, Form::AsWritten),
            (_, Some(span)) => (span.clone(), Form::of_case(&self.task.text[span], typed)),
            (rewritten, None) => rewritten.or_else(masked).or_else(scaled)?,
        };
        let slot = self.slot(
            span.clone(),
            field_name(step).filter(|name| name != "query" || self.task.noun_for(&span).is_none()),
        )?;
        Some(Source::Task {
            template: Template::slot(slot),
            form: if self.spans[slot] == span { form } else { Form::Loose },
        })
    }

    /// A value of the task that was typed after what the field held, and set off from it.
    fn added_value(&mut self, step: &Observed) -> Option<Source> {
        let old = step.before.nodes[step.node?].value.trim();
        let rest =
            step.value().trim().strip_prefix(old).filter(|_| !old.is_empty() && *step.action() == Action::Fill)?;
        let item = rest.trim_start_matches([',', ';', '|', ' ', '\n']);
        let separator = &rest[..rest.len() - item.len()];
        // A space alone sets off the words of a longer name too.
        let is_list =
            !separator.trim_matches(' ').is_empty() && find_whole(self.task.text, step.value().trim()).is_empty();
        let span = find_whole(self.task.text, item).into_iter().find(|span| is_list && self.task.is_whole(span))?;
        let slot = self.slot(span.clone(), field_name(step)).filter(|&slot| self.spans[slot] == span)?;
        Some(Source::Task { template: Template::slot(slot), form: Form::Added { separator: separator.to_owned() } })
    }

    /// A value that holds words of the task among others, such as a full name for a first name.
    fn partial_value(&mut self, step: &Observed) -> Option<Source> {
        let typed = step.value();
        let shared = self.task.shared_with(typed).filter(|_| !step.signs_in)?;
        let (shared_words, typed_words) = (words(&typed[shared.in_other.clone()]).len(), words(typed).len());
        let is_value = self.task.looks_like_value(&shared.in_task);
        let is_known = self.known_slots.iter().any(|known| same_text(known, &self.task.text[shared.in_task.clone()]));
        if shared.in_task.start == 0 && !is_known
            || !(is_known || shared_words * 2 >= typed_words || is_value && typed_words <= shared_words + 6)
        {
            return None;
        }
        let is_inside_slot =
            self.spans.iter().any(|known| overlaps(known, &shared.in_task) && known.len() > 2 * shared.in_task.len());
        if *step.action() == Action::Select {
            let slot = self.slot(shared.in_task, field_name(step)).filter(|_| !is_inside_slot)?;
            return Some(Source::Task { template: Template::slot(slot), form: Form::AsWritten });
        }
        let name = field_name(step).filter(|name| name != "query" || self.task.noun_for(&shared.in_task).is_none());
        self.around(typed, shared, name, Form::AsWritten)
    }

    /// A value that an earlier page showed under a label.
    fn read_value(&self, step: &Observed, steps: &[Observed], stages: &[Range<usize>]) -> Option<Source> {
        const PAGES_BACK: usize = 8;
        if *step.action() != Action::Fill || step.signs_in || step.value().len() < 3 {
            return None;
        }
        let values: Vec<&str> = self.slots.iter().map(|slot| slot.value.as_str()).collect();
        let earlier = stages.iter().enumerate().rev().filter(|(_, stage)| steps[stage.start].index <= step.index);
        earlier.take(PAGES_BACK).find_map(|(call, stage)| {
            let mut readings = Reading::find(steps[stage.start].before, step.value(), &values).into_iter();
            Some(Source::Read {
                call,
                reading: readings.find(|reading| {
                    name_key(&reading.label) != name_key(&step.label)
                        || steps[stage.start].before.url != step.before.url
                })?,
            })
        })
    }

    /// What a name or a row's text shares with the task, if that is a slot. Plain words are noted as a mention.
    pub(super) fn mentioned(&mut self, text: &str, is_choice: bool, context: &str) -> Option<Shared> {
        let quoted = self
            .spans
            .iter()
            .filter(|span| same_text(&self.task.text[(*span).clone()], text))
            .map(|span| Shared { in_task: span.clone(), in_other: 0..text.len() })
            .next();
        // A model may have named a value that is a word of no weight, such as "No".
        let named = || {
            let is_named = self.known_slots.iter().any(|known| same_text(known, text));
            let span = find_whole(self.task.text, text).pop().filter(|_| is_named && is_choice)?;
            Some(Shared { in_task: span, in_other: 0..text.len() })
        };
        let shared = quoted.or_else(|| self.task.shared_with(text)).or_else(named)?;
        let written = &self.task.text[shared.in_task.clone()];
        let (count, is_all) = (words(written).len(), plain(written) == plain(text));
        if let Some(known) = self.spans.iter().find(|known| overlaps(known, &shared.in_task)) {
            // A link "Search" is not the ticket "Search is slow".
            let covers = words(&self.task.text[known.clone()]).len() <= count;
            let is_chance = written.len() <= 2 && !is_all;
            return (covers && !is_chance || count >= 2 && words(text).len() >= LONG_NAME).then_some(shared);
        }
        let is_known = self.known_slots.iter().any(|known| same_text(known, written));
        if is_vague(written) && !(is_known && is_choice) || shared.in_task.start == 0 && !is_known {
            return None;
        }
        let is_telling =
            is_all || is_choice && self.task.looks_like_value(&shared.in_task) || count >= 2 || words(text).len() <= 4;
        let is_slot = is_known
            || (is_all || context == ENTRY && count * 4 >= words(text).len()) && is_choice
            || is_telling && self.task.looks_like_value(&shared.in_task);
        let rest = plain(&format!("{} {}", &text[..shared.in_other.start], &text[shared.in_other.end..]));
        if !self.is_closed {
            self.mentions.push(Mention { text: written.to_owned(), context: format!("{context} {rest}"), is_slot });
        }
        is_slot.then_some(shared)
    }

    fn in_name(&mut self, step: &Observed, context: &str) -> Option<(Range<usize>, Named)> {
        let node = step.node.filter(|_| !role::is_field(step.role) && !step.signs_in)?;
        let name = bare_name(&step.name);
        if let Some((word, number)) = name.split_once(' ')
            && lexicon().page_words.has(&word.to_lowercase())
            && number.parse::<u32>().is_ok()
        {
            let start = step.name.find(number)?;
            let argument = Argument { seen: number.to_owned(), source: Source::Unexplained };
            return Some((start..step.name.len(), Named { name: "number".to_owned(), argument }));
        }
        let verb = name
            .split_once(' ')
            .filter(|(verb, _)| lexicon().row_verbs.has(&verb.to_lowercase()))
            .map_or(0, |(verb, _)| verb.len() + 1);
        let is_in_task = |text: &str| self.spans.iter().any(|span| same_text(&self.task.text[span.clone()], text));
        let (name, verb) = if is_in_task(&step.name) { (step.name.as_str(), 0) } else { (name, verb) };
        let text = &name[verb..];
        let is_choice = step.is_choice()
            || is_value_of_its_link(step, node)
            || is_value_of_next_address(step)
            || step.role == "checkbox"
            || step.role == "radio" && self.known_slots.iter().any(|known| same_text(known, text))
            || step.action == Action::Drag;
        let is_command =
            step.role == "button" && names_a_write(name, false) && verb == 0 || step.role == "columnheader";
        let cell = step.before.ancestors(node).take(3).find(|&outer| role::is_cell(&step.before.nodes[outer].role));
        let opener = step.before.inside(node, &["combobox"]).map(|list| step.before.name(list).into_owned());
        let header = cell
            .and_then(|cell| step.before.header(cell))
            .or(opener)
            .and_then(|header| slot_name(&header))
            .filter(|header| is_choice || !lexicon().plain_columns.has(header));

        let shared = self
            .mentioned(
                text,
                is_choice,
                if step.gesture == Some(Gesture::Picks) && step.is_watched() { ENTRY } else { context },
            )
            .filter(|shared| !is_command || self.task.quotes.contains(&shared.in_task));
        let leads_to = |shared: &Shared| {
            step.after
                .address()
                .segments()
                .last()
                .is_some_and(|last| plain(last) == plain(&self.task.text[shared.in_task.clone()]))
        };
        let is_record = is_record(step, node, text);
        let shared = shared.or_else(|| self.task.shared_with(text).filter(|shared| is_record && leads_to(shared)));
        let source = match shared {
            Some(shared) => {
                let noun = self.task.noun_for(&shared.in_task);
                self.around(text, shared, noun.or(header.clone()), Form::AsWritten)
                    .or(is_record.then_some(Source::Unexplained))?
            }
            None if is_record && step.gesture != Some(Gesture::Picks) => self.by_rank(step.before.record_rank(node)),
            None => return None,
        };
        let subject = || {
            place::subject(&address::pattern(&step.after.url, &[]))
                .and_then(|subject| slot_name(&subject))
                .filter(|_| step.leaves_page() && step.role == "link")
        };
        let slot = header
            .or_else(|| self.name_of(&source))
            .or_else(subject)
            .unwrap_or_else(|| if is_choice { "option" } else { "item" }.to_owned());
        let start = step.name.find(text).unwrap_or(0);
        Some((start..step.name.len(), Named { name: slot, argument: Argument { seen: text.to_owned(), source } }))
    }

    fn in_drop_target(&mut self, step: &Observed) -> Option<Named> {
        let text = step.before.name(step.before.by_reference(step.step.onto.as_deref()?)?).into_owned();
        let shared = self.mentioned(&text, true, "drop")?;
        let source = self.around(&text, shared, Some("target".to_owned()), Form::AsWritten)?;
        Some(Named { name: "target".to_owned(), argument: Argument { seen: text, source } })
    }
}
