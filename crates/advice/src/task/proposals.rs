//! The calls that a task in unknown words may mean, nearest first. None of them is made without a yes.

use std::ops::Range;
use std::sync::Arc;

use trodden_page::text::{Template, cosine};

use super::tokens::{self, Shape, Token};
use super::value_search::{Sentence, Values};
use super::{CheckedCall, Index, Plan, Tool};
use crate::lexicon::wording::without_courtesies;
use crate::lexicon::{asks_to_see, concept, concepts, is_question, lexicon};

const MAX_PROPOSALS: usize = 3;
/// A longer task is no wording of a few calls.
const MAX_TOKENS: usize = 120;
/// How many tools are compared with a task, how many of them by meaning with each part, and at how many places it is cut.
const NEAR_TOOLS: usize = 24;
const EMBEDDED_TOOLS: usize = 6;
const MAX_CUTS: usize = 4;
const TEXTS_A_TOOL: usize = 3;

/// What counts for a call, beside the cosine of its words.
mod weight {
    /// The share of the tool's concepts that the task has.
    pub const WORDS: f32 = 0.35;
    pub const VALUES: f32 = 0.08;
    /// Each quotation, option or address that no parameter takes.
    pub const LEFT_OVER: f32 = -0.4;
    /// A question for a tool that writes, or the other way round.
    pub const OTHER_KIND: f32 = -0.3;
    pub const SECOND_CALL: f32 = -0.1;
    /// What a cosine is taken to be without a model, and the score below which nothing is proposed.
    pub const USUAL_COSINE: f32 = 0.4;
    pub const ENOUGH: f32 = -0.1;
}

/// The readings of a task, before vectors are known.
pub struct Guesses {
    /// What the task says if its synonyms and its order of words mean what they seem to.
    planned: Option<Vec<CheckedCall>>,
    tools: Vec<Tool>,
    readings: Vec<Reading>,
    /// The places at which the task may be cut, each as the end of one part and the start of the next.
    cuts: Vec<Range<usize>>,
    length: usize,
    texts: Vec<String>,
}

/// A part of the task as a call of one tool.
struct Reading {
    part: Range<usize>,
    tool: usize,
    values: Vec<Option<String>>,
    score: f32,
    /// Its own text, then those of its tool.
    texts: Vec<usize>,
}

impl Guesses {
    pub fn new(index: &Arc<Index>, task: &str) -> Self {
        let planned = Plan::of(std::slice::from_ref(index), task).ok().and_then(|plan| plan.calls());
        let task = without_courtesies(task);
        let tokens = tokens::of_task(task);
        let takes_back = |token: &Token| {
            token.shape != Shape::Quoted && lexicon().negations.has(&task[token.range.clone()].to_lowercase())
        };
        let is_readable = !tokens.is_empty() && tokens.len() <= MAX_TOKENS && !tokens.first().is_some_and(takes_back);
        let tools = if is_readable { index.near_tools(task, NEAR_TOOLS) } else { Vec::new() };
        let mut guesses = Self {
            planned,
            tools,
            readings: Vec::new(),
            cuts: cuts(task, &tokens),
            length: tokens.len(),
            texts: Vec::new(),
        };
        let parts: Vec<Range<usize>> =
            guesses.cuts.iter().flat_map(|cut| [0..cut.start, cut.end..tokens.len()]).collect();
        for part in std::iter::once(0..tokens.len()).chain(parts) {
            let sentence = Sentence::new(task, &tokens[part.clone()]);
            let mut readings: Vec<(Reading, String)> =
                (0..guesses.tools.len()).filter_map(|tool| guesses.read(index, &sentence, &part, tool)).collect();
            readings.sort_by(|left, right| right.0.score.total_cmp(&left.0.score));
            for (mut reading, text) in readings.into_iter().take(EMBEDDED_TOOLS) {
                let texts = [vec![text], texts_of(&guesses.tools[reading.tool])].concat();
                reading.texts = texts.into_iter().map(|text| guesses.place_of(text)).collect();
                guesses.readings.push(reading);
            }
        }
        guesses
    }

    fn place_of(&mut self, text: String) -> usize {
        self.texts.iter().position(|known| *known == text).unwrap_or_else(|| {
            self.texts.push(text);
            self.texts.len() - 1
        })
    }

