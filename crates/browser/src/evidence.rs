//! The events of a tool's example, as `evidence.js` reports them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trodden_tool::Recording;
use trodden_tool::program::Action;
use trodden_tool::recording::{Element, Event};

use crate::{BrowserError, Result};

pub const BINDING: &str = "troddenWitnesses";
pub const WORLD: &str = "trodden-watch";
/// What the script needs before it, where no recorder's script has run.
pub const GROUNDWORK: &str = concat!(
    include_str!("script/roles.js"),
    include_str!("script/tree.js"),
    include_str!("script/actions.js"),
    "const isWatching = true;",
);
const SCRIPT: &str = concat!(
    include_str!("script/locators.js"),
    include_str!("script/calendar.js"),
    include_str!("script/reading.js"),
    include_str!("script/description.js"),
    include_str!("script/evidence.js"),
);

/// What the teacher has declared, so that the page can say where it stands.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Declared {
    /// Every spelling of every value.
    pub values: Vec<String>,
    /// The names of the parameters that are true or false.
    pub booleans: Vec<String>,
    /// The task's words, if its values aren't all known yet.
    pub sentence: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum News {
    Event(Box<Event>),
    Amendment(Amendment),
    Notice(String),
    /// A page as it is drawn before the first event on it.
    Screen(String),
    Failure(String),
}

/// The last event has gone on, or has turned out to be another.
#[derive(Deserialize)]
struct Amendment {
    action: Option<Action>,
    value: Option<String>,
    element: Option<Box<Element>>,
    onto: Option<Box<Element>>,
}

pub struct Evidence {
    declared: Declared,
    events: Vec<Event>,
    /// How many of them came before the last step that Trodden took.
    before_step: usize,
    notices: Vec<(usize, String)>,
    first_screen: String,
    failure: Option<String>,
    /// The exchanges that were held, and are the example's writes all the same.
    pub rehearsed: Vec<usize>,
}

/// The step by which a dialog was closed.
pub fn answer_of(closed: &Value) -> (trodden_page::Action, &str) {
    match (closed["result"] == true, closed["userInput"].as_str().unwrap_or_default()) {
        (true, "") => (trodden_page::Action::Dialog, "accept"),
        (true, typed) => (trodden_page::Action::Prompt, typed),
        (false, _) => (trodden_page::Action::Dialog, "dismiss"),
    }
}

impl Evidence {
    pub fn new(declared: Declared) -> Self {
        let (events, before_step, notices, first_screen, failure, rehearsed) = Default::default();
        Self { declared, events, before_step, notices, first_screen, failure, rehearsed }
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    pub fn begin_step(&mut self) {
        self.before_step = self.events.len();
    }

    pub fn forget_step(&mut self) {
        self.events.truncate(self.before_step);
        self.notices.retain(|(events, _)| *events <= self.before_step);
    }

    fn script(&self) -> String {
        format!("const declared = {};\n{SCRIPT}", json!(self.declared))
    }

    /// The calls that have each document of a session run a script, and then this one's.
    pub fn calls(evidence: Option<&Self>, script: &str) -> [(&'static str, Value); 2] {
        let own = evidence.map(Self::script).unwrap_or_default();
        let failure = format!("{BINDING}(JSON.stringify({{failure: String(error)}}))");
        let source = format!("try {{ (() => {{ {script}\n{own} }})() }} catch (error) {{ {failure} }}");
        [
            ("Runtime.addBinding", json!({"name": BINDING, "executionContextName": WORLD})),
            (
                "Page.addScriptToEvaluateOnNewDocument",
                json!({"source": source, "worldName": WORLD, "runImmediately": true}),
            ),
        ]
    }

    /// `exchanges` is how many there have been.
    pub fn hear(&mut self, payload: &str, exchanges: usize) {
        match serde_json::from_str(payload).unwrap_or_else(|error| News::Failure(error.to_string())) {
            News::Event(event) => self.events.push(Event { first_exchange: exchanges, ..*event }),
            News::Amendment(amendment) => self.amend(amendment),
            News::Notice(text) => self.notices.push((self.events.len(), text)),
            News::Screen(markup) => self.first_screen = markup,
            News::Failure(cause) => drop(self.failure.get_or_insert(cause)),
        }
    }

    fn amend(&mut self, Amendment { action, value, element, onto }: Amendment) {
        let clicks = self.events.iter().rev().take_while(|event| event.action == Action::Click).count();
        let follows_key = self.events.last().is_some_and(|last| last.action == Action::Press);
        if action.is_some_and(|action| if action == Action::Slide { !follows_key } else { clicks == 0 }) {
            return;
        } else if action == Some(Action::Dblclick) && clicks > 1 {
            self.events.pop();
        }
        let Some(last) = self.events.last_mut() else { return };
        last.action = action.unwrap_or(last.action);
        last.onto = onto.map(|own| *own);
        if let Some(element) = element.filter(|_| last.action == Action::Click) {
            last.element = *element;
        }
        if let Some(value) = value.filter(|_| last.action == Action::Fill || action.is_some()) {
            last.value = value;
        }
    }

    pub fn note_browser_step(
        &mut self,
        action: &trodden_page::Action,
        value: &str,
        address: String,
        first_exchange: usize,
    ) {
        let action = match action {
            trodden_page::Action::Goto => Action::Goto,
            trodden_page::Action::Back => Action::Back,
            trodden_page::Action::Prompt => Action::Prompt,
            _ => Action::Dialog,
        };
        let first_exchange = first_exchange.max(self.events.last().map_or(0, |last| last.first_exchange));
        let address =
            if address.is_empty() { self.events.last().map_or(address, |last| last.address.clone()) } else { address };
        self.events.push(Event { action, value: value.to_owned(), address, first_exchange, ..Event::default() });
    }

    pub fn note_download(&mut self) {
        if let Some(last) = self.events.last_mut() {
            last.downloads = true;
        }
    }

    pub fn recording(&self) -> Result<Recording> {
        match &self.failure {
            Some(cause) => Err(BrowserError::Script(cause.clone())),
            None => Ok(Recording {
                events: self.events.clone(),
                notices: self.notices.clone(),
                first_screen: self.first_screen.clone(),
                ..Recording::default()
            }),
        }
    }
}
