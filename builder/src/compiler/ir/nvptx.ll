; NVIDIA. A full member mask is right for a short warp too: absent lanes count as exited.

define i32 @__redwave_thread_position(i32 %axis) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %along = call i32 @__redwave_along(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %along
}

define i32 @__redwave_block_position(i32 %axis) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %along = call i32 @__redwave_along(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %along
}

define i32 @__redwave_block_size(i32 %axis) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %along = call i32 @__redwave_along(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %along
}

define i32 @__redwave_grid_size(i32 %axis) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.z()
  %along = call i32 @__redwave_along(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %along
}

define void @__redwave_barrier() {
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  call void @__redwave_passed_barrier()
  ret void
}

define void @__redwave_shared_barrier() {
  call void @__redwave_barrier()
  ret void
}

define void @__redwave_wave_barrier() {
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  ret void
}

; Marks a place for the `panics` stage.
declare void @__redwave_needs_whole_block() convergent nounwind willreturn memory(inaccessiblemem: readwrite)

define void @__redwave_keep_order() {
  ret void
}

; Here a barrier or a wave operation waits for its threads, however the loops are arranged.
define void @__redwave_pin_loop() {
  ret void
}

define float @__redwave_rounded_first(float %x) {
  ret float %x
}

define i32 @__redwave_pinned_zero() {
  ret i32 0
}

define i32 @__redwave_wave_size() {
  ret i32 32
}

define i64 @__redwave_ballot(i1 %vote) {
  %votes = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %vote)
  %wide = zext i32 %votes to i64
  ret i64 %wide
}

define i32 @__redwave_lanes_before(i64 %lanes) {
  %low = trunc i64 %lanes to i32
  %earlier = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
  %both = and i32 %low, %earlier
  %count = call i32 @llvm.ctpop.i32(i32 %both)
  ret i32 %count
}

define i32 @__redwave_shuffle(i32 %value, i32 %lane) {
  %read = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %value, i32 %lane, i32 31)
  ret i32 %read
}

define i32 @__redwave_read_lane(i32 %value, i32 %lane) {
  %read = call i32 @__redwave_shuffle(i32 %value, i32 %lane)
  ret i32 %read
}

define i64 @__redwave_opaque(i64 %value) {
  %same = call i64 asm sideeffect "", "=l,0"(i64 %value) nounwind willreturn memory(inaccessiblemem: readwrite)
  ret i64 %same
}

define i32 @__redwave_opaque_word(i32 %value) {
  %same = call i32 asm sideeffect "", "=r,0"(i32 %value) nounwind willreturn memory(inaccessiblemem: readwrite)
  ret i32 %same
}

define i32 @__redwave_uniform(i32 %value) {
  ret i32 %value
}

define i32 @__redwave_scan_step(i32 %step, i32 %value, i32 %identity) {
  %distance = shl i32 1, %step
  %result = call {i32, i1} @llvm.nvvm.shfl.sync.up.i32p(i32 -1, i32 %value, i32 %distance, i32 0)
  %read = extractvalue {i32, i1} %result, 0
  %exists = extractvalue {i32, i1} %result, 1
  %before = select i1 %exists, i32 %read, i32 %identity
  ret i32 %before
}

define i32 @__redwave_previous_lane(i32 %value, i32 %fill) {
  %before = call i32 @__redwave_scan_step(i32 0, i32 %value, i32 %fill)
  ret i32 %before
}

define float @__redwave_fast_exp2_f32(float %x) {
  %y = call float @llvm.nvvm.ex2.approx.ftz.f32(float %x)
  ret float %y
}

define float @__redwave_fast_log2_f32(float %x) {
  %y = call float @llvm.nvvm.lg2.approx.ftz.f(float %x)
  ret float %y
}

define float @__redwave_fast_sin_f32(float %x) {
  %y = call float @llvm.nvvm.sin.approx.ftz.f(float %x)
  ret float %y
}

define float @__redwave_fast_cos_f32(float %x) {
  %y = call float @llvm.nvvm.cos.approx.ftz.f(float %x)
  ret float %y
}

define float @__redwave_fast_recip_f32(float %x) {
  %y = call float @llvm.nvvm.rcp.approx.ftz.f(float %x)
  ret float %y
}

define float @__redwave_fast_rsqrt_f32(float %x) {
  %y = call float @llvm.nvvm.rsqrt.approx.ftz.f(float %x)
  ret float %y
}

define float @__redwave_fast_sqrt_f32(float %x) {
  %y = call float @llvm.nvvm.sqrt.approx.ftz.f(float %x)
  ret float %y
}

; The instruction for a pair is several times as fast as that for one value.
define i32 @__redwave_f32_to_bf16(float %x) {
  %pair = call <2 x bfloat> @llvm.nvvm.ff2bf16x2.rn(float 0.0, float %x)
  %both = bitcast <2 x bfloat> %pair to i32
  ret i32 %both
}
