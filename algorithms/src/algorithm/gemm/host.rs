//! Checking a product's arguments, and launching it.

use redwave::{DeviceBuffer, Grid, Stream, ViewNd, ViewNdMut, arg::Read};

use super::{
    plan::{Plan, Problem},
    thin::{GemmThin, Spread},
    *,
};
use crate::{
    Result,
    error::{check_at_most, check_axes, check_length, check_rows, check_shape},
    launch,
};

/// The limit of a grid's y and z.
const MOST_DOWN: usize = u16::MAX as usize;
/// So many rows of tiles are made together.
const GROUP: usize = 8;

type Kernels<T, const A: bool, const B: bool, F, E> = (
    GemmTiles<T, A, B, F, E, SMALL, SMALL>,
    GemmTiles<T, A, B, F, E, MEDIUM, MEDIUM>,
    GemmTiles<T, A, B, F, E, LARGE, LARGE_HEIGHT>,
    GemmThin<T, true, F, E>,
    GemmThin<T, false, F, E>,
    AddParts<F, E>,
    CopyPadded<T>,
);

pub fn run<T: Factor, const A: bool, const B: bool, F: CheckedBitPattern, E: Epilogue<F>>(
    kernels: &Kernels<T, A, B, F, E>,
    stream: &Stream,
    function: F,
    a: impl Matrices<T>,
    b: impl Matrices<T>,
    mut c: impl MatricesMut<E::Output>,
) -> Result {
    Call {
        kernels,
        stream,
        function,
        bias: launch::nothing(stream)?.view(),
    }
    .multiply(a.batch()?, b.batch()?, c.batch_mut()?)
}

pub fn run_with_bias<
    T: Factor,
    const A: bool,
    const B: bool,
    F: CheckedBitPattern,
    E: Epilogue<F>,
>(
    kernels: &Kernels<T, A, B, F, E>,
    stream: &Stream,
    function: F,
    a: impl Matrices<T>,
    b: impl Matrices<T>,
    bias: impl Read<E::Bias>,
    mut c: impl MatricesMut<E::Output>,
) -> Result {
    check_length("bias", bias.len(), c.batch()?.shape()[2])?;
    Call {
        kernels,
        stream,
        function,
        bias,
    }
    .multiply(a.batch()?, b.batch()?, c.batch_mut()?)
}

struct Call<'a, T: Factor, const A: bool, const B: bool, F: CheckedBitPattern, E: Epilogue<F>, V> {
    kernels: &'a Kernels<T, A, B, F, E>,
    stream: &'a Stream,
    function: F,
    bias: V,
}

/// The same matrices, each transposed if that is `wanted`.
fn turned<T: Pod>(matrices: ViewNd<'_, T, 3>, wanted: bool) -> Result<ViewNd<'_, T, 3>> {
    Ok(matrices.permuted(axes(wanted))?)
}

fn axes(is_turned: bool) -> [usize; 3] {
    if is_turned { [0, 2, 1] } else { [0, 1, 2] }
}

/// Whether NVIDIA can read each row 16 bytes at a time.
fn is_aligned<T: Pod>(matrices: ViewNd<'_, T, 3>) -> bool {
    let (shape, strides) = (matrices.shape(), matrices.strides());
    let stride = |axis: usize| {
        if shape[axis] > 1 {
            strides[axis] * size_of::<T>()
        } else {
            0
        }
    };
    (matrices.as_ptr().addr() | stride(0) | stride(1)).is_multiple_of(16)
        && (shape[2] <= 1 || strides[2] == 1)
}

/// Matrices, or a copy of them with aligned rows.
struct Padded<'a, T>(ViewNd<'a, T, 3>, Option<DeviceBuffer<T>>);

impl<T: Pod> Padded<'_, T> {
    fn view(&self, matrices: usize) -> Result<ViewNd<'_, T, 3>> {
        let [count, height, width] = self.0.shape();
        let view = match &self.1 {
            Some(copy) => copy
                .view_nd([count, height, width.next_multiple_of(8)])?
                .slice(2, ..width)?,
            None => self.0,
        };
        Ok(view.broadcast([matrices, height, width])?)
    }
}

