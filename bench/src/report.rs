//! The results, as JSON and as a table.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

pub(crate) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    pub(crate) version: u32,
    pub(crate) sections: Vec<Section>,
}

/// Figures that were taken in one way.
#[derive(Serialize, Deserialize)]
pub(crate) struct Section {
    pub(crate) name: String,
    /// What was measured, and on what.
    pub(crate) title: String,
    pub(crate) rows: Vec<Row>,
    /// What gave a wrong result or could not run. It has no row.
    pub(crate) failures: Vec<String>,
}

impl Section {
    pub(crate) fn new(name: &str, title: String) -> Self {
        Self {
            name: name.into(),
            title,
            rows: Vec::new(),
            failures: Vec::new(),
        }
    }

    /// Keeps a failure, so that it does not cost the other figures.
    pub(crate) fn add(&mut self, what: &str, rows: anyhow::Result<impl IntoIterator<Item = Row>>) {
        match rows {
            Ok(rows) => self.rows.extend(rows),
            Err(error) => self.failures.push(format!("{what}: {error:#}")),
        }
    }

    /// Adds the geometric mean of the ratios from row `first` on, unless a failure left one out.
    pub(crate) fn add_mean(&mut self, first: usize, case: &str, target: Target) {
        let rows = &self.rows[first..];
        if self.failures.is_empty() && !rows.is_empty() {
            let logarithms: Option<f64> = rows.iter().map(|row| row.ratio.map(f64::ln)).sum();
            let mean = Row {
                name: "geometric mean".into(),
                case: case.into(),
                ratio: logarithms.map(|sum| (sum / rows.len() as f64).exp()),
                ..Row::default()
            };
            self.rows.push(mean.aiming(Some(target)));
        }
    }
}

impl Report {
    pub(crate) fn failures(&self) -> usize {
        self.sections
            .iter()
            .map(|section| section.failures.len())
            .sum()
    }
}

/// One figure of ours beside a peer's.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) name: String,
    /// The size or the processor.
    pub(crate) case: String,
    pub(crate) unit: String,
    pub(crate) ours: Option<f64>,
    pub(crate) peer_name: String,
    /// `None` if the peer is missing.
    pub(crate) peer: Option<f64>,
    pub(crate) ratio: Option<f64>,
    pub(crate) target: Option<Target>,
    /// Whether every target of the row holds. `None` without a target or a peer.
    pub(crate) met: Option<bool>,
    /// Further figures, as ours and the peer's.
    pub(crate) details: BTreeMap<String, (f64, Option<f64>)>,
}

/// A bound on a ratio.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Target {
    pub(crate) fn is_met_by(self, ratio: f64) -> bool {
        match self {
            Self::AtLeast(bound) => ratio >= bound,
            Self::AtMost(bound) => ratio <= bound,
        }
    }
}

impl Row {
    pub(crate) fn new(name: &str, case: &str, unit: &str, ours: f64) -> Self {
        Self {
            name: name.into(),
            case: case.into(),
            unit: unit.into(),
            ours: Some(ours),
            ..Self::default()
        }
    }

    pub(crate) fn beside(self, peer_name: &str, peer: Option<f64>) -> Self {
        let ratio = self.ours.zip(peer).map(|(ours, peer)| ours / peer);
        Self {
            peer_name: peer_name.into(),
            peer,
            ratio,
            ..self
        }
    }

    pub(crate) fn aiming(self, target: Option<Target>) -> Self {
        let met = self
            .ratio
            .zip(target)
            .map(|(ratio, target)| target.is_met_by(ratio));
        Self {
            target,
            met,
            ..self
        }
    }

    /// Adds a condition to the row's target.
    pub(crate) fn requiring(self, holds: bool) -> Self {
        Self {
            met: self.met.map(|met| met && holds),
            ..self
        }
    }

    pub(crate) fn detail(mut self, name: &str, ours: f64, peer: Option<f64>) -> Self {
        self.details.insert(name.into(), (ours, peer));
        self
    }

    fn cells(&self) -> [String; COLUMNS.len()] {
        let figure = |value: Option<f64>| value.map(number).unwrap_or_default();
        let details = self.details.iter().map(|(name, &(ours, peer))| match peer {
            Some(peer) => format!("{name} {}/{}", number(ours), number(peer)),
            None => format!("{name} {}", number(ours)),
        });
        [
            self.name.clone(),
            self.case.clone(),
            figure(self.ours),
            if self.ours.is_some() && self.peer.is_none() {
                "missing".into()
            } else {
                figure(self.peer)
            },
            self.unit.clone(),
            self.peer_name.clone(),
            self.ratio
                .map(|ratio| format!("{ratio:.3}"))
                .unwrap_or_default(),
            match self.target {
                Some(Target::AtLeast(bound)) => format!(">= {bound:.2}"),
                Some(Target::AtMost(bound)) => format!("<= {bound:.2}"),
                None => String::new(),
            },
            self.met
                .map_or("", |met| if met { "met" } else { "SHORT" })
                .into(),
            details.collect::<Vec<_>>().join(", "),
        ]
    }
}

/// Whole numbers in full, and others to about four digits.
fn number(value: f64) -> String {
    let decimals = if value.fract() == 0.0 {
        0.0
    } else {
        (3.0 - value.log10().floor()).clamp(0.0, 6.0)
    };
    format!("{value:.*}", decimals as usize)
}

const COLUMNS: [&str; 10] = [
    "work",
    "case",
    "ours",
    "peer",
    "unit",
    "peer is",
    "ratio",
    "target",
    "",
    "details (ours/peer)",
];
const NUMERIC_COLUMNS: [usize; 3] = [2, 3, 6];

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = || self.sections.iter().flat_map(|section| &section.rows);
        let heading = COLUMNS.map(String::from);
        let widths = rows()
            .map(Row::cells)
            .fold(COLUMNS.map(str::len), |widths, cells| {
                std::array::from_fn(|column| widths[column].max(cells[column].len()))
            });
        let line = |cells: &[String]| {
            let padded = cells
                .iter()
                .zip(widths)
                .enumerate()
                .map(|(column, (cell, width))| {
                    if NUMERIC_COLUMNS.contains(&column) {
                        format!("{cell:>width$}  ")
                    } else {
                        format!("{cell:width$}  ")
                    }
                });
            padded.collect::<String>().trim_end().to_owned()
        };
        writeln!(out, "{}", line(&heading))?;
        for section in &self.sections {
            writeln!(out, "\n{}", section.title)?;
            for row in &section.rows {
                writeln!(out, "{}", line(&row.cells()))?;
            }
            for failure in &section.failures {
                writeln!(out, "FAILED {failure}")?;
            }
        }
        let count = |met| {
            rows()
                .filter(|row| row.target.is_some() && row.met == met)
                .count()
        };
        writeln!(
            out,
            "\n{} targets met, {} short, {} without a peer, {} failed",
            count(Some(true)),
            count(Some(false)),
            count(None),
            self.failures()
        )
    }
}
