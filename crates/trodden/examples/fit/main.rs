//! Fits the table of weights to recorded runs, and writes it into the source.
//!
//! ```text
//! cargo run --release -p trodden --example fit -- [--embeddings FOLDER] [--misses] [--dry-run] SET...
//! ```
//!
//! A set is `RUNS`, whose runs are each tested on a memory of the others, or `LEARN:TEST`. `*N` after it
//! multiplies its weight. In a run that is tested, a step may list the refs that are `also_right`, and those
//! to remove to test that nothing is chosen when its element is `gone`.

mod cases;
mod descent;
#[path = "../../src/evaluate/trial.rs"]
#[expect(dead_code, reason = "fitting needs only part of it")]
mod trial;

use std::fmt::Write;

use trodden_core::ground::{TABLE, Weights};
use trodden_core::suggest::Settings;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const TABLE_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../core/src/ground/weights.rs");

fn main() -> Result<()> {
    let mut arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut flag = |name: &str, values: usize| {
        let at = arguments.iter().position(|argument| argument == name)?;
        arguments.drain(at..arguments.len().min(at + 1 + values)).next_back()
    };
    let (embeddings, lists_misses, is_dry) =
        (flag("--embeddings", 1), flag("--misses", 0).is_some(), flag("--dry-run", 0).is_some());
    let settings = Settings::default();
    let sets = std::thread::scope(|scope| {
        let threads: Vec<_> = arguments
            .iter()
            .map(|set| scope.spawn(|| cases::Set::gather(set, embeddings.as_deref(), &settings)))
            .collect();
        threads.into_iter().map(|thread| thread.join().expect("gathering doesn't panic")).collect::<Result<Vec<_>>>()
    })?;
    for set in &sets {
        println!("{}\n  as it is: {}", set.name, set.report);
        set.misses.iter().filter(|_| lists_misses).for_each(|miss| println!("{miss}"));
    }
    if !is_dry {
        let fitted = descent::fit(&sets, &settings.weights);
        sets.iter().for_each(|set| {
            println!(
                "{}: likeliest choice right {:.1}% -> {:.1}%",
                set.name,
                descent::accuracy(set, &settings.weights),
                descent::accuracy(set, &fitted)
            )
        });
        std::fs::write(TABLE_FILE, with_weights(&std::fs::read_to_string(TABLE_FILE)?, &fitted)?)?;
    }
    Ok(())
}

fn with_weights(source: &str, weights: &Weights) -> Result<String> {
    let mut written = String::new();
    for line in source.lines() {
        let entry = line.trim_start().split_once(" = ").and_then(|(name, rest)| {
            Some((
                name,
                TABLE.iter().position(|(feature, ..)| format!("{feature:?}") == name)?,
                rest.split_once(", ")?.1,
            ))
        });
        match entry {
            Some((name, index, words)) => writeln!(written, "    {name} = {:.2}, {words}", weights.0[index])?,
            None => writeln!(written, "{line}")?,
        }
    }
    Ok(written)
}
