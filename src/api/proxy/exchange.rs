//! One request of a client, through all its attempts.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Api, Failure, Record};
use crate::api::check::{Check, Rejection, Validators, Verdict};
use crate::api::{Parser, Toolset};
use crate::provider::events::is_error;
use crate::provider::wire::{ClientRequest, Edit, Response, add_usage};
use crate::report::Status;
use crate::support::MIB;

/// For a request's schema, and for its list of tools.
const LARGEST_SCHEMA: usize = MIB;

/// What holds for every request.
pub(crate) struct Mender {
    /// Has the pack and the policy. A request's schema or tools take the place of its schema.
    pub base: Parser,
    pub max_attempts: u32,
    pub keeps_records: bool,
}

pub(crate) struct Exchange {
    pub api: Api,
    pub is_stream: bool,
    pub(super) check: Check,
    pub(super) has_several_choices: bool,
    max_attempts: u32,
    pub attempts: u32,
    /// The verdict on the last reply.
    pub status: Option<Status>,
    /// The usage of the attempts that were judged.
    pub(super) usage: Value,
    record: Option<Record>,
}

pub(crate) enum Step<T> {
    Deliver(T),
    /// With the body of the next request.
    Retry(Vec<u8>),
}

fn within_limit(what: &str, bytes: usize) -> Result<(), Failure> {
    let too_large =
        || Failure::new(413, "schema_too_large", format!("{what} is larger than {LARGEST_SCHEMA} bytes"));
    if bytes > LARGEST_SCHEMA { Err(too_large()) } else { Ok(()) }
}

impl Mender {
    /// `None` if the request has nothing to check a reply against.
    pub fn exchange(&self, api: Api, request: &[u8]) -> Result<Option<Exchange>, Failure> {
        let request = ClientRequest::parse(request).map_err(Failure::unreadable)?;
        let (list, api) = request.tools(api);
        let vocabulary = self.base.documents().vocabulary.clone();
        let tools = list.map(|list| self.toolset(list)).transpose()?.flatten();
        let schema = request.schema(&vocabulary.providers).map_err(Failure::unreadable)?;
        let parser = schema.map(|schema| self.parser(Some(schema))).transpose()?;
        if tools.is_none() && parser.is_none() {
            return Ok(None);
        }
        Ok(Some(Exchange {
            api,
            is_stream: request.is_stream(),
            check: Check {
                tools,
                tool_choice: request.tool_choice(api).map_err(Failure::unreadable)?,
                prefill: parser.as_ref().and_then(|_| request.prefill()),
                parser,
                vocabulary,
            },
            has_several_choices: request.has_several_choices(),
            max_attempts: self.max_attempts,
            attempts: 0,
            status: None,
            usage: Value::Null,
            record: self.keeps_records.then(Record::default),
        }))
    }

    /// `None` if the client runs none of the tools.
    pub fn toolset(&self, list: &serde_json::value::RawValue) -> Result<Option<Toolset>, Failure> {
        within_limit("the list of tools", list.get().len())?;
        Ok(Toolset::of_request(&self.base, list)?)
    }

    /// With no schema, the pack's own counts.
    pub fn parser(&self, schema: Option<Value>) -> Result<Parser, Failure> {
        let pack = match schema {
            Some(schema) => {
                within_limit("the schema", schema.to_string().len())?;
                self.base.pack.with_schema(schema)?
            }
            None => self
                .base
                .pack
                .clone()
                .require_documents()
                .map_err(|_| Failure::bad_request("give `schema` or `tools`"))?,
        };
        Ok(Parser { pack, options: self.base.options.clone() })
    }
}

impl Exchange {
    /// Takes the body of a successful response to `request`. There is no new body if the client gets that one.
    pub fn take_body(&mut self, request: &[u8], body: &[u8]) -> Result<Step<Option<Vec<u8>>>, Failure> {
        let Some(response) = Response::parse(self.api, body) else {
            return match serde_json::from_slice(body) {
                Ok(body) if is_error(&body) => Ok(Step::Deliver(None)),
                _ => Err(Failure::bad_upstream("the upstream's answer is no reply in the form of this API")),
            };
        };
        match self.judge(request, &response, response.usage(), 0)? {
            Step::Retry(next) => Ok(Step::Retry(next)),
            Step::Deliver(edits) if self.attempts == 1 && edits.iter().all(Option::is_none) => {
                Ok(Step::Deliver(None))
            }
            Step::Deliver(edits) => response
                .edited(edits, &self.usage)
                .map(|body| Step::Deliver(Some(body)))
                .map_err(Failure::bad_upstream),
        }
    }

    /// Delivers an edit, or none, for each choice. One rejected choice rejects them all.
    pub(super) fn judge(
        &mut self,
        request: &[u8],
        response: &Response,
        usage: &Value,
        shown: usize,
    ) -> Result<Step<Vec<Option<Edit>>>, Failure> {
        self.attempts += 1;
        add_usage(&mut self.usage, usage);
        let (mut edits, mut is_unfinished, choices) = (Vec::new(), false, response.choices());
        for choice in &choices {
            let verdict = self.check.judge(*choice, response.is_irregular, shown, Validators::default());
            let is_last = matches!(verdict, Verdict::Rejected(_)) || edits.len() + 1 == choices.len();
            if let Some(record) = self.record.as_mut().filter(|_| is_last) {
                record.add(&self.check, *choice, &verdict);
            }
            is_unfinished |= matches!(verdict, Verdict::Unfinished(_));
            match verdict {
                Verdict::Accepted(edit) | Verdict::Unfinished(edit) => edits.push(edit),
                Verdict::Rejected(rejection) => return self.retry(request, rejection).map(Step::Retry),
            }
        }
        self.status = Some(match edits.iter().any(Option::is_some) {
            _ if is_unfinished => Status::Rejected,
            true => Status::Repaired,
            false => Status::Valid,
        });
        Ok(Step::Deliver(edits))
    }

    fn retry(&mut self, request: &[u8], Rejection { report, turns }: Rejection) -> Result<Vec<u8>, Failure> {
        self.status = Some(Status::Rejected);
        if self.attempts < self.max_attempts {
            return ClientRequest::parse(request)
                .and_then(|request| request.with_turns(&turns))
                .map_err(Failure::unreadable);
        }
        self.record.iter_mut().for_each(|record| record.status = "exhausted");
        let problems = report.problems;
        let tries =
            if self.attempts == 1 { "1 attempt".into() } else { format!("{} attempts", self.attempts) };
        let message = format!("the model gave no usable reply in {tries}: {}", problems.iter().join("; "));
        let mut failure = Failure::new(422, "reply_rejected", message);
        (failure.details["problems"], failure.details["usage"]) = (json!(problems), self.usage.clone());
        Err(failure)
    }

    /// If records are kept, and a reply was rejected.
    pub fn take_record(&mut self) -> Option<Record> {
        self.record.take().filter(|record| !record.attempts.is_empty())
    }
}
