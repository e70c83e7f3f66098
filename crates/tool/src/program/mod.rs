//! A tool's program, as docs/programs.md describes it. These types are its file format.

mod arguments;
mod calls;
mod check;
mod escape;
mod file;
mod format;
mod merge;
mod needs;
mod source;
mod summary;
mod template;
mod variant;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use arguments::{Arguments, WrongArgument};
pub use calls::{Call, Condition, ITEM, Lookup, TODAY};
pub use escape::Escape;
pub use file::{File, Flaw, map_strings, map_texts};
pub use format::Format;
pub(crate) use format::{DATE_PATTERNS, plain_number};
pub use source::Source;
pub use template::{Hole, Part, Template, free_name, is_name};
pub use variant::Variant;

/// The read that stands for the page as it is drawn.
pub const SCREEN: &str = "screen";

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// One tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub tool: String,
    pub app: String,
    #[serde(default)]
    pub description: String,
    /// The names that it has had, which still work.
    #[serde(default, skip_serializing_if = "is_default")]
    pub former_names: Vec<String>,
    /// What keeps it from being called. Delete each once it is mended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub problems: Vec<String>,
    /// Whose calls wait for a person's yes. Without it, a model's do if the tool deletes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub approval: Option<Asks>,
    /// The browser's language in its example, such as `de-CH`,
    #[serde(default, skip_serializing_if = "is_default")]
    pub language: String,
    /// and its time zone, such as `Europe/Zurich`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub time_zone: String,
    /// The page at which its steps begin.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: Template,
    /// The read that finds the record which it is about.
    #[serde(default, skip_serializing_if = "is_default")]
    pub record: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: IndexMap<String, Parameter>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reads: IndexMap<String, Read>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub steps: Vec<Step>,
    /// In a process, the calls of other tools. It then has no reads, steps, writes or proofs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub calls: Vec<Call>,
    /// The requests that only read, although their method doesn't say so.
    #[serde(default, skip_serializing_if = "is_default")]
    pub passes: Vec<Expected>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub writes: IndexMap<String, Expected>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub proofs: Vec<Proof>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub result: Output,
}

/// Whose calls of a tool wait for a person's yes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Asks {
    #[default]
    Never,
    /// Those that a model chooses.
    Models,
    Always,
}

/// How far a program has been tested.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "ToolState")]
pub enum State {
    /// It gives its own example's requests.
    #[default]
    Compiled,
    /// On the live app, with other arguments, the page's request passed the gate.
    Rehearsed,
    /// A real call was proven.
    Proven,
}

/// How to sign in to an app. All its tools share it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    /// The app.
    pub sign_in: String,
    /// Who signs in unless the call says otherwise.
    #[serde(default, skip_serializing_if = "is_default")]
    pub username: String,
    /// The requests that may be posted meanwhile, besides forms and those that carry what was typed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub passes: Vec<Template>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Parameter {
    #[serde(rename = "type")]
    pub kind: Kind,
    /// Whether it takes several values.
    #[serde(skip_serializing_if = "is_default")]
    pub list: bool,
    /// Whether a call may leave it out. Its steps are then skipped, and its fields are kept.
    #[serde(skip_serializing_if = "is_default")]
    pub optional: bool,
    /// The value when a call gives none. It may be another parameter's.
    #[serde(skip_serializing_if = "is_default")]
    pub default: Option<Template>,
    /// Whether a call may give an empty text, to clear a field.
    #[serde(skip_serializing_if = "is_default")]
    pub empty: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub example: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub former_names: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Text,
    Number,
    Money,
    Date,
    Boolean,
    /// One of the options that the app offers at the call.
    Option,
    File,
    Secret,
}

/// Data that the program takes from the app.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Read {
    /// A method and an address, or `screen` for the page as it is drawn after the last step.
    pub request: Template,
    #[serde(skip_serializing_if = "is_default")]
    pub headers: IndexMap<String, Template>,
    #[serde(skip_serializing_if = "is_default")]
    pub body: Option<Template>,
    /// Whether only the page sends it. The program then reads the last such reply, and never asks itself.
    #[serde(skip_serializing_if = "is_default")]
    pub overheard: bool,
    /// It reads the first form that has all these fields.
    #[serde(skip_serializing_if = "is_default")]
    pub form: Vec<String>,
    /// It reads one object or element, by JSONPath or CSS.
    #[serde(skip_serializing_if = "is_default")]
    pub object: Option<String>,
    /// It reads a list over all its pages, by JSONPath or CSS.
    #[serde(skip_serializing_if = "is_default")]
    pub rows: Option<String>,
    /// Whether the list has no further pages.
    #[serde(skip_serializing_if = "is_default")]
    pub one_page: bool,
    /// Only the rows with these values count.
    #[serde(rename = "where", skip_serializing_if = "is_default")]
    pub filter: IndexMap<String, Template>,
    /// Whether exactly one row must be left, before any step is taken.
    #[serde(skip_serializing_if = "is_default")]
    pub find: bool,
    /// The read for each of whose rows this one is made.
    #[serde(skip_serializing_if = "is_default")]
    pub each: Option<String>,
    /// Names for values, besides the fields that a form, an object or a row has by itself.
    #[serde(skip_serializing_if = "is_default")]
    pub values: IndexMap<String, Place>,
}

