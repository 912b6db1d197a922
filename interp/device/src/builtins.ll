; What LLVM's back end for PTX expects of a run-time library. `builtins.rs` says which stands for what.

declare float @__nv_frexpf(float, ptr)
declare double @__nv_frexp(double, ptr)
declare float @__nv_modff(float, ptr)
declare double @__nv_modf(double, ptr)
declare float @__nv_scalbnf(float, i32)
declare double @__nv_scalbn(double, i32)
declare void @__nv_sincosf(float, ptr, ptr)
declare void @__nv_sincos(double, ptr, ptr)

define { float, i32 } @wl.frexp.f32.i32(float %x) alwaysinline {
  %slot = alloca i32
  %first = call float @__nv_frexpf(float %x, ptr %slot)
  %second = load i32, ptr %slot
  %one = insertvalue { float, i32 } poison, float %first, 0
  %both = insertvalue { float, i32 } %one, i32 %second, 1
  ret { float, i32 } %both
}

define { double, i32 } @wl.frexp.f64.i32(double %x) alwaysinline {
  %slot = alloca i32
  %first = call double @__nv_frexp(double %x, ptr %slot)
  %second = load i32, ptr %slot
  %one = insertvalue { double, i32 } poison, double %first, 0
  %both = insertvalue { double, i32 } %one, i32 %second, 1
  ret { double, i32 } %both
}

define { float, float } @wl.modf.f32(float %x) alwaysinline {
  %slot = alloca float
  %first = call float @__nv_modff(float %x, ptr %slot)
  %second = load float, ptr %slot
  %one = insertvalue { float, float } poison, float %first, 0
  %both = insertvalue { float, float } %one, float %second, 1
  ret { float, float } %both
}

define { double, double } @wl.modf.f64(double %x) alwaysinline {
  %slot = alloca double
  %first = call double @__nv_modf(double %x, ptr %slot)
  %second = load double, ptr %slot
  %one = insertvalue { double, double } poison, double %first, 0
  %both = insertvalue { double, double } %one, double %second, 1
  ret { double, double } %both
}

define { float, float } @wl.sincos.f32(float %x) alwaysinline {
  %sine = alloca { float, float }
  %cosine = getelementptr float, ptr %sine, i64 1
  call void @__nv_sincosf(float %x, ptr %sine, ptr %cosine)
  %both = load { float, float }, ptr %sine
  ret { float, float } %both
}

define { double, double } @wl.sincos.f64(double %x) alwaysinline {
  %sine = alloca { double, double }
  %cosine = getelementptr double, ptr %sine, i64 1
  call void @__nv_sincos(double %x, ptr %sine, ptr %cosine)
  %both = load { double, double }, ptr %sine
  ret { double, double } %both
}

define i32 @wl.nearest_int(i64 %n) alwaysinline {
  %below = call i64 @llvm.smin.i64(i64 %n, i64 2147483647)
  %within = call i64 @llvm.smax.i64(i64 %below, i64 -2147483648)
  %result = trunc i64 %within to i32
  ret i32 %result
}

define float @wl.scalblnf(float %x, i64 %n) alwaysinline {
  %exponent = call i32 @wl.nearest_int(i64 %n)
  %result = call float @__nv_scalbnf(float %x, i32 %exponent)
  ret float %result
}

define double @wl.scalbln(double %x, i64 %n) alwaysinline {
  %exponent = call i32 @wl.nearest_int(i64 %n)
  %result = call double @__nv_scalbn(double %x, i32 %exponent)
  ret double %result
}

