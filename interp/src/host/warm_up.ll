; Enough to take both instruction selectors and the unwind tables through their first use.
; The attributes are Clang's, because LLVM builds its model of the processor once for each set.
target triple = "x86_64-pc-linux-gnu"

define internal i32 @__warplit_warm_up_personality() #0 {
  ret i32 0
}

define i32 @__warplit_warm_up(ptr %callee) #0 personality ptr @__warplit_warm_up_personality {
  %slot = alloca i32
  %value = invoke i32 %callee(ptr %slot) to label %returned unwind label %threw
returned:
  %sum = add i32 %value, 1
  ret i32 %sum
threw:
  %exception = landingpad { ptr, i32 } cleanup
  %selector = extractvalue { ptr, i32 } %exception, 1
  ret i32 %selector
}

attributes #0 = {
  uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "target-cpu"="x86-64"
  "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic"
}
