//! A page as a model reads it. The whole tree is first written without its wrappers and repeats, and then the lines
//! that matter least to the task make room.

use std::fmt::Write;

use foldhash::HashMap;
use trodden_page::address::Address;
use trodden_page::text::{estimate_tokens, shorten, tidy};
use trodden_page::{Page, Snapshot, role};

use crate::lexicon::{asks_to_see, concepts, is_question};

/// The share of the raw tree's tokens that an outline may take, and the least and the most tokens that it may.
const SHARE: f32 = 0.34;
const BUDGET: (usize, usize) = (400, 6_000);
/// How many characters of a control's name and of a text are shown.
const MAX_NAME: usize = 100;
const MAX_TEXT: usize = 240;
/// How many options of a list are shown besides those that the task names.
const MAX_OPTIONS: usize = 12;
const MAX_LINKS: usize = 60;
/// The roles that get a line of their own before what is in them.
const BOXES: [&str; 9] = ["dialog", "alert", "status", "navigation", "menu", "listbox", "table", "iframe", "form"];

struct Line {
    text: String,
    /// Higher for a line that is kept sooner.
    worth: f32,
}

struct Writer<'a> {
    page: &'a Snapshot,
    task: Vec<u64>,
    pinned: &'a [usize],
    is_whole: bool,
    /// What rows and figures gain where the task asks for something to be read.
    reading: f32,
    lines: Vec<Line>,
    /// How often each control's name, and each text, has stood on the page so far.
    repeats: HashMap<String, usize>,
}

/// The part of a page that a task is likely to need. `pinned` nodes, alerts and dialogs are always in it.
pub fn outline(page: &Snapshot, raw: &str, task: &str, pinned: &[usize]) -> String {
    let lines = Writer::lines(page, task, pinned, false);
    let budget = if page.is_tree {
        ((estimate_tokens(raw) as f32 * SHARE) as usize).clamp(BUDGET.0, BUDGET.1)
    } else {
        BUDGET.1
    };
    let mut order: Vec<usize> = (0..lines.len()).collect();
    order.sort_by(|&left, &right| lines[right].worth.total_cmp(&lines[left].worth));
    // The marks of what is left out cost a little too.
    let (mut kept, mut room) = (vec![false; lines.len()], budget - budget / 25);
    for line in order {
        let cost = estimate_tokens(&lines[line].text) + 1;
        kept[line] = cost <= room || lines[line].worth == f32::INFINITY;
        room = room.saturating_sub(if kept[line] { cost } else { 0 });
    }
    let mut text = String::new();
    for (at, line) in lines.iter().enumerate() {
        if kept[at] {
            text.extend([&line.text, "\n"]);
        } else if at == 0 || kept[at - 1] {
            text += "…\n";
        }
    }
    text
}

/// An outline, and after it the paths that the page's first links lead to on its own origin.
pub fn with_links(raw: &Page, task: &str) -> String {
    let (page, mut lines) = (Snapshot::parse(raw), Vec::new());
    for node in 0..page.nodes.len() {
        let link = page.link(node).map(|link| Address::parse(&link));
        let Some(link) = link.filter(|link| link.origin == page.address().origin) else { continue };
        let line = format!("{} {}\n", clean(&page.name(node), MAX_NAME), clean(&link.path, MAX_TEXT));
        if !lines.contains(&line) && lines.len() < MAX_LINKS {
            lines.push(line);
        }
    }
    format!("{}\nIts first links:\n{}", outline(&page, &raw.tree, task, &[]), lines.concat())
}

/// The whole page in the same form, in parts that each fit a prompt.
pub fn parts(page: &Snapshot) -> Vec<String> {
    let (mut parts, mut size) = (vec![String::new()], 0);
    for line in Writer::lines(page, "", &[], true) {
        size += estimate_tokens(&line.text) + 1;
        if size > BUDGET.1 {
            parts.push(String::new());
            size = estimate_tokens(&line.text);
        }
        parts.last_mut().into_iter().for_each(|part| part.extend([&line.text, "\n"]));
    }
    parts
}

/// Without the private characters of icon fonts, and with no line break that could pass for a line of the prompt.
fn clean(text: &str, limit: usize) -> String {
    shorten(&tidy(&text.replace(|c: char| c.is_control() || ('\u{e000}'..='\u{f8ff}').contains(&c), " ")), limit)
}

impl<'a> Writer<'a> {
    fn lines(page: &'a Snapshot, task: &str, pinned: &'a [usize], is_whole: bool) -> Vec<Line> {
        let reading = if is_question(task) || asks_to_see(task) { 1.0 } else { 0.0 };
        let mut writer = Self {
            page,
            task: concepts(task),
            pinned,
            is_whole,
            reading,
            lines: Vec::new(),
            repeats: HashMap::default(),
        };
        let mut node = 0;
        while node < page.nodes.len() {
            node = writer.visit(node);
        }
        writer.lines
    }

