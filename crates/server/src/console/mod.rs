//! The console: pages that the server draws, one file each. They have no script, and load nothing from elsewhere.
//!
//! `maud` escapes whatever is put into a page, so stored text stays text. Nothing here uses `PreEscaped`.

mod app;
mod batches;
mod call;
mod commands;
pub mod drafts;
mod fields;
mod frame;
mod inbox;
mod lessons;
mod mending;
mod overview;
mod parts;
mod plan;
mod program;
mod proposals;
mod run;
mod runs;
mod search;
mod snippets;
mod stop;
mod tallies;
mod timeline;
mod tool;
mod tools;
mod tree;
mod trying;
mod workflow;
mod write;

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Form, Router, middleware};
use trodden::Right;

use self::fields::Fields;
use self::frame::Page;
use crate::access::Caller;
use crate::apart;
use crate::fault::{Fault, Kind, Result};
use crate::http::admission::Admission;

const COOKIE: &str = "trodden_token";
const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

type Pairs = Vec<(String, String)>;

enum Reply {
    Page(Page),
    /// A form has been refused, and this page still has what was typed.
    Refused(Page, Fault),
    /// A form has been carried out, and this page shows the result.
    Next(String),
    Picture(Vec<u8>),
}

type Shared = State<Arc<Admission>>;

pub fn router() -> Router<Arc<Admission>> {
    let file = |kind: &'static str, content: &'static str| get(async move || ([(header::CONTENT_TYPE, kind)], content));
    let routes = Router::new()
        .route("/", page(overview::draw))
        .route("/inbox", page(inbox::draw).merge(form(Right::Read, commands::on_inbox)))
        .route("/batches", page(batches::draw))
        .route("/tool", page(tool::draw).merge(form(Right::Read, commands::on_tool)))
        .route("/proposals", page(proposals::draw).merge(form(Right::Write, commands::on_proposal)))
        .route("/app", page(app::draw))
        .route("/runs", page(runs::draw))
        .route("/workflow", page(workflow::draw).merge(form(Right::Write, commands::on_workflow)))
        .route("/run", page(run::draw).merge(form(Right::Write, commands::on_run)))
        .route(
            "/screenshot",
            get(async |admission, uri, headers, Query::<Pairs>(query)| {
                answer(admission, uri, headers, Right::Read, |caller| run::screenshot(caller, Fields::of(query))).await
            }),
        )
        .route("/lessons", page(lessons::draw))
        .route("/search", page(search::draw))
        .route("/try", page(trying::draw).merge(form(Right::Read, commands::try_task)))
        .route(
            "/sign-in",
            get(async |Query::<Pairs>(query)| Redirect::to(own_address(&Fields::of(query).id))).post(sign_in),
        )
        .route("/console.css", file("text/css; charset=utf-8", include_str!("console.css")))
        .route("/icon.svg", file("image/svg+xml", include_str!("icon.svg")));
    routes.layer(middleware::map_response(async |response| with_policy(response)))
}

fn with_policy(mut response: Response) -> Response {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// What a browser gets for an address that nothing serves.
pub async fn not_found(admission: Shared, uri: Uri, headers: HeaderMap) -> Response {
    let missing =
        Fault::new(Kind::NotFound, "there is no page at this address", "check its spelling, or use the search");
    with_policy(answer(admission, uri, headers, Right::Read, |_| Err(missing)).await)
}

fn page(draw: fn(&Caller, &Fields) -> Result<Page>) -> MethodRouter<Arc<Admission>> {
    get(async move |admission, uri, headers, Query::<Pairs>(query)| {
        answer(admission, uri, headers, Right::Read, move |caller| {
            draw(caller, &Fields::of(caller.server.drafts.opened(caller, query)?)).map(Reply::Page)
        })
        .await
    })
}

/// A form is sent to the address of its own page, so a refusal leaves an address that can be loaded.
fn form(right: Right, carry_out: fn(&Caller, &Fields) -> Result<Reply>) -> MethodRouter<Arc<Admission>> {
    post(async move |admission, uri, headers: HeaderMap, Query::<Pairs>(query), Form::<Pairs>(body)| {
        // The values in the address are those of the last preview.
        let named = query.into_iter().filter(|(name, _)| !name.starts_with(fields::VALUE) && name != drafts::FIELD);
        let (source, fields) = (check_origin(&headers), Fields::of(named.chain(body)));
        answer(admission, uri, headers, right, move |caller| source.and_then(|()| carry_out(caller, &fields))).await
    })
}

/// `Admission` has refused any other origin than the console's own, and a browser names one with every form.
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
    State(admission): Shared,
    uri: Uri,
    headers: HeaderMap,
    right: Right,
    work: impl FnOnce(&Caller) -> Result<Reply> + Send + 'static,
) -> Response {
    let cookies =
        headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(';'));
    let token =
        cookies.filter_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('=')).next().map(str::to_owned);
    let here = uri.path_and_query().map_or("/", |own| own.as_str());
    let caller = match admission.caller(token).await {
        Ok(caller) => caller,
        Err(fault) if fault.kind == Kind::Unauthorized => {
            return draw(None, frame::sign_in(here, None), fault.status());
        }
        Err(fault) => return draw(None, frame::failure(&fault, None), fault.status()),
    };
    let (start, own) = (std::time::Instant::now(), caller.clone());
    let reply = apart(move || {
        own.needs(Right::Read).and(own.needs(right)).and(own.needs_all_tools()).and_then(|()| work(&own))
    })
    .await;
    caller.server.metrics.record("console", Some(&caller), reply.as_ref().err(), start.elapsed());
    match reply {
        Ok(Reply::Page(page)) => draw(Some(&caller), page, 200),
        Ok(Reply::Refused(page, fault)) => draw(Some(&caller), page, fault.status()),
        Ok(Reply::Next(address)) => Redirect::to(&address).into_response(),
        Ok(Reply::Picture(picture)) => ([(header::CONTENT_TYPE, "image/png")], picture).into_response(),
        Err(fault) => draw(
            Some(&caller),
            frame::failure(&fault, headers.contains_key(header::ORIGIN).then_some(here)),
            fault.status(),
        ),
    }
}

fn draw(caller: Option<&Caller>, page: Page, status: u16) -> Response {
    (StatusCode::from_u16(status).unwrap_or_default(), Html(frame::around(caller, page).into_string())).into_response()
}

/// An address if it is one of this server's, and else the overview's.
fn own_address(address: &str) -> &str {
    let is_plain = address.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && address.starts_with('/') && !address.starts_with("//") { address } else { "/" }
}

/// The field `id` has the address that was asked for. With no token, it signs out.
async fn sign_in(
    State(admission): Shared,
    headers: HeaderMap,
    Query(query): Query<Pairs>,
    Form(body): Form<Pairs>,
) -> Response {
    let fields = Fields::of(query.into_iter().chain(body));
    let (token, wanted) = (fields.text.trim(), own_address(&fields.id));
    let checked = match check_origin(&headers) {
        Ok(()) if !token.is_empty() => admission.caller(Some(token.to_owned())).await.map(drop),
        checked => checked,
    };
    if let Err(fault) = checked {
        return draw(None, frame::sign_in(wanted, Some(&fault)), fault.status());
    }
    let is_secure = headers.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let flags = [(is_secure, "; Secure"), (token.is_empty(), "; Max-Age=0")]
        .map(|(applies, flag)| if applies { flag } else { "" });
    (
        [(header::SET_COOKIE, format!("{COOKIE}={token}; Path=/; HttpOnly; SameSite=Strict{}", flags.concat()))],
        Redirect::to(wanted),
    )
        .into_response()
}
