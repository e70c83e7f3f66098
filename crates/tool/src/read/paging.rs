//! The pages that may follow one page of a list. A wrong guess costs one read, which brings no new rows.

use scraper::ElementRef;
use serde_json::Value;
use url::Url;

use super::pager::{addresses_of, leads_past_first_page, shows_more};
use super::{Document, Node};
use crate::fields::Fields;
use crate::markup::element_text;
use crate::stop::{Stop, StopKind};
use crate::traffic::Request;

type LinkTest<'a> = dyn Fn(ElementRef, &Url) -> bool + 'a;

/// One page of a list.
pub struct Place<'a> {
    pub request: &'a Request,
    pub document: &'a Document,
    /// Counted from 1.
    pub number: usize,
    pub rows: usize,
    /// How many of its rows no earlier page had.
    pub new: usize,
}

/// A request for a page of a list.
pub struct Turn {
    pub request: Request,
    /// Whether it was made by raising a number, which may have been a filter's and not the page's.
    pub is_guess: bool,
}

pub fn next_pages(page: &Place, rows: &str) -> Result<Vec<Turn>, Stop> {
    let Ok(own) = Url::parse(&page.document.address) else { return Ok(Vec::new()) };
    let mut addresses = linked(page, &own, rows);
    if page.document.html.is_some() || page.document.markup().is_none() {
        addresses.extend(named_in_json(page.document.json(), &own));
    }
    addresses.retain(|address| address.origin() == own.origin());
    if addresses.is_empty() && page.number == 1 && shows_more(page.document, &own, rows) {
        let reason = format!(
            "the list at {} has further pages, which only its script can turn to; teach the tool with the app's search",
            page.request.in_words()
        );
        return Err(Stop::new(StopKind::PartialList, reason));
    } else if !addresses.is_empty() || page.document.markup().is_some() {
        let is_posted = page.request.method != "GET";
        let request = |address: &Url| match is_posted {
            true => Request::get(address.as_str()),
            false => Request { url: address.to_string(), ..page.request.clone() },
        };
        return Ok(addresses.iter().map(|address| Turn { request: request(address), is_guess: false }).collect());
    }
    Ok(counted(page)?.into_iter().map(|request| Turn { request, is_guess: true }).collect())
}

/// The page after one of a reply's longest list.
pub fn next_page(request: &Request, document: &Document, number: usize) -> Option<Request> {
    fn longest(json: &Value) -> usize {
        match json {
            Value::Array(items) => items.len(),
            Value::Object(members) => members.values().map(longest).max().unwrap_or(0),
            _ => 0,
        }
    }
    let rows = if document.markup().is_some() { document.select("tr:has(td)").len() } else { longest(document.json()) };
    if rows == 0 {
        return None;
    }
    let turns = next_pages(&Place { request, document, number, rows, new: rows }, "tr").ok()?;
    Some(turns.into_iter().next()?.request)
}

/// The links that say `rel=next`, that show the next page's number, or that differ from this page by its next number.
fn linked(page: &Place, own: &Url, rows: &str) -> Vec<Url> {
    let element = |node: Node<'_>| if let Node::Element(element) = node { Some(element.id()) } else { None };
    let rows: Vec<_> = page.document.select(rows).into_iter().filter_map(element).collect();
    let mut links: Vec<(ElementRef, Url)> = Vec::new();
    for node in page.document.select("a, button, input, link[rel~=next], [onclick], [role=button], [role=link]") {
        let Node::Element(control) = node else { continue };
        links.extend(addresses_of(control, own).into_iter().filter(|other| other != own).map(|other| (control, other)));
    }
    let passing = |test: &LinkTest| {
        links.iter().filter(|(link, address)| test(*link, address)).map(|(_, address)| address.clone()).collect()
    };
    // A pager may stand in a table's last row, which then has only one cell.
    let is_in_row = |link: ElementRef| {
        let mut around = link.ancestors().filter_map(ElementRef::wrap);
        around.any(|outer| rows.contains(&outer.id()) && outer.child_elements().nth(1).is_some())
    };
    let tests: [&LinkTest; 3] = [
        &|link, _| link.attr("rel").is_some_and(|rel| rel.split(' ').any(|kind| kind == "next")),
        &|link, _| element_text(link) == (page.number + 1).to_string() && !is_in_row(link),
        &|link, address| is_one_further(page, own, address) && !is_in_row(link),
    ];
    tests.into_iter().map(passing).find(|found: &Vec<Url>| !found.is_empty()).unwrap_or_default()
}

/// A number that the first page has in its own address is a filter, and not the page's.
fn is_one_further(page: &Place, own: &Url, other: &Url) -> bool {
    let pairs = |url: &Url| url.query_pairs().into_owned().filter(|(_, value)| !value.is_empty()).collect::<Vec<_>>();
    let (here, there) = (pairs(own), pairs(other));
    let differing: Vec<_> = there.iter().filter(|pair| !here.contains(pair)).collect();
    let [(name, value)] = differing.as_slice() else { return false };
    if own.path() != other.path() || here.iter().any(|pair| pair.0 != *name && !there.contains(pair)) {
        return false;
    }
    let now = here.iter().find(|(own, _)| own == name).map(|(_, value)| value.parse::<usize>());
    match (now, value.parse::<usize>()) {
        (None, Ok(next)) => page.number == 1 && leads_past_first_page(next, page.rows),
        (Some(Ok(now)), Ok(next)) => {
            page.number > 1 && page.new + 1 >= page.rows && next > now && next <= now + page.rows
        }
        _ => false,
    }
}

