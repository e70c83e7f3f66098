//! `run` on a small customer list that this process serves. Its runs are written out as an agent would record them.

use serde_json::{Value, json};

use crate::live::{App, OpenBrowser, Site};
use crate::{Trodden, finish};

const NAMES: [&str; 5] = ["Ada", "Bo", "Cy", "Di", "Eve"];

struct Shop {
    trodden: Trodden,
    site: Site,
}

fn html(url: &str, has_search: bool, posts: &[String]) -> String {
    let link = |name: &&str| {
        format!("<li><a href=/customers/{}>{name}</a>", NAMES.iter().position(|own| own == name).unwrap())
    };
    let search = if has_search { "<form><input type=search name=q></form>" } else { "" };
    match url.split(['/', '=']).skip(1).collect::<Vec<_>>()[..] {
        ["?q", query] => NAMES.iter().filter(|name| name.contains(query)).map(link).collect(),
        [""] | ["?page", _] => {
            let page: usize = url.split('=').nth(1).map_or(0, |page| page.parse().unwrap());
            let next = if page < 2 && !has_search { format!("<a href=/?page={}>Next</a>", page + 1) } else { String::new() };
            format!("<h1>Customers</h1>{search}<ul>{}</ul>{next}", NAMES.iter().skip(2 * page).take(2).map(link).collect::<String>())
        }
        ["customers", number] => {
            let is_gold = posts.iter().any(|post| *post == format!("{url} plan=Gold"));
            format!(
                "<h1>{}</h1><dl><dt>Account<dd>AC-{number}00</dl><form method=post><select aria-label=Plan name=plan><option>Basic<option {}>Gold</select><button>Save</button></form><a href=/notices>Notices</a>",
                NAMES[number.parse::<usize>().unwrap()],
                if is_gold { "selected" } else { "" }
            )
        }
        ["notices"] => "<form method=post><input aria-label=Recipient name=to><button>Send notice</button></form>".to_owned(),
        _ => "<form method=post><input aria-label=Name name=name><input aria-label=Password type=password name=password><button>Add user</button></form>".to_owned(),
    }
}

fn examples() -> String {
    let page = |path: &str, tree: &str| json!({"url": format!("http://shop.test{path}"), "tree": tree});
    let step = |page: &Value, action: &str, reference: &str, value: Option<&str>| json!({"page": page, "action": action, "ref": reference, "value": value});
    let list = page(
        "/",
        "- heading \"Customers\"\n- list:\n  - listitem:\n    - link \"Ada\" [ref=0]\n  - listitem:\n    - link \"Bo\" [ref=1]",
    );
    let notices = page("/notices", "- textbox \"Recipient\" [ref=to]\n- button \"Send notice\" [ref=send]");
    let users = page(
        "/users",
        "- textbox \"Name\" [ref=name]\n- textbox \"Password\" [ref=password]\n- button \"Add user\" [ref=add]",
    );
    let runs = NAMES[..2].iter().enumerate().flat_map(|(number, name)| {
        let (path, account) = (format!("/customers/{number}"), format!("AC-{number}00"));
        let tree = format!("- heading \"{name}\"\n- term: Account\n- definition: {account}\n- combobox \"Plan\" [ref=plan]:\n  - option \"Basic\" [selected]\n  - option \"Gold\"\n- button \"Save\" [ref=save]\n- link \"Notices\" [ref=notices]");
        let (customer, open) = (page(&path, &tree), step(&list, "click", &number.to_string(), None));
        let saved = |path: &str| page(path, "- status: Saved.");
        [
            json!({"task": format!("What is the account of {name}?"), "steps": [open], "final_page": customer, "answer": account}),
            json!({"task": format!("Set the plan of {name} to Gold"), "final_page": saved(&path), "steps": [open, step(&customer, "select", "plan", Some("Gold")), step(&customer, "click", "save", None)]}),
            json!({"task": format!("Send a notice to {name}"), "final_page": saved("/notices"),
                "steps": [open, step(&customer, "click", "notices", None), step(&notices, "fill", "to", Some(&account)), step(&notices, "click", "send", None)]}),
            json!({"task": format!("Add the user {name}"), "final_page": saved("/users"),
                "steps": [step(&users, "fill", "name", Some(name)), step(&users, "fill", "password", Some("first-day-4711")), step(&users, "click", "add", None)]}),
        ]
    });
    let confirmed = |mut run: Value| {
        (run["app"], run["outcome"]) = (json!("shop"), json!({"success": true, "evidence": "check"}));
        format!("{run}\n")
    };
    runs.map(confirmed).collect()
}