; The top 64 bits of a number, and the power of two that scales them. The lowest of them also says
; whether any bit was dropped, so they round as the whole number does.
define { i64, double } @wl.top_bits(i128 %x) alwaysinline {
  %upper = lshr i128 %x, 64
  %high = trunc i128 %upper to i64
  %zeros = call i64 @llvm.ctlz.i64(i64 %high, i1 false)
  %count = sub i64 64, %zeros
  %shift = zext i64 %count to i128
  %kept = lshr i128 %x, %shift
  %back = shl i128 %kept, %shift
  %dropped = icmp ne i128 %back, %x
  %sticky = zext i1 %dropped to i64
  %narrow = trunc i128 %kept to i64
  %top = or i64 %narrow, %sticky
  %exponent = add i64 %count, 1023
  %bits = shl i64 %exponent, 52
  %scale = bitcast i64 %bits to double
  %one = insertvalue { i64, double } poison, i64 %top, 0
  %both = insertvalue { i64, double } %one, double %scale, 1
  ret { i64, double } %both
}

define double @wl.uitofp.f64(i128 %x) alwaysinline {
  %parts = call { i64, double } @wl.top_bits(i128 %x)
  %top = extractvalue { i64, double } %parts, 0
  %scale = extractvalue { i64, double } %parts, 1
  %rounded = uitofp i64 %top to double
  %result = fmul double %rounded, %scale
  ret double %result
}

define float @wl.uitofp.f32(i128 %x) alwaysinline {
  %parts = call { i64, double } @wl.top_bits(i128 %x)
  %top = extractvalue { i64, double } %parts, 0
  %wide = extractvalue { i64, double } %parts, 1
  %scale = fptrunc double %wide to float
  %rounded = uitofp i64 %top to float
  %result = fmul float %rounded, %scale
  ret float %result
}

define double @wl.sitofp.f64(i128 %x) alwaysinline {
  %size = call i128 @llvm.abs.i128(i128 %x, i1 false)
  %plus = call double @wl.uitofp.f64(i128 %size)
  %minus = fneg double %plus
  %negative = icmp slt i128 %x, 0
  %result = select i1 %negative, double %minus, double %plus
  ret double %result
}

define float @wl.sitofp.f32(i128 %x) alwaysinline {
  %size = call i128 @llvm.abs.i128(i128 %x, i1 false)
  %plus = call float @wl.uitofp.f32(i128 %size)
  %minus = fneg float %plus
  %negative = icmp slt i128 %x, 0
  %result = select i1 %negative, float %minus, float %plus
  ret float %result
}

; What does not fit gives the nearest number that does.
define i128 @wl.fptoui.f64(double %x) alwaysinline {
  %scaled = fmul double %x, 0x3BF0000000000000 ; 2 to the -64
  %high = call i64 @llvm.fptoui.sat.i64.f64(double %scaled)
  %taken = uitofp i64 %high to double
  %unscaled = fmul double %taken, 0x43F0000000000000 ; 2 to the 64
  %rest = fsub double %x, %unscaled
  %low = call i64 @llvm.fptoui.sat.i64.f64(double %rest)
  %wide = zext i64 %high to i128
  %upper = shl i128 %wide, 64
  %lower = zext i64 %low to i128
  %whole = or i128 %upper, %lower
  %over = fcmp oge double %x, 0x47F0000000000000 ; 2 to the 128
  %result = select i1 %over, i128 -1, i128 %whole
  ret i128 %result
}

define i128 @wl.fptosi.f64(double %x) alwaysinline {
  %size = call double @llvm.fabs.f64(double %x)
  %whole = call i128 @wl.fptoui.f64(double %size)
  %negative = fcmp olt double %x, 0.0
  %further = zext i1 %negative to i128
  %limit = add i128 u0x7FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF, %further
  %plus = call i128 @llvm.umin.i128(i128 %whole, i128 %limit)
  %minus = sub i128 0, %plus
  %result = select i1 %negative, i128 %minus, i128 %plus
  ret i128 %result
}

define i128 @wl.fptoui.f32(float %x) alwaysinline {
  %wide = fpext float %x to double
  %result = call i128 @wl.fptoui.f64(double %wide)
  ret i128 %result
}

define i128 @wl.fptosi.f32(float %x) alwaysinline {
  %wide = fpext float %x to double
  %result = call i128 @wl.fptosi.f64(double %wide)
  ret i128 %result
}
