//! The form that a field gives a value: a date's format, a number's decimals, letter case.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::Date;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{List, lexicon};

const FIELD_FORMATS: [&str; 15] = [
    "%Y-%m-%d",
    "%m/%d/%Y",
    "%-m/%-d/%Y",
    "%d/%m/%Y",
    "%-d/%-m/%Y",
    "%m/%d/%y",
    "%-m/%-d/%y",
    "%d.%m.%Y",
    "%Y/%m/%d",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%B %-d, %Y",
    "%b %-d, %Y",
    "%-d %B %Y",
    "%-d %b %Y",
];

/// A pattern for any entry of a list. That of an empty list matches no text.
fn any_of(list: &List) -> String {
    let entries: Vec<String> = list.iter().map(regex::escape).chain([r"(?-u:\b\B)".to_owned()]).collect();
    format!("(?u:{})", entries.join("|"))
}

fn month_pattern() -> String {
    format!("{}[a-z]*", any_of(&lexicon().months))
}

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let month = format!("{}\\.?", month_pattern());
    let day = format!("[0-9]{{1,2}}{}?", any_of(&lexicon().ordinal_endings));
    let numeric =
        "[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}|[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}";
    Regex::new(&format!(r"(?i-u)\b(?:{numeric}|{month} {day},? [0-9]{{4}}|{day} (?:of )?{month},? [0-9]{{4}})\b"))
        .expect("a fixed pattern")
});
static PERIOD: LazyLock<Regex> = LazyLock::new(|| {
    let month = month_pattern();
    Regex::new(&format!(r"(?i-u)\b(?:({month})\.?,? (?:of )?|q([1-4]) (?:of )?|([01]?[0-9])/)?((?:19|20)[0-9]{{2}})\b"))
        .expect("a fixed pattern")
});
static AMOUNT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[$€£]?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?").expect("a fixed pattern"));

/// How a value from a task is rewritten for a field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    #[default]
    AsWritten,
    Lower,
    Upper,
    /// A date in this `strftime` format. `day_first` is how the example's task ordered day and month, if
    /// it gave both as numbers.
    Date {
        format: String,
        day_first: Option<bool>,
    },
    /// The first or the last day of a month, a quarter or a year, in this `strftime` format.
    Period {
        format: String,
        is_end: bool,
    },
    /// A number without sign or separators, with at least this many decimals.
    Number {
        decimals: usize,
    },
    /// Percent-encoded.
    Address,
    /// The example only resembled the task's words, so a new value is a guess.
    Loose,
}

impl Form {
    /// The form that turns `written` into `typed`, where they differ only in letter case.
    pub fn of_case(written: &str, typed: &str) -> Self {
        match typed {
            _ if typed == written => Self::AsWritten,
            _ if typed == written.to_lowercase() => Self::Lower,
            _ if typed == written.to_uppercase() && typed.chars().count() > 3 => Self::Upper,
            _ => Self::AsWritten,
        }
    }

    /// The date or amount in a task that a typed value is another spelling of.
    pub fn find(task: &str, typed: &str) -> Option<(Range<usize>, Self)> {
        if !typed.contains(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let dates = date_ranges(task).flat_map(|range| {
            let numbers: Vec<u32> =
                task[range.clone()].split(['/', '-', '.']).map_while(|part| part.parse().ok()).collect();
            let orders = match numbers[..] {
                [13..=31, _, _] => vec![Some(true)],
                [..=12, 13..=31, _] => vec![Some(false)],
                [..=12, _, _] => vec![Some(false), Some(true)],
                _ => vec![None],
            };
            orders.into_iter().flat_map(move |day_first| {
                let range = range.clone();
                FIELD_FORMATS.map(|format| (range.clone(), Self::Date { format: format.to_owned(), day_first }))
            })
        });
        let decimals = typed.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let in_date = |range: &Range<usize>| date_ranges(task).any(|date| date.contains(&range.start));
        let stands_alone =
            |range: &Range<usize>| !task[..range.start].ends_with(|c: char| c.is_alphanumeric() || c == '-');
        let amounts =
            AMOUNT.find_iter(task).map(|found| found.range()).filter(|range| !in_date(range) && stands_alone(range));
        let periods =
            PERIOD.find_iter(task).map(|found| found.range()).filter(|range| !in_date(range)).flat_map(|range| {
                FIELD_FORMATS.into_iter().flat_map(move |format| {
                    [false, true].map(|is_end| (range.clone(), Self::Period { format: format.to_owned(), is_end }))
                })
            });
        let mut candidates = dates.chain(periods).chain(amounts.map(|range| (range, Self::Number { decimals })));
        candidates.find(|(range, form)| form.apply(&task[range.clone()]).as_deref() == Some(typed))
    }

    /// The value in this form. Nothing if it is no date or number where one is needed, or if day and
    /// month could be either way round.
    pub fn apply(&self, value: &str) -> Option<String> {
        Some(match self {
            Self::AsWritten | Self::Loose => value.to_owned(),
            Self::Lower => value.to_lowercase(),
            Self::Upper => value.to_uppercase(),
            Self::Address => utf8_percent_encode(value, NON_ALPHANUMERIC)
                .to_string()
                .replace("%2D", "-")
                .replace("%5F", "_")
                .replace("%2E", "."),
            Self::Date { format, day_first } => read_date(value, *day_first)?.strftime(format).to_string(),
            Self::Period { format, is_end } => {
                read_period(value, *is_end).or_else(|| read_date(value, None))?.strftime(format).to_string()
            }
            Self::Number { decimals } => {
                let amount = AMOUNT
                    .find(value)
                    .filter(|found| found.len() == value.len())?
                    .as_str()
                    .replace(['$', '€', '£', ','], "");
                let (whole, fraction) = amount.split_once('.').unwrap_or((&amount, ""));
                let fraction = format!("{:0<decimals$}", fraction.trim_end_matches('0'));
                if fraction.is_empty() { whole.to_owned() } else { format!("{whole}.{fraction}") }
            }
        })
    }
}

pub fn date_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    DATE.find_iter(text).map(|found| found.range())
}