impl Shop {
    fn open(has_search: bool) -> Self {
        let site =
            Site::serve(
                move |url, posts, is_post| {
                    if is_post { "<p role=status>Saved.</p>".to_owned() } else { html(url, has_search, posts) }
                },
            );
        let shop = Self { trodden: Trodden::new(), site };
        assert!(shop.trodden.run(&["learn", "-"], &examples()).status.success());
        shop
    }

    fn run_with(&self, arguments: &[&str], path: &str, secrets: &[(&str, &str)]) -> Value {
        let mut command = self
            .trodden
            .command(&[&["run", "--json", "--url", &format!("{}{path}", self.site.url)], arguments].concat());
        command.envs(secrets.iter().copied());
        let output = finish(command, "");
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", crate::stderr(&output)))
    }

    fn run(&self, task: &str, path: &str) -> Value {
        self.run_with(&[task, "--app", "shop"], path, &[])
    }

    fn posts(&self) -> Vec<String> {
        self.site.posts()
    }
}

#[test]
fn a_record_out_of_view_is_found_by_paging_or_by_searching() {
    for has_search in [false, true] {
        let shop = Shop::open(has_search);
        let report = shop.run("What is the account of Eve?", "/");
        assert_eq!(report["answer"], "AC-400", "{report}");
        assert_eq!(shop.run("What is the account of Ev?", "/")["status"], "stopped");
    }
}

#[test]
fn a_value_read_on_one_page_is_entered_on_a_later_one() {
    let shop = Shop::open(false);
    let report = shop.run("Send a notice to Cy", "/");
    assert_eq!(shop.posts(), ["/notices to=AC-200"], "{report}");
}

#[test]
fn the_right_page_is_joined_and_a_goal_that_is_met_needs_no_write() {
    let shop = Shop::open(false);
    let [first, again] = [(); 2].map(|()| shop.run("Set the plan of Di to Gold", "/customers/3"));
    assert_eq!(
        json!([first["status"], first["steps"], again["status"], again["writes"]]),
        json!(["done", 3, "done", []]),
        "{first} {again}"
    );
    assert_eq!(shop.run("Set the plan of Cy to Gold", "/customers/4")["status"], "stopped");
    assert_eq!(shop.posts(), ["/customers/3 plan=Gold"]);
}

#[test]
fn a_task_whose_second_half_can_t_be_done_is_not_begun_and_is_handed_over() {
    let shop = Shop::open(false);
    for task in [
        "Send a notice to Ada and set the plan of Zed to Gold",
        "Send a notice to Ada and set the plan of Bo to Platinum",
    ] {
        let report = shop.run(task, "/");
        assert!(
            report["status"] == "stopped"
                && shop.posts().is_empty()
                && report["page"]["tree"].as_str().unwrap().contains("heading"),
            "{report}"
        );
        assert!(std::fs::read(report["page"]["screenshot"].as_str().unwrap()).unwrap().starts_with(b"\x89PNG"));
    }
    assert_eq!(shop.run("Send a notice to Ada and set the plan of Bo to Gold", "/")["status"], "done");
    assert_eq!(shop.posts(), ["/notices to=AC-000", "/customers/1 plan=Gold"]);
}

