//! What really ran and what it really cost, beside the forecast.
