//! A reading of a task in which every word is accounted for. It is carried out if it is word for word, and else proposed.

use std::ops::Range;
use std::sync::Arc;

use trodden_page::text::{list, quote, quoted_values, words};

use super::bind::{Binding, Pattern};
use super::shortlist::nearest;
use super::tokens::{self, Shape, Token};
use super::{Index, Match, Origin, grammar, reference, stand_ins};
use crate::lexicon::wording::without_courtesies;
use crate::lexicon::{Meanings, concept, concepts, is_question, is_record_noun, is_stop_word, lexicon};
use crate::memory::Phrasing;

/// How many phrasings are tried on each stretch of a task, and at how many places a task may be cut.
const TRIED: usize = 12;
const MAX_CUTS: usize = 10;
/// One intent for each clause of a task, in order, with every slot bound.
#[derive(Clone, Debug)]
pub struct Plan {
    pub clauses: Vec<Match>,
    /// For a task of one clause, the other routes that account for it as well, best first.
    pub others: Vec<Match>,
}

/// Why a task has no plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    Unknown,
    /// The nearest intent, and the task's words that it doesn't explain.
    Words(String, Vec<String>),
    /// The nearest intent, and a slot or a word of it that the task lacks.
    Missing(String, String),
    /// A value that could be read in more than one way.
    Unclear(String),
    /// Two intents that fit equally and do different things.
    Ambiguous(String, String),
    /// The task has a plan, which is not word for word.
    Loose,
    /// More places where a clause may end than are tried.
    TooLong,
}

impl std::fmt::Display for Gap {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TooLong => write!(
                formatter,
                "the task is past the limit of {} parts, counted at each comma and joining word outside quotes; split it, or put its values in quotes",
                MAX_CUTS + 1
            ),
            Self::Unknown => write!(formatter, "memory knows no task like this one"),
            Self::Loose => write!(formatter, "no known task is worded just like this one"),
            Self::Words(intent, words) => {
                let words: Vec<String> = words.iter().take(6).map(|word| quote(word)).collect();
                write!(formatter, "the nearest known task, {}, doesn't account for {}", quote(intent), list(&words))
            }
            Self::Missing(intent, what) => write!(formatter, "the nearest known task, {}, needs {what}", quote(intent)),
            Self::Unclear(value) => write!(
                formatter,
                "it is unclear how much of {} is one value, or what it is for; label it and put it in quotes",
                quote(value)
            ),
            Self::Ambiguous(first, second) => {
                write!(formatter, "the task fits both {} and {}", quote(first), quote(second))
            }
        }
    }
}

impl std::fmt::Display for Plan {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let clause = |found: &Match| {
            let phrasing = found.phrasing();
            let values = phrasing
                .slots
                .iter()
                .zip(&found.values)
                .filter_map(|(slot, value)| Some(format!("{} = {}", slot.name, quote(value.as_ref()?))));
            let values = list(&values.collect::<Vec<_>>());
            format!("{}{}{values}", quote(&phrasing.outline()), if values.is_empty() { "" } else { " with " })
        };
        formatter.write_str(&self.clauses.iter().map(clause).collect::<Vec<_>>().join(", then "))
    }
}

struct Clause {
    found: Match,
    /// Higher for a closer fit.
    rank: (bool, usize),
    /// Whether it has a word such as "and" that no phrasing of its route has, and so may be two clauses.
    may_be_two: bool,
}

