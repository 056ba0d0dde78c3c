//! Failed Python code: what went wrong, the prompts that ask for a patch, and the guard that checks it.

pub(crate) mod diagnose;
#[cfg(feature = "refine")]
pub(crate) mod edits;
#[cfg(feature = "refine")]
pub(crate) mod evidence;
pub(crate) mod fixes;
#[cfg(feature = "refine")]
pub(crate) mod guard;
pub(crate) mod guide;
#[cfg(feature = "refine")]
pub(crate) mod held_back;
mod language;
pub(crate) mod policy;
#[cfg(feature = "refine")]
pub(crate) mod probe;
#[cfg(feature = "refine")]
pub(crate) mod project;
pub(crate) mod prompts;
#[cfg(feature = "refine")]
pub(crate) mod source;

use std::sync::Arc;

use diagnose::{ErrorSpec, ErrorTable};
use fixes::{Fix, FixSpec};
use guide::{GuideEntry, GuideEntrySpec};
pub use language::Language;
use policy::{Policy, PolicySpec};

use crate::support::prompts::Prompts;
use crate::support::{Entry, Faults, Limits, RuleFile, Section};
use crate::vocabulary::Vocabulary;

/// The sections of a pack's files that are about code, those of extended packs first.
pub(crate) struct CodeSpec<'f> {
    pub errors: Vec<Entry<'f, ErrorSpec>>,
    pub fixes: Vec<Entry<'f, FixSpec>>,
    pub guides: Vec<Entry<'f, GuideEntrySpec>>,
    pub policies: Vec<Section<'f, PolicySpec>>,
    pub vocabulary: Arc<Vocabulary>,
}

/// The half of a pack that is for code.
pub(crate) struct CodePack {
    pub limits: Limits,
    pub errors: ErrorTable,
    pub fixes: Vec<Fix>,
    pub policy: Policy,
    #[cfg_attr(not(feature = "refine"), expect(dead_code))]
    pub vocabulary: Arc<Vocabulary>,
    pub guides: Vec<GuideEntry>,
    prompts: Arc<Prompts>,
}

impl CodeSpec<'_> {
    pub fn compile(mut self, prompts: Arc<Prompts>, limits: Limits, faults: &mut Faults) -> CodePack {
        let check_guide = |name: &str, file: &RuleFile, keys: &[&str], faults: &mut Faults| {
            if prompts.in_language(name, Language::English.code()).is_none() {
                let message = format!("no prompt is named `{name}`; add its template under `[prompts]`");
                faults.add_in(file, keys, message);
            }
        };
        let (mut errors, mut guides) = (ErrorTable::new(limits.fuel), Vec::new());
        self.errors.sort_by_key(|entry| (entry.spec.breadth(), entry.file.generation));
        for entry @ Entry { spec, file, index, .. } in &self.errors {
            errors.add(entry).unwrap_or_else(|fault| faults.add_in(file, &["error", index], fault));
            if let Some(guide) = &spec.guide {
                check_guide(guide, file, &["error", index, "guide"], faults);
            }
        }
        for entry @ Entry { spec, file, index, .. } in &self.guides {
            check_guide(&spec.guide, file, &["guide", index, "guide"], faults);
            let entry = GuideEntry::compile(entry);
            guides.extend(entry.map_err(|fault| faults.add_in(file, &["guide", index], fault)));
        }
        let fixes = self.fixes.iter().filter_map(|Entry { spec, file, index, .. }| {
            Fix::compile(spec).map_err(|fault| faults.add_in(file, &["fix", index], fault)).ok()
        });
        let fixes = fixes.collect();
        let mut policy = Policy::compile(&self.policies, faults);
        policy.words = Arc::clone(&self.vocabulary.fields);
        CodePack { limits, errors, fixes, policy, vocabulary: self.vocabulary, guides, prompts }
    }
}
