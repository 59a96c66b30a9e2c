//! Compiles kernels.hip, and launches it as `#[kernel]`'s launchers would.

use std::fs;
use std::sync::Mutex;

use hsaco_loader::signature::{self, Signatures, Site, SiteKind, ValueType};
use redwave::__private::{Launch, Signature, load};
use redwave::arg::{DeviceWrite, Read, Read2d, Write, Write2d};
use redwave::{Device, Grid, Module, Pod, Stream, Zeroable};
use redwave_abi::{Leaf, ParameterKind as Kind};
use redwave_harness::{Result, output_of, tool};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub(crate) struct Wide(pub(crate) [u64; 4]);

const fn of<T>(kind: Kind) -> Leaf {
    Leaf {
        definition: 0,
        kind,
        size: size_of::<T>(),
        align: align_of::<T>(),
    }
}

const fn kernel(name: &'static str, parameters: &'static [Leaf]) -> Signature {
    Signature {
        name,
        fingerprint: 1,
        parameters,
    }
}

static GATHER: Signature = kernel(
    "gather",
    &[
        of::<u32>(Kind::Slice),
        of::<u32>(Kind::Slice),
        of::<u32>(Kind::OutputPerThread),
    ],
);
pub(crate) static GREET: Signature = kernel("greet", &[of::<u32>(Kind::Value)]);
static MIXED: Signature = kernel(
    "mixed",
    &[
        of::<u8>(Kind::Value),
        of::<[u128; 0]>(Kind::Value),
        of::<Wide>(Kind::Value),
        of::<[u32; 8]>(Kind::Shared),
        of::<u16>(Kind::Value),
        of::<u8>(Kind::DynamicShared),
        of::<u32>(Kind::DynamicShared),
        of::<u64>(Kind::Output),
    ],
);
static DOUBLE_2D: Signature = kernel(
    "double_2d",
    &[of::<u32>(Kind::View2d), of::<u32>(Kind::Output2d)],
);
static INCREMENT: Signature = kernel("increment", &[of::<u32>(Kind::Atomics)]);
static REVERSE: Signature = kernel(
    "reverse",
    &[of::<u32>(Kind::DynamicShared), of::<u32>(Kind::Output)],
);
static ALL: [&Signature; 6] = [&GATHER, &GREET, &MIXED, &DOUBLE_2D, &INCREMENT, &REVERSE];

fn signatures() -> Signatures {
    let describe = |ours: &&Signature| {
        let block = match ours.name {
            "double_2d" => vec![8, 4],
            "increment" => vec![64],
            _ => vec![],
        };
        let parameters = ours
            .parameters
            .iter()
            .map(|p| signature::Parameter::new("p", p.kind, p.size as u32, p.align as u32));
        signature::Signature::new(
            ours.name,
            ours.fingerprint,
            block,
            ours.name == "greet",
            parameters.collect(),
        )
    };
    let bounds = "index out of bounds: the len is {} but the index is {}";
    let sites = vec![
        Site::new(
            SiteKind::Bounds,
            "gather",
            "src/lib.rs",
            4,
            21,
            bounds,
            vec![ValueType::Usize; 2],
        ),
        Site::new(
            SiteKind::Print,
            "greet",
            "src/lib.rs",
            9,
            5,
            "hello from {}",
            vec![ValueType::Usize],
        ),
    ];
    Signatures::new(ALL.iter().map(describe).collect(), sites)
}

pub(crate) fn compile(processor: &str) -> Result<Vec<u8>> {
    static BUILT: Mutex<Vec<(String, Vec<u8>)>> = Mutex::new(Vec::new());
    let mut built = BUILT.lock().unwrap();
    if let Some((_, image)) = built.iter().find(|(built_for, _)| built_for == processor) {
        return Ok(image.clone());
    }
    let (folder, signatures) = (tempfile::tempdir()?, signatures());
    fs::write(
        folder.path().join("kernels.hip"),
        include_str!("kernels.hip"),
    )?;
    fs::write(folder.path().join("signatures"), signatures.to_json())?;
    let flags = "-x hip kernels.hip -O2 -nogpulib -nogpuinc --offload-device-only --no-gpu-bundle-output \
                 -mcode-object-version=5 -o kernels.hsaco";
    output_of(
        tool("clang-22")?
            .current_dir(&folder)
            .args(flags.split_whitespace())
            .args([
                format!("--offload-arch={processor}"),
                format!("-DBOUNDS_SITE={}ul", signatures.sites[0].id),
                format!("-DPRINT_SITE={}ul", signatures.sites[1].id),
            ]),
    )?;
    let section = format!("--add-section={}=signatures", signature::SECTION);
    output_of(
        tool("llvm-objcopy-22")?
            .current_dir(&folder)
            .args([&section, "kernels.hsaco"]),
    )?;
    let image = fs::read(folder.path().join("kernels.hsaco"))?;
    built.push((processor.to_owned(), image.clone()));
    Ok(image)
}

