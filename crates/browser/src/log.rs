//! Every request and socket message of the pages, in order, each with its reply.

use std::collections::HashMap;
use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use trodden_page::run::{Reply, Request, SOCKET, fields_of};
use trodden_tool::traffic as whole;

use crate::connection::text;

/// A longer reply is not read.
pub const MAX_REPLY_BYTES: usize = 16 << 20;
/// Of a longer one, a run keeps no fields.
const MAX_FIELD_BYTES: usize = 2 << 20;
/// The request headers that the browser sets, and no script can. So it is with those that begin with `sec-`.
const BROWSERS_HEADERS: [&str; 10] = [
    "accept-encoding",
    "accept-language",
    "cache-control",
    "content-length",
    "cookie",
    "origin",
    "pragma",
    "referer",
    "upgrade-insecure-requests",
    "user-agent",
];

/// What the gate makes of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Read,
    /// It is sent, and its answer is waited for as long as it takes.
    Write,
    Refuse,
}

#[derive(Clone, Debug)]
pub struct Exchange {
    /// As a run keeps it.
    pub request: Request,
    pub whole: whole::Exchange,
    /// Whether the reply has come to its end, or never will.
    pub has_ended: bool,
    /// Nothing until the gate has seen it.
    pub verdict: Option<Verdict>,
    /// Whether no reply will come any more.
    pub has_failed: bool,
}

pub struct Log {
    pub exchanges: Vec<Exchange>,
    /// Whether anything has been done on the current document, and when the last thing was.
    pub is_prompted: bool,
    pub acted: Instant,
    /// The exchange of each request that has not ended, and the address of each socket.
    open: HashMap<String, usize>,
    /// The media type of each exchange's reply, until its body has been read.
    media: HashMap<usize, String>,
    sockets: HashMap<String, String>,
}

impl Default for Log {
    fn default() -> Self {
        let (exchanges, open, media, sockets) = Default::default();
        Self { exchanges, is_prompted: false, acted: Instant::now(), open, media, sockets }
    }
}

/// A header's value, from an object of them or from a list of names and values.
pub fn header<'a>(headers: &'a Value, name: &str) -> &'a str {
    let of_object = headers.as_object().into_iter().flatten().map(|(own, value)| (own.as_str(), text(value)));
    let of_list =
        headers.as_array().into_iter().flatten().map(|header| (text(&header["name"]), text(&header["value"])));
    of_object.chain(of_list).find(|(own, _)| own.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
}

fn is_data(media: &str) -> bool {
    media.contains("/json") || media.contains("+json") || media.starts_with("text/plain")
}

fn is_readable(media: &str) -> bool {
    is_data(media) || ["html", "xml", "javascript"].iter().any(|kind| media.contains(kind))
}

/// Whether the body of a paused reply is worth reading, and sure to end.
pub fn has_readable_body(paused: &Value) -> bool {
    let (media, length) =
        (header(&paused["responseHeaders"], "content-type"), header(&paused["responseHeaders"], "content-length"));
    // A reply of no stated length may be a stream, which pages open with GET.
    let is_no_stream = media.contains("html") || paused["request"]["method"] != "GET" && media.contains("json");
    let ends = length.parse().map_or(is_no_stream, |length: usize| length <= MAX_REPLY_BYTES);
    is_readable(media) && ends && !(300..400).contains(&paused["responseStatusCode"].as_u64().unwrap_or(300))
}

fn scripts_headers(request: &Value, navigates: bool) -> Vec<(String, String)> {
    let all = request["headers"].as_object().into_iter().flatten();
    let all = all.map(|(name, value)| (name.to_lowercase(), text(value).to_owned()));
    let is_scripts = |name: &str| !name.starts_with("sec-") && !BROWSERS_HEADERS.contains(&name);
    all.filter(|(name, _)| if navigates { name == "content-type" } else { is_scripts(name) }).collect()
}

impl Log {
    fn add(&mut self, request: Request, body: &str) -> usize {
        let after_ms = self.acted.elapsed().as_millis().try_into().unwrap_or(u32::MAX);
        let request = Request { unprompted: !self.is_prompted, after_ms, ..request };
        let (method, url, navigates) = (request.method.clone(), request.url.clone(), request.navigates);
        let whole = whole::Request { method, url, navigates, body: body.to_owned(), ..Default::default() };
        let whole = whole::Exchange { request: whole, reply: None };
        self.exchanges.push(Exchange { request, whole, has_ended: false, verdict: None, has_failed: false });
        self.exchanges.len() - 1
    }

    /// The exchange of a request that the protocol reports, perhaps for the second time.
    pub fn begin(&mut self, id: &str, request: &Value, navigates: bool) -> usize {
        let parts = request["postDataEntries"].as_array().into_iter().flatten();
        let body: Vec<u8> = parts.flat_map(|part| STANDARD.decode(text(&part["bytes"])).unwrap_or_default()).collect();
        let at = self.open.get(id).copied().unwrap_or_else(|| {
            let (method, url) = (text(&request["method"]).to_owned(), text(&request["url"]).to_owned());
            self.add(Request { method, url, navigates, ..Request::default() }, "")
        });
        self.open.insert(id.to_owned(), at);
        let Exchange { request: kept, whole, .. } = &mut self.exchanges[at];
        if kept.fields.is_empty() {
            kept.fields = fields_of(header(&request["headers"], "content-type"), &body);
        }
        // A redirect is reported under the same id.
        if request["url"] == *whole.request.url && request["method"] == *whole.request.method {
            for (name, value) in scripts_headers(request, navigates) {
                if whole.request.header(&name).is_none() {
                    whole.request.headers.push((name, value));
                }
            }
            if body.len() > whole.request.body.len() {
                whole.request.body = whole::body_text(&body);
            }
        }
        at
    }

