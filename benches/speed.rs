//! The library's speed and memory, on one core.
//!
//!     cargo bench --bench speed -- [parse|scaling|streams|aliases|calls|sources] [REPLIES.jsonl...]
//!
//! Without files, `parse` times the strategy pack's own cases. `ONLY=words` narrows `scaling` and `streams` to
//! the kinds of reply with those words in their name, for a profiler.

use std::alloc::{GlobalAlloc, Layout};
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rulemend::{Pack, Parser, Reply, Toolset};
use serde_json::{Map, Value, json};

/// The command's allocator, for both sides of a comparison. It counts only while asked to.
struct Counting;

static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static HELD: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

fn count(bytes: isize) {
    if IS_COUNTING.load(Relaxed) {
        PEAK.fetch_max(HELD.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

// SAFETY: each call goes to mimalloc with its arguments unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { mimalloc::MiMalloc.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { mimalloc::MiMalloc.dealloc(memory, layout) }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        unsafe { mimalloc::MiMalloc.realloc(memory, layout, size) }
    }
}

// With that feature the library sets the allocator.
#[cfg_attr(feature = "python", expect(dead_code))]
#[cfg_attr(not(feature = "python"), global_allocator)]
static ALLOCATOR: Counting = Counting;

fn peak_megabytes<T>(work: impl FnOnce() -> T) -> f64 {
    [&HELD, &PEAK].iter().for_each(|counter| counter.store(0, Relaxed));
    IS_COUNTING.store(true, Relaxed);
    drop(black_box(work()));
    IS_COUNTING.store(false, Relaxed);
    PEAK.load(Relaxed) as f64 / 1e6
}

/// The microseconds that each of two jobs takes, from the round with the median ratio.
///
/// The jobs take turns, so that a machine whose speed drifts treats them alike.
fn race(mut first: impl FnMut(), mut second: impl FnMut()) -> (f64, f64) {
    let time = |work: &mut dyn FnMut()| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1e6
    };
    let (begun, mut rounds) = (Instant::now(), Vec::new());
    while rounds.len() < 5 || begun.elapsed() < Duration::from_secs(3) {
        rounds.push((time(&mut first), time(&mut second)));
    }
    rounds.sort_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)));
    rounds[rounds.len() / 2]
}

fn normalize_often(pack: &Pack, reply: &str, times: usize) {
    (0..times).for_each(|_| drop(black_box(pack.normalize(reply))));
}

fn replies_in(file: &str) -> Vec<String> {
    let text_of =
        |line: &str| serde_json::from_str::<Value>(line).unwrap()["text"].as_str().unwrap().to_owned();
    std::fs::read_to_string(file).unwrap().lines().map(text_of).collect()
}

fn own_cases() -> Vec<String> {
    let files = std::fs::read_dir("tests/cases/strategy").unwrap().map(|entry| entry.unwrap().path());
    files
        .filter(|file| file.extension().unwrap() == "yaml")
        .map(|file| std::fs::read_to_string(file).unwrap())
        .collect()
}

/// serde_yaml gets only the YAML itself, and replies that it cannot parse are left out on both sides.
fn against_bare_parse(name: &str, replies: &[String]) {
    let pack = Pack::load("strategy").unwrap();
    let parse = |yaml: &str| serde_yaml::from_str::<serde_yaml::Value>(yaml);
    let bare = |reply: &str| {
        reply
            .split("```")
            .nth(1)
            .and_then(|block| block.split_once('\n'))
            .map_or(reply, |(_, yaml)| yaml)
            .to_owned()
    };
    let pairs: Vec<_> = replies
        .iter()
        .map(|reply| (reply, bare(reply)))
        .filter(|(_, yaml)| parse(yaml).is_ok_and(|read| read.is_mapping()))
        .collect();
    let count = pairs.len() as f64;
    let (ours, theirs) = race(
        || pairs.iter().for_each(|(reply, _)| drop(black_box(pack.normalize(reply)))),
        || pairs.iter().for_each(|(_, yaml)| drop(black_box(parse(yaml)))),
    );
    let (ours, theirs) = (ours / count, theirs / count);
    let bytes = pairs.iter().map(|(reply, _)| reply.len()).sum::<usize>() / pairs.len();
    println!(
        "{name}: {count} replies of {bytes} bytes: {ours:.1} µs, serde_yaml {theirs:.1} µs, ratio {:.2}",
        ours / theirs
    );
}

