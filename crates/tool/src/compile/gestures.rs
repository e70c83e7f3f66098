//! Events as the steps that repeat them. Only what served to reach a control is dropped.

use super::indirect;
use crate::program::{Action, Arguments};
use crate::recording::{Control, Event};
use crate::text::{fold_case, whole_at};

/// With the texts that were typed as part of a value which was then picked, each with that value.
pub fn of(events: &[Event], arguments: &Arguments) -> (Vec<Event>, Vec<(String, String)>) {
    let values: Vec<&str> = arguments.values().flatten().map(String::as_str).collect();
    let mut gestures: Vec<Event> = Vec::new();
    for (at, event) in events.iter().enumerate() {
        let next = events.get(at + 1);
        let follows_arrow = at > 0 && events[at - 1].value.starts_with("Arrow");
        // The click that stands for the arrows stands for the key that took their option too.
        let takes_option = follows_arrow
            && matches!(event.value.as_str(), "Enter" | "Space")
            && gestures.last().is_some_and(|last| last.action == Action::Click);
        if !only_moves_on(event, next) && !takes_option {
            add(&mut gestures, event.clone(), &values);
        } else if let Some(last) = gestures.last_mut() {
            last.downloads |= event.downloads;
        }
    }
    let beginnings = complete_typed_parts(&mut gestures, &values);
    let mut gestures = indirect::note_copies(gestures, arguments);
    indirect::note_places(&mut gestures, arguments);
    (gestures, beginnings)
}

/// A Tab that leaves a field is kept if the page then sent something, since a field may save itself when it is left.
fn only_moves_on(event: &Event, next: Option<&Event>) -> bool {
    let is_tab = event.action == Action::Press && event.value.ends_with("Tab");
    let is_quiet = next.is_some_and(|next| next.first_exchange == event.first_exchange);
    let is_in_field = matches!(event.element.control, Control::Text | Control::Number | Control::Editor);
    let turns_calendar = event.action == Action::Pick && event.value.is_empty();
    is_tab && (is_quiet || !is_in_field) || turns_calendar
}

fn add(gestures: &mut Vec<Event>, mut event: Event, values: &[&str]) {
    let is_on_same = |other: &Event| other.element.id == event.element.id;
    let is_arrow = |other: &Event| other.action == Action::Press && other.value.starts_with("Arrow");
    let shows_value = |text: &str| values.iter().any(|value| whole_at(&fold_case(text), &fold_case(value)).is_some());
    let ends_on_value =
        |other: &Event| is_arrow(other) && other.onto.as_ref().is_some_and(|onto| shows_value(&onto.text));
    match (event.action, event.value.as_str()) {
        (Action::Press, "Enter" | "Space")
            if event.element.control == Control::Other && !event.element.text.is_empty() =>
        {
            (event.action, event.value) = (Action::Click, String::new());
        }
        (Action::Press, _) if ends_on_value(&event) => {
            // How many arrows lead to an option depends on the record. The first may have opened the list.
            let arrows = gestures.iter().rev().take_while(|other| is_arrow(other)).count();
            let opens = event.element.control == Control::Opener && arrows > 0;
            gestures.truncate(gestures.len() - arrows + usize::from(opens));
            (event.action, event.value, event.element) =
                (Action::Click, String::new(), event.onto.clone().unwrap_or_default());
        }
        (Action::Fill, _) => {
            let is_line_break = |other: &Event| other.value.ends_with("Enter") && event.value.contains('\n');
            let is_own_key = |other: &Event| other.action == Action::Press && (is_line_break(other) || is_arrow(other));
            let goes_on = |other: &Event| is_on_same(other) && (other.action == Action::Fill || is_own_key(other));
            let is_quiet_click =
                |other: &Event| other.action == Action::Click && other.first_exchange == event.first_exchange;
            let count = gestures
                .iter()
                .rev()
                .take_while(|other| goes_on(other) || is_on_same(other) && is_quiet_click(other) && !is_list(other))
                .count();
            for earlier in gestures.split_off(gestures.len() - count).into_iter().rev() {
                event.first_exchange = earlier.first_exchange;
                event.standing.extend(earlier.standing);
                (event.element, event.hovered) = (earlier.element, earlier.hovered);
            }
            // A click on a tag in the field's own box only put the cursor there, and the tag is the example's.
            if let Some(click) = gestures.last_mut().filter(|last| is_in_box_of(last, &event)) {
                click.element = event.element.clone();
            }
            // A key that opens a cell's editor is the first of the text.
            if gestures.last().is_some_and(|last| last.action == Action::Press && last.value == event.element.before) {
                event.element.before.clear();
            }
        }
        (Action::Slide, _) => {
            // Only the number that it ends on counts, and that is no name for the element that shows it.
            let moved = gestures.iter().rev().take_while(|other| is_on_same(other) && other.action == Action::Slide);
            if let Some(first) = gestures.drain(gestures.len() - moved.count()..).next() {
                event.first_exchange = first.first_exchange;
            }
            // A click on the handle only gave it the keys, and may move it.
            gestures.pop_if(|last| last.action == Action::Click && last.element.id == event.element.id);
            for element in [&mut event.element].into_iter().chain(&mut event.onto) {
                element.locators.retain(|locator| locator.has.as_ref().is_none_or(|text| text.parse::<f64>().is_err()));
                (element.control, element.place) = (Control::Readonly, None);
            }
        }
        (Action::Click, "Triple") => drop(gestures.pop_if(|last| last.action == Action::Dblclick && is_on_same(last))),
        (Action::Select, _) => drop(gestures.pop_if(|last| last.action == Action::Select && is_on_same(last))),
        // A button has opened the chooser of a field that nobody sees.
        (Action::Upload, _) => {
            let is_chooser = |last: &mut Event| last.action == Action::Click && last.element.control == Control::File;
            gestures.pop_if(is_chooser);
        }
        _ => {}
    }
    gestures.push(event);
}

fn is_in_box_of(click: &Event, fill: &Event) -> bool {
    let (locators, label) = (&click.element.locators, fill.element.names.first());
    let is_plain = click.element.control == Control::Other && locators.iter().all(|own| own.role.is_none());
    click.action == Action::Click
        && is_plain
        && is_list(fill)
        && locators.iter().any(|own| own.has.is_some() && own.has.as_ref() == label)
}

/// The field of a drawn list may show its options only after a click.
fn is_list(event: &Event) -> bool {
    event.element.locators.iter().any(|own| own.role.as_deref() == Some("combobox"))
}

fn complete_typed_parts(gestures: &mut [Event], values: &[&str]) -> Vec<(String, String)> {
    let mut beginnings = Vec::new();
    for at in 0..gestures.len() {
        let typed = fold_case(&gestures[at].value);
        if gestures[at].action != Action::Fill || typed.is_empty() || values.iter().any(|own| fold_case(own) == typed) {
            continue;
        }
        let picked_next = |value: &&&str| {
            let later = gestures[at + 1..].iter().take_while(|later| later.action != Action::Fill);
            fold_case(value).contains(&typed) && later.into_iter().any(|later| later.shows(value))
        };
        if let Some(value) = values.iter().find(picked_next) {
            beginnings.push((std::mem::replace(&mut gestures[at].value, (*value).to_owned()), (*value).to_owned()));
        }
    }
    beginnings
}
