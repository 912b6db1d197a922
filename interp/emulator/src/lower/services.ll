; What a kernel may call. Each is a function of run/services.rs.

declare ptr @wl.registers() speculatable nounwind willreturn memory(none)
declare i64 @wl.bits(i32, i64, i64, i64, i64) nounwind willreturn memory(none)
declare i64 @wl.video(i32, i64, i64, i64, i64) nounwind willreturn memory(none)
declare i32 @wl.narrow(double, i32, i32, i32) nounwind willreturn memory(none)
declare float @wl.widen(i32, i32) nounwind willreturn memory(none)
declare double @wl.fused_to_odd(float, float, float) nounwind willreturn memory(none)
declare i32 @wl.space(i64) nounwind willreturn memory(none)
declare void @wl.stop(i32, i64, i64, i64, i64) cold noreturn nounwind
declare void @wl.check_stack() nounwind
declare void @wl.pass(i64) nounwind memory(inaccessiblemem: readwrite)

; An allocation's start and size, and how far its bytes are from its addresses. They cannot change
; under a kernel, unless it frees memory itself: then it asks for the extent anew each time.
declare {i64, i64} @wl.extent(i64) speculatable nounwind willreturn memory(none)
declare {i64, i64} @wl.extent_now(i64) nounwind willreturn memory(inaccessiblemem: read)
declare i64 @wl.shift(i64) speculatable nounwind willreturn memory(none)

; These let other threads run.
declare i64 @wl.barrier(i32, i32, i32, i32, i32) nounwind
declare i64 @wl.warp(i32, i32, i32, i64, i32, i32) nounwind
declare i64 @wl.clock() nounwind
declare void @wl.pause() nounwind
declare void @wl.give_way() nounwind
declare void @wl.poll() nounwind
declare void @wl.sleep(i32) nounwind
declare void @wl.exit() nounwind

; These are of run/watch.
declare void @wl.accessed(ptr, i64, i32, i32) nounwind
declare void @wl.signalled(i32, i32) nounwind
declare void @wl.accumulating(ptr, i64, i32, i32) nounwind
