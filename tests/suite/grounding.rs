//! The numbers, dates and codes of a document beside the text that it was drawn from.

use rulemend::{Options, Pack};
use serde_json::{Value, json};

use crate::common::{Desk, assert_has};

fn doubts_of(pack: &Pack, source: &str, document: &Value) -> Vec<String> {
    let mut options = Options::default();
    options.source = Some(source.into());
    let report = pack.normalize_with(&document.to_string(), &options);
    assert!(report.problems.iter().all(|problem| problem.doubt), "{report:?}");
    report.problems.iter().map(|problem| format!("{} {problem}", problem.code)).collect()
}

pub fn doubts(schema: Value, source: &str, document: Value) -> Vec<String> {
    doubts_of(&Pack::from_schema(schema).unwrap(), source, &document)
}

fn of_values(source: &str, values: Value) -> Vec<String> {
    doubts(json!(true), source, json!({"values": values}))
}

#[test]
fn other_spellings_of_a_fact_count() {
    let cases = [
        ("a fee of 6%", json!([0.06])),
        ("a fee of 6 per cent", json!([6])),
        ("35 bps", json!([0.0035])),
        ("from 5 to 10%", json!([0.05, 0.1])),
        ("2-3 million", json!([2e6, 3e6])),
        ("three million, or 4.5bn, or 80k, or $1.2M", json!([3e6, 4.5e9, 80_000, 1.2e6])),
        ("two hundred and fifty-six", json!([256])),
        ("between two hundred and three hundred", json!([200, 300])),
        ("two million three hundred thousand", json!([2_300_000])),
        ("half a million, one and a half, a dozen", json!([500_000, 1.5, 12])),
        ("two three-day passes", json!([2, 3])),
        ("4,780.50 or 9.310,25 or 7 400 or 1'600 or 1,20,000", json!([4780.5, 9310.25, 7400, 1600, 120_000])),
        ("12,5 and .75 and 3/8 and 2e-3 and 1½", json!([12.5, 0.75, 0.375, 0.002, 1.5])),
        ("sizes 8,10,12", json!([8, 10, 12])),
        ("bolts,4,250", json!([4, 250])),
        ("it fell 30", json!([-30])),
        ("−4.5, -$7, (12), minus 3, 8 degrees below zero, 零下6度", json!([-4.5, -7, -12, -3, -8, -6])),
        ("pages 10-20 of part B-7", json!([10, 20, 7])),
        ("einundzwanzig, dreihundertfünfzig, am 3. März 2024", json!([21, 350, "2024-03-03"])),
        (
            "quatre-vingt-dix-sept, vingt et un, deux cents, le 1er août 2023",
            json!([97, 21, 200, "2023-08-01"]),
        ),
        ("treinta y dos por once días, el 5 de enero de 2022", json!([32, 11, "2022-01-05"])),
        ("due notti, duecentoventi, il 9 giugno 2021", json!([2, 220, "2021-06-09"])),
        ("vinte e três, tweeënveertig, двадцать пять, 7 maja 2020", json!([23, 42, 25, "2020-05-07"])),
        ("at half past seven, or a quarter to 4 pm", json!(["19:30", "15:45"])),
        ("à 14h30, um 9.15 Uhr, 下午三点半", json!(["14:30", "09:15", "15:30"])),
        ("from 28 December 2025 to 2 January", json!(["2025-12-28", "2026-01-02"])),
        ("the class of '98", json!([1998])),
        ("two weeks, then 1.5 hours", json!([14, 90])),
        ("twice a quarter, or 3 a half", json!([3])),
        ("\u{1b}[1;32m7\u{1b}[0m passed", json!([7])),
        ("none are left", json!([0])),
        ("价格三千五百万，涨百分之八，库存１２件，二十五天", json!([35_000_000, 0.08, 12, 25])),
        ("1亿2000万元", json!([120_000_000])),
        ("on 9 April 2024 and Sept. 1st, 2023", json!(["2024-04-09", "2023-09-01"])),
        ("the twenty-first of May 2021", json!(["2021-05-21"])),
        (
            "28/02/2022, 12.11.2020, 7/4/19, 03-Jun-2018",
            json!(["2022-02-28", "2020-11-12", "2019-07-04", "2018-06-03"]),
        ),
        ("2024年7月9日", json!(["2024-07-09"])),
        ("2024-07-09", json!(["9 July 2024"])),
        ("14-16 August 2026", json!(["2026-08-14", "2026-08-16"])),
        ("from May 30 to June 2, 2026", json!(["2026-05-30", "2026-06-02"])),
        ("from 2015 to March 2020", json!(["2015-01-01", "2020-03-31"])),
        ("born 9 April 1984", json!([1984])),
        ("1 June 2025 at 2:30 pm, until 5 p.m.", json!(["2025-06-01T14:30:00+02:00", "17:00"])),
        ("1 June 2025", json!(["2025-06-01T00:00:00Z"])),
        ("parts KX 441, tb-9 and #0093", json!(["KX-441", "TB9", "0093"])),
        ("ticket 0093", json!([93])),
        ("call (555) 010-7788", json!(["5550107788"])),
        ("v3.10.2 on 16GB", json!(["3.10.2", "16 GB"])),
        ("an SMA200 and a 30-day wait", json!([200, 30])),
        ("the 20-day mean is over 4", json!([20, "mean_20 > 4"])),
        ("Write to ann42@post.example.", json!(["ann42@post.example"])),
        ("1. Wash it.\n2. Dry it. One more thing, signed bo7@post.example", json!([])),
    ];
    let faults: Vec<_> = cases
        .into_iter()
        .map(|(source, values)| (source, of_values(source, values)))
        .filter(|(_, found)| !found.is_empty())
        .collect();
    assert_eq!(faults, []);
}