/// Where a value stands in what a read gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Place {
    /// A CSS selector, or a field's name in JSON. Without it, the row itself.
    #[serde(skip_serializing_if = "is_default")]
    pub at: String,
    /// In place of the element's text. `@address` is the address that the reply came from.
    #[serde(skip_serializing_if = "is_default")]
    pub attribute: String,
    /// The value is what follows this text,
    #[serde(skip_serializing_if = "is_default")]
    pub after: String,
    /// up to this one.
    #[serde(skip_serializing_if = "is_default")]
    pub before: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(rename = "do")]
    pub action: Action,
    /// The ways to find its element, tried in order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on: Vec<Locator>,
    /// Where a drag ends, or where a slider's number is shown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub onto: Vec<Locator>,
    /// Whether the element is in a frame.
    #[serde(default, skip_serializing_if = "is_default")]
    pub frame: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Template,
    /// The list for each of whose items it is taken, together with its neighbours that name the same list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub each: Option<String>,
    /// The requests that it sets off, and whose replies are waited for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub awaits: Vec<Template>,
    /// The writes that it sets off.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sends: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Goto,
    /// Changes the address without loading a page, as a link of a single-page app does.
    Route,
    Back,
    /// Its value names the keys that are held, if any are, or is `Right` or `Triple`.
    #[default]
    Click,
    Dblclick,
    Hover,
    Drag,
    Fill,
    /// Enters a text where the cursor is, and keeps what the field holds.
    Type,
    /// In a list of the browser's own. One of several choices keeps those that it has, unless the value is empty.
    Select,
    /// Its value is `true` or `false`.
    Check,
    /// Turns the open calendar to a date, and clicks the day.
    Pick,
    /// Moves a slider by its arrow keys, until `onto` shows this number.
    Slide,
    /// Scrolls a box to its `start` or its `end`, if the page has that box.
    Scroll,
    /// Takes its element's text, which is `{@copied}` from then on.
    Copy,
    Press,
    Upload,
    /// Its value is `accept` or `dismiss`.
    Dialog,
    Prompt,
}

/// One way to find an element. All that it gives must hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(bound = "T: Default + JsonSchema + Serialize")]
pub struct Locator<T = Template> {
    /// A CSS selector for an element around it, such as a dialog.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<T>,
    /// A CSS selector for the row that it is in,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<T>,
    /// and the whole text of something in that row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// Its accessible name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub css: Option<T>,
    /// Its whole text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<T>,
    /// Of several, the one at this place: 1 is the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nth: Option<T>,
    /// Of several, the one that is this far from the end: 1 is the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last: Option<usize>,
}

/// A request that the page may send.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    /// Its method and its address, without the query.
    pub request: Template,
    /// How the app answered in the example: with this status,
    #[serde(default, skip_serializing_if = "is_default")]
    pub status: Option<u16>,
    /// with these members of its reply set or empty,
    #[serde(default, skip_serializing_if = "is_default")]
    pub flags: IndexMap<String, bool>,
    /// and with these words, in the reply or on the page.
    #[serde(default, skip_serializing_if = "is_default")]
    pub says: Vec<Template>,
    /// Whether the page then left the form.
    #[serde(default, skip_serializing_if = "is_default")]
    pub moves_on: bool,
    /// Whether the task is done without it too, as without a draft that a later write supersedes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    /// The read that kept fields and options are taken from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kept: Option<String>,
    /// The source of each field. Only a pass may go without, and then carries anything.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fields: Option<IndexMap<String, Source>>,
}

