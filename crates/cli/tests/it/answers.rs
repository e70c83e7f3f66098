//! Answers that no header or colon labels, and answers that come late.

use crate::taught::Taught;

#[track_caller]
fn answers(taught: &mut Taught, task: &str, expected: Option<&str>) {
    let (result, _) = taught.run(task, &[]);
    assert_eq!(result["answer"].as_str(), expected, "{result:#}");
}

#[test]
fn a_value_is_read_in_the_group_that_names_it() {
    let page = |url: &str, _: &[String]| {
        let group = |name: &str, kind: &str, value: &str| {
            format!("<fieldset><legend>{name}</legend><div><div>{kind}</div><a href=/x>{value}</a></div></fieldset>")
        };
        match url.strip_prefix("/person/") {
            Some("Ada") => format!("<h1>Ada</h1>{}{}", group("Post", "Amt", "a-1"), group("Ruf", "Amt", "111")),
            Some("Bo") => format!("<h1>Bo</h1>{}", group("Ruf", "Heim", "222")),
            Some(name) => format!("<h1>{name}</h1>{}", group("Post", "Amt", "c-3")),
            None => ["Ada", "Bo", "Cy"].map(|name| format!("<p><a href=/person/{name}>{name}</a>")).concat(),
        }
    };
    let mut taught = Taught::on(page, "Nummer von 'Ada'?", "page.click('text=Ada')", &["--answer", "111"]);
    answers(&mut taught, "Nummer von 'Bo'?", Some("222"));
    answers(&mut taught, "Nummer von 'Cy'?", None);
}

#[test]
fn a_question_s_record_may_be_named_by_the_row_of_its_answer_alone() {
    let page = |_: &str, _: &[String]| {
        "<table><tr><th>Name<th>Ort<tr><td>obst<td>Keller<tr><td>holz<td>Hof<tr><td>sand<td>Dach</table>".to_owned()
    };
    let mut taught = Taught::on(page, "Wo liegt obst?", "", &["--answer", "Keller"]);
    answers(&mut taught, "Wo liegt sand?", Some("Dach"));
}

#[test]
fn a_figure_is_not_read_before_the_page_has_fetched_it() {
    let page = |url: &str, _: &[String]| match (url.strip_prefix("/kiste/"), url.strip_prefix("/zahl/")) {
        (Some(name), _) => format!(
            "<h1>{name}</h1><dl><dt>Bestand<dd id=b>0</dl><script>setTimeout(async () =>
               b.textContent = (await (await fetch('/zahl/{name}')).text()).split('=').at(-1), 300)</script>"
        ),
        (_, Some(name)) => format!("={}", 100 + name.len()),
        _ => ["Obst", "Kohle"].map(|name| format!("<p><a href=/kiste/{name}>{name}</a>")).concat(),
    };
    let script = "page.click('text=Obst')\npage.wait_for_selector('text=104')";
    let mut taught = Taught::on(page, "Bestand von 'Obst'?", script, &["--answer", "104"]);
    answers(&mut taught, "Bestand von 'Kohle'?", Some("105"));
}
