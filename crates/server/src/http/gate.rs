//! What every request passes: where it comes from, who sends it, and whether there is room for it.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, header};
use axum::middleware::Next;
use axum::response::Response;
use tokio::sync::Semaphore;

use super::Options;
use crate::Server;
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};

/// The room for requests under way. Each takes one place, and one more for each whole MiB of its body.
const ROOM: usize = 128;
const BODY_LIMIT: Duration = Duration::from_secs(30);

pub struct Gate {
    server: Arc<Server>,
    options: Options,
    room: Arc<Semaphore>,
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

impl Gate {
    pub fn new(server: &Arc<Server>, options: Options) -> Arc<Self> {
        Arc::new(Self { server: Arc::clone(server), options, room: Arc::new(Semaphore::new(ROOM)) })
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
}

pub async fn admit(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    gate.check_source(&parts.headers)?;
    let limit = gate.options.max_body_bytes;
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
    }
    let places = Arc::clone(&gate.room).try_acquire_many_owned(1 + (size >> 20) as u32);
    let places =
        places.map_err(|_| Fault::new(Kind::Busy, "the server has no room for another request", "try again soon"))?;
    parts.extensions.insert(Caller::local(&gate.server));
    let body = tokio::time::timeout(BODY_LIMIT, axum::body::to_bytes(body, limit))
        .await
        .ok()
        .and_then(std::result::Result::ok);
    let request = Request::from_parts(parts, Body::from(body.ok_or_else(too_large)?));
    // A caller that hangs up doesn't stop its operation, so the places are held until that ends.
    let answered = tokio::spawn(async move { (next.run(request).await, places).0 });
    answered.await.map_err(|_| Fault::crashed())
}
