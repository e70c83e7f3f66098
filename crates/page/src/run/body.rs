//! A request's or a reply's body as fields, whether it is a form, multipart, JSON or plain text.

use futures_util::FutureExt;
use serde_json::Value;

use super::Fields;

/// `media` is the body's `Content-Type`. What is no text in it becomes U+FFFD.
pub fn fields_of(media: &str, body: &[u8]) -> Fields {
    let (text, mut fields) = (String::from_utf8_lossy(body), Fields::new());
    // Scripts post JSON and forms under any type.
    let is_form = || media.contains("urlencoded") || text.contains('=') && !text.contains(char::is_whitespace);
    match (serde_json::from_str(&text), multipart(media, &text)) {
        _ if text.is_empty() => {}
        (Ok(json), _) => flatten(String::new(), json, &mut fields),
        (_, Some(parts)) => parts.into_iter().for_each(|(name, value)| add(name, value, &mut fields)),
        _ if is_form() => {
            url::form_urlencoded::parse(body).into_owned().for_each(|(name, value)| add(name, value, &mut fields))
        }
        _ => fields.push((String::new(), text.into_owned())),
    }
    fields
}

/// A file stands for its name, but a script's Blob, which browsers name "blob", for its content.
pub fn multipart(media: &str, body: &str) -> Option<Vec<(String, String)>> {
    let whole = futures_util::stream::iter([Ok::<_, std::convert::Infallible>(body.to_owned())]);
    let mut parts = multer::Multipart::new(whole, multer::parse_boundary(media).ok()?);
    let mut fields = Vec::new();
    // The body is all there, so nothing is ever waited for.
    while let Some(part) = parts.next_field().now_or_never()?.ok()? {
        let (name, file) = (part.name()?.to_owned(), part.file_name().map(str::to_owned));
        let content = part.text().now_or_never()?.ok()?;
        fields.push((name, file.filter(|file| file != "blob").unwrap_or(content)));
    }
    Some(fields)
}

/// A form's field may hold JSON.
fn add(name: String, value: String, fields: &mut Fields) {
    match value.starts_with(['{', '[']).then(|| serde_json::from_str(&value).ok()).flatten() {
        Some(json) => flatten(name, json, fields),
        None => fields.push((name, value)),
    }
}

fn flatten(path: String, value: Value, fields: &mut Fields) {
    let below = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
    match value {
        Value::Object(entries) if !entries.is_empty() => {
            entries.into_iter().for_each(|(key, inner)| flatten(below(&key), inner, fields))
        }
        Value::Array(items) if !items.is_empty() => {
            items.into_iter().enumerate().for_each(|(at, inner)| flatten(below(&at.to_string()), inner, fields));
        }
        Value::String(text) => fields.push((path, text)),
        Value::Bool(_) | Value::Number(_) => fields.push((path, value.to_string())),
        _ => fields.push((path, String::new())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_body_gives_its_fields() {
        let multipart = "--b\r\nContent-Disposition: form-data; name=\"note\"\r\n\r\na\r\nb\r\n--b\r\n\
            Content-Disposition: form-data; name=\"file\"; filename=\"plan.txt\"\r\n\r\ncontent\r\n--b--\r\n";
        for (media, body, expected) in [
            ("application/x-www-form-urlencoded", "a=x+%26&b=%7B%22c%22%3A1%7D", "a=x &|b.c=1"),
            ("multipart/form-data; boundary=b", multipart, "note=a\r\nb|file=plan.txt"),
            ("text/plain", r#"{"ids":[4,5],"to":null}"#, "ids.0=4|ids.1=5|to="),
            ("text/plain", "North gate", "=North gate"),
        ] {
            let fields: Vec<String> =
                fields_of(media, body.as_bytes()).iter().map(|(name, value)| format!("{name}={value}")).collect();
            assert_eq!(fields.join("|"), expected);
        }
    }
}
