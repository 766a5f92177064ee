//! A job's cards, in a list of resources such as Slurm's `cpu=8,gres/gpu=2`.

use crate::import::CellFault;

const NOT_RESOURCES: CellFault =
    CellFault { cause: "does not give a number of cards", remedy: "write it as Slurm does, such as cpu=8,gres/gpu=2" };

/// The cards in a list of resources.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::import) enum Cards<'a> {
    /// How many, and of which type if there is just one.
    Alike(u32, Option<&'a str>),
    /// Slices beside cards, or slices of several sizes.
    Mixed,
}

/// Reads `cpu=8,gres/gpu:a100=2,gres/gpu=2`, or the older `gpu:a100:2`. The plain count includes the typed ones.
pub(in crate::import) fn cards(resources: &str) -> Result<Cards<'_>, CellFault> {
    let mut plain = 0;
    let mut typed = 0_u32;
    let mut types = 0;
    let mut last_type = None;
    let mut has_slices = false;
    if !resources.is_empty() && !resources.contains(['=', ':']) && resources != "gpu" {
        return Err(NOT_RESOURCES);
    }
    for item in resources.split(',') {
        let item = item.trim_ascii();
        let item = item.strip_prefix("gres/").or_else(|| item.strip_prefix("gres:")).unwrap_or(item);
        // `gres/gpumem` and `gres/gpuutil` are not cards.
        let Some(rest) = item.strip_prefix("gpu").filter(|rest| rest.is_empty() || rest.starts_with([':', '='])) else {
            continue;
        };
        let rest = rest.split('(').next().unwrap_or(rest);
        let (kind, count) = rest.rsplit_once(['=', ':']).unwrap_or(("", "1"));
        let count: u32 = count.parse().map_err(|_| NOT_RESOURCES)?;
        match kind.trim_start_matches(':') {
            "" => plain = count,
            _ if count == 0 => {}
            kind => {
                typed = typed.checked_add(count).ok_or(NOT_RESOURCES)?;
                (types, last_type) = (types + 1, Some(kind));
                has_slices |= kind.contains("g.");
            }
        }
    }
    let is_one_type = types == 1 && typed >= plain;
    Ok(if has_slices && !is_one_type {
        Cards::Mixed
    } else {
        Cards::Alike(plain.max(typed), last_type.filter(|_| is_one_type))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_each_card_once() {
        for (resources, expected) in [
            ("cpu=64,gres/gpu:a100=8,gres/gpu=8,mem=500G", Cards::Alike(8, Some("a100"))),
            ("gres/gpu:a100_3g.20gb=2", Cards::Alike(2, Some("a100_3g.20gb"))),
            ("gres/gpu:a100=2,gres/gpu:v100=1", Cards::Alike(3, None)),
            ("gres/gpu=1,gres/gpumem=40G,gres/gpuutil=97", Cards::Alike(1, None)),
            ("gpu:v100:4(IDX:0,2-4)", Cards::Alike(4, Some("v100"))),
            ("gpu:2", Cards::Alike(2, None)),
            ("cpu=4,gres/shard=2", Cards::Alike(0, None)),
            ("", Cards::Alike(0, None)),
            ("gres/gpu:1g.5gb=1,gres/gpu:3g.20gb=1,gres/gpu=2", Cards::Mixed),
        ] {
            assert_eq!(cards(resources), Ok(expected), "{resources}");
        }
        for resources in ["gres/gpu=many", "gres/gpu=", "8"] {
            assert_eq!(cards(resources), Err(NOT_RESOURCES), "{resources}");
        }
    }
}
