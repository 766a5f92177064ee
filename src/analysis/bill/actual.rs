//! What a month really sold and cost, set beside the forecast.

use std::path::Path;

use serde::Deserialize;

use super::{Basis, Forecast, Miss, Outturn, Variance};

use crate::analysis::Weights;
use crate::analysis::{Estimate, Run, RunResult, Runner, Sample, Warning, WarningKind};
use crate::error::{Error, Key, Result};
use crate::files::Files;
use crate::finance::{FinanceModel, Statement};
use crate::scenario::{Origin, Scenario, TomlDocument};
use crate::units::{Amount, Duration, HOUR, MONTH, Micros, hours, micros};

const MAX_BILL_BYTES: u64 = 1_000_000_000;
/// A range that is stretched or shrunk by more than this factor no longer shows the period's own risk.
const MAX_STRETCH: f64 = 1.25;

/// The real card-hours, revenue and cost of one period.
#[derive(Clone, Debug)]
pub struct Actuals {
    file: ActualsFile,
    /// For errors.
    document: TomlDocument,
    cost_origin: Origin,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct ActualsFile {
    #[serde(rename = "format")]
    _format: u32,
    name: Option<String>,
    period: Option<Duration>,
    /// The billing month of the window that it stands for, from 1.
    month: Option<u32>,
    card_hours: Amount,
    revenue: Amount,
    cost: Amount,
}

impl Actuals {
    /// Reads a TOML file of `card_hours`, `revenue` and `cost`, or the JSON that `cardhour bill` wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            return Self::from_bill(path);
        }
        let document = TomlDocument::read(path)?;
        let actuals = Self { file: document.deserialize()?, document, cost_origin: Origin::Measured };
        if actuals.period() < HOUR {
            return Err(actuals.fault("period", "this is shorter than an hour", "give its length, such as \"31d\""));
        }
        Ok(actuals)
    }

    fn from_bill(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Saved {
            from: String,
            hours: Amount,
            card_hours: Amount,
            revenue: Option<Amount>,
            cost: SavedCost,
        }
        #[derive(Deserialize)]
        struct SavedCost {
            total: Amount,
        }
        let refuse = |cause: &str, remedy: &str| Error::new(cause).within(path.to_string_lossy()).help(remedy);
        let saved = serde_json::from_slice::<Saved>(&Files::of_host().read(path, MAX_BILL_BYTES)?.bytes).ok();
        let saved = saved.filter(|saved| saved.hours.0 > 0.0).ok_or_else(|| {
            let remedy =
                "give the JSON that `cardhour bill` wrote, or a TOML file of `card_hours`, `revenue` and `cost`";
            refuse("this is not a saved bill", remedy)
        })?;
        let file = ActualsFile {
            _format: crate::scenario::FORMAT,
            name: saved.from.split('T').next().map(|day| format!("The bill from {day}")),
            period: Some(Duration(micros(saved.hours.0 * 3600.0))),
            month: None,
            card_hours: saved.card_hours,
            revenue: saved.revenue.ok_or_else(|| {
                refuse("this bill has no revenue", "give its pools a `price_per_card_hour`, and bill them again")
            })?,
            cost: saved.cost.total,
        };
        Ok(Self { file, document: TomlDocument::parse(path, "")?, cost_origin: Origin::Assumed })
    }

    fn period(&self) -> Micros {
        self.file.period.map_or(MONTH, |period| period.0)
    }

    fn fault(&self, key: &str, cause: &str, remedy: &str) -> Error {
        self.document.locate(Key::default().fault(key, cause).help(remedy))
    }

    /// The stretch of a run of `scenario` that is nearest in length to the period, and that length.
    pub(crate) fn basis(&self, scenario: &Scenario) -> Result<(Basis, Micros)> {
        let horizon = scenario.file.run.horizon;
        let billing_month = scenario.file.run.billing_month();
        let stretch = |length: Micros| libm::log(self.period() as f64 / length as f64).abs();
        match self.file.month {
            Some(month) if (1..=horizon.0 / billing_month).contains(&month.into()) => {
                Ok((Basis::Month { month }, billing_month))
            }
            Some(month) => Err(self.fault(
                "month",
                &format!("a window of {horizon} has no full billing month {month}"),
                "months count from 1 and last 730 h; lengthen `run.horizon`, or remove `month`",
            )),
            None if horizon.0 > billing_month && stretch(MONTH) < stretch(horizon.0) => Ok((Basis::Months, MONTH)),
            None => Ok((Basis::Window, horizon.0)),
        }
    }

    /// Sets the period against `run`, and adds to `warnings` what weakens the comparison.
    pub(crate) fn against(&self, run: &Run, warnings: &mut Vec<Warning>) -> Result<Variance> {
        let (basis, length) = self.basis(&run.scenario)?;
        let finance = FinanceModel::new(&run.scenario, &run.sim_input);
        let stretches = run.ledgers.iter().map(|ledger| finance.books(ledger)).flat_map(|books| match basis {
            Basis::Window => vec![books.fleet],
            Basis::Months => books.months[..(run.sim_input.horizon / MONTH) as usize].to_vec(),
            Basis::Month { month } => vec![books.months[month as usize - 1]],
        });
        let stretches = stretches.collect::<Vec<_>>();
        let weights = Weights::of_window(&run.ledgers);
        let scale = self.period() as f64 / length as f64;
        let outturn = |actual: f64, figure: fn(&Statement) -> Option<f64>| {
            let samples = stretches.iter().map(|statement| Some(Sample::plain(figure(statement)? * scale)));
            let estimate = samples.collect::<Option<_>>().and_then(|samples| Estimate::of(&weights.apply(samples)));
            Outturn { actual, forecast: estimate.map(|estimate| Forecast::new(estimate, actual)) }
        };
        let ActualsFile { card_hours, revenue, cost, .. } = self.file;
        let file_name = || self.document.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut variance = Variance {
            name: self.file.name.clone().unwrap_or_else(file_name),
            hours: hours(self.period()),
            basis,
            scale,
            card_hours: outturn(card_hours.0, |statement| Some(statement.sold.held)),
            revenue: outturn(revenue.0, |statement| statement.sold.revenue),
            cost: outturn(cost.0, |statement| Some(statement.cost.total())),
            profit: outturn(revenue.0 - cost.0, Statement::profit),
            cost_origin: self.cost_origin,
            miss: None,
        };
        variance.miss = Miss::of(&variance);
        if scale.max(1.0 / scale) > MAX_STRETCH {
            let length = Duration(length);
            let period = Duration(self.period());
            let message = format!(
                "The forecast's range was scaled from {length} to {period}, so it may be too wide or too narrow. Set `run.horizon` to \"{period}\"."
            );
            warnings.insert(0, Warning::new(WarningKind::UnlikePeriods, message));
        }
        Ok(variance)
    }
}

impl Runner {
    /// As [`Self::run`], with a real period set against the result.
    pub fn run_against(&self, scenario: &Scenario, actuals: &Actuals) -> Result<(RunResult, Variance)> {
        actuals.basis(scenario)?;
        let (run, mut result) = self.run_with(scenario, None)?;
        let variance = actuals.against(&run, &mut result.warnings)?;
        Ok((result, variance))
    }
}
