//! An element by what it means.

use serde::{Deserialize, Serialize};
use trodden_page::text::{Template, bare_name, name_key, shorten};
use trodden_page::{Element, Snapshot, address, role};

use super::holds_value;

pub const MAX_OPTIONS: usize = 24;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Target {
    pub role: String,
    pub name: Template,
    /// The text beside an element that has no name, or one that others have too.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub caption: String,
    /// The slot that names the row, card or list item around the element.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<usize>,
    /// A second slot that its row holds, such as a version beside a name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_detail: Option<usize>,
    /// Whether it shows its value in place of a name, and so is known by its caption alone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shows_value: bool,
    /// Whether its name is its record's number, as in "Bug #3", so that only its row says which is meant. The name then
    /// has 0 for the number.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_numbered: bool,
    /// For an icon without a name, what its markup calls it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub glyph: String,
    /// The names that stood beside it and resemble its own. It has not been renamed to one of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rivals: Vec<String>,
    /// The header of the column that holds the record's name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub column: String,
    /// Whether it is a field that was empty in every run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub was_empty: bool,
    /// The dialog, form or heading that the element stands under.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub section: String,
    /// The roles of the boxes around it, if a look-alike stood in other ones.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub lineage: String,
    /// Which of how many look-alikes it was, from 0, where no row tells them apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<(usize, usize)>,
    /// The options that its list has offered, up to [`MAX_OPTIONS`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    /// Ids, paths, links and places on the screen. They break ties and never say what an element is.
    pub hints: Element,
}

impl Target {
    /// An element as a page shows it, without slots. No text that holds one of `values` is kept.
    pub fn seen(page: &Snapshot, node: usize, values: &[&str]) -> Self {
        let general = |text: &str| if holds_value(text, values) { String::new() } else { shorten(text, 200) };
        let (name, look_alikes) = (page.name(node), page.look_alikes(node));
        let place = look_alikes.iter().position(|&other| other == node).filter(|_| look_alikes.len() > 1);
        let link = page.link(node).map(|link| ("href".to_owned(), general(&link)));
        Self {
            role: page.nodes[node].role.clone(),
            name: Template::text(&general(&page.name_without_count(node))),
            caption: if name.is_empty() { general(&page.caption(node)) } else { String::new() },
            section: general(&page.section(node)),
            glyph: page.nodes[node].glyph.clone(),
            was_empty: role::is_field(&page.nodes[node].role) && page.nodes[node].value.is_empty(),
            position: place.map(|place| (place, look_alikes.len())),
            hints: Element { attributes: link.into_iter().collect(), ..Element::default() },
            ..Self::default()
        }
    }

    /// Equal for the same element of two runs, whatever their values were.
    pub fn signature(&self) -> String {
        let name = self.name.fixed().map_or_else(|| format!("{} *", name_key(&self.name.wording())), name_key);
        let position = self
            .position
            .filter(|_| self.row.is_none())
            .map_or(0, |(index, _)| if self.name.is_empty() { index } else { index.min(1) });
        let detail = if self.row_detail.is_some() { " *" } else { "" };
        format!(
            "{} {name} {} {} {position}{detail}{}",
            self.role,
            name_key(&self.caption),
            self.row.is_some(),
            self.glyph
        )
    }

    /// Whether it has only hints, as from a recording that kept an id or a path and no page.
    pub fn is_undescribed(&self) -> bool {
        let has_words =
            !self.name.is_empty() || [&self.caption, &self.glyph, &self.section].iter().any(|own| !own.is_empty());
        !has_words && self.row.is_none() && self.position.is_none()
    }

    pub fn row_slots(&self) -> impl Iterator<Item = usize> {
        self.row.into_iter().chain(self.row_detail)
    }

    /// The slots of its name and its row.
    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.name.slots().chain(self.row_slots())
    }

    /// The words that a person would call the element by; empty if a slot names it.
    pub fn label(&self) -> &str {
        self.name.fixed().map_or("", |name| if !self.caption.is_empty() { &self.caption } else { bare_name(name) })
    }

    pub fn add_options<'a>(&mut self, offered: impl Iterator<Item = &'a str>) {
        for option in offered.map(|option| shorten(option, 60)) {
            if self.options.len() < MAX_OPTIONS && !self.options.contains(&option) {
                self.options.push(option);
            }
        }
    }

    /// Its list's options, if they are known whole.
    pub fn all_options(&self) -> Option<&[String]> {
        let is_whole = (2..MAX_OPTIONS).contains(&self.options.len())
            && !self.options.iter().any(|own| own.ends_with('…') && own.len() > 30);
        is_whole.then_some(&self.options)
    }

    /// Keeps what this and another sighting of the element have in common.
    pub fn absorb(&mut self, other: &Self) {
        for (ours, theirs) in [
            (&mut self.section, &other.section),
            (&mut self.column, &other.column),
            (&mut self.hints.near, &other.hints.near),
        ] {
            if ours != theirs {
                ours.clear();
            }
        }
        if self.lineage.is_empty() {
            self.lineage.clone_from(&other.lineage);
        }
        self.was_empty &= other.was_empty;
        self.add_options(other.options.iter().map(String::as_str));
        if self.position.is_none() {
            self.position = other.position;
        }
        let link = |target: &Self| address::pattern(target.hints.attribute("href"), &[]);
        let common_link = address::common_pattern(&link(self), &link(other));
        self.hints.attributes.retain(|key, value| other.hints.attribute(key) == value);
        if !common_link.is_empty() {
            self.hints.attributes.entry("href".to_owned()).or_insert(common_link);
        }
    }
}
