//! Every request and socket message of the pages, in order, each with its reply.

use std::collections::HashMap;
use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use trodden_core::run::{Reply, Request, SOCKET, fields_of};

use crate::connection::text;

/// A longer reply is not read.
const MAX_REPLY_BYTES: usize = 2 << 20;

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
    pub request: Request,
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
    sockets: HashMap<String, String>,
}

impl Default for Log {
    fn default() -> Self {
        let (exchanges, open, sockets) = Default::default();
        Self { exchanges, is_prompted: false, acted: Instant::now(), open, sockets }
    }
}

/// A header's value, from an object of them or from a list of names and values.
fn header<'a>(headers: &'a Value, name: &str) -> &'a str {
    let of_object = headers.as_object().into_iter().flatten().map(|(own, value)| (own.as_str(), text(value)));
    let of_list =
        headers.as_array().into_iter().flatten().map(|header| (text(&header["name"]), text(&header["value"])));
    of_object.chain(of_list).find(|(own, _)| own.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
}

/// Whether the body of a paused reply is worth reading, and sure to end.
pub fn has_readable_body(paused: &Value) -> bool {
    let (media, length) =
        (header(&paused["responseHeaders"], "content-type"), header(&paused["responseHeaders"], "content-length"));
    let is_data = media.contains("/json") || media.contains("+json") || media.starts_with("text/plain");
    // A reply of no stated length may be a stream, which pages open with GET.
    let ends =
        length.parse().map_or(paused["request"]["method"] != "GET" && media.contains("json"), |length: usize| {
            length <= MAX_REPLY_BYTES
        });
    is_data && ends && !(300..400).contains(&paused["responseStatusCode"].as_u64().unwrap_or(300))
}

impl Log {
    fn add(&mut self, request: Request) -> usize {
        let after_ms = self.acted.elapsed().as_millis().try_into().unwrap_or(u32::MAX);
        let request = Request { unprompted: !self.is_prompted, after_ms, ..request };
        self.exchanges.push(Exchange { request, verdict: None, has_failed: false });
        self.exchanges.len() - 1
    }

    /// The exchange of a request that the protocol reports, perhaps for the second time.
    pub fn begin(&mut self, id: &str, request: &Value, navigates: bool) -> usize {
        let parts = request["postDataEntries"].as_array().into_iter().flatten();
        let body: Vec<u8> = parts.flat_map(|part| STANDARD.decode(text(&part["bytes"])).unwrap_or_default()).collect();
        let at = self.open.get(id).copied().unwrap_or_else(|| {
            let (method, url) = (text(&request["method"]).to_owned(), text(&request["url"]).to_owned());
            self.add(Request { method, url, navigates, ..Request::default() })
        });
        self.open.insert(id.to_owned(), at);
        if self.exchanges[at].request.fields.is_empty() {
            self.exchanges[at].request.fields = fields_of(header(&request["headers"], "content-type"), &body);
        }
        at
    }

    pub fn index(&self, id: &str) -> Option<usize> {
        self.open.get(id).copied()
    }

    /// Notes an answer. Only the first one's status counts, and only the last redirect's address.
    pub fn answer(&mut self, id: &str, status: &Value, location: Option<&str>) {
        let Some(at) = self.index(id) else { return };
        let status = status.as_u64().unwrap_or(0) as u16;
        let reply = self.exchanges[at].request.reply.get_or_insert_with(|| Reply { status, ..Reply::default() });
        location.into_iter().for_each(|location| location.clone_into(&mut reply.location));
    }

    /// Takes the protocol's answer to a call for a reply's body.
    pub fn add_body(&mut self, exchange: usize, body: &Value) {
        let Some((text, reply)) = body["body"].as_str().zip(self.exchanges[exchange].request.reply.as_mut()) else {
            return;
        };
        let bytes = if body["base64Encoded"] == true { STANDARD.decode(text).unwrap_or_default() } else { text.into() };
        reply.fields = Some(fields_of("", &bytes));
    }

    pub fn end(&mut self, id: &str) {
        if let Some(at) = self.open.remove(id) {
            self.exchanges[at].has_failed = self.exchanges[at].request.reply.is_none();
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
        self.add(Request { method: SOCKET.to_owned(), url, fields: message_fields(message), ..Request::default() })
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
        }
    }
}

/// Some protocols put a packet's number before its JSON.
fn message_fields(message: &str) -> trodden_core::run::Fields {
    let json = message.trim_start_matches(|c: char| c.is_ascii_digit());
    fields_of("", if json.starts_with(['[', '{']) { json } else { message }.as_bytes())
}
