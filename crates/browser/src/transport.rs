//! The protocol's messages on the wire: over a launched browser's pipe, or over a WebSocket.

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use tungstenite::stream::MaybeTlsStream;
use tungstenite::{Message, WebSocket};

use crate::{BrowserError, Result};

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
    pub socket: WebSocket<MaybeTlsStream<TcpStream>>,
    pub stream: TcpStream,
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