impl<
    T: Factor,
    const A: bool,
    const B: bool,
    F: CheckedBitPattern,
    E: Epilogue<F>,
    V: Read<E::Bias>,
> Call<'_, T, A, B, F, E, V>
{
    fn multiply(
        &self,
        a: ViewNd<'_, T, 3>,
        b: ViewNd<'_, T, 3>,
        mut c: ViewNdMut<'_, E::Output, 3>,
    ) -> Result {
        let ([_, height, depth], [_, b_depth, width]) =
            (turned(a, A)?.shape(), turned(b, B)?.shape());
        let as_given = |depth| if B { (depth, width) } else { (width, depth) };
        check_shape("b", as_given(b_depth), as_given(depth))?;
        let [matrices, c_height, c_width] = c.shape();
        check_shape("c", (c_width, c_height), (width, height))?;
        for (name, operand) in [("a", a), ("b", b)] {
            let shape @ [count, rows, columns] = operand.shape();
            check_axes(
                name,
                shape,
                [if count == 1 { 1 } else { matrices }, rows, columns],
            )?;
            check_rows(name, operand)?;
        }
        check_rows("c", c.view())?;
        check_at_most("c", height * width, 1 << 36)?;

        let properties = self.stream.device().properties();
        let is_half = size_of::<T>() == 2;
        let large_height = match launch::is_nvidia(self.stream) {
            true => Some(MEDIUM).filter(|_| properties.arch == "sm_90"),
            false => Some(LARGE).filter(|_| {
                ["gfx90a", "gfx94", "gfx95"]
                    .iter()
                    .any(|it| properties.arch.starts_with(it))
            }),
        };
        for first in (0..matrices)
            .step_by(MOST_DOWN)
            .filter(|_| height * width > 0)
        {
            let some = first..matrices.min(first + MOST_DOWN);
            let problem = Problem {
                matrices: some.len(),
                height,
                width,
                depth,
                is_half,
                multiprocessors: properties.multiprocessors as usize,
                large_height: large_height.filter(|_| is_half),
            };
            let [a, b] = [a, b].map(|it| {
                if it.shape()[0] == 1 {
                    Ok(it)
                } else {
                    it.slice(0, some.clone())
                }
            });
            let c = c.view_mut().slice(0, some)?;
            match problem.is_thin() {
                true => self.thin(&problem, a?, b?, c)?,
                false => self.tiles(&problem, a?, b?, c)?,
            }
        }
        Ok(())
    }

    fn tiles(
        &self,
        problem: &Problem,
        a: ViewNd<'_, T, 3>,
        b: ViewNd<'_, T, 3>,
        c: ViewNdMut<'_, E::Output, 3>,
    ) -> Result {
        let (plan, (small, medium, large, ..)) = (problem.tiles(), self.kernels);
        let (across, down) = (
            problem.width.div_ceil(plan.tile.0),
            problem.height.div_ceil(plan.tile.1),
        );
        // An operand that is not aligned is read by elements. A copy pays if that would be done many times.
        let is_long = launch::is_nvidia(self.stream) && problem.is_half && plan.part_len > 128;
        let a = self.padded(a, is_long && (across > 1 || plan.part_len > 512))?;
        let b = self.padded(b, is_long && (down > 1 || plan.part_len > 512))?;
        let (a, b) = (a.view(problem.matrices)?, b.view(problem.matrices)?);
        let Self {
            stream,
            function,
            ref bias,
            ..
        } = *self;
        let group = if plan.parts > 1 {
            down
        } else {
            down.min(GROUP).max(down.div_ceil(MOST_DOWN))
        }
        .next_power_of_two();
        let (blocks, bits) = ((across * group, down.div_ceil(group)), group.ilog2());
        self.in_parts(plan, blocks, c, |grid, c, parts, partial| {
            match plan.tile.0 {
                SMALL => small.launch(stream, grid, function, a, b, bias, c, parts, partial, bits),
                MEDIUM => {
                    medium.launch(stream, grid, function, a, b, bias, c, parts, partial, bits)
                }
                _ => large.launch(stream, grid, function, a, b, bias, c, parts, partial, bits),
            }
        })
    }

    fn thin(
        &self,
        problem: &Problem,
        a: ViewNd<'_, T, 3>,
        b: ViewNd<'_, T, 3>,
        c: ViewNdMut<'_, E::Output, 3>,
    ) -> Result {
        let is_turned = problem.width < problem.height;
        let (few, large, rows_are_lines) = if is_turned {
            (turned(b, !B)?, a, !A)
        } else {
            (turned(a, A)?, b, B)
        };
        let (rows, lines) = (
            problem.height.min(problem.width),
            problem.height.max(problem.width),
        );
        let (plan, step_bits) = problem.spread((rows, lines), rows_are_lines);
        // Every block reads all of the few rows, so for many blocks they are worth making contiguous.
        let few = self.padded(few, lines * problem.depth > 1 << 20)?;
        let large = Padded(large, None);
        let (few, large) = (few.view(problem.matrices)?, large.view(problem.matrices)?);
        let (
            Self {
                stream,
                function,
                bias,
                ..
            },
            (_, _, _, along, across, ..),
        ) = (self, self.kernels);
        let spread = Spread {
            step_bits,
            is_turned: is_turned.into(),
        };
        let blocks = rows.div_ceil(plan.tile.1) * lines.div_ceil(plan.tile.0);
        self.in_parts(plan, (blocks, 1), c, |grid, c, parts, partial| {
            let (c, partial) = (
                c.permuted(axes(is_turned))?,
                partial.permuted(if is_turned {
                    [0, 1, 3, 2]
                } else {
                    [0, 1, 2, 3]
                })?,
            );
            match rows_are_lines {
                true => along.launch(
                    stream, grid, *function, few, large, bias, c, parts, partial, spread,
                ),
                false => across.launch(
                    stream, grid, *function, few, large, bias, c, parts, partial, spread,
                ),
            }
        })
    }

    /// Has `launch` queue so many blocks for each part of each matrix, and then adds up the parts.
    fn in_parts(
        &self,
        plan: Plan,
        (across, down): (usize, usize),
        mut c: ViewNdMut<'_, E::Output, 3>,
        launch: impl FnOnce(
            Grid,
            ViewNdMut<'_, E::Output, 3>,
            Parts,
            ViewNdMut<'_, f32, 4>,
        ) -> redwave::Result<()>,
    ) -> Result {
        let [matrices, height, width] = c.shape();
        let shape = [
            if plan.parts > 1 { plan.parts } else { 0 },
            matrices,
            height,
            width,
        ];
        let mut partial = launch::temporary(self.stream, shape.iter().product())?;
        let parts = Parts {
            count: plan.parts as u32,
            len: plan.part_len as u32,
        };
        launch(
            Grid::blocks((across, down * plan.parts, matrices)),
            c.view_mut(),
            parts,
            partial.view_nd_mut(shape)?,
        )?;
        if plan.parts > 1 {
            let grid = Grid::covering((matrices * height * width).div_ceil(RUN));
            self.kernels.5.launch(
                self.stream,
                grid,
                self.function,
                &partial,
                parts.count,
                &self.bias,
                c,
            )?;
        }
        Ok(())
    }

    fn padded<'v>(&self, matrices: ViewNd<'v, T, 3>, pays: bool) -> Result<Padded<'v, T>> {
        let [count, height, width] = matrices.shape();
        let runs = count * height * width.div_ceil(8);
        if !pays || is_aligned(matrices) || runs >= 1 << 29 {
            return Ok(Padded(matrices, None));
        }
        let mut copy = launch::temporary(self.stream, 8 * runs)?;
        self.kernels
            .6
            .launch(self.stream, Grid::covering(runs), matrices, &mut copy)?;
        Ok(Padded(matrices, Some(copy)))
    }
}