/// The addresses outside the rows that lead to the same list.
fn named_in_json(json: &Value, own: &Url) -> Vec<Url> {
    let texts = outside_rows(json).into_iter().filter(|text| text.contains('?'));
    texts.filter_map(|text| own.join(&text).ok()).filter(|other| other.path() == own.path() && other != own).collect()
}

fn outside_rows(json: &Value) -> Vec<String> {
    let Value::Object(members) = json else { return Vec::new() };
    let of_member = |member: &Value| match member {
        Value::Object(_) => outside_rows(member),
        Value::Array(_) => Vec::new(),
        plain => Fields::of_json(plain).get("value").to_vec(),
    };
    members.values().flat_map(of_member).collect()
}

/// The whole numbers in a request's query and body, each with its place in the two joined by a line break.
fn numbers(text: &str) -> Vec<(std::ops::Range<usize>, usize)> {
    let (bytes, mut found, mut at) = (text.as_bytes(), Vec::new(), 0);
    while at < bytes.len() {
        let length = bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let start = if at > 0 && bytes[at - 1] == b'%' { (at + "3A".len()).min(at + length) } else { at };
        let before = text.get(..start).unwrap_or_default().trim_end_matches('"');
        let is_value = ["=", ":", "%3A", "%3D"].iter().any(|mark| before.ends_with(mark));
        if let Some(number) = text.get(start..at + length).and_then(|word| word.parse().ok()).filter(|_| is_value) {
            found.push((start..at + length, number));
        }
        at += length.max(1);
    }
    found
}

/// A reply may be cut if it has as many rows as its request asked for, or names a greater number. Then each number of
/// the request that could count pages or rows is raised.
fn counted(page: &Place) -> Result<Vec<Request>, Stop> {
    let (path, query) = page.request.url.split_once('?').unwrap_or((&page.request.url, ""));
    let text = format!("{query}\n{}", page.request.body);
    let numbers = numbers(&text);
    let is_full = page.rows > 1 && numbers.iter().any(|(_, number)| *number == page.rows);
    let names_more =
        outside_rows(page.document.json()).iter().any(|own| own.parse().is_ok_and(|n: usize| n > page.rows));
    if !is_full && !names_more {
        return Ok(Vec::new());
    }
    // Pages overlap where the number counts rows.
    let step = if page.new < page.rows { page.rows } else { 1 };
    let counts = |number: usize| match page.number {
        1 => number <= 1,
        reached => [1, page.rows].iter().any(|size| number / size + 2 >= reached && number / size <= reached),
    };
    let raised = |(place, number): &(std::ops::Range<usize>, usize)| {
        let step = if *number > page.number { page.rows } else { step };
        let text = format!("{}{}{}", &text[..place.start], number + step, &text[place.end..]);
        let (query, body) = text.split_once('\n').unwrap_or_default();
        let url = if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") };
        Request { url, body: body.to_owned(), ..page.request.clone() }
    };
    let is_size = |at: usize| numbers.iter().rposition(|(_, number)| *number == page.rows && page.rows > 1) == Some(at);
    let counters = numbers.iter().enumerate().filter(|(at, (_, number))| counts(*number) && !is_size(*at));
    let next: Vec<Request> = counters.map(|(_, number)| raised(number)).collect();
    if next.is_empty() && is_full {
        let reason = format!(
            "{} gave just the {} rows that it asked for, and doesn't show how to get the rest",
            page.request.in_words(),
            page.rows
        );
        return Err(Stop::new(StopKind::PartialList, reason));
    }
    Ok(next)
}

/// The rows of a numbered page that are its own, even if an earlier page had one that reads the same. The others frame
/// every page, or have slipped over from the one before. A page that was only guessed at may repeat any.
pub fn own_rows(request: &Request, number: usize, rows: &[String], earlier: &[Vec<String>]) -> std::ops::Range<usize> {
    let mut values = request.query().into_iter().map(|(_, value)| value).chain(request.segments());
    let has_brought_rows = earlier.len() > 1 || rows.iter().any(|row| !earlier.iter().any(|page| page.contains(row)));
    let is_numbered = has_brought_rows && values.any(|value| value == number.to_string());
    let Some(before) = earlier.last().filter(|_| is_numbered && !earlier.iter().any(|page| page == rows)) else {
        return 0..0;
    };
    let head = rows.iter().zip(before).take_while(|(own, theirs)| own == theirs).count();
    let (rows, before) = (&rows[head..], &before[head..]);
    let foot = rows.iter().rev().zip(before.iter().rev()).take_while(|(own, theirs)| own == theirs).count();
    let (rows, before) = (&rows[..rows.len() - foot], &before[..before.len() - foot]);
    let slipped = (0..=rows.len()).rev().find(|&count| before.ends_with(&rows[..count])).unwrap_or(0);
    head + slipped..head + rows.len()
}
