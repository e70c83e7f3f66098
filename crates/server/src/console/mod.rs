//! The console: pages that the server draws, one file each. They have no script, and load nothing from elsewhere.
//!
//! `maud` escapes whatever is put into a page, so stored text stays text. Nothing here uses `PreEscaped`.

mod app;
mod deeds;
mod frame;
mod lessons;
mod overview;
mod parts;
mod run;
mod search;
mod tallies;
mod tree;
mod trying;
mod workflow;

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Form, Router, middleware};
use serde::Deserialize;
use trodden::Right;

use self::frame::Page;
use crate::access::Caller;
use crate::apart;
use crate::fault::{Fault, Kind, Result};
use crate::http::gate::Gate;

const COOKIE: &str = "trodden_token";
const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

/// What an address or a form says. Each page reads the fields that it knows.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    id: String,
    app: String,
    text: String,
    deed: String,
    version: u16,
    /// From 0.
    page: u16,
}

enum Reply {
    Page(Page),
    /// A form has been carried out, and this page shows the result.
    Next(String),
    Picture(Vec<u8>),
}

type Shared = State<Arc<Gate>>;

pub fn router() -> Router<Arc<Gate>> {
    let file = |kind: &'static str, content: &'static str| get(async move || ([(header::CONTENT_TYPE, kind)], content));
    Router::new()
        .route("/", page(overview::draw))
        .route("/app", page(app::draw))
        .route("/runs", page(app::draw_runs))
        .route("/workflow", page(workflow::draw).merge(form(Right::Write, deeds::on_workflow)))
        .route("/run", page(run::draw).merge(form(Right::Write, deeds::on_run)))
        .route(
            "/screenshot",
            get(async |gate, headers, Query(fields)| {
                answer(gate, headers, Right::Read, |caller| run::screenshot(caller, fields)).await
            }),
        )
        .route("/resolve", form(Right::Write, deeds::resolve))
        .route("/lessons", page(lessons::draw))
        .route("/search", page(search::draw))
        .route(
            "/try",
            page(trying::draw).merge(form(Right::Read, |caller, fields| trying::draw(caller, fields).map(Reply::Page))),
        )
        .route("/sign-in", post(sign_in))
        .route("/console.css", file("text/css; charset=utf-8", include_str!("console.css")))
        .route("/icon.svg", file("image/svg+xml", include_str!("icon.svg")))
        .layer(middleware::map_response(async |mut response: Response| {
            let headers = [
                (header::CONTENT_SECURITY_POLICY, POLICY),
                (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
                (header::REFERRER_POLICY, "same-origin"),
                (header::CACHE_CONTROL, "no-store"),
            ];
            response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
            response
        }))
}

fn page(draw: fn(&Caller, &Fields) -> Result<Page>) -> MethodRouter<Arc<Gate>> {
    get(async move |gate, headers, Query(fields)| {
        answer(gate, headers, Right::Read, move |caller| draw(caller, &fields).map(Reply::Page)).await
    })
}

fn form(right: Right, carry_out: fn(&Caller, &Fields) -> Result<Reply>) -> MethodRouter<Arc<Gate>> {
    post(async move |gate, headers: HeaderMap, Form(fields)| {
        let source = check_origin(&headers);
        answer(gate, headers, right, move |caller| source.and_then(|()| carry_out(caller, &fields))).await
    })
}

/// The gate has refused any other origin than the console's own, and a browser names one with every form.
fn check_origin(headers: &HeaderMap) -> Result<()> {
    let missing = || {
        Fault::new(
            Kind::Forbidden,
            "the form doesn't say which page it comes from",
            "send it from the console, in a current browser",
        )
    };
    headers.contains_key(header::ORIGIN).then_some(()).ok_or_else(missing)
}

async fn answer(
    State(gate): Shared,
    headers: HeaderMap,
    right: Right,
    work: impl FnOnce(&Caller) -> Result<Reply> + Send + 'static,
) -> Response {
    let cookies =
        headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(';'));
    let token =
        cookies.filter_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('=')).next().map(str::to_owned);
    let caller = match gate.caller(token).await {
        Ok(caller) => caller,
        Err(fault) if fault.kind == Kind::Unauthorized => return draw(None, frame::sign_in(None), fault.status()),
        Err(fault) => return draw(None, frame::failure(&fault), fault.status()),
    };
    let (start, own) = (std::time::Instant::now(), caller.clone());
    let reply = apart(move || own.needs(Right::Read).and(own.needs(right)).and_then(|()| work(&own))).await;
    caller.server.metrics.record("console", Some(&caller), reply.as_ref().err(), start.elapsed());
    match reply {
        Ok(Reply::Page(page)) => draw(Some(&caller), page, 200),
        Ok(Reply::Next(address)) => Redirect::to(&address).into_response(),
        Ok(Reply::Picture(picture)) => ([(header::CONTENT_TYPE, "image/png")], picture).into_response(),
        Err(fault) => draw(Some(&caller), frame::failure(&fault), fault.status()),
    }
}

fn draw(caller: Option<&Caller>, page: Page, status: u16) -> Response {
    (StatusCode::from_u16(status).unwrap_or_default(), Html(frame::around(caller, page).into_string())).into_response()
}

/// With no token, it signs out.
async fn sign_in(State(gate): Shared, headers: HeaderMap, Form(fields): Form<Fields>) -> Response {
    let token = fields.text.trim();
    let checked = match check_origin(&headers) {
        Ok(()) if !token.is_empty() => gate.caller(Some(token.to_owned())).await.map(drop),
        checked => checked,
    };
    if let Err(fault) = checked {
        return draw(None, frame::sign_in(Some(&fault)), fault.status());
    }
    let is_secure = headers.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let flags = [(is_secure, "; Secure"), (token.is_empty(), "; Max-Age=0")]
        .map(|(applies, flag)| if applies { flag } else { "" });
    (
        [(header::SET_COOKIE, format!("{COOKIE}={token}; Path=/; HttpOnly; SameSite=Strict{}", flags.concat()))],
        Redirect::to("/"),
    )
        .into_response()
}
