//! The kind and the place of each value, and the doubts that the places raise.

use rulemend::{Parser, Reply, Toolset};
use serde_json::{Value, json};

use crate::common::{Desk, assert_has};
use crate::grounding::doubts;

/// For each value, its kind and the text at its place.
fn evidence(schema: Value, source: &str, document: Value) -> Vec<String> {
    let text = document.to_string();
    let report = Parser::new(schema).unwrap().try_parse(Reply::from(&*text).source(source));
    let items = report.evidence.unwrap().into_iter().map(|item| {
        let place: String =
            source.chars().take(item.end.unwrap_or(0)).skip(item.start.unwrap_or(0)).collect();
        format!("{} {place}", item.kind).trim_end().into()
    });
    items.collect()
}

fn kind(key: &str, source: &str, value: Value) -> String {
    evidence(json!(true), source, json!({key: value})).remove(0)
}

fn pointers(schema: Value, source: &str, document: Value) -> Vec<String> {
    let found = doubts(schema, source, document);
    found.iter().map(|doubt| doubt.split([' ', ':']).nth(1).unwrap().into()).collect()
}

#[test]
fn every_value_but_null_has_a_kind_and_offsets_count_code_points_of_the_source_as_given() {
    let source = "\u{feff}🧾 Zoë’s Café\r\n\r\n3 pots at £4.50, on 2 May 2024";
    let document = json!({
        "shop": "ZOE'S CAFE", "pots": 3, "price": 4.5, "total": 13.5, "day": "2024-05-02", "currency": "GBP",
        "size": "large", "summary": "A small order.", "paid": true, "clerk": "Imre", "note": null,
    });
    let schema = json!({"properties": {"size": {"enum": ["small", "large"]}}});
    let wanted = [
        "quoted Zoë’s Café",
        "quoted 3",
        "quoted 4.50",
        "derived",
        "converted 2 May 2024",
        "converted £",
        "offered",
        "unchecked",
        "unchecked",
        "unsupported",
    ];
    assert_eq!(evidence(schema, source, document), wanted);
    assert_eq!(Parser::new(json!(true)).unwrap().try_parse("{}").evidence, None);
}

#[test]
fn text_is_found_whatever_its_case_spacing_and_punctuation() {
    for (source, value, wanted) in [
        ("at NORTH-\nFIELD mill", "Northfield Mill", "quoted NORTH-\nFIELD mill"),
        ("LOT 7,9 & 11,\nJALAN ARA", "Lot 7, 9 & 11 Jalan Ara", "quoted LOT 7,9 & 11,\nJALAN ARA"),
        ("in der GROSSEN STRASSE", "Großen Straße", "quoted GROSSEN STRASSE"),
        ("请寄给杭州市的林小舟。", "林小舟", "quoted 林小舟"),
        ("ฉันอยู่ที่เชียงใหม่ครับ", "เชียงใหม่", "quoted เชียงใหม่"),
        ("부산에서 왔어요", "부산", "quoted 부산"),
        ("signed Okafor, Ada", "Ada Okafor", "converted Okafor, Ada"),
        ("by Ada N. Okafor", "Ada Okafor", "converted Ada N. Okafor"),
        ("to 8 Mill Rd, Upper Hythe", "8 Mill Road, Upper Hythe", "converted 8 Mill Rd, Upper Hythe"),
    ] {
        assert_eq!(kind("name", source, value.into()), wanted);
    }
}

