//! Finds a tool's values in a task of any wording, by their types and by the words around them. It only proposes.

use std::ops::Range;

use trodden_page::text::{quoted_values, same_text, words};

use super::bind::value_text;
use super::grammar::{preposition_before, taught_preposition};
use super::tokens::{self, Shape, Token};
use super::tool::Way;
use super::{Kind, Parameter, Tool};
use crate::lexicon::{Meanings, concept, concepts, lexicon};

const MAX_VALUE_TOKENS: usize = 16;
/// How many stretches are kept for each parameter, and how many ways of sharing out the task.
const CANDIDATES: usize = 8;
const BEAM: usize = 24;

/// What counts for a stretch as a parameter's value, and against it.
mod weight {
    /// It is quoted, or is a valid option, date, number or address.
    pub const MARKED: f32 = 3.0;
    pub const SEEN_BEFORE: f32 = 1.0;
    pub const LABEL_BEFORE: f32 = 1.5;
    pub const LABEL_AFTER: f32 = 0.7;
    pub const PREPOSITION: f32 = 0.5;
    pub const UNTAUGHT_ORIGIN: f32 = -1.5;
    /// It ends as a sentence does, and so did the examples; or neither did.
    pub const SENTENCE: f32 = 0.5;
    pub const IN_ORDER: f32 = 0.2;
    /// For a stretch with no marks: each word that nothing else explains, each of the tool's own, and each clean end.
    pub const STRANGE_WORD: f32 = 0.25;
    pub const OWN_WORD: f32 = -0.3;
    pub const EDGE: f32 = 0.4;
    pub const CAPITAL: f32 = 0.6;
    pub const MAY_BE_VERB: f32 = -1.2;
    pub const LENGTH: f32 = -0.3;
    /// It has the examples' shape, such as two names with capitals.
    pub const SHAPE: f32 = 1.2;
    /// It is quoted and no example was, or the other way round in a task that does use quotes.
    pub const OTHER_MARKING: f32 = -1.2;
    /// Each colon, date or label inside it.
    pub const BORDER: f32 = -0.8;
}

/// A part of a task, prepared for the search.
pub struct Sentence<'a> {
    pub task: &'a str,
    pub tokens: &'a [Token],
    /// Each token in lower case; nothing for a quotation.
    words: Vec<Option<String>>,
}

/// The tokens that each parameter took, and how well they fit in all.
#[derive(Clone, Default)]
pub struct Values {
    pub spans: Vec<Option<Range<usize>>>,
    pub score: f32,
}

/// What a tool's runs say of one parameter's surroundings.
struct Cues {
    labels: Vec<u64>,
    prepositions: Vec<String>,
    examples: Vec<Vec<Token>>,
    was_quoted: bool,
}

impl Cues {
    fn of(tool: &Tool, at: usize) -> Self {
        let parameter = &tool.parameters[at];
        let (mut labels, mut prepositions) =
            (concepts(&format!("{} {}", parameter.name.current, parameter.label)), Vec::new());
        for (phrasing, slot) in tool.ways.iter().filter_map(|way| Some((way.found.phrasing(), way.slot_of(at)?))) {
            let own = tokens::of_phrasing(phrasing);
            let before = own
                .iter()
                .take_while(|token| token.shape != Shape::Slot(slot))
                .filter(|token| token.shape != Shape::Punctuation)
                .last();
            labels.extend(before.filter(|token| token.is_telling()).map(|token| token.concept));
            prepositions.extend(taught_preposition(phrasing, slot));
        }
        if labels.iter().any(|&label| lexicon().name_nouns.means(label)) {
            labels.extend(lexicon().naming_cues.values().flat_map(|cues| cues.iter().map(concept)));
        }
        let is_quoted = |way: &Way| {
            way.slot_of(at).is_some_and(|slot| {
                let phrasing = way.found.phrasing();
                quoted_values(&phrasing.task()).contains(&phrasing.slots[slot].value.as_str())
            })
        };
        Self {
            was_quoted: tool.ways.iter().any(is_quoted),
            labels,
            prepositions,
            examples: parameter.examples.iter().map(|own| tokens::of_task(&format!(" {own}"))).collect(),
        }
    }
}

