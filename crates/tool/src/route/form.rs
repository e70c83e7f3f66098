//! A write's body as a form.

use serde::{Deserialize, Serialize};
use trodden_page::run::multipart;
use trodden_page::text::identifier;

use super::write::{MEDIA, Write};
use crate::gate::shape_of;
use crate::traffic::{Request, query_pairs};

const PLAIN: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

type Entries = Vec<(String, String)>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Encoding {
    is_multipart: bool,
    /// A browser ends each line of a form with CR LF, and a script that encodes one doesn't.
    is_scripts: bool,
    /// The served fields that the page doesn't send, without their numbers.
    omitted: Vec<String>,
    /// Those that it adds with no value.
    blank: Vec<String>,
}

/// Nothing if its body is no form.
pub fn entries(request: &Request) -> Option<Entries> {
    let media = request.header(MEDIA)?;
    multipart(media, &request.body).or_else(|| media.starts_with(PLAIN).then(|| query_pairs(&request.body)))
}

/// The served form with the values that the program gives.
fn filled(write: &Write) -> Result<Entries, String> {
    let mut entries = write.served.entries.clone();
    for (name, _) in write.sources().filter(|(name, _)| !name.starts_with('?')) {
        let Some(mut values) = write.values(&name)? else { continue };
        let place = entries.iter().position(|(own, _)| *own == name);
        if values.is_empty() && place.is_some() && !write.served.options.contains_key(&name) {
            values.push(String::new());
        }
        entries.retain(|(own, _)| *own != name);
        let place = place.unwrap_or(entries.len());
        entries.splice(place..place, values.into_iter().map(|value| (name.clone(), value)));
    }
    Ok(entries)
}

impl Encoding {
    pub fn of(write: &Write, request: &Request, sent: &Entries) -> Self {
        let own = filled(write).unwrap_or_default();
        let has = |entries: &Entries, name: &str| entries.iter().any(|(own, _)| own == name);
        // Only a field that has nothing to lose may be left out.
        let omitted = own.iter().filter(|(name, value)| !has(sent, name) && value.is_empty());
        let blank = sent.iter().filter(|(name, value)| !has(&own, name) && value.is_empty());
        let is_multipart = request.header(MEDIA).is_some_and(|media| media.starts_with(MULTIPART));
        Self {
            is_multipart,
            is_scripts: !is_multipart && !request.navigates,
            omitted: omitted.map(|(name, _)| shape_of(name)).collect(),
            blank: blank.map(|(name, _)| name.clone()).collect(),
        }
    }

    pub fn of_served(write: &Write) -> Self {
        Self { is_multipart: !write.served.files.is_empty(), ..Self::default() }
    }

    pub fn put_into(&self, write: &Write, request: &mut Request) -> Result<(), String> {
        let mut entries = filled(write)?;
        entries.retain(|(name, value)| !value.is_empty() || !self.omitted.contains(&shape_of(name)));
        let lacking: Vec<&String> =
            self.blank.iter().filter(|name| entries.iter().all(|(own, _)| own != *name)).collect();
        entries.extend(lacking.into_iter().map(|name| (name.clone(), String::new())));
        for (_, value) in entries.iter_mut().filter(|_| !self.is_scripts) {
            *value = value.replace("\r\n", "\n").replace(['\r', '\n'], "\r\n");
        }
        let (media, body) = match self.is_multipart {
            true => in_parts(write, &entries),
            false => {
                (PLAIN.to_owned(), url::form_urlencoded::Serializer::new(String::new()).extend_pairs(entries).finish())
            }
        };
        request.headers.push((MEDIA.to_owned(), media));
        request.body = body;
        Ok(())
    }
}

/// The media type and the body. No value can hold the boundary, which is a hash of them all.
fn in_parts(write: &Write, entries: &Entries) -> (String, String) {
    let values: Vec<&str> = entries.iter().map(|(_, value)| value.as_str()).collect();
    let boundary = format!("----{}{}", identifier('a', &values), identifier('b', &[&values.concat()]));
    let part = |(name, value): &(String, String)| {
        let file = if write.served.files.contains(name) {
            "; filename=\"\"\r\nContent-Type: application/octet-stream"
        } else {
            ""
        };
        let name = name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
        format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"{file}\r\n\r\n{value}\r\n")
    };
    let parts: String = entries.iter().map(part).collect();
    (format!("{MULTIPART}; boundary={boundary}"), format!("{parts}--{boundary}--\r\n"))
}
