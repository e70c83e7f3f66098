//! The values that differ from call to call, and how to recognise one in a text.

use crate::program::{Arguments, DATE_PATTERNS, Format, Hole, Kind, Part, Template, plain_number};
use crate::text::{fold, whole_at};

#[derive(Clone, Debug)]
pub struct Known {
    /// A parameter, or a value of a read.
    pub hole: String,
    pub value: String,
    pub kind: Kind,
    /// The first exchange that can have carried it.
    pub since: usize,
    /// The parameter that it is, or that it was found by. A key that a write made has none.
    pub parameter: Option<String>,
}

/// A declared value as a call would give it, if it can only be a date, a boolean or a number with a decimal comma.
pub fn typed(value: &str) -> (Kind, String) {
    let is_number_with_comma = plain_number(value, ',').is_some() && plain_number(value, '.').is_none();
    let kind = match value {
        "true" | "false" => Kind::Boolean,
        _ if is_number_with_comma && value.contains(',') => Kind::Number,
        _ if value.chars().all(char::is_numeric) => Kind::Text,
        _ => Kind::Date,
    };
    kind.check(value).map_or_else(|_| (Kind::Text, value.to_owned()), |checked| (kind, checked))
}

/// Every text by which a page may show the declared values.
pub fn spellings(arguments: &Arguments) -> Vec<String> {
    let mut all: Vec<String> = Vec::new();
    for value in arguments.values().flatten() {
        let (kind, plain) = typed(value);
        let formats = match kind {
            Kind::Boolean => continue,
            Kind::Date => DATE_PATTERNS.iter().map(|pattern| Format::Date(vec![(*pattern).to_owned()])).collect(),
            _ if plain_number(&plain, '.').is_some() => vec![Format::Plain, Format::Comma],
            _ => Vec::new(),
        };
        for spelling in [fold(value)].into_iter().chain(formats.iter().flat_map(|format| format.write(&plain))) {
            if !spelling.is_empty() && !all.contains(&spelling) {
                all.push(spelling);
            }
        }
    }
    all
}

impl Known {
    pub fn is_key(&self) -> bool {
        self.hole.contains('.')
    }

    pub fn template(&self, format: Format) -> Template {
        Hole::new(&self.hole, format).into()
    }

    fn date_format(&self, spells: impl Fn(&str) -> bool) -> Option<Format> {
        let fits =
            |pattern: &&String| Format::Date(vec![(*pattern).clone()]).write(&self.value).is_ok_and(|own| spells(&own));
        let all = DATE_PATTERNS.map(str::to_owned);
        let patterns: Vec<String> = all.iter().filter(fits).cloned().collect();
        match patterns.first() {
            Some(first) if first == DATE_PATTERNS[0] => Some(Format::Plain),
            Some(_) => Some(Format::Date(patterns)),
            None => None,
        }
    }

    /// A quick test that rules most texts out: every spelling of a text but Base64 keeps its runs of ASCII letters.
    fn may_be_in(&self, text: &str) -> bool {
        let word =
            self.value.split(|c: char| !c.is_ascii_alphabetic()).max_by_key(|word| word.len()).unwrap_or_default();
        text.to_ascii_lowercase().contains(&word.to_ascii_lowercase())
    }

    /// Whether a text that a page shows holds this value.
    pub fn is_shown_in(&self, text: &str) -> bool {
        let is_number =
            || self.kind != Kind::Boolean && self.value.parse::<f64>().is_ok() && self.format_of(text).is_some();
        self.place_in(text).is_some() || is_number() || self.value.contains('\n') && text.contains(&fold(&self.value))
    }

    /// The format in which a whole text is this value.
    pub fn format_of(&self, text: &str) -> Option<Format> {
        let is_number = plain_number(&self.value, '.').is_some();
        let formats = match self.kind {
            _ if self.value.is_empty() || text.is_empty() => return None,
            _ if self.is_key() => vec![Format::Plain, Format::Base64],
            Kind::Boolean => vec![Format::Plain, Format::Bit],
            Kind::Date if Format::Midnight.spells(&self.value, text) && !text.starts_with(&self.value) => {
                vec![Format::Midnight]
            }
            Kind::Date => return self.date_format(|own| own == text.trim()),
            Kind::Number | Kind::Money => vec![Format::Point, Format::Comma, Format::Cents],
            _ if is_number && self.value.contains('.') => vec![Format::Point, Format::Comma, Format::Cents],
            _ if is_number => vec![Format::Plain, Format::Point, Format::Comma],
            _ if self.may_be_in(text) => {
                vec![Format::Plain, Format::Html, Format::Json, Format::Lower, Format::Upper, Format::Url]
            }
            _ => vec![Format::Base64],
        };
        formats.into_iter().find(|format| format.spells(&self.value, text))
    }