impl Plan {
    /// The reading with the fewest clauses. A later clause may refer to the values of earlier ones.
    pub fn of(indexes: &[Arc<Index>], task: &str) -> Result<Self, Gap> {
        let bare = without_courtesies(task);
        if bare.len() == task.len() {
            return Self::of_words(indexes, task);
        }
        // "Thanks" after a text that is not in quotes may be the end of that text.
        let may_be_cut = |found: &Match, slot: usize| {
            let is_typed = found
                .index
                .memory
                .uses(found.phrasing(), slot)
                .all(|(_, step, finds)| !finds && step.action == trodden_page::run::Action::Fill);
            is_typed
                && !task.trim_end_matches(['?', '.']).ends_with(bare)
                && found.values[slot]
                    .as_ref()
                    .is_some_and(|value| bare.ends_with(value.as_str()) && value.contains(char::is_alphabetic))
        };
        let plan = Self::of_words(indexes, bare).or_else(|gap| Self::of_words(indexes, task).map_err(|_| gap))?;
        match plan
            .clauses
            .last()
            .and_then(|last| last.values[(0..last.values.len()).find(|&slot| may_be_cut(last, slot))?].clone())
        {
            Some(value) => Err(Gap::Unclear(value)),
            None => Ok(plan),
        }
    }

    fn of_words(indexes: &[Arc<Index>], task: &str) -> Result<Self, Gap> {
        let tokens = tokens::of_task(task);
        let joins = |at: &usize| {
            let word = task[tokens[*at].range.clone()].to_lowercase();
            (lexicon().joiners.has(&word)
                || [",", ";", "."].contains(&word.as_str())
                || is_taught_joiner(indexes, &tokens[*at..]))
                && tokens[*at].shape != Shape::Quoted
        };
        let mut cuts = (1..tokens.len()).filter(joins).filter(|&at| !joins(&(at - 1)));
        let mut ends: Vec<usize> = cuts.by_ref().take(MAX_CUTS).collect();
        let is_too_long = cuts.any(|at| at + 1 < tokens.len());
        ends.push(tokens.len());
        // The best reading of the task up to each end, with its cost. A clause that may be two costs more than two.
        let mut readings: Vec<(usize, (usize, Vec<Match>))> = vec![(0, (0, Vec::new()))];
        let (mut gap, mut others) = ((0, Gap::Unknown), Vec::new());
        for &end in &ends {
            let mut best: Option<(usize, Vec<Match>)> = None;
            for (start, (cost, earlier)) in &readings {
                let start = (*start..end).find(|at| *start == 0 || !joins(at)).unwrap_or(end);
                if start == end {
                    best = best.or(Some((*cost, earlier.clone())));
                } else if best.as_ref().is_none_or(|best| best.0 > cost + 1) {
                    match clause(indexes, task, &tokens[start..end], earlier) {
                        Ok((mut found, may_be_two)) => {
                            let cost = cost + if may_be_two { 3 } else { 1 };
                            if best.as_ref().is_none_or(|best| best.0 > cost) {
                                best = Some((cost, [earlier.as_slice(), &[found.remove(0)]].concat()));
                                others = if earlier.is_empty() { found } else { Vec::new() };
                            }
                        }
                        Err(reason) if end == tokens.len() && start >= gap.0 => gap = (start, reason),
                        Err(_) => {}
                    }
                }
            }
            readings.extend(best.map(|clauses| (end, clauses)));
        }
        readings
            .pop()
            .filter(|(end, (_, clauses))| *end == tokens.len() && !clauses.is_empty())
            .map(|(_, (_, clauses))| Self { clauses, others })
            .ok_or(if is_too_long { Gap::TooLong } else { gap.1 })
    }
}

/// Whether the first of these tokens is a word that an app's phrasings have between two values, as "and" is in any
/// language, and the second begins a phrasing.
fn is_taught_joiner(indexes: &[Arc<Index>], tokens: &[Token]) -> bool {
    let [word @ Token { shape: Shape::Word, .. }, next, ..] = tokens else { return false };
    let patterns = || {
        let entries = indexes.iter().flat_map(|index| &index.entries);
        entries.filter(|entry| matches!(entry.origin, Origin::Intent(..))).map(|entry| &entry.pattern.tokens)
    };
    let is_slot = |token: &Token| matches!(token.shape, Shape::Slot(_));
    let stands_between = |own: &Vec<Token>| {
        (1..own.len())
            .any(|at| own[at].concept == word.concept && is_slot(&own[at - 1]) && own[at..].iter().any(is_slot))
    };
    next.is_telling()
        && patterns().any(|own| own.first().is_some_and(|first| first.concept == next.concept))
        && patterns().any(stands_between)
}

