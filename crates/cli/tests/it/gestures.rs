//! Declared tools whose values are applied by other gestures than typing and picking.

use serde_json::Value;

use crate::taught::Taught;

/// A page that shows what was last posted, and a tool that was shown on it with these values.
fn taught(controls: fn(usize) -> String, values: &[&str], script: &str) -> Taught {
    let page = move |_: &str, posts: &[String]| {
        let last = posts.last().map_or("", String::as_str).replace(['&', '='], " ");
        format!("<p>{last}</p><form method=post action=/save>{}<button>Send</button></form>", controls(posts.len()))
    };
    let flags: Vec<&str> =
        ["--tool", "stow"].into_iter().chain(values.iter().flat_map(|value| ["--set", value])).collect();
    Taught::on(page, "Stow it", &format!("{script}\npage.get_by_text('Send').click()"), &flags)
}

/// The result of a call, and what it has posted.
fn call(yard: &Taught, values: &[&str]) -> (Value, Vec<String>) {
    let (before, mut arguments) =
        (yard.site.posts().len(), vec!["call", "stow", "--app", "yard", "--url", &yard.site.url]);
    arguments.extend(["--timeout", "6"].into_iter().chain(values.iter().flat_map(|value| ["--set", value])));
    (yard.trodden.signed_in(&arguments).1, yard.site.posts().split_off(before))
}

#[test]
fn a_slider_goes_to_its_number_after_the_terms_are_scrolled_through() {
    let controls = |_| {
        "<div id=terms style='height: 40px; overflow: auto' onscroll='s.hidden = this.scrollTop < 360'><p style='height: 400px; margin: 0'>Terms</div>
        <input type=hidden name=load value=5><div id=s hidden role=slider aria-label=Load tabindex=0 aria-valuenow=5
          onkeydown='this.ariaValueNow = document.forms[0].load.value = Math.min(9, +this.ariaValueNow + (/Up|Right/.test(event.key) ? 1 : -1))'>o</div>"
            .to_owned()
    };
    let script = "page.hover('#terms')\npage.mouse.wheel(0, 900)\npage.click('#s')
for _ in range(2): page.keyboard.press('ArrowRight', delay=50)";
    let yard = taught(controls, &["load=7"], script);
    let (result, posts) = call(&yard, &["load=3"]);
    assert_eq!(posts, ["/save load=3"], "{result:#}");
    let (result, posts) = call(&yard, &["load=12"]);
    assert_eq!((result["stop"]["kind"].as_str(), posts.len()), (Some("no_option"), 0), "{result:#}");
}

#[test]
fn a_list_that_the_pointer_went_along_is_a_path_through_menus() {
    let controls = |_| {
        let leaf = |name: &str| format!("<li><a href=# onclick='document.forms[0].bay.value = this.text'>{name}</a>");
        let menu = |name: &str, inner: String| format!("<li><a href=#>{name}</a><ul>{inner}</ul>");
        let menus = menu("North", leaf("Oak") + &leaf("Elm")) + &menu("South", menu("Cellar", leaf("Ash")));
        format!(
            "<style>li > ul {{ display: none }} li:hover > ul {{ display: block }}</style><input type=hidden name=bay><ul style='height: 200px'>{menus}</ul>"
        )
    };
    let script =
        "page.hover('text=North')\npage.wait_for_timeout(200)\npage.click('text=Oak')\npage.mouse.move(700, 5)";
    let yard = taught(controls, &["way=North", "way=Oak"], script);
    let (result, posts) = call(&yard, &["way=South", "way=Cellar", "way=Ash"]);
    assert_eq!(posts, ["/save bay=Ash"], "{result:#}\n{}", yard.trodden.text(&["show", "stow"]));
}

#[test]
fn a_copied_text_is_taken_anew_from_the_field_at_the_declared_place() {
    let controls = |posts| {
        let code = |letter: char| format!("<input readonly value={letter}-code-{posts}>");
        format!("<div id=codes>{}</div><input aria-label=Code id=code name=code>", ['a', 'b', 'c'].map(code).concat())
    };
    let script =
        "page.click('#codes input >> nth=1')\npage.keyboard.press('Control+a')\npage.keyboard.press('Control+c')
page.click('#code')\npage.keyboard.press('Control+v')";
    let yard = taught(controls, &["place=2"], script);
    let (result, posts) = call(&yard, &["place=3"]);
    assert_eq!(posts, ["/save code=c-code-1"], "{result:#}\n{}", yard.trodden.text(&["show", "stow"]));
}
