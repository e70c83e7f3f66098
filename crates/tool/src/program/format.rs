//! The ways in which an app may spell a value, none of which loses anything.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::Escape;
use crate::markup::html_text;
use crate::text::{as_sent, fold, quote};

/// The spellings of a date that are looked for in an example.
pub const DATE_PATTERNS: [&str; 20] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%-d/%-m/%Y",
    "%-m/%-d/%Y",
    "%-d.%-m.%Y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d.%m.%y",
    "%Y%m%d",
    "%b %-d, %Y",
    "%B %-d, %Y",
    "%-d %b %Y",
    "%-d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Plain,
    /// Patterns of `strftime`. If the example left several open, a date is only written if they agree on it.
    Date(Vec<String>),
    /// A date as the instant at which it begins in the browser's time zone.
    Midnight,
    /// A number with a decimal point.
    Point,
    Comma,
    Cents,
    /// A text within markup.
    Html,
    /// A text that is JSON, sent as what it stands for.
    Json,
    /// A text within a string of JSON that stands in an address or a form.
    Quoted,
    Lower,
    Upper,
    Url,
    Base64,
    /// A boolean as 1 or 0.
    Bit,
    /// A boolean as a checkbox, which is sent only if it is true.
    Ticked,
    /// The code of the option that has the value for its label.
    Option,
    /// The same where only the page has the options, so that its list gives the code.
    Chosen,
    /// A list as one text, with this between its items.
    Join(String),
    /// A list's last item.
    Last,
}

const NAMED: [(&str, Format); 16] = [
    ("last", Format::Last),
    ("midnight", Format::Midnight),
    ("point", Format::Point),
    ("comma", Format::Comma),
    ("cents", Format::Cents),
    ("html", Format::Html),
    ("json", Format::Json),
    ("quoted", Format::Quoted),
    ("chosen", Format::Chosen),
    ("lower", Format::Lower),
    ("upper", Format::Upper),
    ("url", Format::Url),
    ("base64", Format::Base64),
    ("bit", Format::Bit),
    ("ticked", Format::Ticked),
    ("option", Format::Option),
];

/// A number with a point, no groups and no idle zeros. `mark` is the decimal mark of the text.
pub fn plain_number(text: &str, mark: char) -> Option<String> {
    let (sign, digits) = text.trim().strip_prefix('-').map_or(("", text.trim()), |rest| ("-", rest));
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups: Vec<&str> = whole.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']).collect();
    let is_grouped_by_thousands = groups[1..].iter().all(|group| group.len() == "000".len());
    let whole = groups.concat();
    if groups[0].is_empty() || !is_grouped_by_thousands || !whole.chars().chain(fraction.chars()).all(char::is_numeric)
    {
        return None;
    }
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let whole = if whole.is_empty() { "0" } else { whole };
    Some(if fraction.is_empty() { format!("{sign}{whole}") } else { format!("{sign}{whole}.{fraction}") })
}

fn cents(value: &str) -> Option<String> {
    let number = plain_number(value, '.')?;
    let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
    let padded = format!("{fraction:0<2}");
    if padded.len() == "00".len() { plain_number(&format!("{whole}{padded}"), '.') } else { None }
}

fn spelled_date(value: &str, patterns: &[String]) -> Result<String, String> {
    let date: Date = value.parse().map_err(|_| format!("{} is no date", quote(value)))?;
    let spell = |pattern: &String| jiff::fmt::strtime::format(pattern, date).map_err(|error| error.to_string());
    let mut spellings = patterns.iter().map(spell).collect::<Result<Vec<_>, _>>()?;
    // Whoever reads a date takes it with or without its zeros.
    spellings.dedup_by_key(|own| {
        own.split_inclusive(|c: char| !c.is_numeric()).map(|part| part.trim_start_matches('0')).collect::<String>()
    });
    match spellings.as_slice() {
        [only] => Ok(only.clone()),
        _ => Err(format!(
            "the example doesn't show whether the app spells {value} as {}; edit the tool, and keep the right one of {}",
            spellings.join(" or "),
            patterns.join("|")
        )),
    }
}

impl Format {
    /// A value as the app spells it. Options, boxes and lists need more than the value, and are left as they are.
    pub fn write(&self, value: &str) -> Result<String, String> {
        Ok(match self {
            _ if value.is_empty() => String::new(),
            Self::Date(patterns) => spelled_date(value, patterns)?,
            Self::Comma => value.replace('.', ","),
            Self::Cents => cents(value).ok_or_else(|| format!("{value} is no amount in whole cents"))?,
            Self::Json => serde_json::from_str(value).unwrap_or_else(|_| value.to_owned()),
            Self::Quoted => Escape::Json.apply(value),
            Self::Lower => value.to_lowercase(),
            Self::Upper => value.to_uppercase(),
            Self::Url => url::form_urlencoded::byte_serialize(value.as_bytes()).collect(),
            Self::Base64 => base64::engine::general_purpose::STANDARD.encode(value),
            Self::Bit => u8::from(value == "true").to_string(),
            Self::Plain
            | Self::Midnight
            | Self::Point
            | Self::Html
            | Self::Ticked
            | Self::Option
            | Self::Chosen
            | Self::Last
            | Self::Join(_) => value.to_owned(),
        })
    }

    /// Whether a text is one of this format's spellings of a value.
    pub fn spells(&self, value: &str, text: &str) -> bool {
        let is_number = |mark| plain_number(text, mark).is_some_and(|own| Some(own) == plain_number(value, '.'));
        match self {
            _ if value.is_empty() && *self != Self::Html => text.trim().is_empty(),
            Self::Point => is_number('.'),
            Self::Comma => is_number(','),
            Self::Html => [fold(value), html_text(value)].contains(&html_text(text)) || as_sent(text) == as_sent(value),
            Self::Date(patterns) => {
                patterns.chunks(1).any(|one| spelled_date(value, one).is_ok_and(|own| own == text.trim()))
            }
            Self::Midnight => is_midnight_of(value, text),
            Self::Url if text == Escape::Address.apply(value) => true,
            _ => self.write(value).is_ok_and(|own| as_sent(&own) == as_sent(text)),
        }
    }
}

/// Time zones lie from 13 hours before Greenwich to 11 hours after it, but for a few islands.
fn is_midnight_of(date: &str, text: &str) -> bool {
    let Ok(instant) = text.parse::<jiff::Timestamp>() else { return false };
    let shifted = instant.saturating_add(jiff::SignedDuration::from_hours(13)).unwrap_or(instant);
    let own = shifted.to_zoned_datetime(TimeZone::UTC);
    own.date().to_string() == date && own.second() == 0 && own.minute() % 15 == 0
}

impl FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains('%') {
            return Ok(Self::Date(text.split('|').map(str::to_owned).collect()));
        } else if let Some(separator) = text.strip_prefix("join") {
            return Ok(Self::Join(separator.to_owned()));
        }
        NAMED.into_iter().find(|(name, _)| *name == text).map(|(_, format)| format).ok_or_else(|| {
            let names = NAMED.map(|(name, _)| name).join(", ");
            format!("{} is no format; there are {names}, join, and dates such as %d.%m.%Y", quote(text))
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Date(patterns) => formatter.write_str(&patterns.join("|")),
            Self::Join(separator) => write!(formatter, "join{separator}"),
            _ => formatter.write_str(NAMED.iter().find(|(_, own)| own == self).map_or("", |(name, _)| name)),
        }
    }
}