/// The phrasings that account for a stretch of a task, best first. There is at least one. Also whether the
/// stretch may be two clauses.
fn clause(indexes: &[Arc<Index>], task: &str, tokens: &[Token], earlier: &[Match]) -> Result<(Vec<Match>, bool), Gap> {
    let span = tokens[0].range.start..tokens[tokens.len() - 1].range.end;
    let is_success = |origin: &Origin| matches!(origin, Origin::Intent(..));
    let wording: Vec<&str> =
        tokens.iter().filter(|token| token.shape != Shape::Quoted).map(|token| &task[token.range.clone()]).collect();
    let (mut fitting, mut gap): (Vec<Clause>, _) = (Vec::new(), None);
    for (index, entry) in nearest(indexes, &concepts(&wording.join(" ")), TRIED, is_success) {
        match account(index, entry, task, tokens, earlier) {
            Ok(_)
                if is_question(&task[span.clone()]) != is_question(&index.phrasing(entry).task())
                    && index.phrasing(entry).writes => {}
            Ok(clause) => fitting.push(clause),
            Err(reason) => gap = gap.or(Some(reason)),
        }
    }
    fitting.sort_by_key(|clause| {
        let phrasing = clause.found.phrasing();
        std::cmp::Reverse((
            !phrasing.lacks_its_write(),
            clause.rank,
            clause.found.is_verbatim,
            phrasing.evidence,
            clause.found.siblings().len(),
            phrasing.at,
        ))
    });
    let (best, others) = fitting.split_first().ok_or(gap.unwrap_or(Gap::Unknown))?;
    let differs = |other: &&Clause| {
        other.rank == best.rank
            && other.found.is_verbatim == best.found.is_verbatim
            && best.found.phrasing().writes
            && Arc::ptr_eq(&other.found.index, &best.found.index)
            && other.found.intent() != best.found.intent()
            && other.found.phrasing().calls.last().map(|call| &call.workflow)
                != best.found.phrasing().calls.last().map(|call| &call.workflow)
    };
    match others.iter().find(differs) {
        Some(other) => Err(Gap::Ambiguous(best.found.phrasing().outline(), other.found.phrasing().outline())),
        None => Ok((
            fitting
                .iter()
                .filter(|clause| {
                    clause.rank == best.rank || clause.found.phrasing().has_route_of(best.found.phrasing())
                })
                .map(|clause| clause.found.clone())
                .collect(),
            best.may_be_two,
        )),
    }
}

