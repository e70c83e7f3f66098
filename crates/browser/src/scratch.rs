//! The folder of one launched browser. One whose process was killed is deleted when the next is made.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

const PREFIX: &str = "trodden-browser-";
const LOCK: &str = "in-use";
/// The browser makes a socket three levels below the folder for temporary files, and a socket's path has 104 bytes at most.
const LONGEST_PARENT: usize = 32;

pub struct Scratch {
    folder: TempDir,
    /// The system ends the lock with the process.
    _lock: File,
}

fn parent() -> PathBuf {
    let usual = tempfile::env::temp_dir();
    if cfg!(target_os = "linux") && usual.as_os_str().len() > LONGEST_PARENT { "/tmp".into() } else { usual }
}

fn sweep(parent: &Path) {
    let entries = std::fs::read_dir(parent).into_iter().flatten().flatten();
    for folder in entries.filter(|own| own.file_name().to_string_lossy().starts_with(PREFIX)).map(|own| own.path()) {
        if File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = std::fs::remove_dir_all(folder);
        }
    }
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let parent = parent();
        sweep(&parent);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir_in(parent)?;
        // The file gets its name only once it is locked, so that no other process takes the folder for a dead one.
        let lock = tempfile::NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        Ok(Self { _lock: lock.persist(folder.path().join(LOCK))?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_whose_process_has_gone_is_swept() {
        let (live, dead) = (Scratch::new().unwrap(), TempDir::with_prefix_in(PREFIX, parent()).unwrap());
        File::create(dead.path().join(LOCK)).unwrap();
        sweep(&parent());
        assert!(live.path().exists() && !dead.path().exists());
    }
}
