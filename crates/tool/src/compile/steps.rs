//! The example's gestures with their values swapped.

use std::convert::Infallible;

use super::draft::{Draft, Verdict};
use super::indirect::is_paste_of;
use super::parameters::{enters, is_named, is_reformatted};
use super::values::{Known, best, with_holes};
use crate::program::{Action, Format, Hole, Kind, Locator, Part, Program, Step, Template, plain_number};
use crate::recording::{Control, Element, Event};
use crate::scope::COPIED;
use crate::text::{fold, quote};

const MAX_AWAITS: usize = 3;

impl Draft<'_> {
    pub(super) fn add_steps(&mut self) {
        let example = self.example;
        let (first_address, first_exchange) = example
            .gestures
            .first()
            .map_or((&example.recording.address, example.seen.len()), |own| (&own.address, own.first_exchange));
        if !example.gestures.first().is_some_and(|first| first.element.in_frame) {
            self.program.start = without_tokens(&self.address(first_exchange, first_address));
        }
        let (first, shortcut) = self.shortcut().map_or((0, None), |(first, step)| (first, Some(step)));
        let mut steps: Vec<Step> = shortcut.into_iter().collect();
        let (mut rounds, mut placed) = (Vec::new(), Vec::new());
        for round in self.rounds() {
            match round {
                Ok(round) => rounds.push(round),
                Err(list) => self.problem(format!(
                    "the items of {} were not entered alike; record again, and enter each in the same way",
                    quote(&list)
                )),
            }
        }
        for at in first..=self.last_needed() {
            let Some(gesture) = example.gestures.get(at) else { break };
            let round = rounds.iter().find(|round| (round.start..round.end).contains(&at));
            if round.is_some_and(|round| round.repeats(at)) {
                continue;
            }
            let mut own = self.standing_steps(gesture, &mut placed);
            if let Some(path) = self.path_steps(at, gesture) {
                steps.extend(own.into_iter().chain(path));
                continue;
            }
            own.extend(
                gesture.hovered.iter().map(|element| Step { action: Action::Hover, ..self.step_on(at, element) }),
            );
            own.extend(self.steps_of(at, gesture));
            steps.extend(own.into_iter().map(|step| Step { each: round.map(|round| round.list.clone()), ..step }));
        }
        steps.retain(|step| step.action != Action::Scroll || !step.on.is_empty());
        let mut acting = steps.iter_mut().filter(|step| step.action != Action::Hover).peekable();
        while let Some((step, next)) = acting.next().zip(acting.peek()) {
            step.on.extend(opened_search(&self.program, step, next));
        }
        // A small number that a step goes by stands in many an address by chance.
        let places = steps.iter().flat_map(|step| step.on.iter().chain(&step.onto)).flat_map(|locator| &locator.nth);
        let slid = steps.iter().filter(|step| step.action == Action::Slide).map(|step| &step.value);
        for hole in places.chain(slid).flat_map(Template::holes) {
            let value = Part::Text(self.program.parameters[&hole.name].example.concat());
            self.program.start = with_hole_as(&self.program.start, &hole.name, &value);
        }
        self.program.steps = steps;
    }

    /// What follows the last write only looks at its result, unless the task gives something.
    fn last_needed(&self) -> usize {
        let gestures = &self.example.gestures;
        let last_write = self.writes().last().and_then(|at| self.example.seen[*at].gesture);
        let gives = self.example.recording.answer.is_some() || gestures.iter().any(|own| own.downloads);
        let Some(last) = last_write.filter(|_| !gives) else { return gestures.len() };
        last + gestures[last + 1..].iter().take_while(|own| own.action == Action::Dialog).count()
    }

    /// The first gesture on the last page that an address with the record's key leads to, if all before only found
    /// the way there.
    fn shortcut(&self) -> Option<(usize, Step)> {
        let (example, mut found) = (self.example, None);
        for (at, gesture) in example.gestures.iter().enumerate() {
            let loaded = example.seen[..gesture.first_exchange].iter().rposition(|seen| {
                seen.request().navigates
                    && seen.exchange.address() == gesture.address.split('#').next().unwrap_or_default()
            });
            let is_first_there = example.gestures[..at]
                .iter()
                .rfind(|own| !own.element.in_frame)
                .is_none_or(|last| last.address != gesture.address);
            let is_loaded = loaded.is_some_and(|own| at == 0 || own >= example.gestures[at - 1].first_exchange)
                && loaded.is_some_and(|own| example.seen[own].last_request().method == "GET");
            let address = loaded.filter(|_| is_loaded).and_then(|own| self.page_of_find(own)).unwrap_or_else(|| {
                let asked = loaded
                    .filter(|_| is_loaded)
                    .and_then(|own| self.repeatable(own))
                    .filter(|_| !gesture.address.contains('#'));
                self.address(gesture.first_exchange, asked.as_ref().map_or(&gesture.address, |own| &own.url))
            });
            // A page that its script drew may not come back by its address, so that is only tried where no search can.
            let is_unsearched = |hole: &crate::program::Hole| {
                self.program
                    .reads
                    .get(hole.root())
                    .is_some_and(|read| read.request.literal().is_some() && read.body.is_none())
            };
            let is_usable = address.holes().all(|hole| !hole.name.starts_with('@'))
                && if is_loaded { address.literal().is_none() } else { address.holes().any(is_unsearched) };
            if is_first_there && !gesture.element.in_frame && is_usable && self.only_find_the_way(at, &address) {
                let action = if is_loaded { Action::Goto } else { Action::Route };
                found = Some((at, Step { action, value: address, ..Step::default() }));
            }
        }
        found
    }

    fn only_find_the_way(&self, count: usize, address: &Template) -> bool {
        let end = self.example.gestures[count].first_exchange;
        let has_posted = self.example.task().any(|(at, seen)| {
            at < end
                && seen.gesture.is_some()
                && (self.verdicts[at] == Verdict::Write
                    || self.verdicts[at] == Verdict::Pass && seen.request().navigates)
        });
        let is_in_address =
            |name: &String| self.program.depends_on(address, name) && !self.program.parameters[name].list;
        let sets_something = |gesture: &Event| {
            matches!(
                gesture.action,
                Action::Check | Action::Upload | Action::Drag | Action::Dialog | Action::Slide | Action::Copy
            )
        };
        !has_posted
            && self.applies[..count].iter().flatten().all(is_in_address)
            && !self.example.gestures[..count].iter().any(sets_something)
    }

    /// A declared parameter is applied even if the example left its control as it was.
    fn standing_steps(&self, gesture: &Event, placed: &mut Vec<String>) -> Vec<Step> {
        let mut steps = Vec::new();
        let everywhere: Vec<&Element> = self.example.gestures.iter().flat_map(|own| &own.standing).collect();
        for known in self.known.iter().filter(|own| !own.is_key() && self.gestures_of(&own.hole).next().is_none()) {
            let holds = |element: &&&Element| match element.control {
                Control::Toggle => known.kind == Kind::Boolean && is_named(element, &known.hole),
                Control::Radio => element.names.first() == Some(&known.value),
                _ => known.format_of(&element.before).is_some(),
            };
            let chosen = best(everywhere.iter().rev().filter(holds), |element| is_named(element, &known.hole));
            let Some(element) =
                chosen.filter(|element| gesture.standing.contains(element) && !placed.contains(&known.hole))
            else {
                continue;
            };
            let (action, value) = match element.control {
                Control::Toggle => (Action::Check, known.template(Format::Plain)),
                Control::Radio => (Action::Check, Template::text("true")),
                Control::Select => (Action::Select, known.template(Format::Plain)),
                _ => (Action::Fill, known.template(known.format_of(&element.before).unwrap_or_default())),
            };
            let named = if element.control == Control::Radio { vec![known] } else { Vec::new() };
            steps.push(Step {
                action,
                value,
                on: self.locators(element, &named, true),
                frame: element.in_frame,
                ..Step::default()
            });
            placed.push(known.hole.clone());
        }
        steps
    }

    fn applied(&self, at: usize) -> Vec<&Known> {
        self.known.iter().filter(|known| self.applies[at].contains(&known.hole)).collect()
    }

    fn step_on(&self, at: usize, element: &Element) -> Step {
        let gesture = &self.example.gestures[at];
        let is_found = |known: &&Known| {
            known.is_key()
                && (known.since <= gesture.first_exchange
                    || known.parameter.as_ref().is_some_and(|own| self.applies[at].contains(own)))
        };
        let picked = self.applied(at).into_iter().filter(|known| !enters(gesture, known));
        let known: Vec<&Known> = picked.chain(self.known.iter().filter(is_found)).collect();
        let is_only_use = |name: &String| {
            self.gestures_of(name).count() == 1
                || self.known.iter().any(|own| own.hole == *name && !self.is_content(own))
        };
        let follows_typing = at > 0 && self.applies[at].iter().any(|own| self.applies[at - 1].contains(own));
        let must_hold = follows_typing || self.applies[at].iter().any(is_only_use);
        Step { on: self.locators(element, &known, must_hold), frame: element.in_frame, ..Step::default() }
    }

    fn steps_of(&self, at: usize, gesture: &Event) -> Vec<Step> {
        let mut step = Step {
            action: gesture.action,
            sends: self.sends(at),
            awaits: self.awaits(at),
            ..self.step_on(at, &gesture.element)
        };
        let entered: Vec<&Known> = self.applied(at).into_iter().filter(|known| enters(gesture, known)).collect();
        let (before, mut first) = (gesture.element.before.trim(), Vec::new());
        step.value = match (gesture.action, entered.first()) {
            (Action::Goto, _) => without_tokens(&self.address(gesture.first_exchange, &gesture.value)),
            (Action::Copy, _) => Template::default(),
            (Action::Fill, _) if self.is_pasted(at) => Template::hole(COPIED),
            (Action::Fill, _)
                if let Some((key, typed)) = addition(before, &gesture.value)
                    .filter(|_| !entered.iter().any(|own| own.format_of(&gesture.value).is_some())) =>
            {
                first.push(Step {
                    action: Action::Press,
                    value: Template::text(key),
                    on: step.on.clone(),
                    frame: step.frame,
                    ..Step::default()
                });
                (step.action, step.on) = (Action::Type, Vec::new());
                with_holes(typed, &entered)
            }
            (Action::Fill, None) if gesture.element.control == Control::Password => self.password(at),
            (Action::Fill, Some(known)) if is_reformatted(gesture, known) => known.template(Format::Plain),
            (Action::Fill | Action::Prompt, _) => self
                .joined(&gesture.value)
                .unwrap_or_else(|| as_the_field_has_it(with_holes(&gesture.value, &entered), before)),
            (Action::Select | Action::Upload | Action::Check | Action::Pick | Action::Slide, Some(known)) => {
                known.template(Format::Plain)
            }
            _ => Template::text(&gesture.value),
        };
        if gesture.action == Action::Select
            && gesture.value.contains('\n') | before.contains('\n')
            && before.lines().any(|old| !gesture.value.lines().any(|own| own == old))
        {
            first.push(Step { value: Template::default(), sends: Vec::new(), awaits: Vec::new(), ..step.clone() });
        }
        if let Some(onto) = gesture.onto.as_ref().filter(|_| matches!(gesture.action, Action::Drag | Action::Slide)) {
            step.onto = self.step_on(at, onto).on;
        }
        first.push(step);
        first
    }

    fn is_pasted(&self, at: usize) -> bool {
        let gestures = &self.example.gestures;
        let copy = gestures[..at].iter().rfind(|earlier| earlier.action == Action::Copy);
        copy.is_some_and(|copy| is_paste_of(&gestures[at], copy))
    }

    /// A list whose items the pointer went over on its way to the last one is a path through menus.
    pub(super) fn is_path(&self, list: &str, gesture: &Event) -> bool {
        let Some((last, way)) = self.program.parameters[list].example.split_last() else { return false };
        let is_passed = |item: &String| gesture.hovered.iter().any(|element| fold(&element.text) == fold(item));
        gesture.action == Action::Click && !way.is_empty() && gesture.shows(last) && way.iter().all(is_passed)
    }

    fn path_steps(&self, at: usize, gesture: &Event) -> Option<Vec<Step>> {
        let list = self.applies[at].iter().find(|name| self.is_path(name, gesture))?;
        let mut click = self.steps_of(at, gesture).pop()?;
        let hover = Step { action: Action::Hover, each: Some(list.clone()), ..self.step_on(at, &gesture.element) };
        let of_last = |template: &Template| {
            Ok::<_, Infallible>(with_hole_as(template, list, &Part::Hole(Hole::new(list, Format::Last))))
        };
        click.on = click.on.iter().flat_map(|locator| locator.try_map(of_last, of_last)).collect();
        Some(vec![hover, click])
    }

    fn sends(&self, gesture: usize) -> Vec<String> {
        let named = self.writes().into_iter().zip(self.program.writes.keys());
        named.filter(|(at, _)| self.example.seen[*at].gesture == Some(gesture)).map(|(_, name)| name.clone()).collect()
    }

    /// The reads that a gesture set off with the call's values. A page may send them only after a pause.
    fn awaits(&self, gesture: usize) -> Vec<Template> {
        let mut awaits: Vec<Template> = Vec::new();
        for (at, seen) in
            self.example.task().filter(|(_, seen)| seen.gesture == Some(gesture) && !seen.request().navigates)
        {
            let is_read = matches!(self.verdicts[at], Verdict::Read | Verdict::Search | Verdict::Pass);
            let mut line = self.request_line(at);
            if let Some(field) = self.field_for_typed(at, gesture) {
                line.push_text(&format!("?{field}"));
            }
            if is_read
                && seen.has_reply()
                && self.carries_any(at)
                && self.sends(gesture).is_empty()
                && !awaits.contains(&line)
            {
                awaits.push(line);
            }
        }
        awaits.truncate(MAX_AWAITS);
        awaits
    }

    /// The field of a query that has what a gesture typed. It tells a search from the same list without one.
    fn field_for_typed(&self, at: usize, gesture: usize) -> Option<String> {
        let typing = Some(&self.example.gestures[gesture]).filter(|own| own.action == Action::Fill)?;
        let query = self.example.seen[at].request().query();
        let (name, _) = query.iter().find(|(_, text)| !typing.value.is_empty() && text.contains(&typing.value))?;
        Some(url::form_urlencoded::byte_serialize(name.as_bytes()).collect())
    }

    /// For each list whose items were applied one after another, the gestures that did so; or else its name.
    pub(super) fn rounds(&self) -> Vec<Result<Round, String>> {
        let (gestures, mut rounds) = (&self.example.gestures, Vec::new());
        let lists: Vec<String> =
            self.program.parameters.iter().filter(|(_, own)| own.list).map(|(name, _)| name.clone()).collect();
        for list in lists.into_iter().filter(|list| !gestures.iter().any(|gesture| self.is_path(list, gesture))) {
            let items: Vec<&Known> = self.known.iter().filter(|known| known.hole == list).collect();
            let applies = |at: usize, known: &Known| enters(&gestures[at], known) || gestures[at].shows(&known.value);
            let firsts: Option<Vec<usize>> =
                items.iter().map(|item| (0..gestures.len()).find(|at| applies(*at, item))).collect();
            let Some(mut firsts) = firsts else { continue };
            firsts.sort_unstable();
            let length = firsts[1] - firsts[0];
            let is_alike = |at: usize| {
                gestures.get(at + length).is_some_and(|other| {
                    other.action == gestures[at].action && self.applies[at] == self.applies[at + length]
                })
            };
            let start = (firsts[0].saturating_sub(length.saturating_sub(1))..=firsts[0])
                .rev()
                .find(|start| (*start..start + length).all(is_alike));
            match start {
                _ if length == 0 || gestures[firsts[0]].action == Action::Select && length == 1 => {}
                Some(start) => rounds.push(Ok(Round { list, start, length, end: start + length * items.len() })),
                None => rounds.push(Err(list)),
            }
        }
        rounds
    }
}

