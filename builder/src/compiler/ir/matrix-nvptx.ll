; NVIDIA's products by waves, `ldmatrix` and `cp.async`.

define void @__redwave_matrix_add_product(ptr %sums, ptr %left, ptr %right, i1 %is_brain) {
  %more_sums = getelementptr inbounds float, ptr %sums, i64 4
  %more_right = getelementptr inbounds i32, ptr %right, i64 2
  br i1 %is_brain, label %brain, label %half
brain:
  call void @__redwave_matrix_add_bf16_columns(ptr %sums, ptr %left, ptr %right)
  call void @__redwave_matrix_add_bf16_columns(ptr %more_sums, ptr %left, ptr %more_right)
  ret void
half:
  call void @__redwave_matrix_add_f16_columns(ptr %sums, ptr %left, ptr %right)
  call void @__redwave_matrix_add_f16_columns(ptr %more_sums, ptr %left, ptr %more_right)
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

define void @__redwave_matrix_start_short_copy(ptr %to, ptr %from, i32 %bytes) {
  %shared = addrspacecast ptr %to to ptr addrspace(3)
  %global = addrspacecast ptr %from to ptr addrspace(1)
  call void @llvm.nvvm.cp.async.cg.shared.global.16.s(ptr addrspace(3) %shared, ptr addrspace(1) %global, i32 %bytes)
  ret void
}

define void @__redwave_matrix_group_copies() {
  call void @llvm.nvvm.cp.async.commit.group()
  ret void
}

define void @__redwave_matrix_wait_for_groups(i64 %unfinished) {
  %count = trunc i64 %unfinished to i32
  call void asm sideeffect "cp.async.wait_group $0;", "n,~{memory}"(i32 %count) nounwind willreturn
  call void @__redwave_matrix_show_copies()
  ret void
}

define i32 @__redwave_matrix_shared_address(ptr %place) {
  %shared = addrspacecast ptr %place to ptr addrspace(3)
  %address = ptrtoint ptr addrspace(3) %shared to i32
  ret i32 %address
}
