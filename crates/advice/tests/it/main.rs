mod acting;
mod conduct;
mod learning;
mod opening;

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use trodden_advice::{AppMemory, Route};
use trodden_page::{Redacted, Secrets, redact};

fn seeded() -> Config {
    Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn redacted(run: Value) -> Redacted {
    redact(serde_json::from_value(run).unwrap(), &Secrets::default()).unwrap()
}

fn route(run: Value) -> Route {
    let run = redacted(run);
    Route::of(&run, run.run().outcome.unwrap_or_default(), 0, Vec::new())
}

fn memory(runs: impl IntoIterator<Item = Value>) -> AppMemory {
    let mut memory = AppMemory::new("desk", []);
    for mut route in runs.into_iter().map(route) {
        route.intent = memory.intent_for(&route.phrasing, &route.workflows);
        route.items().iter().for_each(|item| memory.absorb(item, &route));
    }
    memory
}

fn page(path: &str, tree: &str) -> Value {
    json!({"url": format!("http://desk.test{path}"), "tree": tree})
}

/// A step from its action, its ref and any value, as in `fill e1 some text`.
fn step(page: &Value, words: &str) -> Value {
    let mut words = words.splitn(3, ' ');
    json!({"page": page, "action": words.next(), "ref": words.next(), "value": words.next()})
}

fn run(task: &str, steps: &[Value], last: &Value) -> Value {
    json!({"app": "desk", "task": task, "steps": steps, "final_page": last, "outcome": {"success": true, "evidence": "check"}})
}
