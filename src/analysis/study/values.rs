//! The values that a key takes in a study: lists and ranges, from a file or a command line.

use toml::{Table, Value};

use crate::error::{Error, Key, Result};
use crate::scenario::{Override, parse_key, parse_value, typed};
use crate::sorting::Sorting;

pub(super) const MAX_POINTS: usize = 10_000;

const RANGE_KEYS: [&str; 3] = ["from", "to", "step"];

/// A change for each value in `table`.
pub(crate) fn overrides_in(table: &Table) -> Result<Vec<Override>> {
    Ok(by_key(table)?.into_iter().map(|(key, value)| Override::new(key, value)).collect())
}

/// Each value in `table` under its full key, whether that was written in quotes or bare.
pub(super) fn by_key(table: &Table) -> Result<Vec<(Key, Value)>> {
    fn descend(key: Key, value: &Value, found: &mut Vec<(Key, Value)>) {
        let is_one_value =
            |table: &Table| ["dist", "from", "to", "step", "subsets_of"].iter().any(|mark| table.contains_key(*mark));
        match value.as_table().filter(|table| !is_one_value(table)) {
            Some(table) => table.iter().for_each(|(part, child)| descend(key.and(part), child, found)),
            None => found.push((key, value.clone())),
        }
    }
    let mut found = Vec::new();
    for (name, value) in table {
        match parse_key(name)? {
            key if key.0.len() == 1 => descend(key, value, &mut found),
            key => found.push((key, value.clone())),
        }
    }
    Ok(found)
}

/// Reads `KEY=a,b,c` or `KEY=FROM..TO:STEP`.
pub(super) fn from_text(text: &str) -> Result<(Key, Vec<Value>)> {
    let (key, values) = text.split_once('=').filter(|(_, values)| !values.trim().is_empty()).ok_or_else(|| {
        Error::new(format!("`{text}` gives no values"))
            .help("write KEY=a,b,c or KEY=FROM..TO:STEP, as in pools.main.nodes=40..80:4")
    })?;
    let written = match values.split_once("..").filter(|(from, _)| number_and_unit(&parse_value(from)).is_some()) {
        Some((from, rest)) => {
            let (to, step) = rest.split_once(':').map_or((rest, None), |(to, step)| (to, Some(step)));
            let parts = RANGE_KEYS.into_iter().zip([Some(from), Some(to), step]);
            Value::Table(parts.filter_map(|(name, part)| Some((name.to_owned(), parse_value(part?)))).collect())
        }
        None => match parse_value(&format!("[{values}]")) {
            Value::Array(list) if list.len() == 1 && list[0].get("subsets_of").is_some() => list[0].clone(),
            list @ Value::Array(_) => list,
            _ => Value::Array(values.split(',').map(parse_value).collect()),
        },
    };
    let key = parse_key(key)?;
    Ok((key.clone(), listed(&written).map_err(|error| error.at(key))?))
}

/// The values of a list or a range.
pub(super) fn listed(written: &Value) -> Result<Vec<Value>> {
    match written {
        Value::Array(values) if values.is_empty() => {
            Err(Error::new("the list is empty").help("give it a value at least"))
        }
        Value::Array(values) => Ok(values.clone()),
        Value::Table(menu) if menu.contains_key("subsets_of") => subsets(menu),
        Value::Table(range) if range.keys().all(|key| RANGE_KEYS.contains(&key.as_str())) => steps(range),
        _ => Err(Error::new(format!("`{}` is not a list or a range", typed(written)))
            .help("write [40, 50] or { from = 40, to = 80, step = 4 }")),
    }
}

/// Every list that can be made of some items, shortest first, each with those that are `always` there.
fn subsets(menu: &Table) -> Result<Vec<Value>> {
    let usage = "write { subsets_of = [\"1g.10gb\", \"3g.40gb\"], always = [\"whole\"] }, where `always` is optional";
    let list = |key: &str| menu.get(key).map_or(Some(&[][..]), |value| value.as_array().map(Vec::as_slice));
    let (Some(items), Some(always), true) =
        (list("subsets_of"), list("always"), menu.keys().all(|key| key == "subsets_of" || key == "always"))
    else {
        return Err(Error::new("cannot read these subsets").help(usage));
    };
    if !(1..=MAX_POINTS.ilog2() as usize).contains(&items.len()) {
        return Err(Error::new("`subsets_of` takes 1 to 13 items, within the limit of 10,000 points")
            .over_limit("move some to `always`"));
    }
    let mut picks: Vec<u32> = (u32::from(always.is_empty())..1 << items.len()).collect();
    picks.sort_on(|pick| pick.count_ones());
    let subset = |pick: u32| items.iter().zip(0..).filter(move |(_, bit)| pick >> bit & 1 == 1).map(|(item, _)| item);
    Ok(picks.into_iter().map(|pick| Value::Array(subset(pick).chain(always).cloned().collect())).collect())
}

