//! `move`: takes a value elsewhere. A container that this empties goes too.

use super::prelude::*;
use crate::support::spelling::LooseMap;

/// A place starts at the root (`$`), at what holds the match (`^`), or a level higher (`^^`).
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Move")]
pub(crate) struct Spec {
    /// The new place, such as `$.limits.daily`, or `^^.files[]` for the end of a list.
    to: Option<String>,
    /// In place of `to`: the object that takes the value under its present key.
    into: Option<String>,
    /// In place of `to`: a table from each key to the object that takes it.
    homes: Option<TableSpec>,
}

struct Destination {
    /// `None` starts at the root.
    levels_up: Option<usize>,
    steps: Vec<Step>,
}

enum Move {
    To(Destination),
    Into(Destination),
    Homes(LooseMap<Destination>, Arc<Table>),
}

pub(in crate::rules) fn compile(spec: &Spec, scope: &mut Scope) -> CompiledOperation {
    Ok(Box::new(match (&spec.to, &spec.into, &spec.homes) {
        (Some(place), None, None) => Move::To(Destination::parse(place, false).at("to")?),
        (None, Some(place), None) => Move::Into(Destination::parse(place, true).at("into")?),
        (None, None, Some(homes)) => {
            let table = scope.table(homes).at("homes")?;
            let parse = |(key, place): &(String, serde_json::Value)| {
                let home = Destination::parse(place.as_str().unwrap_or_default(), true);
                home.map(|home| (key.clone(), home)).map_err(|why| format!("the home of `{key}`: {why}"))
            };
            let homes = table.entries().iter().map(parse).collect::<Result<_, _>>().at("homes")?;
            Move::Homes(homes, table)
        }
        _ => return Err("`move` has exactly one of `to`, `into` and `homes`".into()),
    }))
}

impl Destination {
    fn parse(place: &str, may_be_bare: bool) -> Result<Self, String> {
        let (levels_up, rest) = match (place.strip_prefix('$'), place.trim_start_matches('^')) {
            (Some(rest), _) => (None, rest),
            (None, rest) if rest.len() < place.len() => (Some(place.len() - rest.len()), rest),
            _ => return Err("a place starts with `$`, or with `^` for what holds the match".into()),
        };
        let is_bare = rest.is_empty() && may_be_bare;
        let steps = if is_bare { Vec::new() } else { parse_steps(rest.trim_start_matches('.'))? };
        Ok(Self { levels_up, steps })
    }

    /// The length of the path that the steps start from.
    fn base(&self, hit: Hit<'_, '_>) -> Option<usize> {
        let base = self.levels_up.map_or(Some(0), |levels| hit.path.len().checked_sub(levels));
        base.filter(|_| !hit.path.is_empty())
    }

    /// Whether the steps are those that lead to the node that is `levels` above the match.
    fn is_at(&self, hit: Hit<'_, '_>, levels: usize) -> bool {
        let fits = |base: &usize| base + self.steps.len() + levels == hit.path.len();
        let Some(base) = self.base(hit).filter(fits) else { return false };
        let mut node = hit.root.descend(&hit.path[..base]);
        self.steps.iter().zip(&hit.path[base..]).all(|(step, position)| {
            let (key, child) = node.and_then(|node| node.child(*position as usize)).unzip();
            node = child;
            matches!(step, Step::Key(wanted) if key.flatten() == Some(wanted))
        })
    }
}

impl Move {
    fn destination(&self, hit: Hit<'_, '_>) -> Option<&Destination> {
        match self {
            Self::To(place) => Some(place).filter(|place| !place.is_at(hit, 0)),
            Self::Into(place) => Some(place).filter(|place| !place.is_at(hit, 1)),
            Self::Homes(homes, _) => homes.get(hit.key?).filter(|place| !place.is_at(hit, 1)),
        }
    }
}

impl Operation for Move {
    fn may_apply(&self, hit: Hit<'_, '_>) -> bool {
        self.destination(hit).is_some()
    }

    fn needs(&self) -> String {
        let key = if matches!(self, Self::Homes(..)) { " whose key has a home, and" } else { "" };
        format!("a value{key} that is not yet in its place")
    }

    fn plan<'r>(&'r self, hit: Hit<'_, '_>, plan: &mut Plan<'_, 'r>) -> Planned {
        let Some(place) = self.destination(hit) else { return Ok(()) };
        let base = place.base(hit).ok_or("it would move a value out of the document")?;
        let edit = match (self, &place.steps[..], hit.key) {
            (Self::To(_), [Step::Key(key)], Some(_)) if base + 1 == hit.path.len() => Edit::Rename(key),
            (Self::To(_), steps, _) => Edit::Move { base, steps: steps.into() },
            (_, steps, Some(key)) => {
                Edit::Move { base, steps: [steps, &[Step::Key(key.into())]].concat().into() }
            }
            (_, _, None) => return Err("`into` needs a key, and a list item has none".into()),
        };
        plan.edit(hit.path, edit);
        Ok(())
    }

    fn required_keys(&self) -> RequiredKeys {
        if let Self::Homes(_, keys) = self {
            keys.required_keys(Depth::MATCH)
        } else {
            RequiredKeys::default()
        }
    }

    fn targets(&self) -> Vec<Target> {
        let target = |key: Option<&str>, Destination { levels_up, steps }: &Destination| Target {
            key: key.map(Into::into),
            levels_up: *levels_up,
            steps: steps.clone(),
            keeps_key: !matches!(self, Self::To(_)),
        };
        match self {
            Self::To(place) | Self::Into(place) => vec![target(None, place)],
            Self::Homes(homes, keys) => {
                keys.names().filter_map(|key| Some(target(Some(key), homes.get(key)?))).collect()
            }
        }
    }
}
