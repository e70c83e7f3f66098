//! The models that Trodden can use. It needs none of them.
//!
//! [`download`] fetches the files of the sentence embedder once, and [`Embedder`] runs it in this process.
//!
//! This crate is internal to Trodden, and its interface may change in any version. Programs use `trodden`.

mod download;
mod embedder;

use std::path::PathBuf;

pub use download::{HUB, download, is_downloaded};
pub use embedder::Embedder;

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("can't download {file}: {cause}")]
    Download { file: &'static str, cause: String },
    #[error("the download of {0} has the wrong checksum")]
    Checksum(&'static str),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("the embedding model failed: {0}")]
    Compute(#[from] candle_core::Error),
}

impl ModelError {
    fn file(path: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}
