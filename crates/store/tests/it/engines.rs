use std::path::Path;

use trodden_store::{Store, StoreError};

use crate::{Postgres, commit};

#[test]
fn a_newer_or_foreign_file_is_refused_and_left_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    drop(Store::open(&folder.path().join("new/memory.db")).unwrap());
    let [newer, database, text] = ["new/memory.db", "other.db", "notes.txt"].map(|name| folder.path().join(name));
    rusqlite::Connection::open(&newer).unwrap().pragma_update(None, "user_version", 99).unwrap();
    rusqlite::Connection::open(&database).unwrap().execute_batch("CREATE TABLE theirs (x)").unwrap();
    std::fs::write(&text, "These are somebody's notes, and no database.").unwrap();
    for path in [&newer, &database, &text] {
        let before = std::fs::read(path).unwrap();
        match Store::open(path).err() {
            Some(StoreError::Newer { found: 99, .. }) => assert_eq!(path, &newer),
            error => assert!(matches!(error, Some(StoreError::Foreign)), "{error:?}"),
        }
        assert_eq!(std::fs::read(path).unwrap(), before);
    }
}

#[test]
fn a_newer_schema_is_refused() {
    let server = Postgres::start();
    drop(Store::open(&server.place()).unwrap());
    server.ask("UPDATE trodden.format SET number = 99");
    assert!(matches!(Store::open(&server.place()), Err(StoreError::Newer { found: 99, .. })));
}

#[test]
fn a_self_signed_certificate_is_treated_as_psql_treats_it() {
    let (server, other) = (Postgres::start(), Postgres::start());
    let [own, foreign] =
        [&server, &other].map(|own| format!("&sslrootcert={}/certificate.pem", own.folder.path().display()));
    for (host, mode, root, connects) in [
        ("localhost", "prefer", "", true),
        ("localhost", "require", "", true),
        ("localhost", "require", &own, true),
        ("localhost", "require", &foreign, false),
        ("127.0.0.1", "verify-ca", &own, true),
        ("localhost", "verify-ca", &foreign, false),
        ("localhost", "verify-full", &own, true),
        ("127.0.0.1", "verify-full", &own, false),
        ("localhost", "verify-full", "", false),
    ] {
        let url = format!("{}?sslmode={mode}{root}", server.url.replace("localhost", host));
        let psql = std::process::Command::new("psql").args([&url, "-c", ""]).output().unwrap();
        assert_eq!(psql.status.success(), connects, "psql {url}");
        match Store::open(Path::new(&url)) {
            Ok(_store) => assert!(connects && !server.ask("SELECT 1 FROM pg_stat_ssl WHERE ssl").is_empty(), "{url}"),
            Err(error) => assert!(!connects && error.to_string().contains("certificate"), "{url}: {error}"),
        }
    }
}

#[test]
fn a_store_outlives_a_crash_of_its_server() {
    let server = Postgres::start();
    let store = Store::open(&server.place()).unwrap();
    commit(&store, "t", "before");
    server.order("crash");
    let while_away = store.read("t").err();
    server.order("start");
    assert!(matches!(while_away, Some(StoreError::Unreachable(_))), "{while_away:?}");
    commit(&store, "t", "after");
    assert_eq!(store.read("t").unwrap().run_ids(None).unwrap(), ["before", "after"]);
}
