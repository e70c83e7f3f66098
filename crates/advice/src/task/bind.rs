//! Gives a phrasing's slots their values from a new task, in whatever order the task has them.

use std::ops::Range;

use trodden_page::text::hash;

use super::tokens::{self, Shape, Token};
use crate::lexicon::{Meanings, concept, concepts, lexicon};
use crate::memory::{AppMemory, Phrasing};

/// The longest value that is not in quotes, in tokens.
const MAX_VALUE_TOKENS: usize = 24;
/// Only this many of a task's tokens are searched for values.
const MAX_TASK_TOKENS: usize = 200;
/// How many stretches are tried for each slot.
const CANDIDATES: usize = 6;
/// A stretch that scores less is no value for the slot.
const ENOUGH: f32 = 1.2;

/// A phrasing, prepared for binding.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub tokens: Vec<Token>,
    /// The same without the nouns that only label a record: "Close {title}" for "Close the ticket {title}".
    terse: Vec<Token>,
    slots: Vec<Example>,
}

/// What a slot's example looked like.
#[derive(Clone, Debug)]
struct Example {
    position: usize,
    tokens: Vec<Token>,
    /// The concept of the slot's name, which a task may use as the value's label.
    label: u64,
    /// The concepts of each option of the list that the slot chooses from.
    options: Vec<Vec<u64>>,
    is_list: bool,
}

/// The tokens of the task that each slot took.
pub type Binding = Vec<Option<Range<usize>>>;

/// How many ways of cutting a task along a phrasing's own words are tried.
const MAX_CUTS: usize = 2_000;

/// A search for the ways of cutting a task along a phrasing's words.
struct Cuts<'a> {
    task: &'a [Token],
    heeds_commas: bool,
    binding: Binding,
    found: Vec<Binding>,
    budget: usize,
}

impl Pattern {
    pub fn new(phrasing: &Phrasing, memory: &AppMemory) -> Self {
        let tokens = tokens::of_phrasing(phrasing);
        let task = phrasing.task();
        let example = |(index, slot): (usize, &crate::memory::TaskSlot)| {
            let is_quoted =
                crate::lexicon::wording::Task::new(&task).quotes.iter().any(|quote| task[quote.clone()] == slot.value);
            let own = if is_quoted {
                vec![Token { range: 0..0, concept: hash(&slot.value.to_lowercase()), shape: Shape::Quoted }]
            } else {
                tokens::of_task(&format!(" {}", slot.value))
            };
            Example {
                position: tokens.iter().position(|token| token.shape == Shape::Slot(index)).unwrap_or(0),
                tokens: own,
                options: memory
                    .uses(phrasing, index)
                    .filter_map(|(_, step, _)| step.target.as_ref())
                    .flat_map(|target| &target.options)
                    .map(|option| concepts(option))
                    .collect(),
                is_list: phrasing.joiner(index).is_some(),
                label: concept(slot.name.rsplit('_').next().unwrap_or_default()),
            }
        };
        let mut terse: Vec<Token> = Vec::new();
        for token in &tokens {
            if let (Shape::Slot(slot), [.., article, _]) = (token.shape, terse.as_slice())
                && lexicon().articles.means(article.concept)
                && memory.uses(phrasing, slot).any(|(.., finds)| finds)
            {
                terse.truncate(terse.len() - 2);
            }
            terse.push(token.clone());
        }
        Self { slots: phrasing.slots.iter().enumerate().map(example).collect(), tokens, terse }
    }

    /// The one way in which the task is this phrasing word for word, if there is one.
    pub fn bind_exactly(&self, task: &[Token]) -> Option<Binding> {
        // Commas tell the parts of an address apart, but a task may also leave them out.
        [true, false].into_iter().find_map(|heeds_commas| {
            let mut search =
                Cuts { task, heeds_commas, binding: vec![None; self.slots.len()], found: Vec::new(), budget: MAX_CUTS };
            self.cut(&self.tokens, 0, &mut search);
            search.found.pop().filter(|_| search.found.is_empty())
        })
    }

