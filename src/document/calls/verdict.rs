//! One report on all the calls of a reply. If one is at fault, none is to be run.

use serde_json::Value;

use super::Tools;
use crate::document::ReplyOptions;
use crate::document::secrets::Secrets;
use crate::report::{
    Action, Change, Code, Findings, Grade, Offset, PatchOperation, Problem, Report, Status, ToolCall,
    ToolReport,
};
use crate::support::text::clip;

/// A call, and the report on its arguments.
pub(super) struct Checked {
    pub id: Option<String>,
    /// The name as the model wrote it.
    pub written: String,
    /// The name of the tool that it stands for.
    pub tool: Option<String>,
    pub report: Report,
    pub at: Option<u32>,
}

impl Checked {
    fn name(&self) -> &str {
        self.tool.as_deref().unwrap_or(&self.written)
    }

    fn respelling(&self, index: usize) -> Option<Change> {
        let proper = self.tool.as_deref().filter(|tool| *tool != self.written)?;
        let (rule, pointer) = (Code::NameSpelling.into(), format!("/{index}/name"));
        let (before, after) = (self.written.as_str().into(), proper.into());
        Some(Change {
            rule,
            action: Action::Replace,
            pointer,
            before,
            after,
            grade: Grade::Safe,
            at: Offset(self.at),
        })
    }

    fn into_call(self, message: Option<String>) -> ToolCall {
        let (name, arguments) = (self.name().into(), self.report.document.filter(|_| message.is_none()));
        ToolCall { name, id: self.id, arguments, message }
    }

    /// Adds the report on the arguments to `whole`, with pointers from the top of the list.
    fn add_to(&self, whole: &mut Report, index: usize) {
        let (Report { changes, patch, problems, warnings, evidence, .. }, base) =
            (&self.report, format!("/{index}/arguments"));
        let rebased = |problem: &Problem| match problem.is(Code::UnknownTool) {
            true => Problem { pointer: format!("/{index}/name"), ..problem.clone() },
            false => Problem { pointer: base.clone() + &problem.pointer, ..problem.clone() },
        };
        whole.problems.extend(problems.iter().map(rebased));
        whole.warnings.extend(warnings.iter().map(rebased));
        for mut item in evidence.iter().flatten().cloned() {
            item.pointer.insert_str(0, &base);
            whole.evidence.get_or_insert_default().push(item);
        }
        for mut change in changes.iter().cloned() {
            change.pointer.insert_str(0, &base);
            if change.action == Action::Move {
                let rebased = |place: Value| (base.clone() + place.as_str().unwrap_or_default()).into();
                [change.before, change.after] = [change.before, change.after].map(rebased);
            }
            whole.changes.push(change);
        }
        if let Some(Change { pointer, after, .. }) = self.respelling(index) {
            whole.patch.push(PatchOperation::Replace { path: pointer, value: after });
        }
        for mut step in patch.iter().cloned() {
            let (PatchOperation::Add { path, .. }
            | PatchOperation::Remove { path }
            | PatchOperation::Replace { path, .. }) = &mut step;
            path.insert_str(0, &base);
            whole.patch.push(step);
        }
    }
}

/// Drops the line and column, since a model sees its calls and not the text that they were read from.
fn for_model(problem: &Problem) -> Problem {
    Problem { line: None, column: None, ..problem.clone() }
}

impl Tools {
    /// `findings` are on the reply as a whole.
    pub(super) fn verdict(
        &self,
        mut calls: Vec<Checked>,
        mut findings: Findings,
        reply: &str,
        options: ReplyOptions<'_>,
    ) -> ToolReport {
        findings.changes.extend(calls.iter().enumerate().filter_map(|(index, call)| call.respelling(index)));
        // Text that was not read as one tool's arguments may hold a secret of any.
        for secrets in self.packs.iter().filter_map(|pack| Secrets::of(&pack.schema, reply, [])) {
            findings.changes.iter_mut().for_each(|change| secrets.hide_in_change(change));
            let unknown = calls.iter_mut().filter(|call| call.tool.is_none());
            let unknown = unknown.flat_map(|call| &mut call.report.problems);
            let listed = findings.problems.iter_mut().chain(findings.warnings.iter_mut());
            listed.chain(unknown).for_each(|problem| secrets.hide_in_problem(problem));
        }
        let mut report = self.reading.assess(
            findings.into(),
            reply,
            ReplyOptions { source: None, check: None, ..options },
        );
        report.evidence = options.source.map(|_| Vec::new());
        // An agent takes `no-call` for a final answer, so it is never listed beside another problem.
        if report.problems.len() > 1 {
            report.problems.retain(|problem| !problem.is(Code::NoCall));
        }
        let of_reply = report.problems.clone();
        calls.iter().enumerate().for_each(|(index, call)| call.add_to(&mut report, index));
        if !report.problems.is_empty() {
            return self.rejection(report, &of_reply, calls);
        }
        let listed = |call: &Checked| {
            let arguments = call.report.document.clone().unwrap_or_default();
            Value::from_iter([("name", call.name().into()), ("arguments", arguments)])
        };
        report.document = Some(calls.iter().map(listed).collect());
        report.status = if report.changes.is_empty() { Status::Valid } else { Status::Repaired };
        let calls = calls.into_iter().map(|call| call.into_call(None)).collect();
        ToolReport { report, calls, text: String::new() }
    }

    fn rejection(&self, mut report: Report, of_reply: &[Problem], checked: Vec<Checked>) -> ToolReport {
        let is_cut_off = |problems: &[Problem]| problems.iter().any(|problem| problem.is(Code::CutOff));
        let (prompts, count) = (&self.reading.prompts, checked.len());
        let (mut all, mut calls): (Vec<_>, _) = (of_reply.iter().map(for_model).collect(), Vec::new());
        for (index, call) in checked.into_iter().enumerate() {
            let own: Vec<_> = of_reply.iter().chain(&call.report.problems).map(for_model).collect();
            let label = match (count, clip(call.name(), 60)) {
                (_, name) if name.is_empty() || call.tool.is_none() => format!("call {}", index + 1),
                (1, name) => format!("`{name}`"),
                (_, name) => format!("call {}, `{name}`", index + 1),
            };
            let labelled = |problem: &Problem| Problem::new(&problem.code, "", format!("{label}: {problem}"));
            all.extend(own[of_reply.len()..].iter().map(labelled));
            let message = prompts.asking_again("call-result", &own, is_cut_off(&own), &mut report.warnings);
            calls.push(call.into_call(Some(message)));
        }
        all.dedup();
        let prompt =
            prompts.asking_again("retry-calls", &all, is_cut_off(&report.problems), &mut report.warnings);
        (report.status, report.document, report.retry_prompt) = (Status::Rejected, None, Some(prompt));
        report.patch.clear();
        ToolReport { report, calls, text: String::new() }
    }
}
