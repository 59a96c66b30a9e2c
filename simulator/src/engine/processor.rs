//! The processors that can be simulated.

/// Processors that share an instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Cdna,
    Rdna3,
    Rdna4,
}

/// A processor that can be simulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Processor {
    pub(crate) name: &'static str,
    pub(crate) family: Family,
    /// What HIP reports. A kernel for RDNA may still ask for 64.
    pub(crate) wave_size: u32,
    /// The most shared memory that one workgroup can have.
    pub(crate) lds_bytes: u32,
}

impl Processor {
    pub(crate) const ALL: [Self; 11] = [
        Self::new("gfx90a", Family::Cdna, 64, 64),
        Self::new("gfx942", Family::Cdna, 64, 64),
        Self::new("gfx950", Family::Cdna, 64, 160),
        Self::new("gfx1100", Family::Rdna3, 32, 64),
        Self::new("gfx1101", Family::Rdna3, 32, 64),
        Self::new("gfx1102", Family::Rdna3, 32, 64),
        Self::new("gfx1103", Family::Rdna3, 32, 64),
        Self::new("gfx1150", Family::Rdna3, 32, 64),
        Self::new("gfx1151", Family::Rdna3, 32, 64),
        Self::new("gfx1200", Family::Rdna4, 32, 64),
        Self::new("gfx1201", Family::Rdna4, 32, 64),
    ];

    const fn new(name: &'static str, family: Family, wave_size: u32, lds_kib: u32) -> Self {
        Self {
            name,
            family,
            wave_size,
            lds_bytes: lds_kib << 10,
        }
    }

    /// Looks a processor up in any case, with or without features: `GFX942:xnack-`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let name = name.split(':').next()?.trim();
        Self::ALL
            .into_iter()
            .find(|processor| processor.name.eq_ignore_ascii_case(name))
    }
}
