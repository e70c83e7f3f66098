//! Text with slots in it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Part {
    /// An index into the slots of whatever owns the template.
    Slot(usize),
    Text(String),
}

/// Text with slots. It is never parsed from a string, so braces in a value mean nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Template(pub Vec<Part>);

impl Template {
    pub fn text(text: &str) -> Self {
        Self::cut(text, Vec::new())
    }

    pub fn slot(slot: usize) -> Self {
        Self(vec![Part::Slot(slot)])
    }

    /// The text with a slot in place of each range. Of two ranges that overlap, the first wins.
    pub fn cut(text: &str, mut holes: Vec<(Range<usize>, usize)>) -> Self {
        holes.sort_by_key(|(range, _)| range.start);
        let (mut parts, mut done) = (Vec::new(), 0);
        for (range, slot) in holes {
            if range.start >= done {
                parts.extend([Part::Text(text[done..range.start].to_owned()), Part::Slot(slot)]);
                done = range.end;
            }
        }
        parts.push(Part::Text(text[done..].to_owned()));
        parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        Self(parts)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter_map(|part| if let Part::Slot(slot) = part { Some(*slot) } else { None })
    }

    /// The text, if there is no slot in it.
    pub fn fixed(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn render(&self, mut value: impl FnMut(usize) -> String) -> String {
        self.try_render(|slot| Some(value(slot))).unwrap_or_default()
    }

    /// The text with every slot filled, or nothing if a value is missing.
    pub fn try_render(&self, mut value: impl FnMut(usize) -> Option<String>) -> Option<String> {
        let render = |part: &Part| match part {
            Part::Text(text) => Some(text.clone()),
            Part::Slot(slot) => value(*slot),
        };
        self.0.iter().map(render).collect()
    }

    /// The text around the slots.
    pub fn wording(&self) -> String {
        self.render(|_| " ".to_owned())
    }
}
