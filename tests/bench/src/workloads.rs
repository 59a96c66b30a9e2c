//! The library's algorithms, a file each, with their C++ peers beside them.

mod add;

use crate::workload::Workload;

pub(crate) const ALL: &[Workload] = &[add::WORKLOAD];
