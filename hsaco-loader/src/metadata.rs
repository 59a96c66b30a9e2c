//! The MessagePack metadata note of code objects v4 to v6.

use serde::{Deserialize, Deserializer};

use crate::error::require;
use crate::{Argument, ArgumentKind, Descriptor, Error, Kernel, Result, limits};

#[derive(Deserialize)]
pub(crate) struct Metadata {
    #[serde(rename = "amdhsa.version")]
    version: [u32; 2],
    #[serde(rename = "amdhsa.target")]
    pub(crate) target: String,
    #[serde(rename = "amdhsa.kernels")]
    pub(crate) kernels: Vec<KernelMetadata>,
}

impl Metadata {
    pub(crate) fn parse(note: &[u8]) -> Result<Self> {
        let mut deserializer = rmp_serde::Deserializer::from_read_ref(note);
        // The decoder refuses the level that it is given.
        deserializer.set_max_depth(limits::METADATA_DEPTH + 1);
        let metadata = Self::deserialize(&mut deserializer).map_err(|error| match error {
            rmp_serde::decode::Error::DepthLimitExceeded => Error::TooLarge {
                what: "levels of nesting in the metadata",
                limit: limits::METADATA_DEPTH as u64,
            },
            error => Error::Malformed(format!("the metadata note cannot be read: {error}")),
        })?;
        let [major, minor] = metadata.version;
        require!(
            major == 1,
            "the metadata has the unknown version {major}.{minor}"
        );
        Ok(metadata)
    }
}

#[derive(Deserialize)]
pub(crate) struct KernelMetadata {
    #[serde(rename = ".name")]
    pub(crate) name: String,
    #[serde(rename = ".symbol")]
    pub(crate) symbol: String,
    #[serde(rename = ".args", default)]
    arguments: Vec<ArgumentMetadata>,
    #[serde(rename = ".kernarg_segment_size")]
    kernarg_segment_size: u32,
    #[serde(rename = ".kernarg_segment_align")]
    kernarg_segment_align: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    group_segment_size: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    private_segment_size: u32,
    #[serde(rename = ".vgpr_count")]
    vgpr_count: u32,
    #[serde(rename = ".agpr_count", default)]
    agpr_count: u32,
    #[serde(rename = ".sgpr_count")]
    sgpr_count: u32,
    #[serde(rename = ".vgpr_spill_count", default)]
    vgpr_spill_count: u32,
    #[serde(rename = ".sgpr_spill_count", default)]
    sgpr_spill_count: u32,
    #[serde(rename = ".wavefront_size")]
    wavefront_size: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_flat_workgroup_size: u32,
    #[serde(rename = ".reqd_workgroup_size")]
    reqd_workgroup_size: Option<[u32; 3]>,
    #[serde(rename = ".uses_dynamic_stack", default)]
    uses_dynamic_stack: bool,
    #[serde(rename = ".uniform_work_group_size", default)]
    uniform_work_group_size: u32,
}

/// Keeps the note's spelling out of the public [`Argument`].
#[derive(Deserialize)]
#[serde(transparent)]
struct ArgumentMetadata(#[serde(with = "ArgumentFields")] Argument);

#[derive(Deserialize)]
#[serde(remote = "Argument")]
struct ArgumentFields {
    #[serde(rename = ".name")]
    name: Option<String>,
    #[serde(rename = ".offset")]
    offset: u32,
    #[serde(rename = ".size")]
    size: u32,
    #[serde(rename = ".value_kind", deserialize_with = "argument_kind")]
    kind: ArgumentKind,
    #[serde(rename = ".type_name")]
    type_name: Option<String>,
    #[serde(rename = ".address_space")]
    address_space: Option<String>,
}

fn argument_kind<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ArgumentKind, D::Error> {
    let name = String::deserialize(deserializer)?;
    ArgumentKind::from_name(&name)
        .ok_or_else(|| serde::de::Error::custom(format!("unknown argument kind {name:?}")))
}

impl KernelMetadata {
    /// Joins the metadata with what the ELF file says of the kernel, and checks that they make sense together.
    pub(crate) fn into_kernel(self, descriptor: Descriptor, code_size: u64) -> Result<Kernel> {
        self.check_arguments()?;
        let name = &self.name;
        require!(
            self.wavefront_size == descriptor.wavefront_size(),
            "the metadata and the descriptor of kernel `{name}` disagree about its wave size"
        );
        require!(
            self.group_segment_size == descriptor.group_segment_size,
            "the metadata and the descriptor of kernel `{name}` disagree about its shared memory"
        );
        require!(
            self.max_flat_workgroup_size != 0,
            "kernel `{name}` allows no thread in a workgroup"
        );
        Ok(Kernel {
            name: self.name,
            symbol: self.symbol,
            arguments: self
                .arguments
                .into_iter()
                .map(|argument| argument.0)
                .collect(),
            kernarg_segment_size: self.kernarg_segment_size,
            kernarg_segment_align: self.kernarg_segment_align,
            group_segment_size: self.group_segment_size,
            private_segment_size: self.private_segment_size,
            vgpr_count: self.vgpr_count,
            agpr_count: self.agpr_count,
            sgpr_count: self.sgpr_count,
            vgpr_spill_count: self.vgpr_spill_count,
            sgpr_spill_count: self.sgpr_spill_count,
            wavefront_size: self.wavefront_size,
            max_flat_workgroup_size: self.max_flat_workgroup_size,
            // All zeros is the format's way to say that there is none.
            reqd_workgroup_size: self.reqd_workgroup_size.filter(|&size| size != [0; 3]),
            uses_dynamic_stack: self.uses_dynamic_stack,
            uniform_work_group_size: self.uniform_work_group_size != 0,
            descriptor,
            code_size,
        })
    }

    fn check_arguments(&self) -> Result<()> {
        let name = &self.name;
        let size = self.kernarg_segment_size.into();
        limits::check("bytes of kernel arguments", size, limits::KERNARG_BYTES)?;
        require!(
            self.kernarg_segment_align.is_power_of_two(),
            "the arguments of kernel `{name}` have an invalid alignment"
        );
        let mut end = 0;
        for (index, ArgumentMetadata(argument)) in self.arguments.iter().enumerate() {
            let offset = u64::from(argument.offset);
            require!(
                offset >= end,
                "argument {index} of kernel `{name}` overlaps the one before"
            );
            end = offset + u64::from(argument.size);
            require!(
                end <= size,
                "argument {index} of kernel `{name}` is outside its {size} bytes of arguments"
            );
        }
        Ok(())
    }
}