#[test]
fn a_changed_fact_is_a_doubt() {
    let cases = [
        ("6%", json!(0.6)),
        ("6", json!(0.06)),
        ("three million", json!(3)),
        ("480,000", json!(480)),
        ("4,780.50", json!(780.5)),
        ("4,780.50", json!(4780)),
        ("twenty-five", json!(20)),
        ("二十五", json!(5)),
        ("9 April 2024", json!("2024-09-04")),
        ("9 April 2024", json!("2025-04-09")),
        ("9 April 2024", json!(9)),
        ("9 April", json!("2024-04-09")),
        ("2:30 pm", json!("02:30")),
        ("KX-441", json!("KX-414")),
        ("KX-441", json!("KY-441")),
        ("3.10.2", json!("3.1.2")),
        ("over 40", json!("speed > 45")),
        ("a balance of -35", json!(35)),
        ("a balance of 35", json!(-35)),
        ("a balance of 35", json!("-35")),
        ("it costs €35", json!("$35")),
        ("it took 35 days", json!("35 kg")),
        ("at quarter to 4", json!("4 pm")),
        ("from 28 December 2025 to 2 January", json!("2025-01-02")),
        ("payment is due", json!(2)),
        ("1.5 mg", json!("15 mg")),
        ("give 2.5 mg tablets", json!("5 mg tablets")),
        ("on 1/11/2025", json!("11/1/2052")),
        ("ticket 0093", json!("93")),
        ("Ann wrote.", json!("ann@post.example")),
    ];
    for (source, value) in cases {
        let found = of_values(source, json!([value]));
        let kinds: Vec<_> = found.iter().map(|warning| warning.split(' ').next().unwrap()).collect();
        assert_eq!(kinds, ["ungrounded"], "{source}: {found:?}");
    }
}

#[test]
fn a_doubt_names_the_place_and_quotes_what_the_source_has_nearby() {
    assert_eq!(
        doubts(json!(true), "Send the crate. It weighs 14 kg! Thanks.", json!({"crate": {"kg": 41}})),
        [
            "ungrounded /crate/kg (line 1): found 41, which the given text does not state; it has \"It weighs 14 kg!\""
        ]
    );
    assert_has(
        &doubts(json!(true), "Hello. Ask for Tindale. Bye.", json!({"host": "Tyndall"}))[0],
        "Ask for Tindale.",
    );
}

#[test]
fn what_the_schema_offers_is_grounded_but_not_its_examples_or_bounds() {
    let found = |field: Value, value: Value| {
        doubts(json!({"properties": {"x": field}}), "Urgent!", json!({"x": value}))
    };
    for (field, value) in [
        (json!({"enum": ["S3", "EC2"]}), json!("S3")),
        (json!({"anyOf": [{"const": "S3"}, {"type": "null"}]}), json!("S3")),
        (json!({"default": [80, 443]}), json!([80, 443])),
        (json!({"description": "Pick one.\n40 = soon\n90 = now"}), json!(90)),
        (json!({"type": "integer", "minimum": 1, "maximum": 5}), json!(4)),
        (json!({"x-rulemend-exempt": true}), json!({"score": 0.83})),
    ] {
        assert_eq!(found(field.clone(), value), [""; 0], "{field}");
    }
    for (field, value) in [
        (json!({"description": "The code, such as QT-100"}), json!("QT-100")),
        (json!({"examples": [70]}), json!(70)),
        (json!({"enum": [15, 30]}), json!(30)),
        (json!({"enum": ["1", "2"]}), json!("1")),
        (json!({"type": "number", "minimum": 0.02, "maximum": 0.4}), json!(0.4)),
        (json!({"anyOf": [{"enum": [15]}, {"type": "integer"}]}), json!(30)),
    ] {
        assert_eq!(found(field.clone(), value).len(), 1, "{field}");
    }
}

