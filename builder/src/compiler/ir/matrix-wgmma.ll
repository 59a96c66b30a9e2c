; What goes with Hopper's `wgmma`. LLVM has no intrinsic for the products, so `wgmma.rs` writes them as assembly.

; A product reads shared memory by another way than the copies wrote it.
define void @__redwave_matrix_show_copies() {
  call void asm sideeffect "fence.proxy.async.shared::cta;", "~{memory}"() nounwind willreturn
  ret void
}

define void @__redwave_matrix_begin_products() {
  call void @__redwave_needs_whole_block()
  call void @llvm.nvvm.wgmma.fence.sync.aligned()
  ret void
}

define void @__redwave_matrix_end_products() {
  call void @llvm.nvvm.wgmma.commit_group.sync.aligned()
  ret void
}

define void @__redwave_matrix_wait_for_products(i1 %lags) {
  %unfinished = zext i1 %lags to i32
  call void asm sideeffect "wgmma.wait_group.sync.aligned $0;", "n,~{memory}"(i32 %unfinished) convergent nounwind willreturn
  ret void
}

define i32 @__redwave_matrix_active_lanes() {
  %lanes = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 true)
  ret i32 %lanes
}
