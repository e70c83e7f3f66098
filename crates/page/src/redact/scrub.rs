//! Collects the secrets of a run, then masks them and their echoes everywhere in it.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::fields::{self, NEW_PASSWORD, PASSWORD};
use super::texts::{Kind, visit_texts};
use super::words::{names_a_sign_in, secret_words};
use super::{Secrets, echo, patterns, placeholder, placeholder_name, shown};
use crate::page::{Page, Snapshot, address, role};
use crate::run::{Action, Run, RunStep};
use crate::text::{joins, same_text, word_ranges};

/// A secret shorter than this turns up by chance, so only its new appearances are echoes.
pub const SHORT: usize = 8;
const CUE_REACH: usize = 3;

struct Secret {
    name: String,
    value: String,
    /// The first page that could echo it.
    known_from: usize,
    /// The fields that it was typed into.
    references: Vec<String>,
    /// Whether the run also typed it in the open, as with the user `admin` whose password is `admin`.
    is_also_public: bool,
    /// The neighbouring words with which it stood on pages before it was typed.
    innocent: HashSet<(String, String)>,
}

impl Secret {
    fn is_common(&self) -> bool {
        secret_words().common.has(&self.value.to_lowercase())
    }

    fn is_weak(&self) -> bool {
        self.value.chars().count() < SHORT || self.is_common()
    }
}

#[derive(Default)]
struct Scrubber(Vec<Secret>);

/// Returns the names of the secrets that it masked.
pub fn scrub(run: &mut Run, declared: &Secrets) -> Vec<String> {
    let mut scrubber = Scrubber::default();
    for (name, value) in &declared.0 {
        scrubber.add(name, value, 1);
    }
    let mut pages: Vec<(Snapshot, Option<usize>)> = run.steps.iter().map(RunStep::snapshot).collect();
    pages.push((run.final_page.as_ref().map(Snapshot::parse).unwrap_or_default(), None));

    scrubber.mask_typed(&mut run.steps, &pages, true);
    if let Some(code) = super::second_factor::mask(run, &pages) {
        scrubber.add(fields::ONE_TIME_CODE, &code, 1);
        pages = run.steps.iter().map(RunStep::snapshot).chain(pages.pop()).collect();
    }
    scrubber.mask_typed(&mut run.steps, &pages, false);
    let recorded = run.steps.iter_mut().map(|step| &mut step.page).chain([&mut run.final_page]);
    for (index, (page, (snapshot, _))) in recorded.zip(&pages).enumerate() {
        page.iter_mut().for_each(|page| scrubber.mask_fields(page, snapshot, index));
        shown::keys(snapshot, &run.task).into_iter().for_each(|(name, value)| _ = scrubber.add(name, value, index));
    }
    visit_texts(run, &mut |text, kind| {
        shown::card_numbers(text).for_each(|number| _ = scrubber.add("CARD_NUMBER", number, 0));
        for (name, range) in patterns::find(text, kind == Kind::Prose) {
            let value = &text[range];
            let from = if let Kind::Page(index) = kind { index } else { 1 };
            scrubber.add(name, &if value.contains('%') { address::decode(value) } else { value.to_owned() }, from);
        }
    });
    // A secret that holds another is masked first, or the rest of it would stay.
    scrubber.0.sort_by_key(|secret| std::cmp::Reverse(secret.value.len()));
    visit_texts(run, &mut |text, kind| scrubber.note_innocent(text, kind));
    let mut masked = BTreeSet::new();
    visit_texts(run, &mut |text, kind| {
        scrubber.mask_echoes(text, kind);
        masked.extend(
            scrubber
                .0
                .iter()
                .filter(|secret| text.contains(&placeholder(&secret.name)))
                .map(|secret| secret.name.clone()),
        );
    });
    super::links::mask(run);
    super::requests::mask(run, &pages);
    masked.into_iter().collect()
}

impl Scrubber {
    /// Adds a secret unless its value is known, in which case its first name stands.
    fn add(&mut self, name: &str, value: &str, known_from: usize) -> &mut Secret {
        let value = value.trim();
        let index = self.0.iter().position(|secret| secret.value == value).unwrap_or_else(|| {
            self.0.push(Secret {
                name: name.to_owned(),
                value: value.to_owned(),
                known_from,
                references: Vec::new(),
                is_also_public: false,
                innocent: HashSet::new(),
            });
            self.0.len() - 1
        });
        &mut self.0[index]
    }

