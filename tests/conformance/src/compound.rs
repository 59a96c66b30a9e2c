//! Parameters that are more than one value or one buffer of plain data.

use redwave_device::{operator::Operator, prelude::*};

#[derive(Clone, Copy, Debug, PartialEq, CheckedBitPattern)]
#[repr(C)]
pub enum Step {
    Keep,
    Scale(f32),
    Choose { first: bool, values: [u8; 2] },
}

impl Step {
    pub fn apply(self, x: f32) -> f32 {
        match self {
            Self::Keep => x,
            Self::Scale(factor) => x * factor,
            Self::Choose { first, values } => values[usize::from(!first)].into(),
        }
    }
}

#[kernel]
pub fn apply_steps(last: Step, steps: &[Step], mask: &[bool], y: Output<f32>, large: Output<bool>) {
    for ((i, y), (_, large)) in y.into_iter().zip(large) {
        if mask[i] {
            *y = last.apply(steps[i].apply(*y));
        }
        *large = *y > 5.0;
    }
}

#[derive(Clone, Copy, Parameter)]
pub struct Sparse<'a> {
    pub starts: &'a [u32],
    pub columns: &'a [u32],
    pub values: &'a [f32],
}

#[derive(Parameter)]
pub struct Layer<'a, 'b, T: Pod> {
    pub weights: Sparse<'a>,
    pub bias: Option<&'b [f32]>,
    pub step: Step,
    pub tags: ViewNd<'a, T, 2>,
}

#[derive(Parameter)]
pub struct Results<'a> {
    pub sums: Output<'a, f32, PerThread>,
    pub length: Atomics<'a, u32>,
}

#[kernel(instances(u8))]
pub fn apply_layer<'a, T: Pod + Into<f32>>(
    layer: Layer<'a, '_, T>,
    x: &'a [f32],
    extra: Option<&'a [f32]>,
    results: Results,
) {
    let Sparse {
        starts,
        columns,
        values,
    } = layer.weights;
    if let Some((row, sum)) = results.sums.element() {
        let entries = starts[row] as usize..starts[row + 1] as usize;
        results.length[0].fetch_add(entries.len() as u32);
        let product: f32 = entries.map(|it| values[it] * x[columns[it] as usize]).sum();
        let [bias, extra] =
            [layer.bias, extra].map(|it| it.map_or(-1.0, |it| it.get(row).copied().unwrap_or(0.0)));
        *sum = layer.step.apply(product) + bias + 100.0 * extra + layer.tags[[row, 0]].into();
    }
}

pub mod relu {
    use redwave_device::prelude::*;

    #[kernel]
    pub fn forward(y: Output<f32, Packed>) {
        y.update((), |y, ()| y.max(0.0));
    }
}

#[cfg(not(unbuilt))]
pub mod square {
    use redwave_device::prelude::*;

    #[kernel(instances(f32))]
    pub fn forward<T: Pod + core::ops::Mul<Output = T>>(y: Output<T, Packed>) {
        y.update((), |y, ()| y * y);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct BoundingBox(pub [f32; 3], pub [f32; 3]);

#[derive(Clone, Copy)]
pub struct Enclose;

impl Operator<BoundingBox> for Enclose {
    const IDENTITY: BoundingBox = BoundingBox([f32::INFINITY; 3], [f32::NEG_INFINITY; 3]);

    fn combine(a: BoundingBox, b: BoundingBox) -> BoundingBox {
        BoundingBox(
            [0, 1, 2].map(|i| a.0[i].min(b.0[i])),
            [0, 1, 2].map(|i| a.1[i].max(b.1[i])),
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Counts(pub [u32; 16]);

impl Operator<Counts> for Enclose {
    const IDENTITY: Counts = Counts([0; 16]);

    fn combine(a: Counts, b: Counts) -> Counts {
        Counts(core::array::from_fn(|i| a.0[i] + b.0[i]))
    }
}

#[kernel]
pub fn enclose(
    points: &[[f32; 3]],
    boxes: Output<BoundingBox, PerBlock>,
    ranks: Output<Counts, PerThread>,
) {
    let point = points[thread::global_index()];
    let all = block::reduce(BoundingBox(point, point), Enclose);
    let own = Counts(core::array::from_fn(|i| (i == thread::index() % 16).into()));
    let before = block::scan(own, Enclose).exclusive;
    boxes.into_iter().for_each(|(_, slot)| slot.set(all));
    ranks
        .element()
        .into_iter()
        .for_each(|(_, rank)| *rank = before);
}
