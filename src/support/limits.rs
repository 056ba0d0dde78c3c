//! Bounds on what one input may cost.

/// Bounds on what one input may cost. An input past a bound is refused with the bound's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// The size of a reply, in bytes; at most 1 GiB.
    pub reply_bytes: usize,
    /// How deep lists and objects may nest; at most 500.
    pub depth: usize,
    /// YAML aliases may expand to this many times the reply's size, or to 1 MiB if that is more.
    pub alias_factor: usize,
    /// The size of a Python file, in bytes.
    pub source_bytes: usize,
    /// How much of the end of a stderr capture is read, in bytes.
    pub stderr_bytes: usize,
    /// The instructions that one template or expression may run.
    pub fuel: u64,
}

pub(crate) const MIB: usize = 1 << 20;
/// Positions are 32 bits wide.
const MOST_REPLY_BYTES: usize = 1024 * MIB;
/// Trees are walked recursively.
const MOST_DEPTH: usize = 500;

impl Default for Limits {
    fn default() -> Self {
        Self {
            reply_bytes: 8 * MIB,
            depth: 100,
            alias_factor: 10,
            source_bytes: MIB,
            stderr_bytes: MIB,
            fuel: 200_000,
        }
    }
}

impl Limits {
    pub(crate) fn set(&mut self, name: &str, value: u64) -> Result<(), String> {
        const NAMES: [&str; 6] =
            ["reply_bytes", "depth", "alias_factor", "source_bytes", "stderr_bytes", "fuel"];
        let size = usize::try_from(value).unwrap_or(usize::MAX);
        let too_large = |most: usize| Err(format!("the limit `{name}` must be at most {most}"));
        match name {
            _ if value == 0 => return Err(format!("the limit `{name}` must be at least 1")),
            "reply_bytes" if size > MOST_REPLY_BYTES => return too_large(MOST_REPLY_BYTES),
            "depth" if size > MOST_DEPTH => return too_large(MOST_DEPTH),
            "reply_bytes" => self.reply_bytes = size,
            "depth" => self.depth = size,
            "alias_factor" => self.alias_factor = size,
            "source_bytes" => self.source_bytes = size,
            "stderr_bytes" => self.stderr_bytes = size,
            "fuel" => self.fuel = value,
            _ => {
                let (names, hint) = (NAMES.join(", "), super::spelling::hint(name, NAMES));
                return Err(format!("unknown limit `{name}`; the limits are {names}{hint}"));
            }
        }
        Ok(())
    }

    pub(crate) fn reply_message(&self) -> String {
        format!("the reply is larger than {} bytes (limit `reply_bytes`)", self.reply_bytes)
    }

    pub(crate) fn source_message(&self) -> String {
        format!("the file is larger than {} bytes (limit `source_bytes`)", self.source_bytes)
    }

    pub(crate) fn depth_message(&self) -> String {
        format!("the document nests deeper than {} levels (limit `depth`)", self.depth)
    }
}
