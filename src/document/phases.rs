//! Phases: in each, the schema's repairs take turns with a pack's rules.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::rules::{Engine, EngineSpec, Lints};
use crate::schema::{Coercion, Coercions};
use crate::support::{Faults, Limits, Section};

/// Where a pack lists no phases: the one whose rules see a reply before any repair that the schema leads.
const WRITTEN: &str = "written";

/// Rules that run together until they settle.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Phase")]
pub(crate) struct PhaseSpec {
    /// The name that rules give as their `phase`.
    name: String,
    /// The repairs that the schema leads in this phase, before its rules.
    #[serde(default)]
    coerce: Vec<Coercion>,
}

pub(crate) struct Phases {
    pub engine: Engine,
    /// One set for each phase.
    pub(super) coercions: Vec<Coercions>,
}

impl Phases {
    pub fn has_rules(&self) -> bool {
        self.engine.rules().next().is_some()
    }

    /// The first phase, if the schema takes no wrapper off before that phase's rules have run.
    pub fn before_wrappers(&self) -> Option<&str> {
        let first = self.engine.phases.first().filter(|_| !self.coercions[0].has(Coercion::Wrappers));
        first
            .map(|phase| &*phase.name)
            .or((self.engine.phases.len() == 1 && !self.has_rules()).then_some(WRITTEN))
    }

    pub fn compile(
        listed: Option<Section<'_, Vec<PhaseSpec>>>,
        rules: &EngineSpec<'_>,
        limits: Limits,
        lints: Option<Lints<'_>>,
        faults: &mut Faults,
    ) -> Self {
        let structure = Coercions::of(&[Coercion::Keys, Coercion::Wrappers, Coercion::Encoded]);
        let (names, coercions) = match listed {
            Some((file, specs)) => {
                for (index, PhaseSpec { name, .. }) in specs.iter().enumerate() {
                    if specs[..index].iter().any(|earlier| earlier.name == *name) {
                        let message = format!("the phase `{name}` is listed twice");
                        faults.add_in(file, &["phase", &index.to_string(), "name"], message);
                    }
                }
                specs.iter().map(|spec| (spec.name.as_str(), Coercions::of(&spec.coerce))).unzip()
            }
            None if rules.rules.is_empty() => (vec!["values"], vec![Coercions::ALL]),
            None => {
                (vec![WRITTEN, "structure", "values"], vec![Coercions::of(&[]), structure, Coercions::ALL])
            }
        };
        let default_phase = usize::from(listed.is_none() && names.len() > 1);
        Self { engine: rules.compile(&names, default_phase, limits, lints, faults), coercions }
    }
}
