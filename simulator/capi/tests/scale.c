// Runs `scale` from the code object in argv[1], then runs it with one thread too many.
#include <stdio.h>
#include <stdlib.h>

int hipMalloc(void **, size_t);
int hipFree(void *);
int hipMemcpyHtoD(void *, const void *, size_t);
int hipMemcpyDtoH(void *, const void *, size_t);
int hipModuleLoad(void **, const char *);
int hipModuleGetFunction(void **, void *, const char *);
int hipModuleLaunchKernel(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                          unsigned, void *, void **, void **);
int hipDeviceSynchronize(void);
const char *hipGetErrorName(int);

static void check(int result) {
    if (result != 0) {
        fprintf(stderr, "%s\n", hipGetErrorName(result));
        exit(1);
    }
}

int main(int argc, char **argv) {
    int values[3] = {1, 2, 3}, factor = 7;
    void *module, *scale, *buffer, *arguments[] = {&buffer, &factor};
    check(hipModuleLoad(&module, argv[argc - 1]));
    check(hipModuleGetFunction(&scale, module, "scale"));
    check(hipMalloc(&buffer, sizeof values));
    check(hipMemcpyHtoD(buffer, values, sizeof values));
    check(hipModuleLaunchKernel(scale, 1, 1, 1, 3, 1, 1, 0, NULL, arguments, NULL));
    check(hipMemcpyDtoH(values, buffer, sizeof values));
    check(hipModuleLaunchKernel(scale, 1, 1, 1, 4, 1, 1, 0, NULL, arguments, NULL));
    const char *overrun = hipGetErrorName(hipDeviceSynchronize());
    printf("%d %d %d %s\n", values[0], values[1], values[2], overrun);
    check(hipFree(buffer));
}
