//! Declared values that no gesture enters and no element shows, and texts that were taken from the page.
//!
//! Such a value may be an element's place among its like, or the label of a cell whose text was typed. The gestures are
//! rewritten to say so, and the rest of the compiler treats them like any other.

use crate::program::{Action, Arguments};
use crate::recording::{Control, Element, Event};
use crate::text::{fold, whole_at};

/// The values that no gesture accounts for, as often as they were declared.
fn unused<'a>(gestures: &[Event], arguments: &'a Arguments) -> Vec<&'a str> {
    let single = arguments.values().filter(|values| values.len() == 1).flatten();
    let mut open: Vec<&str> = single.map(String::as_str).collect();
    for gesture in gestures {
        let seen = Event { onto: gesture.onto.clone().filter(|_| gesture.action == Action::Drag), ..gesture.clone() };
        let is_used = |value: &str| whole_at(&gesture.value, value).is_some() || seen.shows(value);
        let mut used: Vec<&str> = open.iter().copied().filter(|value| is_used(value)).collect();
        used.sort_unstable();
        used.dedup();
        for value in used {
            if let Some(at) = open.iter().position(|other| *other == value) {
                open.remove(at);
            }
        }
    }
    // A control that has a value already gets a step of its own.
    open.retain(|value| {
        gestures.iter().flat_map(|gesture| &gesture.standing).all(|control| fold(&control.before) != fold(value))
    });
    let segments = gestures.iter().flat_map(|gesture| gesture.address.split(['/', '?', '&', '=', '#']));
    open.retain(|value| !segments.clone().any(|segment| segment == *value));
    open
}

/// Gives elements their places as their only locators, where each unused number is the place of just one.
pub fn note_places(gestures: &mut [Event], arguments: &Arguments) {
    let open = unused(gestures, arguments);
    let mut elements: Vec<&mut Element> = Vec::new();
    for gesture in gestures {
        // An element that a value names is at its place by chance.
        let alone = Event { element: gesture.element.clone(), ..Event::default() };
        if arguments.values().flatten().all(|value| !alone.shows(value)) {
            elements.push(&mut gesture.element);
        }
        elements.extend(gesture.onto.as_mut().filter(|_| gesture.action == Action::Drag));
    }
    for value in &open {
        let is_there =
            |element: &Element| element.place.as_ref().is_some_and(|place| place.nth.as_deref() == Some(value));
        let mut ids: Vec<&String> =
            elements.iter().filter(|element| is_there(element)).map(|element| &element.id).collect();
        ids.sort_unstable();
        ids.dedup();
        if ids.len() != open.iter().filter(|other| *other == value).count() {
            continue;
        }
        for element in elements.iter_mut().filter(|element| is_there(element)) {
            element.locators = element.place.iter().cloned().collect();
        }
    }
}

/// Keeps a `Copy` only where its text was pasted, and adds one where a typed text stands in the row of an unused value.
pub fn note_copies(gestures: Vec<Event>, arguments: &Arguments) -> Vec<Event> {
    let open = unused(&gestures, arguments);
    let is_declared = |text: &str| arguments.values().flatten().any(|value| fold(value) == fold(text));
    let mut kept = Vec::new();
    for (at, gesture) in gestures.iter().enumerate() {
        let mut gesture = gesture.clone();
        if gesture.action == Action::Copy {
            let mut later = gestures[at + 1..].iter().take_while(|later| later.action != Action::Copy);
            if is_declared(&gesture.value) || !later.any(|later| is_paste_of(later, &gesture)) {
                continue;
            }
        } else if let Some(cell) = gesture.onto.take_if(|_| gesture.action == Action::Fill) {
            let element = Element { control: Control::Readonly, ..cell };
            let copy =
                Event { action: Action::Copy, element, hovered: Vec::new(), standing: Vec::new(), ..gesture.clone() };
            if !is_declared(&gesture.value) && open.iter().any(|value| copy.shows(value)) {
                kept.push(copy);
            }
        }
        kept.push(gesture);
    }
    kept
}

pub fn is_paste_of(gesture: &Event, copy: &Event) -> bool {
    gesture.action == Action::Fill && fold(&gesture.value) == fold(&copy.value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_number_is_a_place_only_if_nothing_else_accounts_for_it_or_names_the_element() {
        let is_placed = |name: &str, standing: &str| {
            let element = json!({"locators": [{"role": "tab", "name": name}], "place": {"css": "li", "nth": "2"}});
            let click = json!({"element": element, "standing": [{"before": standing}]});
            let mut gestures = [serde_json::from_value(click).unwrap()];
            let arguments =
                [("count", "2"), ("hall", "North")].map(|(name, value)| (name.to_owned(), vec![value.to_owned()]));
            note_places(&mut gestures, &arguments.into());
            gestures[0].element.locators[0].nth.is_some()
        };
        assert_eq!([is_placed("Stock", ""), is_placed("Stock", "2"), is_placed("North", "")], [true, false, false]);
    }
}
