//! Other people's systems: a hosted browser behind its gateway, and a model hub that is away.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::live::OpenBrowser;
use crate::taught::Taught;
use crate::{Trodden, finish, stderr};

/// Names its own socket when asked, and joins any socket to a real browser's. Gives its host and each request's head.
fn gateway(browser: &OpenBrowser) -> (String, Arc<Mutex<Vec<String>>>) {
    let (listener, heads) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<String>>>::default());
    let (host, log) = (listener.local_addr().unwrap().to_string(), Arc::clone(&heads));
    let (inner, path) = browser.endpoint["ws://".len()..]
        .split_once('/')
        .map(|(host, path)| (host.to_owned(), path.to_owned()))
        .unwrap();
    let version = format!(r#"{{"webSocketDebuggerUrl": "ws://{host}/session"}}"#);
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let head: Vec<String> =
                BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            log.lock().unwrap().push(head.join("\n"));
            if head[0].contains("/json/version") {
                write!(client, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{version}").unwrap();
                continue;
            }
            let mut browser = TcpStream::connect(&inner).unwrap();
            write!(browser, "GET /{path} HTTP/1.1\r\n{}\r\n\r\n", head[1..].join("\r\n")).unwrap();
            for (from, to) in [(&client, &browser), (&browser, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                to.set_nodelay(true).unwrap();
                std::thread::spawn(move || {
                    std::io::copy(&mut from, &mut to).and(to.shutdown(std::net::Shutdown::Both))
                });
            }
        }
    });
    (host, heads)
}

#[test]
fn a_hosted_browser_gets_its_path_query_user_and_headers_and_none_of_them_is_kept() {
    let mut yard = Taught::form("<label>Ort <input name=o></label>", "Fahre nach 'Kiel'", "page.fill('input', 'Kiel')");
    let elsewhere = Trodden::new();
    let browser = OpenBrowser::start(&elsewhere);
    let (host, heads) = gateway(&browser);
    let mut printed = String::new();
    for address in [format!("ws://{host}?k=geheim1"), format!("http://me:ge%20heim2@{host}/base?k=geheim3")] {
        let (result, posts) = yard.run("Fahre nach 'Emden'", &["--cdp", &address, "--cdp-header", "X-Team: geheim4"]);
        assert_eq!(posts, ["/save o=Emden"], "{result:#}");
        printed += &result.to_string();
    }
    let heads = heads.lock().unwrap().clone();
    let paths: Vec<&str> = heads.iter().map(|head| head.split(' ').nth(1).unwrap()).collect();
    assert_eq!(paths, ["/?k=geheim1", "/base/json/version?k=geheim3", "/session?k=geheim3"]);
    assert!(
        heads.iter().all(|head| head.contains("geheim4"))
            && heads[1..].iter().all(|head| head.contains("Basic bWU6Z2UgaGVpbTI="))
    );

    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let address = format!("https://me:geheim5@{closed}/geheim6?k=geheim7");
    printed +=
        &stderr(&yard.trodden.run(&["run", "Fahre nach 'Leer'", "--url", &yard.site.url, "--cdp", &address], ""));
    assert!(
        printed.contains("refused")
            && !(printed + &yard.trodden.text(&["export", "--format", "runs"])).contains("heim")
    );
}

#[test]
fn the_model_hub_is_left_alone_when_offline_and_after_a_failure() {
    let (trodden, hub) = (Trodden::new(), tiny_http::Server::http("127.0.0.1:0").unwrap());
    let (address, asked) = (format!("http://{}", hub.server_addr()), Arc::<Mutex<usize>>::default());
    let count = Arc::clone(&asked);
    std::thread::spawn(move || hub.incoming_requests().for_each(|_| *count.lock().unwrap() += 1));
    trodden.text(&["learn", "examples/helpdesk.jsonl.xz"]);
    for (offline, warning, requests) in
        [("1", "HF_HUB_OFFLINE is set", 0), ("", "500", 1), ("", "within the last hour", 1)]
    {
        let mut recall = trodden.command(&["recall", "Get the printer's problem looked after"]);
        recall.env_remove("TRODDEN_EMBEDDINGS").env("HF_ENDPOINT", &address).env("HF_HUB_OFFLINE", offline);
        recall.env("HOME", trodden.0.path());
        let output = finish(recall, "");
        assert!(output.status.success() && stderr(&output).contains(warning), "{}", stderr(&output));
        assert_eq!(*asked.lock().unwrap(), requests);
    }
}
