//! Every action and every policy, in real Chromium, on pages served from this process.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use trodden_browser::{Browser, BrowserError, Launch, Obstacle, Verdict};
use trodden_page::{Action, Snapshot};

/// A browser on a site whose first page is given. Other paths answer with a heading that names them.
struct Visit {
    browser: Browser,
    origin: String,
    /// Each request's method, path and body.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Visit {
    fn to(pages: &[(&str, &str)]) -> Self {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let port = server.server_addr().to_ip().unwrap().port();
        let other_site = format!("http://localhost:{port}");
        let pages: Vec<(String, String)> =
            pages.iter().map(|(path, html)| (path.to_string(), html.replace("OTHER", &other_site))).collect();
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&requests);
        std::thread::spawn(move || {
            let mut held = Vec::new();
            for mut request in server.incoming_requests() {
                let mut body = String::new();
                request.as_reader().read_to_string(&mut body).unwrap();
                log.lock().unwrap().push(format!("{} {} {body}", request.method(), request.url()).trim().to_owned());
                let page = pages.iter().find(|(path, _)| path == request.url()).map(|(_, html)| html.clone());
                let html = page.unwrap_or_else(|| format!("<h1>At {}</h1>", request.url()));
                let header = if request.url().ends_with(".csv") {
                    "Content-Disposition: attachment"
                } else {
                    "Content-Type: text/html; charset=utf-8"
                };
                match request.url() {
                    "/poll" => held.push(request),
                    _ => drop(
                        request.respond(
                            tiny_http::Response::from_string(html)
                                .with_header(header.parse::<tiny_http::Header>().unwrap()),
                        ),
                    ),
                }
            }
        });
        let mut visit = Self {
            browser: Browser::launch(&Launch::default()).unwrap(),
            origin: format!("http://127.0.0.1:{port}"),
            requests,
        };
        visit.browser.allow(visit.origin.clone());
        visit.step(Action::Goto, "", &visit.origin.clone());
        visit
    }

    fn page(&mut self) -> Snapshot {
        Snapshot::parse(&self.browser.look().unwrap())
    }

    fn reference(&mut self, name: &str) -> String {
        let page = self.page();
        let node =
            (0..page.nodes.len()).rfind(|&node| !page.nodes[node].reference.is_empty() && page.name(node) == name);
        page.nodes[node.unwrap_or_else(|| panic!("no {name:?} in {page:#?}"))].reference.clone()
    }

    fn attempt(&mut self, action: Action, name: &str, value: &str) -> Result<(), BrowserError> {
        let reference = (!name.is_empty()).then(|| self.reference(name));
        self.browser.act(&action, reference.as_deref(), value)?;
        assert!(self.browser.settle(Duration::from_secs(20))?);
        Ok(())
    }

    fn step(&mut self, action: Action, name: &str, value: &str) {
        self.attempt(action, name, value).unwrap();
    }

    fn obstacle(&mut self, action: Action, name: &str, value: &str) -> Obstacle {
        match self.attempt(action, name, value) {
            Err(BrowserError::Obstacle(obstacle)) => obstacle,
            other => panic!("{other:?}"),
        }
    }

    fn posts(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().filter(|request| request.starts_with("POST")).cloned().collect()
    }
}

const FORM: &str = "<form method=post action=/sent><input aria-label=Text name=text><button>Send</button></form>";

#[test]
fn a_form_is_filled_in_with_every_kind_of_field() {
    let mut visit = Visit::to(&[(
        "/",
        r#"<form method=post action=/sent onsubmit="this.body.value = editor.innerText">
        <label>Name <input name=name value=old></label> <input aria-label=Count type=number name=count>
        <input aria-label=Due type=date name=due> <input aria-label=Spare name=spare value=x>
        <select aria-label=Size name=size><option>S<option>XL</select>
        <label><input type=checkbox name=urgent style="display: block; position: absolute; opacity: 0; width: 0; height: 0">Urgent</label>
        <input aria-label=Copy type=checkbox name=copy checked>
        <div id=editor contenteditable aria-label=Body><p>Old <b>text</b></p></div><input type=hidden name=body>
        <div role=combobox aria-label=Colour onclick="list.hidden = false">Choose</div><input type=hidden name=colour id=colour>
        <ul id=list role=listbox hidden onclick="colour.value = event.target.innerText; this.hidden = true"><li role=option>Dark red<li role=option>Red</ul>
        <button>Send</button></form>"#,
    )]);
    for (name, value) in [("Count", "7"), ("Due", "2027-03-05"), ("Spare", ""), ("Body", "New"), ("Name", "Zoë & co")]
    {
        visit.step(Action::Fill, name, value);
        let page = visit.page();
        assert_eq!(page.nodes.iter().find(|node| node.name == name && node.role != "text").unwrap().value, value);
    }
    visit.step(Action::Select, "Size", "XL");
    visit.step(Action::Click, "Colour", "");
    visit.step(Action::Click, "Red", "");
    visit.step(Action::Check, "Urgent", "");
    visit.step(Action::Check, "Urgent", "");
    visit.step(Action::Uncheck, "Copy", "");
    assert_eq!(visit.obstacle(Action::Select, "Size", "X"), Obstacle::NoOption("X".to_owned()));
    visit.step(Action::Press, "Name", "Enter");
    assert_eq!(
        visit.posts(),
        ["POST /sent name=Zo%C3%AB+%26+co&count=7&due=2027-03-05&spare=&size=XL&urgent=on&body=New&colour=Red"]
    );
    assert_eq!(visit.browser.caused()[0].request.reply.as_ref().map(|reply| reply.status), Some(200));
}

