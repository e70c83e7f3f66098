//! Feeds the parser that `PARSER` names, and then learns and plans with whatever it lets through.

#![no_main]

use std::sync::{Arc, LazyLock};

use trodden_advice::suggest::outline;
use trodden_advice::task::{BoundTask, Index, Shortlist};
use trodden_advice::{AppMemory, Route};
use trodden_formats::{Given, read_entries};
use trodden_page::{Action, Page, Run, RunStep, Secrets, Snapshot, redact};

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").unwrap_or_default());
static DESK: LazyLock<Arc<Index>> = LazyLock::new(|| learn(runs(include_bytes!("../../examples/helpdesk.jsonl.xz"))));

fn runs(file: &[u8]) -> impl Iterator<Item = Run> {
    read_entries(file, Given { task: Some("Find \"Ada\"".to_owned()), ..Given::default() })
        .filter_map(|(_, entry)| Some(entry.ok()?.run))
}

fn learn(runs: impl Iterator<Item = Run>) -> Arc<Index> {
    let mut memory = AppMemory::default();
    for run in runs.filter_map(|run| redact(run, &Secrets::default()).ok()) {
        let mut route = Route::of(&run, run.run().outcome.unwrap_or_default(), 0, Vec::new());
        route.intent = memory.intent_for(&route.phrasing, &route.workflows);
        route.items().iter().for_each(|item| memory.absorb(item, &route));
    }
    Arc::new(Index::new(memory))
}

/// A zip archive that stores one trace as it is.
fn archive(trace: &[u8]) -> Vec<u8> {
    let (name, number) = (b"0.trace", |number: usize| (number as u32).to_le_bytes());
    let facts =
        [&[20, 0, 0, 0, 0, 0, 0, 0, 33, 0, 0, 0, 0, 0][..], &number(trace.len()), &number(trace.len()), &[7, 0, 0, 0]]
            .concat();
    let (file, listing) =
        ([b"PK\x03\x04", &facts[..], name, trace].concat(), [b"PK\x01\x02\x14\0", &facts[..], &[0; 14], name].concat());
    [&file[..], &listing, b"PK\x05\x06\0\0\0\0\x01\0\x01\0", &number(listing.len()), &number(file.len()), &[0, 0]]
        .concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    match PARSER.as_str() {
        "aria" | "browsergym" | "address" => {
            let (url, tree) = text.split_once('\n').unwrap_or((&text, ""));
            let page = Page { url: url.to_owned(), tree: tree.to_owned(), ..Page::default() };
            let parsed = Snapshot::parse(&page);
            outline::outline(&parsed, tree, "Find Ada", &[]);
            let reference =
                parsed.nodes.iter().map(|node| node.reference.clone()).rfind(|reference| !reference.is_empty());
            let step = |action, value: &str| RunStep {
                page: Some(page.clone()),
                action,
                reference: reference.clone(),
                value: Some(value.to_owned()),
                ..RunStep::default()
            };
            let steps = vec![step(Action::Fill, "Ada"), step(Action::Goto, url), step(Action::Click, "")];
            learn(
                [Run {
                    task: "Find Ada".to_owned(),
                    steps,
                    final_page: Some(page.clone()),
                    answer: Some("1".to_owned()),
                    ..Run::default()
                }]
                .into_iter(),
            );
        }
        "task" => {
            let _ = BoundTask::of(&DESK, &text);
            Shortlist::new(std::slice::from_ref(&DESK), &text);
        }
        "workflow" => {
            DESK.memory.workflows.values().filter(|workflow| workflow.calls.is_empty()).for_each(|workflow| {
                let _ = trodden_formats::workflow::read(&text, workflow, &Secrets::default());
            })
        }
        "playwright-trace" => drop(learn(runs(&archive(bytes)))),
        _ => drop(learn(runs(bytes))),
    }
});