pub struct Round {
    list: String,
    start: usize,
    /// How many gestures one item takes.
    length: usize,
    end: usize,
}

impl Round {
    pub fn repeats(&self, gesture: usize) -> bool {
        (self.start + self.length..self.end).contains(&gesture)
    }
}

fn with_hole_as(template: &Template, name: &str, other: &Part) -> Template {
    let mut changed = Template::default();
    for part in &template.0 {
        match if matches!(part, Part::Hole(hole) if hole.name == name) { other } else { part } {
            Part::Text(text) => changed.push_text(text),
            part => changed.0.push(part.clone()),
        }
    }
    changed
}

/// An app may remember a search, and then shows its field in place of the button that opens it. A click there will do.
fn opened_search(program: &Program, click: &Step, search: &Step) -> Option<Locator> {
    let is_plain = click.sends.is_empty() && click.templates().all(|own| own.literal().is_some());
    let field = search.on.first().filter(|own| !click.on.contains(own) && click.frame == search.frame)?;
    let is_search = !search.awaits.is_empty() || search.value.holes().any(|hole| program.names_record(&hole.name));
    (click.action == Action::Click && is_plain && search.action == Action::Fill && is_search).then(|| field.clone())
}

/// What was typed before or after the text that a field held, with the key that puts the cursor there.
fn addition<'a>(before: &str, now: &'a str) -> Option<(&'static str, &'a str)> {
    let after = now.trim_start().strip_prefix(before).map(|typed| ("Control+End", typed));
    let is_own_word = |typed: &str| !before.is_empty() && !typed.trim().is_empty();
    let added = after.or_else(|| now.trim_end().strip_suffix(before).map(|typed| ("Control+Home", typed)));
    added.filter(|(_, typed)| is_own_word(typed))
}

