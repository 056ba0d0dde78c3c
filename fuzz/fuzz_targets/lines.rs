//! YAML built from parts of lines. Edits of bytes seldom give the several related lines that mending acts on.
#![no_main]

use std::sync::LazyLock;

use rulemend::Pack;
use rulemend_fuzz::{TICKET, check};

/// A low limit puts the deepest allowed document within reach.
static SHALLOW: LazyLock<Pack> = LazyLock::new(|| TICKET.with_limit("depth", 4).unwrap());

// The options for each part of a line, with `;` between them.
const INDENTS: &str = ";; ;  ;  ;   ;    ;     ;      ;\t;\t\t; \t;\t ;  \x0c;\u{a0};\u{feff}";
const DASHES: &str = ";;;;- ;- ;-;-  ;- - ;-\t;? ;# ";
const KEYS: &str = ";;title: ;floor: ;reporter: ;name: ;phone: ;parts: ;rooms: ;note: ;Title: ;data: ;é: \
    ;😀é: ;one two three: ;\"é\": ;<<: ;name:;name :\t;reporter:\u{a0}";
const VALUES: &str = ";;;;1;é;a b é;a: é;\"é\";\"é;é\";'é's é';\"é\\d\";\"é\" é;[é;é];[é, [1]];{name: é};{;};&a;&a é\
    ;*a;!é;!!str;|;>;>5;>-;...;---;null;1e999;'{\"name\": \"é\"}';{title: é, floor: 1};```;</think>;\x0cé";
const ENDS: &str = "\n;\n;\n;\n;\n\n; \n;\t\n;\x0c\n; #é\n; # ... é\n;,\n;\u{85}\n;\u{2028}";

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let Some((form, choices)) = choices.split_first() else { return };
    let parts = [INDENTS, DASHES, KEYS, VALUES, ENDS].into_iter().cycle();
    let yaml: String = parts
        .zip(choices)
        .filter_map(|(options, choice)| options.split(';').cycle().nth(usize::from(*choice)))
        .collect();
    let yaml = if form & 1 == 0 { yaml } else { format!("title: a\nfloor: 1\n{yaml}") };
    let reply = if form & 2 == 0 { yaml } else { format!("```yaml\n{yaml}\n```") };
    check(if form & 4 == 0 { &TICKET } else { &SHALLOW }, &reply);
});
