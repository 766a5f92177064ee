//! Each input as it is stated or else built in, with a record of where it came from.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::file::TokensFile;
use super::result::{Basis, Input};
use crate::error::{Error, Key, Result};
use crate::import::ASSUMED_REQUEST_TOKENS;
use crate::units::Quantity;

/// By when a figure applies, and then by its key. `prices.toml` explains it.
pub(super) type PriceList = IndexMap<String, IndexMap<String, Figure>>;

pub(super) const DOLLAR: &str = "$";
pub(super) const RENT: &str = "server.rent_per_card_hour";

/// Their built-in rents are one provider's, or another card's. A search would find such outliers first, so it skips them.
const THINLY_LISTED_CARDS: [&str; 6] = ["v100-32gb", "t4", "a30", "gb200", "gb300", "mi355x"];

static BUILT_IN: LazyLock<PriceList> = LazyLock::new(|| {
    let texts = [include_str!("prices.toml"), include_str!("card_prices.toml"), include_str!("api_prices.toml")];
    let mut list: PriceList = texts.into_iter().flat_map(crate::scenario::deserialize_built_in::<PriceList>).collect();
    let size = Figure { value: json!(ASSUMED_REQUEST_TOKENS as u32), date: None, source: None, note: None };
    list["any"].insert("traffic.tokens_per_request".to_owned(), size);
    list
});

/// A built-in figure.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Figure {
    pub(super) value: Value,
    pub(super) date: Option<String>,
    /// Without one, it is an assumption.
    pub(super) source: Option<String>,
    pub(super) note: Option<String>,
}

pub(super) struct Book<'a> {
    file: &'a TokensFile,
    /// The tables of the price list that apply.
    scopes: Vec<&'a str>,
    pub(super) used: PriceList,
    pub(super) inputs: IndexMap<String, Input>,
    /// Costs that have no figure at all, and so count as nothing.
    pub(super) left_out: Vec<String>,
}

/// The key and the value that a field of the file has: `entry!(file.server.cards)`.
macro_rules! entry {
    ($file:ident . $table:ident . $name:ident) => {
        ($crate::error::Key::of(&[stringify!($table), stringify!($name)]), $file.$table.$name.clone())
    };
}
pub(super) use entry;

impl<'a> Book<'a> {
    /// The file's `card` and `model` must be spelt as the catalogs spell them.
    pub(super) fn new(file: &'a TokensFile, card: Option<&'a str>) -> Self {
        let mut scopes = if file.needs.latency_contract { vec!["latency_contract", "any"] } else { vec!["any"] };
        if file.is_in_dollars() {
            scopes.extend([Some(DOLLAR), card, file.server.model.as_deref()].into_iter().flatten());
        }
        Self { file, scopes, used: PriceList::new(), inputs: IndexMap::new(), left_out: Vec::new() }
    }

    /// Keeps the built-in figures that another book has used.
    pub(super) fn keep_used(&mut self, used: PriceList) {
        for (scope, figures) in used {
            self.used.entry(scope).or_default().extend(figures);
        }
    }