/// What the field held before shows how it wants a date or a number, where the example's own value doesn't.
fn as_the_field_has_it(mut template: Template, before: &str) -> Template {
    let has_comma = plain_number(before, ',').is_some() && plain_number(before, '.').is_none();
    if let [Part::Hole(hole)] = template.0.as_mut_slice() {
        match &mut hole.format {
            Format::Date(patterns) => {
                let reads = |pattern: &String| {
                    jiff::civil::Date::strptime(pattern, before)
                        .is_ok_and(|date| date.strftime(pattern).to_string() == before)
                };
                if patterns.iter().any(reads) {
                    patterns.retain(reads);
                }
            }
            Format::Point if has_comma => hole.format = Format::Comma,
            Format::Html | Format::Point => hole.format = Format::Plain,
            _ => {}
        }
    }
    template
}

/// An address without the fields of its query that are tokens or clocks.
fn without_tokens(address: &Template) -> Template {
    let text = address.to_string();
    let (path, query) = text.split_once('?').unwrap_or((&text, ""));
    let kept: Vec<&str> = query.split('&').filter(|pair| !pair.is_empty() && !pair.contains("={@")).collect();
    let text = if kept.is_empty() { path.to_owned() } else { format!("{path}?{}", kept.join("&")) };
    Template::try_from(text).unwrap_or_default()
}
