//! What a program's call did: its steps, each write field by field, and the record before and after.

use maud::{Markup, html};
use trodden_page::run::{CallReport, WriteReport};
use trodden_page::text::shorten;

use super::parts::{count, with_quotes};

const LONGEST_VALUE: usize = 400;

pub fn draw(call: &CallReport) -> Markup {
    // The steps that were to write come in the order of the writes, so those beyond the last write sent none.
    let last_sent = call
        .steps
        .iter()
        .enumerate()
        .filter(|(_, (_, writes))| *writes)
        .take(call.writes.len())
        .last()
        .map(|(at, _)| at);
    html! {
        @if !call.steps.is_empty() {
            h2 { "Steps" }
            ol.card.steps aria-label="Steps" {
                @for (at, (words, writes)) in call.steps.iter().enumerate() {
                    li { (with_quotes(words)) @if *writes { " " @if last_sent >= Some(at) { span.badge.warn { "writes" } } @else { span.badge.plain { "not sent" } } } }
                }
            }
        }
        @for own in &call.writes { (write(own)) }
        @if !call.changes.is_empty() {
            h2 { "The record, read again" }
            div.card.flush { table aria-label="Changes" {
                thead { tr { th { "Field" } th { "Before" } th { "After" } } }
                tbody { @for [field, before, after] in &call.changes { tr { td { code { (field) } } td { (shorten(before, LONGEST_VALUE)) } td { (shorten(after, LONGEST_VALUE)) } } } }
            } }
        }
    }
}

fn write(WriteReport { request, status, fields }: &WriteReport) -> Markup {
    let (set, others): (Vec<_>, Vec<_>) =
        fields.iter().partition(|[_, source, value]| !value.is_empty() || !source.starts_with("{@"));
    html! {
        h2 { "The write" }
        p.quiet { code { (request) } @if let Some(status) = status { " was answered with " (status) "." } @else { " got no answer." } }
        div.card.flush { table aria-label="Fields" {
            thead { tr { th { "Field" } th { "Its source" } th { "Sent" } } }
            tbody { @for [name, source, value] in &set { tr { td { code { (name) } } td { (source) } td { (shorten(value, LONGEST_VALUE)) } } } }
        } }
        @if !others.is_empty() {
            details {
                summary.quiet { (count(others.len(), "other field")) ", whose values are the app's own and are not kept" }
                ul.card.rows { @for [name, source, _] in &others { li { code { (name) } " " (source) } } }
            }
        }
    }
}
