//! What a page writes around a record's name, as in "Ada Lovelace <ada@example.org>" or "@staff".

use trodden_page::text::{Template, find_whole};

use crate::memory::dress_of;

/// Stands for the value in an example's text.
const HOLE: &str = "\u{fffc}";

#[derive(Clone, Debug, PartialEq)]
pub enum Surroundings {
    /// The very words of the example.
    Words(String),
    /// Its marks on both sides of the value, whatever words lie beyond them.
    Marks(Box<Side>, Box<Side>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Side {
    marks: String,
    /// Whether the text ends after them.
    is_edge: bool,
}

impl Side {
    /// `outwards` are the characters from the value on.
    fn of(outwards: impl Iterator<Item = char> + Clone) -> Self {
        let marks: String = outwards.clone().take_while(|own| !own.is_alphanumeric()).collect();
        Self { is_edge: marks.chars().count() == outwards.count(), marks }
    }

    /// A space, a hyphen or a dot alone may be inside a name.
    fn ends_a_name(&self) -> bool {
        self.is_edge || self.marks.contains(' ') && !self.marks.trim().is_empty()
    }
}

impl Surroundings {
    /// That of an example's text, and a looser one for a page on which nothing has the first.
    pub fn of(example: &Template) -> (Option<Self>, Option<Self>) {
        let text = example.render(|_| HOLE.to_owned());
        let sides =
            text.split_once(HOLE).map(|(before, after)| (Side::of(before.chars().rev()), Side::of(after.chars())));
        let marks = sides.filter(|(before, after)| text.trim() != HOLE && before.ends_a_name() && after.ends_a_name());
        let marks = marks.map(|(before, after)| Self::Marks(before.into(), after.into()));
        if text.contains(char::is_alphanumeric) {
            (Some(Self::Words(dress_of(&text, HOLE))), marks)
        } else {
            (marks, None)
        }
    }

    /// Whether a text is a value in this dress.
    pub fn fits(&self, text: &str, value: &str) -> bool {
        match self {
            Self::Words(words) => dress_of(text, value) == *words,
            Self::Marks(before, after) => find_whole(text, value).into_iter().any(|span| {
                Side::of(text[..span.start].chars().rev()) == **before && Side::of(text[span.end..].chars()) == **after
            }),
        }
    }
}