#[test]
fn a_name_an_address_or_a_code_must_be_in_the_source() {
    for (key, source, value) in [
        ("who", "Ada Reyes met Imre Okafor.", "Ada Okafor"),
        ("who", "Ask Jonas.", "Jon"),
        ("who", "Ask Jones.", "Jon"),
        ("who", "请寄给林小舟。", "林大舟"),
        ("drug", "Take loratadine.", "lovastatin"),
        ("skill", "We use C++.", "C#"),
        ("email", "From jo.l@post.example", "jol@post.example"),
        ("pressure", "BP 142/88", "88/142"),
        ("name", "Play Drift by Ada Reyes.", "Drift (When I've Gone Far) by Ada Reyes"),
        ("name", "No one signed.", "???"),
        ("blood", "Type A-", "A+"),
        ("state", "Salem or nearby", "OR"),
        ("address", "8 Mill Road, Upper Hythe, tel 9", "9 Mill Road, Upper Hythe"),
        ("address", "8 Mill Road, Upper Hythe", "8 Kiln Road, Upper Hythe"),
        ("ref", "order ZK-77", "ZK-78"),
        (
            "summary",
            "The tower was built in 1931 by the city, which had 1932 homes.",
            "The tower was built in 1932 by the city.",
        ),
    ] {
        assert_eq!(kind(key, source, value.into()), "unsupported", "{value}");
    }
}

#[test]
fn a_summary_or_a_judgement_need_not_be_and_the_mark_overrules_both() {
    let source = "The lamp flickers and then goes dark.";
    for (key, value) in [
        ("sentiment", json!("negative")),
        ("confidence", json!(0.85)),
        ("title", json!("Flickering Lamp Fault")),
        ("fault", json!("It does not stay lit.")),
        ("fault", json!("lamp will not stay on")),
    ] {
        assert_eq!(kind(key, source, value.clone()), "unchecked", "{value}");
    }
    let marked = |is_exempt: bool| json!({"additionalProperties": {"x-rulemend-exempt": is_exempt}, "properties": {"_": {}}});
    assert_eq!(evidence(marked(true), source, json!({"maker": "Lumex"})), ["unchecked"]);
    assert_eq!(evidence(marked(false), source, json!({"sentiment": "negative"})), ["unsupported"]);
}

#[test]
fn an_article_is_a_count_only_of_what_it_stands_before() {
    assert_eq!(kind("rooms", "I need a room.", json!(1)), "converted a");
    assert_eq!(kind("guests", "I need a room.", json!(1)), "unsupported");
    assert_eq!(kind("tickets", "A one-way fare.", json!(1)), "unsupported");
    assert_eq!(kind("tickets", "One fare.", json!(1)), "converted One");
    let schema = || json!({"properties": {"beds": {}, "baths": {}, "day": {}}});
    assert_eq!(pointers(schema(), "A flat with 2 bedrooms.", json!({"beds": 2, "baths": 2})), ["/baths"]);
    assert_eq!(pointers(schema(), "Visit on the 2nd.", json!({"day": "the 2nd", "beds": 2})), ["/beds"]);
    assert_eq!(pointers(schema(), "With 2 bedrooms and 2 baths.", json!({"beds": 2, "baths": 2})), [""; 0]);
}

#[test]
fn a_currency_must_be_the_sources() {
    let schema = || json!({"properties": {"currency": {"enum": ["USD", "EUR"]}}});
    assert_eq!(pointers(schema(), "It is €40.", json!({"price": 40, "currency": "EUR"})), [""; 0]);
    assert_eq!(pointers(schema(), "It is 40.", json!({"price": 40, "currency": "USD"})), [""; 0]);
    assert_eq!(pointers(schema(), "It is €40.", json!({"price": 40, "currency": "USD"})), ["/currency"]);
    assert_eq!(pointers(json!(true), "It is €40.", json!({"price_usd": 40})), ["/price_usd"]);
}