/// A name, whether it is a strategy, and the start, the repeated part and the end. `#` becomes a counter.
const LARGE_REPLIES: &[(&str, bool, [&str; 3])] = &[
    ("valid JSON", false, ["{\"rows\": [", "{\"id\": #, \"name\": \"row #\"},\n", "{\"id\": 0}]}"]),
    ("JSON to repair", false, ["{'rows': [", "{ID: '#' 'name': #,},\n", "]}"]),
    ("JSON with problems", false, ["{\"rows\": [", "{\"id\": \"x#\"},\n", "]}"]),
    ("JSON cut off", false, ["{\"rows\": [", "{\"id\": #, \"name\": \"row #\"},\n", "{\"id"]),
    ("one wide object", false, ["{", "\"key #\": #,\n", "\"rows\": []}"]),
    ("inner quotes", false, ["{\"rows\": [], \"note\": \"", "a \"b\" c ", "\"}"]),
    ("valid YAML", false, ["rows:\n", "  - id: #\n    name: row #\n", ""]),
    ("YAML to repair", false, ["rows:\n", "  - id: '#'\n    name: é: #\n", ""]),
    ("one YAML line", false, ["rows: []\nwords: [", "é#, ", "]"]),
    ("prose", false, ["", "A sentence, with {braces} and [#]: more.\n", "{\"rows\": []}"]),
    ("headings in talk", false, ["", "Step #: a few words.\nMore words.\n", "{\"rows\": []}"]),
    ("fields in talk", false, ["{\"rows\": []}\n", "And so, rows: #.\n", ""]),
    ("unquoted values", false, ["{\"rows\": [", "{\"id\": #, \"name\": row #},\n", "]}"]),
    ("LaTeX", false, ["{\"rows\": [], \"note\": \"", "$\\frac{#}{2}$ ", "\"}"]),
    ("open fences", false, ["", "```yaml\n", ""]),
    ("open tags and brackets", false, ["", "<b {[ ", ""]),
    ("closed reasoning", false, ["", "<think>#</think>", "{\"rows\": []}"]),
    (
        "many indicators",
        true,
        ["indicators:\n", "  - {name: Line_#, type: rsi, length: '9'}\n", "entry_conditions: Line_1 > 2"],
    ),
    ("many conditions", true, ["indicators: [RSI(9)]\nentry_conditions:\n", "  - x# > 1\n", ""]),
    ("many loose keys", true, ["metadata: {}\n", "key_#: {stop_loss: #}\n", ""]),
];

/// More kinds of reply, which keep a stream's readers at work to the end.
const STREAMED_REPLIES: &[(&str, bool, [&str; 3])] = &[
    ("one long string", false, ["{\"note\": \"", "Line #, \\\"quoted\\\".\\n", "\"}"]),
    ("one long word", false, ["{\"note\": \"a\\n", "é#", "\"}"]),
    ("a YAML block", false, ["rows: []\nnote: |\n", "  Line # of the text.\n", ""]),
    ("long reasoning", false, ["<think>", "Is # <even> a row?\n", "</think>{\"rows\": []}"]),
];

