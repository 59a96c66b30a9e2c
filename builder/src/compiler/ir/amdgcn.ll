; What is the same on every AMD processor.

define i32 @__redwave_thread_position(i32 %axis) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %along = call i32 @__redwave_along(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %along
}

define i32 @__redwave_block_position(i32 %axis) {
  %x = call range(i32 0, 2147483647) i32 @llvm.amdgcn.workgroup.id.x()
  %y = call range(i32 0, 2147483647) i32 @llvm.amdgcn.workgroup.id.y()
  %z = call range(i32 0, 2147483647) i32 @llvm.amdgcn.workgroup.id.z()
  %along = call i32 @__redwave_along(i32 %axis, i32 %x, i32 %y, i32 %z)
  ret i32 %along
}

; Code object v5's hidden arguments start with three u32 block counts and three u16 block sizes.
define i32 @__redwave_grid_size(i32 %axis) {
  %hidden = call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %field = getelementptr inbounds i32, ptr addrspace(4) %hidden, i32 %axis
  %size = load i32, ptr addrspace(4) %field, align 4, !invariant.load !{}, !noundef !{}, !range !{i32 1, i32 -2147483648}
  ret i32 %size
}

; Whole words are read, since only the vector unit could load y and z together.
define i32 @__redwave_block_size(i32 %axis) {
  %hidden = call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %offset = call i32 @__redwave_along(i32 %axis, i32 12, i32 12, i32 16)
  %shift = call i32 @__redwave_along(i32 %axis, i32 0, i32 16, i32 0)
  %field = getelementptr inbounds i8, ptr addrspace(4) %hidden, i32 %offset
  %word = load i32, ptr addrspace(4) %field, align 4, !invariant.load !{}, !noundef !{}
  %shifted = lshr i32 %word, %shift
  %size = and i32 %shifted, 2047
  %is_positive = icmp ne i32 %size, 0
  call void @llvm.assume(i1 %is_positive)
  ret i32 %size
}

; The bare instruction orders no memory, hence the fences.
define void @__redwave_barrier() {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  call void @__redwave_passed_barrier()
  ret void
}

define void @__redwave_shared_barrier() {
  fence syncscope("workgroup") release, !mmra !{!"amdgpu-synchronize-as", !"local"}
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire, !mmra !{!"amdgpu-synchronize-as", !"local"}
  call void @__redwave_passed_barrier()
  ret void
}

; A wave's accesses to shared memory are in order, so this only restrains the compiler.
define void @__redwave_wave_barrier() {
  fence syncscope("wavefront") release
  call void @llvm.amdgcn.wave.barrier()
  fence syncscope("wavefront") acquire
  ret void
}

; Here no instruction waits for a wave that has ended.
define void @__redwave_needs_whole_block() {
  ret void
}

define void @__redwave_keep_order() {
  call void @llvm.amdgcn.sched.barrier(i32 0)
  ret void
}

; No instruction, but LLVM may neither remove nor copy it. `pin_loops` in the `convergence` stage says why.
define void @__redwave_pin_loop() {
  call void asm sideeffect "", ""() convergent nounwind willreturn memory(inaccessiblemem: readwrite)
  ret void
}

; A lane that is not running gives poison, which safe code must never hold.
define i32 @__redwave_shuffle(i32 %value, i32 %lane) {
  %address = shl i32 %lane, 2
  %read = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %value)
  %frozen = freeze i32 %read
  ret i32 %frozen
}

define i32 @__redwave_read_lane(i32 %value, i32 %lane) {
  %read = call i32 @llvm.amdgcn.readlane.i32(i32 %value, i32 %lane)
  %frozen = freeze i32 %read
  ret i32 %frozen
}

define i64 @__redwave_opaque(i64 %value) {
  %same = call i64 asm sideeffect "", "=v,0"(i64 %value) nounwind willreturn memory(inaccessiblemem: readwrite)
  ret i64 %same
}

define i32 @__redwave_opaque_word(i32 %value) {
  %same = call i32 asm sideeffect "", "=v,0"(i32 %value) nounwind willreturn memory(inaccessiblemem: readwrite)
  ret i32 %same
}

define i32 @__redwave_uniform(i32 %value) {
  %read = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %value)
  ret i32 %read
}

; Not `llvm.arithmetic.fence`, which makes the back end fail on a uniform value.
define float @__redwave_rounded_first(float %x) {
  %y = call float asm "", "=v,0"(float %x) nounwind willreturn memory(none)
  ret float %y
}

define i32 @__redwave_pinned_zero() {
  %zero = call i32 asm sideeffect "v_mov_b32 $0, 0", "=v"() nounwind willreturn memory(inaccessiblemem: readwrite)
  ret i32 %zero
}

; Steps 0 to 3 scan each row of 16 lanes, with DPP's row_shr:1, 2, 4 and 8.
define i32 @__redwave_scan_step(i32 %step, i32 %value, i32 %identity) {
  switch i32 %step, label %across [i32 0, label %by1 i32 1, label %by2 i32 2, label %by4 i32 3, label %by8]
by1:
  %from1 = call i32 @llvm.amdgcn.update.dpp.i32(i32 %identity, i32 %value, i32 273, i32 15, i32 15, i1 false)
  ret i32 %from1
by2:
  %from2 = call i32 @llvm.amdgcn.update.dpp.i32(i32 %identity, i32 %value, i32 274, i32 15, i32 15, i1 false)
  ret i32 %from2
by4:
  %from4 = call i32 @llvm.amdgcn.update.dpp.i32(i32 %identity, i32 %value, i32 276, i32 15, i32 15, i1 false)
  ret i32 %from4
by8:
  %from8 = call i32 @llvm.amdgcn.update.dpp.i32(i32 %identity, i32 %value, i32 280, i32 15, i32 15, i1 false)
  ret i32 %from8
across:
  %carried = call i32 @__redwave_scan_across_rows(i32 %step, i32 %value, i32 %identity)
  ret i32 %carried
}

define float @__redwave_fast_exp2_f32(float %x) {
  %y = call float @llvm.amdgcn.exp2.f32(float %x)
  ret float %y
}

define float @__redwave_fast_log2_f32(float %x) {
  %y = call float @llvm.amdgcn.log.f32(float %x)
  ret float %y
}

define float @__redwave_fast_recip_f32(float %x) {
  %y = call float @llvm.amdgcn.rcp.f32(float %x)
  ret float %y
}

define float @__redwave_fast_rsqrt_f32(float %x) {
  %y = call float @llvm.amdgcn.rsq.f32(float %x)
  ret float %y
}

define float @__redwave_fast_sqrt_f32(float %x) {
  %y = call float @llvm.amdgcn.sqrt.f32(float %x)
  ret float %y
}

; The instructions take revolutions. The factor is 1 / (2 pi).
define float @__redwave_fast_sin_f32(float %x) {
  %revolutions = fmul float %x, 0x3FC45F3060000000
  %y = call float @llvm.amdgcn.sin.f32(float %revolutions)
  ret float %y
}

define float @__redwave_fast_cos_f32(float %x) {
  %revolutions = fmul float %x, 0x3FC45F3060000000
  %y = call float @llvm.amdgcn.cos.f32(float %revolutions)
  ret float %y
}

define i32 @__redwave_f32_to_bf16(float %x) {
  %rounded = fptrunc float %x to bfloat
  %narrow = bitcast bfloat %rounded to i16
  %bits = zext i16 %narrow to i32
  ret i32 %bits
}
