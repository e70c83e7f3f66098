//! Where one field of a request comes from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Template;

const KEPT: &str = "@kept";
const DEFAULT: &str = "@default";
const TOKEN: &str = "@token";
const DERIVED: &str = "@derived";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Written", into = "Written")]
pub enum Source {
    /// What the app served for this record and this field.
    Kept,
    /// In the form for a new record: what the app served, or what the page has put there because of a step.
    Default,
    /// Whatever the page has now.
    Token,
    /// The page's script computes it.
    Derived,
    /// Just these values, in any order. With none, the field is empty or is not sent.
    Values(Vec<Template>),
    /// A list or a text with one item more. Without `to`, it is the kept one.
    Added { item: Template, to: Option<Template> },
    /// The kept list without one item.
    Removed(Template),
}

/// A text, a list of texts, or an item that is added or removed.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a source is a text, a list of texts, { add = …, to = … } or { remove = … }"
)]
enum Written {
    One(String),
    Several(Vec<String>),
    Added {
        add: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        to: Option<String>,
    },
    Removed {
        remove: String,
    },
}

impl Source {
    pub fn one(template: Template) -> Self {
        Self::Values(vec![template])
    }

    pub fn templates(&self) -> Vec<&Template> {
        match self {
            Self::Kept | Self::Default | Self::Token | Self::Derived => Vec::new(),
            Self::Values(templates) => templates.iter().collect(),
            Self::Added { item, to } => [item].into_iter().chain(to).collect(),
            Self::Removed(item) => vec![item],
        }
    }

    /// Whether the gate lets any value pass.
    pub fn is_unchecked(&self) -> bool {
        matches!(self, Self::Token | Self::Derived)
    }

    /// Whether it takes its value from the read that the write names in `kept`.
    pub fn is_served(&self) -> bool {
        matches!(self, Self::Kept | Self::Default)
    }

    pub fn is_constant(&self) -> bool {
        matches!(self, Self::Values(templates) if templates.iter().all(|own| own.literal().is_some()))
    }
}

impl TryFrom<Written> for Source {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        Ok(match written {
            Written::One(text) => {
                let template = Template::try_from(text)?;
                match template.only_hole().map(|hole| hole.name.as_str()) {
                    Some(KEPT) => Self::Kept,
                    Some(DEFAULT) => Self::Default,
                    Some(TOKEN) => Self::Token,
                    Some(DERIVED) => Self::Derived,
                    _ => Self::one(template),
                }
            }
            Written::Several(texts) => {
                Self::Values(texts.into_iter().map(Template::try_from).collect::<Result<_, _>>()?)
            }
            Written::Added { add, to } => {
                Self::Added { item: add.try_into()?, to: to.map(Template::try_from).transpose()? }
            }
            Written::Removed { remove } => Self::Removed(remove.try_into()?),
        })
    }
}

impl From<Source> for Written {
    fn from(source: Source) -> Self {
        match source {
            Source::Kept => Self::One(Template::hole(KEPT).into()),
            Source::Default => Self::One(Template::hole(DEFAULT).into()),
            Source::Token => Self::One(Template::hole(TOKEN).into()),
            Source::Derived => Self::One(Template::hole(DERIVED).into()),
            Source::Values(templates) => match templates.as_slice() {
                [only] => Self::One(only.to_string()),
                _ => Self::Several(templates.into_iter().map(String::from).collect()),
            },
            Source::Added { item, to } => Self::Added { add: item.into(), to: to.map(String::from) },
            Source::Removed(item) => Self::Removed { remove: item.into() },
        }
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&serde_json::to_string(self).unwrap_or_default())
    }
}
