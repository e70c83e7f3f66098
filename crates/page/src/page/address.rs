//! Web addresses, and the patterns that stand for many of them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use url::Url;

use crate::text::plain;

/// What a relative address is read against.
static NOWHERE: std::sync::LazyLock<Url> =
    std::sync::LazyLock::new(|| Url::parse("http://relative.invalid/").expect("a fixed address"));

/// The parts of an address. None is decoded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Address {
    /// Scheme, host and port in lower case, without credentials or a default port; empty in a relative address.
    pub origin: String,
    pub path: String,
    pub query: String,
    pub fragment: String,
}

impl Address {
    /// What is no address has no parts.
    pub fn parse(text: &str) -> Self {
        let Some(url) = (!text.is_empty()).then(|| NOWHERE.join(text).ok()).flatten() else { return Self::default() };
        let has_origin = url.has_host() && url.host() != NOWHERE.host();
        Self {
            origin: if has_origin {
                format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPort])
            } else {
                String::new()
            },
            path: url.path().to_owned(),
            query: url.query().unwrap_or_default().to_owned(),
            fragment: url.fragment().unwrap_or_default().to_owned(),
        }
    }

    /// The path's segments, and the fragment's where a single-page app routes by it.
    pub fn segments(&self) -> impl Iterator<Item = &str> {
        let routed = self.fragment.trim_start_matches('!').strip_prefix('/').unwrap_or("");
        let routed = routed.split('?').next().unwrap_or("");
        self.path.split('/').chain(routed.split('/')).filter(|segment| !segment.is_empty())
    }

    /// The query's names and values, decoded.
    pub fn pairs(&self) -> impl Iterator<Item = (String, String)> {
        url::form_urlencoded::parse(self.query.as_bytes()).into_owned()
    }

    /// Whether both addresses name one document, whatever part of it is scrolled to.
    pub fn same_document(&self, other: &Self) -> bool {
        self.origin == other.origin && self.query == other.query && self.segments().eq(other.segments())
    }

    /// The segments and the query's values that look like a record's number or key.
    pub fn keys(&self) -> Vec<String> {
        // Some apps separate the pairs of a query by semicolons.
        let values = self.query.split(['&', ';']).filter_map(|pair| Some(pair.split_once('=')?.1));
        self.segments().chain(values).filter(|part| is_variable(part)).map(decode).collect()
    }

    /// The address without its origin.
    pub fn local(&self) -> String {
        let marked = |mark: char, part: &str| if part.is_empty() { String::new() } else { format!("{mark}{part}") };
        format!("{}{}{}", self.path, marked('?', &self.query), marked('#', &self.fragment))
    }
}

pub fn origin(url: &str) -> Option<String> {
    Some(Address::parse(url).origin).filter(|origin| !origin.is_empty())
}

/// The domain that an address's owner has registered, which an app shares with its API and not with an outside counter.
pub fn site(url: &str) -> String {
    let Ok(url) = Url::parse(url) else { return String::new() };
    url.domain().and_then(psl::domain_str).or(url.host_str()).unwrap_or_default().to_owned()
}

/// A link's whole address, as a browser on the page at `base` would read it.
pub fn resolve(base: &str, link: &str) -> Option<String> {
    Url::parse(base).and_then(|base| base.join(link)).or_else(|_| Url::parse(link)).ok().map(String::from)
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
    let address = Address::parse(url);
    let generalised = address.segments().map(|segment| {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_is_the_registered_domain() {
        let sites = ["https://api.desk.co.uk/", "https://a.github.io/", "http://10.0.0.7:80/"].map(site);
        assert_eq!(sites, ["desk.co.uk", "a.github.io", "10.0.0.7"]);
    }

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
        assert_eq!(pattern("http://x.test/#/bug17", &[]), "/bug*");
    }
}
