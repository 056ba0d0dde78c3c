//! The manual's rule files work as written. python/tests/test_manual.py runs its other examples.

use std::path::Path;

use rulemend::Pack;

use crate::common::{Desk, REPO, assert_has, files_in};

fn page(name: &str) -> String {
    std::fs::read_to_string(Path::new(REPO).join(name)).unwrap()
}

/// The label and the text of each fenced block.
fn blocks(page: &str) -> Vec<(&str, &str)> {
    page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect()
}

#[test]
fn every_rule_file_in_the_docs_loads() {
    let desk = Desk::new();
    let pages: Vec<_> = files_in(&Path::new(REPO).join("docs/reference"))
        .iter()
        .map(|file| std::fs::read_to_string(file).unwrap())
        .collect();
    let files: Vec<_> = pages
        .iter()
        .flat_map(|page| blocks(page))
        .filter(|(_, text)| text.starts_with("format = 1"))
        .collect();
    assert!(files.len() > 1);
    for (_, text) in files {
        Pack::load(desk.write("pack.toml", text)).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn the_examples_of_rules_give_what_they_show() {
    let (desk, mut shown) = (Desk::new(), 0);
    for page in ["docs/reference/rules.md", "docs/reference/expressions.md"].map(page) {
        let blocks = blocks(&page);
        let schema = blocks.iter().find(|(label, _)| *label == "json").map_or("true", |(_, text)| text);
        desk.write("schema.json", schema);
        for pair in blocks.windows(2) {
            let [("toml", rules), ("results", lines)] = pair else { continue };
            let pack =
                Pack::load(desk.write("pack.toml", format!("format = 1\nschema = 'schema.json'\n{rules}")))
                    .unwrap();
            for (reply, outcome) in lines.lines().map(|line| line.split_once(" => ").unwrap()) {
                let report = pack.normalize(reply);
                let problems = report.problems.iter().map(|problem| format!("problem: {}", problem.message));
                let warnings = report.warnings.iter().map(|warning| format!("warning: {}", warning.message));
                let said: String = problems.chain(warnings).collect();
                assert_eq!(
                    if said.is_empty() { report.document.unwrap().to_string() } else { said },
                    outcome
                );
                shown += 1;
            }
        }
    }
    assert!(shown > 10);
}

#[test]
fn every_operation_has_an_example_with_its_result() {
    let pages = ["docs/reference/rules.md", "docs/reference/expressions.md"].map(page).concat();
    let blocks = blocks(&pages);
    let shown: String = blocks
        .windows(2)
        .filter(|pair| (pair[0].0, pair[1].0) == ("toml", "results"))
        .map(|pair| pair[0].1)
        .collect();
    let error =
        Pack::from_files("p.toml", [("p.toml", "format = 1\n[[rule]]\nid = 'a'\nwhy = ''\nselect = '$'")])
            .unwrap_err();
    let rulemend::Error::Pack(faults) = error else { panic!("{error}") };
    for operation in faults[0].message.split_once("add one of ").unwrap().1.split(", ") {
        assert_has(&shown, &format!("\n{operation} = "));
    }
}

#[test]
fn the_readme_shows_its_sample_and_what_that_gives() {
    let readme = page("README.md");
    let [(_, reply), (_, rule), (_, commands), ..] = blocks(&readme)[..] else { panic!("{readme}") };
    assert_eq!(page("examples/order/reply.txt").trim_end(), reply);
    assert_has(&page("examples/order/rules.toml"), rule);
    let words: Vec<_> = commands.lines().next().unwrap().split(' ').skip(3).collect();
    let printed = crate::common::rulemend(Path::new(REPO), &words).run().exits(0).stdout;
    let shown = readme.split_once("The result is `").unwrap().1.split_once('`').unwrap().0;
    assert_eq!(printed.replace(['\n', ' '], ""), shown.replace(' ', ""));
}
