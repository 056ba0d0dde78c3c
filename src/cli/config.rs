//! `rulemend.toml`, and the packs and models that it and the flags add up to. Flags win.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer};

use super::flags::{self, LoopArgs, PackArgs};
use super::{Stop, io, style};
use crate::api::authoring::pack_in_folder;
use crate::api::{parse_by_extension, toml_fault};
use crate::host::files;
use crate::host::model::RESERVED_FIELDS;
use crate::{CommandModel, Error, HttpModel, Language, Model, Options, Pack, Parser, Policy, Toolset};

const FILE: &str = "rulemend.toml";
const NO_ENDPOINT: &str = "--structured and --header need an endpoint (--base-url), not a model command";
pub(super) const NO_MODEL: &str =
    "there is no model to ask; give --base-url URL and --model NAME, or --model-command CMD";

/// Each key may also be spelled as its flag is.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Config {
    pub pack: Option<PathBuf>,
    pub schema: Option<PathBuf>,
    pub allow: Vec<String>,
    #[serde(alias = "code-pack")]
    code_pack: Option<PathBuf>,
    #[serde(alias = "base-url")]
    base_url: Option<String>,
    model: Option<String>,
    #[serde(alias = "model-command")]
    model_command: Option<String>,
    #[serde(alias = "max-tokens")]
    max_tokens: Option<NonZeroU32>,
    #[serde(alias = "request-timeout", deserialize_with = "positive_seconds")]
    request_timeout: Option<Duration>,
    #[serde(alias = "max-attempts")]
    max_attempts: Option<NonZeroU32>,
    #[serde(deserialize_with = "seconds")]
    backoff: Option<Duration>,
    #[serde(alias = "history-db")]
    pub history_db: Option<PathBuf>,
    pub python: Option<PathBuf>,
    #[serde(deserialize_with = "positive_seconds")]
    pub timeout: Option<Duration>,
    pub memory: Option<NonZeroU32>,
    pub lang: Option<Language>,
    #[serde(alias = "extra-body")]
    extra_body: serde_json::Map<String, serde_json::Value>,
    pub limits: IndexMap<String, u64>,
}

fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    flags::seconds(&f64::deserialize(deserializer)?.to_string()).map(Some).map_err(serde::de::Error::custom)
}

fn positive_seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let text = f64::deserialize(deserializer)?.to_string();
    flags::positive_seconds(&text).map(Some).map_err(serde::de::Error::custom)
}

pub(super) struct Settings {
    pub config: Config,
    /// What `--pack` says.
    pub pack: Option<PathBuf>,
}

/// What a loop runs with.
pub(super) struct LoopSettings {
    pub model: Option<Box<dyn Model>>,
    pub max_attempts: u32,
    pub backoff: Duration,
    pub history_db: Option<PathBuf>,
}

impl Settings {
    pub fn read(PackArgs { pack, limit }: PackArgs) -> Result<Self, Stop> {
        let mut config = Config::default();
        if Path::new(FILE).exists() {
            let text = files::read_whole(Path::new(FILE))?;
            config = toml::from_str(&text).map_err(|error| {
                // The excerpt would show the very thing that must stay out of logs.
                if text.get(error.span().unwrap_or(0..0)).is_some_and(|key| key.contains("key")) {
                    return Stop::from(format!("{FILE} holds no key; put it in OPENAI_API_KEY"));
                }
                Error::Pack(toml_fault(FILE, &text, &error)).into()
            })?;
        }
        config.limits.extend(limit);
        Ok(Self { config, pack })
    }

    pub fn open(&self, pack: Option<&Path>, schema: Option<&Path>) -> Result<Pack, Error> {
        Pack::open(pack, schema, &self.config.limits)
    }

    /// The file's `pack` and `schema` count only as a pair, and only if no flag names either.
    pub fn document_pack(&self, schema: Option<&Path>) -> Result<Pack, Error> {
        let pack = match (self.pack.as_deref(), schema, &self.config) {
            (None, None, Config { pack: None, schema: None, .. }) => {
                self.unnamed("strategy", Pack::require_documents)
            }
            (None, None, config) => self.open(config.pack.as_deref(), config.schema.as_deref()),
            (pack, schema, _) => self.open(pack, schema),
        };
        pack?.require_documents()
    }

    /// Whether neither `--pack`, the file nor the working directory gives a pack or a schema for documents.
    pub fn names_no_pack(&self) -> bool {
        [&self.pack, &self.config.pack, &self.config.schema].iter().all(|path| path.is_none())
            && matches!(pack_in_folder("strategy", &self.config.limits, Pack::require_documents), Ok(None))
    }

    /// A parser for the pack and the schema that are named, with the doubts that the file allows too.
    pub fn parser(&self, schema: Option<&Path>, policy: Policy) -> Result<Parser, Stop> {
        let parser = self.document_pack(schema)?.parser()?.policy(policy)?;
        // The file's codes are for the file's pack, so another pack need not know them.
        if self.pack.is_none() && schema.is_none() {
            let policy = Policy { allow: self.config.allow.clone(), ..Policy::default() };
            parser.clone().policy(policy).map_err(|why| format!("{FILE}: {why}"))?;
        }
        Ok(parser.with(&self.allowed()))
    }

