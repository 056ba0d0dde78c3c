//! Arguments that a tool does not declare. Its schema may let them by, but the tool would run without them.

use crate::report::Code;
use crate::report::findings::Findings;
use crate::schema::Schema;
use crate::schema::shape::{ANYTHING, Kinds, Shape};
use crate::support::text::clip;
use crate::tree::Node;

impl Schema {
    pub fn doubt_undeclared(&self, arguments: &Node<'_>, findings: &mut Findings) {
        self.undeclared_in(arguments, &mut Vec::new(), self.variants(self.root).collect(), findings);
    }

    fn undeclared_in(
        &self,
        arguments: &Node<'_>,
        path: &mut Vec<u32>,
        shapes: Vec<&Shape>,
        findings: &mut Findings,
    ) {
        let Some(node) = arguments.descend(path) else { return };
        if shapes.is_empty() || shapes.iter().any(|shape| shape.notes.is_preprocessed()) {
            return;
        }
        // `"properties": {}` says that a tool takes nothing, but further in it stands for any object.
        let lists_keys =
            |shape: &&Shape| !shape.properties.is_empty() || path.is_empty() && shape.notes.has_properties;
        let is_open = |shape: &&Shape| {
            shape.notes.takes_any_key
                || shape.is_choice
                    && shape.kinds.has(Kinds::OBJECT)
                    && shape.unions.is_empty()
                    && shape.kinds != Kinds::ALL
                    && !lists_keys(shape)
        };
        let is_closed = shapes.iter().any(lists_keys) && !shapes.iter().any(is_open);
        for (index, (key, child)) in node.children().enumerate() {
            if findings.warnings.only_counts_doubt(Code::UnknownArgument.as_str()) {
                return;
            }
            path.push(index as u32);
            let is_declared =
                |key: &&str| shapes.iter().any(|shape| shape.reads(key) || shape.member(key) != ANYTHING);
            if key.is_some_and(|key| is_closed && !is_declared(&key)) && !child.is_null() {
                let place = arguments.place(path);
                let declared: Vec<_> =
                    shapes.iter().flat_map(|shape| shape.properties.keys()).map(String::as_str).collect();
                let message = match &*clip(&declared.join(", "), 200) {
                    "" => "the tool takes no arguments; leave this one out".into(),
                    declared => {
                        format!("the tool has no such argument; leave it out, or use one of {declared}")
                    }
                };
                // Any other finding on this key says more.
                if !findings.warnings.has_one_at(&place.pointer)
                    && !findings.problems.has_one_at(&place.pointer)
                {
                    findings.warn(Code::UnknownArgument, place, message);
                }
            } else if child.is_container() {
                let inside = |shape: &Shape| key.map_or(shape.item(index), |key| shape.member(key));
                self.undeclared_in(arguments, path, self.children(shapes.clone(), inside), findings);
            }
            path.pop();
        }
    }
}
