//! The forms that a patch may come in. No code is run here.

use rulemend::{AttemptOutcome, BoxError, Pack, RefineAttempt, Run};

use crate::common::{assert_has, fenced};

const FILE: &str = r#""""Parcels."""
import math
from typing import List

LIMIT = 30  # kilograms


def weight(items: List[float], packing: float = 0.5) -> float:
    """All of it."""
    total = sum(items)
    return total - packing


# Not used by the tests.
def boxes(items):
    total = sum(items)
    return math.ceil(total / LIMIT)


class Scale:
    """Weighs."""

    def tare(self):
        return 0

    def read(self, items):
        return weight(items) - self.tare()


if __name__ == '__main__':
    assert weight([1, 2]) == 3.5
    assert weight([7]) == 7.5
    assert weight([4, 4], 1) == 9
"#;
const FUNCTION: &str =
    "def weight(items, packing=0.5):\n    total = sum(items)\n    return total + packing\n";

fn fixed() -> String {
    FILE.replace("total - packing", "total + packing")
}

fn attempt(file: &str, reply: &str) -> RefineAttempt {
    let mut runs = 0;
    let mut runner = |_: &str| {
        runs += 1;
        Ok(if runs == 1 { Run::Failed("AssertionError".into()) } else { Run::Passed })
    };
    let job = Pack::load("python").unwrap().refine("Weigh.", file).analysis(false).max_attempts(1);
    job.run(&mut |_: &str| Ok::<_, BoxError>(reply.to_owned()), &mut runner).unwrap().attempts.remove(0)
}

#[track_caller]
fn patched(file: &str, reply: &str) -> String {
    let attempt = attempt(file, reply);
    assert_eq!(attempt.failure_reason, None, "{reply}");
    attempt.code.unwrap()
}

fn search(old: &str, new: &str) -> String {
    format!("<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n")
}

#[test]
fn every_form_gives_the_same_file() {
    let python = |code: &str| fenced("python", code);
    let hunk = "     total = sum(items)\n-    return total - packing\n+    return total + packing\n";
    let old_function = FUNCTION.replace('+', "-");
    for reply in [
        python(&fixed()),
        python(fixed().split("\n\nif __name__").next().unwrap()),
        python(&fixed().replace("== 7.5", "== 0").replace("    assert weight([1, 2]) == 3.5\n", "")),
        python(FUNCTION),
        python(&fixed().replace("All of it.", "All.")),
        python(FUNCTION).replace("```python", "```python:parcels.py"),
        python(&format!("# ... existing code ...\n{FUNCTION}\nheavy = weight([9])\nprint(heavy)\n")),
        python(&format!("{FUNCTION}\ndef test_more():\n    assert weight([]) == 0.5\n")),
        format!(
            "Before:\n{}After:\n{}So:\n{}",
            python(&old_function),
            python(FUNCTION),
            python("total + packing\n")
        ),
        format!("Now:\n{}It was:\n{}", python(FUNCTION), python(&old_function)),
        FUNCTION.into(),
        fenced("diff", &format!("--- a/parcels.py\n+++ b/parcels.py\n@@ -70,2 +70,9 @@\n{hunk}")),
        fenced("diff", "-return total - packing\n+return total + packing\n"),
        format!("Here:\n@@ ... @@\n{hunk}"),
        python(&search("    return total - packing", "    return total + packing")),
        format!("parcels.py\n{}", search("return total - packing", "return total + packing")),
        search("- packing", "+ packing") + &search("== 3.5", "== 1"),
    ] {
        assert_eq!(patched(FILE, &reply), fixed(), "{reply}");
    }
    assert_eq!(patched(&FILE.replace('\n', "\r\n"), &python(FUNCTION)), fixed());
}

