use proptest::prelude::*;
use trodden_page::{Page, Snapshot};

fn parse(tree: &str) -> Snapshot {
    Snapshot::parse(&Page { tree: tree.to_owned(), ..Page::default() })
}

fn outline(page: &Snapshot) -> Vec<String> {
    let line = |(index, node): (usize, &_)| {
        let node: &trodden_page::Node = node;
        format!("{} {} {}={} @{}", page.ancestors(index).count(), node.role, node.name, node.value, node.reference)
    };
    page.nodes.iter().enumerate().map(line).collect()
}

#[test]
fn both_kinds_of_tree_give_the_same_nodes() {
    let aria = parse(
        r#"- main [ref=1]:
  - 'heading "It''s #5: \"new\"" [level=1] [ref=2]'
  - textbox "Title:" [required] [ref=3]: "a: b"
  - combobox "Size" [ref=4]:
    - option "S" [selected] [ref=5]
  - img "Logo" [ref=6]
  - text: Done"#,
    );
    let gym = parse(
        "[1] main ''\n\t[2] heading 'It\\'s #5: \"new\"'\n\t[3] textbox 'Title:' value='a: b', required\n\
         \t[4] combobox 'Size' value='S', hasPopup='menu'\n\t\t[5] option 'S', selected=True\n\t[6] image '\\ue60b Logo'\n\tStaticText 'Done'",
    );
    assert_eq!(outline(&aria), outline(&gym));
    assert_eq!(
        outline(&aria)[1..4],
        ["1 heading It's #5: \"new\"= @2", "1 textbox Title:=a: b @3", "1 combobox Size=S @4"]
    );
    assert!(aria.nodes[2].state.required && gym.nodes[2].state.required);
}

#[test]
fn an_unnamed_control_is_known_by_its_children_or_the_text_beside_it() {
    let page = parse(
        r#"- link [ref=a]:
  - /url: /people/3
  - img "Portrait"
  - text: ada
- table:
  - row:
    - rowheader "Owner"
    - cell:
      - textbox [ref=b]
- paragraph:
  - checkbox [ref=c]
  - text: Remember me"#,
    );
    let node = |reference| page.by_reference(reference).unwrap();
    assert_eq!((page.name(node("a")).as_ref(), page.nodes[node("a")].href.as_str()), ("ada", "/people/3"));
    assert_eq!([page.caption(node("b")), page.caption(node("c"))], ["Owner", "Remember me"]);
}

#[test]
fn focus_and_clocks_are_not_part_of_a_page_s_state() {
    let state = |tree| parse(tree).fingerprint();
    assert_eq!(
        state("- button \"Go\" [active] [ref=e1]\n- text: 10:41:07"),
        state("- button \"Go\" [ref=f1e9]\n- text: 10:41:09")
    );
    assert_ne!(state("- text: Page 1"), state("- text: Page 2"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_text_parses_into_well_nested_nodes(tree in r#"(( {0,4}|\t{0,2})(- )?[a-c\[\]'"\\:=/,é ]{0,14}\n){0,12}"#) {
        let page = parse(&tree);
        for (index, node) in page.nodes.iter().enumerate() {
            prop_assert!(index < node.end && node.end <= node.parent.map_or(page.nodes.len(), |parent| page.nodes[parent].end));
            prop_assert!(page.name(index).len() + page.caption(index).len() <= 2 * tree.len());
        }
    }
}
