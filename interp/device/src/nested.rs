//! Launches from device code, by the calls that nvcc makes.
//!
//! Clang uses the device runtime's older pair of calls, which lose a launch into the tail or the
//! fire-and-forget stream. The newer pair takes the geometry first, so the arguments wait on the stack.

use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::targets::TargetMachine;
use inkwell::values::FunctionValue;

use crate::Result;
use warplit_llvm::emit::Emitter;
use warplit_llvm::value::Value;
use warplit_llvm::{edit, target};

const GET_BUFFER: &str = "__cudaCDP2GetParameterBuffer";

/// `suffix` is that of the per-thread default stream, or empty.
fn launcher<'c>(
    context: &'c Context,
    module: &Module<'c>,
    suffix: &str,
) -> Result<FunctionValue<'c>> {
    let text = format!(
        "%dim3 = type {{ i32, i32, i32 }}
        declare ptr @{GET_BUFFER}V2(ptr, ptr byval(%dim3) align 4, ptr byval(%dim3) align 4, i32)
        declare i32 @__cudaCDP2LaunchDeviceV2{suffix}(ptr, ptr)
        define void @wl.launch{suffix}(ptr %kernel, ptr %arguments, ptr %grid, ptr %block, i32 %shared,
                                      ptr %stream, i64 %size) alwaysinline {{
          %buffer = call ptr @{GET_BUFFER}V2(ptr %kernel, ptr byval(%dim3) align 4 %grid,
                                             ptr byval(%dim3) align 4 %block, i32 %shared)
          %fails = icmp eq ptr %buffer, null
          br i1 %fails, label %done, label %launch
        launch:
          call void @llvm.memcpy.p0.p0.i64(ptr align 16 %buffer, ptr %arguments, i64 %size, i1 false)
          call i32 @__cudaCDP2LaunchDeviceV2{suffix}(ptr %buffer, ptr %stream)
          br label %done
        done:
          ret void
        }}"
    );
    let support = edit::parse(context, &text)?;
    support.set_triple(&module.get_triple());
    support.set_data_layout(&module.get_data_layout());
    edit::link(module, support)?;
    let function = module.get_function(&format!("wl.launch{suffix}"));
    let function = function.expect("it was just linked");
    function.set_linkage(Linkage::Internal);
    Ok(function)
}

/// Code that makes the older calls itself, and so may look at their status, keeps them.
pub(crate) fn use_newer_calls<'c>(
    context: &'c Context,
    module: &Module<'c>,
    machine: &TargetMachine,
) -> Result<()> {
    if module.get_function(GET_BUFFER).is_none() {
        return Ok(());
    }
    // The toolkit's header wraps each call in a function.
    target::run_passes(module, machine, "function(sroa),cgscc(inline)")?;
    let builder = context.create_builder();
    let emit = Emitter::new(&builder, module);
    for suffix in ["", "_ptsz"] {
        let Some(older) = module.get_function(&format!("__cudaCDP2LaunchDevice{suffix}")) else {
            continue;
        };
        let newer = launcher(context, module, suffix)?;
        for launch in Value::of(older).users() {
            let [arguments @ .., _] = &launch.operands()[..] else {
                continue;
            };
            let Some(&buffer) = arguments.get(1).filter(|it| it.calls(GET_BUFFER)) else {
                continue;
            };
            let [alignment, size] = [0, 1].map(|index| buffer.operands()[index]);
            let fixed = alignment.integer().zip(size.integer());
            let Some((alignment, bytes)) = fixed.filter(|_| !launch.is_used()) else {
                continue;
            };
            builder.position_before(&launch.instruction());
            emit.call(newer, &[arguments, &[size]].concat());
            let slot = emit.slot(
                module
                    .get_context()
                    .i8_type()
                    .array_type(bytes as u32)
                    .into(),
            );
            let aligned = slot
                .instruction()
                .set_alignment(alignment.next_power_of_two() as u32);
            aligned.expect("a slot has an alignment");
            launch.remove();
            buffer.replace_uses(slot);
            buffer.remove();
        }
    }
    Ok(())
}
