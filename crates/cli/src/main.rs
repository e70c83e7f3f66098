//! The `trodden` command. This is the only crate that reads the environment or prints.

mod acting;
mod browser;
mod commands;
mod config;
mod curve;
mod embeddings;
mod failure;
mod keyboard;
mod mending;
mod models;
mod output;
mod parallel;
mod rows;
mod secrets;
mod serving;
mod settings;
mod shell;
mod stream;
mod teaching;
mod terminal;
mod traces;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::settings::Settings;

/// Parsing a page makes thousands of small strings, which this allocator serves faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A workflow memory for web agents: it learns routines from their runs and gives them back.
#[derive(Parser)]
#[command(name = "trodden", version, max_term_width = 110)]
struct Arguments {
    #[command(flatten)]
    settings: Settings,
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let Arguments { settings, command } = Arguments::parse();
    settings.choose_lexicon().and_then(|()| command.run(&settings)).unwrap_or_else(failure::Failure::report)
}
