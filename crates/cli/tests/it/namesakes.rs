//! A name that stands in several places of a page, or with more around it.

use serde_json::json;

use crate::Trodden;
use crate::live::Site;
use crate::taught::Taught;

#[test]
fn an_entry_of_a_menu_is_not_taken_for_the_same_name_in_a_sidebar() {
    let page = |_: &str, _: &[String]| {
        let each = |item: fn(&str) -> String| ["Nord", "West", "Ost"].map(item).concat();
        format!(
            "<nav>{}</nav><details><summary>Ziel</summary><form method=post><ul>{}</ul></form></details>",
            each(|name| format!("<button type=button>{name}</button>")),
            each(|name| format!("<li><button name=z value=Halle/{name}>{name}</button>"))
        )
    };
    let script = "page.click('summary')\npage.click('form >> text=Nord')";
    Taught::on(page, "Schiebe alles nach 'Nord'", script, &[]).posts("Schiebe alles nach 'Ost'", &["/ z=Halle%2FOst"]);
}

#[test]
fn a_record_is_found_between_the_marks_that_the_example_had_whatever_words_lie_beyond() {
    let page = |_: &str, _: &[String]| {
        let people = [("Ada Berg", "ada@hof.test"), ("Bo Lind", "bo@hof.test"), ("Cy Bo", "cy.bo@hof.test")];
        let button = |(name, address)| format!("<li><button name=an value={address}>{name} &lt;{address}&gt;</button>");
        format!("<form method=post><ul>{}</ul></form>", people.map(button).concat())
    };
    let mut taught = Taught::on(page, "Sperre ada@hof.test", "page.click('text=Ada')", &[]);
    taught.posts("Sperre bo@hof.test", &["/ an=bo%40hof.test"]);
    taught.posts("Sperre cy@hof.test", &[]);
}

#[test]
fn a_row_is_found_by_two_marked_values_and_its_leaving_proves_the_write() {
    let page = |_: &str, posts: &[String]| {
        let rules = [("nord", "fahrer"), ("nord", "packer"), ("west", "fahrer"), ("west", "packer"), ("ost", "packer")];
        let row = |(at, (hall, group)): (usize, &(&str, &str))| match posts.contains(&format!("/ weg={at}")) {
            true => String::new(),
            false => format!("<tr><td>{hall}:*<td>@{group}<td><input type=checkbox name=weg value={at}>"),
        };
        let rows: String = rules.iter().enumerate().map(row).collect();
        format!(
            "<style>[role=status]{{display:none}}</style><form method=post><table><tr><th>Halle<th>Gruppe<th>Weg{rows}</table><button>Los</button></form>"
        )
    };
    let script = "page.locator('input').first.check()\npage.click('button')";
    let mut taught = Taught::on(page, "Streiche die Regel für fahrer in nord", script, &[]);
    taught.posts("Streiche die Regel für packer in west", &["/ weg=3"]);
    taught.posts("Streiche die Regel für fahrer in ost", &[]);
}

#[test]
fn a_list_whose_count_has_reached_its_end_is_not_paged_through() {
    let page = |_: &str, _: &[String]| {
        let row = |name| format!("<tr><td>{name}<td><button name=k value={name}>Leeren</button>");
        format!(
            "<form method=post><table>{}</table></form><button>»</button><p>1–2 von 2",
            ["Obst", "Holz"].map(row).concat()
        )
    };
    let mut taught = Taught::on(page, "Leere 'Obst'", "page.click('button[value=Obst]')", &[]);
    let (result, posts) = taught.run("Leere 'Holz'", &[]);
    assert_eq!((posts, result["taken"].to_string().contains('»')), (vec!["/ k=Holz".to_owned()], false), "{result:#}");
}

/// The kind of stop and the number of writes, as an imported run is followed for "Wood" on a list with this pager.
fn emptying_wood(pager: &'static str) -> (String, usize) {
    let row =
        |name: &str| format!("  - row:\n    - cell {name:?}\n    - cell:\n      - button \"Empty\" [ref={name}]\n");
    let page = |more: &str| json!({"url": "http://yard.test/", "tree": format!("- table:\n{}{}{more}", row("Fruit"), row("Wood"))});
    let run = json!({"app": "yard", "task": "Empty \"Fruit\"", "steps": [{"page": page(""), "action": "click", "ref": "Fruit", "effect": "write"}],
        "final_page": page("- status: Emptied"), "outcome": {"success": true, "evidence": "check"}});
    let trodden = Trodden::new();
    assert!(trodden.run(&["learn", "-"], &run.to_string()).status.success());
    let site = Site::serve(move |address, _, _| {
        match address {
        "/rows" => "<!--500-->".to_owned(),
        _ => format!(
            "<form method=post><table id=t></table></form>{pager}<script>
            const draw = (other) => (t.innerHTML = [other, 'Wood'].map((name) => `<tr><td>${{name}}<td>${{other.length}}${{other}}<td><button name=k value=${{name}}>Empty</button>`).join(''));
            draw('Fruit')</script>"
        ),
    }
    });
    let result =
        trodden.signed_in(&["run", "Empty \"Wood\"", "--app", "yard", "--url", &site.url, "--timeout", "18"]).1;
    (result["stop"]["kind"].as_str().unwrap_or_else(|| panic!("{result:#}")).to_owned(), site.posts().len())
}

#[test]
fn a_namesake_is_found_on_a_page_whose_rows_come_late() {
    let pager = "<button>1</button><button onclick='setTimeout(draw, 1800, `Sand`)'>2</button>";
    assert_eq!(emptying_wood(pager), ("namesakes".to_owned(), 0));
}

#[test]
fn a_list_does_not_end_or_begin_where_the_request_for_another_page_fails() {
    for pager in [
        "<button onclick='fetch(`/rows`)'>›</button>",
        "<button onclick='fetch(`/rows`)'>1</button><button disabled>2</button>",
    ] {
        assert_eq!(emptying_wood(pager), ("outage".to_owned(), 0), "{pager}");
    }
}
