; The hooks of hooks.ll, for the lanes of a warp. The size and the site are the same in all lanes.

define void @wl.watch.access.wide(<32 x i1> %active, <32 x i64> %addresses, <32 x i32> %sizes, <32 x i32> %values, <32 x i32> %sites, <32 x i32> %threads) alwaysinline {
  %all = alloca { [32 x i64], [32 x i32] }, align 64
  %site = extractelement <32 x i32> %sites, i32 0
  %followed = call i32 @wl.is_followed(i32 %site)
  %skips = icmp eq i32 %followed, 0
  br i1 %skips, label %done, label %tell
tell:
  store <32 x i64> %addresses, ptr %all, align 64
  %after = getelementptr [32 x i64], ptr %all, i32 1
  store <32 x i32> %values, ptr %after, align 64
  %lanes = bitcast <32 x i1> %active to i32
  %size = extractelement <32 x i32> %sizes, i32 0
  %thread = extractelement <32 x i32> %threads, i32 0
  call void @wl.accessed_by_warp(ptr %all, i32 %lanes, i32 %size, i32 %site, i32 %thread)
  br label %done
done:
  ret void
}

define <32 x i1> @wl.watch.unset.wide(<32 x i1> %active, <32 x i1> %happens, <32 x i32> %events, <32 x i64> %addresses, <32 x i64> %sizes, <32 x i64> %sources, <32 x i32> %sites, <32 x i32> %threads) alwaysinline {
  %all = alloca { [32 x i64], [32 x i64], [32 x i64], [32 x i32] }, align 64
  %which = select <32 x i1> %active, <32 x i1> %happens, <32 x i1> zeroinitializer
  %frozen = freeze <32 x i1> %which
  %lanes = bitcast <32 x i1> %frozen to i32
  %any = icmp ne i32 %lanes, 0
  br i1 %any, label %tell, label %done, !prof !70
tell:
  store <32 x i64> %addresses, ptr %all, align 64
  %second = getelementptr [32 x i64], ptr %all, i32 1
  store <32 x i64> %sizes, ptr %second, align 64
  %third = getelementptr [32 x i64], ptr %all, i32 2
  store <32 x i64> %sources, ptr %third, align 64
  %fourth = getelementptr [32 x i64], ptr %all, i32 3
  store <32 x i32> %events, ptr %fourth, align 64
  %site = extractelement <32 x i32> %sites, i32 0
  %thread = extractelement <32 x i32> %threads, i32 0
  %answer = call i32 @wl.unset_in_warp(ptr %all, i32 %lanes, i32 %site, i32 %thread) cold
  br label %done
done:
  %yes = phi i32 [0, %0], [%answer, %tell]
  %answers = bitcast i32 %yes to <32 x i1>
  ret <32 x i1> %answers
}
