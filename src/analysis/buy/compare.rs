//! Gathers the bills and the searches into a verdict.

use indexmap::IndexMap;

use super::book::DOLLAR;
use super::costing::{Bill, Choice, Work, cheapest};
use super::kinds::Kind;
use super::offers::{Hire, ServerOffers};
use super::profile::{MONTH_H, MONTH_S};
use super::result::{AlwaysOn, ApiCost, BreakEven, BusyHours, Capacity, Curves, Quote, Usage, Verdict};
use super::scaling::whole;
use super::search::{self, Scan};
use super::{Purchase, warnings};
use crate::scenario::FORMAT;

impl Purchase {
    /// Costs every option, and finds where the cheapest changes.
    pub fn compare(&self) -> Verdict {
        let (market, volume, arrivals) = (&self.market, self.volume, &self.arrivals);
        let levelled = &arrivals.levelled(volume.batch_share);
        let work = Work { output: volume.output, batch_share: volume.batch_share, arrivals, levelled };
        let (bills, scan, offers) = (market.bills(work), Scan::new(market, work), market.servers.as_ref());
        let mut options: IndexMap<_, _> =
            bills.iter().map(|it| (market.key(it.choice), self.quote(it, &scan))).collect();
        options.sort_by(|_, a, _, b| a.monthly.total_cmp(&b.monthly));
        let curve = |at: usize| scan.points.iter().map(|(_, bills)| bills[at].monthly()).collect();
        let crossovers = scan.crossovers();
        let mut verdict = Verdict {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            name: self.file.name.clone().unwrap_or_default(),
            currency: self.file.currency.as_deref().unwrap_or(DOLLAR).to_owned(),
            cheapest: cheapest(&bills).map(|it| market.key(it.choice)),
            traffic: Usage {
                input_per_month: volume.requests() * volume.prompt.input,
                cached_per_month: volume.requests() * volume.prompt.cached,
                output_per_month: volume.output,
                requests_per_month: volume.requests(),
                batch_share: volume.batch_share,
                peak_to_mean: arrivals.peak(),
                step_s: arrivals.step_s,
            },
            server: offers.map(|it| self.capacity(it, work)),
            always_on: offers.map(|it| always_on(it, work)),
            busy_hours: offers.map(|it| {
                let load = work.output / it.server.useful_per_month();
                BusyHours { hours: load * MONTH_H, monthly: it.hires.get(&Kind::OnDemand).map(|hire| load * hire.rent) }
            }),
            apis: market
                .apis
                .iter()
                .zip(&bills)
                .map(|(api, bill)| (api.name.clone(), api_cost(bill, offers, work)))
                .collect(),
            options,
            not_priced: self.not_priced(&bills),

            what_ifs: search::what_ifs(market, work),
            curves: Curves {
                output_per_month: scan.points.iter().map(|(output, _)| *output).collect(),
                monthly: bills.iter().enumerate().map(|(at, bill)| (market.key(bill.choice), curve(at))).collect(),
            },
            map: search::map(market, work, &crossovers),
            crossovers,
            inputs: self.inputs.clone(),
            scenario: serde_json::json!(self.file),
            warnings: Vec::new(),
        };
        verdict.warnings = warnings::of(self, &verdict);
        verdict
    }

    fn quote(&self, bill: &Bill, scan: &Scan<'_>) -> Quote {
        let (kind, name) = match bill.choice {
            Choice::Api(api) => (Kind::Api, format!("API {}", self.market.apis[api].name)),
            Choice::Servers(kind) => (kind, kind.name().to_owned()),
        };
        Quote {
            name,
            kind,
            method: kind.method().to_owned(),
            monthly: bill.monthly(),
            per_request: bill.monthly() / self.volume.requests(),
            per_million_output: bill.monthly() / self.volume.output * 1e6,
            parts: bill.parts.clone(),
            ruled_out: bill.ruled_out.iter().map(|&reason| reason.to_owned()).collect(),
            servers: bill.held.map(|it| it.most),
            utilization: bill.held.map(|it| bill.busy_h / (it.ready_h + it.starting_h + it.interrupted_h)),
            delayed_share: bill.held.map_or(0.0, |it| it.delayed_share),
            rest_to: bill.rest.map(|(choice, _)| self.market.key(choice)),
            rest_share: bill.rest.map_or(0.0, |(_, share)| share),
            beats_apis_from: bill.held.and_then(|_| scan.beats_apis_from(bill.choice)),
        }
    }

    fn capacity(&self, offers: &ServerOffers, work: Work<'_>) -> Capacity {
        let (server, mean_load) = (&offers.server, work.output / offers.server.useful_per_month());
        Capacity {
            model: self.file.server.model.clone(),
            card: self.hardware.as_ref().map(|it| it.card.clone()).or(self.file.server.card.clone()),
            cards: server.cards,
            output_tokens_per_s: server.output_per_s,
            basis: server.basis,
            capacity_per_month: server.output_per_s * MONTH_S,
            cost_per_million_output: offers
                .hires
                .get(&Kind::OnDemand)
                .map(|it| it.rent / server.useful_per_month() * 1e6),
            mean_load,
            peak_load: mean_load * work.levelled.peak(),
        }
    }

    fn not_priced(&self, bills: &[Bill]) -> IndexMap<Kind, String> {
        let lacks = |kind: Kind| match &self.market.servers {
            None => "server.model",
            Some(offers) if offers.hires.contains_key(&kind) => Kind::Api.price_key(),
            Some(_) => kind.price_key(),
        };
        let unbilled =
            Kind::OF_SERVERS.into_iter().filter(|&kind| bills.iter().all(|it| it.choice != Choice::Servers(kind)));
        let apis = self.market.apis.is_empty().then_some((Kind::Api, Kind::Api.price_key()));
        apis.into_iter()
            .chain(unbilled.map(|kind| (kind, lacks(kind))))
            .map(|(kind, key)| (kind, key.to_owned()))
            .collect()
    }
}

fn always_on(offers: &ServerOffers, work: Work<'_>) -> AlwaysOn {
    let load = work.output / offers.server.useful_per_month();
    let servers = whole(load);
    let [monthly, reserved_monthly, owned_monthly] =
        Kind::ALWAYS_ON.map(|kind| offers.hires.get(&kind).map(|it| servers * it.idle() + load * it.load_energy));
    let unserved_share = work.levelled.share_above(servers / load);
    AlwaysOn { servers, monthly, reserved_monthly, owned_monthly, utilization: load / servers, unserved_share }
}

fn api_cost(bill: &Bill, offers: Option<&ServerOffers>, work: Work<'_>) -> ApiCost {
    let break_even = |hire: &Hire, capacity: f64| {
        let saving_if_full = bill.monthly() / work.output * capacity - hire.load_energy;
        let utilization = if hire.idle() == 0.0 { 0.0 } else { hire.idle() / saving_if_full };
        let pays = hire.idle() <= saving_if_full * (1.0 + 1e-12);
        pays.then_some(BreakEven { output_per_month: utilization * capacity, utilization })
    };
    let of_kind =
        |kind: Kind| offers.and_then(|it| Some((kind, break_even(it.hires.get(&kind)?, it.server.useful_per_month()))));
    let break_even: IndexMap<_, _> = Kind::ALWAYS_ON.into_iter().filter_map(of_kind).collect();
    let on_demand = break_even.get(&Kind::OnDemand).copied().flatten();
    ApiCost {
        monthly: bill.monthly(),
        break_even_output_per_month: on_demand.map(|it| it.output_per_month),
        break_even_utilization: on_demand.map(|it| it.utilization),
        break_even,
    }
}
