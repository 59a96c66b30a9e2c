//! What DLPack calls devices and types.

use dlpack_ffi::{DLDataType, DLDataTypeCode, DLDevice, DLDeviceType};

use crate::arg::{Number, NumberKind};
use crate::{Device, Platform};

/// A device's own memory, or the pinned memory of its platform.
pub(super) fn place(device: &Device, is_pinned: bool) -> DLDevice {
    let device_type = match (device.platform(), is_pinned) {
        (Platform::Nvidia, false) => DLDeviceType::kDLCUDA,
        (Platform::Nvidia, true) => DLDeviceType::kDLCUDAHost,
        (Platform::Amd, false) => DLDeviceType::kDLROCM,
        // No framework must take a simulated device for a real one.
        (Platform::Sim, false) => DLDeviceType::kDLExtDev,
        (Platform::Amd | Platform::Sim, true) => DLDeviceType::kDLROCMHost,
    };
    DLDevice {
        device_type,
        device_id: if is_pinned {
            0
        } else {
            device.ordinal() as i32
        },
    }
}

/// Frameworks label pinned memory with any of these.
pub(super) fn is_on_the_host(place: DLDevice) -> bool {
    matches!(
        place.device_type,
        DLDeviceType::kDLCPU | DLDeviceType::kDLCUDAHost | DLDeviceType::kDLROCMHost
    )
}

pub(super) fn describe_place(
    DLDevice {
        device_type,
        device_id,
    }: DLDevice,
) -> String {
    match device_type {
        DLDeviceType::kDLCUDA => format!("CUDA device {device_id}"),
        DLDeviceType::kDLROCM => format!("ROCm device {device_id}"),
        DLDeviceType::kDLExtDev => format!("simulated device {device_id}"),
        DLDeviceType(other) => format!("device {device_id} of DLPack's type {other}"),
    }
}

pub(super) fn data_type<T: Number>() -> DLDataType {
    let code = match T::KIND {
        NumberKind::Signed => DLDataTypeCode::kDLInt,
        NumberKind::Unsigned => DLDataTypeCode::kDLUInt,
        NumberKind::Float => DLDataTypeCode::kDLFloat,
        NumberKind::BrainFloat => DLDataTypeCode::kDLBfloat,
    };
    DLDataType {
        code: code.0 as u8,
        bits: const {
            assert!(size_of::<T>() <= 16, "DLPack has no number of this size");
            8 * size_of::<T>() as u8
        },
        lanes: 1,
    }
}

/// As NumPy and PyTorch write it. No two types have the same name.
pub(super) fn describe_type(DLDataType { code, bits, lanes }: DLDataType) -> String {
    let kinds = [
        "int", "uint", "float", "handle", "bfloat", "complex", "bool",
    ];
    match (kinds.get(usize::from(code)), lanes) {
        (Some(kind), 1) => format!("{kind}{bits}"),
        _ => format!("{lanes} x {bits} bits of DLPack's type {code}"),
    }
}
