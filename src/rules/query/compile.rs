//! From the parser's syntax tree to a checked query. What RFC 9535 calls ill-typed is refused here.

use jsonpath_rust::parser::model as ast;
use jsonpath_rust::parser::parse_json_path;
use regex::Regex;
use serde_json::Number;

use super::{Comparison, Filter, Operand, Pattern, Query, Relative, Segment, Selector, plain};
use crate::tree::Data;

impl Query {
    pub fn parse(source: &str) -> Result<Self, String> {
        let in_full = || segments(&parse(source, 0)?.segments);
        let plainly = |steps| {
            plain::segments(steps)
                .or_else(|| plain::segments_with_filter(steps, |part| Filter::parse_in_full(part).ok()))
        };
        Ok(Self { segments: source.strip_prefix('$').and_then(plainly).map_or_else(in_full, Ok)? })
    }
}

impl Filter {
    pub fn parse(source: &str) -> Result<Self, String> {
        // A fault is looked for in the whole, so that its position is right.
        plain::filter(source, plain::MOST_LEVELS, |part| Self::parse_in_full(part).ok())
            .map_or_else(|| Self::parse_in_full(source), Ok)
    }

    fn parse_in_full(source: &str) -> Result<Self, String> {
        match &parse(&format!("$[?{source}]"), 3)?.segments[..] {
            [ast::Segment::Selector(ast::Selector::Filter(only))] => filter(only),
            _ => Err("expected one filter expression, such as `@.size > 3`".into()),
        }
    }
}

impl Relative {
    pub(super) fn new(from_root: bool, segments: Vec<Segment>) -> Self {
        let is_singular = segments.iter().all(|step| {
            !step.descends && matches!(step.selectors[..], [Selector::Name(..) | Selector::Index(_)])
        });
        Self { from_root, segments, is_singular }
    }

    /// Parses a query for one node, such as `@` or `@.kind`.
    pub fn parse_singular(source: &str) -> Result<Self, String> {
        match Filter::parse(source)? {
            Filter::Exists(query) if query.is_singular => Ok(query),
            _ => Err("expected a query for one node, such as `@` or `@.kind`".into()),
        }
    }
}

/// `added` is how many characters were put before the user's text.
fn parse(source: &str, added: usize) -> Result<ast::JpQuery, String> {
    // The grammar backtracks, so its time doubles with each level of brackets.
    let levels = source.bytes().scan(0_i32, |depth, byte| {
        *depth += i32::from(matches!(byte, b'(' | b'[')) - i32::from(matches!(byte, b')' | b']'));
        Some(*depth)
    });
    if levels.max().unwrap_or(0) > 8 {
        return Err("its brackets nest deeper than 8 levels".into());
    }
    parse_json_path(source.trim()).map_err(|error| {
        let error = error.to_string();
        let column = error
            .split_once("--> ")
            .and_then(|(_, rest)| rest.lines().next()?.split_once(':')?.1.trim().parse::<usize>().ok());
        match column {
            Some(column) => {
                format!("it stops making sense at character {}", column.saturating_sub(added).max(1))
            }
            None => error,
        }
    })
}

fn segments(segments: &[ast::Segment]) -> Result<Vec<Segment>, String> {
    segments.iter().map(segment).collect()
}

fn segment(parsed: &ast::Segment) -> Result<Segment, String> {
    Ok(match parsed {
        ast::Segment::Descendant(inner) => Segment { descends: true, ..segment(inner)? },
        ast::Segment::Selector(one) => Segment { descends: false, selectors: vec![selector(one)?] },
        ast::Segment::Selectors(all) => {
            Segment { descends: false, selectors: all.iter().map(selector).collect::<Result<_, _>>()? }
        }
    })
}

fn selector(parsed: &ast::Selector) -> Result<Selector, String> {
    Ok(match parsed {
        ast::Selector::Name(name) => Selector::name(name),
        ast::Selector::Wildcard => Selector::Wildcard,
        ast::Selector::Index(index) => Selector::Index(*index),
        ast::Selector::Slice(start, end, step) => Selector::Slice(*start, *end, step.unwrap_or(1)),
        ast::Selector::Filter(parsed) => Selector::Filter(filter(parsed)?),
    })
}