/// Times `work` on each kind of reply, at a tenth of `bytes` and at all of them.
fn growth<T>(kinds: &[&(&str, bool, [&str; 3])], bytes: usize, work: impl Fn(&Pack, &str) -> T) {
    let row = json!({"properties": {"id": {"type": "integer"}, "name": {"type": "string"}}});
    let fields = json!({"rows": {"type": "array", "items": row}, "note": {"type": "string"}});
    let rows = Pack::from_schema(json!({"type": "object", "properties": fields})).unwrap();
    let strategy = Pack::load("strategy").unwrap();
    let title = format!("at {} MB (times a tenth)", bytes as f64 / 1e6);
    println!("{title:34}{:>22}{:>22}", "time", "peak memory");
    let only = std::env::var("ONLY").unwrap_or_default();
    for (name, is_strategy, [start, part, end]) in kinds.iter().filter(|kind| kind.0.contains(&only)) {
        let pack = if *is_strategy { &strategy } else { &rows };
        let [small, large] = [bytes / 10, bytes].map(|bytes| repeated([start, part, end], bytes));
        let often = |reply: &str, times| (0..times).for_each(|_| drop(black_box(work(pack, reply))));
        let times = race(|| often(&small, 10), || often(&large, 1));
        print_growth(name, times, [small, large].map(|reply| peak_megabytes(|| work(pack, &reply))));
    }
}

fn repeated([start, part, end]: [&str; 3], bytes: usize) -> String {
    let count = bytes / part.replace('#', "1000000").len();
    let parts = (0..count).map(|n| part.replace('#', &(1_000_000 + n).to_string()));
    [start, &parts.collect::<String>(), end].concat()
}

fn scaling() {
    growth(&Vec::from_iter(LARGE_REPLIES), 8_000_000, Pack::normalize);
    growing_schemas(&std::env::var("ONLY").unwrap_or_default());
}

/// Feeds four bytes at a time, about a token, and takes the partial after each.
fn streams() {
    growth(&Vec::from_iter(LARGE_REPLIES.iter().chain(STREAMED_REPLIES)), 1_000_000, |pack, mut reply| {
        let mut stream = pack.stream().unwrap();
        while !reply.is_empty() {
            let delta;
            (delta, reply) = reply.split_at(reply.ceil_char_boundary(4));
            stream.feed(delta);
            black_box(stream.partial());
        }
        stream
    });
}

/// A schema and a reply that both grow with the count.
type Growing = fn(usize) -> (Value, Value);

/// Each branch leads to the union again by the same key.
fn recursive_union(depth: usize, innermost: Value) -> (Value, Value) {
    let link = |kind| json!({"type": "object", "properties": {"next": {"$ref": "#"}, "id": {"type": kind}}});
    let schema = json!({"anyOf": [link("integer"), link("number"), link("null"), {"type": "boolean"}]});
    (schema, (0..depth).fold(innermost, |next, _| json!({"next": next})))
}

fn named<T: FromIterator<V>, V>(count: usize, each: impl Fn(String) -> V) -> T {
    (0..count).map(|n| each(format!("entry_{}_name", 100_000 + n))).collect()
}

/// A name, the largest count, and the case.
const LARGE_SCHEMAS: &[(&str, usize, Growing)] = &[
    ("levels, rejected", 30, |depth| recursive_union(depth, 7.into())),
    ("levels, repaired", 30, |depth| recursive_union(depth, "true".into())),
    ("options in capitals", 20_000, |count| {
        (
            json!({"items": {"enum": named::<Value, _>(count, |name| name)}}),
            named(count, |name| name.to_uppercase()),
        )
    }),
    ("unknown options", 20_000, |count| {
        (json!({"items": {"enum": named::<Value, _>(count, |name| name)}}), named(count, |name| name + "s"))
    }),
    ("constants", 3000, |count| {
        let constants: Value = named(count, |name| json!({"const": name, "title": "A name"}));
        (json!({"items": {"oneOf": constants}}), named(count, |name| name.to_uppercase()))
    }),
    ("tagged branches", 3000, |count| {
        let fields = |name| json!({"kind": {"const": name}, "size": {"type": "integer"}});
        let branches: Value = named(count, |name| json!({"required": ["kind"], "properties": fields(name)}));
        (json!({"items": {"oneOf": branches}}), named(count, |name| json!({"kind": name, "size": "7"})))
    }),
    ("near-miss keys", 10_000, |count| {
        (
            json!({"properties": named::<Map<_, _>, _>(count, |name| (name, json!({})))}),
            named(count, |name| (name + "s", 1)),
        )
    }),
    ("forbidden keys", 10_000, |count| {
        let properties: Map<_, _> = named(count, |name| (name, json!({})));
        (
            json!({"properties": properties, "additionalProperties": false}),
            named(count, |name| (name + "s", 1)),
        )
    }),
    ("items under a key as long", 100_000, |count| {
        (
            json!({"additionalProperties": {"items": {"type": "integer"}}}),
            json!({"k".repeat(count): vec!["1"; count]}),
        )
    }),
];