    /// The same, for a task that names its record without saying what kind of record it is.
    pub fn bind_tersely(&self, task: &[Token]) -> Option<Binding> {
        let mut search = Cuts {
            task,
            heeds_commas: false,
            binding: vec![None; self.slots.len()],
            found: Vec::new(),
            budget: MAX_CUTS,
        };
        self.cut(&self.terse, task.iter().take_while(|token| token.shape == Shape::Filler).count(), &mut search);
        let is_bare = |span: &Range<usize>| task[span.start].is_telling();
        search.found.pop().filter(|binding| search.found.is_empty() && binding.iter().flatten().all(is_bare))
    }

    fn cut(&self, ours: &[Token], at: usize, search: &mut Cuts) {
        let (task, comma) = (search.task, search.heeds_commas.then(|| hash(",")));
        let is_mark = |token: &Token| token.shape == Shape::Punctuation && Some(token.concept) != comma;
        let ours = &ours[ours.iter().take_while(|token| is_mark(token)).count()..];
        let at = at + task[at..].iter().take_while(|token| is_mark(token)).count();
        match (ours.first(), task.get(at)) {
            _ if search.budget == 0 => {}
            (None, None) => search.found.push(search.binding.clone()),
            (Some(&Token { shape: Shape::Slot(slot), .. }), Some(first)) => {
                let example = &self.slots[slot].tokens;
                let was_quoted = example.first().is_some_and(|token| token.shape == Shape::Quoted);
                for end in (at + 1..=task.len().min(at + MAX_VALUE_TOKENS))
                    .filter(|&end| task[end - 1].shape != Shape::Punctuation)
                {
                    let has_quote = end > at + 1 && task[at..end].iter().any(|token| token.shape == Shape::Quoted);
                    if has_quote
                        && !self.slots[slot].is_list
                        && (was_quoted || !first.is_telling() || first.shape == Shape::Quoted)
                    {
                        break;
                    }
                    search.budget = search.budget.saturating_sub(1);
                    search.binding[slot] = task[at..end].iter().any(Token::is_telling).then_some(at..end);
                    self.cut(&ours[1..], end, search);
                }
            }
            (Some(own), Some(other)) if own.concept == other.concept => self.cut(&ours[1..], at + 1, search),
            _ => {}
        }
    }

    /// Whether a value has the look that its slot demands: one number where the example had one, and so on.
    pub fn fits(&self, slot: usize, value: &[Token]) -> bool {
        match (self.slots[slot].tokens.as_slice(), value) {
            _ if self.slots[slot].is_list => true,
            (_, [only]) if only.shape == Shape::Quoted => true,
            ([example], [only]) if matches!(example.shape, Shape::Number | Shape::Date) => {
                matches!(only.shape, Shape::Number | Shape::Date)
            }
            ([example], _) if matches!(example.shape, Shape::Number | Shape::Date | Shape::Code) => value.len() == 1,
            _ => true,
        }
    }

    /// Whether the task's own words say that this stretch is for this slot.
    pub fn is_cued(&self, slot: usize, task: &[Token], span: &Range<usize>) -> bool {
        let example = &self.slots[slot];
        let before = context(self.tokens[..example.position].iter().rev(), task[..span.start].iter().rev());
        let cue = |tokens: &[Token]| {
            tokens
                .iter()
                .rev()
                .take(2)
                .find(|token| token.is_telling())
                .filter(|token| token.shape == Shape::Word)
                .map(|token| token.concept)
        };
        before >= 0.9
            || cue(&task[..span.start]).is_some_and(|word| cue(&self.tokens[..example.position]) == Some(word))
            || is_labelled(example, task, span)
            || is_option(example, &task[span.clone()])
    }