#[test]
fn a_password_never_leaves_the_page_even_when_it_is_shown() {
    let mut visit = Visit::to(&[(
        "/",
        r#"<label>Key <input id=key type=password></label><button aria-labelledby=key onclick="key.type = 'text'">Show</button>"#,
    )]);
    visit.step(Action::Fill, "Key", "hunter2-hunter2");
    visit.step(Action::Click, "Show", "");
    let (tree, reference) = (visit.browser.look().unwrap().tree, visit.reference("Key"));
    assert!(!tree.contains("hunter") && tree.contains("••"), "{tree}");
    assert!(visit.browser.facts(&reference).unwrap().is_password);
    assert_eq!(visit.browser.holds(&reference, "hunter2-hunter2").unwrap(), Some(true));
}

#[test]
fn a_closed_shadow_root_in_a_frame_of_another_site_is_reached() {
    let shadow =
        format!("<p style='height: 900px'></p><x-box><template shadowrootmode=closed>{FORM}</template></x-box>");
    let mut visit = Visit::to(&[
        ("/", "<p style='height: 2000px'></p><iframe src=OTHER/inner style='margin-left: 90px'></iframe>"),
        ("/inner", &shadow),
    ]);
    visit.step(Action::Fill, "Text", "deep");
    visit.step(Action::Click, "Send", "");
    assert_eq!(visit.posts(), ["POST /sent text=deep"]);
    assert!(visit.page().lists("At /sent"));
}

#[test]
fn a_ref_in_a_frame_outlives_a_question_to_the_page_around_it() {
    let mut visit = Visit::to(&[("/", "<iframe src=/inner></iframe>"), ("/inner", FORM)]);
    visit.step(Action::Fill, "Text", "deep");
    let field = visit.page().nodes.iter().find(|node| node.value == "deep").unwrap().reference.clone();
    visit.browser.controls(false).unwrap();
    assert_eq!(visit.browser.holds(&field, "deep").unwrap(), Some(true));
}

#[test]
fn tabs_history_hovering_and_scrolling_are_followed() {
    let mut visit = Visit::to(&[
        (
            "/",
            "<style>a { display: none } div:hover a { display: inline }</style><div><b role=button>Menu</b> <a href=/next target=_blank>Next</a></div>",
        ),
        ("/next", r#"<body onscroll="document.title = 'Scrolled'"><a href=/last>Last</a><p style='height: 4000px'>"#),
    ]);
    visit.step(Action::Hover, "Menu", "");
    visit.step(Action::Click, "Next", "");
    visit.step(Action::Scroll, "", "down");
    assert!(
        visit.page().title == "Scrolled"
            || visit.browser.await_change(Duration::from_secs(5)).unwrap() && visit.page().title == "Scrolled"
    );
    visit.step(Action::Click, "Last", "");
    for path in ["/last", "/next"] {
        assert_eq!(visit.page().address().path, path);
        visit.step(Action::Back, "", "");
    }
    assert_eq!(visit.page().address().path, "/");
}

#[test]
fn files_go_up_and_come_down() {
    let mut visit = Visit::to(&[(
        "/",
        r#"<input id=file type=file hidden onchange="fetch('/sent', {method: 'POST', body: this.files[0]})"><button onclick="file.click()">Attach</button><a href=/rows.csv>Export</a>"#,
    )]);
    let folder = tempfile::tempdir().unwrap();
    visit.browser.download_to(folder.path()).unwrap();
    visit.step(Action::Click, "Export", "");
    let saved = folder.path().join(&visit.browser.downloads()[0].name);
    visit.step(Action::Upload, "Attach", saved.to_str().unwrap());
    assert_eq!(visit.posts(), ["POST /sent <h1>At /rows.csv</h1>"]);
    assert!(matches!(visit.obstacle(Action::Upload, "Attach", "/no/such/file"), Obstacle::Unsupported(_)));
}

#[test]
fn an_element_that_is_covered_disabled_or_displaced_is_not_clicked() {
    let post = r#"onclick="fetch('/sent', {method: 'POST'})""#;
    let mut visit = Visit::to(&[(
        "/",
        &format!(
            r#"<button {post} disabled>Off</button><p><button {post}>Under</button><span style="position: absolute; left: 0; width: 300px; height: 40px">Locked</span></p>
            <p style="margin-top: 60px"><button {post} onmousemove="this.before(rival); rival.hidden = false">Shy</button><button id=rival hidden {post}>Rival</button>"#
        ),
    )]);
    assert_eq!(visit.obstacle(Action::Click, "Off", ""), Obstacle::Disabled);
    assert_eq!(visit.obstacle(Action::Click, "Under", ""), Obstacle::Covered("Locked".to_owned()));
    assert_eq!(visit.obstacle(Action::Click, "Shy", ""), Obstacle::Moving);
    assert!(visit.posts().is_empty());
}

#[test]
fn a_request_leaves_only_past_the_gate_and_tabs_stay_on_their_origins() {
    let page = format!(
        "{FORM}<a href=OTHER/away>Away</a><a href=OTHER/away target=_blank>Aside</a><script>fetch('/poll')</script>"
    );
    let mut visit = Visit::to(&[("/", &page)]);
    for link in ["Away", "Aside"] {
        visit.step(Action::Click, link, "");
        assert!(visit.browser.refused_origin().unwrap().starts_with("http://localhost:"));
    }
    visit.step(Action::Goto, "", &visit.origin.clone());
    for (verdict, posts) in [(Verdict::Refuse, 0), (Verdict::Write, 1)] {
        visit.browser.set_gate(Box::new(move |own, _| if own.request.is_safe() { Verdict::Read } else { verdict }));
        visit.step(Action::Click, "Send", "");
        assert_eq!((visit.browser.caused()[0].verdict, visit.posts().len()), (Some(verdict), posts));
    }
    assert_eq!(visit.posts(), ["POST /sent text="]);
    assert!(!visit.requests.lock().unwrap().iter().any(|request| request.contains("away")));
}

/// A server whose socket keeps each message's text.
fn socket_server() -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, heard) = (format!("ws://{}/", listener.local_addr().unwrap()), Arc::<Mutex<Vec<String>>>::default());
    let log = Arc::clone(&heard);
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let (mut socket, log) = (tungstenite::accept(stream.unwrap()).unwrap(), Arc::clone(&log));
            std::thread::spawn(move || {
                while let Ok(message) = socket.read() {
                    log.lock().unwrap().push(message.to_text().unwrap().to_owned());
                }
            });
        }
    });
    (address, heard)
}