#[test]
fn a_fields_name_gives_its_unit_and_a_maps_keys_are_facts() {
    let document = json!({"salesMillions": 4.2, "price_cents": 1999, "mean_30d": true});
    assert_eq!(doubts(json!(true), "Sold 4.2 million at $19.99, on a 30-day mean.", document), [""; 0]);
    let map = || json!({"additionalProperties": {"type": "integer"}});
    assert_eq!(doubts(map(), "60 of PL-7", json!({"PL-7": 60})), [""; 0]);
    assert_has(&doubts(map(), "60 of PL-7", json!({"PL-8": 60}))[0], "found \"PL-8\"");
}

#[test]
fn a_total_is_missed_only_where_a_field_could_hold_it() {
    let (source, document) = (
        "2 cups at 4.50 and 5 mats at 3, so 24.00",
        json!({"rows": [{"n": 2, "at": 4.5}, {"n": 5, "at": 3}]}),
    );
    assert_eq!(doubts(json!({"properties": {"rows": {}}}), source, document.clone()), [""; 0]);
    let with_field = json!({"properties": {"rows": {}, "due": {"type": "number"}}});
    assert_has(&doubts(with_field, source, document)[0], "lacks 24.00");
}

#[test]
fn of_a_long_source_only_what_has_a_place_is_missed() {
    let schema = || json!({"properties": {"rent": {}, "deposit": {}}});
    let filler: String = (100..400).map(|n| format!("Clause {n} refers to page {}.\n", n + 700)).collect();
    let source = format!("{filler}The rent is 1,450. A deposit of 2,900 is due.\n{filler}");
    assert_eq!(doubts(schema(), &source, json!({"rent": 1450, "deposit": 2900})), [""; 0]);
    assert_eq!(
        doubts(schema(), &source, json!({"rent": 1540})),
        [
            "ungrounded /rent (line 1): found 1540, which the given text does not state; it has \"The rent is 1,450.\"",
            "unused-fact /deposit: the document lacks 2,900, from \"A deposit of 2,900 is due.\""
        ]
    );
    let table: String = (1..=12).map(|n| format!("bin {} | {}\n", n + 20, n + 50)).collect();
    let found = doubts(json!(true), &table, json!([{"bin": 21, "n": 51}, {"bin": 22, "n": 52}]));
    assert_eq!(found.len(), 10);
}

#[test]
fn a_pack_exempts_paths_and_adds_words() {
    let desk = Desk::new();
    desk.write(
        "pack.toml",
        "format = 1\n[grounding]\nexempt = ['$.score']\nignore = ['$..remark']\n\
         [[vocabulary]]\nid = 'swedish'\nfacts = { numbers = { sju = 7 }, months = { Maj = 5 } }",
    );
    let pack = Pack::load(desk.path("pack.toml")).unwrap();
    let document = json!({"score": 88, "nights": 7, "from": "2025-05-02", "remark": "room 31 on floor 6"});
    let source = "Sju nätter från 2 maj 2025";
    assert_eq!(
        (doubts_of(&pack, source, &document).len(), doubts(json!(true), source, document).len()),
        (0, 3)
    );
    desk.write(
        "pack.toml",
        "format = 1\ngrounding.exempt = ['score']\n[[vocabulary]]\nid = 'x'\nfacts.months.m = 13",
    );
    let faults = Pack::load(desk.path("pack.toml")).unwrap_err().to_string();
    assert!(faults.contains("invalid JSONPath") && faults.contains("from 1 to 12"), "{faults}");
}

#[test]
fn a_secret_of_the_source_is_in_no_message() {
    let schema = json!({"properties": {"pin": {"writeOnly": true}}});
    let found = doubts(schema, "My PIN is 48213.", json!({"pin": "48231"})).concat();
    assert!(found.contains("ungrounded") && !found.contains("482"), "{found}");
}

#[test]
fn the_command_takes_a_source_from_a_file_or_a_line() {
    let desk = Desk::new();
    desk.write("any.json", "true");
    desk.write("order.txt", "Send 12 crates.");
    let normalize = |more: &[&str], stdin: &str| {
        desk.call(&[&["normalize", "--schema=any.json"], more].concat()).stdin(stdin).run()
    };
    assert_has(&normalize(&["--source=order.txt"], "crates: 21").exits(1).stderr, "found 21");
    normalize(&["--source=order.txt", "--allow=ungrounded"], "crates: 21").exits(0);
    normalize(&["--source=absent.txt"], "crates: 21").exits(2);
    normalize(&["--source=-"], "crates: 21").exits(2);
    let lines = "{\"text\": \"n: 5\", \"source\": \"five\"}\n{\"text\": \"n: 5\"}\n{\"text\": \"n: 5\", \"source\": {\"n\": 5}}";
    let reports = normalize(&["--jsonl", "--source=order.txt"], lines).exits(1).json_lines();
    assert!(reports.iter().map(|report| report["problems"].as_array().unwrap().len()).eq([0, 1, 0]));
}

