//! Each family of controls, taught once by Playwright and replayed with other values.

use crate::live::PASSWORD;
use crate::taught::Taught;

/// Three boats to a page. "Tern" is on the first page and on the last.
fn boats(url: &str, cell: impl Fn(&str) -> String) -> String {
    let number: usize = url.split_once("page=").map_or(1, |(_, number)| number.parse().unwrap());
    let names = ["Auk", "Tern", "Gull", "Skua", "Eider", "Petrel", "Tern"].chunks(3).nth(number - 1).unwrap();
    let rows: String =
        names.iter().map(|name| format!("<tr><td>{name}<td>{} m<td>{}", name.len(), cell(name))).collect();
    let pager: String = (1..=3)
        .map(|own| if own == number { format!("<b>{own}</b> ") } else { format!("<a href=/?page={own}>{own}</a> ") })
        .collect();
    format!(
        "<form method=post action=/moor><table><tr><th>Boat<th>Length<th>Do</tr>{rows}</table><button>Send</button></form><div>{pager}</div>"
    )
}

#[test]
fn a_list_that_the_page_draws_gets_the_entry_with_the_whole_name() {
    let list = r#"<p><span>Berth</span></p><input type=hidden name=berth><button type=button id=b onclick="l.hidden=false">none</button>
<ul id=l role=listbox hidden onclick="document.forms[0].berth.value=b.textContent=event.target.textContent; this.hidden=true">
<li role=option>North pier<li role=option>East quay 2<li role=option>East quay</ul>"#;
    let mut yard =
        Taught::form(list, "Moor at 'North pier'", "page.click('#b')\npage.get_by_text('North pier').click()");
    yard.posts("Moor at 'East quay'", &["/save berth=East+quay"]);
    yard.posts("Moor at 'West quay'", &[]);
}

#[test]
fn a_calendar_is_turned_to_the_month_in_the_page_s_language() {
    let calendar = r#"<script>document.documentElement.lang='fi'; let m=0; function draw(by){ m+=by; c.hidden=false;
h.textContent=new Date(2027,m).toLocaleString('fi',{month:'long',year:'numeric'}); d.innerHTML=[29,30,...Array.from({length:28},(_,n)=>n+1),1].map(n=>`<button type=button>${n}</button>`).join('') }</script>
<label>Day <input readonly name=day onclick=draw(0)></label><div id=c hidden><button type=button onclick=draw(-1)>‹</button><h2 id=h></h2>
<button type=button onclick=draw(1)>›</button><div id=d onclick="day.value=event.target.textContent+'.'+(new Date(2027,m).getMonth()+1)+'.'+new Date(2027,m).getFullYear(); c.hidden=true"></div></div>"#
        .replace("day.value", "document.forms[0].day.value");
    let script = "page.click('input')\npage.get_by_text('›').click()\npage.get_by_text('17', exact=True).click()";
    Taught::form(calendar.leak(), "Launch on 2027-02-17", script)
        .posts("Launch on 2026-11-03", &["/save day=3.11.2026"]);
}

#[test]
fn a_field_that_hears_only_keys_is_typed_into_and_a_task_needs_no_spaces() {
    let field = r#"<label>メモ <input name=note oninput="if (event.data?.length > 1) this.value=''"></label>"#;
    let mut yard = Taught::form(field, "メモに「rope」と書く", "page.locator('input').press_sequentially('rope')");
    yard.posts("メモに「tar」と書く", &["/save note=tar"]);
}

#[test]
fn a_switch_is_left_on_and_never_just_clicked() {
    let page = |_: &str, posts: &[String]| {
        format!(
            "<form method=post action=/save><label><input type=checkbox role=switch name=lamp {}>Lamp</label><button>Send</button></form>",
            if posts.is_empty() { "" } else { "checked" }
        )
    };
    let mut yard = Taught::on(page, "Light the yard", "page.click('input')\npage.click('button')", &[]);
    let (result, posts) = yard.run("Light the yard", &[]);
    assert_eq!((result["status"].as_str(), posts), (Some("done"), Vec::new()), "{result:#}");
}

