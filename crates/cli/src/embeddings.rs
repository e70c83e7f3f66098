//! Where the embedding model comes from, and what the user is told about it.

use std::path::Path;

use trodden::Memory;

use crate::failure::Result;

const MODEL: &str = "all-MiniLM-L6-v2";

fn default_folder() -> std::path::PathBuf {
    dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("trodden").join(MODEL)
}

/// Where the model is, in words. Nothing is downloaded.
pub fn state(setting: Option<&Path>) -> Result<String> {
    let folder = setting.map_or_else(default_folder, Path::to_owned);
    match folder.join("model.safetensors").is_file() {
        _ if folder == Path::new("off") || !cfg!(feature = "embeddings") => {
            Ok("off; tasks are matched by their words alone".to_owned())
        }
        false if folder.to_string_lossy().contains(':') => Ok(format!("{} on its server", folder.display())),
        true => Ok(format!("{MODEL} in {}", folder.display())),
        false if setting.is_none() => Ok("not downloaded yet; it is fetched when a command first needs it".to_owned()),
        false => Err(crate::failure::Failure::new(
            format!("{} holds no model", folder.display()),
            "give --embeddings a folder with the model, or `off`",
        )),
    }
}

pub fn warn(event: trodden::Fetch) {
    if let trodden::Fetch::Unavailable(error) = event {
        eprintln!("warning: matching tasks by words alone, without the embedding model: {error}");
        eprintln!("hint: give --embeddings a folder with the model, or `off`");
    }
}

/// Why no download is tried now. The mark is a file that a failed one has left.
#[cfg(feature = "embeddings")]
fn download_objection(failure_mark: &Path) -> Option<String> {
    const PAUSE: std::time::Duration = std::time::Duration::from_secs(60 * 60);
    let is_offline = std::env::var("HF_HUB_OFFLINE")
        .is_ok_and(|value| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str()));
    let failed = failure_mark.metadata().and_then(|mark| mark.modified());
    let has_failed = failed.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < PAUSE));
    (is_offline.then(|| "it is not downloaded, and HF_HUB_OFFLINE is set".to_owned())).or_else(|| {
        has_failed.then(|| {
            format!("its download failed within the last hour; remove {} to try again", failure_mark.display())
        })
    })
}

#[cfg(feature = "embeddings")]
pub fn attach(memory: Memory, setting: Option<&Path>) -> Result<Memory> {
    use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
    use trodden::{Embeddings, Fetch};

    let folder = match setting {
        Some(setting) if setting == Path::new("off") => return Ok(memory),
        Some(folder) if folder.join("model.safetensors").is_file() => {
            return Ok(memory.with_embeddings(Embeddings::from_folder_later(folder.to_owned(), warn)));
        }
        Some(folder) => return Ok(memory.with_embeddings(Embeddings::from_folder(folder)?)),
        None => default_folder(),
    };
    let failure_mark = folder.with_extension("failed");
    if let Some(reason) = download_objection(&failure_mark).filter(|_| !folder.join("model.safetensors").is_file()) {
        let warn = move |_| eprintln!("warning: matching tasks by words alone, without the embedding model: {reason}");
        return Ok(memory.with_embeddings(Embeddings::from_folder_later(folder, warn)));
    }
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}").expect("a fixed template");
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let shown = folder.display().to_string();
    let report = move |event: Fetch| match event {
        Fetch::Progress(done, total) => {
            if bar.length().is_none() {
                eprintln!("Downloading the embedding model {MODEL} to {shown}, once.");
                bar.set_length(total);
            }
            bar.set_position(done);
        }
        event => {
            // Where the mark can't be written, the next command simply tries again.
            let _ =
                failure_mark.parent().map(std::fs::create_dir_all).transpose().and(std::fs::write(&failure_mark, ""));
            bar.suspend(|| warn(event));
        }
    };
    Ok(memory.with_embeddings(Embeddings::downloaded(folder, std::env::var("HF_ENDPOINT").ok().as_deref(), report)))
}

#[cfg(not(feature = "embeddings"))]
pub fn attach(memory: Memory, setting: Option<&Path>) -> Result<Memory> {
    match setting.filter(|setting| *setting != Path::new("off")) {
        Some(_) => {
            Err(crate::failure::Failure::new("this build has no embeddings", "build it with its default features"))
        }
        None => Ok(memory),
    }
}
