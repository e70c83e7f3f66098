//! Fits the weights of the vote and then the ranker to recorded runs, and writes both into the source.
//!
//! ```text
//! cargo run --release -p trodden --example fit -- [--embeddings FOLDER] [--misses] [--keep-weights] [--ablate] [--dry-run] SET...
//! ```
//!
//! A set is `RUNS`, whose runs are each tested on a memory of the others, or `LEARN:TEST`. `*N` after it
//! multiplies its weight. In a run that is tested, a step may list the refs that are `also_right`, and those
//! to remove to test that nothing is chosen when its element is `gone`. `--ablate` tries the ranker without each signal.

mod boost;
mod cases;
mod descent;
#[path = "../../src/evaluate/trial.rs"]
#[expect(dead_code, reason = "fitting needs only part of it")]
mod trial;

use std::fmt::Write;

use boost::Trial;
use trodden_advice::ground::{TABLE, Weights};
use trodden_advice::suggest::{Ranker, SIGNALS, Settings, Signal};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const TABLE_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../core/src/ground/weights.rs");
const RANKER_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../core/src/suggest/ranker.json");

fn main() -> Result<()> {
    let mut arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut flag = |name: &str, values: usize| {
        let at = arguments.iter().position(|argument| argument == name)?;
        arguments.drain(at..arguments.len().min(at + 1 + values)).next_back()
    };
    let embeddings = flag("--embeddings", 1);
    let [lists_misses, keeps_weights, ablates, is_dry] =
        ["--misses", "--keep-weights", "--ablate", "--dry-run"].map(|name| flag(name, 0).is_some());
    let mut settings = Settings::default();
    let mut sets = gather(&arguments, embeddings.as_deref(), &settings)?;
    for set in &sets {
        println!("{}\n  as it is: {}", set.name, set.report);
        set.misses.iter().filter(|_| lists_misses).for_each(|miss| println!("{miss}"));
    }
    if !keeps_weights {
        settings.weights = descent::fit(&sets, &settings.weights);
        sets = gather(&arguments, embeddings.as_deref(), &settings)?;
    }
    for set in &sets {
        println!("{}: the vote alone is right in {:.1}", set.name, descent::accuracy(set, &settings.weights));
    }
    let signals: Vec<Signal> = SIGNALS.iter().map(|own| own.signal).collect();
    let trial = Trial::new(&sets, &signals);
    println!("the ranker on held-out apps: loss {:.0}, {}", trial.loss(), trial.report(&[0.7, 0.75, 0.8, 0.85]));
    for left_out in signals.iter().filter(|_| ablates) {
        let trial = Trial::new(&sets, &signals.iter().copied().filter(|own| own != left_out).collect::<Vec<_>>());
        println!("without {left_out:?}: loss {:.0}, {}", trial.loss(), trial.report(&[]));
    }
    if !is_dry {
        std::fs::write(TABLE_FILE, with_weights(&std::fs::read_to_string(TABLE_FILE)?, &settings.weights)?)?;
        std::fs::write(RANKER_FILE, with_tree_a_line(&boost::fit(&sets, &signals, &trial))?)?;
    }
    Ok(())
}

fn gather(names: &[String], embeddings: Option<&str>, settings: &Settings) -> Result<Vec<cases::Set>> {
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            names.iter().map(|set| scope.spawn(|| cases::Set::gather(set, embeddings, settings))).collect();
        threads.into_iter().map(|thread| thread.join().expect("gathering doesn't panic")).collect()
    })
}

fn with_weights(source: &str, weights: &Weights) -> Result<String> {
    let mut written = String::new();
    for line in source.lines() {
        let entry = line.split_once(" = ").and_then(|(head, rest)| {
            let name = head.split_once(':')?.0.trim_start();
            Some((head, TABLE.iter().position(|own| format!("{:?}", own.feature) == name)?, rest.split_once(", ")?.1))
        });
        match entry {
            Some((head, index, words)) => writeln!(written, "{head} = {:.2}, {words}", weights.0[index])?,
            None => writeln!(written, "{line}")?,
        }
    }
    Ok(written)
}

fn with_tree_a_line(Ranker { slope, offset, trees }: &Ranker) -> Result<String> {
    let trees = trees.iter().map(serde_json::to_string).collect::<serde_json::Result<Vec<_>>>()?.join(",\n");
    Ok(format!("{{\"slope\":{slope},\"offset\":{offset},\"trees\":[\n{trees}\n]}}\n"))
}
