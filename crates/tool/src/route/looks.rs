//! What a page asks about its record that the program doesn't read. Its script may go by any of it.

use trodden_page::redact::by_label;

use crate::compile::values::{Known, with_holes_inside};
use crate::mend::{has_random_word, values_of};
use crate::program::{Read, Template};
use crate::scope::Scope;
use crate::traffic::{Exchange, Request};

/// A read for each request of the write's own page whose address holds the record's name or key, with its reply. No part that
/// may be a credential is kept.
pub fn looks_in<'a>(scope: &Scope, traffic: &[&'a Exchange]) -> Vec<(Read, &'a Exchange)> {
    let naming: Vec<&String> = scope.arguments.keys().filter(|name| scope.program.names_record(name)).collect();
    let known = values_of(scope, &naming);
    let loaded = traffic.iter().rposition(|own| own.request.navigates).unwrap_or(0);
    let is_programs = |request: &Request| {
        scope.program.reads.values().any(|read| scope.is_at(&read.request, request) && read.is_own())
    };
    let mut looks: Vec<(Read, &Exchange)> = Vec::new();
    for exchange in traffic[loaded..].iter().filter(|own| !own.body().is_empty() && !is_programs(&own.request)) {
        if let Some(read) = read_of(scope, &exchange.request, &known.iter().collect::<Vec<_>>()) {
            looks.retain(|(own, _)| own.request != read.request);
            looks.push((read, exchange));
        }
    }
    looks
}

fn read_of(scope: &Scope, request: &Request, known: &[&Known]) -> Option<Read> {
    let address = request.url.strip_prefix(&scope.origin).filter(|_| request.method == "GET" && !request.is_asset)?;
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    let may_be_secret = |text: &str| has_random_word(&with_holes_inside(text, known).to_string());
    let is_plain = |pair: &&str| {
        !pair.is_empty() && !may_be_secret(pair) && by_label(pair.split('=').next().unwrap_or_default()).is_none()
    };
    let query: Vec<&str> = query.split('&').filter(is_plain).collect();
    let line = with_holes_inside(format!("GET {path}?{}", query.join("&")).trim_end_matches('?'), known);
    let header = |(name, value): &(String, String)| {
        (name.clone(), if name == "accept" { Template::text(value) } else { Template::hole(&format!("@token.{name}")) })
    };
    let headers = request.headers.iter().filter(|(name, _)| name != "content-type").map(header).collect();
    (line.literal().is_none() && !may_be_secret(path)).then(|| Read { request: line, headers, ..Read::default() })
}

/// A look by its path, which stays the same where its query has a time in it.
pub fn name_of(look: &Read) -> String {
    look.request.to_string().split('?').next().unwrap_or_default().to_owned()
}
