//! Money that tenants are not asked for: grants, a subsidy, and the balance of earlier years.

use serde::{Deserialize, Deserializer, Serialize, de};

use super::file::Business;
use super::{Pool, Scenario};
use crate::error::{Key, Result};
use crate::units::{MONTH, YEAR};

/// Money that is negative for a deficit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub(crate) struct Balance(pub(crate) f64);

/// Who bears the cost of work that is not billed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FreeUsePayer {
    /// Another budget pays, at the same rate as everyone else. US federal rules (2 CFR 200.468) ask this of a
    /// university's centre.
    OtherFunds,
    /// The rate rises to cover the free use.
    PayingCustomers,
}

// By hand, so that the message says which sign is which.
impl<'de> Deserialize<'de> for Balance {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let amount = f64::deserialize(deserializer).ok().filter(|amount| amount.abs() <= 1e18);
        amount.map(Self).ok_or_else(|| {
            de::Error::custom(
                "this is not a sum of money; write a plain number: 25000 for a surplus, -25000 for a deficit",
            )
        })
    }
}

impl Business {
    /// The part of the carried balance that one month gives back or, if negative, recovers.
    pub(crate) fn balance_per_month(&self) -> f64 {
        let spread_over = self.balance_spread_over.map_or(YEAR, |length| length.0);
        self.carried_balance.map_or(0.0, |balance| balance.0 * MONTH as f64 / spread_over as f64)
    }

    /// The figure to publish, where that is not the break-even.
    pub(crate) fn asking_path(&self) -> Option<&'static str> {
        (!self.asking_reasons().is_empty()).then_some("break_even.asking_per_card_hour")
    }

    /// Why it is not, in words.
    pub(crate) fn asking_reasons(&self) -> Vec<String> {
        let margin = (self.target_margin.0 != 0.0).then(|| format!("a margin of {}", self.target_margin));
        self.adjustments().into_iter().chain(margin).collect()
    }

    /// What sets the sum to recover apart from the cost, in words.
    pub(crate) fn adjustments(&self) -> Vec<String> {
        let balance = self.balance_per_month();
        let all = [
            (self.subsidy_per_month.0 > 0.0, "the subsidy"),
            (balance > 0.0, "the carried surplus"),
            (balance < 0.0, "the carried deficit"),
        ];
        all.into_iter().filter(|&(applies, _)| applies).map(|(_, words)| words.to_owned()).collect()
    }
}

impl Pool {
    /// The share of its nodes whose capital the price must recover. A search may try fewer than a grant bought.
    pub(crate) fn self_funded_share(&self) -> f64 {
        let owned = f64::from(self.opening_nodes().max(1));
        (1.0 - f64::from(self.cost.grant_funded_nodes.unwrap_or(0)) / owned).max(0.0)
    }
}

impl Scenario {
    pub(crate) fn free_use_payer(&self) -> FreeUsePayer {
        let business = &self.file.business;
        let has_grant = self.file.pools.values().any(|pool| pool.cost.grant_funded_nodes.is_some());
        let recovers_cost = has_grant || business.subsidy_per_month.0 > 0.0 || business.carried_balance.is_some();
        business.free_use_paid_by.unwrap_or(if recovers_cost {
            FreeUsePayer::OtherFunds
        } else {
            FreeUsePayer::PayingCustomers
        })
    }

    pub(super) fn check_funding(&self) -> Result<()> {
        let business = &self.file.business;
        let key = Key::of(&["business"]);
        if let Some(spread_over) = business.balance_spread_over {
            let fault = |cause: String| key.fault("balance_spread_over", cause);
            if business.carried_balance.is_none() {
                return Err(
                    fault("there is no balance to spread".to_owned()).help("add `carried_balance`, or remove this")
                );
            } else if spread_over.0 < MONTH {
                return Err(fault(format!("\"{spread_over}\" is out of range")).help("use \"1mo\" or more"));
            }
        }
        for (name, pool) in &self.file.pools {
            if pool.cost.grant_funded_nodes.is_some_and(|nodes| nodes > 0) && pool.cost.rent_per_card_hour.0 > 0.0 {
                let error = Key::of(&["pools", name, "cost"])
                    .fault("grant_funded_nodes", "a grant pays for capital, and these nodes are rented");
                return Err(error.help("give a grant that pays rent as `business.subsidy_per_month`"));
            }
        }
        Ok(())
    }

    /// The pools that own fewer nodes than grants are said to have bought.
    pub(crate) fn overfunded_pools(&self) -> Vec<&String> {
        let is_over = |pool: &Pool| pool.cost.grant_funded_nodes.unwrap_or(0) > pool.opening_nodes();
        self.file.pools.iter().filter(|(_, pool)| is_over(pool)).map(|(name, _)| name).collect()
    }
}
