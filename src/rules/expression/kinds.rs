//! The type of a part of an expression, as far as its text shows.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Whatever a name holds.
    Unknown,
    /// The same after a method such as `shift(1)`, which leaves missing values.
    UnknownWithGaps,
    /// A column of numbers, such as `a + b`.
    Value,
    /// A value with no methods.
    Array,
    /// The outcome of a comparison.
    Truth,
    /// A truth that `~` would take for a number: the constant `1 < 2`, or `(a > b).shift(1)` with its missing values.
    InexactTruth,
    Integer,
    Float,
    Bool,
    Text,
    None,
    List,
    /// Something that only has the methods of the group at this index.
    Group(usize),
}

impl Kind {
    pub fn is_truth(self) -> bool {
        matches!(self, Self::Truth | Self::InexactTruth)
    }

    pub fn is_condition(self) -> bool {
        matches!(self, Self::Unknown | Self::UnknownWithGaps) || self.is_truth()
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Float)
    }

    /// Whether it depends on the data, unlike a constant.
    pub fn varies(self) -> bool {
        matches!(self, Self::Value | Self::Array) || self.is_condition()
    }

    pub fn is_operand(self) -> bool {
        self.varies() || self.is_number() || self == Self::Bool
    }
}
