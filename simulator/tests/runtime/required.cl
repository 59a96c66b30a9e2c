// Only OpenCL can declare a block size.
__attribute__((reqd_work_group_size(8, 4, 1))) kernel void eight_by_four(void) {}
