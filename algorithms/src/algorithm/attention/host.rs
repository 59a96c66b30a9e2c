//! Checking attention's arguments, and launching it.

use redwave::{
    Grid, Slice, Stream,
    arg::{ReadNd, WriteNd},
};

use super::{
    decode::{AttendOne, JoinParts},
    *,
};
use crate::{
    Result,
    error::{check_axes, check_length, check_rows, require},
    launch,
};

/// With more queries than this, tiles are faster, though mostly empty.
const FEW_QUERIES: usize = 4;
/// A shorter part would not pay for the second launch.
const LEAST_KEYS_IN_PART: usize = 256;

/// The options of an [`attention!`](crate::attention).
#[derive(Clone, Copy, Debug, Default)]
pub struct Attention<'a> {
    is_causal: bool,
    scale: Option<f32>,
    lengths: Option<Slice<'a, u32>>,
}

impl<'a> Attention<'a> {
    /// Every query sees every key.
    pub fn full() -> Self {
        Self::default()
    }

    /// The queries are those of the last positions, and each sees the keys up to its own.
    pub fn causal() -> Self {
        Self {
            is_causal: true,
            ..Self::default()
        }
    }

    /// What the scores are multiplied by, in place of one over the root of a head's size. It must be positive.
    #[must_use]
    pub fn scale(self, scale: f32) -> Self {
        Self {
            scale: Some(scale),
            ..self
        }
    }

    /// How many of the keys each sequence has. The rest are not read. Since these are on the device, one
    /// graph serves for a cache that grows. A length beyond the keys is a panic.
    #[must_use]
    pub fn lengths(self, lengths: Slice<'a, u32>) -> Self {
        Self {
            lengths: Some(lengths),
            ..self
        }
    }
}

pub fn run<T: Element, F, const D: usize>(
    (tiles, one, join): &(AttendTiles<T, D>, AttendOne<T, D>, JoinParts<T, D>),
    stream: &Stream,
    _: F,
    queries: impl ReadNd<T, 4>,
    keys: impl ReadNd<T, 4>,
    values: impl ReadNd<T, 4>,
    mut output: impl WriteNd<T, 4>,
    options: Attention<'_>,
) -> Result {
    let ([sequences, heads, height, _], [_, key_heads, len, _]) = (queries.shape(), keys.shape());
    for (name, view, heads, len) in [
        ("queries", queries.view(), heads, height),
        ("keys", keys.view(), key_heads, len),
        ("values", values.view(), key_heads, len),
        ("output", output.view(), heads, height),
    ] {
        check_axes(name, view.shape(), [sequences, heads, len, D])?;
        check_rows(name, view)?;
    }
    require(
        "keys",
        heads.is_multiple_of(key_heads),
        "have a number of heads that divides that of `queries`",
    )?;
    require(
        "queries",
        sequences.max(heads) <= u16::MAX.into(),
        "have at most 65,535 sequences, and as many heads",
    )?;
    options.lengths.map_or(Ok(()), |lengths| {
        check_length("lengths", lengths.len(), sequences)
    })?;
    let scale = options.scale.unwrap_or((D as f32).sqrt().recip()) * std::f32::consts::LOG2_E;
    require(
        "scale",
        scale > 0.0 && scale.is_finite(),
        "be positive and finite",
    )?;

    let rules = Rules {
        scale,
        is_causal: options.is_causal.into(),
        group: (heads / key_heads.max(1)) as u32,
    };
    let (grid, lengths) = (
        |across: usize| Grid::blocks((across, heads, sequences)),
        options.lengths.as_ref().map(|it| it as _),
    );
    if height > FEW_QUERIES && size_of::<T>() == 2 {
        return Ok(tiles.launch(
            stream,
            grid(height.div_ceil(QUERIES)),
            queries,
            keys,
            values,
            lengths,
            rules,
            output,
        )?);
    }
    let rows = sequences * heads * height;
    let parts = (launch::resident_blocks(stream, decode::THREADS) / rows.max(1))
        .min(len / LEAST_KEYS_IN_PART)
        .max(1);
    let mut partial =
        launch::temporary(stream, if parts > 1 { rows * parts * (D + 2) } else { 0 })?;
    one.launch(
        stream,
        grid(height * parts),
        queries,
        keys,
        values,
        lengths,
        rules,
        &mut output,
        parts as u32,
        &mut partial,
    )?;
    if parts > 1 {
        join.launch(stream, grid(height), &partial, parts as u32, output)?;
    }
    Ok(())
}
