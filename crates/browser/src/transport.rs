//! The protocol's messages on the wire: over a launched browser's pipe, or over a WebSocket.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use tungstenite::stream::MaybeTlsStream;
use tungstenite::{Message, WebSocket};

use crate::{BrowserError, Result};

const ATTACH_LIMIT: Duration = Duration::from_secs(10);

pub trait Transport: Send {
    fn send(&mut self, message: String) -> Result<()>;
    /// The next message, or nothing if none comes in time.
    fn receive(&mut self, wait: Duration) -> Result<Option<Vec<u8>>>;
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut | io::ErrorKind::Interrupted)
}

/// Messages end in a zero byte.
#[cfg(unix)]
pub struct Pipe {
    stream: BufReader<std::os::unix::net::UnixStream>,
    partial: Vec<u8>,
}

#[cfg(unix)]
impl Pipe {
    pub fn new(stream: std::os::unix::net::UnixStream) -> Self {
        Self { stream: BufReader::with_capacity(1 << 16, stream), partial: Vec::new() }
    }
}

#[cfg(unix)]
impl Transport for Pipe {
    fn send(&mut self, message: String) -> Result<()> {
        self.stream.get_mut().write_all((message + "\0").as_bytes()).map_err(|_| BrowserError::Closed)
    }

    fn receive(&mut self, wait: Duration) -> Result<Option<Vec<u8>>> {
        self.stream.get_ref().set_read_timeout(Some(wait)).map_err(|_| BrowserError::Closed)?;
        match self.stream.read_until(0, &mut self.partial) {
            Ok(_) if self.partial.pop() == Some(0) => Ok(Some(std::mem::take(&mut self.partial))),
            Err(error) if is_timeout(&error) => Ok(None),
            _ => Err(BrowserError::Closed),
        }
    }
}

pub struct Socket {
    socket: WebSocket<MaybeTlsStream<TcpStream>>,
    stream: TcpStream,
}

impl Socket {
    /// `address` is a browser's `ws://` or `wss://` endpoint, or the `http://` address that names it.
    pub fn connect(address: &str) -> Result<Self> {
        // The address may hold a token, so no error repeats it.
        let failed = |error: &dyn std::fmt::Display| BrowserError::Attach(error.to_string());
        let uri: tungstenite::http::Uri = address.parse().map_err(|error| failed(&error))?;
        let (Some(scheme @ ("http" | "ws" | "wss")), Some(host)) = (uri.scheme_str(), uri.host()) else {
            return Err(failed(&"the address must begin with http://, ws:// or wss://"));
        };
        let port = uri.port_u16().unwrap_or(if scheme == "wss" { 443 } else { 80 });
        let stream = TcpStream::connect((host.trim_matches(['[', ']']), port)).map_err(|error| failed(&error))?;
        stream.set_read_timeout(Some(ATTACH_LIMIT)).and(stream.set_nodelay(true)).map_err(|error| failed(&error))?;
        if scheme == "http" {
            let endpoint = endpoint(stream, &format!("{host}:{port}")).filter(|endpoint| endpoint.starts_with("ws"));
            return Self::connect(&endpoint.ok_or_else(|| failed(&"no browser answers at that address"))?);
        }
        let config = tungstenite::protocol::WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let handle = stream.try_clone().map_err(|error| failed(&error))?;
        let connected = tungstenite::client_tls_with_config(address, stream, Some(config), None);
        Ok(Self { socket: connected.map_err(|error| failed(&error))?.0, stream: handle })
    }
}

/// Asks a browser for its endpoint. It keeps the connection open, so only the one JSON value is read.
fn endpoint(mut stream: TcpStream, host: &str) -> Option<String> {
    write!(stream, "GET /json/version HTTP/1.1\r\nHost: {host}\r\n\r\n").ok()?;
    let mut reply = BufReader::new(stream.take(1 << 16));
    reply.by_ref().lines().map_while(io::Result::ok).find(String::is_empty)?;
    let version = serde_json::Deserializer::from_reader(reply).into_iter::<serde_json::Value>().next()?.ok()?;
    version["webSocketDebuggerUrl"].as_str().map(str::to_owned)
}

impl Transport for Socket {
    fn send(&mut self, message: String) -> Result<()> {
        self.socket.send(Message::text(message)).map_err(|_| BrowserError::Closed)
    }

    fn receive(&mut self, wait: Duration) -> Result<Option<Vec<u8>>> {
        self.stream.set_read_timeout(Some(wait)).map_err(|_| BrowserError::Closed)?;
        match self.socket.read() {
            Ok(Message::Text(text)) => Ok(Some(text.as_bytes().to_vec())),
            Ok(_) => Ok(None),
            Err(tungstenite::Error::Io(error)) if is_timeout(&error) => Ok(None),
            Err(_) => Err(BrowserError::Closed),
        }
    }
}
