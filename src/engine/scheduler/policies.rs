//! What decides where work goes and whose turn it is.

use std::sync::Arc;

use super::order::{OrderKeys, ShortestFirst};
use super::{Placement, PlacementRule, QueueOrder};
use crate::scenario::Order;
use crate::scenario::compiled::SimInput;

/// A program's own policies, each of which takes the place of the scenario's.
#[derive(Clone, Default)]
pub(crate) struct CustomPolicies {
    pub(crate) placement: Option<Arc<dyn Placement>>,
    pub(crate) order: Option<Arc<dyn QueueOrder>>,
}

impl CustomPolicies {
    pub(crate) fn is_empty(&self) -> bool {
        self.placement.is_none() && self.order.is_none()
    }
}

/// The policies made ready for one `SimInput`. Replications share them.
#[derive(Clone)]
pub(crate) struct Policies {
    /// By pool.
    pub(super) placement: Vec<PlacementRule>,
    /// Under a program's order it is by arrival, so that priority counts only as the key makes it count.
    pub(super) order: Order,
    keyed_order: Option<Arc<dyn QueueOrder>>,
}

impl Policies {
    pub(crate) fn new(input: &SimInput, custom: &CustomPolicies) -> Self {
        let rule = |hardware| match &custom.placement {
            Some(policy) => PlacementRule::custom(Arc::clone(policy)),
            None => PlacementRule::built_in(input.scheduler.placement, hardware),
        };
        let order = if custom.order.is_some() { Order::Arrival } else { input.scheduler.order };
        Self {
            placement: input.pools.iter().map(|pool| rule(&pool.hardware)).collect(),
            order,
            keyed_order: if order == Order::ShortestFirst {
                Some(Arc::new(ShortestFirst))
            } else {
                custom.order.clone()
            },
        }
    }

    /// Nothing, unless each job has a key of its own.
    pub(super) fn order_keys(&self) -> Option<OrderKeys> {
        self.keyed_order.clone().map(OrderKeys::new)
    }
}