#[test]
fn a_value_is_derived_only_by_a_sum_a_product_or_a_term() {
    let kinds = |source, document| evidence(json!(true), source, document).pop().unwrap();
    let (order, lines) =
        ("2 cups at 4.50 and 5 mats at 3, plus 10% tax", json!([{"n": 2, "at": 4.5}, {"n": 5, "at": 3}]));
    for (source, document, wanted) in [
        (order, json!({"lines": lines, "total": 24}), "derived"),
        (order, json!({"lines": lines, "total": 26.4}), "derived"),
        (order, json!({"lines": lines, "total": 25}), "unsupported"),
        ("2 cups at 4.50 and 5 mats at 3. Total: 20", json!({"lines": lines, "total": 24}), "unsupported"),
        ("for 6 months at $70", json!({"months": 6, "fee": 70, "deposit": 420}), "unsupported"),
        ("Dated 31 January 2025, net 30.", json!({"due": "2025-03-02"}), "derived"),
        ("From 5 May 2025, for two years.", json!({"ends": "2027-05-04"}), "derived"),
        ("From 5 May 2025, for two years.", json!({"ends": "2027-06-05"}), "unsupported"),
        ("From 5 May 2025, for two years.", json!({"from": "2027-05-05"}), "unsupported"),
        ("Today is 5 May 2025. Come tomorrow.", json!({"day": "2025-05-06"}), "derived"),
        ("From 5 May 2025 to 9 May 2025.", json!({"nights": 4}), "derived"),
        ("From 5 May 2025 to 9 May 2025.", json!({"nights": 5}), "unsupported"),
        ("Today is 5 May 2025. Come tomorrow at 9.", json!({"at": "2025-05-06T09:00"}), "derived"),
        ("Today is 5 May 2025. Come tomorrow at 9.", json!({"at": "2025-05-06T11:00"}), "unsupported"),
        ("From 2-3:30pm.", json!({"start": "14:00", "minutes": 90}), "derived"),
        ("From 14:00 to 15:30.", json!({"minutes": 90}), "derived"),
        ("From 5 May 2025 to 9 May 2025.", json!({"guests": 4}), "unsupported"),
    ] {
        assert_eq!(kinds(source, document.clone()), wanted, "{document}");
    }
}

