//! A section's ratios beside their targets, as SVG.

mod by_size;

use anyhow::{Result, ensure};

use crate::report::{Section, Target};

const WIDTH: usize = 860;
const LINE: usize = 24;
/// Where the bars start, and how long the longest is.
const LEFT: f64 = 320.0;
const SPAN: f64 = 470.0;

pub(crate) fn svg(section: &Section) -> Result<String> {
    match section.name.as_str() {
        "sweep" => Ok(by_size::panels(section)),
        _ => bars(section),
    }
}

/// A bar for each row that has a target and a ratio.
fn bars(section: &Section) -> Result<String> {
    let bars: Vec<_> = section
        .rows
        .iter()
        .filter_map(|row| {
            let (Target::AtLeast(target) | Target::AtMost(target)) = row.target?;
            Some((row, row.ratio?, target))
        })
        .collect();
    ensure!(
        !bars.is_empty(),
        "the section `{}` has no ratio with a target",
        section.name
    );
    let scale = SPAN
        / bars
            .iter()
            .map(|&(_, ratio, target)| ratio.max(target))
            .fold(0.0, f64::max);
    let height = (bars.len() + 4) * LINE;
    let direction = match bars[0].0.target {
        Some(Target::AtLeast(_)) => "longer",
        _ => "shorter",
    };

    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%" height="100%" fill="white"/>
<text x="12" y="24" font-weight="bold">{}</text>
<text x="12" y="44" fill="#59636e">Ours as a multiple of the peer: {direction} is better. A tick marks the target, and orange a miss.</text>
"##,
        escape(&section.title)
    );
    for (index, (row, ratio, target)) in bars.into_iter().enumerate() {
        let top = (index + 3) * LINE - 8;
        let (end, tick) = (LEFT + ratio * scale, LEFT + target * scale);
        let colour = if row.met == Some(true) {
            "#2f6fb3"
        } else {
            "#d9822b"
        };
        let parts = [&row.name, &row.case].map(String::as_str).join(" ");
        let label = if row.peer_name.is_empty() {
            parts
        } else {
            format!("{parts} / {}", row.peer_name)
        };
        svg += &format!(
            r##"<g transform="translate(0 {top})"><text x="{}" y="13" text-anchor="end">{}</text><rect x="{LEFT}" width="{:.1}" height="17" fill="{colour}"/><rect x="{:.1}" y="-2" width="2" height="21"/><text x="{:.1}" y="13">{ratio:.2}</text></g>
"##,
            LEFT - 8.0,
            escape(&label),
            end - LEFT,
            tick - 1.0,
            end.max(tick) + 8.0,
        );
    }
    Ok(svg + "</svg>\n")
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
