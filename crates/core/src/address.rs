//! Web addresses, and the patterns that stand for many of them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::text::{plain, words};
use crate::vocabulary::{among, is_record_noun};

/// The parts of an address. None is decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address<'a> {
    /// Scheme, host and port; empty in a relative address.
    pub origin: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    pub fragment: &'a str,
}

impl<'a> Address<'a> {
    pub fn parse(url: &'a str) -> Self {
        let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
        let (url, query) = url.split_once('?').unwrap_or((url, ""));
        let host = url.find("://").map(|scheme| scheme + 3);
        let split = host.map_or(0, |host| url[host..].find('/').map_or(url.len(), |slash| host + slash));
        Self { origin: &url[..split], path: &url[split..], query, fragment }
    }

    /// The path's segments, and the fragment's where a single-page app routes by it.
    pub fn segments(self) -> impl Iterator<Item = &'a str> {
        let routed = self.fragment.trim_start_matches('!').strip_prefix('/').unwrap_or("");
        let routed = routed.split('?').next().unwrap_or("");
        self.path.split('/').chain(routed.split('/')).filter(|segment| !segment.is_empty())
    }

    /// Whether both addresses name one document, whatever part of it is scrolled to.
    pub fn same_document(self, other: Self) -> bool {
        self.origin == other.origin && self.query == other.query && self.segments().eq(other.segments())
    }
}

/// The origin in lower case, without credentials or a default port.
pub fn origin(url: &str) -> Option<String> {
    let origin = Address::parse(url).origin.to_lowercase();
    let (scheme, host) = origin.split_once("://")?;
    let host = host.rsplit('@').next()?;
    let host = host.strip_suffix(if scheme == "https" { ":443" } else { ":80" }).unwrap_or(host);
    (!host.is_empty()).then(|| format!("{scheme}://{host}"))
}

/// A link's whole address, as a browser on the page at `base` would read it.
pub fn resolve(base: &str, link: &str) -> Option<String> {
    url::Url::parse(base).and_then(|base| base.join(link)).or_else(|_| url::Url::parse(link)).ok().map(String::from)
}

pub fn decode(part: &str) -> String {
    percent_decode_str(&part.replace('+', " ")).decode_utf8_lossy().into_owned()
}

/// A value as one segment of a path, or as one value of a query. Dots alone would climb the path.
pub fn encode(value: &str) -> Option<String> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    value.contains(|c| c != '.').then(|| utf8_percent_encode(value, RESERVED).to_string())
}

/// Whether a segment looks like a record's number, key or slug.
pub fn is_variable(segment: &str) -> bool {
    segment.contains(|c: char| c.is_ascii_digit()) || segment.matches('-').count() >= 3 || segment.len() > 32
}

/// The path with `*` for each segment that varies or that spells one of `values`.
pub fn pattern(url: &str, values: &[&str]) -> String {
    if url.is_empty() {
        return String::new();
    }
    let values: Vec<String> = values.iter().map(|value| plain(value)).collect();
    let mut previous = "";
    let generalised = Address::parse(url).segments().map(|segment| {
        // In `/u/ada` the letter says what kind of name follows.
        let is_named =
            std::mem::replace(&mut previous, segment).as_bytes().iter().map(u8::is_ascii_lowercase).eq([true]);
        let letters = segment.trim_end_matches(|c: char| c.is_ascii_digit());
        let stem = segment.strip_suffix(".html").unwrap_or(segment);
        if is_named || values.contains(&plain(&decode(stem))) && segment.contains(char::is_alphanumeric) {
            "*".to_owned()
        } else if !is_variable(segment) {
            segment.to_owned()
        } else if letters.len() > 2 && letters.len() < 10 && letters.bytes().all(|byte| byte.is_ascii_lowercase()) {
            format!("{letters}*")
        } else {
            "*".to_owned()
        }
    });
    format!("/{}", generalised.collect::<Vec<_>>().join("/"))
}

/// The pattern that covers both, or an empty one if they have different shapes.
pub fn common_pattern(left: &str, right: &str) -> String {
    if left.split('/').count() != right.split('/').count() {
        return String::new();
    }
    let merged = left.split('/').zip(right.split('/')).map(|(left, right)| if left == right { left } else { "*" });
    merged.collect::<Vec<_>>().join("/")
}

/// Whether a remembered pattern stands for this one too. One that is all `*` stands only for itself.
pub fn covers(remembered: &str, pattern: &str) -> bool {
    !pattern.is_empty()
        && (remembered == pattern
            || remembered.contains(char::is_alphabetic) && common_pattern(remembered, pattern) == remembered)
}

fn says_nothing(segment: &str) -> bool {
    segment == "*" || segment.len() < 3 || among("add new edit change view show create index detail details", segment)
}

/// The end of a pattern, from its last telling segment: what kind of page it is, whoever owns it.
pub fn place(pattern: &str) -> String {
    let segments: Vec<&str> = pattern.split('/').filter(|segment| !segment.is_empty()).collect();
    segments[segments.iter().rposition(|segment| !says_nothing(segment)).unwrap_or(0)..].join("/")
}

/// The kind of record that a pattern's page is about, such as "ticket" for `/ticket/*/change`.
pub fn subject(pattern: &str) -> Option<String> {
    let place = place(pattern);
    let segment = place.split('/').next().filter(|segment| !says_nothing(segment))?;
    let mut words = words(segment.split('.').next()?);
    let is_key = words.pop_if(|word| word == "id").is_some();
    let last = words.pop()?;
    let singular = match last.strip_suffix("ies") {
        Some(root) => format!("{root}y"),
        None if last.ends_with("ss") || last.ends_with("us") => last.clone(),
        None => last.strip_suffix('s').unwrap_or(&last).to_owned(),
    };
    // Any other segment may be an owner's name, which is an example's value.
    let is_kind = is_record_noun(&singular) || is_key || words.is_empty() && singular != last && place.contains("/*");
    is_kind.then(|| {
        words.pop().filter(|_| segment.contains('_')).map_or(singular.clone(), |first| format!("{first} {singular}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_keeps_its_port_and_loses_its_credentials() {
        assert_eq!(origin("HTTP://me:pw@Desk.test:8080/a?b").as_deref(), Some("http://desk.test:8080"));
        assert_eq!(origin("https://desk.test:443").as_deref(), Some("https://desk.test"));
        assert_eq!(origin("about:blank"), None);
    }

    #[test]
    fn a_pattern_hides_numbers_and_task_values() {
        let found = pattern("http://x.test/team/blue%20sky/cases/42/edit?tab=1#top", &["Blue Sky"]);
        assert_eq!(found, "/team/*/cases/*/edit");
        assert_eq!(place(&found), "cases/*/edit");
        assert_eq!(subject(&found).as_deref(), Some("case"));
        assert_eq!(pattern("http://x.test/#/bug17", &[]), "/bug*");
    }
}
