//! The models that Trodden can use. It needs none of them.
//!
//! [`download`] fetches the files of the sentence embedder once, and [`Embedder`] runs it in this process. A
//! [`Chat`] asks a model on a [`Server`] for JSON of a given form, in either [`Protocol`].
//!
//! This crate is internal to Trodden, and its interface may change in any version. Programs use `trodden`.

mod anthropic;
mod chat;
#[cfg(feature = "embeddings")]
mod download;
#[cfg(feature = "embeddings")]
mod embedder;
mod error;
mod openai;
mod server;

use std::path::PathBuf;

pub use chat::{Chat, Protocol, Question, Usage};
#[cfg(feature = "embeddings")]
pub use download::{HUB, download};
#[cfg(feature = "embeddings")]
pub use embedder::Embedder;
pub use error::ChatError;
pub use server::Server;

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("can't download {file}: {cause}")]
    Download { file: &'static str, cause: String },
    #[error("the download of {0} has the wrong checksum")]
    Checksum(&'static str),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[cfg(feature = "embeddings")]
    #[error("the embedding model failed: {0}")]
    Compute(#[from] candle_core::Error),
}

#[cfg(feature = "embeddings")]
impl ModelError {
    fn file(path: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}