#[test]
fn an_edit_that_has_no_one_place_is_sent_back() {
    for (reply, reason) in [
        (search("    total = sum(items)", "    total = 1"), "matches in 2 places"),
        (fenced("diff", "@@ -10 +10 @@\n-    total = sum(items)\n+    total = 1\n"), "matches in 2 places"),
        (
            search("    return total * packing", "    return total"),
            "`return total * packing` matches nowhere",
        ),
        (search("otal - packin", "x"), "matches nowhere"),
        (fenced("diff", "@@ -9,0 +10 @@\n+    packing = -packing\n"), "quotes no line"),
        ("<<<<<<< SEARCH\n    return 0\n=======\n".into(), "no `>>>>>>> REPLACE` line"),
    ] {
        let attempt = attempt(FILE, &reply);
        assert_eq!(attempt.outcome, AttemptOutcome::BadEdit, "{reply}");
        assert_has(&attempt.failure_reason.unwrap(), reason);
    }
}

#[test]
fn helpers_imports_constants_and_methods_find_their_places() {
    let helper = "def _add(a, b):\n    return fsum([a, b])\n";
    let with_helper = FUNCTION.replace("total + packing", "_add(total, packing)");
    let tare = FILE.replace("return 0\n", "return -1\n");
    for (reply, wanted) in [
        (
            format!("from math import fsum\n\n{helper}\n{with_helper}"),
            FILE.replace("total - packing", "_add(total, packing)")
                .replace("List\n", "List\nfrom math import fsum\n")
                .replace("def weight", &format!("{helper}\n\ndef weight")),
        ),
        ("LIMIT = 25\n".into(), FILE.replace("30  # kilograms", "25")),
        ("    def tare(self):\n        return -1\n".into(), tare.clone()),
        ("class Scale:\n  ...\n  def tare(self):\n      return -1\n".into(), tare),
        (
            "def boxes(items):\n    return len(items)\n".into(),
            FILE.replace("total = sum(items)\n    return math.ceil(total / LIMIT)", "return len(items)"),
        ),
    ] {
        assert_eq!(patched(FILE, &fenced("python", &reply)), wanted, "{reply}");
    }
}

#[test]
fn what_a_whole_file_leaves_out_stays_and_what_an_edit_deletes_is_refused() {
    let boxes = "def boxes(items):\n    total = sum(items)\n    return math.ceil(total / LIMIT)";
    let terse =
        fixed().replace(boxes, "").replace("    \"\"\"All of it.\"\"\"\n", "").replace(" -> float", "");
    assert_eq!(patched(FILE, &fenced("python", &terse)), fixed());
    let deleting = attempt(FILE, &(search("- packing", "+ packing") + &search(boxes, "")));
    assert_has(&deleting.failure_reason.unwrap(), "`boxes` is gone");
}

#[test]
fn a_file_that_does_not_parse_keeps_its_tests() {
    let function =
        FUNCTION.replace("items, packing=0.5)", "items: List[float], packing: float = 0.5) -> float");
    let function = function.replace(":\n    total", ":\n    \"\"\"All of it.\"\"\"\n    total");
    assert_eq!(
        patched(&FILE.replace("total - packing", "(total - packing"), &fenced("python", &function)),
        fixed()
    );
    let broken_test = fixed().replace("[7])", "[7]");
    assert_eq!(patched(&broken_test, &fenced("python", &fixed())), fixed());
}

#[test]
fn decorators_bases_fields_and_namesakes_stay() {
    let file = "\
@dataclass
class Box(Base):
    side: int

    @property
    def size(self):
        return self.side

    @size.setter
    def size(self, side):
        self.side = side

    @logged
    def volume(self):
        return self.side * 3

@label.register
def _(box: Box):
    return 'bag'

@label.register
def _(text: str):
    return text

assert Box(2).volume() == 8 and label(Box(2)) == 'box'
";
    let cubed = file.replace("* 3", "** 3");
    for (reply, wanted) in [
        ("def volume(self):\n    return self.side ** 3\n", &cubed),
        ("class Box:\n    def volume(self):\n        return self.side ** 3\n", &cubed),
        (&cubed.replace("@dataclass\n", "").replace("(Base)", ""), &cubed),
        ("def _(box: Box):\n    return 'box'\n", &file.replace("bag", "box")),
        (&file.replace("    @logged\n", ""), &file.replace("    @logged\n", "")),
    ] {
        assert_eq!(&patched(file, &fenced("python", reply)), wanted, "{reply}");
    }
}
