//! Layouts that mislead: a form inside a table, a table with a mixed head, and records that share a name.

use crate::taught::Taught;

#[test]
fn a_form_with_a_row_for_each_entry_is_filled_in_its_empty_row() {
    let page = |_: &str, posts: &[String]| {
        let row = |name: &str| {
            format!(
                "<tr><td><input aria-label=Feld name=n value='{name}'><td><select aria-label=Art name=a><option>Text<option>Zahl</select>"
            )
        };
        let rows: String = (0..2 + posts.len()).map(|at| row(&format!("alt{at}"))).collect();
        format!("<form method=post><table>{rows}{}</table><button>Los</button></form>", row(""))
    };
    let script = "page.get_by_label('Feld').last.fill('Preis')\npage.get_by_label('Art').last.select_option('Zahl')\npage.click('button')";
    let mut taught = Taught::on(page, "Neues Feld 'Preis' mit der Art Zahl", script, &[]);
    taught
        .posts("Neues Feld 'Menge' mit der Art Zahl", &["/ n=alt0&a=Text&n=alt1&a=Text&n=alt2&a=Text&n=Menge&a=Zahl"]);
}

#[test]
fn a_name_that_is_unique_only_in_its_group_is_found_with_that_group() {
    let page = |url: &str, _: &[String]| match url.strip_prefix("/kiste/") {
        Some(path) => {
            format!("<h1>{}</h1><form method=post><button>Leeren</button></form>", path.rsplit('/').next().unwrap())
        }
        None => {
            let row = |(hall, name): (&str, &str)| format!("<tr><td>{hall}<td><a href=/kiste/{hall}/{name}>{name}</a>");
            let rows = [("nord", "Obst"), ("nord", "Holz"), ("west", "Holz"), ("west", "Sand")].map(row).concat();
            format!("<table><tr><th>Halle<th>Name{rows}</table>")
        }
    };
    let mut taught = Taught::on(page, "Leere 'Obst' in nord", "page.click('text=Obst')\npage.click('button')", &[]);
    taught.posts("Leere 'Holz' in west", &["/kiste/west/Holz"]);
    taught.posts("Leere 'Sand' in nord", &[]);
}

#[test]
fn an_answer_is_read_under_a_mixed_head_in_a_table_that_a_link_names() {
    let page = |url: &str, _: &[String]| match url.split_once("?tafel=") {
        Some((_, table)) => format!(
            "<h1>{table}</h1><table><thead><tr><td>Alle<th>Nr<th>Name<th>Bestand</thead><tr><td>-<td>1<td>Obst<td>{}<tr><td>-<td>2<td>Holz<td>{}</table>",
            100 + table.len(),
            200 + table.len()
        ),
        None => ["lager", "laden", "keller"].map(|table| format!("<p><a href=/?tafel={table}>{table}</a>")).concat(),
    };
    let mut taught = Taught::on(page, "Bestand von 'Obst' in lager?", "page.click('text=lager')", &["--answer", "105"]);
    let (result, _) = taught.run("Bestand von 'Holz' in keller?", &[]);
    assert_eq!(result["answer"], "206", "{result}");
}

#[test]
fn an_item_is_added_to_those_that_a_field_holds() {
    let page = |_: &str, posts: &[String]| {
        format!(
            "<form method=post><input aria-label=Gruppen name=g value='{}'><button>Los</button></form>",
            ["alle,nord", "alle"][posts.len().min(1)]
        )
    };
    let mut taught = Taught::on(
        page,
        "Nimm die Gruppe west dazu",
        "page.fill('input', 'alle,nord,west')\npage.click('button')",
        &[],
    );
    taught.posts("Nimm die Gruppe ost dazu", &["/ g=alle%2Cost"]);
}

#[test]
fn a_choice_that_many_rows_offer_too_is_made_in_its_own_part_of_the_form() {
    let page = |_: &str, _: &[String]| {
        let radios = |group: &str| {
            ["Lesen", "Schreiben", "Alles"]
                .map(|right| format!("<label><input type=radio name={group} value={right}>{right}</label>"))
                .concat()
        };
        format!(
            "<form method=post><fieldset><legend>Neu</legend>{}</fieldset><button>Los</button></form><h2>Bisher</h2><table><tr><td>{}<tr><td>{}</table>",
            radios("neu"),
            radios("a"),
            radios("b")
        )
    };
    let mut taught = Taught::on(
        page,
        "Vergib das Recht 'Lesen'",
        "page.get_by_label('Lesen').first.check()\npage.click('button')",
        &[],
    );
    taught.posts("Vergib das Recht 'Schreiben'", &["/ neu=Schreiben"]);
}

#[test]
fn a_figure_is_read_from_a_text_beside_its_record() {
    let page = |_: &str, _: &[String]| {
        "<ul><li><b>4 Kisten</b> <a href=/a>Nord</a><li><b>12 Kisten</b> <a href=/b>Nord Ost</a></ul><button>Neu</button>".to_owned()
    };
    let mut taught = Taught::on(page, "Wie viele Kisten hat 'Nord'?", "", &["--answer", "4"]);
    let (result, _) = taught.run("Wie viele Kisten hat 'Nord Ost'?", &[]);
    assert_eq!(result["answer"], "12", "{result}");
}
