//! Checks where rules put values, and which values they put there.

use itertools::{Itertools, chain};
use serde_json::Value;

use super::places::{follow, written as path_text};
use super::{Linter, Written};
use crate::rules::ops::Target;
use crate::rules::plan::editor::Step;
use crate::rules::query::steps::{Path, PathStep};
use crate::schema::{Cursor, Schema};
use crate::support::Faults;
use crate::support::spelling::{alike, hint, with_folded};

/// One way in which a rule sends a value from one place to another.
pub(super) struct Route {
    /// `None` for a value that the rule makes.
    pub from: Option<Path>,
    pub to: Path,
    /// How many steps of `to` the rule does not name itself.
    base: usize,
}

pub(super) fn last_key(path: &[PathStep]) -> Option<&str> {
    if let Some(PathStep::Key(key)) = path.last() { Some(key) } else { None }
}

impl Written<'_, '_> {
    /// The paths of its matches, with each key of `when.key` in place of a last wildcard.
    pub(super) fn keyed_places(&self) -> Vec<Path> {
        let keyed = |place: Path| match (place.split_last(), self.rule.when.keys()) {
            (Some((PathStep::Any, way)), Some(keys)) => {
                keys.names().map(|key| [way, &[PathStep::Key(key.into())]].concat()).collect()
            }
            _ => vec![place],
        };
        self.places().into_iter().flat_map(keyed).collect()
    }

    /// For each target of the operation, a route from each place that the rule matches.
    pub(super) fn routes(&self) -> Vec<Vec<Route>> {
        let places = self.keyed_places();
        let of_target =
            |target: Target| places.iter().filter_map(|place| self.route(place, &target)).collect();
        self.rule.operation.targets().into_iter().map(of_target).collect()
    }

    fn route(&self, place: &Path, Target { key, levels_up, steps, keeps_key }: &Target) -> Option<Route> {
        let step = key.clone().map(PathStep::Key);
        let from = match (self.rule.keyword, step) {
            ("rename", Some(step)) => Some([&place[..], &[step]].concat()),
            ("move", Some(step)) => {
                let way = place.split_last().filter(|(last, _)| [&PathStep::Any, &step].contains(last))?.1;
                Some([way, &[step]].concat())
            }
            ("move", None) => Some(place.clone()),
            _ => None,
        };
        let base = levels_up.map_or(Some(0), |levels| place.len().checked_sub(levels))?;
        let is_unknown = levels_up.is_some_and(|levels| levels > 0)
            && place[base.saturating_sub(1)..].contains(&PathStep::Below);
        let steps = steps
            .iter()
            .map(|step| if let Step::Key(key) = step { PathStep::Key(key.clone()) } else { PathStep::Item });
        let own_key =
            from.as_deref().and_then(last_key).filter(|_| *keeps_key).map(|key| PathStep::Key(key.into()));
        let to = chain!(place[..base].iter().cloned(), steps, own_key).collect();
        (!is_unknown).then_some(Route { from, to, base })
    }
}

impl Linter<'_, '_> {
    pub(super) fn check_targets(&self, written: &Written<'_, '_>, schema: &Schema, faults: &mut Faults) {
        let mut found = Vec::new();
        for routes in written.routes() {
            // A target that is right for one of the rule's places is no slip.
            let strays =
                routes.iter().map(|route| follow(schema, &route.to).err().map(|stray| (route.base, stray)));
            let Some(strays) = strays.collect::<Option<Vec<_>>>() else { continue };
            found.extend(strays.into_iter().find_map(|(base, stray)| {
                let key = stray.key.or(stray.holder()).filter(|_| stray.way.len() >= base)?;
                let is_respelled = stray.near.is_some_and(|near| alike(near, key));
                let is_on_the_way = self.is_sent_on(written, key)
                    || stray.fields.is_empty()
                        && (stray.way.len() == base
                            || stray.holder().is_some_and(|key| self.reshaped.get(key).is_some()));
                let is_wrong = stray.is_forbidden || stray.near.is_some() && !written.shows(key);
                (is_wrong && !is_respelled && !is_on_the_way).then(|| (key.to_owned(), stray.describe()))
            }));
        }
        for (key, reason) in found.into_iter().unique_by(|(key, _)| key.clone()) {
            let message =
                format!("rule `{}` puts a value where it does not belong: {reason}", written.rule.id);
            self.report(written, written.rule.keyword, &key, message, faults);
        }
    }

