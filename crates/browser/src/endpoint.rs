//! Where a running browser listens. The address and the headers may hold keys, so no error repeats them.

use std::net::TcpStream;
use std::time::Duration;

use base64::Engine;
use percent_encoding::percent_decode_str;
use tungstenite::client::IntoClientRequest;
use tungstenite::http::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use crate::transport::Socket;
use crate::{BrowserError, Result};

/// Chrome may ask its user first.
const ATTACH_LIMIT: Duration = Duration::from_secs(60);
/// Where a browser writes its port and the path of its socket.
pub const PORT_FILE: &str = "DevToolsActivePort";

#[derive(Clone)]
pub struct Endpoint {
    /// A browser's `ws://` or `wss://` address, the `http://` or `https://` one that names it, or the folder of its user data.
    pub address: String,
    pub headers: Vec<(String, String)>,
}

fn failed(cause: impl std::fmt::Display) -> BrowserError {
    BrowserError::Attach(cause.to_string())
}

impl Endpoint {
    pub(crate) fn connect(&self) -> Result<Socket> {
        let address = self.address.trim();
        let mut url =
            if address.contains("://") { Url::parse(address).map_err(failed)? } else { socket_of_folder(address)? };
        let mut headers = self.headers(&mut url)?;
        if matches!(url.scheme(), "http" | "https") {
            let named = socket_named_by(&url, &headers)?;
            let is_elsewhere = named.host() != url.host() || url.scheme() == "https" && named.scheme() == "ws";
            // Keys go on only to the host that they were given for, and never in the clear if they came encrypted.
            let query = named.query().or(url.query().filter(|_| !is_elsewhere)).map(str::to_owned);
            if is_elsewhere {
                headers.clear();
            }
            url = named;
            url.set_query(query.as_deref());
        }
        if !matches!(url.scheme(), "ws" | "wss") {
            return Err(failed("the address must begin with http://, https://, ws:// or wss://"));
        }
        let mut request = url.as_str().into_client_request().map_err(failed)?;
        request.headers_mut().extend(headers);
        let stream = url.socket_addrs(|| None).and_then(|addresses| TcpStream::connect(&*addresses)).map_err(failed)?;
        stream.set_read_timeout(Some(ATTACH_LIMIT)).and(stream.set_nodelay(true)).map_err(failed)?;
        let config = tungstenite::protocol::WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let handle = stream.try_clone().map_err(failed)?;
        let (socket, _) = tungstenite::client_tls_with_config(request, stream, Some(config), None).map_err(failed)?;
        Ok(Socket { socket, stream: handle })
    }

    /// The given headers, with the user and the password taken out of the address as one more.
    fn headers(&self, url: &mut Url) -> Result<HeaderMap> {
        let user = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let encoded = base64::engine::general_purpose::STANDARD.encode(percent_decode_str(&user).collect::<Vec<u8>>());
        let basic = (user != ":").then(|| (AUTHORIZATION.to_string(), format!("Basic {encoded}")));
        let _ = url.set_username("").and(url.set_password(None));
        let header = |(name, value): &(String, String)| {
            let parsed = name.parse::<HeaderName>().ok().zip(value.parse::<HeaderValue>().ok());
            parsed.ok_or_else(|| failed("a header has a character that HTTP doesn't allow"))
        };
        basic.iter().chain(&self.headers).map(header).collect()
    }
}

fn socket_of_folder(folder: &str) -> Result<Url> {
    let named = std::fs::read_to_string(std::path::Path::new(folder).join(PORT_FILE)).unwrap_or_default();
    let port_and_path =
        named.split_once('\n').and_then(|(port, path)| Some((port.trim().parse::<u16>().ok()?, path.trim())));
    let Some((port, path)) = port_and_path.filter(|(_, path)| path.starts_with('/')) else {
        return Err(failed(
            "it is no address such as http://127.0.0.1:9222, and no folder of a browser with remote debugging on",
        ));
    };
    Url::parse(&format!("ws://127.0.0.1:{port}{path}")).map_err(failed)
}

fn socket_named_by(base: &Url, headers: &HeaderMap) -> Result<Url> {
    let mut url = base.clone();
    url.set_path(&format!("{}/json/version", base.path().trim_end_matches('/').trim_end_matches("/json/version")));
    // The socket goes by no proxy either, and a redirect would carry the keys to another server.
    let client = reqwest::blocking::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    let unreachable = |error: reqwest::Error| {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        failed(causes.last().unwrap_or(&error))
    };
    let client = client.timeout(ATTACH_LIMIT).build().map_err(unreachable)?;
    let reply = client.get(url.clone()).headers(headers.clone()).send().map_err(unreachable)?;
    if reply.status() == reqwest::StatusCode::NOT_FOUND {
        // The switch in chrome://inspect serves the socket alone.
        url.set_path("/devtools/browser");
        return Url::parse(&url.as_str().replacen("http", "ws", 1)).map_err(failed);
    }
    let body = reply.error_for_status().and_then(|reply| reply.bytes()).map_err(unreachable)?;
    let version: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
    let named = version["webSocketDebuggerUrl"].as_str().and_then(|address| Url::parse(address).ok());
    named.ok_or_else(|| failed("no browser answers at that address"))
}
