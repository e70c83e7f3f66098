mod coaching;
mod deciding;
mod exporting;
mod forgetting;
mod learning;
mod masking;
mod operating;
mod recalling;
mod rulings;
mod upkeep;

use std::path::PathBuf;

use tempfile::TempDir;
use trodden::{Memory, Run};

fn example(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("../../examples/{name}.jsonl.xz"))
}

fn empty() -> (TempDir, Memory) {
    let folder = tempfile::tempdir().unwrap();
    let memory = Memory::open(folder.path().join("memory.db")).unwrap();
    (folder, memory)
}

fn taught(name: &str) -> (TempDir, Memory) {
    let (folder, memory) = empty();
    assert_eq!(memory.learn_files(&[example(name)], &Default::default(), |_| {}).unwrap().runs, 12);
    (folder, memory)
}

fn runs(memory: &Memory) -> Vec<Run> {
    memory.runs(None).unwrap().map(Result::unwrap).collect()
}

/// A stored run with some of its fields changed.
fn changed(run: &Run, change: impl FnOnce(&mut serde_json::Value)) -> Run {
    let mut json = serde_json::to_value(run).unwrap();
    change(&mut json);
    serde_json::from_value(json).unwrap()
}

fn id_of(memory: &Memory, description: &str) -> String {
    let found: Vec<_> =
        memory.list(None).unwrap().into_iter().filter(|workflow| workflow.description == description).collect();
    assert_eq!(found.len(), 1, "{description}");
    found[0].id.clone()
}

/// Whether a text is in the store's files: as it stands, or in any compressed record, live or deleted.
fn files_hold(folder: &TempDir, text: &str) -> bool {
    let holds = |bytes: &[u8]| String::from_utf8_lossy(bytes).to_lowercase().contains(&text.to_lowercase());
    let database = rusqlite::Connection::open(folder.path().join("memory.db")).unwrap();
    let mut records = database
        .prepare("SELECT body FROM contents UNION ALL SELECT route FROM contents UNION ALL SELECT body FROM items")
        .unwrap();
    let mut records = records.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap();
    let in_file = |bytes: Vec<u8>| {
        let mut frames = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(&[0x28, 0xb5, 0x2f, 0xfd]));
        let unpack = |at: usize| {
            zstd::decode_all(&bytes[at..at + zstd::zstd_safe::find_frame_compressed_size(&bytes[at..]).ok()?]).ok()
        };
        holds(&bytes) || frames.any(|at| unpack(at).is_some_and(|record| holds(&record)))
    };
    records.any(|record| holds(&zstd::decode_all(record.unwrap().as_slice()).unwrap()))
        || std::fs::read_dir(folder.path()).unwrap().any(|file| in_file(std::fs::read(file.unwrap().path()).unwrap()))
}