    /// The reading, and the part's text without its values.
    fn read(&self, index: &Index, sentence: &Sentence, part: &Range<usize>, tool: usize) -> Option<(Reading, String)> {
        let (own, tokens) = (&self.tools[tool], sentence.tokens);
        let Values { spans, score } = sentence.values(own, part.start > 0)?;
        let bytes = |span: &Range<usize>| {
            let quote = |token: &Token| token.shape == Shape::Quoted;
            let (first, last) = (&tokens[span.start], &tokens[span.end - 1]);
            let start =
                if quote(first) { sentence.task.floor_char_boundary(first.range.start - 1) } else { first.range.start };
            start..if quote(last) { sentence.task.ceil_char_boundary(last.range.end + 1) } else { last.range.end }
        };
        let whole = bytes(&(0..tokens.len()));
        let holes = spans.iter().enumerate().filter_map(|(at, span)| Some((bytes(span.as_ref()?), at)));
        let holes = holes.map(|(range, at)| (range.start - whole.start..range.end - whole.start, at)).collect();
        let template = Template::cut(&sentence.task[whole.clone()], holes);
        let (wording, text) = (template.wording(), template.render(|at| stand_in(own, at)));
        let is_value = |token: &Token| {
            let is_option = || {
                self.tools
                    .iter()
                    .flat_map(|tool| &tool.parameters)
                    .any(|parameter| parameter.option_for(&sentence.task[token.range.clone()]).is_some())
            };
            matches!(token.shape, Shape::Quoted | Shape::Date)
                || sentence.task[token.range.clone()].contains('@')
                || token.is_telling() && is_option()
        };
        let taught: Vec<Vec<u64>> = texts_of(own).iter().map(|text| concepts(text)).collect();
        let is_left_over = |&at: &usize| {
            spans.iter().flatten().all(|span| !span.contains(&at))
                && is_value(&tokens[at])
                && !taught.iter().any(|own| own.contains(&tokens[at].concept))
        };
        let given = concepts(&wording);
        if self.asks_for_other_deed(own, &wording) {
            return None;
        }
        let words = own
            .ways
            .iter()
            .map(|way| index.coverage(&concepts(&way.found.phrasing().template.wording()), &given))
            .fold(0.0, f32::max);
        let asks = is_question(&sentence.task[whole.clone()])
            || asks_to_see(&wording)
            || trodden_page::text::words(&wording).iter().take(3).any(|word| lexicon().question_words.has(word));
        let score = weight::WORDS * words
            + weight::VALUES * score.min(1.0)
            + weight::LEFT_OVER * (0..tokens.len()).filter(is_left_over).count() as f32
            + if asks == own.writes() { weight::OTHER_KIND } else { 0.0 };
        let values = spans.iter().map(|span| Some(sentence.text(span.as_ref()?).to_owned())).collect();
        Some((Reading { part: part.clone(), tool, values, score, texts: Vec::new() }, text))
    }

    /// A tool that deletes, sends or pays doesn't fit a task that has no such word, and begins with another tool's verb.
    fn asks_for_other_deed(&self, tool: &Tool, wording: &str) -> bool {
        let verb = |text: &str| concepts(text).first().copied();
        let is_grave = |tool: &Tool| lexicon().grave_deeds.is_in(&tool.phrasing().template.wording());
        let mut others =
            self.tools.iter().filter(|other| !is_grave(other)).map(|other| verb(&other.phrasing().template.wording()));
        let is_known = verb(wording) == Some(concept("create")) || others.any(|other| other == verb(wording));
        is_grave(tool) && is_known && !lexicon().grave_deeds.is_in(wording)
    }

    /// The texts to embed.
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    /// Each proposal as its calls. `vectors` are of length 1, one for each of [`Guesses::texts`], or none.
    pub fn proposals(&self, vectors: &[impl AsRef<[f32]>]) -> Vec<Vec<CheckedCall>> {
        let cosine = |left: usize, right: usize| cosine(vectors[left].as_ref(), vectors[right].as_ref());
        let score = |reading: &Reading| {
            let meaning =
                || reading.texts[1..].iter().map(|&other| cosine(reading.texts[0], other)).fold(0.0, f32::max);
            reading.score + if vectors.len() == self.texts.len() { meaning() } else { weight::USUAL_COSINE }
        };
        let of_part = |part: Range<usize>| self.readings.iter().filter(move |reading| reading.part == part);
        let mut ranked: Vec<(f32, Vec<&Reading>)> =
            of_part(0..self.length).map(|reading| (score(reading), vec![reading])).collect();
        for cut in &self.cuts {
            for first in of_part(0..cut.start) {
                let second = of_part(cut.end..self.length)
                    .filter(|second| second.tool != first.tool || second.values.iter().all(Option::is_some));
                ranked.extend(
                    second.map(|second| {
                        (score(first).midpoint(score(second)) + weight::SECOND_CALL, vec![first, second])
                    }),
                );
            }
        }
        ranked.sort_by(|left, right| right.0.total_cmp(&left.0));
        let mut proposals: Vec<Vec<CheckedCall>> = self.planned.iter().cloned().collect();
        for calls in ranked
            .iter()
            .filter(|(score, _)| *score >= weight::ENOUGH)
            .filter_map(|(_, readings)| self.calls_of(readings))
        {
            let is_same = |known: &Vec<CheckedCall>| {
                known.iter().map(CheckedCall::plain).eq(calls.iter().map(CheckedCall::plain))
            };
            if proposals.len() < MAX_PROPOSALS && !proposals.iter().any(is_same) {
                proposals.push(calls);
            }
        }
        proposals
    }

