//! Where the answer changes: with volume, with peakiness, and with the softest assumptions.

use super::costing::{Choice, Offers, OptionBill, Workload, cheapest, least_bad};
use super::offers::ServerOffers;
use super::result::{Crossover, Map, WhatIf};
use crate::analysis::runner::parallel;
use crate::units::bisect;

const POINTS_A_DECADE: f64 = 24.0;
/// Up to this many servers, the scan looks at each volume that just fills them, where they are at their best.
const FILLED_SERVERS: u32 = 48;
const MAP_COLUMNS: u32 = 56;
const MAP_ROWS: u32 = 17;
const MAP_PEAK: f64 = 16.0;

/// Every option's bill over a wide range of volumes, at the buyer's mix and shape.
pub(super) struct VolumeScan<'a> {
    market: &'a Offers,
    work: Workload<'a>,
    pub(super) points: Vec<(f64, Vec<OptionBill>)>,
}

/// The powers of ten around the buyer's volume, and around these multiples of one server's.
fn decades(market: &Offers, work: Workload<'_>, (least, most): (f64, f64)) -> (f64, f64) {
    let server = market.servers.as_ref().map_or(work.output, |offers| offers.server.useful_per_month());
    let low = (server * least).min(work.output / 2.0);
    let high = (server * most).max(work.output * 2.0);
    (libm::log10(low).floor(), libm::log10(high).ceil())
}

impl<'a> VolumeScan<'a> {
    pub(super) fn new(market: &'a Offers, work: Workload<'a>) -> Self {
        let (low, high) = decades(market, work, (1e-4, 300.0));
        let steps = 0..=((high - low) * POINTS_A_DECADE) as u32;
        let mut volumes: Vec<f64> =
            steps.map(|step| libm::pow(10.0, low + f64::from(step) / POINTS_A_DECADE)).collect();
        if let Some(offers) = &market.servers {
            let filled = offers.server.useful_per_month() * offers.target_utilization / work.levelled.peak();
            volumes.extend((1..=FILLED_SERVERS).map(|servers| filled * f64::from(servers)));
        }
        // By a million servers, fixed costs and rounding are nothing: what is dearer there is dearer for good.
        volumes.extend((1..=4).map(|decade| libm::pow(10.0, high + f64::from(decade))));
        volumes.push(work.output);
        volumes.sort_unstable_by(f64::total_cmp);
        volumes.dedup();
        let points = parallel::map(&volumes, |&output| (output, market.bills(Workload { output, ..work })));
        Self { market, work, points }
    }

    /// Where `is_below` stops holding, between the point at `index` and the one before.
    fn refine(&self, index: usize, is_below: impl Fn(Workload<'_>) -> bool) -> f64 {
        let between = (self.points[index - 1].0, self.points[index].0);
        bisect(between, 18, |output| is_below(Workload { output, ..self.work })).1
    }

    /// Each change of the cheapest option.
    pub(super) fn crossovers(&self) -> Vec<Crossover> {
        let winner = |bills: &[OptionBill]| cheapest(bills).map(|bill| bill.choice);
        let change = |index: usize| {
            let from = winner(&self.points[index - 1].1);
            let to = winner(&self.points[index].1);
            let key = |choice: Option<Choice>| choice.map(|choice| self.market.key(choice));
            (from != to).then(|| Crossover {
                output_per_month: self.refine(index, |work| self.market.winner(work) != to),
                from: key(from),
                to: key(to),
            })
        };
        parallel::map_indices(self.points.len().saturating_sub(1), |before| change(before + 1))
            .into_iter()
            .flatten()
            .collect()
    }

    /// The lowest volume at which this option costs no more than the cheapest API: 0 if it does from the start.
    pub(super) fn beats_apis_from(&self, choice: Choice) -> Option<f64> {
        let api = least_bad(&self.points[0].1[..self.market.apis.len()])?.choice;
        let cost = |bills: &[OptionBill], choice: Choice| {
            bills.iter().find(|bill| bill.choice == choice).map(OptionBill::monthly)
        };
        Some(match self.points.iter().position(|(_, bills)| cost(bills, choice) <= cost(bills, api))? {
            0 => 0.0,
            index => self.refine(index, |work| {
                let [own, api] = [choice, api].map(|choice| self.market.bill(choice, work).map(|bill| bill.monthly()));
                own > api
            }),
        })
    }
}

/// The map of the cheapest option. Its volumes reach down past the first of `crossovers`.
pub(super) fn map(market: &Offers, work: Workload<'_>, crossovers: &[Crossover]) -> Map {
    let (low, high) = decades(market, work, (2e-3, 100.0));
    let low = crossovers.first().map_or(low, |first| low.min(libm::log10(first.output_per_month / 2.0).floor()));
    let middle = |column: u32| low + (high - low) * (f64::from(column) + 0.5) / f64::from(MAP_COLUMNS);
    let output_per_month: Vec<f64> = (0..MAP_COLUMNS).map(|column| libm::pow(10.0, middle(column))).collect();
    let top = work.arrivals.sharpest().min(MAP_PEAK).max(work.arrivals.peak());
    let peak_to_mean: Vec<f64> =
        (0..MAP_ROWS).map(|row| libm::pow(top, f64::from(row) / f64::from(MAP_ROWS - 1))).collect();
    let row = |&peak: &f64| {
        let arrivals = &work.arrivals.with_peak(peak);
        let levelled = &arrivals.levelled(work.batch_share);
        let winner = |&output: &f64| {
            market.winner(Workload { output, arrivals, levelled, ..work }).map(|choice| market.key(choice))
        };
        output_per_month.iter().map(winner).collect()
    };
    Map { cheapest: parallel::map(&peak_to_mean, row), output_per_month, peak_to_mean }
}

/// The cheapest option again, with one assumption changed at a time.
pub(super) fn what_ifs(market: &Offers, work: Workload<'_>) -> Vec<WhatIf> {
    type Change = fn(&mut ServerOffers);
    let changes: [(&str, Change); 5] = [
        ("engineers' time were free", |offers| (offers.engineers, offers.hosted_engineers) = (0.0, 0.0)),
        ("engineers' time cost three times as much", |offers| {
            (offers.engineers, offers.hosted_engineers) = (3.0 * offers.engineers, 3.0 * offers.hosted_engineers);
        }),
        ("you kept no spare", |offers| {
            offers.spares = 0.0;
            offers.scalers.values_mut().for_each(|scaler| scaler.spares = 0.0);
        }),
        ("a server were 25% slower", |offers| offers.server.output_per_s *= 0.75),
        ("a server were 25% faster", |offers| offers.server.output_per_s *= 1.25),
    ];
    let answer = |change: &str, market: &Offers, work: Workload<'_>| {
        let bills = market.bills(work);
        cheapest(&bills).map(|bill| WhatIf {
            change: change.to_owned(),
            cheapest: market.key(bill.choice),
            monthly: bill.monthly(),
        })
    };
    let changed = changes.into_iter().filter_map(|(words, change)| {
        let mut market = market.clone();
        change(market.servers.as_mut()?);
        answer(words, &market, work)
    });
    let halved = answer("the volume were half as large", market, Workload { output: work.output / 2.0, ..work });
    changed.chain(halved).collect()
}
