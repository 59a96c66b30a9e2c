extern "C" __attribute__((global)) void scale(int *values, int factor) {
    values[__builtin_amdgcn_workitem_id_x()] *= factor;
}
