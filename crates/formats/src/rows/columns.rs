//! What a cell means by the rest of its file, and the cells that a spreadsheet has spoiled.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Row;

/// What a column's parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Text,
    /// A text whose example was a number. It is checked like one, and stays as it is typed.
    Figure,
    Number,
    Date,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("it is a constant")
}

static ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(#(N/A|NV|[A-ZÄÖÜ/0_]+[!?]|#+)|Err:\d{3})$"));
static SHORTENED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^-?\d([.,]\d+)?E\+\d+$"));
static MISTYPED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[-\d.,]*\d[\d.,]*[OolI][\d.,OolI]*$|^[OolI]+[\d.,]*\d[\d.,OolI]*$"));
static BY_POINT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^-?(\d+|[1-9]\d{0,2}([, '\u{a0}\u{202f}]\d{3})+)(\.\d+)?$"));
static BY_COMMA: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^-?(\d+|[1-9]\d{0,2}([. '\u{a0}\u{202f}]\d{3})+)(,\d+)?$"));
static TOTAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(grand |sub)?(totals?|sum):?$"));
static DATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\d\d?)[/-](\d\d?)[/-](\d{4})( 0?0:00(:00)?)?$"));

/// A number with a point and no groups, as it is with a decimal point and with a decimal comma.
fn numbers(text: &str) -> [Option<String>; 2] {
    let plain = |mark: char| {
        text.chars()
            .filter(|own| own.is_ascii_digit() || ['-', mark].contains(own))
            .collect::<String>()
            .replace(mark, ".")
    };
    [BY_POINT.is_match(text).then(|| plain('.')), BY_COMMA.is_match(text).then(|| plain(','))]
}

/// A date with its day first, and with its month first.
fn dates(text: &str) -> [Option<String>; 2] {
    let date = |day: usize, month: usize| {
        let parts = DATE.captures(text)?;
        Some(
            jiff::civil::Date::new(parts[3].parse().ok()?, parts[month].parse().ok()?, parts[day].parse().ok()?)
                .ok()?
                .to_string(),
        )
    };
    [date(1, 2), date(2, 1)]
}

/// For each of two ways to read them, whether some text can be read in no other.
fn evidence<'a>(texts: impl Iterator<Item = &'a str>, readings: fn(&str) -> [Option<String>; 2]) -> [bool; 2] {
    texts.map(readings).fold([false; 2], |[first, second], own| match own {
        [Some(_), None] => [true, second],
        [None, Some(_)] => [first, true],
        _ => [first, second],
    })
}

/// The one way to read a text, by itself or as the others are read. Nothing if that stays open.
fn settled(readings: [Option<String>; 2], evidence: [bool; 2]) -> Option<String> {
    match (readings, evidence) {
        ([Some(one), Some(other)], _) if one == other => Some(one),
        ([only, None] | [None, only], _) | ([only, _], [true, false]) | ([_, only], [false, true]) => only,
        _ => None,
    }
}

struct Habits {
    numbers: [bool; 2],
    dates: [bool; 2],
}

impl Habits {
    fn read(&self, text: &str, content: Content) -> Result<String, &'static str> {
        let has_two_values = matches!(numbers(text), [Some(one), Some(other)] if one != other);
        match content {
            _ if ERROR.is_match(text) => Err("is a spreadsheet's error"),
            _ if SHORTENED.is_match(text) => {
                Err("has lost its digits in a spreadsheet; format that column as text, and enter it again")
            }
            Content::Figure if MISTYPED.is_match(text) => Err("has a letter among its digits"),
            Content::Figure if has_two_values && self.numbers != [true, false] => Err(TWO_VALUES),
            Content::Number if has_two_values => settled(numbers(text), self.numbers).ok_or(TWO_VALUES),
            Content::Number => Ok(settled(numbers(text), self.numbers).unwrap_or_else(|| text.to_owned())),
            Content::Date => Ok(settled(dates(text), self.dates).unwrap_or_else(|| text.to_owned())),
            _ => Ok(text.to_owned()),
        }
    }
}

const TWO_VALUES: &str = "could be read in two ways; write it with no mark for thousands, and not with three decimals";

/// Gives numbers a decimal point and dates the order of ISO 8601, and refuses the rows for which that can't be done.
/// `content_of` gives nothing for a column that is not to be read.
pub fn read_columns(rows: &mut [Row], separator: Option<u8>, content_of: impl Fn(&str) -> Option<Content>) {
    let texts = |wanted: &[Content]| {
        let cells = rows.iter().flat_map(|row| &row.cells).flatten();
        let cells = cells.filter(|(name, _)| content_of(name).is_some_and(|own| wanted.contains(&own)));
        cells.filter_map(|(_, cell)| cell.as_str()).collect::<Vec<_>>().into_iter()
    };
    let mut habits = Habits {
        numbers: evidence(texts(&[Content::Number, Content::Figure]), numbers),
        dates: evidence(texts(&[Content::Date]), dates),
    };
    // A spreadsheet separates by semicolons where the comma is the decimal mark.
    let has_commas = texts(&[Content::Number, Content::Figure]).any(|text| text.contains(','));
    habits.numbers[0] |= separator != Some(b';') && !has_commas;
    for row in rows.iter_mut() {
        let mut fault = None;
        for (name, cell) in row.cells.iter_mut().flatten() {
            let Some((text, content)) = cell.as_str().zip(content_of(name)) else { continue };
            match habits.read(text, content) {
                Ok(read) => *cell = Value::String(read),
                Err(cause) => fault = fault.or(Some(format!("{text:?} under {name} {cause}"))),
            }
        }
        if let Some(fault) = fault {
            row.cells = Err(fault);
        }
    }
    if let [above @ .., last] = rows
        && let Some(name) =
            column_of_total(above, last, &|name| matches!(content_of(name), Some(Content::Number | Content::Figure)))
    {
        last.cells =
            Err(format!("its {name} is the sum of the rows above; delete it if it is a total, and else move it up"));
    }
}

/// The column in which the last row has the sum of the others. Two rows may add up to a third by chance.
fn column_of_total(above: &[Row], last: &Row, is_number: &dyn Fn(&str) -> bool) -> Option<String> {
    let cells = last.cells.as_ref().ok()?;
    let number =
        |cell: &Value| settled(numbers(&trodden_page::text::of_json(cell)), [true, false])?.parse::<f64>().ok();
    let says_so = cells.values().filter_map(Value::as_str).any(|text| TOTAL.is_match(text));
    let is_sum = |(name, cell): &(&String, &Value)| {
        let parts: Vec<f64> = above
            .iter()
            .filter_map(|row| number(row.cells.as_ref().ok()?.get(*name)?))
            .filter(|own| *own != 0.0)
            .collect();
        let adds_up = |total: f64| parts.len() > 2 && (total - parts.iter().sum::<f64>()).abs() < 0.005;
        is_number(name) && number(cell).is_some_and(|total| says_so && !above.is_empty() || adds_up(total))
    };
    cells.iter().find(is_sum).map(|(name, _)| name.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cells of one column, with `!` for one that is refused.
    fn read(separator: u8, content: Content, cells: &[&str]) -> String {
        let row = |cell: &&str| Row { line: 0, cells: Ok([("a".to_owned(), (*cell).into())].into_iter().collect()) };
        let mut rows: Vec<Row> = cells.iter().map(row).collect();
        read_columns(&mut rows, Some(separator), |_| Some(content));
        rows.iter()
            .map(|row| row.cells.as_ref().map_or("!", |own| own["a"].as_str().unwrap()))
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn a_number_is_read_as_the_others_are_or_not_at_all() {
        assert_eq!(
            read(b';', Content::Number, &["2.400", "10,5", "1.250,75", "0,125", "7"]),
            "2400 10.5 1250.75 0.125 7"
        );
        assert_eq!(read(b',', Content::Number, &["2.400", "1,200", "1,250.75"]), "2.400 1200 1250.75");
        assert_eq!(read(b',', Content::Number, &["2.400", "10.50"]), "2.400 10.50");
        assert_eq!(read(b';', Content::Number, &["2.400", "7"]), "! 7");
        assert_eq!(read(b',', Content::Number, &["2.400", "1,200"]), "! !");
        assert_eq!(read(b';', Content::Number, &["2.400", "1,5", "1.5"]), "! 1.5 1.5");
        assert_eq!(read(b';', Content::Figure, &["2.400", "1,5"]), "! 1,5");
    }

    #[test]
    fn a_total_is_no_row() {
        assert_eq!(read(b';', Content::Number, &["1,10", "2,20", "3", "6,30"]), "1.10 2.20 3 !");
        assert_eq!(read(b',', Content::Number, &["10", "10", "20"]), "10 10 20");
        let (mut rows, _) = crate::rows::read("who,a\nAnn,10\nTotal,10", |_| true).unwrap();
        read_columns(&mut rows, None, |name| Some(if name == "a" { Content::Number } else { Content::Text }));
        assert!(rows[0].cells.is_ok() && rows[1].cells.is_err());
    }

    #[test]
    fn one_date_settles_the_order_for_the_others() {
        assert_eq!(read(b',', Content::Date, &["04/09/2027", "25/12/2027"]), "2027-09-04 2027-12-25");
        assert_eq!(read(b',', Content::Date, &["04/09/2027", "12/25/2027"]), "2027-04-09 2027-12-25");
        assert_eq!(
            read(b',', Content::Date, &["04/09/2027", "25/12/2027", "12/25/2027"]),
            "04/09/2027 2027-12-25 2027-12-25"
        );
    }

    #[test]
    fn what_a_spreadsheet_or_a_finger_has_spoiled_is_refused() {
        assert_eq!(read(b',', Content::Figure, &["2O", "l5", "#N/A", "4.07E+10", "20", "A-20"]), "! ! ! ! 20 A-20");
        assert_eq!(read(b',', Content::Text, &["#DIV/0!", "#12", "#general", "2O"]), "! #12 #general 2O");
    }
}
