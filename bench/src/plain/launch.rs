//! One launch of a plain kernel and of its twin, on the same data.

use anyhow::{Result, ensure};
use redwave::{DeviceBuffer, Grid, Module, Pod, Stream};

/// The grid and the arguments. A twin takes each buffer as a bare pointer, and then its `sizes`.
pub(super) struct Launch {
    grid: Grid,
    arguments: Vec<Argument>,
    sizes: Vec<usize>,
}

enum Argument {
    Word(u32),
    Buffer(Vec<u8>, Extent, Option<Agreement>),
}

#[derive(Clone, Copy)]
enum Extent {
    Elements(usize),
    /// The width, the height and the pitch in bytes.
    Rows([u32; 3]),
    /// The shape of an array in row-major order.
    Volume([usize; 3]),
}

/// How alike the two sides' outputs must be.
#[derive(Clone, Copy)]
pub(super) enum Agreement {
    Exact,
    /// As `f32`s, where the two add in another order or have their own math functions.
    Close,
    /// As 32-bit words, where atomics decide the order.
    AnyOrder,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Ours,
    Twin,
}

impl Launch {
    pub(super) fn on(grid: Grid) -> Self {
        Self {
            grid,
            arguments: Vec::new(),
            sizes: Vec::new(),
        }
    }

    pub(super) fn int(mut self, value: usize) -> Self {
        self.arguments.push(Argument::Word(value as u32));
        self
    }

    pub(super) fn float(self, value: f32) -> Self {
        self.int(value.to_bits() as usize)
    }

    pub(super) fn input<T: Pod>(self, elements: &[T]) -> Self {
        self.buffer(elements, Extent::Elements(elements.len()), None)
    }

    pub(super) fn input_2d(self, elements: &[f32], width: usize) -> Self {
        self.buffer(elements, rows(width, elements.len() / width), None)
    }

    /// A buffer that the kernel writes, with what it holds before.
    pub(super) fn updated<T: Pod>(self, elements: &[T], agreement: Agreement) -> Self {
        self.buffer(elements, Extent::Elements(elements.len()), Some(agreement))
    }

    pub(super) fn output<T: Pod>(self, len: usize, agreement: Agreement) -> Self {
        self.updated(&vec![T::zeroed(); len], agreement)
    }

    pub(super) fn output_2d(self, width: usize, height: usize, agreement: Agreement) -> Self {
        let zeros = vec![0_f32; width * height];
        self.buffer(&zeros, rows(width, height), Some(agreement))
    }

    /// Makes the last buffer an array with three axes.
    pub(super) fn shaped(mut self, shape: [usize; 3]) -> Self {
        if let Some(Argument::Buffer(_, extent, _)) = self.arguments.last_mut() {
            *extent = Extent::Volume(shape);
        }
        self
    }

    pub(super) fn sizes<const N: usize>(mut self, sizes: [usize; N]) -> Self {
        self.sizes = sizes.into();
        self
    }

    fn buffer<T: Pod>(mut self, data: &[T], extent: Extent, agreement: Option<Agreement>) -> Self {
        let bytes = bytemuck::cast_slice(data).to_vec();
        (self.arguments).push(Argument::Buffer(bytes, extent, agreement));
        self
    }

    pub(super) fn upload<'a>(&'a self, name: &'a str, stream: &'a Stream) -> Result<Uploaded<'a>> {
        let mut buffers = Vec::new();
        for argument in &self.arguments {
            if let Argument::Buffer(bytes, _, agreement) = argument {
                let output = agreement.map(|it| anyhow::Ok((stream.upload(bytes)?, it)));
                buffers.push((stream.upload(bytes)?, output.transpose()?));
            }
        }
        Ok(Uploaded {
            launch: self,
            name,
            stream,
            buffers,
        })
    }
}

fn rows(width: usize, height: usize) -> Extent {
    Extent::Rows([width, height, width * size_of::<f32>()].map(|number| number as u32))
}

