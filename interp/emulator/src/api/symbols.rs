//! Device variables, as the host names and copies them.

use super::copies::{check_reads_device, check_writes_device};
use super::put;
use crate::Cpu;
use crate::access::Pointer;
use crate::loader::Home;
use crate::status::{Result, Status, valid};
use crate::work::Transfer;

/// Some bytes of a device variable, which the script names by the address of its host stub.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub(super) symbol: usize,
    pub(super) offset: usize,
    pub(super) size: usize,
}

impl Cpu {
    fn home(&self, host_stub: usize) -> Result<Home> {
        self.refuse_foreign(host_stub)?;
        let name = self.code.lock().name_of_stub(host_stub).map(String::from);
        let name = name.ok_or(Status::InvalidSymbol)?;
        self.with_loader(|loader, code| warplit_device::Loader::variable(loader, code, &name))
            .ok_or(Status::InvalidSymbol)
    }

    /// The address of `part`, which must lie within its variable.
    fn address_of(&self, part: Part) -> Result<usize> {
        if part.size == 0 {
            return Ok(0);
        }
        let home = self.home(part.symbol)?;
        valid(part.offset.saturating_add(part.size) <= home.size)
            .map(|()| home.address + part.offset)
    }

    pub(super) fn copy_to_symbol(&self, to: Part, from: usize, direction: u32) -> Result<Transfer> {
        let address = self.address_of(to)?;
        check_writes_device(direction)?;
        self.copy(address, from, to.size, direction)
    }

    pub(super) fn copy_from_symbol(
        &self,
        to: usize,
        from: Part,
        direction: u32,
    ) -> Result<Transfer> {
        let address = self.address_of(from)?;
        check_reads_device(direction)?;
        self.copy(to, address, from.size, direction)
    }
}

functions! {
    table, with_context, cpu;

    [cudaGetSymbolAddress] (result: Pointer, symbol) => put(result, cpu.home(symbol)?.address);
    [cudaGetSymbolSize] (result: Pointer, symbol) => put(result, cpu.home(symbol)?.size);
    [cudaMemcpyToSymbol] (symbol, from, size, offset, direction: u32)
        => cpu.now(cpu.copy_to_symbol(Part { symbol, offset, size }, from, direction)?);
    [cudaMemcpyToSymbolAsync] (symbol, from, size, offset, direction: u32, stream)
        => cpu.later(cpu.copy_to_symbol(Part { symbol, offset, size }, from, direction)?, stream);
    [cudaMemcpyFromSymbol] (to, symbol, size, offset, direction: u32)
        => cpu.now(cpu.copy_from_symbol(to, Part { symbol, offset, size }, direction)?);
    [cudaMemcpyFromSymbolAsync] (to, symbol, size, offset, direction: u32, stream)
        => cpu.later(cpu.copy_from_symbol(to, Part { symbol, offset, size }, direction)?, stream);
}
