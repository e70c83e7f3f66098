//! The picture that `--curve` asks for.

use std::path::Path;

pub use trodden_server::chart::Chart;

use crate::failure::{Failure, Result};

/// `across` says what the horizontal axis counts.
pub fn draw(path: &Path, across: &str, charts: &[Chart]) -> Result<()> {
    std::fs::write(path, trodden_server::chart::picture(across, charts)).map_err(|error| {
        Failure::new(format!("{}: {error}", path.display()), "give --curve a file in a folder that you may write to")
    })
}