/// A launch whose data is on the device.
pub(super) struct Uploaded<'a> {
    launch: &'a Launch,
    name: &'a str,
    pub(super) stream: &'a Stream,
    buffers: Vec<(DeviceBuffer<u8>, Option<Written>)>,
}

/// A copy of what an output held at first, and how closely the two sides must agree on it.
type Written = (DeviceBuffer<u8>, Agreement);

impl Uploaded<'_> {
    pub(super) fn reset(&mut self) -> Result<()> {
        for (buffer, output) in &mut self.buffers {
            if let Some((initial, _)) = output {
                self.stream.copy(&*initial, buffer)?;
            }
        }
        Ok(())
    }

    pub(super) fn run(&mut self, side: Side, module: &Module) -> Result<()> {
        let mut launch = module.launch(self.name, self.stream, self.launch.grid);
        let mut buffers = self.buffers.iter_mut();
        for argument in &self.launch.arguments {
            let extent = match argument {
                Argument::Word(word) => {
                    launch = launch.value(*word);
                    continue;
                }
                Argument::Buffer(_, extent, _) => *extent,
            };
            launch = match buffers.next().expect("each buffer was uploaded") {
                (buffer, None) => launch.read(&*buffer),
                (buffer, Some(_)) => launch.write(buffer),
            };
            launch = match (side, extent) {
                (Side::Twin, _) => launch,
                (_, Extent::Elements(len)) => launch.value(len),
                (_, Extent::Rows(shape)) => shape.into_iter().fold(launch, |it, n| it.value(n)),
                (_, Extent::Volume([z, y, x])) => [z, y, x, y * x, x, 1]
                    .into_iter()
                    .fold(launch.value(z * y * x), |it, n| it.value(n as u32)),
            };
        }
        for &size in self.launch.sizes.iter().filter(|_| side == Side::Twin) {
            launch = launch.value(size as u32);
        }
        // SAFETY: each case gives its kernel's parameters in order and with their types, and sizes
        // and indices that keep the twin within the buffers.
        Ok(unsafe { launch.submit() }?)
    }

    /// Runs ours and then the twin, if there is one, and compares what they write.
    pub(super) fn check(&mut self, ours: &Module, twin: Option<&Module>) -> Result<()> {
        let ours = self.outputs(Side::Ours, ours)?;
        let Some(twin) = twin else { return Ok(()) };
        let theirs = self.outputs(Side::Twin, twin)?;
        for (index, ((ours, agreement), (theirs, _))) in ours.iter().zip(&theirs).enumerate() {
            ensure!(
                agree(ours, theirs, *agreement),
                "output {index} differs from the twin's"
            );
        }
        Ok(())
    }

    fn outputs(&mut self, side: Side, module: &Module) -> Result<Vec<(Vec<u8>, Agreement)>> {
        self.reset()?;
        self.run(side, module)?;
        let mut outputs = Vec::new();
        for (buffer, output) in &self.buffers {
            if let Some((initial, agreement)) = output {
                let bytes = self.stream.download(buffer)?;
                ensure!(
                    bytes != self.stream.download(initial)?,
                    "an output was not written"
                );
                outputs.push((bytes, *agreement));
            }
        }
        Ok(outputs)
    }
}

fn agree(ours: &[u8], theirs: &[u8], agreement: Agreement) -> bool {
    let words = |bytes: &[u8]| -> Vec<u32> {
        let words = bytes.as_chunks().0.iter();
        words.map(|&word| u32::from_ne_bytes(word)).collect()
    };
    match agreement {
        Agreement::Exact => ours == theirs,
        Agreement::Close => words(ours).into_iter().zip(words(theirs)).all(|(a, b)| {
            let (a, b) = (f32::from_bits(a), f32::from_bits(b));
            (a - b).abs() <= 1e-4 * b.abs().max(1.0)
        }),
        Agreement::AnyOrder => {
            let [mut ours, mut theirs] = [ours, theirs].map(words);
            ours.sort_unstable();
            theirs.sort_unstable();
            ours == theirs
        }
    }
}
