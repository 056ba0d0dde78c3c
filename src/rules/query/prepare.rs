//! Mends a parsed query where jsonpath-rust 1.0.13 departs from RFC 9535.
//!
//! The library takes ill-typed calls and invalid patterns, which are refused here. What it would evaluate
//! wrongly is rewritten as a call of one of the functions in `queryable`.

use jsonpath_rust::parser::model::{
    Comparable, Comparison, Filter, FilterAtom, FnArg, JpQuery, Literal, Segment, Selector, SingularQuery,
    SingularQuerySegment, Test, TestFunction,
};

use super::queryable::{COUNT, EQUAL, ITSELF, LESS, LESS_OR_EQUAL, MATCH, SEARCH, pattern};
use super::walk::selectors_of;

type Prepared = Result<(), String>;

#[derive(Default)]
pub(super) struct Preparer {
    /// Whether a filter so far had a `$`.
    pub reads_root: bool,
}

impl Preparer {
    pub fn segments(&mut self, segments: &mut [Segment]) -> Prepared {
        segments.iter_mut().try_for_each(|segment| match segment {
            Segment::Descendant(inner) => self.segments(std::slice::from_mut(inner)),
            Segment::Selector(only) => self.selector(only),
            Segment::Selectors(all) => all.iter_mut().try_for_each(|selector| self.selector(selector)),
        })
    }

    fn selector(&mut self, selector: &mut Selector) -> Prepared {
        if let Selector::Filter(filter) = selector { self.filter(filter) } else { Ok(()) }
    }

    pub fn filter(&mut self, filter: &mut Filter) -> Prepared {
        match filter {
            Filter::Or(parts) | Filter::And(parts) => parts.iter_mut().try_for_each(|part| self.filter(part)),
            Filter::Atom(FilterAtom::Filter { expr, .. }) => self.filter(expr),
            Filter::Atom(FilterAtom::Test { expr, .. }) => self.test(expr),
            Filter::Atom(FilterAtom::Comparison(comparison)) => {
                if let Some(exact) = self.comparison(comparison)? {
                    *filter = Filter::Atom(exact);
                }
                Ok(())
            }
        }
    }

    /// The library compares numbers as floats and within a tolerance, so all but small integers get a test of ours.
    fn comparison(&mut self, comparison: &mut Comparison) -> Result<Option<FilterAtom>, String> {
        let (left, name, right, not) = match comparison {
            Comparison::Eq(a, b) => (a, EQUAL, b, false),
            Comparison::Ne(a, b) => (a, EQUAL, b, true),
            Comparison::Lt(a, b) | Comparison::Gt(b, a) => (a, LESS, b, false),
            Comparison::Lte(a, b) | Comparison::Gte(b, a) => (a, LESS_OR_EQUAL, b, false),
        };
        let is_exact = is_small_integer(left) && is_small_integer(right);
        for side in [&mut *left, &mut *right] {
            match side {
                Comparable::Function(function) => self.value_function(function)?,
                Comparable::SingularQuery(SingularQuery::Root(_)) => self.reads_root = true,
                _ => {}
            }
        }
        let call = || TestFunction::Custom(name.into(), vec![as_argument(left), as_argument(right)]);
        Ok((!is_exact).then(|| FilterAtom::test(Test::Function(call().into()), not)))
    }

    fn test(&mut self, test: &mut Test) -> Prepared {
        let Test::Function(function) = test else { return self.query(test) };
        let (name, text, expected) = match &mut **function {
            TestFunction::Match(text, expected) => (MATCH, text, expected),
            TestFunction::Search(text, expected) => (SEARCH, text, expected),
            TestFunction::Custom(name, _) => return Err(format!("RFC 9535 has no function `{name}`")),
            _ => return Err("`length`, `count` and `value` give a value, which must be compared".into()),
        };
        match expected {
            FnArg::Literal(Literal::String(source)) => pattern(source, name == MATCH).map(drop)?,
            FnArg::Literal(_) => return Err("a pattern must be a string".into()),
            _ => self.value(expected)?,
        }
        self.value(text)?;
        // The library replaces every `.` of a pattern, which breaks `(?s).` and `[[:alpha:].]`.
        **function = TestFunction::Custom(name.into(), vec![text.clone(), expected.clone()]);
        Ok(())
    }

    fn query(&mut self, query: &mut Test) -> Prepared {
        let (segments, is_relative) = match query {
            Test::RelQuery(segments) => (segments, true),
            Test::AbsQuery(query) => (&mut query.segments, false),
            Test::Function(_) => return Err(TAKES_A_QUERY.into()),
        };
        self.reads_root |= !is_relative;
        self.segments(segments)?;
        // The library takes a filter right after `@` for a test of `@`, and not of its children.
        let first = segments.first().map_or(&[][..], selectors_of);
        if is_relative && first.iter().any(|selector| matches!(selector, Selector::Filter(_))) {
            segments.insert(0, Segment::name(ITSELF));
        }
        Ok(())
    }

    fn nodes(&mut self, argument: &mut FnArg) -> Prepared {
        if let FnArg::Test(query) = argument { self.query(query) } else { Err(TAKES_A_QUERY.into()) }
    }

    fn value(&mut self, argument: &mut FnArg) -> Prepared {
        let FnArg::Test(test) = argument else {
            return if argument.is_lit() { Ok(()) } else { Err(TAKES_A_QUERY.into()) };
        };
        match &mut **test {
            Test::Function(function) => self.value_function(function),
            Test::RelQuery(segments) | Test::AbsQuery(JpQuery { segments }) if !is_singular(segments) => {
                Err("this function takes one value, but the query may find several".into())
            }
            query => self.query(query),
        }
    }

    fn value_function(&mut self, function: &mut TestFunction) -> Prepared {
        match function {
            TestFunction::Length(of) => self.value(of),
            TestFunction::Value(of) => self.nodes(of),
            TestFunction::Count(of) => {
                self.nodes(of)?;
                // The library's count of no nodes is not 0.
                *function = TestFunction::Custom(COUNT.into(), vec![of.clone()]);
                Ok(())
            }
            _ => Err("`match` and `search` give true or false, not a value".into()),
        }
    }
}

const TAKES_A_QUERY: &str = "this function takes a query";

/// An integer that a float holds exactly. The parser takes no literal that is larger.
fn is_small_integer(side: &Comparable) -> bool {
    use TestFunction::{Count, Length};
    matches!(side, Comparable::Literal(Literal::Int(_)) | Comparable::Function(Length(_) | Count(_)))
}

pub(super) fn is_singular(segments: &[Segment]) -> bool {
    segments
        .iter()
        .all(|segment| matches!(segment, Segment::Selector(Selector::Name(_) | Selector::Index(_))))
}

pub(super) fn as_argument(side: &Comparable) -> FnArg {
    let segments = |steps: &[SingularQuerySegment]| {
        let segments = steps.iter().map(|step| match step {
            SingularQuerySegment::Name(name) => Segment::name(name),
            SingularQuerySegment::Index(index) => Segment::Selector(Selector::Index(*index)),
        });
        segments.collect()
    };
    FnArg::Test(Box::new(match side {
        Comparable::Literal(literal) => return FnArg::Literal(literal.clone()),
        Comparable::Function(function) => Test::Function(function.clone().into()),
        Comparable::SingularQuery(SingularQuery::Current(steps)) => Test::RelQuery(segments(steps)),
        Comparable::SingularQuery(SingularQuery::Root(steps)) => {
            Test::AbsQuery(JpQuery::new(segments(steps)))
        }
    }))
}