    /// As with a schema, only a pack that the flag names is used.
    pub fn toolset(&self, file: &Path, policy: Policy) -> Result<Toolset, Stop> {
        let (name, text) = (files::name_of(file), files::read_whole(file)?);
        let tools = parse_by_extension(file, &text)
            .map_err(|(_, why)| format!("{name}: the tools do not parse: {why}"))?;
        let tools = self.open(self.pack.as_deref(), None)?.toolset(&tools).map_err(|error| match error {
            Error::Tools(_) => Error::Input(format!("{name}: {error}")),
            other => other,
        })?;
        Ok(tools.policy(policy)?.with(&self.allowed()))
    }

    pub fn max_attempts(&self, flag: Option<NonZeroU32>) -> u32 {
        flag.or(self.config.max_attempts).map_or(3, NonZeroU32::get)
    }

    pub fn allowed(&self) -> Options {
        Options { allow: self.config.allow.clone(), ..Options::default() }
    }

    pub fn code_pack(&self) -> Result<Pack, Error> {
        self.code_pack_or("python-tools")
    }

    pub fn code_pack_or(&self, default: &str) -> Result<Pack, Error> {
        let named = self.pack.as_deref().or(self.config.code_pack.as_deref());
        named
            .map_or_else(|| self.unnamed(default, Pack::require_code), |name| self.open(Some(name), None))?
            .require_code()
    }

    /// The pack for a job when none is named: that of a folder which `init` made, or else a bundled one.
    fn unnamed(&self, bundled: &str, suits: fn(Pack) -> Result<Pack, Error>) -> Result<Pack, Error> {
        pack_in_folder(bundled, &self.config.limits, suits)?
            .map_or_else(|| self.open(Some(bundled.as_ref()), None), Ok)
    }

    /// With `is_structured`, the endpoint is sent the schema. With `is_needed`, it is an error to name no model.
    pub fn for_loop(
        &self,
        args: &LoopArgs,
        is_structured: bool,
        is_needed: bool,
    ) -> Result<LoopSettings, Stop> {
        let config = &self.config;
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let timeout = args.request_timeout.or(config.request_timeout).unwrap_or(Duration::from_secs(600));
        let backoff = args.backoff.or(config.backoff).unwrap_or(Duration::from_secs(1));
        let command =
            args.model_command.as_ref().or(config.model_command.as_ref().filter(|_| args.base_url.is_none()));
        let base_url =
            args.base_url.clone().or(config.base_url.clone()).or_else(|| variable("OPENAI_BASE_URL"));
        let name = args.model.as_ref().or(config.model.as_ref());
        // The variable may be set for other programs.
        let is_url_meant = args.base_url.is_some() || config.base_url.is_some() || is_needed;
        let model: Option<Box<dyn Model>> = match (command, base_url, name) {
            (Some(_), ..) if is_structured || !args.header.is_empty() => return Err(NO_ENDPOINT.into()),
            (Some(command), ..) => Some(Box::new(CommandModel::new(command).timeout(timeout))),
            (None, Some(base_url), Some(name)) => {
                let model = HttpModel::new(&base_url, name).structured(is_structured).timeout(timeout);
                let model = model.api_key(variable("OPENAI_API_KEY").unwrap_or_default());
                Some(Box::new(self.with_request_settings(model.backoff(backoff / 2), args)?))
            }
            (None, Some(_), None) if is_url_meant => {
                return Err("name the model at this endpoint with --model".into());
            }
            _ if is_needed || args.model.is_some() => return Err(NO_MODEL.into()),
            _ => None,
        };
        let max_attempts = self.max_attempts(args.max_attempts);
        let history_db = args.history_db.clone().or(config.history_db.clone());
        Ok(LoopSettings { model, max_attempts, backoff, history_db })
    }

    fn with_request_settings(&self, mut model: HttpModel, args: &LoopArgs) -> Result<HttpModel, Stop> {
        let Config { extra_body, max_tokens, .. } = &self.config;
        for header in &args.header {
            // Not clap's job, since its errors quote the value.
            let (name, value) = header.split_once(':').ok_or("--header takes 'NAME: VALUE', with a colon")?;
            model = model.header(name, value);
        }
        if let Some(most) = args.max_tokens.or(max_tokens.filter(|_| !extra_body.contains_key("max_tokens")))
        {
            model = model.max_tokens(most.get());
        }
        for field in RESERVED_FIELDS.into_iter().filter(|field| extra_body.contains_key(*field)) {
            let advice = match field {
                "model" => "name the model with --model",
                "messages" => "give a system prompt with --system",
                _ => "a reply is read whole",
            };
            io::note(style::warning(format!("`{field}` under [extra_body] in {FILE} is not sent; {advice}")));
        }
        Ok(model.extra_body(extra_body.clone()))
    }
}