/// Reads a stretch of a task as one phrasing, or says what is in the way.
fn account(index: &Arc<Index>, entry: usize, task: &str, tokens: &[Token], earlier: &[Match]) -> Result<Clause, Gap> {
    let (pattern, phrasing) = (&index.entries[entry].pattern, index.phrasing(entry));
    let exact = pattern.bind_exactly(tokens).or_else(|| pattern.bind_tersely(tokens));
    let mut found = Match { entry, ..Match::given(Arc::clone(index), Vec::new()) };
    let mut binding = exact.clone().unwrap_or_else(|| pattern.bind(tokens));
    for (slot, span) in binding.iter_mut().enumerate().filter(|_| !earlier.is_empty()) {
        span.take_if(|span| reference::refers_back(&found, slot, &tokens[span.clone()]));
    }
    let is_exact = exact.as_ref() == Some(&binding);
    found = Match { is_exact, ..Match::new(index, entry, task, tokens, &binding) };
    let text = |token: &Token| &task[token.range.clone()];
    let free: Vec<&Token> = (0..tokens.len())
        .filter(|at| binding.iter().flatten().all(|span| !span.contains(at)))
        .map(|at| &tokens[at])
        .filter(|token| token.is_telling())
        .collect();

    if !is_exact {
        if let Some(word) =
            free.iter().find(|token| lexicon().negations.has(&text(token).to_lowercase()) && !pattern.has_word(token))
        {
            return Err(Gap::Words(phrasing.outline(), vec![text(word).to_owned()]));
        }
        let (known, mut required) = vocabulary(&found);
        // "Close it" has no word for what it closes.
        for slot in (0..binding.len()).filter(|&slot| binding[slot].is_none() && !earlier.is_empty()) {
            let nouns = reference::nouns(&found, slot);
            let rest: Vec<(String, u64)> = required.iter().filter(|(_, word)| !nouns.contains(word)).cloned().collect();
            required = if rest.is_empty() { required } else { rest };
        }
        let is_known = |token: &Token| {
            token.shape != Shape::Quoted
                && (concepts(text(token)).iter().all(|word| known.contains(word))
                    || lexicon().light_words.has(&text(token).to_lowercase())
                    || phrasing.answers && lexicon().question_words.has(&text(token).to_lowercase())
                    || lexicon().opens_new.begins(&task[token.range.start..]))
        };
        let unknown: Vec<String> =
            free.iter().filter(|token| !is_known(token)).map(|token| text(token).to_owned()).collect();
        if free.iter().all(|token| !known.contains(&token.concept)) {
            return Err(Gap::Unknown);
        } else if !unknown.is_empty() {
            return Err(Gap::Words(phrasing.outline(), unknown));
        } else if let Some((word, _)) =
            required.iter().find(|(_, word)| free.iter().all(|token| !concepts(text(token)).contains(word)))
        {
            return Err(Gap::Missing(phrasing.outline(), format!("the word {}", quote(word))));
        } else if let Some(word) =
            unsaid_deed(&found, &free.iter().flat_map(|token| concepts(text(token))).collect::<Vec<_>>())
        {
            return Err(Gap::Missing(phrasing.outline(), format!("the word {}", quote(&word))));
        }
    }
    let has_stand_ins = !stand_ins::of(&found, free.iter().map(|token| text(token)))?.is_empty();
    let refers_back =
        !earlier.is_empty() && binding.contains(&None) && free.iter().all(|token| pattern.has_word(token));
    found.is_verbatim = !has_stand_ins && (refers_back || is_exact && pattern.bind_exactly(tokens).is_some());
    check_values(&found, task, tokens, &binding, is_exact)?;
    grammar::check(&found, task, tokens, &binding)?;
    reference::fill(&mut found, earlier, &free.iter().map(|token| token.concept).collect::<Vec<_>>());
    if let Some(slot) = found.values.iter().position(Option::is_none) {
        return Err(Gap::Missing(phrasing.outline(), format!("a value for {{{}}}", phrasing.slots[slot].name)));
    }
    let is_untaught_joiner = |token: &Token| {
        token.shape == Shape::Filler
            && lexicon().conjunctions.has(&text(token).to_lowercase())
            && !pattern.has_word(token)
    };
    Ok(Clause { found, rank: (is_exact, free.len()), may_be_two: !is_exact && tokens.iter().any(is_untaught_joiner) })
}

/// Wordings of one write may have no word in common, as "rename" and "change the name" don't. A task needs a word of
/// one of them that says what is done. If it has none, this gives the first such word.
fn unsaid_deed(found: &Match, given: &[u64]) -> Option<String> {
    let nouns: Vec<u64> = (0..found.values.len())
        .filter(|&slot| found.index.memory.names_record(found.phrasing(), slot))
        .flat_map(|slot| reference::nouns(found, slot))
        .collect();
    let tells = |word: &String| {
        !(is_stop_word(word)
            || lexicon().light_words.has(word)
            || lexicon().general_verbs.means(concept(word))
            || lexicon().editing.means(concept(word))
            || nouns.contains(&concept(word)))
    };
    let deeds = |sibling: &Phrasing| words(&sibling.template.wording()).into_iter().filter(tells).collect::<Vec<_>>();
    let is_said = |deeds: Vec<String>| deeds.is_empty() || deeds.iter().any(|word| given.contains(&concept(word)));
    let is_unsaid = found.phrasing().writes && !found.siblings().into_iter().map(deeds).any(is_said);
    deeds(found.phrasing()).into_iter().next().filter(|_| is_unsaid)
}

