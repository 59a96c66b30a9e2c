; The pieces of a panic on AMD. The `panics` stage explains them.

@__redwave_panic_flag = internal addrspace(3) global i32 undef, align 4

; As assembly, so that LLVM takes it to return.
define void @__redwave_exit() {
  call void asm sideeffect "s_endpgm", ""() convergent nounwind memory(inaccessiblemem: readwrite)
  ret void
}

define i1 @__redwave_wave_fails(i1 %condition, i1 %fails_on) {
  %fails = icmp eq i1 %condition, %fails_on
  %unlikely = call i1 @llvm.expect.i1(i1 %fails, i1 false)
  ret i1 %unlikely
}

; The builder fills in the wave's size.
define iWAVE @__redwave_failing_lanes(i1 %condition, i1 %fails_on) {
  %fails = icmp eq i1 %condition, %fails_on
  %lanes = call iWAVE @llvm.amdgcn.ballot.iWAVE(i1 %fails)
  ret iWAVE %lanes
}

define i1 @__redwave_has_any_lane(iWAVE %lanes) {
  %any = icmp ne iWAVE %lanes, 0
  %unlikely = call i1 @llvm.expect.i1(i1 %any, i1 false)
  ret i1 %unlikely
}

define i1 @__redwave_has_this_lane(iWAVE %lanes) {
  %has = call i1 @llvm.amdgcn.inverse.ballot.iWAVE(iWAVE %lanes)
  ret i1 %has
}

define void @__redwave_clear_panic_flag() {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %xy = or i32 %x, %y
  %xyz = or i32 %xy, %z
  %is_first = icmp eq i32 %xyz, 0
  br i1 %is_first, label %clear, label %wait
clear:
  store i32 0, ptr addrspace(3) @__redwave_panic_flag
  br label %wait
wait:
  call void @__redwave_wait_for_block()
  ret void
}

define void @__redwave_wait_for_block() {
  fence syncscope("workgroup") release, !mmra !{!"amdgpu-synchronize-as", !"local"}
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire, !mmra !{!"amdgpu-synchronize-as", !"local"}
  ret void
}

define void @__redwave_set_panic_flag() {
  %old = atomicrmw volatile xchg ptr addrspace(3) @__redwave_panic_flag, i32 1 syncscope("workgroup") monotonic
  fence syncscope("workgroup") release, !mmra !{!"amdgpu-synchronize-as", !"local"}
  ret void
}

define void @__redwave_exit_if_flagged() {
  %flag = load atomic i32, ptr addrspace(3) @__redwave_panic_flag syncscope("workgroup") monotonic, align 4
  %is_set = icmp ne i32 %flag, 0
  %ends = call i1 @llvm.expect.i1(i1 %is_set, i1 false)
  br i1 %ends, label %end, label %go_on
end:
  call void @__redwave_exit()
  br label %go_on
go_on:
  ret void
}
