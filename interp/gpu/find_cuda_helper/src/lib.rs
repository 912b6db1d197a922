//! Takes the place of the crate through which cust's build links to the NVIDIA driver.

/// Links nothing: `gpu/src/driver.rs` opens the driver when it is first needed.
pub fn include_cuda() {}