    fn limit(&self, limit: usize) -> usize {
        if self.is_whole { 2_000 } else { limit }
    }

    /// Writes a node, and gives the next one that isn't covered by what was written.
    fn visit(&mut self, node: usize) -> usize {
        let (page, own) = (self.page, &self.page.nodes[node]);
        let is_picture_link = || own.role == "link" && page.name(node).eq_ignore_ascii_case("image");
        let has_inner_control = || page.subtree(node).skip(1).any(|inner| role::is_control(&page.nodes[inner].role));
        match own.role.as_str() {
            "row" if self.is_flat_row(node) => {
                let mut cells: Vec<String> = page.children(node).map(|cell| self.cell(cell)).collect();
                // A row without a link may open its record at a click anywhere.
                let has_way_in =
                    page.subtree(node).any(|inner| matches!(page.nodes[inner].role.as_str(), "link" | "button"));
                let first =
                    page.children(node).zip(&mut cells).find(|(_, text)| !text.is_empty() && !text.starts_with('['));
                if let Some((cell, text)) = first.filter(|_| !has_way_in && page.peers(node).len() > 1) {
                    text.insert_str(0, &self.mark(cell));
                }
                let is_header = page.children(node).all(|cell| page.nodes[cell].role == "columnheader");
                let mark = if own.name.starts_with("http") { self.mark(node) } else { String::new() };
                self.push(
                    node,
                    format!("{mark}| {}", cells.join(" | ")),
                    if is_header { 3.0 } else { 1.6 + self.reading },
                    "row",
                );
                own.end
            }
            role if role::is_control(role) && !own.reference.is_empty() => {
                let worth = match role::family(role) {
                    role::Family::Field => 3.5,
                    _ if is_picture_link() => 0.3,
                    _ if role == "button" => 2.6,
                    _ => 2.2,
                };
                self.push(node, self.control(node), worth, &format!("{role} {}", page.name(node)));
                let has_entries = role != "combobox" || own.state.expanded == Some(true) && own.value.is_empty();
                let first = page.subtree(node).skip(1).find(|&inner| role::is_control(&page.nodes[inner].role));
                first.filter(|_| has_entries).unwrap_or(own.end)
            }
            "heading" | "label" if !has_inner_control() => {
                let text = clean(&page.name(node), self.limit(MAX_TEXT));
                let (mark, worth) = if own.role == "heading" { ("# ".to_owned(), 3.0) } else { (self.mark(node), 1.9) };
                self.push_text(node, &mark, &text, worth);
                own.end
            }
            role if BOXES.contains(&role) => {
                let is_empty = own.end == node + 1 && own.name.is_empty();
                let limit = if matches!(role, "alert" | "status") { 2_000 } else { MAX_NAME };
                if !is_empty {
                    // A menu that is closed opens at a click.
                    let mark = if role == "menu" { self.mark(node) } else { String::new() };
                    self.push(node, format!("{mark}{role}: {}", clean(&own.name, limit)), 1.0, role);
                }
                node + 1
            }
            _ => {
                let is_spelled_below = own.end > node + 1 && !page.name(node + 1).is_empty() || has_inner_control();
                let is_alerted = page.inside(node, &["alert", "status"]).is_some();
                let text = clean(&own.name, if is_alerted { 2_000 } else { self.limit(MAX_TEXT) });
                if !is_spelled_below && own.role != "document" {
                    // A text may be what a script listens on, and then the element around it is clicked.
                    let holder = [node]
                        .into_iter()
                        .chain(own.parent.filter(|&parent| page.nodes[parent].end == own.end && parent + 1 == node));
                    let mark = holder
                        .map(|holder| self.mark(holder))
                        .find(|mark| !mark.is_empty())
                        .filter(|_| text.len() <= 40);
                    self.push_text(node, &mark.unwrap_or_default(), &text, if own.role == "img" { 0.5 } else { 1.5 });
                }
                node + 1
            }
        }
    }

    fn is_flat_row(&self, row: usize) -> bool {
        let inner = || self.page.subtree(row).skip(1).map(|inner| &self.page.nodes[inner]);
        inner().count() <= 120 && inner().all(|node| node.role != "row")
    }

    fn mark(&self, node: usize) -> String {
        let reference = &self.page.nodes[node].reference;
        if reference.is_empty() { String::new() } else { format!("[{}] ", clean(reference, 40)) }
    }