impl<'a> Sentence<'a> {
    pub fn new(task: &'a str, tokens: &'a [Token]) -> Self {
        let word = |token: &Token| (token.shape != Shape::Quoted).then(|| task[token.range.clone()].to_lowercase());
        Self { task, tokens, words: tokens.iter().map(word).collect() }
    }

    pub fn text(&self, span: &Range<usize>) -> &'a str {
        value_text(self.task, &self.tokens[span.clone()])
    }

    /// The best values for a tool. With `has_record`, the name of its record may be left out.
    pub fn values(&self, tool: &Tool, has_record: bool) -> Option<Values> {
        let cues: Vec<Cues> = (0..tool.parameters.len()).map(|at| Cues::of(tool, at)).collect();
        let own: Vec<u64> = tool
            .ways
            .iter()
            .flat_map(|way| concepts(&way.found.phrasing().template.wording()))
            .chain(cues.iter().flat_map(|cues| cues.labels.clone()))
            .collect();
        let labels: Vec<u64> = cues.iter().flat_map(|cues| cues.labels.clone()).collect();
        let mut beam = vec![Values::default()];
        for (at, parameter) in tool.parameters.iter().enumerate() {
            let spans = (0..self.tokens.len()).flat_map(|start| {
                (start + 1..=self.tokens.len().min(start + MAX_VALUE_TOKENS)).map(move |end| start..end)
            });
            let score = |span: &Range<usize>| {
                Some(
                    self.look(parameter, &cues[at], (&own, &labels), span)?
                        + self.surroundings(parameter, &cues, at, span),
                )
            };
            let mut candidates: Vec<(f32, Range<usize>)> =
                spans.filter_map(|span| Some((score(&span)?, span))).collect();
            candidates.sort_by(|left, right| right.0.total_cmp(&left.0));
            candidates.truncate(CANDIDATES * tool.parameters.len());
            let absence = if !parameter.is_required {
                Some(weight::MARKED / 2.0)
            } else {
                (has_record && parameter.names_record).then_some(weight::MARKED)
            };
            let mut next = Vec::new();
            for Values { spans, score } in &beam {
                let with = |span: Option<Range<usize>>, gain: f32| Values {
                    spans: [spans.as_slice(), &[span]].concat(),
                    score: score + gain,
                };
                let free = candidates.iter().filter(|(_, span)| {
                    spans.iter().flatten().all(|taken| taken.end <= span.start || span.end <= taken.start)
                });
                let order = |span: &Range<usize>| {
                    weight::IN_ORDER * f32::from(u8::from(spans.iter().flatten().all(|taken| taken.end <= span.start)))
                };
                next.extend(
                    free.map(|(gain, span)| with(Some(span.clone()), gain + order(span)))
                        .chain(absence.map(|gain| with(None, gain))),
                );
            }
            next.sort_by(|left, right| right.score.total_cmp(&left.score));
            next.truncate(BEAM);
            beam = next;
        }
        let mut best = beam.into_iter().next()?;
        best.score -= weight::MARKED * tool.parameters.len() as f32;
        Some(best)
    }

    /// How much a stretch looks like a parameter's value; nothing if it can't be one. `own` are the tool's concepts, and
    /// `labels` those that stand before its values.
    fn look(
        &self,
        parameter: &Parameter,
        cues: &Cues,
        (own, labels): (&[u64], &[u64]),
        span: &Range<usize>,
    ) -> Option<f32> {
        let (value, text) = (&self.tokens[span.clone()], self.text(span));
        let (first, last) = (&value[0], &value[value.len() - 1]);
        let is_quoted = value.len() == 1 && first.shape == Shape::Quoted;
        let has_quote = value.iter().any(|token| token.shape == Shape::Quoted);
        let ends_sentence = last.shape == Shape::Filler && span.end == self.tokens.len() && !parameter.names_record;
        if !first.is_telling() || !last.is_telling() && !ends_sentence || has_quote && !is_quoted && !parameter.is_list
        {
            return None;
        }
        let seen = weight::SEEN_BEFORE * f32::from(u8::from(parameter.examples.iter().any(|own| same_text(own, text))));
        let has_shape = |shape: Shape| {
            cues.examples.iter().all(|example| matches!(example.as_slice(), [only] if only.shape == shape))
        };
        let is_address = |text: &str| text.contains('@') && !text.contains(' ');
        if parameter.kind != Kind::Text && parameter.kind != Kind::File {
            let is_whole = parameter.option_for(text).is_none_or(|option| same_text(option, text));
            return parameter
                .check(&text.into(), false)
                .ok()
                .map(|_| weight::MARKED - if is_whole { 0.0 } else { weight::EDGE });
        } else if parameter.examples.iter().all(|example| is_address(example)) {
            return is_address(text).then_some(weight::MARKED);
        } else if let Some(shape) =
            [Shape::Number, Shape::Date].into_iter().find(|&shape| has_shape(shape) && !parameter.names_record)
        {
            return (value.len() == 1 && (first.shape == shape || is_quoted && text.contains(char::is_numeric)))
                .then_some(weight::MARKED);
        }
        let is_sentence = |text: &str| text.ends_with(['.', '!', '?']);
        let sentences = parameter.examples.iter().filter(|example| is_sentence(example)).count();
        let length = cues
            .examples
            .iter()
            .map(|example| (words(text).len().max(1) as f32 / example.len().max(1) as f32).ln().abs())
            .fold(f32::MAX, f32::min);
        let has_quotes = self.tokens.iter().any(|token| token.shape == Shape::Quoted);
        let seen = seen + if has_quotes && has_quote != cues.was_quoted { weight::OTHER_MARKING } else { 0.0 };
        if has_quote {
            let agrees = is_sentence(text) == (sentences > 0);
            return Some(
                weight::MARKED
                    + seen
                    + weight::LENGTH * length
                    + if agrees { weight::SENTENCE } else { -weight::SENTENCE },
            );
        }
        let is_number = parameter.names_record && self.task[..first.range.start].ends_with('#')
            || has_shape(Shape::Code) && first.shape == Shape::Code;
        if value.len() == 1 && is_number {
            return Some(weight::MARKED);
        }
        let is_capital = |token: &Token| self.task[token.range.clone()].starts_with(char::is_uppercase);
        let is_alike = |example: &Vec<Token>| {
            example.len() == value.len()
                && example.iter().zip(value).all(|(ours, theirs)| {
                    (ours.shape == Shape::Capitalised) == is_capital(theirs) && theirs.is_telling()
                })
        };
        let shape = if !cues.was_quoted && cues.examples.iter().any(is_alike) {
            weight::SHAPE * value.len() as f32
        } else {
            0.0
        };
        let is_border = |token: &&Token| {
            token.shape == Shape::Date || self.task[token.range.clone()] == *":" || labels.contains(&token.concept)
        };
        let borders = weight::BORDER * value.iter().filter(is_border).count() as f32;
        let reach = if span.end == self.tokens.len() { weight::STRANGE_WORD } else { 0.0 };
        Some(
            self.unmarked(own, span, cues.was_quoted && !parameter.names_record || parameter.is_list)?
                + seen
                + shape
                + borders
                + reach
                + weight::LENGTH * length,
        )
    }

    /// The same for plain words, which only their neighbours set off.
    fn unmarked(&self, own: &[u64], span: &Range<usize>, may_have_marks: bool) -> Option<f32> {
        let (lexicon, value) = (lexicon(), &self.tokens[span.clone()]);
        let is_break =
            |at: usize| at > 0 && self.task[self.tokens[at - 1].range.end..self.tokens[at].range.start].contains('\n');
        let is_mark = |token: &Token| {
            token.shape == Shape::Punctuation && !may_have_marks
                || token.shape == Shape::Code && self.task[token.range.clone()].contains('@')
        };
        if value.iter().any(is_mark) || (span.start + 1..span.end).any(is_break) {
            return None;
        }
        let is_own = |at: usize| {
            own.contains(&self.tokens[at].concept)
                || self.words[at]
                    .as_ref()
                    .is_some_and(|word| lexicon.light_words.has(word) || lexicon.question_words.has(word))
        };
        let is_strange = |at: usize| self.tokens[at].is_telling() && !is_own(at);
        let opens = |at: usize| {
            self.tokens[..at]
                .iter()
                .rev()
                .take_while(|token| token.shape != Shape::Punctuation || self.task[token.range.clone()] == *":")
                .all(|token| !token.is_telling())
        };
        let has_verb =
            (0..self.tokens.len()).any(|at| !span.contains(&at) && own.first() == Some(&self.tokens[at].concept));
        let is_capital = |at: usize| self.task[self.tokens[at].range.clone()].starts_with(char::is_uppercase);
        let begins = span.start == 0
            || is_break(span.start)
            || !is_strange(span.start - 1)
            || opens(span.start - 1)
            || is_capital(span.start) && !is_capital(span.start - 1);
        let ends = span.end == self.tokens.len() || is_break(span.end) || !is_strange(span.end);
        let count = |test: &dyn Fn(usize) -> bool| span.clone().filter(|&at| test(at)).count() as f32;
        let signs = [
            (count(&is_strange).min(5.0), weight::STRANGE_WORD),
            (
                count(&|at| {
                    is_own(at)
                        || at > span.start && at < span.end - 1 && is_capital(at + 1) && !self.tokens[at].is_telling()
                }),
                weight::OWN_WORD,
            ),
            (f32::from(u8::from(begins) + u8::from(ends)), weight::EDGE),
            (f32::from(u8::from(value[0].shape == Shape::Capitalised)), weight::CAPITAL),
            (f32::from(u8::from(opens(span.start) && !is_break(span.start) && !has_verb)), weight::MAY_BE_VERB),
        ];
        (count(&is_strange) > 0.0).then(|| signs.iter().map(|(amount, weight)| amount * weight).sum())
    }

    /// How much the words beside a stretch say that it is for this parameter and for no other.
    fn surroundings(&self, parameter: &Parameter, cues: &[Cues], at: usize, span: &Range<usize>) -> f32 {
        let is_stop = |token: &&Token| {
            token.shape != Shape::Quoted
                && !(token.shape == Shape::Punctuation && self.task[token.range.clone()] != *":")
        };
        let near = self.tokens[..span.start].iter().rev().take(2).take_while(is_stop);
        let before = near
            .take_while(|token| token.shape != Shape::Filler || !parameter.names_record)
            .find(|token| token.is_telling());
        let after = self
            .tokens
            .get(span.end)
            .filter(|token| token.is_telling() && self.tokens[span.start].shape != Shape::Quoted);
        let label = |token: Option<&Token>| match token.map(|token| {
            (cues[at].labels.contains(&token.concept), cues.iter().any(|other| other.labels.contains(&token.concept)))
        }) {
            Some((true, _)) => 1.0,
            Some((false, true)) => -0.5,
            _ => 0.0,
        };
        let preposition = match preposition_before(&self.words, span.start) {
            Some(given) if cues[at].prepositions.iter().any(|own| own == given) => weight::PREPOSITION,
            Some(given) if lexicon().directions.position(given) == Some(0) && !parameter.names_record => {
                weight::UNTAUGHT_ORIGIN
            }
            Some(_) if parameter.names_record && !cues[at].prepositions.is_empty() => weight::PREPOSITION / 2.0,
            _ => 0.0,
        };
        weight::LABEL_BEFORE * label(before) + weight::LABEL_AFTER * label(after).max(0.0) + preposition
    }
}
