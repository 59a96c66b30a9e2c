; The pieces of a panic on NVIDIA. The `panics` stage explains them.

@__redwave_panic_flag = internal addrspace(3) global i32 undef, align 4

define void @__redwave_exit() {
  call void @llvm.nvvm.exit()
  ret void
}

define void @__redwave_clear_panic_flag() {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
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
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  ret void
}

define void @__redwave_set_panic_flag() {
  %old = atomicrmw volatile xchg ptr addrspace(3) @__redwave_panic_flag, i32 1 syncscope("block") monotonic
  fence syncscope("block") release
  ret void
}

define void @__redwave_exit_if_flagged() {
  %flag = load atomic i32, ptr addrspace(3) @__redwave_panic_flag syncscope("block") monotonic, align 4
  %is_set = icmp ne i32 %flag, 0
  %ends = call i1 @llvm.expect.i1(i1 %is_set, i1 false)
  br i1 %ends, label %end, label %go_on
end:
  call void @__redwave_exit()
  br label %go_on
go_on:
  ret void
}

; The lanes that have not exited.
define i32 @__redwave_live_lanes() {
  %lanes = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 true)
  ret i32 %lanes
}

define void @__redwave_exit_unless_live(i32 %lanes) {
  %live = call i32 @__redwave_live_lanes()
  %is_short = icmp ne i32 %live, %lanes
  %ends = call i1 @llvm.expect.i1(i1 %is_short, i1 false)
  br i1 %ends, label %end, label %go_on
end:
  call void @__redwave_exit()
  br label %go_on
go_on:
  ret void
}

; A barrier counts only the threads that have not exited, and tells all of them the same.
define void @__redwave_exit_unless_block_lives() {
  %live = call i32 asm sideeffect "{ .reg .pred yes; setp.eq.u32 yes, 0, 0; bar.red.popc.u32 $0, 0, yes; }", "=r,~{memory}"() convergent nounwind
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %xy = mul i32 %x, %y
  %threads = mul i32 %xy, %z
  %is_short = icmp ne i32 %live, %threads
  %ends = call i1 @llvm.expect.i1(i1 %is_short, i1 false)
  br i1 %ends, label %end, label %go_on
end:
  call void @__redwave_exit()
  br label %go_on
go_on:
  ret void
}
