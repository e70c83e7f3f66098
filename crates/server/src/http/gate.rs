//! What every request passes: where it comes from, who sends it, and whether there is room for it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, header};
use axum::middleware::Next;
use axum::response::Response;
use tokio::sync::Semaphore;

use super::Options;
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};
use crate::{Server, apart};

/// The room for requests under way. Each takes one place, and one more for each whole MiB of its body.
const ROOM: usize = 128;
const BODY_LIMIT: Duration = Duration::from_secs(30);

pub struct Gate {
    server: Arc<Server>,
    options: Options,
    /// Whether only this machine can reach the server.
    may_be_open: bool,
    room: Arc<Semaphore>,
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

impl Gate {
    pub fn new(server: &Arc<Server>, options: Options, may_be_open: bool) -> Arc<Self> {
        Arc::new(Self { server: Arc::clone(server), options, may_be_open, room: Arc::new(Semaphore::new(ROOM)) })
    }

    /// A page in the user's browser can reach loopback too: under its own name, or from its own origin.
    fn check_source(&self, headers: &HeaderMap) -> Result<()> {
        let host = text(headers, header::HOST).unwrap_or_default().to_lowercase();
        let name =
            host.rsplit_once(':').filter(|(_, port)| !port.contains(']')).map_or(host.as_str(), |(name, _)| name);
        let is_address = name.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok();
        if !is_address
            && name != "localhost"
            && !self.options.hosts.iter().any(|known| known.eq_ignore_ascii_case(name))
        {
            return Err(Fault::new(
                Kind::Forbidden,
                "the server doesn't go by the name in the Host header",
                "start it with --host-name",
            ));
        }
        match text(headers, header::ORIGIN).map(|origin| origin.split_once("://").unwrap_or_default().1) {
            Some(origin) if !origin.eq_ignore_ascii_case(&host) => Err(Fault::new(
                Kind::Forbidden,
                "the request comes from a page of another site",
                "call the server from a program",
            )),
            _ => Ok(()),
        }
    }

    pub async fn caller(&self, token: Option<String>) -> Result<Caller> {
        let (server, may_be_open) = (Arc::clone(&self.server), self.may_be_open);
        apart(move || Caller::with_token(&server, token.as_deref(), may_be_open)).await
    }

    pub fn metrics(&self) -> String {
        self.server.metrics.text(&[
            ("places_taken", ROOM - self.room.available_permits()),
            ("browsers_open", self.server.sessions.browsers()),
        ])
    }

    pub async fn check_health(&self) -> Result<()> {
        let memory = Caller::local(&self.server).memory;
        // Anyone may ask, so the cause goes to the log alone.
        apart(move || Ok(memory.check_store()?)).await.map_err(|fault| {
            self.server.metrics.record("health", None, Some(&fault), Duration::ZERO);
            Fault { error: "the store doesn't answer".to_owned(), ..fault }
        })
    }

    async fn pass(&self, request: Request, next: Next) -> Result<Response> {
        let (mut parts, body) = request.into_parts();
        self.check_source(&parts.headers)?;
        let limit = self.options.max_body_bytes;
        let too_large = || {
            Fault::new(
                Kind::TooLarge,
                format!("the body is larger than {} MiB, or was cut off", limit >> 20),
                "send less, or start the server with a higher --max-body",
            )
        };
        let size = axum::body::HttpBody::size_hint(&body).upper().map_or(limit, |size| size as usize);
        if size > limit {
            return Err(too_large());
        } else if parts.uri.path() == "/metrics" {
            return Ok(next.run(Request::from_parts(parts, Body::empty())).await);
        }
        let places = Arc::clone(&self.room).try_acquire_many_owned(1 + (size >> 20) as u32);
        let places = places
            .map_err(|_| Fault::new(Kind::Busy, "the server has no room for another request", "try again soon"))?;
        let path = parts.uri.path();
        // The console has a cookie, which no other route takes.
        if path.starts_with("/v1/") || path == "/mcp" {
            let bearer = text(&parts.headers, header::AUTHORIZATION)
                .map(|value| value.split_whitespace().last().unwrap_or_default().to_owned());
            parts.extensions.insert(self.caller(bearer).await?);
        }
        let body = tokio::time::timeout(BODY_LIMIT, axum::body::to_bytes(body, limit))
            .await
            .ok()
            .and_then(std::result::Result::ok);
        let request = Request::from_parts(parts, Body::from(body.ok_or_else(too_large)?));
        // A caller that hangs up doesn't stop its operation, so the places are held until that ends.
        tokio::spawn(async move { (next.run(request).await, places).0 }).await.map_err(|_| Fault::crashed())
    }
}

pub async fn admit(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Result<Response> {
    let start = Instant::now();
    gate.pass(request, next)
        .await
        .inspect_err(|fault| gate.server.metrics.record("gate", None, Some(fault), start.elapsed()))
}
