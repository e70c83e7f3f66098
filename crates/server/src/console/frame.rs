//! What is around every page, and the pages that stand in for one.

use maud::{DOCTYPE, Markup, html};

use super::parts::{address, with_quotes};
use crate::access::Caller;
use crate::fault::Fault;

pub struct Page {
    pub title: String,
    /// The address of its entry in the navigation.
    pub section: &'static str,
    pub body: Markup,
}

pub fn around(caller: Option<&Caller>, Page { title, section, body }: Page) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (trodden_page::text::shorten(&title, 70)) " · Trodden" }
                link rel="stylesheet" href="/console.css";
                link rel="icon" href="/icon.svg";
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.bar {
                    a.brand href="/" { img src="/icon.svg" alt="" width="24" height="24"; "Trodden" }
                    @if let Some(caller) = caller {
                        nav aria-label="Sections" {
                            @for (address, name) in [("/", "Overview"), ("/inbox", "Inbox"), ("/runs", "Runs"), ("/batches", "Batches"), ("/lessons", "Lessons"), ("/try", "Try a task")] {
                                a href=(address) aria-current=[(address == section).then_some("page")] { (name) }
                            }
                        }
                        form action="/search" role="search" { input type="search" name="text" aria-label="Search" placeholder="Search" required; }
                        @if caller.token.is_some() {
                            form.who method="post" action="/sign-in" { span { (caller.memory.tenant_name()) } button { "Sign out" } }
                        }
                    }
                }
                main #main { (body) }
            }
        }
    }
}

pub fn problem(fault: &Fault) -> Markup {
    html! { p.notice.bad role="alert" { strong { (with_quotes(&sentence(&fault.error))) } " " (with_quotes(&fault.hint.as_deref().map(sentence).unwrap_or_default())) } }
}

pub fn sentence(text: &str) -> String {
    trodden_page::text::with_initial(text.trim_end_matches('.'), true) + "."
}

/// `form` is the address of the page whose form was refused.
pub fn failure(fault: &Fault, form: Option<&str>) -> Page {
    Page {
        title: "Not possible".to_owned(),
        section: "",
        body: html! { h1 { "That didn't work" } (problem(fault)) p { a href=(form.unwrap_or("/")) { @if form.is_some() { "Back to the page" } @else { "Go to the overview" } } } },
    }
}

/// `wanted` is the address to go on to.
pub fn sign_in(wanted: &str, fault: Option<&Fault>) -> Page {
    let body = html! {
        form.card.narrow.stack method="post" action=(address("/sign-in", &[("id", wanted)])) {
            h1 { "Sign in" }
            @if let Some(fault) = fault { p.notice.bad role="alert" { (sentence(&fault.error)) } }
            label { "Token" input type="password" name="text" required autofocus autocomplete="current-password"; }
            p.quiet { "Whoever runs this server makes one with " code { "trodden token create --tenant NAME" } "." }
            div { button.primary { "Sign in" } }
        }
    };
    Page { title: "Sign in".to_owned(), section: "", body }
}
