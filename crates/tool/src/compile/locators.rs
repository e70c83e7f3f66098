//! The recorded locators with holes for what differs from call to call.

use std::convert::Infallible;

use super::draft::Draft;
use super::values::{Known, with_holes, with_wildcards};
use crate::program::{Format, Hole, Locator, Part, Template};
use crate::recording::{Control, Element};
use crate::text::fold;

pub const MAX_LOCATORS: usize = 5;

impl Draft<'_> {
    /// If one locator holds an argument, all must, since any other would give the example's element.
    pub(super) fn locators(&self, element: &Element, known: &[&Known], must_hold: bool) -> Vec<Locator> {
        let arguments: Vec<&Known> = known.iter().copied().filter(|own| !own.is_key()).collect();
        let mut found: Vec<Locator> = lasting(element).map(|own| with_values(own, known)).collect();
        let wild: Vec<Locator> = found
            .iter()
            .filter_map(|own| {
                own.try_map(|own| Ok::<_, Infallible>(own.clone()), |own| Ok(with_any_count(&with_wildcards(own)))).ok()
            })
            .collect();
        let by_row = found.iter().zip(lasting(element)).find_map(|(own, seen)| self.by_found_row(own, seen));
        let wild: Vec<Locator> = by_row.into_iter().chain(wild).filter(|own| !found.contains(own)).take(2).collect();
        let holds_argument = |own: &Locator| {
            own.texts().flat_map(Template::holes).any(|hole| arguments.iter().any(|own| own.hole == hole.name))
        };
        let is_whole = |own: &Locator| own.texts().any(|own| own.only_hole().is_some());
        if found.iter().any(|own| holds_argument(own) && (must_hold || is_whole(own)))
            && !self.is_only_beside(element, &found)
        {
            found.retain(|own| own.texts().any(|own| own.literal().is_none()));
        }
        let shows_other_value = |own: &Locator| {
            own.has
                .iter()
                .filter_map(Template::literal)
                .any(|text| self.known.iter().any(|known| !known.is_key() && known.is_shown_in(text)))
        };
        let has_credential = |own: &Locator| {
            let mut credentials = self.example.recording.credentials.iter();
            credentials.any(|secret| {
                own.css.iter().any(|css| css.to_string().contains(secret.as_str()))
                    && self.example.is_credential(secret)
            })
        };
        found.retain(|own| !self.has_records_data(own) && !shows_other_value(own) && !has_credential(own));
        // One that names the record by its parent too tells more records apart.
        let has_two_arguments = |locator: &Locator| {
            let holes = locator.texts().flat_map(Template::holes);
            let named: Vec<&Hole> = holes.filter(|hole| arguments.iter().any(|own| own.hole == hole.name)).collect();
            named.iter().any(|own| own.name != named[0].name)
        };
        found.sort_by_key(|own| !has_two_arguments(own));
        // The words around a value may be the example's own.
        found.sort_by_key(|own| {
            own.has
                .iter()
                .chain(&own.name)
                .chain(&own.text)
                .any(|own| own.literal().is_none() && own.only_hole().is_none())
        });
        found.truncate(MAX_LOCATORS - wild.len());
        found.extend(wild);
        found
    }

    /// Whether an element has a name of its own, and the arguments merely stand in a box around it that is no row of a list. The
    /// write carries them, so the gate tells if it was another record's.
    fn is_only_beside(&self, element: &Element, found: &[Locator]) -> bool {
        let program = &self.program;
        let is_carried = |hole: &Hole| {
            program.writes.values().flat_map(|own| own.templates()).any(|own| program.depends_on(own, &hole.name))
        };
        let is_beside = |own: &Locator| {
            let mut own_texts = own.name.iter().chain(&own.text);
            own_texts.all(|text| text.literal().is_some())
                && own.row.as_ref().and_then(Template::literal).is_none_or(|row| !is_list_row(row))
                && own.texts().flat_map(Template::holes).all(is_carried)
        };
        element.control == Control::Other
            && found.iter().any(|own| own.row.is_none() && own.name.is_some())
            && found.iter().all(is_beside)
    }

    /// Whether a locator names the element by something else that the example's row held.
    fn has_records_data(&self, locator: &Locator) -> bool {
        let finds = self.program.reads.iter().filter(|(_, read)| read.find && read.rows.is_some());
        let is_records = |text: &str| {
            finds.clone().any(|(name, read)| {
                let rows = self.example.task().flat_map(|(_, seen)| read.items(seen.document()));
                let own = self.rows_of(read, &self.example.seen[self.read_from[name]]);
                let field = own
                    .iter()
                    .flat_map(|row| row.fields.pairs())
                    .find(|(_, value)| *value == text)
                    .map(|(field, _)| field);
                field.is_some_and(|field| {
                    rows.into_iter().any(|row| {
                        row.fields.get(field).iter().any(|other| other != text && !other.is_empty() && other != field)
                    })
                })
            })
        };
        locator.has.is_some() && locator.name.iter().chain(&locator.text).filter_map(Template::literal).any(is_records)
    }

    /// A text that has other words around an argument may be a field of the row that the argument found.
    fn by_found_row(&self, locator: &Locator, seen: &Locator<String>) -> Option<Locator> {
        let (text, shown) = (locator.text.as_ref().filter(|own| own.only_hole().is_none())?, seen.text.as_ref()?);
        let is_by_argument = |own: &Template| text.holes().any(|hole| own.uses(&hole.name));
        let (name, read) =
            self.program.reads.iter().find(|(_, read)| read.find && read.filter.values().any(is_by_argument))?;
        let row = self.rows_of(read, &self.example.seen[self.read_from[name]]).pop()?;
        let (field, _) = row.fields.pairs().find(|(field, value)| value == shown && Hole::can_name(field))?;
        Some(Locator { text: Some(Template::hole(&format!("{name}.{field}"))), ..locator.clone() })
            .filter(|own| own.has.is_none())
    }
}