/// The time includes compiling the schema.
fn growing_schemas(only: &str) {
    println!("{:34}{:>22}{:>22}", "count (times a tenth of it)", "time", "peak memory");
    for (name, count, case) in LARGE_SCHEMAS.iter().filter(|kind| kind.0.contains(only)) {
        let [small, large] =
            [count / 10, *count].map(case).map(|(schema, reply)| (schema, reply.to_string()));
        let runs = std::cell::Cell::new(0);
        let run = |(schema, reply): &(Value, String)| {
            // Each is a new schema, which the cache does not have.
            let mut schema = schema.clone();
            schema["$comment"] = runs.replace(runs.get() + 1).to_string().into();
            Pack::from_schema(schema).unwrap().normalize(reply)
        };
        let times =
            race(|| (0..10).for_each(|_| drop(black_box(run(&small)))), || drop(black_box(run(&large))));
        print_growth(
            &format!("{count} {name}"),
            times,
            [&small, &large].map(|case| peak_megabytes(|| run(case))),
        );
    }
}

fn print_growth(name: &str, (ten_small, one_large): (f64, f64), [small_peak, peak]: [f64; 2]) {
    let (milliseconds, growth) = (one_large / 1000.0, one_large / ten_small * 10.0);
    println!(
        "{name:34}{milliseconds:>11.0} ms ({growth:>4.1}x){peak:>11.0} MB ({:>4.1}x)",
        peak / small_peak
    );
}

fn aliases() {
    let (folder, reply) = (
        tempfile::tempdir().unwrap(),
        json!({"old_1": "old_2", "old_3": ["old_4", "x"], "y": {"old_5": 1}}).to_string(),
    );
    let [small, large] = [10, 10_000].map(|size| {
        let table: String = (0..size).map(|n| format!("old_{n} = 'new_{n}'\n")).collect();
        let rule = |operation: &str| {
            format!(
                "[[rule]]\nid = '{operation}'\nwhy = 'w'\nselect = ['$', '$..*']\n{operation} = 'aliases'\n"
            )
        };
        let file = folder.path().join("pack.toml");
        std::fs::write(
            &file,
            format!("format = 1\n[tables.aliases]\n{table}{}{}", rule("rename"), rule("map")),
        )
        .unwrap();
        let pack = Pack::load(file).unwrap();
        assert_eq!(pack.normalize(&reply).changes.len(), 5);
        pack
    });
    let (few, many) = race(|| normalize_often(&small, &reply, 100), || normalize_often(&large, &reply, 100));
    println!("a reply costs {:.2} µs with 10 aliases, and {:.2} µs with 10,000", few / 100.0, many / 100.0);
}

/// Each is repeated, with a number for `#`, between its start and its end.
const REPLIES_TO_TOOLS: &[(&str, [&str; 3])] = &[
    ("a final answer", ["", "The fern in pot # is fine, and the <b>ivy</b> too.\n", ""]),
    ("an answer with code", ["Here:\n```python\n", "print(f(x=#), {\"a\": [1]})\n", "```"]),
    ("mentions of tools", ["", "I called `write_label(text='#')` after water_plant ran.\n", ""]),
    (
        "a long JSON value",
        ["<tool_call>{\"name\": \"write_label\", \"arguments\": {\"text\": \"", "Line #\\n", "\"}}"],
    ),
    (
        "a long tagged value",
        ["<function=write_label><parameter=text>", "<p>Line #</p>\n", "</parameter></function>"],
    ),
    ("long reasoning", ["<think>", "Is pot # <dry>?\n", "</think>[open_vents()]"]),
    ("open brackets", ["", "a [# (b {\"c <d `e ", ""]),
];