    fn cell(&self, cell: usize) -> String {
        let (page, mut parts, mut node) = (self.page, Vec::<String>::new(), cell);
        let has_control = page.subtree(cell).any(|inner| role::is_control(&page.nodes[inner].role));
        // A cell's name may leave out what is live in it.
        let is_live = page.subtree(cell).any(|inner| matches!(page.nodes[inner].role.as_str(), "alert" | "status"));
        if !has_control && !is_live {
            let mark = if page.nodes[cell].role == "columnheader" { self.mark(cell) } else { String::new() };
            return mark + &clean(&page.name(cell), self.limit(MAX_TEXT));
        }
        while node < page.nodes[cell].end {
            let own = &page.nodes[node];
            let is_control = role::is_control(&own.role);
            if is_control {
                parts.push(self.control(node));
            } else if own.end == node + 1 && own.role != "img" {
                parts.push(clean(&own.name, self.limit(MAX_TEXT)));
            }
            node = if is_control { own.end } else { node + 1 };
        }
        parts.retain(|part| !part.is_empty());
        parts.join(" ")
    }

    fn control(&self, node: usize) -> String {
        let (page, own) = (self.page, &self.page.nodes[node]);
        let limit = if self.relevance(&page.name(node)) > 0.0 { MAX_TEXT } else { MAX_NAME };
        let name = Some(clean(&page.name(node), self.limit(limit))).filter(|name| !name.is_empty());
        let label = name.or_else(|| {
            Some(format!("(beside {})", clean(&page.caption(node), MAX_NAME))).filter(|text| text != "(beside )")
        });
        let mut text = format!("{}{} {}", self.mark(node), own.role, label.unwrap_or_default()).trim_end().to_owned();
        let state = own.state;
        let states = [
            (state.checked, "checked"),
            (state.selected, "selected"),
            (state.disabled, "disabled"),
            (state.required, "required"),
            (state.expanded == Some(true), "open"),
        ];
        states.iter().filter(|(holds, _)| *holds).for_each(|(_, word)| text.extend([" (", word, ")"]));
        if !own.value.is_empty() {
            let _ = write!(text, " = {}", clean(&own.value, self.limit(MAX_TEXT)));
        }
        let options: Vec<&str> = page.options(node).filter(|_| own.role == "combobox").collect();
        let is_shown =
            |(place, option): &(usize, &&str)| self.is_whole || *place < MAX_OPTIONS || self.relevance(option) > 0.0;
        let shown: Vec<String> =
            options.iter().enumerate().filter(is_shown).map(|(_, option)| clean(option, MAX_NAME)).collect();
        if !shown.is_empty() {
            let _ = write!(text, " {{{}{}}}", shown.join("; "), if shown.len() < options.len() { "; …" } else { "" });
        }
        text
    }

    /// How much of the task a text has, with less for each further word.
    fn relevance(&self, text: &str) -> f32 {
        (concepts(text).iter().filter(|concept| self.task.contains(concept)).count() as f32).sqrt()
    }

    fn push_text(&mut self, node: usize, mark: &str, text: &str, worth: f32) {
        let is_repeat = self.lines.last().is_some_and(|last| last.text.ends_with(text));
        if text.contains(char::is_alphanumeric) && !is_repeat {
            // Prose is read less often than it is long, and figures are what questions ask for.
            let length = if text.len() > 80 { -0.4 } else { 0.0 };
            let figures = if text.contains(|c: char| c.is_ascii_digit()) { 0.3 + self.reading } else { 0.0 };
            self.push(node, format!("{mark}{text}"), worth + length + figures, text);
        }
    }

    /// `kind` is equal for lines that say the same, of which the later ones are worth less.
    fn push(&mut self, node: usize, text: String, worth: f32, kind: &str) {
        let page = self.page;
        let count = self.repeats.entry(kind.to_owned()).or_default();
        *count += 1;
        let repeats = (*count as f32).ln() * if kind == "row" { 0.15 } else { 0.5 };
        let is_within =
            |roles: &[&str]| roles.contains(&page.nodes[node].role.as_str()) || page.inside(node, roles).is_some();
        let holds_alert = kind == "row" && page.subtree(node).any(|inner| page.nodes[inner].role == "alert");
        let is_pinned = holds_alert
            || is_within(&["alert", "status"])
            || self.pinned.iter().any(|pinned| page.subtree(node).contains(pinned) && !BOXES.contains(&kind));
        let place =
            [(is_within(&["dialog"]), 4.0), (is_within(&["contentinfo"]), -1.5), (page.nodes[node].state.focused, 2.0)];
        let place: f32 = place.iter().filter(|(holds, _)| *holds).map(|(_, worth)| worth).sum();
        // What stands just after a line that the task names is often its value or its control.
        let follows = self.lines.iter().rev().take(2).any(|line| self.relevance(&line.text) > 1.0);
        let lateness = node as f32 / page.nodes.len() as f32;
        let worth =
            worth + place + 1.2 * self.relevance(&text) + 0.5 * f32::from(u8::from(follows)) - repeats - 0.5 * lateness;
        self.lines.push(Line { text, worth: if is_pinned { f32::INFINITY } else { worth } });
    }
}
