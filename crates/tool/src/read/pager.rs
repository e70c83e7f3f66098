//! The controls that turn a list's pages, whatever they are labelled.

use scraper::ElementRef;
use url::Url;

use super::{Document, Node};
use crate::markup::element_text;

const CONTROLS: &str = "a, button, input[type=button], input[type=submit], [role=button], [role=link]";

fn around(element: ElementRef<'_>) -> impl Iterator<Item = ElementRef<'_>> {
    element.ancestors().filter_map(ElementRef::wrap)
}

fn link_of(control: ElementRef<'_>) -> Option<&str> {
    control.attr("href").filter(|href| !href.starts_with('#') && !href.starts_with("javascript:"))
}

/// Where a control leads: by its link, by the form that it asks with, or by an address of this page in its script.
pub fn addresses_of(control: ElementRef, page: &Url) -> Vec<Url> {
    let mut addresses: Vec<Url> = match link_of(control) {
        Some(href) => page.join(href).into_iter().collect(),
        None => {
            let texts = control.value().attrs().flat_map(|(_, value)| value.split(['\'', '"', '`']));
            let named = texts.filter(|text| text.contains('?')).filter_map(|text| page.join(text).ok());
            named.chain(asked_by(control, page)).filter(|other| other.path() == page.path()).collect()
        }
    };
    addresses.iter_mut().for_each(|address| address.set_fragment(None));
    addresses
}

/// The form that a button sends, if it goes by this method.
fn form_of<'a>(button: ElementRef<'a>, method: &str) -> Option<ElementRef<'a>> {
    let form = around(button).find(|outer| outer.value().name() == "form")?;
    let submits = button.value().name() == "button" || button.attr("type") == Some("submit");
    (submits && form.attr("method").unwrap_or("get").eq_ignore_ascii_case(method)).then_some(form)
}

fn hidden_fields(form: ElementRef<'_>) -> impl Iterator<Item = ElementRef<'_>> {
    form.descendent_elements().filter(|own| own.attr("type") == Some("hidden"))
}

fn has_one_control(form: ElementRef) -> bool {
    let is_control = |own: &ElementRef| {
        matches!(own.value().name(), "input" | "select" | "textarea" | "button") && own.attr("type") != Some("hidden")
    };
    form.descendent_elements().filter(is_control).count() == 1
}

/// The address that a button of a form without other controls asks for.
fn asked_by(button: ElementRef, page: &Url) -> Option<Url> {
    let form = form_of(button, "get")?;
    let fields = hidden_fields(form).chain([button]).filter_map(|own| Some((own.attr("name")?, own.attr("value")?)));
    let mut address = page.join(form.attr("action").unwrap_or_default()).ok()?;
    address.query_pairs_mut().clear().extend_pairs(fields);
    Some(address)
}

/// Whether a number could ask for what follows a first page of so many rows, one of which may be its heading.
pub fn leads_past_first_page(number: usize, rows: usize) -> bool {
    number == 2 || number > 1 && (number == rows || number + 1 == rows)
}

/// Whether a button posts such a number back to the list. One that the list's own address has says which list it is.
fn posts_for_more(button: ElementRef, page: &Url, rows: usize) -> bool {
    let Some(form) = form_of(button, "post") else { return false };
    if !page.join(form.attr("action").unwrap_or_default()).is_ok_and(|action| action.path() == page.path()) {
        return false;
    }
    let mut fields = vec![button];
    if has_one_control(form) {
        fields.extend(hidden_fields(form));
    }
    let own = numbers_in([page.path(), page.query().unwrap_or_default()].into_iter());
    let mut numbers = fields.iter().filter_map(|field| field.attr("value")?.parse().ok());
    numbers.any(|number| leads_past_first_page(number, rows) && !own.contains(&number))
}

fn numbers_in<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<usize> {
    texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric())).filter_map(|word| word.parse().ok()).collect()
}

fn is_disabled(control: ElementRef) -> bool {
    control.attr("disabled").is_some() || control.attr("aria-disabled") == Some("true")
}

/// Whether a list counts from 1, stands at 1, and is all that its form lets one set.
fn lists_pages(list: ElementRef) -> bool {
    let options: Vec<ElementRef> = list.descendent_elements().filter(|own| own.value().name() == "option").collect();
    let counts =
        options.iter().zip(1..).all(|(option, number)| option.text().collect::<String>().trim() == number.to_string());
    let is_alone = around(list).find(|outer| outer.value().name() == "form").is_some_and(has_one_control);
    options.len() > 1 && counts && is_alone && options[1..].iter().all(|own| own.attr("selected").is_none())
}

/// Whether a list's first page has a control for the second that is no link.
pub fn shows_more(document: &Document, page: &Url, rows: &str) -> bool {
    let elements = |selector: &str| {
        let nodes = document.select(selector).into_iter();
        nodes
            .filter_map(|node| if let Node::Element(element) = node { Some(element) } else { None })
            .collect::<Vec<_>>()
    };
    let (rows, controls) = (elements(rows), elements(CONTROLS));
    let is_in_row =
        |control| around(control).any(|outer| rows.contains(&outer) && outer.child_elements().nth(1).is_some());
    let turns_page = |control: ElementRef| {
        if posts_for_more(control, page, rows.len()) {
            return true;
        }
        let Some(pager) = around(control).find(|outer| outer.text().count() > control.text().count()) else {
            return false;
        };
        let numbers = numbers_in(pager.text());
        // As in "1 / 4" and "1 – 20 / 75".
        let counts_more =
            matches!(numbers[..], [1, pages] if pages > 1) || matches!(numbers[..], [1, last, all] if all > last);
        let asks_for_second =
            numbers_in(control.value().attrs().filter(|(name, _)| *name != "class").map(|(_, value)| value))
                .contains(&2);
        let is_in_nav =
            around(control).any(|outer| outer.value().name() == "nav" || outer.attr("role") == Some("navigation"));
        let earlier = pager.descendent_elements().take_while(|own| *own != control);
        let has_no_way_back = earlier.filter(|own| controls.contains(own)).last().is_some_and(is_disabled);
        if element_text(control) == "2" {
            return numbers.starts_with(&[1, 2]);
        }
        counts_more && (asks_for_second || is_in_nav || has_no_way_back) || is_in_nav && has_no_way_back
    };
    let is_scripted = |control: &&ElementRef| link_of(**control).is_none() && !is_disabled(**control);
    let has_button = controls.iter().filter(is_scripted).any(|control| !is_in_row(*control) && turns_page(*control));
    !rows.is_empty() && (has_button || elements("select").into_iter().any(|list| !is_in_row(list) && lists_pages(list)))
}
