//! How many tokens a text costs in a prompt.

/// An estimate that errs high for the tokenizers of current chat models, so that a budget holds without
/// knowing which model reads the text.
pub fn estimate_tokens(text: &str) -> usize {
    #[derive(Clone, Copy, PartialEq)]
    enum Class {
        Letter,
        Digit,
        Mark,
        Space,
        Wide,
    }
    let class = |byte: u8| match byte {
        b' ' => Class::Space,
        _ if byte.is_ascii_alphabetic() => Class::Letter,
        _ if byte.is_ascii_digit() => Class::Digit,
        _ if byte.is_ascii() => Class::Mark,
        _ => Class::Wide,
    };
    let cost = |run: &[u8]| match class(run[0]) {
        Class::Letter if run.len() > 1 && run[1].is_ascii_uppercase() => run.len().div_ceil(3),
        Class::Letter => run.len().div_ceil(8),
        Class::Digit => run.len().div_ceil(3) + usize::from(run.len() > 2),
        Class::Mark => run.len().div_ceil(3),
        Class::Space => usize::from(run.len() > 1),
        Class::Wide => run.len().div_ceil(3),
    };
    text.as_bytes().chunk_by(|&left, &right| class(left) == class(right)).map(cost).sum()
}