    /// The values that best fit the words around them and the look of the examples. No two overlap.
    pub fn bind(&self, task: &[Token]) -> Binding {
        let task = &task[..task.len().min(MAX_TASK_TOKENS)];
        let is_wording: Vec<bool> = task.iter().map(|token| token.is_telling() && self.has_word(token)).collect();
        let candidates = self.slots.iter().map(|example| {
            let spans = (0..task.len())
                .flat_map(|start| (start + 1..=task.len().min(start + MAX_VALUE_TOKENS)).map(move |end| start..end));
            let scored = spans.filter_map(|span| Some((self.score(example, task, &is_wording, &span)?, span)));
            let mut scored: Vec<_> = scored.filter(|(score, _)| *score >= ENOUGH).collect();
            scored.sort_by(|left, right| right.0.total_cmp(&left.0));
            scored.truncate(CANDIDATES);
            scored
        });
        // A beam over the slots keeps the best few ways of sharing out the task.
        let mut beam: Vec<(f32, Binding)> = vec![(0.0, Vec::new())];
        for candidates in candidates {
            let mut next = Vec::new();
            for (total, binding) in &beam {
                let is_free = |span: &Range<usize>| {
                    binding.iter().flatten().all(|taken| taken.end <= span.start || span.end <= taken.start)
                };
                let choices = candidates
                    .iter()
                    .filter(|(_, span)| is_free(span))
                    .map(|(score, span)| (*score, Some(span.clone())));
                next.extend(
                    choices
                        .chain([(0.0, None)])
                        .map(|(score, span)| (total + score, [binding.as_slice(), &[span]].concat())),
                );
            }
            next.sort_by(|left, right| right.0.total_cmp(&left.0));
            next.truncate(CANDIDATES * 2);
            beam = next;
        }
        beam.swap_remove(0).1
    }

    pub fn has_word(&self, token: &Token) -> bool {
        token.shape != Shape::Quoted && self.tokens.iter().any(|own| own.concept == token.concept)
    }

    fn score(&self, example: &Example, task: &[Token], is_wording: &[bool], span: &Range<usize>) -> Option<f32> {
        let value = &task[span.clone()];
        let (first, last) = (&value[0], &value[value.len() - 1]);
        if first.shape == Shape::Punctuation || last.shape == Shape::Punctuation || !value.iter().any(Token::is_telling)
        {
            return None;
        }
        let before = context(self.tokens[..example.position].iter().rev(), task[..span.start].iter().rev());
        let after = context(self.tokens[example.position + 1..].iter(), task[span.end..].iter());
        // A value runs up to the phrasing's own words, or to where the task's look changes.
        let is_edge = |neighbour: Option<usize>, own: &Token| {
            neighbour.filter(|&index| index < task.len()).is_none_or(|index| {
                is_wording[index]
                    || !task[index].is_telling()
                    || own.shape == Shape::Quoted
                    || task[index].shape == Shape::Quoted
                    || (task[index].shape == Shape::Word) != (own.shape == Shape::Word) && before + after < 2.0
            })
        };
        let edges =
            f32::from(u8::from(is_edge(span.start.checked_sub(1), first)) + u8::from(is_edge(Some(span.end), last)));
        let count = |tokens: &[Token], shape: Shape| tokens.iter().filter(|token| token.shape == shape).count() as f32;
        let extra = |shape: Shape| (count(value, shape) - count(&example.tokens, shape)).max(0.0);
        let wording = is_wording[span.clone()].iter().filter(|&&is_wording| is_wording).count() as f32;
        let loose_ends = f32::from(u8::from(!first.is_telling()) + u8::from(!last.is_telling()));
        let inner_quotes = if value.len() > 1 { count(value, Shape::Quoted) } else { 0.0 };
        let is_same = value.len() == example.tokens.len()
            && value.iter().zip(&example.tokens).all(|(ours, theirs)| ours.concept == theirs.concept);
        let costs = 0.9 * wording
            + 1.2 * loose_ends
            + 0.25 * extra(Shape::Filler)
            + 0.5 * extra(Shape::Punctuation)
            + 1.0 * inner_quotes
            + 0.04 * value.len().abs_diff(example.tokens.len()) as f32;
        let label = 0.8 * f32::from(u8::from(is_labelled(example, task, span)))
            + 2.0 * f32::from(u8::from(is_option(example, value)));
        Some(
            before
                + after
                + label
                + likeness(&example.tokens, value)
                + 0.7 * (edges - 2.0)
                + f32::from(u8::from(is_same))
                - costs,
        )
    }
}

