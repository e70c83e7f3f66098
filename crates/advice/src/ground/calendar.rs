//! A calendar that a click has brought up, read by its numbers and by the months' names in the page's language.

use trodden_page::text::{find_whole, word_ranges};
use trodden_page::{Snapshot, role};

pub struct Calendar {
    /// The first month that it shows, counted from the year 0.
    pub month: i32,
    /// That month's days, from the first.
    pub days: Vec<usize>,
    /// The controls that may turn it to another month. Only trying them tells which does what.
    pub turners: Vec<usize>,
}

impl Calendar {
    /// `closed` is the page before the click, and `months` has each month's names.
    pub fn on(page: &Snapshot, closed: &Snapshot, months: &[Vec<String>]) -> Option<Self> {
        let known: foldhash::HashSet<&str> =
            closed.nodes.iter().map(|node| node.reference.as_str()).filter(|own| !own.is_empty()).collect();
        let is_new = |node: usize| !known.contains(page.nodes[node].reference.as_str());
        let is_usable = |node: usize| {
            !page.nodes[node].reference.is_empty() && is_new(node) && page.nodes[node].role != "option"
                || page.nodes[node].role == "option" && page.inside(node, &["combobox"]).is_none()
        };
        let days = days(page, (0..page.nodes.len()).filter(|&node| is_usable(node)))?;
        // The head is the stretch of new things before the days.
        let start =
            (0..days[0]).rev().take(120).take_while(|&node| is_new(node) || page.nodes[node].end > days[0]).last()?;
        let is_day = |node: usize| {
            page.subtree(node).len() <= 4
                && page.subtree(node).any(|inner| page.nodes[inner].name.parse::<u8>().is_ok())
        };
        let texts = (start..days[0])
            .filter(|&node| !is_day(node) && !says_day(&page.nodes[node].name, 23..=31))
            .filter(|&node| page.nodes[node].role != "option" && page.inside(node, &["cell"]).is_none());
        let texts: Vec<&str> = texts
            .map(|node| {
                if role::is_field(&page.nodes[node].role) { &*page.nodes[node].value } else { &*page.nodes[node].name }
            })
            .collect();
        let year = texts.iter().find_map(|text| {
            word_ranges(text).filter(|word| word.len() == 4).find_map(|word| text[word].parse::<i32>().ok())
        })?;
        let month_in = |text: &str| {
            (0..12).rev().find(|&month| {
                months.iter().any(|names| {
                    names.get(month).is_some_and(|name| !find_whole(text, name.trim_end_matches('.')).is_empty())
                })
            })
        };
        let month = texts
            .iter()
            .filter(|text| text.contains(&year.to_string()))
            .chain(&texts)
            .find_map(|text| month_in(text))?;
        let may_turn = |&node: &usize| {
            let (own, name) = (&page.nodes[node], page.name(node));
            let is_control = matches!(own.role.as_str(), "button" | "link")
                || !own.glyph.is_empty()
                || name.chars().count() == 1 && !name.contains(char::is_alphanumeric);
            is_usable(node)
                && is_control
                && !own.state.disabled
                && !name.contains(|c: char| c.is_ascii_digit())
                && month_in(&name).is_none()
        };
        Some(Self { month: 12 * year + month as i32, turners: (start..days[0]).filter(may_turn).collect(), days })
    }
}

/// The first nodes that count from 1 to at least 28. Days of the months around them may stand before and after.
fn days(page: &Snapshot, nodes: impl Iterator<Item = usize>) -> Option<Vec<usize>> {
    let shows = |node: usize, day: usize| {
        let own = page.subtree(node);
        own.len() <= 4 && own.into_iter().any(|inner| page.nodes[inner].name.parse() == Ok(day))
            || page.nodes[node].end == node + 1
                && page.nodes[node].name.len() > 8
                && says_day(&page.nodes[node].name, day..=day)
    };
    let mut days: Vec<usize> = Vec::new();
    for node in nodes {
        match days.last() {
            Some(&last) if page.subtree(last).contains(&node) => {}
            _ if shows(node, days.len() + 1) => days.push(node),
            _ if days.len() < 28 && shows(node, 1) => days = vec![node],
            _ if days.len() >= 28 && shows(node, 1) => break,
            _ => {}
        }
    }
    (days.len() >= 28).then_some(days)
}

/// Whether a day's full name, such as "Friday, March 5th, 2027", is of one of these days.
fn says_day(name: &str, days: std::ops::RangeInclusive<usize>) -> bool {
    let numbers: Vec<&str> = name.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty()).collect();
    numbers.iter().any(|number| number.len() == 4)
        && numbers
            .iter()
            .rfind(|number| number.len() <= 2)
            .is_some_and(|number| number.parse().is_ok_and(|day| days.contains(&day)))
}
