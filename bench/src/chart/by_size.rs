//! The sweep's ratios against size, in a panel for each algorithm.

use std::ops::RangeInclusive;

use super::{WIDTH, escape};
use crate::report::{Row, Section};

const COLUMNS: usize = 4;
const HEADER: usize = 56;
/// The size of a panel, and of the plot in it.
const PANEL: [usize; 2] = [WIDTH / COLUMNS, 140];
const PLOT: [f64; 2] = [172.0, 90.0];
/// Both axes are logarithms to base 2.
const SIZES: RangeInclusive<f64> = 16.0..=28.0;
const RATIOS: RangeInclusive<f64> = -2.0..=2.0;

pub(super) fn panels(section: &Section) -> String {
    let algorithms = Vec::from_iter(section.rows.chunk_by(|a, b| a.name == b.name));
    let height = HEADER + algorithms.len().div_ceil(COLUMNS) * PANEL[1];
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="11" fill="#1f2328">
<rect width="100%" height="100%" fill="white"/>
<text x="12" y="22" font-size="13" font-weight="bold">{}</text>
<text x="12" y="40" font-size="13" fill="#59636e">Our speed over the peer's, by the number of elements. Orange is below the target for the worst case. Ratios above 4 lie on the top edge.</text>
"##,
        escape(&section.title)
    );
    for (index, rows) in algorithms.into_iter().enumerate() {
        let (left, top) = (
            index % COLUMNS * PANEL[0] + 32,
            HEADER + index / COLUMNS * PANEL[1] + 20,
        );
        svg += &format!(
            "<g transform=\"translate({left} {top})\">{}</g>\n",
            panel(rows)
        );
    }
    svg + "</svg>\n"
}

/// An algorithm's rows are its cases, and last the worst of them with its target.
fn panel(rows: &[Row]) -> String {
    let share = |value: f64, axis: RangeInclusive<f64>| {
        ((value.log2() - axis.start()) / (axis.end() - axis.start())).clamp(0.0, 1.0)
    };
    let (x, y) = (
        |size| share(size, SIZES) * PLOT[0],
        |ratio| (1.0 - share(ratio, RATIOS)) * PLOT[1],
    );
    let ([width, height], title) = (
        PLOT,
        escape(&format!("{} / {}", rows[0].name, rows[0].peer_name)),
    );
    let mut svg = format!(
        r##"<text y="-6" font-weight="bold">{title}</text><rect width="{width}" height="{height}" fill="#f6f8fa"/><path d="M0 {}h{width}" stroke="#59636e"/>"##,
        y(1.0)
    );
    for ratio in [0.5, 1.0, 2.0] {
        svg += &format!(
            r#"<text x="-4" y="{}" text-anchor="end">{ratio}</text>"#,
            y(ratio) + 4.0
        );
    }
    for (power, anchor) in [(16, "start"), (22, "middle"), (28, "end")] {
        svg += &format!(
            r#"<text x="{}" y="{}" text-anchor="{anchor}">2^{power}</text>"#,
            x(2_f64.powi(power)),
            height + 13.0
        );
    }
    let target = rows.last().and_then(|row| row.target);
    for row in rows {
        if let (Some(&(size, _)), Some(ratio)) = (row.details.get("elements"), row.ratio) {
            let colour = if target.is_none_or(|it| it.is_met_by(ratio)) {
                "#2f6fb3"
            } else {
                "#d9822b"
            };
            svg += &format!(
                r#"<circle cx="{:.0}" cy="{:.0}" r="2.5" fill="{colour}"/>"#,
                x(size),
                y(ratio)
            );
        }
    }
    svg
}