fn is_labelled(example: &Example, task: &[Token], span: &Range<usize>) -> bool {
    let before = task[..span.start].iter().rev().take(2).find(|token| token.is_telling());
    before
        .into_iter()
        .chain(task.get(span.end).filter(|_| task[span.start].shape != Shape::Quoted))
        .any(|token| token.concept == example.label)
}

fn is_option(example: &Example, value: &[Token]) -> bool {
    example.options.iter().any(|option| option.iter().eq(value.iter().map(|token| &token.concept)))
}

/// How well the words on one side of a value agree with those on that side of its slot, nearest first.
fn context<'a>(ours: impl Iterator<Item = &'a Token>, theirs: impl Iterator<Item = &'a Token>) -> f32 {
    let (mut ours, mut theirs) = (ours.take(5).peekable(), theirs.take(5).peekable());
    let (mut score, mut weight) = (0.0, 1.0);
    loop {
        match (ours.peek(), theirs.peek()) {
            (None, None) => return score + 0.8 * weight,
            (Some(own), Some(other)) if own.concept == other.concept => {
                score += weight * if own.is_telling() { 1.3 } else { 0.9 };
                weight *= 0.45;
                ours.next();
                theirs.next();
            }
            (Some(own), Some(other)) if matches!(own.shape, Shape::Slot(_)) && other.is_telling() => {
                return score + 0.2 * weight;
            }
            (Some(own), _) if !own.is_telling() => {
                weight *= if own.shape == Shape::Punctuation { 0.9 } else { 0.6 };
                ours.next();
            }
            (_, Some(other)) if !other.is_telling() => {
                weight *= if other.shape == Shape::Punctuation { 0.9 } else { 0.6 };
                theirs.next();
            }
            _ => return score,
        }
    }
}

/// How much a value looks like an example.
fn likeness(example: &[Token], value: &[Token]) -> f32 {
    let look = |tokens: &[Token]| match tokens {
        [only] => only.shape,
        _ if tokens.iter().any(|token| token.shape == Shape::Capitalised) => Shape::Capitalised,
        _ => Shape::Word,
    };
    match (look(example), look(value)) {
        (Shape::Word, Shape::Word) => 0.5,
        (Shape::Capitalised, Shape::Capitalised) => 0.9,
        (ours, theirs) if ours == theirs => 1.3,
        (Shape::Number | Shape::Date, Shape::Quoted | Shape::Code | Shape::Number | Shape::Date)
        | (Shape::Code, Shape::Number) => 0.2,
        (Shape::Number | Shape::Date, _) | (_, Shape::Date) => -1.0,
        (_, Shape::Quoted) => 0.7,
        (Shape::Quoted, Shape::Capitalised) => 0.5,
        _ => 0.1,
    }
}

/// The text of the tokens that a slot took. One quotation loses its marks; several keep them.
pub fn value_text<'a>(task: &'a str, tokens: &[Token]) -> &'a str {
    let [first, .., last] = tokens else { return tokens.first().map_or("", |only| &task[only.range.clone()]) };
    let start =
        if first.shape == Shape::Quoted { task.floor_char_boundary(first.range.start - 1) } else { first.range.start };
    let end = if last.shape == Shape::Quoted { task.ceil_char_boundary(last.range.end + 1) } else { last.range.end };
    &task[start..end]
}
