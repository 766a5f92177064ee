//! A scenario's prices as a customer would see them: each product on each tariff.

use indexmap::IndexMap;

use super::levers::paying_accounts;
use super::result::RateCardRow;
use crate::analysis::Run;
use crate::scenario::served::Tier;
use crate::scenario::{LIST, Tariff, WHOLE};
use crate::text::grouped;
use crate::units::cards;

/// List prices, by product.
type Products = IndexMap<String, f64>;

pub(super) fn rate_card(run: &Run) -> Vec<RateCardRow> {
    let mut rows = vec![row(LIST, String::new(), 1.0, &products(run, None))];
    for (index, (name, tariff)) in run.scenario.tariffs().enumerate().skip(1) {
        let products = products(run, Some(index));
        let offers = offers(&tariff).into_iter().filter(|_| !products.is_empty());
        rows.extend(offers.map(|(applies, rate)| row(name, applies, rate, &products)));
    }
    rows
}

fn row(tariff: &str, applies: String, rate: f64, products: &Products) -> RateCardRow {
    let prices = products.iter().map(|(product, list)| (product.clone(), list * rate)).collect();
    RateCardRow { tariff: tariff.to_owned(), applies, discount: 1.0 - rate, prices }
}

/// When each of a tariff's prices applies, and its share of the list price. Those that repeat another are left out.
fn offers(tariff: &Tariff) -> Vec<(String, f64)> {
    let usual = 1.0 - tariff.discount.0;
    let term = tariff.term.map(|term| format!("for a term of {term}")).unwrap_or_default();
    let windows = tariff.windows.iter().map(|window| {
        (format!("{} {} to {}", window.days.in_short(), window.from, window.to), 1.0 - window.discount.0)
    });
    let tiers = tariff.tiers.iter().map(|tier| {
        (format!("above {} card-hours a month", grouped(tier.above_card_hours.0)), usual * (1.0 - tier.discount.0))
    });
    let others = windows.chain(tiers).filter(|&(_, rate)| rate != usual);
    (usual < 1.0).then_some((term, usual)).into_iter().chain(others).collect()
}

/// What can be bought on the tariff with this index, or else on any.
fn products(run: &Run, tariff: Option<usize>) -> Products {
    let Run { scenario, sim_input, .. } = run;
    let file = &scenario.file;
    let is_on_it = |index: usize| tariff.is_none_or(|tariff| tariff == index);
    let accounts = paying_accounts(scenario, sim_input).into_iter().filter(|account| is_on_it(account.tariff));
    let mut slices: Vec<(usize, &str, f64)> = accounts
        .map(|account| {
            let profile = sim_input.slice_profile(account);
            (account.pool, profile.name.as_str(), cards(profile.billed()))
        })
        .collect();
    for (entry, tenant) in scenario.tenants().zip(&sim_input.tenants) {
        let mut menu = entry.shared().reserve.iter().flat_map(|reserve| reserve.menu());
        if menu.any(|name| is_on_it(scenario.tariff(Some(name)).0)) {
            slices.extend(
                tenant.terms.contract.iter().flat_map(|contract| &contract.pools).map(|&pool| (pool, WHOLE, 1.0)),
            );
        }
    }
    let mut products = Products::new();
    for (index, pool) in file.pools.keys().enumerate() {
        let (wholes, parts): (Vec<_>, Vec<_>) =
            slices.iter().filter(|slice| slice.0 == index).partition(|slice| slice.1 == WHOLE);
        for &(_, profile, share) in wholes.into_iter().chain(parts) {
            let product = if profile == WHOLE { pool.clone() } else { format!("{pool} {profile}") };
            products.extend(file.list_price(index, profile, share).map(|price| (product, price)));
        }
    }
    for (name, service) in
        file.inference.iter().filter(|(_, service)| is_on_it(scenario.tariff(service.tariff.as_deref()).0))
    {
        let prices = file.token_price(service).into_iter().flat_map(|price| price.per_million(Tier::Standard));
        products.extend(["input", "cached", "output"].map(|kind| format!("{name} {kind}")).into_iter().zip(prices));
    }
    products
}
