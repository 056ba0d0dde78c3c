//! A rule's `with`: variables that each hold the list of what some queries find.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::rules::jinja::MATCH_VARIABLES;
use crate::rules::query::selection::Selection;
use crate::rules::scope::Scope;
use crate::rules::when::{Tests, TestsSpec};
use crate::support::{At, Invalid, Strings};

/// Queries, or queries with tests on what they find.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected queries, or a table with `select` and `when`")]
#[schemars(rename = "Binding")]
pub(in crate::rules) enum BindingSpec {
    All(Strings),
    Tested {
        select: Strings,
        #[serde(default)]
        when: Box<TestsSpec>,
    },
}

pub(in crate::rules) struct Binding {
    pub name: String,
    pub select: Selection,
    pub when: Tests,
}

impl Binding {
    pub fn compile(name: &str, spec: &BindingSpec, scope: &mut Scope) -> Result<Self, Invalid> {
        let (select, when) = match spec {
            BindingSpec::All(select) => (scope.selectors.compile(select)?, Tests::default()),
            BindingSpec::Tested { .. } if MATCH_VARIABLES.contains(&name) => {
                return Err(format!("the tests need `{name}` for themselves; choose another name").into());
            }
            BindingSpec::Tested { select, when } => {
                (scope.selectors.compile(select).at("select")?, Tests::compile(when, scope).at("when")?)
            }
        };
        Ok(Self { name: name.into(), select, when })
    }
}