#[test]
fn values_under_each_others_labels_or_in_each_others_rows_are_swapped() {
    let rows = |cups: Value, mats: Value| json!([{"item": "cups", "n": cups}, {"item": "mats", "n": mats}]);
    type Make<'m> = &'m dyn Fn(Value, Value) -> Value;
    let cases: [(&str, Make<'_>, Value, Value); 7] = [
        ("Subtotal: 80\nTotal: 96", &|a, b| json!({"subtotal": a, "total": b}), json!(80), json!(96)),
        ("3 adults, 2 children", &|a, b| json!({"adults": a, "children": b}), json!(3), json!(2)),
        (
            "from Ghent to Lille",
            &|a, b| json!({"from_city": a, "to_city": b}),
            json!("Ghent"),
            json!("Lille"),
        ),
        (
            "Seller: Arbo\nBuyer: Cask",
            &|a, b| json!({"seller": {"name": a}, "buyer": {"name": b}}),
            json!("Arbo"),
            json!("Cask"),
        ),
        (
            "by Arbo (Seller) to Cask (Buyer)",
            &|a, b| json!({"seller": a, "buyer": b}),
            json!("Arbo"),
            json!("Cask"),
        ),
        ("4 cups and 7 mats", &rows, json!(4), json!(7)),
        ("cups | 4\nmats | 7", &rows, json!(4), json!(7)),
    ];
    for (source, make, a, b) in cases {
        assert_eq!(doubts(json!(true), source, make(a.clone(), b.clone())), [""; 0], "{source}");
        assert_eq!(doubts(json!(true), source, make(b, a)).len(), 2, "{source}");
    }
    assert_eq!(doubts(json!(true), "Cups and mats: 4 and 7.", rows(json!(4), json!(7))), [""; 0]);
}

#[test]
fn the_ends_of_a_range_keep_their_order() {
    for (source, keys, start, end) in [
        ("Pays $70-95k.", ["pay_min", "pay_max"], json!(70_000), json!(95_000)),
        ("Turku, 3-6 June 2026", ["check_in", "check_out"], json!("2026-06-03"), json!("2026-06-06")),
        ("Open between 08:15 and 17:45.", ["startTime", "endTime"], json!("08:15"), json!("17:45")),
    ] {
        assert_eq!(pointers(json!(true), source, json!({keys[0]: start, keys[1]: end})), [""; 0]);
        assert_eq!(pointers(json!(true), source, json!({keys[0]: end, keys[1]: start})).len(), 2, "{source}");
    }
    for (source, document) in [
        ("The shift is 22:00-06:00.", json!({"start": "22:00", "end": "06:00"})),
        ("It ranged 90 to 70.", json!({"min": 70, "max": 90})),
        ("Get 90 for 100.", json!({"from_amount": 100, "to_amount": 90})),
    ] {
        assert_eq!(pointers(json!(true), source, document), [""; 0], "{source}");
    }
}

#[test]
fn a_rate_is_not_the_amount_beside_it_and_a_minus_may_follow_an_amount() {
    for (source, key, value, is_right) in [
        ("VAT (19%) €57.00", "vat", 19.0, false),
        ("Fee: $12 (3%)", "fee", 3.0, false),
        ("VAT (19%) €57.00", "vat", 57.0, true),
        ("VAT (19%) €57.00", "vat_rate", 19.0, true),
        ("VAT 19%", "vat", 19.0, true),
        ("VOUCHER 2.50-\nThanks", "price", 2.5, false),
        ("VOUCHER 2.50-\nThanks", "price", -2.5, true),
        ("VOUCHER 2.50-\nThanks", "discount", 2.5, true),
        ("a 2.50- or 3.00-metre pole", "length", 2.5, true),
    ] {
        assert_eq!(pointers(json!(true), source, json!({key: value})).is_empty(), is_right, "{source} {key}");
    }
}

#[test]
fn an_operator_must_say_what_the_source_says_of_its_number() {
    for (source, right, wrong) in [
        ("above deck 6", ">", ">="),
        ("no more than 6 berths", "<=", ">"),
        ("6 berths or more", "gte", "eq"),
        ("under $6", "less_than", "greater_than"),
        ("size >= 6", ">=", ">"),
        ("6 GB of memory or more", ">=", "<="),
        ("高于6", ">", "<"),
    ] {
        let filter = |op| json!([{"op": op, "value": 6}]);
        assert_eq!(pointers(json!(true), source, filter(right)), [""; 0], "{source}");
        assert_eq!(pointers(json!(true), source, filter(wrong)), ["/0/op"], "{source}");
    }
    let rule = |source, rule: &str| doubts(json!(true), source, json!({"rule": rule}));
    assert_has(&rule("Buy if RSI is below 30.", "rsi > 30")[0], "the given text means <, in");
    assert_has(&rule("Buy the top 5 percent.", "roa > 0.05")[0], "means a ranking");
    for (source, right) in [
        ("Buy the top 5.", "roa_rank <= 5"),
        ("Buy if RSI is below 30.", "rsi < 30"),
        ("Buy if RSI is below 30.", "30 > rsi"),
        ("Buy if it is below -80.", "r < -80"),
        ("Avoid shares under $5.", "close >= 5"),
        ("Sell if it is down more than 5%.", "change < -0.05"),
        ("RSI crosses above 30.", "rsi > 30 and prior <= 30"),
        ("Buy any, skipping those under $5.", "close >= 5"),
        ("A price over 200 is too high.", "price <= 200"),
        ("Filed over the last 30 days.", "age <= 30"),
        ("Buy 3% below the mean.", "close < mean * 0.97"),
        ("Le 6 est trop peu.", "x > 6"),
    ] {
        assert_eq!(rule(source, right), [""; 0], "{source}");
    }
    let inclusive = || json!({"properties": {"op": {"enum": ["gte", "lte"]}}});
    assert_eq!(pointers(inclusive(), "over 6", json!({"op": "gte", "value": 6})), [""; 0]);
    assert_eq!(pointers(inclusive(), "over 6", json!({"op": "lte", "value": 6})), ["/op"]);
}

#[test]
fn a_number_under_the_label_of_an_empty_field_is_for_no_other() {
    let schema =
        || json!({"properties": {"rule": {}, "exits": {"properties": {"stop_loss": {"type": "number"}}}}});
    let rule = |source, rule: &str| pointers(schema(), source, json!({"rule": rule}));
    assert_eq!(rule("Buy on yield, with a stop loss of 9%.", "yield > 0.09"), ["/rule"]);
    assert_eq!(rule("Use a stop loss of 9%.", "stop_loss == 0.09"), [""; 0]);
}

#[test]
fn a_plain_stop_and_a_trailing_one_are_told_apart() {
    let parser = rulemend::Pack::load("strategy").unwrap().parser().unwrap();
    let passes = |task, exit| {
        let strategy = format!(
            "{{metadata: {{name: Rising, strategy_type: momentum, rebalancing_frequency: M}}, exit_conditions: {{{exit}}}, \
            indicators: {{technical_indicators: [{{name: obv, type: OBV}}]}}, entry_conditions: close > open}}"
        );
        parser.try_parse(Reply::from(&*strategy).source(task)).document.is_some()
    };
    let (plain, trailing) = ("stop_loss_pct: 0.06", "trailing_stop: {trail_percent: 0.06}");
    for task in ["Use a stop loss of 6%.", "Stop out at 6%.", "止损6%。"] {
        assert_eq!((passes(task, plain), passes(task, trailing)), (true, false), "{task}");
    }
    for task in ["Use a trailing stop loss of 6%.", "Stop out at 6% below the peak.", "移动止损6%。"] {
        assert!(passes(task, trailing), "{task}");
    }
    assert!(!passes("Use a 6% trailing stop.", plain));
}

#[test]
fn one_place_does_not_support_two_fields() {
    let schema = || json!({"properties": {"film": {}, "cinema": {}, "billing": {}, "shipping": {}}});
    assert_eq!(
        pointers(schema(), "Seats for Dune.", json!({"film": "Dune", "cinema": "Dune"})),
        ["/film", "/cinema"]
    );
    assert_eq!(
        pointers(schema(), "Billing/shipping: Oslo", json!({"billing": "Oslo", "shipping": "Oslo"})),
        [""; 0]
    );
    let both = |first: &str, second: &str, source, value: Value| {
        pointers(json!({"properties": {first: {}, second: {}}}), source, json!({first: value, second: value}))
    };
    assert_eq!(both("author", "artist", "Written and drawn by Ada Reyes.", json!("Ada Reyes")), [""; 0]);
    assert_eq!(both("stop_loss", "take_profit", "Stop loss and take profit at 9%.", json!(0.09)), [""; 0]);
    let line = |item, count| json!([{"item": item, "quantity": count}]);
    assert_eq!(pointers(json!(true), "6 x peg", line("6 x peg", 6)), ["/0/item"]);
    assert_eq!(pointers(json!(true), "6 x peg", line("peg", 6)), [""; 0]);
    assert_eq!(pointers(json!(true), "6 x 6 mm peg", line("6 mm peg", 6)), [""; 0]);
    assert_eq!(pointers(json!(true), "1 kg rice", line("1 kg rice", 1)), [""; 0]);
}

#[test]
fn one_place_does_not_support_two_items() {
    let cup = json!({"item": "cup", "n": 4});
    assert_eq!(pointers(json!(true), "cup x 4", json!([cup, cup])), ["/1/item"]);
    assert_eq!(pointers(json!(true), "cup x 4\ncup x 4", json!([cup, cup])), [""; 0]);
    assert_eq!(pointers(json!(true), "cup x 4, mat x 7", json!([cup, {"item": "mat", "n": 4}])), ["/1/n"]);
    assert_eq!(
        pointers(json!(true), "cup and mat, 4 of each", json!([cup, {"item": "mat", "n": 4}])),
        [""; 0]
    );
}

#[test]
fn what_the_document_lacks_is_a_doubt_only_where_a_field_fits_it() {
    let schema = || {
        json!({"properties": {
            "what": {"type": "string"}, "city": {"type": "string"}, "date": {"type": "string"}, "budget": {"type": "number"},
            "seat": {"enum": ["aisle", "window"]}, "refundable": {"type": "boolean"}, "agent": {"type": "string"},
        }})
    };
    let lacking = |more: &str| pointers(schema(), &format!("A flight {more}."), json!({"what": "flight"}));
    for (more, field) in [
        ("to Tromsø", "/city"),
        ("to 40 Harbour Road", "/city"),
        ("on the 9th", "/date"),
        ("for tomorrow", "/date"),
        ("under $300", "/budget"),
        ("by the window", "/seat"),
        ("that is refundable", "/refundable"),
        ("please. Agent: Kiran", "/agent"),
    ] {
        assert_eq!(lacking(more), [field], "{more}");
    }
    for more in ["as I said 3 times", "with my 20 kg bag", "on an Airbus 320", "please. Agent: none"] {
        assert_eq!(lacking(more), [""; 0], "{more}");
    }
}

#[test]
fn a_row_of_a_table_is_missed_and_the_lines_around_the_table_are_not() {
    let bill = "Table 4\nTea 2.50\nBun 1.80\nSoup 6.00\nTotal 10.30\nCash 20.00\nChange 9.70";
    let rows = [("Tea", 2.5), ("Bun", 1.8), ("Soup", 6.0)]
        .map(|(item, price)| json!({"item": item, "price": price}));
    assert_eq!(doubts(json!(true), bill, json!(rows)), [""; 0]);
    assert_eq!(
        doubts(json!(true), bill, json!(rows[..2])),
        ["unused-fact a list in the document lacks \"Soup 6.00\""]
    );
}

#[test]
fn a_clause_of_a_list_is_missed_and_so_is_a_row_beside_an_open_one() {
    let doses = "Takes aspirin 75 mg, iron 200 mg and zinc 15mg. Weighs 70 kg, walks 3 km.";
    let rows =
        [("aspirin", 75), ("iron", 200), ("zinc", 15)].map(|(name, mg)| json!({"name": name, "mg": mg}));
    assert_eq!(doubts(json!(true), doses, json!(rows)), [""; 0]);
    assert_has(&doubts(json!(true), doses, json!(rows[..2]))[0], "lacks \"zinc 15mg");

    let jobs = "Arbo, May 2011 – June 2014\nCask, July 2014 – May 2019\nLumex, June 2019 – now";
    let rows = [("Arbo", "2011-05"), ("Cask", "2014-07"), ("Lumex", "2019-06")]
        .map(|(at, from)| json!({"at": at, "from": from}));
    assert_eq!(doubts(json!(true), jobs, json!(rows)), [""; 0]);
    assert_has(&doubts(json!(true), jobs, json!([rows[0], rows[2]]))[0], "lacks \"Cask");
}

#[test]
fn an_item_of_a_labelled_line_is_missed() {
    let note = "Allergies: nuts, latex and soy. Seen by Imre, nurse.";
    assert_eq!(doubts(json!(true), note, json!({"allergies": ["nuts", "latex", "soy"]})), [""; 0]);
    assert_has(&doubts(json!(true), note, json!({"allergies": ["nuts", "soy"]}))[0], "lacks \"latex\"");
    assert_eq!(doubts(json!(true), "Tools: saw, awl, etc.", json!({"tools": ["saw", "awl"]})), [""; 0]);
    let tools = |tools: Value| {
        doubts(json!(true), "The tools are saw, awl and rasp, good luck.", json!({"tools": tools}))
    };
    assert_eq!(tools(json!(["saw", "awl", "rasp"])), [""; 0]);
    assert_has(&tools(json!(["saw", "rasp"]))[0], "lacks \"awl\"");
}

#[test]
fn a_row_with_only_a_price_is_one_piece_and_a_total_is_the_number_under_its_label() {
    let tea = json!({"name": "Tea", "qty": 1, "price": 2.5});
    assert_eq!(pointers(json!(true), "TEA 2.50\nTEA 2.50", json!([tea, tea])), [""; 0]);
    let open = json!({"properties": {"points": {"type": "number"}, "tax": {"type": "number"}}});
    assert_eq!(
        pointers(open, "Tel 020 7946 0123\nTEA $2.50\nTOTAL $2.50\nCASH $5.00", json!({"total": 2.5})),
        [""; 0]
    );
    assert_eq!(pointers(json!(true), "TEA 3 2.50", json!([tea])), ["/0/qty"]);
    assert_eq!(pointers(json!(true), "TOTAL RM31.00\nCASH 50.00", json!({"total": 50})), ["/total"]);
    assert_eq!(pointers(json!(true), "TOTAL 31.02\nAMOUNT DUE 31.00", json!({"total": 31})), [""; 0]);
}

#[test]
fn an_option_with_synonyms_must_be_the_one_that_the_task_names() {
    let parser = rulemend::Pack::load("strategy").unwrap().parser().unwrap();
    let strategy = "{metadata: {name: Cheap, strategy_type: momentum, rebalancing_frequency: W-TUE}, \
        indicators: {fundamental_factors: [{name: x, field: PB_ratio}]}, entry_conditions: x < 2}";
    let faults = |task| {
        Vec::from_iter(
            parser
                .try_parse(Reply::from(strategy).source(task))
                .problems
                .into_iter()
                .map(|fault| fault.pointer),
        )
    };
    assert_eq!(faults("On Tuesdays, buy at a price-to-book under 2."), [""; 0]);
    assert_eq!(faults("Buy below 2 times book value."), [""; 0]);
    assert_eq!(
        faults("Monthly, buy at a P/E under 2."),
        ["/metadata/rebalancing_frequency", "/indicators/fundamental_factors/0/field"]
    );
}

#[test]
fn calls_have_evidence_and_one_call_need_not_hold_all_of_the_source() {
    let tools = json!([{"name": "water", "input_schema": {"properties": {"plant": {"type": "string"}, "ml": {"type": "integer"}}}}]);
    let reply = Reply::from(r#"{"name": "water", "arguments": {"plant": "ivy"}}"#)
        .source("The ivy, and 90 ml for the fern.");
    let report = Toolset::new(&tools).unwrap().try_parse(reply).report;
    let wanted = json!([{"pointer": "/0/arguments/plant", "kind": "quoted", "start": 4, "end": 7}]);
    assert_eq!((json!(report.evidence), report.problems), (wanted, vec![]));
}

#[test]
fn the_command_underlines_each_value_and_counts_a_files_own_line_ends() {
    let desk = Desk::new();
    desk.write("any.json", "true");
    desk.write("secret.json", r#"{"properties": {"pin": {"writeOnly": true}}}"#);
    desk.write("order.txt", "Hello.\r\nSend 12 crates to Ghent.\r\n");
    let run = |flags: [&str; 2]| {
        desk.call(&["normalize", "--source=order.txt", flags[0], flags[1]])
            .stdin("{crates: 12, to: Ghent, by: Imre}")
            .run()
            .exits(1)
    };
    let shown = run(["--schema=any.json", "--explain"]).stderr;
    for part in [
        "2 | Send 12 crates to Ghent.",
        "^^           ^^^^^ /to: quoted",
        "/crates: quoted",
        "/by: unsupported",
    ] {
        assert_has(&shown, part);
    }
    assert!(!run(["--schema=secret.json", "--explain"]).stderr.contains("Send"));
    let report: Value = serde_json::from_str(&run(["--schema=any.json", "--report"]).stdout).unwrap();
    assert_eq!(
        report["evidence"][0],
        json!({"pointer": "/crates", "kind": "quoted", "start": 13, "end": 15})
    );
}