    /// Where this value stands in a longer text, and in which format.
    fn place_in(&self, text: &str) -> Option<(std::ops::Range<usize>, Format)> {
        let formats = match self.kind {
            Kind::Boolean => return None,
            Kind::Date => vec![self.date_format(|own| text.contains(own))?],
            _ if self.is_key() => vec![Format::Plain],
            _ if !self.may_be_in(text) => return None,
            _ => vec![Format::Plain, Format::Url, Format::Comma, Format::Lower, Format::Upper],
        };
        formats.into_iter().find_map(|format| {
            let spelled = format.write(&self.value).ok()?;
            let at = if self.kind == Kind::Date { text.find(&spelled) } else { whole_at(text, &spelled) }?;
            Some((at..at + spelled.len(), format))
        })
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.format_of(text).is_some() || self.place_in(text).is_some()
    }
}

/// A text with a hole for each of these values that it holds. The longest is taken first.
pub fn with_holes(text: &str, known: &[&Known]) -> Template {
    match known.iter().find_map(|own| Some(own.template(own.format_of(text)?))) {
        Some(whole) => whole,
        None => with_holes_inside(text, known),
    }
}

pub fn with_holes_inside(text: &str, known: &[&Known]) -> Template {
    let places = known.iter().filter_map(|own| Some((own, own.place_in(text)?)));
    let Some((own, (place, format))) = super::values::best(places, |(_, (place, _))| place.len()) else {
        return Template::text(text);
    };
    let mut template = with_holes_inside(&text[..place.start], known);
    template.0.extend(own.template(format).0);
    template.0.extend(with_holes_inside(&text[place.end..], known).0);
    template
}

/// The same with a wildcard for the words around its holes, where punctuation sets them off. A space alone doesn't, or
/// a longer name would fit too.
pub fn with_wildcards(template: &Template) -> Template {
    let is_mark = |text: &str| text.contains(|c: char| !c.is_whitespace());
    let (mut wild, last) = (Template::default(), template.0.len().saturating_sub(1));
    for (at, part) in template.0.iter().enumerate() {
        let Part::Text(text) = part else {
            wild.0.push(part.clone());
            continue;
        };
        let lead = &text[..text.find(char::is_alphanumeric).unwrap_or(text.len())];
        let trail = &text[text.trim_end_matches(|c: char| !c.is_alphanumeric()).len()..];
        let (lead, trail) = (if at == 0 { "" } else { lead }, if at == last { "" } else { trail });
        if text.contains(char::is_alphanumeric)
            && (at == 0 || is_mark(lead))
            && (at == last || is_mark(trail))
            && last > 0
        {
            wild.push_text(lead);
            wild.0.push(Part::Any);
            wild.push_text(trail);
        } else {
            wild.push_text(text);
        }
    }
    wild
}

/// Whether two names of fields mean the same, as `dueDate` and `data.due_date` do, or `owners` and `owners.0.id`.
pub fn are_akin(left: &str, right: &str) -> bool {
    let plain = |name: &str| crate::text::letters(name).replace(char::is_numeric, "");
    let (short, long) = (plain(crate::fields::last_name(left)), plain(crate::fields::last_name(right)));
    let is_in_path = |name: &str, path: &str| {
        let parts: Vec<String> = path.split(['.', '[']).map(plain).filter(|part| !part.is_empty()).collect();
        parts.contains(&name.to_owned()) || (0..parts.len()).any(|at| parts[at..].concat() == name)
    };
    !short.is_empty() && (short == long || is_in_path(&short, right) || is_in_path(&long, left) && !long.is_empty())
}

/// The first of the items with the greatest key.
pub fn best<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Option<T> {
    items.into_iter().min_by_key(|item| std::cmp::Reverse(key(item)))
}
