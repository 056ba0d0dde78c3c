//! The places that a pack does not hold to a source.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::rules::Paths;
use crate::support::{Faults, Section};

/// The places that are not checked against a source, as JSONPath queries. Each covers all that is below it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GroundingSpec {
    /// Values that the source need not state, such as a score.
    exempt: Vec<String>,
    /// Names and remarks. They are exempt too, and a fact that stands only there is unused.
    ignore: Vec<String>,
}

/// The lists of all of a pack's files.
#[derive(Default)]
pub(crate) struct Exemptions {
    pub(super) exempt: Paths,
    pub(super) ignore: Paths,
}

impl Exemptions {
    pub fn compile(sections: &[Section<'_, GroundingSpec>], faults: &mut Faults) -> Self {
        let mut paths = |key, list: fn(&GroundingSpec) -> &[String]| {
            let mut paths = Paths::default();
            for (file, spec) in sections {
                for (index, source) in list(spec).iter().enumerate() {
                    let keys = ["grounding", key, &index.to_string()];
                    paths.add(source).unwrap_or_else(|why| faults.add_in(file, &keys, why));
                }
            }
            paths
        };
        Self { exempt: paths("exempt", |spec| &spec.exempt), ignore: paths("ignore", |spec| &spec.ignore) }
    }
}