/// Whether a locator's `row` is one by the markup's own word.
pub fn is_list_row(row: &str) -> bool {
    matches!(row, "tr" | "li" | "article")
        || ["row", "listitem", "option", "treeitem"].iter().any(|role| row == format!("[role=\"{role}\"]"))
}

/// An element's locators without those that name a control by what it holds just now.
pub fn lasting(element: &Element) -> impl Iterator<Item = &Locator<String>> {
    let shows_choice = element.control.shows_choice();
    let is_choice = |text: &String| {
        !element.before.is_empty() && text.contains(&fold(&element.before))
            || !element.text.is_empty() && text.contains(&element.text)
    };
    element.locators.iter().filter(move |own| !shows_choice || !own.name.iter().chain(&own.text).any(is_choice))
}

/// A locator with a hole for each of these values. A key stands only in a selector.
pub fn with_values(locator: &Locator<String>, known: &[&Known]) -> Locator {
    let arguments: Vec<&Known> = known.iter().copied().filter(|own| !own.is_key()).collect();
    let text = |text: &String| Ok::<_, Infallible>(shown(text, &arguments));
    let Ok(own) = locator.try_map(|selector| Ok(selector_with_holes(selector, known)), text);
    own
}

/// A text as a page shows it, in which a value's spelling is the page's own.
fn shown(text: &str, known: &[&Known]) -> Template {
    let mut template = with_holes(text, known);
    for part in &mut template.0 {
        match part {
            Part::Hole(hole) if matches!(hole.format, Format::Lower | Format::Upper | Format::Html | Format::Point) => {
                hole.format = Format::Plain
            }
            _ => {}
        }
    }
    template
}

/// A number in brackets at the end of a name counts something of the example's record.
fn with_any_count(name: &Template) -> Template {
    let counted = name.literal().and_then(|text| text.strip_suffix(')')?.rsplit_once('('));
    match counted {
        Some((words, count)) if !words.is_empty() && count.parse::<usize>().is_ok() => {
            Template(vec![Part::Text(format!("{words}(")), Part::Any, Part::Text(")".to_owned())])
        }
        _ => name.clone(),
    }
}

/// Only what stands in quotes is data.
fn selector_with_holes(selector: &str, known: &[&Known]) -> Template {
    let mut template = Template::default();
    for (at, piece) in selector.split('"').enumerate() {
        template.push_text(if at == 0 { "" } else { "\"" });
        template.append(
            &if at % 2 == 1 { with_holes(piece, known) } else { Template::text(piece) },
            crate::program::Escape::None,
        );
    }
    template
}
