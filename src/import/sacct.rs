//! What is particular to Slurm's `sacct`: steps, lists of resources, and free text that is never quoted.

use super::Fault;
use super::header::{Column, Header, position_of};
use super::jobs::{ID, RESOURCES};
use super::records::Records;
use super::role::Kind;
use super::row::is_one_of;

pub(super) const COMMAND: &str =
    "sacct -a -X -P -S 2027-01-01 -o JobID,Account,Partition,Submit,Start,End,Elapsed,Timelimit,State,AllocTRES";

/// Columns that may hold a pipe or a line break.
const FREE_TEXT: [&str; 10] = [
    "JobName",
    "Comment",
    "AdminComment",
    "SystemComment",
    "Constraints",
    "SubmitLine",
    "WorkDir",
    "Extra",
    "StdOut",
    "StdErr",
];

const NOT_RESOURCES: Fault =
    Fault { cause: "does not give a number of cards", remedy: "write it as Slurm does, such as cpu=8,gres/gpu=2" };

/// The shape of an export's rows.
pub(super) struct Export {
    width: usize,
    /// Empty unless pipes part the cells.
    free_text: Vec<usize>,
    used: Vec<Column>,
    cluster: Option<usize>,
}

impl Export {
    pub(super) fn of(header: &Header, columns: &[Column]) -> Option<Self> {
        let is_piped = header.body.separator() == b'|';
        let has_slurm_ids = header.names(&ID) && header.headings.iter().any(|it| matches!(*it, "JobID" | "JobIDRaw"));
        let has_states = header.headings.contains(&"State");
        (header.names(&RESOURCES) || has_slurm_ids && (is_piped || has_states)).then(|| {
            let width = header.headings.len();
            let free_text = (0..width).filter(|&i| is_piped && is_one_of(header.headings[i], &FREE_TEXT)).collect();
            Self { width, free_text, used: columns.to_vec(), cluster: position_of("Cluster", &header.headings) }
        })
    }

    /// The cluster that ran a row's job, in an export that says.
    pub(super) fn cluster<'a>(&self, cells: &[&'a str]) -> Option<&'a str> {
        cells.get(self.cluster?).copied()
    }

    /// Whether `cells` are a further line of the text that ends the row above.
    pub(super) fn is_overflow(&self, cells: &[&str]) -> bool {
        cells.len() == 1 && self.free_text.iter().any(|&index| index == 0 || index + 1 == self.width)
    }

    /// Joins a row that a line break has split, and drops the cells that pipes in its text have added. A row that
    /// cannot be mended beyond doubt stays as it is, to be refused.
    pub(super) fn mend<'a>(&self, records: &mut Records<'a>, cells: &mut Vec<&'a str>) {
        if cells.len() == self.width || self.free_text.is_empty() || self.is_overflow(cells) {
            return;
        }
        let mut more = Vec::new();
        while cells.len() < self.width && self.free_text.iter().any(|&index| index < cells.len()) {
            let mut ahead = *records;
            if ahead.read(&mut more).is_none() || more.len() >= self.width && self.is_sound(&more) {
                return;
            }
            let is_in_free_text = self.free_text.contains(&(cells.len() - 1));
            if cells.len() + more.len() - 1 == self.width && !is_in_free_text {
                return;
            }
            cells.extend(&more[1..]);
            *records = ahead;
        }
        let Some(surplus) = cells.len().checked_sub(self.width).filter(|&surplus| surplus > 0) else { return };
        let without_surplus = |&index: &usize| [&cells[..=index], &cells[index + 1 + surplus..]].concat();
        let mut readings =
            self.free_text.iter().take(FREE_TEXT.len()).map(without_surplus).filter(|cells| self.is_sound(cells));
        let Some(first) = readings.next() else { return };
        if readings.all(|other| self.used.iter().all(|column| other[column.index] == first[column.index])) {
            *cells = first;
        }
    }

    /// Whether each cell that is used has the look of its column.
    fn is_sound(&self, cells: &[&str]) -> bool {
        self.used.iter().all(|column| {
            let cell = cells[column.index];
            let is_figure = cell.starts_with(|c: char| c.is_ascii_digit());
            match column.role.kind {
                _ if std::ptr::eq(column.role, &ID) => is_figure,
                _ if std::ptr::eq(column.role, &RESOURCES) => cell.is_empty() || cell.contains(['=', ':']),
                Kind::Text => true,
                _ => is_figure || is_one_of(cell, &["", "Unknown", "None", "UNLIMITED", "Partition_Limit", "INVALID"]),
            }
        })
    }
}

/// Whether `text` opens with the default output's headings and their rule of dashes.
pub(super) fn is_fixed_width(text: &str) -> bool {
    let lines = || text.lines().take(10);
    lines().zip(lines().skip(1)).any(|(headings, rule)| {
        rule.contains("- -")
            && rule.bytes().all(|byte| matches!(byte, b'-' | b' '))
            && headings.split_whitespace().any(|word| matches!(word, "JobID" | "Submit" | "Elapsed" | "AllocTRES"))
    })
}

/// A step, such as `101.batch` or `102_1.0`, runs on its job's cards.
pub(super) fn is_step(id: &str) -> bool {
    id.starts_with(|c: char| c.is_ascii_digit()) && id.contains('.')
}

/// The cards in a list of resources.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cards<'a> {
    /// How many, and of which type if there is just one.
    Alike(u32, Option<&'a str>),
    /// Slices beside cards, or slices of several sizes.
    Mixed,
}

/// Reads `cpu=8,gres/gpu:a100=2,gres/gpu=2`, or the older `gpu:a100:2`. The plain count includes the typed ones.
pub(super) fn cards(resources: &str) -> Result<Cards<'_>, Fault> {
    let (mut plain, mut typed, mut types, mut last_type, mut has_slices) = (0, 0_u32, 0, None, false);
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