#[test]
fn a_new_user_never_gets_the_password_that_signs_in() {
    let shop = Shop::open(false);
    let secrets = [("TRODDEN_SECRET_PASSWORD", "admin-pass-0815"), ("TRODDEN_SECRET_NEW_PASSWORD", "welcome-9000")];
    let add = |secrets| shop.run_with(&["Add the user Flo", "--app", "shop"], "/users", secrets);
    assert!(add(&secrets[..1])["reason"].as_str().unwrap().contains("TRODDEN_SECRET_NEW_PASSWORD"));
    let report = add(&secrets).to_string();
    assert_eq!(shop.posts(), ["/users name=Flo&password=welcome-9000"]);
    assert!(!(report + &shop.trodden.text(&["export", "--format", "runs"])).contains("welcome-9000"));
}

#[test]
fn a_workflow_runs_with_its_slots_given_by_name() {
    let shop = Shop::open(false);
    let listed = shop.trodden.json(&["list"]);
    let workflow = listed
        .as_array()
        .unwrap()
        .iter()
        .find(|workflow| workflow["description"].as_str().unwrap().starts_with("Set the plan of"))
        .unwrap();
    let (id, slots) = (workflow["id"].as_str().unwrap(), &workflow["slots"]);
    let settings = [format!("{}=Cy", slots[0].as_str().unwrap()), format!("{}=Gold", slots[1].as_str().unwrap())];
    let half = shop.trodden.run(&["run", "--workflow", id, "--set", &settings[0], "--dry-run"], "");
    assert!(crate::stderr(&half).contains("needs a value for plan"), "{half:?}");
    assert_eq!(
        shop.run_with(&["--workflow", id, "--set", &settings[0], "--set", &settings[1]], "/", &[])["status"],
        "done"
    );
    assert_eq!(shop.posts(), ["/customers/2 plan=Gold"]);
}

#[test]
fn a_running_browser_is_attached_to_and_left_running() {
    let shop = Shop::open(false);
    let mut browser = OpenBrowser::start(&shop.trodden);
    let addresses = [format!("http://{}", browser.endpoint.split('/').nth(2).unwrap()), browser.endpoint.clone()];
    let answers = addresses
        .map(|address| shop.run_with(&["What is the account of Bo?", "--app", "shop", "--cdp", &address], "/", &[]));
    let has_ended = browser.process.try_wait().unwrap().is_some();
    assert!(answers.iter().all(|report| report["answer"] == "AC-100") && !has_ended, "{answers:?}");
}

#[test]
fn the_doctor_names_a_missing_browser_and_its_cure() {
    let trodden = Trodden::new();
    assert!(trodden.text(&["doctor"]).contains("Chrome/"));
    let output = trodden.run(&["doctor", "--browser", "no-such-browser"], "");
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stdout).contains("no such program"));
}

#[test]
fn the_workflows_of_a_store_of_format_1_still_run_under_their_ids() {
    let (trodden, app) = (Trodden::new(), App::start("django-old"));
    let packed = std::fs::read(crate::root().join("crates/trodden/tests/it/stores/format-1.db.zst")).unwrap();
    std::fs::write(trodden.0.path().join("memory.db"), zstd::decode_all(&packed[..]).unwrap()).unwrap();
    let [first, second] = ["Footer links are broken", "Search is slow"]
        .map(|title| trodden.task(&format!("Close the ticket '{title}'"), "helpdesk", &app.url));
    assert_eq!(first["taken"].as_array().unwrap().last().unwrap()["workflow"], "w-de7a1f23ef", "{first:#}");
    assert_eq!([&first["status"], &second["status"], &second["route"]], ["done", "done", "page"], "{second:#}");
    let status = "SELECT status FROM helpdesk_ticket WHERE title IN ('Footer links are broken', 'Search is slow')";
    assert_eq!(app.query::<String>(status), ["closed"; 2]);
}
