//! Which files a path stands for.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// A file itself, whatever its name; or the run files below a folder, in the order of their names.
pub fn run_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    files_below(path, is_run_file)
}

/// A file itself, whatever its name; or the wanted files below a folder, in the order of their names.
pub fn files_below(path: &Path, is_wanted: impl Fn(&Path) -> bool) -> io::Result<Vec<PathBuf>> {
    if !path.metadata()?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let visible = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let visible =
        visible.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.'));
    let mut files = Vec::new();
    for entry in visible {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_wanted(entry.path()) => files.push(entry.into_path()),
            Ok(_) => {}
            Err(error) if error.loop_ancestor().is_some() => {}
            // Opening it reports the cause, and the other files are still read.
            Err(error) => files.extend(error.path().map(Path::to_owned)),
        }
    }
    Ok(files)
}

fn is_run_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let unpacked = name.strip_suffix(".gz").or_else(|| name.strip_suffix(".xz")).unwrap_or(&name);
    [".jsonl", ".json", ".ndjson", ".side", "trace.zip", "session.md"].iter().any(|ending| unpacked.ends_with(ending))
}