#[test]
fn every_way_of_sending_shows_its_content_to_the_gate() {
    let (address, heard) = socket_server();
    let page = format!(
        r#"<button onclick="go()">Go</button><script>
        const open = (way, wrap) => `const s = new WebSocket('{address}'); s.onopen = () => ['no', 'yes'].forEach((w) => s.send(${{wrap}}(w + ' ${{way}}')))`;
        const script = (code) => URL.createObjectURL(new Blob([code], {{type: 'text/javascript'}}));
        async function go() {{
          new Worker(script(open('worker', '')));
          new SharedWorker(script(open('shared', '')));
          new Worker(script(`new Worker('${{script(open('nested', ''))}}')`));
          new Function(open('blob', '((text) => new Blob([text]))'))();
          const writer = (await new WebSocketStream('{address}').opened).writable.getWriter();
          ['no', 'yes'].forEach((word) => writer.write(word + ' stream'));
          const post = (body) => fetch(new Request('/sent', {{method: 'POST', body}}).clone()).catch(() => {{}});
          new Image().src = '/sent?no+image';
          document.head.append(Object.assign(document.createElement('link'), {{rel: 'prefetch', href: '/sent/no+ahead'}}));
          navigator.sendBeacon('/sent', new Blob(['no beacon']));
          post(' '.repeat(5 << 20) + 'no large');
          post(await new Response(new Blob(['no packed']).stream().pipeThrough(new CompressionStream('deflate'))).blob());
        }}</script>"#
    );
    let mut visit = Visit::to(&[("/", &page)]);
    let says = |own: &trodden_browser::Exchange, words: &str| {
        own.whole.request.body.contains(words) || own.whole.request.url.contains(&words.replace(' ', "+"))
    };
    visit.browser.set_gate(Box::new(move |own, _| if says(own, "no ") { Verdict::Refuse } else { Verdict::Read }));
    visit.step(Action::Click, "Go", "");
    let (sockets, others) =
        (["blob", "nested", "shared", "stream", "worker"], ["image", "ahead", "beacon", "large", "packed"]);
    let unheld = |all: &[trodden_browser::Exchange]| {
        let is_held =
            |way: &&str| all.iter().any(|own| own.verdict == Some(Verdict::Refuse) && says(own, &format!("no {way}")));
        sockets.into_iter().chain(others).filter(|way| !is_held(way)).collect::<Vec<_>>()
    };
    let is_over = |all: &[_]| unheld(all).is_empty() && heard.lock().unwrap().len() >= sockets.len();
    visit.browser.await_exchanges(Duration::from_secs(15), is_over).unwrap();
    heard.lock().unwrap().sort();
    assert_eq!(
        (unheld(visit.browser.exchanges()), heard.lock().unwrap().clone()),
        (vec![], sockets.map(|way| format!("yes {way}")).to_vec())
    );
    assert!(!visit.requests.lock().unwrap().iter().any(|request| request.contains("/sent")));
}
