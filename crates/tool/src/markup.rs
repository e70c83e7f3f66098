//! The text that HTML shows.

use scraper::{ElementRef, Html};

use crate::text::fold;

/// The elements that run on within a line of text.
const INLINE: [&str; 17] = [
    "a", "abbr", "b", "bdi", "code", "em", "font", "i", "mark", "s", "small", "span", "strong", "sub", "sup", "u",
    "wbr",
];

pub fn is_inline(element: ElementRef) -> bool {
    INLINE.contains(&element.value().name())
}

pub fn element_text(element: ElementRef) -> String {
    let mut text = String::new();
    let mut unread = vec![Some(*element)];
    while let Some(next) = unread.pop() {
        let Some(node) = next else {
            text.push(' ');
            continue;
        };
        match node.value() {
            scraper::Node::Text(own) => text.push_str(own),
            scraper::Node::Element(own)
                if !matches!(own.name(), "script" | "style" | "template" | "noscript" | "select" | "textarea") =>
            {
                if !INLINE.contains(&own.name()) {
                    text.push(' ');
                    unread.push(None);
                }
                unread.extend(node.children().rev().map(Some));
            }
            _ => {}
        }
    }
    fold(&text)
}

/// The text that some markup shows.
pub fn html_text(markup: &str) -> String {
    if markup.contains(['<', '&']) { element_text(Html::parse_fragment(markup).root_element()) } else { fold(markup) }
}

pub fn ancestors(element: ElementRef<'_>) -> impl Iterator<Item = ElementRef<'_>> {
    element.ancestors().filter_map(ElementRef::wrap)
}

/// Whether its markup says that it is a row.
pub fn is_marked_row(element: ElementRef) -> bool {
    matches!(element.value().name(), "tr" | "li" | "article")
        || matches!(element.attr("role"), Some("row" | "listitem"))
}