    /// The figure for a key that the file leaves out, with its scope. A saved one comes before a built-in one.
    pub(super) fn figure(&self, name: &str) -> Option<(&'a str, &'a Figure)> {
        let file = self.file;
        let in_scope = |&scope: &&'a str| {
            let saved = file.built_in.get(scope);
            // One list's discount says nothing of another list's price.
            let price_key = name.strip_prefix("apis.").and_then(|rest| rest.split_once('.'));
            let price_key = price_key.map(|(api, _)| format!("apis.{api}.input_per_million"));
            let is_repriced = |built_in: &IndexMap<String, Figure>| {
                let price = |table: &IndexMap<String, Figure>| Some(table.get(price_key.as_ref()?)?.value.clone());
                saved.and_then(price).is_some_and(|saved| Some(saved) != price(built_in))
            };
            let tables = [saved, BUILT_IN.get(scope).filter(|built_in| !is_repriced(built_in))];
            tables.into_iter().find_map(|table| Some((scope, table?.get(name)?)))
        };
        self.scopes.iter().find_map(in_scope)
    }

    /// The names of the APIs that have built-in prices for the model.
    pub(super) fn apis(&self) -> IndexSet<&'a str> {
        let tables = self.scopes.iter().filter_map(|&scope| self.file.built_in.get(scope).or(BUILT_IN.get(scope)));
        tables.flat_map(IndexMap::keys).filter_map(|key| Some(key.strip_prefix("apis.")?.split_once('.')?.0)).collect()
    }

    pub(super) fn get<T: Serialize + DeserializeOwned>(
        &mut self,
        (key, stated): (Key, Option<T>),
    ) -> Result<Option<T>> {
        if let Some(value) = &stated {
            let api = self.file.apis.get(&key.0[1]).filter(|_| key.0[0] == "apis");
            let date =
                api.and_then(|api| api.date.clone()).or(self.file.date.clone()).filter(|_| key.0[0] != "traffic");
            let source = api.and_then(|api| api.source.clone());
            let input = Input { value: json!(value), basis: Basis::Stated, date, source, note: None };
            self.inputs.insert(key.to_string(), input);
            return Ok(stated);
        }
        let name = key.to_string();
        let Some((scope, figure)) = self.figure(&name) else { return Ok(None) };
        let read = T::deserialize(&figure.value).map_err(|cause| {
            let error = Key::of(&["built_in", scope]).fault(&name, cause.to_string());
            error.help(format!("restore the saved result, or give `{name}`"))
        })?;
        self.used.entry(scope.to_owned()).or_default().insert(name.clone(), figure.clone());
        let Figure { value, date, source, note } = figure.clone();
        let basis = if source.is_some() { Basis::Published } else { Basis::Assumed };
        self.inputs.insert(name, Input { value, basis, date, source, note });
        Ok(Some(read))
    }

    /// In its base unit, and within the range that its key allows.
    pub(super) fn number<Q>(&mut self, (key, stated): (Key, Option<Q>)) -> Result<Option<f64>>
    where
        Q: Quantity + Serialize + DeserializeOwned,
    {
        let value = self.get((key.clone(), stated))?.map(Q::value);
        match value.zip(key.0.last().and_then(|name| range_of(name))) {
            Some((value, (range, remedy))) if !range.contains(&value) => {
                Err(Error::new("this is out of range").at(key).help(remedy))
            }
            _ => Ok(value),
        }
    }

    /// For a cost or a time, which is nothing where there is no figure for it.
    pub(super) fn or_zero<Q>(&mut self, entry: (Key, Option<Q>)) -> Result<f64>
    where
        Q: Quantity + Serialize + DeserializeOwned,
    {
        let name = entry.0.to_string();
        let value = self.number(entry)?;
        self.left_out.extend(value.is_none().then_some(name));
        Ok(value.unwrap_or(0.0))
    }

    /// Records an input that was worked out from a trace or a model.
    pub(super) fn record(&mut self, key: &str, value: impl Serialize, basis: Basis, source: &str) -> &mut Input {
        let source = Some(source.to_owned()).filter(|source| !source.is_empty());
        self.inputs.entry(key.to_owned()).or_insert(Input {
            value: json!(value),
            basis,
            date: None,
            source,
            note: None,
        })
    }
}

/// The cards that have a rent: those of the user's price lists or of a saved result, or else those that several providers list.
pub(super) fn rented_cards(file: &TokensFile) -> Vec<String> {
    let of = |list: &PriceList| -> Vec<String> {
        list.iter().filter(|(_, figures)| figures.contains_key(RENT)).map(|(card, _)| card.clone()).collect()
    };
    let own = of(&file.built_in);
    if !own.is_empty() {
        return own;
    }
    of(&BUILT_IN).into_iter().filter(|card| !THINLY_LISTED_CARDS.contains(&card.as_str())).collect()
}

/// A card's built-in rent on demand, in dollars.
pub(crate) fn market_rent(card: &str) -> Option<f64> {
    BUILT_IN.get(card)?.get(RENT)?.value.as_f64()
}

fn range_of(name: &str) -> Option<(RangeInclusive<f64>, &'static str)> {
    const DAY_S: f64 = 86_400.0;
    Some(match name {
        "cached_share" | "batch_share" | "discount" | "cost_of_capital" => (0.0..=1.0, "give 0% to 100%"),
        "failure_share" => (0.0..=0.99, "give 0% to 99%"),
        "target_utilization" => (0.01..=1.0, "give 1% to 100%"),
        "batch_factor" => (0.0..=1.0, "give 0 to 1, such as 0.5 for half price"),
        "output_per_month" | "tokens_per_month" | "requests_per_month" | "output_per_request"
        | "tokens_per_request" => (1.0..=f64::MAX, "give 1 or more"),
        "output_tokens_per_s" => (0.001..=1e12, "give what one server makes at full load, which is above zero"),
        "peak_to_mean" | "pue" => (1.0..=f64::MAX, "give 1 or more"),
        "cold_start" | "scale_down_after" | "lost_work" => (0.0..=DAY_S, "give a day at most"),
        "step" => (1.0..=DAY_S, "give a second to a day"),
        "life" => (DAY_S..=f64::MAX, "give a time such as \"5y\""),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_searched_card_has_a_median_rent_and_costs_more_serverless() {
        for (card, figures) in BUILT_IN.iter().filter(|(_, figures)| figures.contains_key(RENT)) {
            let is_median = figures[RENT].note.as_ref().is_some_and(|note| note.starts_with("The median of"));
            assert_eq!(is_median, !THINLY_LISTED_CARDS.contains(&card.as_str()), "{card}");
            let serverless = figures.get("serverless.rent_per_card_hour").and_then(|figure| figure.value.as_f64());
            assert!(serverless.is_none() || serverless > market_rent(card), "{card}");
        }
    }
}
