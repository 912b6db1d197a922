; The entry of a kernel whose threads never wait: runs `blocks` blocks, starting at the one in the
; registers and going along x. The registers are in the order of run::REGISTERS.
define void @ENTRY(ptr noalias readonly align 16 dereferenceable(BYTES) %arguments, i32 %blocks) {
start:
  %tid.x = call ptr @wl.registers()
  %tid.y = getelementptr i32, ptr %tid.x, i32 1
  %tid.z = getelementptr i32, ptr %tid.x, i32 2
  %ntid.x = getelementptr i32, ptr %tid.x, i32 3
  %ntid.y = getelementptr i32, ptr %tid.x, i32 4
  %ntid.z = getelementptr i32, ptr %tid.x, i32 5
  %ctaid.x = getelementptr i32, ptr %tid.x, i32 6
  %width = load i32, ptr %ntid.x
  %height = load i32, ptr %ntid.y
  %depth = load i32, ptr %ntid.z
  %first = load i32, ptr %ctaid.x
  %end = add i32 %first, %blocks
  br label %block

block:
  %b = phi i32 [%first, %start], [%b.next, %block.end]
  store i32 %b, ptr %ctaid.x
  br label %plane
plane:
  %z = phi i32 [0, %block], [%z.next, %plane.end]
  store i32 %z, ptr %tid.z
  br label %row
row:
  %y = phi i32 [0, %plane], [%y.next, %row.end]
  store i32 %y, ptr %tid.y
  br i1 PROVES, label %prove, label %checked

prove:
  %p = phi i32 [0, %row], [%p.next, %prove]
  %so.far = phi i1 [true, %row], [%all, %prove]
  store i32 %p, ptr %tid.x
  %this = call i1 @wl.proof(ptr %arguments)
  %all = and i1 %so.far, %this
  %p.next = add nuw nsw i32 %p, 1
  %p.more = icmp ult i32 %p.next, %width
  br i1 %p.more, label %prove, label %choose, !llvm.loop !0
choose:
  %holds = freeze i1 %all
  br i1 %holds, label %proven, label %checked
proven:
  %q = phi i32 [0, %choose], [%q.next, %proven]
  store i32 %q, ptr %tid.x
  call void @wl.thread(ptr %arguments, i1 true)
  %q.next = add nuw nsw i32 %q, 1
  %q.more = icmp ult i32 %q.next, %width
  br i1 %q.more, label %proven, label %row.end, !llvm.loop !1

checked:
  %x = phi i32 [0, %row], [0, %choose], [%x.next, %checked]
  store i32 %x, ptr %tid.x
  call void @wl.thread(ptr %arguments, i1 false)
  %x.next = add nuw nsw i32 %x, 1
  %x.more = icmp ult i32 %x.next, %width
  br i1 %x.more, label %checked, label %row.end

row.end:
  %y.next = add nuw nsw i32 %y, 1
  %y.more = icmp ult i32 %y.next, %height
  br i1 %y.more, label %row, label %plane.end
plane.end:
  %z.next = add nuw nsw i32 %z, 1
  %z.more = icmp ult i32 %z.next, %depth
  br i1 %z.more, label %plane, label %block.end
block.end:
  %b.next = add nuw nsw i32 %b, 1
  %b.more = icmp ult i32 %b.next, %end
  br i1 %b.more, label %block, label %done
done:
  ret void
}

; Rows are short, so a wider step would leave most of each to the scalar remainder.
!0 = distinct !{!0, !2, !3}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.interleave.count", i32 1}
!3 = !{!"llvm.loop.vectorize.width", i32 16}
