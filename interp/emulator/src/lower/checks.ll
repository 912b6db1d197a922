; Whether the `size` bytes at `pointer` are inside an object, and aligned. `low` has the bits that
; must be zero. In a loop, all but the last comparison is the same each time.
define i1 @wl.is_within(i64 %start, i64 %length, ptr %base, ptr %pointer, i64 %size, i64 %low) alwaysinline {
  %from = ptrtoint ptr %base to i64
  %address = ptrtoint ptr %pointer to i64
  %distance = sub i64 %address, %from
  %lead = sub i64 %from, %start
  %offset = add i64 %distance, %lead
  %ends = add i64 %length, 1
  %room = call i64 @llvm.usub.sat.i64(i64 %ends, i64 %size)
  %uneven = and i64 %distance, %low
  %again = add i64 %uneven, %from
  %stray = and i64 %again, %low
  ; Not a select, which would become a branch of its own in the loop.
  %penalty = shl i64 %stray, 59
  %limit = call i64 @llvm.usub.sat.i64(i64 %room, i64 %penalty)
  %inside = icmp ult i64 %offset, %limit
  %empty = icmp eq i64 %size, 0
  %fine = or i1 %inside, %empty
  ret i1 %fine
}

; The same, for the allocation that `base` points into.
define i1 @wl.is_allowed(ptr %base, ptr %pointer, i64 %size, i64 %low) alwaysinline {
  %from = ptrtoint ptr %base to i64
  %extent = call {i64, i64} @EXTENT(i64 %from)
  %start = extractvalue {i64, i64} %extent, 0
  %length = extractvalue {i64, i64} %extent, 1
  %fine = call i1 @wl.is_within(i64 %start, i64 %length, ptr %base, ptr %pointer, i64 %size, i64 %low)
  ret i1 %fine
}

; Returns where the bytes really are. `proven` says that the check was made beforehand.
define ptr @wl.checked(ptr %base, ptr %pointer, i64 %size, i64 %low, i32 %cause, i1 %proven) alwaysinline {
  %from = ptrtoint ptr %base to i64
  %allowed = call i1 @wl.is_allowed(ptr %base, ptr %pointer, i64 %size, i64 %low)
  %fine = or i1 %proven, %allowed
  br i1 %fine, label %good, label %bad
bad:
  %address = ptrtoint ptr %pointer to i64
  call void @wl.stop(i32 %cause, i64 %from, i64 %address, i64 %size, i64 -1)
  unreachable
good:
  %shift = call i64 @wl.shift(i64 %from)
  %real = getelementptr i8, ptr %pointer, i64 %shift
  ret ptr %real
}

; For a local variable or a literal, whose length is known.
define void @wl.check_known(ptr %base, ptr %pointer, i64 %size, i64 %low, i32 %cause, i64 %length) alwaysinline {
  %from = ptrtoint ptr %base to i64
  %fine = call i1 @wl.is_within(i64 %from, i64 %length, ptr %base, ptr %pointer, i64 %size, i64 %low)
  br i1 %fine, label %good, label %bad
bad:
  %address = ptrtoint ptr %pointer to i64
  call void @wl.stop(i32 %cause, i64 %from, i64 %address, i64 %size, i64 %length)
  unreachable
good:
  ret void
}

define void @wl.check_index(i64 %index, i64 %count, i32 %cause) alwaysinline {
  %fine = icmp ult i64 %index, %count
  br i1 %fine, label %good, label %bad
bad:
  call void @wl.stop(i32 %cause, i64 %index, i64 %count, i64 0, i64 0)
  unreachable
good:
  ret void
}
