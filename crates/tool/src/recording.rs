//! A tool's example: all that the recorder saw. It holds secrets, and so is compiled in memory.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::program::{Action, Locator};
use crate::text::{fold_case, whole_at};
use crate::traffic::Exchange;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recording {
    pub tool: String,
    pub app: String,
    pub description: String,
    /// The values that the teacher declared.
    pub arguments: IndexMap<String, Vec<String>>,
    pub answer: Option<String>,
    /// When it ended, in milliseconds since 1970.
    pub ended: i64,
    pub events: Vec<Event>,
    pub exchanges: Vec<Exchange>,
    /// Some of the example's reads, made again after its end.
    pub afterwards: Vec<Exchange>,
    /// The values of the page's cookies and storage at the end.
    pub tokens: Vec<String>,
    /// What its requests carried that may be a credential. None of it becomes a constant.
    pub credentials: Vec<String>,
    /// What its requests carried that stands in no reply, no script and no event, so that the page has computed it.
    pub computed: Vec<String>,
    /// The last page as it was drawn, in HTML, and its address.
    pub screen: String,
    pub address: String,
    /// The page of the last event, as it was drawn before the first event on it.
    pub first_screen: String,
    /// The browser's, if its tab was still open at the end.
    pub language: String,
    pub time_zone: String,
    /// What the page announced, each with the number of events before it.
    pub notices: Vec<(usize, String)>,
    /// Whether it ends with a write that was held, so that nothing shows what that would have changed.
    pub is_rehearsal: bool,
}

impl Recording {
    /// The values of its posted requests that no reply and no event has, each with the texts by which a script would
    /// hold it. A measure, such as a duration, has none, since its digits stand in many a drawing.
    pub fn unexplained(&self) -> Vec<(String, Vec<String>)> {
        let events = serde_json::to_string(&(&self.events, &self.arguments)).unwrap_or_default();
        let mut found: Vec<(String, Vec<String>)> = Vec::new();
        for (at, exchange) in self.exchanges.iter().enumerate().filter(|(_, own)| !own.request.is_safe()) {
            let is_served = |text: &str| {
                events.contains(text)
                    || self.exchanges[..at].iter().any(|own| own.body().contains(text) || own.address().contains(text))
            };
            for (_, value) in exchange.request.fields().pairs() {
                let is_measure = value.contains('.') && value.parse::<f64>().is_ok();
                let words =
                    if is_measure { vec![value] } else { value.split(|c: char| !c.is_ascii_alphanumeric()).collect() };
                let new: Vec<String> = words.into_iter().filter(|word| !is_served(word)).map(str::to_owned).collect();
                if !new.is_empty() && found.iter().all(|(own, _)| own != value) {
                    found.push((value.to_owned(), if is_measure { Vec::new() } else { new }));
                }
            }
        }
        found
    }
}

/// One thing that the user did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Event {
    pub action: Action,
    pub value: String,
    /// The tab's, just before it.
    pub address: String,
    pub element: Element,
    /// Where a drag ended, the option that a key made the active one, a slider's number, or the cell that has a typed text.
    pub onto: Option<Element>,
    /// The elements that the pointer was on when this one came into view.
    pub hovered: Vec<Element>,
    /// The controls that held a declared value just before it, each with that value in `before`.
    pub standing: Vec<Element>,
    pub downloads: bool,
    /// How many exchanges came before it.
    pub first_exchange: usize,
}

impl Event {
    /// Whether its element, or that element's row or place, shows a value.
    pub(crate) fn shows(&self, value: &str) -> bool {
        let value = fold_case(value);
        let holds = |text: &Option<String>| text.iter().any(|text| whole_at(&fold_case(text), &value).is_some());
        [&self.element].into_iter().chain(&self.onto).any(|element| {
            let has_name = !element.control.shows_choice();
            element.locators.iter().any(|locator| {
                holds(&locator.has) || holds(&locator.nth) || has_name && (holds(&locator.name) || holds(&locator.text))
            })
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Element {
    /// Equal for the same element.
    pub id: String,
    pub control: Control,
    pub in_frame: bool,
    /// Best first. Each gave just this element.
    pub locators: Vec<Locator<String>>,
    /// A locator by its place among its like, if a declared value is that place.
    pub place: Option<Locator<String>>,
    /// Its label, and its `name` and `id` in the markup.
    pub names: Vec<String>,
    /// Its own text, unless it is a field.
    pub text: String,
    /// What it held before the event.
    pub before: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    #[default]
    Other,
    Text,
    /// A field that takes no keys, and shows what is chosen elsewhere.
    Readonly,
    Number,
    /// Rich text.
    Editor,
    Password,
    OneTimeCode,
    /// A list of the browser's own.
    Select,
    Toggle,
    Radio,
    /// It opens a list or a menu, and may show the present choice.
    Opener,
    File,
}

impl Control {
    /// Whether its text is what it holds just now, and so no name for it.
    pub fn shows_choice(self) -> bool {
        !matches!(self, Self::Other | Self::Radio | Self::Toggle)
    }
}
