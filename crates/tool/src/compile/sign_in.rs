//! The part of a recording that signs in. It ends with the form that took a password which was not declared.

use super::draft::Draft;
use super::example::{Task, origin_of};
use super::locators::MAX_LOCATORS;
use crate::program::{Action, Locator, SignIn, Step, Template};
use crate::recording::{Control, Event, Recording};
use crate::scope::USERNAME;
use crate::traffic::Request;

const PASSWORD: &str = "@secret.PASSWORD";
const NEW_PASSWORD: &str = "@secret.NEW_PASSWORD";
const ONE_TIME_CODE: &str = "@secret.ONE_TIME_CODE";

impl Draft<'_> {
    /// The secret for a password field of the task. The one that signs in goes only into a field that asks for it again:
    /// once, and alone or beside another password.
    pub(super) fn password(&self, at: usize) -> Template {
        let is_password = |event: &&Event| event.action == Action::Fill && event.element.control == Control::Password;
        let (example, own) = (self.example, &self.example.gestures[at]);
        let before_task = example.recording.events.iter().filter(|event| event.first_exchange < example.first);
        let signs_in = before_task.filter(is_password).any(|event| event.value == own.value);
        let beside = || {
            (0..example.gestures.len()).filter(|other| *other != at && example.gestures[*other].address == own.address)
        };
        let others: Vec<&Event> = beside().map(|other| &example.gestures[other]).filter(is_password).collect();
        let is_alone = beside().all(|other| example.gestures[other].action != Action::Fill);
        let asks_again = is_alone || !others.is_empty() && others.iter().all(|other| other.value != own.value);
        Template::hole(if signs_in && asks_again { PASSWORD } else { NEW_PASSWORD })
    }
}

pub fn split(recording: &Recording) -> (Option<SignIn>, Task) {
    let is_declared = |event: &Event| recording.arguments.values().flatten().any(|value| *value == event.value);
    let is_password = |event: &Event| event.action == Action::Fill && event.element.control == Control::Password;
    let events = &recording.events;
    let Some(password) = events.iter().position(|event| is_password(event) && !is_declared(event)) else {
        return (None, Task::default());
    };
    let mut end = end_of_form(recording, password);
    // A form that takes arguments, and ends the example, is the task itself: it gives someone a password.
    if end == events.len() && recording.answer.is_none() && events[..end].iter().any(is_declared) {
        return (None, Task::default());
    }
    let code = one_time_code(recording, end);
    if let Some(code) = code {
        end = end_of_form(recording, code);
    }
    // The user's name was typed last before the password, on its page or on the one before.
    let user = events[..password].iter().rposition(|event| event.action == Action::Fill);
    let first_exchange = events[end - 1].first_exchange;
    let mut steps: Vec<Step> = Vec::new();
    for (at, event) in events[..end].iter().enumerate() {
        let is_focus =
            event.action == Action::Click && !matches!(event.element.control, Control::Other | Control::Opener);
        let is_code = event.action == Action::Fill && code.is_some_and(|code| at >= code);
        if is_focus
            || event.value.ends_with("Tab")
            || is_code && Some(at) != code
            || event.action == Action::Goto && at == 0
        {
            continue;
        }
        let value = match event.action {
            Action::Fill if is_code => Template::hole(ONE_TIME_CODE),
            Action::Fill if is_password(event) => Template::hole(PASSWORD),
            Action::Fill if Some(at) == user => Template::hole(USERNAME),
            _ => Template::text(&event.value),
        };
        steps.push(Step {
            action: event.action,
            on: locators(event),
            frame: event.element.in_frame,
            value,
            ..Step::default()
        });
    }
    let task_begins = events.get(end).map_or(recording.exchanges.len(), |event| event.first_exchange);
    let origin = origin_of(events.get(end).map_or(&recording.address, |event| &event.address));
    let posted =
        recording.exchanges[..task_begins].iter().filter(|own| !own.request.is_safe() && !own.request.navigates);
    let mut passes: Vec<Template> = Vec::new();
    for own in posted.filter(|own| !own.request.declares_a_change()) {
        let path = own.request.path();
        let pass = Template::text(&format!("{} {}", own.request.method, path.strip_prefix(&origin).unwrap_or(path)));
        if !passes.contains(&pass) {
            passes.push(pass);
        }
    }
    let username = user.map(|at| events[at].value.clone()).unwrap_or_default();
    (
        Some(SignIn { sign_in: recording.app.clone(), username, passes, steps }),
        Task { first_event: end, first_exchange },
    )
}

fn locators(event: &Event) -> Vec<Locator> {
    let text = |text: &String| Ok::<_, std::convert::Infallible>(Template::text(text));
    event.element.locators.iter().flat_map(|own| own.try_map(text, text)).take(MAX_LOCATORS).collect()
}

/// The number of the event after the one that sent what was typed in this one.
fn end_of_form(recording: &Recording, typed: usize) -> usize {
    let sends = |at: &usize| {
        let next = recording.events.get(at + 1).map_or(recording.exchanges.len(), |event| event.first_exchange);
        let caused = &recording.exchanges[recording.events[*at].first_exchange..next];
        let has_credentials = |request: &Request| request.header("authorization").is_some();
        caused.iter().any(|own| own.request.navigates || !own.request.is_safe() || has_credentials(&own.request))
    };
    (typed..recording.events.len()).find(sends).map_or(recording.events.len(), |at| at + 1)
}

/// A code is typed straight after the password, and is posted before anything of the task is touched.
fn one_time_code(recording: &Recording, from: usize) -> Option<usize> {
    let events = &recording.events;
    let at = (from..events.len())
        .find(|at| events[*at].action != Action::Click || events[*at].element.control == Control::Other)?;
    let end = end_of_form(recording, at);
    let is_of_task = |event: &Event| {
        recording.arguments.values().flatten().any(|value| event.value.contains(value) || event.shows(value))
    };
    let next = events.get(end).map_or(recording.exchanges.len(), |event| event.first_exchange);
    let is_posted = recording.exchanges[events[at].first_exchange..next].iter().any(|own| !own.request.is_safe());
    let has_task_left = end < events.len() || recording.answer.is_some();
    let is_code = events[at].element.control == Control::OneTimeCode
        || is_posted && has_task_left && !events[at..end].iter().any(is_of_task);
    (events[at].action == Action::Fill && is_code).then_some(at)
}
