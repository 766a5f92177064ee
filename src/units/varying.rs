//! How a file writes a quantity that may vary.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::distribution::Distribution;
use super::quantity::{Amount, Quantity, QuantityVisitor, Share};

/// The standard normal's 99th percentile.
const Z99: f64 = 2.326_347_874_040_841;

/// A plain value or a `{ dist = … }` table, kept as written beside what it means.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Varying<Q> {
    written: Written<Q>,
    pub(crate) distribution: Distribution,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(untagged)]
enum Written<Q> {
    Plain(Q),
    DistributionKeys(Box<DistributionKeys<Q>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Family {
    Exponential,
    Lognormal,
    Uniform,
    Pareto,
    Weibull,
    Gamma,
    Choice,
    Quantiles,
}

/// A distribution: its family, and the parameters which that family takes.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schemas", schemars(rename = "DistributionOf{Q}"))]
struct DistributionKeys<Q> {
    /// The family of the distribution, which decides the other keys that it takes.
    dist: Family,
    /// The mean, for `exponential`, `lognormal`, `pareto` or `weibull`.
    mean: Option<Q>,
    /// The median, for `lognormal`. Give `mean` or `p99` with it.
    median: Option<Q>,
    /// The 99th percentile, for `lognormal`.
    p99: Option<Q>,
    /// The smallest value, for `uniform`, or for `pareto` instead of `mean`.
    min: Option<Q>,
    /// The largest value, for `uniform`.
    max: Option<Q>,
    /// The scale, for `weibull` instead of `mean`.
    scale: Option<Q>,
    /// The shape parameter: above 1 for `pareto`, and from 0.05 to 1000 for `weibull`.
    shape: Option<Amount>,
    /// The values, for `choice` or `quantiles`.
    values: Option<Vec<Q>>,
    /// For `choice`: the relative chance of each value. Default: equal.
    weights: Option<Vec<Amount>>,
    /// For `quantiles`: the percentile of each value, rising from "0%" to "100%". Straight lines join the values.
    at: Option<Vec<Share>>,
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

impl<Q: Quantity> DistributionKeys<Q> {
    fn distribution(&self) -> Result<Distribution, String> {
        let scalars = [self.mean, self.median, self.p99, self.min, self.max, self.scale].map(|q| q.map(Q::value));
        let shape = self.shape.map(Amount::value);
        let values: Option<Vec<f64>> = self.values.as_ref().map(|values| values.iter().map(|q| q.value()).collect());
        let has_lists = values.is_some() || self.weights.is_some() || self.at.is_some();
        let distribution = match (self.dist, scalars, shape, values) {
            (Family::Choice, [None, None, None, None, None, None], None, Some(values)) if self.at.is_none() => {
                self.choice(values)?
            }
            (Family::Quantiles, [None, None, None, None, None, None], None, Some(values)) if self.weights.is_none() => {
                self.quantiles(values)?
            }
            _ if has_lists => return Err(self.usage()),
            (Family::Exponential, [Some(mean), None, None, None, None, None], None, _) => {
                Distribution::Exponential { mean }
            }
            (Family::Lognormal, [Some(mean), Some(median), None, None, None, None], None, _) => {
                require(median > 0.0 && mean >= median, "a lognormal needs 0 < `median` <= `mean`")?;
                Distribution::Lognormal { median, sigma: (2.0 * libm::log(mean / median)).sqrt() }
            }
            (Family::Lognormal, [None, Some(median), Some(p99), None, None, None], None, _) => {
                require(median > 0.0 && p99 >= median, "a lognormal needs 0 < `median` <= `p99`")?;
                Distribution::Lognormal { median, sigma: libm::log(p99 / median) / Z99 }
            }
            (Family::Uniform, [None, None, None, Some(min), Some(max), None], None, _) => {
                require(min <= max, "a uniform needs `min` <= `max`")?;
                Distribution::Uniform { min, max }
            }
            (Family::Pareto, [mean, None, None, min, None, None], Some(shape), _)
                if mean.is_some() != min.is_some() =>
            {
                require(shape > 1.0, "a Pareto needs `shape` above 1, or its mean is infinite")?;
                let min = min.unwrap_or(mean.unwrap_or(0.0) * (shape - 1.0) / shape);
                require(min > 0.0, "a Pareto needs a `min` or `mean` above zero")?;
                Distribution::Pareto { min, shape }
            }
            (Family::Weibull, [mean, None, None, None, None, scale], Some(shape), _)
                if mean.is_some() != scale.is_some() =>
            {
                require((0.05..=1000.0).contains(&shape), "a Weibull needs `shape` from 0.05 to 1000")?;
                let scale = scale.unwrap_or(mean.unwrap_or(0.0) / libm::tgamma(1.0 + 1.0 / shape));
                Distribution::Weibull { scale, shape }
            }
            (Family::Gamma, [mean, None, None, None, None, scale], Some(shape), _)
                if mean.is_some() != scale.is_some() =>
            {
                require((0.01..=1000.0).contains(&shape), "a gamma needs `shape` from 0.01 to 1000")?;
                Distribution::Gamma { scale: scale.unwrap_or(mean.unwrap_or(0.0) / shape), shape }
            }
            _ => return Err(self.usage()),
        };
        require(distribution.mean() < 1e18, "the tail is so long that the mean overflows; narrow it")?;
        Ok(distribution)
    }

    fn choice(&self, values: Vec<f64>) -> Result<Distribution, String> {
        let weights: Vec<f64> = match &self.weights {
            Some(weights) => weights.iter().map(|weight| weight.0).collect(),
            None => vec![1.0; values.len()],
        };
        require(weights.len() == values.len(), "give one of `weights` for each of `values`")?;
        require(weights.iter().any(|&weight| weight > 0.0), "give at least one value a weight above zero")?;
        Ok(Distribution::choice(values.into_iter().zip(weights).collect()))
    }

    fn quantiles(&self, values: Vec<f64>) -> Result<Distribution, String> {
        let at: Vec<f64> = self.at.iter().flatten().map(|share| share.0).collect();
        require(at.len() == values.len(), &self.usage())?;
        require(
            at.first() == Some(&0.0) && at.last() == Some(&1.0) && at.is_sorted_by(|a, b| a < b),
            "`at` must rise from \"0%\" to \"100%\", since the tails decide the mean",
        )?;
        require(values.is_sorted(), "`values` must not fall as `at` rises")?;
        Ok(Distribution::Quantiles(at.into_iter().zip(values).collect()))
    }

    fn usage(&self) -> String {
        let keys = match self.dist {
            Family::Exponential => "`mean`",
            Family::Lognormal => "`median`, and one of `mean` and `p99`",
            Family::Uniform => "`min` and `max`",
            Family::Pareto => "`shape`, and one of `min` and `mean`",
            Family::Weibull | Family::Gamma => "`shape`, and one of `scale` and `mean`",
            Family::Choice => "`values`, and optionally `weights`",
            Family::Quantiles => "`at` and `values`, two lists of one length",
        };
        format!("this distribution takes exactly these keys: {keys}")
    }
}

impl<Q: Quantity> Varying<Q> {
    pub(crate) fn fixed(value: Q) -> Self {
        Self { written: Written::Plain(value), distribution: Distribution::Fixed(value.value()) }
    }
}

impl<Q: Serialize> Serialize for Varying<Q> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.written.serialize(serializer)
    }
}

impl<'de, Q: Quantity + Deserialize<'de>> Deserialize<'de> for Varying<Q> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(VaryingVisitor(QuantityVisitor(PhantomData)))
    }
}

