//! How the devices of `--device cpu` are counted and named, by the runner and by the runtime alike.

/// The most that there can be.
pub const MAX_CPU_DEVICES: usize = 16;
/// What each calls itself.
pub const CPU_DEVICE_NAME: &str = "warplit CPU emulation";

/// A number of devices, as the user wrote it.
pub fn parse_cpu_devices(text: &str) -> Result<usize, String> {
    let count = text.parse().ok();
    count
        .filter(|count| (1..=MAX_CPU_DEVICES).contains(count))
        .ok_or_else(|| format!("'{text}' is not a number of devices from 1 to {MAX_CPU_DEVICES}"))
}

/// The UUID of the machine's device in `slot`.
pub fn cpu_device_uuid(slot: usize) -> [u8; 16] {
    let mut uuid = *b"\0warplit-cpu\0\0\0\0";
    uuid[0] = slot as u8;
    uuid
}

/// That UUID, as `CUDA_VISIBLE_DEVICES` takes it.
pub fn cpu_device_id(slot: usize) -> String {
    let mut id = format!("{:032x}", u128::from_be_bytes(cpu_device_uuid(slot)));
    for at in [20, 16, 12, 8] {
        id.insert(at, '-');
    }
    format!("GPU-{id}")
}

/// The slots that `CUDA_VISIBLE_DEVICES` leaves of `count`, in its order.
pub fn visible_cpu_devices(count: usize) -> Vec<usize> {
    let list = super::text("CUDA_VISIBLE_DEVICES");
    list.map_or((0..count).collect(), |list| select(&list, count))
}

/// As for a driver, the list ends at an entry that names no device, and one that names a device
/// twice is void.
fn select(list: &str, count: usize) -> Vec<usize> {
    let slot_of = |entry: &str| {
        let mut named =
            (0..count).filter(|&slot| entry.len() > 4 && cpu_device_id(slot).starts_with(entry));
        let numbered = entry.parse().ok().filter(|&slot| slot < count);
        numbered.or(named.next().filter(|_| named.next().is_none()))
    };
    let slots: Vec<_> = list.split(',').map(str::trim).map_while(slot_of).collect();
    let repeats = (1..slots.len()).any(|at| slots[..at].contains(&slots[at]));
    if repeats { Vec::new() } else { slots }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_picks_and_orders_devices() {
        assert_eq!(select("2,0", 3), [2, 0]);
        assert_eq!(select("0,2,-1,1", 3), [0, 2]);
        assert_eq!(select(&format!("{},GPU-00", cpu_device_id(2)), 3), [2, 0]);
        for nothing in ["", "3", "1,1", "GPU-0", "GPU-ff"] {
            assert_eq!(select(nothing, 3), [0; 0], "{nothing}");
        }
    }
}
