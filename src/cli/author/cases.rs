//! Runs a pack's cases. A case is one file: a reply, a `.stderr` capture, or a `.toml` that says more.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Workspace;
use crate::cli::Stop;
use crate::code::Language;
use crate::code::prompts::{EarlierAttempt, PromptInput};
use crate::document::Options;
use crate::document::prompts::Rejection;
use crate::pack::Pack;
use crate::report::Code;
use crate::support::fault::with_hint;

pub(super) struct Case {
    pub file: PathBuf,
    /// The name of its snapshot, without `.snap`.
    pub snapshot: String,
    pub text: String,
    pub fired: BTreeSet<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CaseSpec {
    reply: Option<String>,
    /// A JSON Schema, as text, in place of the pack's.
    schema: Option<String>,
    options: Options,
    stderr: Option<String>,
    code: Option<String>,
    task: String,
    prompt: Option<PromptKind>,
    lang: Language,
    analysis_reply: Option<String>,
    history: Vec<EarlierAttempt>,
    original: Option<String>,
    patched: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum PromptKind {
    Analysis,
    Patch,
    Generate,
}

fn as_yaml(report: &impl Serialize) -> String {
    crate::syntax::emit::to_yaml(&serde_json::to_value(report).unwrap_or_default())
}

impl Workspace {
    pub(super) fn run_cases(&self, pack: &Pack) -> Result<Vec<Case>, Stop> {
        let folder = self.cases_folder();
        let run = |name: PathBuf| {
            let file = folder.join(&name);
            let input = self.read(&file)?.unwrap_or_default();
            self.run_case(pack, &name, input)
                .map_err(|stop| format!("{}: {stop}", self.on_disk(&file).display()).into())
        };
        self.list(&folder)?.into_iter().map(run).collect()
    }

    pub(super) fn run_case(&self, pack: &Pack, name: &Path, input: String) -> Result<Case, Stop> {
        let is_for_code = !pack.current().documents.has_schema && !pack.current().code.errors.is_empty();
        let spec = match name.extension().and_then(|kind| kind.to_str()) {
            Some("toml") => toml::from_str(&input).map_err(|error| with_hint(error.message()))?,
            kind if kind == Some("stderr") || is_for_code => {
                CaseSpec { stderr: Some(input), ..CaseSpec::default() }
            }
            _ => CaseSpec { reply: Some(input), ..CaseSpec::default() },
        };
        let parts: Vec<_> = name.iter().map(|part| part.to_string_lossy()).collect();
        let (text, fired) = spec.run(pack)?;
        Ok(Case {
            file: self.on_disk(&self.cases_folder().join(name)),
            snapshot: format!("{}__{}", self.name, parts.join("__")),
            text,
            fired,
        })
    }
}

const INCOMPLETE: &str = "a case needs `reply`; or `stderr`; or `code` and `stderr`; \
    or `original` and `patched`; or `prompt = \"generate\"`";

impl CaseSpec {
    /// The snapshot's text, and the rules that fired.
    fn run(&self, pack: &Pack) -> Result<(String, BTreeSet<String>), Stop> {
        let schema = self
            .schema
            .as_deref()
            .map(serde_json::from_str::<Value>)
            .transpose()
            .map_err(|error| format!("`schema` is not JSON: {error}"))?;
        let pack = &schema.map_or_else(|| Ok(pack.clone()), |schema| pack.with_schema(schema))?;
        let parts = pack.current();
        if self.reply.is_some() || matches!(self.prompt, Some(PromptKind::Generate)) {
            parts.for_documents()?;
        } else if self.stderr.is_some() || self.patched.is_some() {
            parts.for_code()?;
        }
        let text = match self {
            Self { prompt: Some(PromptKind::Generate), reply, .. } => {
                let last = reply.as_deref().map(|reply| (reply, pack.normalize_with(reply, &self.options)));
                let documents = &parts.documents;
                let rejected = last.as_ref().map(|(reply, report)| Rejection {
                    reply,
                    problems: &report.problems,
                    retry_prompt: report.retry_prompt.as_deref(),
                    cut_off: report.has(Code::CutOff),
                    is_repeated: false,
                });
                documents.prompts.generation(documents.brief(&self.task, &self.options), rejected)?.text
            }
            Self { reply: Some(reply), .. } => {
                let report = pack.normalize_with(reply, &self.options);
                let raised =
                    report.problems.iter().chain(&report.warnings).filter_map(|problem| problem.rule.clone());
                return Ok((
                    as_yaml(&report),
                    report.changes.iter().map(|change| change.rule.clone()).chain(raised).collect(),
                ));
            }
            Self { code: Some(code), stderr: Some(stderr), .. } => {
                let split = |reply| crate::syntax::split_by(&pack.current().code.vocabulary.marks, reply);
                let analysis = self.analysis_reply.as_deref().map(split);
                let input = PromptInput {
                    language: self.lang,
                    analysis: analysis.as_ref(),
                    history: &self.history,
                    ..PromptInput::new(&self.task, code, stderr)
                };
                if matches!(self.prompt, Some(PromptKind::Analysis)) {
                    pack.analysis_prompt(&input)
                } else {
                    pack.patch_prompt(&input)
                }?
            }
            Self { stderr: Some(stderr), prompt: None, .. } => as_yaml(&pack.diagnose(stderr)),
            Self { original: Some(original), patched: Some(patched), .. } => {
                as_yaml(&pack.guard(original, patched))
            }
            _ => return Err(INCOMPLETE.into()),
        };
        Ok((text, BTreeSet::new()))
    }
}
