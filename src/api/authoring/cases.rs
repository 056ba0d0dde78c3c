//! Runs a pack's cases. A case is one file: a reply, a `.stderr` capture, or a `.toml` that says more.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::examples::{EntryName, fired_by};
use crate::api::{Pack, Reply};
use crate::code::Language;
use crate::code::prompts::{EarlierAttempt, PromptInput};
use crate::document::Options;
use crate::document::prompts::Rejection;
use crate::report::{Code, Error};
use crate::support::with_hint;

pub(super) struct Case {
    pub file: PathBuf,
    /// The name of its snapshot, without `.snap`.
    pub snapshot: String,
    pub text: String,
    pub fired: BTreeSet<EntryName>,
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

/// Whether the pack's cases are captures of stderr, and not replies.
pub(super) fn takes_stderr(pack: &Pack) -> bool {
    !pack.current().documents.has_schema && !pack.current().code.errors.is_empty()
}

/// The text of the case's snapshot, and the entries that fired.
pub(super) fn run(pack: &Pack, name: &Path, input: String) -> Result<(String, BTreeSet<EntryName>), Error> {
    let spec = match name.extension().and_then(|kind| kind.to_str()) {
        Some("toml") => toml::from_str(&input).map_err(|error| Error::Input(with_hint(error.message())))?,
        kind if kind == Some("stderr") || takes_stderr(pack) => {
            CaseSpec { stderr: Some(input), ..CaseSpec::default() }
        }
        _ => CaseSpec { reply: Some(input), ..CaseSpec::default() },
    };
    spec.run(pack)
}

const INCOMPLETE: &str = "a case needs `reply`; or `stderr`; or `code` and `stderr`; \
    or `original` and `patched`; or `prompt = \"generate\"`";

impl CaseSpec {
    fn run(&self, pack: &Pack) -> Result<(String, BTreeSet<EntryName>), Error> {
        let schema = self.schema.as_deref().map(serde_json::from_str::<Value>).transpose();
        let schema = schema.map_err(|error| Error::Input(format!("`schema` is not JSON: {error}")))?;
        let pack = &schema.map_or_else(|| Ok(pack.clone()), |schema| pack.with_schema(schema))?;
        let text = match self {
            Self { prompt: Some(PromptKind::Generate), reply, .. } => {
                let parser = pack.parser()?.with(&self.options);
                let last = reply.as_deref().map(|reply| (reply, pack.normalize_with(reply, &self.options)));
                let documents = parser.documents();
                let rejected = last.as_ref().map(|(reply, report)| Rejection {
                    reply,
                    problems: &report.problems,
                    retry_prompt: report.retry_prompt.as_deref(),
                    cut_off: report.has(Code::CutOff),
                    is_repeated: false,
                });
                let brief = documents.brief(&self.task, &parser.options.policy, false);
                documents.prompts.generation(brief, rejected)?.text
            }
            Self { reply: Some(reply), .. } => {
                let report =
                    pack.parser()?.with(&self.options).try_parse(Reply::from(reply).or(&self.options));
                let problems = report.problems.iter().chain(&report.warnings);
                let raised = problems.filter_map(|problem| problem.rule.clone());
                let fired = report.changes.iter().map(|change| change.rule.clone()).chain(raised);
                return Ok((as_yaml(&report), fired.map(EntryName::Rule).collect()));
            }
            Self { code: Some(code), stderr: Some(stderr), .. } => {
                let analysis = self.analysis_reply.as_deref().map(|reply| pack.split_reply(reply));
                let (language, analysis, history) = (self.lang, analysis.as_ref(), &self.history[..]);
                let input =
                    PromptInput { language, analysis, history, ..PromptInput::new(&self.task, code, stderr) };
                match self.prompt {
                    Some(PromptKind::Analysis) => pack.analysis_prompt(&input)?,
                    _ => pack.patch_prompt(&input)?,
                }
            }
            Self { stderr: Some(stderr), prompt: None, .. } => as_yaml(&pack.diagnose(stderr)?),
            Self { original: Some(original), patched: Some(patched), .. } => {
                as_yaml(&pack.guard(original, patched)?)
            }
            _ => return Err(Error::Input(INCOMPLETE.into())),
        };
        let fired = |stderr| fired_by(&pack.current().code, stderr, self.code.as_deref().unwrap_or_default());
        Ok((text, self.stderr.as_deref().map(fired).unwrap_or_default()))
    }
}