/// What a read must give once the writes are made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Proof {
    #[serde(skip_serializing_if = "is_default")]
    pub read: Option<String>,
    /// Its fields have these values, and no other field has changed
    #[serde(skip_serializing_if = "is_default")]
    pub shows: IndexMap<String, Source>,
    /// but these.
    #[serde(skip_serializing_if = "is_default")]
    pub may_change: Vec<String>,
    /// It has more rows than before, or the record's row is gone.
    #[serde(skip_serializing_if = "is_default")]
    pub rows: Option<Rows>,
    /// In place of a read, what the page announces.
    #[serde(skip_serializing_if = "is_default")]
    pub message: Option<Template>,
    /// In place of a read, whatever the app served before the write is read again, and must show the arguments.
    #[serde(skip_serializing_if = "is_default")]
    pub traced: bool,
    /// In place of a read: the app shows nothing, so only the caller's outside check can make a call done.
    #[serde(skip_serializing_if = "is_default")]
    pub check: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Rows {
    More,
    Gone,
}

/// What a call gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Output {
    /// One value. Where it has several sources, they must agree.
    #[serde(skip_serializing_if = "is_default")]
    pub answer: Vec<Template>,
    /// Where the page shows that value after the steps. Calls compare the two until they have agreed on a second record.
    #[serde(skip_serializing_if = "is_default")]
    pub shown: Option<Template>,
    /// The read for each of whose rows there is a row of `columns`, or else of `answer`.
    #[serde(skip_serializing_if = "is_default")]
    pub rows: Option<String>,
    /// Without `rows`, one object.
    #[serde(skip_serializing_if = "is_default")]
    pub columns: IndexMap<String, Template>,
    /// Whether the app sends a file.
    #[serde(skip_serializing_if = "is_default")]
    pub download: bool,
    /// The key of the record that it makes.
    #[serde(skip_serializing_if = "is_default")]
    pub key: Option<Template>,
    /// That record's address.
    #[serde(skip_serializing_if = "is_default")]
    pub address: Option<Template>,
}

impl Program {
    /// Why it can't be called.
    pub fn why_not_ready(&self) -> Option<String> {
        not_ready(&self.tool, &self.problems)
    }
}

/// Nothing for a tool without problems.
pub fn not_ready(tool: &str, problems: &[String]) -> Option<String> {
    (!problems.is_empty()).then(|| format!("{tool} is not ready: {}", problems.join("; ")))
}

impl Action {
    pub fn needs_element(self) -> bool {
        !matches!(
            self,
            Self::Goto | Self::Route | Self::Back | Self::Dialog | Self::Prompt | Self::Press | Self::Type | Self::Pick
        )
    }
}

impl<T> Locator<T> {
    pub fn texts(&self) -> impl Iterator<Item = &T> {
        [&self.within, &self.row, &self.has, &self.name, &self.css, &self.text, &self.nth].into_iter().flatten()
    }

    /// The same with other selectors and other texts.
    pub fn try_map<U, E>(
        &self,
        selector: impl Fn(&T) -> Result<U, E>,
        text: impl Fn(&T) -> Result<U, E>,
    ) -> Result<Locator<U>, E> {
        Ok(Locator {
            within: self.within.as_ref().map(&selector).transpose()?,
            row: self.row.as_ref().map(&selector).transpose()?,
            has: self.has.as_ref().map(&text).transpose()?,
            role: self.role.clone(),
            name: self.name.as_ref().map(&text).transpose()?,
            css: self.css.as_ref().map(&selector).transpose()?,
            text: self.text.as_ref().map(&text).transpose()?,
            nth: self.nth.as_ref().map(&text).transpose()?,
            last: self.last,
        })
    }
}

impl Step {
    pub fn lacks_locator(&self) -> bool {
        self.on.is_empty() && self.action.needs_element()
    }

    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        self.on.iter().chain(&self.onto).flat_map(Locator::texts).chain([&self.value]).chain(&self.awaits)
    }
}

impl Read {
    pub fn is_screen(&self) -> bool {
        self.request.literal() == Some(SCREEN)
    }

    /// Whether the program can ask for it at any time.
    pub fn is_own(&self) -> bool {
        !self.overheard && !self.is_screen()
    }

    /// What it asks for: its address, and its body if it is posted.
    pub fn asked(&self) -> impl Iterator<Item = &Template> {
        [&self.request].into_iter().chain(&self.body)
    }

    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        [&self.request].into_iter().chain(self.headers.values()).chain(&self.body).chain(self.filter.values())
    }
}

impl Expected {
    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        [&self.request].into_iter().chain(self.fields.iter().flat_map(IndexMap::values).flat_map(Source::templates))
    }
}

impl Proof {
    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        self.shows.values().flat_map(Source::templates).chain(&self.message)
    }
}

impl Output {
    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        self.answer.iter().chain(self.columns.values()).chain(&self.key).chain(&self.address)
    }
}