    /// A later call that names no record is about the one before it.
    fn calls_of(&self, readings: &[&Reading]) -> Option<Vec<CheckedCall>> {
        let mut calls: Vec<CheckedCall> = Vec::new();
        for Reading { tool, values, .. } in readings {
            let (tool, mut record) = (
                &self.tools[*tool],
                calls.last().and_then(|last| super::reference::record_of(&last.along(&last.tool.ways[0]))),
            );
            let argument = |(parameter, value): (&super::Parameter, &Option<String>)| {
                Some((
                    parameter.name.current.clone(),
                    value.clone().or_else(|| record.take_if(|_| parameter.names_record))?.into(),
                ))
            };
            calls.push(tool.check(&tool.parameters.iter().zip(values).filter_map(argument).collect(), false).ok()?);
        }
        Some(calls)
    }
}

impl Index {
    /// The ready tools, or those of them whose words a task has most of.
    pub fn near_tools(self: &Arc<Self>, task: &str, count: usize) -> Vec<Tool> {
        let (mut tools, given) = (self.tools(), concepts(task));
        tools.retain(Tool::is_ready);
        if tools.len() > count {
            let nearness = |tool: &Tool| {
                self.coverage(&concepts(&format!("{} {}", tool.name(), texts_of(tool).join(" "))), &given)
            };
            tools.sort_by_cached_key(|tool| std::cmp::Reverse((1000.0 * nearness(tool)) as u32));
            tools.truncate(count);
        }
        tools
    }
}

/// What stands for a value in a text that is embedded, since values would outweigh what a short task asks for.
fn stand_in(tool: &Tool, parameter: usize) -> String {
    match &tool.parameters[parameter] {
        own if own.names_record => "X".to_owned(),
        _ => "Y".to_owned(),
    }
}

/// A tool's different phrasings without their values, and its name with the labels of its fields.
fn texts_of(tool: &Tool) -> Vec<String> {
    let mut texts: Vec<String> = Vec::new();
    for way in &tool.ways {
        let text = way
            .found
            .phrasing()
            .template
            .render(|slot| way.parameters[slot].map(|at| stand_in(tool, at)).unwrap_or_default())
            .replace('"', "");
        texts.extend((texts.len() < TEXTS_A_TOOL && !texts.contains(&text)).then_some(text));
    }
    let labels = tool.parameters.iter().enumerate().map(|(at, own)| {
        if own.names_record { stand_in(tool, at) } else { format!("{} {}", own.name.current, stand_in(tool, at)) }
    });
    texts.push([tool.name().to_owned()].into_iter().chain(labels).collect::<Vec<_>>().join(" ").replace('_', " "));
    texts
}

/// The runs of joining words, marks and line breaks that have telling words on both sides.
fn cuts(task: &str, tokens: &[Token]) -> Vec<Range<usize>> {
    let joins = |at: usize| {
        let word = task[tokens[at].range.clone()].to_lowercase();
        tokens[at].shape != Shape::Quoted
            && (lexicon().conjunctions.has(&word) || [",", ";", "."].contains(&word.as_str()))
    };
    let breaks = |at: usize| task[tokens[at - 1].range.end..tokens[at].range.start].contains('\n');
    let is_number = |at: usize| {
        tokens[at].shape == Shape::Number && at + 1 < tokens.len() && tokens[at + 1].shape == Shape::Punctuation
    };
    let starts = (1..tokens.len()).filter(|&at| (joins(at) || breaks(at)) && !joins(at - 1));
    let cut =
        |start: usize| start..(start..tokens.len()).find(|&at| !joins(at) && !is_number(at)).unwrap_or(tokens.len());
    let tells = |part: &[Token]| part.iter().any(|token| token.is_telling() && token.shape != Shape::Number);
    starts.map(cut).filter(|cut| tells(&tokens[..cut.start]) && tells(&tokens[cut.end..])).take(MAX_CUTS).collect()
}
