//! Every kind of warning, with its code and its severity. `docs/reference/warnings.md` is generated from the
//! table below: each plain comment is a heading there, and each doc comment a row.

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
    ($($(#[$doc:meta])* $kind:ident = $code:literal, $severity:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum WarningKind {
            $($(#[$doc])* $kind),*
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
    /// A pool's nodes never fail, so the price looks too low. Add `failures`.
    NoFailures = "no_failures", Omission { left_out: "failures" };
    /// Support costs nothing, so the price looks too low. Add `support_per_node_month`.
    NoSupportCost = "no_support_cost", Omission { left_out: "support cost" };
    /// Demand is taken as certain, which hides the main risk. Set `run.forecast_error` or a `drift`.
    NoForecastError = "no_forecast_error", Omission { left_out: "forecast error" };
    /// Prices are taken to hold for years, so the NPV looks too high if they fall. Set `market.price_change`.
    NoMarketPath = "no_market_path", Omission { left_out: "falling prices" };
    /// A tenant has no `target`, so nothing shows whether the fleet is large enough.
    NoTarget = "no_target", Omission { left_out: "service target" };

    // About a scenario.
    /// A pool has neither a purchase price nor a rent.
    NoHardwareCost = "no_hardware_cost", Caution;
    /// A pool has both a purchase price and a rent, and is charged for both.
    CapexAndRent = "capex_and_rent", Caution;
    /// A pool has a power draw but no price of electricity, or the reverse.
    NoEnergyCost = "no_energy_cost", Caution;
    /// Your `run.warmup` opens the window before load and queues have built up, so waits read too low.
    ShortWarmup = "short_warmup", Caution;
    /// The result rests on assumptions about customers or competitors.
    AssumedBehaviour = "assumed_behaviour", Caution;
    /// Customers would reserve more cards than a pool has, so each gets a part.
    ReservationsSoldOut = "reservations_sold_out", Caution;
    /// The last billing month is short, and SLAs or volume tiers treat it as a month of its own.
    PartialMonth = "partial_month", Caution;
    /// Jobs are on a tariff with an SLA, but only inference services and contracts earn credits.
    SlaWithoutService = "sla_without_service", Caution;
    /// A key can have no effect as written, such as a tariff that no tenant uses.
    NoEffect = "no_effect", Caution;
    /// A pool has more `grant_funded_nodes` than nodes.
    GrantExceedsFleet = "grant_exceeds_fleet", Caution;
    /// An inference service has no `bursts`, so it seems to need less headroom than real traffic does.
    NoBursts = "no_bursts", Caution;
    /// A model was not measured on this hardware, so its speed and its cost are estimates.
    EstimatedTiming = "estimated_timing", Caution;
    /// The prompts are far longer or shorter than those with which the model was measured.
    PromptNotMeasured = "prompt_not_measured", Caution;
    /// The mean load is more than the most replicas allowed can serve.
    TooFewReplicas = "too_few_replicas", Caution;
    /// Retries alone could keep an inference service overloaded.
    RetryStormRisk = "retry_storm_risk", Caution;
    /// From `check`: the mean load is above the capacity.
    Overloaded = "overloaded", Caution;

    // About a trace.
    /// Some rows of a trace could not be used.
    RowsSetAside = "rows_set_aside", Caution;
    /// Some rows of a trace lie outside the simulated time.
    RowsOutsideRun = "rows_outside_run", Caution;
    /// Two tenants take the same rows of one file, so those jobs count twice.
    RowsShared = "rows_shared", Caution;
    /// A trace covers under 90% of the window, or under 75% for a trace of outages.
    TraceEndsEarly = "trace_ends_early", Caution;
    /// Some recorded outages have no end.
    OpenOutages = "open_outages", Caution;
    /// The reader made a choice that you should check, such as the unit of a column.
    TraceNote = "trace_note", Caution;
    /// The trace names customers, but the tenant's `customers` key deals its jobs out at random instead.
    TraceCustomersUnused = "trace_customers_unused", Caution;
    /// The trace names so many customers that the smallest are billed as one.
    CustomersMerged = "customers_merged", Caution;
    /// The trace names sizes of slice, but its jobs get another size.
    TraceProfilesUnused = "trace_profiles_unused", Caution;
    /// A resampled trace has under 14 days or 6 weeks to draw from, so its ranges are rough.
    FewBlocks = "few_blocks", Caution;
    /// The window opens over 28 days after the trace ends. Demand drifts in between, which widens the ranges.
    OldRecord = "old_record", Caution;
    /// Most days or weeks of a resampled trace have no job. Look for a stray date.
    EmptyBlocks = "empty_blocks", Caution;
    /// The trace is too short to show the daily or weekly pattern of demand, and may miss its peak.
    ShortTrace = "short_trace", Caution;

    // About a run.
    /// A queue keeps growing, so the fleet cannot carry this demand.
    GrowingQueue = "growing_queue", Alarm { headline: "The fleet cannot keep up, so do not quote its price." };
    /// Over 5% of an inference service's requests are still waiting when the window closes.
    GrowingBacklog = "growing_backlog", Caution;
    /// Over 1% of an inference service's time goes on requests whose callers have given up.
    WastedAnswers = "wasted_answers", Caution;
    /// Simulation noise is too large to say whether a target is met. Raise `--replications`.
    TargetUnclear = "target_unclear", Caution;
    /// Some jobs are larger than any pool, any profile on sale or their quota. They count as refused.
    NeverFits = "never_fits", Caution;
    /// A tenant has too few jobs, in all runs together, to give a 99th percentile of wait.
    FewJobs = "few_jobs", Caution;
    /// There are under 20 runs, too few for a range or for the chance of a loss.
    FewReplications = "few_replications", Caution;
    /// Reaching `--precision` would take more runs than the limit on work allows.
    PrecisionNotReached = "precision_not_reached", Caution;
    /// Once demand has responded, every list price makes a loss.
    NoPriceCoversCost = "no_price_covers_cost", Caution;
    /// No competitor's price bounds the search, so it may find prices that nobody would pay.
    NoMarketPrice = "no_market_price", Caution;
    /// Your prices are so high that competitors take over 5% of a tenant's demand.
    AboveMarket = "above_market", Caution;
    /// A pool has no list price, so its revenue and profit are `null`.
    NoListPrice = "no_list_price", Caution;
    /// Some figures are `null`. The message says which, and why.
    Undefined = "undefined", Caution;
    /// With `--actual`: the real period and the forecast's differ in length by a factor of over 1.25.
    UnlikePeriods = "unlike_periods", Caution;
    /// From `pack`: tasks ask for a type of card that no node has.
    UnknownModel = "unknown_model", Caution;
    /// A program's own placement policy was used, so the scenario alone does not repeat this result.
    CustomPlacement = "custom_placement", Caution;
    /// A program's own queue order was used, so the scenario alone does not repeat this result.
    CustomOrder = "custom_order", Caution;

    // About a search or a comparison.
    /// The targets hold in the window, but not in some later year.
    LaterTargetsMissed = "later_targets_missed", Caution;
    /// On fresh seeds, the best plan misses a target in some year.
    PlanMissesTargets = "plan_misses_targets", Alarm { headline: "The plan misses a target." };
    /// No fleet, point or rate card that was tried meets the targets and requirements.
    OutOfReach = "out_of_reach", Alarm { headline: "The goal is out of reach." };
    /// The winner of a search failed when it was run again on fresh seeds.
    NotConfirmed = "not_confirmed", Alarm { headline: "The answer failed a second test." };
    /// The best point is at the end of the values tried, so a better one may lie beyond.
    BestAtEdge = "best_at_edge", Alarm { headline: "Try a wider range of values." };
    /// The best point misses a target, or has a growing queue.
    BestMissesTargets = "best_misses_targets", Alarm { headline: "The best point gives poor service." };
    /// One of the options compared misses a target or has a growing queue, which makes it look cheap.
    UnequalService = "unequal_service", Alarm { headline: "The options give different service levels." };
    /// Some points of a study have no result.
    PointsNotRun = "points_not_run", Caution;
    /// At equal service, a difference of one node may be due only to rounding.
    WholeNodes = "whole_nodes", Caution;
    /// The variants were given the base's seed and number of runs, so that their runs pair up.
    RunsAligned = "runs_aligned", Caution;
    /// The variants' windows differ in length, so their totals cannot be compared.
    UnequalHorizons = "unequal_horizons", Caution;

    // About a bill.
    /// No job ran in the window. A run gives the same code for a lesser fault.
    NothingBilled = "rows_outside_run", Alarm { headline: "Nothing was billed." };
    /// The trace misses over a day, and over 2%, of the window. That raises the rate.
    RecordMissesWindow = "trace_ends_early", Alarm { headline: "The trace does not cover the window." };
    /// At some moment the jobs held more cards than the scenario owns.
    MoreThanOwned = "more_than_owned", Alarm { headline: "The fleet is smaller than the trace shows." };
    /// Some card-hours in the trace are not in the bill. The message says why.
    UseNotBilled = "use_not_billed", Caution;
    /// Some jobs have no start or no end, and are billed up to the edge of the window.
    OpenJobsBilled = "open_jobs_billed", Caution;
    /// The trace names no accounts, so its jobs are on one bill.
    NoAccounts = "no_accounts", Caution;
    /// A pool has no list price, so its use has no bill.
    NoPrice = "no_price", Caution;
    /// The trace names several types of card, and all are billed at one price.
    CardsBilledAlike = "cards_billed_alike", Caution;
    /// A key such as `scale` is set, but a bill takes each job once, as it ran.
    BilledAsRecorded = "billed_as_recorded", Caution;
    /// The cost leaves out what `[support]` charges for incidents, since a trace of jobs shows none.
    IncidentsLeftOut = "incidents_left_out", Caution;

    // About a fit.
    /// The fit is outside its tolerance on some figure. Resample the trace instead.
    FitMisses = "fit_misses", Alarm { headline: "Do not rely on this fit alone." };
    /// Jobs wait much more, or much less, under the fit than in the replayed trace.
    WaitsDiffer = "waits_differ", Alarm { headline: "The waits differ." };
    /// Outages were fitted without `--nodes`, so failures look more common than they are.
    FleetSizeUnknown = "fleet_size_unknown", Alarm { headline: "Give the fleet's size." };
    /// The waits under the fit could not be compared with the trace's.
    WaitsNotCompared = "waits_not_compared", Caution;
    /// The trace has too few rows to show a rate, or its rare long jobs.
    FewRows = "few_rows", Caution;
    /// The first row comes days after the file's clock starts. The fit leaves those days out.
    LateStart = "late_start", Caution;
    /// The times are plain numbers, so zero was taken as the start of a Monday.
    UndatedTrace = "undated_trace", Caution;
    /// Jobs on several types of card were fitted as if on one.
    MixedCards = "mixed_cards", Caution;
    /// The trace names a card that is not built in, so another stands in for it.
    UnknownCard = "unknown_card", Caution;
    /// The trace has no count of cards, so each job was given one.
    NoCounts = "no_counts", Caution;
    /// The trace could not show `bursts`. The message says why.
    BurstsNotFitted = "bursts_not_fitted", Caution;
    /// The fitted inference service still needs a `model` or a `replica_capacity`.
    NeedsCapacity = "needs_capacity", Caution;

    // About a backtest.
    /// The trace has room for under ten forecasts that do not overlap.
    TooShortToTell = "too_short_to_tell", Alarm { headline: "The trace is too short to tell." };
    /// The ranges of some figure missed the outcome more often than chance explains.
    RangesMiss = "ranges_miss", Alarm { headline: "The ranges do not hold for this trace." };

    // About a served model or its benchmark.
    /// The model does not fit the hardware, or the request is longer than the model's context.
    CannotServe = "cannot_serve", Caution;
    /// The fitted table lacks keys that a scenario needs. They are marked `?`.
    IncompleteModel = "incomplete_model", Caution;
    /// The input is far longer or shorter than those with which a timing was measured.
    OutsideMeasuredRange = "outside_measured_range", Caution;
    /// The room in the KV cache is not known. Give `--kv-tokens`.
    KvTokensUnknown = "kv_tokens_unknown", Caution;
    /// The benchmark has one concurrency, so the timing holds only there.
    OneConcurrency = "one_concurrency", Caution;
    /// The benchmark has two concurrencies, so the curve between them is assumed.
    TwoConcurrencies = "two_concurrencies", Caution;
    /// The benchmark has one request size, so the timing holds only near it.
    OnePromptShape = "one_prompt_shape", Caution;
    /// Input and output are in one ratio throughout the benchmark, so the cost of prefill is a guess.
    OnePromptRatio = "one_prompt_ratio", Caution;
    /// Some rows of a benchmark give only a time per token, so their throughput may read too high.
    NoThroughput = "no_throughput", Caution;
    /// Some rows lie far from the fit, and were given little weight.
    Outliers = "outliers", Caution;
    /// The fit's median error is large, and prices per token will be as far out.
    PoorFit = "poor_fit", Caution;

    // About buying tokens.
    /// Your needs rule out every option that has a price.
    AllRuledOut = "all_ruled_out", Alarm { headline: "Every option is ruled out." };
    /// The throughput that you stated was measured with another request size than yours.
    ThroughputAtAnotherShape = "throughput_at_another_shape", Alarm { headline: "The throughput may not hold." };
    /// You stated a throughput, but not the request size at which it was measured.
    ThroughputShapeUnknown = "throughput_shape_unknown", Caution;
    /// The model was not measured on this hardware, so the server's speed is an estimate.
    EstimatedThroughput = "estimated_throughput", Caution;
    /// The batch or the input lies outside what was measured, so the speed is extrapolated.
    BeyondMeasurements = "beyond_measurements", Caution;
    /// Even a fully busy server on demand costs more than an API.
    ServerNeverPays = "server_never_pays", Caution;
    /// Some options have no price, and were not compared.
    NotPriced = "not_priced", Caution;
    /// An API's discount for cached or batch tokens is an assumption.
    AssumedDiscount = "assumed_discount", Caution;
    /// An API is taken to give no discount for cached or batch tokens.
    NoDiscount = "no_discount", Caution;
    /// The cheapest option ties you to a term, or to hardware that you buy.
    Commitment = "commitment", Caution;
    /// With the cheapest option, some requests wait for a server to start.
    ColdStarts = "cold_starts", Caution;
    /// Some costs of running servers are counted as zero.
    CostsLeftOut = "costs_left_out", Caution;
    /// The trace is scaled up with its bursts, so the peak is likely too high.
    ScaledTrace = "scaled_trace", Caution;

    // A code in a result that a later release saved.
    Unknown = "", Caution;
}

impl WarningKind {
    pub(super) fn of_code(code: &str) -> Self {
        Self::ALL.iter().copied().find(|kind| kind.code() == code).unwrap_or(Self::Unknown)
    }
}