#[test]
fn a_double_click_and_a_prompt_are_replayed() {
    let sign = r#"<input type=hidden name=sign><h2 ondblclick="document.forms[0].sign.value=prompt('Text of the sign')">Sign board</h2>"#;
    let script = "page.on('dialog', lambda dialog: dialog.accept('Wet paint'))\npage.dblclick('h2')";
    Taught::form(sign, "Paint 'Wet paint'", script).posts("Paint 'Keep out'", &["/save sign=Keep+out"]);
}

#[test]
fn a_record_is_found_on_any_page_unless_another_page_has_its_name_too() {
    let page = |url: &str, _: &[String]| boats(url, |name| format!("<button name=boat value={name}>Moor</button>"));
    let mut yard = Taught::on(page, "Moor 'Gull'", "page.click('[value=Gull]')", &[]);
    yard.posts("Moor 'Eider'", &["/moor boat=Eider"]);
    yard.posts("Moor 'Tern'", &[]);
}

#[test]
fn a_list_of_records_may_have_any_length() {
    let page = |url: &str, _: &[String]| boats(url, |name| format!("<input type=checkbox name=boat value={name}>"));
    let script = "page.click('[value=Auk]')\npage.click('[value=Gull]')\npage.click('button')";
    let mut yard = Taught::on(page, "Moor 'Auk' und 'Gull'", script, &[]);
    yard.posts("Moor 'Skua', 'Eider' und 'Petrel'", &["/moor boat=Skua&boat=Eider&boat=Petrel"]);
}

#[test]
fn a_column_is_read_over_all_pages_with_no_step_taught() {
    let mut yard =
        Taught::on(|url, _| boats(url, |_| String::new()), "Boats?", "", &["--answer", r#"["Auk", "Tern", "Gull"]"#]);
    assert_eq!(yard.run("Boats?", &[]).0["answer"], r#"["Auk","Tern","Gull","Skua","Eider","Petrel","Tern"]"#);
}

#[test]
fn a_download_is_done_only_with_its_file() {
    let page = |url: &str, _: &[String]| {
        if url == "/" { "<a href=/tides download=tides.txt>Tide table</a>".to_owned() } else { "high".to_owned() }
    };
    let mut yard = Taught::on(page, "Fetch the tides", "with page.expect_download(): page.click('a')", &[]);
    let folder = yard.trodden.0.path().join("files");
    let (result, _) = yard.run("Fetch the tides", &["--downloads", folder.to_str().unwrap()]);
    assert_eq!(result["status"], "done", "{result:#}");
    assert!(std::fs::read_to_string(folder.join("tides.txt")).unwrap().ends_with("high"));
}

#[test]
fn a_one_time_code_is_made_from_a_seed_and_never_stored() {
    let page = |_: &str, posts: &[String]| {
        let fields = [
            "<label>Tunnus <input name=u></label><label>Salasana <input type=password name=p></label>",
            "<label>Koodi <input name=c></label>",
            "<label>Viesti <input name=v></label>",
        ];
        format!(
            "<form method=post action=/{0}>{1}<button>Jatka {0}</button></form>",
            ["a", "b", "c"][posts.len() % 3],
            fields[posts.len() % 3]
        )
    };
    let script = format!(
        "for name, text in [('u', 'ada'), ('p', {PASSWORD:?}), ('c', '830417'), ('v', 'Hei')]:\n  page.fill(f'[name={{name}}]', text)\n  if name != 'u': page.click('button')"
    );
    let mut yard = Taught::on(page, "Sano 'Hei'", &script, &[]);
    let (result, posts) = yard.run("Sano 'Moi'", &[]);
    assert_eq!((posts.len(), posts[1].len(), posts[2].as_str()), (3, "/b c=123456".len(), "/c v=Moi"), "{result:#}");
    let stored = yard.trodden.text(&["export", "--format", "runs"]);
    assert!(["830417", &posts[1][5..], PASSWORD].iter().all(|secret| !stored.contains(secret)));
}
