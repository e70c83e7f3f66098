//! A run in brief.

use serde::{Deserialize, Serialize};
use trodden_page::text::{identifier, quote, shorten};

use super::{Call, Phrasing, Step, Worded};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lesson {
    /// Its id as an item.
    pub key: String,
    /// The run and its task. After a failure the calls are those made before things went wrong.
    pub phrasing: Phrasing,
    pub success: bool,
    /// How many steps the run took, and how many of them mattered.
    pub steps: (usize, usize),
    /// The descriptions of the workflows along the way.
    pub route: Vec<String>,
    pub troubles: Vec<Trouble>,
    /// Why a person or a check said that it had failed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// What a model made of a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<Worded<String>>,
}

/// One thing that went wrong, and where.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trouble {
    pub kind: TroubleKind,
    /// The page in a few words.
    pub page: String,
    pub pattern: String,
    /// The steps that led there or were repeated, in words.
    pub doing: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TroubleKind {
    Loop,
    DeadEnd,
    Captcha,
    /// The service was away, which says nothing about the route.
    Outage,
    /// The page refused what was entered.
    Refused,
    /// Nothing visible went wrong, but the run ended here without success.
    WrongEnd,
}

impl Lesson {
    pub fn id(&self) -> &str {
        &self.phrasing.run
    }

    /// Equal for runs that were asked in the same words and went wrong along the same steps. Memory keeps the newest of them.
    pub(crate) fn key_of(phrasing: &Phrasing, troubles: &[Trouble]) -> String {
        let Phrasing { template, calls, asides, .. } = phrasing;
        let steps = asides.iter().flat_map(|aside| &aside.sighting.steps).map(Step::signature);
        let troubles = troubles.iter().map(|trouble| format!("{:?} {}", trouble.kind, trouble.pattern));
        let parts: Vec<String> = [template.wording()]
            .into_iter()
            .chain(calls.iter().map(|call| call.workflow.clone()))
            .chain(steps)
            .chain(troubles)
            .collect();
        identifier('l', &[&parts.join("\n")])
    }

    pub fn calls(&self) -> &[Call] {
        &self.phrasing.calls
    }

    /// What someone has said of the failure.
    pub fn explanation(&self) -> Option<&str> {
        Some(self.reason.as_str())
            .filter(|reason| !reason.is_empty())
            .or(self.note.as_ref().map(|note| note.words.as_str()))
    }

    /// The run in a sentence or two. Whatever came from a page or a task is quoted.
    pub fn summary(&self) -> String {
        let task = quote(&shorten(&self.phrasing.outline(), 90));
        if let Some(words) = self.explanation() {
            return format!("{task} failed: {}", quote(words));
        }
        match self.troubles.first() {
            Some(trouble) if !self.success => format!("{task} failed: it {}.", trouble.in_words()),
            _ if !self.success => format!("{task} failed."),
            _ if self.route.is_empty() => format!("{task} succeeded on its first page."),
            _ => format!("{task} succeeded: {}.", shorten(&self.route.join("; "), 240)),
        }
    }
}

impl Trouble {
    /// What the run did, to follow "it".
    pub fn in_words(&self) -> String {
        let on = if self.page.is_empty() { String::new() } else { format!(" on {}", quote(&self.page)) };
        let after = if self.doing.is_empty() { String::new() } else { format!(" after {}", self.doing) };
        match self.kind {
            TroubleKind::Loop => format!("kept repeating {}{on}", self.doing),
            TroubleKind::DeadEnd => format!("reached a dead end{after}"),
            TroubleKind::Captcha => format!("met a CAPTCHA{after}"),
            TroubleKind::Outage => "found the service unavailable".to_owned(),
            TroubleKind::Refused => format!("got an error{on}{after}"),
            TroubleKind::WrongEnd => format!("ended{on}{after} without the right result"),
        }
    }
}