proptest::proptest! {
    #![proptest_config(crate::properties::seeded(256))]

    #[test]
    fn any_text_gets_a_verdict_and_a_place_within_any_source(
        texts in proptest::collection::vec(r"((0|12|9{30}|two|a|half|and|to|May|h|AB|total|点|é|\u{301}|[-.,:;/%$()@'\r\n])( ?)){0,10}", 4),
    ) {
        let schema = json!({"properties": {"total": {"type": "number"}, "date": {}, "name": {}, "ab": {"enum": ["a", "12"]}}});
        let mut options = Options::default();
        options.source = Some(texts[..2].join(" "));
        let document = json!({"name": texts[1], "rows": [{"n": 12, "at": texts[2]}, {&texts[3]: 1e300}]});
        let report = Pack::from_schema(schema).unwrap().normalize_value(&document, &options);
        let (evidence, length) = (report.evidence.unwrap(), options.source.unwrap().chars().count());
        proptest::prop_assert!(evidence.len() == 4 && evidence.iter().all(|item| item.start <= item.end && item.end <= Some(length)));
    }

    #[test]
    fn any_text_bears_itself_out(text in r"((0|1|12|31|2024|007|9{30}|two|a|half|hundred|million|May|pm|e|T|AB|十|万|月|½|[-.,:/%_@+ \n])( ?)){0,14}") {
        let mut options = Options::default();
        options.source = Some(text.as_str().into());
        let report = Pack::from_schema(json!(true)).unwrap().normalize_value(&json!({"values": [text]}), &options);
        proptest::prop_assert!(report.document.is_some() && report.warnings.is_empty(), "{report:?}");
    }
}

#[test]
fn where_both_sides_name_a_unit_the_amounts_must_be_equal() {
    for (source, key, right, wrong) in [
        ("Give 40 mcg.", "dose_mg", json!(0.04), json!(40)),
        ("Give 400 mg.", "dose_mg", json!(400), json!(0.4)),
        ("Give 40 mcg.", "dose", json!("0.04 mg"), json!("40 mg")),
        ("It costs $35.", "priceCents", json!(3500), json!(35)),
        ("It costs $35.", "fee", json!(3500), json!(35)),
        ("Wait 20 seconds.", "timeout_ms", json!(20_000), json!(20)),
        ("Keep it three weeks.", "days", json!(21), json!(3)),
        ("It runs for two (2) years.", "term_months", json!(24), json!(2)),
        ("It costs 49 and weighs 850 g.", "price_usd", json!(49), json!(850)),
        ("Give 40 mcg.", "dose_mg", json!("0.04"), json!("40")),
        ("It took an hour and a half.", "minutes", json!(90), json!(60)),
        ("It was -5 degrees.", "air", json!("-5 degrees"), json!("5 degrees")),
        ("It sent 512 in all.", "response_size", json!(512), json!(215)),
        ("It runs for two years.", "term_months", json!(24), json!(2)),
        ("Take off 0.4%.", "discount_percent", json!(0.4), json!(40)),
        ("Take off 8%.", "discount_pct", json!(0.08), json!(0.8)),
        ("It lasts 2 hours and 10 minutes.", "minutes", json!(130), json!(2)),
        ("Add 2 1/4 cups.", "cups", json!(2.25), json!(2)),
        ("At most 4 MB.", "max_bytes", json!(4_194_304), json!(4)),
        ("Sleep 7 hours.", "sleep_per_day", json!(7), json!(9)),
        ("It takes 45.", "minutes", json!(45), json!(54)),
    ] {
        let described =
            json!({"properties": {key: {"description": if key == "fee" { "In cents." } else { "" }}}});
        let found = |value: Value| doubts(described.clone(), source, json!({key: value}));
        assert_eq!(found(right), [""; 0], "{source}");
        assert!(!found(wrong).is_empty(), "{source}");
    }
}

#[test]
fn the_lost_rows_of_a_long_list_are_missed_though_each_has_one_number() {
    let source: String = (21..40).map(|count| format!("- crates: {count}\n")).collect();
    assert_eq!(of_values(&source, json!([21, 22])).len(), 17);
}

#[test]
fn the_use_of_a_name_that_the_document_defines_is_no_fact() {
    let pack = Pack::load("strategy").unwrap();
    let document = pack.normalize(&crate::common::STRATEGY.replace("ema_40", "trend_9w")).document.unwrap();
    assert_eq!(doubts_of(&pack, "Follow the 40-day EMA.", &document), [""; 0]);
    assert_eq!(doubts_of(&pack, "Follow the 40-day EMA for 9 weeks.", &document).len(), 1);
}
