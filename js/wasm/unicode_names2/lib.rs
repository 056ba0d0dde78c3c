//! Takes the place of the table of Unicode's names, which would add a third to the module.
//!
//! Python's parser needs it only for `"\N{EURO SIGN}"`, so an expression with such an escape is rejected.

pub fn character(_name: &str) -> Option<char> {
    None
}