/// The dates of a text, and its months and quarters with their years.
pub fn time_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    date_ranges(text).chain(PERIOD.find_iter(text).filter(|found| found.len() > 4).map(|found| found.range()))
}

fn read_period(text: &str, is_end: bool) -> Option<Date> {
    let found = PERIOD.captures(text).filter(|found| found[0].len() == text.len())?;
    let number = |group: usize| found.get(group).and_then(|number| number.as_str().parse::<i8>().ok());
    let named = found
        .get(1)
        .and_then(|name| lexicon().months.iter().position(|month| name.as_str().to_lowercase().starts_with(month)));
    let month = named.map(|index| index as i8 + 1).or(number(3)).map(|month| (month, month));
    let (first, last) = month.or(number(2).map(|quarter| (3 * quarter - 2, 3 * quarter))).unwrap_or((1, 12));
    let start = Date::new(found[4].parse().ok()?, if is_end { last } else { first }, 1).ok()?;
    Some(if is_end { start.last_of_month() } else { start })
}

fn read_date(text: &str, day_first: Option<bool>) -> Option<Date> {
    DATE.find(text).filter(|found| found.len() == text.len())?;
    let numbers: Vec<i16> =
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect();
    let lower = text.to_lowercase();
    let named = lexicon().months.iter().position(|month| lower.contains(month));
    let (year, month, day) = match (named, numbers.as_slice()) {
        (Some(month), &[day, year]) => (year, month as i16 + 1, day),
        (None, &[year, month, day]) if year > 31 => (year, month, day),
        (None, &[first, second, year]) => {
            let day_first = if first > 12 || second > 12 || first == second {
                first > 12
            } else {
                day_first.or(text.contains('.').then_some(true))?
            };
            if day_first { (year, second, first) } else { (year, first, second) }
        }
        _ => return None,
    };
    Date::new(if year < 100 { year + 2000 } else { year }, month.try_into().ok()?, day.try_into().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewrite(example_task: &str, typed: &str, value: &str) -> Option<String> {
        Form::find(example_task, typed).expect("the example has a form").1.apply(value)
    }

    #[test]
    fn a_value_takes_the_form_that_the_field_took_before() {
        assert_eq!(rewrite("due March 5th, 2027", "2027-03-05", "14 Feb 2028").as_deref(), Some("2028-02-14"));
        assert_eq!(rewrite("due 2027-03-25", "25/03/2027", "Jan 2, 2028").as_deref(), Some("02/01/2028"));
        assert_eq!(rewrite("sales in April 2027", "04/30/2027", "Q1 2028").as_deref(), Some("03/31/2028"));
        assert_eq!(rewrite("refund $1,200", "1200.00", "€7.5").as_deref(), Some("7.50"));
    }

    #[test]
    fn nothing_is_rounded_and_an_ambiguous_date_is_not_guessed() {
        assert_eq!(rewrite("refund $12", "12.00", "1.239").as_deref(), Some("1.239"));
        assert_eq!(rewrite("due March 5, 2027", "2027-03-05", "01/02/2028"), None);
        assert_eq!(rewrite("due 25/03/2027", "2027-03-25", "01/02/2028").as_deref(), Some("2028-02-01"));
    }
}
