//! A person's gestures in place of some of a program's steps.

use std::ops::Range;

use super::known::{locators_of, values_of};
use crate::compile::gestures;
use crate::compile::values::{Known, with_holes};
use crate::program::{Action, Escape, Format, Kind, Program, Step, Template};
use crate::recording::{Control, Element, Event};
use crate::scope::Scope;
use crate::text::{letters, quote};

/// Whether some events have given a step's value to a control. Nothing if it is no step that gives one.
pub fn is_shown(scope: &Scope, step: &Step, events: &[Event]) -> Option<bool> {
    if !matches!(step.action, Action::Fill | Action::Select | Action::Check | Action::Pick | Action::Upload) {
        return None;
    }
    let wanted = letters(&scope.text(&step.value, Escape::None).ok()?);
    let gives_it = |event: &Event| match event.action {
        // What is typed into a drawn list only searches its options.
        Action::Fill => step.action == Action::Fill && letters(&event.value) == wanted,
        Action::Click => !wanted.is_empty() && letters(&event.element.text) == wanted,
        _ => letters(&event.value) == wanted,
    };
    Some(events.last().is_some_and(gives_it))
}

/// The program with the events in place of the steps at some places, or why they can't stand for those.
pub fn with_shown(scope: &Scope, events: &[Event], places: Range<usize>) -> Result<Program, String> {
    let (program, mut mended) = (&scope.program, Program::clone(&scope.program));
    let known = values_of(scope, &scope.arguments.keys().collect::<Vec<_>>());
    // The dialogs that a step opens are answered with it.
    let is_answer = |action: Action| matches!(action, Action::Dialog | Action::Prompt);
    let answered = events.iter().rev().take_while(|own| is_answer(own.action)).count();
    let following = program.steps[places.end..].iter().take_while(|own| is_answer(own.action)).count();
    let places = places.start..places.end + answered.min(following);
    let (old, mut steps) = (&program.steps[places.clone()], Vec::new());
    for gesture in gestures::of(events, &scope.arguments).0 {
        let hover = |element: &Element| Step { action: Action::Hover, ..step_on(element, &known) };
        let step =
            Step { action: gesture.action, value: value_of(&gesture, &known)?, ..step_on(&gesture.element, &known) };
        let step = Step { onto: gesture.onto.iter().flat_map(|own| step_on(own, &known).on).collect(), ..step };
        if step.action.needs_element() && step.on.is_empty() {
            return Err(format!("nothing tells {} from the other elements", quote(&gesture.element.text)));
        } else if let Some(hole) = step.value.only_hole().filter(|_| step.action == Action::Select) {
            mended.parameters[&hole.name].kind = Kind::Option;
        }
        match old.iter().find(|own| own.action == step.action && own.on.iter().any(|own| step.on.contains(own))) {
            Some(same) => steps.push(Step { sends: Vec::new(), ..same.clone() }),
            None => steps.extend(gesture.hovered.iter().map(hover).filter(|own| !own.on.is_empty()).chain([step])),
        }
    }
    let applied = program.parameters_of(&steps);
    if let Some(name) = program.parameters_of(old).into_iter().find(|name| !applied.contains(name)) {
        let value = scope.in_words(&Template::hole(name));
        return Err(format!("nothing that was shown uses {}, which is the value of {name}", quote(&value)));
    }
    let sends: Vec<String> = old.iter().flat_map(|own| own.sends.clone()).collect();
    match steps.last_mut() {
        Some(last) => last.sends = sends,
        None if sends.is_empty() && !old.is_empty() => {}
        None => return Err("no step was shown".to_owned()),
    }
    for step in steps.iter_mut().filter(|_| old.len() == 1) {
        step.each.clone_from(&old[0].each);
    }
    mended.steps.splice(places, steps);
    Ok(mended)
}

fn step_on(element: &Element, known: &[Known]) -> Step {
    Step { on: locators_of(element, known, false), frame: element.in_frame, ..Step::default() }
}

fn value_of(gesture: &Event, known: &[Known]) -> Result<Template, String> {
    let arguments = known.iter().filter(|own| !own.is_key());
    let arguments: Vec<&Known> =
        arguments.filter(|own| (own.kind == Kind::Boolean) == (gesture.action == Action::Check)).collect();
    let whole = arguments.iter().find(|own| own.format_of(&gesture.value).is_some());
    let is_secret = matches!(gesture.element.control, Control::Password | Control::OneTimeCode);
    Ok(match gesture.action {
        Action::Fill if is_secret && whole.is_none() => {
            return Err("a secret was typed that is no argument; record the tool again".to_owned());
        }
        Action::Fill | Action::Prompt => with_holes(&gesture.value, &arguments),
        Action::Select | Action::Check | Action::Pick | Action::Upload if let Some(whole) = whole => {
            whole.template(Format::Plain)
        }
        _ => Template::text(&gesture.value),
    })
}
