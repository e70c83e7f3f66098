//! What every request passes: where it comes from, who sends it, and whether there is room for it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, header};
use axum::middleware::Next;
use axum::response::Response;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Options;
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};
use crate::mcp::{Abandonment, Calls};
use crate::{Server, apart, operations, traces};

/// The room for requests under way. Each takes one place, and one more for each whole MiB of its body.
const ROOM: usize = 128;
/// The same for the requests that work in a browser or wait for one. They take their first place here.
const BROWSER_ROOM: usize = 128;
/// Parsed, a value of JSON takes up to 300 bytes. So a body may have one for each 16 bytes of its limit, and so many take a place.
const BYTES_A_VALUE: usize = 16;
const VALUES_A_PLACE: usize = 1 << 14;
/// How many checks of health may be under way. They have their own room, so that a full server is still a healthy one.
const HEALTH_ROOM: usize = 4;
/// The largest form of the console.
const MAX_FORM_BYTES: usize = 256 << 10;
const BODY_LIMIT: Duration = Duration::from_secs(30);

pub struct Admission {
    server: Arc<Server>,
    options: Options,
    /// Whether only this machine can reach the server.
    may_be_open: bool,
    room: Arc<Semaphore>,
    browser_room: Arc<Semaphore>,
    health_room: Arc<Semaphore>,
    calls: Calls,
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn take(room: &Arc<Semaphore>, places: usize) -> Result<OwnedSemaphorePermit> {
    let taken = Arc::clone(room).try_acquire_many_owned(places as u32);
    taken.map_err(|_| Fault::new(Kind::Busy, "the server has no room for another request", "try again soon"))
}

fn too_large(limit: usize) -> Fault {
    let cause = format!("the body is larger than {} KiB, or was cut off", limit >> 10);
    Fault::new(Kind::TooLarge, cause, "send less; --max-body sets the limit of the API")
}

fn size(body: &Body, limit: usize) -> Result<usize> {
    let size = body.size_hint().upper().map_or(limit, |size| size as usize);
    if size > limit { Err(too_large(limit)) } else { Ok(size) }
}

async fn read(body: Body, limit: usize) -> Result<Bytes> {
    size(&body, limit)?;
    match tokio::time::timeout(BODY_LIMIT, axum::body::to_bytes(body, limit)).await {
        Ok(Ok(bytes)) => Ok(bytes),
        _ => Err(too_large(limit)),
    }
}

/// About how many values a text of JSON has, without parsing it.
fn values_in(json: &[u8]) -> usize {
    let (mut count, mut is_in_text, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' if is_in_text => drop(bytes.next()),
            b'"' => is_in_text = !is_in_text,
            b'[' | b'{' | b',' if !is_in_text => count += 1,
            _ => {}
        }
    }
    count
}

/// Over MCP, any tool that is no operation is a learned one.
fn is_slow(path: &str, body: &[u8]) -> bool {
    #[derive(Default, serde::Deserialize)]
    #[serde(default)]
    struct Message {
        method: String,
        params: Named,
    }
    #[derive(Default, serde::Deserialize)]
    #[serde(default)]
    struct Named {
        name: String,
    }
    if let Some(name) = path.strip_prefix("/v1/") {
        return operations::named(name).is_ok_and(|own| own.is_slow());
    }
    let Message { method, params } = serde_json::from_slice(body).unwrap_or_default();
    method == "tools/call" && operations::named(&params.name).map_or(true, |own| own.is_slow())
}

fn bearer(headers: &HeaderMap) -> Option<String> {
    text(headers, header::AUTHORIZATION).map(|value| value.split_whitespace().last().unwrap_or_default().to_owned())
}

impl Admission {
    pub fn new(server: &Arc<Server>, options: Options, may_be_open: bool) -> Arc<Self> {
        let [room, browser_room, health_room] =
            [ROOM, BROWSER_ROOM, HEALTH_ROOM].map(|places| Arc::new(Semaphore::new(places)));
        Arc::new(Self {
            server: Arc::clone(server),
            options,
            may_be_open,
            room,
            browser_room,
            health_room,
            calls: Calls::default(),
        })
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

    /// A store that is away names no caller, and the counts are still given.
    pub async fn metrics(&self, headers: &HeaderMap) -> String {
        let asking = tokio::time::timeout(Duration::from_secs(1), self.caller(bearer(headers)));
        let caller = asking.await.ok().and_then(Result::ok).filter(|own| own.needs(trodden::Right::Read).is_ok());
        self.server.metrics.text(
            caller.as_ref().map(|own| own.memory.tenant_name()),
            &[
                ("places_taken", "Places that requests take", ROOM - self.room.available_permits()),
                (
                    "calls_in_browsers",
                    "Calls that work in a browser or wait for one",
                    BROWSER_ROOM - self.browser_room.available_permits(),
                ),
                ("browsers_open", "Browsers that are at work", self.server.sessions.browsers()),
                ("browsers_idle", "Browsers that wait for a task, signed in", self.server.pool.idle()),
            ],
        )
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
        let path = parts.uri.path();
        let (body, places) = if path == "/metrics" {
            (Bytes::new(), Vec::new())
        } else if path == "/healthz" {
            (Bytes::new(), vec![take(&self.health_room, 1)?])
        } else if path.starts_with("/v1/") || path == "/mcp" {
            // The console has a cookie, which these routes don't take.
            let (mut place, limit) = (take(&self.room, 1)?, self.options.max_body_bytes);
            let trace = text(&parts.headers, HeaderName::from_static(traces::HEADER)).map(str::to_owned);
            parts.extensions.insert(Caller { trace, ..self.caller(bearer(&parts.headers)).await? });
            let for_bytes = take(&self.room, size(&body, limit)? >> 20)?;
            let body = read(body, limit).await?;
            let (values, most) = (values_in(&body), limit / BYTES_A_VALUE);
            if values > most {
                return Err(Fault::new(
                    Kind::TooLarge,
                    format!("the body has more than {most} values"),
                    "send less; --max-body sets the limit of the API",
                ));
            }
            let for_values = take(&self.room, (values / VALUES_A_PLACE).min(ROOM / 3))?;
            if is_slow(parts.uri.path(), &body) {
                place = take(&self.browser_room, 1)?;
            }
            (body, vec![place, for_bytes, for_values])
        } else {
            // Nobody is known yet, so a form that comes slowly holds no place.
            (read(body, MAX_FORM_BYTES).await?, vec![take(&self.room, 1)?])
        };
        // In MCP, hanging up is a way to cancel.
        let mut abandonment = Abandonment(None);
        if let Some(caller) = parts.extensions.get::<Caller>().filter(|_| parts.uri.path() == "/mcp") {
            self.calls.hear(caller, &body);
            abandonment.0 = Some(Arc::clone(&caller.given_up));
        }
        let request = Request::from_parts(parts, body.into());
        // A caller that hangs up doesn't end its operation at once, so the places are held until that ends.
        let response = tokio::spawn(async move { (next.run(request).await, places).0 }).await;
        abandonment.0.take();
        response.map_err(|_| Fault::crashed())
    }
}

pub async fn admit(State(admission): State<Arc<Admission>>, request: Request, next: Next) -> Result<Response> {
    let start = Instant::now();
    admission
        .pass(request, next)
        .await
        .inspect_err(|fault| admission.server.metrics.record("gate", None, Some(fault), start.elapsed()))
}