pub(crate) fn image_for(device: &Device) -> Result<Vec<u8>> {
    compile(
        device
            .properties()
            .arch
            .split(':')
            .next()
            .unwrap_or_default(),
    )
}

pub(crate) struct Kernels(pub(crate) Module);

/// Gives the arguments and submits.
macro_rules! launch {
    ($kernels:ident, $signature:ident, $stream:ident, $grid:expr, $($method:ident $(::<$type:ty>)? ($argument:expr)),*) => {{
        let mut launch = Launch::new(&$kernels.0, &$signature, $stream, $grid);
        $(launch.$method $(::<$type>)? ($argument);)*
        // SAFETY: each kernel stays within what its launcher passes.
        unsafe { launch.submit() }
    }};
}

impl Kernels {
    pub(crate) fn load(device: &Device) -> Result<Self> {
        Ok(Self::from_image(device, &image_for(device)?)?)
    }

    pub(crate) fn from_image(device: &Device, image: &[u8]) -> redwave::Result<Self> {
        // SAFETY: the image is kernels.hip.
        unsafe { load(device, image, &ALL) }.map(Self)
    }

    pub(crate) fn gather(
        &self,
        stream: &Stream,
        grid: Grid,
        from: impl Read<u32>,
        indices: impl Read<u32>,
        mut to: impl Write<u32>,
    ) -> redwave::Result<()> {
        launch!(
            self,
            GATHER,
            stream,
            grid,
            read(&from),
            read(&indices),
            write(&mut to)
        )
    }

    pub(crate) fn greet(&self, stream: &Stream, count: u32) -> redwave::Result<()> {
        launch!(
            self,
            GREET,
            stream,
            Grid::covering(count as usize),
            value(&count)
        )
    }

    /// `to` must have five elements.
    pub(crate) fn mixed(
        &self,
        stream: &Stream,
        shared: [usize; 2],
        mut to: impl Write<u64>,
    ) -> redwave::Result<()> {
        launch!(
            self,
            MIXED,
            stream,
            Grid::new(1, 1),
            value(&7_u8),
            value(&[0_u128; 0]),
            value(&Wide([1, 2, 3, 100])),
            value(&9_u16),
            dynamic_shared::<u8>(shared[0]),
            dynamic_shared::<u32>(shared[1]),
            write(&mut to)
        )
    }

    pub(crate) fn double_2d(
        &self,
        stream: &Stream,
        grid: Grid,
        from: impl Read2d<u32>,
        mut to: impl Write2d<u32>,
    ) -> redwave::Result<()> {
        launch!(
            self,
            DOUBLE_2D,
            stream,
            grid,
            read_2d(&from),
            write_2d(&mut to)
        )
    }

    pub(crate) fn increment(
        &self,
        stream: &Stream,
        grid: Grid,
        mut to: impl DeviceWrite<u32>,
    ) -> redwave::Result<()> {
        launch!(self, INCREMENT, stream, grid, device_write(&mut to))
    }

    /// As the launcher for `Atomics<u32, System>`, for up to 64 elements.
    pub(crate) fn increment_on_system(
        &self,
        stream: &Stream,
        mut to: impl Write<u32>,
    ) -> redwave::Result<()> {
        launch!(self, INCREMENT, stream, Grid::blocks(1), write(&mut to))
    }

    pub(crate) fn reverse(&self, stream: &Stream, mut to: impl Write<u32>) -> redwave::Result<()> {
        let len = to.len();
        launch!(
            self,
            REVERSE,
            stream,
            Grid::new(1, len),
            dynamic_shared::<u32>(len),
            write(&mut to)
        )
    }
}
