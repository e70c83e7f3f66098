//! Telling a configured address of a job's end, signed as the Standard Webhooks specification has it.

use std::time::Duration;

use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

const LIMIT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Webhook {
    /// Without it, the server's own.
    pub tenant: Option<String>,
    pub name: String,
    pub url: String,
    pub secret: String,
}

/// A secret of the form `whsec_…` holds its key in Base64. Any other is the key.
fn signature(secret: &str, id: &str, at: i64, body: &str) -> String {
    let key = secret.strip_prefix("whsec_").and_then(|own| STANDARD.decode(own).ok()).unwrap_or_else(|| secret.into());
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), format!("{id}.{at}.{body}").as_bytes());
    format!("v1,{}", STANDARD.encode(tag))
}

impl Webhook {
    /// Whether the address has taken it. `id` is the same for each try. A redirect would carry it to another server.
    pub fn send(&self, id: &str, body: String) -> bool {
        let at = jiff::Timestamp::now().as_second();
        let client =
            reqwest::blocking::Client::builder().timeout(LIMIT).redirect(reqwest::redirect::Policy::none()).build();
        let sent = client.and_then(|client| {
            let request = client.post(&self.url).header("content-type", "application/json");
            let request = request.header("webhook-id", id).header("webhook-timestamp", at);
            request.header("webhook-signature", signature(&self.secret, id, at, &body)).body(body).send()
        });
        sent.is_ok_and(|reply| reply.status().is_success())
    }
}
