//! A recorded request as a template: with holes for what differs from call to call, and without tokens.

use serde_json::Value;

use super::draft::{Draft, Verdict};
use super::example::{PLAIN_HEADERS, in_brackets};
use super::values::{Known, with_holes, with_holes_inside};
use crate::fields::embedded_json;
use crate::program::{Action, Escape, Format, Hole, Kind, Part, Read, Template};
use crate::read::PAGE;
use crate::scope::NOW;
use crate::traffic::{Request, decoded, query_pairs};

fn token(name: &str) -> Template {
    Template::hole(&format!("@token.{name}"))
}

impl Draft<'_> {
    /// The values that a field of an exchange may stand for. What was sent alike before a value was known is none.
    pub(super) fn candidates(&self, at: usize, name: &str, text: &str) -> Vec<&Known> {
        let is_possible = |known: &&Known| known.since <= at && !self.example.was_sent_before(known.since, name, text);
        let mut known: Vec<&Known> = self.known.iter().filter(is_possible).collect();
        known.sort_by_key(|own| !super::values::are_akin(name, &own.hole));
        known
    }

    /// The known values that an exchange carries, each as a whole field or within one.
    pub(super) fn carried(&self, at: usize, is_whole: bool) -> Vec<&Known> {
        let mut found: Vec<&Known> = Vec::new();
        for (name, text) in &self.example.seen[at].carried {
            let text = self.completed(at, text);
            let fits = |own: &&Known| own.format_of(text).is_some() || !is_whole && own.is_in(text);
            found.extend(
                self.candidates(at, name, text).into_iter().filter(|own| own.kind != Kind::Boolean).filter(fits),
            );
        }
        found
    }

    pub(super) fn carries_any(&self, at: usize) -> bool {
        !self.carried(at, false).is_empty()
    }

    /// The whole value for a text that was typed as its beginning, or that a search sent before the last keys.
    fn completed<'t>(&'t self, at: usize, text: &'t str) -> &'t str {
        let Some(seen) = self.example.seen.get(at).filter(|_| !text.is_empty()) else { return text };
        let typing = seen.gesture.map(|own| &self.example.gestures[own]).filter(|own| own.action == Action::Fill);
        let is_new =
            || seen.carried.iter().any(|(name, own)| own == text && !self.example.was_sent_before(at, name, own));
        match typing {
            Some(typing) if typing.value.starts_with(text) && is_new() => &typing.value,
            _ => self.example.beginnings.iter().find(|(part, _)| part == text).map_or(text, |(_, whole)| whole),
        }
    }

    /// One value of a request that reads.
    fn asked(&self, at: usize, name: &str, text: &str) -> Template {
        let mut known = self.candidates(at, name, text);
        known.retain(|own| own.kind != Kind::Boolean || super::values::are_akin(name, &own.hole));
        let mut template = with_holes(self.completed(at, text), &known);
        if template.literal().is_some() && self.example.is_clock(text) && text.parse::<i64>().is_ok() {
            return Template::hole(NOW);
        } else if template.literal().is_some() && self.example.is_credential(text) && Hole::can_name(name) {
            return token(name);
        }
        for part in &mut template.0 {
            match part {
                Part::Hole(hole) if embedded_json(text).is_some() && hole.format == Format::Plain => {
                    hole.format = Format::Quoted
                }
                _ => {}
            }
        }
        template
    }

    /// A field's name with a hole for each argument or key that it has in brackets.
    pub(super) fn field_name(&self, at: usize, name: &str) -> Template {
        let is_in_name = |known: &&Known| {
            let stem = format!("{}[]", name.split('[').next().unwrap_or_default());
            let is_it = |part: &str| part == known.value && !self.example.was_sent_before(known.since, &stem, part);
            known.since <= at && known.value.parse::<usize>().is_err() && in_brackets(name).any(is_it)
        };
        with_holes_inside(name, &self.known.iter().filter(is_in_name).collect::<Vec<_>>())
    }

    fn query(&self, at: usize, query: &str) -> Template {
        let mut template = Template::default();
        // Older apps part their fields with semicolons.
        for piece in query.split_inclusive(['&', ';']) {
            let pair = piece.trim_end_matches(['&', ';']);
            let (name, text) = query_pairs(pair).pop().unwrap_or_default();
            let (named, value) = (self.field_name(at, &name), self.asked(at, &name, &text));
            let (raw_name, rest) = pair.split_at(pair.find('=').unwrap_or(pair.len()));
            match named.literal() {
                Some(_) => template.push_text(raw_name),
                None => template.append(&named, Escape::Address),
            }
            if value.literal().is_some() || rest.is_empty() {
                template.push_text(rest);
            } else {
                template.push_text("=");
                template.append(&value, Escape::Address);
            }
            template.push_text(&piece[pair.len()..]);
        }
        template
    }

    /// A path, or the route after a `#`.
    pub(super) fn path(&self, at: usize, path: &str) -> Template {
        let (host, path) = match path.strip_prefix(&self.example.origin).filter(|rest| rest.starts_with('/')) {
            Some(rest) => ("", rest),
            None => {
                path.split_at(path.match_indices('/').nth(2).filter(|_| path.contains("://")).map_or(0, |(end, _)| end))
            }
        };
        let (mut template, mut before) = (Template::text(host), String::new());
        for (index, segment) in path.split('/').enumerate() {
            template.push_text(if index == 0 { "" } else { "/" });
            let (name, text) = (format!("{before}/"), decoded(segment));
            let mut known = self.candidates(at, &name, &text);
            known.retain(|own| {
                own.kind != Kind::Boolean && (own.value == text || own.is_key() || own.kind == Kind::Text)
            });
            match with_holes(&text, &known) {
                value if value.literal().is_none() => template.append(&value, Escape::Address),
                _ => template.push_text(segment),
            }
            before = text;
        }
        template
    }

    pub(super) fn address(&self, at: usize, address: &str) -> Template {
        let (mut template, mut mark) = (Template::default(), "");
        for half in address.splitn(2, '#') {
            let (path, query) = half.split_once('?').unwrap_or((half, ""));
            template.push_text(mark);
            template.append(&self.path(at, path), Escape::None);
            template.push_text(if query.is_empty() { "" } else { "?" });
            template.append(&self.query(at, query), Escape::None);
            mark = "#";
        }
        template
    }

    /// A request's method and path.
    pub(super) fn request_line(&self, at: usize) -> Template {
        let request = self.example.seen[at].request();
        let mut template = Template::text(&format!("{} ", request.method));
        template.append(&self.path(at, request.path()), Escape::None);
        template
    }

    fn json(&self, at: usize, name: &str, value: &Value, template: &mut Template) {
        let inner = |part: &str| if name.is_empty() { part.to_owned() } else { format!("{name}.{part}") };
        match value {
            Value::Object(members) => {
                template.push_text("{");
                for (index, (key, member)) in members.iter().enumerate() {
                    template.push_text(&format!("{}{}:", if index == 0 { "" } else { "," }, Value::from(key.as_str())));
                    self.json(at, &inner(key), member, template);
                }
                template.push_text("}");
            }
            Value::Array(items) => {
                template.push_text("[");
                for (index, item) in items.iter().enumerate() {
                    template.push_text(if index == 0 { "" } else { "," });
                    let is_plain = !item.is_object() && !item.is_array();
                    self.json(at, &if is_plain { name.to_owned() } else { inner(&index.to_string()) }, item, template);
                }
                template.push_text("]");
            }
            Value::String(text) => {
                template.push_text("\"");
                template.append(&self.asked(at, name, text), Escape::Json);
                template.push_text("\"");
            }
            plain => template.append(&self.asked(at, name, &plain.to_string()), Escape::None),
        }
    }

    /// The request that gave an exchange's reply, if it only reads and can be sent again.
    pub(super) fn repeatable(&self, at: usize) -> Option<Request> {
        let seen = self.example.seen.get(at)?;
        // A redirect may lead to an address that serves only once.
        let is_read = seen.request().is_safe() && self.verdicts.get(at) != Some(&Verdict::Write);
        let request = if is_read { seen.request().clone() } else { seen.last_request() };
        let only_reads = match self.verdicts.get(at) {
            None | Some(Verdict::Read | Verdict::Search) => true,
            Some(Verdict::Pass) => seen.is_redirected() || !request.navigates && !self.sends_a_form(at),
            Some(Verdict::Write | Verdict::Held) => seen.is_redirected(),
        };
        let is_multipart = request.header("content-type").is_some_and(|media| media.starts_with("multipart/"));
        let is_sendable = request.method != crate::traffic::SOCKET && !is_multipart;
        (only_reads && is_sendable && seen.has_reply()).then_some(request)
    }

    /// What a form holds can only be sent by its page.
    fn sends_a_form(&self, at: usize) -> bool {
        let sent = &self.example.seen[at].fields;
        let mut forms = self.example.seen[..at].iter().flat_map(|seen| seen.document().forms());
        forms.any(|form| 2 * sent.names().filter(|name| form.fields.has(name)).count() > sent.names().count().max(2))
    }

    /// The read that gives an exchange's reply: the program's own if it can be, and else overheard.
    pub(super) fn read_of(&self, at: usize) -> Read {
        let made = self.read_from.iter().find(|(name, from)| {
            **from == at && self.program.reads.get(*name).is_some_and(|own| own.overheard && !own.values.is_empty())
        });
        match self.repeatable(at) {
            Some(_) if let Some((made, _)) = made => Read {
                request: Template(vec![
                    Part::Text("GET ".to_owned()),
                    Part::Hole(Hole::new(&format!("{made}.{PAGE}"), Format::Plain)),
                ]),
                ..Read::default()
            },
            Some(request) => self.own_read(at, &request),
            None => Read { request: self.request_line(at), overheard: true, ..Read::default() },
        }
    }

    pub(super) fn own_read(&self, at: usize, request: &Request) -> Read {
        // What a redirect leads to may hold a key that this very exchange has made known.
        let at = at + usize::from(request.url != self.example.seen[at].request().url);
        let mut read = Read { request: Template::text(&format!("{} ", request.method)), ..Read::default() };
        read.request.append(&self.address(at, request.url.split('#').next().unwrap_or_default()), Escape::None);
        for (name, value) in &request.headers {
            let is_plain = PLAIN_HEADERS.contains(&name.as_str());
            read.headers.insert(name.clone(), if is_plain { Template::text(value) } else { token(name) });
        }
        read.headers.sort_keys();
        if let Some(json) = request.json() {
            self.json(at, "", &json, read.body.insert(Template::default()));
        } else if !request.body.is_empty() {
            read.body = Some(self.query(at, &request.body));
        }
        read
    }
}