    /// Whether another rule takes `key` further, or another entry of the same table does.
    fn is_sent_on(&self, written: &Written<'_, '_>, key: &str) -> bool {
        self.is_taken_by_another(written, key)
            || written.rule.keyword == "rename" && self.taken.get(key).is_some()
    }

    /// The values of `map`, and the constants of `set` and `default`, where the schema lists options.
    pub(super) fn check_values(&self, written: &Written<'_, '_>, schema: &Schema, faults: &mut Faults) {
        let (rule, places) = (written.rule, written.places());
        for (key, name, value) in rule.operation.constants() {
            let paths = places.iter().map(|place| {
                chain!(place.iter().cloned(), key.map(|key| PathStep::Key(key.into()))).collect::<Path>()
            });
            let cursors: Option<Vec<_>> = paths.map(|path| follow(schema, &path).ok()).collect();
            let options: Option<Vec<_>> = cursors.iter().flatten().flatten().map(Cursor::options).collect();
            let Some(options) = options.map(|lists| lists.concat()).filter(|options| !options.is_empty())
            else {
                continue;
            };
            let texts = || options.iter().filter_map(|option| option.as_str());
            let is_on_the_way =
                |text| texts().any(|option| alike(option, text)) || self.is_mapped_on(text, value);
            if !options.contains(&value) && !value.as_str().is_some_and(is_on_the_way) {
                let (id, near) = (&rule.id, hint(value.as_str().unwrap_or_default(), texts()));
                let verb = if key.is_some() { "sets" } else { "maps" };
                let message = format!(
                    "rule `{id}` {verb} `{name}` to {value}, which the schema does not allow there{near}"
                );
                self.report(written, rule.keyword, value.as_str().unwrap_or(name), message, faults);
            }
        }
    }

    fn is_mapped_on(&self, text: &str, value: &Value) -> bool {
        let mut constants = self.rules.iter().flat_map(|written| written.rule.operation.constants());
        constants.any(|(key, name, next)| key.is_none() && alike(name, text) && next != value)
    }

    /// Finds a rule that never gets a key, because an earlier one has sent it elsewhere.
    pub(super) fn check_rivals(&self, faults: &mut Faults) {
        let routes = self
            .rules
            .iter()
            .flat_map(|written| written.routes().into_iter().flatten().map(move |route| (written, route)));
        let keyed = routes.filter_map(|(written, Route { from, to, .. })| {
            let from = from.filter(|from| !overlap(from, &to))?;
            Some((with_folded(last_key(&from)?, <[u8]>::to_vec), (written, from, to)))
        });
        let mut rivals = Vec::new();
        for routes in keyed.into_group_map().into_values() {
            for [(first, from, to), (second, other_from, other_to)] in routes.iter().array_combinations() {
                let is_rival =
                    first.rule.id != second.rule.id && overlap(from, other_from) && !overlap(to, other_to);
                if is_rival && (first.is_unconditional() || first.tests() == second.tests()) {
                    let (key, ids) = (last_key(from).unwrap_or_default(), [&first.rule.id, &second.rule.id]);
                    let message = format!(
                        "rule `{}` sends `{key}` to `{}`, but rule `{}` runs first and sends it to `{}`",
                        ids[1],
                        path_text(other_to),
                        ids[0],
                        path_text(to),
                    );
                    let own = [second, first].into_iter().find(|written| !written.rule.is_inherited);
                    rivals.extend(own.map(|own| (*own, key.to_owned(), ids, message)));
                }
            }
        }
        rivals.sort_by(|a, b| a.3.cmp(&b.3));
        for (written, key, _, message) in rivals.into_iter().unique_by(|(_, key, ids, _)| (key.clone(), *ids))
        {
            self.report(written, written.rule.keyword, &key, message, faults);
        }
    }
}

/// Whether some node is at both paths.
fn overlap(a: &[PathStep], b: &[PathStep]) -> bool {
    if let Some(at) =
        [a, b].iter().filter_map(|path| path.iter().position(|step| *step == PathStep::Below)).min()
    {
        let tail = |path: &[PathStep]| path.iter().rev().take_while(|step| **step != PathStep::Below).count();
        let shared = tail(a).min(tail(b));
        return overlap(&a[..at.min(a.len())], &b[..at.min(b.len())])
            && overlap(&a[a.len() - shared..], &b[b.len() - shared..]);
    }
    let meet = |pair: (&PathStep, &PathStep)| match pair {
        (PathStep::Key(a), PathStep::Key(b)) => alike(a, b),
        (a, b) => a == b || [a, b].contains(&&PathStep::Any),
    };
    a.len() == b.len() && a.iter().zip(b).all(meet)
}