/// The words that an intent's route explains, and those without which a task would mean something else.
fn vocabulary(found: &Match) -> (Vec<u64>, Vec<(String, u64)>) {
    let (phrasing, memory) = (found.phrasing(), &found.index.memory);
    let siblings = found.siblings();
    let wordings: Vec<Vec<u64>> = siblings.iter().map(|sibling| concepts(&sibling.template.wording())).collect();
    let uses = (0..phrasing.slots.len()).flat_map(|slot| memory.uses(phrasing, slot));
    let labels = uses
        .filter(|(_, step, _)| step.action.enters_value())
        .filter_map(|(_, step, _)| Some(step.target.as_ref()?.label()));
    let names = phrasing
        .slots
        .iter()
        .map(|slot| slot.name.as_str())
        .chain(labels.filter(|label| label.split(' ').count() <= 3));
    let known = wordings.iter().flatten().copied().chain(names.flat_map(concepts)).collect();

    let common = words(&phrasing.template.wording()).into_iter().filter(|word| !lexicon().light_words.has(word));
    let common: Vec<(String, u64)> = common
        .map(|word| (concept(&word), word))
        .filter(|(word, _)| wordings.iter().all(|wording| wording.contains(word)))
        .map(|(concept, word)| (word, concept))
        .collect();
    // A noun beside a value only labels it: "the ticket X" is "X".
    let tokens = &found.index.entries[found.entry].pattern.tokens;
    let labelled = |word: u64| {
        tokens.windows(2).filter_map(move |pair| match (pair[0].shape, pair[1].shape) {
            (_, Shape::Slot(slot)) if pair[0].concept == word => Some(slot),
            (Shape::Slot(slot), _) if pair[1].concept == word => Some(slot),
            _ => None,
        })
    };
    let is_label = |(word, concept): &(String, u64)| {
        (is_record_noun(word) || lexicon().field_nouns.has(word)) && labelled(*concept).next().is_some()
    };
    let labels_record = |(_, concept): &(String, u64)| {
        labelled(*concept).any(|slot| memory.uses(phrasing, slot).all(|(.., finds)| finds))
    };
    let is_general = |(_, word): &(String, u64)| lexicon().general_verbs.means(*word);
    type Keeps<'a> = &'a dyn Fn(&(String, u64)) -> bool;
    let tiers: [Keeps; 3] =
        [&|word| !is_label(word) && !is_general(word), &|word| !is_general(word) && !labels_record(word), &|_| true];
    let required = tiers
        .iter()
        .map(|keeps| common.iter().filter(|word| keeps(word)).cloned().collect::<Vec<_>>())
        .find(|required| !required.is_empty());
    (known, required.unwrap_or_default())
}

/// Whether the end of a value is a known task, which a word that the lexicon lacks may have joined to this one.
fn holds_a_task(found: &Match, value: &[Token]) -> bool {
    let tasks = found.index.entries.iter().filter(|entry| matches!(entry.origin, Origin::Intent(..)));
    let is_it = |pattern: &Pattern, at: usize| {
        pattern.tokens.first().is_some_and(|first| first.concept == value[at].concept)
            && pattern.bind_exactly(&value[at..]).is_some()
    };
    value.len() > 3 && tasks.into_iter().any(|entry| (2..value.len()).any(|at| is_it(&entry.pattern, at)))
}

