//! Limiting a thread's registers on NVIDIA, in the kernels that ask for that.

use hsaco_loader::signature::kernel_name;
use redwave_llvm::Attribute;

use crate::{Result, compiler::unit::Unit, target::Architecture};

pub(crate) fn run(unit: &mut Unit) -> Result<()> {
    for (kernel, function) in unit.kernels.iter().zip(unit.kernel_functions()?) {
        let blocks = unit.options[kernel_name(&kernel.name)].min_blocks;
        if blocks > 0 && unit.architecture == Architecture::Nvptx {
            function.add(Attribute::Text("nvvm.minctasm", &blocks.to_string()));
        }
    }
    Ok(())
}
