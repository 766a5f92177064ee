//! Large counts, as people write them.

use super::quantity::{Quantity, read_as_quantity, split_number};

const SUFFIXES: [(&str, i32); 5] = [("T", 12), ("B", 9), ("M", 6), ("k", 3), ("", 0)];

/// A count, written `1200`, `"500k"`, `"300M"` or `"1.5B"`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub(crate) struct Count(pub(crate) f64);

impl Quantity for Count {
    const NAME: &str = "Count";
    const EXPECTED: &str = "a count such as 1200, \"500k\", \"300M\" or \"1.5B\"";

    fn from_text(text: &str) -> Result<Self, String> {
        let (number, suffix) = split_number::<Self>(text)?;
        let found = SUFFIXES.iter().find(|(known, _)| known.eq_ignore_ascii_case(suffix));
        let (_, power) = found.ok_or_else(|| format!("\"{text}\" is not a count; write {}", Self::EXPECTED))?;
        // Moving the decimal point gives the same bits as the count written out.
        match format!("{number}e{power}").parse() {
            Ok(count @ ..=1e18) => Ok(Self(count)),
            _ => Err(format!("\"{text}\" cannot be used; write a count up to 1e18")),
        }
    }

    fn from_number(number: f64) -> Result<Self, String> {
        Ok(Self(number))
    }

    fn value(self) -> f64 {
        self.0
    }
}

read_as_quantity!(Count);

/// To three figures, as in `5.89B`.
impl std::fmt::Display for Count {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let rounded = |value: f64| format!("{value:.2e}").parse().unwrap_or(value);
        let count = rounded(self.0);
        let size = |power: i32| libm::pow(10.0, power.into());
        let (suffix, power) = SUFFIXES.into_iter().find(|&(_, power)| count >= size(power)).unwrap_or(("", 0));
        write!(f, "{}{suffix}", rounded(count / size(power)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_read_and_show_with_their_suffix() {
        for (text, count, shown) in
            [("500K", 5e5, "500k"), ("60000M", 6e10, "60B"), ("4.35 b", 4.35e9, "4.35B"), ("999999", 999_999.0, "1M")]
        {
            assert_eq!(Count::from_text(text), Ok(Count(count)));
            assert_eq!(Count(count).to_string(), shown);
        }
        for text in ["3 million", "1,000k", "-1M", "M", "1e17B"] {
            assert!(Count::from_text(text).is_err(), "{text}");
        }
    }
}