    /// A one-time code may be typed into a field that looks like a password's, so it is looked for once the first
    /// password is known, and before the rest is masked.
    fn mask_typed(&mut self, steps: &mut [RunStep], pages: &[(Snapshot, Option<usize>)], ends_at_password: bool) {
        let mut sign_in_page: Option<&Snapshot> = None;
        for index in 0..steps.len() {
            if ends_at_password && sign_in_page.is_some() {
                return;
            }
            let (page, node) = &pages[index];
            let Some(value) = steps[index].value.clone().filter(|_| types_text(&steps[index])) else { continue };
            let Some(mut name) = typed_secret_name(steps, pages, index) else { continue };
            if name == PASSWORD && !sign_in_page.get_or_insert(page).address().segments().eq(page.address().segments())
            {
                name = NEW_PASSWORD;
            }
            if placeholder_name(&value).is_some() {
                continue;
            }
            // One key says too little to be searched for, but is still a part of the secret.
            if steps[index].action != Action::Press {
                let secret = self.add(name, &value, index + 1);
                secret.known_from = secret.known_from.max(if secret.references.is_empty() { index + 1 } else { 0 });
                secret.references.push(node.map(|node| page.nodes[node].reference.clone()).unwrap_or_default());
                steps[index].value = Some(placeholder(&secret.name));
            } else {
                steps[index].value = Some(placeholder(name));
            }
            if let Some(shown) = steps[index].target.as_mut().and_then(|target| target.attributes.get_mut("value")) {
                *shown = placeholder(name);
            }
        }
        for secret in &mut self.0 {
            let in_the_open = |step: &&mut RunStep| {
                types_text(step) && step.value.as_deref().is_some_and(|typed| same_text(typed, &secret.value))
            };
            let is_declared_only = secret.references.is_empty();
            for step in steps.iter_mut().filter(in_the_open) {
                if is_declared_only && !secret.is_common() {
                    step.value = Some(placeholder(&secret.name));
                } else {
                    secret.is_also_public = true;
                }
            }
        }
    }

    /// Masks what each secret field shows, typed in this run or not.
    fn mask_fields(&mut self, page: &mut Page, snapshot: &Snapshot, index: usize) {
        let mut masks = Vec::new();
        for (position, node) in snapshot.nodes.iter().enumerate() {
            let shown = node.value.trim();
            if !role::is_field(&node.role) || shown.is_empty() || fields::is_masked(shown) || shown.contains("{secret:")
            {
                continue;
            }
            let typed_here = self.0.iter().find(|secret| {
                secret.value == shown && (!secret.is_also_public || secret.references.contains(&node.reference))
            });
            let is_list = snapshot.subtree(position).any(|inner| snapshot.nodes[inner].role == "option");
            let by_label = || fields::secret_field_name(snapshot, position).filter(|_| !is_list).map(str::to_owned);
            let Some(name) = typed_here.map(|secret| secret.name.clone()).or_else(by_label) else { continue };
            let mask = placeholder(&self.add(&name, shown, index).name);
            if let Some(element) = page.elements.get_mut(position).filter(|_| !snapshot.is_tree) {
                element.attributes.insert("value".to_owned(), mask);
            } else if let Some(tail) = page.tree.get(node.tail.clone()) {
                // The value follows a colon in one kind of tree, and `value=` in the other.
                let skip = tail.find("value=").filter(|_| !tail.starts_with(':')).map_or(0, |at| at + "value=".len());
                let start = node.tail.start + skip;
                let found = echo::find(&tail[skip..], shown).into_iter().next();
                masks.extend(found.map(|range| (start + range.start..start + range.end, mask)));
            }
        }
        replace(&mut page.tree, masks);
    }

    fn note_innocent(&mut self, text: &str, kind: Kind) {
        let Kind::Page(index) = kind else { return };
        for secret in self.0.iter_mut().filter(|secret| secret.is_weak() && index < secret.known_from) {
            let seen: Vec<_> = whole_words(text, &secret.value).map(|range| neighbours(text, &range)).collect();
            secret.innocent.extend(seen);
        }
    }

    fn mask_echoes(&self, text: &mut String, kind: Kind) {
        for secret in &self.0 {
            let found: Vec<Range<usize>> = if secret.is_weak() {
                let announced: Vec<_> =
                    patterns::find(text, kind == Kind::Prose).into_iter().map(|(_, range)| range).collect();
                let is_announced = |range: &Range<usize>| announced.iter().any(|known| known.start == range.start);
                whole_words(text, &secret.value)
                    .filter(|range| is_announced(range) || is_echo(secret, text, range, kind))
                    .collect()
            } else {
                echo::find(text, &secret.value)
            };
            let outside = found.into_iter().filter(|range| !is_in_placeholder(text, range));
            let masks = outside.map(|range| (range, placeholder(&secret.name))).collect();
            replace(text, masks);
        }
    }
}

/// Whether a step's value is text for a field, and not a named key, an option or an address.
fn types_text(step: &RunStep) -> bool {
    let value = step.value.as_deref().unwrap_or_default();
    let is_named_key = || value.split('+').any(crate::run::is_key_name);
    !value.trim().is_empty()
        && match step.action {
            Action::Fill | Action::Other(_) => true,
            Action::Press => !is_named_key(),
            _ => false,
        }
}

