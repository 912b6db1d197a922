; Enough to take both instruction selectors and the unwind tables through their first use.
; The JIT adds Clang's attributes as #0, since LLVM models the processor once for each set of them.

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

