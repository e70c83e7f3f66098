//! The JSON API: each operation at `POST /v1/NAME`, beside its OpenAPI document, MCP and the console.

pub(crate) mod admission;
mod openapi;

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router, middleware};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;

use self::admission::Admission;
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};
use crate::operations::{self, Definition, Form, OPERATIONS};
use crate::{Server, mcp, stop_signal};

/// How long after the signal to stop a connection may stay open. A browser's task is still waited for after that.
const GRACE: Duration = Duration::from_secs(30);
/// How long a connection may take to send the headers of its next request.
const HEADER_LIMIT: Duration = Duration::from_secs(30);

pub struct Options {
    pub max_body_bytes: usize,
    /// The names under which the server is reached, besides those of loopback.
    pub hosts: Vec<String>,
    pub offer: crate::mcp::Offer,
}

/// Serves until Ctrl-C or SIGTERM, and lets the requests under way finish. `ready` is called once it hears those.
pub fn serve(
    server: &Arc<Server>,
    listener: TcpListener,
    options: Options,
    ready: impl FnOnce(),
) -> std::io::Result<()> {
    listener.set_nonblocking(true)?;
    crate::block_on(Some(server), async {
        // A name of its own means that a proxy leads others to it.
        let may_be_open = listener.local_addr()?.ip().is_loopback() && options.hosts.is_empty();
        let (router, admission) = (router(server, &options), Admission::new(server, options, may_be_open));
        let router = router
            .layer(middleware::from_fn_with_state(Arc::clone(&admission), admission::admit))
            .with_state(admission);
        let (listener, stop) = (tokio::net::TcpListener::from_std(listener)?, stop_signal());
        ready();
        let connections = GracefulShutdown::new();
        tokio::select! { () = accept(listener, router, &connections) => {}, () = stop => {} }
        let _ = tokio::time::timeout(GRACE, connections.shutdown()).await;
        Ok(())
    })
}

async fn accept(mut listener: tokio::net::TcpListener, router: Router, connections: &GracefulShutdown) {
    let mut protocol = hyper::server::conn::http1::Builder::new();
    protocol.timer(TokioTimer::new()).header_read_timeout(HEADER_LIMIT);
    loop {
        // This one waits and tries again if the process has no descriptor left.
        let (stream, _) = axum::serve::Listener::accept(&mut listener).await;
        let _ = stream.set_nodelay(true);
        let connection = protocol.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
        tokio::spawn(connections.watch(connection));
    }
}

fn router(server: &Arc<Server>, options: &Options) -> Router<Arc<Admission>> {
    let public = OPERATIONS.iter().filter(|operation| operation.is_public);
    let route = |router: Router<Arc<Admission>>, operation: &'static Definition| {
        let call = move |Extension(caller), headers, body| call(operation, caller, headers, body);
        router.route(&format!("/v1/{}", operation.name), post(call))
    };
    public
        .fold(crate::console::router(), route)
        .route("/openapi.json", get(async || Json(openapi::document())))
        .route(
            "/healthz",
            get(async |State(admission): State<Arc<Admission>>| admission.check_health().await.map(|()| "ok\n")),
        )
        .route(
            "/metrics",
            get(async |State(admission): State<Arc<Admission>>, headers: HeaderMap| {
                ([(header::CONTENT_TYPE, crate::metrics::FORMAT)], admission.metrics(&headers).await)
            }),
        )
        .route_service("/mcp", mcp::over_http(server, options))
        .fallback(not_found)
        .layer(DefaultBodyLimit::disable())
}

/// A page for a browser, and JSON for a program.
async fn not_found(admission: State<Arc<Admission>>, uri: Uri, headers: HeaderMap) -> Response {
    let accepted = headers.get(header::ACCEPT).and_then(|kinds| kinds.to_str().ok()).unwrap_or_default();
    if accepted.starts_with("text/html") && !uri.path().starts_with("/v1/") {
        return crate::console::not_found(admission, uri, headers).await;
    }
    operations::named("").map(drop).into_response()
}

async fn call(operation: &'static Definition, caller: Caller, headers: HeaderMap, body: Bytes) -> Result<Response> {
    // A page of another site can't send this type without asking first.
    if !headers
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().to_ascii_lowercase().starts_with(b"application/json"))
    {
        return Err(Fault::new(
            Kind::Invalid,
            "the body is not marked as JSON",
            "send the header Content-Type: application/json",
        ));
    }
    let input =
        trodden_formats::runs::json(if body.is_empty() { b"{}" } else { &body }).map_err(trodden::Error::from)?;
    Ok(([(header::CONTENT_TYPE, "application/json")], operation.call_apart(caller, input, Form::Http).await?)
        .into_response())
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        let mut response = (StatusCode::from_u16(self.status()).unwrap_or_default(), Json(&self)).into_response();
        match self.kind {
            Kind::Busy | Kind::Unavailable => response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from(1)),
            Kind::Unauthorized => {
                response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
            }
            _ => None,
        };
        response
    }
}
