; NVIDIA's `mma`, `ldmatrix` and `cp.async`.

define void @__redwave_matrix_add_product(ptr %sums, ptr %left, ptr %right) {
  call void @__redwave_matrix_add_eight_columns(ptr %sums, ptr %left, ptr %right)
  %more_sums = getelementptr inbounds float, ptr %sums, i64 4
  %more_right = getelementptr inbounds i32, ptr %right, i64 2
  call void @__redwave_matrix_add_eight_columns(ptr %more_sums, ptr %left, ptr %more_right)
  ret void
}

define void @__redwave_matrix_add_eight_columns(ptr %sums, ptr %left, ptr %right) {
  %a = load [4 x <2 x half>], ptr %left, align 4
  %a0 = extractvalue [4 x <2 x half>] %a, 0
  %a1 = extractvalue [4 x <2 x half>] %a, 1
  %a2 = extractvalue [4 x <2 x half>] %a, 2
  %a3 = extractvalue [4 x <2 x half>] %a, 3
  %b = load [2 x <2 x half>], ptr %right, align 4
  %b0 = extractvalue [2 x <2 x half>] %b, 0
  %b1 = extractvalue [2 x <2 x half>] %b, 1
  %c = load [4 x float], ptr %sums, align 4
  %c0 = extractvalue [4 x float] %c, 0
  %c1 = extractvalue [4 x float] %c, 1
  %c2 = extractvalue [4 x float] %c, 2
  %c3 = extractvalue [4 x float] %c, 3
  %d = call {float, float, float, float} @llvm.nvvm.mma.m16n8k16.row.col.f32.f32(<2 x half> %a0, <2 x half> %a1, <2 x half> %a2, <2 x half> %a3, <2 x half> %b0, <2 x half> %b1, float %c0, float %c1, float %c2, float %c3)
  store {float, float, float, float} %d, ptr %sums, align 4
  ret void
}

define void @__redwave_matrix_read(ptr %words, ptr %place, i1 %transpose) {
  %shared = addrspacecast ptr %place to ptr addrspace(3)
  br i1 %transpose, label %columns, label %rows
rows:
  %by_rows = call {i32, i32, i32, i32} @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16.p3(ptr addrspace(3) %shared)
  store {i32, i32, i32, i32} %by_rows, ptr %words, align 4
  ret void
columns:
  %by_columns = call {i32, i32, i32, i32} @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.trans.b16.p3(ptr addrspace(3) %shared)
  store {i32, i32, i32, i32} %by_columns, ptr %words, align 4
  ret void
}

; This folds to a constant where the pointer comes from a kernel's parameter.
define i1 @__redwave_matrix_is_global(ptr %pointer) {
  %is_global = call i1 @llvm.nvvm.isspacep.global(ptr %pointer)
  ret i1 %is_global
}

define void @__redwave_matrix_start_copy(ptr %to, ptr %from) {
  %shared = addrspacecast ptr %to to ptr addrspace(3)
  %global = addrspacecast ptr %from to ptr addrspace(1)
  call void @llvm.nvvm.cp.async.cg.shared.global.16(ptr addrspace(3) %shared, ptr addrspace(1) %global)
  ret void
}

define void @__redwave_matrix_wait_for_copies() {
  call void @llvm.nvvm.cp.async.wait.all()
  ret void
}

define void @__redwave_matrix_group_copies() {
  call void @llvm.nvvm.cp.async.commit.group()
  ret void
}

define void @__redwave_matrix_wait_for_all_groups_but_last() {
  call void @llvm.nvvm.cp.async.wait.group(i32 1)
  ret void
}
