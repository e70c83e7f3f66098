//! What stands in for the page's own knowledge of its session, while no page is drawn.

use crate::program::{Action, SignIn, Source};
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
    let on_the_way = sign_in.steps.iter().take_while(|step| step.action != Action::Fill).flat_map(|step| &step.on);
    let mut words = on_the_way.filter_map(|own| own.name.as_ref().or(own.text.as_ref())?.literal());
    // Most replies are ruled out by their text, which is quicker than parsing them.
    let has_password = reply.body().to_lowercase().contains("password")
        && !Document::of(reply).select("input[type=password]").is_empty();
    has_password
        || words.any(|own| {
            reply.body().contains(own) && Document::of(reply).texts("a, button").iter().any(|text| text == own)
        })
}
