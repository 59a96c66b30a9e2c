; What is the same on every GPU.

; The `exchanges` stage replaces each call of this.
declare align 16 ptr addrspace(3) @__redwave_claim_exchange(i32, i32) convergent nomerge nounwind willreturn

define ptr @__redwave_block_scratch(i32 %waves, i32 %slot_bytes) {
  %shared = call align 16 ptr addrspace(3) @__redwave_claim_exchange(i32 %waves, i32 %slot_bytes)
  %generic = addrspacecast ptr addrspace(3) %shared to ptr
  ret ptr %generic
}

; The `workspace` stage replaces each call of the first, and drops those of the second.
declare align 1024 ptr addrspace(3) @__redwave_workspace_of(i32) convergent nomerge nounwind willreturn
declare void @__redwave_release_workspace() convergent nomerge nounwind willreturn memory(inaccessiblemem: readwrite)

define ptr @__redwave_claim_workspace(i32 %bytes) {
  call void @__redwave_shared_barrier()
  call void @__redwave_needs_whole_block()
  %shared = call align 1024 ptr addrspace(3) @__redwave_workspace_of(i32 %bytes)
  %generic = addrspacecast ptr addrspace(3) %shared to ptr
  ret ptr %generic
}

define i32 @__redwave_matrix_pack(float %low, float %high, i1 %is_brain) {
  %first = insertelement <2 x float> poison, float %low, i32 0
  %both = insertelement <2 x float> %first, float %high, i32 1
  br i1 %is_brain, label %brain, label %half
brain:
  %brains = fptrunc <2 x float> %both to <2 x bfloat>
  %brain_bits = bitcast <2 x bfloat> %brains to i32
  ret i32 %brain_bits
half:
  %halves = fptrunc <2 x float> %both to <2 x half>
  %half_bits = bitcast <2 x half> %halves to i32
  ret i32 %half_bits
}

; The `narrow` stage defines this, once no pass is left that would move arithmetic across it.
declare i32 @__redwave_late_identity(i32) convergent nounwind willreturn memory(none)

define i32 @__redwave_kept(i32 %value) {
  %same = call i32 @__redwave_late_identity(i32 %value)
  ret i32 %same
}

; Marks a barrier for the `exchanges` and `panics` stages.
declare void @__redwave_passed_barrier() convergent nounwind memory(inaccessiblemem: readwrite)

; While this was undefined, it kept accesses from crossing barriers. Now those have their fences.
define void @__redwave_escape(ptr addrspace(1) %pointer) {
  ret void
}

; These are hints for the `convergence` stage, which has run by now.
define void @__redwave_whole_block() {
  ret void
}

define void @__redwave_whole_wave() {
  ret void
}

define i32 @__redwave_same_in_block(i32 %value) {
  ret i32 %value
}

; These are for the `variants` stage. In a kernel's general code nothing is proved.
define i32 @__redwave_on_second_axis(i32 %value) {
  ret i32 %value
}

define i1 @__redwave_proved(i1 %condition) {
  ret i1 false
}

define i32 @__redwave_along(i32 %axis, i32 %x, i32 %y, i32 %z) {
  %is_x = icmp eq i32 %axis, 0
  %is_y = icmp eq i32 %axis, 1
  %y_or_z = select i1 %is_y, i32 %y, i32 %z
  %along = select i1 %is_x, i32 %x, i32 %y_or_z
  ret i32 %along
}

define ptr @__redwave_global_pointer(i64 %address) {
  %global = inttoptr i64 %address to ptr addrspace(1)
  %generic = addrspacecast ptr addrspace(1) %global to ptr
  ret ptr %generic
}

define float @__redwave_f16_to_f32(i32 %bits) {
  %narrow = trunc i32 %bits to i16
  %half = bitcast i16 %narrow to half
  %y = fpext half %half to float
  ret float %y
}

define i32 @__redwave_f32_to_f16(float %x) {
  %rounded = fptrunc float %x to half
  %narrow = bitcast half %rounded to i16
  %bits = zext i16 %narrow to i32
  ret i32 %bits
}

define float @__redwave_fma_f32(float %a, float %b, float %c) {
  %y = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %y
}

define float @__redwave_sqrt_f32(float %x) {
  %y = call float @llvm.sqrt.f32(float %x)
  ret float %y
}

define float @__redwave_floor_f32(float %x) {
  %y = call float @llvm.floor.f32(float %x)
  ret float %y
}

define float @__redwave_ceil_f32(float %x) {
  %y = call float @llvm.ceil.f32(float %x)
  ret float %y
}

define float @__redwave_trunc_f32(float %x) {
  %y = call float @llvm.trunc.f32(float %x)
  ret float %y
}

define float @__redwave_round_ties_even_f32(float %x) {
  %y = call float @llvm.roundeven.f32(float %x)
  ret float %y
}

define float @__redwave_ldexp_f32(float %x, i32 %exponent) {
  %y = call float @llvm.ldexp.f32.i32(float %x, i32 %exponent)
  ret float %y
}

define double @__redwave_fma_f64(double %a, double %b, double %c) {
  %y = call double @llvm.fma.f64(double %a, double %b, double %c)
  ret double %y
}

define double @__redwave_sqrt_f64(double %x) {
  %y = call double @llvm.sqrt.f64(double %x)
  ret double %y
}

define double @__redwave_floor_f64(double %x) {
  %y = call double @llvm.floor.f64(double %x)
  ret double %y
}

define double @__redwave_ceil_f64(double %x) {
  %y = call double @llvm.ceil.f64(double %x)
  ret double %y
}

define double @__redwave_trunc_f64(double %x) {
  %y = call double @llvm.trunc.f64(double %x)
  ret double %y
}

define double @__redwave_round_ties_even_f64(double %x) {
  %y = call double @llvm.roundeven.f64(double %x)
  ret double %y
}

define double @__redwave_ldexp_f64(double %x, i32 %exponent) {
  %y = call double @llvm.ldexp.f64.i32(double %x, i32 %exponent)
  ret double %y
}
