//! What every store must do, on both engines, and what is particular to each.

mod conformance;
mod engines;

use std::path::{Path, PathBuf};
use std::process::Command;

use trodden_advice::{Item, ItemId, ItemKind, Route};
use trodden_page::{Outcome, Run, Secrets, redact};
use trodden_store::{Store, Writer};

/// A server of its own, with an empty database.
struct Postgres {
    folder: tempfile::TempDir,
    url: String,
}

impl Postgres {
    fn start() -> Self {
        let mut server = Self { folder: tempfile::tempdir().unwrap(), url: String::new() };
        server.url = server.order("start");
        server
    }

    fn order(&self, word: &str) -> String {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/postgres");
        let output = Command::new(script).arg(word).arg(self.folder.path()).output().unwrap();
        assert!(
            output.status.success(),
            "scripts/test installs PostgreSQL: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Over a connection without TLS.
    fn ask(&self, sql: &str) -> String {
        let output =
            Command::new("psql").args([&format!("{}?sslmode=disable", self.url), "-Atc", sql]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn place(&self) -> PathBuf {
        PathBuf::from(&self.url)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.order("crash");
    }
}

fn item() -> ItemId {
    ItemId::new(ItemKind::Workflow, "w-1")
}

fn fill(writer: &mut Writer, id: &str) -> i64 {
    let run = Run { id: Some(id.to_owned()), app: Some("desk".to_owned()), task: "Look".to_owned(), ..Run::default() };
    let run = redact(run, &Secrets::default()).unwrap();
    writer.add_run(&run, run.digest(), &Route::of(&run, Outcome::default(), 0, Vec::new())).unwrap();
    writer.set_item("desk", &item(), Some(&Item::Workflow(Box::default()))).unwrap();
    writer.set_link("desk", &item(), id, true).unwrap();
    writer.revise("desk", "look").unwrap()
}

fn commit(store: &Store, tenant: &str, id: &str) -> i64 {
    let mut writer = store.write(tenant).unwrap();
    let revision = fill(&mut writer, id);
    writer.commit().unwrap();
    revision
}