// An untagged enum would replace every message with "did not match any variant".
struct VaryingVisitor<Q>(QuantityVisitor<Q>);

impl<'de, Q: Quantity + Deserialize<'de>> Visitor<'de> for VaryingVisitor<Q> {
    type Value = Varying<Q>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, or a table such as {{ dist = \"exponential\", mean = … }}", Q::EXPECTED)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        self.0.visit_str(text).map(Varying::fixed)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self::Value, E> {
        self.0.visit_f64(number).map(Varying::fixed)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
        self.visit_f64(number as f64)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        let table = DistributionKeys::<Q>::deserialize(MapAccessDeserializer::new(map))?;
        let distribution = table.distribution().map_err(de::Error::custom)?;
        Ok(Varying { written: Written::DistributionKeys(Box::new(table)), distribution })
    }
}

#[cfg(feature = "schemas")]
impl<Q: schemars::JsonSchema> schemars::JsonSchema for Varying<Q> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        format!("Varying{}", Q::schema_name()).into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Written::<Q>::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    fn read(table: &str) -> Result<Distribution, String> {
        let value: toml::Value = table.parse().unwrap();
        Varying::<Amount>::deserialize(value).map(|varying| varying.distribution).map_err(|error| error.to_string())
    }

    const FAMILIES: [(&str, f64); 10] = [
        ("4", 4.0),
        ("{ dist = 'exponential', mean = 3 }", 3.0),
        ("{ dist = 'lognormal', median = 1, mean = 2 }", 2.0),
        ("{ dist = 'uniform', min = 1, max = 5 }", 3.0),
        ("{ dist = 'pareto', shape = 3, mean = 6 }", 6.0),
        ("{ dist = 'weibull', shape = 0.7, mean = 5 }", 5.0),
        ("{ dist = 'gamma', shape = 0.5, mean = 5 }", 5.0),
        ("{ dist = 'gamma', shape = 3, scale = 2 }", 6.0),
        ("{ dist = 'choice', values = [8, 1], weights = [1, 9] }", 1.7),
        ("{ dist = 'quantiles', at = [0, '50%', 1], values = [0, 2, 10] }", 3.5),
    ];

    #[test]
    fn draws_agree_with_the_stated_mean_and_with_the_settled_share() {
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        for (table, mean) in FAMILIES {
            let distribution = read(table).unwrap();
            let draws: Vec<f64> = (0..200_000).map(|_| distribution.sample(&mut rng)).collect();
            let total: f64 = draws.iter().sum();
            assert!((distribution.mean() / mean - 1.0).abs() < 1e-9, "{table}");
            assert!((total / 200_000.0 / mean - 1.0).abs() < 0.015, "{table}");
            let age = distribution.remainder(0.8);
            let settled = draws.iter().map(|draw| draw.min(age)).sum::<f64>() / total;
            assert!((settled - 0.8).abs() < 0.01, "{table}: {settled}");
        }
    }

    #[test]
    fn a_lognormal_has_its_stated_p99() {
        let distribution = read("{ dist = 'lognormal', median = 3, p99 = 60 }").unwrap();
        assert!((distribution.quantile(0.99) - 60.0).abs() < 1e-6);
    }

    #[test]
    fn a_gamma_of_shape_one_has_the_quantiles_of_an_exponential() {
        let gamma = read("{ dist = 'gamma', shape = 1, mean = 3 }").unwrap();
        for p in [0.001, 0.5, 0.999_999] {
            assert!((gamma.quantile(p) / (-3.0 * (1.0 - p).ln()) - 1.0).abs() < 1e-8, "{p}");
        }
    }

    #[test]
    fn a_parameter_of_another_family_is_refused() {
        assert!(read("{ dist = 'exponential', mean = 1, max = 9 }").unwrap_err().contains("`mean`"));
        assert!(read("{ dist = 'pareto', min = 1, shape = 1 }").unwrap_err().contains("infinite"));
    }
}
