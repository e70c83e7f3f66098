//! What the script of a watched frame reports, and the page that a tab's frames make together.

use std::collections::BTreeMap;

use serde::Deserialize;
use trodden_page::run::Code;
use trodden_page::{Action, Page};

/// A frame's place: its index among the frames of each document around it, or -1 inside a shadow root.
pub type Path = Vec<i32>;

#[derive(Deserialize)]
pub struct News {
    pub path: Path,
    pub seen: Option<Seen>,
    pub deed: Option<Done>,
}

#[derive(Deserialize)]
pub struct Seen {
    url: String,
    title: String,
    lines: Vec<String>,
    frames: Vec<Inset>,
}

#[derive(Deserialize)]
struct Inset {
    line: usize,
    index: i32,
    indent: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Done {
    pub action: Action,
    pub r#ref: Option<String>,
    pub value: Option<String>,
    #[serde(default)]
    pub is_secret: bool,
    /// Whether a script has changed a field that doesn't have the cursor.
    #[serde(default)]
    pub is_by_script: bool,
    /// Whether it is more typing in the field of the deed before.
    #[serde(default)]
    pub goes_on: bool,
    /// Whether it says that the click before it was a drag, or the clicks a double click.
    #[serde(default)]
    pub amends: bool,
    pub onto: Option<String>,
    #[serde(default)]
    pub codes: Vec<Code>,
}

/// The last that each frame of a tab has shown.
#[derive(Default)]
pub struct Sightings(BTreeMap<Path, Seen>);

impl Sightings {
    pub fn note(&mut self, path: Path, seen: Seen) {
        self.0.insert(path, seen);
    }

    /// What makes a frame's refs differ from those of the tab's other frames.
    pub fn prefix(&self, path: &Path) -> String {
        self.0
            .keys()
            .position(|known| known == path)
            .filter(|_| !path.is_empty())
            .map_or_else(String::new, |index| format!("f{index}"))
    }

    pub fn page(&self) -> Option<Page> {
        let top = self.0.get(&Path::new())?;
        Some(Page {
            url: top.url.clone(),
            title: top.title.clone(),
            tree: self.lines(&Path::new(), "").join("\n"),
            elements: Vec::new(),
        })
    }

    fn lines(&self, path: &Path, indent: &str) -> Vec<String> {
        let Some(seen) = self.0.get(path) else { return Vec::new() };
        let mark = format!(" [ref={}e", self.prefix(path));
        let mut lines: Vec<String> =
            seen.lines.iter().map(|line| format!("{indent}{}", line.replace(" [ref=e", &mark))).collect();
        for inset in seen.frames.iter().rev().filter(|inset| inset.line <= seen.lines.len()) {
            let inner = self.lines(&[path.as_slice(), &[inset.index]].concat(), &format!("{indent}{}", inset.indent));
            lines.splice(inset.line..inset.line, inner);
        }
        lines
    }
}
