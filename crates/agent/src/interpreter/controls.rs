//! Each kind of step. A control is given its goal, and the value that it then holds decides.

use jiff::civil::Date;
use trodden_browser::{BrowserError, Facts, Obstacle};
use trodden_page::Action as Input;
use trodden_tool::program::{Action, Escape, Locator, Step, Template};
use trodden_tool::{COPIED, Scope, Stop, StopKind, letters, named_by, quote, quote_all};

use super::steps::{Tried, attempt};
use super::visit::Visit;
use crate::calendar;
use crate::error::{OrStop, Outcome};
use crate::secrets::check_field;

const MAX_SLIDES: usize = 1000;

fn hindered(kind: StopKind, reason: impl Into<String>) -> Tried {
    Ok(Err(Stop::new(kind, reason)))
}

impl Visit<'_> {
    pub fn act(&mut self, step: &Step, hovers: &[Step], scope: &Scope) -> Outcome {
        let text = || scope.text(&step.value, Escape::None);
        match step.action {
            Action::Goto => self.go_to(&scope.address(&step.value)?),
            Action::Route => self.browser.route(&scope.address(&step.value)?).or_stop(),
            Action::Back => self.browser.act(&Input::Back, None, "").or_stop(),
            Action::Dialog => self.answer_dialog(&Input::Dialog, &text()?),
            Action::Prompt => self.answer_dialog(&Input::Prompt, &text()?),
            Action::Type => self.browser.insert(&text()?).or_stop(),
            Action::Pick => self.pick(&text()?, step.frame),
            // What needed a box to be scrolled says so at its own step.
            Action::Scroll if self.locate(&step.on, step.frame, scope)?.len() != 1 => Ok(()),
            Action::Press if step.on.is_empty() => self.browser.act(&Input::Press, None, &text()?).or_stop(),
            _ => self.on_element(step, hovers, scope, &mut |visit, element| visit.act_on(element, step, scope)),
        }
    }

    fn act_on(&mut self, element: &str, step: &Step, scope: &Scope) -> Tried {
        let facts = match self.browser.facts(element) {
            Ok(facts) => facts,
            Err(error) => return attempt(Err(error)),
        };
        self.note_default(step, &facts, scope);
        let text = || scope.text(&step.value, Escape::None);
        let mut input = |action: Input, value: &str| attempt(self.browser.act(&action, Some(element), value));
        match step.action {
            Action::Fill => self.fill(element, &facts, step, &text()?),
            Action::Select => self.select(element, &facts, &scope.texts(&step.value)?),
            Action::Check if facts.is_checked == (text()? == "true") => Ok(Ok(())),
            Action::Click if !step.value.0.is_empty() => attempt(self.browser.click_with(element, &text()?)),
            Action::Dblclick => input(Input::DoubleClick, ""),
            Action::Hover => input(Input::Hover, ""),
            Action::Press => input(Input::Press, &text()?),
            Action::Drag => self.drag(step, scope),
            Action::Slide => self.slide(element, step, scope),
            Action::Scroll => attempt(self.browser.scroll_to_end(element, text()? == "end")),
            Action::Copy => {
                let copied = self.browser.text_of(element);
                attempt(copied.map(|text| drop(self.scope.given.insert(COPIED.to_owned(), text))))
            }
            Action::Upload => {
                let path = |name: String| self.paths.get(&name).cloned().unwrap_or(name);
                let paths: Vec<String> = scope.texts(&step.value)?.into_iter().map(path).collect();
                attempt(self.browser.give_files(element, &paths))
            }
            _ => input(Input::Click, ""),
        }
    }

    /// Notes a parameter whose field, or the control that has just opened its list, shows its value already.
    fn note_default(&mut self, step: &Step, facts: &Facts, scope: &Scope) {
        let opener = std::mem::replace(&mut self.noted.last_shown, facts.shown.clone());
        let shown = if step.action == Action::Click { &opener } else { &facts.shown };
        for hole in step.templates().flat_map(Template::holes) {
            if scope.arguments.get(&hole.name).is_some_and(|values| letters(&values.concat()) == letters(shown)) {
                self.scope.left_alone.push(hole.name.clone());
            }
        }
    }

    /// A page that doesn't ask this time needs no answer.
    fn answer_dialog(&mut self, action: &Input, value: &str) -> Outcome {
        if self.browser.dialog().is_none() {
            let quiet = self.quiet();
            self.browser.idle(quiet).or_stop()?;
        }
        if self.browser.dialog().is_some() { self.browser.act(action, None, value).or_stop() } else { Ok(()) }
    }

    /// A text is put in at once, and key by key where that doesn't hold.
    fn fill(&mut self, element: &str, facts: &Facts, step: &Step, text: &str) -> Tried {
        if let Some(secret) = step.value.holes().find_map(|hole| hole.name.strip_prefix("@secret.")) {
            return self.fill_secret(element, facts, secret, text);
        }
        match self.browser.act(&Input::Fill, Some(element), text) {
            Err(BrowserError::Obstacle(Obstacle::NotEditable)) if let Some(date) = self.date_of(&step.value) => {
                self.browser.act(&Input::Click, Some(element), "").or_stop()?;
                return self.pick(&date, step.frame).map(Ok);
            }
            Err(error) => return attempt(Err(error)),
            Ok(()) => {}
        }
        // A field may put its own marks into a text, or take the text out as a tag.
        let held =
            |visit: &mut Self| visit.browser.facts(element).ok().and_then(|facts| facts.value).map(|own| letters(&own));
        let wanted = letters(text);
        if held(self).is_some_and(|own| {
            !own.contains(&wanted) && (own.is_empty() || wanted.contains(&own) || own.len() == wanted.len())
        }) {
            attempt(self.browser.type_keys(element, text))?.ok();
            if held(self).is_some_and(|own| !own.is_empty() && own.len() < wanted.len() && wanted.starts_with(&own)) {
                return Err(Stop::new(
                    StopKind::Argument,
                    format!("the field keeps only the beginning of {}", quote(text)),
                ));
            }
        }
        if held(self).is_some_and(|own| !own.contains(&wanted)) {
            self.noted.was_taken_out.push(element.to_owned());
        }
        if !step.sends.is_empty() {
            self.browser.leave(element).or_stop()?;
        }
        Ok(Ok(()))
    }

    fn date_of(&self, value: &Template) -> Option<String> {
        let date = self.scope.arguments.get(&value.only_hole()?.name)?.first()?;
        date.parse::<Date>().is_ok().then(|| date.clone())
    }

    fn fill_secret(&mut self, element: &str, facts: &Facts, name: &str, text: &str) -> Tried {
        check_field(self.browser, name, facts)?;
        if name != trodden_page::redact::ONE_TIME_CODE {
            return attempt(self.browser.act(&Input::Fill, Some(element), text));
        }
        // With a box for each digit, the page moves on to the next box by itself.
        attempt(self.browser.type_keys(element, text))
    }

    fn select(&mut self, element: &str, facts: &Facts, values: &[String]) -> Tried {
        let mut codes = Vec::new();
        for value in values.iter().filter(|value| !value.is_empty()).flat_map(|value| value.lines()) {
            let mut named = named_by(value, &facts.options, |(label, _)| label);
            if named.is_empty() {
                named = facts.options.iter().filter(|(_, code)| code == value).collect();
            }
            named.dedup_by_key(|(_, code)| code);
            let [(_, code)] = named.as_slice() else {
                let labels: Vec<String> = facts.options.iter().map(|(label, _)| label.clone()).collect();
                let (kind, count) = if named.is_empty() {
                    (StopKind::NoOption, "no option")
                } else {
                    (StopKind::Namesakes, "several options")
                };
                return Ok(Err(Stop::new(
                    kind,
                    format!("it has {count} {}; it offers {}", quote(value), quote_all(&labels)),
                )
                .among(labels)));
            };
            self.scope.chosen.insert(value.to_owned(), code.clone());
            self.gatekeeper.rules().scope.chosen.insert(value.to_owned(), code.clone());
            codes.push(code.clone());
        }
        if codes.is_empty() && !facts.is_multiple {
            codes.extend(facts.options.iter().map(|(_, code)| code.clone()).find(String::is_empty));
        }
        attempt(self.browser.choose(element, &codes))
    }

    fn drag(&mut self, step: &Step, scope: &Scope) -> Tried {
        let only = |visit: &mut Self, locators: &[Locator]| {
            Ok(<[String; 1]>::try_from(visit.locate(locators, step.frame, scope)?).ok())
        };
        match only(self, &step.onto)?.zip(only(self, &step.on)?) {
            Some(([onto], [element])) => attempt(self.browser.act(&Input::Drag, Some(&element), &onto)),
            None => hindered(StopKind::Element, "the place to drop it is not on the page"),
        }
    }

    /// Each key must bring the slider's number nearer.
    fn slide(&mut self, element: &str, step: &Step, scope: &Scope) -> Tried {
        let text = scope.text(&step.value, Escape::None)?;
        let wanted: f64 =
            text.parse().map_err(|_| Stop::new(StopKind::Argument, format!("{} is no number", quote(&text))))?;
        let mut distance = f64::INFINITY;
        for _ in 0..MAX_SLIDES {
            let found = self.locate(&step.onto, step.frame, scope)?;
            let shown = if let [display] = found.as_slice() { self.browser.text_of(display).ok() } else { None };
            let Some(shown) = shown.and_then(|shown| shown.parse::<f64>().ok()) else {
                return hindered(StopKind::Element, "its number is not on the page");
            };
            if shown == wanted {
                return Ok(Ok(()));
            } else if (wanted - shown).abs() >= distance {
                return Err(Stop::new(
                    StopKind::NoOption,
                    format!("the slider doesn't go to {text}, and stays at {shown}"),
                ));
            }
            distance = (wanted - shown).abs();
            let key = if wanted > shown { "ArrowUp" } else { "ArrowDown" };
            if let Err(hindrance) = attempt(self.browser.act(&Input::Press, Some(element), key))? {
                return Ok(Err(hindrance));
            }
            self.settle()?;
        }
        Err(Stop::new(StopKind::Argument, format!("{text} is more than {MAX_SLIDES} keys away on the slider")))
    }

    fn pick(&mut self, date: &str, in_frame: bool) -> Outcome {
        let day =
            date.parse().map_err(|_| Stop::new(StopKind::Element, format!("can't pick {date}: it is no date")))?;
        let picked = calendar::pick(self.browser, day, in_frame);
        self.gatekeeper.failure().and(picked)
    }
}
