//! What a part of an expression gives, as far as its text shows.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind<'g> {
    /// Whatever a name holds.
    Unknown,
    /// The same, with the gaps that a method has left in it.
    LooseUnknown,
    Value,
    /// A value with no methods.
    Array,
    /// The outcome of a comparison.
    Truth,
    /// One that `~` would take for a number: it is constant, or a method may have left gaps in it.
    LooseTruth,
    Whole,
    Fraction,
    Flag,
    Text,
    Nothing,
    List,
    /// Something that only has the methods of this group.
    Group(&'g str),
}

impl Kind<'_> {
    /// The same, for what a name is given. No name holds a group of methods.
    pub fn stored(self) -> Kind<'static> {
        match self {
            Self::Value | Self::Array => Kind::Value,
            Self::Truth => Kind::Truth,
            Self::LooseTruth => Kind::LooseTruth,
            Self::LooseUnknown => Kind::LooseUnknown,
            Self::Whole => Kind::Whole,
            Self::Fraction => Kind::Fraction,
            Self::Flag => Kind::Flag,
            _ => Kind::Unknown,
        }
    }

    pub fn is_truth(self) -> bool {
        matches!(self, Self::Truth | Self::LooseTruth)
    }

    pub fn is_condition(self) -> bool {
        matches!(self, Self::Unknown | Self::LooseUnknown) || self.is_truth()
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Whole | Self::Fraction)
    }

    /// Whether it is drawn from the data.
    pub fn varies(self) -> bool {
        matches!(self, Self::Value | Self::Array) || self.is_condition()
    }

    pub fn is_operand(self) -> bool {
        self.varies() || self.is_number() || self == Self::Flag
    }
}
