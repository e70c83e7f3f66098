//! The form that a field gives a value: a date's format, a number's decimals, letter case.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::Date;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde::{Deserialize, Serialize};
use trodden_page::text::{Template, find_whole, word_ranges};

use super::{List, lexicon};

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
    Regex::new(&format!(r"(?i-u)\b(?:{numeric}|{month} {day},? [0-9]{{4}}|{day} (?:of )?{month},? [0-9]{{4}})\b|[0-9]{{4}}(?u:[年년] ?[0-9]{{1,2}}[月월] ?[0-9]{{1,2}}[日일])"))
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
    /// A number in another unit, as 0.75 hours is of 45 minutes.
    Scaled {
        times: u32,
        per: u32,
    },
    /// One more item after those that the field holds, with this between them.
    Added {
        separator: String,
    },
    /// Percent-encoded.
    Address,
    /// The example only resembled the task's words, so a new value is a guess.
    Loose,
    /// The example's day and month were equal, so their order in this format is a guess.
    UnorderedDate {
        format: String,
    },
    /// A list, whose items each take the step. They are set off by commas, or by the word that the example had.
    Each {
        joiner: String,
    },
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

    /// The form that turns one figure into another, where they differ as two usual units do.
    pub fn of_units(written: &str, typed: &str) -> Option<Self> {
        const FACTORS: [u32; 8] = [7, 12, 24, 60, 100, 1000, 1024, 3600];
        let typed = Self::Number { decimals: 0 }.apply(typed.trim()).filter(|typed| typed != "0")?;
        let mut forms = FACTORS
            .into_iter()
            .flat_map(|factor| [(factor, 1), (1, factor)])
            .map(|(times, per)| Self::Scaled { times, per });
        forms.find(|form| form.apply(written).as_ref() == Some(&typed))
    }

    /// The date or amount in a task that a typed value is another spelling of, or a part of.
    pub fn find(task: &str, typed: &str) -> Option<(Range<usize>, Self)> {
        let dates = date_ranges(task).filter_map(|range| Some((range.clone(), Self::of_date(&task[range], typed)?)));
        let decimals = typed.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let in_date = |range: &Range<usize>| date_ranges(task).any(|date| date.contains(&range.start));
        let stands_alone =
            |range: &Range<usize>| !task[..range.start].ends_with(|c: char| c.is_alphanumeric() || c == '-');
        let amounts =
            AMOUNT.find_iter(task).map(|found| found.range()).filter(|range| !in_date(range) && stands_alone(range));
        let periods =
            PERIOD.find_iter(task).map(|found| found.range()).filter(|range| !in_date(range)).flat_map(|range| {
                [false, true].into_iter().filter_map(move |is_end| {
                    let format = formats_of(read_period(&task[range.clone()], is_end)?, typed).into_iter().next();
                    Some((
                        range.clone(),
                        Self::Period { format: format.filter(|format| format.matches('%').count() > 2)?, is_end },
                    ))
                })
            });
        let mut candidates = dates.chain(periods).chain(amounts.map(|range| (range, Self::Number { decimals })));
        candidates.find(|(range, form)| form.apply(&task[range.clone()]).as_deref() == Some(typed))
    }

    fn of_date(written: &str, typed: &str) -> Option<Self> {
        let numbers: Vec<u32> = written.split(['/', '-', '.']).map_while(|part| part.parse().ok()).collect();
        let orders = match numbers[..] {
            [13..=31, _, _] => vec![Some(true)],
            [..=12, 13..=31, _] => vec![Some(false)],
            // Neither the task nor the field says which number is the day.
            [..=12, _, _] if written == typed => return Some(Self::AsWritten),
            [..=12, _, _] => vec![Some(false), Some(true)],
            _ => vec![None],
        };
        orders.into_iter().find_map(|day_first| {
            let mut formats = formats_of(read_date(written, day_first)?, typed).into_iter();
            let format = formats.next()?;
            let is_unordered = formats.next().is_some() && !format.starts_with("%Y");
            Some(if is_unordered { Self::UnorderedDate { format } } else { Self::Date { format, day_first } })
        })
    }

    /// The items of a list, without their quotes.
    pub fn items(joiner: &str, list: &str) -> Vec<String> {
        let quoted = trodden_page::text::quoted_values(list);
        if !quoted.is_empty() {
            return quoted.into_iter().map(str::to_owned).collect();
        }
        let joiners = lexicon().conjunctions.iter().chain([joiner]).flat_map(|word| find_whole(list, word));
        let cut = Template::cut(list, joiners.map(|range| (range, 0)).collect()).render(|_| ",".to_owned());
        cut.split([',', ';', '、', '，']).map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    /// The value in this form. Nothing if it is no date or number where one is needed, or if day and
    /// month could be either way round.
    pub fn apply(&self, value: &str) -> Option<String> {
        Some(match self {
            Self::AsWritten | Self::Loose | Self::Each { .. } | Self::Added { .. } => value.to_owned(),
            Self::UnorderedDate { format } => {
                read_date(value, None).filter(|date| date.day() == date.month())?.strftime(format).to_string()
            }
            Self::Scaled { times, per } => {
                let number: f64 = Self::Number { decimals: 0 }.apply(value)?.parse().ok()?;
                let scaled = number * f64::from(*times) / f64::from(*per);
                // A third of an hour is 0.33, and what two decimals can't come near is no value.
                let rounded = format!("{scaled:.2}");
                let is_near = (rounded.parse::<f64>().ok()? - scaled).abs() <= scaled.abs() / 20.0;
                Self::Number { decimals: 0 }.apply(&rounded).filter(|_| is_near)?
            }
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

/// The `strftime` formats that write a date as this text: with its year, month and day once each, or as just one of them.
fn formats_of(date: Date, text: &str) -> Vec<String> {
    const SPECIFIERS: [&[&str]; 3] = [&["%Y", "%y"], &["%m", "%-m", "%B", "%b"], &["%d", "%-d"]];
    static PIECE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[0-9]{1,4}:[0-9:]+|[0-9]+|[A-Za-z]+|[^0-9A-Za-z]+").expect("a fixed pattern"));
    let pieces: Vec<&str> = PIECE.find_iter(text).take(13).map(|piece| piece.as_str()).collect();
    let is_padded = pieces.iter().any(|piece| piece.len() == 2 && piece.starts_with('0'))
        || pieces.iter().all(|piece| piece.parse::<u8>().is_err() || piece.len() == 2)
            && !text.contains(char::is_alphabetic)
            && pieces.len() > 1;
    let mut formats = vec![(String::new(), [false; 3])];
    for piece in pieces.iter().filter(|_| pieces.len() < 13) {
        let writes = |specifier: &&&str| date.strftime(specifier).to_string() == *piece;
        let is_wanted = |specifier: &&&str| specifier.contains('-') != is_padded;
        let specifier = |part: usize| {
            SPECIFIERS[part].iter().filter(writes).find(is_wanted).or_else(|| SPECIFIERS[part].iter().find(writes))
        };
        let grow = |(format, used): (String, [bool; 3])| {
            let parts = (0..3).filter(|&part| !used[part]).filter_map(|part| {
                Some((format.clone() + specifier(part)?, std::array::from_fn(|own| used[own] || own == part)))
            });
            let weekday = ["%a", "%A"]
                .iter()
                .find(writes)
                .map_or_else(|| piece.replace('%', "%%"), |specifier| (*specifier).to_owned());
            let is_fixed = piece.parse::<u32>().is_err() && SPECIFIERS[1].iter().all(|specifier| !writes(&specifier));
            parts.chain(is_fixed.then(|| (format.clone() + &weekday, used))).collect::<Vec<_>>()
        };
        formats = formats.into_iter().flat_map(grow).collect();
    }
    let is_complete = |used: &[bool; 3]| *used == [true; 3] || pieces.len() == 1 && used.contains(&true);
    formats.into_iter().filter(|(_, used)| is_complete(used)).map(|(format, _)| format).collect()
}

/// Where a text shows a value: as whole words, as a date in any format, or as digits that a mask has spaced.
pub fn find_value(text: &str, value: &str) -> Vec<Range<usize>> {
    let whole = find_whole(text, value);
    if !whole.is_empty() || value.len() > 40 || !value.contains(|c: char| c.is_ascii_digit()) {
        return whole;
    }
    let spelled = || is_same_figure(text, value).then_some(0..text.len());
    read_date(value, None).map_or_else(spelled, |date| find_date(text, date)).into_iter().collect()
}

/// The words from a date's first number to its last, with the names of a weekday and a month before them.
fn find_date(text: &str, date: Date) -> Option<Range<usize>> {
    let words: Vec<Range<usize>> = word_ranges(text).collect();
    let is_time = |word: &Range<usize>| text[..word.start].ends_with(':') || text[word.end..].starts_with(':');
    let holds = |at: usize, number: i16| {
        text[words[at].clone()].trim_end_matches(char::is_alphabetic).parse() == Ok(number) && !is_time(&words[at])
    };
    (0..words.len()).filter(|&year| holds(year, date.year())).find_map(|year| {
        let near = || (year.saturating_sub(6)..words.len().min(year + 5)).filter(move |&at| at != year);
        let day = near().filter(|&at| holds(at, date.day().into())).min_by_key(|&at| at.abs_diff(year))?;
        let month = near().find(|&at| at != day && at.abs_diff(day) <= 2 && holds(at, date.month().into()));
        let named = near().find_map(|at| {
            lexicon().months.iter().position(|name| text[words[at].clone()].to_lowercase().starts_with(name))
        });
        let is_word = |at: usize| words.get(at).is_some_and(|word| text[word.clone()].chars().all(char::is_alphabetic));
        let is_month = named.map_or_else(
            || is_word(day + 1) || is_word(day.wrapping_sub(1)),
            |named| named + 1 == date.month() as usize,
        );
        let (first, last) = (year.min(day).min(month.unwrap_or(day)), year.max(day).max(month.unwrap_or(day)));
        let names = (0..first).rev().take(2).take_while(|&at| month.is_none() && is_word(at)).count();
        (month.is_some() || is_month).then(|| words[first - names].start..words[last].end)
    })
}

/// Whether two texts are one figure that a field has only spaced, bracketed or padded. 12.50 is not 1250.
pub fn is_same_figure(left: &str, right: &str) -> bool {
    let bare = |text: &str| {
        text.chars()
            .filter(|c| c.is_alphanumeric() || ".,".contains(*c))
            .flat_map(char::to_lowercase)
            .collect::<String>()
    };
    let is_negative = |text: &str| text.trim_start().starts_with('-');
    let amount = |text: &str| Form::Number { decimals: 0 }.apply(&bare(text));
    let (ours, theirs) = (bare(left), bare(right));
    !ours.is_empty()
        && is_negative(left) == is_negative(right)
        && (ours == theirs || amount(left).is_some() && amount(left) == amount(right))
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

pub fn read_date(text: &str, day_first: Option<bool>) -> Option<Date> {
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
    fn a_date_takes_any_format_of_the_app_s_unless_its_order_is_unknown() {
        assert_eq!(rewrite("due 2027-03-25", "2027年3月25日", "2028-01-02").as_deref(), Some("2028年1月2日"));
        assert_eq!(rewrite("due 2027-03-25", "25-Mar-27 09:00", "2028-11-12").as_deref(), Some("12-Nov-28 09:00"));
        assert_eq!(rewrite("due 2027-03-25", "March", "2028-11-12").as_deref(), Some("November"));
        assert_eq!(rewrite("due 2027-03-03", "03/03/2027", "2028-11-12"), None);
    }

    #[test]
    fn a_value_is_found_as_a_page_spells_it() {
        let line = "Due: Fri Jan 15 00:00:00 2027";
        assert_eq!(find_value(line, "2027-01-15"), vec![5..line.len()]);
        assert!(find_value(line, "2027-02-15").is_empty() && find_value("12.50", "1250").is_empty());
        assert_eq!(find_value("(202) 555-0114", "2025550114").len(), 1);
    }

    #[test]
    fn nothing_is_rounded_and_an_ambiguous_date_is_not_guessed() {
        assert_eq!(rewrite("refund $12", "12.00", "1.239").as_deref(), Some("1.239"));
        assert_eq!(rewrite("due March 5, 2027", "2027-03-05", "01/02/2028"), None);
        assert_eq!(rewrite("due 25/03/2027", "2027-03-25", "01/02/2028").as_deref(), Some("2028-02-01"));
    }
}
