//! The requests of a Playwright trace, which it keeps as entries of the HAR format with their bodies beside them.

use std::io::{Cursor, Read};

use serde_json::Value;
use trodden_page::run::{Reply, Request, fields_of};
use trodden_page::{RunStep, address};

use super::text;

pub type Archive = zip::ZipArchive<Cursor<Vec<u8>>>;

/// A longer body is not read.
const MAX_BODY: u64 = 1 << 20;

pub fn unpacked<'a>(file: zip::read::ZipFile<'a, Cursor<Vec<u8>>>) -> Box<dyn Read + 'a> {
    match file.compression() {
        zip::CompressionMethod::STORE => Box::new(file),
        _ => Box::new(flate2::read::DeflateDecoder::new(file)),
    }
}

fn body(part: &Value, archive: &mut Archive) -> Option<Vec<u8>> {
    let names = [text(&part["_file"]), format!("resources/{}", text(&part["_sha1"]))];
    let Some(index) = names.iter().find_map(|name| archive.index_for_name(name)) else {
        return Some(text(&part["text"]).into_bytes());
    };
    let (file, mut bytes) = (archive.by_index_raw(index).ok().filter(|file| file.size() <= MAX_BODY)?, Vec::new());
    unpacked(file).take(MAX_BODY).read_to_end(&mut bytes).ok().map(|_| bytes)
}

/// Gives each step the requests from its start, in milliseconds, to the next one's. A trace that was made without
/// snapshots has none, and its steps stay as they are.
pub fn attach(steps: &mut [RunStep], starts: &[f64], exchanges: &[Value], archive: &mut Archive) {
    let time = |exchange: &Value| exchange["_monotonicTime"].as_f64().unwrap_or(0.0);
    let mut exchanges: Vec<&Value> = exchanges.iter().filter(|exchange| time(exchange) > 0.0).collect();
    exchanges.sort_by(|left, right| time(left).total_cmp(&time(right)));
    if exchanges.is_empty() || starts.len() != steps.len() || starts.contains(&0.0) {
        return;
    }
    steps.iter_mut().for_each(|step| step.requests = Some(Vec::new()));
    for exchange in exchanges {
        let Some(at) = starts.iter().rposition(|start| *start <= time(exchange)) else { continue };
        let (sent, answer, requests) =
            (&exchange["request"], &exchange["response"], steps[at].requests.get_or_insert_default());
        let (url, media, status) =
            (text(&sent["url"]), text(&answer["content"]["mimeType"]), answer["status"].as_u64().unwrap_or(0) as u16);
        let location = Some(text(&answer["redirectURL"]))
            .filter(|to| !to.is_empty())
            .and_then(|to| address::resolve(&url, &to))
            .unwrap_or_default();
        let navigates = exchange["_resourceType"]
            .as_str()
            .map_or(media.contains("html") || !location.is_empty(), |kind| kind == "document");
        if let Some(redirected) =
            requests.iter_mut().filter_map(|request| request.reply.as_mut()).find(|reply| reply.location == url)
        {
            redirected.location = if location.is_empty() { url } else { location };
        } else if navigates || media.contains("json") || sent["method"] != "GET" {
            let fields = body(&answer["content"], archive)
                .filter(|_| media.contains("json"))
                .map(|bytes| fields_of(&media, &bytes));
            requests.push(Request {
                method: text(&sent["method"]),
                fields: fields_of(
                    &text(&sent["postData"]["mimeType"]),
                    &body(&sent["postData"], archive).unwrap_or_default(),
                ),
                unprompted: !navigates && requests.iter().any(|earlier| earlier.navigates),
                after_ms: (time(exchange) - starts[at]) as u32,
                reply: (status > 0).then_some(Reply { status, location, fields }),
                url,
                navigates,
            });
        }
    }
}