fn calls() {
    let tools = Toolset::new(&serde_json::from_str(include_str!("../tests/tools.json")).unwrap()).unwrap();
    let call = r#"{"name": "water_plant", "arguments": {"plant": "tree fern", "millilitres": 250}}"#;
    let message = json!({"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": {
        "name": "water_plant", "arguments": r#"{"plant": "tree fern", "millilitres": 250}"#,
    }}]});
    let (marked, message) = (format!("<tool_call>{call}</tool_call>"), message.to_string());
    for (name, reply, json) in [("a marked call", &marked, call), ("a message", &message, &message)] {
        let (ours, theirs) = race(
            || (0..1000).for_each(|_| drop(black_box(tools.normalize(reply)))),
            || (0..1000).for_each(|_| drop(black_box(serde_json::from_str::<Value>(json)))),
        );
        println!("{name}: {:.1} µs, {:.1} times serde_json", ours / 1000.0, ours / theirs);
    }
    let streamed = |mut reply: &str| {
        let mut stream = tools.stream();
        while !reply.is_empty() {
            let delta;
            (delta, reply) = reply.split_at(reply.ceil_char_boundary(4));
            black_box(stream.feed(delta));
        }
    };
    let whole = |reply: &str| drop(black_box(tools.normalize(reply)));
    for (name, [start, part, end]) in REPLIES_TO_TOOLS {
        let [small, large] = [100_000, 1_000_000].map(|bytes| repeated([start, part, end], bytes));
        for (how, work) in [("whole", &whole as &dyn Fn(&str)), ("streamed", &streamed)] {
            let times = race(|| (0..10).for_each(|_| work(&small)), || work(&large));
            print_growth(
                &format!("{name}, {how}"),
                times,
                [&small, &large].map(|reply| peak_megabytes(|| work(reply))),
            );
        }
    }
}

/// A table in a long text, and a document that has each of its rows: one value for each kilobyte.
fn sources() {
    let parser = Parser::new(json!(true)).unwrap();
    let case = |rows: usize| {
        let remark = |at: usize| {
            format!("On {} May, crew {at} logged {} kg of ore, and left at 4 pm. ", at % 28 + 1, at * 7)
        };
        let prose = |row: usize| (0..31).map(|at| remark(row * 31 + at)).collect::<String>();
        let source: String =
            (0..rows).map(|row| format!("{}\nShaft S-{row} | {}.25\n", prose(row), row + 9)).collect();
        let row = |row: usize| json!({"shaft": format!("Shaft S-{row}"), "depth": row as f64 + 9.25});
        (source, Value::from_iter((0..rows).map(row)).to_string())
    };
    let work = |(source, reply): &(String, String)| {
        assert!(parser.try_parse(Reply::from(reply).source(&**source)).document.is_some())
    };
    let [small, large] = [50, 500].map(case);
    let times = race(|| (0..10).for_each(|_| work(&small)), || work(&large));
    let name = format!("1,000 values in a source of {:.1} MB", large.0.len() as f64 / 1e6);
    print_growth(&name, times, [&small, &large].map(|case| peak_megabytes(|| work(case))));
}

fn main() {
    let (files, parts): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).filter(|word| word != "--bench").partition(|word| word.ends_with(".jsonl"));
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|named| named == part);
    if is_wanted("parse") {
        against_bare_parse("own cases", &own_cases());
        files
            .iter()
            .for_each(|file| against_bare_parse(file.rsplit('/').next().unwrap_or(file), &replies_in(file)));
    }
    if is_wanted("aliases") {
        aliases();
    }
    if is_wanted("scaling") {
        scaling();
    }
    if is_wanted("streams") {
        streams();
    }
    if is_wanted("calls") {
        calls();
    }
    if is_wanted("sources") {
        sources();
    }
}
