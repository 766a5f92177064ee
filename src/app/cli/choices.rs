//! The values of the flags that choose among the library's enums. A flag spells each as a file does.

use clap::builder::PossibleValue;

use crate::analysis::backtest::Way;
use crate::import::DateOrder;
use crate::scenario::Policy;
use crate::scenario::catalog::Quantization;
use crate::text::spelling;

impl clap::ValueEnum for Policy {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(spelling(self)))
    }
}

impl clap::ValueEnum for DateOrder {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::DayFirst, Self::MonthFirst]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(spelling(self)))
    }
}

impl clap::ValueEnum for Way {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Resample, Self::Fit]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(spelling(self)))
    }
}

/// Takes any name that a scenario does, such as `bf16` for `fp16`.
pub(super) fn quantization(text: &str) -> Result<Quantization, String> {
    Quantization::named(text).map_err(|error| format!("{}; {}", error.message(), error.remedy().unwrap_or_default()))
}
