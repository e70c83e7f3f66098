mod importing;

use std::io::{Read, Write};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trodden_formats::{read_runs, run_files, runs};
use trodden_page::run::limits::{MAX_RUN_BYTES, MAX_STEPS, MAX_TREE_DEPTH};

const FIRST: &str = r#"{"task":"Größe } \"1\"","steps":[{"action":"fill","ref":"12","value":"5"}]}"#;
const SECOND: &str = r#"{"task":"b","steps":[],"outcome":{"success":false,"evidence":"check"}}"#;

/// Each run written again, or its line and problem.
fn read(source: impl Read) -> Vec<String> {
    read_runs(source)
        .map(|(line, run)| run.map_or_else(|problem| format!("{line}: {problem}"), |run| runs::write(&run)))
        .collect()
}

fn indented(json: &str) -> String {
    serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(json).unwrap()).unwrap()
}

#[test]
fn every_way_of_saving_a_file_reads_like_the_clean_one() {
    let clean = format!("{FIRST}\n{SECOND}\n");
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(clean.as_bytes()).unwrap();
    let mut xz = liblzma::write::XzEncoder::new(Vec::new(), 1);
    xz.write_all(&utf16(&format!("\u{feff}{clean}"), u16::to_le_bytes)).unwrap();
    let texts = [
        format!("\u{feff}{FIRST}\r\n\r\n \r\n\u{feff}{SECOND}"),
        format!("{FIRST}\r{SECOND}\r\x1a"),
        format!("[{FIRST},{SECOND}]"),
        indented(&format!("[{FIRST},{SECOND}]")),
        format!("{}\n{}", indented(FIRST), indented(SECOND)),
        clean
            .replace('ö', "o\u{308}")
            .replace("fill", " FILL")
            .replace("\"12\"", "12")
            .replace("\"5\"", "5")
            .replace("check", "Check"),
        clean.replace("\"steps\"", "\"extra\":[1],\"answer\":null,\"Steps\"").replace("false", "\"False\""),
    ];
    let packed = [
        gzip.finish().unwrap(),
        xz.finish().unwrap(),
        utf16(&clean, u16::to_le_bytes),
        utf16(&format!("\u{feff}{clean}"), u16::to_be_bytes),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(packed) {
        assert_eq!(read(bytes.as_slice()), [FIRST, SECOND], "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_broken_run_is_named_by_its_line_and_costs_no_other() {
    let cases = [
        (r#"{"task":"a","steps":[{"action":"#, "the JSON is cut off"),
        (r#"{"task":"a"}"#, "`steps` is missing"),
        (r#"{"steps":[]}"#, "`task` is missing"),
        (r#"{"task":"a","steps":[{"value":"hunter2"}]}"#, "`steps[0].action` is missing"),
        (r#"{"task":"a","steps":[],"outcome":{"success":"hunter2"}}"#, "`outcome.success` must be true or false"),
        (r#"{"task":"a","steps":[],"at":"01/02/2027"}"#, "`at` must be a time with its zone"),
        ("hunter2", "not valid JSON"),
        ("7", "a run is a JSON object"),
    ];
    for (broken, cause) in cases {
        let found = read(format!("{FIRST}\r\n\r\n{broken}\n{SECOND}").as_bytes());
        assert_eq!([&found[0], &found[2]], [FIRST, SECOND]);
        assert!(found[1].starts_with(&format!("3: {cause}")) && !found[1].contains("hunter2"), "{}", found[1]);
    }
}

#[test]
fn an_array_goes_on_after_a_run_that_was_cut_off() {
    let found = read(format!("[\n{{\"task\":\"a\",\"steps\":[{{\"action\":\"cli\n{SECOND},\n{FIRST}").as_bytes());
    assert!(found[0].starts_with("2: "), "{found:?}");
    assert_eq!(found[1..3], [SECOND, FIRST]);
}

#[test]
fn other_encodings_and_damaged_archives_are_refused_by_name() {
    assert!(read(&b"{\"task\":\"Gr\xf6\xdfe\",\"steps\":[]}"[..])[0].contains("not UTF-8"));
    assert!(read(&b"PK\x03\x04\x14\0"[..])[0].contains("archive can't be read"));
    assert!(read(&b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x01"[..])[0].contains("can't read it"));
}

#[test]
fn half_an_emoji_does_not_cost_the_run() {
    assert_eq!(
        runs::parse(br#"{"task":"a\ud83d \ud83d\ude00 \\ud83d","steps":[]}"#).unwrap().task,
        "a\u{fffd} 😀 \\ud83d"
    );
}

#[test]
fn a_run_past_a_limit_is_refused_and_the_next_is_read() {
    let endless = b"{\"task\":\"".chain(std::io::repeat(b'a').take(MAX_RUN_BYTES as u64)).chain(&b"\"}\n"[..]);
    let steps = format!("{{\"task\":\"a\",\"steps\":[{}]}}\n", vec!["{}"; MAX_STEPS + 1].join(","));
    let tree: String = (0..=MAX_TREE_DEPTH).map(|depth| format!("{}- list:\\n", " ".repeat(depth))).collect();
    let deep = format!("{{\"task\":\"a\",\"steps\":[],\"final_page\":{{\"tree\":\"{tree}\"}}}}\n");
    let found = read(endless.chain(steps.as_bytes()).chain(deep.as_bytes()).chain(SECOND.as_bytes()));
    for (found, limit) in found.iter().zip(["limit of 64 MiB", "the limit is 2000", "limit of 256 levels", SECOND]) {
        assert!(found.contains(limit), "{found}");
    }
    assert_eq!(found.len(), 4);
}

#[test]
fn a_folder_gives_its_run_files_in_order() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["b.jsonl", "a/c.JSON.gz", "README.md", ".git/d.json"] {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "").unwrap();
    }
    assert_eq!(run_files(folder.path()).unwrap(), ["a/c.JSON.gz", "b.jsonl"].map(|name| folder.path().join(name)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_line_of_junk_costs_its_neighbours(junk in r#"[\[\]{}",:\\a1é ]{0,24}"#) {
        let found = read(format!("{FIRST}\n{junk}\n{SECOND}").as_bytes());
        prop_assert_eq!([&found[0], &found[found.len() - 1]], [FIRST, SECOND]);
    }
}