fn filter(parsed: &ast::Filter) -> Result<Filter, String> {
    let negated = |filter: Filter, not: bool| if not { Filter::Not(Box::new(filter)) } else { filter };
    Ok(match parsed {
        ast::Filter::Or(all) => Filter::Any(all.iter().map(filter).collect::<Result<_, _>>()?),
        ast::Filter::And(all) => Filter::All(all.iter().map(filter).collect::<Result<_, _>>()?),
        ast::Filter::Atom(ast::FilterAtom::Filter { expr, not }) => negated(filter(expr)?, *not),
        ast::Filter::Atom(ast::FilterAtom::Test { expr, not }) => negated(test(expr)?, *not),
        ast::Filter::Atom(ast::FilterAtom::Comparison(parsed)) => {
            let (left, comparison, right, not) = match &**parsed {
                ast::Comparison::Eq(a, b) => (a, Comparison::Equal, b, false),
                ast::Comparison::Ne(a, b) => (a, Comparison::Equal, b, true),
                ast::Comparison::Lt(a, b) | ast::Comparison::Gt(b, a) => (a, Comparison::Less, b, false),
                ast::Comparison::Lte(a, b) | ast::Comparison::Gte(b, a) => {
                    (a, Comparison::LessOrEqual, b, false)
                }
            };
            negated(Filter::Compare(comparable(left)?, comparison, comparable(right)?), not)
        }
    })
}

fn test(parsed: &ast::Test) -> Result<Filter, String> {
    let (text, pattern, whole) = match parsed {
        ast::Test::RelQuery(steps) => return Ok(Filter::Exists(Relative::new(false, segments(steps)?))),
        ast::Test::AbsQuery(query) => {
            return Ok(Filter::Exists(Relative::new(true, segments(&query.segments)?)));
        }
        ast::Test::Function(function) => match &**function {
            ast::TestFunction::Match(text, pattern) => (text, pattern, true),
            ast::TestFunction::Search(text, pattern) => (text, pattern, false),
            ast::TestFunction::Custom(name, _) => return Err(format!("RFC 9535 has no function `{name}`")),
            _ => return Err("`length`, `count` and `value` give a value, which must be compared".into()),
        },
    };
    let pattern = match argument(pattern)? {
        Operand::Literal(literal) => {
            Pattern::Fixed(regex(literal.as_str().ok_or("a pattern must be a string")?, whole)?)
        }
        found => Pattern::Found(found, whole),
    };
    Ok(Filter::Matches { text: argument(text)?, pattern })
}

/// In an RFC 9485 pattern, `.` matches neither `\n` nor `\r`.
pub(super) fn regex(pattern: &str, whole: bool) -> Result<Regex, String> {
    crate::support::rule_file::regex(&if whole {
        format!(r"(?R)\A(?:{pattern})\z")
    } else {
        format!("(?R){pattern}")
    })
}

fn literal(parsed: &ast::Literal) -> Operand {
    Operand::Literal(
        match parsed {
            ast::Literal::Int(integer) => Data::Number((*integer).into()),
            ast::Literal::Float(float) => Number::from_f64(*float).map_or(Data::Null, Data::Number),
            ast::Literal::String(text) => Data::String(text.clone().into()),
            ast::Literal::Bool(flag) => Data::Bool(*flag),
            ast::Literal::Null => Data::Null,
        }
        .into(),
    )
}

fn comparable(parsed: &ast::Comparable) -> Result<Operand, String> {
    let (from_root, steps) = match parsed {
        ast::Comparable::Literal(parsed) => return Ok(literal(parsed)),
        ast::Comparable::Function(parsed) => return function(parsed),
        ast::Comparable::SingularQuery(ast::SingularQuery::Current(steps)) => (false, steps),
        ast::Comparable::SingularQuery(ast::SingularQuery::Root(steps)) => (true, steps),
    };
    let selectors = steps.iter().map(|step| match step {
        ast::SingularQuerySegment::Index(index) => Selector::Index(*index),
        ast::SingularQuerySegment::Name(name) => Selector::name(name),
    });
    Ok(Operand::Value(Relative::new(
        from_root,
        selectors.map(|only| Segment { descends: false, selectors: vec![only] }).collect(),
    )))
}

fn function(parsed: &ast::TestFunction) -> Result<Operand, String> {
    match parsed {
        ast::TestFunction::Length(of) => Ok(Operand::Length(Box::new(argument(of)?))),
        ast::TestFunction::Count(of) => nodes(of).map(Operand::Count),
        ast::TestFunction::Value(of) => nodes(of).map(Operand::Value),
        _ => Err("`match` and `search` give true or false, not a value".into()),
    }
}

fn nodes(parsed: &ast::FnArg) -> Result<Relative, String> {
    match parsed {
        ast::FnArg::Test(parsed) if let Filter::Exists(query) = test(parsed)? => Ok(query),
        _ => Err("this function takes a query".into()),
    }
}

fn argument(parsed: &ast::FnArg) -> Result<Operand, String> {
    match parsed {
        ast::FnArg::Literal(parsed) => Ok(literal(parsed)),
        ast::FnArg::Test(inner) if let ast::Test::Function(parsed) = &**inner => function(parsed),
        _ => match nodes(parsed)? {
            query if query.is_singular => Ok(Operand::Value(query)),
            _ => Err("this function takes one value, but the query may find several".into()),
        },
    }
}
