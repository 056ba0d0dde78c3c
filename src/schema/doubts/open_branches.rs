//! An object that is valid under a union only because one branch allows unknown keys.

use crate::report::Code;
use crate::schema::repair::{AlreadyTried, Coercer};
use crate::schema::shape::ShapeId;
use crate::support::text::clip;
use crate::tree::{Node, Object};

impl Coercer<'_> {
    /// Visits `node` under the valid branch that names most of its keys, unless it was meant for another.
    pub(in crate::schema) fn visit_best_branch(
        &mut self,
        node: &mut Node<'_>,
        valid: &[ShapeId],
        possible: &[ShapeId],
        tried: AlreadyTried,
    ) {
        let Some(object) = node.as_object() else { return self.visit(node, valid[0], tried) };
        let spelled_alike =
            |id: ShapeId| object.iter().filter(|member| self.schema.shapes[id].reads(member.key())).count();
        let ranked = valid.iter().rev().map(|id| (self.keys_read(*id, object), spelled_alike(*id), *id));
        let Some((read, _, best)) = ranked.max_by_key(|(read, alike, _)| (*read, *alike)) else { return };
        // A branch that names all of the keys, or that has its required keys where the best one reads none.
        let is_meant = |id: &ShapeId| {
            let (named, required) =
                (self.schema.count_named(*id, object).unwrap_or(0), self.schema.shapes[*id].required);
            named > read && (named == object.len() || read == 0 && (1..=named).contains(&required))
        };
        let meant: Vec<_> =
            possible.iter().filter(|_| read < object.len()).copied().filter(is_meant).collect();
        let [first, ..] = meant[..] else { return self.visit(node, best, tried) };
        // A branch with fields of its own, none of which is here, is plainly for another answer.
        let is_best_unrelated = read == 0 && self.schema.count_named(best, object).is_some();
        let is_misspelled = object.iter().any(|member| {
            self.schema.keys_of(first).of(member.key()).is_some_and(|key| key != member.key())
                && !self.schema.all_keys.has_exactly(member.key())
        });
        let may_repair = meant.len() == 1 && (is_best_unrelated || is_misspelled);
        if may_repair && let Some((reading, mut findings)) = self.try_branch(node, first, tried) {
            // As it was written, it may still have been meant for the valid branch.
            if !is_best_unrelated {
                let message =
                    "the keys are nearly those of one alternative; spell them exactly as the schema does";
                let grade = self.doubt(Code::NearMiss, node, message.into());
                findings.changes.iter_mut().for_each(|change| change.grade = grade);
            }
            *node = reading;
            return self.findings.append(findings);
        }
        let mut faults = Default::default();
        self.schema.explain_part(first, node, &mut faults);
        let first_fault = faults.iter().next().map(|(fault, _)| fault.to_string());
        let fault = first_fault.map(|fault| format!(": {}", clip(&fault, 200))).unwrap_or_default();
        let message = format!(
            "this has the keys of one alternative, but is valid only as another that does not name them{fault}"
        );
        match is_best_unrelated {
            true => self.findings.problems.add(Code::Ambiguous, self.place(node), message),
            false => self.findings.warn(Code::NearMiss, self.place(node), message),
        }
    }

    fn keys_read(&self, id: ShapeId, object: &Object<'_>) -> usize {
        let is_read = |key: &str| {
            self.schema.keys_of(id).contains(key)
                || self.schema.variants(id).any(|shape| shape.reads(key) || shape.is_map())
        };
        object.iter().filter(|member| is_read(member.key())).count()
    }
}