    pub fn index(&self, id: &str) -> Option<usize> {
        self.open.get(id).copied()
    }

    /// Notes an answer. Only the first one's status counts, and only the last redirect's address.
    pub fn answer(&mut self, id: &str, status: &Value, location: Option<&str>) {
        let Some(at) = self.index(id) else { return };
        let (status, exchange) = (status.as_u64().unwrap_or(0) as u16, &mut self.exchanges[at]);
        let reply = exchange.request.reply.get_or_insert_with(|| Reply { status, ..Reply::default() });
        let whole = exchange.whole.reply.get_or_insert_with(|| whole::Reply { status, ..whole::Reply::default() });
        if let Some(location) = location {
            location.clone_into(&mut reply.location);
            whole.location = Some(location.to_owned());
        }
    }

    /// Notes what kind of body a reply has.
    pub fn expect_body(&mut self, id: &str, headers: &Value) {
        let media = header(headers, "content-type");
        let is_unread = |whole: &whole::Exchange| whole.body().is_empty() && !whole.request.is_asset;
        if let Some(at) = self.index(id).filter(|at| is_readable(media) && is_unread(&self.exchanges[*at].whole)) {
            self.media.insert(at, media.to_owned());
        }
    }

    /// The exchange of a request whose reply has a body that is worth reading and hasn't been read.
    pub fn lacking_body(&self, id: &str) -> Option<usize> {
        self.index(id).filter(|at| self.media.contains_key(at))
    }

    /// Takes the protocol's answer to a call for a reply's body.
    pub fn add_body(&mut self, at: usize, body: &Value) {
        let (media, Some(exchange)) = (self.media.remove(&at).unwrap_or_default(), self.exchanges.get_mut(at)) else {
            return;
        };
        exchange.has_ended = true;
        let (Some(text), Some(reply), Some(whole)) =
            (body["body"].as_str(), exchange.request.reply.as_mut(), exchange.whole.reply.as_mut())
        else {
            return;
        };
        whole.body = if body["base64Encoded"] == true {
            let charset = media.split_once("charset=").map_or("", |(_, label)| label.trim_matches('"'));
            let encoding = encoding_rs::Encoding::for_label(charset.as_bytes()).unwrap_or(encoding_rs::UTF_8);
            encoding.decode(&STANDARD.decode(text).unwrap_or_default()).0.into_owned()
        } else {
            text.to_owned()
        };
        if is_data(&media) && !exchange.request.navigates && whole.body.len() <= MAX_FIELD_BYTES {
            reply.fields = Some(fields_of("", whole.body.as_bytes()));
        }
    }

    pub fn end(&mut self, id: &str) {
        if let Some(at) = self.open.remove(id) {
            self.exchanges[at].has_failed = self.exchanges[at].request.reply.is_none();
            self.exchanges[at].has_ended |= !self.media.contains_key(&at);
        }
    }

    pub fn open_socket(&mut self, id: &str, url: &str) {
        self.sockets.insert(id.to_owned(), url.to_owned());
    }

    /// Empty for a socket that was open before anyone listened.
    pub fn socket_url(&self, id: &str) -> String {
        self.sockets.get(id).cloned().unwrap_or_default()
    }

    pub fn send_message(&mut self, url: String, message: &str) -> usize {
        let fields = message_fields(message);
        self.add(Request { method: SOCKET.to_owned(), url, fields, ..Request::default() }, message)
    }

    /// A message that comes in is the reply to the oldest one of this step that has none.
    pub fn receive_message(&mut self, id: &str, message: &str, since: usize) {
        let url = self.socket_url(id);
        let is_waiting = |own: &&mut Exchange| {
            own.request.method == SOCKET
                && own.request.url == url
                && own.request.reply.is_none()
                && own.verdict != Some(Verdict::Refuse)
        };
        if let Some(sent) = self.exchanges[since..].iter_mut().find(is_waiting) {
            sent.request.reply = Some(Reply { fields: Some(message_fields(message)), ..Reply::default() });
            let body = message.trim_start_matches(|c: char| c.is_ascii_digit()).to_owned();
            (sent.whole.reply, sent.has_ended) = (Some(whole::Reply { status: 200, location: None, body }), true);
        }
    }
}

/// The protocol gives a binary frame, whose opcode is 2, in Base64.
pub fn message_text(frame: &Value) -> String {
    let payload = text(&frame["payloadData"]);
    match STANDARD.decode(payload) {
        Ok(bytes) if frame["opcode"] == 2 => String::from_utf8_lossy(&bytes).into_owned(),
        _ => payload.to_owned(),
    }
}

/// Some protocols put a packet's number before its JSON.
fn message_fields(message: &str) -> trodden_page::run::Fields {
    let json = message.trim_start_matches(|c: char| c.is_ascii_digit());
    fields_of("", if json.starts_with(['[', '{']) { json } else { message }.as_bytes())
}
