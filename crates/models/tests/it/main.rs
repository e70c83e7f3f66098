mod providers;

use std::cell::Cell;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;

use trodden_models::{Embedder, ModelError, download};

/// The test command downloads the model into this folder first.
fn model() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/embeddings"))
}

/// A hub on loopback that answers this many requests.
fn hub(requests: usize, body: fn(&str) -> Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().take(requests).map(Result::unwrap) {
            let head: Vec<String> =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let body = body(head[0].split(' ').nth(1).unwrap().rsplit('/').next().unwrap());
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len()).unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    address
}

#[test]
fn the_model_is_downloaded_once_and_puts_a_paraphrase_nearest() {
    assert!(model().is_dir(), "run scripts/test, which downloads the model");
    let (folder, reported) = (tempfile::tempdir().unwrap(), Cell::new((0, 1)));
    let hub = hub(3, |name| std::fs::read(model().join(name)).unwrap());
    for _ in 0..2 {
        download(&hub, folder.path(), &|done, total| reported.set((done, total))).unwrap();
    }
    assert_eq!(reported.get().0, reported.get().1);

    let embedder = Embedder::load(folder.path()).unwrap();
    let vectors = embedder
        .embed(&["How much did I spend in May?", "Bake a cake", "What were my total expenses for the month of May?"])
        .unwrap();
    let cosine = |left: &[f32], right: &[f32]| left.iter().zip(right).map(|(left, right)| left * right).sum::<f32>();
    assert!(cosine(&vectors[0], &vectors[2]) > 0.6 && cosine(&vectors[0], &vectors[1]) < 0.3);
    assert!(
        cosine(&vectors[1], &embedder.embed(&["Bake a cake"]).unwrap()[0]) > 0.9999,
        "padding must not change a vector"
    );
}

#[test]
fn a_download_with_the_wrong_checksum_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let error = download(&hub(1, |_| vec![b' '; 612]), folder.path(), &|_, _| {}).unwrap_err();
    assert!(matches!(error, ModelError::Checksum("config.json")), "{error}");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}
