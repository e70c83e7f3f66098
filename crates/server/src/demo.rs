//! The small helpdesk of `trodden demo`. It keeps its tickets in memory, and has no sign-in.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{Html, Redirect};
use axum::routing::get;
use axum::{Form, Router};
use maud::{DOCTYPE, Markup, html};
use serde::Deserialize;

use crate::sessions::lock;

const PEOPLE: [&str; 4] = ["Nobody", "Ada", "Bob", "Carol"];
const TICKETS: [(&str, &str); 4] = [
    ("Search is slow", "Results take ten seconds since Monday."),
    ("Invoice total is wrong", "The tax is added twice."),
    ("Can't reset my password", "The mail never arrives."),
    ("Export lacks a column", "The due date is missing."),
];

#[derive(Clone, Deserialize)]
struct Ticket {
    title: String,
    notes: String,
    owner: usize,
}

type Tickets = State<Arc<Mutex<Vec<Ticket>>>>;

fn page(title: &str, body: Markup) -> Html<String> {
    let style = "body { font: 16px/1.6 system-ui; margin: 2em } td, th { padding: 0 1em 0 0; text-align: left } label { display: block; margin: 1em 0 }";
    Html(html! { (DOCTYPE) html lang="en" { head { meta charset="utf-8"; title { (title) } style { (style) } } body { h1 { (title) } (body) } } }.into_string())
}

async fn list(State(tickets): Tickets) -> Html<String> {
    page(
        "Tickets",
        html! { table {
            thead { tr { th { "Title" } th { "Assignee" } } }
            tbody { @for (own, number) in lock(&tickets).iter().zip(1..) { tr { td { a href={ "/tickets/" (number) } { (own.title) } } td { (PEOPLE[own.owner]) } } } }
        } },
    )
}

async fn form(State(tickets): Tickets, Path(number): Path<usize>) -> Result<Html<String>, StatusCode> {
    let ticket = lock(&tickets).get(number.wrapping_sub(1)).cloned().ok_or(StatusCode::NOT_FOUND)?;
    Ok(page(
        "Ticket",
        html! { form method="post" {
            label { "Title " input name="title" value=(ticket.title) size="40"; }
            label { "Notes " textarea name="notes" cols="40" { (ticket.notes) } }
            label { "Assignee " select name="owner" { @for (at, name) in PEOPLE.iter().enumerate() { option value=(at) selected[at == ticket.owner] { (name) } } } }
            button { "Save" }
        } },
    ))
}

async fn save(
    State(tickets): Tickets,
    Path(number): Path<usize>,
    Form(sent): Form<Ticket>,
) -> Result<Redirect, StatusCode> {
    PEOPLE.get(sent.owner).ok_or(StatusCode::BAD_REQUEST)?;
    *lock(&tickets).get_mut(number.wrapping_sub(1)).ok_or(StatusCode::NOT_FOUND)? = sent;
    Ok(Redirect::to("/"))
}

/// Serves on a free port of loopback until the process ends, and gives its address.
pub fn start() -> std::io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    let (url, runtime) = (
        format!("http://{}/", listener.local_addr()?),
        tokio::runtime::Builder::new_current_thread().enable_all().build()?,
    );
    let tickets = TICKETS.map(|(title, notes)| Ticket { title: title.to_owned(), notes: notes.to_owned(), owner: 0 });
    let routes = Router::new().route("/", get(list)).route("/tickets/{number}", get(form).post(save));
    let app = routes.with_state(Arc::new(Mutex::new(tickets.to_vec())));
    std::thread::spawn(move || {
        runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await })
    });
    Ok(url)
}
