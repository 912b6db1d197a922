; What a watched kernel calls, in the form for one thread. `lockstep/hooks.rs` has that for a warp.

define void @wl.watch.access(i64 %address, i32 %size, i32 %value, i32 %site, i32 %thread) #70 {
  %followed = call i32 @wl.is_followed(i32 %site)
  %skips = icmp eq i32 %followed, 0
  br i1 %skips, label %done, label %tell
tell:
  call void @wl.accessed(i64 %address, i32 %size, i32 %value, i32 %site, i32 %thread)
  br label %done
done:
  ret void
}

; Tells of an event if `happens`, and returns the answer.
define i1 @wl.watch.unset(i1 %happens, i32 %event, i64 %address, i64 %size, i64 %source, i32 %site, i32 %thread) #70 {
  %frozen = freeze i1 %happens
  br i1 %frozen, label %tell, label %done, !prof !70
tell:
  %answer = call i32 @wl.unset(i32 %event, i64 %address, i64 %size, i64 %source, i32 %site, i32 %thread) cold
  %yes = icmp ne i32 %answer, 0
  ret i1 %yes
done:
  ret i1 false
}

!70 = !{!"branch_weights", i32 1, i32 4000}