fn steps(range: &Table) -> Result<Vec<Value>> {
    let usage =
        "give `from`, `to` and `step` as numbers with one unit, as in { from = \"10%\", to = \"30%\", step = \"5%\" }";
    let is_whole = range.values().all(Value::is_integer);
    let one = Value::Integer(1);
    let part = |name: &str| {
        let value = range.get(name).or((name == "step" && is_whole).then_some(&one));
        value
            .and_then(number_and_unit)
            .ok_or_else(|| Error::new(format!("the range has no number for `{name}`")).help(usage))
    };
    let [(from, from_unit), (to, to_unit), (step, unit)] = [part("from")?, part("to")?, part("step")?];
    if (from_unit != unit && from != 0.0) || to_unit != unit {
        return Err(Error::new("the range mixes units").help(usage));
    }
    let count = ((to - from) / step + 1e-9).floor() + 1.0;
    if count.is_nan() || count < 1.0 || step == 0.0 {
        return Err(Error::new("the range's `step` does not lead from `from` to `to`")
            .help("give a step above zero, with the lower end first"));
    } else if count > MAX_POINTS as f64 {
        return Err(Error::new("the range is past the limit of 10,000 points").over_limit("take a larger `step`"));
    }
    let value = |index| with_unit(from + f64::from(index) * step, unit, is_whole);
    Ok((0..count as u32).map(value).collect())
}

/// The value that [`number_and_unit`] splits so.
pub(crate) fn with_unit(number: f64, unit: &str, is_whole: bool) -> Value {
    // Twelve figures keep 0.1 + 2 x 0.1 from showing as 0.30000000000000004.
    let tidy = format!("{number:.11e}").parse().unwrap_or(number);
    match unit {
        "" if is_whole => Value::Integer(number as i64),
        "" => Value::Float(tidy),
        _ => Value::String(format!("{tidy}{unit}")),
    }
}

/// Splits a value such as `12` or `"1.5h"`.
pub(crate) fn number_and_unit(value: &Value) -> Option<(f64, &str)> {
    match value {
        Value::Integer(number) => Some((*number as f64, "")),
        Value::Float(number) => number.is_finite().then_some((*number, "")),
        Value::String(text) => {
            let (number, unit) =
                text.split_at(text.find(|c: char| !c.is_ascii_digit() && !"+-.".contains(c)).unwrap_or(text.len()));
            // A profile such as 3g.40gb or 8C is a name.
            let is_unit = unit.trim_start().chars().all(|c| c.is_ascii_lowercase() || "%/".contains(c));
            Some((number.parse().ok().filter(|_| is_unit)?, unit.trim_start()))
        }
        _ => None,
    }
}

/// A value just past `chosen`, if that is the least or the most of some amounts. Nothing lies below zero.
pub(super) fn beyond_edge(chosen: &Value, values: &[Value]) -> Option<Value> {
    let amounts = values.iter().map(number_and_unit).collect::<Option<Vec<_>>>().filter(|all| all.len() > 1)?;
    let (number, unit) = number_and_unit(chosen).filter(|(number, _)| *number != 0.0)?;
    let (is_lowest, is_highest) = match amounts.iter().all(|amount| amount.1 == unit) {
        true => (amounts.iter().all(|amount| amount.0 >= number), amounts.iter().all(|amount| amount.0 <= number)),
        // Values in several units, such as 30min and 1h, are taken to rise.
        false => (values.first() == Some(chosen), values.last() == Some(chosen)),
    };
    let step = if chosen.is_integer() { 1.0 } else { number.abs() / 1000.0 };
    (is_lowest || is_highest)
        .then(|| with_unit(number + if is_highest { step } else { -step }, unit, chosen.is_integer()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(values: &str) -> Result<String> {
        Ok(from_text(&format!("a.b={values}"))?.1.iter().map(typed).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn reads_lists_and_ranges() {
        for (text, expected) in [
            ("1..3", "1 2 3"),
            ("0.1..0.3:0.1", "0.1 0.2 0.3"),
            ("0%..10%:5%", "0% 5% 10%"),
            ("fifo, skip", "fifo skip"),
            ("{ a = 1, b = 2 },[1, 2]", "{ a = 1, b = 2 } [1, 2]"),
        ] {
            assert_eq!(read(text).unwrap(), expected);
        }
    }

    #[test]
    fn refuses_a_range_that_it_cannot_walk() {
        for (text, cause) in [
            ("3..1", "does not lead"),
            ("1..3:0", "does not lead"),
            ("1h..2d:1h", "mixes"),
            ("1..99999", "limit"),
            ("1h..2h", "`step`"),
        ] {
            assert!(read(text).unwrap_err().message().contains(cause), "{text}");
        }
    }
}