fn typed_secret_name(steps: &[RunStep], pages: &[(Snapshot, Option<usize>)], index: usize) -> Option<&'static str> {
    let name_at = |index: usize| pages[index].1.map(|node| pages[index].0.name(node).into_owned()).unwrap_or_default();
    let (page, node) = &pages[index];
    let focused = || page.nodes.iter().rposition(|node| node.state.focused && role::is_field(&node.role));
    let clicked_before =
        || index.checked_sub(1).and_then(|before| fields::secret_field_name(&pages[before].0, pages[before].1?));
    let node = node.or_else(focused);
    let shows_dots = || {
        let next = &pages[index + 1].0;
        fields::is_masked(&next.nodes[next.by_reference(&page.nodes[node?].reference)?].value).then_some(PASSWORD)
    };
    // With no page to look at, the second of two fields before a sign-in button is still a password.
    let ends_sign_in = || {
        let submit =
            (index + 1..steps.len()).find(|&later| !matches!(steps[later].action, Action::Check | Action::Uncheck))?;
        let follows_field = steps[..index].iter().rev().take(3).any(|before| before.action == Action::Fill);
        let is_user = fields::names_a_user(&name_at(index));
        (follows_field && !is_user && steps[submit].action == Action::Click && names_a_sign_in(&name_at(submit)))
            .then_some(PASSWORD)
    };
    node.map_or_else(clicked_before, |node| fields::secret_field_name(page, node))
        .or_else(shows_dots)
        .or_else(ends_sign_in)
}

fn whole_words(text: &str, secret: &str) -> impl Iterator<Item = Range<usize>> {
    let is_joined = |left: &str, right: &str| {
        let ends_escape = left.len() >= 3 && left.as_bytes()[left.len() - 3] == b'%' || left.ends_with("\\n");
        !ends_escape
            && left.chars().next_back().zip(right.chars().next()).is_some_and(|(left, right)| joins(left, right))
    };
    echo::find(text, secret).into_iter().filter(move |range| {
        !is_joined(&text[..range.start], &text[range.start..]) && !is_joined(&text[..range.end], &text[range.end..])
    })
}

/// What stands before and after a range on its line, as far as matters.
fn around<'a>(text: &'a str, range: &Range<usize>) -> (&'a str, &'a str) {
    let before = &text[text.floor_char_boundary(range.start.saturating_sub(80))..range.start];
    let after = &text[range.end..text.ceil_char_boundary(range.end + 80)];
    (before.rsplit('\n').next().unwrap_or(before), after.split('\n').next().unwrap_or(after))
}

fn neighbours(text: &str, range: &Range<usize>) -> (String, String) {
    let (before, after) = around(text, range);
    let word =
        |side: &str, range: Option<Range<usize>>| range.map(|range| side[range].to_lowercase()).unwrap_or_default();
    // Brackets hold references, which change from page to page.
    let (before, after) = (before.rsplit(']').next().unwrap_or(before), after.split('[').next().unwrap_or(after));
    (word(before, word_ranges(before).last()), word(after, word_ranges(after).next()))
}

/// Whether one appearance of a short or common secret gives it away.
fn is_echo(secret: &Secret, text: &str, range: &Range<usize>, kind: Kind) -> bool {
    let (before, after) = around(text, range);
    let is_reference = before.trim_start() == "[" || before.ends_with("[ref=") || before.ends_with("[level=");
    let is_role = matches!(kind, Kind::Page(_)) && (before.trim_start() == "- " || before.ends_with("] "));
    let in_path = before.ends_with('/') || after.starts_with('/') && !before.ends_with(' ');
    if is_reference || is_role || in_path && (secret.is_common() || !secret.innocent.is_empty()) {
        return false;
    }
    let recent = word_ranges(before)
        .collect::<Vec<_>>()
        .iter()
        .rev()
        .take(CUE_REACH)
        .next_back()
        .map_or("", |word| &before[word.start..]);
    let is_repeated = same_text(&neighbours(text, range).0, &secret.value);
    let is_cued = secret_words().cues.is_in(recent) || is_repeated;
    match kind {
        Kind::Page(index) if index < secret.known_from || secret.innocent.contains(&neighbours(text, range)) => false,
        Kind::Page(_) => is_cued || !secret.is_also_public,
        Kind::Prose => is_cued || !secret.is_also_public && secret.innocent.is_empty(),
        Kind::Public => secret_words().cues.is_in(recent),
    }
}

fn is_in_placeholder(text: &str, range: &Range<usize>) -> bool {
    let (before, _) = around(text, range);
    let open = before.rfind('{').map(|open| range.start - before.len() + open);
    open.and_then(|open| {
        Some(&text[open..=open + text[open..].find('}')?]).filter(|mask| open + mask.len() >= range.end)
    })
    .is_some_and(|mask| placeholder_name(mask).is_some())
}

/// Replaces ranges that are in order.
fn replace(text: &mut String, masks: Vec<(Range<usize>, String)>) {
    if masks.is_empty() {
        return;
    }
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for (range, mask) in masks {
        if range.start >= done {
            masked.extend([&text[done..range.start], &mask]);
            done = range.end;
        }
    }
    *text = masked + &text[done..];
}
