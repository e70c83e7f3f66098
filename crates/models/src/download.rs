//! Fetches the embedding model's files. A file gets its name only after its checksum has been verified.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::ModelError;

pub const HUB: &str = "https://huggingface.co";
const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const CONNECT_LIMIT: Duration = Duration::from_secs(5);
/// How long the hub may stay silent. A mirror may have to fetch the file first.
const SILENCE_LIMIT: Duration = Duration::from_secs(120);

struct ModelFile {
    name: &'static str,
    bytes: u64,
    sha256: &'static str,
}

const FILES: [ModelFile; 3] = [
    ModelFile {
        name: "config.json",
        bytes: 612,
        sha256: "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
    },
    ModelFile {
        name: "tokenizer.json",
        bytes: 466_247,
        sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    },
    ModelFile {
        name: "model.safetensors",
        bytes: 90_868_376,
        sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    },
];

impl ModelFile {
    fn is_in(&self, folder: &Path) -> bool {
        folder.join(self.name).metadata().is_ok_and(|found| found.len() == self.bytes)
    }
}

/// Fetches the files that the folder lacks from a hub such as [`HUB`]. `progress` gets the
/// bytes done and the bytes in all.
pub fn download(hub: &str, folder: &Path, progress: &dyn Fn(u64, u64)) -> Result<(), ModelError> {
    let missing: Vec<&ModelFile> = FILES.iter().filter(|file| !file.is_in(folder)).collect();
    let (mut done, total) = (0, missing.iter().map(|file| file.bytes).sum());
    for file in missing {
        fetch(hub, folder, file, &|bytes| progress(done + bytes, total))?;
        done += file.bytes;
    }
    Ok(())
}

fn fetch(hub: &str, folder: &Path, file: &ModelFile, progress: &dyn Fn(u64)) -> Result<(), ModelError> {
    let failed = |error: &(dyn std::error::Error + 'static)| {
        let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
        ModelError::Download { file: file.name, cause: root.to_string() }
    };
    let unwritable = |error: std::io::Error| ModelError::file(folder, error);
    let client = reqwest::blocking::Client::builder().connect_timeout(CONNECT_LIMIT).timeout(SILENCE_LIMIT).build();
    let url = format!("{}/{MODEL}/resolve/main/{}", hub.trim_end_matches('/'), file.name);
    let response = client
        .and_then(|client| client.get(url).send()?.error_for_status())
        .map_err(|error| failed(&error.without_url()))?;

    std::fs::create_dir_all(folder).map_err(unwritable)?;
    let mut partial = tempfile::NamedTempFile::new_in(folder).map_err(unwritable)?;
    let (mut body, mut hasher, mut buffer, mut done) =
        (response.take(file.bytes + 1), Sha256::new(), vec![0; 1 << 16], 0);
    while let count @ 1.. = body.read(&mut buffer).map_err(|error| failed(&error))? {
        hasher.update(&buffer[..count]);
        partial.write_all(&buffer[..count]).map_err(unwritable)?;
        done += count as u64;
        progress(done);
    }
    if format!("{:x}", hasher.finalize()) != file.sha256 {
        return Err(ModelError::Checksum(file.name));
    }
    partial.as_file().sync_all().map_err(unwritable)?;
    partial.persist(folder.join(file.name)).map(drop).map_err(|error| unwritable(error.error))
}
