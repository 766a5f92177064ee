//! Every kind of warning, with its code and its severity. `docs/reference/warnings.md` says what each one means.

/// How much a warning matters, which decides where a report shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The answer should not be used as it stands. A report shows the warning above the answer.
    #[non_exhaustive]
    Alarm {
        /// A short sentence that goes before the warning's message.
        headline: &'static str,
    },
    /// The scenario leaves out a cost or a risk, so the price looks better than it is.
    #[non_exhaustive]
    Omission {
        /// What is left out, such as `failures`.
        left_out: &'static str,
    },
    /// The answer stands, but should be read with care.
    Caution,
}

/// Declares the enum and its lookups from one table, so that no kind can lack a code or a severity.
macro_rules! warning_kinds {
    ($($kind:ident = $code:literal, $severity:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum WarningKind {
            $($kind),*
        }

        impl WarningKind {
            const ALL: &[Self] = &[$(Self::$kind),*];

            pub(crate) fn code(self) -> &'static str {
                match self {
                    $(Self::$kind => $code),*
                }
            }

            pub(crate) fn severity(self) -> Severity {
                use Severity::{Alarm, Caution, Omission};
                match self {
                    $(Self::$kind => $severity),*
                }
            }
        }
    };
}

warning_kinds! {
    // What a scenario leaves out.
    NoFailures = "no_failures", Omission { left_out: "failures" };
    NoSupportCost = "no_support_cost", Omission { left_out: "support cost" };
    NoForecastError = "no_forecast_error", Omission { left_out: "forecast error" };
    NoMarketPath = "no_market_path", Omission { left_out: "falling prices" };
    NoTarget = "no_target", Omission { left_out: "service target" };

    // About a scenario.
    NoHardwareCost = "no_hardware_cost", Caution;
    CapexAndRent = "capex_and_rent", Caution;
    NoEnergyCost = "no_energy_cost", Caution;
    ShortWarmup = "short_warmup", Caution;
    AssumedBehaviour = "assumed_behaviour", Caution;
    ReservationsSoldOut = "reservations_sold_out", Caution;
    PartialMonth = "partial_month", Caution;
    SlaWithoutService = "sla_without_service", Caution;
    NoEffect = "no_effect", Caution;
    GrantExceedsFleet = "grant_exceeds_fleet", Caution;
    NoBursts = "no_bursts", Caution;
    EstimatedTiming = "estimated_timing", Caution;
    PromptNotMeasured = "prompt_not_measured", Caution;
    TooFewReplicas = "too_few_replicas", Caution;
    RetryStormRisk = "retry_storm_risk", Caution;
    Overloaded = "overloaded", Caution;

    // About a trace.
    RowsSetAside = "rows_set_aside", Caution;
    RowsOutsideRun = "rows_outside_run", Caution;
    RowsShared = "rows_shared", Caution;
    TraceEndsEarly = "trace_ends_early", Caution;
    OpenOutages = "open_outages", Caution;
    TraceNote = "trace_note", Caution;
    TraceCustomersUnused = "trace_customers_unused", Caution;
    CustomersMerged = "customers_merged", Caution;
    TraceProfilesUnused = "trace_profiles_unused", Caution;
    FewBlocks = "few_blocks", Caution;
    OldRecord = "old_record", Caution;
    EmptyBlocks = "empty_blocks", Caution;
    ShortTrace = "short_trace", Caution;

    // About a run.
    GrowingQueue = "growing_queue", Alarm { headline: "The fleet cannot keep up, so do not quote its price." };
    GrowingBacklog = "growing_backlog", Caution;
    WastedAnswers = "wasted_answers", Caution;
    TargetUnclear = "target_unclear", Caution;
    NeverFits = "never_fits", Caution;
    FewJobs = "few_jobs", Caution;
    FewReplications = "few_replications", Caution;
    PrecisionNotReached = "precision_not_reached", Caution;
    NoPriceCoversCost = "no_price_covers_cost", Caution;
    NoMarketPrice = "no_market_price", Caution;
    AboveMarket = "above_market", Caution;
    NoListPrice = "no_list_price", Caution;
    Undefined = "undefined", Caution;
    UnlikePeriods = "unlike_periods", Caution;
    UnknownModel = "unknown_model", Caution;
    CustomPlacement = "custom_placement", Caution;
    CustomOrder = "custom_order", Caution;

    // About a search or a comparison.
    LaterTargetsMissed = "later_targets_missed", Caution;
    PlanMissesTargets = "plan_misses_targets", Alarm { headline: "The plan gives poor service." };
    OutOfReach = "out_of_reach", Alarm { headline: "Out of reach." };
    NotConfirmed = "not_confirmed", Alarm { headline: "Not confirmed." };
    BestAtEdge = "best_at_edge", Alarm { headline: "The range may be too narrow." };
    BestMissesTargets = "best_misses_targets", Alarm { headline: "The best point gives poor service." };
    UnequalService = "unequal_service", Alarm { headline: "The service differs." };
    PointsNotRun = "points_not_run", Caution;
    WholeNodes = "whole_nodes", Caution;
    RunsAligned = "runs_aligned", Caution;
    UnequalHorizons = "unequal_horizons", Caution;

    // About a bill. The first two share a code with warnings that matter less to a run.
    NothingBilled = "rows_outside_run", Alarm { headline: "Nothing was billed." };
    RecordMissesWindow = "trace_ends_early", Alarm { headline: "The record does not cover the window." };
    MoreThanOwned = "more_than_owned", Alarm { headline: "The fleet is smaller than the record shows." };
    UseNotBilled = "use_not_billed", Caution;
    OpenJobsBilled = "open_jobs_billed", Caution;
    NoAccounts = "no_accounts", Caution;
    NoPrice = "no_price", Caution;
    CardsBilledAlike = "cards_billed_alike", Caution;
    BilledAsRecorded = "billed_as_recorded", Caution;
    IncidentsLeftOut = "incidents_left_out", Caution;

    // About a fit.
    FitMisses = "fit_misses", Alarm { headline: "Do not rely on this fit alone." };
    WaitsDiffer = "waits_differ", Alarm { headline: "The waits differ." };
    FleetSizeUnknown = "fleet_size_unknown", Alarm { headline: "Give the fleet's size." };
    WaitsNotCompared = "waits_not_compared", Caution;
    FewRows = "few_rows", Caution;
    LateStart = "late_start", Caution;
    UndatedTrace = "undated_trace", Caution;
    MixedCards = "mixed_cards", Caution;
    UnknownCard = "unknown_card", Caution;
    NoCounts = "no_counts", Caution;
    BurstsNotFitted = "bursts_not_fitted", Caution;
    NeedsCapacity = "needs_capacity", Caution;

    // About a backtest.
    TooShortToTell = "too_short_to_tell", Alarm { headline: "The record is too short to tell." };
    RangesMiss = "ranges_miss", Alarm { headline: "The ranges do not hold for this record." };

    // About a fit to a benchmark.
    CannotServe = "cannot_serve", Caution;
    IncompleteModel = "incomplete_model", Caution;
    OutsideMeasuredRange = "outside_measured_range", Caution;
    KvTokensUnknown = "kv_tokens_unknown", Caution;
    OneConcurrency = "one_concurrency", Caution;
    TwoConcurrencies = "two_concurrencies", Caution;
    OnePromptShape = "one_prompt_shape", Caution;
    OnePromptRatio = "one_prompt_ratio", Caution;
    Outliers = "outliers", Caution;
    PoorFit = "poor_fit", Caution;

    // About a purchase of tokens.
    AllRuledOut = "all_ruled_out", Alarm { headline: "No option is open." };
    ThroughputAtAnotherShape = "throughput_at_another_shape", Alarm { headline: "The throughput may not hold." };
    ThroughputShapeUnknown = "throughput_shape_unknown", Caution;
    EstimatedThroughput = "estimated_throughput", Caution;
    NoThroughput = "no_throughput", Caution;
    BeyondMeasurements = "beyond_measurements", Caution;
    ServerNeverPays = "server_never_pays", Caution;
    NotPriced = "not_priced", Caution;
    AssumedDiscount = "assumed_discount", Caution;
    NoDiscount = "no_discount", Caution;
    Commitment = "commitment", Caution;
    ColdStarts = "cold_starts", Caution;
    CostsLeftOut = "costs_left_out", Caution;
    ScaledTrace = "scaled_trace", Caution;

    // A code in a result that a later release saved.
    Unknown = "", Caution;
}

impl WarningKind {
    pub(super) fn of_code(code: &str) -> Self {
        Self::ALL.iter().copied().find(|kind| kind.code() == code).unwrap_or(Self::Unknown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_explains_every_code() {
        let manual = include_str!("../../../docs/reference/warnings.md");
        let kinds = WarningKind::ALL.iter().filter(|&&kind| kind != WarningKind::Unknown);
        let missing: Vec<_> = kinds.filter(|kind| !manual.contains(&format!("`{}`", kind.code()))).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