/// A value without quotes must have its slot's look and hold no second clause, and two values that look alike
/// must be told apart by the words around them.
fn check_values(found: &Match, task: &str, tokens: &[Token], binding: &Binding, is_exact: bool) -> Result<(), Gap> {
    let pattern = &found.index.entries[found.entry].pattern;
    let bound: Vec<(usize, &Range<usize>)> =
        binding.iter().enumerate().filter_map(|(slot, span)| Some((slot, span.as_ref()?))).collect();
    let is_uncued = |&(slot, span): &(usize, &Range<usize>)| !is_exact && !pattern.is_cued(slot, tokens, span);
    let wording: Vec<u64> = found.siblings().iter().flat_map(|sibling| concepts(&sibling.template.wording())).collect();
    let example = found.phrasing().task();
    let was_quoted = |slot: usize| quoted_values(&example).contains(&found.phrasing().slots[slot].value.as_str());
    let is_announced = |slot: usize, span: &Range<usize>| {
        let name = concept(found.phrasing().slots[slot].name.rsplit('_').next().unwrap_or_default());
        tokens[..span.start].iter().any(|token| token.concept == name)
    };
    for &(slot, span) in &bound {
        let value = &tokens[span.clone()];
        let example = found.phrasing().slots[slot].value.to_lowercase();
        let is_list = found.phrasing().joiner(slot).is_some();
        let is_unsafe = |token: &Token| {
            let word = task[token.range.clone()].to_lowercase();
            token.shape != Shape::Quoted
                && !(is_list && (word == "," || lexicon().conjunctions.has(&word)))
                && (lexicon().unsafe_in_values.has(&word)
                    || word == ";"
                    || word == "," && !example.contains(',')
                    || word == "."
                    || !is_exact && token.is_telling() && value.len() > 1 && pattern.has_word(token))
        };
        let is_rival = |other: &&(usize, &Range<usize>)| {
            other.0 != slot && tokens[other.1.start].shape == value[0].shape && is_uncued(other)
        };
        // A task begins with what it asks for, and an unknown verb is no value.
        let is_verb = value[0].shape == Shape::Word && !tokens[..span.start].iter().any(Token::is_telling);
        // "Assign the ticket X" must not be read as giving something called "ticket" to X.
        let is_wording = value.iter().filter(|token| token.is_telling()).all(|token| {
            token.shape == Shape::Word && is_record_noun(&task[token.range.clone()]) && wording.contains(&token.concept)
        });
        // "The ticket" before a name says what it is, and a list's entry is seldom much longer than the example's.
        let has_label = value.len() > 1
            && value[0].shape == Shape::Word
            && found.index.memory.names_record(found.phrasing(), slot)
            && is_record_noun(&task[value[0].range.clone()])
            && wording.contains(&value[0].concept);
        // Someone who quotes one value would quote a free text too, and wouldn't quote only the one that no run did.
        let is_bare = value[0].shape != Shape::Quoted && was_quoted(slot);
        let mut quoted = bound.iter().filter(|(_, other)| tokens[other.start].shape == Shape::Quoted);
        let is_free_text =
            !is_exact && !found.index.memory.names_record(found.phrasing(), slot) && !is_announced(slot, span);
        if is_bare && quoted.any(|(other, _)| is_free_text || !was_quoted(*other))
            || !pattern.fits(slot, value)
            || has_label
            || holds_a_task(found, value)
            || !is_list && value.len() > 1 && stand_ins::is_too_long_for_entry(found, slot)
            || is_list && !stand_ins::are_items_alike(found, slot)
            || !is_exact && (is_wording || is_verb)
            || value.iter().any(is_unsafe)
            || is_uncued(&(slot, span)) && bound.iter().any(|other| is_rival(&other))
        {
            return Err(Gap::Unclear(found.values[slot].clone().unwrap_or_default()));
        }
    }
    Ok(())
}
