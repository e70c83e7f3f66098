//! What stands in for the page's own knowledge of its session, while no page is drawn.

use scraper::Selector;

use crate::markup::element_text;
use crate::program::{Action, Locator, SignIn, Source, Template};
use crate::read::Document;
use crate::scope::{Scope, token_in};
use crate::traffic::Exchange;

/// The headers that the page's script has sent to the app, and the tokens that the program's write needs, as holes with their
/// values. Later ones come later.
pub fn headers_of(scope: &Scope, traffic: &[&Exchange]) -> Vec<(String, String)> {
    let sources = scope.program.writes.values().flat_map(|write| write.fields.iter().flatten());
    let tokens: Vec<&str> =
        sources.filter(|(_, own)| **own == Source::Token).map(|(name, _)| name.trim_start_matches('?')).collect();
    let mut found = Vec::new();
    for exchange in traffic
        .iter()
        .filter(|own| own.request.url.starts_with(&format!("{}/", scope.origin)) && !own.request.navigates)
    {
        found.extend(exchange.request.headers.clone());
        found.extend(tokens.iter().filter_map(|name| Some(((*name).to_owned(), token_in(exchange, name)?))));
    }
    found.into_iter().map(|(name, value)| (format!("@token.{name}"), value)).collect()
}

/// Whether a reply is a page with a control at which the sign-in may begin.
pub fn asks_to_sign_in(sign_in: &SignIn, reply: &Exchange) -> bool {
    let Some(html) = Document::of(reply).html else { return false };
    let has = |css: &str, text: Option<&str>| {
        Selector::parse(css)
            .is_ok_and(|own| html.select(&own).any(|found| text.is_none_or(|text| element_text(found) == text)))
    };
    let gives_something = |locator: &Locator| {
        let words = locator.name.as_ref().or(locator.text.as_ref()).and_then(Template::literal);
        words.is_some() && has("a, button", words)
    };
    let mut on_the_way = sign_in.steps.iter().take_while(|step| step.action != Action::Fill);
    has("input[type=password]", None) || on_the_way.any(|step| step.on.iter().any(gives_something))
}
